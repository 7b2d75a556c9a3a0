"""The stretch of a document that best shows why it was found."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from slabwork.dsl import Stage
from slabwork.stages.lsa.queries import spanned_terms

LENGTH = 200
"""About how many characters a passage has."""
_MOST_MATCHES = 10_000
_CHUNK = re.compile(r"\S+")
_ACCENTS = re.compile("[\u0300-\u036f\u00ad\u200c\u200d\u2060]")


class Passage(NamedTuple):
    text: str
    begin: int
    """Where `text` starts in the document's extracted text."""
    marks: tuple[tuple[int, int], ...]
    """The spans of the query's words in `text`, in order and apart."""

    def pieces(self) -> Iterator[tuple[str, bool]]:
        """The text in pieces, each with whether it is marked."""
        done = 0
        for begin, end in self.marks:
            yield self.text[done:begin], False
            yield self.text[begin : (done := end)], True
        yield self.text[done:], False


class _Match(NamedTuple):
    begin: int
    end: int
    term: str


def find_passages(
    stages: Sequence[Stage], query: str, weights: Mapping[str, float], texts: Sequence[str]
) -> list[Passage]:
    """A passage of each text. `weights` says what each of the query's terms is worth."""
    if not weights:
        return [_passage(text, [], weights) for text in texts]
    # Stages run only on the distinct words that could match. Whole documents would cost more than the search.
    sieve = _sieve(query, list(weights))
    chunks = [chunk for chunk in {chunk for text in texts for chunk in text.split()} if sieve.search(_plain(chunk))]
    found = {
        chunk: [_Match(*term) for term in terms if term[2] in weights]
        for chunk, terms in zip(chunks, spanned_terms(stages, chunks), strict=True)
    }
    return [_passage(text, _matches(text, found), weights) for text in texts]


def _plain(word: str) -> str:
    return word.lower() if word.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFKD", word).casefold())


def _sieve(query: str, terms: Sequence[str]) -> re.Pattern[str]:
    """Matches whatever holds a root of the query: a stemmer may respell the last letters of a word."""
    words = re.findall(r"\w+", _plain(query))
    roots = set()
    for term in map(_plain, terms):
        root = term[: max(3, len(term) - 2)]
        roots.add(root[:2] + root[2:].rstrip("ie"))
        roots |= {word for word in words if word[:1] == term[:1] and not word.startswith(root)}
    return re.compile("|".join(map(re.escape, sorted(roots))))


def _matches(text: str, found: Mapping[str, Sequence[_Match]]) -> list[_Match]:
    seen: Counter[str] = Counter()
    matches = []
    for chunk in _CHUNK.finditer(text):
        for begin, end, term in found.get(chunk[0], ()):
            seen[term] += 1
            if seen[term] <= _MOST_MATCHES:
                matches.append(_Match(chunk.start() + begin, chunk.start() + end, term))
    return matches


def _passage(text: str, matches: Sequence[_Match], weights: Mapping[str, float]) -> Passage:
    first, last = _densest(matches, weights) if matches else (len(text) - len(text.lstrip()),) * 2
    spare = max(0, LENGTH - (last - first))
    begin = max(0, min(first - spare // 3, len(text) - LENGTH))
    end = min(len(text), max(last, begin + LENGTH))
    if begin and (space := re.search(r"\s", text[begin - 1 : first])):
        begin += space.start()
    if end < len(text) and (space := re.search(r"\s", text[last : end + 1][::-1])):
        end -= space.start()
    stretch = text[begin:end]
    begin, stretch = begin + len(stretch) - len(stretch.lstrip()), stretch.strip()
    marks: list[tuple[int, int]] = []
    for match in matches:
        if begin <= match.begin and match.end <= begin + len(stretch):
            left, right = match.begin - begin, match.end - begin
            if marks and left < marks[-1][1]:
                left, right = marks[-1][0], max(right, marks.pop()[1])
            marks.append((left, right))
    return Passage(stretch, begin, tuple(marks))


def _densest(matches: Sequence[_Match], weights: Mapping[str, float]) -> tuple[int, int]:
    """The first stretch whose distinct terms are worth the most."""
    inside: Counter[str] = Counter()
    most, edges, tail = -1.0, (0, 0), 0
    for head, match in enumerate(matches):
        inside[match.term] += 1
        while tail < head and match.end - matches[tail].begin > LENGTH * 0.8:
            inside[matches[tail].term] -= 1
            tail += 1
        if (worth := sum(weights[term] * (1.1 - 0.1 / count) for term, count in inside.items() if count)) > most:
            most, edges = worth, (matches[tail].begin, match.end)
    return edges
