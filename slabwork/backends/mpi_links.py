"""Messages and sums over MPI. Waiting sleeps, where MPI's own would spin on a core that a worker needs."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from itertools import pairwise
from time import perf_counter, sleep
from typing import Any, NamedTuple, TypeVar

import numpy as np
from mpi4py import MPI
from mpi4py.util import pkl5
from numpy.typing import NDArray

from slabwork.backends.links import Message
from slabwork.backends.packets import Packet, size_of
from slabwork.dsl.worker import worker

T = TypeVar("T")

_LONGEST_SLEEP = 0.004
_SECONDS_OF_EAGERNESS = 0.002
_RELAYED_BYTES = 1 << 16
_RELAY_TAG = 1
_abandoned: list[object] = []
"""Operations that were interrupted. MPI may still use their memory."""


def _polled(poll: Callable[[], T | None], *, in_meeting: bool = False) -> T:
    """Sleeps for a share of the time that it has waited, so it is never late by much."""
    started = perf_counter()
    try:
        while not (result := poll()):
            waited = perf_counter() - started
            if in_meeting:
                worker.check_cancelled()
            if in_meeting and waited < _SECONDS_OF_EAGERNESS:
                os.sched_yield()
            else:
                sleep(min(waited / 32, _LONGEST_SLEEP))
    except BaseException:
        _abandoned.append(poll)
        raise
    return result


def _send(comm: pkl5.Intracomm, value: object, rank: int, tag: int = 0) -> None:
    _polled(partial(_is_done, comm.isend(value, rank, tag)))


class _Relayed(NamedTuple):
    """Says that a large message is on its way down a binary tree, so that rank 0 need not send it to every rank."""

    ranks: int
    message: Message | None


class RankLink:
    """A rank's end of its link with the driver, which is on rank 0."""

    def __init__(self, orders: pkl5.Intracomm, answers: pkl5.Intracomm) -> None:
        self._orders, self._answers = orders, answers
        self._sending, self._open = threading.Lock(), True

    def send(self, message: Message | None) -> None:
        """No message says goodbye. A task that outlives it must not call MPI, which may have ended."""
        with self._sending:
            if self._open:
                _send(self._answers, message, 0)
                self._open = message is not None

    def receive(self) -> Message:
        order: Message | _Relayed = _polled(partial(self._orders.improbe, 0, 0)).recv()
        if isinstance(order, Message):
            return order
        rank = self._orders.rank
        message = order.message or _polled(partial(self._orders.improbe, (rank - 1) // 2, _RELAY_TAG)).recv()
        for child in range(2 * rank + 1, min(2 * rank + 3, order.ranks)):
            _send(self._orders, message, child, _RELAY_TAG)
        return message


class RankLinks:
    def __init__(self, orders: pkl5.Intracomm, answers: pkl5.Intracomm) -> None:
        self._orders, self._answers = orders, answers
        self._broadcasting = threading.Lock()

    def send(self, number: int, message: Message) -> None:
        _send(self._orders, message, number)

    def broadcast(self, workers: int, message: Message) -> None:
        large = size_of(message.packet) > _RELAYED_BYTES
        with self._broadcasting:
            for rank in range(workers):
                _send(self._orders, _Relayed(workers, None if rank else message) if large else message, rank)

    def arrivals(self) -> Iterator[tuple[int, Message | None]]:
        present, status = self._answers.size, MPI.Status()
        while present:
            message = _polled(partial(self._answers.improbe, status=status)).recv()
            present -= message is None
            yield status.source, message


@contextmanager
def meet(everyone: MPI.Intracomm, workers: int) -> Iterator["_Meeting"]:
    yield _Meeting(_first_ranks(everyone.py2f(), workers))


@cache
def _first_ranks(handle: int, workers: int) -> pkl5.Intracomm:
    everyone = MPI.Intracomm(MPI.Comm.f2py(handle))
    whole = workers == everyone.size
    return pkl5.Intracomm(everyone if whole else everyone.Create_group(everyone.group.Incl(range(workers))))


class _Meeting:
    def __init__(self, comm: pkl5.Intracomm) -> None:
        self._comm, self.number = comm, comm.rank
        self._size = comm.size
        self._own_rows: NDArray[Any] = np.empty(0)
        self.bytes_sent = 0

    def sum(self, values: NDArray[Any]) -> None:
        self.bytes_sent += 2 * values.nbytes * (self._size - 1) // self._size
        _polled(self._comm.Iallreduce(MPI.IN_PLACE, values).Test, in_meeting=True)

    def share_rows(self, whole: NDArray[Any], bounds: Sequence[int]) -> None:
        counts = _counts(whole, bounds)
        self.bytes_sent += counts[self.number] * whole.itemsize * (self._size - 1)
        _polled(self._comm.Iallgatherv(MPI.IN_PLACE, (whole, counts)).Test, in_meeting=True)

    def sum_rows(self, whole: NDArray[Any], bounds: Sequence[int]) -> NDArray[Any]:
        own = whole[bounds[self.number] : bounds[self.number + 1]]
        if (self._own_rows.shape, self._own_rows.dtype) != (own.shape, own.dtype):
            self._own_rows = np.empty_like(own)
        self.bytes_sent += whole.nbytes - own.nbytes
        _polled(self._comm.Ireduce_scatter(whole, self._own_rows, _counts(whole, bounds)).Test, in_meeting=True)
        return self._own_rows

    def exchange(self, packets: Sequence[Packet]) -> list[Packet]:
        received = list(packets)
        for shift in range(1, self._size):
            target, source = (self.number + shift) % self._size, (self.number - shift) % self._size
            self.bytes_sent += size_of(packets[target])
            sending = self._comm.isend(packets[target], target)
            received[source] = _polled(partial(self._comm.improbe, source), in_meeting=True).recv()
            _polled(partial(_is_done, sending), in_meeting=True)
        return received


def _is_done(request: pkl5.Request) -> bool:
    return request.test()[0]


def _counts(whole: NDArray[Any], bounds: Sequence[int]) -> list[int]:
    return [(last - first) * whole.shape[1] for first, last in pairwise(bounds)]
