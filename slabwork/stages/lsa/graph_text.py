"""A graph of documents as CSV or GraphML, a piece at a time."""

import csv
import re
from collections.abc import Iterable, Iterator
from html import escape
from io import StringIO

from slabwork.stages.lsa.graph import Edges
from slabwork.stages.lsa.space import Space, slices

_FORMULA = re.compile(r"(?!-\d+\Z)\s*[=+\-@]|[\t\r]")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_SPACES = {ord(space): f"&#{ord(space)};" for space in "\t\n\r"}


def named_edges(ids: list[str], parts: Iterable[Edges]) -> Iterator[list[tuple[str, str, float]]]:
    for edges in parts:
        for rows in slices(len(edges.scores)):
            own = zip(*(column[rows].tolist() for column in edges), strict=True)
            yield [(ids[source], ids[target], round(score, 6)) for source, target, score in own]


def graph_csv(model: Space, parts: Iterable[Edges]) -> Iterator[str]:
    """An id that a spreadsheet would run as a formula gets an apostrophe before it."""
    yield "source,target,score\r\n"
    for edges in named_edges([f"'{id}" if _FORMULA.match(id) else id for id in model.documents], parts):
        csv.writer(text := StringIO()).writerows(edges)
        yield text.getvalue()


def graph_graphml(model: Space, parts: Iterable[Edges], *, directed: bool) -> Iterator[str]:
    """Every document is a node. A character that XML cannot hold is written as its Python escape."""
    ids = [escape(_NOT_XML.sub(lambda found: ascii(found[0])[1:-1], id)).translate(_SPACES) for id in model.documents]
    yield (
        '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
        '<key id="weight" for="edge" attr.name="weight" attr.type="double"/>\n'
        f'<graph edgedefault="{"directed" if directed else "undirected"}">\n'
    )
    yield from (f'<node id="{id}"/>\n' for id in ids)
    for edges in named_edges(ids, parts):
        yield "".join(
            f'<edge source="{source}" target="{target}"><data key="weight">{score}</data></edge>\n'
            for source, target, score in edges
        )
    yield "</graph>\n</graphml>\n"
