"""Long lists of strings that are saved, opened and searched without becoming Python objects."""

import codecs
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from slabwork.slabs import Packed
from slabwork.slabs.arrays import Ints, Rows, bounds_of

_REMEMBERED = 1 << 16


class Names(Sequence[str]):
    """String `i` is the `points` from `bounds[i]` up to `bounds[i + 1]`. A point is one byte where all fit in one."""

    def __init__(self, points: NDArray[Any], bounds: Rows) -> None:
        self.points, self.bounds = points, bounds
        self._decode = codecs.latin_1_decode if points.itemsize == 1 else codecs.utf_32_le_decode

    @staticmethod
    def of(strings: Sequence[str]) -> "Names":
        if isinstance(strings, Names):
            return strings
        packed = Packed.of(strings)
        narrow = packed.points.max(initial=0) < 256
        return Names(packed.points.astype(np.uint8) if narrow else packed.points, packed.bounds)

    @staticmethod
    def concatenate(parts: Sequence["Names"]) -> "Names":
        lengths = np.concatenate([np.diff(part.bounds) for part in parts])
        return Names(np.concatenate([part.points for part in parts]), bounds_of(lengths))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return self.pick(np.arange(*index.indices(len(self))))
        return self._reader()(range(len(self))[index])

    def __iter__(self) -> Iterator[str]:
        text = self._decode(self.points.data, "surrogatepass")[0]
        return (text[first:last] for first, last in pairwise(self.bounds.tolist()))

    def __eq__(self, other: object) -> bool:
        return list(self) == list(other) if isinstance(other, Names | Packed | list | tuple) else NotImplemented

    def __repr__(self) -> str:
        return repr(list(self))

    def pick(self, numbers: Rows | Ints) -> list[str]:
        points, bounds, decode = self.points.data, self.bounds.data, self._decode
        return [decode(points[bounds[n] : bounds[n + 1]], "surrogatepass")[0] for n in numbers.tolist()]

    def take(self, numbers: Rows) -> "Names":
        entries, bounds = runs(self.bounds, numbers)
        return Names(self.points[entries], bounds)

    def order(self) -> Ints:
        """The numbers of the strings, sorted by code point."""
        return self.packed().order().astype(np.int32)

    def packed(self) -> Packed:
        return Packed(self.points.astype(np.uint32, copy=False), self.bounds)

    def finder(self, order: Ints) -> Callable[[str], int]:
        """Gives a string's number, or -1. Searches share their first steps, so those are remembered."""
        numbers, read = order.data, lru_cache(_REMEMBERED)(self._reader())

        def find(string: str) -> int:
            place = bisect_left(numbers, string, key=read)
            return numbers[place] if place < len(numbers) and read(numbers[place]) == string else -1

        return find

    def _reader(self) -> Callable[[int], str]:
        """Through memory views, which are indexed several times faster than arrays."""
        points, bounds, decode = self.points.data, self.bounds.data, self._decode
        return lambda number: decode(points[bounds[number] : bounds[number + 1]], "surrogatepass")[0]


def runs(bounds: Rows, numbers: Rows) -> tuple[Rows, Rows]:
    """The positions of the elements of some runs, and the bounds of those runs when laid end to end."""
    lengths = bounds[numbers + 1] - bounds[numbers]
    taken = bounds_of(lengths)
    return np.arange(taken[-1]) + np.repeat(bounds[numbers] - taken[:-1], lengths), taken
