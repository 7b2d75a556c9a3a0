"""Files as a corpus."""

import mimetypes
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from slabwork.dsl import Backend, Corpus
from slabwork.dsl.source import Loader
from slabwork.dsl.stage import attempt_each
from slabwork.errors import InputError
from slabwork.slabs import Batch, Slab, SlabOf, Strings
from slabwork.stages.ingest.annotations import Origin
from slabwork.stages.ingest.files import File, Unreadable, many_system_calls, read_bytes, resolve, walk
from slabwork.stages.ingest.rows import ROW_SUFFIXES, Row, rows

LARGEST_FILE = 1 << 30
ROW_TYPE = "text/plain; charset=utf-8"

_Listed = File | Row | Unreadable
PathName = str | os.PathLike[str]


def read(
    *inputs: PathName,
    text_field: str = "text",
    id_field: str = "id",
    exclude: Iterable[PathName] = (),
    backend: Backend | None = None,
) -> Slab[Corpus[Slab[bytes]]]:
    """The documents in files, folders and globs, less the folders in `exclude`. Nothing is read until it is needed.

    A file's id is its path under its input. Each row of a JSON Lines file is a document.
    """
    roots = [root for name in inputs for root in resolve(os.fspath(name))]
    source = _Files(roots, {os.path.realpath(folder) for folder in exclude}, text_field, id_field)
    return SlabOf(Corpus[Slab[bytes]](source, backend))


@dataclass(frozen=True)
class _Files:
    roots: Sequence[tuple[str, str]]
    excluded: set[str]
    text_field: str
    id_field: str

    @property
    def loader(self) -> Loader:
        return _load

    def size(self, entry: _Listed) -> int:
        return entry.size

    def entries(self) -> Iterator[_Listed]:
        taken: set[str] = set()
        for file in self._files():
            is_table = isinstance(file, File) and file.id.lower().endswith(ROW_SUFFIXES)
            for entry in rows(file, self.text_field, self.id_field) if is_table else (file,):  # type: ignore[arg-type]
                if entry.id in taken and not isinstance(entry, Unreadable):
                    entry = _renamed(entry, taken)
                taken.add(entry.id)
                yield entry

    def _files(self) -> Iterator[File | Unreadable]:
        """Each file once, however many inputs name it."""
        seen: set[str] = set()
        for path, id in self.roots:
            real = os.path.realpath(path)
            for file in walk(path, id, self.excluded):
                if len(self.roots) > 1 and isinstance(file, File):
                    if (key := os.path.normpath(f"{real}/{file.location[len(path) :]}")) in seen:
                        continue
                    seen.add(key)
                yield file


def _renamed(entry: File | Row, taken: set[str]) -> _Listed:
    """A later document with the id of an earlier one goes by its location."""
    if entry.location in taken:
        return Unreadable(entry.location, InputError(f"Another document has the id {entry.id!r}."))
    return entry._replace(id=entry.location)


def _load(entries: Sequence[_Listed]) -> tuple[Batch[Slab[bytes]], Mapping[int, Exception]]:
    with many_system_calls:
        contents, errors = attempt_each(_content, entries)
    loaded = [entry for n, entry in enumerate(entries) if n not in errors and not isinstance(entry, Unreadable)]
    types = [ROW_TYPE if isinstance(entry, Row) else media_type(entry.id) for entry in loaded]
    batch = Batch.of_contents(contents, [entry.id for entry in loaded]).add_columns(
        Origin,
        np.arange(len(loaded) + 1),
        location=Strings(np.arange(len(loaded), dtype=np.int32), [entry.location for entry in loaded]),
        media_type=Strings.of(types),
    )
    return batch, errors


def _content(entry: _Listed) -> bytes:
    if isinstance(entry, Unreadable):
        raise entry.error
    if isinstance(entry, Row):
        return entry.data
    if entry.size > LARGEST_FILE:
        raise InputError(f"The file has {entry.size:,} bytes, and the limit is {LARGEST_FILE:,}. Split it.")
    return read_bytes(entry)


def media_type(name: str) -> str:
    """By suffix, from Python's own table, so that every machine agrees."""
    return _media_types().get(name[name.rfind(".") :].lower(), "")


@cache
def _media_types() -> Mapping[str, str]:
    return mimetypes.MimeTypes().types_map[True] | {".md": "text/markdown"}
