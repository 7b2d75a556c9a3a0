"""`slabwork lsa`, and those of its commands that write a model."""

from argparse import Namespace
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING

from slabwork.cli import lsa_explore, lsa_search
from slabwork.cli.inputs import Commands, add_inputs, add_json, documents, positive, report_losses
from slabwork.cli.terminal import print_json, print_table, say

if TYPE_CHECKING:
    from slabwork.stages.lsa import LsaModel


def register(commands: Commands) -> None:
    lsa = commands.add_parser("lsa", help="latent semantic analysis").add_subparsers(required=True, metavar="COMMAND")

    command = lsa.add_parser("build", help="build a model")
    add_inputs(command)
    command.add_argument("--out", required=True, metavar="MODEL", help="the folder to write")
    command.add_argument("--rank", type=positive, default=200, help="dimensions to keep (default: 200)")
    command.add_argument("--no-stem", action="store_true", help="keep words whole")
    command.add_argument("--language", default="english", help="the stemmer's language (default: english)")
    command.add_argument("--stop-words", metavar="FILE|none", help="default: the SMART list")
    command.add_argument("--min-length", type=positive, default=1, metavar="N", help="drop shorter words")
    command.add_argument("--ngrams", type=positive, default=1, metavar="N", help="add runs of up to N words")
    command.add_argument("--min-documents", type=positive, default=1, metavar="N", help="drop rarer terms")
    command.add_argument(
        "--max-share", type=float, default=1.0, metavar="X", help="drop terms in more of the documents"
    )
    command.add_argument("--max-terms", type=positive, metavar="N", help="keep only the most frequent terms")
    weightings = ["log-entropy", "tf-idf", "binary", "count"]
    command.add_argument("--weighting", choices=weightings, default="log-entropy", help="default: log-entropy")
    command.add_argument("--no-normalize", action="store_true", help="do not scale documents to unit length")
    command.add_argument("--solver", choices=["auto", "primme", "arpack"], default="auto")
    add_json(command)
    command.set_defaults(run=build, usage_error=command.error)

    lsa_search.register(lsa)
    lsa_explore.register(lsa)

    command = lsa.add_parser("add", help="fold new or changed documents into a model")
    command.add_argument("model", metavar="MODEL")
    add_inputs(command)
    command.add_argument("--replace", action="store_true", help="let a file replace one with its id from elsewhere")
    add_json(command)
    command.set_defaults(run=add)

    command = lsa.add_parser("remove", help="take documents out of a model")
    command.add_argument("model", metavar="MODEL")
    command.add_argument("ids", nargs="+", metavar="ID")
    add_json(command)
    command.set_defaults(run=remove)

    command = lsa.add_parser("export", help="write a model's matrices for NumPy and SciPy")
    command.add_argument("model", metavar="MODEL")
    command.add_argument("--out", required=True, metavar="DIR")
    command.set_defaults(run=export)


def build(arguments: Namespace) -> int:
    started = perf_counter()
    from pydantic import ValidationError

    from slabwork.cli.lsa_pipeline import lsa_pipeline
    from slabwork.stages.lsa import LsaModel
    from slabwork.stages.lsa.storage import check_destination

    try:
        lsa = lsa_pipeline(arguments)
    except ValidationError as error:
        problem = error.errors()[0]
        arguments.usage_error(f"--{str(problem['loc'][0]).replace('_', '-')}: {problem['msg']}")
    check_destination(Path(arguments.out))
    with documents(arguments, exclude=[arguments.out]) as files:
        done = lsa(files)
        model, corpus = LsaModel.of(done), done.content
        del done
    status = report_losses(corpus)
    model.save(arguments.out)
    if model.rank < arguments.rank:
        say(f"The rank is reduced from {arguments.rank} to {model.rank}, which is all that these documents have.")
    summary = {
        "documents": len(model.documents),
        "terms": len(model.terms),
        "rank": model.rank,
        "singular_values": model.singular_values.tolist(),
        "solver": model.solver,
        "skipped": len(corpus.skipped),
        "failed": len(corpus.failures),
        "seconds": round(perf_counter() - started, 2),
    }
    if arguments.json:
        print_json([summary])
    else:
        extremes = f"{model.singular_values[0]:.4g} to {model.singular_values[-1]:.4g}"
        print_table(
            (name.replace("_", " "), value) for name, value in (summary | {"singular_values": extremes}).items()
        )
    return status


def add(arguments: Namespace) -> int:
    from slabwork.stages.lsa import Changes, LsaModel

    reports: list[Changes] = []

    def with_inputs(model: LsaModel) -> LsaModel:
        with documents(arguments, exclude=[arguments.model]) as files:
            model, changes = model.add(files, on_error="skip", replace=arguments.replace)
        reports.append(changes)
        return model

    model = LsaModel.update(arguments.model, with_inputs)
    added, replaced, unchanged, corpus = reports[0]
    status = report_losses(corpus)
    counts = {"added": len(added), "replaced": len(replaced), "unchanged": len(unchanged)}
    counts |= {"skipped": len(corpus.skipped), "failed": len(corpus.failures)}
    _report_change(model, counts, as_json=arguments.json)
    return status


def remove(arguments: Namespace) -> None:
    from slabwork.stages.lsa import LsaModel

    model = LsaModel.update(arguments.model, lambda model: model.remove(arguments.ids))
    _report_change(model, {"removed": len(set(arguments.ids))}, as_json=arguments.json)


def _report_change(model: "LsaModel", counts: dict[str, int], *, as_json: bool) -> None:
    summary = counts | {"documents": len(model.documents), "terms": len(model.terms)}
    if as_json:
        print_json([summary | {"rebuild_due": model.rebuild_due}])
    else:
        print_table(summary.items())
    if model.rebuild_due:
        changed = (
            f"{model.changed_documents:,} documents have changed since it was built from {model.built_documents:,}"
        )
        say(f"The model is due for a rebuild: {changed}. Run `slabwork lsa build` on all the documents.")


def export(arguments: Namespace) -> None:
    from slabwork.stages import lsa

    lsa.export(lsa.LsaModel.load(arguments.model), arguments.out)
