"""A sparse matrix whose rows are shared out among the workers."""

from functools import partial, reduce
from operator import add
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from slabwork.dsl import Held
from slabwork.slabs.arrays import Rows

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Floats: TypeAlias = NDArray[np.floating[Any]]
Matrix: TypeAlias = "csr_array[Any, tuple[int, int]]"


class Block(NamedTuple):
    """One worker's rows."""

    numbers: Rows
    """Which rows of the whole matrix these are, rising."""
    matrix: Matrix


def sparse(values: NDArray[Any], columns: NDArray[Any], bounds: NDArray[Any], width: int) -> Matrix:
    from scipy.sparse import csr_array

    index = np.int32 if len(values) < 2**31 else np.int64
    parts = values, columns.astype(index, copy=False), bounds.astype(index, copy=False)
    return csr_array(parts, shape=(len(bounds) - 1, width))


def transposed(blocks: Held[Block], height: int) -> Held[Block]:
    """The transpose of a matrix of `height` rows, with its rows dealt out in turn."""
    backend = blocks.backend
    return backend.map(_add_blocks, backend.exchange(backend.map(partial(_deal, height, backend.workers), blocks)))


def gathered_columns(blocks: Held[Block], height: int) -> Matrix:
    """The whole transpose, on the driver."""
    return blocks.backend.reduce(partial(_flip, height), add, blocks)


def _flip(height: int, block: Block) -> Matrix:
    columns = block.matrix.tocsc()
    return sparse(columns.data, block.numbers.astype(np.int32)[columns.indices], columns.indptr, height)


def _deal(height: int, workers: int, block: Block) -> list[Block]:
    flipped = _flip(height, block)
    shares = [np.arange(worker, flipped.shape[0], workers) for worker in range(workers)]
    return [Block(share, flipped[share]) for share in shares]


def _add_blocks(parts: list[Block]) -> Block:
    return Block(parts[0].numbers, reduce(add, [part.matrix for part in parts]))
