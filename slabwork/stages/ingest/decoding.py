"""Bytes to text. UTF-8 needs no library; chardet names any other encoding."""

import codecs
from contextlib import suppress

_HEAD = 1024
_SAMPLE = 1 << 16
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_WESTERN = "cp1252"
_LEAST_CONFIDENCE = 0.05  # Below it, chardet has too few letters to go by, and the commonest code page is likelier.


def decode(data: bytes, stated: str | None = None) -> str:
    """`stated` came with the data. Valid UTF-8 outranks it, since editors change the bytes and not the statement."""
    if (0 in data or data[:2] in _WIDE_MARKS) and (wide := wide_encoding(data)):
        return data.decode(wide, "replace").removeprefix("\ufeff")
    try:
        if not (stated and stated.startswith(("iso-2022", "utf-7"))):  # These look like ASCII.
            return data.decode().removeprefix("\ufeff")
        first = 0
    except UnicodeDecodeError as error:
        first = error.start
    valid = data.decode(errors="ignore")
    if len(valid) - len(valid.encode("ascii", "ignore")) > len(data) - len(valid.encode()):
        return data.decode(errors="slabwork.western").removeprefix("\ufeff")  # UTF-8, but for some stray bytes.
    with suppress(LookupError, ValueError):
        name = codecs.lookup(stated or "").name
        if data.isascii() or not name.startswith("utf"):
            return data.decode(_WESTERN if name == "iso8859-1" else name)  # As browsers read Latin-1.
    start = 0 if first < _HEAD else data.rfind(b"\n", first - _HEAD, first) + 1 or first
    return data.decode(_detect(data[start : start + _SAMPLE]) or _WESTERN, "replace").removeprefix("\ufeff")


def decode_markup(data: bytes) -> str:
    """HTML and XML may state their encoding."""
    from bs4.dammit import EncodingDetector

    return decode(data, EncodingDetector.find_declared_encoding(data[: 4 * _HEAD], True, search_entire_document=True))


def wide_encoding(head: bytes) -> str | None:
    """UTF-16 or UTF-32, with a mark or without."""
    encoding = _detect(head[:_SAMPLE]) if head.find(0, 0, _SAMPLE) >= 0 or head[:2] in _WIDE_MARKS else None
    return encoding if encoding and encoding.lower().startswith(("utf-16", "utf-32")) else None


def is_binary(data: bytes) -> bool:
    """NULs that only pad the end of a text do not count."""
    head = data[:_HEAD]
    return 0 in head and min(head.rstrip(b"\0"), default=0) < ord("\t") and _detect(data[:_SAMPLE]) is None


def _detect(sample: bytes) -> str | None:
    import chardet

    eras = chardet.EncodingEra
    found = chardet.detect(
        sample, encoding_era=eras.MODERN_WEB | eras.LEGACY_ISO | eras.LEGACY_MAC, prefer_superset=True
    )
    return found["encoding"] if not found["encoding"] or found["confidence"] >= _LEAST_CONFIDENCE else _WESTERN


def _as_western(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode(_WESTERN, "replace"), error.end


codecs.register_error("slabwork.western", _as_western)
