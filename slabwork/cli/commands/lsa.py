"""`slabwork lsa`."""

from argparse import Namespace
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING
from urllib.parse import quote

from slabwork.cli.inputs import Commands, add_inputs, add_json, documents, positive, report_losses
from slabwork.cli.terminal import print_json, print_table, say

if TYPE_CHECKING:
    from slabwork.stages.lsa import Hit


def register(commands: Commands) -> None:
    lsa = commands.add_parser("lsa", help="latent semantic analysis").add_subparsers(required=True, metavar="COMMAND")

    command = lsa.add_parser("build", help="build a model")
    add_inputs(command)
    command.add_argument("--out", required=True, metavar="MODEL", help="the folder to write")
    command.add_argument("--rank", type=positive, default=200, help="dimensions to keep (default: 200)")
    command.add_argument("--no-stem", action="store_true", help="keep words whole")
    command.add_argument("--language", default="english", help="the stemmer's language (default: english)")
    command.add_argument("--stop-words", metavar="FILE|none", help="default: the SMART list")
    command.add_argument("--min-length", type=positive, metavar="N", help="drop shorter words")
    command.add_argument("--ngrams", type=positive, default=1, metavar="N", help="add runs of up to N words")
    command.add_argument("--min-documents", type=positive, default=1, metavar="N", help="drop rarer terms")
    command.add_argument(
        "--max-share", type=float, default=1.0, metavar="X", help="drop terms in more of the documents"
    )
    command.add_argument("--max-terms", type=positive, metavar="N", help="keep only the most frequent terms")
    command.add_argument("--no-normalize", action="store_true", help="do not scale documents to unit length")
    command.add_argument("--solver", choices=["auto", "primme", "arpack"], default="auto")
    add_json(command)
    command.set_defaults(run=build, usage_error=command.error)

    command = lsa.add_parser("search", help="find the documents nearest to a query")
    command.add_argument("model", metavar="MODEL")
    command.add_argument("query", metavar="QUERY", nargs="?")
    command.add_argument("--queries", metavar="FILE.jsonl", help="many queries, each with an id and a text")
    command.add_argument("--top", type=positive, default=10, metavar="N", help="hits for each query (default: 10)")
    command.add_argument("--mode", choices=["lsa"], default="lsa")
    command.add_argument("--trec", action="store_true", help="print a TREC run")
    add_json(command)
    command.set_defaults(run=search, usage_error=command.error)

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


def search(arguments: Namespace) -> None:
    if (arguments.query is None) == (arguments.queries is None):
        arguments.usage_error("give either QUERY or --queries")
    from slabwork.stages.lsa import LsaModel

    model = LsaModel.load(arguments.model)
    queries = _read_queries(arguments.queries) if arguments.queries else {"1": arguments.query}
    results = dict(zip(queries, model.search_all(list(queries.values()), top=arguments.top), strict=True))
    if arguments.trec:
        for query, hits in results.items():
            for place, hit in enumerate(hits, 1):
                print(_trec_field(query), "Q0", _trec_field(hit.id), place, f"{hit.score:.6f}", "slabwork")
    elif arguments.json:
        print_json(_record(arguments, query, hit) for query, hits in results.items() for hit in hits)
    else:
        named = [
            (query,) * bool(arguments.queries) + (f"{hit.score: .3f}", hit.id)
            for query in results
            for hit in results[query]
        ]
        print_table(named)
    if not any(results.values()):
        say("No hits: the model knows no word of the query that tells its documents apart.")


def _record(arguments: Namespace, query: str, hit: "Hit") -> dict[str, object]:
    return ({"query": query} if arguments.queries else {}) | hit._asdict()


def _trec_field(text: str) -> str:
    """Fields are split at spaces, so those within an id are percent-encoded."""
    return "".join(quote(c, errors="replace") if c.isspace() or not c.isprintable() else c for c in text)


def _read_queries(path: str) -> dict[str, str]:
    from slabwork import each
    from slabwork.stages.ingest import ExtractText, read

    return {slab.id: slab.content for slab in each(ExtractText())(read(path)).content}


def export(arguments: Namespace) -> None:
    from slabwork.stages import lsa

    lsa.export(lsa.LsaModel.load(arguments.model), arguments.out)
