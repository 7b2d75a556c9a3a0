import shutil

import pytest

from slabwork import Slab, pipeline
from slabwork.stages.nlp import Constituent, ParseConstituents, UnavailableModelError
from slabwork.stages.text import NounPhrase, SplitSentences
from slabwork.testing import check_stage

pytestmark = pytest.mark.skipif(not shutil.which("link-parser"), reason="needs Link Grammar's link-parser")
SENTENCES = pipeline(Slab[str]) >> SplitSentences()
PARSE = SENTENCES >> ParseConstituents()


def test_a_tree_and_its_noun_phrases():
    slab = (PARSE >> ParseConstituents())(Slab("🚀.\n\nThe old  disk holds Zxqwy’s\nbackups."))
    tree = max(slab[Constituent], key=lambda node: node.end - node.begin)
    assert (tree.label, tree.begin, tree.end) == ("S", 4, len(slab.content))
    assert [(child.label, slab.text(child)) for child in tree.children] == [
        ("NP", "The old  disk"),
        ("VP", "holds Zxqwy’s\nbackups"),
    ]
    assert [slab.text(phrase) for phrase in slab[NounPhrase].covered_by(tree)] == ["The old  disk", "Zxqwy’s"]


@pytest.mark.parametrize(
    "sentence",
    [
        "!exit now",
        "% of the fee is due",
        "Mr. Smith paid $1,250.50 (in cash) for the [old] {red} café.",
        'I can’t see teh "Downtime" at www.a.com, e.g. at 3 p.m.',
    ],
)
def test_awkward_sentences_stay_text_and_line_up(sentence):
    slab = PARSE(Slab(f"{sentence}\n\nDisks fail."))
    roots = [node for node in slab[Constituent] if not any(node in other.children for other in slab[Constituent])]
    assert [(root.label, slab.text(root)) for root in roots] == [("S", sentence), ("S", "Disks fail.")]


def test_a_sentence_past_the_limit_is_marked_as_unparsed():
    slab = (SENTENCES >> ParseConstituents(max_words=3))(Slab("The old disk holds backups."))
    assert slab[Constituent] == [Constituent(0, 27, "X")]


def test_it_conforms():
    check_stage(ParseConstituents(max_words=8), ["A \0 lone \ud800 half."])


def test_the_missing_program_is_named(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(UnavailableModelError, match="link-grammar"):
        PARSE(Slab("Disks fail."))
