"""The driver's side of its links: tasks go out, and their futures are settled as answers come in."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextvars import copy_context
from itertools import count
from typing import Any, NamedTuple

from slabwork import progress
from slabwork.backends.errors import BackendError
from slabwork.backends.links import Links, Message, Say
from slabwork.backends.packets import Packet, Surroundings, pack, size_of, unpack, unpack_error
from slabwork.dsl.pool import CLOSED, END
from slabwork.errors import SlabworkError

numbers = count(1)
"""For jobs, tasks and held values."""


class _Task(NamedTuple):
    future: Future[Any]
    ask: Callable[[], None]
    report: Callable[..., None]


class Crew:
    def __init__(self, links: Links, describe_loss: Callable[[int], str]) -> None:
        self.links = links
        self.bytes_sent = 0
        self.failure: str | None = None
        """Why no more work can be done."""
        self.tasks: dict[int, _Task] = {}
        self._describe_loss = describe_loss
        self.listener = threading.Thread(target=self._listen, name="slabwork listener", daemon=True)
        self.listener.start()

    def send(self, number: int, message: Message) -> None:
        self.bytes_sent += size_of(message.packet)
        self.links.send(number, message)

    def fail(self, reason: str) -> None:
        self.failure = self.failure or reason
        for task in list(self.tasks):
            self.abandon(task, BackendError(self.failure))

    def abandon(self, task: int, error: BaseException) -> None:
        if waiting := self.tasks.pop(task, None):
            waiting.future.set_exception(error)

    def _listen(self) -> None:
        try:
            for number, message in self.links.arrivals():
                if message is None:
                    self.fail(self.failure or self._describe_loss(number))
                else:
                    self._settle(message)
        except BaseException as error:
            self.fail(f"The workers' answers could not be received: {error!r}")

    def _settle(self, message: Message) -> None:
        if (task := self.tasks.get(message.task)) is None:
            return
        try:
            if message.say == Say.ASK:
                task.ask()
            elif message.say == Say.PROGRESS:
                task.report(*unpack(message.packet))
            elif message.say == Say.ERROR:
                self.abandon(message.task, unpack_error(message.packet))
            else:
                result = unpack(message.packet)
                if self.tasks.pop(message.task, None):
                    task.future.set_result(result)
        except BaseException as error:  # A result that cannot be unpickled, or a watcher that stops the job.
            self.abandon(message.task, error)


class RemoteJob:
    """Its function is pickled once, and goes to each worker once."""

    def __init__(self, crew: Crew, function: Callable[..., Any], workers: int) -> None:
        self._crew, self._number = crew, next(numbers)
        self._tasks: set[int] = set()
        self._context = copy_context()
        self._stopped = False
        self._workers: Sequence[int] = range(workers)
        opening = Message(Say.OPEN, self._number, 0, pack((Surroundings.here(), pack(function))))
        crew.bytes_sent += workers * size_of(opening.packet)
        crew.links.broadcast(workers, opening)

    def start(self, number: int, *arguments: Any) -> Future[Any]:
        return self._order(number, Say.CALL, pack(arguments), lambda: None)

    def feed(self, number: int, ask: Callable[[], None]) -> tuple[Future[Any], Callable[[Any], None]]:
        def give(item: Any) -> None:
            self._crew.send(number, Message(Say.ITEM, self._number, 0, () if item is END else pack(item)))

        return self._order(number, Say.FEED, (), ask), give

    def stop(self) -> None:
        if not self._stopped:
            self._stopped = True
            for task in list(self._tasks):
                self._crew.abandon(task, SlabworkError(CLOSED))
            for number in self._workers:
                self._crew.send(number, Message(Say.STOP, self._number))

    def _order(self, number: int, say: Say, packet: Packet, ask: Callable[[], None]) -> Future[Any]:
        if self._stopped:
            raise SlabworkError(CLOSED)
        future, task = Future[Any](), next(numbers)
        self._tasks.add(task)
        future.add_done_callback(lambda _: self._tasks.discard(task))
        self._crew.tasks[task] = _Task(future, ask, lambda *report: self._context.run(progress.report, *report))
        if self._crew.failure:
            self._crew.fail(self._crew.failure)
        else:
            self._crew.send(number, Message(say, self._number, task, packet))
        return future
