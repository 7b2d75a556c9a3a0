"""Comparisons around quantities, and the bands that they make: `at least 99% but below 99.9%`."""

from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from slabwork.stages.sla.annotations import Quantity
from slabwork.stages.sla.language import rule
from slabwork.stages.sla.passages import Passage
from slabwork.stages.sla.units import minutes

_LESS = r"(?:(?:less|lower|fewer|shorter|worse|smaller)(?: th[ae]n)?|below|under|beneath)"
_MORE = (
    r"(?:(?:more|greater|higher|longer|better|larger)(?: th[ae]n)?|above|over|exceed(?:s|ing|ed)?|in excess of|beyond)"
)
_EQUAL = r"(?:equals?(?: to)?|at|is|meets?)"
_BEFORE = rule(
    r"(?:\b(?P<not>not|no|never|cannot) (?:to )?(?:be |fall |drop |go |last )?)?(?:"
    rf"(?P<le><=|=<|≤|< (?:or|/) =|\b(?:{_LESS},? or {_EQUAL}|{_EQUAL},? or (?:is )?{_LESS}|at most"
    rf"|up to(?: and including)?|max(?:imum|\.)?(?: of)?))"
    rf"|(?P<ge>>=|=>|≥|> (?:or|/) =|\b(?:{_MORE},? or {_EQUAL}|{_EQUAL},? or (?:is )?{_MORE}|min(?:imum|\.)?(?: of)?)"
    rf"|at least)"
    rf"|(?P<lt><|\b{_LESS}|\b(?:up )?to,? \(?but (?:not including|excluding)\)?,?|\bshort of)"
    rf"|(?P<gt>>|\b{_MORE}))"
    r" (?:an? (?:total|cumulative) (?:of )?|(?:the|our|its) (?:guaranteed |committed |promised )?)?$"
)
_AFTER = rule(
    rf" (?:uptime |availability )?(?:(?P<ge>\+|\(?(?:or|and|&) (?:{_MORE}|up))|(?P<le>\(?(?:or|and|&) {_LESS}))"
    r"(?![a-z]| (?:th[ae]n|or)\b)| (?P<turned>[<>]=?|[≤≥])(?= [a-z][a-z\s%]{0,40}+(?:[<>≤≥]|$))"
)
_NEXT_EDGE = rule(r" ([5-9]\d(?:\.\d++)?) %")
_TURNED = {"<": "gt", "<=": "ge", "≤": "ge", ">": "lt", ">=": "le", "≥": "le"}
_OPPOSITE = {"lt": "ge", "le": "gt", "gt": "le", "ge": "lt"}
_LINK = rule(
    r" (?:\((?:in|ex)clu\w++\)|(?:in|ex)clusive|uptime|availability)? [,(]? "
    r"(?P<link>and|but|yet|&|(?:up |down )?to|through|thru|until|till|-{1,2}|\x7e|\.{2,3}|…)? "
    r"(?:is|was|still|remains?|stays?)? "
)
_VARIABLE = rule(r"[a-z\s%]{1,45}")
_BETWEEN = rule(r"\bbetween $")
_EXCLUDED = rule(r" \(?(?:exclu(?:sive|ded)|not inclu)")
_INTERVALS = {"[,)": ("ge", "lt"), "(,]": ("gt", "le"), "[,]": ("ge", "le")}
_CLOCK = ("second", "minute", "hour", "day")
LOWEST_AVAILABILITY = 50


class Bound(NamedTuple):
    """A quantity with its comparison: `lt`, `le`, `gt`, `ge` or none."""

    quantity: Quantity
    side: str
    begin: int
    end: int


@dataclass(frozen=True)
class Band:
    begin: int
    end: int
    basis: str
    lower: Decimal | None = None
    upper: Decimal | None = None
    lower_inclusive: bool | None = None
    upper_inclusive: bool | None = None
    explicit: bool = True
    """False for a lone figure in a table, which is taken as a threshold."""

    @property
    def highest(self) -> Decimal:
        return max(self.lower or Decimal(0), self.upper or Decimal(0))


def bound_of(passage: Passage, quantity: Quantity, since: int = 0) -> Bound:
    """Words before `since` are taken already."""
    offset, begin, end, side = passage.clause.begin, quantity.begin, quantity.end, ""
    if found := passage.before(_BEFORE, begin, min(48, begin - since)):
        side, begin = found.lastgroup or "", offset + found.start()
        side = _OPPOSITE[side] if found["not"] else side
    elif "or more" in (own := passage.between(begin, end)) or "+" in own:
        side = "ge"
    found = passage.after(_AFTER, end)
    if found and (edge := _NEXT_EDGE.match(passage.words, found.end())) and "+" not in found[0]:
        # In `99% and below 99.9%`, the words belong to the second figure.
        found = None if (Decimal(edge[1]) > quantity.value) == (found.lastgroup == "le") else found
    if found and not (side and not found["turned"]):
        side, end = _TURNED.get(found["turned"], found.lastgroup or ""), offset + found.end()
    return Bound(quantity, side, begin, end)


def _measure(quantity: Quantity, unit: str) -> tuple[str, Decimal] | None:
    unit = quantity.unit or unit
    if unit in _CLOCK:
        return "downtime", minutes(quantity.value, unit)
    if unit == "percent" or (not unit and LOWEST_AVAILABILITY < quantity.value < 100 and quantity.value % 1):
        return "availability", quantity.value
    return None


def _link(passage: Passage, first: Bound, second: Bound) -> str | None:
    """The word that joins two bounds, which may be none. None if they are not worded as a pair."""
    gap = passage.between(first.end, second.begin)
    if not (linked := _LINK.fullmatch(gap)):
        around_a_name = first.side and second.side and first.end > first.quantity.end and _VARIABLE.fullmatch(gap)
        return "" if around_a_name else None
    link = linked["link"] or ""
    if first.side or second.side or passage.before(_BETWEEN, first.begin, 12):
        return link
    return None if link in ("", "and", "&", "but", "yet") else link


def _are_edges(low: Bound, high: Bound, link: str, unit: str, basis: str, lower: Decimal) -> bool:
    """Whether two linked figures are one band's edges, and not an edge beside a credit."""
    in_order = low.begin < high.begin
    if low.side and high.side:
        return True
    if basis == "downtime":
        return bool(link) and (in_order or bool(low.side))
    if not link:
        return not (low if in_order else high).side and not (lower % 5 == 0 and lower < 90)
    from_nothing = lower == 0 and link not in ("and", "but")
    return bool(low.side) or lower > LOWEST_AVAILABILITY or from_nothing or (in_order and bool(unit or not high.side))


def _range(passage: Passage, first: Bound, second: Bound, unit: str) -> Band | None:
    """Two neighbouring bounds as one band, if they are worded so."""
    marks = (first.begin - 1, first.begin), (first.end, second.begin), (second.end, second.end + 1)
    if sides := _INTERVALS.get("".join(passage.between(*mark).strip() for mark in marks)):
        first, second = first._replace(side=sides[0]), second._replace(side=sides[1])
    if (link := _link(passage, first, second)) is None:
        return None
    shared = second.quantity.unit or first.quantity.unit or unit
    one, other = _measure(first.quantity, shared), _measure(second.quantity, shared)
    if not one or not other or one[0] != other[0]:
        return None
    (low, lower), (high, upper) = sorted(((first, one[1]), (second, other[1])), key=lambda pair: pair[1])
    if low.side.startswith("l") or high.side.startswith("g"):
        if not (link and low.side[:1] + high.side[:1] == "lg" and lower > LOWEST_AVAILABILITY):
            return None
        # `below 99% but above 99.9%` is kept as it is written, for the assessor to report.
        low, lower, high, upper = high, upper, low, lower
    if not _are_edges(low, high, link, unit, one[0], lower):
        return None
    inside = [bound.side not in ("lt", "gt") and not passage.after(_EXCLUDED, bound.end) for bound in (low, high)]
    return Band(first.begin, second.end, one[0], lower, upper, *inside)


def _half_open(bound: Bound, unit: str) -> Band | None:
    if not bound.side or not (measure := _measure(bound.quantity, unit)):
        return None
    (basis, value), inclusive = measure, bound.side[1] == "e"
    if bound.side[0] == "g":
        return Band(bound.begin, bound.end, basis, lower=value, lower_inclusive=inclusive)
    return Band(bound.begin, bound.end, basis, upper=value, upper_inclusive=inclusive)


def bands_in(passage: Passage, unit: str = "") -> tuple[list[Band], list[Quantity]]:
    """A passage's bands, and the quantities that are in none. `unit` is that of bare numbers, as a header gives it."""
    bounds: list[Bound] = []
    for quantity in passage.quantities:
        bounds.append(bound_of(passage, quantity, bounds[-1].end if bounds else 0))
    bands, free, at = [], [], 0
    while at < len(bounds):
        if at + 1 < len(bounds) and (band := _range(passage, bounds[at], bounds[at + 1], unit)):
            bands.append(band)
            at += 1
        elif band := _half_open(bounds[at], unit):
            bands.append(band)
        else:
            free.append(bounds[at].quantity)
        at += 1
    return bands, free


def threshold(quantity: Quantity, unit: str = "", *, least: int = 80) -> Band | None:
    """A lone figure as a band: availability down to it, or downtime from it."""
    match _measure(quantity, unit):
        case ("availability", value) if least <= value <= 100:
            return Band(quantity.begin, quantity.end, "availability", value, value, True, True, explicit=False)
        case ("downtime", value):
            return Band(quantity.begin, quantity.end, "downtime", value, None, True, None, explicit=False)
    return None


def as_availability(band: Band) -> Band:
    """A band of downtime in percent, turned over."""
    lower, upper = (None if edge is None else 100 - edge for edge in (band.upper, band.lower))
    return Band(band.begin, band.end, band.basis, lower, upper, band.upper_inclusive, band.lower_inclusive)
