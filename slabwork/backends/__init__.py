"""Where pipelines run."""

from importlib import import_module
from typing import TYPE_CHECKING

from slabwork.backends.errors import BackendError
from slabwork.dsl import Backend, Held, Local

if TYPE_CHECKING:
    from slabwork.backends.mpi import Mpi
    from slabwork.backends.processes import Processes
else:

    def __getattr__(name: str) -> object:
        # Each needs an extra, and says which if it is missing.
        if name in __all__:
            return getattr(import_module(f"slabwork.backends.{name.lower()}"), name)
        raise AttributeError(f"module 'slabwork.backends' has no attribute {name!r}")


def backend_named(name: str, workers: int | None = None) -> Backend:
    """Starts `local`, `processes`, `mpi` or `spark`."""
    backend: Backend = getattr(import_module(__name__), name.capitalize())(workers)
    return backend


__all__ = ["Backend", "BackendError", "Held", "Local", "Mpi", "Processes", "backend_named"]
