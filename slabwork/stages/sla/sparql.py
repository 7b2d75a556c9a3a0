"""SPARQL that can read one graph and nothing else."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from threading import Lock
from time import monotonic
from typing import Any

from rdflib import DCTERMS, OWL, PROV, RDF, RDFS, SKOS, XSD, Graph
from rdflib.plugins.sparql import prepareQuery
from rdflib.plugins.sparql.parserutils import CompValue
from rdflib.query import Result

from slabwork.errors import InputError
from slabwork.stages.sla.triples import SLA, python_value

PREFIXES: Mapping[str, Any] = {
    "sla": SLA, "dcterms": DCTERMS, "owl": OWL, "prov": PROV, "rdf": RDF, "rdfs": RDFS, "skos": SKOS, "xsd": XSD,
}  # fmt: skip
LONGEST_QUERY = 20_000
_REACHING_OUT = {"ServiceGraphPattern": "SERVICE", "DatasetClause": "FROM"}
_parsing = Lock()  # rdflib's parser keeps state.


@dataclass(frozen=True)
class Answer:
    """A table of plain values. ASK gives one column, `answer`; CONSTRUCT and DESCRIBE give triples."""

    columns: tuple[str, ...]
    rows: list[tuple[object, ...]]
    result: Result
    """rdflib's own result, whose `serialize` writes the standard formats."""


class _Timed(Graph):
    deadline = float("inf")

    def triples(self, triple: Any) -> Any:
        for found in super().triples(triple):
            if monotonic() > self.deadline:
                raise InputError("The query ran out of time. Narrow its patterns.")
            yield found


def _refuse_reaching_out(algebra: object) -> None:
    waiting = [algebra]
    while waiting:
        part = waiting.pop()
        if isinstance(part, CompValue) and part.name in _REACHING_OUT:
            raise InputError(f"A query reads only the knowledge base. Take {_REACHING_OUT[part.name]} out of it.")
        if isinstance(part, CompValue):
            waiting += [*dict.values(part), *vars(part).values()]  # EXISTS keeps its pattern as an attribute.
        elif isinstance(part, list | tuple):
            waiting += part


def run_query(graph: Graph, sparql: str, *, seconds: float | None = None, max_rows: int | None = None) -> Answer:
    if len(sparql) > LONGEST_QUERY:
        raise InputError(f"The query is longer than {LONGEST_QUERY:,} characters.")
    try:
        with _parsing:
            query = prepareQuery(sparql, initNs=PREFIXES)
    except Exception as error:  # rdflib raises bare Exceptions, as for an unknown prefix.
        raise InputError(f"This is no SPARQL SELECT, ASK, CONSTRUCT or DESCRIBE query: {error}") from None
    _refuse_reaching_out(query.algebra)
    timed = _Timed(graph.store, graph.identifier, graph.namespace_manager)
    if seconds is not None:
        timed.deadline = monotonic() + seconds
    try:
        result = timed.query(query)
        found: list[Any] = list(islice(result, None if max_rows is None else max_rows + 1))
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"The query cannot be answered: {error}") from None
    if max_rows is not None and len(found) > max_rows:
        raise InputError(f"The answer has more than {max_rows:,} rows. Add a LIMIT.")
    if result.type == "ASK":
        return Answer(("answer",), [(bool(result.askAnswer),)], result)
    columns = map(str, result.vars or ()) if result.type == "SELECT" else ("subject", "predicate", "object")
    return Answer(tuple(columns), [tuple(map(python_value, row)) for row in found], result)
