"""Many ranks played in turn by one thread, with each one's work and bytes measured. It needs no quiet machine.

Every function really runs, and everything that would travel is really pickled. Only the waiting is worked out.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from math import ceil, log2
from time import process_time
from typing import Any, Generic, TypeVar, cast

from slabwork.backends import Backend, Held
from slabwork.backends.packets import pack, size_of
from slabwork.backends.usage import Usage

T = TypeVar("T")
R = TypeVar("R")

# Assumed, not measured: a 10 Gbit/s network, and what rank 0 spends in Python to give one rank one task.
BYTES_A_SECOND = 1.25e9
SECONDS_A_TASK = 200e-6


@dataclass
class Path:
    """What lies on the critical path: in each round, the slowest rank's work and the busiest link's bytes."""

    rank_seconds: float = 0
    driver_seconds: float = 0
    bytes: float = 0
    tasks: float = 0

    @property
    def seconds(self) -> float:
        return self.rank_seconds + self.driver_seconds + self.bytes / BYTES_A_SECOND + self.tasks * SECONDS_A_TASK


@dataclass
class Values(Generic[T]):
    backend: Backend
    values: Sequence[T]

    def _value_type(self) -> T:
        raise NotImplementedError


class Simulated:
    def __init__(self, workers: int) -> None:
        self.workers = workers
        self.paths: list[Path] = []
        """One for each spell between two calls of `usage`."""
        self._path, self._left_at = Path(), process_time()
        self._solving = False

    def usage(self) -> tuple[Usage, list[Usage]]:
        with self._away_from_driver():
            self.paths.append(self._path)
            self._path = Path()
        return Usage(len(self.paths) - 1, 0, 0, {}), [Usage(0, 0, 0, {})]

    def path_of(self, driver: Usage) -> Path:
        return self.paths[driver.bytes_sent]

    def stream(self, function: Callable[[T], R], items: Iterable[T], *, on_demand: bool = False) -> Iterator[R]:
        return map(function, items)

    def consume(self, function: Callable[[Iterator[T]], R], items: Iterable[T], *, on_demand: bool = False) -> Held[R]:
        listed = list(items)
        shares = self.scatter([listed[number :: self.workers] for number in range(self.workers)])
        return self.map(lambda share: function(iter(share)), shares)

    def scatter(self, values: Sequence[T]) -> Held[T]:
        with self._away_from_driver():
            self._path.bytes += sum(map(_size, values))
            self._path.tasks += self.workers
        return Values(self, values)

    def map(self, function: Callable[..., R], /, *held: Held[Any]) -> Held[R]:
        with self._away_from_driver():
            # A large function goes down a binary tree, in which each rank sends it twice.
            self._path.bytes += _size(function) * min(self.workers - 1, 2 * ceil(log2(self.workers)))
            self._path.tasks += self.workers
            return Values(self, self._run(function, held))

    def exchange(self, held: Held[Sequence[T]]) -> Held[list[T]]:
        def sizes_of(number: int, parts: Sequence[T]) -> list[int]:
            return [0 if to == number else _size(part) for to, part in enumerate(parts)]

        with self._away_from_driver():
            sizes = self._run(sizes_of, [Values[Any](self, range(self.workers)), held])
            self._path.bytes += max(map(sum, [*sizes, *zip(*sizes, strict=True)]))
            self._path.tasks += 3 * self.workers
        return Values(self, [list(received) for received in zip(*_values(held), strict=True)])

    def collect(self, function: Callable[[T], R], held: Held[T]) -> list[R]:
        results = list(_values(self.map(function, held)))
        with self._away_from_driver():
            self._path.bytes += sum(map(_size, results[1:]))
        return results

    def reduce(self, function: Callable[[T], R], combine: Callable[[R, R], R], held: Held[T]) -> R:
        """Only the solver's products come this way. They are costed as on MPI, where the ranks run the solver.

        There a product is an all-gather and a reduce-scatter, and the dense work between two is split evenly.
        """
        with self._away_from_driver(split=self._solving):
            results = self._run(function, [held])
            self._path.bytes += 2 * _size(results[0]) * (self.workers - 1) / self.workers
            total = reduce(combine, results)
        self._solving = True
        return total

    def close(self) -> None:
        pass

    def _run(self, function: Callable[..., R], held: Sequence[Held[Any]]) -> list[R]:
        results, spent = [], []
        for values in zip(*map(_values, held), strict=True):
            started = process_time()
            results.append(function(*values))
            spent.append(process_time() - started)
        self._path.rank_seconds += max(spent)
        return results

    @contextmanager
    def _away_from_driver(self, *, split: bool = False) -> Iterator[None]:
        if split:
            self._path.rank_seconds += (process_time() - self._left_at) / self.workers
        else:
            self._path.driver_seconds += process_time() - self._left_at
        self._solving = False
        yield
        self._left_at = process_time()


def _values(held: Held[T]) -> Sequence[T]:
    return cast(Values[T], held).values


def _size(value: object) -> int:
    return size_of(pack(value))
