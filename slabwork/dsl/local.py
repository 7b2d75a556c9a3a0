"""The default backend: threads, which use every core because kernels release the GIL."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from queue import SimpleQueue
from typing import Any, Generic, TypeVar, cast
from weakref import WeakSet

from slabwork.dsl.backend import Held, Peers
from slabwork.dsl.pool import CLOSED, END, FOREIGN, Job, Pool, call_on_share, check_one_each, results, worker_count
from slabwork.dsl.thread_peers import ThreadPeers
from slabwork.dsl.worker import worker
from slabwork.errors import SlabworkError

T = TypeVar("T")
R = TypeVar("R")


class _Values(Generic[T]):
    def __init__(self, backend: "Local", values: Sequence[T]) -> None:
        self.backend = backend
        self.values = values

    def _value_type(self) -> T:
        raise NotImplementedError


class _Job:
    def __init__(self, backend: "Local", function: Callable[..., Any]) -> None:
        self._backend, self._function = backend, function
        self._stop = threading.Event()
        self._shares: list[SimpleQueue[Any]] = []

    def start(self, number: int, *arguments: Any) -> Future[Any]:
        return self._submit(number, self._function, *arguments)

    def feed(self, number: int, ask: Callable[[], None]) -> tuple[Future[Any], Callable[[Any], None]]:
        share = SimpleQueue[Any]()
        self._shares.append(share)
        return self._submit(number, call_on_share, self._function, share.get, ask), share.put

    def stop(self) -> None:
        self._stop.set()
        for share in self._shares:
            share.put(END)

    def _submit(self, number: int, function: Callable[..., R], *arguments: Any) -> Future[R]:
        def run() -> R:
            worker.stop = self._stop
            worker.check_cancelled()
            return function(*arguments)

        self._backend._check_open()
        return self._backend._threads[number].submit(run)


class Local(Pool):
    """Runs on `workers` threads of this process: by default, one for each core."""

    def __init__(self, workers: int | None = None) -> None:
        self.workers = worker_count(workers)
        # A pool for each worker keeps its values and resources on one thread. Threads start on first use.
        self._threads = [ThreadPoolExecutor(1, "slabwork") for _ in range(self.workers)]
        self._held: WeakSet[_Values[Any]] = WeakSet()
        self._jobs: set[_Job] = set()
        # Two calls that need every worker at once could each get some, and wait for ever for the rest.
        self._all_workers = threading.RLock()

    def close(self) -> None:
        for job in list(self._jobs):
            job.stop()
        threads, self._threads = self._threads, []
        closing = [thread.submit(lambda: worker.resources.close()) for thread in threads]
        for held in self._held:
            held.values = ()
        for thread in threads:
            thread.shutdown()
        for closed in closing:
            closed.result()

    def consume(self, function: Callable[[Iterator[T]], R], items: Iterable[T], *, on_demand: bool = False) -> Held[R]:
        with self._all_workers:
            return self.scatter(self._consume(function, items, on_demand))

    def scatter(self, values: Sequence[T]) -> Held[T]:
        check_one_each(self.workers, values)
        held = _Values(self, values)
        self._held.add(held)
        return held

    def map(self, function: Callable[..., R], /, *held: Held[Any]) -> Held[R]:
        return self.scatter(self.collect(function, *held))

    def exchange(self, held: Held[Sequence[T]]) -> Held[list[T]]:
        return self.scatter([list(received) for received in zip(*self._values(held), strict=True)])

    def collect(self, function: Callable[..., R], held: Held[Any], *others: Held[Any]) -> list[R]:
        shares = zip(*map(self._values, (held, *others)), strict=True)
        with self._job(function) as job:
            return results([job.start(number, *values) for number, values in enumerate(shares)])

    def together(self, function: Callable[[T, Peers], R], held: Held[T]) -> list[R]:
        barrier, shown = threading.Barrier(self.workers), dict[int, Any]()
        try:
            with self._all_workers, self._job(lambda context, *arguments: context.run(function, *arguments)) as job:
                # The caller's context goes along, so that its watcher sees the progress.
                shares = enumerate(self._values(held))
                return results([job.start(n, copy_context(), own, ThreadPeers(n, barrier, shown)) for n, own in shares])
        finally:
            barrier.abort()

    def _values(self, held: Held[T]) -> Sequence[T]:
        self._check_open()
        if held.backend is not self:
            raise SlabworkError(FOREIGN)
        return cast("_Values[T]", held).values

    def _check_open(self) -> None:
        if not self._threads:
            raise SlabworkError(CLOSED)

    @contextmanager
    def _job(self, function: Callable[..., Any]) -> Iterator[Job]:
        self._jobs.add(job := _Job(self, function))
        try:
            yield job
        finally:
            job.stop()
            self._jobs.discard(job)
