"""`slabwork serve`."""

import argparse
import gc
import os
from pathlib import Path

from slabwork.cli.inputs import Commands, positive
from slabwork.extras import require
from slabwork.service.limits import DEFAULTS, MEGABYTE, Limits


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is no port from 0 to 65535")
    return int(text)


def register(commands: Commands) -> None:
    command = commands.add_parser("serve", help="run a web page, a REST API and a SPARQL endpoint")
    add = command.add_argument
    add("--port", type=_port, default=8000, metavar="N", help="default: 8000; 0 takes any that is free")
    add("--data", type=Path, default="slabwork-data", metavar="DIR", help="all state (default: slabwork-data)")
    add("--model", type=Path, action="append", default=[], help="serve a model of `lsa build` too")
    add("--kb", type=Path, action="append", default=[], help="serve a knowledge base of `sla extract` too")
    add("--host", default="127.0.0.1", metavar="ADDRESS", help="default: 127.0.0.1; any but loopback needs a token")
    add("--allow-host", action="append", default=[], metavar="NAME", help="a name by which clients reach the server")
    add("--token-file", type=Path, metavar="FILE", help="the token that clients must send (default: $SLABWORK_TOKEN)")
    for option, unit, default, what in (
        ("--max-upload", "MB", DEFAULTS.upload_bytes // MEGABYTE, "the largest upload"),
        ("--query-seconds", "N", DEFAULTS.sparql_seconds, "when a SPARQL query is stopped"),
        ("--task-memory", "MB", DEFAULTS.task_memory_bytes // MEGABYTE, "when a query, a map or a view is stopped"),
    ):
        add(option, type=positive, default=default, metavar=unit, help=f"{what} (default: {default})")
    command.set_defaults(run=serve)


def serve(arguments: argparse.Namespace) -> None:
    require("serve")
    from slabwork.service import server
    from slabwork.service.guards import Access

    token = os.environ.pop("SLABWORK_TOKEN", None)
    if arguments.token_file:
        token = arguments.token_file.read_text("utf-8-sig", "replace").strip()
    address = "127.0.0.1" if arguments.host == "localhost" else arguments.host
    access = Access(address, token, frozenset(name.lower() for name in arguments.allow_host))
    limits = Limits(
        upload_bytes=arguments.max_upload * MEGABYTE,
        sparql_seconds=arguments.query_seconds,
        task_memory_bytes=arguments.task_memory * MEGABYTE,
    )
    gc.set_threshold(10_000)  # Lower than a short command's, or garbage would pile up between collections.
    server.serve(arguments.data, arguments.port, access, limits, arguments.model, arguments.kb)
