"""Finds credits, and the promises that show only in them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from slabwork.dsl import Annotator, Settings
from slabwork.slabs import Slab
from slabwork.stages.sla.annotations import Clause, Commitment, Credit, Quantity
from slabwork.stages.sla.bounds import LOWEST_AVAILABILITY, bands_in
from slabwork.stages.sla.credit_prose import ProseReader
from slabwork.stages.sla.credit_tables import tiers_in_table
from slabwork.stages.sla.language import AVAILABILITY, CREDIT, opens_as_sla, rule
from slabwork.stages.sla.measuring_period import usual_period
from slabwork.stages.sla.passages import Evidence, Passage, evidence, grids_of, passages_of
from slabwork.stages.sla.schedules import Tier, scheduled
from slabwork.stages.sla.tiers import LAST_DIGIT, schedules

_Level = tuple[Evidence, Decimal, str | None]
_BELOW_PROMISE = rule(r"(?:below|under|less than|lower than|<) (?:the )?~(?:sla\b|slo\b|commit|target|guarantee|level)")


def _tiers(content: str, passages: Sequence[Passage], promised: Sequence[Decimal]) -> list[Tier]:
    tiers = [tier for grid in grids_of(passages) for tier in tiers_in_table(content, grid)]
    read, prose = {tier.start.clause.block for tier in tiers}, ProseReader(content, promised)
    for passage in passages:
        if passage.clause.role == "cell":
            prose.end_run()
        if passage.clause.role != "cell" or passage.clause.block not in read:
            prose.read(passage)
    prose.end_run()
    return tiers + prose.tiers


def _up_to_promises(credits: Sequence[Credit], promises: Sequence[Commitment]) -> Iterator[Credit]:
    """Gives `below the commitment but at least 99%` its upper edge. Each plan's promise makes a schedule."""
    for schedule in schedules(credits):
        relative = [
            c for c in schedule if c.basis == "availability" and not c.upper and _BELOW_PROMISE.search(c.quote.lower())
        ]
        scope, levels = schedule[0].scope, {promise.value for promise in promises}
        own = promises[:1] if len(levels) == 1 else [p for p in promises if p.scope and scope in (None, p.scope)]
        if not (relative and own):
            yield from schedule
            continue
        for promise in own:
            for credit in schedule:
                closed = replace(credit, upper=promise.value, upper_inclusive=False) if credit in relative else credit
                yield replace(closed, scope=promise.scope) if len(levels) > 1 else closed


def _top_edges(content: str, credits: Sequence[Credit], promised: Sequence[Decimal]) -> Iterator[_Level]:
    """The level at which each schedule stops paying, where no promise says so."""
    groups = schedules(credits)
    for schedule in groups:
        paying = [(c.upper, c) for c in schedule if c.basis != "downtime" and c.upper is not None and c.value]
        if not paying:
            continue
        edge, top = max(paying, key=lambda pair: pair[0])
        unpaid = [(c.lower, c) for c in schedule if not c.value and c.lower is not None and c.lower >= edge]
        level, source = min(unpaid, key=lambda pair: pair[0], default=(edge, top))
        slack = LAST_DIGIT if top.upper_inclusive else 0
        if level in promised or any(0 <= own - edge <= slack for own in promised):
            continue
        for_another_plan = len(groups) > 1 and (top.scope or len(paying) > 1) and (unpaid or not top.upper_inclusive)
        if not promised or for_another_plan:
            yield evidence(content, source), level, top.scope


def _trigger(content: str, passages: Sequence[Passage]) -> Iterator[_Level]:
    """The level below which a credit of unstated size is due."""
    for passage in passages:
        for band in bands_in(passage)[0] if passage.about(AVAILABILITY) and passage.near(0, 1, CREDIT) else ():
            if band.basis == "availability" and band.upper and band.upper > LOWEST_AVAILABILITY:
                yield evidence(content, passage.clause), band.upper, None
                return


class FindCredits(Settings, Annotator[Slab[str, Clause, Quantity, Commitment], Slab[str, Credit]], frozen=True):
    """Marks credit tiers and rates. A promise that shows only as a table's top edge is added to the commitments."""

    def annotate(self, slab: Slab[str, Clause, Quantity, Commitment]) -> Slab[str, Credit]:
        passages, content = passages_of(slab), slab.content
        promised = list(dict.fromkeys(c.value for c in slab[Commitment] if c.metric == "availability"))[:20]
        tiers = _tiers(content, passages, promised)
        # Other contracts have refunds too. With no word of service levels, they are not these.
        is_sla = promised or opens_as_sla(content) or any(tier.credit.basis == "availability" for tier in tiers)
        promises = [c for c in slab[Commitment] if c.metric == "availability"][:20]
        credits = list(_up_to_promises(scheduled(tiers), promises)) if is_sla else []
        levels = list(_top_edges(content, credits, promised)) or ([] if promised else list(_trigger(content, passages)))
        period = usual_period(passages) if levels else None
        implied = [
            Commitment(**where, metric="availability", value=level, unit="percent", period=period, scope=scope)
            for where, level, scope in levels
        ]
        return slab.add(Commitment, implied).put(Credit, credits)
