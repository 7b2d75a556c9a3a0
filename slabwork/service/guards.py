"""What every request must pass: its host, its origin, the token, and the size of its body."""

import asyncio
import hmac
from base64 import b64decode
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from slabwork.errors import InputError
from slabwork.service.limits import MEGABYTE, Limits
from slabwork.service.responses import error_response

_SHORTEST_TOKEN = 16
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'; sandbox",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Access:
    """Who may use the service."""

    address: str = "127.0.0.1"
    token: str | None = None
    names: frozenset[str] = frozenset()
    """Host names that clients may use, besides localhost."""

    def __post_init__(self) -> None:
        try:
            exposed = not ip_address(self.address).is_loopback
        except ValueError:
            raise InputError(f"--host takes an IP address, such as 127.0.0.1, and {self.address!r} is none.") from None
        if self.token is None and (exposed or self.names):
            where = self.address if exposed else min(self.names)
            raise InputError(f"Others can reach {where}, so a token is needed. Set SLABWORK_TOKEN or --token-file.")
        if (token := self.token) is not None and (
            len(token) < _SHORTEST_TOKEN or not all("!" <= c <= "~" for c in token)
        ):
            raise InputError(f"The token needs {_SHORTEST_TOKEN} or more ASCII characters, and no spaces.")

    def knows(self, host: str) -> bool:
        """A site can point a name of its own at this machine, and then read it as itself. An address it cannot."""
        with suppress(ValueError):
            parts = urlsplit(f"//{host}")
            if parts.netloc == host and "@" not in host and (name := parts.hostname):
                return name in ("localhost", *self.names) or ip_address(name).is_loopback or self.token is not None
        return False

    def admits(self, authorization: str) -> bool:
        """The token comes as a bearer's, or as the password of any user, since many SPARQL clients know only that."""
        if self.token is None:
            return True
        scheme, _, given = authorization.partition(" ")
        with suppress(ValueError):
            shown = b64decode(given).partition(b":")[2] if scheme.lower() == "basic" else given.strip().encode()
            return scheme.lower() in ("basic", "bearer") and hmac.compare_digest(shown, self.token.encode())
        return False


def _from_elsewhere(headers: Headers) -> bool:
    origin = headers.get("origin")
    return headers.get("sec-fetch-site", "none") not in ("none", "same-origin") or (
        origin is not None and origin.partition("://")[2].lower() != headers["host"].lower()
    )


class Guard:
    def __init__(self, app: ASGIApp, access: Access, limits: Limits) -> None:
        self._app, self._access, self._limits = app, access, limits

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        started = False

        async def reply(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started, headers = True, MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        headers = Headers(scope=scope)
        most = self._limits.upload_bytes if scope["method"] == "PUT" else self._limits.body_bytes
        try:
            self._check(scope, headers)
            _check_size(int(headers.get("content-length", 0)), most)
            await self._app(scope, self._bounded(receive, most), reply)
        except HTTPException as error:
            await error_response(error.status_code, error.detail, error.headers)(scope, receive, reply)
        except asyncio.CancelledError:  # Only the server's end cancels a request.
            if not started:
                await error_response(503, "The server is stopping.")(scope, receive, reply)
        return None

    def _check(self, scope: Scope, headers: Headers) -> None:
        if not self._access.knows(host := headers.get("host", "")):
            raise HTTPException(403, f"This server is not called {host!r}. If it should be, give --allow-host.")
        if scope["method"] in ("GET", "HEAD") and (scope["path"] == "/" or scope["path"].startswith("/static/")):
            return  # The page holds no data. It asks for the token itself.
        if _from_elsewhere(headers):
            raise HTTPException(403, "Requests from other sites are refused.")
        if not self._access.admits(headers.get("authorization", "")):
            raise HTTPException(401, "Send the token: 'Authorization: Bearer TOKEN'.", {"WWW-Authenticate": "Bearer"})

    def _bounded(self, receive: Receive, most: int) -> Receive:
        size, finished = 0, False

        async def bounded() -> Message:
            nonlocal size, finished
            try:
                async with asyncio.timeout(None if finished else self._limits.silent_seconds):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, "The request's body stopped coming.") from None
            size, finished = size + len(message.get("body", b"")), not message.get("more_body")
            _check_size(size, most)
            return message

        return bounded


def _check_size(size: int, most: int) -> None:
    if size > most:
        raise HTTPException(413, f"It is larger than {most / MEGABYTE:,g} MB, which is the limit.")
