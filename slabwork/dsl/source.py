"""Where a corpus's documents come from, and how they are cut into parcels for the workers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np

from slabwork.errors import PipelineError
from slabwork.slabs import Batch, SlabOf

# A larger parcel repeats fewer distinct strings; a smaller one needs less memory.
PARCEL_BYTES = 4 << 20
_BYTES_A_DOCUMENT = 512  # What even an empty document costs.


class Entry(Protocol):
    """A document that is listed, and perhaps not yet read."""

    @property
    def id(self) -> str: ...
    @property
    def size(self) -> int: ...


class Loader(Protocol):
    def __call__(self, entries: Sequence[Any], /) -> tuple[Batch[Any], Mapping[int, Exception]]:
        """Runs on a worker. Gives the documents that could be read, and the errors of the others by position."""
        ...


class Source(Protocol):
    def entries(self) -> Iterable[Entry]:
        """Runs on the driver, afresh for each pass."""
        ...

    @property
    def loader(self) -> Loader:
        """Travels to the workers without the source, which may be large."""
        ...


class Parcel(NamedTuple):
    places: Sequence[int]
    """Where each entry stands in the input."""
    entries: Sequence[Entry]


def parcels(entries: Iterable[Entry], workers: int) -> Iterator[Parcel]:
    """Rounds of one parcel for each worker, about equal in bytes within a round."""
    pending: list[Entry] = []
    totals: list[int] = []
    total = dealt = 0
    for entry in entries:
        pending.append(entry)
        totals.append(total := total + entry.size + _BYTES_A_DOCUMENT)
        if total >= workers * PARCEL_BYTES:
            yield from _cut(pending, totals, dealt, workers)
            pending, totals, total, dealt = [], [], 0, dealt + len(pending)
    if pending:
        yield from _cut(pending, totals, dealt, workers)


def _cut(entries: Sequence[Entry], totals: Sequence[int], first_place: int, workers: int) -> Iterator[Parcel]:
    middles = (np.array(totals) + np.array([0, *totals[:-1]])) / 2
    cuts = np.searchsorted(middles, np.linspace(0, totals[-1], workers + 1)).tolist()
    for first, last in pairwise(cuts):
        if first < last:
            yield Parcel(range(first_place + first, first_place + last), entries[first:last])


class _SlabEntry(NamedTuple):
    id: str
    size: int
    slab: SlabOf[Any, Any]


def _load_slabs(entries: Sequence[_SlabEntry]) -> tuple[Batch[Any], Mapping[int, Exception]]:
    return Batch.of([entry.slab for entry in entries]), {}


class InMemory:
    def __init__(self, slabs: Iterable[SlabOf[Any, Any]]) -> None:
        self._slabs = list(slabs)  # A corpus can be iterated again, and a generator cannot.
        if wrong := set(map(type, self._slabs)) - {SlabOf}:
            raise PipelineError(f"A corpus holds slabs, not {wrong.pop().__name__}. Wrap each document: Slab(...).")

    def entries(self) -> Iterator[Entry]:
        for slab in self._slabs:
            content = slab.content
            yield _SlabEntry(slab.id, len(content) if isinstance(content, str | bytes) else 0, slab)

    @property
    def loader(self) -> Loader:
        return _load_slabs
