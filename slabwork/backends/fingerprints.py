"""A digest of stages or documents that is the same in every run, and changes with their code, settings or content.

A pickle would not do: it depends on the order of sets and on which objects are shared, and it omits imported code.
"""

import copyreg
import dis
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np
from xxhash import xxh3_128

import slabwork

_PLAIN = frozenset({type(None), bool, int, float, complex, range, slice, type(...)})
# What Python, pydantic and stages note on an object as it is used, or about where it was written.
_BOOKKEEPING = re.compile(
    "_resource_key|_abc_|__pydantic_(?!private__|extra__)|__(slotnames|firstlineno|signature|doc)__"
)


class Fingerprint:
    def __init__(
        self, value: object, classes: dict[str, type] | None = None, within: "Fingerprint | None" = None
    ) -> None:
        self.classes = {} if classes is None else classes
        """The user's own classes that were met, by `name_of`."""
        self._hash = xxh3_128()
        self._open: set[int] = set(within._open) if within else set()
        self._definitions: dict[int, int] = dict(within._definitions) if within else {}
        self._add(value)
        self.digest = self._hash.hexdigest()

    def _write(self, label: str, data: bytes = b"") -> None:
        self._hash.update(f"{label}:{len(data)}:".encode(errors="backslashreplace"))
        self._hash.update(data)

    def _add(self, value: Any) -> None:
        kind = type(value)
        if kind is str:
            self._write("str", value.encode("utf-8", "surrogatepass"))
        elif kind is bytes:
            self._write("bytes", value)
        elif kind in _PLAIN:
            self._write(repr(value))
        elif id(value) in self._open or id(value) in self._definitions:
            self._write("again", str(self._definitions.get(id(value))).encode())
        else:
            if isinstance(value, type | FunctionType):
                self._definitions[id(value)] = len(self._definitions)
            else:
                self._open.add(id(value))
            self._write("(")
            for part in self._parts(value):
                self._add(part)
            self._write(")")
            self._open.discard(id(value))

    def _parts(self, value: Any) -> Iterator[object]:
        if type(value) in (list, tuple):
            yield from value
        elif isinstance(value, set | frozenset):
            yield from sorted(Fingerprint(item, self.classes, self).digest for item in value)
        elif type(value) in (dict, MappingProxyType):
            for key, item in value.items():
                if not (isinstance(key, str) and _BOOKKEEPING.match(key)):
                    yield from (key, item)
        elif isinstance(value, np.ndarray):
            yield from (str(value.dtype), value.shape, value.tolist() if value.dtype.hasobject else value.tobytes())
        elif isinstance(value, ModuleType):
            yield from (value.__name__, _version(value.__name__) or _source(value))
        elif isinstance(value, CodeType):
            yield from (value.co_code, value.co_consts, value.co_names)
        elif isinstance(value, type | FunctionType):
            yield from self._definition(value)
        elif isinstance(value, staticmethod | classmethod):
            yield value.__func__
        elif isinstance(value, property | cached_property):
            yield value.fget if isinstance(value, property) else value.func
        else:
            yield from _state(value)

    def _definition(self, value: type | FunctionType) -> Iterator[object]:
        yield name_of(value)
        if version := _version(value.__module__):
            yield version
        elif isinstance(value, type):
            self.classes[name_of(value)] = value
            own = {name: item for name, item in vars(value).items() if name[:2] != "__" or type(item) is FunctionType}
            yield from (value.__bases__, vars(value).get("__orig_bases__"), dict(sorted(own.items())))
        else:
            codes = list(_codes(value.__code__))
            imported = [module for code in codes for module in _imports(code, value.__globals__.get("__package__"))]
            names = list(dict.fromkeys(name for code in codes for name in code.co_names))
            used = _used(value.__globals__, names), [_with_members(module, names) for module in imported]
            yield from (value.__code__, value.__defaults__, value.__kwdefaults__, vars(value), used)
        if isinstance(value, FunctionType):
            yield [cell.cell_contents for cell in value.__closure__ or () if cell != type(cell)()]


def name_of(definition: type | FunctionType) -> str:
    return f"{definition.__module__}.{definition.__qualname__}"


def _used(space: Mapping[str, object], names: Sequence[str], within: tuple[object, ...] = ()) -> dict[str, object]:
    return {name: _with_members(space[name], names, within) for name in names if name in space}


def _with_members(value: object, names: Sequence[str], within: tuple[object, ...] = ()) -> object:
    """Of the user's own module, also what code with these names can take from it."""
    if isinstance(value, ModuleType) and value not in within and not _version(value.__name__):
        return value, _used(vars(value), names, (*within, value))
    return value


def _imports(code: CodeType, package: str | None) -> Iterator[object]:
    """What a function imports as it runs. A library is not loaded for this: its version will do."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            with suppress(ImportError):  # The function may do without it.
                name = resolve_name("." * level.argval + step.argval, package)
                if version := _version(name):
                    yield version
                else:
                    yield __import__(name, fromlist=members.argval or ())


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _state(value: Any) -> Iterator[object]:
    yield type(value)
    yield getattr(value, "__wrapped__", None)
    try:
        reduce = copyreg.dispatch_table.get(type(value))
        reduced = reduce(value) if reduce else value.__reduce_ex__(4)
    except Exception:  # Of a lock, a file or a model in C, only what it shows can be known.
        reduced = re.sub(r"0x[0-9a-fA-F]+", "", repr(value))
    if isinstance(reduced, str):
        yield reduced
    else:
        yield from (list(part) if isinstance(part, Iterator) else part for part in reduced[1:])


@cache
def _version(module: str | None) -> str | None:
    """Of installed code, which is not looked into. The user's own has none."""
    top = (module or "builtins").partition(".")[0]
    if top != module:
        return _version(top)
    if top in sys.stdlib_module_names:
        return "standard"
    spec = getattr(sys.modules[top], "__spec__", None) if top in sys.modules else find_spec(top)
    if top == "__main__" or spec is None:
        return None
    places = [Path(place) for place in spec.submodule_search_locations or [spec.origin or ""]]
    if top != slabwork.__name__ and not all({"site-packages", "dist-packages"} & set(place.parts) for place in places):
        return None
    digest = xxh3_128()  # A package can be installed again, changed, under the same version number.
    for place in places:
        for path in sorted(place.rglob("*.py")) if place.is_dir() else [place]:
            digest.update(path.read_bytes() if path.is_file() else b"")
    return digest.hexdigest()


def _source(module: ModuleType) -> bytes:
    path = Path(getattr(module, "__file__", None) or "")
    return path.read_bytes() if path.is_file() else b""
