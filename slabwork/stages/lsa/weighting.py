"""Local and global weights. A stage of one kind leaves the other as it was, so they combine in any order."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from slabwork.dsl import Annotator, Held, Settings
from slabwork.kernels import kernel
from slabwork.slabs import Slab
from slabwork.slabs.arrays import Ints, owners
from slabwork.stages.lsa.annotations import Counts, GlobalWeight, LocalWeight, Weights
from slabwork.stages.lsa.blocks import Block, Floats, Matrix, sparse
from slabwork.stages.lsa.sums import DEFAULT_SUM, SumMethod, summed

Weighting: TypeAlias = Literal["log-entropy", "tf-idf", "binary", "count"]
LOCAL_WEIGHTS: dict[LocalWeight, Callable[[NDArray[Any]], Floats]] = {
    "count": partial(np.array, dtype=np.float32),
    "log": partial(np.log1p, dtype=np.float32),
    "binary": partial(np.ones_like, dtype=np.float32),
}
_ROUNDING = 1e-11  # Far below the least real entropy weight, and far above what the sums lose.


class _Weigh(Settings, Annotator[Slab[object, Counts], Slab[object, Weights]], frozen=True):
    def _changed(self, weights: Weights) -> Weights:
        raise NotImplementedError

    def annotate(self, slab: Slab[object, Counts]) -> Slab[object, Weights]:
        counts = slab.one(Counts)
        so_far = slab.get(Weights) or [Weights(counts, "count", "none", np.ones(len(counts.dictionary.terms)))]
        return slab.put(Weights, [self._changed(so_far[0])])


class LogEntropy(_Weigh, frozen=True):
    """`LogCounts` and `Entropy` together."""

    method: SumMethod = DEFAULT_SUM

    def _changed(self, weights: Weights) -> Weights:
        return Entropy(method=self.method)._changed(LogCounts()._changed(weights))


class TfIdf(_Weigh, frozen=True):
    """`RawCounts` and `Idf` together."""

    def _changed(self, weights: Weights) -> Weights:
        return Idf()._changed(RawCounts()._changed(weights))


class RawCounts(_Weigh, frozen=True):
    """The local weight is the count itself."""

    def _changed(self, weights: Weights) -> Weights:
        return replace(weights, local_weight="count")


class LogCounts(_Weigh, frozen=True):
    """The local weight is `ln(1 + count)`."""

    def _changed(self, weights: Weights) -> Weights:
        return replace(weights, local_weight="log")


class BinaryCounts(_Weigh, frozen=True):
    """The local weight is 1 wherever the term occurs."""

    def _changed(self, weights: Weights) -> Weights:
        return replace(weights, local_weight="binary")


class Entropy(_Weigh, frozen=True):
    """The global weight is `1 + Σ p ln p / ln n`: 1 for a term in one document, 0 for one spread evenly over all."""

    method: SumMethod = DEFAULT_SUM
    """How the workers add up their sums. It changes what travels, and never the result."""

    def _changed(self, weights: Weights) -> Weights:
        dictionary = weights.counts.dictionary
        sums = summed(_count_log_sums, weights.counts.blocks, self.method)
        values = _entropy(sums, dictionary.totals, dictionary.document_frequencies, len(dictionary.documents))
        return replace(weights, global_weight="entropy", global_weights=values)


class Idf(_Weigh, frozen=True):
    """The global weight is `1 + ln((1 + n) / (1 + documents with the term))`, as in scikit-learn."""

    def _changed(self, weights: Weights) -> Weights:
        dictionary = weights.counts.dictionary
        values = _idf(dictionary.document_frequencies, len(dictionary.documents))
        return replace(weights, global_weight="idf", global_weights=values)


def weighting(name: Weighting) -> Annotator[Slab[object, Counts], Slab[object, Weights]]:
    """The stage for a weighting's name."""
    stages: dict[Weighting, type[_Weigh]]
    stages = {"log-entropy": LogEntropy, "tf-idf": TfIdf, "binary": BinaryCounts, "count": RawCounts}
    if name not in stages:
        raise ValueError(f"weighting must be one of {', '.join(stages)}, not {name!r}.")
    return stages[name]()


def global_weights(kind: GlobalWeight, by_term: Matrix, documents: int) -> Floats:
    """Of terms whose counts are all in `by_term`, in a corpus of so many documents."""
    frequencies = np.diff(by_term.indptr)
    if kind == "entropy":
        sums = _sum_count_logs(by_term.data, owners(by_term.indptr.astype(np.int64)).astype(np.int32), len(frequencies))
        return _entropy(sums, np.maximum(by_term.sum(axis=1), 1), frequencies, documents)
    return _idf(frequencies, documents) if kind == "idf" else np.ones(len(frequencies))


def _entropy(count_log_sums: Floats, totals: NDArray[Any], frequencies: NDArray[Any], documents: int) -> Floats:
    values: Floats = 1 - (np.log(totals) - count_log_sums / totals) / np.log(max(documents, 2))
    # Scaling a document to unit length would blow a rounding error up into a full weight.
    values[values < _ROUNDING] = 0
    values[frequencies == 1] = 1
    return values


def _idf(frequencies: NDArray[Any], documents: int) -> Floats:
    return np.asarray(1 + np.log((1 + documents) / (1 + frequencies)))


def weighted(weights: Weights, *, normalize: bool) -> Held[tuple[Block, Floats]]:
    """Each worker's rows of weights, and the length that each row had before any scaling."""
    blocks = weights.counts.blocks
    return blocks.backend.map(partial(_weigh, weights.local_weight, weights.global_weights, normalize), blocks)


def _weigh(local: LocalWeight, global_weights: Floats, normalize: bool, block: Block) -> tuple[Block, Floats]:
    counts = block.matrix
    values = LOCAL_WEIGHTS[local](counts.data)
    lengths = _scale(values, counts.indptr, counts.indices, global_weights, normalize)
    return Block(block.numbers, sparse(values, counts.indices, counts.indptr, counts.shape[1])), lengths


def _count_log_sums(block: Block) -> Floats:
    return _sum_count_logs(block.matrix.data, block.matrix.indices, block.matrix.shape[1])


@kernel
def _sum_count_logs(counts: NDArray[Any], columns: Ints, terms: int) -> Floats:
    sums = np.zeros(terms)
    for entry in range(len(counts)):
        if counts[entry] != 1:
            sums[columns[entry]] += counts[entry] * np.log(np.float64(counts[entry]))
    return sums


@kernel
def _scale(values: Floats, bounds: Ints, columns: Ints, global_weights: Floats, normalize: bool) -> Floats:
    lengths = np.zeros(len(bounds) - 1)
    for row in range(len(lengths)):
        squares = 0.0
        for entry in range(bounds[row], bounds[row + 1]):
            squares += (values[entry] * global_weights[columns[entry]]) ** 2
        lengths[row] = np.sqrt(squares)
        scale = 1 / lengths[row] if normalize and squares > 0 else 1.0
        for entry in range(bounds[row], bounds[row + 1]):
            values[entry] *= global_weights[columns[entry]] * scale
    return lengths
