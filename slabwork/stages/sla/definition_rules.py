"""The ways in which contracts define. Each rule reads one clause, in its place, and gives what it defines."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import NamedTuple

from slabwork.stages.sla.definition_places import ALSO, GLOSSARY, OPENING, Name, Place
from slabwork.stages.sla.language import NUMBERING, rule

_DEFINES = (
    r"(?:(?:shall|will|each|both|collectively|herein|generally) )?(?:means?|refers? to|denotes?|signifies"
    r"|stands for|"
    r"ha(?:s|ve) the (?:same |following )?meanings?|(?:is|are|be) (?:hereby )?(?:defined|understood|construed)"
    r"(?: (?:as|to mean|to be|by))?)\b"
)
_COMPUTES = r"(?:is|are|(?:shall|will) be) (?:calculated|computed|measured|determined|expressed)(?: (?:as|by))?\b"
_EQUATES = (
    r"(?:is|are|(?:shall|will) be|represents?|includes?|occurs?|exists?|equals?|consists? of|describes?|covers?"
    r"|indicates?|measures|begins|starts|happens)\b"
)
_VERB = rule(rf"\b(?:(?P<defines>{_DEFINES})|(?P<computes>{_COMPUTES})|(?P<equates>{_EQUATES}))")
_STRONG_VERB = rule(rf"\b(?:(?P<defines>{_DEFINES})|(?P<computes>{_COMPUTES}))")
_HINTS = (
    "mean",
    "refer",
    "defined",
    "calculated",
    "computed",
    "measured",
    "denote",
    "understood",
    "stands for",
    "expressed",
)
_QUALIFIER = rule(
    r"""[\s"')]*+(?:\([^()]{0,60}\) )?(?:[-:] |,? (?:for|of|in|with|as|when|under|per|during|on)\b[^."]{0,110}?,? )??"""
)
_AFTER_BREAK = rule(r"(?:[,;:.)]|\band|\bwhere) (?:an? |the )?$")
_DESCRIBED = rule(r" (?:the|an?|any|when|if|all|equal|those|time|deemed|considered)\b")
_TRAILING = rule(r"\s(?:for|in|under|as used|with respect)\b.*|,.*")
_NOUN_MEANS = rule(r"means (?:(?:of|that|to|for)\b|[(,.)])|mean\b|refer\b")
_FINITE = rule(r"\b(?:is|are|has|have|does|was|were|not)\b")
_SEPARATOR = rule(r"""["']? (?:\([^()]{0,40}\) )?(?P<mark>:|-+(?=\s)|=|\.(?=\s))? """)
_LABEL = rule(
    rf" (?:{NUMBERING} )*+(?P<term>[A-Z][\w'/&()%-]*+(?:\s[\w'/&()%-]++){{0,7}}?) (?P<mark>:(?![\d/])|(?<=\s)-+(?=\s)"
    rf"|=) "
)
_WE_DEFINE = rule(r"""\bdefines? (?:an? |the )?["']?(?P<term>[\w-]++(?:\s[\w-]++){0,3}?)["']? as\b""")
_WE_MEAN = rule(
    r"""\b(?:[Bb]y|[Ww]hen we (?:say|refer to)|use the (?:term|word)) (?:an? |the )?"(?P<term>[^"]{1,60})",?"""
    r" (?:we mean|to (?:mean|describe|refer to))\b"
)
_HEREINAFTER = rule(
    r"\( here(?:in)?after (?:referred to as|called)? [:,]? (?:the )?(?P<term>[A-Z][\w-]*+(?:\s[A-Z][\w-]*+){0,4}) \)"
)
_OWN_LINE = re.compile(
    rf"(?:{NUMBERING} ++)?(?P<term>[A-Z][\w/-]*+(?: [\w/-]++){{0,4}})(?:—| *+\r?\n\s*+(?=(?:An?|The|Any|All)\s))"
)
_A_KIND_OF = rule(r"an? [a-z]")
_THIS_MEANS = rule(r"(?:this|it) (?:means|refers to)\b")
_HOLDS = rule(r"\b(?:is|are|be) (?P<article>an? )?$")
_WORKED = rule(r"[\d\s.,()%/x×+=-]*+(?:$|≈)|[<>]|[\d.]++ %? (?:credit|of|minutes|hours|days)")
_BRACKET = re.compile(r"\(([^()]{2,200}+(?:\([^()]{1,20}\)[^()]{0,60}+)?)\)")
_NAMING = rule(
    r"(?:[\s,;/]|\b(?:the|an?|this|these|each|any|all|such|and|or|also|collectively|together|individually|jointly"
    r"|both|singly|of|them|which|"
    r"here(?:in)?after|herein|hereafter|henceforth|below|referred to|called|known|defined|as|applicable|is|are"
    r"|in short|our|its|your)\b)*+"
)
_WHEN = rule(r" (?=(?:when|if|where|during)\b)")
_REMEDY = rule(r" (?:your|the|\w++'s) (?:sole|only|exclusive)")
_NAMING_END = rule(
    r"(?:, (?:collectively,? |together,? |each,? )?(?:the|an?|this)|\b(?:collectively|together|each"
    r"|individually),?(?: (?:the|an?))?|referred to (?:\w++ ){0,4}?as(?: (?:the|an?))?) $"
)
_CALLED = rule(
    r"\b(?:referred to (?:\w++ ){0,4}?as|hereinafter(?: called)?,?|(?:known|defined) as"
    r"|(?:is|are|be) (?:called|termed|considered|deemed)|we (?:call|consider|deem) ~(?:to be|as)?|constitutes?)"
    r" (?:the |an? )?$"
)
_NOT_A_NAME = rule(
    r"(?:unless|short version|summary|capitali[sz]ed|do|use|this|that|these|those|it|which|what|there|they|we|you|if"
    r"|when|no|nothing|such|by|any"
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
_BY_FORMULA = rule(
    r"(?:is|(?:shall|will) be) (?:calculated (?:[\w-]++,? ){0,4}?(?:as|by(?: \w+ing|(?=:))|using|according)"
    r"|(?:measured|computed|expressed) as|(?:measured|determined) by \w+ing)\b"
)
_OF_THE_TRADE = rule(r"down-? time|uptime|availability|outage|maintenance|incident|response time")
_IS_A = rule(
    r"is (?:the|an?|any|when)\b(?! (?:sole|only|top|key|priority|responsib|policy|critical|important))|indicates"
    r"|occurs (?:when|if)|represents|describes|is (?:considered|deemed) (?:to be |as )?(?:the|an?|any)\b"
)
_FORMULA = rule(
    rf"(?:^|(?<=[:,;\t])|\bwhere\b|\band\b) (?:{NUMBERING} )*+"
    r"(?P<term>[A-Z][\w'/()-]*+(?:\x20[\w'/()-]++){0,17}?) (?P<percent>\(?%\)? )?(?P<sign>=) "
)


class Found(NamedTuple):
    term: str
    predicate: str
    start: int | None
    """Where the meaning starts in the clause. At its end, the next clause has it. None for a name in brackets."""


def _is_title_case(phrase: str) -> bool:
    return all(word[0].isupper() or not word[0].isalpha() or word in _SMALL_WORDS for word in phrase.split())


def _is_name(phrase: str) -> bool:
    """Whether a phrase could be a term, and is not a sentence or the start of one."""
    words = phrase.lower()
    if not words or re.search(r"\d%", words) or _NOT_A_NAME.match(words) or _SENTENCE.search(words):
        return False
    return _is_title_case(phrase) or not _FINITE.search(words)


def _is_nominal(words: str) -> bool:
    """Whether a text is a noun phrase, as after `Downtime:`, and not a sentence, as after `Governing law:`."""
    main = _SUBORDINATE.split(words[:200], maxsplit=1)[0]
    return (
        len(main.split()) > 2
        and not re.search(r"%|\b(?:we|you)\b", main)
        and not _SENTENCE.search(main)
        and not _VERB.search(main)
    )


def _verb_after(place: Place, name: Name) -> re.Match[str] | None:
    """The verb of which a name is the subject. A qualifier may come between: `"Fee", when it is due, means`."""
    words = place.words
    verb = _VERB.search(words, name.end, name.end + 190)
    if verb and verb.lastgroup == "equates":
        strong = _STRONG_VERB.search(words, verb.end(), name.end + 150)
        verb = strong if strong and "," in words[verb.end() : strong.start()][-2:] else verb
    return verb if verb and _QUALIFIER.fullmatch(words, name.end, verb.start()) else None


def marked_subject(place: Place) -> Iterator[Found]:
    """`"Outage" means ...`; `An **Outage** is ...`. A weak verb defines only at the start of a clause."""
    words = place.words
    for group in place.groups:
        first, last = group[0], group[-1]
        if not (verb := _verb_after(place, last)):
            continue
        adjacent, strong = verb.start() - last.end < 4, verb.lastgroup == "defines"
        if first.quoted:
            resumes = (
                adjacent
                and first.text[0].isupper()
                and _AFTER_BREAK.search(words, max(first.begin - 12, 0), first.begin)
            )
            defines: object = strong or resumes or place.opens(first.begin)
        elif strong:
            defines = adjacent or place.opens(first.begin)
        else:
            described = verb.lastgroup == "computes" or place.in_glossary or _DESCRIBED.match(words, verb.end())
            defines = described and place.opens(first.begin) and ":" not in words[last.end : verb.start()]
        if defines and (first.quoted or _is_name(first.text)) and not _REMEDY.match(words, verb.end()):
            yield from (Found(name.text, verb[0], verb.end()) for name in group)


def _subject(place: Place, verb: re.Match[str]) -> str:
    """The noun phrase that opens a clause and runs up to its verb: a parser's, if there is one."""
    text, phrases = place.clause.text, place.contract.phrases
    begin = opening.end() if (opening := OPENING.match(text)) else 0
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
    """`Monthly uptime means ...`, with no mark on the term. A weak verb needs another sign that this is a term."""
    words, glossary = place.words, place.in_glossary and place.starts_block
    verb = _STRONG_VERB.search(words, 0, 200) if any(hint in words for hint in _HINTS) else None
    if not verb and place.clause.role != "heading" and (glossary or _OF_THE_TRADE.search(words, 0, 40)):
        verb = _VERB.search(words, 0, 80)
    if not verb or re.search('[",:;=]', subject := _subject(place, verb)) or not _is_name(subject):
        return
    titled = _is_title_case(subject)
    familiar = len(subject.split()) <= 4 and _OF_THE_TRADE.search(subject.lower()) and "credit" not in subject.lower()
    known = familiar or subject.lower() == place.title.lower()
    if verb.lastgroup == "defines":
        defines: object = titled or known or not _NOUN_MEANS.match(words, verb.start())
    elif verb.lastgroup == "computes":
        defines = (titled and glossary) or (
            _BY_FORMULA.match(words, verb.start()) and (titled or known) and "Credit" not in subject
        )
    else:
        defines = (titled and glossary and len(subject.split()) <= 6) or (known and _IS_A.match(words, verb.start()))
    if defines:
        yield from (Found(term, verb[0], verb.end()) for term in (subject.split(" or ") if titled else [subject]))


def _marked_label(place: Place) -> tuple[list[str], str, int, bool] | None:
    group, text = place.groups[0], place.clause.text
    separator = _SEPARATOR.match(place.words, group[-1].end)
    assert separator is not None
    terms, mark, start, quoted = [name.text for name in group], separator["mark"], separator.end(), group[0].quoted
    if mark:
        return None if quoted and mark == "." else (terms, mark, start, quoted)
    if (
        place.starts_block
        and place.in_glossary
        and (quoted or text[start:][:1].isupper() or _NOUN_START.match(place.words, start))
    ):
        return terms, ":", start, quoted
    spelt_out = terms[0].isupper() and len(terms[0]) < 6 and text[start:][:1].isupper() and text[start:][1:2].islower()
    return (terms, ":", start, True) if place.starts_block and spelt_out else None


def _label(place: Place) -> tuple[list[str], str, int, bool] | None:
    """The terms that open a clause, the mark after them, where the rest starts, and whether they are surely terms."""
    if place.groups and place.opens(place.groups[0][0].begin):
        return _marked_label(place)
    if (
        (":" in place.words or "- " in place.words)
        and (found := _LABEL.match(place.clause.text))
        and found["mark"] != "="
    ):
        term = found["term"]
        symbol = term.isupper() and len(term) <= 3 and found["mark"] != ":" and not place.starts_block
        return [term], found["mark"], found.end(), symbol
    return None


def label(place: Place) -> Iterator[Found]:
    """`Outage: a period ...`, with a colon, a dash or only a bold term. Outside a glossary, a meaning must follow."""
    if not (found := _label(place)):
        return
    terms, mark, start, sure = found
    rest = place.words[start:]
    if not sure:
        if not _is_name(terms[0]) or GLOSSARY.search(terms[0].lower()):
            return
        meaning = rest or (place.next.text.lower() if place.next else "")
        verbal = _STRONG_VERB.match(meaning) or (_THIS_MEANS.match(meaning) and _is_title_case(terms[0]))
        familiar = _OF_THE_TRADE.search(terms[0].lower()) and len(terms[0].split()) <= 3 and rest[:1].isalpha()
        glossed = _is_title_case(terms[0]) and _A_KIND_OF.match(rest)
        used = glossed or place.recurs(terms[0])
        nominal = _is_nominal(rest) and (familiar or (_NOUN_START.match(rest) and used))
        if not (verbal or place.in_glossary or (mark != "." and nominal)):
            return
    verb = _STRONG_VERB.match(place.words, start)
    yield from (Found(term, verb[0] if verb else mark, verb.end() if verb else start) for term in terms)


def we_define(place: Place) -> Iterator[Found]:
    """`We define an outage as ...`; `By "outage" we mean ...`."""
    if "define" in place.words and (found := _WE_DEFINE.search(place.clause.text)):
        yield Found(found["term"], "is defined as", found.end())
    if place.names and (found := _WE_MEAN.search(place.clause.text)):
        yield Found(found["term"], "means", found.end())


def formula(place: Place) -> Iterator[Found]:
    """`Availability = (total - down) / total`. A sum in figures, or a setting such as `mode=on`, is none."""
    for found in (
        _FORMULA.finditer(place.clause.text) if "=" in place.words and place.clause.example_from is None else ()
    ):
        term, spaced = found["term"], place.words[found.start("sign") - 1].isspace()
        named = _is_name(term) and (spaced or _is_title_case(term)) and (len(term) > 1 or found.start() == 0)
        if named and not _WORKED.match(place.words, found.end()):
            spelt = f"{term} Percentage"
            yield Found(spelt if found["percent"] and place.recurs(spelt) else term, "=", found.end())


def glossary_heading(place: Place) -> Iterator[Found]:
    """A title in a glossary, with its meaning below it; or any title over a text that begins `Means ...`."""
    if place.clause.role != "heading" or not (below := place.next) or below.role == "heading":
        return
    term = place.title
    defines_another = below.text.startswith('"') and term not in below.text[: len(term) + 4]
    announced = place.in_glossary or _STRONG_VERB.match(below.text.lower())
    announced = announced or (_THIS_MEANS.match(below.text.lower()) and _OF_THE_TRADE.search(term.lower()))
    if announced and _is_name(term) and not defines_another and not GLOSSARY.search(term.lower()):
        yield Found(re.sub(r"^Calculation of (?:the )?", "", term), ":", len(place.words))


def glossary_row(place: Place) -> Iterator[Found]:
    """A term in one cell, and its meaning in the next."""
    cell, clauses = place.clause, place.contract.clauses
    if (
        cell.role != "cell"
        or cell.column
        or not (beside := place.next)
        or (beside.role, beside.row) != ("cell", cell.row)
    ):
        return
    if (
        len(cell.text) > 70
        or _TERM_HEADER.fullmatch(place.words.strip(" :"))
        or not cell.text.lstrip('"')[:1].isalpha()
    ):
        return
    top, meaning = bisect_left(clauses, cell.block, key=lambda clause: clause.end), beside.text.lower()
    two_columns = place.number + 2 >= len(clauses) or clauses[place.number + 2].column == 0
    headers = (other for other in clauses[top : top + 1 + two_columns] if other.row < cell.row)
    headed = any(_TERM_HEADER.fullmatch(header.text.lower()) for header in headers)
    of_credits = "%" in cell.text or (cell.row == 0 and "credit" in meaning[:200] and "percentage" in meaning[:12])
    listed = place.in_glossary and two_columns and len(meaning.split()) > 1 and not of_credits
    if listed or (headed and not meaning[0].isdigit()) or _STRONG_VERB.match(meaning):
        for term in [name.text for name in place.names if name.quoted] or [cell.text.strip(" :")]:
            yield Found(term, ":", len(place.words))


def _is_named_in_brackets(words: str, name: Name, begin: int, end: int) -> bool:
    if name.quoted:
        return bool(_NAMING.fullmatch(words, begin, name.begin) or _NAMING_END.search(words, begin, name.begin))
    return name.text[0].isupper() and bool(
        _NAMING.fullmatch(words, begin, name.begin) and _NAMING.fullmatch(words, name.end, end)
    )


def _is_a_state(place: Place, name: Name) -> bool:
    """`The service is "Unavailable" when ...`; `Any such period is an "Outage".`"""
    if not (verb := _HOLDS.search(place.words, max(name.begin - 8, 0), name.begin)):
        return False
    closes = verb["article"] and name.text[0].isupper() and not place.words[name.end :].strip(" .")
    return bool(closes or _WHEN.match(place.words, name.end))


def glossary_line(place: Place) -> Iterator[Found]:
    """In a glossary with no markup: a term on a line of its own, or closed up to a long dash."""
    clause = place.clause
    if place.in_glossary and place.starts_block and clause.role in ("prose", "item") and not place.names:
        found = _OWN_LINE.match(place.contract.text[clause.begin : clause.end])
        if found and _is_title_case(found["term"]) and _is_name(found["term"]):
            yield Found(found["term"], ":", found.end())


def bracketed(place: Place) -> Iterator[Found]:
    """`the storage service (the "Service")`; `referred to as "Fees"`."""
    words, last = place.words, -1
    if "after" in words:
        yield from (Found(found["term"], "names", None) for found in _HEREINAFTER.finditer(place.clause.text))
    brackets = [found.span(1) for found in _BRACKET.finditer(words)] if place.names and "(" in words else []
    for name in place.names:
        if inside := next(((begin, end) for begin, end in brackets if begin <= name.begin and name.end <= end), None):
            named = _is_named_in_brackets(words, name, max(inside[0], last), inside[1])
        else:
            follows = last >= 0 and ALSO.fullmatch(words, last, name.begin)
            named = name.quoted and bool(follows or _CALLED.search(words, max(name.begin - 60, 0), name.begin))
            named = named or (name.quoted and _is_a_state(place, name))
        if named:
            last = name.end
            condition = None if inside else _WHEN.match(words, name.end)
            yield Found(name.text, "holds", condition.end()) if condition else Found(name.text, "names", None)


RULES: dict[str, Callable[[Place], Iterator[Found]]] = {
    rule.__name__: rule
    for rule in (
        marked_subject, label, plain_subject, glossary_line, we_define, formula, glossary_heading, glossary_row,
        bracketed,
    )
}  # fmt: skip
