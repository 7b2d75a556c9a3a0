"""Bytes to text."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bs4.dammit import UnicodeDammit

_HEAD = 1024
_UTF8 = ["utf-8"]
# Text that states one of these means Windows-1252, as browsers know.
_NARROW = ["iso-8859-1", "latin1", "latin-1"]


@cache
def _detector() -> "type[UnicodeDammit]":
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit


def _likely(data: bytes) -> list[str]:
    """UTF-16 without a mark would pass as UTF-8 that is full of NULs."""
    return [] if 0 in data and data.count(0, 0, _HEAD) > min(len(data), _HEAD) // 8 else _UTF8


def decode(data: bytes, stated: str | None = None) -> str:
    """`stated` is an encoding that came with the data, as a mail's does."""
    if stated:
        stated = "windows-1252" if stated in _NARROW else stated
        likely = [stated] if stated.startswith(("iso-2022", "utf-")) else [*_UTF8, stated]
        return _detector()(data, user_encodings=likely).unicode_markup or ""
    return _detector()(data, user_encodings=_likely(data)).unicode_markup or ""


def decode_markup(data: bytes) -> str:
    """HTML and XML may state their encoding."""
    return _detector()(data, user_encodings=_likely(data), is_html=True, exclude_encodings=_NARROW).unicode_markup or ""


def encoding_of(head: bytes) -> str | None:
    """That of a stream that starts so, or None if it is binary."""
    import chardet

    return chardet.detect(head[: 16 * _HEAD])["encoding"]


def is_binary(data: bytes) -> bool:
    return data.find(0, 0, _HEAD) >= 0 and encoding_of(data) is None
