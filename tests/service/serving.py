"""A real server for tests, on a free port of the loopback address: `from serving import start`."""

import http.client
import json
import os
import random
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlencode

import pytest

psutil = pytest.importorskip("psutil")
pytest.importorskip("fastapi")

EXAMPLES = Path(__file__).parents[2] / "examples"
NOTES = sorted((EXAMPLES / "notes").iterdir())
TOKEN = "a-token-for-these-tests"
NORVALE = """# Norvale Object Store Service Level Agreement 🚀

"Downtime" means a minute in which the service cannot be reached.

Norvale will make the service available with a Monthly Uptime Percentage of at least 99.9% in each calendar month.

| Monthly Uptime Percentage | Service Credit |
|---|---|
| Less than 99.9% but at least 99.0% | 10% |
| Less than 99.0% | 25% |

To receive a credit, you must submit a claim within 30 days after the end of the month.
"""
RUNAWAY = 'ASK { FILTER(REGEX("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!", "^(a+)+$")) }'
WITH_LIMITS = """
import json, logging, pathlib, sys
from slabwork.service import guards, limits, server
logging.basicConfig(level=logging.INFO)
server.serve(pathlib.Path(sys.argv[1]), 0, guards.Access(), limits.Limits(**json.loads(sys.argv[2])))
"""
"""For the limits that no option sets."""


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    def refused(self, status):
        """Checks the status and the one shape of errors, and gives the message."""
        assert self.status == status, self.body
        assert self.headers["content-type"] == "application/json"
        (error,) = self.json.values()
        assert list(self.json) == ["error"]
        assert set(error) == {"status", "code", "message"}
        assert error["status"] == status
        return error["message"]


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)
    return found


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE or not process.is_running()
    except psutil.NoSuchProcess:
        return True


def made_up_texts(count):
    chance = random.Random(0)
    words = sorted({word for note in NOTES for word in re.findall("[a-z]{4,}", note.read_text())})
    return [" ".join(chance.choices(words, k=40)) for _ in range(count)]


class Server:
    def __init__(self, data, log, *options, token=None, limits=None):
        self.data, self.log, self.token = data, log, token
        command = [sys.executable, "-m", "slabwork", "serve", "--port", "0", "--data", data, *options]
        if limits:
            command = [sys.executable, "-c", WITH_LIMITS, data, json.dumps(limits)]
        with log.open("w") as file:
            environment = os.environ | ({"SLABWORK_TOKEN": token} if token else {})
            self.process = subprocess.Popen(list(map(str, command)), stderr=file, env=environment)

    def wait_for_port(self):
        until(lambda: "Ctrl-C" in self.log.read_text() or self.process.poll() is not None)
        found = re.search(r"http://127\.0\.0\.1:(\d+)/", self.log.read_text())
        assert found, self.log.read_text()
        self.port, self.url = int(found[1]), found[0]

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=240)

    def request(self, method, path, body=None, headers=None, **query):
        headers = ({"Authorization": f"Bearer {self.token}"} if self.token else {}) | (headers or {})
        if isinstance(body, dict):
            body, headers = json.dumps(body), {"Content-Type": "application/json"} | headers
        connection = self.connect()
        try:
            body = body.encode() if isinstance(body, str) else body
            connection.request(method, f"{path}?{urlencode(query, doseq=True)}" if query else path, body, headers)
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            connection.close()

    def ok(self, method, path, body=None, **query):
        reply = self.request(method, path, body, **query)
        assert 200 <= reply.status < 300, reply.body
        return reply.json if reply.body else None

    def get(self, path, **query):
        return self.ok("GET", path, **query)

    def upload(self, shelf, files):
        for name, content in files.items():
            self.ok("PUT", f"/api/{shelf}/files/{quote(name)}", content)

    def build(self, collection, files=None, **options):
        self.upload(f"collections/{collection}", files or {note.name: note.read_bytes() for note in NOTES})
        job = self.ok("POST", f"/api/collections/{collection}/build", options, wait=230)
        assert job["state"] == "done", job
        return job

    def extract(self, files):
        self.upload("slas", files)
        job = self.ok("POST", "/api/slas/extract", wait=230)
        assert job["state"] == "done", job
        return job

    def hold_build(self, collection):
        """Starts a build, and freezes its process part of the way through. Gives the job and the process."""
        rows = "".join(json.dumps({"text": text}) + "\n" for text in made_up_texts(20_000))
        self.upload(f"collections/{collection}", {"rows.jsonl": rows})
        before = self.children()
        job = self.ok("POST", f"/api/collections/{collection}/build")
        until(lambda: self.get(f"/api/jobs/{job['id']}")["progress"])
        (builder,) = self.children() - before
        builder.suspend()
        return self.get(f"/api/jobs/{job['id']}"), builder

    def children(self):
        return {child for child in psutil.Process(self.process.pid).children() if not gone(child)}

    def kill(self):
        """`kill -9`."""
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        self.process.wait(30)


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """Starts servers. A traceback in the log of one fails the module."""
    servers = []

    def start(*options, data=None, token=None, limits=None):
        folder = tmp_path_factory.mktemp("server")
        servers.append(server := Server(data or folder / "data", folder / "log", *options, token=token, limits=limits))
        server.wait_for_port()
        return server

    yield start
    for server in servers:
        server.stop()
    assert [log for server in servers if "Traceback" in (log := server.log.read_text())] == []
