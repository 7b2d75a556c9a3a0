"""brat and GrAF, and what all formats with files for each document share."""

import os
from collections import Counter

import pytest
from annotated import Amount, Employs, Mention, Reviewed, rich, words
from lxml import etree

from slabwork import Annotation, Slab, Span
from slabwork.formats import FormatError, load, save
from slabwork.formats.annotations import BratAttribute, BratEntity, BratEvent, GrafEdge, GrafSpan
from slabwork.stages.nlp import Entity, ScoredEntity
from slabwork.stages.text import Sentence, Token

SUFFIXES = ["ann", "hdr", "xmi"]
TEXT = "Sony and\nAcme will not merge soon"
ANN = """\
T1\tOrg 0 4\tSony
T2\tOrg 9 13\tAcme
T3\tMerge 14 18;23 28\twill merge
E1\tMerge:T3 Org:T1 Org2:T2
A1\tNegated E1
R1\tOwns Arg1:T1 Arg2:T2
"""


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_own_classes_round_trip(tmp_path, suffix):
    spread = words("a\nb\n\n c\n", "../a b").add(Mention, [Mention(1, 4, "x% y\n"), Mention(6, 6, "")]).add(Entity, [])
    spread = spread.add(Entity, [Entity(0, 1, "ORG"), Entity(0, 3, "two words"), ScoredEntity(2, 3, "Token", 0.5)])
    for number, slab in enumerate([rich("0"), spread]):
        save(slab, path := tmp_path / f"{number}.{suffix}")
        (back,) = load(path, Slab[str, Token, Mention])
        assert {kind: list(back.get(kind)) for kind in back.kinds} == {k: list(slab.get(k)) for k in slab.kinds}
        assert (back.content, list(back.get(Span))) == (slab.content, list(slab.get(Span)))
    with pytest.raises(FormatError, match="no Amount layer"):
        list(load(path, Slab[str, Amount]))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_many_documents_make_a_folder(tmp_path, suffix):
    slabs = [words("x y", id) for id in ("z", "../../up", "/abs", "Z", "z", "", "é" * 300)]
    save(slabs, folder := tmp_path / f"all.{suffix}")
    assert os.listdir(tmp_path) == [folder.name]
    assert list(load(folder, Slab[str, Token])) == slabs
    with pytest.raises(ZeroDivisionError):
        save((slabs[1 // n] for n in (1, 1, 1, 0)), folder)
    assert (os.listdir(tmp_path), list(load(folder))) == ([folder.name], slabs)
    save(slabs[:1], folder)
    assert list(load(folder)) == slabs[:1]
    (folder / "mine.md").write_text("notes")
    with pytest.raises(FormatError, match=r"holds other files, such as mine\.md"):
        save(slabs, folder)


def test_a_neighbouring_text_is_not_overwritten(tmp_path):
    (tmp_path / "a.txt").write_text("precious")
    with pytest.raises(FormatError, match="some other file"):
        save(words("other"), tmp_path / "a.ann")
    assert os.listdir(tmp_path) == ["a.txt"]


@pytest.mark.parametrize("suffix", ["ann", "hdr"])
def test_case_10_the_text_is_exact(tmp_path, suffix):
    save(slab := words("End.\x0cNext\x01 page\r\n", "a"), tmp_path / f"a.{suffix}")
    assert list(load(tmp_path / f"a.{suffix}")) == [slab]


def brat(tmp_path, ann=ANN, text=TEXT):
    (tmp_path / "a.txt").write_text(text, newline="")
    (tmp_path / "a.ann").write_text(ann, newline="")
    return tmp_path / "a.ann"


@pytest.mark.parametrize("text", [TEXT, "\ufeff" + TEXT.replace("\n", "\r\n")])
def test_brat_fragments_events_and_attributes(tmp_path, text):
    (slab,) = load(brat(tmp_path, text=text), Slab[str, Entity, BratEvent, BratAttribute])
    event = slab.one(BratEvent)
    assert event.trigger == BratEntity(14, 28, "Merge", (Span(14, 18), Span(23, 28)), "T3")
    assert [(argument.role, slab.text(argument.target)) for argument in event.arguments] == [
        ("Org", "Sony"),
        ("Org2", "Acme"),
    ]
    assert slab.one(BratAttribute).target == event


def test_brat_types_become_the_classes_that_are_named(tmp_path):
    class Org(Span): ...

    class Owns(Annotation):
        owner: Org
        owned: Org

    (slab,) = load(brat(tmp_path), Slab[str, Org, Owns])
    assert slab[Owns] == [Owns(Org(0, 4), Org(9, 13))]
    with pytest.raises(FormatError, match="no Sentence layer"):
        list(load(tmp_path / "a.ann", Slab[str, Sentence]))


def test_what_brat_is_given(tmp_path):
    a, b = Mention(0, 4, "x"), Mention(5, 13, "y")
    slab = Slab(TEXT).add(Mention, [a, b]).add(Employs, [Employs(a, b)]).add(Reviewed, [Reviewed()])
    with pytest.raises(FormatError, match="brat format cannot hold Reviewed"):
        save(slab, tmp_path / "a.ann")
    save(slab, tmp_path / "a.ann", lossy=True)
    assert (tmp_path / "a.ann").read_text().splitlines() == [
        "T1\tMention 0 4\tSony", "A1\tlabel T1 x", "T2\tMention 5 8;9 13\tand Acme", "A2\tlabel T2 y",
        "R1\tEmploys employer:T1 worker:T2", "A3\tcertain R1 true",
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("ann", "message"),
    [
        (ANN[:30], "line 2: T2 quotes 'Ac'"),
        (ANN[:22], "line 2: This is not a whole brat line"),
        (ANN[:-9], "line 6: A relation needs two"),
        (ANN.replace("Org2:T2", "Org2:T9"), "line 4: T9 is referred to"),
        (ANN.replace("Org2:T2", "Org2:E1"), "line 4: .*circle"),
        (ANN + "T1\tOrg 0 4\tSony", "line 7: T1 was already given"),
    ],
)
def test_brat_damage_names_the_line(tmp_path, ann, message):
    with pytest.raises(FormatError, match=rf"a\.ann, {message}"):
        list(load(brat(tmp_path, ann)))


@pytest.mark.parametrize("collection", ["chia", "tutorial", "dkpro"])
def test_brat_samples_round_trip(shared, tmp_path, collection):
    source = shared / "data/formats/brat" / collection
    save(load(source), tmp_path / "between.jsonl")
    save(load(tmp_path / "between.jsonl"), tmp_path / "out", format="brat")
    for path in source.glob("*.ann"):
        copy = tmp_path / "out" / path.name
        ours, theirs = (sorted(map(str.rstrip, file.read_text().splitlines())) for file in (copy, path))
        assert ours == theirs
        assert copy.with_suffix(".txt").read_bytes() == path.with_suffix(".txt").read_bytes()
    assert list(load(tmp_path / "out")) == list(load(source))


def graph_facts(folder):
    facts = Counter()
    for path in folder.glob("*-*.xml"):
        for element in etree.parse(path).getroot().iterchildren("{*}region", "{*}node", "{*}edge", "{*}a"):
            inner = [
                (e.get("name"), e.get("value", e.text or ""), e.get("targets")) for e in element.iter("{*}f", "{*}link")
            ]
            facts[path.name, element.tag, *sorted(element.attrib.items()), *inner] += 1
    return facts


@pytest.mark.parametrize(("collection", "documents"), [("masc", 6), ("balochi", 1)])
def test_graf_samples_round_trip(shared, tmp_path, collection, documents):
    source = shared / "data/formats/graf" / collection
    slabs = list(load(source, Slab[str, GrafSpan, GrafEdge]))
    assert save(slabs, tmp_path / "out", format="graf").documents == documents
    assert graph_facts(tmp_path / "out") == graph_facts(source)
    assert list(load(tmp_path / "out", Slab[str, GrafSpan, GrafEdge])) == slabs


def test_one_graf_file_with_a_named_class(shared):
    class Nchunk(Span): ...

    (slab,) = load(shared / "data/formats/graf/masc/110CYL072-nc.xml", Slab[str, Nchunk])
    assert (slab.id, len(slab[Nchunk]), slab[Nchunk][0]) == ("110CYL072", 51, Nchunk(18, 22))


def test_graf_damage_and_paths_outside(tmp_path):
    save(rich(), header := tmp_path / "a.hdr")
    graph = tmp_path / "a-slabwork.xml"
    data = graph.read_text()
    for damaged in (data[: len(data) * 3 // 4], data.replace('anchors="0 39"', 'anchors="0 99"')):
        graph.write_text(damaged)
        with pytest.raises(FormatError, match=r"a-slabwork\.xml, line \d+"):
            list(load(header))
    header.write_text(header.read_text().replace('loc="a.txt"', 'loc="../a.txt"'))
    with pytest.raises(FormatError, match="outside the header's folder"):
        list(load(header))
