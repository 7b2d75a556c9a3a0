"""The application: its routes, and how each kind of failure is told."""

import errno
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import TypeAdapter
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp

from slabwork.errors import SlabworkError
from slabwork.service.errors import RefusedError
from slabwork.service.folder import DataFolder
from slabwork.service.guards import Access, Guard
from slabwork.service.records import Error
from slabwork.service.responses import Json, error_response
from slabwork.service.routes import annotating, collections, files, jobs, page, searching, slas, sparql
from slabwork.service.state import State

_ERROR = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
_TOKEN = {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}}


def application(data: DataFolder, access: Access) -> ASGIApp:
    state = State(data)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        app.state.slabwork = state
        yield
        await state.close()

    async def explain(_: Request, error: Exception) -> Response:
        status, message = _reason(error)
        return error_response(status, data.without_paths(message), getattr(error, "headers", None))

    app = FastAPI(
        title="Slabwork",
        version="1",
        lifespan=lifespan,
        default_response_class=Json,
        responses={"default": {"description": "An error", "content": _ERROR}},
        generate_unique_id_function=lambda route: route.name,
        redirect_slashes=False,
        docs_url=None,  # These two load their scripts from the network.
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    for kind in (SlabworkError, HTTPException, RequestValidationError, ClientDisconnect, Exception):
        app.add_exception_handler(kind, explain)
    for routes in (searching, collections, files, jobs, annotating, slas, sparql, page):
        app.include_router(routes.router)
    schema = TypeAdapter(Error).json_schema(ref_template="#/components/schemas/{model}")
    app.openapi()["components"]["schemas"] |= schema.pop("$defs") | {"Error": schema}
    if access.token:
        app.openapi()["components"] |= _TOKEN
        app.openapi()["security"] = [{"token": []}]
    return Guard(app, access, data.limits)


def _reason(error: Exception) -> tuple[int, str]:
    match error:
        case RefusedError():
            return error.status, error.message
        case SlabworkError():
            return 400, str(error)
        case HTTPException():
            return error.status_code, error.detail
        case RequestValidationError():
            faults = [f"{'.'.join(map(str, fault['loc']))[:100]}: {fault['msg']}." for fault in error.errors()[:5]]
            return 400, " ".join(faults)
        case ClientDisconnect():
            return 400, "The request broke off."
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            return 507, "The server's disk is full."
    return 500, "Slabwork failed. The server's log has the details."
