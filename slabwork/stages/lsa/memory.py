"""Makes room for the solver."""

import ctypes
import sys


def release_freed_memory() -> None:
    """glibc keeps what the pass over the text has freed, in pieces too small for the solver's arrays."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
