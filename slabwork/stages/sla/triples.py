"""Agreements to RDF and back."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, TypeAlias
from urllib.parse import quote

from rdflib import DCTERMS, PROV, RDF, XSD, Graph, Literal, Namespace, URIRef
from rdflib.term import Node

from slabwork.stages.sla import vocabulary
from slabwork.stages.sla.agreement import Agreement
from slabwork.stages.sla.annotations import Credit, Definition, Fact
from slabwork.stages.sla.tiers import seams
from slabwork.stages.sla.units import plain
from slabwork.stages.sla.vocabulary import CONCEPT_FIELDS, DOCUMENTS, KINDS, PROPERTIES, concept, concept_name, kind_of

SLA = Namespace(vocabulary.SLA)
Triple: TypeAlias = tuple[Node, Node, Node]
_CLASSES: dict[Node, type[Fact]] = {SLA[kind.__name__]: kind for kind in KINDS}


def document_iri(source: str) -> URIRef:
    return URIRef(DOCUMENTS + quote(source, errors="surrogatepass"))


def _literal(value: object) -> Literal:
    if isinstance(value, Decimal):
        text = format(plain(value), "f")
        return Literal(text if "." in text else f"{text}.0", datatype=XSD.decimal)  # As Turtle would rewrite it.
    return Literal(value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value)


def _fact_iris(agreement: Agreement) -> dict[int, URIRef]:
    """A fact is named by what it says and not by where, so edits elsewhere leave its IRI alone."""
    iris, seen = {}, Counter[str]()
    for fact in agreement.facts:
        if isinstance(fact, Definition):
            name = "term-" + quote(str(fact.term), safe="", errors="surrogatepass")
        else:
            said = [str(getattr(fact, field)) for field in PROPERTIES[kind_of(fact)] if field != "schedule"]
            name = f"{kind_of(fact).__name__.lower()}-{hashlib.sha256(ascii(said).encode()).hexdigest()[:12]}"
        seen[name] += 1
        iris[id(fact)] = URIRef(f"{document_iri(agreement.source)}#{name}" + f"/{seen[name]}" * (seen[name] > 1))
    return iris


def to_triples(agreement: Agreement) -> Iterator[Triple]:
    document, iris = document_iri(agreement.source), _fact_iris(agreement)
    yield document, RDF.type, SLA.Document
    yield document, DCTERMS.identifier, _literal(agreement.source)
    for term, name in ((DCTERMS.publisher, agreement.provider), (DCTERMS.subject, agreement.service)):
        if name:
            yield document, term, _literal(name)
    for fact in agreement.facts:
        node, evidence = iris[id(fact)], URIRef(f"{document}#char={fact.begin},{fact.end}")
        yield document, SLA.states, node
        yield node, RDF.type, SLA[kind_of(fact).__name__]
        for field, iri in PROPERTIES[kind_of(fact)].items():
            if (value := getattr(fact, field)) is not None:
                yield node, URIRef(iri), URIRef(concept(value)) if field in CONCEPT_FIELDS else _literal(value)
        yield node, PROV.wasDerivedFrom, evidence
        yield evidence, RDF.type, SLA.Evidence
        yield evidence, PROV.wasQuotedFrom, document
        yield evidence, PROV.value, _literal(fact.quote)
        yield evidence, SLA.begin, Literal(fact.begin)
        yield evidence, SLA.end, Literal(fact.end)
    for tier, seam, other in seams(agreement.sound(Credit)):
        yield iris[id(tier)], SLA[seam], iris[id(other)]
    for problem in agreement.problems:
        yield iris[id(problem.fact)], SLA[problem.severity], Literal(problem.message)


def remove_document(graph: Graph, document: Node) -> None:
    """Takes out what `to_triples` put in. What a user has said of the document stays."""
    for part in [*graph.objects(document, SLA.states), *graph.subjects(PROV.wasQuotedFrom, document)]:
        graph.remove((part, None, None))
    for term in (DCTERMS.identifier, DCTERMS.publisher, DCTERMS.subject, SLA.states):
        graph.remove((document, term, None))
    graph.remove((document, RDF.type, SLA.Document))


def python_value(node: Node | None) -> Any:
    """A literal's value, a concept's name, or an IRI. A literal that does not fit its type stays text."""
    if isinstance(node, Literal):
        value = node.toPython()
        if isinstance(value, Decimal):
            return plain(value) if value.is_finite() and abs(value.adjusted()) < 100 else str(node)
        return value if isinstance(value, int | float) else str(node)
    if isinstance(node, URIRef) and str(node).startswith(vocabulary.SLA):
        return concept_name(str(node))
    return None if node is None else str(node)


def from_triples(graph: Graph, document: Node) -> Agreement:
    facts = []
    for node in graph.objects(document, SLA.states):
        said: dict[Node, Node] = dict(graph.predicate_objects(node))
        kind = next((_CLASSES[c] for c in graph.objects(node, RDF.type) if c in _CLASSES), None)
        if kind is None:
            continue
        evidence = said.get(PROV.wasDerivedFrom, node)
        begin, end, text = (python_value(graph.value(evidence, p)) for p in (SLA.begin, SLA.end, PROV.value))
        values = {field: python_value(said.get(URIRef(iri))) for field, iri in PROPERTIES[kind].items()}
        span = (begin, end) if isinstance(begin, int) and isinstance(end, int) else (0, 0)
        facts.append(kind(*span, quote=str(text or ""), **values))
    return Agreement.sorted(str(graph.value(document, DCTERMS.identifier)), facts)
