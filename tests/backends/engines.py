"""Starts the backends under test, and skips where an extra or a program is missing."""

import os
import runpy
import shutil
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from slabwork.backends import BackendError, Spark, backend_named, spark_session
from slabwork.backends.mpi_own import local_mpiexec

ROOT = Path(__file__).parents[2]
LAUNCHER = os.environ.get("SLABWORK_TEST_MPIEXEC")
"""Your site's, in place of the one that stays off the network."""
_MODULES = {"processes": "multiprocess", "mpi": "mpi4py", "mpiexec": "mpi4py", "spark": "pyspark"}


def require(name):
    if name in _MODULES:
        pytest.importorskip("cloudpickle")
        pytest.importorskip(_MODULES[name])
    if name == "spark" and not shutil.which("java"):
        pytest.skip("needs Java")
    if name.startswith("mpi"):
        try:
            local_mpiexec()
        except BackendError:
            pytest.skip("needs mpiexec")


def python(name, ranks=2):
    """The start of a command. `mpiexec` stands for the MPI backend inside a job of the user's own."""
    require(name)
    return [LAUNCHER or local_mpiexec(), "-n", str(ranks), sys.executable] if name == "mpiexec" else [sys.executable]


def environment(**variables):
    """Keeps MPI and Spark off the network."""
    return os.environ | {"UCX_TLS": "self,sm", "SPARK_LOCAL_IP": "127.0.0.1"} | variables


@contextmanager
def started(name, workers, request):
    require(name)
    if name == "example":
        backend = runpy.run_path(str(ROOT / "examples" / "own_backend.py"))["InTurn"](workers)
    elif name == "spark":
        backend = Spark(workers, session=request.getfixturevalue("session"))
    else:
        backend = backend_named(name, workers)
    with closing(backend):
        yield backend


@pytest.fixture(scope="module")
def session():
    require("spark")
    own = spark_session.start_session(2)
    yield own
    spark_session.end_session(own)
