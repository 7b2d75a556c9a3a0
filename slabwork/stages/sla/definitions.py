"""Finds the terms that a contract defines."""

import re
from collections.abc import Iterator, Sequence

from pydantic import field_validator

from slabwork.dsl import Annotator, Settings
from slabwork.slabs import Slab, Span
from slabwork.stages.ingest.annotations import Emphasis
from slabwork.stages.sla.annotations import Clause, Definition
from slabwork.stages.sla.definition_rules import RULES, Contract, Found, Place
from slabwork.stages.sla.language import squash
from slabwork.stages.sla.passages import evidence
from slabwork.stages.text import NounPhrase

LONGEST_MEANING = 2000
_OF_THE_OPENING = ("marked_subject", "label", "plain_subject")  # A clause has one subject: the first rule has it.


def _spans(slab: Slab[str], kind: type[Span]) -> list[tuple[int, int]] | None:
    layer = slab.get(kind)
    return None if layer is None else list(zip(layer.begins.tolist(), layer.ends.tolist(), strict=True))


def _extent(clauses: Sequence[Clause], number: int, start: int, defining: set[int]) -> list[Clause]:
    """The clauses after its own that a meaning runs on into: the rest of a paragraph, and a list after a colon."""
    last = clauses[number]
    extent: list[Clause] = []
    empty = not last.text[start:].strip(" :-.")
    listing, length = empty or last.text.endswith(":"), len(last.text) - start
    for at in range(number + 1, min(number + 40, len(clauses))):
        clause = clauses[at]
        length += len(clause.text) + 1
        if length > LONGEST_MEANING or (not (listing and not extent) and (at in defining or clause.role == "heading")):
            break
        if clauses[number].role == "cell" and (extent or not empty):
            break
        if clause.block != last.block and not (
            listing and (not extent or clause.role != "prose" or last.text[-1] != ".")
        ):
            break
        extent.append(last := clause)
        listing = (listing and not (empty and clause.text.endswith("."))) or clause.text.endswith(":")
    return extent


class FindDefinitions(Settings, Annotator[Slab[str, Clause], Slab[str, Definition]], frozen=True):
    """Marks definitions, in any contract. If a parser has added `NounPhrase`, unmarked subjects are taken from it."""

    patterns: tuple[str, ...] = ()
    """More ways to define: regular expressions with the groups `term` and `text`, and perhaps `predicate`."""
    rules: tuple[str, ...] = tuple(RULES)

    @field_validator("patterns")
    @classmethod
    def _have_groups(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        for pattern in patterns:
            try:
                groups = re.compile(pattern).groupindex
            except re.error as error:
                raise ValueError(f"{pattern!r} is no regular expression: {error}") from None
            if not {"term", "text"} <= groups.keys():
                raise ValueError(f"{pattern!r} needs the groups (?P<term>...) and (?P<text>...)")
        return patterns

    @field_validator("rules")
    @classmethod
    def _are_known(cls, rules: tuple[str, ...]) -> tuple[str, ...]:
        if unknown := set(rules) - RULES.keys():
            raise ValueError(f"there is no rule {unknown.pop()!r}; choose from {', '.join(RULES)}")
        return rules

    def annotate(self, slab: Slab[str, Clause]) -> Slab[str, Definition]:
        clauses, content = list(slab[Clause]), slab.content
        contract = Contract(content, clauses, _spans(slab, Emphasis) or [], _spans(slab, NounPhrase))
        places = (Place(contract, number, clause, clause.text.lower()) for number, clause in enumerate(clauses))
        found = [(place.number, name, one) for place in places for name, one in self._found(place)]
        defining = {number for number, _, one in found if one.start is not None}
        definitions: dict[tuple[str, object], Definition] = {}
        for number, name, (term, predicate, start) in found:
            clause, term = clauses[number], squash(term).strip(" ,.;:")
            extent = [] if start is None else _extent(clauses, number, start, defining)
            text = (
                None
                if start is None
                else squash(" ".join([clause.text[start:], *(c.text for c in extent)])).lstrip(" :,-")
            )
            if any(map(str.isalpha, term)) and text != "":
                # A title and the sentence under it that defines the same term are one definition: the sentence.
                definitions.pop((term.lower(), number - 1), None) if clauses[
                    number - 1
                ].role == "heading" and text else None
                where = evidence(content, clause, *extent)
                definition = Definition(**where, term=term, predicate=squash(predicate), text=text, rule=name)
                definitions.setdefault((term.lower(), number if text else None), definition)
        return slab.put(Definition, definitions.values())

    def _found(self, place: Place) -> Iterator[tuple[str, Found]]:
        for pattern in self.patterns:
            for match in re.finditer(pattern, place.clause.text):
                if match["term"] and match["text"]:
                    yield (
                        "pattern",
                        Found(match["term"], match.groupdict().get("predicate") or "means", match.start("text")),
                    )
        opened = False
        for name in self.rules:
            if not (opened and name in _OF_THE_OPENING):
                for found in RULES[name](place):
                    opened = opened or name in _OF_THE_OPENING
                    yield name, found
