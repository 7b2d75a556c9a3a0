"""Words as lines, and lines as running text."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise
from statistics import median_high

import numpy as np

from slabwork.stages.ingest.readers.pdf.glyphs import RIGHT_TO_LEFT, Word

BULLET = re.compile(r"[•◦▪▫●○■□‣⁃∙·➢➤►✓\ue000-\uf8ff]")
MARKER = re.compile(rf"{BULLET.pattern}|[-–*o]|\(?(?:\d{{1,3}}|[a-zA-Z]|[ivx]{{2,5}})[.)]|\d{{1,2}}(?:\.\d{{1,2}})+\.?")
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]{2}")
_MOST_LINES = 3000  # A page with more is a map or a chart.
_PUNCTUATION = "\"'“”‘’()[].,;:!?"


class Line:
    """Words on one baseline: a whole line, or the part of it in one column."""

    def __init__(self, words: Sequence[Word]) -> None:
        self.words = words
        self.left, self.right = min(word.left for word in words), max(word.right for word in words)
        self.baseline = median_high(word.baseline for word in words)
        self.size = median_high(word.size for word in words)

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)


def lines_of(words: Iterable[Word]) -> list[Line]:
    groups: list[list[Word]] = []
    for word in words:
        last = groups[-1][-1] if groups else None
        if last and abs(word.baseline - last.baseline) < 0.5 * max(word.size, last.size):
            groups[-1].append(word)
        else:
            groups.append([word])
    return [Line(_as_read(group)) for group in groups]


def _as_read(words: list[Word]) -> list[Word]:
    """PDFium gives neighbouring right-to-left words in either order."""
    if all(word.text.isascii() for word in words):
        return words
    runs = groupby(words, lambda word: bool(RIGHT_TO_LEFT.fullmatch(word.text)))
    return [word for backward, run in runs for word in (sorted(run, key=lambda word: -word.left) if backward else run)]


def in_reading_order(lines: list[Line], height: float) -> list[Line]:
    """The order of drawing, which follows columns and cells, but for lines that were drawn out of their turn."""
    if len(lines) > _MOST_LINES:
        return lines
    lines = _in_bands(lines, height)
    lefts, rights, baselines = np.array([(line.left, line.right, line.baseline) for line in lines]).reshape(-1, 3).T
    order, place = np.zeros(0, np.int64), 0
    for number, line in enumerate(lines):
        drops, indents = baselines[order] - line.baseline, lefts[order] - line.left
        is_host = (indents < 0) & (rights[order] > line.right)
        if len(line.words) == 1 and MARKER.fullmatch(line.text):
            is_host |= (indents > 0) & (indents < 4 * line.size)
        if len(hosts := order[is_host & (np.abs(drops) < 0.3 * line.size)]):
            lines[hosts[0]] = Line(sorted([*lines[hosts[0]].words, *line.words], key=lambda word: word.left))
            continue
        shares_column = np.minimum(rights[order], line.right) - np.maximum(lefts[order], line.left) > line.size
        above = np.flatnonzero(shares_column & (drops < -0.5 * line.size))
        below = np.flatnonzero(shares_column & (drops > 0.5 * line.size))
        place = below.min(initial=max(place, above.max(initial=-1) + 1))
        order, place = np.insert(order, place, number), place + 1
    return [lines[number] for number in order.tolist()]


def _in_bands(lines: list[Line], height: float) -> list[Line]:
    """Puts each run of lines before the runs that lie wholly below it, as a footer is often drawn first."""
    runs = [lines[:1]]
    for above, line in pairwise(lines):
        if not 0 < line.baseline - above.baseline < height / 2:
            runs.append([])
        runs[-1].append(line)
    bands, band, bottom = {}, 0, -np.inf
    for run in sorted(runs, key=lambda run: run[0].baseline):
        band += run[0].baseline - run[0].size > bottom
        bands[id(run)], bottom = band, max(bottom, run[-1].baseline)
    return [line for run in sorted(runs, key=lambda run: bands[id(run)]) for line in run]


class Joiner:
    """Joins words. Whether a hyphen at the end of a line is the word's own is told from the rest of the document."""

    def __init__(self, words: Sequence[Word]) -> None:
        self._known = {word.text.strip(_PUNCTUATION).lower() for word in words}
        votes = Counter(self._is_broken(*pair) for pair in pairwise(words) if _ends_line_with_hyphen(*pair))
        self._hyphenates = votes[True] > votes[False]

    def _is_broken(self, first: Word, second: Word) -> bool | None:
        head, tail = first.text[:-1].lstrip(_PUNCTUATION).lower(), second.text.rstrip(_PUNCTUATION).lower()
        if f"{head}-{tail}" in self._known or not (head[-1:].isalpha() and tail[:1].isalpha()):
            return False
        if head + tail in self._known:
            return True
        return None if second.text[0].islower() else False

    def html(self, words: Sequence[Word], before: Word | None = None) -> str:
        """`before` is the word that these follow on from."""
        parts: list[str] = []
        for word in words:
            if before and _ends_line_with_hyphen(before, word):
                broken = self._is_broken(before, word)
                if parts and (broken or (broken is None and self._hyphenates)):
                    parts[-1] = "".join(parts[-1].rsplit("-", 1))
            elif before and (word.after_space or not _UNSPACED.match(before.text[-1] + word.text[0])):
                parts.append(" ")
            if before and parts and word.styles[0] == before.styles[1] and word.styles[0].startswith("<a"):
                # One link, not one for each word.
                last = -2 if parts[-1] == " " and len(parts) > 1 else -1
                if parts[last].endswith("</a>"):
                    parts[last] = parts[last].removesuffix("</a>")
                    word = word._replace(html=word.html.partition(">")[2])
            parts.append(word.html)
            before = word
        return "".join(parts)


def _ends_line_with_hyphen(first: Word, second: Word) -> bool:
    return len(first.text) > 1 and first.text[-1] == "-" and abs(second.baseline - first.baseline) > 0.5 * first.size
