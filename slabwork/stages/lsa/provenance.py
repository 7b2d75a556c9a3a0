"""Where each document came from, and a fingerprint of its text. A model keeps these, and no text."""

import os
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from slabwork.dsl import Stage
from slabwork.dsl.running import Report, Step, run_steps
from slabwork.slabs import Batch, Slab
from slabwork.slabs.arrays import Rows, bounds_of, owners
from slabwork.stages.ingest import Origin, reread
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
        here, bounds = os.path.join(os.getcwd(), ""), origins.table.bounds
        found = origins.table.strings("location").tolist()
        # Three characters tell whether a path is absolute, on any system.
        prefixes = {start: "" if os.path.isabs(start) else here for start in {location[:3] for location in found}}
        for number, location in zip(owners(bounds).tolist(), found, strict=True):
            locations[number] = prefixes[location[:3]] + location.removeprefix("./")
    return Marks(Names.of(locations), np.fromiter(map(fingerprint, batch.contents()), np.uint64, len(batch)))


def in_input_order(shares: Sequence[tuple[Rows, Sequence[Marks]]], documents: int) -> Marks:
    """Joins each worker's batches, given where their documents stood in the input."""
    batches = [
        (places[first:last], own)
        for places, share in shares
        for (first, last), own in zip(pairwise(bounds_of([len(own.locations) for own in share])), share, strict=True)
    ]
    if not batches:
        return Marks(Names.of([""] * documents), np.full(documents, UNKNOWN, np.uint64))
    batches.sort(key=lambda batch: batch[0][0])
    places = np.concatenate([places for places, _ in batches])
    locations = Names.concatenate([own.locations for _, own in batches])
    fingerprints = np.concatenate([own.fingerprints for _, own in batches])
    if (places[:-1] < places[1:]).all():
        return Marks(locations, fingerprints)
    order = np.argsort(places)
    return Marks(locations.take(order), fingerprints[order])


def texts_again(
    stages: Sequence[Stage], text_fields: Sequence[str], locations: Sequence[str], fingerprints: Sequence[int]
) -> list[str | None]:
    """Reads documents through `stages`. One that is gone, or whose text is not what it was, is None."""
    texts: list[str | None] = [None] * len(locations)
    for text_field in text_fields:
        wanted = [number for number, text in enumerate(texts) if text is None and locations[number]]
        slabs = reread([locations[number] for number in wanted], text_field=text_field)
        found = {number: slab for number, slab in zip(wanted, slabs, strict=True) if slab is not None}
        steps = [Step(stage, skip_errors=True) for stage in stages]
        batch, numbers = run_steps(steps, Batch.of(found.values()), list(found), Report())
        for number, text in zip(numbers, batch.contents(), strict=True):
            if isinstance(text, str) and fingerprint(text) == fingerprints[number]:
                texts[number] = text
    return texts
