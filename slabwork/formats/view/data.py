"""A slab as the JSON that the page's script draws."""

import reprlib
from collections.abc import Callable
from enum import Enum
from typing import Any

from slabwork.formats.descriptions import Catalog, Class
from slabwork.formats.graph import Graph, fields_of, tables_of
from slabwork.formats.values import Opaque
from slabwork.slabs import Annotation, SlabOf, Span

_LARGEST_EXACT = 2**53  # In JavaScript.


def document_data(slab: SlabOf[Any, Any]) -> dict[str, Any]:
    """Each layer has `count` rows. Rows after those are annotations that are only in others' fields."""
    tables, catalog = tables_of(slab), Catalog()
    graph = Graph(tables)
    layers: dict[str, Any] = {}

    def layer(kind: Class) -> Any:
        columns: dict[str, list[Any]] = {name: [] for name in kind._field_names}
        empty = {"span": issubclass(kind, Span), "count": 0, "present": kind in tables, "columns": columns}
        return layers.setdefault(catalog.key(kind), empty)

    def refer(annotation: Annotation) -> Any:
        kind, row, held = graph.node(annotation)
        return {"layer": catalog.key(kind), "row": row + (len(tables.get(kind, ())) if held else 0)}

    for kind, table in tables.items():
        columns = {name: [_shown(value, refer) for value in column.tolist()] for name, column in table.columns.items()}
        layer(kind).update(count=len(table), columns=columns)
    for node, item in graph.held():
        for name, value in fields_of(item).items():
            layer(node.kind)["columns"][name].append(_shown(value, refer))
        layer(node.kind)
    return {"text": _text(slab.content), "layers": list(layers.items())}


def _text(content: object) -> str:
    if isinstance(content, bytes):
        return content.decode("latin-1")  # A character for each byte, so that offsets hold.
    return content if isinstance(content, str) else reprlib.repr(content)


def _shown(value: Any, refer: Callable[[Annotation], Any]) -> Any:
    if value is None or isinstance(value, str | bool) or (type(value) is int and abs(value) < _LARGEST_EXACT):
        return value
    if isinstance(value, Annotation):
        return refer(value)
    if isinstance(value, Opaque | Enum):
        return _shown(value.value, refer)
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, tuple | list | set | frozenset):
        return [_shown(item, refer) for item in value]
    return {"text": str(value)}
