"""One document's facts, free of its text."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeVar

from slabwork.slabs import Slab
from slabwork.stages.sla.annotations import (
    ClaimWindow,
    Commitment,
    Credit,
    CreditCap,
    Definition,
    Exclusion,
    Fact,
    Measurement,
    MinimumOutage,
    Party,
    Problem,
)
from slabwork.stages.sla.assessor import assess
from slabwork.stages.sla.units import jsonable
from slabwork.stages.sla.vocabulary import KINDS, PROPERTIES, kind_of

F = TypeVar("F", bound=Fact)


def fact_record(fact: Fact) -> dict[str, object]:
    """A fact as JSON."""
    return {name: jsonable(getattr(fact, name)) for name in (*PROPERTIES[kind_of(fact)], "begin", "end", "quote")}


def _order(fact: Fact) -> tuple[int, int, int, str]:
    return KINDS.index(kind_of(fact)), fact.begin, fact.end, repr(fact)


@dataclass(frozen=True)
class Agreement:
    source: str
    facts: tuple[Fact, ...]

    @classmethod
    def of(cls, slab: Slab[str, Fact]) -> Self:
        """The facts that the stages found in a document."""
        return cls.sorted(slab.id, (fact for fact in slab[Fact] if isinstance(fact, KINDS)))

    @classmethod
    def sorted(cls, source: str, facts: Iterable[Fact]) -> Self:
        return cls(source, tuple(sorted(facts, key=_order)))

    @cached_property
    def problems(self) -> list[Problem]:
        return assess(self.facts)

    def stated(self, kind: type[F]) -> list[F]:
        """Every fact of a kind, sound or not."""
        return [fact for fact in self.facts if isinstance(fact, kind)]

    def sound(self, kind: type[F]) -> list[F]:
        """The facts of a kind that may be computed with."""
        unsound = {id(problem.fact) for problem in self.problems if problem.severity == "violation"}
        return [fact for fact in self.stated(kind) if id(fact) not in unsound]

    def first(self, kind: type[F]) -> F | None:
        return next(iter(self.sound(kind)), None)

    @property
    def cap(self) -> CreditCap | None:
        """The highest, where plans or clauses differ."""
        return max(self.sound(CreditCap), key=lambda cap: cap.value, default=None)

    @property
    def provider(self) -> str | None:
        return next((party.name for party in self.stated(Party) if party.role == "provider"), None)

    @property
    def service(self) -> str | None:
        return next((party.name for party in self.stated(Party) if party.role == "service"), None)

    def to_json(self) -> dict[str, object]:
        """One line of `sla extract --json`."""

        def one(kind: type[Fact]) -> dict[str, object] | None:
            return next(map(fact_record, self.stated(kind)), None)

        return {
            "source": self.source,
            "provider": self.provider,
            "service": self.service,
            "definitions": [*map(fact_record, self.stated(Definition))],
            "commitments": [*map(fact_record, self.stated(Commitment))],
            "credits": [fact_record(credit) for credit in self.stated(Credit) if credit.value != 0],
            "unpaid_tiers": [fact_record(credit) for credit in self.stated(Credit) if credit.value == 0],
            "credit_cap": fact_record(self.cap) if self.cap else one(CreditCap),
            "claim_window": one(ClaimWindow),
            "minimum_outage": one(MinimumOutage),
            "measurement": one(Measurement),
            "exclusions": [*map(fact_record, self.stated(Exclusion))],
            "problems": [
                {"severity": p.severity, "message": p.message, "fact": type(p.fact).__name__}
                | {"begin": p.fact.begin, "end": p.fact.end, "quote": p.fact.quote}
                for p in self.problems
            ],
        }
