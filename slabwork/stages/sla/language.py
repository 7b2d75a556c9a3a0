"""The notation of the rules, and the words that several of them share."""

import re

_SAME_LENGTH = {
    # UTF-8 that was once read as Latin-1 or Windows-1252, and entities, as in text saved from web pages.
    "â\x80\x9c": '  "', "â\x80\x9d": '"  ', "â€œ": '  "', "â€\x9d": '"  ', "â\x80\x99": "  '", "â€™": "  '",
    "â\x80\x98": "  '", "â\x80\x93": " - ", "â\x80\x94": " - ", "â€“": " - ", "â€”": " - ", "â\x89¥": "  ≥",
    "â\x89¤": "  ≤", "â‰¥": "  ≥", "â‰¤": "  ≤", "â\x80¢": " • ", "â€¢": " • ", "Â\xa0": "  ",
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


AVAILABILITY = rule(
    r"(?<!un)(?<!non-)availab|\bup-? time|\boperational\b|\b(?:accessible|reachable|online|up and running)\b"
)
SERVICE_LEVEL = rule(r"\bsl[aos]s?\b|\bservice (?:level|commitment|guarantee)")
DOWNTIME = rule(
    r"down-? time|outage|unavailab|non-? availab|interrupt|disrupt|inaccessib|unreachab|offline|\bdown\b"
    r"|not (?:be )?(?:available|accessible)|loss of (?:service|connect|power)"
)
CREDIT = rule(
    r"credit(?! card)|refund|compensat|rebate|reimburs|voucher|coupon|discount|penalt|reduction|money back|extension"
    r"|remed(?:y|ies)(?! of)"
)
FEE = (
    r"(?:fees?|charges?|bill(?:ings?)?\b|invoice[ds]?|costs?|price|payments?|amounts?|subscription|mrc|mrr|spend"
    r"|rent(?:al)?)"
)
EXAMPLE = rule(
    r"\b(?:for example|for instance|e\.g\.,? if|example \d? :|as an example|by way of (?:example|illustration)"
    r"|to illustrate|assum(?:e|ing)\b|suppose\b)"
)
OTHER_METRIC = rule(
    r"latenc|packet|jitter|respon(?:se|d)|resolution|resolve|durab|round.trip|throughput|severity|priority"
    r"|temperature|humidity|install|provisioning|time to (?:repair|restore)"
)
NUMBERING = r"(?:\(?(?:\d{1,2}(?:\.\d{1,2})*+|[a-zA-Z]|[ivx]{2,4})[.)]|\d{1,2}(?:\.\d{1,2})++(?![\d%]| %)|[-•·▪◦●])"
