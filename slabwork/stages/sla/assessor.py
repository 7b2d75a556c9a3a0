"""Checks facts against shapes.ttl.

A general SHACL engine takes longer on one document than all of the extraction. So the shapes are compiled, once, to
tests on a fact's values. The test suite holds the result to pySHACL's.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from slabwork.dsl import Annotator, Settings
from slabwork.errors import SlabworkError
from slabwork.slabs import Slab
from slabwork.stages.sla.annotations import Credit, Fact, Problem
from slabwork.stages.sla.tiers import seams
from slabwork.stages.sla.vocabulary import CONCEPT_FIELDS, PROPERTIES, SHAPES, SLA, concept, kind_of

if TYPE_CHECKING:
    from rdflib import Graph
    from rdflib.term import Node

Values: TypeAlias = Mapping[str, object]
"""A fact's value for each property that it has."""
Test: TypeAlias = Callable[[Values], bool]

_SH = "http://www.w3.org/ns/shacl#"
_NOT_CONSTRAINTS = {"path", "message", "severity", "targetClass"}
_DATATYPES = {"decimal": Decimal, "boolean": bool}


class _Check(NamedTuple):
    test: Test
    severity: str
    message: str


def _is_number(value: object) -> bool:
    return isinstance(value, Decimal | int | float) and not isinstance(value, bool)


def _constraint(graph: "Graph", name: str, argument: Any, path: str) -> Test:
    def on_value(test: Callable[[Any], bool]) -> Test:
        return lambda values: path not in values or test(values[path])

    given = argument.toPython()
    match name:
        case "property" | "node":
            return _compile(graph, argument)
        case "not":
            inner = _compile(graph, argument)
            return lambda values: not inner(values)
        case "or":
            options = [_compile(graph, option) for option in graph.items(argument)]
            return lambda values: any(option(values) for option in options)
        case "minCount":
            return lambda values: bool((path in values) >= given)
        case "maxCount":
            return lambda values: bool((path in values) <= given)
        case "in":
            return on_value(frozenset(map(str, graph.items(argument))).__contains__)
        case "datatype":
            return on_value(_DATATYPES[given.rpartition("#")[2]].__instancecheck__)
        case "pattern":
            return on_value(lambda value: bool(re.search(given, str(value))))
        case "minInclusive":
            return on_value(lambda value: _is_number(value) and value >= given)
        case "minExclusive":
            return on_value(lambda value: _is_number(value) and value > given)
        case "maxInclusive":
            return on_value(lambda value: _is_number(value) and value <= given)
        case "lessThanOrEquals":
            return lambda values: _in_order(values.get(path), values.get(given))
    raise SlabworkError(f"{SHAPES.name} uses sh:{name}, which the assessor does not know.")


def _in_order(low: Any, high: Any) -> bool:
    return low is None or high is None or (_is_number(low) and _is_number(high) and low <= high)


def _compile(graph: "Graph", shape: "Node", *, without: str = "") -> Test:
    said = [(str(p).removeprefix(_SH), o) for p, o in graph.predicate_objects(shape) if str(p).startswith(_SH)]
    path = str(dict(said).get("path", ""))
    tests = [_constraint(graph, name, value, path) for name, value in said if name not in {*_NOT_CONSTRAINTS, without}]

    def conforms(values: Values) -> bool:
        for test in tests:  # noqa: SIM110  # A generator would double the assessor's time.
            if not test(values):
                return False
        return True

    return conforms


@cache
def _checks() -> dict[str, list[_Check]]:
    """For each class, one check for each message in the shapes."""
    from rdflib import SH, Graph

    graph, checks = Graph().parse(data=SHAPES.read_bytes(), format="turtle"), defaultdict(list)
    for shape, target in graph.subject_objects(SH.targetClass):
        for part in (shape, *graph.objects(shape, SH.property)):
            if message := graph.value(part, SH.message):
                severity = "warning" if graph.value(part, SH.severity) == SH.Warning else "violation"
                checks[str(target)].append(_Check(_compile(graph, part, without="property"), severity, str(message)))
    return {kind: sorted(found, key=lambda check: check.message) for kind, found in checks.items()}


def values_of(fact: Fact) -> dict[str, object]:
    stated = ((name, iri, getattr(fact, name)) for name, iri in PROPERTIES[kind_of(fact)].items())
    return {iri: concept(str(v)) if name in CONCEPT_FIELDS else v for name, iri, v in stated if v is not None}


def _problems(fact: Fact, values: Values, severity: str) -> list[Problem]:
    checks = _checks().get(SLA + kind_of(fact).__name__, ())
    return [Problem(fact, severity, c.message) for c in checks if c.severity == severity and not c.test(values)]


def assess(facts: Sequence[Fact]) -> list[Problem]:
    """What is wrong with one document's facts. Only sound tiers are compared with their neighbours."""
    problems = [problem for fact in facts for problem in _problems(fact, values_of(fact), "violation")]
    unsound = {id(problem.fact) for problem in problems}
    for tier, seam, other in seams(f for f in facts if isinstance(f, Credit) and id(f) not in unsound):
        problems += _problems(tier, {SLA + seam: other}, "warning")
    return problems


class AssessFacts(Settings, Annotator[Slab[str, Fact], Slab[str, Problem]], frozen=True):
    """Reports facts that break the ontology's shapes, and tiers that overlap or leave gaps. It removes nothing."""

    def annotate(self, slab: Slab[str, Fact]) -> Slab[str, Problem]:
        return slab.put(Problem, assess(list(slab[Fact])))
