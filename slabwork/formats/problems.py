"""What goes wrong with annotation files."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from slabwork.errors import InputError, SlabError, SlabworkError


class FormatError(InputError):
    """A file is damaged or lacks what was asked for, or a format cannot hold what it was given."""


class Place:
    """Where a reader is in its file."""

    def __init__(self, path: Path, unit: str) -> None:
        self.path, self.unit = path, unit
        self.number: int | None = None

    def __str__(self) -> str:
        return f"{self.path}" if self.number is None else f"{self.path}, {self.unit} {self.number}"


class _PlacedError(FormatError):
    """Its message already names the file."""


# All that parsing can raise when the data is not of the shape that it expects.
_DAMAGE = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, EOFError, SyntaxError, zlib.error)


@contextmanager
def reading(path: Path, unit: str = "line") -> Iterator[Place]:
    """Turns whatever goes wrong into a `FormatError` that names the file, and the place's `number`."""
    place = Place(path, unit)
    try:
        yield place
    except _PlacedError:
        raise
    except (FormatError, SlabError) as error:
        raise _PlacedError(f"{place}: {error}") from None
    except SlabworkError:
        raise
    except RecursionError:
        raise _PlacedError(f"{place}: The data is nested too deeply.") from None
    except (*_DAMAGE, OSError) as error:
        if isinstance(error, OSError) and error.errno:
            raise _PlacedError(f"{place}: {error.strerror}.") from None
        if isinstance(error, SyntaxError):
            place.number = error.lineno or place.number
        cause = f"{error} is missing" if isinstance(error, KeyError) else getattr(error, "msg", error)
        raise _PlacedError(f"{place}: The file is damaged or cut short ({cause}).") from error


def check_version(version: object, newest: int) -> None:
    if type(version) is not int:
        raise FormatError("Slabwork did not save this. To annotate plain documents, use `read` or `slabwork annotate`.")
    if version > newest:
        raise FormatError(f"This is format version {version}, and {newest} is the newest known. Upgrade Slabwork.")
