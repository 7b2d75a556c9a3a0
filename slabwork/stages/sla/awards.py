"""The amounts that a clause pays."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from slabwork.stages.sla.annotations import Quantity
from slabwork.stages.sla.language import FEE, rule
from slabwork.stages.sla.passages import Passage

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
_OF_SOMETHING_ELSE = rule(
    r" of (?:the |all |your )?(?:cases|time\b|requests|tickets|users|customers|traffic|calls)"
    r"| (?:of )?(?:down|unavail|error|packet|fail)"
)
_NOTHING = rule(
    r"\b(?:no (?:service )?(?:credits?|compensation|refund)|none|n/a|nil|not (?:applicable|eligible))\b|^ [-0] $"
)
_WHOLE_FEE = rule(
    rf"\b(?:full|entire|whole|complete) (?:refund|credit\b|(?:month's |monthly |month )(?:\w++ )?(?:{FEE}|credit"
    rf"|refund)|{FEE} (?:of|for))|(?:refund|credit)\w*+ ~in full|(?:that|the) month (?:is|will be) free|\bfree month"
)
_EACH_OUTAGE = rule(
    r"\b(?:per|each|single|individual|any one) (?:\w++ )?(?:incident|outage|event|occurrence|interruption)"
    r"|\b(?:consecutive|continuous)\b|\ban (?:outage|incident|interruption)"
)
_IN_TOTAL = rule(
    r"cumulative|total|aggregate|combined|accumulated|monthly (?:down|outage|unavail)|(?:in|per) (?:a|the|any)?"
    r" (?:calendar )?month|\bsum\b"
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
            own = passage.between(award.begin, award.end)
            evident = "free" in own or (bare and "consecutive" not in own)
        elif 95 < award.value < 100 or passage.after(_OF_SOMETHING_ELSE, quantity.end):
            continue
        else:
            evident = not 75 < award.value <= 100 or ((bare or tiered) and award.value % 10 == 0)
        if evident or passage.after(_PAID_AFTER, quantity.end) or passage.before(_PAID_BEFORE, quantity.begin, 50):
            awards.append(award)
    return awards


def prices_each_outage(words: str) -> bool | None:
    return False if _IN_TOTAL.search(words) else True if _EACH_OUTAGE.search(words) else None
