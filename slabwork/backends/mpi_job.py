"""The ranks of a user's own `mpiexec` or `srun` job. Rank 0 goes on with the program, and is a worker too."""

import atexit
import faulthandler
import os
import signal
import sys
import threading
import traceback
from functools import cache, partial
from time import sleep
from typing import NoReturn

from slabwork.backends.crew import Crew
from slabwork.backends.errors import BackendError
from slabwork.backends.launcher import Launch, end_rank
from slabwork.backends.links import Message, Say
from slabwork.backends.station import flush_output, serve

_SECONDS_TO_QUIT = 5
_SECONDS_TO_BE_HEARD = 0.5  # The launcher drops the output that it has not yet passed on.


def check_size(tasks: int, size: int, library: str) -> None:
    if tasks != size:
        raise BackendError(
            f"The launcher started {tasks} tasks, but MPI's size is {size}, so each task would do the whole job. "
            f"The launcher does not belong to the library that mpi4py loaded ({' '.join(library.split()[:3])}). "
            "Load the site's MPI module and uninstall the `mpich` wheel, or use that library's own mpiexec."
        )


@cache
def join(launch: Launch) -> Crew:
    """Returns on rank 0 alone. The others work for it until its program ends, and then exit."""
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        raise BackendError(f"MPI cannot be loaded: {error}\nLoad your site's MPI, or run: pip install mpich") from None
    from mpi4py.util import pkl5

    from slabwork.backends.mpi_links import RankLink, RankLinks, meet

    check_size(launch.tasks, MPI.COMM_WORLD.size, MPI.Get_library_version())
    if MPI.Query_thread() < MPI.THREAD_MULTIPLE:
        raise BackendError("MPI was started without MPI_THREAD_MULTIPLE. Leave mpi4py.rc.thread_level as it is.")
    orders, answers, peers = (pkl5.Intracomm(MPI.COMM_WORLD.Dup()) for _ in range(3))

    exit_now, process = os._exit, os.getpid()

    def work() -> None:
        try:
            serve(link := RankLink(orders, answers), partial(meet, peers))
            link.send(None)
        except BaseException:  # A rank that only died would leave the others waiting.
            traceback.print_exc()
            abort()

    def abort() -> None:
        flush_output()
        sleep(_SECONDS_TO_BE_HEARD)
        MPI.COMM_WORLD.Abort(1)

    def exit_loudly(status: int) -> NoReturn:
        """A launcher reports success for a job that it ends because a rank has left with status 0."""
        if os.getpid() == process and not MPI.Is_finalized():
            print(f"Rank {launch.task} ended with status {status} before its work was done.", file=sys.stderr)
            traceback.print_stack()
            abort()
        exit_now(status)

    os._exit = exit_loudly
    faulthandler.enable()
    if MPI.COMM_WORLD.rank:
        signal.signal(signal.SIGINT, lambda *_: None)  # Rank 0 gets it too, and says what to do.
        work()
        flush_output()
        MPI.Finalize()
        end_rank(0)

    own_worker = threading.Thread(target=work, name="slabwork rank", daemon=True)
    own_worker.start()
    crew = Crew(RankLinks(orders, answers), lambda _: "The MPI job has ended.")

    def leave() -> None:
        flush_output()
        if not crew.failure:
            quitting = threading.Thread(target=_dismiss, args=(crew, launch.tasks, own_worker), daemon=True)
            quitting.start()
            quitting.join(_SECONDS_TO_QUIT + launch.tasks / 100)
            if not quitting.is_alive():
                MPI.Finalize()
                return
        abort()

    atexit.register(leave)
    return crew


def _dismiss(crew: Crew, ranks: int, own_worker: threading.Thread) -> None:
    for number in range(ranks):
        crew.send(number, Message(Say.QUIT))
    crew.listener.join()
    own_worker.join()


def release(crew: Crew, stuck: bool) -> None:
    """The ranks stay for the next backend, unless some were left in the middle of a collective call."""
    if stuck:
        crew.fail("An earlier error left the MPI ranks waiting for each other. Start the job again.")
