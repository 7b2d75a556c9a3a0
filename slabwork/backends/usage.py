"""What each process of a backend has spent."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from time import thread_time
from typing import NamedTuple, Protocol, runtime_checkable

from slabwork.dsl import Backend
from slabwork.dsl.worker import worker


class Usage(NamedTuple):
    """Each figure is since the last measurement."""

    bytes_sent: int
    peak_bytes: int
    """Of the whole process, which the threads of `Local` share. Outside Linux, it is since the process began."""
    cpu_seconds: float
    stage_seconds: Mapping[str, float]

    def after(self, earlier: "Usage") -> "Usage":
        """Of both spells together."""
        names = {**earlier.stage_seconds, **self.stage_seconds}
        stages = {name: earlier.stage_seconds.get(name, 0) + self.stage_seconds.get(name, 0) for name in names}
        peak = max(earlier.peak_bytes, self.peak_bytes)
        return Usage(earlier.bytes_sent + self.bytes_sent, peak, earlier.cpu_seconds + self.cpu_seconds, stages)

    @staticmethod
    def take(bytes_sent: int = 0, *, restart_peak: bool = True) -> "Usage":
        stages, worker.stage_seconds = dict(worker.stage_seconds), type(worker.stage_seconds)(float)
        before, worker.cpu_mark = worker.cpu_mark, thread_time()
        return Usage(bytes_sent, _peak_bytes(restart_peak), worker.cpu_mark - before, stages)


@runtime_checkable
class Metered(Protocol):
    def usage(self) -> tuple[Usage, list[Usage]]:
        """The driver's, and each worker's."""
        ...


def usage_of(backend: Backend) -> tuple[Usage, list[Usage]]:
    """A backend that keeps no account is taken to run in this process, where nothing is sent."""
    if isinstance(backend, Metered):
        return backend.usage()
    workers = backend.collect(lambda _: Usage.take(restart_peak=False), backend.scatter([None] * backend.workers))
    return Usage.take(), workers


def _peak_bytes(restart: bool) -> int:
    if sys.platform == "linux":
        peak = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) << 10
        if restart:
            with suppress(OSError):
                Path("/proc/self/clear_refs").write_text("5")
    elif sys.platform == "win32":
        peak = 0
    else:
        import resource

        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak
