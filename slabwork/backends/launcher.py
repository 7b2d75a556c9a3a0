"""What `mpiexec` or `srun` tells the processes that it starts. Asking loads no MPI library."""

import os
from typing import NamedTuple, NoReturn

# An `mpiexec` inside a Slurm job starts its own helpers with `srun`, so its variables count first.
_VARIABLES = (
    ("OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"),
    ("PMI_SIZE", "PMI_RANK"),
    ("MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_RANK"),
    ("SLURM_STEP_NUM_TASKS", "SLURM_PROCID"),
)


class Launch(NamedTuple):
    tasks: int
    task: int


def launch() -> Launch | None:
    for size, rank in _VARIABLES:
        if (tasks := os.environ.get(size, "")).isdecimal():
            # One Slurm task is as a rule an interactive shell, where we may start ranks of our own.
            if size.startswith("SLURM") and tasks == "1":
                return None
            return Launch(int(tasks), int(os.environ.get(rank, "0")))
    return None


def end_rank(status: int) -> NoReturn:
    """As `os._exit`, but C's exit handlers run. MPICH signs off in one, or else its launcher kills the other ranks."""
    import ctypes

    ctypes.PyDLL(None).exit(status)
    raise AssertionError("exit returned")
