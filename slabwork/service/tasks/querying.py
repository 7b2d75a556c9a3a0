"""A SPARQL query's answer, in the standard format that the client prefers."""

import re
from collections.abc import Mapping
from typing import Any

from lxml import etree
from lxml.builder import ElementMaker
from rdflib import XSD, BNode, Literal
from rdflib.query import Result

from slabwork.service.errors import RefusedError
from slabwork.service.limits import Limits
from slabwork.service.tasks.slas import Bases, knowledge

_BOOLEANS = {
    "application/sparql-results+json": "json",
    "application/sparql-results+xml": "xml",
    "application/json": "json",
    "application/xml": "xml",
}
_TABLES = _BOOLEANS | {"text/csv": "csv", "text/tab-separated-values": "tsv"}
_GRAPHS = {
    "text/turtle": "turtle",
    "application/n-triples": "nt",
    "application/rdf+xml": "xml",
    "application/ld+json": "json-ld",
}
_TSV_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\t": "\\t", "\n": "\\n", "\r": "\\r"})
_RESULTS, _XML_LANG = "http://www.w3.org/2005/sparql-results#", "{http://www.w3.org/XML/1998/namespace}lang"
_ELEMENT = ElementMaker(namespace=_RESULTS, nsmap={None: _RESULTS})
_NOT_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def negotiate(accept: str, offered: Mapping[str, str]) -> str:
    """By quality, then by how exactly a type is named, then in the order of `offered`."""
    qualities = {}
    for entry in (accept.strip() or "*/*").lower().split(","):
        quality = re.search(r";\s*q=(\d(?:\.\d*)?|\.\d+)", entry)
        qualities[entry.partition(";")[0].strip()] = float(quality[1]) if quality else 1

    def merit(kind: str) -> tuple[float, int]:
        patterns = (kind, f"{kind.partition('/')[0]}/*", "*/*")
        return next(((qualities[name], -n) for n, name in enumerate(patterns) if name in qualities), (0, 0))

    if not merit(best := max(offered, key=merit))[0]:
        raise RefusedError(406, f"This answer comes as one of: {', '.join(offered)}.")
    return best


def _tsv_term(term: Any) -> str:
    if not isinstance(term, Literal):
        return "" if term is None else str(term.n3())
    kind = f"@{term.language}" if term.language else f"^^<{term.datatype}>" if term.datatype else ""
    return f'"{str(term).translate(_TSV_ESCAPES)}"{kind}'


def _tsv(result: Result) -> bytes:
    """rdflib reads this format, and does not write it."""
    names = result.vars or []
    rows = [[name.n3() for name in names], *([_tsv_term(row.get(name)) for name in names] for row in result.bindings)]
    return "".join("\t".join(row) + "\n" for row in rows).encode()


def _xml_term(term: Any) -> Any:
    if not isinstance(term, Literal):
        return _ELEMENT("bnode" if isinstance(term, BNode) else "uri", str(term))
    kind = {_XML_LANG: term.language} if term.language else {"datatype": str(term.datatype)} if term.datatype else {}
    return _ELEMENT("literal", str(term), kind)


def _xml(result: Result) -> bytes:
    """rdflib's own writer leaves 0 and false empty."""
    names, make = result.vars or [], _ELEMENT
    rows = (
        make("result", *(make("binding", _xml_term(row[n]), name=str(n)) for n in names if row.get(n) is not None))
        for row in result.bindings
    )
    head = make("head", *(make("variable", name=str(name)) for name in names))
    return etree.tostring(make("sparql", head, make("results", *rows)), encoding="utf-8", xml_declaration=True)


def _written(result: Result, form: str) -> bytes:
    if result.type == "SELECT" and form in ("tsv", "xml"):
        return _tsv(result) if form == "tsv" else _xml(result)
    values = result.graph.objects() if result.graph and form == "turtle" else ()
    if any(isinstance(value, Literal) and value.datatype == XSD.double for value in values):
        form = "nt"  # It is Turtle too, and rdflib's Turtle keeps only seven digits of a double.
    data = result.serialize(format=form, encoding="utf-8") or b""
    if form == "xml" and _NOT_XML.search(data):
        raise ValueError("XML cannot hold control characters")
    return data


def answer(bases: Bases, query: str, accept: str, limits: Limits) -> tuple[bytes, str]:
    result = knowledge(bases).query(query, max_rows=limits.sparql_rows).result
    offered = {"SELECT": _TABLES, "ASK": _BOOLEANS}.get(result.type, _GRAPHS)
    kind = negotiate(accept, offered)
    try:
        return _written(result, offered[kind]), kind
    except MemoryError:
        raise
    except Exception as error:  # rdflib raises bare Exceptions, as for an IRI that a format cannot hold.
        raise RefusedError(406, f"The answer cannot be written as {kind}: {str(error)[:300]}") from None
