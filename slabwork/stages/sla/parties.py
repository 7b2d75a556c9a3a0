"""Finds who promises, and for what service."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from slabwork.dsl import Annotator, Settings
from slabwork.slabs import Slab
from slabwork.stages.sla.annotations import Clause, Party
from slabwork.stages.sla.language import squash
from slabwork.stages.sla.passages import evidence

_NAME = r"(?P<name>[A-Z][\w&+-]*+(?:\.[a-z]{2,3}\b)?(?:\s(?:(?:for|of)\s)?[A-Z\d][\w&+-]*+){0,6})"
_COMPANY = r"(?:,?\s(?:Inc|LLC|Ltd|Limited|GmbH|AB|AG|B\.V|Corp|Corporation|SAS|Oy|plc)\b\.?)"
_SLA = r"(?:Service[\s-]Level\sAgreement|SLA)"
_NAME_BEFORE = re.compile(
    rf"(?<![\w-]){_NAME}{_COMPANY}?(?:,\san?\s[\w\s]{{1,40}})?\s*+(?:\([^()]{{1,20}}\)\s*+)?(?:service\s*+)?$"
)
# Each cue follows a name. The number is how much it says.
_CUES = (
    (
        "provider",
        3,
        r'\(\s*+(?:the\s)?(?:"[^"]{1,30}"[,\s]*+(?:or\s)?)?"(?:[Ww]e|[Uu]s|(?:Service\s)?Provider|Company|Supplier'
        r"|Vendor)\b",
    ),
    (
        "provider",
        2,
        r"(?:will|shall)\s(?:use|make)\s(?:all\s)?(?:commercially|reasonable|best)|guarantees|warrants|commits"
        r"|undertakes|aims\sto|promises",
    ),
    (
        "provider",
        1,
        r"(?:will|shall)\s(?:provide|issue|credit|maintain|apply|ensure)|does\snot\smeet|fails\sto\smeet|provides"
        r"|'s\s(?:reasonable|website|control)",
    ),
    ("service", 3, r'\(\s*+(?:the\s|hereinafter\s[a-z\s]{0,25})?"Services?"'),
)
_CUE = re.compile("|".join(f"({pattern})" for _, _, pattern in _CUES))
_SERVICE_TITLE = re.compile(
    rf"{_SLA}\s(?:\(SLA\)\s)?(?:for|-|:)\s*+(?:the\s)?(?P<after>.{{3,60}})"
    rf"|(?P<before>.{{3,60}}?)\s{_SLA}(?:\s\(.{{1,20}}\))?"
)
_OPENERS = re.compile(r"^(?:(?:If|The|This|In|When|Where|Should|Then|And|Our|Each|Any|For|An?)\s)+")
_NO_NAME = re.compile(
    r"(?i)(?:month|we|it|you|the|this|our|customer|client|provider|company|supplier|vendor|party|neither|agreement"
    r"|services?|level|sla|uptime|availability|monthly|credits?|covered|cloud|standard|\d[\d.]*|\s)+"
)


def _mentions(clauses: Sequence[Clause]) -> Iterator[tuple[str, int, str, Clause]]:
    for number, clause in enumerate(clauses):
        if number < 3 and len(clause.text) < 110 and (title := _SERVICE_TITLE.fullmatch(squash(clause.text))):
            name = title["after"] or title["before"]
            yield ("provider", 2, name[:-2], clause) if name.endswith("'s") else ("service", 2, name, clause)
        for cue in _CUE.finditer(clause.text):
            if name := _NAME_BEFORE.search(clause.text, max(cue.start() - 90, 0), cue.start()):
                role, weight, _ = _CUES[(cue.lastindex or 1) - 1]
                yield role, weight, name["name"], clause


class FindParties(Settings, Annotator[Slab[str, Clause], Slab[str, Party]], frozen=True):
    """Marks the provider and the service, where the opening clauses name them."""

    def annotate(self, slab: Slab[str, Clause]) -> Slab[str, Party]:
        votes: dict[str, Counter[str]] = {"provider": Counter(), "service": Counter()}
        first: dict[tuple[str, str], Clause] = {}
        for role, weight, mention, clause in _mentions(slab[Clause][:60]):
            name = re.sub(rf"{_COMPANY}$", "", _OPENERS.sub("", squash(mention)))
            if name and not _NO_NAME.fullmatch(name):
                votes[role][name] += weight
                first.setdefault((role, name), clause)
        names = {role: own.most_common(1)[0][0] for role, own in votes.items() if own}
        if names.get("service") == names.get("provider"):
            names.pop("service", None)
        return slab.put(
            Party, [Party(**evidence(slab.content, first[key]), role=key[0], name=key[1]) for key in names.items()]
        )
