"""The rows of a JSON Lines file, each a document."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from slabwork.errors import InputError
from slabwork.stages.ingest.decoding import decode
from slabwork.stages.ingest.files import File, Unreadable

ROW_SUFFIXES = (".jsonl", ".ndjson")


class Row(NamedTuple):
    id: str
    size: int
    location: str
    data: bytes


def rows(file: File, text_field: str, id_field: str) -> Iterator[Row | Unreadable]:
    try:
        for number, line in enumerate(_lines(file.location), 1):
            if not line.strip():
                continue
            try:
                id, text = _parse(line, text_field, id_field)
            except (ValueError, RecursionError) as error:
                yield Unreadable(f"{file.id}:{number}", InputError(f"Line {number} of {file.location}: {error}"))
            else:
                data = text.encode(errors="replace")
                yield Row(id or f"{file.id}:{number}", len(data), f"{file.location}:{number}", data)
    except OSError as error:
        yield Unreadable(file.id, error)


def _lines(path: str) -> Iterator[str]:
    from bs4.dammit import EncodingDetector

    with open(path, "rb") as stream:
        _, marked = EncodingDetector.strip_byte_order_mark(stream.read(4))
    with open(path, encoding=marked or "latin-1", errors="replace") as text:
        for line in text:
            yield line.lstrip("\ufeff") if marked else decode(line.encode("latin-1"))


def _parse(line: str, text_field: str, id_field: str) -> tuple[str, str]:
    try:
        record = json.loads(line, strict=False)
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not JSON ({error.msg}, column {error.colno}).") from None
    if not isinstance(record, dict):
        raise ValueError("it is not a JSON object.")
    if text_field not in record:
        raise ValueError(f"it has no field {text_field!r}. Name the text field, one of: {', '.join(record)}.")
    if not isinstance(text := record[text_field], str | None):
        raise ValueError(f"its field {text_field!r} holds {type(text).__name__}, not text.")
    return "" if record.get(id_field) is None else str(record[id_field]), text or ""
