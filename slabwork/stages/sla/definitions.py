"""Finds the terms that a contract defines."""

import re
from collections.abc import Iterator, Sequence

from pydantic import field_validator

from slabwork.dsl import Annotator, Settings
from slabwork.slabs import Slab
from slabwork.stages.ingest.annotations import Emphasis
from slabwork.stages.sla.annotations import Clause, Definition
from slabwork.stages.sla.clauses import spans_of
from slabwork.stages.sla.definition_places import Contract, Place
from slabwork.stages.sla.definition_rules import RULES, Found
from slabwork.stages.sla.language import squash
from slabwork.stages.sla.passages import evidence
from slabwork.stages.text import NounPhrase

LONGEST_MEANING = 2000
# A clause has one subject: the first rule has it.
_OF_THE_OPENING = ("marked_subject", "label", "plain_subject", "glossary_line")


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
        phrases = None if slab.get(NounPhrase) is None else spans_of(slab, NounPhrase)
        contract = Contract(content, clauses, spans_of(slab, Emphasis), phrases)
        places = (Place(contract, number, clause) for number, clause in enumerate(clauses))
        found = [(place.number, name, one) for place in places for name, one in self._found(place)]
        defining = {number for number, _, one in found if one.start is not None}
        definitions: dict[tuple[str, int | None], Definition] = {}
        for number, name, (term, predicate, start) in found:
            clause, term, text, extent = clauses[number], squash(term).strip(" ,.;:"), None, []
            if start is not None:
                extent = _extent(clauses, number, start, defining)
                text = squash(" ".join([clause.text[start:], *(other.text for other in extent)])).lstrip(" :,-")
                # A title, and a sentence under it that defines the same term, are one definition: the sentence.
                if clauses[number - 1].role == "heading":
                    definitions.pop((term.lower(), number - 1), None)
            if any(map(str.isalpha, term)) and text != "":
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
