"""Where a corpus's documents come from, and how they are cut into parcels for the workers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np

from slabwork.errors import PipelineError
from slabwork.slabs import Batch, SlabOf

# A larger parcel repeats fewer distinct strings; a smaller one needs less memory.
PARCEL_BYTES = 2 << 20
_BYTES_A_DOCUMENT = 512  # What even an empty document costs.


class Entry(Protocol):
    """A document that is listed, and perhaps not yet read."""

    @property
    def id(self) -> str: ...


class Loader(Protocol):
    def __call__(self, entries: Sequence[Any], /) -> tuple[Batch[Any], Mapping[int, Exception]]:
        """Runs on a worker. Gives the documents that could be read, and the errors of the others by position."""
        ...


class Source(Protocol):
    def entries(self) -> Iterable[Entry]:
        """Runs on the driver, afresh for each pass."""
        ...

    def size(self, entry: Any, /) -> int:
        """About how many bytes the document has."""
        ...

    @property
    def loader(self) -> Loader:
        """Travels to the workers without the source, which may be large."""
        ...


class Parcel(NamedTuple):
    places: Sequence[int]
    """Where each entry stands in the input."""
    entries: Sequence[Entry]


def parcels(source: Source, workers: int) -> Iterator[Parcel]:
    """Rounds of one parcel for each worker, about equal in bytes within a round."""
    pending: list[Entry] = []
    totals: list[int] = []
    total = dealt = 0
    size = source.size
    for entry in source.entries():
        pending.append(entry)
        totals.append(total := total + size(entry) + _BYTES_A_DOCUMENT)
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


def _load_slabs(slabs: Sequence[SlabOf[Any, Any]]) -> tuple[Batch[Any], Mapping[int, Exception]]:
    return Batch.of(slabs), {}


class InMemory:
    def __init__(self, slabs: Iterable[SlabOf[Any, Any]]) -> None:
        self._slabs = list(slabs)  # A corpus can be iterated again, and a generator cannot.
        if wrong := set(map(type, self._slabs)) - {SlabOf}:
            raise PipelineError(f"A corpus holds slabs, not {wrong.pop().__name__}. Wrap each document: Slab(...).")

    def entries(self) -> Iterator[Entry]:
        return iter(self._slabs)

    def size(self, slab: SlabOf[Any, Any]) -> int:
        return len(slab._content) if isinstance(slab._content, (str, bytes)) else 0

    @property
    def loader(self) -> Loader:
        return _load_slabs
