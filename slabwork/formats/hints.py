"""What the declared types of fields tell a writer, and what they let a reader check."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from slabwork.formats.values import Opaque, record_fields


def hints_of(cls: Any) -> Mapping[str, Any]:
    """`Any` where a type cannot be resolved."""
    return _hints_of(cls)


@cache
def _hints_of(cls: Any) -> Mapping[str, Any]:
    hints = dict.fromkeys(record_fields(cls) or (), Any)
    for name in hints:
        owner = next((base for base in cls.__mro__ if name in getattr(base, "__annotations__", ())), None)
        if owner:
            alone = type("Field", (), {"__annotations__": {name: owner.__annotations__[name]}})
            alone.__module__ = owner.__module__
            with suppress(NameError, TypeError, AttributeError):
                hints[name] = get_type_hints(alone, localns={owner.__name__: owner})[name]
    return hints


def alternatives(hint: Any) -> tuple[Any, ...]:
    return get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)


def required(hint: Any) -> list[Any]:
    """The alternatives other than None, with a literal standing for its class."""
    options = [
        cls
        for option in alternatives(hint)
        for cls in (map(type, get_args(option)) if get_origin(option) is Literal else [option])
    ]
    return [option for option in dict.fromkeys(options) if option is not NoneType]


def classes_within(forms: Iterable[Any]) -> list[type]:
    """The records and enums among these types, those that their fields name, and so on."""
    found: dict[type, None] = {}
    waiting = list(forms)
    for form in waiting:
        if get_origin(form) is Literal:
            waiting += map(type, get_args(form))
        elif get_origin(form):
            waiting += [get_origin(form), *get_args(form)]
        elif (
            isinstance(form, type) and form not in found and (issubclass(form, Enum) or record_fields(form) is not None)
        ):
            found[form] = None
            waiting += hints_of(form).values()
    return list(found)


def conforms(value: Any, hint: Any) -> bool:
    """Whether a value is of a type. What cannot be told at run time passes."""
    if type(value) is hint:
        return True
    if isinstance(value, Opaque):
        return False
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return any(conforms(value, option) for option in arguments)
    if origin is Literal:
        return value in arguments
    try:
        if not isinstance(value, origin or hint):
            return hint is float and type(value) is int
    except TypeError:
        return True
    if isinstance(value, tuple) and origin is tuple and arguments and arguments[-1] is not ...:
        return len(value) == len(arguments) and all(map(conforms, value, arguments))
    if isinstance(value, dict) and len(arguments) == 2:
        return all(conforms(pair, tuple[*arguments]) for pair in value.items())  # type: ignore[valid-type]
    if isinstance(value, tuple | list | set | frozenset) and arguments and issubclass(origin, Collection | Iterable):
        return all(conforms(item, arguments[0]) for item in value)
    return True
