"""Reads credit tiers out of a table, whichever way round it is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from slabwork.stages.sla.annotations import Credit
from slabwork.stages.sla.awards import Award, award_in_words, award_of, prices_each_outage, rate_in
from slabwork.stages.sla.bounds import LOWEST_AVAILABILITY, Band, as_availability, bands_in, bound_of, threshold
from slabwork.stages.sla.language import AVAILABILITY, CREDIT, DOWNTIME, EXAMPLE, FEE, OTHER_METRIC, SERVICE_LEVEL, rule
from slabwork.stages.sla.passages import Evidence, Grid, Passage, evidence, lead_in
from slabwork.stages.sla.scopes import distinctive

_PAYS = rule(rf"{CREDIT.pattern}|(?:%|percent(?:age)?|share|portion) of ~{FEE}|days (?:of service|added)|free days")
_HEADER_UNIT = rule(
    r"(?P<percent>%|percent)|\b(?:(?P<minute>min(?:ute)?s)|(?P<hour>hours|hrs)|(?P<day>days?)|(?P<month>months))\b"
)
_BELOW = rule(r"(?:less|lower) than|below|under|<")
_FROM = rule(r"\b(?:from|min(?:imum)?|lower|at least|greater|above)\b|[≥>]")
_ALLOWANCE = rule(r"allow|permit|equivalent|approx|target|commit|guarantee")


class Tier(NamedTuple):
    credit: Credit
    label: str | None
    """The plan that its own row, column or sentence names."""
    hints: Sequence[str | None]
    """Other names near it, for telling schedules apart."""
    first: int
    """The number of the first passage of its table or line."""
    in_table: bool = False


def tier_credit(where: Evidence, band: Band, award: Award, each: bool | None = None) -> Credit:
    edges = {name: getattr(band, name) for name in ("lower", "upper", "lower_inclusive", "upper_inclusive")}
    return Credit(
        **where,
        basis=band.basis,
        value=award.value,
        unit=award.unit,
        **edges,
        per_outage=each if band.basis == "downtime" else None,
    )


@dataclass
class _Row:
    bands: dict[int, Band] = field(default_factory=dict)
    awards: dict[int, Award] = field(default_factory=dict)
    labels: list[Passage] = field(default_factory=list)


def _unit_in(header: str) -> str:
    return (found.lastgroup or "") if (found := _HEADER_UNIT.search(header)) else ""


def _band_in(cell: Passage, header: str) -> tuple[Band | None, bool]:
    """A cell's band, and whether the cell has other figures."""
    lost = bool(DOWNTIME.search(header)) and not AVAILABILITY.search(header)
    unit = _unit_in(header) or ("percent" if AVAILABILITY.search(header) or (lost and "%" in cell.words) else "")
    bands, free = bands_in(cell, unit)
    if bands:
        band = next((band for band in bands if band.basis == "availability"), bands[0])
        if band.basis == "availability" and max(band.lower or 0, band.upper or 0) <= LOWEST_AVAILABILITY and lost:
            band = as_availability(band)
        return band, bool(free)
    lone = threshold(free[0], unit) if free and cell.is_fragment else None
    if not lone and free and free[0].unit == "percent" and _FROM.search(header):
        lone = Band(free[0].begin, free[0].end, "availability", free[0].value, free[0].value, True, True, False)
    if lone and lone.basis == "downtime":
        return (lone if lost and not _ALLOWANCE.search(header) else None), False
    if lone and _BELOW.search(header):
        return replace(
            lone,
            lower=None,
            lower_inclusive=None,
            upper_inclusive="or equal" in header,
            explicit=True,
        ), False
    named = (
        AVAILABILITY.search(header) or SERVICE_LEVEL.search(header) or _FROM.search(header) or header.strip() == "to"
    )
    return (lone if lone and (named or 90 < (lone.upper or 0) < 100) else None), False


def _read_row(grid: Grid, cells: dict[int, Passage]) -> _Row:
    row = _Row()
    for column, cell in sorted(cells.items()):
        if column - 1 in cells and cells[column - 1] is cell:
            continue
        header = "" if cell in grid.headers.get(column, ()) else grid.header(column)
        pays = bool(_PAYS.search(header)) and not AVAILABILITY.match(header.removeprefix("monthly "))
        band, _ = _band_in(cell, header) if cell.quantities and len(cell.words) < 200 else (None, False)
        if (
            band
            and pays
            and band.basis == "availability"
            and band.explicit
            and LOWEST_AVAILABILITY < (band.upper or 0) < 100
        ):
            pays = False  # The header names the credit, and the cells say when it is due.
        if band and not pays:
            row.bands[column] = band
        elif cell.quantities and (award := award_of(cell.quantities[0], _unit_in(header) if pays else "")):
            if (
                pays
                or _PAYS.search(cell.words)
                or (
                    cell.is_fragment
                    and not DOWNTIME.search(header)
                    and not OTHER_METRIC.search(header)
                    and not bound_of(cell, cell.quantities[0]).side
                )
            ):
                row.awards[column] = award
        elif len(cell.words) < 80 and (award := award_in_words(cell)):
            row.awards[column] = award
        elif not pays and not any(quantity.unit for quantity in cell.quantities):
            row.labels.append(cell)
    if any(band.basis == "availability" and band.explicit for band in row.bands.values()) or (
        len({b.basis for b in row.bands.values()}) > 1 and not any(b.explicit for b in row.bands.values())
    ):
        row.bands = {column: band for column, band in row.bands.items() if band.basis == "availability"}
    _join_edges(grid, row)
    if any(band.explicit for band in row.bands.values()):
        row.bands = {column: band for column, band in row.bands.items() if band.explicit}
    return row


def _join_edges(grid: Grid, row: _Row) -> None:
    """Makes one band of two columns, such as `From` and `To`."""
    for column in sorted(row.bands):
        one, other = row.bands.get(column), row.bands.get(column + 1)
        if not one or not other or one.basis != other.basis:
            continue
        titles = [grid.header(column), grid.header(column + 1)]
        if any(_FROM.search(title) for title in titles) or titles[0] == titles[1] or not titles[1]:
            low, high = sorted((one, other), key=lambda band: band.lower if band.lower is not None else band.upper or 0)
            upper, inside = (high.lower, True) if high.upper is None else (high.upper, high.upper_inclusive)
            row.bands[column] = Band(one.begin, other.end, one.basis, low.lower, upper, low.lower_inclusive, inside)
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


def _tiers(content: str, grid: Grid, about: str, lead: str) -> list[tuple[Tier, bool]]:
    found, first, banner = [], grid.cells[0].number, None
    above: list[str | None] = []
    for _, cells in sorted(grid.rows.items()):
        row = _read_row(grid, cells)
        if len(set(cells.values())) == 1 and row.labels:
            banner = distinctive(row.labels[0].clause.text)
        names = [
            distinctive(label.clause.text)
            for label in row.labels
            if label.clause.begin < max((b.begin for b in row.bands.values()), default=0)
        ]
        if row.bands:
            names = above = names or above  # A plan is often named in its first row alone.
        if any(OTHER_METRIC.search(label.words) and not AVAILABILITY.search(label.words) for label in row.labels[:1]):
            continue
        for at, paid, naming in _pairs(row):
            band, award, header = row.bands[at], row.awards[paid], grid.header(at)
            if OTHER_METRIC.search(header) and not (AVAILABILITY.search(header) or DOWNTIME.search(header)):
                continue
            if band.basis == "downtime" and not (
                DOWNTIME.search(f"{header} {cells[at].words} {about}")
                and _PAYS.search(f"{grid.header(paid)} {cells[paid].words} {lead}")
            ):
                continue
            if band.basis == "availability" and max(band.lower or 0, band.upper or 0) < 20:
                continue
            where = evidence(content, cells[at].clause, cells[paid].clause)
            credit = tier_credit(where, band, award, prices_each_outage(f"{header} {cells[at].words}"))
            if award.unit != "times" and (rate := rate_in(cells[paid], [band], cells[paid].quantities, where)):
                credit = rate[0]
            title = None if naming is None else distinctive(grid.title(naming))
            label = ", ".join(filter(None, [*names[:2], title])) or banner
            hints = [distinctive(grid.title(at)), distinctive(grid.title(paid))]
            found.append((Tier(credit, label, hints, first, in_table=True), band.explicit))
    return found


def tiers_in_table(content: str, passages: Sequence[Passage], grid: Grid) -> list[Tier]:
    intro = lead_in(passages, grid.cells[0], 2)
    about = " ".join([grid.cells[0].clause.section.lower(), intro, *(cell.words for cell in grid.cells[:40])])
    nearest = lead_in(passages, grid.cells[0], 1)
    if (
        not any(cell.quantities for cell in grid.cells)
        or not _PAYS.search(about)
        or EXAMPLE.search(nearest)
        or "example" in grid.cells[0].heading.lower()
    ):
        return []
    if OTHER_METRIC.search(about) and not (AVAILABILITY.search(about) or DOWNTIME.search(about)):
        return []
    readings = [_tiers(content, grid, about, nearest)]
    if sum(explicit for _, explicit in readings[0]) < 2:
        readings.append(_tiers(content, Grid(grid.cells, turned=True), about, nearest))
    best = max(readings, key=lambda tiers: (sum(explicit for _, explicit in tiers), len(tiers)))
    return _without_step_names([tier for tier, _ in best])


def _without_step_names(tiers: list[Tier]) -> list[Tier]:
    """Rows with a name each that together make one ladder, such as `Minor` and `Major`, are steps and not plans."""
    paid = [tier.credit for tier in tiers]
    ladder = len({tier.label for tier in tiers}) == len(tiers) == len({(c.lower, c.upper) for c in paid}) > 1
    bounded = sum(c.lower is not None and c.upper is not None and c.lower != c.upper for c in paid)
    return [tier._replace(label=None) for tier in tiers] if ladder and bounded else tiers
