"""Files as a corpus."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from slabwork.dsl import Backend, Corpus
from slabwork.dsl.source import Loader
from slabwork.dsl.stage import attempt_each
from slabwork.errors import InputError, NoTextError
from slabwork.slabs import Batch, Slab, SlabOf, Strings
from slabwork.slabs.arrays import bounds_of
from slabwork.stages.ingest import limits
from slabwork.stages.ingest.annotations import Metadata, Origin
from slabwork.stages.ingest.files import File, Unreadable, many_system_calls, read_bytes, resolve, walk
from slabwork.stages.ingest.media import is_binary, media_type, suffixes_of
from slabwork.stages.ingest.rows import Fields
from slabwork.stages.ingest.unpacking import CONTAINERS, Unpacked, unpack

_Listed = File | Unpacked | Unreadable
_CONTAINER_SUFFIXES = suffixes_of(CONTAINERS)
PathName = str | os.PathLike[str]


def read(
    *inputs: PathName,
    text_field: str = "text",
    id_field: str = "id",
    exclude: Iterable[PathName] = (),
    backend: Backend | None = None,
) -> Slab[Corpus[Slab[bytes]]]:
    """The documents in files, folders, globs and archives, less what `exclude` names. They are read when needed.

    A file's id is its path under its input. Each row of a JSON Lines, CSV or Parquet file is a document.
    """
    names = [os.fspath(name) for name in inputs]
    roots = [(path, id, path == name) for name in names for path, id in resolve(name)]
    source = _Files(roots, {os.path.realpath(folder) for folder in exclude}, Fields(text_field, id_field))
    return SlabOf(Corpus[Slab[bytes]](source, backend))


def reread(locations: Sequence[str], *, text_field: str = "text", id_field: str = "id") -> list[Slab[bytes] | None]:
    """The documents at these `Origin` locations, or None for one that is gone or unreadable."""
    by_file = defaultdict[str, set[str]](set)
    for location in locations:
        by_file[file_of(location)].add(location)
    found: list[File | Unpacked] = []
    for path, wanted in by_file.items():
        if not path:
            continue
        file = File(os.path.basename(path), os.path.getsize(path), path)
        is_container = path.lower().endswith(_CONTAINER_SUFFIXES)
        for entry in (
            unpack(file, Fields(text_field, id_field), is_input=False, wanted=set(wanted)) if is_container else [file]
        ):
            if not isinstance(entry, Unreadable) and entry.location in wanted:
                found.append(entry)
                wanted.remove(entry.location)
            if not wanted:
                break
    batch, errors = _load(found)
    slabs = dict(zip((entry.location for n, entry in enumerate(found) if n not in errors), batch, strict=True))
    return [slabs.get(location) for location in locations]


def text_field_of(corpus: object) -> str:
    """The field of rows that a corpus was read from."""
    source = corpus.source if isinstance(corpus, Corpus) else None
    return source.fields.text if isinstance(source, _Files) else "text"


def file_of(location: str) -> str:
    """The start of a location that is a file, or nothing."""
    while location and not os.path.isfile(location):
        location = location[: max(location.rfind("/"), location.rfind(":"), 0)]
    return location


@dataclass(frozen=True)
class _Files:
    roots: Sequence[tuple[str, str, bool]]
    """Each path, its id, and whether the user named it and not a pattern."""
    excluded: set[str]
    fields: Fields

    @property
    def loader(self) -> Loader:
        return _load

    def size(self, entry: _Listed) -> int:
        return entry.size

    def entries(self) -> Iterator[_Listed]:
        taken: set[str] = set()
        named = {path for path, _, is_named in self.roots if is_named}
        has_renamed = False
        for file in self._files():
            entries: Iterable[_Listed] = (file,)
            if file.id.lower().endswith(_CONTAINER_SUFFIXES) and isinstance(file, File):
                entries = unpack(file, self.fields, is_input=file.location in named)
            for entry in entries:
                if entry.id in taken and not isinstance(entry, Unreadable):
                    entry, has_renamed = _renamed(entry, taken, quietly=has_renamed), True
                taken.add(entry.id)
                yield entry

    def _files(self) -> Iterator[File | Unreadable]:
        """Each file once, however many inputs name it."""
        seen: set[str] = set()
        for path, id, _ in self.roots:
            real = os.path.realpath(path)
            for file in walk(path, id, set(self.excluded)):
                if len(self.roots) > 1 and isinstance(file, File):
                    if (key := os.path.normpath(f"{real}/{file.location[len(path) :]}")) in seen:
                        continue
                    seen.add(key)
                yield file


def _renamed(entry: File | Unpacked, taken: set[str], *, quietly: bool) -> _Listed:
    """A later document with the id of an earlier one goes by its location."""
    id = entry.location if entry.location not in taken else os.path.abspath(entry.location)
    if id in taken:
        return Unreadable(entry.location, InputError(f"Another document has the id {entry.id!r}."))
    if not quietly:
        message = "Documents share the id %r. Each later one with a taken id goes by its location, such as %r."
        logging.getLogger("slabwork").warning(message, entry.id, id)
    return entry._replace(id=id)


def _load(entries: Sequence[_Listed]) -> tuple[Batch[Slab[bytes]], Mapping[int, Exception]]:
    with many_system_calls:
        contents, errors = attempt_each(_content, entries)
    loaded = [entry for n, entry in enumerate(entries) if n not in errors and not isinstance(entry, Unreadable)]
    types = [entry.media_type if isinstance(entry, Unpacked) else media_type(entry.id) for entry in loaded]
    batch = Batch.of_contents(contents, [entry.id for entry in loaded]).add_columns(
        Origin,
        np.arange(len(loaded) + 1),
        location=Strings(np.arange(len(loaded), dtype=np.int32), [entry.location for entry in loaded]),
        media_type=Strings.of(types),
    )
    if Unpacked in set(map(type, loaded)):
        facts = [entry.metadata if isinstance(entry, Unpacked) else () for entry in loaded]
        names, values = (Strings.of([fact[side] for own in facts for fact in own]) for side in (0, 1))
        batch = batch.add_columns(Metadata, bounds_of(list(map(len, facts))), name=names, value=values)
    return batch, errors


def _content(entry: _Listed) -> bytes:
    if isinstance(entry, Unreadable):
        raise entry.error
    if isinstance(entry, Unpacked):
        return entry.data
    if entry.size > limits.LARGEST_FILE:
        if not media_type(entry.id):  # A video or a disk image is skipped, whatever its size.
            with open(entry.location, "rb") as file:
                if is_binary(file.read(1 << 14)):
                    raise NoTextError("It is a binary file.")
        limits.check(entry.size, limits.LARGEST_FILE, "bytes")
    return read_bytes(entry)
