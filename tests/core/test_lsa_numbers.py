"""Counts, weights and singular values against plain reference computations."""

import math
from collections import Counter
from importlib.util import find_spec
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import eigvalsh

from slabwork import Corpus, InputError, Slab, each, pipeline
from slabwork.backends import Local
from slabwork.stages.lsa import (
    BuildDictionary,
    Counts,
    CountTerms,
    Dictionary,
    Entropy,
    Factors,
    LogCounts,
    LogEntropy,
    LsaModel,
    RawCounts,
    TruncatedSvd,
    Weights,
)
from slabwork.stages.text import MakeTerms, Tokenize

TERMS = each(pipeline(Slab[str]) >> Tokenize() >> MakeTerms())
needs_primme = pytest.mark.skipif(not find_spec("primme"), reason="needs the primme extra")
solvers = pytest.mark.parametrize("solver", [pytest.param("primme", marks=needs_primme), "arpack"])


def run(texts, *stages, workers=2, **limits):
    chain = TERMS >> BuildDictionary(**limits) >> CountTerms()
    for stage in stages:
        chain >>= stage
    return chain(Corpus.of([Slab[str](text) for text in texts], backend=Local(workers)))


def plain_counts(texts):
    totals = Counter(" ".join(texts).split())
    terms = sorted(totals, key=lambda term: (-totals[term], term))
    numbers = {term: number for number, term in enumerate(terms)}
    counts = np.zeros((len(texts), len(terms)))
    for row, text in zip(counts, texts, strict=True):
        np.add.at(row, [numbers[term] for term in text.split()], 1)
    return terms, counts


def plain_weights(counts):
    sums = [
        sum(n / total * math.log(n / total) for n in column[column > 0])
        for column, total in zip(counts.T, counts.sum(0), strict=True)
    ]
    weights = np.log1p(counts) * np.round(1 + np.array(sums) / math.log(max(len(counts), 2)), 12)
    lengths = np.linalg.norm(weights, axis=1, keepdims=True)
    return weights / np.where(lengths > 0, lengths, 1)


def exact_values(matrix, rank):
    gram = matrix @ matrix.T if matrix.shape[0] < matrix.shape[1] else matrix.T @ matrix
    squares = eigvalsh(gram)[::-1][:rank]
    return np.sqrt(squares[squares > 1e-10 * squares[0]])


def generated(documents, vocabulary, length=40, seed=0):
    random = np.random.default_rng(seed)
    odds = 1 / np.arange(1, vocabulary + 1)
    ranks = random.choice(vocabulary, (documents, length), p=odds / odds.sum())
    topical = (ranks + 37 * random.integers(0, 12, (documents, 1)) * (ranks % 2)) % vocabulary
    return [" ".join(f"w{number}" for number in row) for row in topical]


words = st.lists(st.sampled_from(["a", "b", "c", "dd", "é", "alongerword", "7"]), max_size=12).map(" ".join)


@given(st.lists(words, max_size=8).map(lambda texts: [*texts, "own own"]), st.integers(1, 4))
def test_counts_weights_and_factors_equal_the_reference(texts, workers):
    terms, counts = plain_counts(texts)
    done = run(texts, LogEntropy(), TruncatedSvd(rank=50), workers=workers)
    model, weights = LsaModel.of(done), plain_weights(counts)
    assert list(done.one(Dictionary).terms) == terms
    np.testing.assert_array_equal(done.one(Counts).by_term().toarray().T, counts)
    np.testing.assert_allclose(model.weights().toarray(), weights, atol=1e-6)
    np.testing.assert_allclose(model.singular_values, exact_values(weights, 50), rtol=1e-4)
    np.testing.assert_allclose(model.document_vectors @ model.term_vectors().T, weights, atol=1e-4)


@pytest.mark.parametrize("workers", [1, 2, 3, 4])
def test_a_size_limit_keeps_terms_by_count_and_then_by_term(workers):
    for texts in permutations(["pear kiwi", "plum date", "lime kiwi"]):
        assert list(run(texts, workers=workers, max_terms=3).one(Dictionary).terms) == ["kiwi", "date", "lime"]


def test_document_frequency_limits():
    done = run(["all two one one", "all two", "all", "all"], min_documents=2, max_share=0.5)
    assert list(done.one(Dictionary).terms) == ["two"]
    assert done.one(Counts).by_term().toarray().tolist() == [[1, 1, 0, 0]]
    with pytest.raises(InputError, match="min_documents=9"):
        run(["a b"], min_documents=9)


def test_entropy_is_exact_at_its_ends():
    assert run(["tax fee", "tax", "tax"], LogEntropy()).one(Weights).global_weights.tolist() == [0, 1]
    assert run(["tax tax fee"], LogEntropy()).one(Weights).global_weights.tolist() == [1, 1]


def test_local_and_global_weights_combine_in_any_order_and_never_double():
    texts = generated(20, 30)
    for stages in ([LogCounts(), Entropy()], [Entropy(), LogCounts()], [LogEntropy(), LogEntropy(), CountTerms()]):
        model = LsaModel.of(run(texts, *stages, TruncatedSvd(rank=3), TruncatedSvd(rank=3)))
        np.testing.assert_allclose(model.weights().toarray(), plain_weights(plain_counts(texts)[1]), atol=1e-6)


def test_the_rank_falls_to_what_the_matrix_has():
    factors = run(["ab cd", "ab cd", "ef"], RawCounts(), TruncatedSvd(rank=50, normalize=False)).one(Factors)
    assert (factors.rank, factors.singular_values.tolist()) == (2, pytest.approx([2, 1]))
    factors = run(["a", "b", "c", "d"], RawCounts(), TruncatedSvd(rank=2, normalize=False)).one(Factors)
    assert factors.singular_values.tolist() == pytest.approx([1, 1])


CORPORA = {
    "more terms than documents": (generated(700, 6000), 40, True),
    "more documents than terms": (generated(2500, 650), 40, True),
    "rank 200": (generated(1500, 4000), 200, True),
    "rank 1": (generated(600, 900), 1, True),
    "raw counts with one huge document": ([*generated(700, 2000), "w1 w2 " * 20_000], 30, False),
    "raw counts with a long document": ([*generated(700, 2000), "w1 w2 " * 300], 30, False),
    "raw counts": (generated(900, 2000), 30, False),
    "many duplicates of one document": (generated(700, 2000) + generated(1, 2000) * 900, 30, True),
    "many repeated values": ([f"w{n}" for n in range(900) for _ in range(1 + (n < 300) + (n < 100))], 150, True),
    "fewer distinct documents than the rank": (generated(25, 90_000, length=100) * 30, 40, True),
    "all values equal": ([f"w{number}" for number in range(700)], 20, True),
    "repeated values": ([f"w{number}" for number in range(600) for _ in range(1 + 2 * (number < 45))], 50, True),
    "copies of a corpus": ([t.replace("w", w) for t in generated(150, 500) for w in "abcdef"], 33, True),
}


@solvers
@pytest.mark.parametrize("name", CORPORA)
def test_each_solver_is_within_1e_4_of_an_exact_solve(name, solver):
    texts, rank, weighted = CORPORA[name]
    counts = plain_counts(texts)[1]
    matrix = plain_weights(counts) if weighted else counts
    svd = TruncatedSvd(rank=rank, solver=solver, normalize=weighted)
    model = LsaModel.of(run(texts, LogEntropy() if weighted else RawCounts(), svd))
    assert model.solver == solver
    np.testing.assert_allclose(model.singular_values, exact_values(matrix, rank), rtol=1e-4)
    term_vectors = model.term_vectors()
    np.testing.assert_allclose(term_vectors.T @ term_vectors, np.eye(model.rank), atol=5e-3)
    misfit = np.linalg.norm(matrix @ term_vectors - model.document_vectors, axis=0)
    assert (misfit < 5e-3 * model.singular_values).all()


@solvers
def test_two_runs_of_a_solver_give_the_same_model(solver):
    first, second = (run(generated(700, 3000), LogEntropy(), TruncatedSvd(rank=30, solver=solver)) for _ in range(2))
    np.testing.assert_array_equal(first.one(Factors).singular_values, second.one(Factors).singular_values)
    np.testing.assert_array_equal(first.one(Factors).document_vectors, second.one(Factors).document_vectors)
