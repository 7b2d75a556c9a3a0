"""What one plan pays for one period's downtime. All arithmetic is exact."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from slabwork.stages.sla.annotations import Credit, CreditCap, Fact
from slabwork.stages.sla.plans import Plan
from slabwork.stages.sla.tiers import describe, holds, lies_above, lies_below, position
from slabwork.stages.sla.units import MINUTES, amount, rounded


class Amount(NamedTuple):
    value: Decimal
    unit: str

    def __str__(self) -> str:
        return amount(self.value, self.unit)


@dataclass(frozen=True)
class Usage:
    """A period's length and its downtime, in minutes. `outages` is None where only the total is known."""

    minutes: Fraction
    down: Fraction
    outages: Sequence[Fraction] | None = None

    @property
    def uptime(self) -> Fraction:
        return 100 - 100 * self.down / self.minutes


@dataclass(frozen=True)
class Price:
    breached: bool | None
    credit: Amount | None
    reason: str
    clauses: Sequence[Fact] = ()
    neighbours: Sequence[Credit] = field(default=())


class _UndecidedError(Exception):
    def __init__(self, reason: str, neighbours: Sequence[Credit] = ()) -> None:
        self.reason, self.neighbours = reason, neighbours


def price(plan: Plan, usage: Usage, cap: CreditCap | None) -> Price:
    promise = [plan.commitment] if plan.commitment else []
    breached = usage.uptime < plan.commitment.value if plan.commitment else None
    nothing = Amount(Decimal(0), _paid_unit(plan.credits[0]) if plan.credits else "percent")
    if breached is False:
        tiers = [c for c in plan.credits if c.basis == "availability" and c.value and holds(c, usage.uptime)]
        if beyond := [tier for tier in tiers if tier.upper is None or tier.upper > promise[0].value]:
            return Price(None, None, "The promise is met, yet a tier applies. Read both clauses.", [*promise, *beyond])
        return Price(False, nothing, f"The promise of {promise[0].value}% is met.", promise)
    if not plan.credits:
        return Price(breached, None, "No credit for missing the promise was found in the document.", promise)
    try:
        paid = _payments(plan, usage)
    except _UndecidedError as undecided:
        return Price(breached, None, undecided.reason, [*promise, *undecided.neighbours], undecided.neighbours)
    used = list(dict.fromkeys(credit for credit, _ in paid))
    if len(units := {_paid_unit(credit) for credit in used}) > 1 and not units <= MINUTES.keys():
        return Price(breached, None, "Credits in different units apply.", [*promise, *used])
    unit = min(units, key=lambda unit: MINUTES.get(unit, 0), default=nothing.unit)
    total = sum((value * MINUTES.get(_paid_unit(c), 1) / MINUTES.get(unit, 1) for c, value in paid), Fraction(0))
    reason = f"It pays {'; '.join(map(describe, used))}." if used else "The downtime is too short for any credit."
    breached, clauses = breached or total > 0, [*promise, *used]
    if cap and (share := _share(total, unit, usage)) is not None:
        most = _share(Fraction(cap.value), cap.unit, usage)
        if most is not None and share > most:
            capped = Amount(cap.value, cap.unit)
            if unit in MINUTES and cap.unit in MINUTES and cap.unit != "month":
                capped = Amount(rounded(Fraction(cap.value) * MINUTES[cap.unit] / MINUTES[unit]), unit)
            elif unit == "percent" and cap.unit == "month":
                capped = Amount(rounded(most), unit)
            return Price(breached, capped, f"{reason} That is capped at {capped}.", [*clauses, cap])
    if cap and cap.unit == unit and total > cap.value:
        return Price(breached, Amount(cap.value, unit), f"{reason} That is capped.", [*clauses, cap])
    if cap and cap.unit != unit and cap.unit.isupper():
        reason += f" At most {amount(cap.value, cap.unit)} is paid."
    return Price(breached, Amount(rounded(total), unit), reason, clauses)


def _paid_unit(credit: Credit) -> str:
    """A multiple of the downtime is paid as that share of the period's fee."""
    return "percent" if credit.unit == "times" else credit.unit


def _share(value: Fraction, unit: str, usage: Usage) -> Fraction | None:
    """In percent of the fee. Money has no share."""
    if unit in ("percent", "month"):
        return value * (100 if unit == "month" else 1)
    return 100 * value * MINUTES[unit] / usage.minutes if unit in MINUTES else None


def _payments(plan: Plan, usage: Usage) -> list[tuple[Credit, Fraction]]:
    paid: list[tuple[Credit, Fraction]] = []
    rates = [credit for credit in plan.credits if credit.basis == "rate"]
    if tiers := [credit for credit in plan.credits if credit.basis == "availability"]:
        paid += _best(tiers, usage.uptime, usage)
    elif tiers := [credit for credit in plan.credits if credit.basis == "downtime"]:
        for down in _spells(tiers[0], usage):
            paid += _best(tiers, down, usage, down) if down else []
    earned = [(rate, _at_rate(rate, down, plan, usage)) for rate in rates for down in _spells(rate, usage)]
    earned = [(rate, value) for rate, value in earned if value]
    if len({describe(rate) for rate, _ in earned}) + any(value for _, value in paid) > 1:
        raise _UndecidedError("Several credits apply, and it is not clear whether they add up.", [*tiers, *rates])
    return paid + earned or [(rate, Fraction(0)) for rate in rates[:1]]


def _spells(credit: Credit, usage: Usage) -> Sequence[Fraction]:
    if not credit.per_outage:
        return [usage.down]
    if usage.outages is None:
        raise _UndecidedError("Each outage is priced alone, so a total cannot decide. Give the outages.", [credit])
    return usage.outages


def _best(
    tiers: Sequence[Credit], figure: Fraction, usage: Usage, down: Fraction | None = None
) -> list[tuple[Credit, Fraction]]:
    """The highest of the tiers that hold the figure."""

    def worth(tier: Credit) -> Fraction:
        times = 100 * (down or usage.down) / usage.minutes
        return Fraction(tier.value) * (times if tier.unit == "times" else 1)

    if holding := [tier for tier in tiers if holds(tier, figure)]:
        best = max(holding, key=lambda tier: _share(worth(tier), _paid_unit(tier), usage) or worth(tier))
        return [(best, worth(best))]
    below = max((t for t in tiers if lies_below(t, figure)), key=lambda t: position(t)[1], default=None)
    above = min((t for t in tiers if lies_above(t, figure)), key=position, default=None)
    if down is not None and below is None:
        return []
    neighbours = [tier for tier in (below, above) if tier]
    sides = " and ".join(map(describe, neighbours))
    raise _UndecidedError(f"No tier holds {rounded(figure)}: it lies in a gap, next to {sides}.", neighbours)


def _at_rate(rate: Credit, down: Fraction, plan: Plan, usage: Usage) -> Fraction:
    after = Fraction(rate.after_minutes or 0)
    if down < after or not holds(rate, usage.uptime):
        return Fraction(0)
    if rate.counted_from == "threshold":
        down -= after
    elif rate.counted_from == "commitment" or (rate.per_percent and rate.counted_from != "start"):
        level = rate.upper if rate.upper is not None else plan.commitment.value if plan.commitment else None
        if level is None:
            raise _UndecidedError("The credit counts from a promised level that was not found.", [rate])
        down = max(down - usage.minutes * (100 - Fraction(level)) / 100, Fraction(0))
    if rate.unit == "times":
        return Fraction(rate.value) * 100 * down / usage.minutes
    if not (step := Fraction(rate.per_minutes or 0) or Fraction(rate.per_percent or 0) * usage.minutes / 100):
        raise _UndecidedError("The document gives a rate, but not what it is per.", [rate])
    return Fraction(rate.value) * (math.ceil if rate.part_counts else math.floor)(down / step)
