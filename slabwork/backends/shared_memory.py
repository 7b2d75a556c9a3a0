"""How processes on one machine meet: each writes in a file in memory that the others read, and rings when done."""

import mmap
import os
import pickle
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slabwork.backends.packets import Frame, Packet, size_of


class Desk(NamedTuple):
    """One worker's file descriptors, which all the workers inherit."""

    outbox: int
    bell: int
    bell_push: int

    @staticmethod
    def open() -> "Desk":
        if hasattr(os, "memfd_create"):  # Unlike /dev/shm, it has no small quota in a container, and no name to leak.
            return Desk(os.memfd_create("slabwork"), *os.pipe())
        with tempfile.TemporaryFile() as file:
            return Desk(os.dup(file.fileno()), *os.pipe())


@contextmanager
def meet(number: int, desks: Sequence[Desk], workers: int) -> Iterator["_Meeting"]:
    yield _Meeting(number, desks[:workers])
    os.ftruncate(desks[number].outbox, 0)


class _Meeting:
    def __init__(self, number: int, desks: Sequence[Desk]) -> None:
        self.number, self._desks = number, desks
        self.bytes_sent = 0
        self._others = [other for other in range(len(desks)) if other != number]
        self._maps: dict[int, mmap.mmap] = {}

    def sum(self, values: NDArray[Any]) -> None:
        self._outbox(self.number, values)[...] = values
        self.bytes_sent += values.nbytes * len(self._others)
        with self._reading():
            values[...] = self._outbox(0, values)
            for other in range(1, len(self._desks)):  # In one order everywhere, so that all get the same bits.
                values += self._outbox(other, values)

    def share_rows(self, whole: NDArray[Any], bounds: Sequence[int]) -> None:
        own = whole[bounds[self.number] : bounds[self.number + 1]]
        if self._others:
            self._outbox(self.number, own)[...] = own
        self.bytes_sent += own.nbytes * len(self._others)
        with self._reading():
            for other in self._others:
                rows = whole[bounds[other] : bounds[other + 1]]
                rows[...] = self._outbox(other, rows)

    def sum_rows(self, whole: NDArray[Any], bounds: Sequence[int]) -> NDArray[Any]:
        first, last = bounds[self.number], bounds[self.number + 1]
        own, outbox = whole[first:last], self._outbox(self.number, whole)
        outbox[:first], outbox[last:] = whole[:first], whole[last:]
        self.bytes_sent += whole.nbytes - own.nbytes
        with self._reading():
            for other in self._others:
                own += self._outbox(other, whole)[first:last]
        return own

    def exchange(self, packets: Sequence[Packet]) -> list[Packet]:
        """An outbox holds where each worker's part starts, and then the parts."""
        starts = np.zeros(len(self._desks), np.int64)
        end = starts.nbytes
        for other in self._others:
            starts[other] = end
            lengths = np.array([len(packets[other]), *map(len, packets[other])], np.int64)
            for frame in (lengths.view(np.uint8), *packets[other]):
                end = self._write(frame, end)
            self.bytes_sent += size_of(packets[other])
        self._write(starts.view(np.uint8), 0)
        with self._reading():
            return [packets[n] if n == self.number else self._part_from(n) for n in range(len(self._desks))]

    def _part_from(self, other: int) -> Packet:
        at = 8 * self.number

        def read(size: int) -> Frame:
            nonlocal at
            frame, done = np.empty(size, np.uint8), 0
            while done < size:
                if not (count := os.preadv(self._desks[other].outbox, [frame[done:].data], at + done)):
                    raise pickle.UnpicklingError(f"The message from worker {other} is cut short.")
                done += count
            at += size
            return frame

        at = read(8).view(np.int64).item()
        return [read(size) for size in read(8 * read(8).view(np.int64).item()).view(np.int64).tolist()]

    def _write(self, frame: Frame, at: int) -> int:
        done = 0
        while done < len(frame):
            done += os.pwrite(self._desks[self.number].outbox, frame[done:].data, at + done)
        return at + done

    def _outbox(self, number: int, like: NDArray[Any]) -> NDArray[Any]:
        size, file = max(like.nbytes, 1), self._desks[number].outbox
        if len(self._maps.get(number, b"")) < size:
            if number == self.number:
                os.ftruncate(file, size)
            self._maps[number] = mmap.mmap(file, size)
        return np.frombuffer(self._maps[number], like.dtype, like.size).reshape(like.shape)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        self._wait_for_all()
        yield
        self._wait_for_all()

    def _wait_for_all(self) -> None:
        if self.number:
            os.write(self._desks[0].bell_push, b".")
            os.read(self._desks[self.number].bell, 1)
        else:
            for _ in self._others:
                os.read(self._desks[0].bell, 1)
            for desk in self._desks[1:]:
                os.write(desk.bell_push, b".")
