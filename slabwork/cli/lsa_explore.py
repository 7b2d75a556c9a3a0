"""`slabwork lsa graph`, `topics` and `map`."""

import sys
from argparse import ArgumentTypeError, Namespace
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from slabwork.cli.inputs import BACKENDS, Commands, add_json, backend_name, positive
from slabwork.cli.terminal import print_json, print_table


def register(lsa: Commands) -> None:
    command = lsa.add_parser("graph", help="write the graph of similar documents")
    command.add_argument("model", metavar="MODEL")
    edges = command.add_mutually_exclusive_group()
    edges.add_argument(
        "--nearest", "--top", "-k", type=positive, metavar="K", help="each document's nearest K (default: 10)"
    )
    edges.add_argument("--threshold", type=cosine, metavar="X", help="every pair with at least this cosine")
    command.add_argument("--out", metavar="FILE.csv|FILE.graphml", help="default: CSV on stdout")
    command.add_argument("--backend", choices=BACKENDS, help="where the work runs (default: local)")
    command.add_argument("--workers", type=positive, metavar="N", help="default: one for each core")
    add_json(command)
    command.set_defaults(run=graph, usage_error=command.error)

    command = lsa.add_parser("topics", help="list the leading terms of each dimension, and clusters of documents")
    command.add_argument("model", metavar="MODEL")
    command.add_argument("--dimensions", type=positive, default=10, metavar="N", help="default: 10")
    command.add_argument("--terms", "--top", type=positive, default=8, metavar="N", help="for each (default: 8)")
    command.add_argument("--clusters", type=positive, metavar="N", help="default: up to 20, by the corpus's size")
    add_json(command)
    command.set_defaults(run=topics)

    command = lsa.add_parser("map", help="draw the documents and the singular values on a page")
    command.add_argument("model", metavar="MODEL")
    command.add_argument("--out", required=True, metavar="PAGE.html")
    command.add_argument("--clusters", type=positive, metavar="N", help="default: up to 20, by the corpus's size")
    command.add_argument("--max-documents", type=positive, default=10_000, metavar="N", help="default: 10000")
    command.set_defaults(run=draw)


def cosine(text: str) -> float:
    if not -1 <= float(text) <= 1:
        raise ArgumentTypeError(f"{text} is not a cosine, from -1 to 1")
    return float(text)


def graph(arguments: Namespace) -> None:
    suffix = Path(arguments.out).suffix.lower() if arguments.out else ".csv"
    if suffix not in (".csv", ".graphml"):
        arguments.usage_error("--out must end in .csv or .graphml")
    if arguments.out and arguments.json:
        arguments.usage_error("give either --out or --json")
    from slabwork.backends import backend_named
    from slabwork.stages import lsa
    from slabwork.stages.lsa.graph_text import named_edges

    model = lsa.LsaModel.load(arguments.model)
    with closing(backend_named(backend_name(arguments), arguments.workers)) as backend:
        parts: Iterable[lsa.Edges]
        if directed := arguments.threshold is None:
            parts = [lsa.nearest_neighbours(model, arguments.nearest or 10, backend=backend)]
        else:
            parts = lsa.pairs_above(model, arguments.threshold, backend=backend)
        if arguments.json:
            for edges in named_edges(list(model.documents), parts):
                print_json({"source": source, "target": target, "score": score} for source, target, score in edges)
        elif suffix == ".csv":
            _write(arguments.out, lsa.graph_csv(model, parts))
        else:
            _write(arguments.out, lsa.graph_graphml(model, parts, directed=directed))


def topics(arguments: Namespace) -> None:
    from slabwork.stages import lsa

    model = lsa.LsaModel.load(arguments.model)
    dimensions = lsa.topics(model, arguments.dimensions, terms=arguments.terms)
    clusters = lsa.clusters(model, arguments.clusters, terms=arguments.terms)
    if arguments.json:
        print_json(topic._asdict() for topic in dimensions)
        print_json(
            {
                "cluster": c.number,
                "label": c.label,
                "size": len(c.documents),
                "terms": c.terms,
                "documents": c.documents,
            }
            for c in clusters
        )
        return
    rows: list[tuple[object, ...]] = [("Dimension", "Value", "Leading terms")]
    for topic in dimensions:
        rows.append((topic.dimension, f"{topic.singular_value:.4g}", ", ".join(topic.terms)))
        if topic.opposite:
            rows.append(("", "", f"against: {', '.join(topic.opposite)}"))
    print_table(rows)
    print()
    rows = [(c.number, len(c.documents), ", ".join(c.terms), c.documents[0]) for c in clusters]
    print_table([("Cluster", "Documents", "Terms", "Most typical"), *rows])


def draw(arguments: Namespace) -> None:
    from slabwork.stages import lsa

    model, title = lsa.LsaModel.load(arguments.model), f"Map of {Path(arguments.model).resolve().name}"
    page = lsa.map_page(model, title=title, cluster_count=arguments.clusters, max_documents=arguments.max_documents)
    _write(arguments.out, [page])


def _write(path: str | None, pieces: Iterable[str]) -> None:
    from slabwork.formats.output import whole_file

    if path is None:
        sys.stdout.writelines(pieces)
        return
    with whole_file(Path(path)) as file:
        file.writelines(piece.encode(errors="backslashreplace") for piece in pieces)
