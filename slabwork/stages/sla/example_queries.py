"""Questions that buyers ask, in SPARQL. The prefixes are declared for every query."""

from typing import NamedTuple


class ExampleQuery(NamedTuple):
    name: str
    title: str
    text: str


EXAMPLE_QUERIES = (
    ExampleQuery(
        "promises",
        "Who promises at least 99.9%?",
        """SELECT ?source ?plan ?percent WHERE {
  ?document dcterms:identifier ?source ; sla:states ?promise .
  ?promise sla:metric sla:availability ; sla:value ?percent .
  OPTIONAL { ?promise sla:scope ?plan }
  FILTER (?percent >= 99.9)
  FILTER NOT EXISTS { ?promise sla:violation ?why }
} ORDER BY DESC(?percent) ?source""",
    ),
    ExampleQuery(
        "claims",
        "How long is there to claim, and which sentence says so?",
        """SELECT ?source ?length ?unit ?sentence WHERE {
  ?document dcterms:identifier ?source ; sla:states ?window .
  ?window a sla:ClaimWindow ; sla:value ?length ; sla:unit ?unit ; prov:wasDerivedFrom/prov:value ?sentence .
} ORDER BY ?source""",
    ),
    ExampleQuery(
        "definitions",
        "What does each provider count as down?",
        """SELECT ?source ?term ?meaning WHERE {
  ?document dcterms:identifier ?source ; sla:states ?definition .
  ?definition skos:prefLabel ?term ; skos:definition ?meaning .
  FILTER REGEX(?term, "downtime|outage|unavailab", "i")
} ORDER BY ?source ?term""",
    ),
    ExampleQuery(
        "maintenance",
        "Who excludes maintenance?",
        """SELECT ?source ?exclusion WHERE {
  ?document dcterms:identifier ?source ; sla:states [ sla:category sla:maintenance ; sla:text ?exclusion ] .
} ORDER BY ?source""",
    ),
    ExampleQuery(
        "problems",
        "Whose tiers overlap or leave gaps?",
        """SELECT ?source ?tier ?warning WHERE {
  ?document dcterms:identifier ?source ; sla:states ?credit .
  ?credit sla:warning ?warning ; prov:wasDerivedFrom/prov:value ?tier .
} ORDER BY ?source ?tier""",
    ),
)
