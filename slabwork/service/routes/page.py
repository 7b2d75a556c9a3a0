"""The web page's own files."""

from importlib.resources import files

from fastapi import APIRouter, Response

from slabwork.service.errors import RefusedError

router = APIRouter(include_in_schema=False)
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_FILES = {
    file.name: file.read_bytes()
    for file in files("slabwork.service").joinpath("static").iterdir()
    if file.name.rpartition(".")[2] in _TYPES
}
_POLICY = (
    "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
# The frame shows the library's pages, each of which narrows this policy further. It has no origin, and no network.
_FRAME_POLICY = (
    "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
    "frame-ancestors 'self'"
)


@router.api_route("/static/{name}", methods=["GET", "HEAD"])
async def static(name: str) -> Response:
    if name not in _FILES:
        raise RefusedError(404, "There is no such file.")
    headers = {"Content-Security-Policy": _FRAME_POLICY if name == "frame.html" else _POLICY}
    return Response(_FILES[name], media_type=_TYPES[name.rpartition(".")[2]], headers=headers)


@router.api_route("/", methods=["GET", "HEAD"])
async def index() -> Response:
    return await static("index.html")
