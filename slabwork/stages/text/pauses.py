"""Finds the places where a sentence might end: after a stop, or at the end of a line."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slabwork.kernels import inlined, kernel
from slabwork.slabs.arrays import Points, Rows

STOPS = ".!?…‼⁇⁈⁉।॥؟۔։።፧။។\u037e"
WIDE_STOPS = "。！？｡"
"""These need no space after them."""
CLOSERS = "\"'”’»«“›)]}」』）】》〉"
LONGEST_WORD = 24
_ASIDE = 60

_OTHER, _CLOSER, _SPACE, _STOP, _WIDE_STOP, _LINE_END = range(6)
_CLASSES = np.zeros(0x10000, np.uint8)
_CLASSES[[point for point in range(0x3001) if chr(point).isspace()] + [0x200B, 0xFEFF]] = _SPACE
_CLASSES[list(map(ord, CLOSERS.replace("“", "")))] = _CLOSER  # In Chinese it opens the next sentence.
_CLASSES[list(map(ord, STOPS))] = _STOP
_CLASSES[list(map(ord, WIDE_STOPS))] = _WIDE_STOP
_CLASSES[list(map(ord, "\n\r\v\f\x85\u2028\u2029"))] = _LINE_END


class Pauses(NamedTuple):
    """Each pause is the space from `left` to `right`. Every passage that holds text starts and ends with one."""

    word_begin: Rows
    left: Rows
    right: Rows
    word_end: Rows
    line_ends: Rows
    """How many lie in the space. At a passage's start it is `OPENING`, and at its end `CLOSING`."""
    line_length: Rows
    """Of the line so far."""
    aside: Rows
    """1 within a short pair of round brackets."""


OPENING, CLOSING = -1, -2


def find_pauses(points: Points, cuts: Rows) -> Pauses:
    """`cuts` divide the points into passages, which no sentence leaves."""
    return Pauses(*_pauses(points, cuts, _CLASSES).T)


@inlined
def _class(classes: NDArray[np.uint8], point: np.uint32) -> int:
    return int(classes[min(int(point), 0xFFFF)])


@inlined
def _is_space(classes: NDArray[np.uint8], point: np.uint32) -> bool:
    return _class(classes, point) == _SPACE or _class(classes, point) == _LINE_END


@inlined
def _is_aside(text: Points, left: int, right: int) -> bool:
    before, after = left - 1, right
    while before > max(0, left - _ASIDE) and text[before] | 1 != 0x29:  # Either bracket.
        before -= 1
    if text[before] != 0x28:
        return False
    while after < min(len(text) - 1, right + _ASIDE) and text[after] | 1 != 0x29:
        after += 1
    return bool(text[after] == 0x29)


@inlined
def _end_of_word(text: Points, at: int, classes: NDArray[np.uint8]) -> int:
    """From a stop, goes on to the next space, or to where two sentences meet without one."""
    while at < len(text) and not _is_space(classes, text[at]):
        at += 1
        if _class(classes, text[at - 1]) == _WIDE_STOP:
            while at < len(text) and _class(classes, text[at]) in (_CLOSER, _STOP, _WIDE_STOP):
                at += 1
            break
        if _class(classes, text[at - 1]) == _STOP and at < len(text) and at > 2:
            lower = 0x61 <= text[at - 2] <= 0x7A and 0x61 <= text[at - 3] <= 0x7A
            if lower and 0x41 <= text[at] <= 0x5A:
                break
    return at


@kernel
def _pauses(points: Points, cuts: Rows, classes: NDArray[np.uint8]) -> Rows:
    most = 2 * len(cuts)
    for at in range(len(points)):
        most += int(_class(classes, points[at]) >= _STOP)
    found, count = np.zeros((most, 7), np.int64), 0
    for passage in range(len(cuts) - 1):
        first, last = cuts[passage], cuts[passage + 1]
        while first < last and _is_space(classes, points[first]):
            first += 1
        while first < last and _is_space(classes, points[last - 1]):
            last -= 1
        if first == last:
            continue
        text, at, line = points[first:last], 0, 0
        found[count, :4], found[count, 4] = first, OPENING
        count += 1
        while True:
            while at < len(text) and _class(classes, text[np.uint64(at)]) < _STOP:
                at += 1
            left = right = at = _end_of_word(text, at, classes)
            if at == len(text):
                break
            while _is_space(classes, text[left - 1]):
                left -= 1
            row = found[count]
            row[5], row[6] = left - line, _is_aside(text, left, right)
            while _is_space(classes, text[right]):
                if _class(classes, text[right]) == _LINE_END:
                    row[4] += int(text[right] != 0x0D or text[right + 1] != 0x0A) + int(text[right] == 0x2029)
                    line = right + 1
                right += 1
            begin, end, at = left, right, right
            while begin > max(0, left - LONGEST_WORD) and not _is_space(classes, text[begin - 1]):
                begin -= 1
            while end < min(len(text), right + LONGEST_WORD) and not _is_space(classes, text[end]):
                end += 1
            row[0], row[1], row[2], row[3] = first + begin, first + left, first + right, first + end
            count += 1
        found[count, :4], found[count, 4], found[count, 5] = last, CLOSING, len(text) - line
        count += 1
    return found[:count]
