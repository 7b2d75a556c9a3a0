"""A customer's log of outages."""

import csv
import io
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, tzinfo
from fractions import Fraction
from itertools import islice
from pathlib import Path

from slabwork.errors import InputError
from slabwork.stages.ingest.decoding import decode
from slabwork.stages.sla.periods import minutes_between, zone

_COLUMNS = {
    "start": re.compile(r"(outage )?(start(ed|s)?|begin|began|from|down)( (at|time|utc))*"),
    "end": re.compile(r"(outage )?(end(ed|s)?|stop|to|until|up|resolved|restored)( (at|time|utc))*"),
    "minutes": re.compile(r"(duration )?min(ute)?s"),
    "cause": re.compile(r"cause|kind|type|category|reason"),
    "maintenance": re.compile(r"maintenance|planned|scheduled"),
    "excluded": re.compile(r"excluded?"),
}
_MOST_TITLE_LINES = 10
_TRUTH = dict.fromkeys(("yes", "y", "true", "1", "x"), True) | dict.fromkeys(("no", "n", "false", "0", ""), False)
_MAINTENANCE = re.compile(r"(scheduled|planned)( (maintenance|downtime|outage))?|maintenance( window)?")


@dataclass(frozen=True)
class Outage:
    """Times must name their zone. `maintenance` is left out if the SLA excludes it, and `excluded` always."""

    start: datetime
    end: datetime
    maintenance: bool = False
    excluded: bool = False

    def __post_init__(self) -> None:
        if self.start.utcoffset() is None or self.end.utcoffset() is None:
            raise InputError("An outage's start and end need a time zone.")
        if not 1900 <= self.start.year <= self.end.year + 1 <= min(self.start.year + 11, 3000):
            raise InputError(f"An outage cannot run from {self.start} to {self.end}.")
        # Two times of one zone compare by the wall clock, which is wrong where the clocks change.
        object.__setattr__(self, "start", self.start.astimezone(UTC))
        object.__setattr__(self, "end", self.end.astimezone(UTC))
        if self.end < self.start:
            raise InputError(f"An outage ends ({self.end}) before it starts ({self.start}).")

    @property
    def minutes(self) -> Fraction:
        return minutes_between(self.start, self.end)


def merged(outages: Iterable[Outage]) -> list[Outage]:
    """In order, with those that overlap or touch made one."""
    found: list[Outage] = []
    for outage in sorted(outages, key=lambda outage: outage.start):
        if found and outage.start <= found[-1].end:
            found[-1] = replace(found[-1], end=max(found[-1].end, outage.end))
        else:
            found.append(outage)
    return found


def _moment(text: str, local: tzinfo) -> datetime:
    try:
        moment = datetime.fromisoformat(re.sub(r"\s*(UTC|GMT|z)$", "Z", text))
    except ValueError:
        raise InputError(f"{text!r} is no ISO 8601 time. Write it like 2026-03-14T09:30:00+01:00.") from None
    if len(text) <= len("2026-03-14"):
        raise InputError(f"{text!r} has no time of day.")
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=local)
        if moment.utcoffset() != moment.replace(fold=1).utcoffset():
            raise InputError(f"The clocks changed at {text}. Add its offset from UTC.")
    return moment


def _outage(row: Mapping[str, str], local: tzinfo) -> Outage:
    start = _moment(row.get("start", ""), local)
    try:
        if row.get("end") or not row.get("minutes"):
            end = _moment(row.get("end", ""), local)
        else:
            end = start.astimezone(UTC) + timedelta(minutes=float(row["minutes"]))
        maintenance, excluded = (_TRUTH[row.get(name, "").lower()] for name in ("maintenance", "excluded"))
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{error} is neither yes nor no.") from None
    except (ValueError, OverflowError):
        raise InputError(f"{row['minutes']!r} is no number of minutes.") from None
    return Outage(start, end, maintenance or bool(_MAINTENANCE.fullmatch(_plain(row.get("cause", "")))), excluded)


def _plain(name: str) -> str:
    return " ".join(re.findall(r"[a-z]+", name.lower()))


def _columns(line: str) -> tuple[str, list[str]] | None:
    """The delimiter and the columns, if this line is the header."""
    delimiter = max(",;\t", key=line.count)
    cells = map(_plain, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
    names = [next((name for name, pattern in _COLUMNS.items() if pattern.fullmatch(cell)), "") for cell in cells]
    complete = names.count("start") == 1 >= names.count("end") and {"end", "minutes"} & set(names)
    return (delimiter, names) if complete else None


def parse_outages(text: str, *, timezone: str = "UTC") -> list[Outage]:
    """Reads CSV with the columns `start` and `end` (or `minutes`). `timezone` is that of times without an offset."""
    local, lines = zone(timezone), io.StringIO(text, newline="")
    for skipped, line in enumerate(islice(lines, _MOST_TITLE_LINES), 1):  # noqa: B007
        if header := _columns(line[:2000]):
            break
    else:
        raise InputError("A line at the top of the outages must name the columns, as in: start,end")
    rows = csv.reader(lines, delimiter=header[0], skipinitialspace=True)
    try:
        filled = ([cell.strip() for cell in row] for row in rows if "".join(row).strip())
        return [_outage(dict(zip(header[1], row, strict=False)), local) for row in filled]
    except (InputError, csv.Error) as error:
        raise InputError(f"Line {skipped + rows.line_num} of the outages: {error}") from None


def read_outages(path: str | Path, *, timezone: str = "UTC") -> list[Outage]:
    return parse_outages(decode(Path(path).read_bytes()), timezone=timezone)
