"""The graph of similar documents, worked out a tile at a time on any backend."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import NamedTuple

import numpy as np

from slabwork import progress
from slabwork.dsl import Backend, Held, Local
from slabwork.dsl.worker import worker
from slabwork.kernels import inlined, kernel
from slabwork.slabs.arrays import Ints, Rows
from slabwork.stages.lsa.blocks import Floats
from slabwork.stages.lsa.space import Space, slices

TILE = 512
"""Cosines are worked out for this many documents by this many, which stay in a core's cache."""
_RUN = 64
_ROUNDING = 1e-6  # So that a threshold of 1 finds the copies of a document.


class Edges(NamedTuple):
    """Pairs of documents, by their places in `model.documents`, with their cosines."""

    sources: Rows
    targets: Rows
    scores: Floats


class _Share(NamedTuple):
    number: int
    vectors: Floats
    scores: Floats
    """For each document, the best cosines that this worker has seen, falling."""
    neighbours: Ints


def nearest_neighbours(model: Space, k: int = 10, *, backend: Backend | None = None) -> Edges:
    """Each document's `k` nearest others, best first. A document without a vector has none, and is no one's."""
    placed = np.flatnonzero(model.vector_lengths[0])
    sources, targets, scores = nearest_rows(model.unit_vectors(placed), k, backend)
    return Edges(placed[sources], placed[targets], scores)


def pairs_above(model: Space, threshold: float, *, backend: Backend | None = None) -> Iterator[Edges]:
    """Every pair with at least this cosine, once, in order. They come in parts, as there may be very many."""
    if not -1 <= threshold <= 1:
        raise ValueError(f"A threshold is a cosine, from -1 to 1, not {threshold}.")
    placed = np.flatnonzero(model.vector_lengths[0])
    with _spread(model.unit_vectors(placed), 0, backend) as shares:
        for first in _rounds(len(placed), shares.backend.workers):
            for sources, targets, scores in shares.backend.collect(partial(_pairs, threshold, first), shares):
                yield Edges(placed[sources], placed[targets], scores.clip(-1, 1))


def nearest_rows(vectors: Floats, k: int, backend: Backend | None = None) -> Edges:
    """For unit vectors. Each tile above the diagonal serves its rows and its columns. Ties go to the earlier."""
    if k < 1:
        raise ValueError(f"k must be at least 1, not {k}.")
    if (k := min(k, len(vectors) - 1)) < 1:
        return Edges(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.float32))
    with _spread(vectors, k, backend) as shares:
        for first in _rounds(len(vectors), shares.backend.workers):
            shares = shares.backend.map(partial(_with_band, first), shares)
        scores, neighbours = shares.backend.reduce(lambda share: (share.scores, share.neighbours), _merged, shares)
    return Edges(np.arange(len(vectors)).repeat(k), neighbours.ravel().astype(np.int64), scores.ravel().clip(-1, 1))


@contextmanager
def _spread(vectors: Floats, k: int, backend: Backend | None) -> Iterator[Held[_Share]]:
    from threadpoolctl import threadpool_limits

    def share(own: tuple[int, Floats]) -> _Share:
        shape = len(own[1]), k
        return _Share(*own, np.full(shape, -np.inf, np.float32), np.zeros(shape, np.int32))

    with closing(Local()) as local, threadpool_limits(1, "blas"):  # The workers are the parallel part.
        backend = backend or local
        yield backend.map(share, backend.scatter([(number, vectors) for number in range(backend.workers)]))


def _rounds(documents: int, workers: int) -> Iterator[int]:
    """In a round, each worker takes one band of rows."""
    for first in range(0, documents, TILE * workers):
        progress.report("Comparing documents", documents - (documents - first) ** 2 // documents, documents)
        yield first


def _tiles(first: int, share: _Share) -> Iterator[tuple[Floats, int, int]]:
    """The cosines of a worker's band from the diagonal on, each tile with its first row and column."""
    row = first + share.number * TILE
    band, memory = share.vectors[row : row + TILE], np.empty(TILE * TILE, np.float32)
    for columns in slices(max(0, len(share.vectors) - row), TILE):
        worker.check_cancelled()
        others = share.vectors[row:][columns]
        tile = memory[: len(band) * len(others)].reshape(len(band), len(others))
        yield np.matmul(band, others.T, out=tile), row, row + columns.start


def _pairs(threshold: float, first: int, share: _Share) -> Edges:
    parts = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.float32))]
    for tile, row, column in _tiles(first, share):
        rows, columns = np.divmod(np.flatnonzero(tile >= threshold - _ROUNDING), tile.shape[1])
        later = rows + row < columns + column
        parts.append((rows[later] + row, columns[later] + column, tile[rows[later], columns[later]]))
    sources, targets, scores = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(sources, kind="stable")
    return Edges(sources[order], targets[order], scores[order])


def _with_band(first: int, share: _Share) -> _Share:
    # A backend may work this out again from the same share, so that one is left as it is.
    scores, neighbours = share.scores.copy(), share.neighbours.copy()
    floors = scores[:, -1].copy()
    for tile, row, column in _tiles(first, share):
        _keep_best(tile, floors, row, column, scores, neighbours)
    return share._replace(scores=scores, neighbours=neighbours)


def _merged(one: tuple[Floats, Ints], other: tuple[Floats, Ints]) -> tuple[Floats, Ints]:
    scores, neighbours = np.hstack([one[0], other[0]]), np.hstack([one[1], other[1]])
    order = np.lexsort([neighbours, -scores])[:, : one[0].shape[1]]
    return np.take_along_axis(scores, order, 1), np.take_along_axis(neighbours, order, 1)


@inlined
def _offer(document: int, other: int, score: float, floors: Floats, scores: Floats, neighbours: Ints) -> None:
    place = last = scores.shape[1]
    while place and (
        score > scores[document, place - 1]
        or (score == scores[document, place - 1] and other < neighbours[document, place - 1])
    ):
        place -= 1
        if place + 1 < last:
            scores[document, place + 1] = scores[document, place]
            neighbours[document, place + 1] = neighbours[document, place]
    if place < last:
        scores[document, place], neighbours[document, place] = score, other
        floors[document] = scores[document, last - 1]


@kernel
def _keep_best(
    tile: Floats, floors: Floats, first_row: int, first_column: int, scores: Floats, neighbours: Ints
) -> None:
    """`floors` holds the least cosine that each document keeps. Few runs reach one, and that test is vectorised."""
    for number in range(len(tile)):
        row = first_row + number
        for start in range(max(0, row + 1 - first_column), tile.shape[1], _RUN):
            cosines, theirs = tile[number, start : start + _RUN], floors[first_column + start :]
            floor, reached = floors[row], False
            for at in range(len(cosines)):
                reached |= (cosines[at] >= floor) | (cosines[at] >= theirs[at])
            for at in range(len(cosines) if reached else 0):
                if cosines[at] >= floors[row]:
                    _offer(row, first_column + start + at, cosines[at], floors, scores, neighbours)
                if cosines[at] >= theirs[at]:
                    _offer(first_column + start + at, row, cosines[at], floors, scores, neighbours)
