"""Collections of documents, and the building of their models."""

from dataclasses import asdict
from functools import partial

from fastapi import APIRouter, Response

from slabwork.service.errors import RefusedError
from slabwork.service.records import Collection, Holdings, Job, ModelSize, Page
from slabwork.service.responses import Paging
from slabwork.service.routes.jobs import Wait
from slabwork.service.shelf import Shelf
from slabwork.service.state import Service, State
from slabwork.service.tasks.building import BuildOptions, build_model

router = APIRouter(prefix="/api", tags=["Collections"])


def holdings(shelf: Shelf, job: Job | None) -> Holdings:
    outcome = shelf.build.outcome if shelf.build else None
    return {"files": len(shelf.sizes), "up_to_date": shelf.up_to_date, "outcome": outcome, "last_job": job}


def _record(service: State, name: str) -> Collection:
    if isinstance(found := service.data.find(name), Shelf):
        own = holdings(found, service.jobs.last(name))
        return {"name": name, "read_only": False, "has_model": found.build is not None, **own}
    nothing: Holdings = {"files": 0, "up_to_date": True, "outcome": None, "last_job": None}
    return {"name": name, "read_only": True, "has_model": True, **nothing}


@router.get("/limits")
async def get_limits(service: Service) -> dict[str, int | float]:
    return asdict(service.limits)


@router.get("/collections")
async def list_collections(service: Service, window: Paging) -> Page[Collection]:
    return window.of(service.data.names(), partial(_record, service))


@router.get("/collections/{collection}")
async def get_collection(service: Service, collection: str) -> Collection:
    return _record(service, collection)


@router.put("/collections/{collection}")
async def create_collection(service: Service, collection: str) -> Collection:
    """Leaves one that exists as it is."""
    service.data.create(collection)
    return _record(service, collection)


@router.delete("/collections/{collection}", status_code=204, response_class=Response)
async def delete_collection(service: Service, collection: str) -> None:
    """With its files, its model and its jobs."""
    await service.delete(collection)


@router.post("/collections/{collection}/build", status_code=202)
async def build(service: Service, collection: str, options: BuildOptions | None = None, wait: Wait = 0) -> Job:
    """Starts a job that builds a model of all the files. Until it is done, the previous model answers."""
    if not (shelf := service.data.shelf(collection)).sizes:
        raise RefusedError(409, f"{collection!r} has no files. Upload some first.")
    options = options or BuildOptions()
    job = service.jobs.submit(collection, shelf, partial(build_model, options), options.model_dump())
    await service.jobs.wait(job, wait)
    return job


@router.get("/collections/{collection}/model")
async def get_model(service: Service, collection: str) -> ModelSize:
    return await service.model(collection).run(
        lambda model: ModelSize(documents=len(model.documents), terms=len(model.terms), rank=model.rank)
    )
