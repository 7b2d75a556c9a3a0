"""Bytes to text."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bs4.dammit import UnicodeDammit


@cache
def _detector() -> "type[UnicodeDammit]":
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit


def decode(data: bytes) -> str:
    return _detector()(data, user_encodings=["utf-8"]).unicode_markup or ""


def decode_markup(data: bytes) -> str:
    """HTML may state its encoding. A page that states Latin-1 means Windows-1252, as browsers know."""
    narrow = ["iso-8859-1", "latin1", "latin-1"]
    return _detector()(data, user_encodings=["utf-8"], is_html=True, exclude_encodings=narrow).unicode_markup or ""
