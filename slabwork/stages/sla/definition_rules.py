"""The ways in which contracts define. Each rule reads one clause, in its place, and gives what it defines."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from slabwork.stages.sla.annotations import Clause
from slabwork.stages.sla.language import NUMBERING, rule

_DEFINES = (
    r"(?:(?:shall|will|each|both|collectively|herein|generally) )?(?:means?(?! [(,.)])|refers? to|denotes?|signifies"
    r"|stands for|"
    r"ha(?:s|ve) the (?:same |following )?meanings?|(?:is|are|be) (?:hereby )?(?:defined|understood)(?: (?:as|to mean"
    r"|to be|by))?)\b"
)
_COMPUTES = r"(?:is|are|(?:shall|will) be) (?:calculated|computed|measured|determined|expressed)(?: (?:as|by))?\b"
_EQUATES = (
    r"(?:is|are|(?:shall|will) be|represents?|includes?|occurs?|exists?|equals?|consists? of|describes?|covers?"
    r"|indicates?|measures|begins|happens)\b"
)
_VERB = rule(rf"\b(?:(?P<defines>{_DEFINES})|(?P<computes>{_COMPUTES})|(?P<equates>{_EQUATES}))")
_STRONG_VERB = rule(rf"\b(?:(?P<defines>{_DEFINES})|(?P<computes>{_COMPUTES}))")
_HINTS = ("mean", "refer", "defined", "calculated", "computed", "measured", "denote", "understood", "stands for")
_QUOTED = re.compile(r"""\"\s{0,2}([^\s"](?:[^"]{0,88}[^\s"])?)\s{0,2}\"|(?<![\w])'([A-Z][^'"]{0,60})'(?!\w)""")
_ALSO = rule(r" [,/]? (?:\(? (?:and/or|and|or)\b,? )?(?:\(|an? |the )? ")
_QUALIFIER = rule(
    r"""[\s"')]*+(?:\([^()]{0,60}\) )?(?:[-:] |,? (?:for|of|in|with|as|when|under|per|during|on)\b[^."]{0,110}?,? )??"""
)
_OPENING = rule(
    rf""" (?:{NUMBERING} )*+(?:(?:[Ff]or|[Aa]s used|[Ii]n|[Uu]nder|[Ww]ith)\b[^,"]{{0,70}},"""
    rf""" )?(?:(?:[Tt]he (?:terms?|words?|phrase|expression)|[Aa]n?|[Tt]he|Each)\b )?["']?"""
)
_SEPARATOR = rule(r"""["']? (?:\([^()]{0,40}\) )?(?P<mark>:|-+(?=\s)|=|\.(?=\s))? """)
_LABEL = rule(
    rf" (?:{NUMBERING} )*+(?P<term>[A-Z][\w'/&()%-]*+(?:\s[\w'/&()%-]++){{0,7}}?) (?P<mark>:(?![\d/])|(?<=\s)-+(?=\s)"
    rf"|=) "
)
_FORMULA = rule(
    rf"(?:^|(?<=[:,;])|\bwhere\b|\band\b) (?:{NUMBERING} )*+(?P<term>[A-Z][\w'/()-]*+(?:\s[\w'/()-]++){{0,17}}?)"
    rf" (?:\(?%\)? )?= "
)
_NUMBER = re.compile(rf"^\s*+(?:{NUMBERING}(?:\s++|(?=[A-Z]))|\d++\s)")
_BRACKET = re.compile(r"\(([^()]{2,200}+(?:\([^()]{1,20}\)[^()]{0,60}+)?)\)")
_NAMING = rule(
    r"(?:[\s,;/]|\b(?:the|an?|this|these|each|any|all|such|and|or|also|collectively|together|individually|jointly"
    r"|both|singly|of|them|which|"
    r"here(?:in)?after|herein|hereafter|henceforth|below|referred to|called|known|defined|as|applicable|is|are|in"
    r"|short|our|its|your)\b)*+"
)
_NAMING_END = rule(
    r"(?:, (?:collectively,? |together,? |each,? )?(?:the|an?|this)|\b(?:collectively|together|each"
    r"|individually),?(?: (?:the|an?))?|referred to (?:\w++ ){0,4}?as(?: (?:the|an?))?) $"
)
_CALLED = rule(
    r"\b(?:referred to (?:\w++ ){0,4}?as|hereinafter(?: called)?,?|(?:known|defined) as"
    r"|(?:is|are|be) (?:called|termed|considered|deemed)|we call (?:this|it|these|them)|constitutes?) (?:the |an? )?$"
)
_GLOSSARY = rule(r"definition|defined terms|glossary|terminology|interpretation|key terms\W*+$|terms used|meaning of")
_ANNOUNCES = rule(r"definitions|(?:terms|words|expressions)\b.{0,80}(?:meanings?|defined)")
_NOT_A_NAME = rule(
    r"(?:capitali[sz]ed|do|use|this|that|these|those|it|which|what|there|they|we|you|if|when|no|nothing|such|by|any"
    r"|all|note|notes|example"
    r"|important|please|where|e\.g|for|in|however|also|and|or|last|effective|version|date|tel|phone|e-?mail|step|to"
    r"|as)\b"
)
_SENTENCE = rule(r"\b(?:will|shall|must|may|should|can|cannot|agrees?|reserves?)\b")
_SUBORDINATE = rule(r"\b(?:that|which|when|where|who|if|during)\b|[.;]")
_NOUN_START = rule(r"(?:the|an?|any|all|total|number|percentage|time|period|duration|when)\b")
_SMALL_WORDS = frozenset(
    {"a", "an", "the", "of", "in", "for", "to", "and", "or", "per", "within", "on", "by", "which", "%"}
)
_TERM_HEADER = rule(r"(?:defined )?(?:terms?|words?|expressions?|abbreviations?|acronyms?)\b|definition|meaning")


class Name(NamedTuple):
    """A term in a clause. The offsets are the clause's own, and take in any quotes."""

    begin: int
    end: int
    text: str
    quoted: bool


class Found(NamedTuple):
    term: str
    predicate: str
    start: int | None
    """Where the meaning starts in the clause. At its end, the next clause has it. None for a name in brackets."""


@dataclass
class Contract:
    """What the rules may know of a whole document."""

    text: str
    clauses: Sequence[Clause]
    emphasis: Sequence[tuple[int, int]]
    phrases: Sequence[tuple[int, int]] | None
    """Noun phrases from a parser, if one has run."""

    @cached_property
    def glossary(self) -> list[bool]:
        """For each clause, whether a heading above it, or a sentence that opens its list, announces definitions."""
        titled = {section: bool(_GLOSSARY.search(section.lower())) for section in {c.section for c in self.clauses}}
        flags, listing = [], None
        for clause in self.clauses:
            if clause.role == "heading":
                listing = None
                flags.append(bool(_GLOSSARY.search(clause.section.rpartition("\n")[0].lower())))
                continue
            listing = clause.role if listing in ("", clause.role) else None
            flags.append(titled[clause.section] or listing is not None)
            if clause.text.endswith(":") and _ANNOUNCES.search(clause.text.lower()):
                listing = ""
        return flags

    def within(self, spans: Sequence[tuple[int, int]], clause: Clause) -> Iterator[tuple[int, int]]:
        for begin, end in spans[bisect_left(spans, (clause.begin - 2, 0)) : bisect_left(spans, (clause.end, 0))]:
            yield max(begin - clause.begin, 0), end - clause.begin


@dataclass
class Place:
    """A clause, as the rules see it."""

    contract: Contract
    number: int
    clause: Clause
    words: str

    @cached_property
    def names(self) -> list[Name]:
        """What is quoted, bold, italic or underlined."""
        text = self.clause.text
        names = (
            [Name(*q.span(), q[1] or q[2], True) for q in _QUOTED.finditer(text)] if '"' in text or "'" in text else []
        )
        for begin, end in self.contract.within(self.contract.emphasis, self.clause):
            inner = text[begin:end]
            if end <= len(text) + 1 and len(inner) < 90 and not any(n.begin < end and begin < n.end for n in names):
                name = _NUMBER.sub("", inner).strip(" :.-")
                start = begin + inner.index(name)
                names += [Name(start, start + len(name), name, False)] if name else []
        return sorted(names)

    @cached_property
    def groups(self) -> list[list[Name]]:
        """Names that share a definition: `"Fault" or "Defect"`."""
        groups: list[list[Name]] = []
        for name in self.names:
            if (
                groups
                and groups[-1][-1].quoted == name.quoted
                and _ALSO.fullmatch(self.clause.text, groups[-1][-1].end, name.begin)
            ):
                groups[-1].append(name)
            else:
                groups.append([name])
        return groups

    def opens(self, offset: int) -> bool:
        return bool(_OPENING.fullmatch(self.clause.text, 0, offset))

    @property
    def in_glossary(self) -> bool:
        return self.contract.glossary[self.number]

    @property
    def starts_block(self) -> bool:
        return not self.number or self.contract.clauses[self.number - 1].block != self.clause.block

    @property
    def next(self) -> Clause | None:
        return self.contract.clauses[self.number + 1] if self.number + 1 < len(self.contract.clauses) else None


def _is_title_case(phrase: str) -> bool:
    return all(word[0].isupper() or not word[0].isalpha() or word in _SMALL_WORDS for word in phrase.split())


def _is_name(phrase: str) -> bool:
    """Whether a phrase could be a term, and is not a sentence or the start of one."""
    words = phrase.lower()
    if not words or _NOT_A_NAME.match(words) or _SENTENCE.search(words):
        return False
    return _is_title_case(phrase) or not _FINITE.search(words)


def _reads_as_meaning(words: str) -> bool:
    """Whether a text is a noun phrase, as after `Downtime:`, and not a sentence, as after `Governing law:`."""
    main = _SUBORDINATE.split(words[:200], maxsplit=1)[0]
    return bool(_NOUN_START.match(words)) and not _SENTENCE.search(main) and not _VERB.search(main)


def marked_subject(place: Place) -> Iterator[Found]:
    """`"Outage" means ...`; `An **Outage** is ...`. A weak verb defines only at the start of a clause."""
    words = place.words
    for group in place.groups:
        first, last = group[0], group[-1]
        if not (verb := _VERB.search(words, last.end, last.end + 190)):
            continue
        if (
            verb.lastgroup == "equates"
            and (strong := _STRONG_VERB.search(words, verb.end(), last.end + 150))
            and "," in words[verb.end() : strong.start()][-2:]
        ):
            verb = strong
        if not _QUALIFIER.fullmatch(words, last.end, verb.start()):
            continue
        opens, adjacent = place.opens(first.begin), verb.start() - last.end < 4
        if (
            not opens
            and not (verb.lastgroup == "defines" and (adjacent or first.quoted))
            and not (
                first.quoted
                and adjacent
                and first.text[0].isupper()
                and _AFTER_BREAK.search(words, max(first.begin - 12, 0), first.begin)
            )
        ):
            continue
        if not first.quoted and (
            not _is_name(first.text)
            or (verb.lastgroup == "equates" and not _DESCRIBED.match(words, verb.end()) and not place.in_glossary)
        ):
            continue
        if not first.quoted and verb.lastgroup != "defines" and ":" in words[last.end : verb.start()]:
            continue
        yield from (Found(name.text, verb[0], verb.end()) for name in group)


_AFTER_BREAK = rule(r"(?:[,;:.)]|\band|\bwhere) (?:an? |the )?$")
_DESCRIBED = rule(r" (?:the|an?|any|when|if|all|equal|those|time|deemed|considered)\b")


def _subject(place: Place, verb: re.Match[str]) -> str:
    """The noun phrase that opens a clause and runs up to its verb: a parser's, if there is one."""
    text, phrases = place.clause.text, place.contract.phrases
    begin = opening.end() if (opening := _OPENING.match(text)) else 0
    if phrases is not None:
        within = place.contract.within(phrases, place.clause)
        end = max((end for start, end in within if start <= begin < end <= verb.start()), default=None)
        return text[begin:end] if end and _QUALIFIER.fullmatch(place.words, end, verb.start()) else ""
    subject = text[begin : verb.start()].strip(" ,-")
    if _is_title_case(subject):
        return subject if len(subject.split()) <= 16 else ""
    head = _TRAILING.sub("", subject)
    return head if len(head.split()) <= 5 and not (head != subject and head.endswith("ing")) else ""


def plain_subject(place: Place) -> Iterator[Found]:
    """`Monthly uptime means ...`, with no mark on the term. A weak verb needs a glossary, or a term of the trade."""
    words = place.words
    verb = _STRONG_VERB.search(words, 0, 200) if any(hint in words for hint in _HINTS) else None
    glossary = place.in_glossary and place.starts_block
    if not (verb := verb or (_VERB.search(words, 0, 80) if glossary or _OF_THE_TRADE.search(words, 0, 40) else None)):
        return
    subject = _subject(place, verb)
    if re.search('[",:;=]', subject) or not _is_name(subject):
        return
    titled = _is_title_case(subject)
    if verb.lastgroup == "defines":
        defines = titled or not _NOUN_MEANS.match(words, verb.start())
    elif verb.lastgroup == "computes":
        defines = titled and (glossary or (bool(_BY_FORMULA.match(words, verb.start())) and "Credit" not in subject))
    else:
        familiar = _OF_THE_TRADE.search(subject.lower()) and _IS_A.match(words, verb.start())
        defines = len(subject.split()) <= 6 and ((titled and glossary) or bool(familiar and (titled or glossary)))
    if defines:
        yield Found(subject, verb[0], verb.end())


_TRAILING = rule(r"\s(?:for|in|under|as used|with respect)\b.*|,.*")
_BY_FORMULA = rule(r"is (?:calculated (?:[\w-]++ ){0,4}?(?:as|by(?: \w+ing|(?=:))|using|according)|(?:measured|computed) as)\b")
_NOUN_MEANS = rule(r"means (?:of|that|to|for)\b|mean\b|refer\b")
_FINITE = rule(r"\b(?:is|are|has|have|does|was|were)\b")
_OF_THE_TRADE = rule(
    r"(?:down-? time|uptime|availability|outage|maintenance|incident|response time)(?: percentage)?\b(?! [a-hj-z])"
)
_IS_A = rule(r"is (?:the|an?|any|when)\b(?! (?:sole|only|top|key|priority|responsib))")


def label(place: Place) -> Iterator[Found]:
    """`Outage: a period ...`, with a colon, a dash or only a bold term. Outside a glossary, a meaning must follow."""
    words, text = place.words, place.clause.text
    if place.groups and place.opens((group := place.groups[0])[0].begin):
        separator = _SEPARATOR.match(words, group[-1].end)
        assert separator is not None
        terms, mark, start = [name.text for name in group], separator["mark"], separator.end()
        quoted = group[0].quoted
        if not mark and not (
            place.in_glossary
            and place.starts_block
            and (quoted or text[start : start + 1].isupper() or _NOUN_START.match(words, start))
        ):
            if not (
                place.starts_block
                and group[0].text.isupper()
                and len(group[0].text) < 6
                and _is_title_case(text[start : start + 10])
                and start < len(text)
            ):
                return
            mark = ":"
            quoted = True
    elif (":" in words or "- " in words) and (found := _LABEL.match(text)) and found["mark"] != "=":
        terms, mark, start, quoted = [found["term"]], found["mark"], found.end(), False
    else:
        return
    body = words[start:] or (place.next.text.lower() if place.next else "")
    if (quoted and mark == ".") or (not quoted and (not _is_name(terms[0]) or _GLOSSARY.search(terms[0].lower()))):
        return
    symbol = terms[0].isupper() and len(terms[0]) <= 3 and body[:1].isalpha() and mark != ":" and not place.starts_block
    if (
        quoted
        or symbol
        or _STRONG_VERB.match(body)
        or place.in_glossary
        or (mark != "." and start < len(words) and _reads_as_meaning(body) and _is_used(place, terms[0]))
    ):
        verb = _STRONG_VERB.match(words, start)
        yield from (Found(term, verb[0] if verb else mark or ":", verb.end() if verb else start) for term in terms)


def _is_used(place: Place, term: str) -> bool:
    """Whether a term recurs nearby, as a defined term does and a clause's title does not."""
    begin = place.clause.begin
    return place.contract.text.count(term, max(begin - 20_000, 0), begin + 20_000) > 1


def we_define(place: Place) -> Iterator[Found]:
    """`We define an outage as ...`."""
    if "define" in place.words and (found := _WE_DEFINE.search(place.clause.text)):
        yield Found(found["term"], "is defined as", found.end())


_WE_DEFINE = rule(r"""\bdefines? (?:an? |the )?["']?(?P<term>[\w-]++(?:\s[\w-]++){0,3}?)["']? as\b""")


def formula(place: Place) -> Iterator[Found]:
    """`Availability = (total - down) / total`."""
    if "=" in place.words:
        for found in _FORMULA.finditer(place.clause.text):
            term = found["term"]
            if (
                not term.lower().startswith(("for ", "if ", "example"))
                and not _SENTENCE.search(term)
                and (len(term) > 1 or found.start() == 0)
                and not _WORKED.match(place.words, found.end())
            ):
                yield Found(term, "=", found.end())


_WORKED = rule(r"[\d\s.,()%/x×+=-]*+(?:$|≈)|[<>]|[\d.]++ %? (?:credit|of|minutes|hours|days)")


def glossary_heading(place: Place) -> Iterator[Found]:
    """A title in a glossary, with its meaning below it; or any title over a text that begins `Means ...`."""
    below = place.next
    if place.clause.role != "heading" or not below or below.role == "heading":
        return
    term = _NUMBER.sub("", place.clause.text).strip(' :."')
    if (
        (place.in_glossary or _STRONG_VERB.match(below.text.lower()))
        and not _GLOSSARY.search(term.lower())
        and _is_name(term)
    ) and (not below.text.startswith('"') or term in below.text[: len(term) + 4]):
        yield Found(re.sub(r"^Calculation of (?:the )?", "", term), ":", len(place.words))


def glossary_row(place: Place) -> Iterator[Found]:
    """A term in one cell, and its meaning in the next."""
    cell, beside = place.clause, place.next
    if cell.role != "cell" or cell.column or not beside or (beside.role, beside.row) != ("cell", cell.row):
        return
    if (
        len(cell.text) > 70
        or _TERM_HEADER.fullmatch(place.words.strip(" :"))
        or not cell.text.lstrip('"')[:1].isalpha()
    ):
        return
    clauses = place.contract.clauses
    top = bisect_left(clauses, cell.block, key=lambda clause: clause.end)
    headed = any(_TERM_HEADER.fullmatch(other.text.lower()) for other in clauses[top : top + 2] if other.row < cell.row)
    two_columns = place.number + 2 >= len(clauses) or clauses[place.number + 2].column == 0
    meaning = beside.text.lower()
    if (
        (headed and not meaning[0].isdigit())
        or _STRONG_VERB.match(meaning)
        or (
            place.in_glossary
            and two_columns
            and len(meaning.split()) > 3
            and "%" not in cell.text
            and not (cell.row == 0 and "credit" in meaning[:200] and "percentage" in meaning[:12])
        )
    ):
        for term in [name.text for name in place.names if name.quoted] or [cell.text.strip(" :")]:
            yield Found(term, ":", len(place.words))


def bracketed(place: Place) -> Iterator[Found]:
    """`the storage service (the "Service")`; `referred to as "Fees"`."""
    if not place.names:
        return
    words = place.words
    brackets = [found.span(1) for found in _BRACKET.finditer(words)] if "(" in words else []
    named_until = -1
    for name in place.names:
        inside = next(((begin, end) for begin, end in brackets if begin <= name.begin and name.end <= end), None)
        if inside:
            start = max(inside[0], named_until)
            names: object = _NAMING.fullmatch(words, start, name.begin) or (
                name.quoted and _NAMING_END.search(words, start, name.begin)
            )
            names = names and (
                name.quoted or (name.text[0].isupper() and _NAMING.fullmatch(words, name.end, inside[1]))
            )
        else:
            follows = named_until >= 0 and _ALSO.fullmatch(words, named_until, name.begin)
            names = name.quoted and (follows or _CALLED.search(words, max(name.begin - 60, 0), name.begin))
        if names:
            named_until = name.end
            yield Found(name.text, "names", None)


RULES: dict[str, Callable[[Place], Iterator[Found]]] = {
    rule.__name__: rule
    for rule in (marked_subject, label, plain_subject, we_define, formula, glossary_heading, glossary_row, bracketed)
}
