"""The data folder: the service's own state, and beside it any models and knowledge bases that commands made."""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from filelock import FileLock, Timeout

from slabwork.errors import InputError
from slabwork.service import disk
from slabwork.service.errors import RefusedError
from slabwork.service.limits import Limits
from slabwork.service.shelf import Shelf
from slabwork.stages.lsa.storage import MANIFEST
from slabwork.stages.sla.knowledge import FORMATS

FORMAT_VERSION = 1
STATE = "slabwork-service"
MODEL, KNOWLEDGE, TEXTS = "model", "knowledge.ttl", "texts.sqlite"
"""What a build's folder may hold."""
_COLLECTION_NAME = re.compile(r"\w([\w .-]{0,58}\w)?")


class Version(NamedTuple):
    """One state of a model or a knowledge base, and so the key of whatever is kept of it in memory."""

    path: Path
    stamp: tuple[int, ...]
    texts: Path | None = None

    @staticmethod
    def of(path: Path, texts: Path | None = None) -> "Version":
        try:
            status = os.stat(path / MANIFEST if path.is_dir() else path)
        except FileNotFoundError:
            raise RefusedError(404, f"{path.name} is gone from the server's disk.") from None
        return Version(path, (status.st_ino, status.st_size, status.st_mtime_ns), texts)


class DataFolder:
    def __init__(self, root: Path, limits: Limits, models: Sequence[Path] = (), bases: Sequence[Path] = ()) -> None:
        self.root, self.limits = root.resolve(), limits
        self._bases = [path.resolve() for path in bases]
        self._models = {Path(os.path.abspath(path)).name: path.resolve() for path in models}
        if len(self._models) < len(models):
            raise InputError("Two models have folders of the same name. Give one of them through a link.")
        state = self.root / STATE
        self._lock = _claim(state)
        self.jobs, self._incoming, self._shelves = state / "jobs", state / "incoming", state / "collections"
        shutil.rmtree(self._incoming, ignore_errors=True)
        for folder in (self.jobs, self._incoming, self._shelves):
            disk.make_folder(folder)
        self.slas = Shelf(state / "slas", limits.files)
        self._own = {path.name: Shelf(path, limits.files) for path in self._shelves.iterdir() if path.is_dir()}
        if taken := self._own.keys() & self._served().keys():
            raise InputError(f"A model and a collection are both called {min(taken)!r}. Rename the model's folder.")

    def close(self) -> None:
        self._lock.release()

    def scratch(self) -> Path:
        """A free name on the same disk. What a crash leaves there is removed at the next start."""
        return self._incoming / uuid4().hex

    @property
    def shelves(self) -> list[Shelf]:
        return [self.slas, *self._own.values()]

    def names(self) -> list[str]:
        return sorted(self._own.keys() | self._served().keys())

    def find(self, name: str) -> Shelf | Path:
        """A collection's uploads, or else the model that is served under its name."""
        if found := self._own.get(name) or self._models.get(name) or self._served().get(name):
            return found
        raise RefusedError(404, f"There is no collection {name!r}.")

    def shelf(self, name: str) -> Shelf:
        if not isinstance(found := self.find(name), Shelf):
            raise RefusedError(409, f"{name!r} is a model that a command made. It can only be read.")
        return found

    def create(self, name: str) -> Shelf:
        """The collection, made if it is new."""
        if name not in self._own and name not in self._served():
            if not _COLLECTION_NAME.fullmatch(name):
                raise RefusedError(400, "A collection's name has up to 60 letters and digits, with ' .-_' between.")
            if len(self._own) >= self.limits.collections:
                raise RefusedError(409, f"There are {self.limits.collections} collections, the limit. Delete one.")
            if (self._shelves / name).exists():
                raise RefusedError(409, f"The server's disk cannot tell {name!r} from another collection's name.")
            self._own[name] = Shelf(self._shelves / name, self.limits.files)
        return self.shelf(name)

    def discard(self, name: str) -> Path:
        """Takes a collection away in one step, and gives the folder that is left to remove."""
        self.shelf(name).discard(bin := self.scratch())
        del self._own[name]
        return bin

    def model(self, name: str) -> Version:
        if isinstance(found := self.find(name), Path):
            return Version.of(found)
        if not found.build:
            raise RefusedError(409, f"{name!r} has no model yet. Build it first.")
        return Version.of(found.build.folder / MODEL, found.build.folder / TEXTS)

    def knowledge(self) -> tuple[Version, ...]:
        """Where two have the same source, the later one counts."""
        beside = [path for path in sorted(self.root.iterdir()) if path.suffix.lower() in FORMATS and path.is_file()]
        served = [Version.of(path) for path in dict.fromkeys([*beside, *self._bases]) if not path.name.startswith("._")]
        if build := self.slas.build:
            served.append(Version.of(build.folder / KNOWLEDGE, build.folder / TEXTS))
        return tuple(served)

    def without_paths(self, message: str) -> str:
        """The library's messages name files in full, which is no business of a client's."""
        folders = {self.root, *(path.parent for path in (*self._models.values(), *self._bases))}
        for folder in sorted((str(folder) for folder in folders if folder.name), key=len, reverse=True):
            message = message.replace(folder + os.sep, "")
        return message

    def _served(self) -> dict[str, Path]:
        beside = (self.root, *self.root.iterdir())
        return {path.name: path for path in beside if os.path.exists(path / MANIFEST)} | self._models


def _claim(state: Path) -> FileLock:
    marker, lock = state / "format.json", FileLock(state / ".lock", timeout=0)
    if not marker.exists() and state.is_dir() and any(not name.startswith(".") for name in os.listdir(state)):
        raise InputError(f"{state} holds files that are not the service's, so it is left alone. Choose another --data.")
    try:
        state.mkdir(0o700, parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"Another server is using {state.parent}. Stop it, or choose another --data.") from None
    except OSError as error:
        raise InputError(f"{state.parent} cannot be the data folder: {error.strerror}.") from None
    if not marker.exists():
        disk.write_json(marker, {"format_version": FORMAT_VERSION})
    if (version := disk.read_json(marker)["format_version"]) > FORMAT_VERSION:
        raise InputError(f"{state} has format {version}, and this Slabwork reads up to {FORMAT_VERSION}. Upgrade it.")
    return lock
