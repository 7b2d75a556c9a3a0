"""Many strings as one array of code points, so that kernels can work on them without the GIL."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, overload

import numpy as np

from slabwork.kernels import inlined, kernel
from slabwork.slabs.arrays import Ints, Mask, Points, Rows, bounds_of, frozen


class Packed(Sequence[str]):
    """String `i` is the `points` from `bounds[i]` up to `bounds[i + 1]`."""

    __slots__ = ("_strings", "bounds", "points")

    def __init__(self, points: Points, bounds: Rows) -> None:
        self.points, self.bounds = frozen(points), frozen(bounds)
        self._strings: list[str] | None = None

    @staticmethod
    def of(strings: Sequence[str]) -> "Packed":
        if isinstance(strings, Packed):
            return strings
        points = np.frombuffer("".join(strings).encode("utf-32-le", "surrogatepass"), np.uint32)
        return Packed(points, bounds_of(np.fromiter(map(len, strings), np.int64, len(strings))))

    @staticmethod
    def concatenate(parts: Iterable[Sequence[str]]) -> "Packed":
        packs = list(map(Packed.of, parts))
        lengths = np.concatenate([pack.lengths for pack in packs])
        return Packed(np.concatenate([pack.points for pack in packs]), bounds_of(lengths))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[str]: ...
    def __getitem__(self, index: int | slice) -> str | Sequence[str]:
        return self.tolist()[index]

    def __iter__(self) -> Iterator[str]:
        return iter(self.tolist())

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Packed):
            return np.array_equal(self.bounds, other.bounds) and np.array_equal(self.points, other.points)
        return self.tolist() == list(other) if isinstance(other, list | tuple) else NotImplemented

    def __hash__(self) -> int:
        return hash((len(self), self.points[:256].tobytes()))

    def __reduce__(self) -> tuple[Any, ...]:
        return Packed, (self.points, self.bounds)

    def __repr__(self) -> str:
        return repr(self.tolist())

    def tolist(self) -> list[str]:
        """Made once and shared, so do not change it."""
        if self._strings is None:
            text = str(self.points.data, "utf-32-le", "surrogatepass")
            self._strings = [text[first:last] for first, last in pairwise(self.bounds.tolist())]
        return self._strings

    @property
    def lengths(self) -> Rows:
        return self.bounds[1:] - self.bounds[:-1]

    def take(self, numbers: Rows | Ints) -> "Packed":
        return Packed(*_take(self.points, np.asarray(numbers, np.int64), self.bounds))

    def reaching(self, point: int) -> Mask:
        """Which strings hold a code point at or above this one."""
        reached = np.zeros(len(self), np.bool_)
        reached[np.searchsorted(self.bounds, np.flatnonzero(self.points >= point), "right") - 1] = True
        return reached

    def changed(self, which: Mask, function: Callable[[str], str]) -> "Packed":
        """With `function` applied to some of the strings. The others never become Python objects."""
        numbers = np.flatnonzero(which)
        if not len(numbers):
            return self
        sources = np.arange(len(self))
        sources[numbers] = np.arange(len(self), len(self) + len(numbers))
        return Packed.concatenate([self, list(map(function, self.take(numbers)))]).take(sources)

    def order(self) -> Rows:
        """The numbers of the strings, sorted by code point."""
        return _order(self.points, self.bounds)


@kernel
def _take(points: Points, numbers: Rows, bounds: Rows) -> tuple[Points, Rows]:
    taken_bounds = np.zeros(len(numbers) + 1, np.int64)
    for row, number in enumerate(numbers):
        taken_bounds[row + 1] = taken_bounds[row] + bounds[number + 1] - bounds[number]
    taken = np.empty(taken_bounds[-1], np.uint32)
    for row, number in enumerate(numbers):
        for at in range(bounds[number + 1] - bounds[number]):
            taken[np.uint64(taken_bounds[row] + at)] = points[np.uint64(bounds[number] + at)]
    return taken, taken_bounds


@inlined
def _is_before(points: Points, bounds: Rows, first: int, second: int) -> bool:
    left, right = bounds[first], bounds[second]
    while left < bounds[first + 1] and right < bounds[second + 1]:
        if points[left] != points[right]:
            return bool(points[left] < points[right])
        left, right = left + 1, right + 1
    return bool(right < bounds[second + 1])


@kernel
def _order(points: Points, bounds: Rows) -> Rows:
    """A merge sort. Each number travels with the start of its string, which settles most comparisons."""
    size = len(bounds) - 1
    source, target = np.zeros((size, 2), np.int64), np.empty((size, 2), np.int64)
    for number in range(size):
        source[number, 1] = number
        for at in range(min(8, bounds[number + 1] - bounds[number])):
            point = np.minimum(np.int64(points[bounds[number] + at]), 127)
            source[number, 0] |= point << (49 - 7 * at)
            if point == 127:
                break
    run = 1
    while run < size:
        for low in range(0, size, 2 * run):
            middle, high = min(low + run, size), min(low + 2 * run, size)
            left, right = low, middle
            for place in range(low, high):
                from_right = left == middle
                if left < middle and right < high:
                    from_right = source[right, 0] < source[left, 0]
                    if source[right, 0] == source[left, 0]:
                        from_right = _is_before(points, bounds, source[right, 1], source[left, 1])
                chosen = np.uint64(right if from_right else left)
                target[place, 0], target[place, 1] = source[chosen, 0], source[chosen, 1]
                left, right = left + int(not from_right), right + int(from_right)
        source, target, run = target, source, 2 * run
    return source[:, 1].copy()
