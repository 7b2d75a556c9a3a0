"""A spreadsheet's sheet: a page, with its name as a heading and its filled rows and columns as a table."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from html import escape
from itertools import product

from slabwork.stages.ingest import limits, writing


def sheet_html(name: str, cells: Mapping[tuple[int, int], str], merged: Iterable[tuple[range, range]]) -> str:
    """`cells` and `merged` give the row before the column."""
    rows, columns = sorted({row for row, _ in cells}), sorted({column for _, column in cells})
    limits.check(len(rows) * len(columns), limits.MOST_CELLS, "cells in a sheet")
    grid: list[list[writing.TableCell | None]]
    grid = [[writing.TableCell(cells.get((row, column), "")) for column in columns] for row in rows]
    for merged_rows, merged_columns in merged:
        down, across = _among(rows, merged_rows), _among(columns, merged_columns)
        if down and across and (first := grid[down[0]][across[0]]):
            for row, column in product(down, across):
                if (covered := grid[row][column]) and covered is not first:
                    first.html, grid[row][column] = first.html or covered.html, None
            first.rows, first.columns = len(down), len(across)
    table = writing.table(writing.with_bold_header([[cell for cell in row if cell] for row in grid]))
    return f"{writing.PAGE}<h1>{escape(name)}</h1>{table}"


def _among(kept: list[int], wanted: range) -> range:
    return range(bisect_left(kept, wanted.start), bisect_left(kept, wanted.stop))
