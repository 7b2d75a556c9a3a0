"""UTF-8 files, as CoNLL-U, brat and GrAF require them."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from slabwork.formats.format import AnySlab, Losses
from slabwork.formats.problems import FormatError, Place, reading

_NOT_UTF8 = "This is not UTF-8, which the format requires. Save the file as UTF-8."


def lines_of(file: Iterable[bytes], place: Place) -> Iterator[str]:
    """Without their line ends. Keeps `place` at the current one."""
    for place.number, line in enumerate(file, 1):
        try:
            yield line.decode("utf-8-sig").rstrip("\r\n")
        except UnicodeDecodeError:
            raise FormatError(_NOT_UTF8) from None


def read_text(path: Path) -> str:
    """Exactly, since offsets count every character."""
    with reading(path) as place:
        data = path.read_bytes()
        try:
            return data.decode()
        except UnicodeDecodeError as error:
            place.number = data.count(b"\n", 0, error.start) + 1
            raise FormatError(_NOT_UTF8) from None


def encoded(text: str, losses: Losses) -> bytes:
    text, count = re.subn("[\ud800-\udfff]", "\ufffd", text)
    losses.changed("Lone surrogates, which UTF-8 cannot hold, were replaced by U+FFFD", count)
    return text.encode()


def text_of(slab: AnySlab) -> str:
    if not isinstance(slab.content, str):
        raise FormatError(f"This format holds text, but {slab.id!r} holds {type(slab.content).__name__}.")
    return slab.content
