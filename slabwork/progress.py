"""How long jobs say where they are, to whoever watches from the calling thread."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Watcher = Callable[[str, int, int | None], None]
"""Takes the activity, the units done, and the total where it is known. It may raise to stop the job."""

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def report(activity: str, done: int = 0, total: int | None = None) -> None:
    if watcher := _watcher.get():
        watcher(activity, done, total)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)
