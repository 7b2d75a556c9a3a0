"""Workers as processes on this machine, for stages in pure Python, which threads would run one at a time."""

import faulthandler
import gc
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from types import ModuleType
from typing import Any

from slabwork.backends.crew import Crew
from slabwork.backends.errors import BackendError
from slabwork.backends.links import SocketLink, SocketLinks
from slabwork.backends.remote import Remote, thread_limits
from slabwork.backends.shared_memory import Desk, meet
from slabwork.backends.station import end_process_group, serve
from slabwork.dsl.pool import worker_count
from slabwork.extras import require

_starting = threading.Lock()


class Processes(Remote):
    """Runs on `workers` new processes: by default, one for each core. A script needs no `__main__` guard."""

    def __init__(self, workers: int | None = None) -> None:
        require("processes", BackendError)
        import multiprocess

        workers = worker_count(workers)
        limits = thread_limits(workers)
        desks = [Desk.open() for _ in range(workers)]
        inherited = [list(map(_Inherited, desk)) for desk in desks]
        connections, processes = list[socket.socket](), list[Any]()
        try:
            with _starting, _as_workers_start(limits):
                for number in range(workers):
                    ours, theirs = socket.socketpair()
                    connections.append(ours)
                    arguments = number, _Inherited(theirs.fileno()), inherited, gc.get_threshold()[0]
                    # A fork would inherit the locks of this process's threads.
                    process = multiprocess.get_context("spawn").Process(target=_work, args=arguments, daemon=True)
                    with theirs:
                        process.start()
                    processes.append(process)
        except BaseException:
            _end(processes, False)
            raise
        finally:
            for descriptor in (descriptor for desk in desks for descriptor in desk):
                os.close(descriptor)
        crew = Crew(SocketLinks(connections), partial(_describe_loss, processes))
        super().__init__(workers, crew, partial(_end, processes))


class _Inherited:
    """A file descriptor that a new process gets as it starts."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor

    def __reduce__(self) -> tuple[Any, ...]:
        from multiprocess.reduction import DupFd

        return _adopted, (DupFd(self.descriptor),)


def _adopted(duplicate: Any) -> int:
    descriptor: int = duplicate.detach()
    os.set_inheritable(descriptor, False)
    return descriptor


@contextmanager
def _as_workers_start(variables: Mapping[str, str]) -> Iterator[None]:
    """Hides the script, which each worker would otherwise run again. What it defines is sent by value."""
    script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    os.environ.update(variables)
    try:
        yield
    finally:
        sys.modules["__main__"] = script
        for name in variables:
            del os.environ[name]


def _work(number: int, connection: int, desks: Sequence[Sequence[int]], gc_threshold: int) -> None:
    os.setpgid(0, 0)  # Ctrl-C is the driver's to handle, and what a stage starts can be ended with its worker.
    faulthandler.enable()
    gc.set_threshold(gc_threshold)
    serve(SocketLink(socket.socket(fileno=connection)), partial(meet, number, [Desk(*desk) for desk in desks]))
    end_process_group()


def _describe_loss(processes: Sequence[Any], number: int) -> str:
    processes[number].join(1)
    status = processes[number].exitcode or 0
    how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
    hint = " The system may have run out of memory." if status == -signal.SIGKILL else ""
    return f"Worker {number} (process {processes[number].pid}) {how} before its work was done.{hint}"


def _end(processes: Sequence[Any], _: bool) -> None:
    for process in processes:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()  # It has no group until it has started up.
    for process in processes:
        process.join()
