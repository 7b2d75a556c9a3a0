"""A hash table that numbers strings, without making Python objects of them."""

import random
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slabwork.kernels import inlined, kernel
from slabwork.slabs.arrays import Array, Ints, Points, Rows, frozen
from slabwork.slabs.packed import Packed

# Differs between runs, so that no text can be written to collide. The numbers do not depend on it.
_FACTOR = random.SystemRandom().randrange(2**29, 2**30) | 1
_LOW_BITS = 2**31 - 1
_SHORT = 8
_CHUNK = 256
_HASHED = 0x80
_MASKS = np.array([2 ** (8 * length) - 1 for length in range(_SHORT)] + [-1], np.int64)
_HIGH_BITS = 0x8080808080808080 - 2**64
_AT_ZERO = frozen(np.zeros(2, np.int64))
Bytes = NDArray[np.uint8]


class Lexicon:
    """Numbers strings in the order in which it first meets them. Threads may share one to `find`, not to add."""

    def __init__(self, strings: Sequence[str] = ()) -> None:
        self._points, self._bounds = np.empty(0, np.uint32), np.zeros(1, np.int64)
        self._slots = _no_slots(64)
        self._size = 0
        if len(strings):
            self.number(strings)

    def __len__(self) -> int:
        return self._size

    def __reduce__(self) -> tuple[Any, ...]:
        return Lexicon, (self.strings(),)

    def strings(self) -> Packed:
        return Packed(self._points[: self._bounds[self._size]], self._bounds[: self._size + 1])

    def number(self, strings: Sequence[str]) -> Ints:
        """The number of each string, adding those that are new."""
        return self._number_all(Packed.of(strings), adding=True)

    def find(self, strings: Sequence[str]) -> Ints:
        """The number of each string, or -1."""
        return self._number_all(Packed.of(strings), adding=False)

    def number_spans(self, texts: Packed, begins: Ints, ends: Ints, bounds: Rows) -> Ints:
        """As `number`, for spans of texts. Text `d` has the spans from `bounds[d]` up to `bounds[d + 1]`."""
        self._reserve(len(begins), int(ends.sum() - begins.sum()), expected=len(begins) // 16)
        return self._run(texts.points, begins, ends, bounds, texts.bounds, True)

    def _number_all(self, strings: Packed, *, adding: bool) -> Ints:
        if adding:
            self._reserve(len(strings), len(strings.points), expected=len(strings))
        one_text = frozen(np.array((0, len(strings))))
        return self._run(strings.points, strings.bounds[:-1], strings.bounds[1:], one_text, _AT_ZERO, adding)

    def _reserve(self, strings: int, points: int, expected: int) -> None:
        """Room for the worst case, which costs nothing until it is written to."""
        self._points = _with_room(self._points, self._bounds.item(self._size), points)
        self._bounds = _with_room(self._bounds, self._size + 1, strings)
        if len(self._slots) < 2 * expected:
            self._slots = _spread(self._slots, _no_slots(1 << (2 * expected).bit_length()), _FACTOR)

    def _run(self, points: Points, begins: Any, ends: Any, bounds: Rows, starts: Rows, adding: bool) -> Ints:
        numbers, done = np.empty(len(begins), np.int32), 0
        narrow = _narrow(points, np.zeros(len(points) + _SHORT, np.uint8))
        while True:
            table = self._slots, self._points, self._bounds, self._size
            done, self._size = _number(
                points, begins, ends, bounds, starts, narrow, numbers, done, *table, _FACTOR, adding
            )
            if done == len(numbers):
                return numbers
            self._slots = _spread(self._slots, _no_slots(4 * len(self._slots)), _FACTOR)


def _with_room(array: Array, used: int, more: int) -> Array:
    if used + more <= len(array):
        return array
    larger: Array = np.empty_like(array, shape=2 * used + more)
    larger[:used] = array[:used]
    return larger


def _no_slots(count: int) -> Rows:
    """Each slot is a key and a number, or -1 twice."""
    return np.full((count, 2), -1, np.int64)


@inlined
def _home(key: int, factor: int, slots: int) -> int:
    return (((key & _LOW_BITS) * factor + (key >> 31) * (factor ^ 0x2545F490)) >> 24) & (slots - 1)


@kernel
def _spread(old: Rows, slots: Rows, factor: int) -> Rows:
    for entry in range(len(old)):
        if old[entry, 0] >= 0:
            slot = _home(old[entry, 0], factor, len(slots))
            while slots[slot, 0] >= 0:
                slot = (slot + 1) & (len(slots) - 1)
            slots[slot, 0], slots[slot, 1] = old[entry, 0], old[entry, 1]
    return slots


@kernel
def _narrow(points: Points, narrow: Bytes) -> Bytes:
    """ASCII as it is, and all else as `_HASHED`. So is NUL, which would look like the padding of a key."""
    for at in range(len(points)):
        narrow[at] = points[at] if (points[at] > 0) & (points[at] < _HASHED) else _HASHED
    return narrow


@inlined
def _find_keys(points: Points, narrow: Bytes, firsts: Rows, lengths: Rows, factor: int, keys: Rows) -> None:
    """A short ASCII string, as most words are, is its own key. Any other has a hash, and must be compared."""
    for row in range(len(firsts)):
        key = np.int64(0)
        for at in range(_SHORT):  # One load, once compiled. An unsigned index needs no check for being negative.
            key |= np.int64(narrow[np.uint64(firsts[row]) + np.uint64(at)]) << 8 * at
        key &= _MASKS[min(lengths[row], _SHORT)]
        if lengths[row] > _SHORT or key & _HIGH_BITS:
            key = lengths[row]
            for at in range(firsts[row], firsts[row] + lengths[row]):
                key = ((key ^ (key >> 15) ^ np.int64(points[np.uint64(at)])) * factor) & 0xFFFFFFFF
            key = key << 8 | _HASHED
        keys[row] = key


@kernel
def _number(
    points: Points, begins: NDArray[Any], ends: NDArray[Any], bounds: Rows, starts: Rows, narrow: Bytes,
    numbers: Ints, done: int, slots: Rows, pool: Points, offsets: Rows, size: int, factor: int, adding: bool,
) -> tuple[int, int]:  # fmt: skip
    """Numbers the spans from `done` on, until they end or the table is half full."""
    firsts, lengths, keys = np.empty(_CHUNK, np.int64), np.empty(_CHUNK, np.int64), np.empty(_CHUNK, np.int64)
    text = 0
    for chunk in range(done, len(begins), _CHUNK):
        count = min(_CHUNK, len(begins) - chunk)
        for row in range(count):
            while chunk + row >= bounds[text + 1]:
                text += 1
            firsts[row], lengths[row] = starts[text] + begins[chunk + row], ends[chunk + row] - begins[chunk + row]
        _find_keys(points, narrow, firsts[:count], lengths, factor, keys)
        # Most strings are settled here, by loads that do not wait for each other.
        for row in range(count):
            home = np.uint64(_home(keys[row], factor, len(slots)))
            numbers[chunk + row] = slots[home, 1] | -np.int64((slots[home, 0] != keys[row]) | (keys[row] & _HASHED > 0))
        for row in range(count):
            if numbers[chunk + row] >= 0:
                continue
            key, first, length = keys[row], firsts[row], lengths[row]
            slot, number = _home(key, factor, len(slots)), -1
            while number < 0 and slots[slot, 0] >= 0:
                if slots[slot, 0] == key:
                    known, same = slots[slot, 1], -1 if key & _HASHED else length
                    if same < 0 and offsets[known + 1] - offsets[known] == length:
                        stored, same = offsets[known], 0
                        while same < length and pool[np.uint64(stored + same)] == points[np.uint64(first + same)]:
                            same += 1
                    number = known if same == length else -1
                slot = (slot + 1) & (len(slots) - 1)
            if number < 0 and adding:
                if 2 * size >= len(slots):
                    return chunk + row, size
                for at in range(length):
                    pool[np.uint64(offsets[size] + at)] = points[np.uint64(first + at)]
                slots[slot, 0], slots[slot, 1], offsets[size + 1] = key, size, offsets[size] + length
                number, size = size, size + 1
            numbers[chunk + row] = number
    return len(begins), size
