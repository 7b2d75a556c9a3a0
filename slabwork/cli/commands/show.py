"""`slabwork show` and `slabwork convert`, which both read annotation files."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from slabwork.cli.commands.annotate import SUFFIXES
from slabwork.cli.inputs import Commands, positive
from slabwork.cli.terminal import say
from slabwork.errors import InputError

if TYPE_CHECKING:
    from slabwork import Slab


def register(commands: Commands) -> None:
    command = commands.add_parser("show", help="write an HTML view of saved annotations")
    _add_source(command)
    command.add_argument("--out", required=True, metavar="PAGE", type=Path, help="the HTML file to write")
    command.add_argument("--id", action="append", metavar="ID", help="only this document; may be repeated")
    command.add_argument(
        "--limit", type=positive, default=1000, metavar="N", help="at most N documents (default: 1000)"
    )
    command.set_defaults(run=show)

    command = commands.add_parser("convert", help="save annotations in another format")
    _add_source(command)
    command.add_argument("--out", required=True, metavar="FILE", type=Path, help=SUFFIXES)
    command.add_argument("--format", metavar="NAME", help="the output's format, where the suffix does not tell")
    command.add_argument("--lossy", action="store_true", help="leave out what the format cannot hold")
    command.set_defaults(run=convert)


def _add_source(command: ArgumentParser) -> None:
    command.add_argument("file", metavar="FILE", type=Path, help="an annotation file, or a folder of them")
    command.add_argument("--from", dest="source_format", metavar="NAME", help="its format, where that is not plain")
    command.add_argument("--type-system", metavar="XML", type=Path, help="for XMI, where it is not beside the file")
    command.add_argument("--partial", action="store_true", help="accept a part of what was saved, as `head` makes")
    command.set_defaults(usage_error=command.error)


def _slabs(arguments: Namespace) -> "Iterator[Slab[Any]]":
    from slabwork.formats import load

    return load(
        arguments.file, format=arguments.source_format, type_system=arguments.type_system, partial=arguments.partial
    )


def show(arguments: Namespace) -> None:
    from slabwork.formats import save

    if arguments.out.suffix.lower() not in (".html", ".htm"):
        arguments.usage_error("--out must end in .html. For other formats, use `slabwork convert`")
    slabs = _slabs(arguments)
    if arguments.id:
        found = [slab for slab in slabs if slab.id in arguments.id]
        if missing := set(arguments.id) - {slab.id for slab in found}:
            raise InputError(f"{arguments.file} has no document {min(missing)!r}.")
        slabs = iter(found)
    shown = list(islice(slabs, arguments.limit + 1))
    save(shown[: arguments.limit], arguments.out, format="html")
    if len(shown) > arguments.limit:
        say(f"Only the first {arguments.limit} documents are shown. Raise --limit, or choose with --id.")


def convert(arguments: Namespace) -> None:
    from slabwork.formats import save

    slabs = _slabs(arguments)
    saved = save(slabs, arguments.out, format=arguments.format, lossy=arguments.lossy)
    say(f"Documents written to {arguments.out}: {saved.documents}.")
