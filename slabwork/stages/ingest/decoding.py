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
