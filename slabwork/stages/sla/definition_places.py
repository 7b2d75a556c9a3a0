"""A clause as the rules for definitions see it: its marked names, and its place in the contract."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from slabwork.stages.sla.annotations import Clause
from slabwork.stages.sla.language import NUMBERING, rule

ALSO = rule(r" [,/]? (?:\(? (?:and/or|and|or)\b,? )?(?:\(|an? |the )? ")
OPENING = rule(
    rf""" (?:{NUMBERING} )*+(?:(?:[Ff]or|[Aa]s used|[Ii]n|[Uu]nder|[Ww]ith)\b[^,"]{{0,70}},"""
    rf""" )?(?:(?:[Tt]he (?:terms?|words?|phrase|expression)|[Aa]n?|[Tt]he|Each)\b )?["']?"""
)
NUMBER = re.compile(rf"^\s*+(?:{NUMBERING}(?:\s++|(?=[A-Z]))|\d++\s)")
GLOSSARY = rule(r"definition|defined terms|glossary|terminology|interpretation|key terms\W*+$|terms used|meaning of")
_QUOTES_WITHIN = re.compile(r'(?!An?\b|The\b)[A-Z]\w++ "[^"()]{1,30}"[^"().]{0,30}')  # `Tier "Gold"` is one name.
_ANNOUNCES = rule(r"definitions|(?:terms|words|expressions)\b.{0,80}(?:meanings?|defined)")
_A_MEANING = re.compile(r"(?:An?|The|Any|All)\s(?![^.]{0,40}\b(?:will|shall|must|may)\b)")
_QUOTED = re.compile(
    r"""\"\s{0,2}([^\s"](?:[^"]{0,88}[^\s"])?)\s{0,2}\""""
    r"""|(?<!\w)'([A-Z][^'"]{0,60}|[a-z][^'"]{0,60}(?='\s(?:means|refers|shall\smean)))'(?!\w)"""
)


class Name(NamedTuple):
    """A term in a clause. The offsets are the clause's own, and take in any quotes."""

    begin: int
    end: int
    text: str
    quoted: bool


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
        titled = {section: bool(GLOSSARY.search(section.lower())) for section in {c.section for c in self.clauses}}
        flags, listing, entries = [], None, False
        for clause, below in zip(self.clauses, [*self.clauses[1:], None], strict=False):
            if clause.role == "heading":
                listing = None
                # Without markup, a glossary's title and its terms look alike. Each term has a noun phrase below it.
                entries = entries and below is not None and bool(_A_MEANING.match(below.text))
                flags.append(entries or bool(GLOSSARY.search(clause.section.rpartition("\n")[0].lower())))
                entries = entries or bool(below and below.role == "heading" and GLOSSARY.search(clause.text.lower()))
                continue
            listing = clause.role if listing in ("", clause.role) else None
            flags.append(titled[clause.section] or listing is not None)
            opens_list = clause.text.endswith(":") or "following definitions" in clause.text
            if opens_list and _ANNOUNCES.search(clause.text.lower()):
                listing = ""
        return flags

    def within(self, spans: Sequence[tuple[int, int]], clause: Clause) -> Iterator[tuple[int, int]]:
        for begin, end in spans[bisect_left(spans, (clause.begin - 2, 0)) : bisect_left(spans, (clause.end, 0))]:
            yield max(begin - clause.begin, 0), end - clause.begin


class Place:
    def __init__(self, contract: Contract, number: int, clause: Clause) -> None:
        self.contract, self.number, self.clause, self.words = contract, number, clause, clause.text.lower()
        self.in_glossary = contract.glossary[number]
        self.names = self._marked()
        """What is quoted, bold, italic or underlined."""
        self.groups = self._grouped()
        """Names that share a definition: `"Fault" or "Defect"`."""

    def _marked(self) -> list[Name]:
        text = self.clause.text
        quotes = _QUOTED.finditer(text) if '"' in text or text.count("'") > 1 else ()
        names = [Name(*quote.span(), quote[1] or quote[2], quoted=True) for quote in quotes]
        for begin, end in self.contract.within(self.contract.emphasis, self.clause):
            inner = text[begin:end]
            if _QUOTES_WITHIN.fullmatch(inner):
                names = [name for name in names if not begin < name.begin < end]

            if end <= len(text) + 1 and len(inner) < 90 and not any(n.begin < end and begin < n.end for n in names):
                name = NUMBER.sub("", inner).strip(" :.-")
                start = begin + inner.index(name)
                names += [Name(start, start + len(name), name, quoted=False)] if name else []
        return sorted(names)

    def _grouped(self) -> list[list[Name]]:
        groups: list[list[Name]] = []
        for name in self.names:
            last = groups[-1][-1] if groups else None
            if last and last.quoted == name.quoted and ALSO.fullmatch(self.clause.text, last.end, name.begin):
                groups[-1].append(name)
            else:
                groups.append([name])
        return groups

    def opens(self, offset: int) -> bool:
        """Whether only a number, an article or `In this agreement,` comes before an offset."""
        return bool(OPENING.fullmatch(self.clause.text, 0, offset))

    @property
    def starts_block(self) -> bool:
        if self.clause.role == "cell" or not self.number:
            return True
        return self.contract.clauses[self.number - 1].block != self.clause.block

    @property
    def next(self) -> Clause | None:
        return self.contract.clauses[self.number + 1] if self.number + 1 < len(self.contract.clauses) else None

    @property
    def title(self) -> str:
        """The heading over it, without its number."""
        return NUMBER.sub("", self.clause.section.rpartition("\n")[2]).strip(' :."')

    def recurs(self, term: str) -> bool:
        """Whether a term is used nearby, as a defined term is and a clause's title is not."""
        nearby = max(self.clause.begin - 20_000, 0), self.clause.begin + 20_000
        spellings = {term, term.lower()} if " " in term else {term}
        return sum(self.contract.text.count(spelling, *nearby) for spelling in spellings) > 1
