"""Where pipelines run."""

from importlib import import_module
from typing import TYPE_CHECKING

from slabwork.backends.errors import BackendError
from slabwork.backends.partitioning import Partitioning, partitioned
from slabwork.dsl import Backend, Held, Local

if TYPE_CHECKING:
    from slabwork.backends.checkpoints import checkpointed
    from slabwork.backends.frames import layer_frame, read_frame
    from slabwork.backends.mpi import Mpi
    from slabwork.backends.processes import Processes
    from slabwork.backends.spark import Spark
else:
    _HOMES = {"checkpointed": "checkpoints", "layer_frame": "frames", "read_frame": "frames"}

    def __getattr__(name: str) -> object:
        # A run on Local loads none of these.
        if name in __all__:
            return getattr(import_module(f"slabwork.backends.{_HOMES.get(name, name.lower())}"), name)
        raise AttributeError(f"module 'slabwork.backends' has no attribute {name!r}")


def backend_named(name: str, workers: int | None = None) -> Backend:
    """Starts `local`, `processes`, `mpi` or `spark`."""
    backend: Backend = getattr(import_module(__name__), name.capitalize())(workers)
    return backend


__all__ = [
    "Backend", "BackendError", "Held", "Local", "Mpi", "Partitioning", "Processes", "Spark", "backend_named",
    "checkpointed", "layer_frame", "partitioned", "read_frame",
]  # fmt: skip
