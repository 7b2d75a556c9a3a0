"""`slabwork scale`."""

import os
from argparse import ArgumentTypeError, Namespace
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from slabwork.cli.inputs import PARTITIONINGS, Commands, add_json, add_source, backend_name, positive
from slabwork.cli.own_code import own_pipeline
from slabwork.cli.terminal import print_json, print_table, say
from slabwork.errors import SlabworkError

if TYPE_CHECKING:
    from slabwork.scaling import Result


def register(commands: Commands) -> None:
    command = commands.add_parser("scale", help="measure how a pipeline scales")
    add_source(command)
    command.add_argument("--workers", type=_numbers, default=[1, 2], metavar="N,N,...", help="default: 1,2")
    command.add_argument("--documents", type=_numbers, default=[], metavar="N,N,...", help="default: all")
    command.add_argument("--pipeline", default="lsa", metavar="lsa|sla|NAME|module:name", help="default: lsa")
    command.add_argument("--rank", type=positive, default=200, help="for lsa (default: 200)")
    command.add_argument("--mode", choices=["strong", "weak", "both"], default="both")
    command.add_argument("--runs", type=positive, default=3, metavar="N", help="for each point (default: 3)")
    command.add_argument(
        "--partition", type=_partitionings, default=["runs"], metavar="NAME,...|all", help=", ".join(PARTITIONINGS)
    )
    command.add_argument("--no-methods", action="store_true", help="run each stage with its own method only")
    command.add_argument("--plot", type=Path, metavar="FILE", help="a .png, .svg or .pdf to draw")
    add_json(command)
    command.set_defaults(run=scale, usage_error=command.error)


def scale(arguments: Namespace) -> None:
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # One worker is one core.
    from slabwork import scaling
    from slabwork.backends import backend_named
    from slabwork.scaling.plot import check_plot
    from slabwork.stages.ingest import read

    name, backend = arguments.pipeline, backend_name(arguments)
    own = own_pipeline(name) if ":" in name else None
    try:
        chain = scaling.workload(own or name, rank=arguments.rank)
        if arguments.plot:
            check_plot(arguments.plot)
    except SlabworkError as error:
        arguments.usage_error(str(error))
    files = partial(read, *arguments.inputs, text_field=arguments.text_field, id_field=arguments.id_field)
    results = scaling.study(
        chain, lambda on: files(backend=on), partial(backend_named, backend), workers=arguments.workers,
        documents=arguments.documents, modes=("strong", "weak") if arguments.mode == "both" else [arguments.mode],
        runs=arguments.runs, partitionings=arguments.partition, methods=not arguments.no_methods,
    )  # fmt: skip
    if arguments.json:
        print_json({"backend": backend, **asdict(result)} for result in results)
    else:
        for (mode, size), series in groupby(results, lambda result: (result.mode, result.size)):
            print_table([[f"{mode.capitalize()} scaling on {backend}, {size:,} documents"]])
            print_table(_rows(list(series)))
            print()
    if backend == "local":
        say("Threads send nothing and share their memory. For those figures, add --backend processes.")
    if arguments.plot:
        scaling.plot(results, arguments.plot)


def _rows(results: Sequence["Result"]) -> Iterator[Sequence[object]]:
    yield "stage", "method", "workers", "documents", "seconds", "speedup", "MB sent", "peak MB", "driver sent, peak"
    for result in results:
        error = "" if result.standard_error is None else f" ± {result.standard_error:.2g}"
        yield (
            result.stage,
            result.method if result.chosen else f"({result.method})",
            f"{result.workers}{f' > {result.cores} cores' * (result.workers > result.cores)}",
            result.documents,
            f"{result.seconds:.3g}{error}",
            f"{result.speedup:.2f}" if result.speedup else "",
            _megabytes(result.bytes_sent, 2),
            _megabytes(result.peak_bytes, 0),
            _megabytes([result.driver_bytes_sent or 0, result.driver_peak_bytes], 1)
            if result.driver_peak_bytes
            else "",
        )


def _megabytes(figures: Sequence[int], digits: int) -> str:
    """Each worker's, or the range of many."""
    shown = [
        f"{figure / 1e6:.{digits}f}" for figure in (figures if len(figures) <= 4 else (min(figures), max(figures)))
    ]
    return (" " if len(figures) <= 4 else " to ").join(shown)


def _numbers(text: str) -> list[int]:
    return [positive(part.strip()) for part in text.split(",")]


def _partitionings(text: str) -> Sequence[str]:
    names = PARTITIONINGS if text == "all" else list(dict.fromkeys(text.split(",")))
    if not set(names) <= set(PARTITIONINGS):
        raise ArgumentTypeError(f"{text!r} is not `all` or a list of {', '.join(PARTITIONINGS)}")
    return names
