"""Any annotation as named texts and named references, for formats that have no types of their own."""

import json
from collections.abc import Callable, Iterator
from dataclasses import MISSING, dataclass, field
from typing import Any

from slabwork.formats.descriptions import Catalog, Class, Description, field_types
from slabwork.formats.expected import Classes, Expected, default_of
from slabwork.formats.graph import fields_of
from slabwork.formats.problems import FormatError, check_version
from slabwork.formats.values import assembled, decode, encode, to_json
from slabwork.slabs import Annotation, Span

_VERSION = 1


@dataclass
class Record:
    key: str
    offsets: tuple[int, int] | None
    texts: dict[str, str] = field(default_factory=dict)
    edges: dict[str, list[Any]] = field(default_factory=dict)
    held: bool = False


class RecordWriter:
    def __init__(self) -> None:
        self.catalog = Catalog()
        self.layers: dict[str, None] = {}

    def has_layer(self, kind: Class) -> None:
        self.layers[self.catalog.key(kind)] = None

    def record(self, annotation: Annotation, name_of: Callable[[Annotation], str]) -> Record:
        """Text stays as it is, None is left out, and other values are JSON."""
        key, fields = self.catalog.key(type(annotation)), fields_of(annotation)
        record = Record(key, (fields.pop("begin"), fields.pop("end")) if isinstance(annotation, Span) else None)
        types = field_types(type(annotation))
        for name, value in fields.items():
            many = types[name].endswith("[]")
            items = value if many and type(value) is tuple else None if many else (value,)
            if types[name][0] == "@" and items is not None and all(isinstance(item, Annotation) for item in items):
                record.edges[name] = list(map(name_of, items))
            elif types[name] == "str" and value is not None:
                if not isinstance(value, str):
                    raise FormatError(f"{key}.{name} is declared as text, but holds {value!r}.")
                record.texts[name] = value
            elif value is not None or many:
                record.texts[name] = to_json(encode(value, lambda held: {"ref": name_of(held)}))
        return record

    def header(self) -> dict[str, Any]:
        return {"slabwork": _VERSION, "layers": list(self.layers), "classes": self.catalog.json()}


class RecordReader:
    """Reads the classes that a header describes or, in a file from elsewhere, those that the caller named."""

    def __init__(self, header: dict[str, Any] | None, expected: Expected) -> None:
        self.ours = header is not None
        self._layers: list[str] = []
        if header is None:
            catalog = Catalog()
            own = [kind for kind in expected.kinds if not kind.__module__.startswith("slabwork.formats")]
            self.keys = {catalog.key(kind) for kind in own}
            descriptions = catalog.descriptions
        else:
            check_version(header["slabwork"], _VERSION)
            descriptions = {key: Description(**told) for key, told in header["classes"].items()}
            self.keys, self._layers = {*descriptions, "Span", "Annotation"}, header["layers"]
        self.classes: Classes = expected.match(descriptions)

    def layers(self) -> Iterator[Class]:
        return (self.classes[key] for key in self._layers)

    def annotation(self, record: Record, follow: Callable[[Any], Any]) -> Annotation:
        kind, told = self.classes[record.key], self.classes.descriptions.get(record.key)
        types = told.fields if told else {}
        fields: dict[str, Any] = {}
        if issubclass(kind, Span):
            if record.offsets is None:
                raise FormatError(f"This {record.key} has no offsets.")
            fields = dict(zip(("begin", "end"), record.offsets, strict=True))
        for name in kind._field_names:
            if name not in fields:
                fields[name] = self._value(record, kind, name, types.get(name), follow)
        made: Annotation = assembled(kind, fields)
        return made

    def _value(self, record: Record, kind: Class, name: str, type: str | None, follow: Callable[[Any], Any]) -> Any:
        if type and name in record.texts:
            text = record.texts[name]
            if type == "str" or (type == "bool" and not text):
                return text if type == "str" else True
            try:
                data = json.loads(text)
            except ValueError:
                raise FormatError(f"{record.key}.{name} is not declared as text, but the file has {text!r}.") from None
            return decode(data, lambda _, target: follow(target), self.classes.expected.value_classes)
        if type and record.edges.get(name):
            targets = tuple(map(follow, record.edges[name]))
            return targets if type.endswith("[]") or len(targets) > 1 else targets[0]
        if not (type and self.ours) and (default := default_of(kind, name)) is not MISSING:
            return default
        return () if type and type.endswith("[]") else False if type == "bool" and not self.ours else None
