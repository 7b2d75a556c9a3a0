"""Finds what a provider promises: availability, and other metrics."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from slabwork.dsl import Annotator, Settings
from slabwork.slabs import Slab
from slabwork.stages.sla.annotations import Clause, Commitment, Quantity
from slabwork.stages.sla.bounds import LOWEST_AVAILABILITY, bands_in, bound_of
from slabwork.stages.sla.language import AVAILABILITY, CREDIT, DOWNTIME, EXAMPLE, FEE, SERVICE_LEVEL, rule
from slabwork.stages.sla.passages import Grid, Passage, evidence, grids_of, lead_in, passages_of
from slabwork.stages.sla.scopes import distinctive, named_plan, phrases_near, telling_apart
from slabwork.stages.sla.units import MINUTES

_METRICS = {
    "durability": r"durab",
    "packet loss": r"packet loss|loss of packets",
    "jitter": r"jitter",
    "latency": r"latenc|round.trip|(?:api|server|query|request|page) response time",
    "recovery point": r"recovery point|\brpo\b",
    "recovery time": (
        r"recovery time|\brto\b|\bmttr\b|time to (?:repair|restore|recover)|(?:restor|recover|repair|replac)\w*+"
        r" ~(?=within)"
    ),
    "resolution": r"resolution|resolved? ~(?=within)|time (?:for|to) (?:remedy|fix|resolve)",
    "support response": r"respon(?:se|d)|reaction time|first reply|acknowledg\w*+ ~(?=within)",
    "availability": AVAILABILITY.pattern,
    "other": (
        r"packet delivery|deliver(?:y|ed)|success rate|accura|satisfaction|utili[sz]ation|\bcpu\b|percentile|humidity"
        r"|spam|virus"
    ),
}
_METRIC = rule("|".join(f"({pattern})" for pattern in _METRICS.values()))
_METRIC_NAMES = list(_METRICS)
_SHARES = ("availability", "durability", "packet loss")
_NAMED_NEXT = rule(r" (?:\([^()]{0,30}\) )?(?:or \w++ )?(?:(?!and|or|but|if|for|with|when)[\w-]++ ){0,3}$")
_ARITHMETIC_BEFORE = rule(
    r"(?:[×x/÷≈]|(?<![<>])(?<=[\d)%]) =|\bsubtract\w*+ from|\b(?:multipl\w++|divided) ~by|\btimes|\)) $"
)
_NO_PROMISE_AFTER = rule(
    rf" (?:minus|less (?:the|any)|- [(a-z]{{2}}.{{0,40}}/|- \("
    rf"|[×x=] [\d(]|of (?!(?:the |each |every |any |a )?(?:\w++ )?(?:time|month|year|quarter|minutes|hours))~(?:{FEE}"
    rf"|cases|tickets|incidents|users|customers)|(?:service )?(?:credit|refund|discount))"
)
_DISCLAIMED = rule(
    r"(?:\bnot|cannot|n't|\bno(?: one| provider)?|never|impossible to) ~(?:guarantee|warrant|promise|commit|ensure"
    r"|represent)[^,;]*$|histor|last year|in the past|track record|have (?:achieved|delivered|maintained)"
)
_PROMISED = rule(
    r"guarante|commit|warrant|promis|\bwill\b|\bshall\b|target|\baims?\b|striv|endeavo|objective|\bgoal|provid|offer"
    r"|ensur|maintain|undertak|efforts"
)
_CONDITIONAL = rule(r"\b(?:if|should|when|where|in (?:the )?(?:event|case)|unless)\b")
_MISSED = rule(
    r"(?:fail\w*+ to|not|unable to) (?:meet|achieve|reach|maintain|provide|deliver|attain) (?:[\w'-]++ ){0,8}?$"
)
_EXIT = rule(r"terminat|cancel")
_WITHIN = rule(r"(?:within|\bin|of|is|be|:|-|under|than|exceed|below|[<≤=]) $")
_SUPPORT = rule(r"support|ticket|severity|priority|incident|\bp[0-4]\b|\bsev\b|critical|urgent|issue|inquir|enquir")
_SEVERITY = rule(
    r"\b(?:(?:severity|priority|sev|level) -?(?:[0-5]|one|two|three|four)|p[0-5]|critical|urgent|emergency|high"
    r"|medium|normal|low)\b"
)

_PERIODS = {
    "month": (
        r"month|billing (?:cycle|period)|(?:30|thirty)\W{0,7}+(?:30\W{1,3}+)?(?:calendar |consecutive )?day (?:period"
        r"|window|basis)|(?:rolling|trailing|any|preceding) (?:30|thirty)\W"
    ),
    "quarter": r"quarter|(?:3|three|\(3\))-? (?:calendar )?month period|(?:rolling|trailing) (?:90|three|3\b)",
    "year": (
        r"annual|annum|yearly|(?<!days\sa\s)(?<!days\sper\s)(?<!days\sof\sthe\s)\byear\b"
        r"|(?:trailing|rolling|preceding|previous|over|any)"
        r" (?:365|(?:12|twelve)\W)|(?:12|twelve|\(12\))-? month|365-day"
    ),
}
_PERIOD = rule("|".join(f"({_PERIODS[name]})" for name in ("year", "quarter", "month")))
_OF_MONEY = rule(rf"(?:ly|'s|s)? (?:[\w-]++ ){{0,2}}?(?:{FEE}|plans?|report)")
_MEASURED_OVER = rule(r"(?:measur\w++|reference|calculation|reporting) (?:period|window|interval)")
_MEASURED = rule(r"measur|calculat|means|comput|determin|defined|percentage|basis|=")


class _Found(NamedTuple):
    commitment: Commitment
    names: Sequence[str | None]


def _period_in(words: str, near: int = 0, *, of_money: bool = False) -> str | None:
    found = [f for f in _PERIOD.finditer(words) if of_money or not _OF_MONEY.match(words, f.end())]
    nearest = min(found, key=lambda f: abs(f.start() - near), default=None)
    return nearest and ("year", "quarter", "month")[(nearest.lastindex or 1) - 1]


def usual_period(passages: Sequence[Passage]) -> str | None:
    """The period that a document mostly names where it speaks of availability. A formula counts most."""
    votes = Counter[str]()
    for passage in passages:
        words = passage.words
        if len(words) < 600 and _PERIOD.search(words) and not _EXIT.search(words):
            if (about := AVAILABILITY.search(words)) and (period := _period_in(words, about.start())):
                votes[period] += 10 if _MEASURED.search(words) else 3
            elif period := _period_in(words):
                near = f"{words} {passages[passage.number - 1].words}"
                if _MEASURED_OVER.search(near):
                    votes[period] += 3
                elif DOWNTIME.search(words) or SERVICE_LEVEL.search(near) or CREDIT.search(words) or "target" in words:
                    votes[period] += 1
    return votes.most_common(1)[0][0] if votes else None


def _metric_in(words: str, *, last: bool = False) -> str | None:
    found = list(_METRIC.finditer(words))
    return _METRIC_NAMES[(found[-last].lastindex or 1) - 1] if found else None


def _metric_of(passage: Passage, quantity: Quantity) -> str | None:
    """The metric that is named just after a figure, or else last before it."""
    end = quantity.end - passage.clause.begin
    following = _METRIC.search(passage.words, end, end + 60)
    if following and _NAMED_NEXT.match(passage.words, end, following.start()):
        return _METRIC_NAMES[(following.lastindex or 1) - 1]
    return _metric_in(passage.words[max(end - 260, 0) : end], last=True) or (following and _metric_in(following[0]))


def _suits(metric: str | None, quantity: Quantity) -> bool:
    if metric in _SHARES:
        return quantity.unit == "percent" and (quantity.value > LOWEST_AVAILABILITY) == (metric != "packet loss")
    return metric not in (None, "other") and quantity.unit in MINUTES


def _promised_figures(passage: Passage) -> Iterator[Quantity]:
    """The quantities that are neither sums, examples, prices, nor the edges of tiers."""
    example, bands = EXAMPLE.search(passage.words), None
    for quantity in passage.quantities:
        if not quantity.unit or (example and example.start() < quantity.begin - passage.clause.begin):
            continue
        if quantity.unit == "percent" and quantity.value > LOWEST_AVAILABILITY:
            if (passage.before(_ARITHMETIC_BEFORE, quantity.begin, 40) and quantity.value == 100) or passage.after(
                _NO_PROMISE_AFTER, quantity.end
            ):
                continue
            bands = bands_in(passage)[0] if bands is None else bands
            if any(band.begin <= quantity.begin < band.end and band.upper is not None for band in bands):
                continue
            if passage.before(_DISCLAIMED, quantity.begin, 120):
                continue
        yield quantity


def _in_prose(content: str, passages: Sequence[Passage], passage: Passage) -> Iterator[_Found]:
    words, since = passage.words, passage.clause.begin
    if not (_METRIC.search(words) or "%" in words or passage.is_fragment):
        return
    for quantity in _promised_figures(passage):
        metric = _metric_of(passage, quantity)
        if metric is None and quantity.unit == "percent" and quantity.value >= 90:
            if SERVICE_LEVEL.search(words) or "of the time" in words or "of time" in words:
                metric = "availability" if quantity.value < 100 or not CREDIT.search(words) else None
            elif passage.is_fragment and not _among_tiers(passages, passage):
                metric = _metric_in(_introduction(passages, passage), last=True)
        elif metric is None and passage.is_fragment and _SEVERITY.search(words):
            metric = _metric_in(_introduction(passages, passage), last=True)
        if metric is None or not _suits(metric, quantity) or not _is_promise(passages, passage, quantity, metric):
            continue
        names = phrases_near(passage, quantity.begin, quantity.end, since)
        if metric == "availability":
            previous = passages[passage.number - 1] if passage.number and passage.is_fragment else None
            label = (
                distinctive(previous.clause.text)
                if previous and not previous.quantities and previous.is_fragment
                else None
            )
            names += [label, distinctive(passage.heading)]
        else:
            severity = _SEVERITY.search(words)
            names = [(severity and passage.clause.text[slice(*severity.span())]) or names[0]]
        period = _period_in(words, quantity.begin - passage.clause.begin) if metric in _SHARES else None
        yield _Found(
            Commitment(
                **evidence(content, passage.clause),
                metric=metric,
                value=quantity.value,
                unit=quantity.unit,
                period=period,
            ),
            names,
        )
        since = quantity.end


def _introduction(passages: Sequence[Passage], passage: Passage) -> str:
    """Back to the sentence that leads into a run of fragments."""
    earlier = passages[max(passage.number - 12, 0) : passage.number]
    start = max((n for n, other in enumerate(earlier) if not other.is_fragment), default=0)
    return " ".join([passage.heading.lower(), *(other.words for other in earlier[start:])])


def _among_tiers(passages: Sequence[Passage], passage: Passage) -> bool:
    """Whether a fragment is a line of a credit table, where a lone figure is a threshold or a credit."""
    near = [other for other in passages[max(passage.number - 2, 0) : passage.number + 2] if other.is_fragment]
    small = any(q.unit == "percent" and 0 < q.value <= LOWEST_AVAILABILITY for other in near for q in other.quantities)
    return small or any(band.upper for other in near for band in bands_in(other)[0] if band.basis == "availability")


def _is_promise(passages: Sequence[Passage], passage: Passage, quantity: Quantity, metric: str) -> bool:
    words, side = passage.words, bound_of(passage, quantity).side
    if metric != "availability":
        if CREDIT.search(words) and metric not in ("latency", "packet loss", "jitter"):
            return False
        if metric in ("support response", "resolution") and not _SUPPORT.search(f"{words} {passage.heading.lower()}"):
            return False
        return metric in _SHARES or side in ("lt", "le") or bool(passage.before(_WITHIN, quantity.begin, 12))
    if passage.before(_MISSED, quantity.begin, 100):
        return not _EXIT.search(words)
    if "=" in words and ("/" in words or "×" in words):
        return False
    if passage.is_fragment and any(
        q.unit == "percent" and 0 < q.value <= LOWEST_AVAILABILITY for q in passage.quantities
    ):
        return bool(_PROMISED.search(words))
    if quantity.value == 100 and not (side or _PROMISED.search(words) or passage.is_fragment):
        return False
    condition = passage.before(_CONDITIONAL, quantity.begin, 140)
    settled = condition and "," in passage.between(passage.clause.begin + condition.end(), quantity.begin)
    named = passage.before(_PROMISED, quantity.begin, 40) or passage.after(_NAMED_PROMISE, quantity.end)
    return not condition or bool(settled and not CREDIT.search(words)) or bool(named and not side)


_NAMED_PROMISE = rule(r" ~(?:guarantee|commitment|target|sla\b|slo\b|service level)")


def _in_table(content: str, passages: Sequence[Passage], grid: Grid) -> Iterator[_Found]:
    intro = lead_in(passages, grid.cells[0], 2)
    if EXAMPLE.search(intro) or "example" in grid.cells[0].heading.lower():
        return
    tiered = any(
        band.upper
        for cell in grid.cells
        if "%" in cell.words
        for band in bands_in(cell)[0]
        if band.basis == "availability" and (band.upper or 0) > LOWEST_AVAILABILITY
    )
    paying = {column for column in grid.headers if CREDIT.search(grid.header(column))}
    for row, column, cell in grid.places():
        if not cell.quantities or column in paying:
            continue
        labels = [
            other for at, other in sorted(row.items()) if at < column and not any(q.unit for q in other.quantities[:1])
        ]
        label, header = " ".join(other.words[:120] for other in labels), grid.header(column)
        if cell in grid.headers.get(column, ()):
            header = ""
        by_header, by_label = _metric_in(header), _metric_in(label)
        for quantity in _promised_figures(cell):
            if not cell.is_fragment:
                yield from _in_prose(content, passages, cell)
                break
            named = [m for m in (_metric_of(cell, quantity), by_header, by_label) if m]
            if (
                not named
                and (SERVICE_LEVEL.search(f"{header} {label}") or _PROMISED.search(f"{header} {label}"))
                and quantity.value >= 90
            ):
                named = ["availability"]
            if by_label and by_label != "availability" and quantity.unit == "percent":
                named = [by_label]
            if not named and not paying and not DOWNTIME.search(f"{header} {label}"):
                named = [m for m in (_metric_in(grid.header(0)), _metric_in(intro, last=True)) if m]
            metric = next((m for m in named if _suits(m, quantity)), None)
            if metric is None or CREDIT.search(label) or (DOWNTIME.search(header) and not by_header):
                continue
            for_plan = labels and (SERVICE_LEVEL.search(header) or (not tiered and distinctive(labels[0].clause.text)))
            if (
                metric == "availability"
                and (tiered or paying)
                and not (for_plan or _PROMISED.search(f"{header} {label}"))
            ):
                continue
            own = [distinctive(other.clause.text.split(":")[0].split("  ")[0]) for other in labels[:2]]
            if metric != "availability" and labels and (severity := _SEVERITY.search(labels[0].words)):
                own = [labels[0].clause.text[slice(*severity.span())]]
            title = None if _METRIC.search(header) and metric != "availability" else distinctive(grid.title(column))
            scope = ", ".join(filter(None, [*own, title if header else None])) or None
            period = _period_in(f"{cell.words} {header} {label}") if metric in _SHARES else None
            where = evidence(content, *(other.clause for other in labels[:1]), cell.clause)
            yield _Found(
                Commitment(**where, metric=metric, value=quantity.value, unit=quantity.unit, period=period),
                [scope or named_plan(cell.heading), distinctive(cell.heading)],
            )
            if metric != "availability":
                break


def distinct(commitments: Sequence[Commitment]) -> list[Commitment]:
    """Each promise once. One that is repeated without its plan is the same promise."""
    scoped = {(c.metric, c.value) for c in commitments if c.scope}
    kept: dict[tuple[object, ...], Commitment] = {}
    for c in commitments:
        if c.scope or (c.metric, c.value) not in scoped:
            kept.setdefault((c.metric, c.value, c.unit, (c.scope or "").lower()), c)
    return list(kept.values())


class FindCommitments(Settings, Annotator[Slab[str, Clause, Quantity], Slab[str, Commitment]], frozen=True):
    """Marks promised levels, each with its period and its plan."""

    def annotate(self, slab: Slab[str, Clause, Quantity]) -> Slab[str, Commitment]:
        passages, content = passages_of(slab), slab.content
        found = [
            f for p in passages if p.quantities and p.clause.role != "cell" for f in _in_prose(content, passages, p)
        ]
        found += [f for grid in grids_of(passages) for f in _in_table(content, passages, grid)]
        uptimes = [f for f in found if f.commitment.metric == "availability"]
        scopes = telling_apart([f.names for f in uptimes], [f.commitment.value for f in uptimes])
        stated = {f.commitment.value: f.commitment.period for f in reversed(uptimes) if f.commitment.period}
        usual = usual_period(passages) if any(f.commitment.value not in stated for f in uptimes) else None
        commitments = [
            replace(c, scope=scope, period=c.period or stated.get(c.value, usual))
            for (c, _), scope in zip(uptimes, scopes, strict=True)
        ]
        # Any contract sets times to answer. They are service levels only in a document that is about those.
        if uptimes or SERVICE_LEVEL.search(" ".join(p.words for p in passages[:5])[:600]):
            commitments += [replace(c, scope=names[0]) for c, names in found if c.metric != "availability"]
        return slab.put(Commitment, distinct(commitments))
