"""Terms with their counts: how two lists are merged, and the order that the dictionary puts them in."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from slabwork.kernels import inlined, kernel
from slabwork.slabs import Lexicon, Packed
from slabwork.slabs.arrays import Ints, Points, Rows, bounds_of


class Vocabulary(NamedTuple):
    terms: Packed
    totals: Rows
    document_frequencies: Rows

    def take(self, numbers: Rows | Ints) -> "Vocabulary":
        return Vocabulary(self.terms.take(numbers), self.totals[numbers], self.document_frequencies[numbers])


class Limits(NamedTuple):
    """Which terms the dictionary of so many documents keeps."""

    documents: int
    min_documents: int
    max_share: float
    max_terms: int | None


def merged(vocabularies: Sequence[Vocabulary]) -> tuple[Vocabulary, list[Ints]]:
    """Also gives the number that each one's terms have in the result."""
    lexicon = Lexicon()
    numbers = [lexicon.number(vocabulary.terms) for vocabulary in vocabularies]
    totals, frequencies = np.zeros((2, len(lexicon)), np.int64)
    for own, vocabulary in zip(numbers, vocabularies, strict=True):
        totals[own] += vocabulary.totals
        frequencies[own] += vocabulary.document_frequencies
    return Vocabulary(lexicon.strings(), totals, frequencies), numbers


def ranking(vocabulary: Vocabulary, limits: Limits) -> Rows:
    """The numbers of the terms that are kept, by falling count and then by code point."""
    terms, totals, frequencies = vocabulary
    allowed = np.flatnonzero(
        (frequencies >= limits.min_documents) & (frequencies / limits.documents <= limits.max_share)
    )
    by_term = terms.order() if len(allowed) == len(terms) else allowed[terms.take(allowed).order()]
    return by_term[np.argsort(-totals[by_term], kind="stable")][: limits.max_terms]


def interleaved(runs: Sequence[Vocabulary], max_terms: int | None) -> tuple[Vocabulary, list[Ints]]:
    """As `merged`, for vocabularies that are ranked and share no term. The result is ranked; a dropped term has -1."""
    terms, totals, frequencies = zip(*runs, strict=True)
    whole = Vocabulary(Packed.concatenate(terms), np.concatenate(totals), np.concatenate(frequencies))
    starts = bounds_of(list(map(len, totals)))
    order = _merge_runs(whole.terms.points, whole.totals, whole.terms.bounds, starts)[:max_terms]
    return whole.take(order), np.split(inverse(order, len(whole.totals)), starts[1:-1])


def inverse(order: Rows, size: int) -> Ints:
    """Where each number stands in `order`, or -1."""
    places = np.full(size, -1, np.int32)
    places[order] = np.arange(len(order), dtype=np.int32)
    return places


def by_owner(terms: Packed, owners: int) -> list[Rows]:
    """The numbers of the terms that hash to each owner. The hash is the same in every process."""
    chosen = _owners(terms.points, terms.bounds, owners).astype(np.min_scalar_type(owners))
    return np.split(np.argsort(chosen, kind="stable"), np.cumsum(np.bincount(chosen, minlength=owners))[:-1])


@kernel
def _owners(points: Points, bounds: Rows, owners: int) -> Rows:
    chosen = np.empty(len(bounds) - 1, np.int64)
    for term in range(len(chosen)):
        key = np.int64(0)
        for at in range(bounds[term], bounds[term + 1]):
            key = ((key ^ (key >> 15) ^ np.int64(points[at])) * 0x2C1B3C6D) & 0xFFFFFFFF
        chosen[term] = key * owners >> 32
    return chosen


@inlined
def _ranks_first(points: Points, totals: Rows, bounds: Rows, first: int, second: int) -> bool:
    if totals[first] != totals[second]:
        return bool(totals[first] > totals[second])
    left, right = bounds[first], bounds[second]
    while left < bounds[first + 1] and right < bounds[second + 1] and points[left] == points[right]:
        left, right = left + 1, right + 1
    return bool(right < bounds[second + 1] and (left == bounds[first + 1] or points[left] < points[right]))


@kernel
def _merge_runs(points: Points, totals: Rows, bounds: Rows, starts: Rows) -> Rows:
    source, target = np.arange(len(totals)), np.empty(len(totals), np.int64)
    runs, step = len(starts) - 1, 1
    while step < runs:
        for run in range(0, runs, 2 * step):
            left, middle, high = starts[run], starts[min(run + step, runs)], starts[min(run + 2 * step, runs)]
            right = middle
            for place in range(starts[run], high):
                if right == high or (
                    left < middle and _ranks_first(points, totals, bounds, source[left], source[right])
                ):
                    target[place], left = source[left], left + 1
                else:
                    target[place], right = source[right], right + 1
        source, target, step = target, source, 2 * step
    return source
