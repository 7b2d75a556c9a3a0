"""Results on stdout; messages and progress on stderr."""

import json
import logging
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from slabwork import progress

if TYPE_CHECKING:
    from tqdm import tqdm

# A document's name or text must not steer the terminal.
_ESCAPES = {code: repr(chr(code))[1:-1] for code in (*range(32), *range(127, 160))}
_MESSAGE_ESCAPES = {code: escape for code, escape in _ESCAPES.items() if chr(code) != "\n"}
_bars: "list[tqdm[Any]]" = []


def say(message: str) -> None:
    for bar in _bars:
        bar.clear()
    print(message.translate(_MESSAGE_ESCAPES), file=sys.stderr, flush=True)


class Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def print_json(records: Iterable[Mapping[str, object]]) -> None:
    end_progress()
    for record in records:
        print(json.dumps(record))


def print_table(rows: Iterable[Sequence[object]]) -> None:
    end_progress()
    cells = [[str(cell).translate(_ESCAPES) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def end_progress() -> None:
    while _bars:
        _bars.pop().close()


def _show(activity: str, done: int, total: int | None) -> None:
    from tqdm import tqdm

    if not _bars or _bars[0].desc != activity:
        end_progress()
        layout = "{desc}: {n}/{total} |{bar:20}| {elapsed}" if total else "{desc}: {n} {elapsed}" if done else "{desc}"
        _bars.append(tqdm(desc=activity, total=total, initial=done, leave=False, bar_format=layout, miniters=0))
    _bars[0].update(done - _bars[0].n)


@contextmanager
def progress_bars() -> Iterator[None]:
    """Shows progress where stderr is a terminal."""
    try:
        with progress.watching(_show if sys.stderr.isatty() else lambda *_: None):
            yield
    finally:
        end_progress()
