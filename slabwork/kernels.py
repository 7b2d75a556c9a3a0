"""Hot loops, written once in Python and compiled by Numba when the work is worth loading it.

Loading Numba takes half a second, far more than a query or a short document needs. So a kernel runs as plain
Python while its inputs are small, until the time spent that way would have paid for the loading.
"""

import logging
import threading
from collections.abc import Callable
from functools import cache, wraps
from time import thread_time
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

SMALL_INPUT = 8192
"""The most elements in a kernel's first two arguments for which it may be interpreted."""

patience_seconds = 0.2
_unregistered: list[Callable[..., Any]] = []
_lock = threading.Lock()
_nowhere_to_cache = threading.Event()


def inlined(function: F) -> F:
    """Marks a function that kernels call. Keep it in their file: Numba's cache watches only that file."""
    _unregistered.append(function)
    return function


def kernel(function: F) -> F:
    """A cached loop that releases the GIL. Its first two arguments are arrays whose sizes measure the work."""
    compiled: Callable[..., Any] | None = None

    @wraps(function)
    def call(*arguments: Any) -> Any:
        global patience_seconds
        nonlocal compiled
        if compiled is None:
            if patience_seconds > 0 and arguments[0].size + arguments[1].size <= SMALL_INPUT:
                started = thread_time()
                result = function(*arguments)
                patience_seconds -= thread_time() - started
                return result
            compiled = native(function)
        return compiled(*arguments)

    return cast(F, call)


def native(function: F) -> F:
    """The compiled form of a function, for loops that cannot be interpreted."""
    with _lock:
        return cast(F, _compile(function))


@cache
def _compile(function: Callable[..., Any]) -> Any:
    import numba
    from numba.extending import register_jitable

    _announce_compiling()
    while _unregistered:
        register_jitable(_unregistered.pop())
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    try:
        if compiled is not function:  # NUMBA_DISABLE_JIT
            compiled.enable_caching()  # Beside the source or, if that is read-only, in the user's cache.
    except RuntimeError:
        _nowhere_to_cache.set()
    return compiled


@cache
def _announce_compiling() -> None:
    from numba.core import event

    class Announcer(event.Listener):
        said = False

        def on_start(self, event: Any) -> None:
            if not self.said and event.data["dispatcher"].py_func.__module__.startswith("slabwork."):
                self.said = True
                advice = "No folder can keep them: set NUMBA_CACHE_DIR to a writable one."
                outlook = advice if _nowhere_to_cache.is_set() else "Later runs reuse them."
                logging.getLogger("slabwork").info(f"Compiling kernels. {outlook}")

        def on_end(self, event: Any) -> None: ...

    event.register("numba:compile", Announcer())
