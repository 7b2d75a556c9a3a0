"""Finds who promises, and for what service."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate

from slabwork.dsl import Annotator, Settings
from slabwork.slabs import Slab, Span
from slabwork.stages.sla.annotations import Clause, Party
from slabwork.stages.sla.language import Topic, squash
from slabwork.stages.sla.passages import evidence

_NAME = r"(?P<name>[A-Z][\w&+-]*+(?:\.[a-z]{2,3}\b)?(?:\s(?:(?:for|of)\s)?[A-Z\d][\w&+-]*+){0,6})"
_COMPANY = r"(?:,?\s(?:Inc|LLC|Ltd|Limited|GmbH|AB|AG|B\.V|Corp|Corporation|SAS|Oy|plc)\b\.?)"
_SLA = r"(?:Service[\s-]Level\sAgreement|SLA)"
_NAME_BEFORE = re.compile(
    rf"{_NAME}{_COMPANY}?(?:,\san?\s[\w\s]{{1,40}})?\s*+(?:\([^()]{{1,20}}\)\s*+)?(?:service\s*+)?$"
)
# Each cue follows a name. The number is how much it says.
_CUES = (
    ("provider", 3, Topic(0, r'\bwe"', r'\bus"', 'provider"', 'company"', 'supplier"', 'vendor"')),
    ("provider", 2, Topic(0, "will (?:use|make) (?:all )?(?:commercially|reasonable|best)", "shall use", "aims to")),
    ("provider", 2, Topic(0, "guarantees", "warrants", "commits", "undertakes", "promises")),
    ("provider", 1, Topic(0, "will (?:provide|issue|credit|maintain|apply)", "shall (?:provide|issue|pay|maintain)")),
    ("provider", 1, Topic(0, "does not meet", "fails to meet", "provides", "offers", "reserves")),
    ("service", 3, Topic(0, 'services?"')),
)
_OPENING_BRACKET = re.compile(r"""\((?:[^()"]{0,40}"[^()"]{1,30}")*?[^()"]{0,40}"(?:Service\s)?$""")
_OPENING_LENGTH = 20_000
_SERVICE_TITLE = re.compile(
    rf"{_SLA}\s(?:\(SLA\)\s)?(?:for|-|:)\s*+(?:the\s)?(?P<after>.{{3,60}})"
    rf"|(?P<before>.{{3,60}}?)\s{_SLA}(?:\s\(.{{1,20}}\))?"
)
_A_DOCUMENT = re.compile(r"\b(?:Clauses|Terms|Agreement|Addendum|Policy|Plan|Party)$")
_OPENERS = re.compile(r"^(?:(?:If|The|This|In|When|Where|Should|Then|And|Our|Each|Any|For|An?)\s)+")
_NO_NAME = re.compile(
    r"(?i)(?:licensor|users?|end|subscriber|month|plan|enterprise|we|it|you|the|this|our|customer|client|provider"
    r"|company|supplier|vendor"
    r"|party"
    r"|neither|agreement"
    r"|services?|level|sla|uptime|availability|monthly|credits?|covered|cloud|standard|\d[\d.]*|\s)+"
)


def _name_before(text: str, offset: int) -> str | None:
    """The name just before a cue, or before the bracket in which the cue is quoted."""
    if text[offset - 1 : offset] == '"' or text.endswith('"Service ', 0, offset):
        if not (bracket := _OPENING_BRACKET.search(text, max(offset - 120, 0), offset)):
            return None
        offset = bracket.start()
    found = _NAME_BEFORE.search(text, max(offset - 70, 0), offset)
    return found["name"] if found and not text[found.start() - 1 : found.start()].isalpha() else None


def _mentions(clauses: Sequence[Clause]) -> Iterator[tuple[str, int, str, Clause]]:
    for clause in clauses[:3]:
        if len(clause.text) < 110 and (title := _SERVICE_TITLE.fullmatch(squash(clause.text))):
            name = title["after"] or title["before"]
            if name.endswith("'s"):
                yield "provider", 2, name[:-2], clause
            elif " " in name and "{" not in name:
                yield "service", 2, name, clause
    text, starts = "\n".join(clause.text for clause in clauses), [0, *accumulate(len(c.text) + 1 for c in clauses)]
    words = text.lower()
    cues = [(role, weight, sorted(cue.offsets(words))) for role, weight, cue in _CUES]
    for role, weight, offsets in (*cues, ("provider", 1, [found.start() for found in re.finditer("'s\\b", words)])):
        for offset in offsets[:12]:
            number = bisect_right(starts, offset) - 1
            name = _name_before(clauses[number].text, offset - starts[number])
            if name and (role == "provider" or (" " in name and f"and {name}" not in clauses[number].text)):
                yield role, weight, name, clauses[number]


class FindParties(Settings, Annotator[Slab[str, Clause], Slab[str, Party]], frozen=True):
    """Marks the provider and the service, where the opening clauses name them."""

    def annotate(self, slab: Slab[str, Clause]) -> Slab[str, Party]:
        votes: dict[str, Counter[str]] = {"provider": Counter(), "service": Counter()}
        first: dict[tuple[str, str], Clause] = {}
        for role, weight, mention, clause in _mentions(list(slab[Clause].covered_by(Span(0, _OPENING_LENGTH)))):
            name = re.sub(rf"{_COMPANY}$", "", _OPENERS.sub("", squash(mention)))
            if name and not _NO_NAME.fullmatch(name) and not _A_DOCUMENT.search(name):
                votes[role][name] += weight
                first.setdefault((role, name), clause)
        names = {role: own.most_common(1)[0][0] for role, own in votes.items() if own and own.most_common(1)[0][1] > 1}
        if names.get("service") == names.get("provider"):
            names.pop("service", None)
        return slab.put(
            Party, [Party(**evidence(slab.content, first[key]), role=key[0], name=key[1]) for key in names.items()]
        )
