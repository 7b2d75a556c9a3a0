"""What a corpus is about: the terms that lead each dimension, and clusters of documents."""

from typing import NamedTuple

import numpy as np

from slabwork import progress
from slabwork.slabs.arrays import Ints, Rows
from slabwork.stages.lsa.blocks import Floats, sparse
from slabwork.stages.lsa.model import LsaModel
from slabwork.stages.lsa.ranking import best
from slabwork.stages.lsa.space import Space, slices, taper, unit
from slabwork.stages.lsa.spelling import spellings

_SAMPLE = 20_000  # Enough documents to place the centres.
_STARTS = 3
_STEPS = 30
_EXAMPLES = 3
_ROUNDING = 1e-5


class Topic(NamedTuple):
    """One dimension. It sets the documents with its `terms` against those with its `opposite` ones."""

    dimension: int
    """From 1."""
    singular_value: float
    terms: dict[str, float]
    opposite: dict[str, float]


class Cluster(NamedTuple):
    number: int
    """From 1, by falling size."""
    terms: list[str]
    """Those whose weight here most exceeds their weight elsewhere."""
    documents: list[str]
    """The most typical first."""

    @property
    def label(self) -> str:
        return ", ".join(self.terms[:3])

    @property
    def examples(self) -> list[str]:
        return self.documents[:_EXAMPLES]


def topics(model: LsaModel, count: int = 10, *, terms: int = 10) -> list[Topic]:
    """The first `count` dimensions, each with its leading terms and their entries in U."""
    _check_positive(count=count, terms=terms)
    count = min(count, model.rank)
    entries = np.empty((count, len(model.terms)), np.float32)
    for rows in slices(len(model.terms)):
        entries[:, rows] = model.term_vectors(np.arange(rows.start, rows.stop))[:, :count].T

    ends = [[best(sign * values, terms, above=_ROUNDING).numbers for sign in (1, -1)] for values in entries]
    words = spellings(model, np.concatenate([numbers for both in ends for numbers in both]))

    def leading(dimension: int, end: int) -> dict[str, float]:
        return {words[term]: entries.item(dimension, term) for term in ends[dimension][end].tolist()}

    return [Topic(n + 1, float(model.singular_values[n]), leading(n, 0), leading(n, 1)) for n in range(count)]


def clusters(model: LsaModel, count: int | None = None, *, terms: int = 10) -> list[Cluster]:
    """Spherical k-means, seeded. By default there are about √n clusters, and at most 20.

    Documents without a vector are in none. There are fewer clusters where there are fewer distinct documents.
    """
    placed = np.flatnonzero(model.vector_lengths[0])
    count = int(np.clip(round(np.sqrt(len(placed))), 1, 20)) if count is None else count
    _check_positive(count=count, terms=terms)
    if not len(placed):
        return []
    progress.report("Finding clusters")
    random = np.random.default_rng(0)
    vectors = tapered(model, sample(placed, max(_SAMPLE, count), random))
    _, centres = max((_k_means(vectors, count, random) for _ in range(_STARTS)), key=lambda tried: tried[0])
    nearest, cosines = np.empty(len(placed), np.int32), np.empty(len(placed), np.float32)
    for rows in slices(len(placed)):
        nearest[rows], cosines[rows] = _assign(tapered(model, placed[rows]), centres)
    sizes = np.bincount(nearest)
    groups = np.split(placed[np.lexsort([-cosines, nearest])], np.cumsum(sizes)[:-1])
    groups = sorted(filter(len, groups), key=len, reverse=True)
    return [
        Cluster(number, label, model.documents.pick(group))
        for number, (label, group) in enumerate(zip(_labels(model, groups, terms), groups, strict=True), 1)
    ]


def sample(numbers: Rows, most: int, random: np.random.Generator) -> Rows:
    return numbers if len(numbers) <= most else np.sort(random.choice(numbers, most, replace=False))


def tapered(model: Space, numbers: Rows) -> Floats:
    """Unit vectors in which the broad dimensions count for more."""
    return unit(model.document_vectors[numbers] * taper(model.rank))


def _k_means(vectors: Floats, count: int, random: np.random.Generator) -> tuple[float, Floats]:
    """The sum of the documents' cosines with their centres, and the centres, from a k-means++ start."""
    chosen = [vectors[random.integers(len(vectors))]]
    distances = 1 - (vectors @ chosen[0]).astype(np.float64)
    while len(chosen) < count and (distances := distances * (distances > _ROUNDING)).any():
        chosen.append(vectors[random.choice(len(vectors), p=distances / distances.sum())])
        distances = np.minimum(distances, 1 - vectors @ chosen[-1])
    centres, fit = np.array(chosen), -np.inf
    for _ in range(_STEPS):
        nearest, cosines = _assign(vectors, centres)
        members = sparse(np.ones(len(vectors), np.float32), nearest, np.arange(len(vectors) + 1), len(centres))
        centres, before, fit = unit(members.T @ vectors), fit, float(cosines.sum())
        if fit - before < 1e-4 * abs(fit):
            break
    return fit, centres


def _assign(vectors: Floats, centres: Floats) -> tuple[Ints, Floats]:
    cosines = vectors @ centres.T
    nearest = cosines.argmax(axis=1)
    return nearest.astype(np.int32), cosines[np.arange(len(vectors)), nearest]


def _labels(model: LsaModel, groups: list[Rows], terms: int) -> list[list[str]]:
    weights, labels = model.weights_by_term(), []
    everywhere = weights.sum(axis=1)
    for group in groups:
        inside = np.zeros(len(model.documents), np.float32)
        inside[group] = 1
        here = weights @ inside
        excess = here / len(group) - (everywhere - here) / max(1, len(inside) - len(group))
        leading = best(excess, 3 * terms, above=0).numbers.tolist()
        labels.append(sorted(leading, key=lambda term: model.terms[term].isdigit())[:terms])  # Numbers say little.
    words = spellings(model, np.array([term for label in labels for term in label], np.int64))
    return [[words[term] for term in label] for label in labels]


def _check_positive(**values: int) -> None:
    for name, value in values.items():
        if value < 1:
            raise ValueError(f"{name} must be at least 1, not {value}.")
