"""Layers as Arrow tables, for pandas, Polars and DuckDB."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from enum import Enum
from typing import Any

import pyarrow as pa

from slabwork.slabs.annotation import Annotation, Span
from slabwork.slabs.arrays import Rows
from slabwork.slabs.columns import Column, Strings, column_of
from slabwork.slabs.view import View


def layer_table(view: View, rows: Rows | None) -> pa.Table:
    columns = {name: column if rows is None else column[rows] for name, column in view.table.columns.items()}
    if len(view.sources) > 1 or (len(view.table) and view.sources[0].kind is not view.kind):
        items = list(view.annotations(rows))
        for name in dict.fromkeys(name for table in view.sources for name in table.columns if name not in columns):
            columns[name] = column_of([getattr(item, name, None) for item in items])
        columns["_kind" if "kind" in columns else "kind"] = Strings.of([type(item).__name__ for item in items])
    return pa.table({name: arrow_array(column) for name, column in columns.items()})


def arrow_array(column: Column) -> pa.Array:
    """Numbers are shared, not copied. Values that no one Arrow type holds are given as their text."""
    if isinstance(column, Strings):
        own = column.compact()
        return pa.array(list(own.values), pa.large_string()).take(own.codes)
    if column.dtype != object:
        return pa.array(column)
    values = [_plain(value, outermost=True) for value in column.tolist()]
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError):
        return pa.array([None if value is None else str(value) for value in values], pa.large_string())


def _plain(value: Any, *, outermost: bool) -> Any:
    """A held annotation is a struct of its fields. Those that it holds in turn give only their offsets."""
    if isinstance(value, Annotation) and not outermost:
        return {"begin": value.begin, "end": value.end} if isinstance(value, Span) else type(value).__name__
    if is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name), outermost=False) for field in fields(value)}
    if isinstance(value, Sequence | set | frozenset) and not isinstance(value, str | bytes):
        return [_plain(item, outermost=outermost) for item in value]
    return value.value if isinstance(value, Enum) else value
