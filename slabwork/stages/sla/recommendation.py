"""Ranks plans by a buyer's needs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from slabwork.stages.sla.agreement import Agreement
from slabwork.stages.sla.annotations import ClaimWindow, Commitment, Measurement
from slabwork.stages.sla.comparison import Offer, compare
from slabwork.stages.sla.plans import name_words
from slabwork.stages.sla.units import MINUTES, amount


class Needs(BaseModel, frozen=True):
    """What a buyer asks for. A need that is left out is not judged."""

    model_config = ConfigDict(extra="forbid")

    min_uptime: Decimal | None = Field(default=None, ge=0, le=100, description="percent")
    max_downtime: Decimal | None = Field(default=None, ge=0, description="minutes in a month")
    min_credit: Decimal | None = Field(default=None, ge=0, description="percent of the fee, for the worst outage")
    min_claim_days: Decimal | None = Field(default=None, ge=0, description="days in which to claim")
    max_response: Decimal | None = Field(default=None, ge=0, description="minutes until support first responds")
    monthly: bool = Field(default=False, description="measured over a month, and no longer")
    by_time: bool = Field(default=False, description="measured by time, and not by error rate")


class Verdict(NamedTuple):
    met: bool | None
    """None where the document does not say."""
    why: str


@dataclass(frozen=True)
class Recommendation:
    offer: Offer
    verdicts: tuple[Verdict, ...]

    @property
    def meets_needs(self) -> bool:
        return all(verdict.met for verdict in self.verdicts)

    @property
    def reasons(self) -> list[str]:
        marks = {True: "meets", False: "fails", None: "unknown"}
        return [f"{marks[verdict.met]}: {verdict.why}" for verdict in self.verdicts] or [
            f"promises {f'{self.offer.availability}%' if self.offer.availability else 'no figure'}",
            f"pays up to {self.offer.most_credit}" if self.offer.most_credit else "no most credit was found",
        ]

    def to_json(self) -> dict[str, object]:
        return self.offer.to_json() | {"meets_needs": self.meets_needs, "reasons": self.reasons}


def _fee_share(offer: Offer) -> Fraction | None:
    if (most := offer.most_credit) and most.unit in MINUTES:
        return 100 * Fraction(most.value) * MINUTES[most.unit] / MINUTES["month"]
    return Fraction(most.value) if most and most.unit == "percent" else None


def _judge(offer: Offer, needs: Needs) -> Iterator[Verdict]:
    def verdict(subject: str, stated: object, met: bool, need: str) -> Verdict:
        if stated is None:
            return Verdict(None, f"{subject} was not found")
        return Verdict(met, f"{subject} is {stated} (need: {need})")

    agreement, level, down = offer.agreement, offer.availability, offer.allowed_downtime
    if needs.min_uptime is not None:
        met = (level or 0) >= needs.min_uptime
        yield verdict("availability", level and f"{level}%", met, f"at least {needs.min_uptime}%")
    if needs.max_downtime is not None:
        # A longer period's whole allowance may fall in one month.
        stated = None if down is None else f"{down} minutes a {offer.period}"
        yield verdict("allowed downtime", stated, (down or 0) <= needs.max_downtime, f"at most {needs.max_downtime}")
    if needs.min_credit is not None:
        share = _fee_share(offer)
        stated = None if share is None else str(offer.most_credit)
        yield verdict("the most credit", stated, (share or 0) >= needs.min_credit, f"at least {needs.min_credit}%")
    if needs.min_claim_days is not None:
        window = agreement.first(ClaimWindow)
        met = window is not None and _minutes(window) / MINUTES["day"] >= needs.min_claim_days
        need = f"at least {needs.min_claim_days} days"
        yield verdict("the claim window", window and amount(window.value, window.unit), met, need)
    if needs.max_response is not None:
        best = min(_responses(offer), key=_minutes, default=None)
        met = best is not None and _minutes(best) <= needs.max_response
        need = f"at most {needs.max_response} minutes"
        yield verdict("the fastest response", best and amount(best.value, best.unit), met, need)
    if needs.monthly:
        yield verdict("the period", offer.period and f"a {offer.period}", offer.period == "month", "a month")
    if needs.by_time:
        method = (measurement := agreement.first(Measurement)) and measurement.method
        yield verdict("the measure", method, method == "time", "time")


def _responses(offer: Offer) -> list[Commitment]:
    """Those of this plan, if the document gives response times by plan."""
    responses = [c for c in offer.agreement.sound(Commitment) if c.metric == "support response"]
    own = name_words(offer.plan.name)
    return [response for response in responses if own and own <= name_words(response.scope)] or responses


def _minutes(fact: ClaimWindow | Commitment) -> Fraction:
    return Fraction(fact.value) * MINUTES[fact.unit]


def recommend(agreements: Iterable[Agreement], needs: Needs | None = None) -> list[Recommendation]:
    """Best first: the fewest needs failed, the fewest unknown, the highest promise, then the highest credit."""

    def rank(one: Recommendation) -> tuple[int, int, Decimal, Fraction]:
        met = [verdict.met for verdict in one.verdicts]
        return (
            met.count(False),
            met.count(None),
            -(one.offer.availability or Decimal(0)),
            -(_fee_share(one.offer) or Fraction(0)),
        )

    return sorted((Recommendation(o, tuple(_judge(o, needs or Needs()))) for o in compare(agreements)), key=rank)
