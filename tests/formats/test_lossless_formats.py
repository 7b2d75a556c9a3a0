import json
import os
import pickle
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from annotated import Abbreviation, Amount, Anything, Employs, Mention, Person, Reviewed, Tree, Unit, rich, words
from hypothesis import given
from hypothesis import strategies as st

from slabwork import Annotation, Corpus, Slab, Span, each
from slabwork.formats import FormatError, load, save
from slabwork.formats.files import parquet
from slabwork.stages.text import Sentence, Token, Tokenize

SAVED = Path(__file__).parent / "saved"


@pytest.fixture(params=["jsonl", "jsonl.gz", "parquet"])
def path(request, tmp_path):
    return tmp_path / f"out.{request.param}"


def trip(slabs, path, *expect, **options):
    save(slabs, path)
    return list(load(path, *expect, **options))


def test_classes_references_and_order_survive(path):
    slab = rich().add(Reviewed, [Reviewed(), Reviewed()])
    (back,) = trip(slab, path, Slab[str, Token, Employs, Amount, Tree, Abbreviation])
    assert back == slab
    assert back.kinds == slab.kinds
    assert list(back.get(Span)) == list(slab.get(Span))
    assert str(back.one(Amount).value) == "99.90"
    assert back.add(Mention, [Mention(0, 4, "last")])[Mention][2].label == "last"


def test_case_8_an_empty_span_and_an_empty_layer_survive(path):
    slab = Slab("one two three").add(Token, [Token(6, 6)]).add(Sentence, [])
    assert trip(slab, path, Slab[str, Token, Sentence]) == [slab]


@pytest.mark.parametrize("text", ["End.\x0cNext\x01 page", "a\r\nb\x00\u2028\x85", "lone \ud800", "", "\ufeffx"])
def test_case_10_text_is_exact(path, text):
    slab = Slab(text, id=text).add(Mention, [Mention(0, len(text), text)])
    assert trip([words("x"), slab], path) == [words("x"), slab]


def test_case_9_a_class_from_main(tmp_path):
    pytest.importorskip("multiprocess")
    (tmp_path / "script.py").write_text("""
import pickle
from slabwork import Corpus, Slab, Span, annotator, each
from slabwork.backends import Processes
from slabwork.formats import load, save

class Abbreviation(Span):
    meaning: Span

@annotator
def find(slab: Slab[str]) -> Slab[str, Abbreviation]:
    return slab.add(Abbreviation, [Abbreviation(15, 17, Span(0, 13))])

if __name__ == "__main__":
    plain = Slab("Service Level (SL)", id="a")
    slab = find.annotate(plain)
    assert pickle.loads(pickle.dumps(slab)) == slab
    with Processes(workers=1) as backend:
        assert list(each(find)(Corpus.of([plain], backend=backend)).content) == [slab]
    for name in ("a.jsonl", "a.parquet", "a.xmi", "a.hdr", "brat/a.ann"):
        save(slab, name)
        assert list(load(name, Slab[str, Abbreviation])) == [slab], name
""")
    subprocess.run([sys.executable, "script.py"], cwd=tmp_path, check=True)
    (moved,) = load(tmp_path / "a.parquet", Slab[str, Abbreviation])
    assert moved[Abbreviation] == [Abbreviation(15, 17, Span(0, 13))]


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text() | st.binary()
    | st.decimals(allow_nan=False) | st.dates() | st.sampled_from([*Unit, Token(0, 1), Mention(0, 0, "x")]),
    lambda inner: st.lists(inner, max_size=3) | st.tuples(inner, inner) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=5,
)  # fmt: skip


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
@given(st.lists(st.none() | st.lists(VALUES, max_size=3), max_size=4))
def test_any_values_in_any_mix_of_documents(tmp_path_factory, suffix, documents):
    slabs = [words("a b") if own is None else words("a").add(Anything, map(Anything, own)) for own in documents]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parquet, "_GROUP_SIZE", 300)
        back = trip(slabs, tmp_path_factory.getbasetemp() / f"values.{suffix}", classes=[Unit, Anything, Mention])
    assert back == slabs
    assert [repr(list(slab.get(Anything) or ())) for slab in back] == [repr(list(s.get(Anything) or ())) for s in slabs]


def test_rarer_values(path):
    values = [Fraction(1, 3), datetime(2020, 1, 2, tzinfo=UTC), timedelta(1, 2), frozenset({date.min}), 1j, Path("a")]
    slab = Slab(b"\xff\x00").add(Anything, map(Anything, values))
    assert trip(slab, path, Slab[bytes, Anything]) == [slab]
    (back,) = trip(Slab("").add(Anything, [Anything(np.eye(2, dtype="f4")), Anything(float("nan"))]), path)
    array, nan = (item.value for item in back.get(Anything))
    assert (array.tolist(), array.dtype, np.isnan(nan)) == ([[1, 0], [0, 1]], np.float32, True)


def test_a_long_chain_of_references(path):
    chain = [Tree(0, 1, "0")]
    for depth in range(1, 1100):
        chain.append(Tree(0, 1, str(depth), (chain[-1],)))
    (back,) = trip(Slab("x").add(Tree, reversed(chain)), path, Slab[str, Tree])
    node, depth = back[Tree][0], 0
    while node.children:
        node, depth = node.children[0], depth + 1
    assert depth == 1099


def test_a_value_that_cannot_be_saved_is_named_and_the_old_file_stays(path):
    save(words("old"), path)
    before = path.read_bytes()
    with pytest.raises(FormatError, match=r"Anything\.value of 'b'.*function"):
        save([words("a"), Slab("", id="b").add(Anything, [Anything(lambda: 0)])], path)
    assert path.read_bytes() == before
    assert os.listdir(path.parent) == [path.name]


def test_a_missing_layer_or_other_content_is_an_error(path):
    save([rich(), words("a", "plain")], path)
    with pytest.raises(FormatError, match=r"out.*'plain' has no Tree layer"):
        list(load(path, Slab[str, Tree]))
    with pytest.raises(FormatError, match="holds str, not bytes"):
        list(load(path, Slab[bytes]))


def test_classes_that_changed(path):
    def mention(**fields):
        defaults = {name: default for name, (_, *rest) in fields.items() for default in rest}
        hints = {name: hint for name, (hint, *_) in fields.items()}
        return type("Mention", (Span,), {"__annotations__": hints, **defaults})

    save(Slab("ab").add(Mention, [Mention(0, 1, "x")]), path)
    grown, shrunk = mention(label=(str,), score=(float, 1.0)), mention()
    assert next(load(path, Slab[str, grown]))[grown] == [grown(0, 1, "x", 1.0)]
    assert next(load(path, Slab[str, shrunk]))[shrunk][0].label == "x"
    with pytest.raises(FormatError, match="saved without score"):
        list(load(path, Slab[str, mention(label=(str,), score=(float,))]))
    with pytest.raises(FormatError, match=r"Mention\.label is declared as int, but the file has 'x'"):
        list(load(path, Slab[str, mention(label=(int,))]))


def test_two_classes_of_one_name(path):
    other = type("Token", (Span,), {"__annotations__": {"kind": str}, "__module__": "elsewhere"})
    slab = words("a b").add(other, [other(0, 1, "x")])
    assert trip(slab, path, Slab[str, other, Token]) == [slab]


def test_unknown_classes_get_stand_ins_that_lose_nothing(tmp_path, slabwork):
    save(rich(), tmp_path / "a.jsonl")
    slabwork("convert", tmp_path / "a.jsonl", "--out", tmp_path / "b.parquet")
    slabwork("convert", tmp_path / "b.parquet", "--out", tmp_path / "c.jsonl")
    assert (tmp_path / "c.jsonl").read_bytes() == (tmp_path / "a.jsonl").read_bytes()


def edited(tmp_path, old, new):
    path = tmp_path / "edited.jsonl"
    save([words("fine"), rich()], path)
    first, second = path.read_text().splitlines()
    assert old in second
    path.write_text(f"{first}\n{second.replace(old, new)}\n")
    return path


def test_loading_imports_and_runs_nothing(tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("raise SystemExit('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    path = edited(tmp_path, '"module":"annotated"', '"module":"planted"')
    slab = list(load(path))[1]
    assert "planted" not in sys.modules
    assert [kind.__module__ for kind in slab.kinds if kind.__name__ == "Tree"] == ["planted"]
    assert pickle.loads(pickle.dumps(slab)) == slab
    with pytest.raises(FormatError, match="cannot be the name of a field"):
        list(load(edited(tmp_path, '"certain"', '"x=print(1)"')))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"slabwork":1', '"slabwork":2', "version 2.*Upgrade"),
        ('"slabwork":1,', "", "did not save this"),
        ('"end":[39]', '"end":[40]', "outside its content"),
        ('"end":[39]', '"end":[39,39]', "1 values for 2"),
        ('"end":[39]', '"end":["39"]', "whole numbers"),
        ('"end":[39]', '"end":[4294967335]', "whole numbers"),
        ('["Person",1]', '["Person",7]', "Person number 7, which is not there"),
        ('{"held":["Tree",0]}', '{"ref":["Tree",0]}', "circle"),
        ('"layers"', '"layer"', "'layers' is missing"),
        ('"begin":13,"end":16', '"begin":13,"end":99', "outside its content"),
    ],
)
def test_damage_names_the_file_and_line(tmp_path, old, new, message):
    with pytest.raises(FormatError, match=rf"edited\.jsonl, line 2: .*{message}"):
        list(load(edited(tmp_path, old, new)))


def test_a_newer_parquet_file_is_refused(tmp_path):
    save([rich()], path := tmp_path / "newer.parquet")
    table = pq.read_table(path)
    header = json.loads(table.schema.metadata[b"slabwork"]) | {"version": 2}
    pq.write_table(table.replace_schema_metadata({"slabwork": json.dumps(header)}), path)
    with pytest.raises(FormatError, match=r"newer\.parquet.*version 2.*Upgrade"):
        list(load(path))


def test_truncation_and_flipped_bytes(path):
    save([rich(), rich("b")], path)
    data = path.read_bytes()
    for size in range(0, len(data) - 1, 97):
        path.write_bytes(data[:size])
        with pytest.raises(FormatError, match=r"out\.(parquet|jsonl.*, line \d)"):
            list(load(path))
    if path.suffix == ".parquet":
        at = data.index(b"hired")
        path.write_bytes(data[:at] + b"f" + data[at + 1 :])
        with pytest.raises(FormatError, match="row group 1: The file is damaged"):
            list(load(path))


def test_a_cut_between_lines_is_named_unless_it_was_meant(tmp_path, slabwork):
    slabs, path = [words("a", "1"), words("b", "2"), words("c", "3")], tmp_path / "a.jsonl"
    save(slabs, path)
    lines = path.read_bytes().splitlines(keepends=True)
    for kept in range(3):
        path.write_bytes(b"".join(lines[:kept]))
        with pytest.raises(FormatError, match=rf"a\.jsonl, line {kept + 1}: The file is cut short.*--partial"):
            list(load(path))
        assert list(load(path, partial=True)) == slabs[:kept]
    slabwork("convert", path, "--out", tmp_path / "b.jsonl", status=1)
    assert not (tmp_path / "b.jsonl").exists()
    slabwork("convert", path, "--out", tmp_path / "b.jsonl", "--partial")
    path.write_bytes((tmp_path / "b.jsonl").read_bytes() + b"".join(lines))
    assert list(load(path)) == slabs[:2] + slabs


def test_no_documents(path):
    assert trip([], path) == []


def test_a_folder_that_lost_a_document(tmp_path):
    save([words("a", "1"), words("b", "2")], tmp_path / "all", format="xmi")
    (tmp_path / "all/1.xmi").unlink()
    with pytest.raises(FormatError, match=r"1\.xmi was saved in this folder, but is gone.*--partial"):
        list(load(tmp_path / "all"))
    assert list(load(tmp_path / "all", partial=True)) == [words("b", "2")]


def test_a_corpus_streams_and_other_tools_read_the_files(tmp_path):
    corpus = each(Tokenize())(Corpus.of([Slab("one two", id="a"), Slab("", id="b")]))
    assert save(corpus, tmp_path / "a.parquet").documents == 2
    assert pq.read_table(tmp_path / "a.parquet", columns=["id", "text", "Token"]).to_pylist() == [
        {"id": "a", "text": "one two", "Token": [{"begin": 0, "end": 3}, {"begin": 4, "end": 7}]},
        {"id": "b", "text": "", "Token": []},
    ]
    save(corpus, tmp_path / "a.jsonl")
    record = json.loads((tmp_path / "a.jsonl").read_text().splitlines()[0])
    assert (record["text"], record["layers"]) == ("one two", {"Token": {"begin": [0, 4], "end": [3, 7]}})


def test_chosen_layers(path):
    save(rich(), path, layers=[Employs, Token])
    (back,) = load(path, Slab[str, Employs])
    assert set(back.kinds) == {Employs, Token}
    assert back.one(Employs).worker == Person(13, 20, "a name", 41)


@pytest.mark.parametrize("name", ["version-1.jsonl", "version-1.parquet"])
def test_files_of_version_1_still_load(name):
    assert list(load(SAVED / name, Slab[str, Amount])) == [rich()]


def test_a_layer_as_an_arrow_table():
    slab = rich()
    assert slab[Token].covered_by(Span(0, 6)).to_arrow().to_pydict() == {"begin": [0, 5], "end": [4, 6]}
    mentions = slab[Mention].to_arrow().to_pydict()
    assert mentions["kind"] == ["Person", "Mention", "Mention", "Person"]
    assert mentions["age"] == [None, None, None, 41]
    assert slab[Employs].to_arrow()["employer"].to_pylist() == [{"begin": 0, "end": 4, "label": "ORG"}]
    assert slab[Amount].to_arrow().select(["value", "unit"]).to_pylist() == [
        {"value": Decimal("99.90"), "unit": "percent"}
    ]
    assert len(slab.get(Annotation).to_arrow()) == len(slab.get(Annotation))
    assert Slab("").add(Token, [])[Token].to_arrow().schema.names == ["begin", "end"]
