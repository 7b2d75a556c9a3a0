"""Ranks that we start on this machine. They hear the driver, which is outside MPI, through a private socket."""

import faulthandler
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import partial
from time import monotonic, sleep
from typing import IO

from slabwork.backends.crew import Crew
from slabwork.backends.errors import BackendError
from slabwork.backends.launcher import end_rank
from slabwork.backends.links import Message, Say, SocketLink, SocketLinks
from slabwork.backends.mpi_job import check_size
from slabwork.backends.remote import thread_limits
from slabwork.backends.station import end_process_group, flush_output, serve

_GREETING = struct.Struct("=3q80s")
_BESIDE_PYTHON = os.path.dirname(sys.executable)
_SECONDS_TO_START = 120
_SECONDS_TO_END = 3
_SCHEDULERS = ("SLURM_", "PBS_", "LSB_", "PE_", "LOADL_")  # With these, mpiexec would place ranks on other machines.
_ONE_MACHINE = {"UCX_TLS": "self,sm"}
_OPEN_MPI = {"OMPI_MCA_rmaps_base_oversubscribe": "1", "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe"}


def local_mpiexec() -> str:
    """MPICH's launcher for one machine comes first, since its general one listens on every network interface."""
    for name, folder in (("mpiexec.gforker", _BESIDE_PYTHON), ("mpiexec", _BESIDE_PYTHON), ("mpiexec", None)):
        if program := shutil.which(name, path=folder):
            return program
    raise BackendError("There is no mpiexec. Load your site's MPI, or run: pip install mpich")


class OwnRanks:
    def __init__(self, workers: int) -> None:
        program = local_mpiexec()
        variables = {name: value for name, value in os.environ.items() if not name.startswith(_SCHEDULERS)}
        variables = _ONE_MACHINE | _OPEN_MPI | thread_limits(workers) | variables
        variables["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
        self._connections: list[socket.socket] = []
        self._processes: list[int] = []
        with (
            tempfile.TemporaryDirectory() as folder,
            socket.socket(socket.AF_UNIX) as door,
            tempfile.TemporaryFile() as log,
        ):
            door.bind(f"{folder}/s")
            door.listen(workers)
            command = [program, "-n", str(workers), sys.executable, "-P", "-m", __name__, f"{folder}/s"]
            # In a session of their own, the ranks leave Ctrl-C to the driver.
            self._mpiexec = subprocess.Popen(
                command, env=variables, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )
            try:
                ranks = dict(self._admit(door, workers, log) for _ in range(workers))
            except BaseException:
                door.close()
                self.end(True)
                raise
        self.crew = Crew(SocketLinks([ranks[rank] for rank in range(workers)]), _describe_loss)

    def end(self, stuck: bool) -> None:
        if not stuck and not self.crew.failure:
            self.crew.links.broadcast(len(self._connections), Message(Say.QUIT))
            self.crew.listener.join(_SECONDS_TO_END)
        for process in self._processes:  # With whatever their stages started.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process, signal.SIGKILL)
        for connection in self._connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        # mpiexec is needed until it has reaped its ranks, but can linger for seconds after that.
        deadline = monotonic() + _SECONDS_TO_END
        while any(map(_exists, self._processes)) and monotonic() < deadline:
            sleep(0.005)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._mpiexec.pid, signal.SIGKILL)
        self._mpiexec.wait()

    def _admit(self, door: socket.socket, workers: int, log: IO[bytes]) -> tuple[int, socket.socket]:
        door.settimeout(0.1)
        deadline = monotonic() + _SECONDS_TO_START
        while self._mpiexec.poll() is None and monotonic() < deadline:
            with suppress(TimeoutError):
                connection = door.accept()[0]
                self._connections.append(connection)
                if greeting := connection.recv(_GREETING.size, socket.MSG_WAITALL):
                    rank, size, process, library = _GREETING.unpack(greeting)
                    self._processes.append(process)
                    check_size(workers, size, library.decode(errors="replace"))
                    socket.send_fds(connection, [b"."], [1, 2])  # Stages print where we do; mpiexec does not.
                    return rank, connection
        log.seek(0)
        raise BackendError(f"mpiexec could not start {workers} ranks:\n{log.read().decode(errors='replace')[-2000:]}")


def _exists(process: int) -> bool:
    try:
        os.kill(process, 0)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def _describe_loss(number: int) -> str:
    return f"An MPI rank ended or was killed before its work was done. Rank {number} was the first to go silent."


def _work(door: str) -> None:
    from mpi4py import MPI

    from slabwork.backends.mpi_links import meet

    world, connection = MPI.COMM_WORLD, socket.socket(socket.AF_UNIX)
    if os.getpgrp() != os.getpid():
        os.setpgid(0, 0)
    connection.connect(door)
    connection.sendall(_GREETING.pack(world.rank, world.size, os.getpid(), MPI.Get_library_version().encode()))
    for stream, descriptor in enumerate(socket.recv_fds(connection, 1, 2)[1], 1):
        os.dup2(descriptor, stream)
        os.close(descriptor)
    faulthandler.enable()
    if serve(SocketLink(connection), partial(meet, world)):
        flush_output()
        MPI.Finalize()
        end_rank(0)
    end_process_group()


if __name__ == "__main__":
    _work(sys.argv[1])
