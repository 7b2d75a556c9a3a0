"""Finished documents on disk, so that a run that was killed goes on where it stopped.

A folder for each pipeline holds pieces, named by their first place, their length and the digest of their input. So
work is only ever reused for the same stages on the same documents.
"""

import logging
import os
import pickle
import stat
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter
from typing import IO, Any, TypeVar
from uuid import uuid4

from xxhash import xxh3_64_hexdigest

from slabwork.backends.fingerprints import Fingerprint, name_of
from slabwork.dsl import Corpus
from slabwork.dsl.recipe import Placed, Recipe
from slabwork.dsl.running import Report, Step
from slabwork.dsl.source import Parcel
from slabwork.dsl.worker import worker
from slabwork.errors import InputError
from slabwork.slabs import Batch, Slab, SlabOf

S = TypeVar("S", bound=SlabOf[Any, Any])

_PREFIX = "v1-"  # Slabwork's own code is part of each folder's digest, so no version reads another's pieces.
_SECONDS_A_PIECE = 0.5
_GROWTH = 8
_log = logging.getLogger("slabwork")


def checkpointed(documents: Slab[Corpus[S]], folder: str | os.PathLike[str]) -> Slab[Corpus[S]]:
    """The same corpus, whose passes keep their finished documents in a folder that every worker can reach."""
    return SlabOf(documents.content.kept_in(_Checkpoint(Path(folder).absolute())))


@dataclass(frozen=True)
class _Checkpoint:
    root: Path
    pipeline: str = ""
    pieces: Mapping[int, str] = field(default_factory=dict)
    """File names, by first place."""
    classes: Mapping[str, type] = field(default_factory=dict)

    def opened(self, steps: Sequence[Step]) -> "_Checkpoint":
        fingerprint = Fingerprint(steps)
        folder = self.root / f"{_PREFIX}{fingerprint.digest}"
        self.root.mkdir(parents=True, exist_ok=True)
        if not folder.exists() and any(self.root.glob("v*-" + "?" * len(fingerprint.digest))):
            _log.warning(f"The pipeline has changed since the checkpoint in {self.root}, so it starts afresh.")
        folder.mkdir(0o700, exist_ok=True)
        _check_private(folder)
        pieces = {int(path.name.split("-")[0]): path.name for path in folder.glob("*.piece")}
        if pieces:
            _log.info(f"Resuming: {sum(map(_length, pieces.values())):,} documents are in the checkpoint.")
        return _Checkpoint(self.root, folder.name, pieces, fingerprint.classes)

    def work(self, recipe: Recipe, parcel: Parcel, report: Report) -> Iterator[Placed[Any]]:
        """Pieces grow until each takes a while, so that little is lost of slow stages, and fast ones stay fast."""
        done, pace = 0, worker.resources.get(_Pace, _Pace, lambda _: None)
        while done < len(parcel.places):
            if earlier := self.pieces.get(parcel.places[done]):
                end = done + _length(earlier)
            else:
                coming = range(done + 1, min(done + pace.documents, len(parcel.places)))
                end = next((n for n in coming if parcel.places[n] in self.pieces), coming.stop)
            piece = Parcel(parcel.places[done:end], parcel.entries[done:end])
            yield self._piece(recipe, piece, earlier, report, pace)
            done = end

    def _piece(self, recipe: Recipe, piece: Parcel, earlier: str | None, report: Report, pace: "_Pace") -> Placed[Any]:
        started, own, classes = perf_counter(), Report(), dict(self.classes)
        batch, places = recipe.load(piece, own)
        stretch = f"{piece.places[0]}-{len(piece.places)}-{xxh3_64_hexdigest(str(list(piece.places)).encode())}"
        folder, name = self.root / self.pipeline, f"{stretch}-{_digest(batch, places, classes)}.piece"
        placed: Placed[Any]
        if name == earlier and (found := _read(folder / name, classes)):
            placed, own.skipped = found[0], found[1] | own.skipped
        else:
            if earlier and earlier != name and earlier.startswith(stretch) and not pace.told_of_change:
                pace.told_of_change = True
                _log.warning("The input has changed since the checkpoint, so what has changed is done again.")
            placed = recipe.run((batch, places), own)
            if earlier:
                (folder / earlier).unlink(missing_ok=True)
            if not own.failed:  # A failure may not happen again: a missing program can be installed.
                _write(folder / name, (placed, own.skipped), classes)
            pace.note(len(piece.places), perf_counter() - started)
        report.update(own)
        return placed


class _Pace:
    documents = 1
    told_of_change = False

    def note(self, documents: int, seconds: float) -> None:
        fitting = int(documents * _SECONDS_A_PIECE / max(seconds, 1e-6))
        self.documents = max(1, min(fitting, _GROWTH * max(documents, self.documents // _GROWTH)))


def _length(name: str) -> int:
    return int(name.split("-")[1])


def _digest(batch: Batch[Any], places: Sequence[int], classes: dict[str, type]) -> str:
    tables = [table for kind in batch.kinds if (layers := batch.get(kind)) is not None for table in layers.tables]
    columns = [(t.kind, t.bounds, [column.tolist() for column in t.columns.values()]) for t in tables]
    return Fingerprint((list(places), list(batch.ids), list(batch.contents()), columns), classes).digest


def _check_private(folder: Path) -> None:
    status = folder.stat()
    if os.name == "posix" and (status.st_uid != os.getuid() or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)):
        raise InputError(f"Others can write to {folder}, and a checkpoint can run code. Use a folder of your own.")


class _Pickler(pickle.Pickler):
    """The user's classes go by name, to be found again among those of the next run's pipeline."""

    def __init__(self, file: IO[bytes], classes: Mapping[str, type]) -> None:
        super().__init__(file, 5)
        self._classes = classes

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type) and self._classes.get(name_of(value)) is value:
            return _own_class, (name_of(value),)
        return NotImplemented


class _Unpickler(pickle.Unpickler):
    classes: Mapping[str, type]

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return self.classes.__getitem__ if found is _own_class else found


def _own_class(name: str) -> type:
    raise pickle.UnpicklingError(f"{name} can only be read as part of a checkpoint.")


def _write(path: Path, value: object, classes: Mapping[str, type]) -> None:
    draft = path.with_name(f"{uuid4().hex}.draft")
    try:
        with draft.open("wb") as file:
            _Pickler(file, classes).dump(value)
        draft.replace(path)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise InputError(f"These annotations cannot be kept in a checkpoint: {error}.") from error
    finally:
        draft.unlink(missing_ok=True)


def _read(path: Path, classes: Mapping[str, type]) -> Any:
    """Nothing for a piece that a power cut has left short."""
    try:
        with path.open("rb") as file:
            unpickler = _Unpickler(file)
            unpickler.classes = classes
            return unpickler.load()
    except (FileNotFoundError, EOFError, pickle.UnpicklingError):
        return None
