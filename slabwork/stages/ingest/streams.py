"""Reading within limits, from files that may be inside other files."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any, Protocol

from slabwork.errors import InputError
from slabwork.stages.ingest import limits

BLOCK = 1 << 20


class PastBudgetError(InputError):
    """Ends the whole of an input file, not only the member that was being read."""


class Budget:
    """What a file may unpack to. It grows as the file is read, so a bomb is stopped early."""

    def __init__(self, position: Callable[[], int]) -> None:
        self._position, self._furthest, self._spent = position, 0, 0

    @property
    def left(self) -> int:
        self._furthest = max(self._furthest, self._position())
        return limits.UNPACKED_FREELY + limits.UNPACKED_RATIO * self._furthest - self._spent

    def spend(self, size: int) -> None:
        self._spent += size
        if self._spent > limits.UNPACKED_FREELY and self.left < 0:
            raise PastBudgetError(self.refusal())

    @staticmethod
    def refusal() -> str:
        return (
            f"It unpacks to more than the limit: {limits.UNPACKED_FREELY >> 20} MiB, and {limits.UNPACKED_RATIO} times "
            "its packed size. If you trust it, unpack it first."
        )


class _Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class _Metered(io.RawIOBase):
    def __init__(self, source: _Readable, budget: Budget | None) -> None:
        self._source, self._budget = source, budget

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._source.read(min(len(buffer), BLOCK))
        if self._budget:
            self._budget.spend(len(data))
        buffer[: len(data)] = data
        return len(data)


def metered(source: _Readable, budget: Budget | None) -> io.BufferedReader:
    """A stream whose `peek` at the start gives a whole block."""
    return io.BufferedReader(_Metered(source, budget), BLOCK)


def read_all(stream: _Readable) -> bytes:
    whole = io.BytesIO()
    while block := stream.read(BLOCK):
        whole.write(block)
        limits.check(whole.tell(), limits.LARGEST_FILE, "bytes")
    return whole.getvalue()


@contextmanager
def seekable(stream: IO[bytes]) -> Iterator[IO[bytes]]:
    """Zip and Parquet files are read from their end."""
    if stream.seekable():
        yield stream
        return
    import shutil
    import tempfile

    with tempfile.SpooledTemporaryFile(16 * BLOCK) as copy:
        shutil.copyfileobj(stream, copy, BLOCK)
        copy.seek(0)
        yield copy
