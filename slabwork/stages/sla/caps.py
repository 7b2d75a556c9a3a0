"""The most that credits may come to."""

import re
from collections.abc import Iterator
from decimal import Decimal

from slabwork.stages.sla.annotations import CreditCap
from slabwork.stages.sla.language import AVAILABILITY, CREDIT, DOWNTIME, FEE, SERVICE_LEVEL, rule
from slabwork.stages.sla.passages import Passage, evidence
from slabwork.stages.sla.scopes import distinctive, named_plan
from slabwork.stages.sla.units import plain

_CAP = rule(
    r"(?:\b(?:not|no|never|cannot|nor)|n't)\b(?:(?!\b(?:if|unless|when|until)\b)[^.;]){0,200}?"
    r"\b(?:exceed\w*+|surpass|(?:more|greater|higher|larger) (?:in \w++ )?than|in excess of"
    r"|(?:go|cumulative|accrue|credits?) (?:above|beyond))"
    r"|\b(?:cap(?:ped|s)?|(?<!not\s)limit(?:ed)? (?:to|of|is)|restricted to|up to|at most|ceiling|lesser of"
    r"|(?P<far>max(?:imum)?(?! available)|the most(?= (?:that|you|we)\b)|(?:highest|largest)(?= ~credit))"
    r"|credits? (?:in excess of|above|beyond|exceeding)(?=[^.;]{0,80}\b(?:not|forfeited|void)\b))\b"
)
_CAPPED_FEE = rule(
    rf"(?:(?!credit|which|\b(?:if|limits?|quotas?)\b)[^.;]){{0,80}}?"
    rf"\b(?:{FEE}|paid|payable|pay\b|billed|charged|value of)"
)
_LESSER = rule(r" (?:the )?(?:lesser|lower|smaller) of")
_A_DELAY = rule(r" (?:after|from|following|before|later|old|overdue|past|late)\b")
_LAPSING = rule(r"\b(?:expire|valid|redeem|carr(?:y|ied) (?:over|forward))")
_SHARE_IN_WORDS = rule(
    r" (?:of |at |is |to )?(?:one-? )?(?:(?P<half>half)|(?:a |one-? )(?P<quarter>quarter)"
    r"|(?:a |one-? )(?P<third>third))\b"
)
_COPULA = rule(r"(?! of\b)[^.;]{0,220}?(?:\b(?:is|be|equals?)\b(?! (?:issued|granted|given|paid|applied|entitled))|:)")
_BEFORE_AMOUNT = rule(
    r"(?:[\s,:(]|\b(?:an?|the|of|to|at|for|is|in|total|aggregate|amount|sum|value|maximum|equal|equivalent|service"
    r"|credits?"
    r"|limited|capped|overall|combined|cumulative|monthly|refund|us)\b)*+"
)
_SERVICE_TIME = rule(rf"(?:'s?|s')? (?!to\b)~(?:service|credit|{FEE})| (?:[.,;)]|$|per\b|in\b|for\b)")
_LONG_RUN = rule(r"(?:12|twelve)\W{0,8}+(?:12\W++)?month|annual|\byear")
_LIABILITY = rule(r"liab(?!ility for (?:service )?credits)|damages|indemn")
_OF_FEES = rule(rf"(?:'s?|s')? ~{FEE}")
_OF_A_YEAR = rule(
    r"%\)? of (?:(?:[\w']++ ){0,3}?(?:annual|yearly|year's)"
    r"|(?:(?!month)[^.;]){0,80}?(?:previous|preceding|prior|last) (?:twelve|12)\b)"
)
_LIMITS = (
    "exceed", "than", "excess", "cap", "limit", "max", "up to", "most", "ceiling", "above", "beyond", "surpass",
    "restricted", "lesser", "highest", "largest",
)  # fmt: skip
_RECEIVING = rule(r"\b(?:most|maximum) (?:that )?(?:you|(?:the )?customer) (?:can|may|will) (?:receive|get|claim)")
_FEE = rule(FEE)
_PER_OUTAGE = rule(r"\b(?:per|each|single|any one|individual) (?:\w++ )?(?:incident|outage|event|day\b)")


def _may_cap(passage: Passage) -> bool:
    words = passage.words
    if not any(limit in words for limit in _LIMITS) or passage.clause.example_from == passage.clause.begin:
        return False
    if _LIABILITY.search(words):
        return "service credit" in words or (
            passage.about(CREDIT) and passage.about(SERVICE_LEVEL, DOWNTIME, AVAILABILITY)
        )
    return passage.about(CREDIT) or passage.under(CREDIT) or bool(_RECEIVING.search(words) and _FEE.search(words))


def _amounts(passage: Passage, cue: re.Match[str]) -> list[tuple[Passage, tuple[Decimal, str] | None]]:
    """What a word of limit governs, and where. After `maximum` that may be far on, or in the cells beside it."""
    start = passage.clause.begin + cue.end()
    if cue[0].endswith("lesser of") or passage.after(_LESSER, start):
        shares = [q for q in passage.quantities if q.begin >= start and q.unit == "percent"]
        return [(passage, _capped_at(passage, shares[0].begin if shares else start))]
    if not cue["far"]:
        return [(passage, _capped_at(passage, start))]
    if not passage.quantities and len(row := passage.row) > 1 and row[0] is passage:
        return [(cell, _after_limit(cell)) for cell in row[1:]]
    if verb := passage.after(_COPULA, start):
        return [(passage, _capped_at(passage, passage.clause.begin + verb.end()))]
    at_once = any(
        _BEFORE_AMOUNT.fullmatch(passage.between(start, q.begin)) for q in passage.quantities if q.begin >= start
    )
    stated = at_once or passage.words.startswith(" of", cue.end())
    return [(passage, _capped_at(passage, start))] if stated else []


def caps(content: str, passage: Passage) -> Iterator[tuple[int, CreditCap]]:
    """Each cap that a passage may state, with how doubtful it is."""
    words, own = passage.words, passage.about(CREDIT)
    earlier = False
    for cue in _CAP.finditer(words) if _may_cap(passage) else ():
        if "terminat" in words[: cue.end()] or (cue[0] == "up to" and not own):
            return
        partial = bool(_LONG_RUN.search(words) or _PER_OUTAGE.search(words, max(cue.start() - 60, 0)))
        doubt = 2 * ((cue[0] == "up to") + (not own) + bool(_LIABILITY.search(words))) + partial + earlier
        amounts, period = _amounts(passage, cue), "year" if _OF_A_YEAR.search(words, cue.end()) else None
        for holder, (value, unit) in ((holder, amount) for holder, amount in amounts if amount):
            where, scope, earlier = evidence(content, passage.clause, holder.clause), _scope(holder, len(amounts)), True
            yield doubt + (unit != "percent"), CreditCap(**where, value=value, unit=unit, scope=scope, period=period)


def _after_limit(cell: Passage) -> tuple[Decimal, str] | None:
    cue = _CAP.match(cell.words)
    return _capped_at(cell, cell.clause.begin + (cue.end() if cue else 0))


def _scope(holder: Passage, columns: int) -> str | None:
    if columns == 1:
        return named_plan(holder.clause.text)
    place = (holder.clause.block, holder.clause.column)
    above = (cell for cell in holder.around(40) if (cell.clause.block, cell.clause.column) == place)
    return distinctive(next(above).clause.text)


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
    waits = passage.after(_A_DELAY, quantity.end) or passage.before(_LAPSING, start, 50)
    if waits or not passage.after(_SERVICE_TIME, quantity.end):
        return None
    if unit in ("month", "billing cycle") or (value == 30 and unit == "day" and passage.after(_OF_FEES, quantity.end)):
        return plain(100 * value) if unit != "day" else Decimal(100), "percent"
    return (7 * value, "day") if unit == "week" else (value, unit) if unit in ("day", "hour") else None
