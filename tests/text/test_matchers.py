import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from slabwork import Batch, Corpus, PipelineError, Slab, each, pipeline
from slabwork.stages.ingest.annotations import Metadata, Paragraph
from slabwork.stages.text import (
    DropMatching,
    KeepAnnotated,
    KeepLength,
    KeepMatching,
    KeepMetadata,
    Match,
    MatchPattern,
    MatchPhrases,
    PhraseMatch,
    Token,
    Tokenize,
)

TEXT = pipeline(Slab[str])


def matches(slab):
    return [(slab.text(match), match.label) for match in slab[Match]]


def test_matchers_add_to_each_other_but_not_to_themselves():
    percent, number = MatchPattern(pattern=r"[\d.]+%", label="share"), MatchPattern(pattern=r"\d*")
    chain = TEXT >> percent >> number >> MatchPhrases(phrases=["up"], label="state") >> percent
    assert matches(chain(Slab("🚀 Up 99.9%"))) == [("Up", "state"), ("99", ""), ("99.9%", "share"), ("9", "")]


def test_wrong_settings_are_refused():
    with pytest.raises(ValidationError, match="not a regular expression"):
        MatchPattern(pattern="(")
    with pytest.raises(ValidationError, match="read_phrases"):
        MatchPhrases(phrases="names.txt")


@pytest.mark.parametrize(
    ("phrases", "text", "found"),
    [
        (["New York", "New York City", "York"], "new\n YORK city, New. York", ["new\n YORK city", "York"]),
        (["C++", "AT&T"], "C and C++ at AT&T, not AT T", ["C++", "AT&T"]),
        (["cat", "Acme"], "concat cats Acme's cat", ["Acme", "cat"]),
        (["café", "Straße", "it's"], "CAFE\u0301 STRASSE it’s", ["CAFE\u0301", "STRASSE", "it’s"]),
        (["停机", "ฝนตก"], "服务器今天停机 วันนี้ฝนตกหนัก", ["停机", "ฝนตก"]),
        (["", " "], "anything", []),
        ([], "", []),
    ],
)
def test_phrases_are_whole_words(phrases, text, found):
    assert [part for part, _ in matches(MatchPhrases(phrases=phrases).annotate(Slab(text)))] == found


def test_a_match_names_its_phrase_and_stays_in_its_block():
    slab = Slab("new york, new\nYork US us").add(Paragraph, [Paragraph(0, 13), Paragraph(14, 24)])
    chain = TEXT >> MatchPhrases(phrases=["New York"]) >> MatchPhrases(phrases=["US"], ignore_case=False)
    assert chain(slab)[PhraseMatch] == [PhraseMatch(0, 8, "", "New York"), PhraseMatch(19, 21, "", "US")]


WORDS = st.lists(st.sampled_from("abc"), max_size=9).map(" ".join)


@given(
    st.lists(WORDS.map(lambda words: words[:5]).filter(bool), min_size=1), st.lists(WORDS, min_size=1), st.booleans()
)
def test_phrases_equal_a_plain_search(phrases, texts, overlapping):
    stage = MatchPhrases(phrases=phrases, overlapping=overlapping)
    for slab in stage.annotate_batch(Batch.of(map(Slab, texts))):
        text = slab.content
        every = sorted({(at, at + len(p)) for p in phrases for at in range(len(text)) if text.startswith(p, at)})
        longest = [match.span() for match in re.finditer("|".join(sorted(phrases, key=len, reverse=True)), text)]
        assert [(match.begin, match.end) for match in slab[Match]] == (every if overlapping else longest)


def test_a_large_list():
    stage = MatchPhrases(phrases=[f"part {number} of {number % 7}" for number in range(200_000)])
    assert matches(stage.annotate(Slab("part 199999 of 2, part 5 of 6"))) == [("part 199999 of 2", "")]


@pytest.mark.parametrize(
    ("stage", "kept"),
    [
        (KeepLength(), "ac"),
        (KeepLength(min_length=0, max_length=5), "bc"),
        (KeepMatching(pattern="(?i)DISK"), "a"),
        (DropMatching(pattern="fail"), "bc"),
        (KeepMetadata(name="language", values=["de", "fr"]), "c"),
        (KeepAnnotated(Token, at_least=2), "a"),
    ],
    ids=lambda value: getattr(value, "stage_name", value),
)
def test_filters_drop_documents_without_failing_them(stage, kept):
    german = Slab("Hallo", id="c").add(Metadata, [Metadata("language", "de")])
    corpus = each(TEXT >> Tokenize() >> stage)(Corpus.of([Slab("Disks fail", id="a"), Slab(" ", id="b"), german]))
    assert "".join(slab.id for slab in corpus.content) == kept
    assert corpus.content.failures == corpus.content.skipped == []


def test_a_filter_on_a_layer_needs_that_layer():
    with pytest.raises(PipelineError, match="KeepAnnotated needs Token"):
        TEXT >> KeepAnnotated(Token)
