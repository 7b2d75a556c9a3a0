"""How a fact's fields are named in the ontology. Nothing here loads rdflib."""

from dataclasses import fields
from functools import cache
from pathlib import Path
from urllib.parse import quote, unquote

from slabwork.stages.sla import annotations
from slabwork.stages.sla.annotations import Definition, Fact

SLA = "urn:slabwork:sla#"
DOCUMENTS = "urn:slabwork:document:"
ONTOLOGY = Path(__file__).with_name("ontology.ttl")
SHAPES = Path(__file__).with_name("shapes.ttl")

KINDS: tuple[type[Fact], ...] = (
    annotations.Party, Definition, annotations.Commitment, annotations.Credit, annotations.CreditCap,
    annotations.ClaimWindow, annotations.MinimumOutage, annotations.Measurement, annotations.Exclusion,
)  # fmt: skip
CONCEPT_FIELDS = frozenset({"metric", "unit", "period", "basis", "counted_from", "event", "method", "category", "role"})

_SKOS = "http://www.w3.org/2004/02/skos/core#"


def _properties(kind: type[Fact]) -> dict[str, str]:
    """The IRI of each field, other than those of the evidence."""
    names = [field.name for field in fields(kind) if field.name not in ("begin", "end", "quote")]
    own = {name: SLA + name[0] + name.title().replace("_", "")[1:] for name in names}
    return own | ({"term": f"{_SKOS}prefLabel", "text": f"{_SKOS}definition"} if kind is Definition else {})


PROPERTIES = {kind: _properties(kind) for kind in KINDS}


def kind_of(fact: Fact) -> type[Fact]:
    """The ontology's class for a fact, which may be of a user's subclass."""
    return next(kind for kind in KINDS if isinstance(fact, kind))


@cache
def concept(name: str) -> str:
    return SLA + quote(name.replace(" ", "-"), safe="")


def concept_name(iri: str) -> str:
    return unquote(iri.removeprefix(SLA)).replace("-", " ")
