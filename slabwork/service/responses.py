"""JSON, pages of lists, and the one shape of errors."""

import json
from collections.abc import Mapping
from typing import Annotated

from fastapi import Depends, Query
from fastapi.responses import HTMLResponse, JSONResponse

from slabwork.service.limits import DEFAULTS
from slabwork.service.records import Error
from slabwork.service.windows import Window

_CODES = {
    400: "bad_request", 401: "unauthorized", 403: "forbidden", 404: "not_found", 405: "method_not_allowed",
    406: "not_acceptable", 408: "request_timeout", 409: "conflict", 412: "exists", 413: "too_large",
    415: "unsupported_media_type", 429: "too_many_requests", 500: "internal_error", 503: "stopped",
    507: "disk_full",
}  # fmt: skip


class Json(JSONResponse):
    def render(self, content: object) -> bytes:
        # In ASCII, since the name of an archive's member need not be valid Unicode.
        return json.dumps(content, allow_nan=False, separators=(",", ":")).encode()


def error_response(status: int, message: str, headers: Mapping[str, str] | None = None) -> Json:
    body: Error = {"error": {"status": status, "code": _CODES.get(status, "error"), "message": message}}
    return Json(body, status, headers)


def sandboxed(page: bytes) -> HTMLResponse:
    """A page of the library's. It carries its own policy, and runs with no access to the service."""
    return HTMLResponse(page, headers={"Content-Security-Policy": "sandbox allow-scripts; frame-ancestors 'none'"})


Offset = Annotated[int, Query(ge=0, le=1 << 40)]
Limit = Annotated[int, Query(ge=1, le=DEFAULTS.page_items)]


async def _window(offset: Offset = 0, limit: Limit = 100) -> Window:
    return Window(offset, limit)


Paging = Annotated[Window, Depends(_window)]
