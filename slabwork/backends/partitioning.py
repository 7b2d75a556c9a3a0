"""Which worker gets which documents. The choice changes how even the load is, and never a result."""

import heapq
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np

from slabwork.dsl import Backend, Corpus
from slabwork.dsl.source import IN_RUNS, PARCEL_BYTES, Dealing, Parcel, Source, Window, even_runs, parcels, windows
from slabwork.errors import InputError
from slabwork.slabs import Slab, SlabOf
from slabwork.slabs.arrays import Rows

S = TypeVar("S", bound=SlabOf[Any, Any])
Partitioning: TypeAlias = Literal["runs", "documents", "bytes", "bytes-everywhere", "on-demand"]

_PLANNED_BYTES = 256 << 20  # Entries can hold their text, so the driver plans for only so much at a time.
_SMALL_PARCELS = 32  # For each worker in a window, on demand.
_SMALL_PARCEL_BYTES = PARCEL_BYTES // 8


def partitioned(documents: Slab[Corpus[S]], by: Partitioning) -> Slab[Corpus[S]]:
    """The same corpus, shared out in another way.

    - `runs`, the default: stretches of the input that are equal in bytes, dealt in turn.
    - `documents`: round robin.
    - `bytes`: the largest document first, into the lightest bucket. The driver reads each size once.
    - `bytes-everywhere`: the same buckets, with every worker reading every size. A baseline for studies.
    - `on-demand`: an idle worker takes the next small batch. For costs that size does not predict, as in OCR.
    """
    if by not in _DEALINGS:
        raise ValueError(f"A corpus is partitioned by one of {', '.join(_DEALINGS)}, not {by!r}.")
    return SlabOf(documents.content.dealt(_DEALINGS[by]))


def _by_documents(source: Source, backend: Backend, _: bool) -> Iterator[Parcel]:
    def in_turn(window: Window) -> Rows:
        return np.arange(window.first, window.first + len(window.entries)) % backend.workers

    return _rounds(source, backend.workers, True, in_turn)


def _by_bytes(source: Source, backend: Backend, streamed: bool) -> Iterator[Parcel]:
    return _rounds(source, backend.workers, streamed, _Buckets(backend.workers).fill)


def _by_bytes_everywhere(source: Source, backend: Backend, streamed: bool) -> Iterator[Parcel]:
    workers = backend.workers
    shares = backend.collect(partial(_own_places, source, workers, streamed), backend.scatter(range(workers)))
    owners = np.zeros(sum(map(len, shares)), np.int64)
    if not np.array_equal(np.sort(np.concatenate(shares)), np.arange(len(owners))):
        raise InputError("The workers do not all see the same files. Put the input where all can read it.")
    for number, places in enumerate(shares):
        owners[places] = number

    def as_planned(window: Window) -> Rows:
        if window.first + len(window.entries) > len(owners):
            raise InputError("The workers see fewer files than the driver. Put the input where all can read it.")
        return owners[window.first : window.first + len(window.entries)]

    return _rounds(source, workers, streamed, as_planned)


def _own_places(source: Source, workers: int, streamed: bool, number: int) -> Rows:
    owners = map(_Buckets(workers).fill, windows(source, _window_bytes(workers, streamed)))
    return np.flatnonzero(np.concatenate([np.empty(0, np.int64), *owners]) == number)


def _on_demand(source: Source, backend: Backend, _: bool) -> Iterator[Parcel]:
    count = _SMALL_PARCELS * backend.workers
    return parcels(source, count, count * _SMALL_PARCEL_BYTES)


class _Buckets:
    """Their loads carry over from one window to the next."""

    def __init__(self, workers: int) -> None:
        self._loads = [(0, number) for number in range(workers)]

    def fill(self, window: Window) -> Rows:
        order = np.argsort(-window.sizes, kind="stable")
        chosen = []
        for size in window.sizes[order].tolist():
            load, number = self._loads[0]
            heapq.heapreplace(self._loads, (load + size, number))
            chosen.append(number)
        owners = np.empty_like(order)
        owners[order] = chosen
        return owners


def _window_bytes(workers: int, streamed: bool) -> int:
    return workers * PARCEL_BYTES if streamed else max(workers * PARCEL_BYTES, _PLANNED_BYTES)


def _rounds(source: Source, workers: int, streamed: bool, assign: Callable[[Window], Rows]) -> Iterator[Parcel]:
    """Parcels are dealt in turn, so each round has one for every worker, though it be empty."""
    for window in windows(source, _window_bytes(workers, streamed)):
        owners = assign(window)
        ends = np.cumsum(np.bincount(owners, minlength=workers))
        shares = np.split(np.argsort(owners, kind="stable"), ends[:-1])
        rounds = 1 if streamed else -(-int(window.sizes.sum()) // (workers * PARCEL_BYTES))
        for runs in zip(*[even_runs(window.sizes[share], rounds) for share in shares], strict=True):
            for share, run in zip(shares, runs, strict=True):
                yield Parcel((window.first + share[run]).tolist(), [window.entries[n] for n in share[run].tolist()])


_DEALINGS: dict[Partitioning, Dealing] = {
    "runs": IN_RUNS,
    "documents": Dealing(_by_documents, interleaved=True),
    "bytes": Dealing(_by_bytes, interleaved=True),
    "bytes-everywhere": Dealing(_by_bytes_everywhere, interleaved=True),
    "on-demand": Dealing(_on_demand, on_demand=True),
}
