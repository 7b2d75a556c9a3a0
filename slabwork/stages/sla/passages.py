"""Clauses joined with their quantities, and tables as grids: what the rules look at."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypedDict

from slabwork.slabs import Slab, Span
from slabwork.stages.sla.annotations import Clause, Quantity
from slabwork.stages.sla.language import squash


class Evidence(TypedDict):
    begin: int
    end: int
    quote: str


def evidence(content: str, *spans: Span) -> Evidence:
    begin, end = min(span.begin for span in spans), max(span.end for span in spans)
    return {"begin": begin, "end": end, "quote": squash(content[begin:end])}


@dataclass(slots=True, eq=False)
class Passage:
    """Offsets that its methods take are the document's."""

    clause: Clause
    words: str
    """The clause's text in lower case."""
    quantities: Sequence[Quantity]
    number: int

    def before(self, pattern: re.Pattern[str], offset: int, reach: int = 60) -> re.Match[str] | None:
        end = offset - self.clause.begin
        return pattern.search(self.words, max(end - reach, 0), end)

    def after(self, pattern: re.Pattern[str], offset: int) -> re.Match[str] | None:
        return pattern.match(self.words, offset - self.clause.begin)

    def between(self, begin: int, end: int) -> str:
        return self.words[max(begin - self.clause.begin, 0) : max(end - self.clause.begin, 0)]

    @property
    def heading(self) -> str:
        return self.clause.section.rpartition("\n")[2]

    @property
    def is_fragment(self) -> bool:
        """Whether it is too bare to be a sentence, as the lines of a list or a flattened table are."""
        return len(self.words) < 400 and len(self.words.split()) <= 7 + 5 * len(self.quantities)


def passages_of(slab: Slab[str, Clause, Quantity]) -> list[Passage]:
    clauses, quantities = slab[Clause], list(slab[Quantity])
    join = slab[Quantity].join("covered_by", clauses)
    held, bounds = [quantities[row] for row in join.rows.tolist()], join.bounds.tolist()
    return [Passage(c, c.text.lower(), held[bounds[n] : bounds[n + 1]], n) for n, c in enumerate(clauses)]


def lead_in(passages: Sequence[Passage], passage: Passage, count: int = 3) -> str:
    """The words just before a passage, and the heading over it."""
    earlier = passages[max(passage.number - count, 0) : passage.number]
    return " ".join([passage.heading.lower(), *(other.words for other in earlier)])


def cell_beside(passages: Sequence[Passage], cell: Passage) -> Passage | None:
    """The next cell of a row of two: the value of which this one is the name."""
    near = passages[max(cell.number - 1, 0) : cell.number + 3]
    row = [
        p for p in near if (p.clause.role, p.clause.block, p.clause.row) == ("cell", cell.clause.block, cell.clause.row)
    ]
    return row[1] if len(row) == 2 and row[0] is cell else None


class Grid:
    """A table's cells by row and column. A cell that spans several places is in each."""

    def __init__(self, cells: Sequence[Passage], *, turned: bool = False) -> None:
        self.cells = cells
        self.rows: dict[int, dict[int, Passage]] = defaultdict(dict)
        for cell in cells:
            place = cell.clause
            for row in range(place.row, place.row + place.rows):
                for column in range(place.column, place.column + place.columns):
                    self.rows[column if turned else row][row if turned else column] = cell
        self.headers: dict[int, list[Passage]] = defaultdict(list)
        for number in sorted(self.rows)[:3]:
            row_cells = self.rows[number]
            if self.headers and any(cell.quantities for cell in row_cells.values()):
                break
            if len(set(row_cells.values())) > 1 or len(self.rows) == 1 or len(row_cells) == 1:
                for column, cell in row_cells.items():
                    if not (cell.quantities and cell.is_fragment and len(cell.words) < 12):
                        self.headers[column].append(cell)
                if not turned and number > min(self.rows):
                    break

    def header(self, column: int) -> str:
        return " ".join(cell.words for cell in self.headers.get(column, ()))

    def title(self, column: int) -> str:
        """The column's own header, as it is written."""
        return self.headers[column][-1].clause.text if self.headers.get(column) else ""

    def places(self) -> Iterator[tuple[dict[int, Passage], int, Passage]]:
        """Each cell once, with its row and its column."""
        for cell in self.cells:
            yield self.rows[cell.clause.row], cell.clause.column, cell


def grids_of(passages: Sequence[Passage]) -> list[Grid]:
    tables = defaultdict(list)
    for passage in passages:
        if passage.clause.role == "cell":
            tables[passage.clause.block].append(passage)
    return [*map(Grid, tables.values())]
