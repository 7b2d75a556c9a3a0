"""Ranks documents for queries by cosine, by BM25, or by a blend that each query sets for itself."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from slabwork.slabs.arrays import Rows
from slabwork.stages.lsa.blocks import Floats
from slabwork.stages.lsa.bm25 import Bm25
from slabwork.stages.lsa.space import Bag, Space, slices, taper, unit

Mode: TypeAlias = Literal["hybrid", "lsa", "bm25"]

_SCORES_AT_A_TIME = 1 << 24
_GROUPS = 1024
_POOL = 100  # How many of the leading documents are looked at closely.
_LEAST_TRUST = 0.1
_DOUBT = 5  # A correlation over this many documents counts by half.
_FEEDBACK_DOCUMENTS = 10
_FEEDBACK_WEIGHT = 2
_ROUNDING = 1e-5


class Ranking(NamedTuple):
    numbers: Rows
    scores: Floats


_NOTHING = Ranking(np.empty(0, np.int64), np.empty(0, np.float32))


def best(scores: Floats, top: int, above: float = -np.inf) -> Ranking:
    """The highest scores, with ties in order of number."""
    groups = max(_GROUPS, 8 * top)
    peaks = scores[: len(scores) // groups * groups].reshape(-1, groups).max(axis=0) if len(scores) > groups else scores
    # At least `top` scores reach this bound, and seldom many more: one pass does the work of a partition.
    bound = np.partition(peaks, -top)[-top] if top < len(peaks) else above
    found = (scores >= bound if bound > above else scores > above).nonzero()[0]
    found = found[np.argsort(-scores[found], kind="stable")[:top]]
    return Ranking(found, scores[found])


def by_cosine(space: Space, vectors: Floats, top: int) -> Iterator[Ranking]:
    for rows in _blocks(space, len(vectors)):
        directions = unit(vectors[rows])
        for direction, scores in zip(directions, directions @ space.document_vectors.T, strict=True):
            scores *= space.inverse_lengths[0]
            scores[space.unplaced] = -np.inf
            numbers, cosines = best(scores, top) if direction.any() else _NOTHING
            yield Ranking(numbers, cosines.clip(-1, 1))


def _lsa(space: Space, _: Bm25, queries: Sequence[Bag], top: int) -> Iterator[Ranking]:
    return by_cosine(space, space.place(queries), top)


def _bm25(_: Space, bm25: Bm25, queries: Sequence[Bag], top: int) -> Iterator[Ranking]:
    return (best(bm25.scores(query), top, above=0) for query in queries)


def _hybrid(space: Space, bm25: Bm25, queries: Sequence[Bag], top: int) -> Iterator[Ranking]:
    """BM25's matches show how far the space can be trusted with a query, and where in it to look."""
    fade = taper(space.rank)

    def tapered(numbers: Rows) -> Floats:
        return space.document_vectors[numbers] * fade * space.inverse_lengths[1, numbers, None]

    for rows in _blocks(space, len(queries)):
        directions = unit(space.place(queries[rows]) * fade)
        matches = [bm25.scores(query) for query in queries[rows]]
        trusts = []
        for direction, scores in zip(directions, matches, strict=True):
            pool = best(scores, _POOL, above=0)
            trusts.append(trust := _trust_and_steer(direction, pool.scores, tapered(pool.numbers)))
            scores *= (1 - trust) / pool.scores[0] if len(pool.scores) else 0
            direction *= trust * fade
        for trust, scores, latent in zip(trusts, matches, directions @ space.document_vectors.T, strict=True):
            latent *= space.inverse_lengths[1]
            scores += latent
            numbers, blended = best(scores, max(top, _POOL), above=_ROUNDING)
            blended[:_POOL] += trust * _support(blended[:_POOL], tapered(numbers[:_POOL]))
            order = np.argsort(-blended, kind="stable")[:top]
            yield Ranking(numbers[order], np.minimum(blended[order] / (1 + trust), 1))


def _trust_and_steer(direction: Floats, matches: Floats, vectors: Floats) -> float:
    """Gives the correlation of the matches' scores with their cosines, and turns `direction` to the best of them."""
    if not len(matches):
        return _LEAST_TRUST
    matches, cosines = matches / matches[0], vectors @ direction
    deviations = np.stack([matches, cosines])
    deviations -= deviations.mean(axis=1, keepdims=True)
    deviations[np.abs(deviations) < _ROUNDING] = 0
    correlation = float(np.vecdot(*unit(deviations)))
    trust = max(_LEAST_TRUST, correlation * len(matches) / (len(matches) + _DOUBT))
    leaders = np.argsort(trust / 2 * (matches - cosines) - matches, kind="stable")[:_FEEDBACK_DOCUMENTS]
    centre = unit(1 / np.arange(1, len(leaders) + 1, dtype=np.float32) @ vectors[leaders])
    direction[:] = unit(direction + _FEEDBACK_WEIGHT * centre)
    return trust


def _support(scores: Floats, vectors: Floats) -> Floats:
    """The mean score of each document's closest neighbours among these: relevant documents resemble each other."""
    closeness = np.maximum(vectors @ vectors.T, 0.01)
    np.fill_diagonal(closeness, 0.01)
    for _ in range(3):  # The eighth power.
        closeness *= closeness
    return closeness @ scores / closeness.sum(axis=1)  # type: ignore[no-any-return]


def _blocks(space: Space, queries: int) -> Iterator[slice]:
    return slices(queries, min(256, max(8, _SCORES_AT_A_TIME // len(space.documents))))


RANKERS: dict[Mode, Callable[[Space, Bm25, Sequence[Bag], int], Iterator[Ranking]]] = {
    "hybrid": _hybrid,
    "lsa": _lsa,
    "bm25": _bm25,
}
