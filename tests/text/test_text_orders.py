"""Any order of the text stages is either rejected or gives what a plain reference does."""

import re
from itertools import pairwise, permutations

import pytest
import Stemmer

from slabwork import PipelineError, Slab, pipeline
from slabwork.stages import text
from slabwork.stages.ingest.annotations import Navigation

TEXT = "Site Menu\nThe Disks are FAILING badly. Backups help wells, becoming ox carts 停机了 now"
START = Slab(TEXT).add(Navigation, [Navigation(0, 9)])
SENTENCES = [(0, 9), (10, 38), (39, len(TEXT))]
STAGES = {
    "tokens": text.Tokenize(),
    "terms": text.MakeTerms(),
    "sentences": text.SplitSentences(),
    "fold": text.FoldCase(),
    "stem": text.Stem(),
    "stop": text.DropStopWords(),
    "length": text.FilterLength(min_length=2, max_length=6),
    "ngrams": text.MakeNgrams(),
    "menus": text.DropNavigation(),
    "pattern": text.MatchPattern(pattern=r"[A-Z]{2,}"),
    "phrases": text.MatchPhrases(phrases=["backups help"]),
}
REFINERS = {"fold", "stem", "stop", "length", "ngrams", "menus"}
STEM = Stemmer.Stemmer("english").stemWord


def expected(done):
    def spelled(span):
        word = TEXT[slice(*span)]
        return STEM(word.lower()) if "stem" in done else word.lower() if "fold" in done else word

    def kept(span):
        return not (
            ("stop" in done and TEXT[slice(*span)].lower() in ("the", "are", "help", "becoming", "now"))
            or ("length" in done and not 2 <= span[1] - span[0] <= 6)
            or ("menus" in done and span[0] < 9)
        )

    def together(left, right):
        return "sentences" not in done or any(begin <= left[0] and right[1] <= end for begin, end in SENTENCES)

    tokens = [match.span() for match in re.finditer("[A-Za-z]+|[停机了]", TEXT)]
    pairs = [(left[0], right[1]) for left, right in pairwise(tokens) if left[1] == right[0]]
    bigrams = [(a, b) for a, b in pairwise(tokens) if kept(a) and kept(b) and together(a, b)]
    layers = {
        "tokens": tokens,
        "sentences": SENTENCES,
        "terms": [(*span, spelled(span)) for span in sorted(tokens + pairs) if kept(span)],
        "ngrams": [(a[0], b[1], f"{spelled(a)} {spelled(b)}") for a, b in bigrams],
        "pattern": [(24, 31)],
        "phrases": [(39, 51)],
    }
    return {name: layer for name, layer in layers.items() if name in done}


def found(slab):
    names = {
        text.Token: "tokens",
        text.Sentence: "sentences",
        text.PatternMatch: "pattern",
        text.PhraseMatch: "phrases",
    }
    layers = {name: [(s.begin, s.end) for s in slab[kind]] for kind, name in names.items() if kind in slab.kinds}
    for kind, name in {text.Term: "terms", text.Ngram: "ngrams"}.items():
        if kind in slab.kinds:
            layers[name] = [(term.begin, term.end, term.text) for term in slab[kind] if type(term) is kind]
    return layers


def allowed(done, name):
    return "tokens" in done and not done & REFINERS if name == "terms" else name not in REFINERS or "terms" in done


def test_every_order_and_every_repeat():
    """By induction: from each set of stages, every next stage leads to the one slab of the larger set."""
    reached = {frozenset(): (pipeline(Slab[str]), START)}
    waiting = [frozenset()]
    for done in waiting:
        chain, slab = reached[done]
        for name, stage in STAGES.items():
            try:
                longer = chain >> stage
            except PipelineError:
                assert not allowed(done, name), (chain, name)
                continue
            result, after = stage.annotate(slab), done | {name}
            if after not in reached:
                assert found(result) == expected(after), longer
                reached[after] = longer, result
                waiting.append(after)
            assert result == reached[after][1], longer
    assert len(reached) == 2**4 + 2**9


@pytest.mark.parametrize("order", list(permutations(["fold", "stem", "stop", "ngrams"])), ids="-".join)
def test_stop_words_go_before_or_after_folding_and_stemming(order):
    chain = pipeline(Slab[str])
    for name in ["tokens", "terms", *order, *order]:
        chain = chain >> STAGES[name]
    assert found(chain(START)) == expected({"tokens", "terms", *order})


def test_other_tokens_cannot_take_the_place_of_those_with_terms():
    other = text.Tokenize(kept=[(44, 45)])
    assert len((pipeline(Slab[str]) >> text.Tokenize() >> other)(Slab("a,b"))[text.Token]) == 3
    with pytest.raises(PipelineError, match=r"Put it before MakeTerms\(\)"):
        pipeline(Slab[str]) >> text.Tokenize() >> text.MakeTerms() >> other
