import json
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from serving import NORVALE, NOTES, RUNAWAY, gone, start, until  # noqa: F401

AT = "/api/collections/notes"


def begin_upload(server, name):
    connection = server.connect()
    connection.request("PUT", f"{AT}/files/{name}", b"half " * 50_000, {"Content-Length": "500000"})
    return connection


def test_nothing_is_lost_to_kill_9_during_uploads_a_build_and_a_query(start):  # noqa: F811
    server = start("--query-seconds", 200)
    first = server.build("notes")
    server.extract({"norvale.md": NORVALE})
    hits, offers = server.get(f"{AT}/search", q="disk"), server.get("/api/slas/compare")
    acknowledged = {note.name: note.read_bytes() for note in NOTES}

    def keep_uploading():
        for number in range(10**6):
            server.upload("collections/notes", one := {f"more/{number}.txt": f"note {number} ".encode() * 999})
            acknowledged.update(one)

    running, _ = server.hold_build("notes")
    queued = server.ok("POST", f"{AT}/build")
    with ThreadPoolExecutor() as clients:
        before = server.children()
        server.get("/sparql", query="ASK {}")
        (worker,) = server.children() - before
        used = worker.cpu_times().user
        clients.submit(server.request, "GET", "/sparql", query=RUNAWAY)
        until(lambda: worker.cpu_times().user > used + 0.3)
        unfinished = [begin_upload(server, name) for name in ("new.txt", NOTES[0].name)]
        until(lambda: sum(path.is_file() and path.stat().st_size > 0 for path in server.data.glob("*/incoming/*")) == 2)
        uploading = clients.submit(keep_uploading)
        until(lambda: len(acknowledged) > len(NOTES) + 20 or uploading.done())
        children = server.children()
        server.kill()
        assert isinstance(uploading.exception(), OSError)
    until(lambda: all(map(gone, children)), seconds=20)
    for connection in unfinished:
        connection.close()

    server = start(data=server.data)
    listed = {file["name"] for file in server.get(f"{AT}/files", limit=1000)["items"]}
    assert "new.txt" not in listed
    assert len(listed - set(acknowledged) - {"rows.jsonl"}) <= 1  # One may have been saved and not yet answered for.
    for name, content in acknowledged.items():
        assert server.request("GET", f"{AT}/files/{name}").body == content
    assert server.get(f"{AT}/search", q="disk") == hits
    assert server.get("/api/slas/compare") == offers
    assert server.get(f"/api/jobs/{first['id']}") == first
    for job in (running, queued):
        after = server.get(f"/api/jobs/{job['id']}")
        assert (after["state"], "server stopped" in after["error"]) == ("failed", True)
    assert list(server.data.glob("*/incoming/*")) == []
    assert not server.get(AT)["up_to_date"]
    server.ok("DELETE", f"{AT}/files/rows.jsonl")
    assert server.build("notes")["outcome"]["documents"] == len(listed) - 1


def test_ctrl_c_stops_all_and_the_folder_can_be_moved(start, tmp_path):  # noqa: F811
    server = start()
    job = server.build("notes")
    hits = server.get(f"{AT}/search", q="disk")
    begin_upload(server, "broken-off.txt").close()
    held, builder = server.hold_build("other")
    (waiting := server.connect()).request("GET", f"/api/jobs/{held['id']}?wait=100")
    server.get(AT)
    server.process.send_signal(signal.SIGINT)
    assert waiting.getresponse().status == 503
    assert server.process.wait(30) == 0
    assert gone(builder)
    # As if the server had died between taking the new model and recording that.
    (record,) = server.data.rglob(f"{job['id']}.json")
    record.write_text(json.dumps(job | {"state": "queued", "outcome": None}))
    server = start(data=shutil.move(server.data, tmp_path / "a #new? place"))
    assert server.get(f"{AT}/search", q="disk") == hits
    assert (server.get(AT)["files"], server.get(AT)["up_to_date"]) == (len(NOTES), True)
    assert server.get(f"/api/jobs/{job['id']}")["state"] == "done"


def test_a_folder_of_version_1_opens_for_one_server_at_a_time(start, slabwork, tmp_path):  # noqa: F811
    server = start(data=shutil.copytree(Path(__file__).parent / "saved", tmp_path / "data"))
    assert server.get("/api/slas/compare")["items"][0]["availability"] == 99.9
    assert "Norvale will" in server.get("/api/slas/agreement", source="norvale.md")["text"]
    assert server.get("/api/slas")["last_job"]["state"] == "done"
    server.ok("DELETE", "/api/slas/files/norvale.md")
    assert server.extract({})["outcome"]["documents"] == server.get("/api/slas/compare")["total"] == 0
    assert "Another server" in slabwork("serve", "--port", 0, "--data", server.data, status=1, timeout=60).stderr


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("format.json", '{"format_version": 2}', "Upgrade"),
        ("mine.txt", "", "left alone"),
        ("format.json", "{", "damaged"),
    ],
)
def test_a_folder_that_is_not_understood_is_left_alone(slabwork, tmp_path, name, content, words):
    (state := tmp_path / "slabwork-service").mkdir()
    (state / name).write_text(content)
    assert words in slabwork("serve", "--port", 0, "--data", tmp_path, status=1, timeout=60).stderr
    assert [path.name for path in state.glob("[!.]*")] == [name]
