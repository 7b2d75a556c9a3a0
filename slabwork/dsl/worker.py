"""What belongs to one worker: the resources of its stages, and the signal that its work is no longer wanted."""

import threading
import weakref
from collections import defaultdict
from collections.abc import Callable, Hashable
from contextlib import ExitStack
from typing import Any


class Cancelled(BaseException):
    """Unwinds a task whose caller has stopped waiting. Not an `Exception`, so that no stage records it."""


class Resources:
    def __init__(self) -> None:
        self._made: dict[Hashable, Any] = {}
        self._closing = ExitStack()
        # A thread that no backend owns closes its resources when it ends, or at exit.
        weakref.finalize(self, self._closing.close)

    def __len__(self) -> int:
        return len(self._made)

    def get(self, key: Hashable, make: Callable[[], Any], close: Callable[[Any], None]) -> Any:
        if key not in self._made:
            self._made[key] = make()
            self._closing.callback(close, self._made[key])
        return self._made[key]

    def close(self) -> None:
        self._made.clear()
        self._closing.close()


class _Worker(threading.local):
    def __init__(self) -> None:
        self.resources = Resources()
        self.stop = threading.Event()
        self.stage_seconds = defaultdict[str, float](float)
        """Time in each stage over documents, since it was last measured."""
        self.cpu_mark = 0.0

    def check_cancelled(self) -> None:
        if self.stop.is_set():
            raise Cancelled


worker = _Worker()
"""The worker that runs this thread."""
