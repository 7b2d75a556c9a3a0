"""Helpers that turn a few lines of an invented SLA into facts that are easy to compare."""

from textwrap import dedent

from slabwork.stages.sla import Commitment, Credit, Definition, extract_one, plans_of
from slabwork.stages.sla.tiers import describe, position

PROMISE = "# Service Level Agreement\n\nWe guarantee 99.9% uptime in each calendar month.\n\n"


def read(text, suffix=".md"):
    return extract_one(dedent(text).encode(), source=f"sla{suffix}")


def uptimes(agreement):
    return [(str(c.value), c.period) for c in agreement.stated(Commitment) if c.metric == "availability"]


def ladder(credits):
    """`10% if 99 <= a < 99.9; ...`, from the mildest tier to the worst."""
    ordered = sorted((c for c in credits if c.value), key=lambda c: (position(c)[1], position(c)[0]))
    ordered = ordered[::-1] if ordered and ordered[0].basis == "availability" else ordered
    return "; ".join(describe(c).replace("availability", "a").replace("minutes down", "m") for c in ordered)


def tiers(agreement):
    return ladder(agreement.stated(Credit))


def plans(agreement):
    return {p.name: (p.commitment and str(p.commitment.value), ladder(p.credits)) for p in plans_of(agreement)}


def terms(agreement):
    return {definition.term: definition.text for definition in agreement.stated(Definition)}
