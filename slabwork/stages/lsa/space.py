"""A model's arrays, and the vectors and weights that follow from them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slabwork.errors import InputError
from slabwork.slabs import Lexicon
from slabwork.slabs.arrays import Ints, Rows
from slabwork.stages.lsa.annotations import GlobalWeight, LocalWeight, Solver
from slabwork.stages.lsa.blocks import Floats, Matrix, sparse
from slabwork.stages.lsa.names import Names, runs
from slabwork.stages.lsa.weighting import LOCAL_WEIGHTS

Bag = Mapping[int, int]
"""How often a text has each term, by the term's number."""

_NO_DIRECTION = 1e-7  # A text that keeps less of its length than this lies outside the model's space.
_ROWS_AT_A_TIME = 1024
_MANY_TERMS = 512
_HASHES_A_SEARCH = 200  # About how many terms are hashed in the time of one binary search.


@dataclass(frozen=True, eq=False, repr=False)
class Space:
    terms: Names
    term_order: Ints
    """The terms' numbers, sorted by code point."""
    documents: Names
    locations: Names
    fingerprints: NDArray[np.uint64]
    singular_values: Floats
    document_vectors: Floats
    """Documents by rank: the rows of VΣ."""
    vector_lengths: Floats
    """Two rows: the length of each document's vector, and its length when tapered."""
    document_scales: Floats
    document_sizes: Floats
    common_term_vectors: Floats
    global_weights: Floats
    # Term `t` is in the documents, with the counts, from `posting_bounds[t]` up to `posting_bounds[t + 1]`.
    posting_bounds: Rows
    posting_documents: Ints
    posting_counts: NDArray[Any]
    solver: Solver
    local_weight: LocalWeight
    global_weight: GlobalWeight
    normalized: bool

    @property
    def rank(self) -> int:
        return len(self.singular_values)

    def term_number(self, term: str) -> int:
        """Its place in `terms`, or -1."""
        return self._find_term(term)

    def term_numbers(self, terms: Sequence[str]) -> list[int]:
        """As `term_number` for each. Enough of them repay hashing the whole dictionary."""
        if len(terms) < max(_MANY_TERMS, len(self.terms) // _HASHES_A_SEARCH):
            return list(map(self._find_term, terms))
        numbers: list[int] = self._lexicon.find(terms).tolist()
        return numbers

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon(self.terms.packed())

    @cached_property
    def _find_term(self) -> Callable[[str], int]:
        return self.terms.finder(self.term_order)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_find_term"}

    def document_number(self, id: str) -> int:
        if id not in self.document_numbers:
            raise InputError(f"The model has no document {id!r}. Its ids look like {self.documents[0]!r}.")
        return self.document_numbers[id]

    @cached_property
    def document_numbers(self) -> Mapping[str, int]:
        return dict(zip(self.documents, range(len(self.documents)), strict=True))

    @cached_property
    def inverse_lengths(self) -> Floats:
        """As `vector_lengths`, with 0 for a document that has no vector."""
        return inverses(self.vector_lengths)

    @cached_property
    def unplaced(self) -> Rows:
        """The documents that have no vector."""
        return np.flatnonzero(self.vector_lengths[0] == 0)

    def unit_vectors(self, numbers: Rows | slice = slice(None)) -> Floats:
        return self.document_vectors[numbers] * self.inverse_lengths[0, numbers, None]

    def weights(self) -> Matrix:
        """The matrix that was factored, documents by terms."""
        return self.weights_by_term().T.tocsr()

    def weights_by_term(self) -> Matrix:
        values = self._weights(slice(None), self.global_weights, self.posting_bounds)
        return sparse(values, self.posting_documents, self.posting_bounds, len(self.documents))

    def term_vectors(self, numbers: Rows | None = None) -> Floats:
        """Terms by rank: the matrix U, or some of its rows."""
        numbers = np.arange(len(self.terms)) if numbers is None else numbers
        vectors = np.empty((len(numbers), self.rank), np.float32)
        common = numbers < len(self.common_term_vectors)
        vectors[common] = self.common_term_vectors[numbers[common]]
        rare = np.flatnonzero(~common)
        for rows in slices(len(rare)):
            vectors[rare[rows]] = self._vectors_from_documents(numbers[rare[rows]])
        return vectors

    def place(self, bags: Sequence[Bag]) -> Floats:
        """Each text's vector, as a document's is before it is scaled. It is zero outside the model's space."""
        used = np.array([term for bag in bags for term in bag], np.int64)
        counts = np.array([count for bag in bags for count in bag.values()])
        weights = LOCAL_WEIGHTS[self.local_weight](counts) * self.global_weights[used]
        terms = np.array(sorted(set(used.tolist())), np.int64)
        term_vectors, rows = self.term_vectors(terms), terms.searchsorted(used)
        vectors = np.zeros((len(bags), self.rank), np.float32)
        for vector, (first, last) in zip(vectors, pairwise(accumulate(map(len, bags), initial=0)), strict=True):
            own = weights[first:last]
            placed = own.dot(term_vectors.take(rows[first:last], axis=0))
            if placed.dot(placed) > _NO_DIRECTION**2 * own.dot(own):
                vector[:] = placed
        return vectors

    def _vectors_from_documents(self, terms: Rows) -> Floats:
        """U = AᵀVΣ⁻¹."""
        entries, bounds = runs(self.posting_bounds, terms)
        parts = self.document_vectors[self.posting_documents[entries]]
        parts *= self._weights(entries, self.global_weights[terms], bounds)[:, None]
        vectors: Floats = np.add.reduceat(parts, bounds[:-1]) / (self.singular_values**2).astype(np.float32)
        return vectors

    def _weights(self, entries: Rows | slice, global_weights: Floats, bounds: Rows) -> Floats:
        values = LOCAL_WEIGHTS[self.local_weight](self.posting_counts[entries])
        values *= np.repeat(global_weights, np.diff(bounds))
        values *= self.document_scales[self.posting_documents[entries]]
        return values


def taper(rank: int) -> Floats:
    """Weights that fade the dimensions out. A cosine under them blends those of every rank up to this one."""
    return (1 - np.arange(rank, dtype=np.float32) / rank) ** (2 / 3)


def vector_lengths(vectors: Floats) -> Floats:
    weights = np.stack([np.ones(vectors.shape[1], np.float32), taper(vectors.shape[1]) ** 2])
    squares = np.empty((2, len(vectors)), np.float32)
    for rows in slices(len(vectors)):
        squares[:, rows] = weights @ np.square(vectors[rows]).T
    return np.sqrt(squares)


def inverses(lengths: Floats) -> Floats:
    return np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 0)


def unit(vectors: Floats) -> Floats:
    """Scaled to length 1 along the last axis, unless zero."""
    return vectors * inverses(np.sqrt(np.vecdot(vectors, vectors)[..., None]))


def slices(length: int, step: int = _ROWS_AT_A_TIME) -> Iterator[slice]:
    return (slice(first, min(first + step, length)) for first in range(0, length, step))
