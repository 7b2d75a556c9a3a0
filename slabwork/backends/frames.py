"""Spark DataFrames and RDDs as corpora, and layers as DataFrames. No text passes through the driver."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from operator import itemgetter
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from slabwork.backends.packets import Packet, pack, unpack
from slabwork.backends.spark import Resident, Spark
from slabwork.dsl import Corpus
from slabwork.dsl.recipe import Recipe
from slabwork.dsl.source import PARCEL_BYTES, Dealing, Loader, Parcel, parcels
from slabwork.dsl.stage import attempt_each
from slabwork.errors import InputError
from slabwork.slabs import Annotation, Batch, Slab, SlabOf, Span
from slabwork.slabs.annotation import Kind

if TYPE_CHECKING:
    from pyspark import RDD
    from pyspark.sql import DataFrame

A = TypeVar("A", bound=Annotation)
H = TypeVar("H")

_SQL_TYPES = {str: "string", int: "long", float: "double", bool: "boolean"}


def read_frame(
    data: "DataFrame | RDD[Any]", *, backend: Spark, text_field: str = "text", id_field: str = "id"
) -> Slab[Corpus[Slab[str]]]:
    """A DataFrame with a text column, or an RDD of texts or of `(id, text)`. A row with no id goes by its number."""
    from pyspark import RDD

    if not isinstance(data, RDD):
        if text_field not in data.columns:
            raise InputError(f"There is no column {text_field!r}. Name the text field: {', '.join(data.columns)}.")
        names = [name for name in (id_field, text_field) if name in data.columns]
        rows = data.select(*["`" + name.replace("`", "``") + "`" for name in names]).rdd
        data = rows.map(tuple if len(names) == 2 else itemgetter(0))
    source = _Rows(data, backend)
    return SlabOf(Corpus[Slab[str]](source, backend, dealing=Dealing(lambda *_: source.parcels())))


def layer_frame(corpus: Corpus[SlabOf[Any, H]], kind: Kind[A, H]) -> "DataFrame":
    """A row for each annotation: its `document`, its fields, and for a span of text what it `covers`.

    A field that is not a string, a number or a flag comes as JSON. The corpus is computed once, by this call.
    """
    backend, cls = corpus.backend, cast("type[Annotation]", kind)
    if not isinstance(backend, Spark):
        raise InputError("Only a corpus on the Spark backend gives a DataFrame.")
    hints = get_type_hints(cls)
    fields = {name: _plain_type(hints[name]) for name in cls._field_names}
    own = {"document": str, **({"covers": str} if issubclass(cls, Span) else {})}
    if clash := own.keys() & fields.keys():
        raise InputError(f"{cls.__name__} has a field {clash.pop()!r}, which is a column of every frame. Rename it.")
    schema = ", ".join(f"`{name}` {_SQL_TYPES[plain or str]}" for name, plain in (own | fields).items())
    recipe, cut, total = corpus.begin_pass(streamed=True)
    with backend.placed(cut) as placed, backend.job():
        made = backend.keep(placed.values().mapPartitionsWithIndex(backend.task(partial(_rows, recipe, cls, fields))))
        for report in made.keys().collect():
            total.update(report)
        return backend.session.createDataFrame(made.flatMap(itemgetter(1)), schema)


class _Row(NamedTuple):
    id: str
    text: object


class _Listed:
    """Rows as a source."""

    def __init__(self, rows: Iterable[_Row]) -> None:
        self._rows = rows

    def entries(self) -> Iterable[_Row]:
        return self._rows

    def size(self, row: _Row) -> int:
        return len(row.text) if isinstance(row.text, str) else 0

    @property
    def loader(self) -> Loader:
        return _load


class _Rows(_Listed):
    def __init__(self, rdd: "RDD[Any]", backend: Spark) -> None:
        self._rdd, self._backend = rdd, backend

    def entries(self) -> Iterator[_Row]:
        """For another partitioning, which the driver plans."""
        return (cast(_Row, row) for parcel in self.parcels() for row in parcel.entries)

    def parcels(self) -> Resident[Parcel]:
        with self._backend.job():
            numbered = self._rdd.zipWithIndex()
            pieces = -(-self._backend.workers // max(numbered.getNumPartitions(), 1))
            return Resident(numbered.mapPartitions(partial(_parcels, pieces, self._backend.workers)))


def _parcels(pieces: int, workers: int, numbered: Iterable[tuple[Any, int]]) -> Iterator[tuple[int, Packet]]:
    """Keys rise with the input, and are scrambled modulo `workers`, so that the parcels spread over them."""
    places: list[int] = []

    def rows() -> Iterator[_Row]:
        for record, place in numbered:
            if not places:
                places.append(place)
            id, text = record if isinstance(record, tuple) and len(record) == 2 else (None, record)
            yield _Row(str(place if id is None else id), text)

    for turn, parcel in enumerate(parcels(_Listed(rows()), pieces, pieces * PARCEL_BYTES)):
        first = places[0] + parcel.places[0]
        key = first * workers + (hash((places[0],)) + turn) % workers
        yield key, pack(Parcel(range(first, first + len(parcel.entries)), parcel.entries))


def _load(rows: Sequence[_Row]) -> tuple[Batch[Any], Mapping[int, Exception]]:
    texts, errors = attempt_each(_text, rows)
    return Batch.of_contents(texts, [row.id for number, row in enumerate(rows) if number not in errors]), errors


def _text(row: _Row) -> str:
    if not isinstance(row.text, str | None):
        raise InputError(f"The row holds {type(row.text).__name__}, not text.")
    return row.text or ""


def _plain_type(hint: Any) -> type | None:
    options = set(get_args(hint) if get_origin(hint) in (Union, UnionType) else [hint]) - {NoneType}
    if get_origin(hint) is Literal:
        options = set(map(type, get_args(hint)))
    return options.pop() if len(options) == 1 and options <= _SQL_TYPES.keys() else None


def _rows(
    recipe: Recipe, kind: type[Annotation], fields: Mapping[str, type | None], _: int, packets: Iterator[Packet]
) -> list[Any]:
    made = []
    for packet in packets:
        pieces, report = recipe.finish(unpack(packet))
        slabs = (slab for batch, _ in pieces for slab in batch)
        made.append((report, [_row(slab, item, kind, fields) for slab in slabs for item in slab[kind]]))
    return made


def _row(slab: Any, item: Annotation, kind: type, fields: Mapping[str, type | None]) -> tuple[object, ...]:
    covers = [slab.text(item) if isinstance(slab.content, str) else None] if issubclass(kind, Span) else []
    return slab.id, *covers, *(_cell(getattr(item, name), plain) for name, plain in fields.items())


def _cell(value: Any, plain: type | None) -> object:
    if value is None:
        return None
    return plain(value) if plain else json.dumps(value, default=_jsonable)


def _jsonable(value: Any) -> object:
    if isinstance(value, Annotation):
        return {name: getattr(value, name) for name in value._field_names}
    return value.tolist() if hasattr(value, "tolist") else str(value)
