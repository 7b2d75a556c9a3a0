"""Cuts a contract into the units that rules read."""

import itertools
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from slabwork.dsl import Annotator, Settings
from slabwork.slabs import Slab, Span
from slabwork.stages.ingest.annotations import Bold, Cell, Heading, ListItem, Navigation, Table
from slabwork.stages.sla.annotations import Clause
from slabwork.stages.sla.language import EXAMPLE, NUMBERING, TOPICS, rule, squash, tidy
from slabwork.stages.text import Sentence

LONGEST_CLAUSE = 1500

# Within a sentence: a line that starts an item or a definition, and a stop that has lost its space.
_CUT = re.compile(
    rf'\n(?=[ \t]*+(?:"[A-Z]|{NUMBERING}[ \t]|[A-Z][\w -]{{2,40}}:))|[.:](?<=[a-z)%"\d][.:])(?=[A-Z][a-z]'
    rf"|[A-Z]{{2}} -|\d\.[A-Z])"
)
_NEXT_ROW = re.compile(r"%[ \t]*+\n(?=\s*+[<>≤≥\d])")
_LIST_MARK = rule(rf" {NUMBERING}")
_GAP = re.compile(r"\t[ \t]*+| ?\| ?| {3,}+")
_RULED_LINE = re.compile(r"[-=+|:_ \t]*+")
_TITLE = rule(
    rf" (?P<number>{NUMBERING} )?(?:[A-Z][\w'/&()-]*+,? |(?:of|and|for|to|the|in|on|from|or|&|-|\d) ){{1,9}}[.:]? "
)
_DUTY = re.compile(r"\b(?:must|shall|exceed|within|guarantee)")
_UNNUMBERED = 4  # How far below a numbered title an unnumbered one is.
_UNTITLED = 9  # The level of a title that only looks like one.


class _Place(NamedTuple):
    begin: int
    end: int
    table: int
    grid: tuple[int, int, int, int]


def spans_of(slab: Slab[str], kind: type[Span]) -> list[tuple[int, int]]:
    layer = slab.get(kind)
    return list(zip(layer.begins.tolist(), layer.ends.tolist(), strict=True)) if layer else []


class _Cover:
    """Tells which outermost span holds an offset."""

    def __init__(self, spans: Sequence[tuple[int, int]]) -> None:
        self.begins: list[int] = []
        self.ends: list[int] = []
        for begin, end in spans:
            if self.ends and begin < self.ends[-1]:
                self.ends[-1] = max(end, self.ends[-1])
            else:
                self.begins.append(begin)
                self.ends.append(end)

    def find(self, begin: int, end: int) -> int | None:
        at = bisect_right(self.begins, begin) - 1
        return at if at >= 0 and end <= self.ends[at] else None


def _marked_cells(slab: Slab[str]) -> list[_Place]:
    """The cells of tables that hold data. One that holds a table, or pages of text, is only there for layout."""
    if not (cells := slab.get(Cell)):
        return []
    tables = spans_of(slab, Table)
    starts, places = [begin for begin, _ in tables], []
    for cell in cells:
        inner = bisect_right(starts, cell.end - 1) - 1
        begin, end = tables[inner] if inner >= 0 else (0, 0)
        if begin <= cell.begin < cell.end <= end and cell.end - cell.begin < min(end - begin, LONGEST_CLAUSE):
            grid = (cell.row, cell.column, min(cell.rows, 50), min(cell.columns, 50))
            places.append(_Place(cell.begin, cell.end, begin, grid))
    return places


def _typed_cells(text: str) -> Iterator[_Place]:
    """Tables in plain text: neighbouring lines that tabs, bars or wide gaps cut into as many parts."""
    rows: list[list[tuple[int, int]]] = []
    offset = 0
    for line in (*text.split("\n"), "."):
        start, offset = offset, offset + len(line) + 1
        if _RULED_LINE.fullmatch(line):
            continue
        row = []
        if len(line) < 400 and ("\t" in line or "|" in line or "   " in line):
            edges = [0, *(edge for gap in _GAP.finditer(line) for edge in gap.span()), len(line)]
            row = [(start + a, start + b) for a, b in zip(edges[::2], edges[1::2], strict=True) if line[a:b].strip()]
            if row and _LIST_MARK.fullmatch(text[slice(*row[0])].strip()) and len(row) == 2:
                row = []
        if rows and len(row) != len(rows[0]):
            if len(rows) > 1 and any(text[slice(*cell)].strip()[-1] not in '".' for cell in rows[0][1:]):
                for r, cells in enumerate(rows):
                    yield from (_Place(*cell, rows[0][0][0], (r, c, 1, 1)) for c, cell in enumerate(cells))
            rows = []
        if len(row) > 1:
            rows.append(row)


def _pieces(text: str, sentences: Sequence[tuple[int, int]], cells: Sequence[_Place]) -> Iterator[tuple[int, int]]:
    """The text outside the cells, cut at sentences, items and the limit of length."""
    cuts = {begin for begin, _ in sentences if not text[max(begin - 4, 0) : begin].rstrip().endswith(("<", ">"))}
    cuts.update(cut.end() for pattern in (_CUT, _NEXT_ROW) for cut in pattern.finditer(text))
    cuts.update(edge for cell in cells for edge in cell[:2])
    edges, inside = sorted(cuts | {0, len(text)}), _Cover([cell[:2] for cell in cells])
    for begin, end in itertools.pairwise(edges):
        if cells and inside.find(begin, end) is not None:
            continue
        while end - begin > LONGEST_CLAUSE:
            limit = begin + LONGEST_CLAUSE
            cut = max(text.rfind("; ", limit - 700, limit), text.rfind("\n", limit - 700, limit))
            cut = (cut if cut > 0 else max(text.rfind(" ", limit - 700, limit), limit - 700)) + 1
            yield begin, cut
            begin = cut
        yield begin, end


class SplitClauses(Settings, Annotator[Slab[str, Sentence], Slab[str, Clause]], frozen=True):
    """Marks clauses, each with its section and its place in a table. Menus and page footers are left out."""

    def annotate(self, slab: Slab[str, Sentence]) -> Slab[str, Clause]:
        return slab.put(Clause, _clauses(slab))


class _Outline:
    """The headings over the clause that is being read, marked or not."""

    def __init__(self, slab: Slab[str], text: str) -> None:
        headings = list(slab.get(Heading) or ())
        self.text, self.levels = text, {heading.begin: heading.level for heading in headings}
        self.marked, self.bold = _Cover([(h.begin, h.end) for h in headings]), _Cover(spans_of(slab, Bold))
        self.path: list[tuple[int, str]] = []
        self.section = ""

    def enters(self, begin: int, own: str, *, starts_line: bool, listed: bool) -> bool:
        """Whether a clause is a heading. If so, its section begins."""
        end = begin + len(own)
        alone = self.text[end : end + 40].lstrip(" \t")[:1] == "\n" and not listed and own[-1] != "."
        if (at := self.marked.find(begin, end)) is not None and len(own) < 200:
            level = self.levels[self.marked.begins[at]]
        elif starts_line and len(own) < 80 and (title := _TITLE.fullmatch(own)):
            if not (alone or title["number"] or self.bold.find(end - 3, end - 1) is not None):
                return False
            level = _UNTITLED + (title["number"].strip(" .").count(".") if title["number"] else _UNNUMBERED)
        elif (
            starts_line
            and alone
            and len(own) < 60
            and "%" not in own
            and self.bold.find(end - min(len(own), 8), end - 1) is not None
        ):
            level = _UNTITLED + _UNNUMBERED
        else:
            return False
        self.path = [*(step for step in self.path if step[0] < level), (level, squash(own))]
        self.section = "\n".join(title for _, title in self.path)
        return True


def _trimmed(slab: Slab[str], text: str) -> Iterator[tuple[_Place, str]]:
    """Every clause's place and text. In a cell, a tab stands for each line's end."""
    flat, menus = text.replace("\n", " ").replace("\t", " "), _Cover(spans_of(slab, Navigation))
    cells = _marked_cells(slab) or list(_typed_cells(text))
    others = [_Place(begin, end, -1, (0, 0, 1, 1)) for begin, end in _pieces(text, spans_of(slab, Sentence), cells)]
    for begin, end, table, grid in sorted(others + cells):
        own = (flat[begin:end] if table < 0 else text[begin:end].replace("\n", "\t")).lstrip(" |\t")
        begin, own = end - len(own), own.rstrip(" |\t")
        if own and menus.find(begin, begin + len(own)) is None:
            yield _Place(begin, begin + len(own), table, grid), own


def _topics(text: str, begins: Sequence[int]) -> list[int]:
    words, bits = text.lower(), [0] * len(begins)
    for topic in TOPICS if begins else ():
        for offset in topic.offsets(words):
            bits[max(bisect_right(begins, offset) - 1, 0)] |= topic.bit
    return bits


def _example_from(own: str, topics: int, section: str, block: int, last: Clause | None) -> int | None:
    """An example runs to the end of its paragraph, or of the table or list that it opens, but not past a duty."""
    if "xample" in section.rpartition("\n")[2]:
        return 0
    if topics & EXAMPLE.bit and (found := EXAMPLE.search(own.lower())):
        return found.start()
    if last and last.example_from is not None and last.example_from - last.begin < 4 and last.section == section:
        return 0 if (last.block == block or last.text.endswith(":")) and not _DUTY.search(own) else None
    return None


def _clauses(slab: Slab[str]) -> Iterator[Clause]:
    text = tidy(slab.content)
    outline, items, places = _Outline(slab, text), _Cover(spans_of(slab, ListItem)), list(_trimmed(slab, text))
    last = None
    for ((begin, end, table, grid), own), topics in zip(
        places, _topics(text, [p.begin for p, _ in places]), strict=True
    ):
        if table >= 0:
            role, block = "cell", table
        else:
            gap = text[last.end : begin] if last and last.role != "cell" else "\n"
            block, listed = last.block if last and "\n" not in gap else begin, items.find(begin, end) is not None
            if outline.enters(begin, own, starts_line="\n" in gap or not gap, listed=listed):
                role = "heading"
            else:
                role = "item" if listed or _LIST_MARK.match(own) else "prose"
        example = _example_from(own, topics, outline.section, block, last)
        example = None if example is None else begin + example
        yield (last := Clause(begin, end, role, own, outline.section, block, topics, example, *grid))
