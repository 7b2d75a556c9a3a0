import io
import json
import re
import shutil
import tarfile
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from serving import EXAMPLES, NORVALE, NOTES, gone, made_up_texts, psutil, start, until  # noqa: F401

from slabwork.formats import load
from slabwork.stages.lsa import LsaModel
from slabwork.stages.sla import extract_one
from slabwork.stages.text import Token

NOTES_AT = "/api/collections/notes"


@pytest.fixture(scope="module")
def made(tmp_path_factory, slabwork):
    """A data folder in which commands have left a model and a knowledge base."""
    folder = tmp_path_factory.mktemp("made")
    shutil.copytree(EXAMPLES / "notes", folder / "texts")
    (folder / "older.md").write_text(NORVALE.replace("99.9%", "99.5%"))
    slabwork("lsa", "build", folder / "texts", "--out", folder / "data" / "by-command")
    slabwork("sla", "extract", folder / "older.md", "--out", folder / "data" / "kb.ttl")
    shutil.copytree(folder / "data" / "by-command", folder / "elsewhere")
    return folder


@pytest.fixture(scope="module")
def server(start, made):  # noqa: F811
    server = start("--model", made / "elsewhere", data=made / "data")
    server.build("notes")
    server.extract({"norvale.md": NORVALE})
    return server


@pytest.mark.parametrize("collection", ["notes", "by-command", "elsewhere"])
@pytest.mark.parametrize("mode", ["hybrid", "lsa", "bm25"])
def test_search_gives_what_the_library_gives_on_the_commands_model(server, made, collection, mode):
    expected = LsaModel.load(made / "elsewhere").search("failing disks and drives", mode=mode, top=2, passages=True)
    hits = server.get(f"/api/collections/{collection}/search", q="failing disks and drives", mode=mode, limit=2)[
        "items"
    ]
    assert len(hits) == 2
    assert [hit["id"] for hit in hits] == [hit.id for hit in expected]
    assert [hit["score"] for hit in hits] == pytest.approx([hit.score for hit in expected], abs=1e-4)
    assert [hit["passage"]["text"] for hit in hits] == [hit.passage.text for hit in expected]
    assert str(made) not in json.dumps(hits)


def test_clients_at_once_each_get_their_own_answer(server):
    def first(note):
        query = {"q": note.read_text(), "limit": 1 + len(note.name) % 3}
        return server.get(f"{NOTES_AT}/search", **query)["items"][0]["id"]

    with ThreadPoolExecutor(32) as clients:
        assert list(clients.map(first, NOTES * 10)) == [note.name for note in NOTES] * 10


@pytest.mark.parametrize(
    ("path", "query"),
    [("files", {}), ("documents", {}), ("search", {"q": "disk", "mode": "lsa"}), ("similar", {"id": "backups.txt"})],
)
def test_pages_add_up_to_the_whole_list(server, path, query):
    whole, found, offset = server.get(f"{NOTES_AT}/{path}", **query, limit=100)["items"], [], 0
    while offset is not None:
        page = server.get(f"{NOTES_AT}/{path}", **query, limit=5, offset=offset)
        found, offset = found + page["items"], page["next_offset"]
    assert len(whole) >= 11
    assert found == whole


def test_a_page_that_passes_the_last_hit_allowed_is_cut_short(server):
    server.build("many", {"rows.csv": "text\n" + "".join(f"apple {text}\n" for text in made_up_texts(1100))}, rank=5)
    page = server.get("/api/collections/many/search", q="apple " + made_up_texts(1)[0], limit=600, passages=False)
    last = server.get("/api/collections/many/similar", id=page["items"][0]["id"], limit=600, offset=page["next_offset"])
    assert (len(last["items"]), last["next_offset"]) == (400, None)


def test_documents_topics_and_clusters(server):
    assert server.get(f"{NOTES_AT}/document", id="compost.txt")["text"] == (EXAMPLES / "notes/compost.txt").read_text()
    assert server.get(f"{NOTES_AT}/model")["documents"] == len(NOTES)
    assert [topic["dimension"] for topic in server.get(f"{NOTES_AT}/topics", count=3)] == [1, 2, 3]
    clusters = server.get(f"{NOTES_AT}/clusters", count=3)
    assert (len(clusters), sum(cluster["documents"] for cluster in clusters)) == (3, len(NOTES))
    assert server.get(f"{NOTES_AT}/search", q="the of")["items"] == []


def test_archives_rows_and_bad_files(server):
    zipped, tarred = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr("a/pears.html", "<h1>Pears</h1><p>They ripen late.")
        archive.writestr("../../plums.txt", "Plums ripen early.")
    with tarfile.open(fileobj=tarred, mode="w:gz", format=tarfile.GNU_FORMAT) as archive:
        member = tarfile.TarInfo("caf\udce9.txt")
        member.size = 11
        archive.addfile(member, io.BytesIO(b"Dark coffee"))
    files = {"fruit.zip": zipped.getvalue(), "old.tgz": tarred.getvalue(), "rows.csv": "id,body\nr1,Figs dry well\n"}
    files |= {"ü/bad.pdf": b"%PDF-1.4 nothing", "blob.bin": bytes(100), "page.md": "# Quinces\n\nThey are hard."}
    outcome = server.build("mixed", files, text_field="body")["outcome"]
    assert (outcome["documents"], outcome["failed"], outcome["skipped"]) == (5, 1, 1)
    assert [loss["document"] for loss in outcome["losses"]] == ["ü/bad.pdf", "blob.bin"]
    for word, id in {"pears": "fruit.zip/a/pears.html", "figs": "r1", "coffee": "old.tgz/caf\udce9.txt"}.items():
        hit = server.get("/api/collections/mixed/search", q=word)["items"][0]
        assert hit["id"] == id
        assert [piece["text"].lower() for piece in hit["passage"]["pieces"] if piece["marked"]] == [word]
    assert list(server.data.parent.rglob("plums.txt")) == []
    layers = server.get("/api/collections/mixed/layers", id="page.md")["layers"]
    assert (layers["Heading"]["end"], len(layers["Sentence"]["end"])) == ([7], 2)


def test_files_are_replaced_and_removed_and_the_model_says_that_it_is_behind(server):
    at = "/api/collections/changing"
    server.build("changing", {"a.txt": "red foxes", "deep/b.txt": "blue whales"})
    assert server.get(at)["up_to_date"]
    server.request("PUT", f"{at}/files/a.txt", "other", {"If-None-Match": "*"}).refused(412)
    server.request("PUT", f"{at}/files/deep", "other").refused(409)
    server.request("PUT", f"{at}/files/a.txt/c", "other").refused(409)
    assert server.get(at)["up_to_date"]
    assert server.request("PUT", f"{at}/files/a.txt", "green frogs").status == 200
    assert server.request("GET", f"{at}/files/a.txt").body == b"green frogs"
    assert not server.get(at)["up_to_date"]
    assert server.get(f"{at}/search", q="fox")["items"][0]["passage"]["text"] == "red foxes"
    server.ok("DELETE", f"{at}/files/deep/b.txt")
    server.build("changing", {"deep": "grey seals"})
    assert server.get(f"{at}/documents")["items"] == ["a.txt", "deep"]
    assert server.get(f"{at}/search", q="fox")["items"] == []

    def open_builds():
        paths = " ".join(file.path for file in psutil.Process(server.process.pid).open_files())
        return set(re.findall(r"changing/builds/(\d)", paths))

    until(lambda: open_builds() == {"2"}, seconds=30)  # The old model's memory is given back.
    server.ok("DELETE", at)
    server.request("GET", f"{at}/search", q="frog").refused(404)
    assert list(server.data.rglob("changing")) == []


def test_rows_that_share_an_id_are_all_kept_and_show_no_path_of_the_server(server):
    rows = {"a.csv": "id,text\n1,red foxes\nc.txt,green frogs\n", "b.csv": "id,text\n1,blue whales\n"}
    server.build("twins", rows | {"c.txt": "brown bears"})
    ids = server.get("/api/collections/twins/documents")["items"]
    assert [(id, server.get("/api/collections/twins/document", id=id)["text"]) for id in ids] == [
        ("1", "red foxes"),
        ("c.txt", "green frogs"),
        ("./b.csv:2", "blue whales"),
        ("./c.txt", "brown bears"),
    ]


def test_a_failed_build_names_the_cause(server):
    server.upload("collections/broken", {"bad.pdf": b"%PDF-1.4 nothing"})
    job = server.ok("POST", "/api/collections/broken/build", wait=200)
    assert job["state"] == "failed"
    assert "bad.pdf" in job["error"]
    assert "Build it first" in server.request("GET", "/api/collections/broken/search", q="a").refused(409)


def test_a_build_shows_progress_and_is_cancelled_and_the_queue_has_a_limit(server):
    server.build("slow")
    job, builder = server.hold_build("slow")
    assert job["state"] == "running"
    assert job["progress"]["activity"]
    queued = [server.ok("POST", "/api/collections/slow/build") for _ in range(server.get("/api/limits")["queued_jobs"])]
    assert "limit" in server.request("POST", "/api/collections/slow/build").refused(429)
    for one in (*queued, job):
        assert server.ok("POST", f"/api/jobs/{one['id']}/cancel")["state"] == "cancelled"
    assert gone(builder)
    server.request("POST", f"/api/jobs/{job['id']}/cancel").refused(409)
    assert server.get("/api/collections/slow/model")["documents"] == len(NOTES)
    assert server.get("/api/jobs", limit=1)["items"][0]["id"] == queued[-1]["id"]

    job, builder = server.hold_build("slow")
    builder.kill()
    assert "ended without an answer" in server.get(f"/api/jobs/{job['id']}", wait=60)["error"]
    job, builder = server.hold_build("slow")
    server.ok("DELETE", "/api/collections/slow")
    until(lambda: gone(builder) and not list(server.data.glob("*/incoming/*")))


def test_a_commands_model_is_read_only_and_followed_when_it_changes(server, made, slabwork):
    for method, path in [("PUT", "/files/a.txt"), ("POST", "/build"), ("DELETE", ""), ("PUT", "")]:
        server.request(method, f"/api/collections/by-command{path}").refused(409)
    for text in ("red foxes", "blue whales"):
        (made / "one.txt").write_text(text)
        slabwork("lsa", "build", made / "one.txt", NOTES[0], "--out", made / "data" / "later")
        assert server.get("/api/collections/later/search", q=text)["items"][0]["passage"]["text"] == text
    (made / "one.txt").unlink()
    assert "moved or changed" in server.request("GET", "/api/collections/later/document", id="one.txt").refused(404)


def test_an_annotated_text_loads_as_a_slab(server, tmp_path):
    assert "tokens" in [pipeline["name"] for pipeline in server.get("/api/pipelines")]
    reply = server.request("POST", "/api/annotate", {"text": "Ship 🚀 by noon", "pipeline": "tokens"})
    (tmp_path / "one.jsonl").write_bytes(reply.body)
    (slab,) = load(tmp_path / "one.jsonl")
    assert (slab[Token][-1].begin, slab[Token][-1].end) == (10, 14)


def test_slas_are_extracted_and_compared_with_each_figures_clause(server):
    facts = server.get("/api/slas/agreement", source="norvale.md")
    text = facts.pop("text")
    assert facts == extract_one(NORVALE.encode(), source="norvale.md").to_json()
    ours, older = server.get("/api/slas/compare")["items"]
    assert [(offer["source"], offer["availability"]) for offer in (ours, older)] == [
        ("norvale.md", 99.9),
        ("older.md", 99.5),
    ]
    for name, shown, words in [
        ("availability", "99.9%", "99.9%"),
        ("most_credit", "25%", "25%"),
        ("claim_window", "30 days", "30 days"),
    ]:
        figure = ours["figures"][name]
        assert figure["text"] == shown
        assert words in text[figure["begin"] : figure["end"]]
    assert server.get("/api/slas/compare", source="older.md")["items"] == [older]
    assert server.get("/api/slas/agreement", source="older.md")["text"] is None
    assert server.request("GET", "/api/slas/compare.csv").body.count(b"99.9%") >= 1


def test_a_credit_from_an_uptime_and_from_outages(server):
    (owed,) = server.ok("POST", "/api/slas/credit", {"source": "norvale.md", "uptime": 99.0, "period": "2026-03"})
    assert (owed["breached"], owed["credit"], owed["deadline"]) == (
        True,
        {"value": 10, "unit": "percent"},
        "2026-04-30",
    )
    log = "start,end\n2026-03-14T00:00,2026-03-14T10:00\n2026-04-02T00:00,2026-04-02T00:10"
    answers = server.ok("POST", "/api/slas/credit", {"source": "norvale.md", "outages": log})
    assert [(owed["period"], owed["credit"]["value"]) for owed in answers] == [("2026-03", 25), ("2026-04", 0)]


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "words"),
    [
        ("GET", "/nowhere", None, 404, "Not Found"),
        ("PATCH", "/api/collections", None, 405, "Not Allowed"),
        ("GET", "/api/collections/none", None, 404, "no collection 'none'"),
        ("GET", "/api/jobs/none", None, 404, "no job"),
        ("GET", f"{NOTES_AT}/search", None, 400, "query.q"),
        ("GET", f"{NOTES_AT}/search?q=a&mode=best", None, 400, "hybrid"),
        ("GET", f"{NOTES_AT}/search?q=a&offset=1000", None, 400, "1,000 hits"),
        ("GET", f"{NOTES_AT}/files?limit=1001", None, 400, "1000"),
        ("GET", f"{NOTES_AT}/similar?id=none", None, 404, "no document"),
        ("GET", f"{NOTES_AT}/layers?id=compost.txt&begin=9&end=2", None, 400, "span"),
        ("POST", f"{NOTES_AT}/build", {"rank": 0}, 400, "rank"),
        ("POST", f"{NOTES_AT}/build", {"language": "elvish"}, 400, "german"),
        ("POST", "/api/annotate", "{", 400, "body"),
        ("POST", "/api/annotate", {"text": "a" * 200_001}, 400, "200000"),
        ("POST", "/api/annotate", {"text": "a\udc00"}, 400, "text"),
        ("POST", "/api/slas/credit", {"source": "norvale.md"}, 400, "either"),
        ("POST", "/api/slas/credit", {"source": "none", "uptime": 99}, 404, "no agreement"),
        ("POST", "/api/slas/credit", {"source": "norvale.md", "uptime": 101}, 400, "percentage"),
        ("POST", "/api/slas/credit", {"source": "norvale.md", "outages": "x"}, 400, "start,end"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_errors_have_one_shape_and_name_the_cause(server, method, path, body, status, words):
    assert words in server.request(method, path, body).refused(status)


def test_openapi_describes_every_route_and_the_docs_list_them(server):
    document, docs = server.get("/openapi.json"), (EXAMPLES.parent / "docs/service.md").read_text()
    operations = [operation for path in document["paths"].values() for operation in path.values()]
    assert len({operation["operationId"] for operation in operations}) == len(operations) > 30
    for operation in operations:
        assert "422" not in operation["responses"]
        assert "schemas/Error" in json.dumps(operation["responses"]["default"]["content"]["application/json"])
    for path in document["paths"]:
        assert path.removeprefix("/api").replace("/collections/{collection}/", "…/") in docs
