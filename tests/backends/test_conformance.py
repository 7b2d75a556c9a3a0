"""What every backend must do, with any number of workers. To try a new backend, add it to `engines.started`."""

import os
import threading
from collections import Counter
from contextlib import ExitStack
from operator import add
from typing import get_args

import numpy as np
import pytest
from engines import session, started  # noqa: F401
from scipy.linalg import svdvals

from slabwork import Annotator, Corpus, InputError, Slab, SlabworkError, Span, StageError, annotator, each, pipeline
from slabwork.backends import BackendError, Local, Partitioning, Spark, layer_frame, partitioned, read_frame
from slabwork.stages.ingest import ExtractText, read
from slabwork.stages.lsa import (
    BuildDictionary,
    Counts,
    CountTerms,
    Dictionary,
    LogEntropy,
    LsaModel,
    TruncatedSvd,
    Weights,
)
from slabwork.stages.lsa.dictionaries import DictionaryMethod
from slabwork.stages.lsa.sums import SumMethod
from slabwork.stages.sla import Commitment, extractor
from slabwork.stages.text import MakeTerms, Token, Tokenize

NAMES = ["local", "processes", "mpi", "spark"]
WORDS = pipeline(Slab[str]) >> Tokenize() >> MakeTerms()
COUNTS = each(WORDS) >> BuildDictionary() >> CountTerms()
SLA = """# Acme Object Store SLA

"Downtime" means a minute in which all requests fail. Acme will provide a Monthly Uptime Percentage of at least {}%.

| Monthly Uptime Percentage | Service Credit |
|---|---|
| Less than 99.0% | 25% |
"""


def on(*setups):
    return pytest.mark.parametrize("backend", setups, indirect=True)


every_size = on(*[f"{name}-{workers}" for name in NAMES for workers in (1, 2, 3, 4)], "example-3")
every_kind = on(*[f"{name}-3" for name in NAMES], "example-3")
built_in = on(*[f"{name}-2" for name in NAMES])
on_spark = on("spark-2")


@pytest.fixture(scope="module")
def pool():
    """Backends are slow to start, so the tests share them."""
    with ExitStack() as stack:
        yield stack, {}


@pytest.fixture
def backend(request, pool):
    stack, running = pool
    if request.param not in running:
        name, workers = request.param.split("-")
        running[request.param] = stack.enter_context(started(name, int(workers), request))
    return running[request.param]


def corpus(texts, backend):
    return Corpus.of([Slab[str](text, id=f"d{number}") for number, text in enumerate(texts)], backend=backend)


def generated(documents, vocabulary, length=30):
    random = np.random.default_rng(0)
    odds = 1 / np.arange(1, vocabulary + 1)
    ranks = random.choice(vocabulary, (documents, length), p=odds / odds.sum())
    topical = (ranks + 37 * random.integers(0, 12, (documents, 1)) * (ranks % 2)) % vocabulary
    return [" ".join(f"w{number}" for number in row[: 5 + row[0] % length]) for row in topical]


def plain_counts(texts):
    totals = Counter(" ".join(texts).split())
    terms = sorted(totals, key=lambda term: (-totals[term], term))
    return terms, np.array([[text.split().count(term) for text in texts] for term in terms])


class Shout(Span):
    word: Token


@annotator
def shouts(slab: Slab[str, Token]) -> Slab[str, Shout]:
    if "boom" in slab.content:
        raise ValueError("too loud")
    return slab.add(Shout, (Shout(t.begin, t.end, t) for t in slab[Token] if slab.text(t).isupper()))


@every_kind
def test_the_protocol(backend):
    assert list(backend.stream(lambda n: n * n, range(20))) == [n * n for n in range(20)]
    assert backend.collect(lambda share: share, backend.consume(list, range(7))) == [[0, 3, 6], [1, 4], [2, 5]]
    letters = backend.scatter("abc")
    dealt = backend.map(
        lambda letter, n: [letter * n + str(to) for to in range(3)], letters, backend.scatter([1, 2, 1])
    )
    assert backend.collect(" ".join, backend.exchange(dealt)) == ["a0 bb0 c0", "a1 bb1 c1", "a2 bb2 c2"]
    assert backend.reduce(str.upper, add, letters) == "ABC"


@every_kind
def test_large_arrays_travel_whole(backend):
    shared = np.arange(300_000.0)
    held = backend.map(lambda n: [shared + 10 * n + to for to in range(3)], backend.scatter(range(3)))
    for to, received in enumerate(backend.collect(np.array, backend.exchange(held))):
        np.testing.assert_array_equal(received, [shared + 10 * n + to for n in range(3)])


@every_size
@pytest.mark.parametrize("texts", [["So LOUD", "", "quiet 🚀 NOW", "A B", "é"], ["ONE"]], ids=["five", "one"])
def test_annotations_are_those_of_a_plain_call(backend, texts):
    find = WORDS >> shouts
    assert list(each(find)(corpus(texts, backend)).content) == [find(slab) for slab in corpus(texts, None).content]


@built_in
def test_classes_and_stages_made_in_a_function_come_back_as_themselves(backend):
    class Abbreviation(Span):
        long_form: Span

        def doubled(self):
            return 2 * self.begin

    method, edge = Abbreviation.doubled, lambda: 13

    @annotator
    def find(slab: Slab[str]) -> Slab[str, Abbreviation]:
        return slab.add(Abbreviation, [Abbreviation(15, 17, Span(0, edge()))])

    found = list(each(find)(corpus(["Service Level (SL)"] * 3, backend)).content)
    assert [list(slab[Abbreviation]) for slab in found] == [[Abbreviation(15, 17, Span(0, 13))]] * 3
    assert Abbreviation.doubled is method


@every_size
def test_case_18_the_kept_terms_are_the_same_with_more_workers_than_documents(backend):
    chain = each(WORDS) >> BuildDictionary(max_terms=3) >> CountTerms()
    done = chain(corpus(["plum date", "lime kiwi", "pear kiwi"], backend))
    assert list(done.one(Dictionary).terms) == ["kiwi", "date", "lime"]
    assert done.one(Counts).by_term().toarray().tolist() == [[0, 1, 1], [1, 0, 0], [0, 1, 0]]


@every_size
def test_lsa_equals_an_exact_solve(backend):
    # Each of the solver's products is a job on Spark, so there the other sizes get a matrix that is solved densely.
    iterative = not isinstance(backend, Spark) or backend.workers == 2
    texts, rank = generated(560 if iterative else 40, 4000), 3 if isinstance(backend, Spark) else 12
    done = (COUNTS >> LogEntropy() >> TruncatedSvd(rank=rank))(corpus(texts, backend))
    model = LsaModel.of(done)
    weights = model.weights().toarray()
    expected = LsaModel.of((COUNTS >> LogEntropy() >> TruncatedSvd(rank=model.rank))(corpus(texts, Local(1))))
    assert (model.solver != "dense") == iterative
    assert (list(model.terms), list(model.documents)) == (list(expected.terms), list(expected.documents))
    np.testing.assert_allclose(weights, expected.weights().toarray(), atol=1e-6)
    np.testing.assert_allclose(model.singular_values, svdvals(weights)[: model.rank], rtol=1e-4)
    np.testing.assert_allclose(model.document_vectors[:, :2], expected.document_vectors[:, :2], atol=0.02)


@every_size
def test_the_sla_extractor_finds_what_it_finds_alone(backend):
    pages = [Slab[bytes](SLA.format(uptime).encode(), id=f"{uptime}.md") for uptime in (99.5, 99.9, 99.95)]
    found = list(each(extractor())(Corpus.of(pages, backend=backend)).content)
    assert found == [extractor()(page) for page in pages]
    assert [float(slab[Commitment][0].value) for slab in found] == [99.5, 99.9, 99.95]


@on("local-1", "local-4", "processes-3", "mpi-4", "spark-3")
@pytest.mark.parametrize("method", get_args(DictionaryMethod))
def test_every_method_gives_the_same_dictionary_and_counts(backend, method):
    texts = [*generated(30, 200), "é ée 停 alongerword alongerwords"]
    lookup = "global" if method == "n-to-1" else "cached"
    done = (each(WORDS) >> BuildDictionary(method=method) >> CountTerms(method=lookup))(corpus(texts, backend))
    terms, counts = plain_counts(texts)
    dictionary = done.one(Dictionary)
    assert list(dictionary.terms) == terms
    np.testing.assert_array_equal(dictionary.document_frequencies, (counts > 0).sum(1))
    np.testing.assert_array_equal(done.one(Counts).by_term().toarray(), counts)


@every_kind
def test_every_method_of_summing_gives_the_same_entropy(backend):
    texts = generated(30, 200)
    counted, counts = COUNTS(corpus(texts, backend)), plain_counts(texts)[1]
    shares = counts / counts.sum(1, keepdims=True)
    expected = 1 + (shares * np.log(np.where(shares > 0, shares, 1))).sum(1) / np.log(len(texts))
    found = [LogEntropy(method=method).annotate(counted).one(Weights).global_weights for method in get_args(SumMethod)]
    np.testing.assert_allclose(found[0], expected, atol=1e-10)
    assert all(np.array_equal(weights, found[0]) for weights in found)


@every_kind
@pytest.mark.parametrize("by", get_args(Partitioning)[1:])
def test_partitioning_changes_no_result(backend, by, tmp_path, monkeypatch):
    texts = generated(7, 50)
    for number, text in enumerate(texts):
        (tmp_path / f"{number}.txt").write_text(text)
    monkeypatch.chdir(tmp_path)  # The workers began in another folder.
    files = each(ExtractText())(partitioned(read(".", backend=backend), by))
    assert [slab.content for slab in files.content] == texts
    share = files.content.fold(
        lambda batches: [(p, t) for b, ps in batches for p, t in zip(ps, b.contents(), strict=True)]
    )
    shares = backend.collect(lambda own: own, share)
    assert all(own == sorted(own) for own in shares)
    assert sorted(pair for own in shares for pair in own) == list(enumerate(texts))


@every_kind
def test_case_23_a_stage_that_raises(backend):
    texts = corpus(["a", "b", "boom", "d", "e", "f"], backend)
    for finish in (
        lambda: list(each(WORDS >> shouts)(texts).content),
        lambda: (each(WORDS >> shouts) >> BuildDictionary())(texts),
    ):
        with pytest.raises(StageError, match="shouts failed on d2: ValueError: too loud") as raised:
            finish()
        assert isinstance(raised.value.__cause__, ValueError)
        assert raised.value.__cause__.__traceback__ or 'raise ValueError("too loud")' in raised.value.__notes__[0]
    skipping = each(WORDS >> shouts, on_error="skip")(texts).content
    assert [slab.id for slab in skipping] == ["d0", "d1", "d3", "d4", "d5"]
    assert [(failure.document, failure.stage) for failure in skipping.failures] == [("d2", "shouts")]


@built_in
def test_case_24_the_caller_may_stop_after_one_result(backend):
    assert next(backend.stream(abs, iter(lambda: -1, 0))) == 1
    assert list(backend.stream(abs, [-2, -3])) == [2, 3]


@built_in
def test_an_empty_corpus(backend):
    assert list(each(WORDS)(corpus([], backend)).content) == []
    with pytest.raises(InputError, match="empty"):
        COUNTS(corpus([], backend))


@on("processes-2", "mpi-2", "spark-2")
def test_what_cannot_be_sent_is_named_and_does_no_harm(backend):
    lock = threading.Lock()
    with pytest.raises(BackendError, match=r"(?s)lock.*setup\(\)"):
        list(backend.stream(lambda _: lock.locked(), [1]))
    with pytest.raises(BackendError, match="lock"):
        list(backend.stream(lambda _: threading.Lock(), [1]))
    with pytest.raises(BackendError, match="SystemExit"):
        list(backend.stream(lambda _: __import__("sys").exit(0), [1]))
    assert list(backend.stream(abs, [-1])) == [1]


class Logged(Annotator[Slab[str], Slab[str]]):
    def __init__(self, folder):
        self.folder = folder

    def setup(self):
        return open(self.folder / f"{os.getpid()}-{threading.get_ident()}", "x")  # Fails if made twice.

    def teardown(self, resource):
        with resource:
            resource.write("closed")

    def annotate(self, slab):
        self.resource()
        return slab


@pytest.mark.parametrize("name", NAMES)
def test_resources_are_made_once_and_closed_with_the_backend(name, request, tmp_path):
    with started(name, 2, request) as backend:
        texts = each(Logged(tmp_path))(corpus("abcdef", backend)).content
        assert len(list(texts)) == len(list(texts)) == 6
        with pytest.raises(SlabworkError, match="another backend"):
            backend.collect(abs, Local(2).scatter([1, 2]))
    assert {path.read_text() for path in tmp_path.iterdir()} == {"closed"}
    with pytest.raises(SlabworkError, match="closed"):
        list(texts)


@on_spark
def test_a_dataframe_goes_in_and_a_layer_comes_out(backend):
    rows = [(7, "So LOUD"), (8, None), (9, "boom"), (None, "A b")]
    frame = backend.session.createDataFrame(rows, "id long, `the.text` string")
    found = each(WORDS >> shouts, on_error="skip")(read_frame(frame, backend=backend, text_field="the.text")).content
    assert [tuple(row) for row in layer_frame(found, Shout).collect()] == [
        ("7", "LOUD", 3, 7, '{"begin": 3, "end": 7}'),
        ("3", "A", 0, 1, '{"begin": 0, "end": 1}'),
    ]
    assert [failure.document for failure in found.failures] == ["9"]
    with pytest.raises(InputError, match=r"no column 'text'.*the\.text"):
        read_frame(frame, backend=backend)


@on_spark
@pytest.mark.parametrize("partitions", [2, 5])
def test_an_rdd_is_a_corpus(backend, partitions):
    texts = generated(12, 40)
    documents = read_frame(backend.session.sparkContext.parallelize(texts, partitions), backend=backend)
    assert [(slab.id, slab.content) for slab in documents.content] == [(str(n), t) for n, t in enumerate(texts)]
    np.testing.assert_array_equal(COUNTS(documents).one(Counts).by_term().toarray(), plain_counts(texts)[1])


@on_spark
def test_items_beyond_what_the_driver_holds_keep_their_order(backend, monkeypatch):
    monkeypatch.setattr("slabwork.backends.spark._BYTES_ON_THE_DRIVER", 40)
    assert backend.collect(list, backend.consume(list, range(20))) == [list(range(0, 20, 2)), list(range(1, 20, 2))]
