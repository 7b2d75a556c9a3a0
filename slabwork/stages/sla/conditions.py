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
from slabwork.stages.sla.passages import Passage, evidence, lead_in, passages_of
from slabwork.stages.sla.units import MINUTES, minutes, plain

_CAP = rule(
    r"\b(?:not|no|never|cannot|nor)\b[^.;]{0,200}?\b(?:exceed\w*+|(?:more|greater|higher) than|in excess of"
    r"|go (?:above|beyond))"
    r"|\bcap(?:ped|s)?\b|\blimit(?:ed)? (?:to|of|is)\b(?<!not\slimited\sto)|\bmaximum\b|\bmax\b|\bup to\b|\bat most\b"
    r"|\bceiling\b"
)
_CAPPED_FEE = rule(rf"[^.;]{{0,150}}?\b(?:{FEE}|paid|payable|pay\b|billed|charged|value of)")
_SHARE_IN_WORDS = rule(
    r" (?:of |at |is |to )?(?:one-? )?(?:(?P<half>half)|(?:a |one-? )(?P<quarter>quarter)"
    r"|(?:a |one-? )(?P<third>third))\b"
)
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

_UNCOUNTED = rule(r"\bnot\b|\bno\b|exclud|ignor|disregard|n't")
_ANOTHER_LIMIT = rule(
    r"maintenance|scheduled(?<!unscheduled)|notice|respon|total|cumulative|aggregate|terminat|per (?:month|year)"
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
_MINUTES_FIRST = rule(r"(?:number|percentage|total|of) (?:of )?(?:the )?(?:minutes|hours|time)\b")


def _caps(content: str, passages: Sequence[Passage]) -> Iterator[tuple[int, CreditCap]]:
    """Each candidate with its rank; the lowest wins."""
    for passage in passages:
        words, offset = passage.words, passage.clause.begin
        own = CREDIT.search(words)
        if not own and not (
            ("total" in words or "max" in words or "exceed" in words) and CREDIT.search(passage.heading.lower())
        ):
            continue
        if EXAMPLE.search(words) or (_LIABILITY.search(words) and "credit" not in words) or "terminat" in words:
            continue
        for cue in _CAP.finditer(words):
            if not (capped := _capped_at(passages, passage, offset + cue.end(), loose=cue[0].startswith("max"))):
                continue
            rank = (
                2 * (cue[0] == "up to") + bool(_LONG_RUN.search(words)) + 3 * bool(_LIABILITY.search(words)) + (not own)
            )
            yield rank, CreditCap(**evidence(content, passage.clause), value=capped[0], unit=capped[1])


def _capped_at(passages: Sequence[Passage], passage: Passage, start: int, *, loose: bool) -> tuple[Decimal, str] | None:
    """The amount after a word of limit. After `maximum`, it may be a long way after."""
    if share := passage.after(_SHARE_IN_WORDS, start):
        return (
            (Decimal({"half": 50, "quarter": 25}[share.lastgroup]), "percent")
            if share.lastgroup in ("half", "quarter")
            else None
        )
    fee = passage.after(_CAPPED_FEE, start)
    fee_at = passage.clause.begin + fee.end() if fee else passage.clause.end
    following = [q for q in passage.quantities if q.begin >= start and q.unit]
    if passage.is_fragment and not following and loose and passage.number + 1 < len(passages):
        beside = passages[passage.number + 1]
        if (
            beside.is_fragment
            and beside.quantities
            and passage.clause.role == beside.clause.role == "cell"
            and beside.clause.row == passage.clause.row
        ):
            return (
                _capped_at(passages, beside, beside.clause.begin, loose=False)
                if not CREDIT.search(beside.words[:12])
                else None
            )
    for quantity in following:
        lead = passage.between(start, quantity.begin)
        if not loose and (quantity.begin > fee_at + 25 or len(lead) > 70):
            break
        if quantity.unit == "percent":
            return (
                None
                if 90 < quantity.value < 100 or (DOWNTIME.search(lead[-25:]) and not loose)
                else (quantity.value, "percent")
            )
        if lead.rstrip().endswith(("in", "any", "during", "for", "per", "over", "each", "single")) or (
            quantity.begin > fee_at and not loose
        ):
            continue
        if quantity.unit in ("month", "billing cycle") or (quantity.unit == "times" and fee):
            return plain(100 * quantity.value), "percent"
        if quantity.unit == "day" and quantity.value == 30 and passage.after(_OF_FEES, quantity.end):
            return Decimal(100), "percent"
        if quantity.unit.isupper() or (
            quantity.unit in ("day", "hour", "week") and passage.after(_SERVICE_TIME, quantity.end)
        ):
            return (7 * quantity.value, "day") if quantity.unit == "week" else (quantity.value, quantity.unit)
        if not loose:
            return None
    if loose:
        verb = passage.after(_UP_TO_VERB, start)
        fee = verb and passage.after(_CAPPED_FEE, passage.clause.begin + verb.end())
        if verb and _CAP.search(passage.words, start - passage.clause.begin):
            return None
    return (Decimal(100), "percent") if fee and (loose or len(fee[0]) < 90) else None


_SERVICE_TIME = rule(rf"(?:'s?|s')? ~(?:service|credit|{FEE})|(?:\W|$)(?! (?:after|of|from|following|before|prior))")
_UP_TO_VERB = rule(r"[^.;]{0,200}?\b(?:is|be|equals?|of(?= the))\b")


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
        if MINUTES.get(quantity.unit, 0) >= MINUTES["hour"] and (cue := passage.before(_DEADLINE, quantity.begin, 45)):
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
        own = bool(CREDIT.search(words)) or "claim" in words
        if not own and not CREDIT.search(f"{near} {after}"):
            continue
        at = bisect_left(anchors, passage.clause.begin)
        far = all(abs(anchor - passage.clause.begin) > _NEARBY for anchor in anchors[max(at - 1, 0) : at + 1])
        for begin, value, unit, event in deadlines:
            before, rest = passage.between(0, begin), passage.between(begin, passage.clause.end)
            if passage.clause.role != "prose" and not _ASKING.search(words) and not _TELLING.search(words):
                before = f"{near[-160:]} {before}"
            act = _act(before, rest)
            if act in (None, _GRANTING) or ("maintenance" in before[-120:] and not own):
                continue
            rank = 2 * (not _ASKING.search(words)) + (act is _TELLING) + (not own)
            rank += 3 * bool(_LEAVING.search(words)) + 3 * (far and not _ABOUT_LEVELS.search(f"{words} {near}"))
            yield rank, ClaimWindow(**evidence(content, passage.clause), value=value, unit=unit, event=event)


_NEARBY = 5000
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
    edges = {
        edge for credit in credits if credit.basis != "availability" for edge in (credit.lower, credit.upper) if edge
    }
    for passage in passages:
        words = passage.words
        short = [
            q for q in passage.quantities if q.unit in ("second", "minute", "hour") and minutes(q.value, q.unit) <= 60
        ]
        if (
            not short
            or EXAMPLE.search(words)
            or not (
                DOWNTIME.search(words)
                or (DOWNTIME.search(passage.heading.lower()) and not passage.is_fragment)
                or (passage.clause.role == "item" and "exclu" in passage.heading.lower())
            )
        ):
            continue
        for quantity in short:
            side = bound_of(passage, quantity).side
            around = passage.between(quantity.begin - 70, quantity.end + 30)
            if _ANOTHER_LIMIT.search(around) or minutes(quantity.value, quantity.unit) in edges:
                continue
            if not side and "consecutive" in around and passage.before(_LASTING, quantity.begin, 30):
                side = "ge"
            if side and (side[0] == "g" or _UNCOUNTED.search(words) or "exclu" in passage.heading.lower()):
                where = evidence(content, passage.clause)
                yield (
                    0,
                    MinimumOutage(**where, value=quantity.value, unit=quantity.unit, inclusive=side in ("ge", "lt")),
                )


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
        elif "% of " in words and about and (_BY_REQUESTS.search(words) or "time" in words):
            rank, method = 2, "error rate" if _BY_REQUESTS.search(words) else "time"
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
