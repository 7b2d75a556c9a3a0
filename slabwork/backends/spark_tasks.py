"""What runs in a Spark task: one of our functions, with its errors and its costs sent back to the driver."""

import base64
import os
import pickle
import re
import socket
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from slabwork.backends.packets import Addressee, Packet, Surroundings, pack, pack_error, size_of, unpack, unpack_error
from slabwork.backends.usage import Usage
from slabwork.dsl.worker import worker

_ERROR = "slabwork-error:"


class Spent(NamedTuple):
    partition: int
    process: tuple[str, int]
    has_resources: bool
    usage: Usage


@dataclass(frozen=True)
class Task:
    """The function takes a partition's number and records, and gives the new partition's records."""

    function: Any
    """Its packet, or a broadcast of that."""
    surroundings: Surroundings
    ledger: Any
    sends: bool

    def __call__(self, partition: int, records: Iterable[Any]) -> list[Any]:
        folder = os.getcwd()
        try:
            self.surroundings.adopt()
            made: list[Any] = unpack(getattr(self.function, "value", self.function))(partition, iter(records))
        except BaseException as error:
            worker.resources.close()  # Spark ends the process of a task that has failed.
            # Only an exception's text gets through the JVM.
            raise RuntimeError(_ERROR + base64.b64encode(pickle.dumps(pack_error(error))).decode()) from None
        finally:
            os.chdir(folder)
        usage = Usage.take(sum(map(size_of, made)) if self.sends else 0)
        self.ledger.add([Spent(partition, (socket.gethostname(), os.getpid()), bool(worker.resources), usage)])
        return made


def error_in(text: str) -> BaseException | None:
    found = re.search(f"^RuntimeError: {_ERROR}([A-Za-z0-9+/=]+)$", text, re.MULTILINE)
    return unpack_error(pickle.loads(base64.b64decode(found[1]))) if found else None


def on_each(function: Callable[[Any], object], _: int, items: Iterator[Packet]) -> list[Packet]:
    return [pack(function(unpack(item)), to="driver") for item in items]


def on_share(function: Callable[[Iterator[Any]], object], _: int, items: Iterator[Packet]) -> list[Packet]:
    return [pack(function(map(unpack, items)), to="peer")]


def on_values(function: Callable[..., object], to: Addressee, _: int, records: Iterator[Any]) -> list[Packet]:
    """A record is one packet or, where values were zipped, pairs of pairs of them."""
    (record,) = records
    packets = []
    while isinstance(record, tuple):
        record, last = record
        packets.append(last)
    return [pack(function(*map(unpack, [record, *reversed(packets)])), to=to)]


def close_resources(*_: object) -> list[Packet]:
    worker.resources.close()
    return []
