"""`slabwork types`."""

from argparse import Namespace
from pathlib import Path

from slabwork.cli.inputs import Commands


def register(commands: Commands) -> None:
    command = commands.add_parser("types", help="write annotation classes from a UIMA type system")
    command.add_argument("type_system", metavar="TYPESYSTEM.xml", type=Path)
    command.add_argument("--out", metavar="MODULE.py", type=Path, help="default: print them")
    command.set_defaults(run=write_classes, usage_error=command.error)


def write_classes(arguments: Namespace) -> None:
    from slabwork.formats.output import whole_file
    from slabwork.formats.uima_classes import class_source

    if arguments.out and arguments.out.suffix != ".py":
        arguments.usage_error("--out must end in .py")
    source = class_source(arguments.type_system)
    if not arguments.out:
        print(source, end="")
        return
    with whole_file(arguments.out) as file:
        file.write(source.encode())
