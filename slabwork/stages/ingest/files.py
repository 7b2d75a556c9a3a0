"""Lists the files that an input names."""

import glob
import os
import stat
from collections.abc import Collection, Iterator
from itertools import takewhile
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from slabwork.errors import InputError


class File(NamedTuple):
    id: str
    size: int
    location: str


class Unreadable(NamedTuple):
    """Listed like a document, so that its error is reported in its place."""

    id: str
    error: Exception
    size: int = 0


def resolve(name: str) -> list[tuple[str, str]]:
    """The paths that a file, a folder or a glob names, each with the id or the start of the ids under it."""
    if os.path.isdir(name):
        return [(name, "")]
    if os.path.isfile(name):
        return [(name, os.path.basename(name))]
    if os.path.exists(name):
        raise InputError(f"{name} is neither a regular file nor a folder. Save its content to a file first.")
    if not glob.has_magic(name):
        raise InputError(f"There is no file or folder {name!r}.")
    root = Path(*takewhile(lambda part: not glob.has_magic(part), Path(name).parts))
    if not (matches := sorted(set(map(os.path.normpath, glob.glob(name, recursive=True))))):
        raise InputError(f"No file matches {name!r}.")
    folders = set(filter(os.path.isdir, matches))
    outermost = [match for match in matches if not any(str(parent) in folders for parent in Path(match).parents)]
    return [(match, Path(os.path.relpath(match, root)).as_posix().removesuffix(".")) for match in outermost]


def walk(path: str, id: str, excluded: Collection[str]) -> Iterator[File | Unreadable]:
    """The files at or under a path, in name order. `excluded` holds real paths of folders to stay out of."""
    try:
        if not os.path.isdir(path):
            yield File(id, os.stat(path).st_size, path)
            return
        if (real := os.path.realpath(path)) in excluded:
            return
        with os.scandir(path) as listing:
            entries = sorted(listing, key=attrgetter("name"))
    except OSError as error:
        yield Unreadable(id or path, error)
        return
    prefix = f"{id}/" if id else ""
    for entry in entries:
        try:
            status = entry.stat()
        except OSError as error:
            yield Unreadable(prefix + entry.name, error)
            continue
        if stat.S_ISREG(status.st_mode):
            yield File(prefix + entry.name, status.st_size, entry.path)
        elif stat.S_ISDIR(status.st_mode) and not entry.name.startswith("."):
            # A link back to a folder above would loop.
            yield from walk(entry.path, prefix + entry.name, {*excluded, real})
