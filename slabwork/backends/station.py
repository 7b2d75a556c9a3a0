"""A worker in another process. One thread listens, so that it hears a stop while the other runs tasks."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from functools import cached_property, partial
from queue import SimpleQueue
from typing import Any, NoReturn, Protocol

from slabwork import progress
from slabwork.backends.links import Link, Message, Say
from slabwork.backends.packets import Packet, pack, pack_error, size_of, unpack
from slabwork.dsl.backend import Peers
from slabwork.dsl.pool import END, call_on_share
from slabwork.dsl.worker import worker


class Meeting(Peers, Protocol):
    @property
    def bytes_sent(self) -> int: ...

    def exchange(self, packets: Sequence[Packet]) -> list[Packet]:
        """All to all."""
        ...


Meet = Callable[[int], AbstractContextManager[Meeting]]
"""Joins the first so many workers."""


class _Station(threading.local):
    meet: Meet

    def __init__(self) -> None:
        self.values: dict[int, Any] = {}
        self.bytes_sent = 0


station = _Station()
"""What the tasks on this thread keep between them."""


class _Job:
    def __init__(self, link: Link, opening: Message) -> None:
        self._link, self._opening = link, opening
        self.stop = threading.Event()
        self.share: SimpleQueue[Packet] = SimpleQueue()

    @cached_property
    def _function(self) -> Any:
        surroundings, function = unpack(self._opening.packet)
        surroundings.adopt()
        return unpack(function)

    def run(self, order: Message) -> None:
        def tell(say: Say, packet: Packet = ()) -> None:
            station.bytes_sent += size_of(packet)
            self._link.send(Message(say, order.job, order.task, packet))

        worker.stop = self.stop
        try:
            function = self._function
            worker.check_cancelled()
            with progress.watching(lambda *report: tell(Say.PROGRESS, pack(report))):
                if order.say == Say.FEED:
                    result = call_on_share(function, self._take, partial(tell, Say.ASK))
                else:
                    result = function(*unpack(order.packet))
            reply = Say.RESULT, pack(result, to="driver")
        except BaseException as error:
            reply = Say.ERROR, pack_error(error)
        flush_output()
        if not self.stop.is_set():
            tell(*reply)

    def _take(self) -> Any:
        return unpack(packet) if (packet := self.share.get()) else END


def serve(link: Link, meet: Meet) -> bool:
    """Does what the driver says, until it says to quit (true) or is gone."""
    tasks: SimpleQueue[Callable[[], None]] = SimpleQueue()
    jobs: dict[int, _Job] = {}

    def work() -> None:
        station.meet = meet
        while True:
            tasks.get()()

    threading.Thread(target=work, name="slabwork", daemon=True).start()
    while (message := link.receive()) and message.say != Say.QUIT:
        if message.say == Say.OPEN:
            jobs[message.job] = _Job(link, message)
        elif message.say == Say.DROP:
            tasks.put(partial(_drop, unpack(message.packet)))
        elif message.job not in jobs:
            continue
        elif message.say == Say.ITEM:
            jobs[message.job].share.put(message.packet)
        elif message.say == Say.STOP:
            jobs[message.job].stop.set()
            jobs.pop(message.job).share.put(())
        else:
            tasks.put(partial(jobs[message.job].run, message))
    return message is not None


def _drop(keys: Sequence[int]) -> None:
    for key in keys:
        station.values.pop(key, None)


def flush_output() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError, AttributeError):
            stream.flush()


def end_process_group() -> NoReturn:
    """Ends this process now, and where it leads a group, the programs that its stages started."""
    flush_output()
    if os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
    os._exit(1)
