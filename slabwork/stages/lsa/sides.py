"""Turns the SVD into an eigenproblem along one side of the matrix. The other side is shared out."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from slabwork import progress
from slabwork.dsl import Held
from slabwork.slabs.arrays import Ints, Mask, Rows
from slabwork.stages.lsa.annotations import Dictionary, Solver
from slabwork.stages.lsa.blocks import Block, Floats, sparse, transposed
from slabwork.stages.lsa.gram import first_rows_times
from slabwork.stages.lsa.solvers import largest_pairs

COMMON_COUNT = 32
"""A term that occurs this often has its vector stored."""
_TERM_SIDE_ADVANTAGE = 1.3  # Its products are faster, since the rows of the frequent terms stay in cache.
_ACTIVITY = "Placing documents and terms"

Result = tuple[Floats, Floats, Floats]
"""The singular values, the documents' vectors and the common terms' vectors."""


@dataclass(frozen=True)
class DocumentSide:
    size: int
    common: int
    blocks: Held[Block]

    def factor(self, rank: int, solver: Solver) -> Result:
        squares, vectors = largest_pairs(self.blocks, self.size, rank, solver)
        progress.report(_ACTIVITY)
        values = np.sqrt(squares).astype(np.float32)
        term_vectors = first_rows_times(self.blocks, self.common, vectors) / values
        return np.sqrt(squares), np.multiply(vectors, values, order="C"), term_vectors


@dataclass(frozen=True)
class TermSide:
    size: int
    common: int
    blocks: Held[Block]
    documents: int

    def factor(self, rank: int, solver: Solver) -> Result:
        squares, vectors = largest_pairs(self.blocks, self.size, rank, solver)
        progress.report(_ACTIVITY)
        return np.sqrt(squares), first_rows_times(self.blocks, self.documents, vectors), vectors[: self.common].copy()


def shorter_side(rows: Held[Block], dictionary: Dictionary) -> DocumentSide | TermSide:
    """Terms that only one document has are merged into one for it, which changes no product of two documents."""
    backend, documents = rows.backend, len(dictionary.documents)
    common = dictionary.totals >= COMMON_COUNT
    private = (dictionary.document_frequencies == 1) & ~common
    shared = len(private) - int(private.sum())
    owners = np.sort(np.concatenate(backend.collect(partial(_owners, private), rows)))
    columns = np.where(private, -1, np.cumsum(~private) - 1).astype(np.int32)
    rows = backend.map(partial(_merged, columns, shared, owners), rows)
    if shared + len(owners) < _TERM_SIDE_ADVANTAGE * documents:
        return TermSide(shared + len(owners), int(common.sum()), rows, documents)
    return DocumentSide(documents, int(common.sum()), transposed(rows, documents))


def _owners(private: Mask, block: Block) -> Rows:
    entries = np.flatnonzero(private[block.matrix.indices])
    return block.numbers[np.unique(np.searchsorted(block.matrix.indptr, entries, "right") - 1)]


def _merged(new_columns: Ints, shared: int, owners: Rows, block: Block) -> Block:
    """A document's first private entry takes the length of them all, in place. The others stay, as zeros."""
    matrix = block.matrix
    values, columns = matrix.data, new_columns[matrix.indices]
    entries = np.flatnonzero(columns < 0)
    rows = np.searchsorted(matrix.indptr, entries, "right") - 1
    columns[entries] = shared + np.searchsorted(owners, block.numbers[rows])
    owning, firsts = np.unique(rows, return_index=True)
    lengths = np.sqrt(np.bincount(rows, values[entries].astype(np.float64) ** 2)[owning])
    values[entries] = 0
    values[entries[firsts]] = lengths
    return Block(block.numbers, sparse(values, columns, matrix.indptr, shared + len(owners)))
