"""Calendar periods, and the deadlines that run from them."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from fractions import Fraction
from typing import Self
from zoneinfo import ZoneInfo

from slabwork.errors import InputError
from slabwork.stages.sla.annotations import ClaimWindow
from slabwork.stages.sla.units import MINUTES

MONTHS = {"month": 1, "billing cycle": 1, "quarter": 3, "year": 12}


def zone(name: str) -> tzinfo:
    """`UTC`, an offset such as `+05:30`, or an IANA name."""
    try:
        if offset := re.fullmatch(r"(?:UTC|GMT)?(?:([+-])(\d\d?)(?::?(\d\d))?)?", name):
            shift = timedelta(hours=int(offset[2] or 0), minutes=int(offset[3] or 0))
            return timezone(-shift if offset[1] == "-" else shift)
        return ZoneInfo(name)
    except (ValueError, KeyError, OSError):
        raise InputError(f"{name!r} is no time zone. Write UTC, +05:30 or a name such as Europe/Paris.") from None


def minutes_between(start: datetime, end: datetime) -> Fraction:
    return Fraction((end.astimezone(UTC) - start.astimezone(UTC)) // timedelta(microseconds=1), 60_000_000)


def add_months(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


@dataclass(frozen=True)
class Period:
    kind: str
    first_day: date
    zone: tzinfo

    @classmethod
    def parse(cls, text: str, zone: tzinfo) -> Self:
        if not (found := re.fullmatch(r"((?:19|2\d)\d\d)(?:-(0?[1-9]|1[0-2])|-?[Qq]([1-4]))?", text.strip())):
            raise InputError(f"{text!r} is no period. Write a month (2026-03), a quarter (2026-Q1) or a year (2026).")
        year, month, quarter = (int(part or 0) for part in found.groups())
        kind = "month" if month else "quarter" if quarter else "year"
        return cls(kind, date(year, month or max(3 * quarter - 2, 1), 1), zone)

    @classmethod
    def around(cls, moment: datetime, kind: str, zone: tzinfo) -> Self:
        local = moment.astimezone(zone)
        return cls(kind, date(local.year, local.month - (local.month - 1) % MONTHS[kind], 1), zone)

    @property
    def next(self) -> "Period":
        return Period(self.kind, add_months(self.first_day, MONTHS[self.kind]), self.zone)

    @property
    def last_day(self) -> date:
        return self.next.first_day - timedelta(days=1)

    @property
    def start(self) -> datetime:
        return datetime(self.first_day.year, self.first_day.month, 1, tzinfo=self.zone).astimezone(UTC)

    @property
    def end(self) -> datetime:
        return self.next.start

    @property
    def minutes(self) -> Fraction:
        return minutes_between(self.start, self.end)

    def __str__(self) -> str:
        year, month = self.first_day.year, self.first_day.month
        return {"month": f"{year}-{month:02}", "quarter": f"{year}-Q{(month + 2) // 3}"}.get(self.kind, str(year))


def after_period(period: Period, window: ClaimWindow) -> date:
    """The last day to claim, where the window opens as the period ends."""
    if window.unit in MONTHS and window.value == int(window.value):
        return add_months(period.next.first_day, int(window.value) * MONTHS[window.unit]) - timedelta(days=1)
    return after_moment(period.end - timedelta(seconds=1), period.zone, window)


def after_moment(moment: datetime, zone: tzinfo, window: ClaimWindow) -> date:
    """The last day to claim. The day of the event is not counted; business days are Monday to Friday."""
    day, count = moment.astimezone(zone).date(), int(window.value)
    if window.unit in MONTHS and window.value == count:
        return add_months(day, count * MONTHS[window.unit])
    if window.unit in ("business day", "business hour"):
        for _ in range(count if window.unit == "business day" else count // 8):
            day += timedelta(days={4: 3, 5: 2}.get(day.weekday(), 1))
        return day
    length = timedelta(minutes=float(Fraction(window.value) * MINUTES[window.unit]))
    return day + length if MINUTES[window.unit] >= MINUTES["day"] else (moment + length).astimezone(zone).date()
