"""Exact arithmetic on durations, and numbers as people and JSON want them."""

from decimal import Decimal
from fractions import Fraction

MINUTES = {
    "millisecond": Fraction(1, 60_000), "second": Fraction(1, 60), "minute": Fraction(1), "hour": Fraction(60),
    "business hour": Fraction(60), "day": Fraction(1440), "business day": Fraction(1440), "week": Fraction(10_080),
    "month": Fraction(43_200), "billing cycle": Fraction(43_200), "quarter": Fraction(129_600),
    "year": Fraction(525_600),
}  # fmt: skip
"""Nominal lengths: a month has 30 days. A credit for a named period uses the calendar."""


def plain(value: Decimal) -> Decimal:
    """The same number without trailing zeros or an exponent."""
    text = format(value, "f")
    return Decimal(text.rstrip("0").rstrip(".") if "." in text else text)


def rounded(value: Fraction, places: int = 6) -> Decimal:
    return plain(Decimal(round(value * 10**places)).scaleb(-places))


def minutes(value: Decimal, unit: str) -> Decimal:
    return rounded(Fraction(value) * MINUTES[unit], 9)


def amount(value: object, unit: str | None) -> str:
    """`10%`, `3 days`, `50 EUR`."""
    if unit == "percent":
        return f"{value}%"
    return f"{value} {unit}{'s' if unit in MINUTES and value != 1 else ''}"


def jsonable(value: object) -> object:
    """Decimals become JSON numbers, which keep 15 digits."""
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    return value
