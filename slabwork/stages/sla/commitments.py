"""Finds what a provider promises: availability, and other metrics."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from slabwork.dsl import Annotator, Settings
from slabwork.slabs import Slab
from slabwork.stages.sla.annotations import Clause, Commitment, Quantity
from slabwork.stages.sla.bounds import bound_of
from slabwork.stages.sla.language import CREDIT, DOWNTIME, OTHER_METRIC, SERVICE_LEVEL, opens_as_sla, rule
from slabwork.stages.sla.measuring_period import period_in, usual_period
from slabwork.stages.sla.metrics import (
    PROMISING,
    SHARES,
    candidate_figures,
    has_tier,
    is_high,
    metric_in,
    metric_of,
    severity_in,
    suits,
)
from slabwork.stages.sla.passages import Evidence, Grid, Passage, evidence, grids_of, passages_of
from slabwork.stages.sla.scopes import distinctive, first_line, named_plan, phrases_near, telling_apart

_CONDITIONAL = rule(r"\b(?:if|should(?! (?:not|be))|when|where|in (?:the )?(?:event|case)|unless)\b")
_MISSED = rule(
    r"(?:fail\w*+ to|not|unable to) (?:meet|achieve|reach|maintain|provide|deliver|attain) (?:[\w'-]++ ){0,8}?$"
)
_CALLED_A_PROMISE = rule(r" ~(?:guarantee|commitment|target|sla\b|slo\b|service level)")
_WITHIN = rule(r"(?:within|\bin|of|is|be|:|-|under|than|exceed|below|[<≤=]) $")
_SUPPORT = rule(r"support|ticket|severity|priority|incident|\bp[0-4]\b|\bsev\b|critical|urgent|issue|inquir|enquir")
_OF_THE_TIME = rule(r" of (?:the )?time")


class _Found(NamedTuple):
    commitment: Commitment
    names: Sequence[str | None]
    """What its plan may be called. The first is sure; the others are used only to tell promises apart."""


def _commitment(where: Evidence, metric: str, quantity: Quantity, words: str, near: int = 0) -> Commitment:
    period = period_in(words, near) if metric in SHARES else None
    return Commitment(**where, metric=metric, value=quantity.value, unit=quantity.unit, period=period)


def _has_low_percent(passage: Passage) -> bool:
    return any(q.unit == "percent" and q.value and not is_high(q) for q in passage.quantities)


def _introduced_metric(passage: Passage) -> str | None:
    """The metric of a line in a list, from the sentence that opens the list."""
    earlier = passage.around(12)[:-1]
    start = max((n for n, other in enumerate(earlier) if not other.is_fragment), default=0)
    return metric_in(passage.lead_in(len(earlier) - start), last=True)


def _unnamed_metric(passage: Passage, quantity: Quantity) -> str | None:
    if quantity.unit != "percent" or quantity.value < 90:
        return _introduced_metric(passage) if passage.is_fragment and severity_in(passage) else None
    if passage.about(SERVICE_LEVEL) or passage.after(_OF_THE_TIME, quantity.end):
        return "availability" if quantity.value < 100 or not passage.about(CREDIT) else None
    lines = [other for other in passage.around(2, 1) if other.is_fragment]
    if passage.is_fragment and not any(_has_low_percent(line) or has_tier(line) for line in lines):
        return _introduced_metric(passage)
    # `We guarantee 99.9%.`, under a heading that says of what.
    return metric_in(passage.heading.lower()) if quantity.value < 100 and PROMISING.search(passage.words) else None


def _promises_availability(passage: Passage, quantity: Quantity) -> bool:
    """As against naming a level in a sum, a condition or a line of credits."""
    words, side = passage.words, bound_of(passage, quantity).side
    if passage.before(_MISSED, quantity.begin, 100):
        return "terminat" not in words
    if "=" in words and ("/" in words or "×" in words):
        return False
    if (passage.is_fragment and _has_low_percent(passage)) or (quantity.value == 100 and not passage.is_fragment):
        return bool(PROMISING.search(words))
    if not (condition := passage.before(_CONDITIONAL, quantity.begin, 140)):
        return True
    if "," in passage.between(passage.clause.begin + condition.end(), quantity.begin) and not passage.about(CREDIT):
        return True
    return not side and bool(
        passage.before(PROMISING, quantity.begin, 40) or passage.after(_CALLED_A_PROMISE, quantity.end)
    )


def _promises_other(passage: Passage, quantity: Quantity, metric: str) -> bool:
    if passage.about(CREDIT) and metric not in ("latency", "packet loss", "jitter"):
        return False
    if metric in ("support response", "resolution") and not _SUPPORT.search(f"{passage.lead_in(0)} {passage.words}"):
        return False
    side = bound_of(passage, quantity).side
    if metric == "durability" or side in ("lt", "le"):
        return True
    return not side and bool(passage.before(_WITHIN, quantity.begin, 12))


def _in_prose(content: str, passage: Passage) -> Iterator[_Found]:
    if not (passage.about(OTHER_METRIC) or any(map(is_high, passage.quantities)) or passage.is_fragment):
        return
    since, where = passage.clause.begin, evidence(content, passage.clause)
    for quantity in candidate_figures(passage):
        metric = metric_of(passage, quantity) or _unnamed_metric(passage, quantity)
        if metric is None or not suits(metric, quantity):
            continue
        if metric != "availability":
            if _promises_other(passage, quantity, metric):
                scope = severity_in(passage) or named_plan(passage.clause.text)
                yield _Found(_commitment(where, metric, quantity, passage.words), [scope])
        elif _promises_availability(passage, quantity):
            above = passage.previous if passage.is_fragment else None
            label = distinctive(above.clause.text) if above and above.is_fragment and not above.quantities else None
            names = [*phrases_near(passage, quantity.begin, quantity.end, since), label]
            names.insert(2, distinctive(passage.heading))
            yield _Found(_commitment(where, metric, quantity, passage.words, quantity.begin - where["begin"]), names)
            since = quantity.end


class _Table:
    """Reads each cell by its column's header and its row's labels."""

    def __init__(self, content: str, grid: Grid) -> None:
        self.content, self.grid = content, grid
        self.tiered = any(map(has_tier, grid.cells))
        self.paying = {column for column in grid.headers if CREDIT.search(grid.header(column))}

    def promises(self) -> Iterator[_Found]:
        for cell in self.grid.cells:
            if any(quantity.unit for quantity in cell.quantities) and cell.clause.column not in self.paying:
                yield from self._in_cell(cell) if cell.is_fragment else _in_prose(self.content, cell)

    def _in_cell(self, cell: Passage) -> Iterator[_Found]:
        column, row = cell.clause.column, sorted(self.grid.rows[cell.clause.row].items())
        labels = [other for at, other in row if at < column and not any(q.unit for q in other.quantities[:1])]
        header = "" if cell in self.grid.headers.get(column, ()) else self.grid.header(column)
        label = " ".join(other.words[:120] for other in labels)
        if CREDIT.search(label) or (DOWNTIME.search(header) and not metric_in(header)):
            return
        for quantity in candidate_figures(cell):
            metric = next((m for m in self._metrics(cell, quantity, header, label) if suits(m, quantity)), None)
            if metric is None or (metric == "availability" and not self._is_promise(cell, header, labels)):
                continue
            names = [first_line(other) for other in labels[:2]]
            if metric != "availability" and labels:
                names = [severity_in(labels[0]) or names[0]]
            if header and (metric == "availability" or not metric_in(header)):
                names.append(distinctive(self.grid.title(column)))
            scope = ", ".join(filter(None, names)) or named_plan(cell.heading)
            where = evidence(self.content, *(other.clause for other in labels[:1]), cell.clause)
            yield _Found(
                _commitment(where, metric, quantity, f"{cell.words} {header} {label}"),
                [scope, distinctive(cell.heading)],
            )
            if metric != "availability":
                return

    def _metrics(self, cell: Passage, quantity: Quantity, header: str, label: str) -> list[str | None]:
        """What a figure may measure, the likeliest first."""
        by_label, named = metric_in(label), f"{header} {label}"
        if by_label not in (None, "availability") and quantity.unit == "percent":
            return [by_label]
        if any(metrics := [metric_of(cell, quantity), metric_in(header), by_label]):
            return metrics
        if quantity.value >= 90 and (SERVICE_LEVEL.search(named) or PROMISING.search(named)):
            return ["availability"]
        if self.paying or DOWNTIME.search(named):
            return []
        return [metric_in(self.grid.header(0)), metric_in(self.grid.cells[0].lead_in(2), last=True)]

    def _is_promise(self, cell: Passage, header: str, labels: Sequence[Passage]) -> bool:
        """In a table of credits, a lone figure is a threshold, unless it is called a promise or is a plan's."""
        if not (self.tiered or self.paying) or any(PROMISING.search(label.words) for label in labels):
            return True
        if labels:
            titled = SERVICE_LEVEL.search(header) or PROMISING.search(header)
            return bool(titled or (not self.tiered and first_line(labels[0])))
        paid = any(other.quantities for other in cell.row if other.clause.column in self.paying)
        return bool(PROMISING.search(header)) and (not paid or any(map(has_tier, cell.row)))


def _distinct(commitments: Sequence[Commitment]) -> list[Commitment]:
    """Each promise once. One that is repeated without its plan is the same promise."""
    scoped = {(c.metric, c.value) for c in commitments if c.scope}
    kept: dict[tuple[object, ...], Commitment] = {}
    for c in commitments:
        if c.scope or (c.metric, c.value) not in scoped:
            kept.setdefault((c.metric, c.value, c.unit, (c.scope or "").lower()), c)
    return list(kept.values())


class FindCommitments(Settings, Annotator[Slab[str, Clause, Quantity], Slab[str, Commitment]], frozen=True):
    """Marks promised levels, each with its period and its plan."""

    def annotate(self, slab: Slab[str, Clause, Quantity]) -> Slab[str, Commitment]:
        passages, content = passages_of(slab), slab.content
        found = [f for p in passages if p.quantities and p.clause.role != "cell" for f in _in_prose(content, p)]
        found += [f for grid in grids_of(passages) for f in _Table(content, grid).promises()]
        uptimes = [(c, names) for c, names in found if c.metric == "availability"]
        scopes = telling_apart([names for _, names in uptimes], [c.value for c, _ in uptimes])
        periods = {c.value: c.period for c, _ in reversed(uptimes) if c.period}
        usual = usual_period(passages) if any(c.value not in periods for c, _ in uptimes) else None
        commitments = [
            replace(c, scope=scope, period=c.period or periods.get(c.value, usual))
            for (c, _), scope in zip(uptimes, scopes, strict=True)
        ]
        # Any contract sets times to answer. They are service levels only in a document that is about those.
        if uptimes or opens_as_sla(content):
            commitments += [replace(c, scope=names[0]) for c, names in found if c.metric != "availability"]
        return slab.put(Commitment, _distinct(commitments))
