"""The numbers of list items, which clauses refer to and so belong in the text."""

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


def numeral(number: int, style: str) -> str:
    """`style` is how the first item is written: 1, a, A, i or I."""
    if style not in ("a", "A", "i", "I") or not 0 < number < 4000:
        return str(number)
    if style in "aA":
        return chr(ord(style) + (number - 1) % 26) * ((number + 25) // 26)
    written = ""
    for letters, value in _ROMAN.items():
        times, number = divmod(number, value)
        written += letters * times
    return written.upper() if style == "I" else written


def whole(text: str | None, default: int) -> int:
    """A number that an attribute states."""
    return int(text) if text and text.isdecimal() and len(text) < 10 else default
