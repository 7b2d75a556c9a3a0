"""Which metric a figure belongs to, and whether it could be a promise at all."""

from collections.abc import Iterator

from slabwork.stages.sla.annotations import Quantity
from slabwork.stages.sla.bounds import LOWEST_AVAILABILITY, bands_in
from slabwork.stages.sla.language import AVAILABILITY, FEE, rule
from slabwork.stages.sla.passages import Passage
from slabwork.stages.sla.units import MINUTES

SHARES = ("availability", "durability", "packet loss")
PROMISING = rule(
    r"guarante|commit|warrant|promis|\bwill\b|\bshall\b|target|\baims?\b|striv|endeavo|objective|\bgoal|provid|offer"
    r"|ensur|maintain|undertak|efforts"
)

_METRICS = {
    "durability": r"durab",
    "packet_loss": r"packet loss|loss of packets",
    "jitter": r"jitter",
    "latency": r"latenc|round.trip|(?:api|server|query|request|page) response time",
    "recovery_point": r"recovery point|\brpo\b",
    "recovery_time": (
        r"recovery time|\brto\b|\bmttr\b|time to (?:repair|restore|recover)"
        r"|(?:restor|recover|repair|replac)\w*+ ~(?=within)"
    ),
    "resolution": r"resolution|resolved? ~(?=within)|time (?:for|to) (?:remedy|fix|resolve)",
    "support_response": r"respon(?:se|d)|reaction time|first reply|acknowledg\w*+ ~(?=within)",
    "availability": AVAILABILITY.pattern,
    "other": r"deliver(?:y|ed)|success rate|accura|satisfaction|utili[sz]ation|\bcpu\b|percentile|humidity|spam|virus",
}
_METRIC = rule("|".join(f"(?P<{name}>{pattern})" for name, pattern in _METRICS.items()))
_ADJOINING = rule(r" (?:\([^()]{0,30}\) )?(?:or \w++ )?(?:(?!(?:and|or|but|if|for|with|when)\b)[\w-]++ ){0,3}$")
_SEVERITY = rule(
    r"\b(?:(?:severity|priority|sev|level) -?(?:[0-5]|one|two|three|four)|p[0-5]|critical|urgent|emergency|high"
    r"|medium|normal|low)\b"
)
_IN_A_SUM = rule(r"(?:[×x/÷≈)]|(?<![<>])=|\bsubtract\w*+ from|\b(?:multipl\w++|divided) ~by|\btimes) $")
_OF_SOMETHING_ELSE = rule(
    r" (?:minus|less (?:the|any)|- [(a-z]{2}.{0,40}/|- \(|[×x=] [\d(]|(?:service )?(?:credit|refund|discount)"
    r"|of (?!(?:the |each |every |any |a )?(?:\w++ )?(?:time|month|year|quarter|minutes|hours)\b)"
    rf"~(?:{FEE}|cases|tickets|incidents|users|customers))"
)
_DISCLAIMED = rule(
    r"(?:\bnot|cannot|n't|\bno(?: one| provider)?|never|impossible to) ~(?:guarantee|warrant|promise|commit|ensure"
    r"|represent)[^,;]*$|histor|last year|in the past|track record|have (?:achieved|delivered|maintained)"
)


def metric_in(words: str, *, last: bool = False) -> str | None:
    found = [(metric.lastgroup or "").replace("_", " ") for metric in _METRIC.finditer(words)]
    return found[-last] if found else None


def metric_of(passage: Passage, quantity: Quantity) -> str | None:
    """The metric that is named right after a figure, or else last before it, or else soon after it."""
    end = quantity.end - passage.clause.begin
    following = _METRIC.search(passage.words, end, end + 60)
    if following and _ADJOINING.match(passage.words, end, following.start()):
        return metric_in(passage.words[following.start() : end + 60])
    return metric_in(passage.words[max(end - 260, 0) : end], last=True) or (following and metric_in(following[0]))


def suits(metric: str | None, quantity: Quantity) -> bool:
    if metric in SHARES:
        return quantity.unit == "percent" and (quantity.value > LOWEST_AVAILABILITY) == (metric != "packet loss")
    return metric not in (None, "other") and quantity.unit in MINUTES


def severity_in(passage: Passage) -> str | None:
    found = _SEVERITY.search(passage.words)
    return passage.clause.text[slice(*found.span())] if found else None


def is_high(quantity: Quantity) -> bool:
    return quantity.unit == "percent" and quantity.value > LOWEST_AVAILABILITY


def has_tier(passage: Passage) -> bool:
    bands = bands_in(passage)[0] if any(map(is_high, passage.quantities)) else ()
    return any(band.basis == "availability" and band.upper for band in bands)


def candidate_figures(passage: Passage) -> Iterator[Quantity]:
    """The quantities that are not part of a sum, a price, a disclaimer, or the edge of a tier."""
    tiers = [b for b in bands_in(passage)[0] if b.upper is not None] if any(map(is_high, passage.quantities)) else []
    for quantity in passage.quantities:
        if is_high(quantity) and (
            (quantity.value == 100 and passage.before(_IN_A_SUM, quantity.begin, 40))
            or passage.after(_OF_SOMETHING_ELSE, quantity.end)
            or any(tier.begin <= quantity.begin < tier.end for tier in tiers)
            or passage.before(_DISCLAIMED, quantity.begin, 120)
        ):
            continue
        if quantity.unit:
            yield quantity
