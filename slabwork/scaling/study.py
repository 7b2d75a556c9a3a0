"""Repeats trials over numbers of workers and of documents."""

import logging
import os
import socket
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from statistics import mean, stdev
from typing import Any, Literal

from threadpoolctl import threadpool_limits

from slabwork import kernels, progress
from slabwork.backends import Backend, Local, Partitioning
from slabwork.dsl import Corpus, Stage
from slabwork.errors import InputError
from slabwork.scaling.trial import Cost, trial
from slabwork.slabs import Slab, SlabOf

Mode = Literal["strong", "weak"]
_log = logging.getLogger("slabwork")


@dataclass(frozen=True)
class Result:
    """One stage with one method, at one size. The lists have a figure for each worker."""

    mode: Mode
    size: int
    """The documents of the series. In weak scaling, only the most workers get them all."""
    workers: int
    cores: int
    documents: int
    stage: str
    method: str
    chosen: bool
    runs: int
    seconds: float
    standard_error: float | None
    speedup: float | None
    """In documents a second, against the fewest workers."""
    efficiency: float | None
    bytes_sent: list[int]
    peak_bytes: list[int]
    cpu_seconds: list[float]
    driver_bytes_sent: int | None
    driver_peak_bytes: int | None


@dataclass(frozen=True)
class _Point:
    workers: int
    cores: int
    documents: int
    costs: dict[tuple[str, str], list[Cost]]


def study(
    chain: Stage,
    corpus_on: Callable[[Backend], Slab[Corpus[Any]]],
    start: Callable[[int], Backend],
    *,
    workers: Sequence[int],
    documents: Sequence[int] = (),
    modes: Sequence[Mode] = ("strong", "weak"),
    runs: int = 3,
    partitionings: Sequence[Partitioning] = ("runs",),
    methods: bool = True,
) -> list[Result]:
    """Each point gets a new backend from `start`, and one run that is not counted, to load code and fill caches.

    Strong scaling keeps the first `documents` of the corpus (by default all). Weak scaling keeps each worker's share.
    """
    with Local(1) as lister:
        available = corpus_on(lister).content.listed()
    if not available:
        raise InputError("The corpus is empty: it has no documents.")
    if max(documents, default=0) > available:
        raise InputError(f"{max(documents):,} documents were asked for, but the input has {available:,}.")
    counts = sorted(set(workers))
    series = {
        (mode, size): [(count, size if mode == "strong" else max(1, size * count // counts[-1])) for count in counts]
        for mode in (modes if len(counts) > 1 else modes[:1])
        for size in sorted(set(documents)) or [available]
    }

    def measured(count: int, size: int) -> _Point:
        with closing(start(count)) as backend:
            first, costs = SlabOf(corpus_on(backend).content.head(size)), dict[tuple[str, str], list[Cost]]()
            if (cores := _cores(backend)) < count:
                _log.warning(f"There are more workers ({count}) than cores ({cores}), so these times show no scaling.")
            _always_compile()
            backend.collect(_always_compile, backend.scatter(range(count)))
            for run in range(runs + 1):
                progress.report(f"{count} workers, {size:,} documents", run, runs + 1)
                # The driver's BLAS would take every core, however few the workers.
                with progress.watching(lambda *_: None), threadpool_limits(min(count, cores), "blas"):
                    found = trial(chain, first, partitionings=partitionings, methods=methods)
                for cost in found if run else ():
                    costs.setdefault((cost.stage, cost.method), []).append(cost)
        return _Point(count, cores, size, costs)

    points = {pair: measured(*pair) for pair in sorted({pair for pairs in series.values() for pair in pairs})}
    return [
        _result(mode, size, points[pair], points[pairs[0]], key)
        for (mode, size), pairs in series.items()
        for key in points[pairs[-1]].costs
        for pair in pairs
        if key in points[pair].costs
    ]


def _always_compile(_: object = None) -> None:
    """Or a kernel could be interpreted in the first run, and loaded in the middle of one that counts."""
    kernels.patience_seconds = 0


def _cores(backend: Backend) -> int:
    def own(_: object) -> set[tuple[str, int]]:
        usable = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(os.cpu_count() or 1)
        return {(socket.gethostname(), core) for core in usable}

    return len({core for cores in backend.collect(own, backend.scatter(range(backend.workers))) for core in cores})


def _result(mode: Mode, size: int, point: _Point, base: _Point, key: tuple[str, str]) -> Result:
    costs = point.costs[key]
    seconds = mean(times := [cost.seconds for cost in costs])
    error = stdev(times) / len(times) ** 0.5 if len(times) > 1 else None
    speedup = efficiency = None
    if key in base.costs and seconds:
        speedup = mean(cost.seconds for cost in base.costs[key]) / seconds * point.documents / base.documents
        efficiency = speedup * base.workers / point.workers
    by_worker = list(zip(*[cost.workers for cost in costs], strict=True))
    drivers = [cost.driver for cost in costs if cost.driver]
    return Result(
        mode, size, point.workers, point.cores, point.documents, *key, costs[0].chosen, len(costs), seconds, error,
        speedup, efficiency,
        bytes_sent=[round(mean(usage.bytes_sent for usage in own)) for own in by_worker],
        peak_bytes=[max(usage.peak_bytes for usage in own) for own in by_worker],
        cpu_seconds=[mean(usage.cpu_seconds for usage in own) for own in by_worker],
        driver_bytes_sent=round(mean(usage.bytes_sent for usage in drivers)) if drivers else None,
        driver_peak_bytes=max((usage.peak_bytes for usage in drivers), default=None),
    )  # fmt: skip
