"""Service level agreements."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response

from slabwork.service.records import ExampleQuery, Facts, Holdings, Job, Page
from slabwork.service.responses import Paging
from slabwork.service.routes.collections import holdings
from slabwork.service.routes.jobs import Wait
from slabwork.service.state import Service
from slabwork.service.tasks import slas
from slabwork.stages import sla

router = APIRouter(prefix="/api/slas", tags=["SLAs"])


@router.get("")
async def get_slas(service: Service) -> Holdings:
    return holdings(service.data.slas, service.jobs.last(None))


@router.post("/extract", status_code=202)
async def extract(service: Service, wait: Wait = 0) -> Job:
    """Starts a job that reads all the uploaded agreements into the knowledge base."""
    job = service.jobs.submit(None, service.data.slas, slas.extract, {})
    await service.jobs.wait(job, wait)
    return job


@router.get("/agreements")
async def list_agreements(service: Service, window: Paging) -> Page[Facts]:
    """Each with its `source`, `provider`, `service`, `plans` and `problems`."""
    return await service.tasks.run(partial(slas.agreements, service.data.knowledge(), window))


@router.get("/agreement")
async def get_agreement(service: Service, source: str) -> Facts:
    """All facts, as from `sla extract --json`, and the `text` that their spans point into, if it was uploaded."""
    return await service.tasks.run(partial(slas.agreement, service.data.knowledge(), source))


@router.get("/compare")
async def compare(service: Service, window: Paging, source: Annotated[list[str] | None, Query()] = None) -> Page[Facts]:
    """Every plan, the highest promise first. `figures` gives the clause of each. `source` may be repeated."""
    sources = [*dict.fromkeys(source or ())]
    return await service.tasks.run(partial(slas.comparison, service.data.knowledge(), sources, window))


@router.get("/compare.csv", response_class=Response)
async def compare_as_csv(service: Service) -> Response:
    """For a spreadsheet, in which no cell can be a formula."""
    data = await service.tasks.run(partial(slas.comparison_csv, service.data.knowledge()))
    return Response(data, media_type="text/csv")


@router.post("/credit")
async def credit(service: Service, claim: slas.Claim) -> list[Facts]:
    """What is owed for each period, as from `sla credit --json`."""
    return await service.tasks.run(partial(slas.credit, service.data.knowledge(), claim))


@router.get("/queries")
async def example_queries() -> list[ExampleQuery]:
    return [{"name": q.name, "description": q.title, "query": q.text} for q in sla.EXAMPLE_QUERIES]
