"""The rows of JSON Lines, CSV and Parquet files, streamed."""

import csv
import io
import json
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple, TypeAlias

from slabwork.errors import InputError
from slabwork.stages.ingest import limits, media
from slabwork.stages.ingest.decoding import decode, marked_encoding
from slabwork.stages.ingest.dialects import DELIMITERS, csv_reader, delimiter_of, first_rows, is_quoted
from slabwork.stages.ingest.streams import BLOCK, Budget

_NO_DELIMITER = "\x1f"
_BLANK = " \t\r\n\x1a\0\ufeff"


class Fields(NamedTuple):
    text: str
    id: str


class Record(NamedTuple):
    id: str
    text: str
    metadata: Sequence[tuple[str, str]]


class NoTextFieldError(InputError):
    """Raised before any of the stream is used up."""

    @staticmethod
    def among(names: Iterable[str], field: str) -> "NoTextFieldError":
        names = ", ".join(name[:40] for name in islice(names, 30))
        fix = f"Name the text field (--text-field), one of: {names}." if names else "It is empty."
        return NoTextFieldError(f"It has no field {field!r}. {fix}")


Numbered: TypeAlias = Iterator[tuple[int, Record | InputError]]
"""By line, or for Parquet by row."""


def text_of(value: object) -> str:
    if isinstance(value, bytes):
        return decode(value)
    if isinstance(value, bool | dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value)


def _plain(name: str) -> str:
    return name.strip(_BLANK + "\xa0").casefold()


def _find(names: Iterable[str], field: str) -> str | None:
    """The field's own spelling, or else one that differs in case or padding."""
    return field if field in names else next((name for name in names if _plain(name) == _plain(field)), None)


def _record(values: Mapping[str, Any], fields: Fields) -> Record | InputError:
    text_name, id_name = _find(values, fields.text), _find(values, fields.id)
    if text_name is None:
        return NoTextFieldError.among(values, fields.text)
    if isinstance(text := values[text_name], dict | list):
        return InputError(f"Its field {text_name!r} holds a {type(text).__name__}, not text.")
    others = ((name, value) for name, value in values.items() if name != text_name and name != id_name)
    facts = [(name, text_of(value)) for name, value in others if value is not None and value != ""]
    return Record("" if id_name is None else text_of(values[id_name]).strip(), text_of(text), facts)


def _blocks(stream: io.BufferedReader) -> Iterator[str]:
    """Whole lines, decoded many at a time: one alone has too few letters to tell its encoding by."""
    text = io.TextIOWrapper(stream, marked_encoding(stream.peek(4)) or "latin-1", "replace", newline="")
    while block := text.read(BLOCK) + text.readline(limits.LONGEST_LINE):  # `text` only finds the line ends.
        limits.check(len(block), limits.LONGEST_LINE, "bytes in a line")
        yield decode(block.encode("latin-1")) if text.encoding == "latin-1" else block.removeprefix("\ufeff")


def _lines(stream: io.BufferedReader) -> Iterator[str]:
    return chain.from_iterable(io.StringIO(block, newline="") for block in _blocks(stream))


def _head(stream: io.BufferedReader) -> str:
    head = stream.peek(BLOCK)[:BLOCK]
    end = max(head.rfind(b"\n"), head.rfind(b"\r"))
    return decode(head[:end] if len(head) == BLOCK and end > 0 and 0 not in head else head)


def jsonl_rows(stream: io.BufferedReader, fields: Fields, budget: Budget, wanted: Container[int] | None) -> Numbered:
    first = [_json(line) for line in islice(io.StringIO(_head(stream), newline=""), 100)]
    objects = [values for values in first if isinstance(values, dict)]
    if objects and not any(_find(values, fields.text) for values in objects):
        raise NoTextFieldError.among(objects[0], fields.text)
    for number, line in enumerate(_lines(stream), 1):
        if (wanted is None or number in wanted) and line.strip(_BLANK):
            values = _json(line)
            yield number, values if isinstance(values, InputError) else _record(values, fields)


def _json(line: str) -> dict[str, Any] | InputError:
    try:
        values = json.loads(line.strip(_BLANK), strict=False, parse_float=str)  # Numbers keep their digits.
    except json.JSONDecodeError as error:
        return InputError(f"The line is not JSON ({error.msg}, column {error.colno}).")
    except (ValueError, RecursionError):
        return InputError("The line is past a limit on nesting or on the length of a number.")
    return values if isinstance(values, dict) else InputError("The line is not a JSON object.")


def _header(head: str, fields: Fields) -> tuple[str, int, list[str]]:
    """The delimiter, the number of the row that names the text field, and its names."""
    found = []
    for delimiter in _NO_DELIMITER + DELIMITERS:
        widest = 0
        for number, row in enumerate(first_rows(head, delimiter)):
            filled = sum(bool(value.strip()) for value in row)
            # Below a row as full as itself, it is data that happens to hold the word.
            if _find(row, fields.text) is not None and (filled > widest or _find(row, fields.id) is not None):
                found.append((delimiter, number, row))
                break
            widest = max(widest, filled)
    if not found:
        rows = first_rows(head, delimiter_of(head))
        raise NoTextFieldError.among(max(rows, key=lambda row: sum(map(bool, row)), default=[]), fields.text)
    return max(found, key=lambda candidate: len(candidate[2]))


def csv_rows(stream: io.BufferedReader, fields: Fields, budget: Budget, wanted: Container[int] | None) -> Numbered:
    delimiter, header_row, header = _header(head := _head(stream), fields)
    names, times = [], Counter[str]()
    for place, written in enumerate(header, 1):
        times[name := written.strip(_BLANK + "\xa0") or f"column {place}"] += 1
        names.append(name if times[name] == 1 else f"{name} {times[name]}")
    if times[text_name := _find(names, fields.text) or ""] > 1:
        raise InputError(f"It has {times[text_name]} columns named {text_name!r}. Rename all but one.")
    lines = _lines(stream)
    above = csv_reader(lines, delimiter, strict=False)
    for _ in range(header_row + 1):
        next(above)
    reader = csv_reader(lines, delimiter, strict=True, quoted=is_quoted(head, delimiter))
    while True:
        number = above.line_num + reader.line_num + 1
        try:
            row = next(reader, None)
        except csv.Error as error:
            yield number, InputError(f"The row's quotes are damaged ({error}).")
            continue
        if row is None:
            return
        if (wanted is not None and number not in wanted) or row == header or not "".join(row).strip(_BLANK):
            continue
        if any(row[len(names) :]) or len(row) <= names.index(text_name):
            yield number, InputError(f"The row has {len(row)} fields and the header {len(names)}. Check its quotes.")
        else:
            yield number, _record(dict(zip(names, row, strict=False)), fields)


def parquet_rows(stream: io.BufferedReader, fields: Fields, budget: Budget, wanted: Container[int] | None) -> Numbered:
    from pyarrow import parquet

    table = parquet.ParquetFile(stream, buffer_size=BLOCK, pre_buffer=False)
    if _find(table.schema_arrow.names, fields.text) is None:
        stream.seek(0)
        raise NoTextFieldError.among(table.schema_arrow.names, fields.text)
    done = 0
    for group in range(table.num_row_groups):
        numbers = range(done + 1, (done := done + table.metadata.row_group(group).num_rows) + 1)
        if wanted is None or any(number in wanted for number in numbers):
            remaining = iter(numbers)
            for batch in table.iter_batches(128, row_groups=[group], use_threads=False):
                budget.spend(batch.nbytes)
                for values, number in zip(batch.to_pylist(), remaining, strict=False):
                    if wanted is None or number in wanted:
                        yield number, _record(values, fields)


ROWS: Mapping[str, Callable[[io.BufferedReader, Fields, Budget, Container[int] | None], Numbered]] = {
    media.JSONL: jsonl_rows,
    media.CSV: csv_rows,
    media.PARQUET: parquet_rows,
}
