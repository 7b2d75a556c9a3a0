import json
import os
import resource
import shutil
import signal
import subprocess
import sys

import pytest
from lsa_helpers import NOTES, contents

from slabwork.cli import main
from slabwork.stages.lsa import LsaModel

INTERRUPTED_WHEN = """
import os, signal, sys
from slabwork import cli
from slabwork.cli import terminal
terminal._show = lambda activity, *_: activity == sys.argv[1] and os.kill(os.getpid(), signal.SIGINT)
sys.stderr.isatty = lambda: True
sys.exit(cli.main(sys.argv[2:]))
"""


@pytest.fixture
def lsa(capsys):
    """Runs a command in this process, and gives its stdout and stderr."""

    def run(*arguments, status=0):
        try:
            ended = main(["lsa", *map(str, arguments)])
        except SystemExit as exit:
            ended = exit.code
        output = capsys.readouterr()
        assert ended == status, output.err
        return output

    return run


@pytest.fixture
def model(lsa, tmp_path):
    lsa("build", NOTES, "--out", tmp_path / "model", "--rank", 6)
    return tmp_path / "model"


def records(output):
    return [json.loads(line) for line in output.out.splitlines()]


def test_build_reports_what_it_made(lsa, tmp_path):
    output = lsa("build", NOTES, "--out", tmp_path, "--json", "--weighting", "tf-idf")
    (summary,) = records(output)
    assert set(summary) == {"documents", "terms", "rank", "singular_values", "solver", "skipped", "failed", "seconds"}
    assert (summary["documents"], summary["rank"], len(summary["singular_values"])) == (12, 12, 12)
    assert "reduced from 200 to 12" in output.err
    assert LsaModel.load(tmp_path).global_weight == "idf"


def test_build_options_reach_the_terms(lsa, tmp_path):
    (tmp_path / "stop.txt").write_text("disk\n")
    lsa("build", NOTES, "--out", tmp_path / "a", "--no-stem", "--stop-words", tmp_path / "stop.txt", "--ngrams", 2)
    terms = set(LsaModel.load(tmp_path / "a").terms)
    assert {"the", "failed", "storage server"} <= terms
    assert not {"disk", "overnight the"} & terms


def test_search_shows_where_and_why(lsa, model):
    head, passage = lsa("search", model, "storage server array", "--top", 1).out.splitlines()
    assert head.split()[1:] == ["disk-failure.txt", str(NOTES / "disk-failure.txt")]
    assert "the **storage** **server** failed" in passage
    (hit,) = records(lsa("search", model, "mirror array", "--top", 1, "--json"))
    assert [hit["passage"]["text"][begin:end] for begin, end in hit["passage"]["marks"]] == ["array", "mirror"]
    output = lsa("search", model, "xyzzy")
    assert (output.out, output.err[:7]) == ("", "No hits")


def test_a_batch_is_written_as_a_trec_run_or_json(lsa, model, tmp_path):
    queries = [{"id": "q 1", "text": "lentil"}, {"id": 2, "text": "xyzzy"}, {"id": 3, "text": "dough"}]
    (path := tmp_path / "queries.jsonl").write_text("\n".join(map(json.dumps, queries)))
    run = [line.split() for line in lsa("search", model, "--queries", path, "--trec", "--top", 2).out.splitlines()]
    assert [(line[0], line[1], line[3]) for line in run] == [(q, "Q0", p) for q in ("q%201", "3") for p in "12"]
    assert run[0][2] == "lentil-soup.txt"
    hits = records(lsa("search", model, "--queries", path, "--json", "--top", 1, "--mode", "bm25"))
    assert [hit["query"] for hit in hits] == ["q 1", "3"]
    assert "no hits: 1, such as 2" in lsa("search", model, "--queries", path).err
    path.write_text('{"_id": "a", "title": "lentil"}')
    assert (
        lsa("search", model, "--queries", path, "--trec", "--id-field", "_id", "--text-field", "title").out[:2] == "a "
    )
    path.write_text("")
    assert "holds no queries" in lsa("search", model, "--queries", path, status=1).err


def test_text_cannot_steer_the_terminal(lsa, tmp_path):
    (tmp_path / "a\x1b[2J.txt").write_text("red fox \x1b]0;title\x07")
    (tmp_path / "b.txt").write_text("red hen")
    lsa("build", tmp_path, "--out", tmp_path / "model")
    shown = lsa("search", tmp_path / "model", "fox").out + lsa("topics", tmp_path / "model").out
    assert "**fox**" in shown
    assert "\x1b" not in shown


def test_a_cold_search_loads_no_heavy_library(model):
    script = "import sys; from slabwork.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, "lsa", "search", model, "failing disks"]
    words = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "**disk**" in words
    assert not {"numba", "scipy", "sklearn", "rdflib", "pyarrow"} & set(words)


def test_similar_takes_a_document_or_a_word(lsa, model):
    assert records(lsa("similar", model, "disk-failure.txt", "--json"))[0]["id"] in ("worn-drives.txt", "backups.txt")
    assert records(lsa("similar", model, "disks", "--json")) == records(
        lsa("similar", model, "--term", "disk", "--json")
    )
    assert "no document 'disk.txt'" in lsa("similar", model, "disk.txt", status=1).err
    assert "no document and no term" in lsa("similar", model, "xyzzy", status=1).err


def test_graph_topics_map_and_export_write_their_results(lsa, model, tmp_path):
    lsa("graph", model, "--nearest", 2, "--out", tmp_path / "graph.csv")
    assert (tmp_path / "graph.csv").read_text().split() == lsa("graph", model, "-k", 2).out.split()
    assert len(records(lsa("graph", model, "--threshold", -1, "--json"))) == 12 * 11 // 2
    lsa("graph", model, "--threshold", 0.5, "--out", tmp_path / "graph.graphml")
    assert 'edgedefault="undirected"' in (tmp_path / "graph.graphml").read_text()
    found = records(lsa("topics", model, "--json", "--dimensions", 2, "--clusters", 3))
    assert [record.get("dimension") or record["cluster"] for record in found] == [1, 2, 1, 2, 3]
    lsa("map", model, "--out", tmp_path / "map.html")
    assert "<title>compost.txt</title>" in (tmp_path / "map.html").read_text()
    lsa("export", model, "--out", tmp_path / "export")
    assert len(os.listdir(tmp_path / "export")) == 6


def test_add_and_remove_report_and_say_when_to_rebuild(lsa, model, tmp_path):
    (rows := tmp_path / "rows.jsonl").write_text('{"id": "new", "body": "A disk of basalt"}\n{broken\n')
    output = lsa("add", model, NOTES, rows, "--text-field", "body", "--json", status=1)
    expected = {"added": 1, "replaced": 0, "unchanged": 12, "failed": 1, "documents": 13, "rebuild_due": False}
    assert records(output)[0].items() >= expected.items()
    assert "rows.jsonl:2" in output.err
    assert "**basalt**" in lsa("search", model, "basalt").out
    assert "due for a rebuild" in lsa("remove", model, "new", "compost.txt").err
    assert lsa("search", model, "basalt").out == ""


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        (None, [], "There is no file or folder"),
        ({}, [], "The corpus is empty"),
        ({"a.txt": "", "b.txt": "?!"}, [], "none of its documents holds a word"),
        ({"a.txt": "the and", "b.txt": "of"}, [], "DropStopWords"),
        ({"a.txt": "fox 7", "b.txt": "hen"}, ["--min-length", 9], "FilterLength"),
        ({"a.txt": "fox", "b.txt": "hen"}, ["--min-documents", 2], "within the limits"),
        ({"a.txt": "fox", "b.txt": "fox"}, [], "nothing tells them apart"),
    ],
)
def test_a_bad_corpus_is_explained_and_leaves_the_earlier_model(lsa, model, tmp_path, files, options, message):
    before = contents(model)
    if files is not None:
        (tmp_path / "docs").mkdir()
        for name, text in files.items():
            (tmp_path / "docs" / name).write_text(text)
    assert message in lsa("build", tmp_path / "docs", "--out", model, *options, status=1).err
    assert contents(model) == before


def test_out_never_replaces_what_is_not_a_model(lsa, tmp_path):
    before = contents(folder := shutil.copytree(NOTES, tmp_path / "notes"))
    for out in (folder, folder / "compost.txt", folder / "compost.txt" / "model"):
        assert "left alone" in lsa("build", NOTES, "--out", out, status=1).err
    assert "no model at" in lsa("add", folder, NOTES, status=1).err
    assert contents(folder) == before
    assert sorted(os.listdir(folder)) == sorted(before)


@pytest.mark.parametrize("command", [["search", "disk"], ["similar", "x"], ["graph"], ["topics"], ["add", NOTES]])
def test_a_missing_or_damaged_model_is_explained(lsa, model, command):
    assert "no such folder" in lsa(command[0], model / "nope", *command[1:], status=1).err
    next(model.glob("document_vectors*")).write_bytes(b"junk")
    assert "is damaged" in lsa(command[0], model, *command[1:], status=1).err


@pytest.mark.parametrize(
    "arguments",
    [
        ["search", "model"],
        ["search", "model", "x", "--top", 0],
        ["graph", "model", "--threshold", 2],
        ["graph", "model", "--out", "graph.png"],
        ["build", NOTES, "--out", "model", "--max-share", 2],
        ["build", NOTES, "--out", "model", "--language", "klingon"],
    ],
)
def test_wrong_usage_exits_with_2(lsa, arguments):
    assert "usage:" in lsa(*arguments, status=2).err


def test_a_full_disk_leaves_the_earlier_model(slabwork, model):
    def limit():  # The system then refuses a write part of the way through, as a full disk does.
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    before, environment = contents(model), os.environ | {"NUMBA_DISABLE_JIT": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    inputs = NOTES / "compost.txt", NOTES / "backups.txt"
    result = slabwork("lsa", "add", model, *inputs, __file__, status=1, preexec_fn=limit, env=environment)
    assert f"could not be saved to {model}: File too large" in result.stderr
    assert contents(model) == before


@pytest.mark.parametrize("activity", ["Reading documents", "Saving the model"])
def test_ctrl_c_leaves_the_earlier_model(model, activity):
    before = contents(model)
    result = subprocess.run(
        [sys.executable, "-c", INTERRUPTED_WHEN, activity, "lsa", "build", NOTES, "--out", model],
        capture_output=True,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert (result.returncode, result.stderr.splitlines()[-1]) == (130, "slabwork: Interrupted.")
    assert "Traceback" not in result.stderr
    assert contents(model) == before
