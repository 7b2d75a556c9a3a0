"""The tables of a class and its subtypes, read as one ordered sequence."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from slabwork.errors import SlabError
from slabwork.slabs.annotation import Annotation, Span
from slabwork.slabs.arrays import Rows, bounds_of
from slabwork.slabs.span_index import SpanIndex
from slabwork.slabs.table import Table


class View:
    """`table` has the fields of `kind` for every row. Whole annotations come from the `sources`."""

    __slots__ = ("_places", "kind", "sources", "table")

    def __init__(self, kind: type[Annotation], tables: Sequence[Table]) -> None:
        self.kind = kind
        self.sources = [table for table in tables if len(table)] or tables[:1]
        self.table = self.sources[0]
        self._places: tuple[Rows, Rows] | None = None
        if len(self.sources) > 1 or (issubclass(self.table.kind, Span) and not issubclass(kind, Span)):
            # Kept on the newest table, so that it goes when the layer next changes.
            shared = self.sources[-1].derived
            key = (kind, *(table.identity for table in self.sources))
            if key not in shared:
                merged, order = Table.merge(kind, self.sources)
                starts = bounds_of([len(table) for table in self.sources])
                numbers = np.searchsorted(starts, order, "right") - 1
                shared[key] = merged, (numbers, order - starts[numbers])
            self.table, self._places = shared[key]

    def annotation(self, row: int) -> Any:
        if self._places is None:
            return self.table.annotation(row)
        numbers, rows = self._places
        return self.sources[numbers.item(row)].annotation(rows.item(row))

    def annotations(self, rows: Rows | None) -> Iterator[Any]:
        if self._places is None:
            return self.table.annotations(rows)
        numbers, own_rows = self._places if rows is None else (self._places[0][rows], self._places[1][rows])
        streams = [table.annotations(own_rows[numbers == number]) for number, table in enumerate(self.sources)]
        return (next(streams[number]) for number in numbers.tolist())

    def spans(self) -> Table:
        if not issubclass(self.kind, Span):
            raise SlabError(f"{self.kind.__name__} is not a Span, so its layer has no offsets.")
        return self.table

    def span_index(self) -> SpanIndex:
        table = self.spans()
        index: SpanIndex | None = table.derived.get(SpanIndex)
        if index is None:
            index = table.derived[SpanIndex] = SpanIndex(table.begins, table.ends, table.bounds)
        return index
