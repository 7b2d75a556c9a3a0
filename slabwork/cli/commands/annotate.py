"""`slabwork annotate`."""

from argparse import Namespace, RawDescriptionHelpFormatter
from collections.abc import Iterable
from glob import glob
from itertools import chain
from pathlib import Path

from slabwork.cli.inputs import Commands, add_inputs, add_json, documents, report_losses
from slabwork.cli.own_code import own_pipeline
from slabwork.cli.terminal import print_json, say
from slabwork.errors import InputError, SlabworkError
from slabwork.stages.pipelines import PIPELINES, named_pipeline, on_files

SUFFIXES = ".jsonl, .parquet, .conllu, .ann (brat), .xmi, .hdr (GrAF) or .html"


def register(commands: Commands) -> None:
    named = "".join(f"\n  {name:10}{make.__doc__}" for name, make in PIPELINES.items())
    command = commands.add_parser(
        "annotate",
        help="run a pipeline, and save the annotations",
        epilog=f"pipelines:{named}",
        formatter_class=RawDescriptionHelpFormatter,
    )
    add_inputs(command)
    command.add_argument("--pipeline", required=True, metavar="NAME|module:name", help="a named one, or your own")
    command.add_argument("--out", required=True, metavar="FILE", type=Path, help=SUFFIXES)
    command.add_argument("--format", metavar="NAME", help="where the suffix does not tell")
    add_json(command)
    command.set_defaults(run=annotate, usage_error=command.error)


def annotate(arguments: Namespace) -> int:
    from slabwork import each
    from slabwork.formats import save
    from slabwork.formats.format import format_for

    name, out = arguments.pipeline, arguments.out
    stage = own_pipeline(name) if ":" in name else None  # First, as its module may add a format.
    try:
        stage = stage or named_pipeline(name)
        format = format_for(out, arguments.format)
    except SlabworkError as error:
        arguments.usage_error(str(error))
    inputs = _existing(arguments.inputs) if out.exists() else set()
    among_inputs = out.is_file() and not inputs.isdisjoint(out.resolve().parents)
    if any(map(out.samefile, inputs)) or (among_inputs and not format.recognises(out)):
        arguments.usage_error(f"--out {out} is an input, and would be overwritten")
    with documents(arguments, exclude=[str(out)]) as files:
        corpus = each(on_files(stage), on_error="skip")(files).content
        slabs = iter(corpus)
        if (first := next(slabs, None)) is None:
            report_losses(corpus)
            raise InputError(f"No document came through, so {out} was not written.")
        saved = save(chain([first], slabs), out, format=arguments.format, lossy=True)
    if arguments.json:
        counts = {"documents": saved.documents, "skipped": len(corpus.skipped), "failed": len(corpus.failures)}
        print_json([{**counts, "left_out": list(saved.left_out)}])
    say(f"Documents written to {out}: {saved.documents}.")
    return report_losses(corpus)


def _existing(names: Iterable[str]) -> set[Path]:
    found = (Path(path) for name in names for path in (name, *glob(name, recursive=True)))
    return {path.resolve() for path in found if path.exists()}
