"""Finds the causes of downtime that do not count."""

import re
from collections.abc import Iterator, Sequence

from slabwork.dsl import Annotator, Settings
from slabwork.slabs import Slab, Span
from slabwork.stages.sla.annotations import Clause, Commitment, Credit, Exclusion
from slabwork.stages.sla.language import AVAILABILITY, DOWNTIME, NUMBERING, SERVICE_LEVEL, opens_as_sla, rule, squash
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
_MARK = re.compile(r"(?:(?<=\s)|(?<=:)|^)\(?(?:[a-h]|[ivx]{1,4}|\d)\)\s(?!(?:hour|day|minute|month|business|calendar))")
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
_NOT_EXCLUDED = rule(r"(?:not|n't|never) (?:be )?exclude|\bclaims?\b.*\bcourt")
_TAKES_OBJECT = rule(r"exclud(?:es?|ing)$|exclusive|except|other|\w++'?t? include$")
_ASIDE = rule(r"including|such as|which|provided|unless|\.\s\w")
_SEMICOLON, _COMMA = re.compile(r";\s(?:and\s|or\s)?"), re.compile(r",\s(?:and\s|or\s)?|(?<=\w)\sand\s(?=[^,]++$)")
_LONGEST_LIST = 40


def _category(words: str) -> str | None:
    if _MAINTENANCE.search(words):
        return "maintenance"
    return next((name for name, pattern in _CATEGORY.items() if pattern.search(words)), None)


def _items(clause: Clause, start: int) -> Iterator[Span]:
    """The items in the rest of a clause: those that are lettered, or else those of a plain series."""
    text = clause.text
    if len(marks := list(_MARK.finditer(text, start))) > 1:
        start, marks = marks[0].end(), marks[1:]
    else:
        series = start and "(" not in text[start:] and not _ASIDE.search(text, start)
        marks = list((_SEMICOLON if ";" in text[start:-6] else _COMMA).finditer(text, start)) if series else []
    for begin, end in zip([start, *(m.end() for m in marks)], [*(m.start() for m in marks), len(text)], strict=True):
        yield Span(clause.begin + begin, clause.begin + end)


def _start_of_causes(words: str, cue: re.Match[str], *, titled: bool) -> int | None:
    """Where a sentence with a word of exclusion begins to say what is excluded. None if it does not."""
    cause, marks = _CAUSED.search(words, cue.end()), list(_MARK.finditer(words, cue.end()))
    active = _TAKES_OBJECT.match(cue[0])
    if len(marks) > 1:
        return marks[0].start()
    if cause and not _MAINTENANCE.search(words, 0, cause.start()):
        return cause.end()
    if active and (_MAINTENANCE.search(words, cue.end()) or (DOWNTIME.search(words) and _category(words[cue.end() :]))):
        return cue.end()
    return 0 if titled or _MAINTENANCE.search(words) else None


def _stated(clauses: Sequence[Clause]) -> Iterator[tuple[Clause, int]]:
    """The clauses that state exclusions, and where in each they start."""
    room, style, block = 0, "", -1  # Of the list that a sentence has opened.
    for clause in clauses:
        words, heading = clause.text.lower(), clause.section.rpartition("\n")[2].lower()
        if clause.role == "heading" and not (room and words[-1] in ";."):
            room = 0
            continue
        titled = bool(_SECTION.search(heading)) and "support" not in heading
        if (
            room
            and style in ("", clause.role)
            and (clause.role == "item" or titled or len(words) < 120 or ";" in words)
        ):
            if clause.block != block or _MARK.match(words):
                yield clause, 0
            room, style, block = room - 1, clause.role, clause.block
            continue
        room = 0
        cue = (
            _EXCLUDES.search(words)
            if titled or clause.topics or "maintenance" in words or "guarantee" in words
            else None
        )
        if cue and (_NOT_EXCLUDED.search(words) or not (titled or _TOPIC.search(words) or "maintenance" in words)):
            continue
        if words.endswith(":") and (cue or titled):
            room, style, block = _LONGEST_LIST, "", clause.block
        elif titled and clause.role != "prose":
            yield clause, 0
        elif cue and (start := _start_of_causes(words, cue, titled=titled)) is not None:
            yield clause, start


class FindExclusions(Settings, Annotator[Slab[str, Clause, Commitment, Credit], Slab[str, Exclusion]], frozen=True):
    """Marks each listed exclusion, and sorts it: maintenance, force majeure, the customer's own doing, and so on."""

    def annotate(self, slab: Slab[str, Clause, Commitment, Credit]) -> Slab[str, Exclusion]:
        found: dict[str, Exclusion] = {}
        clauses = list(slab[Clause]) if len(slab[Commitment]) + len(slab[Credit]) or opens_as_sla(slab.content) else []
        for clause, span in ((c, item) for c, start in _stated(clauses) for item in _items(c, start)):
            text = _TRIM.sub("", squash(clause.text[span.begin - clause.begin : span.end - clause.begin]))
            if len(text) > 3:
                found.setdefault(
                    text,
                    Exclusion(
                        **evidence(slab.content, Span(clause.begin, span.end)),
                        text=text,
                        category=_category(text.lower()),
                    ),
                )
        return slab.put(Exclusion, found.values())
