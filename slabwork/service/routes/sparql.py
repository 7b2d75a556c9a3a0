"""The query operation of the SPARQL 1.1 Protocol."""

from functools import partial
from urllib.parse import parse_qsl

from fastapi import APIRouter, Request, Response

from slabwork.service.errors import RefusedError
from slabwork.service.state import Service
from slabwork.service.tasks import querying, slas

router = APIRouter(tags=["SPARQL"], default_response_class=Response)
_FORM, _QUERY, _UPDATE = "application/x-www-form-urlencoded", "application/sparql-query", "application/sparql-update"
_TEXT = {"type": "string"}
_BODIES = {_QUERY: {"schema": _TEXT}, _FORM: {"schema": {"type": "object", "properties": {"query": _TEXT}}}}


async def _parameters(request: Request) -> list[tuple[str, str]]:
    found = parse_qsl(request.scope["query_string"].decode(), errors="strict")
    if request.method == "GET":
        return found
    kind, body = request.headers.get("content-type", "").partition(";")[0].strip().lower(), await request.body()
    if kind == _FORM:
        return found + parse_qsl(body.decode(), errors="strict")
    if kind in (_QUERY, _UPDATE):
        return [*found, ("query" if kind == _QUERY else "update", body.decode("utf-8-sig"))]
    raise RefusedError(415, f"Send the query as {_QUERY} or as {_FORM}.")


@router.get(
    "/sparql", name="sparql_get", openapi_extra={"parameters": [{"name": "query", "in": "query", "schema": _TEXT}]}
)
@router.post("/sparql", name="sparql_post", openapi_extra={"requestBody": {"content": _BODIES}})
async def sparql(request: Request, service: Service) -> Response:
    """Answers a query on the SLAs' knowledge base. `Accept` picks the format."""
    try:
        parameters = await _parameters(request)
    except UnicodeError:
        raise RefusedError(400, "The query is not in UTF-8.") from None
    names = [name for name, _ in parameters]
    if "update" in names:
        raise RefusedError(403, "This endpoint is read-only.")
    if "default-graph-uri" in names or "named-graph-uri" in names:
        raise RefusedError(400, "There is one graph, and no other is ever fetched. Name none.")
    if names.count("query") != 1:
        raise RefusedError(400, "Give exactly one query.")
    bases, accept = service.data.knowledge(), ",".join(request.headers.getlist("accept"))
    data, kind = await service.queries.run(
        partial(querying.answer, bases, dict(parameters)["query"], accept, service.limits),
        seconds=service.limits.sparql_seconds,
        prepare=partial(slas.load, bases),
    )
    return Response(data, media_type=kind, headers={"Vary": "Accept"})
