"""Parquet: a row for each document, and a list of structs for each layer."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, BinaryIO, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from slabwork.formats.chunks import FORMAT_VERSION, Chunk, Flat, Stored, as_json, flatten, inflate
from slabwork.formats.descriptions import Catalog, Description
from slabwork.formats.expected import Expected
from slabwork.formats.format import AnySlab, Losses, StreamFormat
from slabwork.formats.graph import tables_of
from slabwork.formats.problems import FormatError, check_version, reading
from slabwork.formats.values import to_json
from slabwork.slabs import Strings
from slabwork.slabs.arrow import arrow_array
from slabwork.slabs.edits import length_of

_GROUP_SIZE = 2**22
"""Characters and annotations in a row group, which bounds the memory for both writing and reading."""
_OWN_COLUMNS = ("id", "text", "order", "held")
_NO_FIELDS = "__none"  # Parquet has no empty struct.
_JSON = pa.large_binary()  # Marks JSON text until the file's schema is made.
_NATIVE = {str: pa.large_string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
Leaf: TypeAlias = tuple[str, str]
"""A layer's key and a field, or one of the file's own columns and an empty name."""


class Parquet(StreamFormat):
    name = "parquet"
    suffixes = (".parquet",)

    def write(self, slabs: Iterator[AnySlab], file: BinaryIO, losses: Losses) -> None:
        # A file has one schema, but the last document may bring a new layer. So groups wait on disk until the end.
        catalog = Catalog(_OWN_COLUMNS)
        types: dict[Leaf, set[pa.DataType]] = {(name, ""): set() for name in _OWN_COLUMNS}
        with TemporaryFile(dir=Path(file.name).parent if hasattr(file, "name") else None) as spool:
            sizes = []
            for group in _groups(slabs):
                table = _table(flatten(group, catalog))
                for leaf, array in _leaves(table).items():
                    types.setdefault(leaf, set()).update([array.type] if len(array) > array.null_count else [])
                sink = pa.BufferOutputStream()
                with pa.ipc.new_stream(sink, table.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as stream:
                    stream.write_batch(table)
                sizes.append(spool.write(sink.getvalue()))
            spool.seek(0)
            _write((pa.ipc.open_stream(spool.read(size)).read_next_batch() for size in sizes), types, catalog, file)

    def read(self, path: Path, expected: Expected) -> Iterator[AnySlab]:
        with reading(path, "row group") as place, path.open("rb") as source:
            try:
                file = pq.ParquetFile(source, page_checksum_verification=True)
                header = json.loads((file.schema_arrow.metadata or {}).get(b"slabwork", "{}"))
                check_version(header.get("version"), FORMAT_VERSION)
                classes = expected.match({key: Description(**told) for key, told in header["classes"].items()})
                as_text = {(key, name) for key, name in header["json"]}
                for group in range(file.num_row_groups):
                    place.number = group + 1
                    for table in file.read_row_group(group).to_batches():
                        yield from inflate(_chunk(table, as_text), classes)
            except pa.ArrowException as error:
                raise FormatError(f"The file is damaged or cut short ({error}).") from None


def _groups(slabs: Iterator[AnySlab]) -> Iterator[list[AnySlab]]:
    group, size = [], 0
    for slab in slabs:
        group.append(slab)
        size += 200 + min(length_of(slab.content), _GROUP_SIZE) + 4 * sum(map(len, tables_of(slab).values()))
        if size >= _GROUP_SIZE:
            yield group
            group, size = [], 0
    if group:
        yield group


def _table(chunk: Chunk) -> pa.RecordBatch:
    orders = {repr(turns): turns for turns in chunk.turns}  # Most documents have the same.
    written = {text: to_json(turns) for text, turns in orders.items()}
    columns = {
        "id": _array(chunk.ids),
        "text": _array(chunk.contents),
        "order": pa.array([written[repr(turns)] for turns in chunk.turns], _JSON),
        "held": pa.array([to_json(held) if held else None for held in chunk.held], _JSON),
    }
    for key, flat in chunk.layers.items():
        fields = {name: _array(column) for name, column in flat.columns.items()}
        fields = fields or {_NO_FIELDS: pa.nulls(flat.bounds.item(-1), pa.bool_())}
        absent = pa.array([key not in turns for turns in chunk.turns])
        rows = pa.StructArray.from_arrays(list(fields.values()), list(fields))
        columns[key] = pa.LargeListArray.from_arrays(flat.bounds, rows, mask=absent)
    return pa.record_batch(columns)


def _array(column: Stored) -> pa.Array:
    try:
        if not isinstance(column, list):
            return arrow_array(column)
        classes = set(map(type, column)) - {type(None)} or {bool}
        if len(classes) == 1 and (native := _NATIVE.get(classes.pop())):
            return pa.array(column, native)
    except (UnicodeEncodeError, OverflowError):  # A lone surrogate, or a huge number.
        pass
    return _json_array(column)


def _json_array(column: Stored) -> pa.Array:
    return pa.array([None if value is None else to_json(value) for value in as_json(column)], _JSON)


def _leaves(table: pa.RecordBatch) -> dict[Leaf, pa.Array]:
    leaves = {(name, ""): table[name] for name in _OWN_COLUMNS}
    for key in table.schema.names:
        if key not in _OWN_COLUMNS:
            rows = table[key].flatten()
            leaves |= {(key, field.name): array for field, array in zip(rows.type, rows.flatten(), strict=True)}
    return leaves


def _write(
    tables: Iterator[pa.RecordBatch], seen: Mapping[Leaf, set[pa.DataType]], catalog: Catalog, file: BinaryIO
) -> None:
    types = {leaf: _common_type(found) for leaf, found in seen.items()}
    as_text = [leaf for leaf, type in types.items() if type == _JSON]
    types |= dict.fromkeys(as_text, pa.large_string())
    layers: dict[str, dict[str, pa.DataType]] = {}
    for (key, name), type in types.items():
        if name:
            layers.setdefault(key, {})[name] = type
    header = {"version": FORMAT_VERSION, "classes": catalog.json(), "json": as_text}
    schema = pa.schema(
        [(name, types[name, ""]) for name in _OWN_COLUMNS[:2]]
        + [(key, pa.large_list(pa.struct(fields))) for key, fields in layers.items()]
        + [(name, types[name, ""]) for name in _OWN_COLUMNS[2:]],
        {"slabwork": json.dumps(header)},
    )
    offsets = [f"{key}.list.element.{name}" for (key, name), type in types.items() if type == pa.int32()]
    words = [f"{key}.list.element.{name}" for (key, name), type in types.items() if name and type == pa.large_string()]
    with pq.ParquetWriter(
        file,
        schema,
        compression="zstd",
        use_dictionary=["order", *words],
        column_encoding=dict.fromkeys(offsets, "DELTA_BINARY_PACKED"),
        write_statistics=["id"],
        write_page_checksum=True,
    ) as writer:
        for table in tables:
            leaves = {leaf: _as(array, types[leaf], leaf in as_text) for leaf, array in _leaves(table).items()}
            columns = {name: leaves[name, ""] for name in _OWN_COLUMNS}
            for key, fields in layers.items():
                if key in table.schema.names:
                    rows = pa.StructArray.from_arrays([leaves[key, name] for name in fields], list(fields))
                    columns[key] = pa.LargeListArray.from_arrays(table[key].offsets, rows, mask=table[key].is_null())
                else:
                    columns[key] = pa.nulls(len(table), schema.field(key).type)
            writer.write_batch(pa.record_batch([columns[name] for name in schema.names], schema))


def _common_type(found: set[pa.DataType]) -> pa.DataType:
    if len(found) == 1:
        return next(iter(found))
    for widest, is_one in ((pa.int64(), pa.types.is_integer), (pa.float64(), pa.types.is_floating)):
        if found and all(map(is_one, found)):
            return widest
    return _JSON if found else pa.large_string()


def _as(array: pa.Array, type: pa.DataType, as_text: bool) -> pa.Array:
    if len(array) == array.null_count:
        return pa.nulls(len(array), type)
    return (_json_array(_column(array, False)) if as_text and array.type != _JSON else array).cast(type)


def _column(array: pa.Array, as_text: bool) -> Stored:
    if as_text:
        return [None if text is None else json.loads(text) for text in array.to_pylist()]
    if array.null_count or not len(array):
        return list(array.to_pylist())
    if pa.types.is_large_string(array.type) or pa.types.is_string(array.type):
        encoded = array.dictionary_encode()
        return Strings(encoded.indices.to_numpy(), encoded.dictionary.to_pylist())
    return np.asarray(array.to_numpy(zero_copy_only=False))


def _chunk(table: pa.RecordBatch, as_text: set[Leaf]) -> Chunk:
    leaves = _leaves(table)
    layers: dict[str, Flat] = {}
    for (key, name), array in leaves.items():
        if name:
            offsets = table[key].offsets.to_numpy().astype(np.int64)
            flat = layers.setdefault(key, Flat(offsets - offsets[0], {}))
            if name != _NO_FIELDS:
                flat.columns[name] = _column(array, (key, name) in as_text)
    ids, contents = (_values(leaves[name, ""], (name, "") in as_text) for name in ("id", "text"))
    orders: Sequence[str] = leaves["order", ""].to_pylist()
    turns = {text: json.loads(text) for text in set(orders)}
    held: list[Any] = [json.loads(text) if text else {} for text in leaves["held", ""].to_pylist()]
    return Chunk(ids, contents, layers, [turns[text] for text in orders], held)


def _values(array: pa.Array, as_text: bool) -> list[Any]:
    return as_json(_column(array, as_text)) if as_text else list(array.to_pylist())
