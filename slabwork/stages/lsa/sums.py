"""Adds up a vector that every worker has, such as one sum for each term. The methods differ only in what travels."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal, NamedTuple, TypeAlias, TypeVar

import numpy as np

from slabwork.dsl import Held
from slabwork.slabs.arrays import Ints
from slabwork.stages.lsa.blocks import Floats

T = TypeVar("T")
SumMethod: TypeAlias = Literal["sparse-n-to-1", "sparse-n-to-n", "dense-n-to-1", "dense-n-to-n"]
DEFAULT_SUM: SumMethod = "sparse-n-to-1"


class _Vector(NamedTuple):
    size: int
    places: Ints | slice
    values: Floats


def summed(function: Callable[[T], Floats], held: Held[T], method: SumMethod = DEFAULT_SUM) -> Floats:
    """The sum of `function` over the workers. Every method adds in worker order, so all give the same bits.

    N-to-1 sends each vector to the driver. In N-to-N, worker `i` of `n` adds up every `n`th place from `i` on.
    """
    backend, sparse = held.backend, method.startswith("sparse")
    if method.endswith("n-to-1"):
        return _added(backend.collect(lambda own: _encoded(function(own), sparse), held))
    dealt = backend.exchange(backend.map(partial(_dealt, function, backend.workers, sparse), held))
    shares = backend.collect(lambda parts: _encoded(_added(parts), sparse), dealt)
    total = np.zeros(sum(share.size for share in shares))
    for number, share in enumerate(shares):
        total[number :: len(shares)][share.places] = share.values
    return total


def _dealt(function: Callable[[T], Floats], workers: int, sparse: bool, own: T) -> list[_Vector]:
    vector = function(own)
    return [_encoded(vector[number::workers], sparse) for number in range(workers)]


def _encoded(vector: Floats, sparse: bool) -> _Vector:
    places = np.flatnonzero(vector).astype(np.int32) if sparse else slice(None)
    return _Vector(len(vector), places, vector[places])


def _added(vectors: Sequence[_Vector]) -> Floats:
    total = np.zeros(vectors[0].size)
    for vector in vectors:
        total[vector.places] += vector.values
    return total
