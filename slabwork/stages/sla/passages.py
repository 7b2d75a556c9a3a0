"""Clauses joined with their quantities, and tables as grids: what the rules look at."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TypedDict

from slabwork.slabs import Slab, Span
from slabwork.stages.sla.annotations import Clause, Quantity
from slabwork.stages.sla.language import Topic, squash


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
    """Without those of a worked example."""
    number: int
    siblings: Sequence["Passage"] = field(repr=False)
    """All of the document's passages."""

    def before(self, pattern: re.Pattern[str], offset: int, reach: int = 60) -> re.Match[str] | None:
        end = offset - self.clause.begin
        return pattern.search(self.words, max(end - reach, 0), end)

    def after(self, pattern: re.Pattern[str], offset: int) -> re.Match[str] | None:
        return pattern.match(self.words, offset - self.clause.begin)

    def between(self, begin: int, end: int) -> str:
        return self.words[max(begin - self.clause.begin, 0) : max(end - self.clause.begin, 0)]

    def around(self, before: int, after: int = 0) -> Sequence["Passage"]:
        """Itself, with so many neighbours on each side."""
        return self.siblings[max(self.number - before, 0) : self.number + after + 1]

    def about(self, *topics: Topic) -> bool:
        return bool(self.clause.topics & _bits(topics))

    def near(self, before: int, after: int, *topics: Topic) -> bool:
        """Whether it, one of these neighbours, or its heading is about any of the topics."""
        bits = _bits(topics)
        return any(other.clause.topics & bits for other in self.around(before, after)) or self.under(*topics)

    def under(self, *topics: Topic) -> bool:
        return any(topic.search(self.heading.lower()) for topic in topics)

    def lead_in(self, count: int) -> str:
        """Its heading, and the words just before it."""
        return " ".join([self.heading.lower(), *(other.words for other in self.around(count)[:-1])])

    @property
    def previous(self) -> "Passage | None":
        return self.siblings[self.number - 1] if self.number else None

    @property
    def heading(self) -> str:
        return self.clause.section.rpartition("\n")[2]

    @property
    def is_fragment(self) -> bool:
        """Whether it is too bare to be a sentence, as the lines of a list or a flattened table are."""
        return len(self.words) < 400 and len(self.words.split()) <= 7 + 5 * len(self.quantities)

    @property
    def row(self) -> list["Passage"]:
        """The cells of its row, if it is a cell."""
        place = ("cell", self.clause.block, self.clause.row)
        return [p for p in self.around(8, 8) if (p.clause.role, p.clause.block, p.clause.row) == place]


@cache
def _bits(topics: tuple[Topic, ...]) -> int:
    return sum(topic.bit for topic in topics)


def passages_of(slab: Slab[str, Clause, Quantity]) -> list[Passage]:
    clauses, quantities = slab[Clause], list(slab[Quantity])
    join = slab[Quantity].join("covered_by", clauses)
    held, bounds = [quantities[row] for row in join.rows.tolist()], join.bounds.tolist()
    passages: list[Passage] = []
    for number, clause in enumerate(clauses):
        own = held[bounds[number] : bounds[number + 1]]
        if clause.example_from is not None:
            own = [quantity for quantity in own if quantity.begin < clause.example_from]
        passages.append(Passage(clause, clause.text.lower(), own, number, passages))
    return passages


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


def grids_of(passages: Sequence[Passage]) -> list[Grid]:
    tables = defaultdict(list)
    for passage in passages:
        if passage.clause.role == "cell":
            tables[passage.clause.block].append(passage)
    return [*map(Grid, tables.values())]
