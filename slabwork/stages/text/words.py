"""Word lists, from files and as settings."""

import csv
import os
import re
from collections.abc import Collection
from pathlib import Path

from slabwork.errors import InputError
from slabwork.stages.ingest.decoding import decode


def read_phrases(path: str | os.PathLike[str]) -> list[str]:
    """The lines of a file, less blank ones and those that start with `#`."""
    try:
        text = decode(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read the word list {path}: {error.strerror}.") from error
    if "\0" in text:
        raise InputError(f"The word list {path} is not plain text. Save it as text, with one entry on each line.")
    lines = (line.strip().lstrip("\ufeff") for line in text.rstrip("\x1a").splitlines())
    return [_unquoted(line) for line in lines if line and not line.startswith("#")]


def read_words(path: str | os.PathLike[str]) -> list[str]:
    """As `read_phrases`, and split at spaces, commas and semicolons. `|` and ` #` start a comment too."""
    lines = (re.split(r"\||\s#", line)[0] for line in read_phrases(path))
    return [word for line in lines for part in re.split(r"[\s,;]+", line) if (word := part.strip('"'))]


def _unquoted(line: str) -> str:
    """A spreadsheet quotes a cell that holds a comma."""
    return next(csv.reader([line]))[0] if re.fullmatch(r'"(?:[^"]|"")+"', line) else line


def string_set(words: object) -> frozenset[str]:
    if isinstance(words, str) or not isinstance(words, Collection) or not all(isinstance(w, str) for w in words):
        raise ValueError("give a list or set of strings; read_words(path) and read_phrases(path) read one from a file")
    return frozenset(word.strip() for word in words)
