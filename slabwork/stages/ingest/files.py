"""Lists the files that an input names."""

import glob
import io
import os
import stat
import threading
from collections.abc import Iterator
from itertools import takewhile
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from slabwork.errors import InputError
from slabwork.stages.ingest import limits

many_system_calls = threading.Lock()
"""Each call hands the GIL over, and two threads that both make many are slower than one after the other."""
_FILES_AT_A_TIME = 8192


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


def walk(path: str, id: str, excluded: set[str], depth: int = 0) -> Iterator[File | Unreadable]:
    """The files at or under a path, in name order.

    `excluded` holds real paths to leave out. Each folder that is entered joins it, so links cannot loop.
    """
    try:
        if not os.path.isdir(path):
            yield File(id, os.stat(path).st_size, path)
            return
        if (real := os.path.realpath(path)) in excluded:
            return
        excluded.add(real)
        limits.check(depth, limits.DEEPEST_FOLDER, "levels of folders")
        with os.scandir(path) as listing:
            inside = os.path.join(real, "")
            entries = sorted(
                (entry for entry in listing if inside + entry.name not in excluded), key=attrgetter("name")
            )
    except (OSError, InputError) as error:
        yield Unreadable(id or path, error)
        return
    prefix = f"{id}/" if id else ""
    for first in range(0, len(entries), _FILES_AT_A_TIME):
        with many_system_calls:
            found = [_inspect(entry, prefix + entry.name) for entry in entries[first : first + _FILES_AT_A_TIME]]
        for item in found:
            if isinstance(item, os.DirEntry):
                yield from walk(item.path, prefix + item.name, excluded, depth + 1)
            elif item:
                yield item


def _inspect(entry: "os.DirEntry[str]", id: str) -> "File | Unreadable | os.DirEntry[str] | None":
    """A file, a folder to enter, or nothing for a hidden folder, a pipe, a device or half-written output."""
    if entry.name.startswith(".slabwork-unfinished-"):
        return None
    try:
        status = os.stat(entry.path)
    except OSError as error:
        return Unreadable(id, error)
    if stat.S_ISREG(status.st_mode):
        return File(id, status.st_size, entry.path)
    return entry if stat.S_ISDIR(status.st_mode) and not entry.name.startswith(".") else None


def read_bytes(file: File) -> bytes:
    """In three system calls, where `open` makes seven."""
    descriptor = os.open(file.location, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    try:
        data = os.read(descriptor, file.size + 1)
        if len(data) != file.size:  # It has changed since it was listed, or came in parts.
            data += io.FileIO(descriptor, closefd=False).readall()
        return data
    finally:
        os.close(descriptor)
