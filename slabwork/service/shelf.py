"""Uploaded files, and what was last built from them."""

import os
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from threading import Lock

from xxhash import xxh3_64_intdigest

from slabwork.service import disk
from slabwork.service.errors import RefusedError
from slabwork.service.records import Outcome

OUTCOME = "outcome.json"
_FORBIDDEN = re.compile(r"[\x00-\x1f\x7f\\\ud800-\udfff]")
_LONGEST_NAME, _LONGEST_PART, _MOST_PARTS = 1000, 255, 32


def check_file_name(name: str) -> None:
    parts = name.split("/")
    if _FORBIDDEN.search(name) or {"", ".", ".."} & set(parts):
        raise RefusedError(400, f"{name!r} is no file name. Use a relative one, without '..', '\\' or control codes.")
    if any(part.startswith(".") for part in parts[:-1]):
        raise RefusedError(400, f"{name!r} is in a hidden folder, and those are never read.")
    sizes = [len(part.encode()) for part in parts]
    if sum(sizes) > _LONGEST_NAME or max(sizes) > _LONGEST_PART or len(parts) > _MOST_PARTS:
        most = f"{_LONGEST_NAME} bytes in {_MOST_PARTS} parts, each of {_LONGEST_PART} bytes"
        raise RefusedError(400, f"The file's name is too long. The limit is {most}.")


@dataclass(frozen=True)
class Build:
    """A folder that one job wrote. It never changes."""

    folder: Path
    job: str
    revision: int
    outcome: Outcome

    @staticmethod
    def load(folder: Path) -> "Build":
        return Build(folder, **disk.read_json(folder / OUTCOME))


class Shelf:
    """`files/` holds the uploads by their names. Of the folders in `builds/`, the highest number counts."""

    def __init__(self, folder: Path, most_files: int) -> None:
        self.folder, self.files = folder, folder / "files"
        self._most_files = most_files
        self._lock, self._discarded = Lock(), False
        disk.make_folder(self.files)
        self.sizes: dict[str, int] = {}
        self.revision = 0
        """Changes with the files, and is the same after a restart."""
        for parent, _, names in os.walk(self.files):
            prefix = os.path.join(parent, "")[len(os.fspath(self.files)) + 1 :]
            for name in names:
                self._note(prefix + name, 1)
        self.build = Build.load(builds[-1]) if (builds := self._builds()) else None
        self.drop_builds_before(self.build)

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self.sizes)

    def listing(self, offset: int, limit: int) -> list[tuple[str, int]]:
        with self._lock:
            return [(name, self.sizes[name]) for name in self._sorted[offset : offset + limit]]

    @property
    def up_to_date(self) -> bool:
        return self.revision == (self.build.revision if self.build else 0)

    def _note(self, name: str, sign: int) -> None:
        status = os.stat(os.path.join(self.files, name))
        self.revision += sign * xxh3_64_intdigest(ascii((name, status.st_size, status.st_mtime_ns)).encode())
        vars(self).pop("_sorted", None)
        if sign > 0:
            self.sizes[name] = status.st_size
        else:
            del self.sizes[name]

    def put(self, name: str, upload: Path, *, only_new: bool = False) -> bool:
        """Takes a finished upload, and says whether it replaced a file. Once it returns, no crash can lose it."""
        check_file_name(name)
        disk.sync(upload)
        with self._lock:
            if self._discarded:
                raise RefusedError(404, "The collection has been deleted.")
            target, replaced = self.files / name, name in self.sizes
            if replaced and only_new:
                raise RefusedError(412, f"There is a file {name!r} already.")
            if not replaced and (os.path.lexists(target) or any(map(Path.is_file, target.parents))):
                raise RefusedError(409, f"{name!r} clashes with the name of a file or folder that is already there.")
            if not replaced and len(self.sizes) >= self._most_files:
                raise RefusedError(409, f"There are {self._most_files:,} files, the limit. Upload an archive instead.")
            if replaced:
                self._note(name, -1)
            try:
                disk.move(upload, target)
            finally:
                if target.is_file():
                    self._note(name, 1)
        return replaced

    def path(self, name: str) -> Path:
        if name not in self.sizes:
            raise RefusedError(404, f"There is no file {name!r}.")
        return self.files / name

    def remove(self, name: str) -> None:
        with self._lock:
            path = self.path(name)
            self._note(name, -1)
            path.unlink()
            disk.sync(path.parent)
            with suppress(OSError):  # It stops at the first folder that holds something.
                for folder in Path(name).parents[:-1]:
                    (self.files / folder).rmdir()

    def discard(self, bin: Path) -> None:
        """Moves everything away in one step."""
        with self._lock:
            self.folder.rename(bin)
            self._discarded = True
            disk.sync(self.folder.parent)

    def adopt(self, finished: Path) -> None:
        """Makes a job's folder the current build, in one step."""
        number = int(self.build.folder.name) + 1 if self.build else 1
        disk.move(finished, folder := self.folder / "builds" / str(number))
        self.build = Build.load(folder)

    def drop_builds_before(self, build: Build | None) -> None:
        if build and build.folder in (builds := self._builds()):
            for folder in builds[: builds.index(build.folder)]:
                shutil.rmtree(folder, ignore_errors=True)

    def _builds(self) -> list[Path]:
        numbered = (folder for folder in self.folder.glob("builds/*") if folder.name.isdecimal())
        return sorted(numbered, key=lambda folder: int(folder.name))
