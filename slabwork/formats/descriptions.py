"""What a file says of an annotation class, and the stand-ins for classes that this program does not have."""

import copyreg
import json
import keyword
from collections.abc import Mapping, Sequence
from dataclasses import field
from functools import cache
from typing import Any, TypeAlias, get_args, get_origin

from pydantic import BaseModel

from slabwork.formats.hints import hints_of, required
from slabwork.formats.problems import FormatError
from slabwork.slabs import Annotation, Span

Class: TypeAlias = type[Annotation]
ROOTS: dict[str, Class] = {"Annotation": Annotation, "Span": Span}


class Description(BaseModel, frozen=True):
    name: str
    module: str = ""
    bases: tuple[str, ...] = ("Annotation",)
    """The keys of other descriptions in the file, or Annotation or Span."""
    fields: dict[str, str] = {}
    """All, with the inherited. A type is int, float, bool, str, bytes, `@Class` or any, with `[]` for a tuple."""
    notes: dict[str, Any] = {}
    """What another format needs to write the class as it came."""


class Catalog:
    """Gives each class that a writer meets a key, which is its name where that is free."""

    def __init__(self, reserved: Sequence[str] = ()) -> None:
        self._reserved = {*ROOTS, *reserved}
        self._keys: dict[Class, str] = {cls: key for key, cls in ROOTS.items()}
        self.descriptions: dict[str, Description] = {}

    def key(self, kind: Class) -> str:
        if kind not in self._keys:
            bases = tuple(self.key(base) for base in kind.__bases__ if issubclass(base, Annotation))
            key, number = kind.__name__, 1
            while key in self._reserved or key in self.descriptions:
                key = f"{kind.__name__}_{(number := number + 1)}"
            self._keys[kind] = key
            self.descriptions[key] = Description(
                name=kind.__name__, module=kind.__module__, bases=bases, fields=field_types(kind), notes=notes_of(kind)
            )
        return self._keys[kind]

    def json(self) -> dict[str, Any]:
        return {key: told.model_dump(mode="json", exclude_defaults=True) for key, told in self.descriptions.items()}


def notes_of(kind: Class) -> dict[str, Any]:
    return dict(vars(kind).get("_notes", {}))


def field_types(kind: Any) -> dict[str, str]:
    return _field_types(kind)


@cache
def _field_types(kind: Any) -> dict[str, str]:
    if description := vars(kind).get("_description"):
        return dict(description.fields)
    return {name: _type_name(hint) for name, hint in hints_of(kind).items()}


def _type_name(hint: Any) -> str:
    options = required(hint)
    if options and all(isinstance(option, type) and issubclass(option, Annotation) for option in options):
        common = next(cls for cls in options[0].__mro__ if all(issubclass(option, cls) for option in options))
        return f"@{common.__name__}"
    if len(options) == 1 and options[0] in (int, float, bool, str, bytes):
        return str(options[0].__name__)
    if len(options) == 1 and get_origin(options[0]) is tuple and get_args(options[0])[1:] == (...,):
        item = _type_name(get_args(options[0])[0])
        return "any" if item in ("any", "bytes") or item.endswith("[]") else f"{item}[]"
    return "any"


class StandIn(type):
    """The metaclass of the classes that are made from descriptions, by which they pickle."""

    _description: Description


def stand_in(description: Description, bases: tuple[Any, ...]) -> Class:
    return _stand_in(json.dumps(description.model_dump()), bases)


@cache
def _stand_in(described: str, bases: tuple[Class, ...]) -> Class:
    description = Description(**json.loads(described))
    inherited = {name for base in bases for name in base._field_names}
    own = [name for name in description.fields if name not in inherited]
    # A dataclass puts the names of its fields into source code, so only plain names may pass.
    for name in own:
        if not is_field_name(name):
            raise FormatError(f"{name!r} cannot be the name of a field of {description.name}.")
    if not description.name.isidentifier():
        raise FormatError(f"{description.name!r} cannot be the name of a class.")
    body: dict[str, Any] = {name: field(default=None, kw_only=True) for name in own}
    body |= {"__annotations__": dict.fromkeys(own, Any), "__module__": description.module, "__doc__": "A stand-in."}
    body |= {"_description": description, "_notes": description.notes}
    return StandIn(description.name, bases, body)  # type: ignore[return-value]


def is_field_name(name: str) -> bool:
    taken = keyword.iskeyword(name) or hasattr(Annotation, name) or name in ("_description", "_notes")
    return name.isidentifier() and not name.startswith("__") and not taken


def identifier(name: str, taken: Mapping[str, object] | Sequence[str] = ()) -> str:
    """The nearest name that a class or a field can have."""
    name = "".join(letter if f"a{letter}".isidentifier() else "_" for letter in name).lstrip("_")
    name = name if name.isidentifier() else f"n{name}"
    while not is_field_name(name) or name in taken:
        name += "_"
    return name


copyreg.pickle(StandIn, lambda cls: (stand_in, (cls._description, cls.__bases__)))  # type: ignore[arg-type,return-value]
