"""A user's own matrix of counts, as the start of a chain."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from slabwork.dsl import Backend, Local
from slabwork.errors import InputError
from slabwork.slabs import Packed, Slab
from slabwork.stages.lsa.annotations import Counts, Dictionary
from slabwork.stages.lsa.blocks import Block, sparse
from slabwork.stages.lsa.tally import tally


def from_matrix(
    matrix: Any,
    *,
    terms: Sequence[str] | None = None,
    documents: Sequence[str] | None = None,
    backend: Backend | None = None,
) -> Slab[None, Dictionary, Counts]:
    """Documents by terms, sparse or dense, ready for a weighting. Rows and columns are named "0", "1"… by default.

    As in any dictionary, the terms are put in order of falling count, and those that no document has are left out.
    """
    from scipy.sparse import csr_array

    counts = csr_array(matrix, dtype=np.float32, copy=True)
    if counts.ndim != 2:
        raise InputError(f"The matrix must be documents by terms, but has the shape {counts.shape}.")
    counts.sum_duplicates()
    counts.eliminate_zeros()
    if not counts.nnz:
        raise InputError("The matrix is empty: it has no count above zero.")
    if not (np.isfinite(counts.data) & (counts.data > 0)).all():
        raise InputError("The matrix must hold counts, but has a value that is negative, infinite or NaN.")
    ids, names = _named(documents, counts.shape[0], "documents"), Packed.of(_named(terms, counts.shape[1], "terms"))
    totals, frequencies = np.bincount(counts.indices, counts.data), np.bincount(counts.indices)
    present = np.flatnonzero(frequencies)
    by_name = present[names.take(present).order()]
    kept = by_name[np.argsort(-totals[by_name], kind="stable")]
    columns = np.empty(len(totals), np.int32)
    columns[kept] = np.arange(len(kept))
    counts = sparse(counts.data, columns[counts.indices], counts.indptr, len(kept))

    backend = backend or Local()
    cuts = [*np.searchsorted(counts.indptr, np.linspace(0, counts.nnz, backend.workers + 1)[:-1]).tolist(), len(ids)]
    blocks = backend.scatter([Block(np.arange(first, last), counts[first:last]) for first, last in pairwise(cuts)])
    no_text = backend.scatter([tally(iter(()))] * backend.workers)
    # Totals stay fractional where the counts are.
    own_totals: Any = totals[kept]
    dictionary = Dictionary(names.take(kept), ids, own_totals, frequencies[kept], np.arange(len(ids)), no_text)
    return Slab[None](None).add(Dictionary, [dictionary]).add(Counts, [Counts(dictionary, blocks)])


def _named(names: Sequence[str] | None, count: int, what: str) -> tuple[str, ...]:
    named = tuple(map(str, range(count) if names is None else names))
    if len(named) != count:
        raise InputError(f"The matrix has {count} {what}, but {len(named)} are named. Its rows must be the documents.")
    if len(set(named)) < count:
        raise InputError(f"Two {what} have the same name.")
    return named
