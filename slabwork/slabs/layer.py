"""What `slab[Kind]` and `batch[Kind]` give: ordered annotations, their columns, and queries on them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar, overload

import numpy as np

from slabwork.errors import SlabError
from slabwork.slabs.annotation import Annotation, Span, references
from slabwork.slabs.arrays import Ints, Rows, owners
from slabwork.slabs.columns import Column
from slabwork.slabs.span_index import Relation, SpanIndex
from slabwork.slabs.table import Table
from slabwork.slabs.view import View

if TYPE_CHECKING:
    import pyarrow

A_co = TypeVar("A_co", bound=Annotation, covariant=True)
S = TypeVar("S", bound=Span)
T_co = TypeVar("T_co", covariant=True)


class _Indexed(Sequence[T_co]):
    __slots__ = ()

    def _item(self, position: int) -> T_co:
        raise NotImplementedError

    @overload
    def __getitem__(self, index: int) -> T_co: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[T_co]: ...
    def __getitem__(self, index: int | slice) -> T_co | Sequence[T_co]:
        try:
            positions = range(len(self))[index]
        except IndexError:
            raise IndexError(f"There is no item {index} among {len(self)}.") from None
        return self._item(positions) if isinstance(positions, int) else [self._item(p) for p in positions]

    def __iter__(self) -> Iterator[T_co]:
        return map(self._item, range(len(self)))


class Layer(_Indexed[A_co]):
    """One document's annotations of a class and its subtypes. Spans are ordered by begin, end, then insertion."""

    __slots__ = ("_index", "_rows", "_view")

    def __init__(self, view: View, rows: Rows | None = None) -> None:
        self._view = view
        self._rows = rows
        self._index: SpanIndex | None = None

    def __len__(self) -> int:
        return len(self._view.table if self._rows is None else self._rows)

    def _item(self, position: int) -> A_co:
        item: A_co = self._view.annotation(position if self._rows is None else self._rows.item(position))
        return item

    def __iter__(self) -> Iterator[A_co]:
        return self._view.annotations(self._rows)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Layer | list | tuple):
            return NotImplemented
        return len(self) == len(other) and list(self) == list(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._view.kind, self._view.sources, self._rows)

    def __repr__(self) -> str:
        shown = [*map(repr, islice(self, 5)), *([f"and {len(self) - 5} more"] if len(self) > 5 else [])]
        return f"Layer[{self._view.kind.__name__}]({', '.join(shown)})"

    def column(self, name: str) -> Column:
        """One field of every annotation, without making the annotations."""
        column = self._view.table.columns[name]
        return column if self._rows is None else column[self._rows]

    def to_arrow(self) -> "pyarrow.Table":
        """A column for each field, for pandas and Polars. Where subtypes are among the rows, `kind` names them."""
        from slabwork.slabs.arrow import layer_table

        return layer_table(self._view, self._rows)

    @property
    def begins(self) -> Ints:
        return self._view.spans().begins[slice(None) if self._rows is None else self._rows]

    @property
    def ends(self) -> Ints:
        return self._view.spans().ends[slice(None) if self._rows is None else self._rows]

    def covered_by(self: "Layer[S]", window: Span) -> "Layer[S]":
        """The spans that lie within the window."""
        return self._query("covered_by", window)

    def covering(self: "Layer[S]", window: Span) -> "Layer[S]":
        """The spans within which the window lies."""
        return self._query("covering", window)

    def overlapping(self: "Layer[S]", window: Span) -> "Layer[S]":
        """The spans that share the window's begin, share its end, or intersect it strictly."""
        return self._query("overlapping", window)

    def colocated(self: "Layer[S]", window: Span) -> "Layer[S]":
        """The spans with both of the window's edges."""
        return self._query("colocated", window)

    def beginning_with(self: "Layer[S]", window: Span) -> "Layer[S]":
        """The spans that begin where the window does."""
        return self._query("beginning_with", window)

    def ending_with(self: "Layer[S]", window: Span) -> "Layer[S]":
        """The spans that end where the window does."""
        return self._query("ending_with", window)

    def preceding(self: "Layer[S]", window: Span) -> "Layer[S]":
        """The spans that end at or before the window's begin."""
        return self._query("preceding", window)

    def following(self: "Layer[S]", window: Span) -> "Layer[S]":
        """The spans that begin at or after the window's end."""
        return self._query("following", window)

    def join(self: "Layer[S]", relation: Relation, windows: "Layer[Span]") -> "Join[S]":
        """The query of this name, for every window at once."""
        rows, runs = self._span_index().join(relation, windows.begins, windows.ends, np.array((0, len(windows))))
        return Join(self, rows, runs)

    def referring_to(self, target: Annotation) -> "Layer[A_co]":
        """The annotations that hold `target` in a field, alone or in a collection."""
        shared = self._view.table.derived
        if references not in shared:
            referrers = defaultdict(list)
            for row, item in enumerate(self._view.annotations(None)):
                for held in set(references([getattr(item, name) for name in item._field_names])):
                    referrers[held].append(row)
            shared[references] = referrers
        rows = np.array(shared[references].get(target, ()), np.int64)
        return Layer(self._view, rows if self._rows is None else np.intersect1d(rows, self._rows))

    def _span_index(self) -> SpanIndex:
        if self._index is None and self._rows is None:
            self._index = self._view.span_index()
        elif self._index is None:
            self._index = SpanIndex(self.begins, self.ends, np.array((0, len(self))))
        return self._index

    def _query(self, relation: Relation, window: Span) -> "Layer[A_co]":
        return self._pick((self._index or self._span_index()).query(relation, window.begin, window.end))

    def _pick(self, positions: Rows) -> "Layer[A_co]":
        return Layer(self._view, positions if self._rows is None else self._rows[positions])


def _restore(kind: type[Annotation], tables: Sequence[Table], rows: Rows | None) -> Layer[Any]:
    return Layer(View(kind, tables), rows)


class Join(_Indexed[Layer[A_co]]):
    """A layer for each window. As arrays, `rows[i]` of the joined layer matches window `windows[i]`."""

    def __init__(self, layer: Layer[A_co], rows: Rows, bounds: Rows) -> None:
        self._layer = layer
        self.rows = rows
        self.bounds = bounds

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def _item(self, position: int) -> Layer[A_co]:
        return self._layer._pick(self.rows[self.bounds.item(position) : self.bounds.item(position + 1)])

    @property
    def windows(self) -> Rows:
        return owners(self.bounds)

    @property
    def counts(self) -> Rows:
        return np.diff(self.bounds)


class Layers(_Indexed[Layer[A_co]]):
    """A layer for each document of a batch, and the columns of them all."""

    def __init__(self, kind: type[Annotation], tables: Sequence[Table]) -> None:
        self._kind = kind
        self.tables = tables
        """One table for each class that is present."""

    def __len__(self) -> int:
        return len(self.tables[0].bounds) - 1

    def _item(self, position: int) -> Layer[A_co]:
        return Layer(View(self._kind, [table.document(position) for table in self.tables]))

    @property
    def table(self) -> Table:
        """The fields of the class that was asked for, with its subtypes' rows in their places."""
        return View(self._kind, self.tables).table

    def join(self: "Layers[S]", relation: Relation, windows: "Layers[Span]") -> "Join[S]":
        """As `Layer.join`, within each document. Rows and windows are numbered through the whole batch."""
        if len(windows) != len(self):
            raise SlabError(f"Cannot join layers of {len(self)} documents to windows of {len(windows)}.")
        view, table = View(self._kind, self.tables), windows.table
        return Join(Layer(view), *view.span_index().join(relation, table.begins, table.ends, table.bounds))
