"""Uploads, to a collection or to the SLAs."""

import asyncio
import shutil
from collections.abc import Callable
from functools import partial

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse

from slabwork.service.errors import RefusedError
from slabwork.service.records import File, Page
from slabwork.service.responses import Paging
from slabwork.service.shelf import Shelf, check_file_name
from slabwork.service.state import Service, State
from slabwork.service.windows import Window

router = APIRouter(prefix="/api", tags=["Files"])
_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_UPLOAD = {"requestBody": {"required": True, "content": _BYTES}}


async def _receive(service: State, request: Request, response: Response, shelf: Callable[[], Shelf], name: str) -> File:
    check_file_name(name)
    if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise RefusedError(415, "Send the file's bytes as the whole body, as `curl --upload-file` does.")
    if request.headers.get("content-encoding", "identity") != "identity" or "content-range" in request.headers:
        raise RefusedError(415, "Send the whole file as it is. A compressed one needs only its suffix, such as .gz.")
    target, upload, size = shelf(), service.data.scratch(), 0
    try:
        with upload.open("xb") as file:
            async for chunk in request.stream():
                if shutil.disk_usage(upload).free - len(chunk) < service.limits.free_disk_bytes:
                    raise RefusedError(507, "The server's disk is nearly full.")
                size += await asyncio.to_thread(file.write, chunk)
        if await asyncio.to_thread(target.put, name, upload, only_new=request.headers.get("if-none-match") == "*"):
            response.status_code = 200
    finally:
        upload.unlink(missing_ok=True)
    return {"name": name, "bytes": size}


def _listing(shelf: Shelf, window: Window) -> Page[File]:
    files = [File(name=name, bytes=size) for name, size in shelf.listing(window.offset, window.limit)]
    return window.page(files, len(shelf.sizes))


def _download(shelf: Shelf, name: str) -> Response:
    """Always as an attachment, or an uploaded page would run as the service's own."""
    path = shelf.path(name)
    return FileResponse(path, media_type="application/octet-stream", filename=path.name)


@router.get("/collections/{collection}/files")
def list_files(service: Service, collection: str, window: Paging) -> Page[File]:
    return _listing(service.data.shelf(collection), window)


@router.put("/collections/{collection}/files/{name:path}", status_code=201, openapi_extra=_UPLOAD)
async def upload_file(service: Service, request: Request, response: Response, collection: str, name: str) -> File:
    """A document, a table of them or an archive. Makes the collection if it is new. 200 means that it replaced one."""
    return await _receive(service, request, response, partial(service.data.create, collection), name)


@router.get("/collections/{collection}/files/{name:path}", response_class=Response)
async def download_file(service: Service, collection: str, name: str) -> Response:
    return _download(service.data.shelf(collection), name)


@router.delete("/collections/{collection}/files/{name:path}", status_code=204, response_class=Response)
def delete_file(service: Service, collection: str, name: str) -> None:
    """The model keeps its documents until the next build."""
    service.data.shelf(collection).remove(name)


@router.get("/slas/files")
def list_sla_files(service: Service, window: Paging) -> Page[File]:
    return _listing(service.data.slas, window)


@router.put("/slas/files/{name:path}", status_code=201, openapi_extra=_UPLOAD)
async def upload_sla_file(service: Service, request: Request, response: Response, name: str) -> File:
    """An agreement, or an archive of them. 200 means that it replaced one."""
    return await _receive(service, request, response, lambda: service.data.slas, name)


@router.get("/slas/files/{name:path}", response_class=Response)
async def download_sla_file(service: Service, name: str) -> Response:
    return _download(service.data.slas, name)


@router.delete("/slas/files/{name:path}", status_code=204, response_class=Response)
def delete_sla_file(service: Service, name: str) -> None:
    """The knowledge base keeps its facts until the next extraction."""
    service.data.slas.remove(name)
