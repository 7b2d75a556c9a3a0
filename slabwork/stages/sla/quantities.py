"""Reads numbers, in digits or words, with their units."""

import re
from collections.abc import Iterator
from decimal import Decimal

from slabwork.dsl import Annotator, Settings
from slabwork.slabs import Slab
from slabwork.stages.sla.annotations import Clause, Quantity
from slabwork.stages.sla.language import rule
from slabwork.stages.sla.units import MINUTES, minutes, plain

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: n for n, word in enumerate(_SMALL.split())} | {w: 20 + 10 * n for n, w in enumerate(_TENS.split())}
_ORDINALS = {"fifth": 5, "seventh": 7, "tenth": 10, "fourteenth": 14, "fifteenth": 15}
_VALUES |= _ORDINALS | {f"{word[:-1]}ieth": _VALUES[word] for word in _TENS.split()}
_UNITS = {
    "percent": r"%|per-? cent(?:age points?)?",
    "business day": r"(?:business|working|work|banking)-? days?",
    "business hour": r"(?:business|working|office)-? hours?",
    "billing cycle": r"(?:monthly )?(?:billing|invoic(?:e|ing)) (?:cycle|period)s?",
    "millisecond": r"milli-?seconds?|ms(?:ecs?)?\b",
    "second": r"seconds?\b|secs?\b|(?<=\d)s\b",
    "minute": r"minutes?|mins?\b|(?<=\d)m\b",
    "hour": r"hours?|hrs?\b|h\b",
    "day": r"days?|(?<=\d)d\b",
    "week": r"weeks?\b",
    "month": r"months?(?!ly)",
    "quarter": r"quarters?\b",
    "year": r"years?\b",
    "times": r"times\b(?! (?:in|within|during|per|a)\b)|[x×](?! [\d(]|\w)",
    "EUR": r"eur(?:os?)?\b|€",
    "USD": r"usd\b|(?:us )?dollars?\b",
    "GBP": r"gbp\b|pounds?\b",
    **{code: rf"{code.lower()}\b" for code in ("CHF", "CAD", "AUD", "SEK", "NOK", "DKK", "JPY", "INR", "PLN")},
}
_SIGNS = {"$": "USD", "€": "EUR", "£": "GBP", "usd": "USD", "eur": "EUR", "gbp": "GBP", "chf": "CHF"}
_SHARES_OF_A_MONTH = {"30": "day", "720": "hour"}

_WORD = "|".join(sorted(_VALUES, key=len, reverse=True))
_DIGITS = r"\d{1,12}+(?:[.,]\d{1,15}+){0,4}+"
_START = re.compile(
    rf"\d++|\b(?=[aefhnostz])(?:(?:{_WORD}|half|twice|double)\b|an? (?=(?:full |free )?(?:hour|day|week|month)))"
)
_NUMBER = rule(
    rf"(?P<half>(?:one-? )?half (?:of )?(?:an?|one(?: \(1\))?)?\b)|(?P<twice>twice|double)|(?P<article>an?\b)"
    rf"|(?P<digits>{_DIGITS})(?:/(?P<share>30|720)\b(?:th)?|/(?P<ordinal>30|720)th|st\b|nd\b|rd\b|th\b)?"
    rf"|(?P<words>(?:{_WORD})\b(?:-? (?:(?:and|point) )?(?:{_WORD}|hundred(?:ths?)?|thousand|tenths?|half)\b){{0,7}})"
)
_REPEAT = rule(
    rf" [(\[] (?:\$?(?P<digits>{_DIGITS})(?:st|nd|rd|th)? (?P<percent>%|x)?|(?:{_WORD})[a-z\s-]{{0,60}}+) [)\]]"
)
_UNIT = rule(
    r" [-+]? (?:or (?:more|fewer|less) )?"
    r"(?:(?:calendar|consecutive|continuous|contiguous|full|whole|complete|additional|natural|clock|cumulative|free|"
    r"extra|billing(?= month)|service(?= (?:day|month))),? ){0,3}"
    f"(?:{'|'.join(f'({pattern})' for pattern in _UNITS.values())})"
)
_UNIT_NAMES = list(_UNITS)
_SIGN = re.compile(r"(?:[$€£]|\b(?:usd|eur|gbp|chf)) ?$")
_WINDOW_BEFORE_ARTICLE = rule(r"(?:within|than|over|exceeds?|(?:credit|refund) of|receive|get|credit(?:ed)?|you) $")
_STOPWATCH = re.compile(r"(\d{1,3}):([0-5]\d):([0-5]\d)\b")
_COMPOUND = rule(r" (?:,|and)? ")


def _from_digits(digits: str, unit: str) -> Decimal | None:
    """`1,250.50`, `1.250,50` and `99,9`. None for a clause's number or a date, such as `3.1.2`."""
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?", digits) and (unit != "percent" or len(digits) == len("1,000")):
        return Decimal(digits.replace(",", ""))
    if re.fullmatch(r"\d{1,3}(\.\d{3})+,\d+", digits):
        digits = digits.replace(".", "")
    digits = digits.replace(",", ".")
    return Decimal(digits) if digits.count(".") < 2 else None


def _from_words(words: str) -> Decimal | None:
    whole, _, fraction = (re.findall("[a-z]+", part) for part in words.partition("point"))
    if any(word.startswith(("tenths", "hundredth", "half")) for word in whole + fraction):
        return None
    total = 0
    for word in whole:
        total = total * {"hundred": 100, "thousand": 1000}.get(word, 1) + _VALUES.get(word, 0)
    return Decimal(f"{total}.{''.join(str(_VALUES.get(word, 0)) for word in fraction)}")


def _read(words: str, begin: int) -> tuple[int, int, Decimal | None, str]:
    """The quantity that starts here. `thirty (30) days` and `ten percent (10%)` are one each, and digits decide."""
    if clock := _STOPWATCH.match(words, begin):
        seconds = 3600 * int(clock[1]) + 60 * int(clock[2]) + int(clock[3])
        return begin, clock.end(), Decimal(seconds), "second"
    if not (number := _NUMBER.match(words, begin)):
        return begin, begin + 1, None, ""
    end, digits, unit = number.end(), number["digits"], ""
    if share := number["share"] or number["ordinal"]:
        return begin, end, _from_digits(digits, ""), _SHARES_OF_A_MONTH[share]
    for _ in range(2):
        if (repeat := _REPEAT.match(words, end)) and not (digits and repeat["digits"]):
            end, digits = repeat.end(), digits or repeat["digits"]
            unit = unit or {"%": "percent", "x": "times"}.get(repeat["percent"], "")
        if not unit and (found := _UNIT.match(words, end)):
            end, unit = found.end(), _UNIT_NAMES[(found.lastindex or 1) - 1]
    if not unit and (sign := _SIGN.search(words, max(begin - 5, 0), begin)):
        begin, unit = sign.start(), _SIGNS[sign[0].strip()]
    if digits:
        if words[begin - 1 : begin] == "." and not words[max(begin - 2, 0) : begin - 1].strip() and digits.isdigit():
            begin, digits = begin - 1, f"0.{digits}"
        return begin, end, _from_digits(digits, unit), unit
    if number["twice"]:
        return begin, number.end(), Decimal(2), "times"
    if number["article"]:
        counted = words.startswith("'s", end) or _WINDOW_BEFORE_ARTICLE.search(words, max(begin - 14, 0), begin)
        return begin, end, Decimal(1) if counted and unit else None, unit
    value = Decimal("0.5") if number["half"] else _from_words(number["words"])
    return begin, end, value if unit else None, unit


def quantities_in(words: str, offset: int = 0) -> Iterator[Quantity]:
    """The quantities of a text in lower case."""
    last: Quantity | None = None
    at = 0
    while start := _START.search(words, at):
        begin, end, value, unit = _read(words, start.start())
        at = max(end, start.end())
        if value is None or (not unit and words[end : end + 1].isalpha()):
            continue
        found = Quantity(offset + begin, offset + end, plain(value), unit)
        if last and (last.unit, unit) in (("hour", "minute"), ("minute", "second"), ("day", "hour")):  # noqa: SIM102
            if (
                _COMPOUND.fullmatch(words, last.end - offset, begin)
                and value * int(60 * MINUTES[unit]) < 60 * MINUTES[last.unit]
            ):
                total = minutes(last.value, last.unit) + minutes(value, unit)
                found = Quantity(last.begin, found.end, plain(total), "minute")
                last = None
        if last:
            yield last
        last = found
    if last:
        yield last


class FindQuantities(Settings, Annotator[Slab[str, Clause], Slab[str, Quantity]], frozen=True):
    """Marks percentages, durations, multiples, money and bare numbers, as exact decimals."""

    def annotate(self, slab: Slab[str, Clause]) -> Slab[str, Quantity]:
        return slab.put(
            Quantity, [q for clause in slab[Clause] for q in quantities_in(clause.text.lower(), clause.begin)]
        )
