"""Pages of words as HTML: running heads, headings, paragraphs, lists and tables."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from html import escape
from itertools import groupby, pairwise
from typing import NamedTuple

from slabwork.stages.ingest.readers.pdf.glyphs import Boxes, Word
from slabwork.stages.ingest.readers.pdf.lines import BULLET, MARKER, Joiner, Line, in_reading_order, lines_of
from slabwork.stages.ingest.readers.pdf.tables import Grid, aligned, pieces, ruled
from slabwork.stages.ingest.writing import PAGE

_MARGIN = 0.09  # Of the page's height.
_PAGE_NUMBER = re.compile(r"\W*(page )?0( ?(of|/) ?0)?\W*", re.IGNORECASE)
_STOP = re.compile(r"[.:;!?。][\"'”’)\]]*$")


class Sheet(NamedTuple):
    words: list[Word]
    rules: Boxes
    dots: Boxes
    box: Boxes


@dataclass
class _Text:
    lines: list[Line]
    is_item: bool
    is_full: bool = False
    """Whether its last line reaches the margin."""
    words: list[Word] = field(default_factory=list)


def to_html(sheets: Sequence[Sheet | str]) -> str:
    """A page that is a string is already HTML."""
    return "".join(_Layout(sheets).write())


class _Layout:
    def __init__(self, sheets: Sequence[Sheet | str]) -> None:
        self.sheets = sheets
        self.lines = [lines_of(sheet.words) if isinstance(sheet, Sheet) else [] for sheet in sheets]
        words = [word for sheet in sheets if isinstance(sheet, Sheet) for word in sheet.words]
        self.joiner = Joiner(words)
        self.has_spaces = sum(word.after_space for word in words) > 0.3 * len(words)
        self.body_size = _commonest((_rounded(word.size) for word in words), 10)
        wraps = [pair for lines in self.lines for pair in pairwise(lines) if pair[1].words[0].text[0].islower()]
        leadings = (round((b.baseline - a.baseline) / a.size, 1) for a, b in wraps)
        self.leading = _commonest((leading for leading in leadings if 1 <= leading < 2.6), 1.3)
        larger = {_rounded(line.size) for lines in self.lines for line in lines if line.size > 1.1 * self.body_size}
        self.heading_sizes = sorted(larger, reverse=True)
        self.repeats = Counter(
            key
            for sheet, lines in zip(sheets, self.lines, strict=True)
            if isinstance(sheet, Sheet)
            for key in {_margin_key(line, sheet) for line in lines}
        )
        self.indents: list[float] = []  # Those of the open lists.

    def write(self) -> Iterator[str]:
        """A block stays open until the next is seen, as it may run on over a page. Running heads wait for its end."""
        closing, waiting = "", list[str]()
        last: _Text | Grid | None = None
        for sheet, lines in zip(self.sheets, self.lines, strict=True):
            if isinstance(sheet, str) or not lines:
                yield from (closing, *waiting, self._close_lists(0), PAGE, sheet if isinstance(sheet, str) else "")
                closing, waiting, last = "", [], None
                continue
            heads, feet, body = self._without_margins(sheet, lines)
            blocks = list(self._blocks(sheet, body, last.width if isinstance(last, Grid) else 0))
            start = PAGE
            if not (blocks and self._runs_on(last, blocks[0], new_page=True)):
                yield from (closing, *waiting, PAGE)
                closing, waiting, last, start = "", [], None, ""
            waiting += heads
            for block in blocks:
                if isinstance(block, Grid) and isinstance(last, Grid) and start:
                    is_repeated = len(block.rows) > 1 and _texts(block) == _texts(last)
                    yield self._rows(Grid(block.rows[is_repeated:], 0), header=False).replace('">', f'">{start}', 1)
                    block = last
                elif isinstance(block, _Text) and isinstance(last, _Text) and self._runs_on(last, block, bool(start)):
                    yield start + self.joiner.html(block.words, last.words[-1])
                else:
                    yield from (closing, *waiting)
                    opening, closing = self._open(block)
                    waiting = []
                    yield opening
                last, start = block, ""
            waiting += feet
        yield from (closing, self._close_lists(0), *waiting)

    def _without_margins(self, sheet: Sheet, lines: list[Line]) -> tuple[list[str], list[str], list[Word]]:
        heads, feet, body = list[str](), list[str](), list[Word]()
        for line in in_reading_order(lines, sheet.box[0, 3] - sheet.box[0, 1]):
            key = _margin_key(line, sheet)
            if key and (self.repeats[key] >= max(2, 0.4 * len(self.sheets)) or _PAGE_NUMBER.fullmatch(key[0])):
                is_head = line.baseline < sheet.box[0, 1::2].mean()
                (heads if is_head else feet).append(f"<nav>{self.joiner.html(line.words)}</nav>")
            else:
                body += line.words
        return heads, feet, body

    def _blocks(self, sheet: Sheet, words: Sequence[Word], continued: int) -> Iterator[_Text | Grid]:
        items: list[Word | Grid] = []
        for part in _grouped(ruled(words, sheet.rules)):
            if isinstance(part, Grid):
                items.append(part)
            else:
                cut = [piece for line in part for piece in pieces(line, self.has_spaces)]
                items += aligned(cut, 0 if items else continued)
        for part in _grouped(items):
            yield from [part] if isinstance(part, Grid) else self._paragraphs(part, sheet)

    def _paragraphs(self, lines: Sequence[Line], sheet: Sheet) -> Iterator[_Text]:
        stacks = [[lines[0]]]
        for above, line in pairwise(lines):
            drop = (line.baseline - above.baseline) / line.size
            is_alike = abs(line.size - above.size) < 0.08 * line.size and line.left < above.right
            if is_alike and 0 < drop < max(self.leading, 1.2) * 1.17:
                stacks[-1].append(line)
            else:
                stacks.append([line])
        width = sheet.box[0, 2] - sheet.box[0, 0]
        for stack in stacks:
            margin = max(*(line.right for line in stack), stack[0].left + 0.3 * width)
            texts: list[_Text] = []
            for line in stack:
                first, above = line.words[0], texts[-1].lines[-1] if texts else line
                is_short = above.right + (first.right - first.left) + 1.5 * line.size < margin
                has_stop = bool(_STOP.search(above.words[-1].text))
                is_item = _has_dot(line, sheet.dots) or bool(BULLET.match(first.text))
                if len(line.words) > 1 and MARKER.fullmatch(first.text):
                    is_tabbed = line.words[1].left - first.right > 0.6 * line.size and first.text[-1] in ".)"
                    is_outdented = line.left < above.left - line.size and texts[-1].is_item
                    is_item |= not texts or is_short or has_stop or is_tabbed or is_outdented
                is_apart = has_stop or not first.text[0].islower()
                if is_item or not texts or (is_short and (is_apart or self._level(texts[-1]))):
                    texts.append(_Text([], is_item))
                texts[-1].lines.append(line)
                texts[-1].words += line.words
                texts[-1].is_full = line.right + 4 * line.size > margin and line.right - line.left > 0.3 * width
            yield from texts

    def _level(self, text: _Text) -> int:
        """That of a heading, or 0."""
        size = _rounded(text.lines[0].size)
        if size in self.heading_sizes and len(text.words) <= 30:
            return min(self.heading_sizes.index(size) + 1, 6)
        is_title = len(text.words) <= 12 and not _STOP.search(text.words[-1].text) and size >= self.body_size
        return min(len(self.heading_sizes) + 1, 6) if is_title and all(word.bold for word in text.words) else 0

    def _runs_on(self, last: _Text | Grid | None, block: _Text | Grid, new_page: bool) -> bool:
        if isinstance(last, Grid) and isinstance(block, Grid):
            return new_page and last.width == block.width and abs(last.left - block.left) < 40
        if not (isinstance(last, _Text) and isinstance(block, _Text)) or block.is_item or self._level(block):
            return False
        above, line = last.lines[-1], block.lines[0]
        if self._level(last) or abs(above.size - line.size) > 0.5 or _STOP.search(last.words[-1].text):
            return False
        new_column = new_page or line.baseline < above.baseline
        return new_column and (last.is_full or block.words[0].text[0].islower())

    def _open(self, block: _Text | Grid) -> tuple[str, str]:
        """A block's HTML, and what ends it."""
        if isinstance(block, Grid):
            return f"{self._close_lists(0)}<table>{self._rows(block, header=True)}", "</table>"
        words, line = block.words, block.lines[0]
        if level := self._level(block):
            return f"{self._close_lists(0)}<h{level}>{self.joiner.html(words)}", f"</h{level}>"
        if not block.is_item:
            return f"{self._close_lists(0)}<p>{self.joiner.html(words)}", "</p>"
        opening = self._close_lists(sum(indent < line.left + line.size for indent in self.indents))
        if (not self.indents or line.left > self.indents[-1] + line.size) and len(self.indents) < 20:
            self.indents.append(line.left)
            opening += "<ul>"
        first = words[0]
        if BULLET.match(first.text) or first.text in ("-", "–", "*"):
            first = first._replace(html=escape(first.text[1:]))
        return f"{opening}<li>{self.joiner.html([first, *words[1:]])}", "</li>"

    def _close_lists(self, depth: int) -> str:
        closing = "</ul>" * (len(self.indents) - depth)
        del self.indents[depth:]
        return closing

    def _rows(self, grid: Grid, *, header: bool) -> str:
        rows: list[str] = []
        for row in grid.rows:  # The first rows are headers while all their words are bold.
            words = [word for cell in row for word in cell.words]
            header = header and all(word.bold for word in words) and len(rows) < min(2, len(grid.rows) - 1)
            tag = "th" if header else "td"
            cells = (f'<{tag} rowspan="{c.rows}" colspan="{c.columns}">{self.joiner.html(c.words)}' for c in row)
            rows.append(f"<tr>{''.join(cells)}")
            header = header and any(cell.columns > 1 for cell in row)
        return "".join(rows)


def _grouped(items: Iterable[Word | Grid]) -> Iterator[list[Line] | Grid]:
    for is_table, group in groupby(items, lambda item: isinstance(item, Grid)):
        if is_table:
            yield from (item for item in group if isinstance(item, Grid))
        else:
            yield lines_of(item for item in group if isinstance(item, Word))


def _margin_key(line: Line, sheet: Sheet) -> tuple[str, int] | None:
    """What a running head shares with those of other pages."""
    _, top, _, bottom = sheet.box[0].tolist()
    if min(line.baseline - top, bottom - line.baseline) > _MARGIN * (bottom - top):
        return None
    return re.sub(r"\d+", "0", line.text), round((line.baseline - top) / 4)


def _has_dot(line: Line, dots: Boxes) -> bool:
    if not len(dots):
        return False
    gaps, rises = (line.left - dots[:, 2]) / line.size, (line.baseline - dots[:, 1]) / line.size
    return bool(((gaps > 0) & (gaps < 2.5) & (rises > 0) & (rises < 0.9)).any())


def _texts(grid: Grid) -> list[list[str]]:
    return [[word.text for word in cell.words] for cell in grid.rows[0]]


def _rounded(size: float) -> float:
    return round(2 * size) / 2


def _commonest(values: Iterable[float], default: float) -> float:
    return next((value for value, _ in Counter(values).most_common(1)), default)
