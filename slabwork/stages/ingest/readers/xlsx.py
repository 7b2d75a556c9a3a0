"""Excel workbooks: for each sheet a page, with its name as a heading and its filled rows and columns as a table."""

import io
import re
from bisect import bisect_left
from collections.abc import Iterator
from datetime import datetime, time
from decimal import Decimal
from html import escape
from typing import Any

from openpyxl import load_workbook
from openpyxl.worksheet.cell_range import CellRange

from slabwork.errors import InputError
from slabwork.stages.ingest import limits, writing
from slabwork.stages.ingest.document import Document, from_html
from slabwork.stages.ingest.readers.package import DAMAGE, Package

# openpyxl reads merged ranges only when it holds a whole sheet as objects.
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_LAST_ROW = 1 << 20


def read(data: bytes) -> Document:
    package = Package(data)
    package.check_size()
    parts = []
    try:
        book = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        sheet: Any
        for sheet in book.worksheets:
            merged = [CellRange(area.decode()) for area in _MERGED.findall(package.read(sheet._worksheet_path))]
            parts += [writing.PAGE, f"<h1>{escape(sheet.title)}</h1>", writing.table(_rows(_filled(sheet), merged))]
    except InputError:
        raise
    except (*DAMAGE, LookupError, TypeError, OSError, SyntaxError) as error:
        raise InputError(f"The workbook is damaged: {error}") from None
    return from_html("".join(parts)).describe(package.facts())


def _filled(sheet: Any) -> dict[tuple[int, int], str]:
    sheet.reset_dimensions()  # The stated ones are often wrong.
    cells, visited = {}, 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        limits.check(number, _LAST_ROW, "rows")
        limits.check(visited := visited + len(row), 10 * limits.MOST_CELLS, "cells, counting empty ones")
        for cell in row:
            if cell.value is not None:
                style = {"b": cell.font.b, "i": cell.font.i, "u": cell.font.u} if cell.has_style else {}
                cells[number, cell.column] = writing.styled(writing.lines(_shown(cell)), style)
    return cells


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        number = Decimal(f"{value:.15g}")  # Excel's own precision.
        is_share = "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format or "")
        return f"{number.scaleb(2):f}%" if is_share else f"{number:f}"
    return str(value.date() if isinstance(value, datetime) and value.time() == time() else value)


def _rows(cells: dict[tuple[int, int], str], merged: list[CellRange]) -> list[list[writing.TableCell]]:
    rows, columns = sorted({row for row, _ in cells}), sorted({column for _, column in cells})
    limits.check(len(rows) * len(columns), limits.MOST_CELLS, "cells in a sheet")
    grid: list[list[writing.TableCell | None]]
    grid = [[writing.TableCell(cells.get((row, column), "")) for column in columns] for row in rows]
    for area in merged:
        down, across = _among(rows, area.min_row, area.max_row), _among(columns, area.min_col, area.max_col)
        if down and across and (first := grid[down[0]][across[0]]):
            for row, column in _places(down, across):
                if (covered := grid[row][column]) and covered is not first:
                    first.html, grid[row][column] = first.html or covered.html, None
            first.rows, first.columns = len(down), len(across)
    return writing.with_bold_header([[cell for cell in row if cell] for row in grid])


def _among(kept: list[int], first: int, last: int) -> range:
    return range(bisect_left(kept, first), bisect_left(kept, last + 1))


def _places(down: range, across: range) -> Iterator[tuple[int, int]]:
    return ((row, column) for row in down for column in across)
