"""Over what period availability is measured."""

from collections import Counter
from collections.abc import Sequence

from slabwork.stages.sla.language import AVAILABILITY, CREDIT, DOWNTIME, FEE, SERVICE_LEVEL, rule
from slabwork.stages.sla.passages import Passage

_PERIOD = rule(
    r"(?P<year>annual|annum|yearly|(?<!days\sa\s)(?<!days\sper\s)(?<!days\sof\sthe\s)\byear\b|365-day"
    r"|(?:trailing|rolling|preceding|previous|over|any) (?:365|(?:12|twelve)\W)|(?:12|twelve|\(12\))-? month)"
    r"|(?P<quarter>quarter|(?:3|three|\(3\))-? (?:calendar )?month period|(?:rolling|trailing) (?:90|three|3\b))"
    r"|(?P<month>(?<!\d\s)month|billing (?:cycle|period)|(?:rolling|trailing|any|preceding) (?:30|thirty)\W"
    r"|(?:30|thirty)\W{0,7}+(?:30\W{1,3}+)?(?:calendar |consecutive )?day (?:period|window|basis))"
)
_OF_MONEY = rule(rf"(?:ly|'s|s)? (?:[\w-]++ ){{0,2}}?(?:{FEE}|plans?|report)")
_MEASURED = rule(r"measur|calculat|means|comput|determin|defined|percentage|basis|=")
_NAMED = rule(r"(?:measur\w++|reference|calculation|reporting) (?:period|window|interval)")


def period_in(words: str, near: int = 0) -> str | None:
    """The period that is named nearest to an offset. That of a fee does not count."""
    found = (period for period in _PERIOD.finditer(words) if not _OF_MONEY.match(words, period.end()))
    nearest = min(found, key=lambda period: abs(period.start() - near), default=None)
    return nearest.lastgroup if nearest else None


def _vote(passage: Passage) -> tuple[str | None, int]:
    words = passage.words
    if len(words) > 600 or "terminat" in words or "cancel" in words:
        return None, 0
    if passage.about(AVAILABILITY) and (named := AVAILABILITY.search(words)):
        return period_in(words, named.start()), 10 if _MEASURED.search(words) else 3
    if any(
        _NAMED.search(other.words) for other in passage.around(1) if "period" in other.words or "window" in other.words
    ):
        return period_in(words), 3
    if passage.near(1, 0, DOWNTIME, SERVICE_LEVEL, CREDIT) or "target" in words:
        return period_in(words), int("exceed" not in words or ("year" not in words and "12" not in words))
    return None, 0


def usual_period(passages: Sequence[Passage]) -> str | None:
    """The period that a document mostly names where it speaks of availability. A formula counts most."""
    votes = Counter[str]()
    for period, weight in map(_vote, passages):
        if period and weight:
            votes[period] += weight
    return votes.most_common(1)[0][0] if votes else None
