"""Cuts text into tokens, by the class of each code point."""

import sys
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator

from slabwork.dsl import Annotator, Settings, Stage
from slabwork.kernels import inlined, kernel
from slabwork.slabs import Batch, Packed, Slab, Table
from slabwork.slabs.arrays import Ints, Mask, Points, Rows
from slabwork.stages.text.annotations import Token
from slabwork.stages.text.objections import to_new_tokens
from slabwork.stages.text.scripts import LEADING_VOWELS, MARK_LETTERS, TRAILING_VOWELS, UNSPACED

_DROPPED, _LETTER, _DIGIT = range(3)
# These each start a token that ends by itself. The last three are letters of scripts without spaces.
_KEPT, _UNSPACED, _LEADING, _TRAILING = range(3, 7)
# The last three join their neighbours: letters (don't), digits (1,250.50), or either (max_size).
_MARK, _APOSTROPHE, _SEPARATOR, _CONNECTOR = range(7, 11)
_INVISIBLE_JOINERS = "\u00ad\u200c\u200d\u2060"
_VOWELS = (
    dict.fromkeys(LEADING_VOWELS, _LEADING)
    | dict.fromkeys(TRAILING_VOWELS, _TRAILING)
    | dict.fromkeys(MARK_LETTERS, _MARK)
)
_JOINERS = (
    dict.fromkeys("'\u2019\u05f3\u05f4", _APOSTROPHE)
    | dict.fromkeys(".,\u066b\u066c", _SEPARATOR)
    | dict.fromkeys("_" + _INVISIBLE_JOINERS, _CONNECTOR)
)
_CATEGORIES = {"L": _LETTER, "N": _DIGIT, "M": _MARK}
_PAGE = 256
_POINTS = sys.maxunicode + 1
Classes: TypeAlias = NDArray[np.uint8]


def _checked(ranges: Sequence[tuple[int, int]]) -> Sequence[tuple[int, int]]:
    for first, beyond in ranges:
        if not 0 <= first < beyond <= _POINTS:
            raise ValueError(f"({first}, {beyond}) is not a half-open range of code points, as (32, 33) is a space")
    return tuple(ranges)


Ranges: TypeAlias = Annotated[Sequence[tuple[int, int]], AfterValidator(_checked)]


class Tokenize(Settings, Annotator[Slab[str], Slab[str, Token]], frozen=True):
    """Marks runs of letters, digits and their combining marks, in any script. All else is dropped.

    In a script without spaces, a token is one letter with its marks and vowel signs.
    """

    dropped: Ranges | None = None
    """Half-open ranges of code points that end a token. They replace the default rules."""
    kept: Ranges = ()
    """Half-open ranges of code points that end a token and are each a token themselves."""

    def objection(self, earlier: Sequence[Stage]) -> str | None:
        return to_new_tokens(self, earlier)

    def annotate_batch(self, batch: Batch[Slab[str]]) -> Batch[Slab[str, Token]]:
        tokens = _tokens(batch.derive(Packed.of), _class_table(self))
        return batch.put_columns(Token, tokens.bounds, **tokens.columns)

    def _classify(self, point: int) -> int:
        if any(first <= point < beyond for first, beyond in self.kept):
            return _KEPT
        if self.dropped is not None:
            return _DROPPED if any(first <= point < beyond for first, beyond in self.dropped) else _LETTER
        return _JOINERS.get(chr(point)) or _word_class(chr(point))


def words_and_signs(texts: Packed) -> Table:
    """Words, with each other visible character as a token of its own."""
    return _tokens(texts, _class_table(None))


def _word_class(character: str) -> int:
    kind = _CATEGORIES.get(unicodedata.category(character)[0], _DROPPED)
    if UNSPACED.match(character) and (kind == _LETTER or character == "〇"):
        return _VOWELS.get(character, _UNSPACED)
    return kind


def _word_or_sign_class(point: int) -> int:
    character = chr(point)
    if character in _INVISIBLE_JOINERS:
        return _CONNECTOR
    return _word_class(character) or (_KEPT if character.isprintable() and character != " " else _DROPPED)


def _tokens(texts: Packed, classes: "_ClassTable") -> Table:
    edges, bounds = _cut(texts.points, texts.bounds, classes.covering(texts.points))
    return Table(Token, {"begin": edges[0::2].copy(), "end": edges[1::2].copy()}, bounds)


class _ClassTable:
    """Filled a page at a time, as text calls for it: all of Unicode would take a second."""

    def __init__(self, stage: Tokenize | None) -> None:
        self._classify = stage._classify if stage else _word_or_sign_class
        self._classes = np.zeros(_POINTS, np.uint8)
        self._filled = np.zeros(_POINTS // _PAGE, np.bool_)

    def covering(self, points: Points) -> Classes:
        for page in np.flatnonzero(_missing_pages(points, self._filled)).tolist():
            first = page * _PAGE
            self._classes[first : first + _PAGE] = list(map(self._classify, range(first, first + _PAGE)))
            self._filled[page] = True
        return self._classes


_class_table = lru_cache(16)(_ClassTable)


@kernel
def _missing_pages(points: Points, filled: Mask) -> Mask:
    used = np.zeros(_POINTS // _PAGE, np.bool_)
    used[0] = True
    for first in range(0, len(points), 256):
        block, every_bit = points[first : first + 256], np.int64(0)
        for at in range(len(block)):
            every_bit |= np.int64(block[at])
        for at in range(len(block) if every_bit >= _PAGE else 0):
            used[block[at] // _PAGE] = True
    return used > filled


@inlined
def _joins(kind: int, before: int, after: int) -> bool:
    if kind == _APOSTROPHE:
        return after == _LETTER and before != _DIGIT
    if kind == _SEPARATOR:
        return after == _DIGIT and before == _DIGIT
    return after in (_LETTER, _DIGIT, _MARK)


@inlined
def _end_of_cluster(text: Points, at: int, classes: Classes) -> int:
    end = at + 1
    if classes[text[at]] == _LEADING and end < len(text) and classes[text[end]] == _UNSPACED:
        end += 1
    while classes[text[at]] != _KEPT and end < len(text) and classes[text[end]] in (_MARK, _TRAILING):
        end += 1
    return end


@kernel
def _cut(points: Points, starts: Rows, classes: Classes) -> tuple[Ints, Rows]:
    """The begin and the end of each token in turn, and each document's bounds among the tokens."""
    edges = np.empty(2 * len(points) + 1, np.int32)
    bounds = np.zeros(len(starts), np.int64)
    count = 0
    for document in range(len(starts) - 1):
        text = points[starts[document] : starts[document + 1]]
        inside, taken = False, 0
        for at in range(len(text)):
            kind = classes[text[at]]
            word = kind != _DROPPED
            if kind < _KEPT:
                pass
            elif kind < _MARK:
                if at >= taken:
                    edges[count] = edges[count + 1] = at
                    count += 3 if inside else 2
                    edges[count - 1] = taken = _end_of_cluster(text, at, classes)
                inside = word = False
            elif kind == _MARK:
                word = inside
            else:
                word = inside and at + 1 < len(text) and _joins(kind, classes[text[at - 1]], classes[text[at + 1]])
            # Always written and seldom kept, since a branch here would be mispredicted at every word.
            edges[np.uint64(count)] = at
            count += int(word != inside)
            inside = word
        edges[count] = len(text)
        count += int(inside)
        bounds[document + 1] = count // 2
    return edges[:count], bounds
