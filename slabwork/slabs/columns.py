"""The values of one field, for many annotations: a NumPy array, or dictionary-encoded strings."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import accumulate, chain, count
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.int32]
Rows: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]
Array = TypeVar("Array", bound=NDArray[Any])


def frozen(array: Array) -> Array:
    """A read-only view, since slabs share their columns."""
    if array.flags.writeable:
        array = array.view()
        array.setflags(write=False)
    return array


def bounds_of(lengths: Sequence[int] | NDArray[np.integer[Any]]) -> Rows:
    """Where each run starts when runs of these lengths are laid end to end, and where the last one ends."""
    bounds = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(np.asarray(lengths, np.int64), out=bounds[1:])
    return bounds


def owners(bounds: Rows) -> Rows:
    """For each element, the number of the run that holds it."""
    return np.repeat(np.arange(len(bounds) - 1), bounds[1:] - bounds[:-1])


class Numbering(defaultdict[str, int]):
    """Numbers strings in the order in which it first meets them."""

    def __init__(self) -> None:
        super().__init__(count().__next__)

    def encode(self, strings: Sequence[str]) -> Ints:
        return np.fromiter(map(self.__getitem__, strings), np.int32, len(strings))


class Strings:
    """Row `i` is `values[codes[i]]`. A value may be unused or listed twice, so editing `values` edits all rows."""

    __slots__ = ("codes", "values")

    def __init__(self, codes: Ints, values: Sequence[str]) -> None:
        self.codes = frozen(codes)
        self.values = values

    @staticmethod
    def of(strings: Sequence[str]) -> "Strings":
        numbering = Numbering()
        return Strings(numbering.encode(strings), list(numbering))

    @staticmethod
    def repeat(value: str, rows: int) -> "Strings":
        return Strings(np.zeros(rows, np.int32), [value])

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: slice | Rows) -> "Strings":
        return Strings(self.codes[rows], self.values)

    def item(self, row: int) -> str:
        return self.values[self.codes.item(row)]

    def tolist(self) -> list[str]:
        return list(map(self.values.__getitem__, self.codes.tolist()))

    def map(self, function: Callable[[Sequence[str]], Sequence[str]]) -> "Strings":
        """Rewrites every row by one call on the distinct values."""
        own = self.compact()
        return Strings(own.codes, function(own.values))

    def test(self, function: Callable[[Sequence[str]], Sequence[bool]]) -> Mask:
        """Tests every row by one call on the distinct values."""
        own = self.compact()
        return np.array(function(own.values), np.bool_).take(own.codes)

    def compact(self) -> "Strings":
        """Sheds the dictionary of a whole batch, which one document's column shares when it is cut out."""
        return Strings.of(self.tolist()) if len(self.values) > len(self.codes) else self

    def __reduce__(self) -> tuple[Any, ...]:
        own = self.compact()
        return Strings, (own.codes, own.values)


Column: TypeAlias = NDArray[Any] | Strings


def column_of(values: Sequence[Any]) -> Column:
    """The tightest column that gives back exactly these values."""
    classes = set(map(type, values))
    if classes <= {str}:
        return Strings.of(values)
    if len(classes) == 1 and classes <= {int, float, bool}:
        with suppress(OverflowError):
            return np.array(values, classes.pop())
    return np.fromiter(values, object, len(values))


def concatenate(columns: Sequence[Column]) -> Column:
    filled = [column for column in columns if len(column)] or columns[:1]
    if len(filled) == 1:
        return filled[0]
    strings = [column for column in filled if isinstance(column, Strings)]
    arrays = [column for column in filled if not isinstance(column, Strings)]
    if not arrays:
        # Documents cut from one batch share its dictionary, which is then kept once.
        dictionaries = {id(column.values): column.values for column in strings}
        starts = dict(zip(dictionaries, accumulate(map(len, dictionaries.values()), initial=0), strict=False))
        codes = np.concatenate([column.codes + np.int32(starts[id(column.values)]) for column in strings])
        return Strings(codes, list(chain.from_iterable(dictionaries.values())))
    if not strings and len({array.dtype for array in arrays}) == 1:
        return np.concatenate(arrays)
    return column_of([value for column in filled for value in column.tolist()])
