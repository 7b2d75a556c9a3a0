"""How a CSV file separates and quotes its fields."""

import csv
import io
from collections import Counter, deque
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import Any

from slabwork.stages.ingest import limits
from slabwork.stages.ingest.streams import BLOCK

DELIMITERS = ",;\t|"
_HEADER_WITHIN = 30  # Rows; exports put a title and notes above it.


def csv_reader(lines: Iterable[str], delimiter: str, *, strict: bool, quoted: bool = True) -> Any:
    if csv.field_size_limit() < limits.LONGEST_LINE:
        csv.field_size_limit(limits.LONGEST_LINE)  # It is global, and 128 KiB would refuse a long document.
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict, quoting=quoting)


def is_quoted(head: str, delimiter: str) -> bool:
    """Many writers of TSV take a quote for a letter like any other."""
    if delimiter == "\t":
        try:
            deque(csv_reader(io.StringIO(head, newline=""), delimiter, strict=True), maxlen=0)
        except csv.Error as error:
            return "end of data" in str(error) and len(head) > BLOCK // 8  # Our own cut, perhaps.
    return True


def first_rows(head: str, delimiter: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(islice(csv_reader(io.StringIO(head, newline=""), delimiter, strict=False), _HEADER_WITHIN))
    return rows


def delimiter_of(head: str) -> str:
    """The one that cuts most rows into the same number of fields. `csv.Sniffer` trips on titles and on prose."""

    def evenness(delimiter: str) -> tuple[int, int]:
        widths = Counter(len(row) for row in first_rows(head, delimiter) if len(row) > 1)
        return max(((times, width) for width, times in widths.items()), default=(0, 0))

    return max(DELIMITERS, key=evenness)
