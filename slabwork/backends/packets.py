"""Values, functions and errors as bytes. Lambdas travel, and a class from `__main__` comes back as itself."""

import io
import marshal
import os
import pickle
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from types import CodeType
from typing import Any, Literal, NamedTuple, TypeAlias
from uuid import uuid4
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from slabwork.backends.errors import BackendError

Frame: TypeAlias = NDArray[np.uint8]
Packet: TypeAlias = Sequence[Frame]
"""A pickle, and then its large arrays, which are not copied into it."""
Addressee: TypeAlias = Literal["worker", "peer", "driver"]
"""The driver sends to a worker. A worker sends to a peer, or to the driver, which knows the classes that it sent."""

_LARGE_BYTES = 1 << 16
_tokens: WeakKeyDictionary[type, str] = WeakKeyDictionary()
_classes: WeakValueDictionary[str, type] = WeakValueDictionary()


@cache
def _pickler_class() -> Any:
    """Made on first use, so that a backend can say which extra is missing."""
    import cloudpickle

    class Pickler(cloudpickle.Pickler):
        to: Addressee
        copied: dict[str, type]

        def reducer_override(self, value: Any) -> Any:
            if isinstance(value, CodeType):  # cloudpickle drops the file's name, which a traceback needs.
                return marshal.loads, (marshal.dumps(value),)
            if not isinstance(value, type):
                return super().reducer_override(value)
            # A copy that came home would overwrite the methods of the driver's own class.
            if self.to == "driver" and value in _tokens:
                return _known_class, (_tokens[value],)
            reduced = super().reducer_override(value)
            if reduced is not NotImplemented and (self.to == "worker" or value in _tokens):
                token = _tokens.setdefault(value, uuid4().hex)
                self.copied[token] = _classes[token] = value
            return reduced

    return Pickler


def _known_class(token: str) -> type:
    return _classes[token]


def pack(value: object, *, to: Addressee = "worker") -> Packet:
    file, frames = io.BytesIO(), list[Frame]()

    def stays_inside(buffer: pickle.PickleBuffer) -> bool:
        if buffer.raw().nbytes < _LARGE_BYTES:
            return True
        frames.append(np.frombuffer(buffer.raw(), np.uint8))
        return False

    pickler = _pickler_class()(file, 5, stays_inside)
    pickler.to, pickler.copied = to, {}
    try:
        pickler.dump(value)
        pickler.dump(dict(pickler.copied))
    except (pickle.PicklingError, TypeError) as error:
        raise BackendError(
            f"A stage or a result cannot be sent between processes: {error}. "
            "Make open files, locks, connections and models in the stage's setup()."
        ) from error
    return [np.frombuffer(file.getbuffer(), np.uint8), *frames]


def unpack(packet: Packet) -> Any:
    unpickler = pickle.Unpickler(io.BytesIO(packet[0].data), buffers=packet[1:])
    value = unpickler.load()
    for token, cls in unpickler.load().items():
        _classes[token], _tokens[cls] = cls, token
    return value


def size_of(packet: Packet) -> int:
    return sum(map(len, packet))


class Surroundings(NamedTuple):
    """What a worker must take over from the driver to find its modules and its files."""

    module_path: Sequence[str]
    folder: str

    @staticmethod
    def here() -> "Surroundings":
        return Surroundings([os.path.abspath(entry) for entry in sys.path], os.getcwd())

    def adopt(self) -> None:
        sys.path += [entry for entry in self.module_path if entry not in sys.path]
        with suppress(OSError):  # Another machine may not have it.
            os.chdir(self.folder)


def pack_error(error: BaseException) -> Packet:
    """Pickling alone would lose the cause and the traceback."""
    cause = error.__cause__ and _sendable(error.__cause__)
    return pack((_sendable(error), cause, "".join(traceback.format_exception(error))), to="driver")


def unpack_error(packet: Packet) -> BaseException:
    parts: tuple[BaseException, BaseException | None, str] = unpack(packet)
    error, cause, trace = parts
    error.__cause__ = cause
    error.add_note(f"\nOn the worker:\n{trace.rstrip()}")
    return error


def _sendable(error: BaseException) -> BaseException:
    if isinstance(error, Exception):  # A worker's `sys.exit()` is a failure, and must not end the driver quietly.
        with suppress(Exception):
            unpack(pack(error, to="driver"))
            return error
    return BackendError(f"A worker raised {type(error).__name__}: {error}")
