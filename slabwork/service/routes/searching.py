"""Questions to a collection's model."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import HTMLResponse

from slabwork.service import records
from slabwork.service.errors import RefusedError
from slabwork.service.limits import DEFAULTS
from slabwork.service.models import known, text_of
from slabwork.service.records import Page
from slabwork.service.responses import Limit, Offset, Paging, sandboxed
from slabwork.service.state import Service
from slabwork.service.tasks import views
from slabwork.service.windows import Window
from slabwork.stages.lsa import Hit
from slabwork.stages.lsa.passages import Passage
from slabwork.stages.lsa.ranking import Mode

router = APIRouter(prefix="/api/collections/{collection}", tags=["Search"])
_Count = Annotated[int, Query(ge=1, le=200)]


def _passage(passage: Passage) -> records.Passage:
    pieces = [records.Piece(text=text, marked=marked) for text, marked in passage.pieces() if text]
    return {"text": passage.text, "begin": passage.begin, "end": passage.begin + len(passage.text), "pieces": pieces}


def _window(offset: int, limit: int) -> Window:
    if offset >= DEFAULTS.hits:
        raise RefusedError(400, f"Only the best {DEFAULTS.hits:,} hits can be had. Lower the offset.")
    return Window(offset, min(limit, DEFAULTS.hits - offset))


def _page(hits: Sequence[Hit], window: Window) -> Page[records.Hit]:
    """`hits` goes one beyond the window, if there are that many."""
    items = [
        records.Hit(id=hit.id, score=hit.score, passage=hit.passage and _passage(hit.passage))
        for hit in hits[window.offset : window.end]
    ]
    more = window.end < min(len(hits), DEFAULTS.hits)
    return {"items": items, "total": None, "next_offset": window.end if more else None}


@router.get("/search")
async def search(
    service: Service,
    collection: str,
    q: Annotated[str, Query(max_length=DEFAULTS.query_characters)],
    mode: Mode = "hybrid",
    passages: bool = True,
    offset: Offset = 0,
    limit: Limit = 10,
) -> Page[records.Hit]:
    """The best documents first."""
    window = _window(offset, limit)
    return _page(await service.model(collection).search(q, window.end + 1, mode, passages), window)


@router.get("/similar")
async def similar(
    service: Service, collection: str, id: str, passages: bool = True, offset: Offset = 0, limit: Limit = 10
) -> Page[records.Hit]:
    """The documents nearest to one."""
    top = (window := _window(offset, limit)).end + 1
    hits = await service.model(collection).run(
        lambda model: model.similar(known(model, id), top=top, passages=passages)
    )
    return _page(hits, window)


@router.get("/documents")
async def list_documents(service: Service, collection: str, window: Paging) -> Page[str]:
    """The ids in the model."""
    return await service.model(collection).run(lambda model: window.of(model.documents, str))


@router.get("/document")
async def get_document(service: Service, collection: str, id: str) -> records.Document:
    return {"id": id, "text": (await service.model(collection).run(partial(text_of, id)))[0]}


@router.get("/topics")
async def topics(service: Service, collection: str, count: _Count = 10) -> list[records.Topic]:
    """The first dimensions, each with the terms that lead it and those that oppose them."""
    return await service.tasks.run(partial(views.topics, service.data.model(collection), count))


@router.get("/clusters")
async def clusters(
    service: Service, collection: str, count: Annotated[int | None, Query(ge=1, le=200)] = None
) -> list[records.Cluster]:
    """Groups of similar documents, the largest first, with their telling terms and most typical members."""
    return await service.tasks.run(partial(views.clusters, service.data.model(collection), count))


@router.get("/map", response_class=HTMLResponse)
async def get_map(service: Service, collection: str) -> Response:
    return sandboxed(await service.tasks.run(partial(views.map_page, service.data.model(collection), collection)))
