"""`slabwork lsa search` and `similar`."""

from argparse import BooleanOptionalAction, Namespace
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING
from urllib.parse import quote

from slabwork.cli.inputs import Commands, add_json, positive
from slabwork.cli.terminal import print_json, print_table, say

if TYPE_CHECKING:
    from slabwork.stages.lsa import Hit, LsaModel

_QUERIES_AT_A_TIME = 1024


def register(lsa: Commands) -> None:
    command = lsa.add_parser("search", help="find the best documents for a query")
    command.add_argument("model", metavar="MODEL")
    command.add_argument("query", metavar="QUERY", nargs="?")
    command.add_argument("--queries", metavar="FILE.jsonl", help="many queries, each with an id and a text")
    command.add_argument("--text-field", default="text", metavar="NAME", help="a query's text (default: text)")
    command.add_argument("--id-field", default="id", metavar="NAME", help="a query's id (default: id)")
    command.add_argument("--top", type=positive, default=10, metavar="N", help="hits for each query (default: 10)")
    command.add_argument("--mode", choices=["hybrid", "lsa", "bm25"], default="hybrid", help="default: hybrid")
    command.add_argument("--passages", action=BooleanOptionalAction, help="default: for one query, not for many")
    command.add_argument("--trec", action="store_true", help="print a TREC run")
    add_json(command)
    command.set_defaults(run=search, usage_error=command.error)

    command = lsa.add_parser("similar", help="find the neighbours of a document or a term")
    command.add_argument("model", metavar="MODEL")
    command.add_argument("id", metavar="ID", nargs="?", help="a document's id, or else a word")
    command.add_argument("--term", metavar="WORD", help="a word, even if a document has it as its id")
    command.add_argument("--top", type=positive, default=10, metavar="N", help="default: 10")
    command.add_argument("--passages", action=BooleanOptionalAction, default=True, help="show each one's opening")
    add_json(command)
    command.set_defaults(run=similar, usage_error=command.error)


def search(arguments: Namespace) -> None:
    if (arguments.query is None) == (arguments.queries is None):
        arguments.usage_error("give either QUERY or --queries")
    if arguments.trec and arguments.json:
        arguments.usage_error("give either --trec or --json")
    from slabwork.stages.lsa import LsaModel

    unanswered = []
    for query, hits in _results(LsaModel.load(arguments.model), arguments):
        if not hits:
            unanswered.append(query)
        if arguments.trec:
            for place, hit in enumerate(hits, 1):
                print(_trec_field(query), "Q0", _trec_field(hit.id), place, f"{hit.score:.6f}", "slabwork")
        else:
            _print_hits(hits, query if arguments.queries else None, as_json=arguments.json)
    if unanswered and arguments.queries:
        say(f"Queries with no hits: {len(unanswered)}, such as {unanswered[0]}.")
    elif unanswered:
        say("No hits: the model knows no word of the query that tells its documents apart.")


def similar(arguments: Namespace) -> None:
    if (arguments.id is None) == (arguments.term is None):
        arguments.usage_error("give either ID or --term")
    from slabwork import InputError
    from slabwork.stages.lsa import LsaModel

    model = LsaModel.load(arguments.model)
    # A mistyped path must not be answered as if it were some words.
    if arguments.term is None and (arguments.id in model.document_numbers or not arguments.id.isalpha()):
        hits = model.similar(arguments.id, top=arguments.top, passages=arguments.passages)
        _print_hits(hits, None, as_json=arguments.json)
        if not hits:
            say("No hits: that document has no vector, or no other has.")
        return
    try:
        terms = model.similar_terms(arguments.term or arguments.id or "", top=arguments.top)
    except InputError:
        if arguments.term is None:
            raise InputError(f"The model has no document and no term {arguments.id!r}.") from None
        raise
    if arguments.json:
        print_json(term._asdict() for term in terms)
    else:
        print_table((f"{score:.3f}", term) for term, score in terms)


def _results(model: "LsaModel", arguments: Namespace) -> "Iterator[tuple[str, list[Hit]]]":
    queries = iter(_read_queries(arguments) if arguments.queries else [("1", arguments.query)])
    passages = not arguments.trec and (not arguments.queries if arguments.passages is None else arguments.passages)
    while some := dict(islice(queries, _QUERIES_AT_A_TIME)):
        results = model.search_all(some.values(), top=arguments.top, mode=arguments.mode, passages=passages)
        yield from zip(some, results, strict=True)


def _read_queries(arguments: Namespace) -> list[tuple[str, str]]:
    from slabwork import InputError, each
    from slabwork.stages.ingest import ExtractText, read

    rows = read(arguments.queries, text_field=arguments.text_field, id_field=arguments.id_field)
    if not (queries := [(slab.id, slab.content) for slab in each(ExtractText())(rows).content]):
        raise InputError(f"{arguments.queries} holds no queries.")
    return queries


def _print_hits(hits: "Sequence[Hit]", query: str | None, *, as_json: bool) -> None:
    named = {} if query is None else {"query": query}
    if as_json:
        print_json(named | hit._asdict() | {"passage": hit.passage and hit.passage._asdict()} for hit in hits)
        return
    width = max((len(hit.id) for hit in hits), default=0)
    for hit in hits:
        print_table([(*named.values(), f"{hit.score:6.3f}", hit.id.ljust(width), hit.location)])
        if hit.passage:
            marked = "".join(f"**{piece}**" if mark else piece for piece, mark in hit.passage.pieces())
            print_table([(" " * 6, " ".join(marked.split()))])


def _trec_field(text: str) -> str:
    """Fields are split at spaces, so those within an id are percent-encoded."""
    if text.isprintable() and " " not in text:
        return text
    return "".join(quote(c, errors="replace") if c.isspace() or not c.isprintable() else c for c in text)
