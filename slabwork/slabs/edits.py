"""The rules for changing layers, which a slab and a batch share."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Sized
from typing import TypeAlias

import numpy as np

from slabwork.errors import SlabError
from slabwork.kernels import kernel
from slabwork.slabs.annotation import Annotation, Span, reachable
from slabwork.slabs.arrays import Ints, Rows, bounds_of
from slabwork.slabs.table import LARGEST_OFFSET, Table

Tables: TypeAlias = Mapping[type[Annotation], Table]
STAMPS_PER_EDIT = 2**32


def missing_layer(kind: type[Annotation], present: Iterable[type[Annotation]]) -> SlabError:
    names = ", ".join(other.__name__ for other in present) or "none"
    return SlabError(f"There is no {kind.__name__} layer (layers: {names}). Run a stage that adds it first.")


def length_of(content: object) -> int:
    """The furthest that a span may reach. Content without a length sets no limit."""
    return len(content) if isinstance(content, Sized) else LARGEST_OFFSET


def tabulate(kind: type[Annotation], documents: Iterable[Iterable[Annotation]]) -> list[Table]:
    """A table for `kind`, and one for each of its subtypes among the items."""
    if not (isinstance(kind, type) and issubclass(kind, Annotation)):
        raise SlabError(f"A layer needs a subclass of Annotation, not {kind!r}.")
    lists = [list(document) for document in documents]
    items = [item for document in lists for item in document]
    bounds = bounds_of([len(document) for document in lists])
    if set(map(type, items)) <= {kind}:
        return [Table.of(kind, items, bounds)]
    positions: dict[type[Annotation], list[int]] = defaultdict(list, {kind: []})
    for position, item in enumerate(items):
        if not isinstance(item, kind):
            raise SlabError(f"The {kind.__name__} layer cannot hold {item!r}, which is a {type(item).__name__}.")
        positions[type(item)].append(position)
    return [
        Table.of(cls, [items[p] for p in own], np.searchsorted(own, bounds), np.array(own, np.int64))
        for cls, own in positions.items()
    ]


def edit(
    tables: Tables, new: Iterable[Table], lengths: Rows, edits: int, replacing: type[Annotation] | None = None
) -> dict[type[Annotation], Table]:
    """The tables that differ once `new` is added. `edits` counts the earlier changes, and orders the insertions."""
    old = [table for kind, table in tables.items() if replacing and issubclass(kind, replacing) and len(table)]
    changed = {table.kind: table for table in new}
    for kind, table in changed.items():
        _check_spans(table, lengths)
        table = Table(kind, table.columns, table.bounds, table.stamps + edits * STAMPS_PER_EDIT)
        appending = replacing is None and len(tables.get(kind, ()))
        changed[kind] = Table.merge(kind, [tables[kind], table])[0] if appending else table.ordered()
    if old:
        changed = {t.kind: Table.empty(t.kind, len(lengths)) for t in old if t.kind not in changed} | changed
        _check_references({**tables, **changed}, old)
    return changed


def _check_spans(table: Table, lengths: Rows) -> None:
    if len(table.bounds) - 1 != len(lengths):
        given = len(table.bounds) - 1
        raise SlabError(f"{table.kind.__name__} was given for {given} documents, but there are {len(lengths)}.")
    if issubclass(table.kind, Span) and (row := _first_outside(table.begins, table.ends, table.bounds, lengths)) >= 0:
        check_span(table.annotation(row), lengths.item(int(np.searchsorted(table.bounds, row, "right")) - 1))
    for document, held in _held(table):
        if isinstance(held, Span):
            check_span(held, lengths.item(document))


def check_span(span: Span, length: int) -> None:
    if span.begin > span.end:
        raise SlabError(f"{span!r} ends before it begins.")
    if span.begin < 0 or span.end > length:
        raise SlabError(f"{span!r} lies outside its content, which has length {length}.")


def _held(table: Table) -> Iterable[tuple[int, Annotation]]:
    """The annotations that a table's fields refer to, with the number of their document."""
    for column in table.object_columns():
        bounds = table.bounds.tolist()
        for document in range(len(bounds) - 1):
            for held in reachable(column[bounds[document] : bounds[document + 1]]):
                yield document, held


def _check_references(tables: Tables, replaced: Sequence[Table]) -> None:
    old = {table.kind: table for table in replaced}
    lost: dict[tuple[int, type[Annotation]], set[Annotation]] = {}
    for table in tables.values():
        for document, held in _held(table):
            if (kind := type(held)) not in old:
                continue
            if (document, kind) not in lost:
                before, after = old[kind].document(document), tables[kind].document(document)
                lost[document, kind] = set(before.annotations()).difference(after.annotations())
            if held in lost[document, kind]:
                holder = table.kind.__name__
                raise SlabError(
                    f"Cannot replace {held!r}: the {holder} layer refers to it. "
                    f"Change {kind.__name__} before {holder} is made, or replace {holder} first."
                )


@kernel
def _first_outside(begins: Ints, ends: Ints, bounds: Rows, lengths: Rows) -> int:
    for document in range(len(lengths)):
        begin, end = begins[bounds[document] : bounds[document + 1]], ends[bounds[document] : bounds[document + 1]]
        first, length = len(begin), lengths[document]
        for row in range(len(begin)):  # Without an early exit, so that it vectorises.
            first = min(first, row if (begin[row] < 0) | (end[row] < begin[row]) | (end[row] > length) else len(begin))
        if first < len(begin):
            return int(bounds[document] + first)
    return -1
