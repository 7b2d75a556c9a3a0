"""Credits at a rate: so much for each hour down, or a multiple of the downtime."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from slabwork.stages.sla.annotations import Credit, Quantity
from slabwork.stages.sla.awards import Award, award_of, awards_in, prices_each_outage
from slabwork.stages.sla.bounds import LOWEST_AVAILABILITY, Band
from slabwork.stages.sla.language import DOWNTIME, rule
from slabwork.stages.sla.passages import Evidence, Passage
from slabwork.stages.sla.schedules import tier_credit
from slabwork.stages.sla.units import minutes

_PER_WORDS = (
    r"\b(?:for (?:each|every|any)|per|every|each)\b (?:(?:an?|one|additional|further|subsequent|full|whole|complete"
    r"|completed|started|commenced|begun|cumulative|consecutive|continuous|entire|partial|or|such|period of|block of"
    r"|increment of|interval of),? ){0,4}"
)
_PER = rule(_PER_WORDS)
_BARE_STEP = rule(r"(?:(?P<half>half)-? (?:an )?)?(?P<unit>minute|hour|day)\b|(?P<point>percent(?:age point)?)")
_PART = rule(
    r"(?:\bor|and) (?:any )?(?:a )?(?:part|fraction|portion)|\b(?:partial|started|commenced|begun)\b|rounded up"
)
_FULL = rule(r"\b(?:full|whole|complete|completed|entire)\b")
_PAST_PROMISE = rule(
    r"\b(?:beyond|in excess of|exceeding|exceeds?|above|over|below|under|short of|outside|past|more than) (?:the|our"
    r"|its|that|this|what) (?:[\d.]++ % )?~(?:allow|permit|guarantee|commit|sla\b|slo\b|threshold|target"
    r"|service level|uptime"
    r"|availability|promise|agreed)|excess (?:down|unavail|outage)"
)
_PAST = rule(r"\b(?:beyond|in excess of|after|above|past|following) (?:the |an? )?(?:first |initial )?$")
_FIRST = rule(r"(?:first|initial) $")
_FOR_THE_FIRST = rule(r"[^,;]{0,60}?\bfor the (?:first|initial) (?:full )?")
_FIRST_UNIT = rule(r"\b(?:first|initial) (?:full )?(?P<unit>hour|day)\b")
_PAST_A_SHARE = rule(r"(?:exceeds?|more than|below|less than) [\d.]++ %")
_EACH_BAD_DAY = rule(r"(?:each|every|any) (?:calendar )?day (?:(?:in|on|during) which|that|when|with)\b")
_MULTIPLE_OF = rule(rf" [^.;]{{0,200}}?(?:{DOWNTIME.pattern}|affected|impacted|hourly|lost|duration)")
_PRO_RATA = rule(
    r"in proportion to ~(?:down|outage|unavail)|\blost time\b[^.]{0,60}\brate\b"
    r"|(?:pro-? rata|pro-?rated|proportional)[^.;]{0,80}(?:for|to|of) (?:the )?~(?:down-? time|outage|unavailab)"
    r"|(?:equal|equivalent) to the (?:\w++ )?(?:length|duration|amount) of (?:the )?(?:down|outage|unavail|time)"
)
_ONCE_A_DAY = rule(r"(?:than|only|of) one (?:\(1\) )?(?:such |service )?credit ~(?:per|a|each|any) (?:calendar )?day")
_FURTHER = rule(r"(?:each|every|per) (?:additional|further|subsequent)|thereafter")
_BEYOND = rule(r"(?:each|every|per) [^.;]{0,60}(?:beyond|in excess of|above|over) (?:the )?(?:first |initial )?$")
_STEP_AHEAD = rule(rf"{_PER_WORDS}$")
_ROUNDED_UP = rule(r"(?:for a (?:full|whole)|up to the (?:nearest|next)(?: full| whole)?) hour")


def rate_in(
    passage: Passage, bands: Sequence[Band], free: Sequence[Quantity], where: Evidence
) -> tuple[Credit, Award | None] | None:
    """A passage's rate, and the amount in it that the rate took."""
    found = _per_step(passage, free, where) or (_multiple(passage, free, where) if len(bands) < 2 else None)
    if not found:
        return None
    credit, award = found
    if any(_ONCE_A_DAY.search(other.words) for other in passage.around(0, 1)):
        credit = replace(credit, once_a_day=True)

    # In `5% for each hour, and a week's fees if it lasts over a day`, the band is the second amount's.
    others = [
        q.begin
        for q in free
        if award and q.begin > award.end and award_of(q) and not passage.before(_STEP_AHEAD, q.begin)
    ]
    bands = [band for band in bands if not any(begin < band.begin for begin in others)]
    return _with_start(credit, passage, bands, [q for q in free if not award or q.begin != award.begin]), award


def first_step(passage: Passage, free: Sequence[Quantity], rate: Credit, taken: Award | None) -> Credit | None:
    """The tier in `5% for the first hour, and 10% for each further hour`."""
    if not (taken and _FURTHER.search(passage.words)):
        return None
    for award in awards_in(passage, [quantity for quantity in free if quantity.end < taken.begin]):
        if (first := passage.after(_FOR_THE_FIRST, award.end)) and (length := _step(passage, first)[1]):
            where = Evidence(begin=rate.begin, end=rate.end, quote=rate.quote)
            band = Band(award.begin, award.end, "downtime", lower=length, lower_inclusive=True)
            return tier_credit(where, band, award, rate.per_outage)
    return None


def rate_in_row(cell: Passage, band: Band | None, award: Award, above: Band, where: Evidence) -> Credit | None:
    """A table's row that is a step and not a tier: `Each further hour | 5%`. It starts where the row `above` ends."""
    if not (per := _PER.match(cell.words)):
        return None
    _, length, percent = _step(cell, per)
    credit = Credit(**where, basis="rate", value=award.value, unit=award.unit, per_minutes=length, per_percent=percent)
    credit = replace(credit, part_counts=True if _PART.search(cell.words) else None)
    if percent:
        below = band.upper if band and band.highest > LOWEST_AVAILABILITY else above.lower or above.upper
        return replace(credit, upper=below, upper_inclusive=False if below else None, counted_from="commitment")
    after = above.highest if above.basis == "downtime" else None
    return replace(credit, after_minutes=after, counted_from="threshold" if after else None) if length else None


def _step(passage: Passage, per: re.Match[str]) -> tuple[Quantity | None, Decimal | None, Decimal | None]:
    """What follows `for each`: its quantity, if it has one, and its size in minutes or in percent."""
    counted = next((q for q in passage.quantities if per.start() < q.begin - passage.clause.begin <= per.end()), None)
    if counted:
        length = minutes(counted.value, counted.unit) if counted.unit in ("minute", "hour", "day") else None
        return counted, length, counted.value if counted.unit == "percent" else None
    if not (bare := _BARE_STEP.match(passage.words, per.end())):
        return None, None, None
    if bare["point"]:
        return None, None, Decimal(1)
    return None, minutes(Decimal("0.5" if bare["half"] else 1), bare["unit"]), None


def _per_step(passage: Passage, free: Sequence[Quantity], where: Evidence) -> tuple[Credit, Award] | None:
    words, offset = passage.words, passage.clause.begin
    for per in _PER.finditer(words) if free else ():
        counted, length, percent = _step(passage, per)
        of_downtime = (
            passage.near(1, 0, DOWNTIME) or passage.is_fragment or "fail" in words or _PAST_PROMISE.search(words)
        )
        awards = (
            awards_in(passage, [q for q in free if q is not counted]) if percent or (length and of_downtime) else []
        )
        if awards:
            before = [award for award in awards if award.end <= offset + per.start()]
            award = before[-1] if before else awards[0]
            part = True if _PART.search(words) else False if _FULL.search(per[0]) else None
            credit = Credit(**where, basis="rate", value=award.value, unit=award.unit, part_counts=part)
            return replace(credit, per_minutes=length, per_percent=percent), award
    return None


def _multiple(passage: Passage, free: Sequence[Quantity], where: Evidence) -> tuple[Credit, Award | None] | None:
    for award in awards_in(passage, [q for q in free if q.unit == "times"], bare=True):
        if passage.after(_MULTIPLE_OF, award.end):
            credit = Credit(**where, basis="rate", value=award.value, unit="times")
            hourly = _ROUNDED_UP.search(passage.words)
            return replace(credit, per_minutes=Decimal(60), part_counts=True) if hourly else credit, award
    if (
        not any(quantity.unit for quantity in free)
        and _PRO_RATA.search(passage.words)
        and "terminat" not in passage.words
    ):
        return Credit(**where, basis="rate", value=Decimal(1), unit="times"), None
    return None


def _with_start(credit: Credit, passage: Passage, bands: Sequence[Band], free: Sequence[Quantity]) -> Credit:
    """Adds from when a rate counts: `beyond the first 30 minutes`, `in excess of the allowance`."""
    after, origin = None, "commitment" if credit.per_percent or _PAST_PROMISE.search(passage.words) else None
    for band in bands:
        if band.basis == "downtime" and band.lower is not None and not passage.before(_STEP_AHEAD, band.begin):
            figure = next((q.begin for q in passage.quantities if q.begin >= band.begin), band.begin)
            beyond = passage.before(_BEYOND, figure, 90) or _FURTHER.search(passage.words)
            after, origin = band.lower, "threshold" if beyond else "start"
        elif band.basis == "availability" and band.upper is not None and band.upper > LOWEST_AVAILABILITY:
            credit = replace(credit, upper=band.upper, upper_inclusive=band.upper_inclusive)
    if (first := _FIRST_UNIT.search(passage.words)) and _FURTHER.search(passage.words):
        after, origin = minutes(Decimal(1), first["unit"]), "threshold"
    for quantity in (q for q in free if q.unit in ("minute", "hour")):
        if passage.before(_PAST, quantity.begin, 40) or passage.before(_FIRST, quantity.begin, 12):
            after, origin = minutes(quantity.value, quantity.unit), "threshold"
    if not origin and _FURTHER.search(passage.words) and _PAST_A_SHARE.search(passage.words):
        origin = "commitment"
    if _EACH_BAD_DAY.search(passage.words):
        credit = replace(credit, part_counts=True, once_a_day=True)
        return replace(credit, after_minutes=after, counted_from=origin and "start", per_outage=True)
    return replace(credit, after_minutes=after, counted_from=origin, per_outage=prices_each_outage(passage.words))
