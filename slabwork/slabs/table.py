"""The stored form of annotations: the columns of one class, for one document or many."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, repeat
from operator import attrgetter, index
from typing import Any, cast

import numpy as np

from slabwork.errors import SlabError
from slabwork.kernels import kernel
from slabwork.slabs.annotation import Annotation, Span
from slabwork.slabs.arrays import Ints, Mask, Rows, bounds_of, frozen, owners, pick
from slabwork.slabs.columns import Column, Strings, column_of, concatenate

LARGEST_OFFSET = 2**31 - 1
_ROWS_AT_A_TIME = 256  # So few new objects do not wake the garbage collector.
_new, _set = object.__new__, object.__setattr__


class Table:
    """Annotations of exactly one class. Document `d` has the rows from `bounds[d]` up to `bounds[d + 1]`.

    `stamps` tell when each row was added, to order equal spans of different classes. One number stands for all
    rows where they came together.
    """

    __slots__ = ("bounds", "columns", "derived", "identity", "kind", "stamps")

    def __init__(
        self, kind: type[Annotation], columns: Mapping[str, Column], bounds: Rows, stamps: int | Rows = 0
    ) -> None:
        self.kind = kind
        self.columns = {name: frozen(c) if isinstance(c, np.ndarray) else c for name, c in columns.items()}
        self.bounds = frozen(bounds)
        self.stamps = stamps
        self.identity = object()
        self.derived: dict[object, Any] = {}  # Indexes, shared by every slab that shares the table.

    @staticmethod
    def of(kind: type[Annotation], items: Sequence[Annotation], bounds: Rows, stamps: int | Rows = 0) -> "Table":
        edges = ("begin", "end") if issubclass(kind, Span) else ()
        columns: dict[str, Column] = {}
        for name in kind._field_names:
            values = list(map(attrgetter(name), items))
            try:
                columns[name] = np.array(list(map(index, values)), np.int32) if name in edges else column_of(values)
            except (TypeError, OverflowError) as error:
                message = f"{kind.__name__}.{name} must be a whole number from 0 to {LARGEST_OFFSET}: {error}"
                raise SlabError(message) from None
        return Table(kind, columns, bounds, stamps)

    @staticmethod
    def empty(kind: type[Annotation], documents: int) -> "Table":
        return Table.of(kind, [], np.zeros(documents + 1, np.int64))

    @staticmethod
    def stack(tables: Sequence["Table"]) -> "Table":
        """One table from those of single documents."""
        if len(tables) == 1:
            return tables[0]
        return _laid_end_to_end(tables[0].kind, tables, bounds_of([len(table) for table in tables]))

    @staticmethod
    def merge(kind: type[Annotation], tables: Sequence["Table"]) -> tuple["Table", Rows]:
        """The fields of `kind` from tables of the same documents, in order, and each row's place among theirs."""
        joined = _laid_end_to_end(kind, tables, sum((table.bounds for table in tables[1:]), tables[0].bounds))
        keys: list[Any] = [] if isinstance(joined.stamps, int) else [joined.stamps]
        documents = np.concatenate([owners(table.bounds) for table in tables])
        if issubclass(kind, Span):
            # Each table is already a sorted run of the last key, which the sort finds and merges.
            keys += [joined.ends, documents << 32 | joined.begins]
        else:
            keys.append(documents)
        order = _merged_order(keys)
        return joined.take(order, joined.bounds), order

    def __len__(self) -> int:
        return self.bounds.item(-1)

    def __reduce__(self) -> tuple[Any, ...]:
        return Table, (self.kind, self.columns, self.bounds, self.stamps)

    @property
    def begins(self) -> Ints:
        return self.columns["begin"]  # type: ignore[return-value]

    @property
    def ends(self) -> Ints:
        return self.columns["end"]  # type: ignore[return-value]

    def strings(self, name: str) -> Strings:
        column = self.columns[name]
        return column if isinstance(column, Strings) else Strings.of(column.tolist())

    def object_columns(self) -> list[list[Any]]:
        """The fields that can hold other annotations."""
        return [c.tolist() for c in self.columns.values() if not isinstance(c, Strings) and c.dtype == object]

    def take(self, rows: slice | Rows, bounds: Rows) -> "Table":
        columns = {name: c[rows] if isinstance(c, Strings) else pick(c, rows) for name, c in self.columns.items()}
        return Table(self.kind, columns, bounds, self.stamps if isinstance(self.stamps, int) else self.stamps[rows])

    def keep(self, mask: Mask) -> "Table":
        rows = np.flatnonzero(mask)
        return self if len(rows) == len(self) else self.take(rows, np.searchsorted(rows, self.bounds))

    def with_columns(self, **columns: Column) -> "Table":
        return Table(self.kind, self.columns | columns, self.bounds, self.stamps)

    def document(self, number: int) -> "Table":
        if len(self.bounds) == 2:
            return self
        first, last = self.bounds.item(number), self.bounds.item(number + 1)
        if first < last:
            return self.take(slice(first, last), _one_document(last - first))
        return _nothing(cast(Any, self.kind))

    def ordered(self) -> "Table":
        if issubclass(self.kind, Span) and len(self) > 1 and not _in_order(self.begins, self.ends, self.bounds):
            return Table.merge(self.kind, [self])[0]
        return self

    # Annotations are made without `__init__`: their values have been through it once, and a frozen one is slow.
    def annotation(self, row: int) -> Any:
        made = _new(self.kind)
        for name, column in self.columns.items():
            _set(made, name, column.item(row))
        return made

    def annotations(self, rows: Rows | None = None) -> Iterator[Any]:
        count = len(self) if rows is None else len(rows)
        if count <= _ROWS_AT_A_TIME:
            return iter(self._made(slice(count) if rows is None else rows, count))
        parts = (slice(start, min(start + _ROWS_AT_A_TIME, count)) for start in range(0, count, _ROWS_AT_A_TIME))
        return chain.from_iterable(self._made(p if rows is None else rows[p], p.stop - p.start) for p in parts)

    def _made(self, rows: slice | Rows, count: int) -> list[Any]:
        """A field at a time, so that no loop over the rows runs in Python."""
        made = list(map(_new, repeat(self.kind, count)))
        for name, column in self.columns.items():
            any(map(_set, made, repeat(name), column[rows].tolist()))
        return made


@lru_cache(4096)
def _one_document(rows: int) -> Rows:
    return frozen(np.array((0, rows)))


@lru_cache(256)
def _nothing(kind: Any) -> Table:
    """Most of a plain document's structure layers are empty, and can all be this one."""
    return Table.empty(kind, 1)


def _laid_end_to_end(kind: type[Annotation], tables: Sequence[Table], bounds: Rows) -> Table:
    columns = {name: concatenate([table.columns[name] for table in tables]) for name in kind._field_names}
    stamps = tables[0].stamps
    if not all(isinstance(table.stamps, int) and table.stamps == stamps for table in tables):
        stamps = np.concatenate([np.broadcast_to(table.stamps, len(table)) for table in tables])
    return Table(kind, columns, bounds, stamps)


def _merged_order(keys: Sequence[Any]) -> Rows:
    """`np.lexsort(keys)`, sorting by the earlier keys only where the last one ties."""
    order = np.argsort(keys[-1], kind="stable")
    tied = np.flatnonzero(np.diff(keys[-1][order]) == 0)
    if len(keys) > 1 and len(tied):
        mask = np.zeros(len(order), np.bool_)
        mask[tied] = mask[tied + 1] = True
        rows = order[mask]
        order[mask] = rows[np.lexsort([key[rows] for key in keys])]
    return order


@kernel
def _in_order(begins: Ints, ends: Ints, bounds: Rows) -> bool:
    wrong = False
    for document in range(len(bounds) - 1):
        begin, end = begins[bounds[document] : bounds[document + 1]], ends[bounds[document] : bounds[document + 1]]
        for row in range(len(begin) - 1):  # Without branches, so that it vectorises.
            wrong |= (begin[row + 1] < begin[row]) | ((begin[row + 1] == begin[row]) & (end[row + 1] < end[row]))
    return not wrong
