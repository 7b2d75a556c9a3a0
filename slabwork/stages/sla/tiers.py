"""Credit tiers as intervals."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from decimal import Decimal
from fractions import Fraction

from slabwork.stages.sla.annotations import Credit
from slabwork.stages.sla.units import amount

LAST_DIGIT = Decimal("0.1")
"""How far below a promise its table may begin, as one for 99.9 does at 99.89 or 99.8."""
_ENDLESS = Decimal("Infinity")


def lies_above(tier: Credit, figure: Fraction) -> bool:
    return tier.lower is not None and (figure < tier.lower or (figure == tier.lower and not tier.lower_inclusive))


def lies_below(tier: Credit, figure: Fraction) -> bool:
    return tier.upper is not None and (figure > tier.upper or (figure == tier.upper and not tier.upper_inclusive))


def holds(tier: Credit, figure: Fraction) -> bool:
    return not lies_above(tier, figure) and not lies_below(tier, figure)


def position(tier: Credit) -> tuple[Decimal, Decimal]:
    """Orders tiers along their axis."""
    return tier.lower or Decimal(0), _ENDLESS if tier.upper is None else tier.upper


def schedules(credits: Iterable[Credit]) -> list[list[Credit]]:
    groups = defaultdict(list)
    for credit in credits:
        groups[credit.schedule, credit.scope].append(credit)
    return list(groups.values())


def seams(credits: Iterable[Credit]) -> Iterator[tuple[Credit, str, Credit]]:
    """Neighbouring tiers that do not meet exactly, with the ontology's name for what lies between them."""
    for schedule in schedules(credits):
        for basis in ("availability", "downtime"):
            tiers = sorted((tier for tier in schedule if tier.basis == basis), key=position)
            reach = tiers[0] if tiers else None
            for tier in tiers[1:]:
                assert reach is not None
                end, start = position(reach)[1], position(tier)[0]
                owners = bool(reach.upper_inclusive) + bool(tier.lower_inclusive)
                if end > start or (end == start and owners == 2):
                    yield reach, "overlaps", tier
                elif end < start or owners == 0:
                    yield reach, "leavesGapTo", tier
                if position(tier)[1] >= end:
                    reach = tier


def describe(credit: Credit) -> str:
    """`10% if 99 <= availability < 99.9`."""
    pay = amount(credit.value, credit.unit)
    if credit.basis == "rate":
        step = f"{credit.per_minutes} minutes" if credit.per_minutes else f"{credit.per_percent}%"
        start = f" after {credit.after_minutes} minutes" if credit.after_minutes else ""
        stepped = credit.unit != "times" and (credit.per_minutes or credit.per_percent)
        return (f"{pay} per {step}" if stepped else f"{pay} the downtime") + start
    lower = "" if credit.lower is None else f"{credit.lower} {'<=' if credit.lower_inclusive else '<'} "
    upper = "" if credit.upper is None else f" {'<=' if credit.upper_inclusive else '<'} {credit.upper}"
    return f"{pay} if {lower}{'minutes down' if credit.basis == 'downtime' else credit.basis}{upper}"
