"""Finds the cap, the claim window, the shortest outage that counts, and how availability is measured."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from decimal import Decimal

from slabwork.dsl import Annotator, Settings
from slabwork.slabs import Slab
from slabwork.stages.sla.annotations import (
    ClaimWindow,
    Clause,
    Commitment,
    Condition,
    Credit,
    CreditCap,
    Measurement,
    MinimumOutage,
    Quantity,
)
from slabwork.stages.sla.bounds import bound_of
from slabwork.stages.sla.language import AVAILABILITY, CREDIT, DOWNTIME, EXAMPLE, FEE, SERVICE_LEVEL, rule
from slabwork.stages.sla.passages import Passage, cell_beside, evidence, lead_in, passages_of
from slabwork.stages.sla.units import MINUTES, minutes, plain

_CAP = rule(
    r"\b(?:not|no|never|cannot|nor)\b(?:(?!\b(?:if|unless|when|until)\b)[^.;]){0,200}?"
    r"\b(?:exceed\w*+|(?:more|greater|higher) (?:in \w++ )?than|in excess of|go (?:above|beyond))"
    r"|\b(?:cap(?:ped|s)?|(?<!not\s)limit(?:ed)? (?:to|of|is)|(?P<far>max(?:imum)?(?! available))|up to|at most"
    r"|ceiling)\b"
)
_CAPPED_FEE = rule(rf"(?:(?!credit|which|\bif\b)[^.;]){{0,80}}?\b(?:{FEE}|paid|payable|pay\b|billed|charged|value of)")
_SHARE_IN_WORDS = rule(
    r" (?:of |at |is |to )?(?:one-? )?(?:(?P<half>half)|(?:a |one-? )(?P<quarter>quarter)"
    r"|(?:a |one-? )(?P<third>third))\b"
)
_TOTAL = rule(r"total|max|exceed")
_COPULA = rule(r"(?! of\b)[^.;]{0,220}?(?:\b(?:is|be|equals?)\b(?! (?:issued|granted|given|paid|applied|entitled))|:)")
_BEFORE_AMOUNT = rule(
    r"(?:[\s,:(]|\b(?:an?|the|of|to|at|is|in|total|aggregate|amount|sum|value|maximum|equal|equivalent|service|credits?"
    r"|limited|capped|overall|combined|cumulative|monthly|refund|us)\b)*+"
)
_SERVICE_TIME = rule(rf"(?:'s?|s')? (?!to\b)~(?:service|credit|{FEE})| (?:[.,;)]|$|per\b|in\b|for\b)")
_LONG_RUN = rule(r"(?:12|twelve)\W{0,8}+(?:12\W++)?month|annual|\byear")
_LIABILITY = rule(r"liab|damages|indemn")
_OF_FEES = rule(rf"(?:'s?|s')? ~{FEE}")

_ASKING = rule(
    r"\b(?:request|claim|submi|appl(?:y|ication)(?! (?:the|any|a|such|each|to|it|them|only|service|credit))|ask\b"
    r"|fil(?:e|ed|ing)\b|lodg|demand|invoke)"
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
_DEADLINE = rule(
    r"(?:within|later than|more than|ha(?:ve|s)|up to|before|inside|older than|after|deadline ~|window ~|by|in"
    r"|maximum of|:) (?:a period of |a maximum of |the (?:first |next |following )?)?$"
)
_LATE = rule(
    r"not (?:be )?(?:accept|consider|honou?r|eligible|valid)|forfeit|waive|reject|denied|void|lapse|barred|ineligible"
)
_END_OF = rule(
    r"(?:by|before|than|until|within|prior to) (?:the )?(?:(?:end|last (?:business |calendar )?day|close) of )?(?:the"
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

_CLOCK = ("second", "minute", "hour")
_UNCOUNTED = rule(r"\bnot\b|\bno\b|exclud|ignor|disregard|n't")
_ANOTHER_LIMIT = rule(
    r"maintenance|scheduled(?<!unscheduled)|notice|notif|respon|\btak(?:es?|ing)\b|latency|time-? out|total"
    r"|cumulative|aggregate|terminat|per (?:month|year)"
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


def _caps(content: str, passages: Sequence[Passage]) -> Iterator[tuple[int, CreditCap]]:
    """Each candidate with its rank; the lowest wins."""
    for passage in passages:
        words, own = passage.words, CREDIT.search(passage.words)
        if not own and not (_TOTAL.search(words) and CREDIT.search(passage.heading.lower())):
            continue
        if EXAMPLE.search(words) or (_LIABILITY.search(words) and "credit" not in words) or "terminat" in words:
            continue
        for cue in _CAP.finditer(words):
            start, holder = passage.clause.begin + cue.end(), passage
            if cue["far"] and (beside := cell_beside(passages, passage)) and not passage.quantities:
                start, holder = beside.clause.begin, beside
            elif cue["far"] and (verb := passage.after(_COPULA, start)):
                start = passage.clause.begin + verb.end()
            if capped := _capped_at(holder, start):
                rank = 2 * (cue[0] == "up to") + bool(_LONG_RUN.search(words)) + (not own)
                rank += 2 * bool(_LIABILITY.search(words)) + (capped[1] != "percent")
                yield (
                    rank,
                    CreditCap(**evidence(content, passage.clause, holder.clause), value=capped[0], unit=capped[1]),
                )


def _capped_at(passage: Passage, start: int) -> tuple[Decimal, str] | None:
    """The amount that follows a word of limit. The fee itself, or a month of it, is 100%."""
    if share := passage.after(_SHARE_IN_WORDS, start):
        return (Decimal(50 if share["half"] else 25), "percent") if not share["third"] else None
    fee = passage.after(_CAPPED_FEE, start)
    quantity = next((q for q in passage.quantities if q.begin >= start and q.unit), None)
    lead = passage.between(start, quantity.begin) if quantity else ""
    if not quantity or not _BEFORE_AMOUNT.fullmatch(lead):
        if quantity and fee and quantity.begin < start + len(fee[0]) and quantity.unit == "percent":
            return quantity.value, quantity.unit
        return (Decimal(100), "percent") if fee else None
    value, unit = quantity.value, quantity.unit
    if unit == "percent":
        return None if 90 < value < 100 else (value, unit)
    if unit.isupper():
        return value, unit
    if unit == "times":
        return (plain(100 * value), "percent") if fee else None
    if not passage.after(_SERVICE_TIME, quantity.end):
        return None
    if unit in ("month", "billing cycle") or (value == 30 and unit == "day" and passage.after(_OF_FEES, quantity.end)):
        return plain(100 * value) if unit != "day" else Decimal(100), "percent"
    return (7 * value, "day") if unit == "week" else (value, unit) if unit in ("day", "hour") else None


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
            cue := passage.before(_DEADLINE, quantity.begin, 45)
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
    if _BY_PROVIDER.search(before):
        return _GRANTING
    if named := [act for act in acts if act.search(before)]:
        return max(named, key=lambda act: _last(act, before))
    following = {found.start(): act for act in acts if (found := act.search(after))}
    return following[min(following)] if following else None


def _claim_windows(
    content: str, passages: Sequence[Passage], anchors: Sequence[int]
) -> Iterator[tuple[int, ClaimWindow]]:
    """`anchors` are where the promises and credits are. In long terms of service, a limit far from them is another."""
    for passage in passages:
        if not (deadlines := list(_deadlines(passage))) or EXAMPLE.match(words := passage.words):
            continue
        near = lead_in(passages, passage, 4 if passage.clause.role == "item" else 2)
        after = " ".join(other.words for other in passages[passage.number + 1 : passage.number + 2])
        if passage.clause.role == "cell" and passage.is_fragment:
            near = passages[passage.number - 1].words  # The cell that says what this one is.
            words = f"{near} {words}"
        own = bool(CREDIT.search(words)) or "claim" in words
        if not own and not CREDIT.search(f"{near} {after}"):
            continue
        at = bisect_left(anchors, passage.clause.begin)
        far = all(abs(anchor - passage.clause.begin) > _NEARBY for anchor in anchors[max(at - 1, 0) : at + 1])
        for begin, value, unit, event in deadlines:
            before, rest = passage.between(0, begin), passage.between(begin, passage.clause.end)
            if (
                passage.clause.role != "prose"
                and not _ASKING.search(passage.words)
                and not _TELLING.search(passage.words)
            ):
                before = f"{near[-160:]} {before}"
            act = _act(before, rest)
            if act in (None, _GRANTING) or ("maintenance" in before[-120:] and not own):
                continue
            rank = 2 * (not _ASKING.search(words)) + (act is _TELLING) + (not own)
            rank += 3 * bool(_LEAVING.search(words)) + 3 * (far and not _ABOUT_LEVELS.search(f"{words} {near}"))
            yield rank, ClaimWindow(**evidence(content, passage.clause), value=value, unit=unit, event=event)


_NEARBY = 5000
_OF_NEXT_MONTH = rule(r" of the (?:(?:following|next|subsequent) (?:calendar )?month|month (?:following|after))")
_NO_MORE = rule(r"\bnot? more than")
_LEAVING = rule(r"terminat|cancel|dispute|money.back|arbitrat|infring")


_BY_PROVIDER = rule(
    r"\b(?:will|shall) (?:[\w']++,? ){0,5}?(?:process|review|respond|evaluate|issue|apply (?:the|any|a)|pay|verify"
    r"|validate|acknowledge|assess|investigate|be (?:issued|applied|paid|credited|processed|reviewed))\b(?:(?!must"
    r"|provided|\bif\b|request(?:s|ed) (?:it|them|one)|should)[^;])*$"
)
_ABOUT_LEVELS = rule(f"{AVAILABILITY.pattern}|{DOWNTIME.pattern}|{SERVICE_LEVEL.pattern}|service credit|incident")


def _minimum_outages(
    content: str, passages: Sequence[Passage], credits: Sequence[Credit]
) -> Iterator[tuple[int, MinimumOutage]]:
    edges = {edge for credit in credits if credit.basis == "downtime" for edge in (credit.lower, credit.upper)}
    edges |= {credit.after_minutes for credit in credits}
    for passage in passages:
        short = [q for q in passage.quantities if q.unit in _CLOCK and minutes(q.value, q.unit) <= 60]
        if not short or EXAMPLE.search(passage.words):
            continue
        listed = passage.clause.role == "item"
        about = f"{lead_in(passages, passage, 8 * listed)} {passage.words}"
        if not DOWNTIME.search(about) and not (listed and "exclu" in about):
            continue
        for quantity in short:
            side, around = bound_of(passage, quantity).side, passage.between(quantity.begin - 70, quantity.end + 30)
            if _ANOTHER_LIMIT.search(around) or minutes(quantity.value, quantity.unit) in edges:
                continue
            if not side and "consecutive" in around and passage.before(_LASTING, quantity.begin, 30):
                side = "ge"
            if side.startswith("g") or (side and _UNCOUNTED.search(about)):
                where, inclusive = evidence(content, passage.clause), side in ("ge", "lt")
                rank = not DOWNTIME.search(passage.words)
                yield rank, MinimumOutage(**where, value=quantity.value, unit=quantity.unit, inclusive=inclusive)


def _measurements(content: str, passages: Sequence[Passage]) -> Iterator[tuple[int, Measurement]]:
    for passage in passages:
        words, rank, method = passage.words, 3, None
        if (about := AVAILABILITY.search(words, 0, 90)) and _FORMULA.search(words, about.end()):
            requests, time = _BY_REQUESTS.search(words, about.end()), _MINUTES_FIRST.search(words, about.end())
            if requests and not (time and time.start() < requests.start()):
                rank, method = 0, "error rate"
            elif _BY_TIME.search(words, about.end()) and not CREDIT.search(words):
                rank, method = 1, "time"
        elif "error rate" in words:
            method = "error rate"
        elif ("minutes" in words or "duration" in words) and DOWNTIME.search(words) and not _BY_REQUESTS.search(words):
            rank, method = 2, "time"
        elif share := _SHARE_OF.search(words):
            rank, method = 2, "error rate" if share["requests"] else "time"
        if method:
            yield rank, Measurement(**evidence(content, passage.clause), method=method)


class FindConditions(
    Settings, Annotator[Slab[str, Clause, Quantity, Commitment, Credit], Slab[str, Condition]], frozen=True
):
    """Marks at most one condition of each kind: the clause that states it most plainly, and of equals the first."""

    def annotate(self, slab: Slab[str, Clause, Quantity, Commitment, Credit]) -> Slab[str, Condition]:
        found: list[Condition] = []
        if len(slab[Commitment]) + len(slab[Credit]) or SERVICE_LEVEL.search(slab.content[:600].lower()):
            passages, content = passages_of(slab), slab.content
            anchors = sorted([*slab[Commitment].begins.tolist(), *slab[Credit].begins.tolist()])
            candidates: list[Iterator[tuple[int, Condition]]] = [
                _caps(content, passages), _claim_windows(content, passages, anchors),
                _minimum_outages(content, passages, slab[Credit]), _measurements(content, passages),
            ]  # fmt: skip
            ranked = (min(kind, key=lambda candidate: candidate[0], default=None) for kind in candidates)
            found = [best[1] for best in ranked if best and best[0] < _TOO_DOUBTFUL]
        return slab.put(Condition, found)


_TOO_DOUBTFUL = 5
