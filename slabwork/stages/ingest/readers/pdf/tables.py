"""Finds tables: by their grid of rules, or else by text that is drawn across each row and lines up in columns."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from slabwork.stages.ingest.readers.pdf.glyphs import Boxes, Word
from slabwork.stages.ingest.readers.pdf.lines import MARKER, Line

_NEAR = 3.5  # Points within which two rules are one.
_MOST_RULES = 6000
_LINES_IN_A_CELL = 12  # More make a column of the page.


@dataclass
class GridCell:
    words: list[Word] = field(default_factory=list)
    rows: int = 1
    columns: int = 1


@dataclass
class Grid:
    rows: list[list[GridCell]]
    left: float

    @property
    def width(self) -> int:
        return sum(cell.columns for cell in self.rows[0])


def ruled(words: Sequence[Word], rules: Boxes) -> list[Word | Grid]:
    """The words, with each table in the place of its first."""
    items: list[Word | Grid | None] = list(words)
    middles = np.array([((w.left + w.right) / 2, w.baseline - 0.3 * w.size) for w in words]).reshape(-1, 2)
    free = np.ones(len(words), np.bool_)
    for across, down in _networks(rules[:_MOST_RULES]):
        xs = _positions([*down[:, 0], across[:, 0].min(), across[:, 2].max()])
        ys = _positions([*across[:, 1], down[:, 1].min(), down[:, 3].max()])
        inside = np.flatnonzero(free & ((middles > (xs[0], ys[0])) & (middles < (xs[-1], ys[-1]))).all(axis=1))
        if len(xs) < 3 or len(ys) < 2 or len(inside) < 2:
            continue
        grid, cells = _grid(xs, ys, across, down)
        for number in inside.tolist():
            cells[bisect(ys, middles[number, 1]) - 1, bisect(xs, middles[number, 0]) - 1].words.append(words[number])
        if any(sum(bool(cell.words) for cell in row) > 1 for row in grid.rows):
            free[inside] = False
            for number in inside.tolist():
                items[number] = None
            items[inside[0]] = grid
    return [item for item in items if item]


def _networks(rules: Boxes) -> Iterator[tuple[Boxes, Boxes]]:
    """Each set of rules that touch, as those that run across and those that run down."""
    is_across = rules[:, 2] - rules[:, 0] > rules[:, 3] - rules[:, 1]
    unseen = np.ones(len(rules), np.bool_)
    for seed in np.flatnonzero(~is_across).tolist():
        if not unseen[seed]:
            continue
        members, unseen[seed] = [seed], False
        for member in members:
            left, top, right, bottom = rules[member]
            touching = unseen & (rules[:, 0] < right + _NEAR) & (rules[:, 2] > left - _NEAR)
            touching &= (rules[:, 1] < bottom + _NEAR) & (rules[:, 3] > top - _NEAR)
            unseen &= ~touching
            members += np.flatnonzero(touching).tolist()
        if (own := is_across[members]).any():
            yield rules[members][own], rules[members][~own]


def _positions(values: Sequence[float]) -> list[float]:
    ordered = sorted(values)
    return [ordered[0], *(value for before, value in pairwise(ordered) if value - before > _NEAR)]


def _drawn(rules: Boxes, levels: Sequence[float], stops: Sequence[float]) -> set[tuple[int, int]]:
    """Which stretches between `stops` have a rule along them, at which of the `levels`."""
    middles = [(a + b) / 2 for a, b in pairwise(stops)]
    return {
        (bisect(levels, level) - 1, stretch)
        for start, level, end, _ in rules.tolist()
        for stretch in range(bisect(middles, start), bisect(middles, end))
    }


def _grid(xs: list[float], ys: list[float], across: Boxes, down: Boxes) -> tuple[Grid, dict[tuple[int, int], GridCell]]:
    """A cell grows over each border that is not drawn."""
    tops, sides = _drawn(across, ys, xs), _drawn(down[:, [1, 0, 3, 2]], xs, ys)
    grid, cells = Grid([], xs[0]), dict[tuple[int, int], GridCell]()
    for row in range(len(ys) - 1):
        grid.rows.append([])
        for column in range(len(xs) - 1):
            if (row, column) in cells:
                continue
            right, bottom = column + 1, row + 1
            while right < len(xs) - 1 and (right, row) not in sides and (row, right) not in cells:
                right += 1
            while bottom < len(ys) - 1 and (bottom, column) not in tops:
                bottom += 1
            grid.rows[-1].append(cell := GridCell([], bottom - row, right - column))
            cells |= {(r, c): cell for r in range(row, bottom) for c in range(column, right)}
    return grid, cells


def _is_prose(word: Word) -> bool:
    return word.after_space and word.text.islower()


def pieces(line: Line, has_spaces: bool) -> Iterator[Line]:
    """The line, cut at each gap that is too wide for a space, or that no space accounts for."""
    start, gaps = 0, [(word.left - before.right) / word.size for before, word in pairwise(line.words)]
    is_justified = len(gaps) > 2 and max(gaps) < min(min(gaps) + 0.1, 4) and any(map(_is_prose, line.words))
    for number, (before, word) in enumerate(pairwise([] if is_justified else line.words), 1):
        gap = gaps[number - 1]
        is_marker = number == 1 and MARKER.fullmatch(before.text) and gap < 4 and not before.text[-1].isdigit()
        if not is_marker and gap > (0.2 if has_spaces and not word.after_space else 0.9):
            yield Line(line.words[start:number])
            start = number
    yield Line(line.words[start:]) if start else line


_Cells = list[list[Line]]


def aligned(parts: Sequence[Line], continued: int) -> Iterator[Word | Grid]:
    """The words of the `pieces`, or their tables. One row is enough at the start, if it has `continued` cells."""
    done = 0
    for first, last, rows in _runs_of_rows(parts):
        is_long_enough = len(rows) > 1 or (first == 0 and len(rows[0]) == continued)
        if is_long_enough and (grid := _in_columns(rows)):
            yield from (word for part in parts[done:first] for word in part.words)
            yield grid
            done = last
    yield from (word for part in parts[done:] for word in part.words)


def _is_beside(part: Line, following: Line) -> bool:
    rise = (part.baseline - following.baseline) / part.size
    return following.left > part.right and -0.6 < rise < 1.5 * _LINES_IN_A_CELL


def _is_below(part: Line, following: Line, lines: float) -> bool:
    return 0 < following.baseline - part.baseline < lines * part.size


def _runs_of_rows(parts: Sequence[Line]) -> Iterator[tuple[int, int, list[_Cells]]]:
    rows: list[_Cells] = []
    first = last = at = 0
    while (at := at + 1) < len(parts):
        if at <= last or not _is_beside(parts[at - 1], parts[at]):
            continue
        start, row = at - 1, [[parts[at - 1]], [parts[at]]]
        for part in (parts[n] for n in range(at + 1, len(parts))):
            if _is_beside(row[-1][-1], part):
                row.append([part])
            elif part.left > max(line.right for line in row[-2]) and _is_below(row[-1][-1], part, 2.6):
                row[-1].append(part)
            else:
                break
        end = start + sum(map(len, row))
        # The first cell's earlier lines lie beside the other cells, or as far above them as it ends below.
        levels = [line.baseline for cell in row[1:] for line in cell]
        top = min(levels) - max(0, parts[start].baseline - max(levels)) - 0.5 * parts[start].size
        while start > last and (part := parts[start - 1]).baseline > top and part.right < row[1][0].left:
            if not _is_below(part, parts[start], 2.6):
                break
            row[0].insert(0, part)
            start -= 1
        if rows and (start > last or not _follows(rows[-1], row)):
            yield first, last, rows
            rows = []
        first, last, at = first if rows else start, end, end - 1
        rows.append(row)
    if rows:
        yield first, last, rows


def _follows(above: _Cells, row: _Cells) -> bool:
    """Whether a row is near enough, and its cells keep out of their neighbours' columns."""
    drop = min(cell[0].baseline for cell in row) - max(cell[-1].baseline for cell in above)
    columns = [a + b for a, b in zip(above, row, strict=True)] if len(above) == len(row) else []
    is_apart = all(max(line.right for line in a) < min(line.left for line in b) for a, b in pairwise(columns))
    return drop < 6 * row[0][0].size and is_apart


def _in_columns(rows: list[_Cells]) -> Grid | None:
    if any(len(cell) > _LINES_IN_A_CELL for row in rows for cell in row):
        return None
    width = max(map(len, rows))
    if width == 2 and all(MARKER.fullmatch(row[0][0].text) for row in rows) and len(rows[0][1][0].words) > 2:
        return None  # Numbered clauses.
    edges = [np.array([(min(p.left for p in cell), max(p.right for p in cell)) for cell in row]) for row in rows]
    full = np.array([own for own in edges if len(own) == width])
    lefts, rights = full[..., 0].min(axis=0), full[..., 1].max(axis=0)
    if (lefts[1:] <= rights[:-1]).any():
        return None
    for column in (np.flatnonzero(lefts[1:] - rights[:-1] < 1.5 * rows[0][0][0].size) + 1).tolist():
        # Two spaces of justified text may fall under one another, but the words after them do not line up.
        is_brief = all(len(line.words) <= 3 for row in rows if len(row) == width for line in row[column])
        marks = [full[:, column, 0], *([full[:, column, 1], full[:, column].mean(axis=1)] if is_brief else [])]
        if max((np.diff(np.sort(mark)) < 0.3).sum() for mark in marks) < max(1, (len(rows) - 1) / 2):
            return None
    grid = Grid([], lefts[0])
    for row, own in zip(rows, edges, strict=True):
        cells: list[GridCell] = []
        column = 0
        for cell, (left, right) in zip(row, own.tolist(), strict=True):
            words = [word for line in cell for word in line.words]
            start = min(bisect(rights, left), width - 1)
            if start < column:
                cells[-1].words += words
                continue
            cells += [GridCell() for _ in range(column, start)]
            column = max(bisect(lefts, right), start + 1)
            cells.append(GridCell(words, 1, column - start))
        grid.rows.append(cells + [GridCell() for _ in range(column, width)])
    return grid
