"""What a format is. Defining a subclass with a `name` is all that it takes to add one."""

import gzip
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib import import_module
from itertools import chain, islice
from pathlib import Path
from pkgutil import iter_modules
from typing import Any, BinaryIO, ClassVar, TypeAlias, cast

from slabwork.dsl import Shape
from slabwork.formats import files
from slabwork.formats.expected import Expected
from slabwork.formats.output import saved_ids, whole_file, whole_folder, write_together
from slabwork.formats.problems import FormatError
from slabwork.slabs import Annotation, SlabOf

AnySlab: TypeAlias = SlabOf[Any, Any]
_formats: "dict[str, type[Format]]" = {}


class Losses:
    """Where a writer says what it could not write as it was."""

    def __init__(self, format_name: str, allowed: bool) -> None:
        self._format_name, self._allowed = format_name, allowed
        self.left_out: dict[str, str] = {}
        self.changes: Counter[str] = Counter()
        self.documents = 0
        """How many were left out whole."""

    def cannot_hold(self, what: type[Annotation] | str, reason: str) -> None:
        """Raises, unless the caller of `save` accepts losses. Then the writer leaves that part out."""
        if not self._allowed:
            fix = "Choose other layers, accept the loss with lossy=True (--lossy), or use"
            raise self.refusal(what, reason, fix)
        self.left_out.setdefault(what if isinstance(what, str) else what.__name__, reason)

    def refusal(self, what: type[Annotation] | str, reason: str, fix: str = "Use") -> FormatError:
        """The error for what cannot even be left out."""
        name = what if isinstance(what, str) else what.__name__
        return FormatError(f"The {self._format_name} format cannot hold {name}: {reason}. {fix} .jsonl or .parquet.")

    def changed(self, what: str, count: int = 1) -> None:
        """Counts a change that keeps every offset."""
        if count:
            self.changes[what] += count


class Format:
    name: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]]

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            _formats[cls.name] = cls

    def save(self, slabs: Iterator[AnySlab], path: Path, losses: Losses) -> None:
        raise NotImplementedError

    def read(self, path: Path, expected: Expected) -> Iterator[AnySlab]:
        """The slabs of one file. Parse inside `with reading(path) as place`, so that errors name the line."""
        raise FormatError(f"{path}: The {self.name} format is only written, never read.")

    def claims(self, path: Path) -> bool:
        return path.name.lower().endswith(self.suffixes)

    def recognises(self, path: Path) -> bool:
        """Whether a file holds annotations, and is no plain document that has the same suffix."""
        try:
            next(self.read(path, Expected(Shape.of(SlabOf), partial=True)), None)
        except FormatError:
            return False
        return True

    def sources(self, folder: Path) -> list[Path]:
        """The files to read in a folder."""
        found = (path for path in folder.rglob("*") if self.claims(path) and path.is_file())
        return sorted(
            path for path in found if not any(part.startswith(".") for part in path.relative_to(folder).parts)
        )

    def read_folder(self, folder: Path, expected: Expected) -> Iterator[AnySlab]:
        for path in self.sources(folder):
            yield from self.read(path, expected)


class StreamFormat(Format):
    """All the documents in one file, which is compressed if its name ends in .gz."""

    def write(self, slabs: Iterator[AnySlab], file: BinaryIO, losses: Losses) -> None:
        raise NotImplementedError

    def save(self, slabs: Iterator[AnySlab], path: Path, losses: Losses) -> None:
        with whole_file(path) as file:
            if path.suffix.lower() != ".gz":
                return self.write(slabs, file, losses)
            with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
                return self.write(slabs, cast(BinaryIO, packed), losses)

    def open(self, path: Path) -> BinaryIO:
        return cast(BinaryIO, gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb"))


class DocumentFormat(Format):
    """Files for each document. Many documents, or a path without the suffix, make a folder."""

    def documents(self, slabs: Iterator[AnySlab]) -> Iterator[Sequence[AnySlab]]:
        """The slabs that go into each file."""
        return ([slab] for slab in slabs)

    def files(self, slabs: Sequence[AnySlab], stem: str, losses: Losses) -> Mapping[str, bytes]:
        """A document's files by name. The main one is the stem with the first suffix."""
        raise NotImplementedError

    def common_files(self, stem: str | None) -> Mapping[str, bytes]:
        """Those that describe all the documents. `stem` is that of the only document, outside a folder."""
        return {}

    def read_document(self, path: Path, id: str, expected: Expected) -> Iterator[AnySlab]:
        raise NotImplementedError

    def save(self, slabs: Iterator[AnySlab], path: Path, losses: Losses) -> None:
        documents = self.documents(slabs)
        first = list(islice(documents, 2))
        if len(first) == 1 and self.claims(path) and not path.is_dir():
            written = {**self.files(first[0], path.stem, losses), **self.common_files(path.stem)}
            written[path.name] = written.pop(path.stem + self.suffixes[0])
            return write_together(path, written)
        ids: dict[str, str] = {}
        stems: Counter[str] = Counter()
        with whole_folder(path, ids) as folder:
            for document in chain(first, documents):
                stem = _file_stem(document[0].id, stems)
                ids[stem + self.suffixes[0]] = document[0].id
                for name, data in self.files(document, stem, losses).items():
                    (folder / name).write_bytes(data)
            for name, data in self.common_files(None).items():
                (folder / name).write_bytes(data)
        return None

    def read(self, path: Path, expected: Expected) -> Iterator[AnySlab]:
        return self.read_document(path, path.stem, expected)

    def read_folder(self, folder: Path, expected: Expected) -> Iterator[AnySlab]:
        found = {path.relative_to(folder).as_posix(): path for path in self.sources(folder)}
        ids = saved_ids(folder)
        if not expected.partial and (missing := [name for name in ids if name not in found]):
            fix = "If you removed it yourself, read the rest with partial=True (--partial)."
            raise FormatError(f"{folder / missing[0]} was saved in this folder, but is gone. {fix}")
        for name in filter(found.__contains__, {**ids, **found}):
            yield from self.read_document(found[name], ids.get(name, os.path.splitext(name)[0]), expected)


def _file_stem(id: str, used: Counter[str]) -> str:
    """A name that is safe on any disk, whatever the id holds."""
    stem = re.sub(r"[^\w-]+", "_", id.removesuffix(".txt")).encode()[:150].decode(errors="ignore") or "document"
    used[stem.casefold()] += 1
    return stem if used[stem.casefold()] == 1 else f"{stem}~{used[stem.casefold()]}"


def _known(hint: str = "") -> Iterator[Format]:
    """Every format, importing no more than is needed to find the hinted one."""
    yield from (cls() for cls in reversed(list(_formats.values())))
    for module in sorted(iter_modules(files.__path__), key=lambda module: module.name not in hint):
        before = set(_formats)
        import_module(f"{files.__name__}.{module.name}")
        yield from (cls() for name, cls in list(_formats.items()) if name not in before)


def format_for(path: Path, name: str | None = None) -> Format:
    for format in _known(name or "".join(path.suffixes).lower()):
        if format.name == name or (name is None and format.claims(path)):
            return format
    problem = f"There is no format {name!r}." if name else f"The suffix of {path} names no format."
    raise FormatError(f"{problem} Use one of: {_listed(_known())}.")


def format_of_folder(folder: Path) -> Format:
    present = [format for format in _known() if type(format).read is not Format.read and format.sources(folder)]
    if len(present) > 1:
        raise FormatError(f"{folder} holds several formats. Name the one to read: {_listed(present)}.")
    if not present:
        raise FormatError(f"{folder} holds no annotation files. Known are: {_listed(_known())}.")
    return present[0]


def _listed(formats: Iterable[Format]) -> str:
    return ", ".join(sorted(f"{format.name} ({format.suffixes[0]})" for format in formats))
