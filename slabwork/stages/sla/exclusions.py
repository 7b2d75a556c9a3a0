"""Finds the causes of downtime that do not count."""

import re
from collections.abc import Iterator, Sequence

from slabwork.dsl import Annotator, Settings
from slabwork.slabs import Slab, Span
from slabwork.stages.sla.annotations import Clause, Commitment, Credit, Exclusion
from slabwork.stages.sla.language import AVAILABILITY, DOWNTIME, NUMBERING, SERVICE_LEVEL, rule, squash
from slabwork.stages.sla.passages import evidence

_EXCLUDES = rule(
    r"\b(?:exclu(?:d\w++|sive of|sions?)|exempt\w*+|except (?:for|during|where|when)|other than (?=scheduled|planned)|"
    r"(?:not|n't|never|nor) (?:be )?(?:appl(?:y|icable)|includ\w++|count\w*+|consider\w++|deemed|constitute|cover\w*+"
    r"|eligible|entitled|qualify|liable|responsible|treated|factored|have any remed\w++|receive (?:any|a))|"
    r"no (?:liability|(?:service )?credits?))\b"
)
_TOPIC = rule(f"{DOWNTIME.pattern}|{AVAILABILITY.pattern}|{SERVICE_LEVEL.pattern}|credit|guarantee|commitment")
_SECTION = rule(
    r"exclu(?:sion|ded)|exception|exempt|limitations? $|release of liab|not cover|disclaimer of liab|restrictions $"
)
_CAUSED = rule(
    r"\b(?:due to|caused by|result(?:s|ing|ed)? (?:\(?directly or indirectly\)? )?(?:from|of)"
    r"|aris(?:e|es|ing) (?:from|out of)|attributable to|because of|such as)\b:?"
)
_MARK = re.compile(r"(?:(?<=\s)|(?<=:)|^)\(?(?:[a-h]|[ivx]{1,4}|\d{1,2})\)\s")
_TRIM = rule(rf"^[\s:,]*+(?:{NUMBERING}\s)?|(?:[\s,;.:]|\b(?:or|and|and/or)\b)++$")
_CATEGORIES = {
    "force_majeure": r"force majeure|acts? of god|(?:beyond|outside)[^,;]{0,60}control|natural disaster",
    "attack": r"attack|denial.of.service|ddos|hack|virus",
    "suspension": r"suspen|terminat|non-?payment|overdue|unpaid",
    "preview": r"\b(?:beta|alpha|preview|trial|pre-release|pre-general|experimental)",
    "customer": r"\b(?:customer|client|your?|user|subscriber)",
    "third_party": r"third.part|internet|upstream|carrier",
}
_CATEGORY = {name.replace("_", " "): rule(pattern) for name, pattern in _CATEGORIES.items()}
_MAINTENANCE = rule(
    r"(?<!improper\s)maintenance|\b(?:scheduled|planned) (?:\w++ )?(?:down|outage|interruption|work|upgrade|unavail)"
)
_LONGEST_LIST = 40


def _category(words: str) -> str | None:
    if _MAINTENANCE.search(words):
        return "maintenance"
    return next((name for name, pattern in _CATEGORY.items() if pattern.search(words)), None)


def _items(clause: Clause, start: int) -> Iterator[Span]:
    """The lettered items in the rest of a clause, or else all of that."""
    marks = list(_MARK.finditer(clause.text, start))
    edges = [mark.end() for mark in marks] if len(marks) > 1 else [start]
    ends = [mark.start() for mark in marks[1:]] if len(marks) > 1 else []
    for begin, end in zip(edges, [*ends, len(clause.text)], strict=True):
        yield Span(clause.begin + begin, clause.begin + end)


def _stated(clauses: Sequence[Clause]) -> Iterator[tuple[Clause, Span]]:
    listing, style, block = 0, "", -1
    for clause in clauses:
        words, heading = clause.text.lower(), clause.section.rpartition("\n")[2].lower()
        if clause.role == "heading" and not (listing and clause.text[-1] in ";."):
            listing, style = 0, ""
            continue
        titled = bool(_SECTION.search(heading)) and "support" not in heading
        cue = _EXCLUDES.search(words)
        if cue and not (titled or _TOPIC.search(words)):
            cue = None
        if (
            listing
            and (not style or clause.role == style)
            and (clause.role == "item" or titled or words[-1] in ";r" or len(words) < 120)
        ):
            if clause.block != block or (clause.role == "item" and _MARK.match(clause.text)):
                yield from ((clause, item) for item in _items(clause, 0))
                listing -= 1
            style, block = clause.role, clause.block
        elif words.endswith(":") and (cue or titled):
            listing, style, block = _LONGEST_LIST, "", clause.block
        elif titled and clause.role != "prose":
            yield from ((clause, item) for item in _items(clause, 0))
        elif cue:
            listing = 0
            cause = _CAUSED.search(words, cue.end())
            if (
                cause
                or len(_MARK.findall(words, cue.end())) > 1
                or titled
                or _category(words) == "maintenance"
                or (cue[0].startswith(("exclu", "except")) and DOWNTIME.search(words) and _category(words[cue.end() :]))
            ):
                active = cue[0].startswith(("excluding", "exclude", "exclusive", "except", "other")) and not cue[
                    0
                ].startswith("excluded")
                start = (
                    cause.end()
                    if cause and not _MAINTENANCE.search(words, 0, cause.start())
                    else cue.end()
                    if active
                    else 0
                )
                first = _MARK.search(words, cue.end())
                yield from ((clause, item) for item in _items(clause, min(start, first.start()) if first else start))
        else:
            listing = 0


class FindExclusions(Settings, Annotator[Slab[str, Clause, Commitment, Credit], Slab[str, Exclusion]], frozen=True):
    """Marks each listed exclusion, and sorts it: maintenance, force majeure, the customer's own doing, and so on."""

    def annotate(self, slab: Slab[str, Clause, Commitment, Credit]) -> Slab[str, Exclusion]:
        found: dict[str, Exclusion] = {}
        for clause, span in _stated(list(slab[Clause]) if len(slab[Commitment]) + len(slab[Credit]) else ()):
            text = _TRIM.sub("", squash(clause.text[span.begin - clause.begin : span.end - clause.begin]))
            if len(text) > 3:
                found.setdefault(
                    text, Exclusion(**evidence(slab.content, Span(clause.begin, span.end)), text=text, category=_category(text.lower()))
                )
        return slab.put(Exclusion, found.values())
