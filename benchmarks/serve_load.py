"""`slabwork serve` under load: 32 clients search a corpus, first alone and then while it is built again and again.

Usage: python benchmarks/serve_load.py FOLDER [--requests 10000] [--json]
Targets: no errors, flat memory, and with no build at least half the queries a second of the library.
"""

import argparse
import asyncio
import json
import random
import re
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from threading import Thread
from time import perf_counter
from typing import Any
from urllib.parse import urlencode

import psutil
from measure import SLABWORK, files_under

from slabwork.stages.lsa import LsaModel

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--requests", type=int, default=10_000, help="during builds")
parser.add_argument("--few", type=int, default=600, help="requests in each round of the other rows")
parser.add_argument("--clients", type=int, default=32)
parser.add_argument("--no-passages", action="store_true", help="leave them out during builds")
parser.add_argument("--json", action="store_true")
arguments = parser.parse_args()
COLLECTION = "/api/collections/load"
ROUNDS = 3


class Client:
    """HTTP on one connection, and as little else as can be: it shares the processors with the server."""

    def __init__(self, streams: tuple[asyncio.StreamReader, asyncio.StreamWriter]) -> None:
        self.reader, self.writer = streams

    async def ask(self, method: str, path: str, body: bytes = b"") -> Any:
        self.writer.write(
            f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n".encode()
        )
        self.writer.write(body)
        head = await self.reader.readuntil(b"\r\n\r\n")
        answer = json.loads(await self.reader.readexactly(int(head.split(b"content-length:")[1].split()[0])))
        if not head.startswith(b"HTTP/1.1 2"):
            raise ValueError(answer)
        return answer


class Load:
    def __init__(self, port: int, server: psutil.Process, queries: Iterator[str]) -> None:
        self.port, self.server, self.queries = port, server, queries
        self.errors: list[str] = []
        self.builds, self.finished = 0, False

    async def ask(self, method: str, path: str, body: bytes = b"") -> Any:
        client = Client(await asyncio.open_connection("127.0.0.1", self.port))
        try:
            return await client.ask(method, path, body)
        finally:
            client.writer.close()

    async def build(self) -> None:
        if (job := await self.ask("POST", f"{COLLECTION}/build?wait=600"))["state"] != "done":
            raise SystemExit(f"The build did not finish: {job}")

    async def keep_building(self) -> None:
        while not self.finished:
            await self.build()
            self.builds += 1

    async def search(self, count: int, clients: int, passages: bool) -> dict[str, Any]:
        waiting, times, megabytes = islice(self.queries, count), list[float](), list[int]()

        async def one_client() -> None:
            client = Client(await asyncio.open_connection("127.0.0.1", self.port))
            for query in waiting:
                asked = perf_counter()
                try:
                    await client.ask("GET", f"{COLLECTION}/search?{urlencode({'q': query, 'passages': passages})}")
                except (ValueError, OSError, EOFError) as error:
                    self.errors.append(repr(error))
                times.append(perf_counter() - asked)
                if len(times) % max(1, count // 10) == 0:
                    megabytes.append(self.server.memory_info().rss >> 20)
            client.writer.close()

        started = perf_counter()
        await asyncio.gather(*(one_client() for _ in range(clients)))
        return summary(times, perf_counter() - started) | {"megabytes": megabytes}


def summary(times: list[float], seconds: float) -> dict[str, Any]:
    slow = quantiles(times, n=100, method="inclusive")[98]
    return {"requests": len(times), "rate": len(times) / seconds, "median": median(times), "p99": slow}


def library(model: LsaModel, queries: Iterator[str]) -> dict[str, Any]:
    times = []
    for query in queries:
        started = perf_counter()
        model.search(query)
        times.append(perf_counter() - started)
    return summary(times, sum(times))


def sample_queries(files: list[Path]) -> list[str]:
    """Runs of two to six words from the corpus."""
    chance = random.Random(0)
    texts = [re.findall(r"[^\W\d]+", file.read_text(errors="replace")) for file in chance.choices(files, k=2000)]
    starts = [(words, chance.randrange(len(words))) for words in texts if words]
    return [" ".join(words[start : start + chance.randint(2, 6)]) for words, start in starts]


async def measure(load: Load, archive: Path, data: Path) -> dict[str, Any]:
    await load.ask("PUT", f"{COLLECTION}/files/{archive.name}", archive.read_bytes())
    await load.build()
    model, few, many = LsaModel.load(next(data.rglob("builds/1/model"))), arguments.few, arguments.clients
    library(model, islice(load.queries, few))  # Both sides load their kernels, and touch their pages.
    await load.search(few, many, passages=True)
    rounds = [
        {
            "library, one at a time": library(model, islice(load.queries, few)),
            "server, 1 client": await load.search(few, 1, passages=False),
            f"server, {many} clients": await load.search(few, many, passages=False),
            "the same, with passages": await load.search(few, many, passages=True),
        }
        for _ in range(ROUNDS)
    ]
    rows = {name: sorted((run[name] for run in rounds), key=lambda row: row["rate"])[ROUNDS // 2] for name in rounds[0]}
    building = asyncio.create_task(load.keep_building())
    rows["during builds"] = busy = await load.search(arguments.requests, many, not arguments.no_passages)
    load.finished = True
    await building
    return {"rows": rows, "errors": load.errors, "megabytes": busy["megabytes"], "builds": load.builds}


with TemporaryDirectory() as scratch:
    files, archive, data = files_under(arguments.folder), Path(scratch, "corpus.tar"), Path(scratch, "data")
    with tarfile.open(archive, "w", format=tarfile.GNU_FORMAT) as tar:
        tar.add(arguments.folder.resolve(), arguments.folder.name)
    with subprocess.Popen([*SLABWORK, "serve", "--port", "0", "--data", data], stderr=subprocess.PIPE) as server:
        try:
            assert server.stderr
            (port,) = re.findall(rb":(\d+)/ ", server.stderr.readline())
            Thread(target=shutil.copyfileobj, args=(server.stderr, sys.stderr.buffer), daemon=True).start()
            load = Load(int(port), psutil.Process(server.pid), cycle(sample_queries(files)))
            result = asyncio.run(measure(load, archive, data))
        finally:
            server.terminate()
            server.wait()

if arguments.json:
    print(json.dumps(result))
else:
    baseline = result["rows"]["library, one at a time"]["rate"]
    print(f"\n| {arguments.folder.name} | Queries a second | Speed | Median ms | 99th percentile ms |\n{'|---' * 5}|")
    for name, row in result["rows"].items():
        waits = f"{1000 * row['median']:.1f} | {1000 * row['p99']:.1f}"
        print(f"| {name} | {row['rate']:.0f} | {row['rate'] / baseline:.2f}x | {waits} |")
    print(f"\nErrors: {len(result['errors'])}", *result["errors"][:3])
    print(f"The server's resident MB after each tenth of {arguments.requests:,} requests:", *result["megabytes"])
    print(f"Builds begun meanwhile, all of which finished: {result['builds']}")
