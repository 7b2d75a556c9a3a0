"""What counts as downtime: the shortest outage, and whether minutes or requests are counted."""

from collections.abc import Iterator
from decimal import Decimal

from slabwork.stages.sla.annotations import Measurement, MinimumOutage
from slabwork.stages.sla.bounds import bound_of
from slabwork.stages.sla.language import AVAILABILITY, CREDIT, DOWNTIME, rule
from slabwork.stages.sla.passages import Passage, evidence
from slabwork.stages.sla.units import minutes

_CLOCK = ("second", "minute", "hour")
_UNCOUNTED = rule(r"\bnot\b|\bno\b|exclud|ignor|disregard|n't")
_ANOTHER_LIMIT = rule(
    r"maintenance|scheduled(?<!unscheduled)|notice|notif|respon|\btak(?:es?|ing)\b|latency|time-? out|total"
    r"|cumulative|aggregate|terminat|(?:per|/|a|each) (?:month|year)|allow|permit|charge|for (?:each|every)"
    r"|maximum"
)
_LASTING = rule(r"(?:\bfor|lasts?|lasting|period of) (?:a period of )?$")
_FORMULA = rule(
    r"calculat|means|=|measured|defined|computed|determined|percentage of|ratio of|divided|refers to|\bis the\b|:"
)
_BY_REQUESTS = rule(
    r"error rate|(?:failed|successful|valid|total|number of|percentage of|proportion of|ratio of|share of)"
    r" (?:[\w-]++ ){0,2}?(?:requests|transactions?|calls|queries|operations|responses)"
)
_BY_TIME = rule(
    r"minutes|hours|seconds|minute (?:periods|intervals)|down-? time|duration|(?:total|of|the) time|unavailab"
)
_SHARE_OF = rule(r"9\d(?:\.\d++)? % of (?:the |all )?(?:(?:\w++ )?(?P<requests>requests|calls|transactions)|time\b)")
_MINUTES_FIRST = rule(r"(?:number|percentage|total|of) (?:of )?(?:the )?(?:minutes|hours|time)\b")
_DEFINES_ERROR_RATE = rule(r"""error rate[\w\s]{0,25}?["']? (?:means|is\b|refers|[:=])""")


def minimum_outages(content: str, passage: Passage, taken: set[Decimal | None]) -> Iterator[tuple[int, MinimumOutage]]:
    """`taken` are the lengths, in minutes, at which credits begin or change. Those are no minimum."""
    short = [q for q in passage.quantities if q.unit in _CLOCK and minutes(q.value, q.unit) <= 60]
    reach = 8 if passage.clause.role == "item" else 0
    if not short or not (passage.near(reach, 0, DOWNTIME) or (reach and "exclu" in passage.lead_in(reach))):
        return
    for quantity in short:
        bound, around = bound_of(passage, quantity), passage.between(quantity.begin - 70, quantity.end + 30)
        if _ANOTHER_LIMIT.search(around) or minutes(quantity.value, quantity.unit) in taken:
            continue
        lasting = "consecutive" in around and passage.before(_LASTING, quantity.begin, 30)
        side = bound.side or ("ge" if lasting else "")
        sides = (passage.between(0, bound.begin), passage.between(bound.end, passage.clause.end))
        rest = " ".join([passage.lead_in(reach), *sides])
        if side.startswith("g") or (side and _UNCOUNTED.search(rest)):
            where, inclusive = evidence(content, passage.clause), side in ("ge", "lt")
            yield (
                not passage.about(DOWNTIME),
                MinimumOutage(**where, value=quantity.value, unit=quantity.unit, inclusive=inclusive),
            )


def _method(passage: Passage) -> tuple[int, str] | None:
    """A formula in requests outweighs one in minutes, as a figure from the wrong one would be wrong."""
    words = passage.words
    if (
        passage.about(AVAILABILITY)
        and (named := AVAILABILITY.search(words, 0, 90))
        and _FORMULA.search(words, named.end())
    ):
        requests, time = _BY_REQUESTS.search(words, named.end()), _MINUTES_FIRST.search(words, named.end())
        if requests and not (time and time.start() < requests.start()):
            return 0, "error rate"
        if _BY_TIME.search(words, named.end()) and not passage.about(CREDIT):
            return 1, "time"
    if "% of" in words and (share := _SHARE_OF.search(words)):
        return 2, "error rate" if share["requests"] else "time"
    if "error rate" in words:
        return (3, "error rate") if _DEFINES_ERROR_RATE.search(words) else None
    return (2, "time") if passage.about(DOWNTIME) and ("minutes" in words or "duration" in words) else None


def measurements(content: str, passage: Passage) -> Iterator[tuple[int, Measurement]]:
    if found := _method(passage):
        yield found[0], Measurement(**evidence(content, passage.clause), method=found[1])
