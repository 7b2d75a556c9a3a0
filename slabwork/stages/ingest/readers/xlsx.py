"""Excel workbooks."""

import io
import re
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from decimal import Decimal
from typing import Any

from openpyxl import load_workbook
from openpyxl.worksheet.cell_range import CellRange

from slabwork.errors import InputError
from slabwork.stages.ingest import limits, writing
from slabwork.stages.ingest.document import Document, from_html
from slabwork.stages.ingest.readers.package import DAMAGE, Package
from slabwork.stages.ingest.readers.sheets import sheet_html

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
            part = sheet._worksheet_path
            parts += [sheet_html(sheet.title, _filled(sheet), _merged(package.read(part))), *_notes(package, part)]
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
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if isinstance(value, int) and set(cell.number_format or "") == {"0"}:  # Postcodes and account numbers.
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, int | float):
        number = Decimal(f"{value:.15g}")  # Excel's own precision.
        is_share = "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format or "")
        return f"{number.scaleb(2):f}%" if is_share else f"{number:f}"
    return str(value.date() if isinstance(value, datetime) and value.time() == time() else value)


def _merged(xml: bytes) -> Iterator[tuple[range, range]]:
    for area in map(CellRange, map(bytes.decode, _MERGED.findall(xml))):
        yield range(area.min_row, area.max_row + 1), range(area.min_col, area.max_col + 1)


def _notes(package: Package, sheet: str) -> Iterator[str]:
    """Comments, and the paragraphs of text boxes."""
    for part in package.related(sheet, "drawing", "comments"):
        for note in package.xml(part).iter("{*}p", "{*}comment"):
            yield writing.paragraphs("".join(run.text or "" for run in note.iter("{*}t")))
