"""What changed between two versions. A fact that has only moved has not changed."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches

from slabwork.stages.sla import annotations as facts
from slabwork.stages.sla.agreement import Agreement, fact_record
from slabwork.stages.sla.annotations import Fact
from slabwork.stages.sla.tiers import describe
from slabwork.stages.sla.units import amount
from slabwork.stages.sla.vocabulary import KINDS, PROPERTIES, kind_of


@dataclass(frozen=True)
class Change:
    source: str
    old: Fact | None
    new: Fact | None

    @property
    def change(self) -> str:
        return "changed" if self.old and self.new else "added" if self.new else "removed"

    @property
    def what(self) -> str:
        fact = self.new or self.old
        assert fact is not None
        return summary(fact)[0]

    def to_json(self) -> dict[str, object]:
        sides = {"old": self.old, "new": self.new}
        records = {side: fact and {"summary": summary(fact)[1]} | fact_record(fact) for side, fact in sides.items()}
        return {"source": self.source, "change": self.change, "what": self.what, **records}


def summary(fact: Fact) -> tuple[str, str]:
    """What a fact is about, and what it says."""
    scope = f" ({named})" if (named := getattr(fact, "scope", None)) else ""
    match fact:
        case facts.Party():
            return fact.role, fact.name
        case facts.Definition():
            return f"definition of {fact.term}", fact.text or ""
        case facts.Commitment():
            return f"{fact.metric}{scope}", amount(fact.value, fact.unit) + f" a {fact.period}" * bool(fact.period)
        case facts.Credit():
            return f"credit{scope}", describe(fact)
        case facts.CreditCap():
            return "credit cap", amount(fact.value, fact.unit)
        case facts.ClaimWindow():
            return "claim window", amount(fact.value, fact.unit) + f" from the {fact.event}" * bool(fact.event)
        case facts.MinimumOutage():
            return "shortest outage", "more than " * (not fact.inclusive) + amount(fact.value, fact.unit)
        case facts.Measurement():
            return "measured by", fact.method
        case facts.Exclusion():
            return "exclusion", fact.text
    return type(fact).__name__, fact.quote


def _said(fact: Fact) -> Hashable:
    names = (name for name in PROPERTIES[kind_of(fact)] if name not in ("schedule", "rule", "predicate"))
    return kind_of(fact).__name__, *(getattr(fact, name) for name in names)


def _same_edge(fact: Fact) -> Hashable:
    edge = (fact.lower if fact.basis == "downtime" else fact.upper) if isinstance(fact, facts.Credit) else id(fact)
    return summary(fact)[0], edge


def _same_subject(fact: Fact) -> Hashable:
    return id(fact) if isinstance(fact, facts.Exclusion) else (summary(fact)[0], None)


def _same_pay(fact: Fact) -> Hashable:
    return (summary(fact)[0], fact.value) if isinstance(fact, facts.Credit) else _same_subject(fact)


def _pair(old: list[Fact], new: list[Fact], key: Callable[[Fact], Hashable]) -> list[tuple[Fact, Fact]]:
    """Takes the facts with equal keys out of both lists."""
    waiting = defaultdict(list)
    for fact in reversed(new):
        waiting[key(fact)].append(fact)
    pairs = [(fact, waiting[key(fact)].pop()) for fact in old if waiting[key(fact)]]
    taken = {id(fact) for pair in pairs for fact in pair}
    old[:], new[:] = ([fact for fact in side if id(fact) not in taken] for side in (old, new))
    return pairs


def diff(old: Agreement, new: Agreement) -> list[Change]:
    gone, come = list(old.facts), list(new.facts)
    _pair(gone, come, _said)
    pairs = _pair(gone, come, _same_edge) + _pair(gone, come, _same_pay)
    reworded = [fact.text for fact in come if isinstance(fact, facts.Exclusion)][:100]

    def same_exclusion(fact: Fact) -> Hashable:
        close = isinstance(fact, facts.Exclusion) and get_close_matches(fact.text, reworded, n=1, cutoff=0.7)
        return close[0] if close else id(fact)

    pairs += _pair(gone, come, same_exclusion)
    changes = [Change(new.source, *pair) for pair in pairs]
    changes += [Change(new.source, fact, None) for fact in gone] + [Change(new.source, None, fact) for fact in come]
    return sorted(changes, key=_place)


def _place(change: Change) -> tuple[bool, int, int]:
    fact = change.new or change.old
    assert fact is not None
    return isinstance(fact, facts.Definition), KINDS.index(kind_of(fact)), fact.begin


def diff_all(old: Iterable[Agreement], new: Iterable[Agreement]) -> list[Change]:
    """Pairs documents by source. One document on each side is a pair, whatever their names."""
    before, after = ({agreement.source: agreement for agreement in side} for side in (old, new))
    if len(before) == len(after) == 1:
        return diff(*before.values(), *after.values())
    pairs = ((before.get(s, Agreement(s, ())), after.get(s, Agreement(s, ()))) for s in sorted({*before, *after}))
    return [change for pair in pairs for change in diff(*pair)]
