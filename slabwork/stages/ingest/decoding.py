"""Bytes to text, by Beautiful Soup's `UnicodeDammit`, which asks chardet about what is not UTF-8."""

import logging
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bs4.dammit import UnicodeDammit

# What chardet takes short Windows-1252 text for, and hardly anyone still writes or declares.
_OBSOLETE = (
    "cp424", "cp437", "cp720", "cp737", "cp775", "cp850", "cp852", "cp857", "cp860", "cp861", "cp862", "cp863", "cp865",
    "cp1006", "hp-roman8", "ibm855", "iso8859-4", "iso8859-16", "johab", "maccyrillic", "maclatin2", "macroman",
)  # fmt: skip
_SUPERSETS = {"iso-8859-1": "cp1252", "iso-8859-9": "cp1254", "gb2312": "gb18030", "ks_c_5601-1987": "cp949"}


def decode(data: bytes, *stated: str, is_html: bool = False) -> str:
    """The `stated` encodings are tried first. Valid UTF-8 outranks what a page or XML file declares of itself."""
    decoded = _decoder()(data, stated, is_html=is_html, exclude_encodings=_OBSOLETE, user_encodings=["utf-8"])
    return decoded.unicode_markup or ""


def marked_encoding(head: bytes) -> str | None:
    """The one that a byte order mark names."""
    from bs4.dammit import EncodingDetector

    return EncodingDetector.strip_byte_order_mark(head)[1]


@cache
def _decoder() -> "type[UnicodeDammit]":
    from bs4.dammit import UnicodeDammit

    class Decoder(UnicodeDammit):
        CHARSET_ALIASES = UnicodeDammit.CHARSET_ALIASES | _SUPERSETS  # As browsers read these labels.

    logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # It takes empty text for a failure, and warns.
    return Decoder
