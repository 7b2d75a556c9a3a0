"""Finds the cap, the claim window, the shortest outage that counts, and how availability is measured."""

from collections.abc import Iterable
from typing import TypeVar

from slabwork.dsl import Annotator, Settings
from slabwork.slabs import Slab
from slabwork.stages.sla.annotations import Clause, Commitment, Condition, Credit, Quantity
from slabwork.stages.sla.caps import caps
from slabwork.stages.sla.claims import claim_windows
from slabwork.stages.sla.counting import measurements, minimum_outages
from slabwork.stages.sla.language import opens_as_sla
from slabwork.stages.sla.passages import passages_of

C = TypeVar("C", bound=Condition)
_TOO_DOUBTFUL = 5


def _plainest(candidates: Iterable[tuple[int, C]]) -> list[C]:
    found = list(candidates)
    least = min((doubt for doubt, _ in found), default=_TOO_DOUBTFUL)
    return [condition for doubt, condition in found if doubt == least < _TOO_DOUBTFUL]


class FindConditions(
    Settings, Annotator[Slab[str, Clause, Quantity, Commitment, Credit], Slab[str, Condition]], frozen=True
):
    """Marks the first of the clauses that state a condition most plainly. Caps that differ are all kept."""

    def annotate(self, slab: Slab[str, Clause, Quantity, Commitment, Credit]) -> Slab[str, Condition]:
        content, credits = slab.content, list(slab[Credit])
        anchors = sorted([*slab[Commitment].begins.tolist(), *(credit.begin for credit in credits)])
        passages = passages_of(slab) if anchors or opens_as_sla(content) else []
        nearby = 5000 if opens_as_sla(content) else 1500 if credits else 0
        steps = {edge for credit in credits if credit.basis == "downtime" for edge in (credit.lower, credit.upper)}
        steps |= {credit.after_minutes for credit in credits}
        limits = _plainest(cap for passage in passages for cap in caps(content, passage))
        found: list[Condition] = [*{(cap.value, cap.unit): cap for cap in reversed(limits)}.values()]
        found += _plainest(one for passage in passages for one in claim_windows(content, passage, anchors, nearby))[:1]
        found += _plainest(one for passage in passages for one in minimum_outages(content, passage, steps))[:1]
        found += _plainest(one for passage in passages for one in measurements(content, passage))[:1]
        return slab.put(Condition, found)
