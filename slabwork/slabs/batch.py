"""Many slabs at once, with each layer as one set of columns."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, Generic, TypeVar, cast

import numpy as np

from slabwork.errors import SlabError
from slabwork.slabs.annotation import Annotation, Has, Kind, Raw, Span
from slabwork.slabs.arrays import Rows
from slabwork.slabs.columns import Column, Strings
from slabwork.slabs.edits import Tables, edit, length_of, missing_layer, tabulate
from slabwork.slabs.layer import Layers
from slabwork.slabs.slab import SlabOf, assemble
from slabwork.slabs.table import LARGEST_OFFSET, Table

A = TypeVar("A", bound=Annotation)
C = TypeVar("C")
H = TypeVar("H")
R = TypeVar("R")
S = TypeVar("S", bound=SlabOf[Any, Any])
S_co = TypeVar("S_co", bound=SlabOf[Any, Any], covariant=True)


class _Documents:
    """What every annotated version of a batch shares: the contents, and the slabs that they came in."""

    def __init__(self, contents: Sequence[Any], ids: Sequence[str], slabs: Sequence[SlabOf[Any, Any]] = ()) -> None:
        self.contents, self.ids, self.slabs = contents, ids, slabs
        self.derived: dict[object, Any] = {}

    @cached_property
    def lengths(self) -> Rows:
        try:
            return np.fromiter(map(len, self.contents), np.int64, len(self.contents))
        except TypeError:
            return np.array([length_of(content) for content in self.contents], np.int64)

    @cached_property
    def kinds(self) -> dict[type[Annotation], None]:
        return {kind: None for slab in self.slabs for kind in slab._tables}

    @cached_property
    def common_kinds(self) -> dict[type[Annotation], None]:
        return {kind: None for kind in self.kinds if all(kind in slab._tables for slab in self.slabs)}

    def table(self, kind: type[Annotation]) -> Table:
        if kind not in self.derived:
            none = Table.empty(kind, 1) if len(self.slabs) > 1 else None
            self.derived[kind] = Table.stack([slab._tables.get(kind, cast(Table, none)) for slab in self.slabs])
        return cast(Table, self.derived[kind])


class Batch(Generic[S_co]):
    """Slabs are put into columns only for the layers that are asked for, and made again only when iterated."""

    def __init__(self, documents: _Documents, tables: Tables, edits: int) -> None:
        self._documents, self._tables, self._edits = documents, tables, edits

    @staticmethod
    def of(slabs: Iterable[S]) -> "Batch[S]":
        slabs = list(slabs)
        documents = _Documents([slab._content for slab in slabs], [slab._id for slab in slabs], slabs)
        return Batch(documents, {}, max([slab._edits for slab in slabs], default=0))

    @staticmethod
    def of_contents(contents: Sequence[C], ids: Sequence[str]) -> "Batch[SlabOf[C, Has[Raw]]]":
        if len(contents) != len(ids):
            raise SlabError(f"There are {len(contents)} contents but {len(ids)} ids.")
        return Batch(_Documents(contents, ids), {}, 0)

    def __len__(self) -> int:
        return len(self._documents.ids)

    def __iter__(self) -> Iterator[S_co]:
        return map(self.slab, range(len(self)))

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._documents.contents, self.ids, self._documents.slabs, self._tables, self._edits)

    def slab(self, number: int) -> S_co:
        documents = self._documents
        if documents.slabs and not self._tables:
            return cast(S_co, documents.slabs[number])
        tables = dict(documents.slabs[number]._tables) if documents.slabs else {}
        for kind, table in self._tables.items():
            tables[kind] = table.document(number)
        return cast(S_co, assemble(documents.contents[number], documents.ids[number], tables, self._edits))

    @property
    def ids(self) -> Sequence[str]:
        return self._documents.ids

    def contents(self: "Batch[SlabOf[C, Any]]") -> Sequence[C]:
        return self._documents.contents

    @property
    def kinds(self) -> Sequence[type[Annotation]]:
        """The classes whose layers any of the slabs has."""
        return tuple({**self._documents.kinds, **self._tables})

    @property
    def common_kinds(self) -> Sequence[type[Annotation]]:
        """The classes whose layers every slab has."""
        return tuple({**self._documents.common_kinds, **self._tables})

    def derive(self: "Batch[SlabOf[C, Any]]", function: Callable[[Sequence[C]], R]) -> R:
        """`function(contents)`, worked out once for all the stages that the batch goes through."""
        derived = self._documents.derived
        if function not in derived:
            derived[function] = function(self._documents.contents)
        return cast(R, derived[function])

    def __getitem__(self: "Batch[SlabOf[Any, H]]", kind: Kind[A, H]) -> Layers[A]:
        layers = self.get(cast("type[A]", kind))
        if layers is None:
            raise missing_layer(cast("type[A]", kind), self.kinds)
        return layers

    def get(self, kind: type[A]) -> Layers[A] | None:
        """A layer that a stage can use but does not need. It is empty in the slabs that lack it."""
        tables = [self._table(other) for other in self.kinds if issubclass(other, kind)]
        return Layers(kind, tables) if tables else None

    def add(self: "Batch[SlabOf[C, H]]", kind: type[A], rows: Iterable[Iterable[A]]) -> "Batch[SlabOf[C, H | Has[A]]]":
        """Appends each document's annotations."""
        return self._edited(tabulate(kind, rows), None)

    def put(self: "Batch[SlabOf[C, H]]", kind: type[A], rows: Iterable[Iterable[A]]) -> "Batch[SlabOf[C, H | Has[A]]]":
        """As `add`, in place of whatever the layer held."""
        return self._edited(tabulate(kind, rows), kind)

    def add_columns(
        self: "Batch[SlabOf[C, H]]", kind: type[A], bounds: Rows, /, **columns: Column
    ) -> "Batch[SlabOf[C, H | Has[A]]]":
        """Appends a column for each field. Document `d` gets the rows from `bounds[d]` up to `bounds[d + 1]`."""
        return self._edited([_checked(Table(kind, columns, np.asarray(bounds, np.int64)))], None)

    def put_columns(
        self: "Batch[SlabOf[C, H]]", kind: type[A], bounds: Rows, /, **columns: Column
    ) -> "Batch[SlabOf[C, H | Has[A]]]":
        """As `add_columns`, in place of whatever the layer held."""
        return self._edited([_checked(Table(kind, columns, np.asarray(bounds, np.int64)))], kind)

    def rewrite(self: "Batch[SlabOf[C, H]]", kind: Kind[A, H], tables: Iterable[Table]) -> "Batch[SlabOf[C, H]]":
        """Replaces a layer by edited forms of `batch[kind].tables`, so that subtypes keep their class and fields."""
        return self._edited([_checked(table) for table in tables], cast("type[A]", kind), stamped=True)

    def _table(self, kind: type[Annotation]) -> Table:
        return self._tables[kind] if kind in self._tables else self._documents.table(kind)

    def _edited(self, new: Sequence[Table], replacing: type[Annotation] | None, stamped: bool = False) -> "Batch[Any]":
        # Any layer may refer to a replaced one, so a replacement has to see them all.
        replaces = replacing is not None and any(issubclass(kind, replacing) for kind in self.kinds)
        added = {table.kind for table in new}
        tables = {kind: self._table(kind) for kind in self.kinds if replaces or kind in added}
        changed = edit(tables, new, self._documents.lengths, 0 if stamped else self._edits, replacing)
        return Batch(self._documents, {**self._tables, **changed}, self._edits + 1)


def _restore(contents: Any, ids: Any, slabs: Any, tables: Tables, edits: int) -> Batch[Any]:
    return Batch(_Documents(contents, ids, slabs), tables, edits)


def _checked(table: Table) -> Table:
    """Kernels trust a table's shape, so columns from outside are checked here."""
    name, fields = table.kind.__name__, table.kind._field_names
    if set(table.columns) != set(fields):
        raise SlabError(f"{name} needs the columns {', '.join(fields)}, but was given {', '.join(table.columns)}.")
    if not len(table.bounds) or table.bounds[0] != 0 or (table.bounds[1:] < table.bounds[:-1]).any():
        raise SlabError(f"The bounds of {name} must start at 0 and never fall.")
    columns = {field: table.columns[field] for field in fields}
    for field, column in columns.items():
        if len(column) != len(table):
            raise SlabError(f"{name}.{field} has {len(column)} rows, but the bounds give {len(table)}.")
        if field in ("begin", "end") and issubclass(table.kind, Span):
            if isinstance(column, Strings) or (column.dtype != np.int32 and not _fit_offsets(column)):
                raise SlabError(f"{name}.{field} must hold whole numbers from 0 to {LARGEST_OFFSET}.")
            columns[field] = np.ascontiguousarray(column, np.int32)
    return Table(table.kind, columns, table.bounds, table.stamps)


def _fit_offsets(column: Any) -> bool:
    return not len(column) or (column.dtype.kind in "iu" and column.min() >= 0 and column.max() <= LARGEST_OFFSET)
