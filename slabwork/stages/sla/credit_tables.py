"""Reads credit tiers out of a table, whichever way round it is."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from slabwork.stages.sla.awards import Award, award_in_words, award_of, prices_each_outage
from slabwork.stages.sla.bounds import LOWEST_AVAILABILITY, Band, as_availability, bands_in, bound_of, threshold
from slabwork.stages.sla.language import AVAILABILITY, CREDIT, DOWNTIME, FEE, OTHER_METRIC, SERVICE_LEVEL, rule
from slabwork.stages.sla.metrics import metric_in
from slabwork.stages.sla.passages import Grid, Passage, evidence
from slabwork.stages.sla.rates import rate_in, rate_in_row
from slabwork.stages.sla.schedules import Tier, tier_credit
from slabwork.stages.sla.scopes import distinctive, first_line

_PAYS = rule(rf"{CREDIT.pattern}|(?:%|percent(?:age)?|share|portion) of ~{FEE}|days (?:of service|added)|free days")
_MEASURES = rule(rf"(?:monthly |service |actual )*+(?:{AVAILABILITY.pattern})(?! credit)")
_UNIT = rule(
    r"(?P<percent>%|percent)|\b(?:(?P<minute>min(?:ute)?s)|(?P<hour>hours|hrs)|(?P<day>days?)|(?P<month>months))\b"
)
_BELOW = rule(r"(?:less|lower) than|below|under|<")
_FROM = rule(r"\b(?:from|min(?:imum)?|lower (?!than)|at least|greater|above)\b|[≥>]")
_ALLOWANCE = rule(r"allow|permit|equivalent|approx|target|commit|guarantee")
_STILL_DUE = rule(rf"{FEE} (?:payable|due)\b|you pay")
_LONGEST_BAND = 200


@dataclass
class _Row:
    bands: dict[int, Band] = field(default_factory=dict)
    awards: dict[int, Award] = field(default_factory=dict)
    labels: dict[int, Passage] = field(default_factory=dict)


def _unit_in(header: str) -> str:
    return (found.lastgroup or "") if (found := _UNIT.search(header)) else ""


def _is_about_another_metric(words: str) -> bool:
    other = OTHER_METRIC.search(words) or metric_in(words) == "other"
    return bool(other) and not (AVAILABILITY.search(words) or DOWNTIME.search(words))


def _band_in(cell: Passage, header: str) -> Band | None:
    up = bool(AVAILABILITY.search(header))
    down = not up and bool(DOWNTIME.search(header))
    unit = _unit_in(header) or ("percent" if up or (down and "%" in cell.words) else "")
    bands, free = bands_in(cell, unit)
    if bands:
        band = next((band for band in bands if band.basis == "availability"), bands[0])
        lost = down and band.basis == "availability" and band.highest <= LOWEST_AVAILABILITY
        return as_availability(band) if lost else band
    if not cell.is_fragment or not (lone := threshold(free[0], unit, least=0 if _FROM.search(header) else 80)):
        return None
    if lone.basis == "downtime":
        return lone if down and not _ALLOWANCE.search(header) else None
    if _BELOW.search(header):
        return replace(lone, lower=None, lower_inclusive=None, upper_inclusive="or equal" in header, explicit=True)
    titled = up or SERVICE_LEVEL.search(header) or _FROM.search(header) or header.strip() == "to"
    return lone if titled or 90 < lone.highest < 100 else None


def _award_in(cell: Passage, header: str, *, pays: bool) -> Award | None:
    if not cell.quantities or not (award := award_of(cell.quantities[0], _unit_in(header) if pays else "")):
        return award_in_words(cell) if len(cell.words) < 80 else None
    if award.unit == "percent" and 95 < award.value < 100:
        return None
    if award.unit == "percent" and not pays and _STILL_DUE.search(header):
        return replace(award, value=100 - award.value)
    if pays or (cell.about(CREDIT) and not cell.about(OTHER_METRIC)) or _PAYS.search(cell.words[:60]):
        return award
    measures = DOWNTIME.search(header) or OTHER_METRIC.search(header) or bound_of(cell, cell.quantities[0]).side
    return award if cell.is_fragment and not measures else None


def _read_row(grid: Grid, cells: dict[int, Passage]) -> _Row:
    row = _Row()
    for column, cell in sorted(cells.items()):
        if cells.get(column - 1) is cell:
            continue
        header = "" if cell in grid.headers.get(column, ()) else grid.header(column)
        pays = bool(_PAYS.search(header)) and not _MEASURES.match(header)
        band = _band_in(cell, header) if cell.quantities and len(cell.words) < _LONGEST_BAND else None
        # A header may name a credit, with cells below it that say when it is due.
        if band and (not pays or (band.explicit and band.basis == "availability" and 75 < band.highest < 100)):
            row.bands[column] = band
        elif award := _award_in(cell, header, pays=pays):
            row.awards[column] = award
        elif not pays and not any(quantity.unit for quantity in cell.quantities):
            row.labels[column] = cell
    _join_edges(grid, row)
    # A table may give the same tier twice, or a plan's promise beside it. The plainest statement is kept.
    best = max(map(_plainness, row.bands.values()), default=None)
    row.bands = {column: band for column, band in row.bands.items() if _plainness(band) == best}
    return row


def _plainness(band: Band) -> tuple[bool, bool]:
    return band.explicit, band.basis == "availability"


def _join_edges(grid: Grid, row: _Row) -> None:
    """Makes one band of two columns, such as `From` and `To`."""
    for column in sorted(row.bands):
        one, other = row.bands.get(column), row.bands.get(column + 1)
        if not one or not other or one.basis != other.basis:
            continue
        titles = [grid.header(column), grid.header(column + 1)]
        if any(_FROM.search(title) for title in titles) or titles[0] == titles[1] or not titles[1]:
            low, high = sorted((one, other), key=lambda band: band.highest)
            inside = high.upper is None or high.upper_inclusive
            row.bands[column] = Band(
                one.begin, other.end, one.basis, low.lower, high.highest, low.lower_inclusive, inside
            )
            del row.bands[column + 1]


def _pairs(row: _Row) -> Iterator[tuple[int, int, int | None]]:
    """The columns of each band and its award, and the one of them whose header names the plan."""
    bands, awards = sorted(row.bands), sorted(row.awards)
    if len(bands) == len(awards):
        yield from ((band, award, band if len(bands) > 1 else None) for band, award in zip(bands, awards, strict=True))
    elif len(bands) == 1:
        yield from ((bands[0], award, award) for award in awards)
    elif awards:
        yield from ((band, awards[0], band) for band in bands)


def _is_for_availability(grid: Grid, cells: dict[int, Passage], band: Band, at: int, paid: int) -> bool:
    if _is_about_another_metric(grid.header(at)):
        return False
    if band.basis == "availability":
        return band.highest >= 20
    first = grid.cells[0]
    down = DOWNTIME.search(grid.header(at)) or cells[at].about(DOWNTIME) or first.near(2, 4, DOWNTIME)
    pays = _PAYS.search(f"{grid.header(paid)} {cells[paid].words}") or first.near(1, 0, CREDIT)
    return bool(down and pays) and not _is_about_another_metric(first.heading.lower())


def _tiers(content: str, grid: Grid) -> Iterator[tuple[Tier, Band]]:
    names: list[str | None] = []
    above: Band | None = None
    for _, cells in sorted(grid.rows.items()):
        row = _read_row(grid, cells)
        if above and len(row.awards) == 1:
            ((paid, award),) = row.awards.items()
            step = cells[min(cells)]
            where = evidence(content, step.clause, cells[paid].clause)
            if further := rate_in_row(step, row.bands.get(min(cells)), award, above, where):
                yield Tier(further, ", ".join(filter(None, names)) or None, [None, None], grid.cells[0]), above
                continue
        labels = [label for column, label in row.labels.items() if column < max(row.bands, default=0)]
        if len(set(cells.values())) == 1 and row.labels:
            names = [first_line(label) for label in row.labels.values()]  # A row that titles those below it.
        elif labels:
            names = [first_line(label) for label in labels[:2]]  # A plan is often named in its first row alone.
        if labels and _is_about_another_metric(labels[0].words):
            continue
        for at, paid, naming in _pairs(row):
            band, award = row.bands[at], row.awards[paid]
            if not _is_for_availability(grid, cells, band, at, paid):
                continue
            where, above = evidence(content, cells[at].clause, cells[paid].clause), band
            credit = tier_credit(where, band, award, prices_each_outage(f"{grid.header(at)} {cells[at].words}"))
            if award.unit != "times" and (rate := rate_in(cells[paid], [band], cells[paid].quantities, where)):
                credit = rate[0]
            title = None if naming is None else distinctive(grid.title(naming))
            hints = [distinctive(grid.title(at)), distinctive(grid.title(paid))]
            yield Tier(credit, ", ".join(filter(None, [*names, title])) or None, hints, grid.cells[0]), band


def _below_promise(tier: Tier) -> Tier:
    """A plan's only figure is its promise, and the credit beside it is for anything less."""
    if tier.credit.basis != "availability":
        return tier
    return tier._replace(credit=replace(tier.credit, lower=None, lower_inclusive=None, upper_inclusive=False))


def _without_step_names(tiers: list[Tier]) -> list[Tier]:
    """Rows with a name each that together make one ladder, such as `Minor` and `Major`, are steps and not plans."""
    edges = {(tier.credit.lower, tier.credit.upper) for tier in tiers}
    ladder = len({tier.label for tier in tiers}) == len(tiers) == len(edges) > 1
    bounded = any(None not in pair and pair[0] != pair[1] for pair in edges)
    return [tier._replace(label=None) for tier in tiers] if ladder and bounded else tiers


def tiers_in_table(content: str, grid: Grid) -> list[Tier]:
    first = grid.cells[0]
    if not any(cell.quantities for cell in grid.cells):
        return []
    reach = min(len(grid.cells) - 1, 40)
    if first.near(2, reach, OTHER_METRIC) and not first.near(2, reach, AVAILABILITY, DOWNTIME):
        return []
    own = " ".join([first.clause.section.lower(), *(cell.words[:200] for cell in grid.cells[:40])])
    if not first.near(3, reach + 2, CREDIT) and not _PAYS.search(own):
        return []
    readings = [list(_tiers(content, grid))]
    if len(readings[0]) < 2 or not any(band.explicit for _, band in readings[0]):
        readings.append(list(_tiers(content, Grid(grid.cells, turned=True))))
    best = max(readings, key=lambda tiers: (sum(band.explicit for _, band in tiers), len(tiers)))
    rows = Counter(tier.label for tier, _ in best)
    return _without_step_names([_below_promise(t) if rows[t.label] == 1 and not b.explicit else t for t, b in best])
