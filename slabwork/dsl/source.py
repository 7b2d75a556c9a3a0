"""Where a corpus's documents come from, and how they are cut into parcels for the workers."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice, pairwise, starmap
from typing import Any, NamedTuple, Protocol

import numpy as np

from slabwork.dsl.backend import Backend
from slabwork.errors import PipelineError
from slabwork.slabs import Batch, SlabOf
from slabwork.slabs.arrays import Rows

# A larger parcel repeats fewer distinct strings; a smaller one needs less memory.
PARCEL_BYTES = 2 << 20
_FIRST_ROUNDS = 16  # One long stretch each would leave a small corpus uneven, since bytes only hint at the cost.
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


class Window(NamedTuple):
    """A stretch of the input that the driver holds while it deals it out."""

    first: int
    entries: Sequence[Entry]
    sizes: Rows


class Dealing(NamedTuple):
    """How a corpus is cut into parcels, and how they get to the workers."""

    cut: Callable[[Source, Backend, bool], Iterable[Parcel]]
    """Its last argument says that the results are streamed, and so must soon be back in input order."""
    on_demand: bool = False
    interleaved: bool = False
    """The parcels come in rounds of one for each worker, and only a whole round is a stretch of the input."""


def windows(source: Source, limit: int) -> Iterator[Window]:
    """Each but the last has at least `limit` bytes."""
    entries: list[Entry] = []
    sizes: list[int] = []
    room, first, size_of = limit, 0, source.size
    for entry in source.entries():
        entries.append(entry)
        sizes.append(size := size_of(entry) + _BYTES_A_DOCUMENT)
        if (room := room - size) <= 0:
            yield Window(first, entries, np.array(sizes))
            entries, sizes, room, first = [], [], limit, first + len(entries)
    if entries:
        yield Window(first, entries, np.array(sizes))


def even_runs(sizes: Rows, count: int) -> Iterator[slice]:
    """`count` runs, about equal in bytes. Some may be empty."""
    middles = np.cumsum(sizes) - sizes / 2
    return starmap(slice, pairwise(np.searchsorted(middles, np.linspace(0, sizes.sum(), count + 1)).tolist()))


def parcels(source: Source, at_a_time: int, limit: int, first_rounds: int = 1) -> Iterator[Parcel]:
    """Stretches of the input, of which `at_a_time` share `limit` bytes about equally.

    The first `limit` bytes are cut finer, into `first_rounds` times as many, or fewer if there are fewer bytes.
    """
    for first, entries, sizes in windows(source, limit):
        rounds = 1 if first else min(first_rounds, 1 + first_rounds * int(sizes.sum()) // limit)
        for run in even_runs(sizes, at_a_time * rounds):
            if run.start < run.stop:
                yield Parcel(range(first + run.start, first + run.stop), entries[run])


def _in_runs(source: Source, backend: Backend, streamed: bool) -> Iterator[Parcel]:
    rounds = _FIRST_ROUNDS if streamed and backend.workers > 1 else 1
    return parcels(source, backend.workers, backend.workers * PARCEL_BYTES, rounds)


IN_RUNS = Dealing(_in_runs)


class Head:
    """The first entries of another source."""

    def __init__(self, source: Source, count: int) -> None:
        self._source, self._count = source, count
        self.size, self.loader = source.size, source.loader

    def entries(self) -> Iterator[Entry]:
        return islice(self._source.entries(), self._count)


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
