"""The options and the reporting of every command that reads documents."""

import argparse
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any, TypeAlias

from slabwork.cli.terminal import say

if TYPE_CHECKING:
    from slabwork import Corpus, Slab

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
BACKENDS = ("local", "processes", "mpi", "spark")
PARTITIONINGS = ("runs", "documents", "bytes", "bytes-everywhere", "on-demand")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)


def add_json(command: argparse.ArgumentParser) -> None:
    command.add_argument("--json", action="store_true", help="print JSON Lines")


def add_source(command: argparse.ArgumentParser) -> None:
    command.add_argument("inputs", nargs="+", metavar="INPUT", help="a file, a folder, a glob or an archive")
    command.add_argument("--text-field", default="text", metavar="NAME", help="a row's text (default: text)")
    command.add_argument("--id-field", default="id", metavar="NAME", help="a row's id (default: id)")
    command.add_argument("--backend", choices=BACKENDS, help="where the work runs (default: local)")


def add_inputs(command: argparse.ArgumentParser) -> None:
    add_source(command)
    command.add_argument("--workers", type=positive, metavar="N", help="default: one for each core")
    command.add_argument("--partition", choices=PARTITIONINGS, default="runs", help="how documents are shared out")
    command.add_argument("--checkpoint", metavar="DIR", help="keep finished documents here, and resume from them")


@contextmanager
def documents(arguments: argparse.Namespace, exclude: Iterable[str] = ()) -> "Iterator[Slab[Corpus[Slab[bytes]]]]":
    """The command's inputs, on its backend."""
    from slabwork.backends import backend_named, partitioned
    from slabwork.stages.ingest import read

    fields = {"text_field": arguments.text_field, "id_field": arguments.id_field}
    exclude = [*exclude, *filter(None, [arguments.checkpoint])]
    with closing(backend_named(backend_name(arguments), arguments.workers)) as backend:
        files = partitioned(read(*arguments.inputs, **fields, exclude=exclude, backend=backend), arguments.partition)
        if arguments.checkpoint:
            from slabwork.backends import checkpointed

            files = checkpointed(files, arguments.checkpoint)
        yield files


def backend_name(arguments: argparse.Namespace) -> str:
    from slabwork.backends.launcher import launch

    if arguments.backend is None and (job := launch()) and job.tasks > 1:
        if job.task:
            raise SystemExit(0)  # Task 0 speaks for all, and its status is the job's.
        say(
            f"slabwork: Each of this job's {job.tasks} tasks would do all the work. "
            "Add --backend mpi to share it, or --backend local if each task has its own input and output."
        )
        raise SystemExit(2)
    name: str = arguments.backend or "local"
    return name


def report_losses(corpus: "Corpus[Any]") -> int:
    """Names the documents that failed, and gives the exit status."""
    for failure in corpus.failures:
        say(str(failure))
    if corpus.skipped:
        say(f"Files skipped for holding no text: {len(corpus.skipped)}, such as {corpus.skipped[0].document}.")
    return 1 if corpus.failures else 0
