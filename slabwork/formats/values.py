"""The values of fields as JSON, and back. Tuples are arrays; what JSON lacks is an object with one key, its tag."""

import dataclasses
import json
import math
from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
from pydantic import BaseModel

from slabwork.formats.problems import FormatError
from slabwork.slabs import Annotation

_SCALARS: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "float": (float, repr, float),
    "bytes": (bytes, lambda data: b64encode(data).decode(), b64decode),
    "complex": (complex, repr, complex),
    "decimal": (Decimal, str, Decimal),
    "fraction": (Fraction, Fraction.as_integer_ratio, lambda ratio: Fraction(int(ratio[0]), int(ratio[1]))),
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),
    "timedelta": (
        timedelta,
        lambda span: [span.days, span.seconds, span.microseconds],
        lambda parts: timedelta(*parts),
    ),
    "uuid": (UUID, str, UUID),
    "path": (type(Path()), Path.as_posix, Path),
    "posix_path": (PurePosixPath, str, PurePosixPath),
}
_TAGS = {cls: tag for tag, (cls, _, _) in _SCALARS.items()}
_COLLECTIONS: dict[str, Any] = {"list": list, "set": set, "frozenset": frozenset}


class Opaque(NamedTuple):
    """An enum's value or a record, whose class the caller did not give. It is saved again as it came."""

    tag: str
    name: str
    value: Any


def to_json(value: object) -> str:
    """Readable, unless a lone surrogate, which UTF-8 cannot hold, needs an escape."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    try:
        text.encode()
    except UnicodeEncodeError:
        return json.dumps(value, separators=(",", ":"))
    return text


def encode(value: Any, refer: Callable[[Annotation], Any]) -> Any:
    cls = type(value)
    if value is None or cls in (str, int, bool) or (cls is float and math.isfinite(value)):
        return value
    if isinstance(value, Annotation):
        return refer(value)
    if cls is tuple:
        return [encode(item, refer) for item in value]
    if cls in _TAGS:
        return {_TAGS[cls]: _SCALARS[_TAGS[cls]][1](value)}
    if cls in (list, set, frozenset):
        items = [encode(item, refer) for item in value]
        return {cls.__name__: items if cls is list else sorted(items, key=repr)}
    if isinstance(value, dict):
        return {"dict": [encode(pair, refer) for pair in value.items()]}
    if isinstance(value, Opaque):
        return {value.tag: [value.name, encode(value.value, refer)]}
    if isinstance(value, Enum):
        return {"enum": [cls.__name__, encode(value.value, refer)]}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return {"array": [value.dtype.name, value.shape, encode(tuple(value.ravel().tolist()), refer)]}
    if isinstance(value, np.number | np.bool_ | np.str_):
        return encode(value.item(), refer)
    if (names := record_fields(cls)) is not None:
        return {"record": [cls.__name__, encode(tuple((name, getattr(value, name)) for name in names), refer)]}
    raise FormatError(f"A {cls.__name__} cannot be saved. Use plain values, enums, dataclasses or annotations.")


def decode(data: Any, follow: Callable[[str, Any], Any], classes: Mapping[str, type]) -> Any:
    """`follow` takes the tag and the body of a reference. Only `classes` are ever made by name."""
    if type(data) is list:
        return tuple([decode(item, follow, classes) for item in data])
    if type(data) is not dict:
        return data
    ((tag, body),) = data.items()
    if tag in _SCALARS:
        return _SCALARS[tag][2](body)
    if tag in _COLLECTIONS:
        return _COLLECTIONS[tag](decode(body, follow, classes))
    if tag == "dict":
        return dict(decode(body, follow, classes))
    if tag == "array":
        return np.array(decode(body[2], follow, classes)).astype(body[0]).reshape(body[1])
    if tag in ("enum", "record"):
        name, value = body[0], decode(body[1], follow, classes)
        return _instance(classes[name], value) if name in classes else Opaque(tag, name, value)
    return follow(tag, body)


def record_fields(cls: Any) -> tuple[str, ...] | None:
    """The fields of a dataclass, a named tuple or a pydantic model."""
    if dataclasses.is_dataclass(cls):
        return tuple(field.name for field in dataclasses.fields(cls))
    if issubclass(cls, BaseModel):
        return tuple(cls.model_fields)
    return getattr(cls, "_fields", None) if issubclass(cls, tuple) else None


def _instance(cls: Any, value: Any) -> Any:
    if issubclass(cls, Enum):
        return cls(value)
    fields = dict(value)
    if set(fields) != set(record_fields(cls) or ()):
        raise FormatError(f"{cls.__name__} was saved with other fields: {', '.join(fields)}.")
    if issubclass(cls, BaseModel):
        return cls.model_construct(**fields)
    return cls(**fields) if issubclass(cls, tuple) else assembled(cls, fields)


def assembled(cls: type, fields: Mapping[str, Any]) -> Any:
    """A frozen record, without its `__init__`: the values have been through that once."""
    made: Any = object.__new__(cls)
    for name, value in fields.items():
        object.__setattr__(made, name, value)
    return made
