"""The notation of the rules, and the words that several of them share."""

import re
from collections.abc import Iterator

_SAME_LENGTH = {
    # UTF-8 that was once read as Latin-1 or Windows-1252, and entities, as in text saved from web pages.
    "â\x80\x9c": '  "', "â\x80\x9d": '"  ', "â€œ": '  "', "â€\x9d": '"  ', "â\x80\x99": "  '", "â€™": "  '",
    "â\x80\x98": "  '", "â\x80\x93": " - ", "â\x80\x94": " - ", "â€“": " - ", "â€”": " - ", "â\x89¥": "  ≥",
    "â\x89¤": "  ≤", "â‰¥": "  ≥", "â‰¤": "  ≤", "â\x80¢": " • ", "â€¢": " • ", "Â\xa0": "  ",
    "â€": '" ',
    "&lt;": "   <", "&gt;": "   >", "&lt.": "   <", "&gt.": "   >", "&nbsp;": "      ",
    **dict.fromkeys("“”„«»", '"'), **dict.fromkeys("‘’", "'"), **dict.fromkeys("‐‑‒–—−", "-"),
    **dict.fromkeys("\r\x0b\x0c\x85\xa0\u2002\u2003\u2009\u200b\u2028\u202f\u3000\ufeff*#", " "),
    "％": "%", "＜": "<", "＞": ">", "：": ":", "（": "(", "）": ")", "≦": "≤", "≧": "≥", "⩽": "≤", "⩾": "≥", "İ": "I",
}  # fmt: skip


def tidy(text: str) -> str:
    """One spelling for each quote, dash and space. Offsets stay as they are."""
    for odd, usual in _SAME_LENGTH.items():
        if odd[0] in text:
            text = text.replace(odd, usual)
    return text


def squash(text: str) -> str:
    return " ".join(text.split())


def rule(pattern: str) -> re.Pattern[str]:
    """A regular expression in which a space is the gap between two words, and `~` is up to four words.

    The gap may be empty beside a digit or a sign, and `-? ` may be empty anywhere: `up-? time`. Neither can backtrack.
    Rules run on clauses, whose length is bounded, so no line makes one slow.
    """
    pattern = pattern.replace("-? ", r"-?\s*+").replace("~", r"(?:[\w'/-]++ ){0,4}?")
    return re.compile(pattern.replace(" ", r"\s*+(?<![a-z](?=[a-z]))"))


class Topic:
    """Ways to speak of one thing. Each begins with plain letters, which `str.find` reaches sooner than `re`."""

    def __init__(self, bit: int, *ways: str) -> None:
        self.bit, self.pattern = bit, "|".join(ways)
        self.search = (regex := rule(self.pattern)).search
        self._match = regex.match
        self._stems = {stem[1] for way in ways if (stem := _STEM.match(way))}

    def offsets(self, words: str) -> Iterator[int]:
        for stem in self._stems:
            at = -1
            while (at := words.find(stem, at + 1)) >= 0:
                if self._match(words, at):
                    yield at


_STEM = re.compile(r"(?:\\b|\(\?<![^)]*\))*([A-Za-z]+)(?![?*])")

AVAILABILITY = Topic(
    1, r"(?<!un)(?<!non-)availab", r"\buptime", r"\bup-? time", r"\boperational\b", r"\baccessible", r"\breachable",
    r"\bonline\b", r"\bup and running",
)  # fmt: skip
SERVICE_LEVEL = Topic(2, r"\bslas?\b", r"\bslos?\b", r"\bservice-? (?:level|commitment|guarantee)")
DOWNTIME = Topic(
    4, r"\bdown(?:-? time|\b)", "outage", "unavailab", "non-? availab", "interrupt", "disrupt", "inaccessib",
    "unreachab", "offline", "not (?:be )?(?:available|accessible)", "loss of (?:service|connect|power)",
)  # fmt: skip
CREDIT = Topic(
    8, "credit(?! card)", "refund", "compensat", "rebate", "reimburs", "voucher", "coupon", "discount", "penalt",
    "reduction", "money back", "extension", "remed(?:y|ies)(?! of)", "free (?:service|month|hosting|days?\\b)",
)  # fmt: skip
OTHER_METRIC = Topic(
    16, "latenc", "packet", "jitter", "respon(?:se|d)", "resol(?:ution|ve)", "durab", "round.trip", "throughput",
    "severity", "priority", "temperature", "humidity", "provisioning", "recover", "restor", "repair", "replac",
    r"\brto\b", r"\brpo\b", r"\bmttr\b", "reaction", "acknowledg", "reply",
)  # fmt: skip
EXAMPLE = Topic(
    32, "for example", r"for instance\b(?! (?:type|size|famil|class))", r"example \d? :", "as an example",
    "by way of (?:example|illustration)", "to illustrate", r"\bassum(?:e|ing)\b", r"\bsuppose\b",
)  # fmt: skip
TOPICS = (AVAILABILITY, SERVICE_LEVEL, DOWNTIME, CREDIT, OTHER_METRIC, EXAMPLE)

FEE = (
    r"(?:fees?|charges?|bill(?:ings?)?\b|invoice[ds]?|costs?|price|payments?|amounts?|subscription|mrc|mrr|spend"
    r"|rent(?:al)?)"
)
NUMBERING = r"(?:\(?(?:\d{1,2}(?:\.\d{1,2})*+|[a-zA-Z]|[ivx]{2,4})[.)]|\d{1,2}(?:\.\d{1,2})++(?![\d%]|\s%)|[-•·▪◦●])"


def opens_as_sla(text: str) -> bool:
    """Whether a document says at its head that it is about service levels."""
    return bool(SERVICE_LEVEL.search(text[:600].lower()))
