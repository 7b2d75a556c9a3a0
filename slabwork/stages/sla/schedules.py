"""Sorts the tiers that were found into schedules, and names each for its plan."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from slabwork.stages.sla.annotations import Credit
from slabwork.stages.sla.awards import Award
from slabwork.stages.sla.bounds import Band
from slabwork.stages.sla.passages import Evidence, Passage
from slabwork.stages.sla.scopes import distinctive, named_plan, phrases_near, telling_apart
from slabwork.stages.sla.tiers import describe

_WIDEST_STEP = 6  # Clauses between two tiers of one list.


class Tier(NamedTuple):
    credit: Credit
    label: str | None
    """The plan that its own row, column or sentence names."""
    hints: Sequence[str | None]
    """Other names near it, for telling schedules apart. Only a table's tiers have any."""
    start: Passage
    """Its sentence, or its table's first cell."""


def tier_credit(where: Evidence, band: Band, award: Award, per_outage: bool | None = None) -> Credit:
    return Credit(
        **where, basis=band.basis, value=award.value, unit=award.unit, lower=band.lower, upper=band.upper,
        lower_inclusive=band.lower_inclusive, upper_inclusive=band.upper_inclusive,
        per_outage=per_outage if band.basis == "downtime" else None,
    )  # fmt: skip


def _continues(ladder: Sequence[Tier], tier: Tier) -> bool:
    """Whether a tier is the next of a list, in which harm and pay both rise or both fall."""
    last, basis = ladder[-1], tier.credit.basis
    if tier.hints or last.hints:
        return tier.start is last.start
    if tier.start.number - last.start.number > _WIDEST_STEP or tier.label not in (None, ladder[0].label):
        return False
    if len(ladder) > 1 and tier.start.clause.section != last.start.clause.section:
        return False
    steps = [one.credit for one in (*ladder[-2:], tier) if one.credit.basis == basis != "rate"]
    harms = [credit.lower or 0 if basis == "downtime" else -(credit.upper or 101) for credit in steps]
    pays = [credit.value for credit in steps if credit.unit == tier.credit.unit]
    return any(harms == sorted(set(harms), reverse=way) and pays == sorted(pays, reverse=way) for way in (False, True))


def _gist(credit: Credit) -> tuple[object, ...]:
    return credit.basis, credit.lower if credit.basis == "downtime" else credit.upper, credit.value, credit.unit


def _closed(credit: Credit, schedule: Sequence[Credit]) -> Credit:
    """A tier that is open towards good service, such as `above 99%`, ends where the next better one begins."""
    others = [other for other in schedule if (other.basis, other.scope) == (credit.basis, credit.scope)]
    if credit.basis == "availability" and credit.upper is None:
        above = [
            (o.lower, not o.lower_inclusive) for o in others if o.lower is not None and o.lower > (credit.lower or 0)
        ]
        return replace(credit, upper=min(above)[0], upper_inclusive=min(above)[1]) if above else credit
    if credit.basis == "downtime" and credit.lower is None:
        below = [
            (o.upper, not o.upper_inclusive) for o in others if o.upper is not None and o.upper < (credit.upper or 0)
        ]
        return replace(credit, lower=max(below)[0], lower_inclusive=max(below)[1]) if below else credit
    return credit


def _ladders(tiers: Sequence[Tier]) -> list[list[Tier]]:
    ladders: list[list[Tier]] = []
    for tier in sorted(tiers, key=lambda tier: tier.start.number):
        if ladders and _continues(ladders[-1], tier):
            ladders[-1].append(tier if tier.hints else tier._replace(label=ladders[-1][0].label))
        else:
            ladders.append([tier])
    # A summary that repeats one tier of a schedule is no schedule.
    full = {_gist(tier.credit) for ladder in ladders if len(ladder) > 1 for tier in ladder}
    own = (one for one in ladders if len(one) > 1 or one[0].label or _gist(one[0].credit) not in full)
    return [ladder for ladder in own if any(tier.credit.value for tier in ladder)]


def _names_for(first: Tier) -> list[str | None]:
    """From the lines that lead into a schedule, then its headers, then its headings."""
    names: list[str | None] = []
    for line in reversed(first.start.around(4)[:-1]):
        if line.clause.role == "cell" or (line.is_fragment and any(q.unit for q in line.quantities)):
            break
        names += phrases_near(line, line.clause.end, line.clause.end, 0)[: 4 if line.is_fragment else 3]
        if not line.is_fragment or (line.clause.role == "heading" and distinctive(line.clause.text)):
            break
    plan = next(filter(None, map(named_plan, filter(None, names[:4]))), None)
    headings = map(distinctive, reversed(first.start.clause.section.split("\n")))
    return [plan, *names[:4], *first.hints, *names[4:], *headings]


def scheduled(tiers: Sequence[Tier]) -> list[Credit]:
    """The credits, each with its schedule's number and scope. A schedule that is printed twice is kept once."""
    if any(tier.credit.basis != "rate" for tier in tiers):
        # Beside tiers, `pro rata` says which fees they are a share of.
        tiers = [tier for tier in tiers if describe(tier.credit) != "1 times the downtime"]
    ladders = _ladders(tiers)
    said = [tuple(describe(tier.credit) for tier in ladder) for ladder in ladders]
    scopes = telling_apart([_names_for(ladder[0]) for ladder in ladders], said)
    distinct: dict[object, list[Credit]] = {}
    for number, (ladder, words, scope) in enumerate(zip(ladders, said, scopes, strict=True), 1):
        credits = [replace(tier.credit, schedule=number, scope=tier.label or scope) for tier in ladder]
        once = {(describe(credit), credit.scope): _closed(credit, credits[:50]) for credit in reversed(credits)}
        distinct.setdefault((words, *(credit.scope for credit in credits)), [*reversed(once.values())])
    return [credit for credits in distinct.values() for credit in credits]
