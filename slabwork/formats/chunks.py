"""Slabs as flat columns with numbered references: what JSON Lines and Parquet both store."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from slabwork.formats.descriptions import Catalog, Class
from slabwork.formats.expected import Classes, default_of
from slabwork.formats.graph import Graph, Linker, fields_of, order_of_adding, refuse_cycle, tables_of
from slabwork.formats.problems import FormatError
from slabwork.formats.values import assembled, decode, encode
from slabwork.slabs import Annotation, Column, SlabOf, Span, Strings, Table
from slabwork.slabs.arrays import Rows, bounds_of, owners
from slabwork.slabs.columns import column_of, concatenate
from slabwork.slabs.edits import _check_spans, check_span, length_of
from slabwork.slabs.slab import assemble
from slabwork.slabs.table import LARGEST_OFFSET

FORMAT_VERSION = 1
Stored: TypeAlias = Column | list[Any]
"""A column of one plain type, or a list of encoded values."""
Turns: TypeAlias = int | list[int]
"""When a layer's rows were added, which orders equal spans of different classes. One number may stand for all."""


@dataclass
class Flat:
    """One class's rows, for all the documents of a chunk."""

    bounds: Rows
    columns: dict[str, Stored]


@dataclass
class Chunk:
    ids: list[str]
    contents: list[Any]
    layers: dict[str, Flat]
    turns: list[dict[str, Turns]]
    """Has a key for each layer of each document."""
    held: list[dict[str, list[dict[str, Any]]]]
    """Each document's annotations that are only in others' fields."""


def flatten(slabs: Sequence[SlabOf[Any, Any]], catalog: Catalog) -> Chunk:
    chunk = Chunk([slab.id for slab in slabs], [], {}, [], [])
    counts: dict[str, list[int]] = defaultdict(lambda: [0] * len(slabs))
    parts: dict[str, dict[str, list[Stored]]] = {}
    for number, slab in enumerate(slabs):
        tables = tables_of(slab)
        graph = Graph(tables)

        def refer(annotation: Annotation, graph: Graph = graph) -> Any:
            node = graph.node(annotation)
            return {"held" if node.held else "ref": [catalog.key(node.kind), node.row]}

        keys = [catalog.key(kind) for kind in tables]
        held = defaultdict(list)
        where = "the content"
        try:
            chunk.contents.append(encode(slab.content, refuse_cycle))
            for key, table in zip(keys, tables.values(), strict=True):
                counts[key][number] = len(table)
                own = parts.setdefault(key, {})
                for name, column in table.columns.items():
                    where = f"{key}.{name}"
                    own.setdefault(name, []).append(_stored(column, refer))
            for node, item in graph.held():
                where = catalog.key(node.kind)
                held[where].append({name: encode(value, refer) for name, value in fields_of(item).items()})
        except FormatError as error:
            raise FormatError(f"In {where} of {slab.id!r}: {error}") from None
        chunk.held.append(held)
        chunk.turns.append(dict(zip(keys, _turns(list(tables.values())), strict=True)))
    for key, columns in parts.items():
        chunk.layers[key] = Flat(bounds_of(counts[key]), {name: _joined(runs) for name, runs in columns.items()})
    return chunk


def _stored(column: Column, refer: Callable[[Annotation], Any]) -> Stored:
    if isinstance(column, Strings) or (column.dtype.kind in "ibf" and column.itemsize <= 8):
        return column
    return [encode(value, refer) for value in column.tolist()]


def _joined(runs: list[Stored]) -> Stored:
    columns = [run for run in runs if not isinstance(run, list)]
    if len(columns) == len(runs):
        return _stored(concatenate(columns), refuse_cycle)
    return [value for run in runs for value in as_json(run)]


def as_json(column: Stored) -> list[Any]:
    if isinstance(column, list):
        return column
    if isinstance(column, np.ndarray) and column.dtype.kind == "f" and not np.isfinite(column).all():
        return [encode(value, refuse_cycle) for value in column.tolist()]
    values: list[Any] = column.tolist()
    return values


def _turns(tables: Sequence[Table]) -> list[Turns]:
    """Numbers the runs in which rows were added, so that the result does not depend on batches or on other edits."""
    stamps = [table.stamps for table in tables]
    if all(isinstance(stamp, int) for stamp in stamps):
        filled = sorted((number for number, table in enumerate(tables) if len(table)), key=lambda n: int(stamps[n]))
        return [filled.index(number) if len(table) else 0 for number, table in enumerate(tables)]
    bounds = bounds_of([len(table) for table in tables])
    order = order_of_adding(tables)
    layers = owners(bounds)[order]
    turns = np.empty(len(order), np.int64)
    turns[order] = np.cumsum(np.diff(layers, prepend=layers[:1]) != 0)
    runs = [run.tolist() for run in np.split(turns, bounds[1:-1])]
    return [run if len(set(run)) > 1 else run[0] if run else 0 for run in runs]


def inflate(chunk: Chunk, classes: Classes) -> Iterator[SlabOf[Any, Any]]:
    """Checks everything that kernels will trust."""
    known = classes.expected.value_classes
    contents = [text if type(text) is str else decode(text, _no_reference, known) for text in chunk.contents]
    lengths = np.array([len(text) if type(text) is str else length_of(text) for text in contents], np.int64)
    linked = _Linked(chunk, classes, lengths)
    tables = {key: _table(classes[key], key, flat, linked, lengths) for key, flat in chunk.layers.items()}
    for table in tables.values():
        classes.expected.check_table(table)
    for number, (id, content, turns) in enumerate(zip(chunk.ids, contents, chunk.turns, strict=True)):
        own = {}
        for key, turn in turns.items():
            table = tables[key].document(number)
            if len(table):  # An empty one is shared.
                table.stamps = turn if type(turn) is int else np.array(turn, np.int64).reshape(len(table))
            own[table.kind] = table if key in linked.ordered else table.ordered()
        if type(id) is not str:
            raise FormatError(f"An id must be text, not {id!r}.")
        yield assemble(content, id, own, 1)


def _no_reference(tag: str, body: Any) -> Any:
    raise FormatError(f"{tag!r} is no kind of value that can stand here.")


class _Linked:
    """Decodes values, and makes the annotations that they refer to."""

    def __init__(self, chunk: Chunk, classes: Classes, lengths: Rows) -> None:
        self._chunk, self._classes, self._lengths = chunk, classes, lengths
        self._annotations: Linker[tuple[int, str, str, int], Annotation] = Linker(self._make)
        self.ordered: set[str] = set()

    def column(self, values: list[Any], bounds: Rows) -> Column:
        if not {list, dict}.isdisjoint(map(type, values)):
            follow = self._annotations.__getitem__
            values = [self._value(*pair, follow) for pair in zip(values, owners(bounds).tolist(), strict=True)]
        return column_of(values)

    def _value(self, data: Any, document: int, follow: Callable[[Any], Any]) -> Any:
        return decode(data, lambda tag, body: follow((document, tag, *body)), self._classes.expected.value_classes)

    def _make(self, reference: tuple[int, str, str, int], follow: Callable[[Any], Any]) -> Any:
        document, tag, key, row = reference
        data: Mapping[str, Any] | None = None
        if tag == "held" and 0 <= row < len(held := self._chunk.held[document].get(key, ())):
            data = held[row]
        elif tag == "ref" and (flat := self._chunk.layers.get(key)):
            at = flat.bounds.item(document) + row
            if row >= 0 and at < flat.bounds.item(document + 1):
                data = {name: c[at] if isinstance(c, list) else c.item(at) for name, c in flat.columns.items()}
        if data is None:
            raise FormatError(f"A field refers to {key} number {row}, which is not there.")
        kind = self._classes[key]
        _check_fields(key, data, self._classes)
        fields = {
            name: self._value(data[name], document, follow) if name in data else default_of(kind, name)
            for name in kind._field_names
        }
        made = assembled(kind, fields)
        if isinstance(made, Span):
            check_span(made, self._lengths.item(document))
        return made

    def check_fields(self, key: str, columns: Mapping[str, Any]) -> None:
        _check_fields(key, columns, self._classes)


def _check_fields(key: str, given: Mapping[str, Any], classes: Classes) -> None:
    names = classes.descriptions[key].fields if key in classes.descriptions else classes[key]._field_names
    if given.keys() != set(names):
        raise FormatError(f"{key} needs the fields {', '.join(names)}, but has {', '.join(given) or 'none'}.")


def _table(kind: Class, key: str, flat: Flat, linked: _Linked, lengths: Rows) -> Table:
    linked.check_fields(key, flat.columns)
    rows = flat.bounds.item(-1)
    columns: dict[str, Column] = {}
    for name in kind._field_names:
        stored = flat.columns.get(name)
        if stored is None:
            columns[name] = column_of([default_of(kind, name) for _ in range(rows)])
        elif len(stored) != rows:
            raise FormatError(f"{key}.{name} has {len(stored)} values for {rows} annotations.")
        elif name in ("begin", "end") and issubclass(kind, Span):
            columns[name] = _offsets(stored, f"{key}.{name}")
        else:
            columns[name] = linked.column(stored, flat.bounds) if isinstance(stored, list) else stored
    table = Table(kind, columns, flat.bounds)
    _check_spans(table, lengths)
    if table.ordered() is table:
        linked.ordered.add(key)
    return table


def _offsets(stored: Stored, name: str) -> Column:
    array = np.asarray(stored.tolist() if isinstance(stored, Strings) else stored)
    fits = array.dtype == np.int32 or not array.size
    if array.ndim != 1 or not (fits or (array.dtype.kind == "i" and 0 <= array.min() <= array.max() <= LARGEST_OFFSET)):
        raise FormatError(f"{name} must hold whole numbers from 0 to {LARGEST_OFFSET}.")
    return np.ascontiguousarray(array, np.int32)
