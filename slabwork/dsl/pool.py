"""How items are dealt to workers that each run one task at a time. Threads, processes and ranks all share it."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, FIRST_EXCEPTION, Future, wait
from contextlib import AbstractContextManager
from functools import partial, reduce
from itertools import cycle
from queue import SimpleQueue
from typing import Any, Protocol, Self, TypeVar

from slabwork.dsl.backend import Held
from slabwork.dsl.worker import Cancelled, worker
from slabwork.errors import SlabworkError

T = TypeVar("T")
R = TypeVar("R")

CLOSED = "The backend is closed. Use corpora and their layers inside its `with` block."
FOREIGN = "These values are held by another backend."
END = object()
"""Follows the last item of a worker's share."""

_AHEAD = 2  # Items under way for each worker.
_AHEAD_ON_DEMAND = 32  # These are small, and the others must be able to pass a slow one.
_SECONDS_FOR_EARLIER_ITEMS = 2


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def worker_count(workers: int | None, default: int | None = None) -> int:
    if workers is not None and workers < 1:
        raise ValueError(f"A backend needs at least one worker, not {workers}.")
    return workers or default or available_cores()


def check_one_each(workers: int, values: Sequence[object]) -> None:
    if len(values) != workers:
        raise ValueError(f"There are {workers} workers, but {len(values)} values.")


class Job(Protocol):
    """Calls of one function, which are told to stop once the caller leaves for any reason."""

    def start(self, number: int, *arguments: Any) -> Future[Any]: ...

    def feed(self, number: int, ask: Callable[[], None]) -> tuple[Future[Any], Callable[[Any], None]]:
        """Starts `call_on_share`. Also gives the way to hand it an item."""
        ...


def call_on_share(function: Callable[[Iterator[Any]], R], take: Callable[[], Any], ask: Callable[[], None]) -> R:
    """A worker's side of `consume`."""

    def share() -> Iterator[Any]:
        while True:
            ask()
            item = take()
            worker.check_cancelled()
            if item is END:
                return
            yield item

    result = function(own := share())
    deque(own, maxlen=0)  # What the function left unread must still make room.
    return result


class Pool:
    workers: int

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        raise NotImplementedError

    def collect(self, function: Callable[..., R], held: Held[Any], *others: Held[Any]) -> list[R]:
        raise NotImplementedError

    def _job(self, function: Callable[..., Any]) -> AbstractContextManager[Job]:
        raise NotImplementedError

    def reduce(self, function: Callable[[T], R], combine: Callable[[R, R], R], held: Held[T]) -> R:
        return reduce(combine, self.collect(function, held))

    def stream(self, function: Callable[[T], R], items: Iterable[T], *, on_demand: bool = False) -> Iterator[R]:
        pending: deque[Future[R]] = deque()
        idle: SimpleQueue[int] = SimpleQueue()
        for number in range(self.workers):
            idle.put(number)
        most = (_AHEAD_ON_DEMAND if on_demand else _AHEAD) * self.workers
        with self._job(function) as job:
            for turn, item in zip(cycle(range(self.workers)), items):
                number = idle.get() if on_demand else turn
                pending.append(job.start(number, item))
                if on_demand:
                    pending[-1].add_done_callback(partial(_announce, idle, number))
                while pending and (len(pending) >= most or pending[0].done() or any(map(_has_failed, pending))):
                    yield _oldest(pending)
            while pending:
                yield _oldest(pending)

    def _consume(self, function: Callable[[Iterator[T]], R], items: Iterable[T], on_demand: bool) -> list[R]:
        asking: SimpleQueue[int | None] = SimpleQueue()
        for number in range(0 if on_demand else (_AHEAD - 1) * self.workers):
            asking.put(number)
        with self._job(function) as job:
            tasks, givers = zip(*[job.feed(n, partial(asking.put, n)) for n in range(self.workers)], strict=True)
            for task in tasks:
                task.add_done_callback(partial(_announce, asking, None))
            for turn, item in zip(cycle(range(self.workers)), items):
                if (asker := asking.get()) is None:  # A task that ends before its share does has failed.
                    break
                givers[asker if on_demand else turn](item)
            for give in givers:
                give(END)
            return results(tasks)


def results(tasks: Sequence[Future[R]]) -> list[R]:
    """Raises as soon as any of them fails."""
    done = wait(tasks, return_when=FIRST_EXCEPTION).done
    for task in tasks:
        if task in done and (error := task.exception()):
            raise SlabworkError(CLOSED) if isinstance(error, Cancelled) else error
    return [task.result() for task in tasks]


def _oldest(pending: deque[Future[R]]) -> R:
    """Errors come in input order, unless an earlier item would hold one up for long."""
    while not pending[0].done():
        running = [task for task in pending if not task.done()]
        if failed := list(filter(_has_failed, pending)):
            if not wait([pending[0]], _SECONDS_FOR_EARLIER_ITEMS).done:
                results(failed)
        elif pending[0] in running:
            wait(running, return_when=FIRST_COMPLETED)
    return results([pending.popleft()])[0]


def _has_failed(task: Future[Any]) -> bool:
    return task.done() and task.exception() is not None


def _announce(queue: SimpleQueue[T], value: T, _: object) -> None:
    queue.put(value)
