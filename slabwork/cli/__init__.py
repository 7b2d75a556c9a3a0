"""The `slabwork` command. It only parses, calls the library and prints."""

import argparse
import gc
import logging
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pkgutil import iter_modules
from typing import NoReturn

from slabwork.cli import commands as command_modules
from slabwork.cli.ranks import join_job, leave_job
from slabwork.cli.terminal import Messages, progress_bars, say
from slabwork.errors import SlabworkError

INTERRUPTED = 130


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(prog="slabwork", description="Typed text annotation pipelines.")
    commands = root.add_subparsers(required=True, metavar="COMMAND")
    for module in iter_modules(command_modules.__path__):
        import_module(f"{command_modules.__name__}.{module.name}").register(commands)
    return root


def main(argv: Sequence[str] | None = None) -> int:
    """Runs a command, and gives its exit status."""
    logger, messages = logging.getLogger("slabwork"), Messages()
    logger.setLevel(logging.INFO)
    logger.addHandler(messages)
    try:
        join_job(sys.argv[1:] if argv is None else argv)
        arguments = parser().parse_args(argv)
        with progress_bars():
            status: int = arguments.run(arguments) or 0
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # The reader, such as `head`, has all that it wants.
        return 0
    except (SlabworkError, OSError) as error:
        say(f"slabwork: {error}")
    except MemoryError:
        say("slabwork: There is not enough memory for this job.")
    except KeyboardInterrupt:
        say("slabwork: Interrupted.")
        return INTERRUPTED
    finally:
        logger.removeHandler(messages)
    return 1


def run() -> NoReturn:
    """The console script."""
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    gc.set_threshold(100_000)  # Imports and file lists make many objects, and few cycles.
    status = main()
    with suppress(OSError):
        sys.stdout.flush()
    leave_job(status)
    # Everything is written and closed. Tearing Numba down, or waiting for a thread that compiles, would only delay.
    os._exit(status)
