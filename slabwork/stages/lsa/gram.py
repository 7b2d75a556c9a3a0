"""Products of a shared-out sparse matrix `A` with dense blocks of vectors."""

from collections.abc import Sequence
from functools import partial
from operator import iadd
from typing import Any, Protocol

import numpy as np
from numpy.typing import DTypeLike, NDArray

from slabwork.dsl import Held
from slabwork.dsl.backend import Peers
from slabwork.kernels import inlined, native
from slabwork.slabs.arrays import Ints
from slabwork.stages.lsa import lanes
from slabwork.stages.lsa.blocks import Block, Floats

WIDTH = 32
"""The most vectors in one product: a row of them is two cache lines."""
_LOOK_AHEAD = 16
_ALIGNMENT = 64


def aligned(rows: int, width: int, dtype: DTypeLike) -> Floats:
    """Zeros whose rows do not straddle more cache lines than they must."""
    size = rows * width * np.dtype(dtype).itemsize
    memory = np.zeros(size + _ALIGNMENT, np.uint8)
    start = -memory.ctypes.data % _ALIGNMENT
    return memory[start : start + size].view(dtype).reshape(rows, width)


class Gram(Protocol):
    """`AᵀA`, never formed. Its vectors are split into `parts`, and the caller has the rows of part `number`."""

    size: int
    parts: int
    number: int

    def times(self, vectors: Floats) -> Floats:
        """The product with an `aligned` array. The next product may overwrite the result."""
        ...

    def sum(self, values: Floats) -> None:
        """Over the parts, in place."""
        ...


class SummedGram:
    """On the driver, with whole vectors: each product is one map and one sum over the workers."""

    parts, number = 1, 0

    def __init__(self, blocks: Held[Block], size: int, width: int, dtype: DTypeLike) -> None:
        self.size = size
        self._shares = blocks.backend.map(partial(_Share, width, dtype), blocks)

    def times(self, vectors: Floats) -> Floats:
        return self._shares.backend.reduce(partial(_Share.times, vectors=vectors), iadd, self._shares)

    def sum(self, values: Floats) -> None:
        pass


class SplitGram:
    """On each worker, with its own rows of the vectors. Only the block that is being multiplied is ever whole."""

    def __init__(self, block: Block, peers: Peers, bounds: Sequence[int], dtype: DTypeLike) -> None:
        self.size, self.parts, self.number = bounds[-1], len(bounds) - 1, peers.number
        self._share, self._peers, self._bounds = _Share(WIDTH, dtype, block), peers, bounds
        self._whole = aligned(self.size, WIDTH, dtype)

    def times(self, vectors: Floats) -> Floats:
        self._whole[self._bounds[self.number] : self._bounds[self.number + 1]] = vectors
        self._peers.share_rows(self._whole, self._bounds)
        return self._peers.sum_rows(self._share.times(self._whole), self._bounds)

    def sum(self, values: Floats) -> None:
        self._peers.sum(values)


class _Share:
    """One worker's term of the sum, and the memory for it."""

    def __init__(self, width: int, dtype: DTypeLike, block: Block) -> None:
        self._block, self._product = block, aligned(block.matrix.shape[1], width, dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Share, (self._product.shape[1], self._product.dtype, self._block)

    def times(self, vectors: Floats) -> Floats:
        matrix, product = self._block.matrix, self._product
        product.fill(0)
        native(_gram_product)(matrix.indptr, matrix.indices, matrix.data, vectors, product, (0,) * vectors.shape[1])
        return product


def first_rows_times(blocks: Held[Block], rows: int, vectors: Floats) -> Floats:
    """`A[:rows] @ vectors`."""
    product = np.empty((rows, vectors.shape[1]), np.float32)
    part = aligned(len(vectors), WIDTH, np.float32)
    for first in range(0, vectors.shape[1], WIDTH):
        width = min(WIDTH, vectors.shape[1] - first)
        part[:, :width] = vectors[:, first : first + width]
        for numbers, own in blocks.backend.collect(partial(_own_rows_times, rows, part), blocks):
            product[numbers, first : first + width] = own[:, :width]
    return product


def _own_rows_times(rows: int, vectors: Floats, block: Block) -> tuple[NDArray[Any], Floats]:
    numbers, matrix = block.numbers[block.numbers < rows], block.matrix
    product = np.empty((len(numbers), WIDTH), np.float32)
    native(_row_products)(matrix.indptr, matrix.indices, matrix.data, vectors, product, (0,) * WIDTH)
    return numbers, product


@inlined
def _row_times(first: int, last: int, columns: Ints, values: Floats, vectors: Floats, also: Floats, width: Any) -> Any:
    """One sparse row times the vectors. It fetches the same rows of `also`, which the caller will need next."""
    total = lanes.zeros(vectors, width)
    for entry in range(np.uint64(first), np.uint64(last)):
        coming = columns[np.uint64(np.minimum(np.int64(entry) + _LOOK_AHEAD, len(columns) - 1))]
        lanes.prefetch(total, vectors, coming)
        lanes.prefetch(total, also, coming)
        total = lanes.add_scaled(total, values[entry], lanes.load(total, vectors, columns[entry]))
    return total


def _gram_product(bounds: Ints, columns: Ints, values: Floats, vectors: Floats, product: Floats, width: Any) -> None:
    for row in range(len(bounds) - 1):
        total = _row_times(bounds[row], bounds[row + 1], columns, values, vectors, product, width)
        for entry in range(np.uint64(bounds[row]), np.uint64(bounds[row + 1])):
            so_far = lanes.load(total, product, columns[entry])
            lanes.store(lanes.add_scaled(so_far, values[entry], total), product, columns[entry])


def _row_products(bounds: Ints, columns: Ints, values: Floats, vectors: Floats, product: Floats, width: Any) -> None:
    for row in range(len(product)):
        lanes.store(_row_times(bounds[row], bounds[row + 1], columns, values, vectors, vectors, width), product, row)
