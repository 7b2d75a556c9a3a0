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


def leave_job() -> None:
    """Before `os._exit`, which would leave the other ranks waiting."""
    if "mpi4py.MPI" in sys.modules:
        atexit._run_exitfuncs()
