"""The time that a customer has to ask for a credit."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from decimal import Decimal

from slabwork.stages.sla.annotations import ClaimWindow
from slabwork.stages.sla.language import AVAILABILITY, CREDIT, DOWNTIME, SERVICE_LEVEL, rule
from slabwork.stages.sla.passages import Passage, evidence
from slabwork.stages.sla.units import MINUTES

_ASKING = rule(
    r"\b(?:request|claim|submi|appl(?:y|ication)(?! (?:the|any|a|such|each|to|it|them|only|service|credit))|ask\b"
    r"|fil(?:e|ed|ing)\b|lodg|complain|demand|invoke)"
)
_TELLING = rule(
    r"\b(?:notif|notice|report|contact|ticket|inform\b|e-?mail|writ|open\b|rais|tell\b|let us know|receive[ds]? by"
    r"|must receive)"
)
_GRANTING = rule(
    r"\b(?:issu(?:e|ed)\b(?<!the\sissue)(?<!an\sissue)|applied|apply (?:the|any|a|such|each|it|them|service|credit)"
    r"|pa(?:y|id)\b|process|respond|reply|credited|review|evaluat|determin|verif|acknowledg|refunded|appear|expire"
    r"|used\b|valid\b|redeem|investigat|resolv|granted|reflected|posted|terminat|cancel"
    r"|(?:will|shall) (?:credit|refund|provide|notify|inform|confirm))"
)
_BY_PROVIDER = rule(
    r"\b(?:(?:will|shall) (?:[\w']++,? ){0,5}?|we )(?:process|reply|review|respond|evaluate|issue|apply (?:the|any|a)"
    r"|pay|verify"
    r"|validate|acknowledge|assess|investigate|be (?:issued|applied|paid|credited|processed|reviewed))\b(?:(?!must"
    r"|provided|\bif\b|request(?:s|ed) (?:it|them|one)|should)[^;])*$"
)
_DEADLINE = rule(
    r"(?:within|at the latest|later than|more than|ha(?:ve|s)|up to|before|inside|older than|after|deadline ~"
    r"|window ~|by|in|during|(?:accepted|open|made) for|(?:expires?|lapses?)"
    r"|maximum of|:) (?:a period of |a maximum of |the (?:first |next |following )?)?$"
)
_LATE = rule(
    r"not (?:be )?(?:accept|consider|honou?r|eligible|valid)|forfeit|waive|reject|denied|void|lapse|barred|ineligible"
)
_A_WINDOW = rule(r" (?:[\w-]++ )?(?:window|deadline|time limit)\b")
_RIGHT_ENDS = rule(r"\b(?:right|entitlement|eligibility) (?:to|for) ~credits? (?:will |shall )?(?:expire|lapse)")
_NO_MORE = rule(r"\bnot? more than")
_OF_NEXT_MONTH = rule(r" of the (?:(?:following|next|subsequent) (?:calendar )?month|month (?:following|after))")
_END_OF = rule(
    r"\b(?:by|before|than|until|within|prior to|in(?= the (?:calendar )?month (?:f|after))|during)"
    r" (?:the )?(?:(?:end|last (?:business |calendar )?day|close) of )?(?:the"
    r" |your )?"
    r"(?:(?P<count>second|third|first|next|following|subsequent|2nd|3rd)(?: \(\w++\))? (?:full |calendar |monthly "
    r"|subsequent |following )*+(?P<unit>month|billing (?:cycle|period|month)|quarter)"
    r"|(?:calendar )?(?P<single>month|billing (?:cycle|period|month)|quarter) (?:immediately )?(?:following|after"
    r"|subsequent|that follows))"
)
_ORDINALS = {"second": 2, "2nd": 2, "third": 3, "3rd": 3}
_EVENTS = {
    "period_end": (
        r"(?:end|close|expiry|expiration|last day|conclusion|completion) of [^,.;]{0,50}?(?:month"
        r"|period\b(?<!downtime\speriod)(?<!outage\speriod)|cycle|quarter|year)|month.(?:s )?end|quarter.(?:s )?end"
        r"|into the (?:next|following) (?:calendar )?month"
        r"|(?:after|following|of|from) (?:the|that|such|each|any) (?:\w++ ){0,2}?(?:month|billing (?:cycle|period)"
        r"|quarter)\b"
    ),
    "eligibility": r"eligib|entitled",
    "invoice": r"invoice|\bbill\b|statement",
    "report": r"(?:the|our|monthly|availability|uptime) report\b",
    "incident_end": (
        r"(?:end|resolution|conclusion|restoration|closure) of|(?:has been|is|was|being) (?:corrected|resolved"
        r"|restored|fixed|closed|remedied)|\b(?:ends|ended)\b"
    ),
    "incident": rf"{DOWNTIME.pattern}|incident|event|occur|failure|issue|breach|violation|problem|fault",
}
_EVENT = rule("|".join(f"(?P<{name}>{pattern})" for name, pattern in _EVENTS.items()))
_ENDED = rule(
    r" ~(?:has been|is|was|being|has|have been) (?:corrected|resolved|restored|fixed|closed|remedied|ended)"
    r"| (?:ends|ended)\b"
)
_LEAVING = rule(r"terminat|cancel|dispute|money.back|arbitrat|infring|purchase|(?:first|initial) payment|sign-? up")


def _event(passage: Passage, start: int) -> str | None:
    at = start - passage.clause.begin
    found = _EVENT.search(passage.words, at, at + 130)
    if found and found.lastgroup == "incident" and _ENDED.match(passage.words, found.end()):
        return "incident end"
    return found and (found.lastgroup or "").replace("_", " ")


def _last(pattern: re.Pattern[str], words: str) -> int:
    return max((found.start() for found in pattern.finditer(words)), default=-1)


def _deadlines(passage: Passage) -> Iterator[tuple[int, Decimal, str, str | None]]:
    """Each limit of time in a passage: where it is, how long, and from what."""
    words = passage.words
    for quantity in passage.quantities:
        if not quantity.unit and quantity.value <= 31 and passage.after(_OF_NEXT_MONTH, quantity.end):
            yield quantity.begin, quantity.value, "day", "period end"
        elif passage.clause.column and quantity.begin == passage.clause.begin and quantity.unit in MINUTES:
            yield quantity.begin, quantity.value, quantity.unit, _event(passage, quantity.end)
        elif MINUTES.get(quantity.unit, 0) >= MINUTES["hour"] and (
            cue := passage.before(_DEADLINE, quantity.begin, 45) or passage.after(_A_WINDOW, quantity.end)
        ):
            too_late = cue[0].startswith(("after", "more", "older")) and not _NO_MORE.search(words)
            if not too_late or _LATE.search(words):
                yield quantity.begin, quantity.value, quantity.unit, _event(passage, quantity.end)
    if "month" in words or "billing" in words or "quarter" in words:
        for found in _END_OF.finditer(words):
            unit = found["unit"] or found["single"]
            unit = "month" if "month" in unit else "quarter" if unit == "quarter" else "billing cycle"
            yield passage.clause.begin + found.start(), Decimal(_ORDINALS.get(found["count"], 1)), unit, "period end"


def _act(before: str, after: str) -> re.Pattern[str] | None:
    """The act that a limit of time is for: the last one named before it, or else the first after it."""
    acts = (_GRANTING, _ASKING, _TELLING)
    if _RIGHT_ENDS.search(before):
        return _ASKING
    if _BY_PROVIDER.search(before):
        return _GRANTING
    if named := [act for act in acts if act.search(before)]:
        return max(named, key=lambda act: _last(act, before))
    following = {found.start(): act for act in acts if (found := act.search(after))}
    return following[min(following)] if following else None


def _far_from(anchors: Sequence[int], offset: int, reach: int) -> bool:
    at = bisect_left(anchors, offset)
    return all(abs(anchor - offset) > reach for anchor in anchors[max(at - 1, 0) : at + 1])


def claim_windows(
    content: str, passage: Passage, anchors: Sequence[int], nearby: int
) -> Iterator[tuple[int, ClaimWindow]]:
    """Each window that a passage may state, with how doubtful it is.

    `anchors` are where the promises and credits are. In long terms of service, a limit that is not `nearby` is another.
    """
    words, role = passage.words, passage.clause.role
    if role == "cell" and passage.is_fragment and passage.previous:
        words = f"{passage.previous.words} {words}"  # The cell that says what this one is.
    own, reach = passage.about(CREDIT) or "claim" in words or "credit" in words, 4 if role == "item" else 2
    near = passage.near(12 if "must" in words and "request" in words else reach, 1, CREDIT)
    if not (own or near) or passage.clause.example_from == passage.clause.begin:
        return
    for begin, value, unit, event in _deadlines(passage):
        before = passage.between(0, begin)
        if role != "prose" and not (_ASKING.search(passage.words) or _TELLING.search(passage.words)):
            before = f"{passage.lead_in(reach if role == 'item' else 1)[-160:]} {before}"
        act = _act(before, passage.between(begin, passage.clause.end))
        if act in (None, _GRANTING) or ("maintenance" in before[-120:] and not own):
            continue
        stray = _far_from(anchors, begin, nearby) and not passage.near(reach, 0, AVAILABILITY, DOWNTIME, SERVICE_LEVEL)
        doubt = 2 * (not _ASKING.search(words)) + (act is _TELLING) + (not own)
        doubt += 5 * (stray and "service credit" not in words)
        doubt += (3 if "credit" in words or "compensat" in words else 5) * bool(_LEAVING.search(words))
        yield doubt, ClaimWindow(**evidence(content, passage.clause), value=value, unit=unit, event=event)
