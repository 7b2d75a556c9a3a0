"""What a clause pays: an amount, or a rate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from slabwork.stages.sla.annotations import Credit, Quantity
from slabwork.stages.sla.bounds import Band
from slabwork.stages.sla.language import DOWNTIME, FEE, rule
from slabwork.stages.sla.passages import Evidence, Passage
from slabwork.stages.sla.units import minutes

_SERVICE_TIME = ("minute", "hour", "day", "week", "month")
_PAID_AFTER = rule(
    rf"(?:'s?|s')? (?:worth )?(?:of )?(?:(?:the|your|free|additional|extra|paid|monthly|recurring|prorated|pro-rated"
    rf"|account|its|customer's) ){{0,3}}(?:(?:service|hosting|usage)\b(?! (?:down|outage|unavail|interr|disrupt"
    rf"|availab|level|uptime))"
    rf"|credit|free\b|extension|refund|{FEE})"
)
_PAID_BEFORE = rule(
    r"(?:(?:credit|refund|compensation|rebate|extension|discount)(?:s|ed)? (?:you |your account |the customer "
    r"|customer )?(?:of|for|with|by|is|equal to|equivalent to|worth|:|in the amount of)?|(?:equal|equivalent) to"
    r"|receives?|entitled to|extended by|earns?|gets?) (?:an? (?:additional|extra) )?$"
)
_CEILING = rule(
    r"\b(?:maximum|capped|cap|limited|limit|ceiling)\b(?: [a-z'-]++){0,6} :? $|\b(?:up to|exceed\w*+|more than) $"
)
_OF_SOMETHING_ELSE = rule(r" of (?:the |all |your )?(?:cases|time\b|requests|tickets|users|customers|traffic|calls)")
_NOTHING = rule(
    r"\b(?:no (?:service )?(?:credits?|compensation|refund)|none|n/a|nil|not (?:applicable|eligible))\b|^ [-0] $"
)
_WHOLE_FEE = rule(
    rf"\b(?:full|entire|whole|complete) (?:refund|credit\b|(?:month's |monthly |month )(?:\w++ )?(?:{FEE}|credit"
    rf"|refund)|{FEE} (?:of|for))|(?:refund|credit)\w*+ ~in full|(?:that|the) month (?:is|will be) free|\bfree month"
)
_PER = rule(
    r"\b(?:for (?:each|every|any)|per|every|each)\b (?:(?:an?|one|additional|further|subsequent|full|whole|complete"
    r"|completed|started|commenced|begun|cumulative|consecutive|continuous|entire|partial|or|such|period of|block of"
    r"|increment of|interval of),? ){0,4}"
)
_BARE_STEP = rule(r"(?:(?P<half>half)-? (?:an )?)?(?P<unit>minute|hour|day)\b|(?P<point>percent(?:age point)?)")
_PART = rule(
    r"(?:\bor|and) (?:any )?(?:a )?(?:part|fraction|portion)|\b(?:partial|started|commenced|begun)\b|rounded up"
)
_FULL = rule(r"\b(?:full|whole|complete|completed|entire)\b")
_PAST_PROMISE = rule(
    r"\b(?:beyond|in excess of|exceeding|exceeds?|above|over|below|under|short of|outside|past|more than) (?:the|our"
    r"|its|that|this|what) ~(?:allow|permit|guarantee|commit|sla\b|slo\b|threshold|target|service level|uptime"
    r"|availability|promise|agreed)|excess (?:down|unavail|outage)"
)
_PAST = rule(r"\b(?:beyond|in excess of|after|above|past|following) (?:the |an? )?(?:first |initial )?$")
_FIRST = rule(r"(?:first|initial) $")
_EACH_OUTAGE = rule(
    r"\b(?:per|each|single|individual|any one) (?:\w++ )?(?:incident|outage|event|occurrence|interruption)"
    r"|\b(?:consecutive|continuous)\b|\ban (?:outage|incident|interruption)"
)
_IN_TOTAL = rule(r"cumulative|total|aggregate|combined|accumulated|\bsum\b")
_MULTIPLE_OF = rule(rf" [^.;]{{0,200}}?(?:{DOWNTIME.pattern}|affected|impacted|hourly|lost|duration)")
_PRO_RATA = rule(
    r"in proportion to ~(?:down|outage|unavail)|\blost time\b[^.]{0,60}\brate\b"
    r"|(?:pro-? rata|pro-?rated|proportional)[^.;]{0,80}(?:for|to|of) (?:the )?~(?:down-? time|outage|unavailab)"
    r"|(?:equal|equivalent) to the (?:\w++ )?(?:length|duration|amount) of (?:the )?(?:down|outage|unavail|time)"
)


@dataclass(frozen=True)
class Award:
    begin: int
    end: int
    value: Decimal
    unit: str


def award_of(quantity: Quantity, unit: str = "") -> Award | None:
    unit, value = quantity.unit or unit, quantity.value
    if unit == "week":
        unit, value = "day", 7 * value
    unit = {"billing cycle": "month", "business day": "day"}.get(unit, unit)
    if unit in ("percent", "times", *_SERVICE_TIME) or unit.isupper():
        return Award(quantity.begin, quantity.end, value, unit)
    return None


def award_in_words(passage: Passage, *, or_nothing: bool = True) -> Award | None:
    """`a full refund`, `no credit`."""
    for pattern, value in ((_WHOLE_FEE, 100), (_NOTHING, 0)):
        if (value or or_nothing) and (found := pattern.search(passage.words)):
            return Award(
                passage.clause.begin + found.start(), passage.clause.begin + found.end(), Decimal(value), "percent"
            )
    return None


def awards_in(passage: Passage, free: Sequence[Quantity], *, bare: bool = False, tiered: bool = False) -> list[Award]:
    """The amounts among a passage's quantities.

    A duration, or a percentage high enough to be an availability, needs a word to show that it is paid, unless it
    stands in a `bare` line or among several tiers.
    """
    awards = []
    for quantity in free:
        if not (award := award_of(quantity)) or passage.before(_CEILING, quantity.begin, 60):
            continue
        if award.unit != "percent":
            evident = bare
        elif 95 < award.value < 100 or passage.after(_OF_SOMETHING_ELSE, quantity.end):
            continue
        else:
            evident = not 75 < award.value <= 100 or ((bare or tiered) and award.value % 10 == 0)
        if evident or passage.after(_PAID_AFTER, quantity.end) or passage.before(_PAID_BEFORE, quantity.begin, 50):
            awards.append(award)
    return awards


def prices_each_outage(words: str) -> bool | None:
    return False if _IN_TOTAL.search(words) else True if _EACH_OUTAGE.search(words) else None


def rate_in(
    passage: Passage, bands: Sequence[Band], free: Sequence[Quantity], where: Evidence
) -> tuple[Credit, Award | None] | None:
    """A credit per unit of downtime, and the amount that it took."""
    words, offset = passage.words, passage.clause.begin
    for per in _PER.finditer(words):
        counted = next((q for q in passage.quantities if per.start() < q.begin - offset <= per.end()), None)
        bare, per_minutes, per_percent = _BARE_STEP.match(words, per.end()), None, None
        if counted and counted.unit in ("minute", "hour", "day"):
            per_minutes = minutes(counted.value, counted.unit)
        elif (counted and counted.unit == "percent") or (bare and bare["point"]):
            per_percent = counted.value if counted else Decimal(1)
        elif bare and not counted:
            per_minutes = minutes(Decimal("0.5" if bare["half"] else 1), bare["unit"])
        else:
            continue
        awards = awards_in(passage, [q for q in free if q is not counted])
        if not awards or not (
            per_percent
            or DOWNTIME.search(words)
            or passage.is_fragment
            or _PAST_PROMISE.search(words)
            or "fail" in words
        ):
            continue
        award = min(
            awards, key=lambda a: min(abs(a.end - offset - per.start()), abs(a.begin - offset - per.end()) + 15)
        )
        part = True if _PART.search(words) else False if _FULL.search(per[0]) else None
        credit = Credit(
            **where,
            basis="rate",
            value=award.value,
            unit=award.unit,
            per_minutes=per_minutes,
            per_percent=per_percent,
            part_counts=part,
        )
        return _with_start(
            credit,
            passage,
            bands,
            [q for q in free if q is not counted and q.begin != award.begin],
            "additional" in per[0] or "further" in per[0],
        ), award
    for quantity in free:
        if (
            quantity.unit == "times"
            and passage.after(_MULTIPLE_OF, quantity.end)
            and not passage.before(_CEILING, quantity.begin)
        ):
            credit = Credit(**where, basis="rate", value=quantity.value, unit="times")
            return (_with_start(credit, passage, bands, free, False), award_of(quantity)) if len(bands) < 2 else None
    if not any(quantity.unit for quantity in free) and _PRO_RATA.search(words) and "terminat" not in words:
        return _with_start(
            Credit(**where, basis="rate", value=Decimal(1), unit="times"), passage, bands, free, False
        ), None
    return None


def _with_start(
    credit: Credit, passage: Passage, bands: Sequence[Band], free: Sequence[Quantity], further: bool
) -> Credit:
    """Adds from when a rate counts: `beyond the first 30 minutes`, `in excess of the allowance`."""
    after, origin = None, "commitment" if _PAST_PROMISE.search(passage.words) else None
    for band in bands:
        if band.basis == "downtime" and band.lower is not None:
            after = band.lower
            beyond = (
                passage.between(band.begin, band.end).startswith(("beyond", "in excess", "above"))
                and band.begin > credit.begin + passage.words.find(" each ") > credit.begin
            )
            origin = "threshold" if beyond or further or "thereafter" in passage.words else origin or "start"
        elif band.basis == "availability" and band.upper is not None and band.upper > 50:
            credit = replace(credit, upper=band.upper, upper_inclusive=band.upper_inclusive)
            origin = origin or ("commitment" if credit.per_percent else None)
    for quantity in free:
        if quantity.unit in ("minute", "hour") and (
            passage.before(_PAST, quantity.begin, 40) or passage.before(_FIRST, quantity.begin, 12)
        ):
            after, origin = minutes(quantity.value, quantity.unit), "threshold"
    return replace(credit, after_minutes=after, counted_from=origin, per_outage=prices_each_outage(passage.words))
