"""The values of one field, for many annotations: a NumPy array, or dictionary-encoded strings."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import accumulate, count
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from slabwork.slabs.arrays import Ints, Mask, Rows, frozen, pick
from slabwork.slabs.packed import Packed


class Strings:
    """Row `i` is `values[codes[i]]`. A value may be unused or listed twice, so editing `values` edits all rows."""

    __slots__ = ("codes", "values")

    def __init__(self, codes: Ints, values: Sequence[str]) -> None:
        self.codes = frozen(codes)
        self.values = values

    @staticmethod
    def of(strings: Sequence[str]) -> "Strings":
        numbers = defaultdict[str, int](count().__next__)
        return Strings(np.fromiter(map(numbers.__getitem__, strings), np.int32, len(strings)), list(numbers))

    @staticmethod
    def repeat(value: str, rows: int) -> "Strings":
        return Strings(np.zeros(rows, np.int32), [value])

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: slice | Rows) -> "Strings":
        return Strings(pick(self.codes, rows), self.values)

    def item(self, row: int) -> str:
        return self.values[self.codes.item(row)]

    def tolist(self) -> list[str]:
        values = self.values.tolist() if isinstance(self.values, Packed) else self.values
        return list(map(values.__getitem__, self.codes.tolist()))

    def map(self, function: Callable[[Packed], Sequence[str]]) -> "Strings":
        """Rewrites every row by one call on the distinct values."""
        own = self.compact()
        return Strings(own.codes, function(Packed.of(own.values)))

    def test(self, function: Callable[[Packed], Mask]) -> Mask:
        """Tests every row by one call on the distinct values."""
        own = self.compact()
        return function(Packed.of(own.values)).take(own.codes)

    def compact(self) -> "Strings":
        """Sheds the dictionary of a whole batch, which one document's column shares when it is cut out."""
        if len(self.values) <= len(self.codes):
            return self
        if isinstance(self.values, Packed):
            return Strings(np.arange(len(self), dtype=np.int32), self.values.take(self.codes))
        return Strings.of(self.tolist())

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
        return Strings(codes, Packed.concatenate(dictionaries.values()))
    if not strings and len({array.dtype for array in arrays}) == 1:
        return np.concatenate(arrays)
    return column_of([value for column in filled for value in column.tolist()])
