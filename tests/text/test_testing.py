import threading
from itertools import count

import pytest

from slabwork import Annotator, Batch, Slab, SlabError, Span, annotator, pipeline
from slabwork.stages import text
from slabwork.stages.ingest import ExtractText
from slabwork.stages.nlp import Entity, ScoredEntity
from slabwork.stages.text import Ngram, Sentence, Token
from slabwork.testing import Score, StageCheckError, check_stage, score


class Mark(Span):
    note: object = None


@annotator
def sound(slab: Slab[str, Sentence, Token]) -> Slab[str, Mark]:
    return slab.add(Mark, (Mark(s.begin, s.end, len(slab[Token].covered_by(s))) for s in slab[Sentence]))


@pytest.mark.parametrize(
    "stage",
    [
        sound,
        ExtractText(),
        text.SplitSentences(),
        text.Tokenize(),
        text.MakeTerms(),
        text.FoldCase(),
        text.Stem(),
        text.DropStopWords(),
        text.FilterLength(min_length=2),
        text.MakeNgrams(),
        text.DropNavigation(),
        text.MatchPattern(pattern=r"\d+"),
        text.MatchPhrases(phrases=["Acme Inc.", "停机"]),
        text.KeepLength(),
        text.KeepAnnotated(Token),
        pipeline(Slab[str]) >> text.Tokenize() >> text.MakeTerms(),
    ],
    ids=lambda stage: stage.stage_name,
)
def test_sound_stages_pass(stage):
    check_stage(stage)


@annotator
def forgets(slab: Slab[str]) -> Slab[str, Mark]:
    return slab.add(Mark, []) if slab.content else slab


@annotator
def smuggles(slab: Slab[str]) -> Slab[str, Mark]:
    return slab.add(Mark, []).add(Token, [])


@annotator
def drifts(slab: Slab[str], calls=count()) -> Slab[str, Mark]:  # noqa: B008
    return slab.add(Mark, [Mark(0, 0, next(calls))])


@annotator
def needs_text(slab: Slab[str, Token]) -> Slab[str, Mark]:
    return slab.add(Mark, [Mark(0, slab[Token][0].end)])


@annotator
def counts_bytes(slab: Slab[str]) -> Slab[str, Mark]:
    return slab.add(Mark, [Mark(0, len(slab.content.encode()))])


class HoldsAHandle(Annotator[Slab[str], Slab[str, Mark]]):
    def resource_key(self):
        return HoldsAHandle

    def setup(self):
        return object()

    def annotate(self, slab):
        return slab.add(Mark, [Mark(0, 0, self.resource())])


class Locked(Annotator[Slab[str], Slab[str, Mark]]):
    def __init__(self):
        self.lock = threading.Lock()

    def annotate(self, slab):
        return slab.add(Mark, [])


class Leaks(Annotator[Slab[str], Slab[str, Mark]]):
    def annotate_batch(self, batch: Batch):
        return batch.add(Mark, [[Mark(0, 0, number)] for number in range(len(batch))])


@pytest.mark.parametrize(
    ("stage", "message"),
    [
        (forgets, "promises Mark"),
        (smuggles, "adds Token, which its signature does not declare"),
        (drifts, "not deterministic. On plain text"),
        (needs_text, "failed on empty text: IndexError"),
        (counts_bytes, "failed on non-ASCII text"),
        (Locked(), "Locked does not survive pickling"),
        (HoldsAHandle(), "annotations of HoldsAHandle change when pickled"),
        (Leaks(), r"in a batch than alone. On empty text: Mark\(begin=0, end=0, note=0\), then .*note=1"),
    ],
)
def test_each_fault_is_named(stage, message):
    with pytest.raises(StageCheckError, match=message):
        check_stage(stage)


def test_other_layers_come_from_a_pipeline_or_with_the_samples():
    @annotator
    def peeks(slab: Slab[str, Ngram]) -> Slab[str, Mark]:
        return slab.add(Mark, [Mark(0, 0, len(slab[Token]))])

    ngrams = pipeline(Slab[str]) >> text.Tokenize() >> text.MakeTerms() >> text.MakeNgrams()
    with pytest.raises(StageCheckError, match=r"needs Ngram.*after="):
        check_stage(peeks)
    with pytest.raises(StageCheckError, match="only the layers that it declares"):
        check_stage(peeks, after=ngrams)
    check_stage(text.KeepAnnotated(Ngram), [ngrams(Slab("two words"))])


def test_scores():
    wanted = [Entity(0, 3, "PER"), Entity(5, 8, "ORG"), Entity(9, 12, "LOC")]
    found = [ScoredEntity(0, 3, "PER", 0.9), ScoredEntity(0, 3, "PER", 0.8), Entity(5, 8, "LOC"), Entity(9, 11, "LOC")]
    result = score(found, wanted)
    assert (result.precision, result.recall, result.f1) == (1 / 4, 1 / 3, 2 / 7)
    assert score(found, wanted, on=["begin", "end"]) == Score(right=2, found=4, wanted=3)
    assert score([Span(5, 8)], Slab("x" * 12).add(Entity, wanted)[Entity]) == Score(1, 1, 3)
    assert str(sum([result, Score(4, 4, 7)], Score())) == "precision 0.625, recall 0.500, F1 0.556"
    assert (score([], []).f1, score([], wanted).precision, score(found, []).recall) == (1, 0, 0)
    assert score([Mark(0, 1, {"a": [1]})], [Mark(0, 1, {"a": [1]})]).f1 == 1
    with pytest.raises(SlabError, match="no field 'kind'"):
        score(found, wanted, on=["kind"])
