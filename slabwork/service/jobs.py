"""Background jobs: one at a time, each in a process of its own, and on record across restarts."""

import asyncio
import logging
import shutil
from collections.abc import Callable, Collection
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Literal
from uuid import uuid4

from threadpoolctl import threadpool_limits

from slabwork.service import disk
from slabwork.service.children import Child
from slabwork.service.errors import RefusedError
from slabwork.service.folder import DataFolder
from slabwork.service.records import Job, Outcome
from slabwork.service.shelf import OUTCOME, Shelf

Work = Callable[[Path, Path], Outcome]
"""Reads the files in one folder, and writes into another."""
_OPEN = ("queued", "running")
_STOPPED = "The server stopped before this job finished. Nothing was changed. Start it again."


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


class Jobs:
    def __init__(self, data: DataFolder) -> None:
        self._data, self._limits = data, data.limits
        self._turn = asyncio.Lock()
        self._tasks: dict[str, asyncio.Task[None]] = {}
        saved: list[Job] = [disk.read_json(path) for path in data.jobs.glob("*.json")]
        self._jobs = {job["id"]: job for job in sorted(saved, key=lambda job: job["created"])}
        adopted = {shelf.build.job: shelf.build.outcome for shelf in data.shelves if shelf.build}
        for job in self._newest_first(_OPEN):
            job["outcome"] = adopted.get(job["id"])
            self._end(job, "done") if job["outcome"] else self._end(job, "failed", _STOPPED)

    def __getitem__(self, id: str) -> Job:
        if id not in self._jobs:
            raise RefusedError(404, f"There is no job {id!r}. The last {self._limits.kept_jobs} are kept.")
        return self._jobs[id]

    def all(self) -> list[Job]:
        return [*reversed(self._jobs.values())]

    def last(self, collection: str | None) -> Job | None:
        return next((job for job in self.all() if job["collection"] == collection), None)

    def submit(self, collection: str | None, shelf: Shelf, work: Work, options: dict[str, object]) -> Job:
        """Without a collection, the job is for the SLAs."""
        if len(self._newest_first(["queued"])) >= self._limits.queued_jobs:
            raise RefusedError(429, f"{self._limits.queued_jobs} jobs are waiting, the limit. Wait, or cancel one.")
        job = Job(
            id=uuid4().hex[:16], kind="extract" if collection is None else "build", collection=collection,
            options=options, state="queued", created=_now(), finished=None, progress=None, outcome=None, error=None,
        )  # fmt: skip
        self._save(job)
        self._jobs[job["id"]] = job
        task = self._tasks[job["id"]] = asyncio.create_task(self._run(job, shelf, work))
        task.add_done_callback(lambda _: self._tasks.pop(job["id"]))
        self._forget([old for old in self.all()[self._limits.kept_jobs :] if old["state"] not in _OPEN])
        return job

    async def wait(self, job: Job, seconds: float | None = None) -> None:
        if task := self._tasks.get(job["id"]):
            await asyncio.wait([task], timeout=seconds)

    async def cancel(self, job: Job) -> None:
        """Returns once its process is gone."""
        if job["state"] not in _OPEN:
            raise RefusedError(409, f"The job has ended already: it is {job['state']}.")
        self._tasks[job["id"]].cancel()
        self._end(job, "cancelled")
        await self.wait(job)

    def drop(self, collection: str) -> None:
        """Stops and forgets a collection's jobs."""
        own = [job for job in self.all() if job["collection"] == collection]
        for job in own:
            if job["state"] in _OPEN:
                self._tasks[job["id"]].cancel()
        self._forget(own)

    async def close(self) -> None:
        for job in self._newest_first(_OPEN):
            self._tasks[job["id"]].cancel()
            self._end(job, "failed", _STOPPED)
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def _run(self, job: Job, shelf: Shelf, work: Work) -> None:
        def watch(activity: str, done: int, total: int | None) -> None:
            job["progress"] = {"activity": activity, "done": done, "total": total}

        async with self._turn:
            job["state"], revision, out, child = "running", shelf.revision, self._data.scratch(), None
            try:
                child = await Child.start(background=True)
                out.mkdir()
                task = partial(work, shelf.files, out)
                # The job takes every core, and then the BLAS threads of a search would only wait for each other.
                with threadpool_limits(limits=1, user_api="blas"):
                    outcome = await child.call(task, seconds=self._limits.job_seconds, watcher=watch)
                for loss in outcome["losses"]:
                    loss["reason"] = self._data.without_paths(loss["reason"])
                # Nothing is awaited from here on, so a job is either cancelled or adopted.
                disk.write_json(out / OUTCOME, {"job": job["id"], "revision": revision, "outcome": outcome})
                shelf.adopt(out)
                job["outcome"] = outcome
                self._end(job, "done")
                # Requests that began before still read the old build.
                asyncio.get_running_loop().call_later(self._limits.task_seconds, shelf.drop_builds_before, shelf.build)
            except Exception as error:  # Whatever it is, the job must not stay open.
                self._end(job, "failed", self._data.without_paths(str(error)))
            finally:
                if child:
                    await child.close()
                shutil.rmtree(out, ignore_errors=True)

    def _newest_first(self, states: Collection[str]) -> list[Job]:
        return [job for job in self.all() if job["state"] in states]

    def _end(self, job: Job, state: Literal["done", "failed", "cancelled"], error: str | None = None) -> None:
        job.update({"state": state, "error": error, "finished": _now(), "progress": None})
        try:
            self._save(job)
        except Exception as failure:  # The next start works the state out again.
            logging.getLogger("slabwork").warning("The end of job %s is not on record: %s", job["id"], failure)

    def _save(self, job: Job) -> None:
        disk.write_json(self._data.jobs / f"{job['id']}.json", job)

    def _forget(self, jobs: list[Job]) -> None:
        for job in jobs:
            del self._jobs[job["id"]]
            (self._data.jobs / f"{job['id']}.json").unlink(missing_ok=True)
