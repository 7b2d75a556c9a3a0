"""Cuts a contract into the units that rules read."""

import itertools
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from slabwork.dsl import Annotator, Settings
from slabwork.slabs import Slab, Span
from slabwork.stages.ingest.annotations import Bold, Cell, Heading, ListItem, Navigation, Table
from slabwork.stages.sla.annotations import Clause
from slabwork.stages.sla.language import NUMBERING, rule, squash, tidy
from slabwork.stages.text import Sentence

S = TypeVar("S", bound=Span)
LONGEST_CLAUSE = 1500

# Within a sentence: a line that starts an item or a definition, and a stop that has lost its space.
_CUT = re.compile(
    rf'\n(?=[ \t]*+(?:"[A-Z]|{NUMBERING}[ \t]|[A-Z][\w -]{{2,40}}:))|[.:](?<=[a-z)%"\d][.:])(?=[A-Z][a-z]'
    rf"|[A-Z]{{2}} -|\d\.[A-Z])"
)
_LIST_MARK = rule(rf" {NUMBERING}")
_GAP = re.compile(r"\t[ \t]*+| ?\| ?| {3,}+")
_RULED_LINE = re.compile(r"[-=+|:_ \t]*+")
_TITLE = rule(
    rf" (?P<number>{NUMBERING} )?(?:[A-Z][\w'/&()-]*+,? |(?:of|and|for|to|the|in|on|from|or|&|-|\d) ){{1,9}}[.:]? "
)
_UNTITLED = 9  # The level of a title that only looks like one.


class _Place(NamedTuple):
    begin: int
    end: int
    table: int
    grid: tuple[int, int, int, int]


def _spans(slab: Slab[str], kind: type[Span]) -> list[tuple[int, int]]:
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
    tables = _spans(slab, Table)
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
    cuts.update(cut.end() for cut in _CUT.finditer(text))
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


def _clauses(slab: Slab[str]) -> Iterator[Clause]:
    text = tidy(slab.content)
    flat, cells = text.replace("\n", " ").replace("\t", " "), _marked_cells(slab) or list(_typed_cells(text))
    headings = list(slab.get(Heading) or ())
    titled = _Cover([(heading.begin, heading.end) for heading in headings])
    levels = {heading.begin: heading.level for heading in headings}
    menus, items, bold = (_Cover(_spans(slab, kind)) for kind in (Navigation, ListItem, Bold))
    places = [_Place(begin, end, -1, (0, 0, 1, 1)) for begin, end in _pieces(text, _spans(slab, Sentence), cells)]
    path: list[tuple[int, str]] = []
    section, block, last_end = "", 0, 0
    for begin, end, table, grid in sorted(places + cells):
        own = flat[begin:end].lstrip(" |")
        begin, own = end - len(own), own.rstrip(" |")
        end = begin + len(own)
        if not own or menus.find(begin, end) is not None:
            continue
        gap, last_end = text[last_end:begin], end
        if table >= 0:
            yield Clause(begin, end, "cell", own, section, table, *grid)
            block = begin
            continue
        starts_line = "\n" in gap or not block
        block = begin + 1 if starts_line else block
        listed = items.find(begin, end) is not None
        level = None
        if headings and (at := titled.find(begin, end)) is not None and len(own) < 200:
            level = levels[titled.begins[at]]
        elif len(own) < 80 and (starts_line or not gap) and (title := _TITLE.fullmatch(own)):
            alone = text[end : end + 40].lstrip(" \t")[:1] == "\n"
            if (alone and not listed and own[-1] != ".") or title["number"] or bold.find(end - 3, end - 1) is not None:
                level = _UNTITLED + (title["number"] or "").strip(" .").count(".")
        if level is None:
            yield Clause(begin, end, "item" if listed or _LIST_MARK.match(own) else "prose", own, section, block)
        else:
            path = [*(step for step in path if step[0] < level), (level, squash(own))]
            section = "\n".join(title for _, title in path)
            yield Clause(begin, end, "heading", own, section, block)
