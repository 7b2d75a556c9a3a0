"""Where each document came from, and a fingerprint of its text. A model keeps these, and no text."""

import os
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from slabwork.slabs import Batch, Slab
from slabwork.slabs.arrays import Rows, bounds_of
from slabwork.stages.ingest.annotations import Origin
from slabwork.stages.lsa.names import Names

UNKNOWN = 0
"""The fingerprint of a document whose text was never seen."""


class Marks(NamedTuple):
    locations: Names
    fingerprints: NDArray[np.uint64]


def fingerprint(text: str) -> int:
    return xxh3_64_intdigest(text.encode("utf-8", "surrogatepass"))


def marks(batch: Batch[Slab[str]]) -> Marks:
    locations = [""] * len(batch)
    if origins := batch.get(Origin):
        table, here = origins.table, os.path.join(os.getcwd(), "")
        found = table.strings("location").tolist()
        for number in np.flatnonzero(np.diff(table.bounds)).tolist():
            location = found[table.bounds.item(number)]
            locations[number] = location if os.path.isabs(location) else here + location.removeprefix("./")
    return Marks(Names.of(locations), np.fromiter(map(fingerprint, batch.contents()), np.uint64, len(batch)))


def in_input_order(shares: Sequence[tuple[Rows, Sequence[Marks]]], documents: int) -> Marks:
    """Joins each worker's batches, given where their documents stood. A batch is one stretch of the input."""
    batches = {
        places[first]: own
        for places, share in shares
        for first, own in zip(bounds_of([len(own.locations) for own in share]), share, strict=False)
    }
    if not batches:
        return Marks(Names.of([""] * documents), np.full(documents, UNKNOWN, np.uint64))
    locations, fingerprints = zip(*[batches[place] for place in sorted(batches)], strict=True)
    return Marks(Names.concatenate(locations), np.concatenate(fingerprints))
