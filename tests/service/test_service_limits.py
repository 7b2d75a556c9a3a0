"""The limits that are too large to reach, on servers that have them set low."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from serving import RUNAWAY, Reply, start, until  # noqa: F401

FILES = "/api/collections/c/files"


def test_an_upload_leaves_part_of_the_disk_free(start):  # noqa: F811
    server = start(limits={"free_disk_bytes": 1 << 62})
    assert "disk" in server.request("PUT", f"{FILES}/a.txt", "words").refused(507)
    assert server.get(FILES)["items"] == []
    assert list(server.data.glob("*/incoming/*")) == []
    server.stop()


@pytest.fixture(scope="module")
def server(start):  # noqa: F811
    low = {"silent_seconds": 2, "files": 2, "collections": 2, "job_seconds": 0.001, "waiting_tasks": 0}
    server = start(limits=low | {"sparql_seconds": 600})
    server.upload("collections/c", {"a.txt": "red foxes", "b.txt": "blue whales"})
    return server


@pytest.mark.parametrize(("method", "path"), [("PUT", f"{FILES}/a.txt"), ("POST", "/api/annotate")])
def test_a_stalled_body_is_given_up(server, method, path):
    with closing(server.connect()) as connection:
        connection.request(method, path, b"{", {"Content-Length": "9", "Content-Type": "application/json"})
        response = connection.getresponse()
        Reply(response.status, response.headers, response.read()).refused(408)
    assert server.request("GET", f"{FILES}/a.txt").body == b"red foxes"
    assert list(server.data.glob("*/incoming/*")) == []


def test_a_full_collection_takes_no_new_file_and_still_replaces_one(server):
    assert "2 files" in server.request("PUT", f"{FILES}/c.txt", "more").refused(409)
    assert server.request("PUT", f"{FILES}/b.txt", "grey whales").status == 200
    assert [file["name"] for file in server.get(FILES)["items"]] == ["a.txt", "b.txt"]


def test_collections_are_counted(server):
    server.ok("PUT", "/api/collections/d")
    for path in ("/api/collections/e", "/api/collections/e/files/a.txt"):
        assert "2 collections" in server.request("PUT", path).refused(409)
    server.ok("DELETE", "/api/collections/d")
    server.ok("PUT", "/api/collections/e")


def test_a_job_is_stopped_at_its_time(server):
    job = server.ok("POST", "/api/collections/c/build", wait=200)
    assert (job["state"], job["error"]) == ("failed", "It was stopped after 0.001 seconds, which is the limit.")
    assert server.children() == set()
    assert not server.get("/api/collections/c")["has_model"]


def test_a_query_with_no_room_to_wait_is_refused(server):
    with ThreadPoolExecutor(2) as threads:
        running = [threads.submit(server.request, "GET", "/sparql", query=RUNAWAY) for _ in range(2)]
        try:
            until(lambda: len(server.children()) == 2)
            assert "waiting" in server.request("GET", "/sparql", query="ASK {}").refused(429)
        finally:
            for child in server.children():
                child.kill()
    for query in running:
        query.result().refused(500)
    assert server.get("/sparql", query="ASK {}")["boolean"] is True
