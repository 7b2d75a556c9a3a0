"""Pairs each promise of availability with the credits that back it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

from slabwork.stages.sla.agreement import Agreement
from slabwork.stages.sla.annotations import Commitment, Credit, CreditCap
from slabwork.stages.sla.tiers import LAST_DIGIT, describe, schedules

_FILLER = frozenset(
    {"a", "an", "the", "for", "of", "and", "or", "in", "on", "with", "to", "plan", "tier", "service", "customer", "sla"}
    | {"level", "edition", "package", "subscription", "credit", "uptime", "availability", "monthly", "percentage"}
)


@dataclass(frozen=True)
class Plan:
    name: str | None
    commitment: Commitment | None
    credits: tuple[Credit, ...]
    caps: tuple[CreditCap, ...] = ()
    """More than one where the document has several, and does not say which is this plan's."""

    @property
    def label(self) -> str:
        """What to call it, even where the document does not."""
        if self.name or self.commitment:
            return self.name or f"{self.commitment and self.commitment.value}%"
        return "the only plan"


def name_words(name: str | None) -> frozenset[str]:
    words = re.findall(r"\d+(?:\.\d+)?|\w+\+?", (name or "").casefold())
    return frozenset(word.removesuffix("s") if len(word) > 3 else word for word in words) - _FILLER


def _backed(schedule: Sequence[Credit], promises: Sequence[Commitment], *, alone: bool) -> list[Commitment]:
    """The promises that a schedule is for: by name, or else by where its first tier begins."""
    scope = name_words(schedule[0].scope)
    top = max((c.upper for c in schedule if c.basis != "downtime" and c.upper is not None and c.value), default=None)
    exact = [p for p in promises if p.value == top]
    near = [p for p in promises if top is not None and 0 < p.value - top <= LAST_DIGIT]
    by_edge = exact or [p for p in near if p.value == min(other.value for other in near)]
    named = [p for p in promises if scope and name_words(p.scope) == scope]
    related = [p for p in promises if scope and (own := name_words(p.scope)) and (own <= scope or scope <= own)]
    if named or related:
        return [p for p in named or related if p in by_edge] or named or by_edge or related
    if alone and not scope:
        return (
            [p for p in promises if top is None or p in by_edge or (p.scope and not by_edge)] or by_edge or [*promises]
        )
    return by_edge or (list(promises) if len({p.value for p in promises}) == 1 or top is None else [])


def plans_of(agreement: Agreement) -> list[Plan]:
    promises = [c for c in agreement.sound(Commitment) if c.metric == "availability"]
    groups, plans = schedules(agreement.sound(Credit)), []
    for schedule in groups:
        backed = _backed(schedule, promises, alone=len(groups) == 1)
        shared = len({name_words(promise.scope) for promise in backed}) > 1
        for promise in backed or (None,):
            own, its = schedule[0].scope, promise.scope if promise else None
            plans.append(Plan((its or own) if shared else (own or its), promise, tuple(schedule)))
    covered = {plan.commitment for plan in plans}
    values = {promise.value for promise in covered if promise}
    plans += [Plan(p.scope, p, ()) for p in promises if p not in covered and (p.scope or p.value not in values)]
    distinct = {
        (name_words(plan.name), plan.commitment and plan.commitment.value, *map(describe, plan.credits)): plan
        for plan in reversed(plans)
    }
    caps = agreement.sound(CreditCap)
    return [replace(plan, caps=_caps_for(plan, caps)) for plan in reversed(distinct.values())]


def _caps_for(plan: Plan, caps: Sequence[CreditCap]) -> tuple[CreditCap, ...]:
    named = [cap for cap in caps if cap.scope and name_words(cap.scope) <= name_words(plan.name)]
    return (max(named, key=lambda cap: len(name_words(cap.scope))),) if named else tuple(caps)


def plans_called(name: str, plans: Sequence[Plan]) -> list[Plan]:
    """The plans that a name may mean. Case, order, filler words and a slip of spelling do not matter."""
    if len(plans) == 1 and not re.search(r"(?i)\b(?:plan|tier)", plans[0].name or ""):
        return list(plans)
    if same := [plan for plan in plans if plan.label.casefold() == name.casefold()]:
        return same
    asked = name_words(name)

    def called(plan: Plan) -> list[frozenset[str]]:
        names = {
            plan.label,
            plan.commitment.scope if plan.commitment else None,
            *(credit.scope for credit in plan.credits),
        }
        respelt = [frozenset(_respelt(word, asked) for word in name_words(own)) for own in names]
        return [words for words in respelt if words]

    for fits in (frozenset.__eq__, frozenset.__le__):
        if found := [plan for plan in plans if asked and any(fits(asked, words) for words in called(plan))]:
            return found
    shared = [max((len(words) for words in called(plan) if words <= asked), default=0) for plan in plans]
    if any(shared):
        return [plan for plan, count in zip(plans, shared, strict=True) if count == max(shared)]
    quoting = [plan for plan in plans if asked and plan.commitment and asked <= name_words(plan.commitment.quote)]
    return quoting if len(quoting) < len(plans) else []


def _respelt(word: str, known: frozenset[str]) -> str:
    close = get_close_matches(word, [other for other in known if len(other) == len(word)], n=1, cutoff=0.85)
    return close[0] if close and word.isalpha() else word
