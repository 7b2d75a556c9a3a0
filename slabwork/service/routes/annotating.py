"""Texts with their layers. A request picks a pipeline from a fixed list, and so can name no code."""

from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from slabwork.service.errors import RefusedError
from slabwork.service.limits import DEFAULTS
from slabwork.service.models import text_of
from slabwork.service.records import Named
from slabwork.service.responses import sandboxed
from slabwork.service.state import Service, State
from slabwork.service.tasks import views
from slabwork.stages.pipelines import PIPELINES

router = APIRouter(prefix="/api", tags=["Annotation"])
_LAYERS: dict[int | str, dict[str, Any]] = {
    200: {"description": "A slab, as a line of `annotate --out FILE.jsonl`, or its page", "content": {"text/html": {}}}
}
_Place = Annotated[int | None, Query(ge=0, le=1 << 31, description="of a span to mark on the page")]


class Text(BaseModel, extra="forbid"):
    text: str = Field(max_length=DEFAULTS.text_characters)
    pipeline: str = Field(default="tokens", max_length=100, json_schema_extra={"enum": [*PIPELINES]})


async def _layers(service: State, task: "partial[bytes]", form: views.Form) -> Response:
    data = await service.tasks.run(task)
    return sandboxed(data) if form == "html" else Response(data, media_type="application/json")


@router.get("/pipelines")
async def list_pipelines() -> list[Named]:
    return [{"name": name, "description": (make.__doc__ or "").partition("\n")[0]} for name, make in PIPELINES.items()]


@router.post("/annotate", responses=_LAYERS)
async def annotate(service: Service, given: Text, format: views.Form = "json") -> Response:
    return await _layers(service, partial(views.annotate, given.text, "", "", given.pipeline, format, None), format)


@router.get("/collections/{collection}/layers", responses=_LAYERS)
async def get_layers(
    service: Service,
    collection: str,
    id: str,
    pipeline: Annotated[str, Query(max_length=100)] = "terms",
    format: views.Form = "json",
    begin: _Place = None,
    end: _Place = None,
) -> Response:
    """Annotates one of a model's documents."""
    text, location = await service.model(collection).run(partial(text_of, id))
    mark = None if begin is None or end is None else (begin, end)
    if mark and not mark[0] <= mark[1] <= len(text):
        raise RefusedError(400, f"The span to mark must lie within the text's {len(text):,} characters.")
    return await _layers(service, partial(views.annotate, text, id, location, pipeline, format, mark), format)
