"""A digest of stages or documents that is the same in every run, and changes with their code, settings or content.

A pickle would not do: it depends on the order of sets and on which objects are shared, and it omits imported code.
"""

import copyreg
import re
import sys
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np
from xxhash import xxh3_128

import slabwork

_PLAIN = frozenset({type(None), bool, int, float, complex, range, slice, type(...)})
# What Python, pydantic and stages note on an object as it is used, or about where it was written.
_BOOKKEEPING = ("_resource_key", "_abc_", "__pydantic_", "__slotnames__", "__firstlineno__", "__signature__", "__doc__")


class Fingerprint:
    def __init__(self, value: object, classes: dict[str, type] | None = None) -> None:
        self.classes = {} if classes is None else classes
        """The user's own classes that were met, by `name_of`."""
        self._hash = xxh3_128()
        self._open: set[int] = set()
        self._definitions: set[int] = set()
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
            self._write("again", getattr(value, "__qualname__", "").encode())
        else:
            (self._definitions if isinstance(value, type | FunctionType) else self._open).add(id(value))
            self._write("(")
            for part in self._parts(value):
                self._add(part)
            self._write(")")
            self._open.discard(id(value))

    def _parts(self, value: Any) -> Iterator[object]:
        if type(value) in (list, tuple):
            yield from value
        elif isinstance(value, set | frozenset):
            yield from sorted(Fingerprint(item, self.classes).digest for item in value)
        elif type(value) in (dict, MappingProxyType):
            for key, item in value.items():
                if not (isinstance(key, str) and key.startswith(_BOOKKEEPING)):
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
            used = {name: value.__globals__[name] for name in _names(value.__code__) if name in value.__globals__}
            yield from (value.__code__, value.__defaults__, value.__kwdefaults__, used)
        if isinstance(value, FunctionType):
            yield [cell.cell_contents for cell in value.__closure__ or () if cell != type(cell)()]


def name_of(definition: type | FunctionType) -> str:
    return f"{definition.__module__}.{definition.__qualname__}"


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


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
    if top == slabwork.__name__:
        sources = sorted(Path(slabwork.__file__).parent.rglob("*.py"))
        return xxh3_128(b"".join(path.read_bytes() for path in sources)).hexdigest()
    if top in sys.stdlib_module_names:
        return "standard"
    package = sys.modules.get(top)
    folders = Path(getattr(package, "__file__", None) or "").parts
    if top != "__main__" and {"site-packages", "dist-packages"} & set(folders):
        return str(getattr(package, "__version__", "installed"))
    return None


def _source(module: ModuleType) -> bytes:
    path = Path(getattr(module, "__file__", None) or "")
    return path.read_bytes() if path.is_file() else b""
