import pickle
import threading

import pytest
from pydantic import Field, ValidationError

import slabwork
from slabwork import (
    Annotator,
    Batch,
    Converter,
    Corpus,
    PipelineError,
    Settings,
    Slab,
    SlabworkError,
    Span,
    StageError,
    annotator,
    each,
    keep,
    pipeline,
)
from slabwork.backends import Local
from slabwork.dsl.settings import from_json, to_json
from slabwork.errors import FilteredOutError
from slabwork.stages.lsa import BuildDictionary, TruncatedSvd
from slabwork.stages.text import Sentence, Token, Tokenize

TEXT = pipeline(Slab[str])


class Whole(Span): ...


@annotator
def whole(slab: Slab[str]) -> Slab[str, Whole]:
    if "bad" in slab.content:
        raise KeyError("bad word")
    return slab.add(Whole, [Whole(0, len(slab.content))])


class WholeBatch(Annotator[Slab[str], Slab[str, Whole]]):
    def annotate_batch(self, batch: Batch[Slab[str]]) -> Batch[Slab[str, Whole]]:
        return Batch.of(map(whole.annotate, batch))


@annotator
def needs_sentences(slab: Slab[str, Sentence, Token]) -> Slab[str, Whole]:
    return slab.add(Whole, [])


def corpus(*texts, workers=2):
    return Corpus.of([Slab[str](text, id=f"d{n}") for n, text in enumerate(texts)], backend=Local(workers))


def test_a_wrong_order_names_the_stage_the_layer_and_the_fix():
    with pytest.raises(PipelineError) as caught:
        TEXT >> Tokenize() >> needs_sentences
    assert str(pickle.loads(pickle.dumps(caught.value))).splitlines() == [
        "needs_sentences needs Sentence, which no earlier stage adds.",
        "  So far: Tokenize (layers: Token)",
        "  Put SplitSentences() before it.",
    ]


@pytest.mark.parametrize(
    ("chain", "stage", "advice"),
    [
        (TEXT, Tokenize, r"Write Tokenize\(\)"),
        (TEXT, len, "@annotator"),
        (TEXT, BuildDictionary(), "inside each"),
        (each(TEXT), Tokenize(), r"each\(Tokenize"),
        (each(TEXT >> Tokenize()), BuildDictionary(), r"MakeTerms\(\) before it, inside each"),
        (each(TEXT), TruncatedSvd(), r"LogEntropy\(\)"),
    ],
)
def test_common_slips_get_their_own_advice(chain, stage, advice):
    with pytest.raises(PipelineError, match=advice):
        chain >> stage


def test_a_stage_must_declare_its_types():
    with pytest.raises(PipelineError, match="does not say what it reads"):
        annotator(lambda slab: slab)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda slab: slab, "promises Whole"),
        (lambda slab: Slab[str](slab.content).add(Whole, []), "dropped the Token layer"),
        (lambda slab: Slab[str]("other").add(Token, []).add(Whole, []), "changed the content"),
        (lambda slab: None, "must return a slab"),
    ],
)
def test_a_stage_is_held_to_its_signature(body, message):
    @annotator
    def liar(slab: Slab[str]) -> Slab[str, Whole]:
        return body(slab)

    chain = TEXT >> Tokenize() >> liar
    with pytest.raises(PipelineError, match=message):
        chain(Slab[str]("a"))
    with pytest.raises(PipelineError, match=message):
        list(each(chain, on_error="skip")(corpus("a", "b")).content)


def test_a_converter_drops_the_layers_and_keeps_the_id():
    class Upper(Converter[Slab[str], Slab[str]]):
        def convert(self, slab):
            return Slab[str](slab.content.upper())

    assert (TEXT >> Tokenize() >> Upper())(Slab[str]("a", id="x")) == Slab[str]("A", id="x")


@pytest.mark.parametrize("workers", [1, 3, 9])
def test_a_corpus_keeps_its_order_and_equals_one_slab_at_a_time(workers):
    texts = [f"text {n} " * (n % 7) for n in range(40)]
    chain = TEXT >> Tokenize() >> whole
    done = each(chain)(corpus(*texts, workers=workers)).content
    assert list(done) == list(done) == [chain(Slab[str](text, id=f"d{n}")) for n, text in enumerate(texts)]


@pytest.mark.parametrize("stage", [whole, WholeBatch()])
def test_a_failing_document_is_named_or_skipped(stage):
    documents = corpus("a", "b", "bad", "d", "e", "f")
    with pytest.raises(StageError, match=f"{stage.stage_name} failed on d2: KeyError") as caught:
        list(each(stage)(documents).content)
    assert isinstance(caught.value.__cause__, KeyError)
    assert pickle.loads(pickle.dumps(caught.value)).failure.document == "d2"
    done = each(stage, on_error="skip")(documents).content
    assert [slab.id for slab in done] == ["d0", "d1", "d3", "d4", "d5"]
    assert [failure.document for failure in done.failures] == ["d2"]


def test_a_filter_drops_documents_without_failing_them():
    @keep
    def several(slab: Slab[str, Token]) -> bool:
        return len(slab[Token]) > 1

    chain = TEXT >> Tokenize() >> several >> whole
    done = each(chain)(corpus("a", "b c", "d", "e f")).content
    assert ([slab.id for slab in done], done.failures, done.skipped) == (["d1", "d3"], [], [])
    with pytest.raises(FilteredOutError):
        chain(Slab[str]("a"))


def test_each_worker_makes_its_resource_once_and_closes_it():
    class Model:
        def __init__(self):
            self.thread, self.closed = threading.get_ident(), False

        def close(self):
            self.closed = True

    class UsesModel(Annotator[Slab[str], Slab[str, Whole]]):
        def setup(self):
            made.append(model := Model())
            return model

        def annotate(self, slab):
            assert self.resource().thread == threading.get_ident()
            return slab.add(Whole, [])

    made = []
    with Local(2) as backend:
        done = each(UsesModel())(Corpus.of([Slab[str]("a")] * 8, backend=backend)).content
        assert len([*done, *done]) == 16
        assert [model.closed for model in made] == [False, False]
    assert [model.closed for model in made] == [True, True]
    with pytest.raises(SlabworkError, match="closed"):
        list(done)


def test_settings_are_checked_when_a_stage_is_made():
    class Limited(Settings, Annotator[Slab[str], Slab[str]], frozen=True):
        most: int = Field(default=1, ge=1)

    for settings in ({"most": 0}, {"least": 1}):
        with pytest.raises(ValidationError):
            Limited(**settings)
    assert from_json(to_json(Limited())) is None
    assert from_json(to_json(TruncatedSvd(rank=7))) == TruncatedSvd(rank=7)


def test_every_public_name_exists():
    assert all(getattr(slabwork, name) for name in slabwork.__all__)
