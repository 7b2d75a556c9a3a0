"""Which plan or service a figure is for."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence

from slabwork.stages.sla.language import NUMBERING, rule, squash
from slabwork.stages.sla.passages import Passage

_GENERIC_WORDS = (
    "a an the our your its their this that these each any all such of for in on to per and or with by if is are will"
    " be "
    "as at during under following below above applicable given covered included monthly month months quarterly quarter "
    "annual yearly year calendar billing cycle period uptime up time availability available percentage percent rate "
    "service services level levels sla slas slo objective objectives commitment commitments guarantee guaranteed"
    " target "
    "targets credit credits financial compensation refund refunds remedy remedies table schedule calculation amount "
    "value fee fees agreement terms definitions customer customers you we us requests use actual minimum total "
    "downtime outage duration length range threshold measured standards eligibility plan plans tier tiers name type "
    "subscription purposes purpose promise promises offer provide which key chart example general overview"
    " introduction summary"
    " scope details none n/a yes no"
)
_GENERIC = frozenset(_GENERIC_WORDS.split())
_KINDS = r"(?:[Pp]lans?|[Tt]iers?|[Ee]ditions?|[Pp]ackages?|[Ss]ubscriptions?|[Cc]ustomers|[Aa]ccounts|[Ss]ubscribers)"
_NAME = r"[A-Z][\w+-]*+(?:\s(?:(?:and|or|&)\s)?[A-Z][\w+-]*+|,\s[A-Z][\w+-]*+(?=,|\sand|\sor)){0,3}"
_PLAN = re.compile(rf"\b{_NAME}\"?\s++{_KINDS}\b(?:,?\s(?:and\s|or\s)?(?:the\s)?{_NAME}\s{_KINDS}\b){{0,4}}")
_ENDS = (
    r"(?=[,;:()]|\.(?!\w)|$|\s(?:and\s(?:an?\s|at\s)?(?:\d|least)|will|shall|is|are|has|have|in\s(?:any|each|a)\b"
    r"|during|measured|each|per|of\s(?:at|\d)|should|must|provided|\d[\d.]*+\s?%)(?![a-z]))"
)
_FOR_AFTER = re.compile(
    rf"\)?\s*+(?:[a-zA-Z]++\s++){{0,4}}?(?:\((?=[A-Z])|(?:for|on|with|under|to)\s++)([^,;:()%]{{2,70}}?){_ENDS}"
)
_FOR_BEFORE = re.compile(
    rf"(?:\b[Ff]or|\b(?:applicable|appl(?:y|ies))\sto|(?:[Aa]vailability|[Uu]ptime)\s(?:[Rr]ate\s)?of|^On"
    rf"|^With)\s++([^;:%]{{2,80}}?)(?:(?=,\s(?:the|we|if|you|a)\b)|(?!,\s(?:and|[A-Z])){_ENDS})"
)
_SUBJECT = re.compile(
    rf"\s*+(?:{NUMBERING}\s*+)*+(?:If\s)?([^,;:%]{{2,90}}?)(?::|\s-\s|\s(?:is|are|has|gets?|will\sbe|shall\sbe"
    rf"|of\sthe)\s|\s*+$)"
)
_STEP = rule(r"(?:credit |service |sla )?(?:tier|level|band|step|stage|class)? (?:\d+|[a-e]|[iv]+)$")
_ACTS = re.compile(r"(?i)\b(?:will|shall|provides?|guarantees?|offers?|commits?|aims?|warrants?|when|only)\b")
_KIND_AFTER = re.compile(r"\s++((?:[\w-]++\s++){1,2}?)(?i:uptime|availability)")
_ACTOR = re.compile(r",\s(?!and\b)\w++$")
_BREAK = re.compile(r"(?:^|[,;])\s*+(?:(?:and|while|whereas)\s)?|\s(?:and|while)\s")
_EDGE_MARKS = " .,:;-\"'%"


def distinctive(phrase: str) -> str | None:
    """A phrase without the words at its ends that any SLA might have there. None if that leaves no name."""
    words = re.sub(rf"^\s*+(?:{NUMBERING}\s++|\d++\s++)", "", phrase).split()
    telling = [
        n for n, word in enumerate(words) if (bare := word.strip(_EDGE_MARKS + "()").lower()) and bare not in _GENERIC
    ]
    if not telling or telling[-1] - telling[0] > 11:
        return None
    last = telling[-1] + bool(
        re.fullmatch(r"(?i)plans?|tiers?", "".join(words[telling[-1] + 1 : telling[-1] + 2]).strip(_EDGE_MARKS))
    )
    name = " ".join(words[telling[0] : last + 1]).strip(_EDGE_MARKS)
    name = name[1:-1] if re.fullmatch(r"\([^()]++\)", name) else name
    return None if _STEP.match(name.lower()) or "%" in name or not re.search("[A-Za-z]", name) else name


def first_line(cell: Passage) -> str | None:
    """The name in a cell that goes on to explain it."""
    return distinctive(re.split(r"[:\t]|\.\s", cell.clause.text)[0])


def named_plan(text: str) -> str | None:
    """The last plan that a text names as one: `the Gold plan`."""
    if not any(
        word in text.lower() for word in ("plan", "tier", "edition", "package", "subscri", "customers", "accounts")
    ):
        return None
    return next(filter(None, (distinctive(found) for found in reversed(_PLAN.findall(text)))), None)


def phrases_near(passage: Passage, begin: int, end: int, since: int) -> list[str | None]:
    """Names for what lies between two offsets, best first. `since` is the end of the figure before it."""
    text, offset = passage.clause.text, passage.clause.begin
    before = text[max(since - offset, 0) : begin - offset]
    after = _FOR_AFTER.match(text, end - offset) or _KIND_AFTER.match(text, end - offset)
    follows = distinctive(after[1]) if after else None
    precedes = next(filter(None, (distinctive(_ACTOR.sub("", found)) for found in _FOR_BEFORE.findall(before))), None)
    own = _BREAK.split(before)[-1] if since > offset else before
    subject, plan = _SUBJECT.match(own), (follows and named_plan(follows)) or named_plan(own)
    return [plan, follows, precedes, distinctive(subject[1]) if subject and not _ACTS.search(subject[1]) else None]


def telling_apart(options: Sequence[Sequence[str | None]], values: Sequence[Hashable]) -> list[str | None]:
    """For each item, its first name that no item with another value has in that place. Else its first option."""
    owners: dict[tuple[int, str | None], set[Hashable]] = defaultdict(set)
    for names, value in zip(options, values, strict=True):
        for place in enumerate(names):
            owners[place].add(value)
    several = len(set(values)) > 1
    chosen = [
        next((name for at, name in enumerate(names) if several and name and len(owners[at, name]) == 1), names[0])
        for names in options
    ]
    return [name and squash(name) for name in chosen]
