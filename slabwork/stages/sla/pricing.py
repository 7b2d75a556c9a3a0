"""What one plan pays for one period's downtime. All arithmetic is exact."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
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


def price(plan: Plan, usage: Usage) -> Price:
    promise = [plan.commitment] if plan.commitment else []
    breached = _is_breached(plan, usage)
    nothing = Amount(Decimal(0), _paid_unit(plan.credits[0]) if plan.credits else "percent")
    if breached is False:
        if beyond := [credit for credit in plan.credits if _pays_anyway(credit, usage, promise[0].value)]:
            return Price(None, None, "The promise is met, yet a tier applies. Read both clauses.", [*promise, *beyond])
        return Price(False, nothing, f"The promise of {promise[0].value}% is met.", promise)
    if not plan.credits:
        return Price(breached, None, "No credit for missing the promise was found in the document.", promise)
    try:
        paid = _payments(plan, usage)
        used, (total, unit) = list(dict.fromkeys(credit for credit, _ in paid)), _total(paid, nothing.unit)
        outcomes = {_capped(total, unit, cap, usage): cap for cap in plan.caps or (None,)}
        if len(outcomes) > 1:
            raise _UndecidedError(f"The caps differ, so it is {' or '.join(map(str, outcomes))}.")
    except _UndecidedError as undecided:
        return Price(breached, None, undecided.reason, [*promise, *undecided.neighbours], undecided.neighbours)
    ((credit, cap),) = outcomes.items()
    reason = f"It pays {'; '.join(map(describe, used))}." if used else "The downtime is too short for any credit."
    clauses: list[Fact] = [*promise, *used]
    if any(one.unit == "times" for one in used):
        reason += f" That is {rounded(total * usage.minutes / 100, 2)} minutes of service."
    if cap and (credit != Amount(rounded(total), unit) or cap.unit.isupper()):
        reason += f" The cap is {amount(cap.value, cap.unit)}."
        clauses.append(cap)
    return Price(breached or total > 0, credit, reason, clauses)


def _pays_anyway(credit: Credit, usage: Usage, promised: Decimal) -> bool:
    """Whether a credit's own edge says that it is due, although the promise is met."""
    if credit.basis == "availability":
        return bool(credit.value) and holds(credit, usage.uptime) and (credit.upper is None or credit.upper > promised)
    down = max(usage.outages, default=0) if credit.per_outage and usage.outages is not None else usage.down
    start = credit.lower if credit.basis == "downtime" else credit.after_minutes
    allowed = usage.minutes * (100 - Fraction(promised)) / 100
    # A table that begins at `43 minutes` has only rounded the allowance.
    return bool(credit.value and start and start < down and start < allowed * Fraction(9, 10))


def _is_breached(plan: Plan, usage: Usage) -> bool | None:
    if not (promise := plan.commitment):
        return None
    # A promise that was read from a tier's own edge is missed wherever that tier holds.
    own = (c for c in plan.credits if (c.begin, c.end) == (promise.begin, promise.end) and c.basis == "availability")
    return usage.uptime < promise.value or any(tier.value and holds(tier, usage.uptime) for tier in own)


def _total(paid: Sequence[tuple[Credit, Fraction]], default_unit: str) -> tuple[Fraction, str]:
    units = {_paid_unit(credit) for credit, _ in paid}
    if len(units) > 1 and not units <= MINUTES.keys():
        raise _UndecidedError("Credits in different units apply.")
    unit = min(units, key=lambda unit: MINUTES.get(unit, 0), default=default_unit)
    return sum((value * MINUTES.get(_paid_unit(c), 1) / MINUTES.get(unit, 1) for c, value in paid), Fraction(0)), unit


def _capped(total: Fraction, unit: str, cap: CreditCap | None, usage: Usage) -> Amount:
    """A cap that bites is given in the credit's unit, where that is exact."""
    whole = Amount(rounded(total), unit)
    if cap and cap.period == "year":
        cap = replace(cap, value=cap.value * round(MINUTES["year"] / usage.minutes))
    if not cap or cap.unit == unit:
        return Amount(cap.value, unit) if cap and total > cap.value else whole
    share, most = _share(total, unit, usage), _share(Fraction(cap.value), cap.unit, usage)
    if share is None or most is None or share <= most:
        return whole
    if unit in MINUTES and cap.unit in MINUTES and cap.unit != "month":
        return Amount(rounded(Fraction(cap.value) * MINUTES[cap.unit] / MINUTES[unit]), unit)
    return Amount(rounded(most), unit) if (unit, cap.unit) == ("percent", "month") else Amount(cap.value, cap.unit)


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
    if lengths := [credit for credit in plan.credits if credit.basis == "downtime"]:
        paid = max(
            paid, _by_downtime(lengths, usage), key=lambda way: _share(*_total(way, "percent"), usage) or len(way)
        )
    earned = [(rate, _at_rate(rate, down, plan, usage)) for rate in rates for down in _spells(rate, usage)]
    earned = [(rate, min(value, Fraction(rate.value)) if rate.once_a_day else value) for rate, value in earned if value]
    if any(
        rate.once_a_day and (len(earned) > 1 or usage.down > MINUTES["day"] or not rate.per_outage)
        for rate, _ in earned
    ):
        raise _UndecidedError("At most one credit is paid for each day. Price the days one by one.", rates)
    if len({describe(rate) for rate, _ in earned}) + any(value for _, value in paid) > 1:
        raise _UndecidedError(
            "Several credits apply, and it is not clear whether they add up.", [*tiers, *lengths, *rates]
        )
    return paid + earned or [(rate, Fraction(0)) for rate in rates[:1]]


def _by_downtime(tiers: Sequence[Credit], usage: Usage) -> list[tuple[Credit, Fraction]]:
    def priced(spells: Sequence[Fraction]) -> list[tuple[Credit, Fraction]]:
        return [payment for down in spells if down for payment in _best(tiers, Fraction(rounded(down, 9)), usage, down)]

    paid = priced(_spells(tiers[0], usage))
    if tiers[0].per_outage is None and usage.outages and _total(priced(usage.outages), "") != _total(paid, ""):
        raise _UndecidedError("The document does not say whether outages are added up or priced one by one.")
    return paid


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
    if (after and down <= after) or not holds(rate, usage.uptime):
        return Fraction(0)
    if rate.counted_from == "threshold":
        down -= after
    elif rate.counted_from == "commitment" or (rate.per_percent and rate.counted_from != "start"):
        level = rate.upper if rate.upper is not None else plan.commitment.value if plan.commitment else None
        if level is None:
            raise _UndecidedError("The credit counts from a promised level that was not found.", [rate])
        down = max(down - usage.minutes * (100 - Fraction(level)) / 100, Fraction(0))
    if rate.unit == "times":
        down = math.ceil(down / Fraction(rate.per_minutes)) * Fraction(rate.per_minutes) if rate.per_minutes else down
        return Fraction(rate.value) * 100 * down / usage.minutes
    if not (step := Fraction(rate.per_minutes or 0) or Fraction(rate.per_percent or 0) * usage.minutes / 100):
        raise _UndecidedError("The document gives a rate, but not what it is per.", [rate])
    return Fraction(rate.value) * (math.ceil if rate.part_counts else math.floor)(down / step)
