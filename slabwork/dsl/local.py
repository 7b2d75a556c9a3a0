"""The default backend: threads, which use every core because kernels release the GIL."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import reduce
from itertools import cycle
from queue import SimpleQueue
from typing import Any, Generic, Self, TypeVar, cast
from weakref import WeakSet

from slabwork.dsl.backend import Held
from slabwork.dsl.worker import Cancelled, worker
from slabwork.errors import SlabworkError

T = TypeVar("T")
R = TypeVar("R")

_AHEAD = 2  # Items under way for each worker.
_END = object()


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Values(Generic[T]):
    def __init__(self, backend: "Local", values: Sequence[T]) -> None:
        self.backend = backend
        self.values = values

    def _value_type(self) -> T:
        raise NotImplementedError


class Local:
    """Runs on `workers` threads of this process: by default, one for each core."""

    def __init__(self, workers: int | None = None) -> None:
        if workers is not None and workers < 1:
            raise ValueError(f"A backend needs at least one worker, not {workers}.")
        self.workers = workers or available_cores()
        # A pool for each worker keeps its values and resources on one thread. Threads start on first use.
        self._threads = [ThreadPoolExecutor(1, "slabwork") for _ in range(self.workers)]
        self._held: WeakSet[_Values[Any]] = WeakSet()
        self._stops: WeakSet[threading.Event] = WeakSet()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for stop in self._stops:
            stop.set()
        threads, self._threads = self._threads, []
        closing = [thread.submit(lambda: worker.resources.close()) for thread in threads]
        for held in self._held:
            held.values = ()
        for thread in threads:
            thread.shutdown()
        for closed in closing:
            closed.result()

    def stream(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        pending: deque[Future[R]] = deque()
        with self._job() as start:
            for number, item in zip(cycle(range(self.workers)), items):
                pending.append(start(number, function, item))
                if len(pending) >= _AHEAD * self.workers:
                    yield self._results([pending.popleft()])[0]
            while pending:
                yield self._results([pending.popleft()])[0]

    def consume(self, function: Callable[[Iterator[T]], R], items: Iterable[T]) -> Held[R]:
        queues: list[SimpleQueue[Any]] = [SimpleQueue() for _ in range(self.workers)]
        room = threading.Semaphore(_AHEAD * self.workers)

        def share(queue: SimpleQueue[Any]) -> Iterator[T]:
            while (item := queue.get()) is not _END:
                room.release()
                worker.check_cancelled()
                yield item
            worker.check_cancelled()

        def work(queue: SimpleQueue[Any]) -> R:
            result = function(own := share(queue))
            deque(own, maxlen=0)  # What the function left unread must still make room.
            return result

        try:
            with self._job() as start:
                tasks = [start(number, work, queue) for number, queue in enumerate(queues)]
                for task in tasks:
                    task.add_done_callback(lambda _: room.release())
                for queue, item in zip(cycle(queues), items):
                    room.acquire()
                    if any(task.done() for task in tasks):
                        break
                    queue.put(item)
                for queue in queues:
                    queue.put(_END)
                return self.scatter(self._results(tasks))
        finally:
            for queue in queues:
                queue.put(_END)

    def scatter(self, values: Sequence[T]) -> Held[T]:
        if len(values) != self.workers:
            raise ValueError(f"There are {self.workers} workers, but {len(values)} values.")
        held = _Values(self, values)
        self._held.add(held)
        return held

    def map(self, function: Callable[..., R], /, *held: Held[Any]) -> Held[R]:
        return self.scatter(self.collect(function, *held))

    def exchange(self, held: Held[Sequence[T]]) -> Held[list[T]]:
        return self.scatter([list(received) for received in zip(*self._values(held), strict=True)])

    def reduce(self, function: Callable[[T], R], combine: Callable[[R, R], R], held: Held[T]) -> R:
        return reduce(combine, self.collect(function, held))

    def collect(self, function: Callable[..., R], held: Held[Any], *others: Held[Any]) -> list[R]:
        shares = zip(*map(self._values, (held, *others)), strict=True)
        with self._job() as start:
            return self._results([start(number, function, *values) for number, values in enumerate(shares)])

    def _values(self, held: Held[T]) -> Sequence[T]:
        self._check_open()
        if held.backend is not self:
            raise SlabworkError("These values are held by another backend.")
        return cast("_Values[T]", held).values

    def _check_open(self) -> None:
        if not self._threads:
            raise SlabworkError("The backend is closed. Use corpora and their layers inside its `with` block.")

    def _results(self, tasks: Sequence[Future[R]]) -> list[R]:
        done = wait(tasks, return_when=FIRST_EXCEPTION).done
        for task in tasks:
            if task in done and (error := task.exception()):
                if isinstance(error, Cancelled):
                    self._check_open()
                raise error
        return [task.result() for task in tasks]

    @contextmanager
    def _job(self) -> Iterator[Callable[..., Future[Any]]]:
        """Starts tasks, which are told to stop once the caller leaves for any reason."""
        stop = threading.Event()
        self._stops.add(stop)

        def run(function: Callable[..., R], *arguments: Any) -> R:
            worker.stop = stop
            worker.check_cancelled()
            return function(*arguments)

        def start(number: int, function: Callable[..., R], *arguments: Any) -> Future[R]:
            self._check_open()
            return self._threads[number].submit(run, function, *arguments)

        try:
            yield start
        finally:
            stop.set()
