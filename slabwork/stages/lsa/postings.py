"""The counts by term: the one copy of the matrix that a model keeps."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slabwork.kernels import kernel
from slabwork.slabs.arrays import Ints, Rows, bounds_of
from slabwork.stages.lsa.annotations import Counts
from slabwork.stages.lsa.blocks import Floats


class Postings(NamedTuple):
    """Term `t` is in the documents, with the counts, from `bounds[t]` up to `bounds[t + 1]`."""

    bounds: Rows
    documents: Ints
    counts: NDArray[Any]
    document_sizes: Floats
    """Each document's sum of counts."""


def postings_of(counts: Counts) -> Postings:
    """Copies the workers' rows straight to their places, in the narrowest type that holds them."""
    blocks = counts.blocks.backend.collect(lambda block: block, counts.blocks)
    bounds = bounds_of(counts.dictionary.document_frequencies)
    kind = np.result_type(*[narrowest(matrix.data) for _, matrix in blocks])
    sizes = np.zeros(len(counts.dictionary.documents), np.float32)
    postings = Postings(bounds, np.empty(bounds[-1], np.int32), np.empty(bounds[-1], kind), sizes)
    stretches = [
        (int(numbers[first]), matrix, first, last)
        for numbers, matrix in blocks
        for first, last in pairwise([*np.flatnonzero(np.diff(numbers, prepend=-2) != 1).tolist(), len(numbers)])
    ]
    free = bounds[:-1].copy()
    for document, matrix, first, last in sorted(stretches, key=lambda stretch: stretch[0]):
        _post(matrix.indices, matrix.data, matrix.indptr[first : last + 1], document, free, *postings[1:])
    return postings


def narrowest(counts: NDArray[Any]) -> np.dtype[Any]:
    return np.dtype(np.float32) if counts.dtype.kind == "f" else np.min_scalar_type(counts.max(initial=0))


@kernel
def _post(
    terms: Ints, counts: NDArray[Any], bounds: Ints, first: int, free: Rows,
    posted_documents: Ints, posted_counts: NDArray[Any], sizes: Floats,
) -> None:  # fmt: skip
    for row in range(len(bounds) - 1):
        size = 0.0
        for entry in range(np.uint64(bounds[row]), np.uint64(bounds[row + 1])):
            term = np.uint64(terms[entry])
            place = np.uint64(free[term])
            free[term] += 1
            posted_documents[place], posted_counts[place] = first + row, counts[entry]
            size += counts[entry]
        sizes[first + row] = size
