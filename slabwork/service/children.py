"""Work in child processes, which can be stopped whatever they are doing, and whose crash is only an error."""

import asyncio
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import Any, Self, TypeVar

import psutil

from slabwork.progress import Watcher
from slabwork.service import child
from slabwork.service.errors import RefusedError
from slabwork.service.limits import MEGABYTE, Limits

R = TypeVar("R")
_SECONDS_BETWEEN_LOOKS = 0.1


class Child:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self._process = process
        self._handle = psutil.Process(process.pid)
        self._stopped = False

    @classmethod
    async def start(cls, *, background: bool = False) -> Self:
        # With -P and the server's own path, no file in the working folder can pose as a module.
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-P", "-m", child.__name__, str(os.getpid()),
            stdin=asyncio.subprocess.PIPE, stdout=asyncio.subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            start_new_session=True,  # Ctrl-C is for the server, which then stops its children.
        )  # fmt: skip
        started = cls(process)
        if background:
            started._handle.nice(min(19, started._handle.nice() + 10))
        return started

    @property
    def alive(self) -> bool:
        return not self._stopped and self._process.returncode is None

    async def call(
        self, task: Callable[[], R], *, seconds: float, memory: float = float("inf"), watcher: Watcher | None = None
    ) -> R:
        """The process is killed at either limit, and when the call is cancelled."""
        assert self._process.stdin
        self._process.stdin.write(child.framed(task))
        deadline, reply = monotonic() + seconds, asyncio.create_task(self._reply(watcher))
        try:
            while not (await asyncio.wait([reply], timeout=_SECONDS_BETWEEN_LOOKS))[0]:
                if monotonic() > deadline:
                    raise RefusedError(503, f"It was stopped after {seconds:g} seconds, which is the limit.")
                if self._handle.memory_info().rss > memory:
                    raise RefusedError(503, f"It was stopped at {memory / MEGABYTE:,.0f} MB of memory, the limit.")
            kind, value = reply.result()
        except BaseException as error:
            reply.cancel()
            self.stop()
            if isinstance(error, asyncio.IncompleteReadError | psutil.NoSuchProcess):
                raise RefusedError(500, "Its process ended without an answer, perhaps for lack of memory.") from None
            raise
        if kind == "error":
            raise RefusedError(value.status, value.message)
        result: R = value
        return result

    async def _reply(self, watcher: Watcher | None) -> tuple[str, Any]:
        pipe = self._process.stdout
        assert pipe
        while True:
            (length,) = child.LENGTH.unpack(await pipe.readexactly(child.LENGTH.size))
            kind, value = pickle.loads(await pipe.readexactly(length))
            if kind != "progress":
                return kind, value
            if watcher:
                watcher(*value)

    def stop(self) -> None:
        """Kills it, and any program that it runs, such as OCR."""
        self._stopped = True
        with suppress(psutil.NoSuchProcess):
            for process in (self._handle, *self._handle.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    process.kill()

    async def close(self) -> None:
        self.stop()
        await self._process.wait()


class Pool:
    """A few children that are kept, with what they have loaded, from one request to the next."""

    def __init__(self, limits: Limits, size: int = 2) -> None:
        self._limits = limits
        self._idle: list[Child] = []
        self._free = asyncio.Semaphore(size)
        self._room = size + limits.waiting_tasks

    async def run(
        self, task: Callable[[], R], *, seconds: float | None = None, prepare: Callable[[], object] | None = None
    ) -> R:
        """`prepare` runs first, in the same child, and does not count against `seconds`."""
        if not self._room:
            raise RefusedError(429, "Too many requests are waiting. Try again soon.")
        self._room -= 1
        try:
            async with self._free:
                self._idle = [idle for idle in self._idle if idle.alive]
                worker = self._idle.pop() if self._idle else await Child.start()
                usual, memory = self._limits.task_seconds, self._limits.task_memory_bytes
                try:
                    if prepare:
                        await worker.call(prepare, seconds=usual, memory=memory)
                    return await worker.call(task, seconds=seconds or usual, memory=memory)
                finally:
                    self._idle.append(worker)
        finally:
            self._room += 1

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().close()
