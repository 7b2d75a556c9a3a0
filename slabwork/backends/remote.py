"""The Backend protocol over workers that answer messages. A subclass only starts and ends them."""

import os
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import wait
from contextlib import contextmanager
from functools import partial
from typing import Any, Generic, TypeVar, cast

from slabwork.backends.crew import Crew, RemoteJob, numbers
from slabwork.backends.errors import BackendError
from slabwork.backends.links import Message, Say
from slabwork.backends.packets import Packet, pack, unpack
from slabwork.backends.station import Meeting, station
from slabwork.backends.usage import Usage
from slabwork.dsl.backend import Held, Peers
from slabwork.dsl.pool import CLOSED, FOREIGN, Job, Pool, available_cores, check_one_each, results
from slabwork.dsl.worker import worker
from slabwork.errors import SlabworkError

T = TypeVar("T")
R = TypeVar("R")

_SECONDS_TO_STOP = 2  # For a task that is no longer wanted, before its worker is ended with its resources open.


class _Key(Generic[T]):
    def __init__(self, backend: "Remote") -> None:
        self.backend, self.key = backend, next(numbers)
        backend._keys.add(self.key)
        # No message is sent from here: the collector can run in the middle of another.
        weakref.finalize(self, backend._unwanted.append, self.key)

    def _value_type(self) -> T:
        raise NotImplementedError


class Remote(Pool):
    def __init__(self, workers: int, crew: Crew, end: Callable[[bool], None]) -> None:
        """`end` is told whether workers may be stuck waiting for each other. It must not refer to the backend."""
        self.workers, self._crew = workers, crew
        self._end = end
        self._finalizer = weakref.finalize(self, end, False)
        self._jobs: set[RemoteJob] = set()
        self._keys: set[int] = set()
        self._unwanted: list[int] = []
        self._may_be_busy = False
        # Two calls that need every worker at once could each get some, and wait for ever for the rest.
        self._all_workers = threading.RLock()

    def close(self) -> None:
        try:
            if self._finalizer.alive and not self._crew.failure:
                self._close_resources()
        finally:
            self._finalizer()

    def consume(self, function: Callable[[Iterator[T]], R], items: Iterable[T], *, on_demand: bool = False) -> Held[R]:
        held = _Key[R](self)
        with self._all_workers:
            self._consume(partial(_keep, held.key, function), items, on_demand)
        return held

    def scatter(self, values: Sequence[T]) -> Held[T]:
        check_one_each(self.workers, values)
        held = _Key[T](self)
        with self._job(partial(_keep, held.key, _itself)) as job:
            results([job.start(number, value) for number, value in enumerate(values)])
        return held

    def map(self, function: Callable[..., R], /, *held: Held[Any]) -> Held[R]:
        mapped = _Key[R](self)
        self.collect(partial(_keep, mapped.key, function), *held)
        return mapped

    def exchange(self, held: Held[Sequence[T]]) -> Held[list[T]]:
        # Pickling can fail, so it is done before the workers meet.
        packets = self.map(partial(_packed, self.workers), held)
        received = _Key[list[Packet]](self)
        self._meet(partial(_keep, received.key, _swap), packets)
        del packets
        return self.map(_unpacked, received)

    def together(self, function: Callable[[T, Peers], R], held: Held[T]) -> list[R]:
        return self._meet(function, held)

    def collect(self, function: Callable[..., R], held: Held[Any], *others: Held[Any]) -> list[R]:
        keys = [self._key(each) for each in (held, *others)]
        return self._everywhere(partial(_on_values, function, keys))

    def usage(self) -> tuple[Usage, list[Usage]]:
        workers = self._everywhere(_usage)
        sent, self._crew.bytes_sent = self._crew.bytes_sent, 0
        return Usage.take(sent), workers

    def _everywhere(self, function: Callable[[], R]) -> list[R]:
        with self._job(function) as job:
            return results([job.start(number) for number in range(self.workers)])

    def _meet(self, function: Callable[[Any, Meeting], R], held: Held[Any]) -> list[R]:
        self._key(held)
        with self._all_workers:
            try:
                return self.collect(partial(_in_meeting, self.workers, function), held)
            except BaseException:
                if self._finalizer.detach():
                    self._end(True)
                raise

    def _key(self, held: Held[Any]) -> int:
        if held.backend is not self:
            raise SlabworkError(FOREIGN)
        return cast("_Key[Any]", held).key

    @contextmanager
    def _job(self, function: Callable[..., Any]) -> Iterator[Job]:
        if not self._finalizer.alive:
            raise SlabworkError(CLOSED)
        if dropped := [self._unwanted.pop() for _ in range(len(self._unwanted))]:
            self._keys.difference_update(dropped)
            for number in range(self.workers):
                self._crew.send(number, Message(Say.DROP, packet=pack(dropped)))
        self._jobs.add(job := RemoteJob(self._crew, function, self.workers))
        try:
            yield job
        except BaseException:
            self._may_be_busy = True
            if self._crew.failure:
                self._finalizer()
            raise
        finally:
            job.stop()
            self._jobs.discard(job)

    def _close_resources(self) -> None:
        idle: Sequence[int] = range(self.workers)
        if self._jobs or self._may_be_busy:
            for unfinished in list(self._jobs):
                unfinished.stop()
            with self._job(_itself) as job:
                answers = [job.start(number, None) for number in idle]
                wait(answers, _SECONDS_TO_STOP)
                idle = [number for number in idle if answers[number].done()]
        self._unwanted += self._keys
        if not self._crew.failure:
            with self._job(_close) as job:
                results([job.start(number) for number in idle])


def thread_limits(workers: int) -> dict[str, str]:
    """Variables that keep the numeric libraries of several workers on one machine from each taking every core."""
    if os.name != "posix":
        raise BackendError("This backend needs Linux or macOS. Use Local.")
    return {} if "OMP_NUM_THREADS" in os.environ else {"OMP_NUM_THREADS": str(max(1, available_cores() // workers))}


def _keep(key: int, function: Callable[..., object], *arguments: Any) -> None:
    station.values[key] = function(*arguments)


def _on_values(function: Callable[..., R], keys: Sequence[int]) -> R:
    return function(*[station.values[key] for key in keys])


def _in_meeting(workers: int, function: Callable[[T, Meeting], R], value: T) -> R:
    with station.meet(workers) as meeting:
        result = function(value, meeting)
        station.bytes_sent += meeting.bytes_sent
    return result


def _itself(value: T) -> T:
    return value


def _packed(workers: int, parts: Sequence[object]) -> list[Packet]:
    check_one_each(workers, parts)
    return [pack(part, to="peer") for part in parts]


def _swap(packets: Sequence[Packet], meeting: Meeting) -> list[Packet]:
    return meeting.exchange(packets)


def _unpacked(packets: Sequence[Packet]) -> list[Any]:
    return [unpack(packet) for packet in packets]


def _usage() -> Usage:
    sent, station.bytes_sent = station.bytes_sent, 0
    return Usage.take(sent)


def _close() -> None:
    worker.resources.close()
