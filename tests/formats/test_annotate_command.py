import importlib
import json
import os
import shutil
from pathlib import Path

import pytest

from slabwork import PipelineError, Slab, each, pipeline
from slabwork.formats import load, save
from slabwork.stages.ingest import ExtractText, read
from slabwork.stages.nlp import Dependency, Entity, Lemma, PartOfSpeech
from slabwork.stages.pipelines import PIPELINES, named_pipeline, on_files
from slabwork.stages.sla import Credit
from slabwork.stages.text import FoldCase, MakeTerms, Sentence, Token, Tokenize

OWN = """
from slabwork import Slab, Span, annotator, pipeline
from slabwork.stages.text import Token, Tokenize

class Shout(Span):
    word: Token

@annotator
def shouts(slab: Slab[str, Token]) -> Slab[str, Shout]:
    if "crash" in slab.content:
        raise ValueError("no")
    return slab.add(Shout, [Shout(t.begin, t.end, t) for t in slab[Token] if slab.text(t).isupper()])

find = pipeline(Slab[str]) >> Tokenize() >> shouts

def broken():
    raise ValueError("no")
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/a.txt").write_text("Pay NOW. Or later.")
    (tmp_path / "docs/b.html").write_text("<h1>Ship 🚀</h1><p>by NOON</p>")
    (tmp_path / "own_stages.py").write_text(OWN)
    return tmp_path


@pytest.mark.parametrize("suffix", ["jsonl", "parquet", "conllu", "ann", "xmi", "hdr"])
def test_the_suffix_picks_the_format(slabwork, folder, suffix):
    done = slabwork("annotate", "docs", "--pipeline", "tokens", "--out", f"out.{suffix}", "--json", cwd=folder)
    first, second = load(folder / f"out.{suffix}", Slab[str, Sentence, Token])
    assert (first.id, second.id, json.loads(done.stdout)["documents"]) == ("a.txt", "b.html", 2)
    assert list(map(first.text, first[Sentence])) == ["Pay NOW.", "Or later."]
    assert list(map(second.text, second[Token])) == ["Ship", "by", "NOON"]
    assert ("cannot hold Origin" in done.stderr) == (suffix in ("conllu", "ann"))


@pytest.mark.parametrize("backend", ["processes", "mpi", "spark"])
def test_own_pipeline_gives_the_same_bytes_on_another_backend(slabwork, folder, backend, monkeypatch):
    if backend == "processes":
        pytest.importorskip("multiprocess")
    if backend == "mpi" and not (importlib.util.find_spec("mpi4py") and shutil.which("mpiexec")):
        pytest.skip("needs mpi4py and mpiexec")
    if backend == "spark" and not (importlib.util.find_spec("pyspark") and shutil.which("java")):
        pytest.skip("needs pyspark and Java")
    common = ("annotate", "docs", "--pipeline", "own_stages:find", "--out")
    slabwork(*common, "local.jsonl", cwd=folder)
    slabwork(*common, "other.jsonl", "--backend", backend, "--workers", 2, cwd=folder)
    assert (folder / "local.jsonl").read_bytes() == (folder / "other.jsonl").read_bytes()
    monkeypatch.syspath_prepend(folder)
    shout = importlib.import_module("own_stages").Shout
    assert [slab.text(slab.one(shout).word) for slab in load(folder / "other.jsonl", Slab[str, shout])] == [
        "NOW",
        "NOON",
    ]


def test_a_failing_document_is_named_and_show_needs_no_classes(slabwork, folder):
    (folder / "docs/c.txt").write_text("crash")
    done = slabwork("annotate", "docs", "--pipeline", "own_stages.py:find", "--out", "o.parquet", cwd=folder, status=1)
    assert "shouts failed on c.txt" in done.stderr
    (folder / "own_stages.py").unlink()
    assert "first 1 documents" in slabwork("show", "o.parquet", "--out", "p.html", "--limit", 1, cwd=folder).stderr
    assert "Shout" in (folder / "p.html").read_text()
    assert (
        "no document 'x'" in slabwork("show", "o.parquet", "--out", "p.html", "--id", "x", cwd=folder, status=1).stderr
    )


@pytest.mark.parametrize(
    ("name", "out", "status", "message"),
    [
        ("nothing", "o.jsonl", 2, "Use one of: text, sentences, tokens"),
        ("tokens", "o.csv", 2, "names no format"),
        ("tokens", "rows.jsonl", 2, "would be overwritten"),
        ("own_stages:shouts", "o.jsonl", 1, "shouts needs Token"),
        ("own_stages:lost", "o.jsonl", 1, "has no 'lost'. Its stages and pipelines: shouts, find"),
        ("own_stages:broken", "o.jsonl", 1, "failed to make a pipeline: ValueError: no"),
        ("absent:find", "o.jsonl", 1, "absent cannot be imported"),
        ("own_stages:find", "o.jsonl", 1, "was not written"),
    ],
)
def test_mistakes_leave_no_output(slabwork, folder, name, out, status, message):
    (folder / "rows.jsonl").write_text(rows := '{"id": "a", "text": "crash"}\n')
    assert (
        message
        in slabwork("annotate", "rows.jsonl", "--pipeline", name, "--out", out, cwd=folder, status=status).stderr
    )
    assert [path.read_text() for path in folder.glob("*.jsonl")] == [rows]


@pytest.mark.parametrize("suffix", ["jsonl", "html"])
def test_output_in_an_input_folder_is_not_read_back(slabwork, folder, suffix):
    (folder / "docs/.slabwork-unfinished-0123").write_text("What a killed run leaves. " * 100)
    command = ("annotate", "docs", "--pipeline", "tokens", "--json", "--out", f"docs/out.{suffix}")
    assert [json.loads(slabwork(*command, cwd=folder).stdout)["documents"] for _ in range(2)] == [2, 2]


@pytest.mark.parametrize(
    "command",
    [
        "annotate docs --pipeline tokens --out docs/b.html",
        "annotate docs --pipeline tokens --out docs/rows.jsonl",
        "annotate docs/*.html --pipeline tokens --out docs/b.html",
        "show saved.jsonl --out docs/rows.jsonl",
    ],
)
def test_a_document_is_never_overwritten(slabwork, folder, command):
    (folder / "docs/rows.jsonl").write_text('{"id": "r", "text": "mine"}\n')
    save(Slab("x"), folder / "saved.jsonl")
    before = {path: path.read_bytes() for path in folder.glob("docs/*")}
    slabwork(*command.split(), cwd=folder, status=2)
    assert {path: path.read_bytes() for path in folder.glob("docs/*")} == before


def test_a_document_that_is_left_out_is_not_counted(tmp_path):
    slabs = [named_pipeline("tokens")(Slab(text, id=id)) for id, text in (("a", "One."), ("b", ""), ("c", "Two."))]
    saved = save(slabs, tmp_path / "a.conllu", lossy=True)
    assert saved.documents == len(list(load(tmp_path / "a.conllu"))) == 2


def test_named_pipelines_are_in_order_and_never_import_by_name():
    assert all(named_pipeline(name).signature().needs.content is str for name in PIPELINES)
    with pytest.raises(PipelineError, match="no pipeline 'os:getcwd'"):
        named_pipeline("os:getcwd")


def test_a_pipeline_prints_as_a_diagram():
    terms = pipeline(Slab[str]) >> Tokenize() >> MakeTerms() >> FoldCase()
    assert str(terms).splitlines() == [
        "Slab[str]",
        "  ├─ Tokenize                adds Token",
        "  ├─ MakeTerms  reads Token  adds Term",
        "  ├─ FoldCase   reads Term   edits Term",
        "  ▼",
        "Slab[str, Token, Term]",
    ]
    lines = str(each(pipeline(Slab[bytes]) >> ExtractText() >> terms)).splitlines()
    assert lines[1] == "  ├─ each document"
    assert " ".join(lines[2].split()).startswith("│ ├─ ExtractText bytes → str")


@pytest.mark.parametrize("suffix", ["jsonl", "parquet", "xmi", "hdr"])
def test_an_agreements_facts_survive(tmp_path, suffix):
    slabs = list(each(on_files(named_pipeline("sla")))(read(Path(__file__).parents[2] / "examples/slas")).content)
    assert any(slab.get(Credit) for slab in slabs)
    save(slabs, tmp_path / f"all.{suffix}")
    assert list(load(tmp_path / f"all.{suffix}", Slab[str, Credit])) == slabs


def test_a_real_parse_goes_through_conllu(tmp_path):
    spacy = pytest.importorskip("spacy")
    if not (spacy.util.is_package("en_core_web_sm") or os.environ.get("SLABWORK_SPACY_MODEL")):
        pytest.skip("needs en_core_web_sm, installed or at $SLABWORK_SPACY_MODEL")
    slab = named_pipeline("parse")(Slab("  Apple didn't ship 🚀 to  Paris.\r\n\r\nWe can't\nwait. ", id="a"))
    layers = [Sentence, Token, PartOfSpeech, Lemma, Dependency, Entity]
    save(slab, tmp_path / "a.conllu", layers=layers)
    (back,) = load(tmp_path / "a.conllu", Slab[str, Dependency])
    assert (back.content, [back[kind] for kind in layers]) == (slab.content, [slab[kind] for kind in layers])
    assert "Paris" in map(back.text, back[Entity])
