"""Listens, until it is interrupted."""

import logging
import socket
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

import uvicorn

from slabwork.errors import InputError
from slabwork.service.app import application
from slabwork.service.folder import DataFolder
from slabwork.service.guards import Access
from slabwork.service.limits import Limits
from slabwork.stages.lsa import LsaModel
from slabwork.stages.sla.knowledge import KnowledgeBase

_SECONDS_TO_FINISH = 3


def serve(
    folder: Path, port: int, access: Access, limits: Limits, models: Sequence[Path] = (), bases: Sequence[Path] = ()
) -> None:
    for model in models:  # So that a wrong path is told now, to the one who gave it.
        LsaModel.load(model)
    for base in bases:
        KnowledgeBase.load(base)
    with _listen(access.address, port) as listener, closing(DataFolder(folder, limits, models, bases)) as data:
        config = uvicorn.Config(
            application(data, access), log_level="warning", access_log=False, server_header=False, ws="none",
            lifespan="on", proxy_headers=False, timeout_graceful_shutdown=_SECONDS_TO_FINISH, timeout_keep_alive=75,
        )  # fmt: skip
        host = f"[{access.address}]" if ":" in access.address else access.address
        address = f"http://{host}:{listener.getsockname()[1]}/"
        logging.getLogger("slabwork").info("Serving %s at %s (Ctrl-C stops it)", folder, address)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listen(address: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET)
    except OSError as error:
        cause = error.strerror.partition(" (")[0] if error.strerror else error
        raise InputError(f"Port {port} of {address} cannot be used: {cause}. Choose another --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
