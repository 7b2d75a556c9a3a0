"""Background jobs."""

from typing import Annotated

from fastapi import APIRouter, Query

from slabwork.service.records import Job, Page
from slabwork.service.responses import Paging
from slabwork.service.state import Service

router = APIRouter(prefix="/api/jobs", tags=["Jobs"])
Wait = Annotated[float, Query(ge=0, le=600, description="seconds to wait for the job's end before answering")]


@router.get("")
async def list_jobs(service: Service, window: Paging) -> Page[Job]:
    """The newest first."""
    return window.of(service.jobs.all(), lambda job: job)


@router.get("/{id}")
async def get_job(service: Service, id: str, wait: Wait = 0) -> Job:
    await service.jobs.wait(job := service.jobs[id], wait)
    return job


@router.post("/{id}/cancel")
async def cancel_job(service: Service, id: str) -> Job:
    """Stops it at once. What was built before stays."""
    await service.jobs.cancel(job := service.jobs[id])
    return job
