"""Annotation classes and slabs that the tests of formats share."""

from dataclasses import dataclass
from decimal import Decimal
from enum import Enum

from slabwork import Annotation, Slab, Span
from slabwork.stages.text import Sentence, Token


class Abbreviation(Span):
    meaning: Span


class Mention(Span):
    label: str


class Person(Mention):
    age: int | None = None


class Employs(Annotation):
    employer: Mention
    worker: Mention
    certain: bool = True


class Tree(Span):
    label: str
    children: tuple["Tree", ...] = ()


class Reviewed(Annotation): ...


class Unit(Enum):
    PERCENT = "percent"
    DAY = "day"


@dataclass(frozen=True)
class Range:
    low: float
    high: float


class Amount(Span):
    value: Decimal
    unit: Unit
    range: Range | None
    weights: tuple[float, ...]


class Anything(Annotation):
    value: object


def words(text, id="doc"):
    import re

    slab = Slab(text, id=id).add(Sentence, [Sentence(0, len(text))])
    return slab.add(Token, [Token(*match.span()) for match in re.finditer(r"\S+", text)])


def rich(id="rich"):
    slab = words("Acme 🚀 hired Ann Lee at 99.9 <b>pay</b>", id)
    acme, ann = Mention(0, 4, "ORG"), Person(13, 20, "a name", 41)
    name = Tree(13, 20, "NP")
    phrase = Tree(7, 20, "VP", (name,))
    return (
        slab.add(Mention, [Person(0, 4, "odd"), acme, ann, Mention(6, 6, "")])
        .add(Employs, [Employs(acme, ann)])
        .add(Tree, [name, phrase, Tree(0, 20, "S", (Tree(0, 4, "NP"), phrase))])
        .add(Abbreviation, [Abbreviation(0, 4, Span(13, 16))])
        .add(Amount, [Amount(24, 28, Decimal("99.90"), Unit.PERCENT, Range(0.5, float("inf")), (1.5, -2.0))])
    )
