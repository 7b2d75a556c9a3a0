import importlib
import os
import re
import subprocess
import sys
import textwrap
from enum import Enum
from functools import partial
from types import MappingProxyType

import pytest
from backend_fixture import backend  # noqa: F401
from engines import ROOT, require

from slabwork import Corpus, InputError, Settings, Slab, Span, annotator, each, pipeline
from slabwork.backends import Local, checkpointed, fingerprints, partitioned
from slabwork.backends.fingerprints import Fingerprint
from slabwork.stages.ingest import ExtractText, read
from slabwork.stages.lsa import BuildDictionary, Counts, CountTerms
from slabwork.stages.text import DropStopWords, MakeTerms, Token, Tokenize

SCRIPT = """
import os, signal, sys
from slabwork import Annotator, Corpus, Settings, Slab, Span, annotator, each, pipeline
from slabwork.backends import Processes, checkpointed

class Word(Span):
    kind: str

COMMON = {"alpha", "beta", "gamma", "delta"}

@annotator
def mark(slab: Slab[str]) -> Slab[str, Word]:
    if slab.id == os.environ.get("DIE_AT"):
        os.kill(os.getppid(), signal.SIGKILL)
        signal.pause()
    with open("calls", "a") as calls:
        print(slab.id, file=calls)
    return slab.add(Word, [Word(0, 1, "common" if slab.content in COMMON else "rare")])

class Pass(Settings, Annotator[Slab[str], Slab[str]], frozen=True):
    words: frozenset[str] = frozenset("abcdef")

    def annotate(self, slab):
        return slab

with Processes(int(sys.argv[1])) as backend:
    slabs = [Slab[str]("beta", id=str(n)) for n in range(30)]
    stages = pipeline(Slab[str]) >> Pass() >> mark
    for slab in each(stages)(checkpointed(Corpus.of(slabs, backend=backend), "kept")).content:
        print(slab.id, slab[Word][0].kind)
"""


def test_a_killed_run_goes_on_with_other_workers_and_notices_changed_code(tmp_path):
    require("processes")

    def run(script, workers, **variables):
        (tmp_path / "job.py").write_text(textwrap.dedent(script))
        (tmp_path / "calls").write_text("")
        command = [sys.executable, "job.py", str(workers)]
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True)
        return done, sorted(map(int, (tmp_path / "calls").read_text().split()))

    killed, before = run(SCRIPT, 1, DIE_AT="20", PYTHONHASHSEED="1")
    assert (killed.returncode, before) == (-9, list(range(20)))
    resumed, after = run(SCRIPT, 2, PYTHONHASHSEED="2")
    assert resumed.stdout == "".join(f"{n} common\n" for n in range(30)), resumed.stderr
    assert after[0] > 0
    assert after[-10:] == list(range(20, 30))
    assert run(SCRIPT, 2)[1] == []
    changed, calls = run(SCRIPT.replace('"beta", "gamma"', '"gamma"'), 2)
    assert (changed.stdout, calls) == (resumed.stdout.replace("common", "rare"), list(range(30)))
    assert "pipeline has changed" in changed.stderr


def logging_to(path):
    @annotator
    def logged(slab: Slab[str]) -> Slab[str]:
        with open(path, "a") as log:
            print(slab.id, file=log)
        if os.path.exists(f"{path}.{slab.id}"):
            raise OSError("for now")
        return slab

    def taken():
        ids = sorted(path.read_text().split())
        path.write_text("")
        return ids

    return logged, taken


@pytest.mark.parametrize("by", ["runs", "bytes"])
def test_lsa_resumes_and_sees_an_edit_that_keeps_the_size_and_the_date(backend, by, tmp_path):  # noqa: F811
    (notes := tmp_path / "notes").mkdir()
    for name, text in {"a": "red fox", "b": "red hen", "c": "old hen"}.items():
        (notes / name).write_text(text)
    logged, taken = logging_to(tmp_path / "log")
    words = pipeline(Slab[bytes]) >> ExtractText() >> logged >> Tokenize() >> MakeTerms()

    def count():
        files = checkpointed(partitioned(read(notes, backend=backend), by), tmp_path / "kept")
        counts = (each(words) >> BuildDictionary() >> CountTerms())(files).one(Counts)
        return dict(zip(counts.dictionary.terms, counts.by_term().toarray().tolist(), strict=True))

    first = count()
    assert taken() == ["a", "b", "c"]
    assert (count(), taken()) == (first, [])
    status = (notes / "c").stat()
    (notes / "c").write_text("new hen")
    os.utime(notes / "c", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert count() == {"hen": [0, 1, 1], "red": [1, 1, 0], "fox": [1, 0, 0], "new": [0, 0, 1]}
    assert "c" in taken()


def test_failed_documents_and_damaged_pieces_are_done_again(tmp_path):
    logged, taken = logging_to(tmp_path / "log")
    slabs = Corpus.of([Slab[str]("x", id=id) for id in "ab"], backend=Local(2))
    found = each(logged, on_error="skip")(checkpointed(slabs, tmp_path / "kept")).content
    (tmp_path / "log.b").touch()
    assert ([slab.id for slab in found], taken()) == (["a"], ["a", "b"])
    (tmp_path / "log.b").unlink()
    assert ([slab.id for slab in found], taken()) == (["a", "b"], ["b"])
    for piece in (tmp_path / "kept").glob("*/0-*"):
        piece.write_bytes(piece.read_bytes()[:40])
    assert ([slab.id for slab in found], taken()) == (["a", "b"], ["a"])


def test_the_layers_of_the_input_count_as_input(tmp_path):
    for end in (1, 2):
        slabs = Corpus.of([Slab[str]("ab").add(Token, [Token(0, end)])])
        (slab,) = each(MakeTerms())(checkpointed(slabs, tmp_path)).content
        assert slab[Token][0].end == end


def test_a_folder_that_others_can_write_to_is_refused(tmp_path):
    found = each(Tokenize())(checkpointed(Corpus.of([Slab[str]("a")]), tmp_path)).content
    list(found)
    next(tmp_path.iterdir()).chmod(0o777)
    with pytest.raises(InputError, match="Others can write"):
        list(found)


def test_fingerprints_follow_settings_code_and_captured_values():
    def stage(limit, other_code=False):
        def short(slab: Slab[str]) -> Slab[str, Span]:
            return slab.add(Span, [Span(0, limit)])

        if other_code:
            short.__code__ = (lambda slab: slab.add(Span, [Span(1, limit)])).__code__
        return annotator(short)

    def stages():
        captured = [1, 2, re.compile("a"), re.compile("b"), re.compile("a").search, {"a"}, {"b"}, partial(max, 1)]
        captured += [partial(max, 2), partial(min, 2), MappingProxyType({1: 2}), MappingProxyType({1: 3})]
        return [*map(stage, captured), stage(1, True), DropStopWords(), DropStopWords(words=["a"]), Tokenize()]

    digests = [Fingerprint(one).digest for one in stages()]
    assert len(set(digests)) == len(digests)
    used = stages()
    for one in used:
        one.resource_key()
    assert [Fingerprint(one).digest for one in used] == digests


@pytest.mark.parametrize("command", ["sla extract --json", "lsa build --rank 2 --out model"])
def test_commands_resume(slabwork, command, tmp_path):
    name, verb, *options = command.split()
    arguments = name, verb, ROOT / "examples" / "notes", *options, "--checkpoint", "kept"
    first, second = (slabwork(*arguments, cwd=tmp_path) for _ in range(2))
    assert "Resuming: 12 documents" in second.stderr
    assert "changed" not in second.stderr
    assert first.stdout.partition("seconds")[0] == second.stdout.partition("seconds")[0]


@pytest.mark.parametrize("place", ["own", "site-packages"])
@pytest.mark.parametrize(
    "stage",
    [
        "import house.rules\ndef stage(): return house.rules.limit()",
        "def stage():\n from house.rules import limit\n return limit()",
        "def stage():\n import house.rules\n return house.rules.limit()",
        "from house.late import stage",
    ],
)
def test_fingerprints_follow_code_in_other_modules(stage, place, tmp_path, monkeypatch):
    (house := tmp_path / place / "house").mkdir(parents=True)
    (house / "__init__.py").touch()
    (house / "rules.py").write_text("from house import values\ndef limit(): return values.LIMIT")
    (house / "late.py").write_text("def stage():\n from . import rules\n return rules.limit()")
    monkeypatch.syspath_prepend(house.parent)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def digest(limit):
        (house / "values.py").write_text(f"LIMIT = {limit}")
        importlib.invalidate_caches()
        fingerprints._version.cache_clear()
        try:
            exec(stage, names := {"__name__": "script"})
            unused = Fingerprint(names["stage"]).digest
            assert (names["stage"](), Fingerprint(names["stage"]).digest) == (limit, unused)
            return unused
        finally:
            for name in [name for name in sys.modules if name.partition(".")[0] == "house"]:
                del sys.modules[name]

    assert digest(1) == digest(1) != digest(2)


def test_fingerprints_follow_private_attributes_and_which_lambda_is_used_again():
    class Limited(Settings, frozen=True):
        _limit: int = 1

    one, other = Limited(), Limited()
    other._limit = 2
    first, second = lambda: 1, lambda: 2
    assert Fingerprint(one).digest != Fingerprint(other).digest
    assert Fingerprint([first, second, first]).digest != Fingerprint([first, second, second]).digest


def test_a_set_may_lead_back_to_itself():
    def digest(name):
        class Kind(Enum):
            A, B = 1, 2

            def is_wanted(self):
                return self in wanted

        wanted = {Kind[name]}
        return Fingerprint(Kind).digest

    assert digest("A") == digest("A") != digest("B")
