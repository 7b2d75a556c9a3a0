"""Workers as MPI ranks."""

from functools import partial

from slabwork.backends import mpi_job
from slabwork.backends.errors import BackendError
from slabwork.backends.launcher import launch
from slabwork.backends.mpi_own import OwnRanks
from slabwork.backends.remote import Remote
from slabwork.dsl.pool import worker_count
from slabwork.extras import require


class Mpi(Remote):
    """Runs on the ranks of the job that it is in. Outside one, it starts `workers` ranks on this machine.

    In a job, only rank 0 gets past the first `Mpi()`, so what follows prints and writes once. There, `workers` can
    leave some ranks idle.
    """

    def __init__(self, workers: int | None = None) -> None:
        require("mpi", BackendError)
        if job := launch():
            crew, workers = mpi_job.join(job), worker_count(workers, job.tasks)
            if workers > job.tasks:
                raise BackendError(f"{workers} workers were asked for, but this job has {job.tasks} ranks.")
            super().__init__(workers, crew, partial(mpi_job.release, crew))
        else:
            ranks = OwnRanks(workers := worker_count(workers))
            super().__init__(workers, ranks.crew, ranks.end)
