"""Ranks documents for queries by cosine, by BM25, or by a blend that each query sets for itself."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from slabwork.slabs.arrays import Rows
from slabwork.stages.lsa.blocks import Floats
from slabwork.stages.lsa.bm25 import Bm25
from slabwork.stages.lsa.space import Bag, Space, inverses, slices, taper, unit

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
    scores = scores.take(found)
    order = (-scores).argsort(kind="stable")[:top]
    return Ranking(found.take(order), scores.take(order))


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
    return (best(scores, top, above=0) for scores in bm25.scores(queries))


def _hybrid(space: Space, bm25: Bm25, queries: Sequence[Bag], top: int) -> Iterator[Ranking]:
    """BM25's matches show how far the space can be trusted with a query, and where in it to look."""
    fade, inverse_lengths = taper(space.rank), space.inverse_lengths[1]
    for rows in _blocks(space, len(queries)):
        matches = list(bm25.scores(queries[rows]))
        pools = [best(scores, _POOL, above=0) for scores in matches]
        trusts, directions = _trust_and_steer(space, unit(space.place(queries[rows]) * fade), pools)
        latents = (directions * trusts[:, None] * fade) @ space.document_vectors.T
        for trust, pool, scores, latent in zip(trusts.tolist(), pools, matches, latents, strict=True):
            scores *= (1 - trust) / pool.scores[0] if len(pool.scores) else 0
            latent *= inverse_lengths
            scores += latent
            numbers, blended = best(scores, max(top, _POOL), above=_ROUNDING)
            vectors = space.document_vectors.take(numbers[:_POOL], axis=0)
            vectors *= fade
            vectors *= inverse_lengths.take(numbers[:_POOL])[:, None]
            blended[:_POOL] += trust * _support(blended[:_POOL], vectors)
            order = (-blended).argsort(kind="stable")[:top]
            yield Ranking(numbers[order], np.minimum(blended[order] / (1 + trust), 1))


def _trust_and_steer(space: Space, directions: Floats, pools: Sequence[Ranking]) -> tuple[Floats, Floats]:
    """The correlation of each pool's scores with its cosines, and each direction turned to the best of its pool."""
    fade = taper(space.rank)
    numbers, both = np.zeros((len(pools), _POOL), np.int64), np.zeros((2, len(pools), _POOL), np.float32)
    matches, cosines = both
    for row, ((own, scores), direction) in enumerate(zip(pools, directions * fade, strict=True)):
        numbers[row, : len(own)], matches[row, : len(own)] = own, scores
        cosines[row, : len(own)] = space.document_vectors.take(own, axis=0).dot(direction)
    filled, inverse_lengths = matches > 0, space.inverse_lengths[1].take(numbers)
    sizes = filled.sum(axis=1, dtype=np.float32)
    matches *= inverses(matches[:, :1])
    cosines *= inverse_lengths
    deviations = both - (both.sum(axis=2) * inverses(sizes))[..., None]
    deviations *= filled & (np.abs(deviations) >= _ROUNDING)
    trusts = np.maximum(_LEAST_TRUST, np.vecdot(*unit(deviations)) * sizes / (sizes + _DOUBT))
    lags = np.where(filled, trusts[:, None] / 2 * (matches - cosines) - matches, np.inf)
    leaders = np.arange(len(pools))[:, None], lags.argsort(kind="stable")[:, :_FEEDBACK_DOCUMENTS]
    weights = (inverse_lengths * filled)[leaders] / np.arange(1, _FEEDBACK_DOCUMENTS + 1, dtype=np.float32)
    centres = unit((weights[:, None] @ space.document_vectors[numbers[leaders]])[:, 0] * fade)
    return trusts, unit(directions + _FEEDBACK_WEIGHT * centres)


def _support(scores: Floats, vectors: Floats) -> Floats:
    """The mean score of each document's closest neighbours among these: relevant documents resemble each other."""
    closeness = np.maximum(vectors @ vectors.T, 0.01)
    np.fill_diagonal(closeness, 0.01)
    for _ in range(3):  # The eighth power.
        closeness *= closeness
    return closeness @ scores / closeness.sum(axis=1)  # type: ignore[no-any-return]


def _blocks(space: Space, queries: int) -> Iterator[slice]:
    return slices(queries, min(64, max(8, _SCORES_AT_A_TIME // len(space.documents))))


RANKERS: dict[Mode, Callable[[Space, Bm25, Sequence[Bag], int], Iterator[Ranking]]] = {
    "hybrid": _hybrid,
    "lsa": _lsa,
    "bm25": _bm25,
}
