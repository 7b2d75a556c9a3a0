"""The messages between a driver and its workers, and how they cross a socket."""

import selectors
import socket
import struct
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import IntEnum, auto
from typing import NamedTuple, Protocol

import numpy as np

from slabwork.backends.packets import Frame, Packet

_HEADER = struct.Struct("=4q")


class Say(IntEnum):
    OPEN = auto()
    """Brings a job's function."""
    CALL = auto()
    FEED = auto()
    ITEM = auto()
    """One of a share, or with no packet its end."""
    STOP = auto()
    DROP = auto()
    """Lists held values that are no longer wanted."""
    QUIT = auto()
    # From a worker:
    RESULT = auto()
    ERROR = auto()
    ASK = auto()
    PROGRESS = auto()


class Message(NamedTuple):
    say: int
    job: int = 0
    task: int = 0
    packet: Packet = ()


class Link(Protocol):
    """A worker's end."""

    def send(self, message: Message) -> None: ...

    def receive(self) -> Message | None:
        """Nothing, once the driver is gone."""
        ...


class Links(Protocol):
    """The driver's ends."""

    def send(self, number: int, message: Message) -> None: ...

    def broadcast(self, workers: int, message: Message) -> None:
        """To the first so many."""
        ...

    def arrivals(self) -> Iterator[tuple[int, Message | None]]:
        """Each message with its worker's number. No message means that the worker is gone."""
        ...


class SocketLink:
    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self._sending = threading.Lock()

    def send(self, message: Message) -> None:
        lengths = np.array([len(frame) for frame in message.packet], np.int64)
        # The reading side reports a lost connection.
        with self._sending, suppress(OSError):
            try:
                self.connection.sendall(_HEADER.pack(*message[:3], len(lengths)) + lengths.tobytes())
                for frame in message.packet:
                    self.connection.sendall(frame.data)
            except KeyboardInterrupt:  # What followed half a message would be misread.
                self.connection.shutdown(socket.SHUT_RDWR)
                raise

    def receive(self) -> Message | None:
        try:
            say, job, task, frames = _HEADER.unpack(self._read(_HEADER.size).data)
            return Message(say, job, task, [self._read(size) for size in self._read(8 * frames).view(np.int64)])
        except OSError:
            return None

    def _read(self, size: int) -> Frame:
        frame, done = np.empty(size, np.uint8), 0
        while done < size:
            if not (count := self.connection.recv_into(frame[done:].data, 0, socket.MSG_WAITALL)):
                raise ConnectionResetError
            done += count
        return frame


class SocketLinks:
    def __init__(self, connections: Sequence[socket.socket]) -> None:
        self._links = [SocketLink(connection) for connection in connections]

    def send(self, number: int, message: Message) -> None:
        self._links[number].send(message)

    def broadcast(self, workers: int, message: Message) -> None:
        for link in self._links[:workers]:
            link.send(message)

    def arrivals(self) -> Iterator[tuple[int, Message | None]]:
        with selectors.DefaultSelector() as selector:
            for number, link in enumerate(self._links):
                selector.register(link.connection, selectors.EVENT_READ, number)
            while selector.get_map():
                for key, _ in selector.select():
                    link = self._links[key.data]
                    if (message := link.receive()) is None:
                        selector.unregister(link.connection)
                        link.connection.close()
                    yield key.data, message
