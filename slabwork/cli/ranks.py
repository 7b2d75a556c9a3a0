"""Keeps a command that `mpiexec` or `srun` has started many times from printing and writing many times."""

import argparse
import atexit
import sys
from collections.abc import Sequence


def join_job(argv: Sequence[str]) -> None:
    """With `--backend mpi`, only rank 0 returns. This comes before parsing, which can print."""
    scout = argparse.ArgumentParser(add_help=False)
    scout.add_argument("--backend", nargs="?")
    if scout.parse_known_args(argv)[0].backend == "mpi":
        from slabwork.backends import Mpi
        from slabwork.backends.launcher import launch

        if launch():
            Mpi().close()


def leave_job(status: int) -> None:
    """Takes the place of `os._exit` on a rank, where that would leave the others waiting."""
    if "mpi4py.MPI" in sys.modules:
        from slabwork.backends.launcher import end_rank

        atexit._run_exitfuncs()
        end_rank(status)
