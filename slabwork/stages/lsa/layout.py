"""Places documents in the plane so that neighbours stay together, by the forces that UMAP uses."""

import numpy as np

from slabwork import progress
from slabwork.kernels import kernel
from slabwork.slabs.arrays import Rows
from slabwork.stages.lsa.blocks import Floats
from slabwork.stages.lsa.graph import nearest_rows

_NEIGHBOURS = 12
_EPOCHS = 200
_REPULSIONS = 4


def layout(vectors: Floats) -> Floats:
    """A point in the unit square for each unit vector. The same vectors give the same points."""
    random = np.random.default_rng(0)
    points = _principal_plane(vectors) + random.normal(0, 0.01, (len(vectors), 2))
    sources, targets, _ = nearest_rows(vectors, int(np.clip(len(vectors) // 8, 2, _NEIGHBOURS)))
    chances = 1 / np.sqrt(np.arange(len(sources)) - np.searchsorted(sources, sources) + 1)
    for epoch in range(_EPOCHS):
        progress.report("Drawing the map", epoch, _EPOCHS)
        edges = np.flatnonzero(random.random(len(sources)) < chances)
        strangers = random.integers(len(vectors), size=(len(edges), _REPULSIONS))
        _move(strangers, points, sources[edges], targets[edges], 1 - epoch / _EPOCHS)
    # A few far islands would squeeze the rest into a corner, so the outermost tenth is drawn in.
    points -= np.median(points, axis=0)
    radii = np.maximum(np.hypot(*points.T), 1e-9)
    rim = np.quantile(radii, 0.9)
    points *= np.where(radii > rim, rim * (1 + np.tanh(4 * (radii / rim - 1)) / 4) / radii, 1)[:, None]
    points -= (points.max(axis=0) + points.min(axis=0)) / 2
    return np.asarray(0.5 + points / max(2 * np.abs(points).max(), 1e-9))


def _principal_plane(vectors: Floats) -> Floats:
    centred = np.pad(vectors - vectors.mean(axis=0), [(0, 0), (0, 1)]).astype(np.float64)
    points = centred @ np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    return np.asarray(10 * points / max(np.abs(points).max(), 1e-9))


@kernel
def _move(strangers: Rows, points: Floats, sources: Rows, targets: Rows, rate: float) -> None:
    """Each edge draws its ends together, and pushes its source from some documents picked at random."""
    for edge in range(len(sources)):
        one, other = sources[edge], targets[edge]
        x, y = points[one, 0] - points[other, 0], points[one, 1] - points[other, 1]
        pull = rate / (1 + x * x + y * y)
        points[one, 0], points[one, 1] = points[one, 0] - pull * x, points[one, 1] - pull * y
        points[other, 0], points[other, 1] = points[other, 0] + pull * x, points[other, 1] + pull * y
        for other in strangers[edge]:
            x, y = points[one, 0] - points[other, 0], points[one, 1] - points[other, 1]
            push = rate / ((0.01 + x * x + y * y) * (1 + x * x + y * y))
            points[one, 0], points[one, 1] = points[one, 0] + push * x, points[one, 1] + push * y
