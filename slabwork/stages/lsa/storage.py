"""A model's folder: a manifest, and arrays in files that are named by their checksums.

Saving adds the new files, replaces the manifest in one step, and only then removes the old files. So the folder
holds a whole model at every moment, for readers and after a crash.
"""

import json
import mmap
import os
import re
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64

from slabwork.errors import ModelError

FORMAT_VERSION = 1
MANIFEST = "slabwork-lsa.json"
_LOCK = ".slabwork-lock"
_DATA_FILE = re.compile(r"[a-z_]+-([0-9a-f]{16})\.npy")
_UNFINISHED = ".slabwork-unfinished-"
_LONGEST_HEADER = 256


def check_destination(folder: Path) -> None:
    """Refuses a path where saving would replace, or mix with, something that is not a model."""
    if folder.is_dir():
        names = os.listdir(folder)
        if MANIFEST not in names and not all(name == _LOCK or _is_ours(name) for name in names):
            raise ModelError(f"{folder} is a folder that holds no model, so it is left alone. Choose another path.")
    elif blocker := next((p for p in (folder, *folder.parents) if os.path.lexists(p) and not p.is_dir()), None):
        raise ModelError(f"{blocker} is not a folder, so it is left alone. Choose another path.")


def write(folder: Path, header: Mapping[str, Any], parts: Mapping[str, NDArray[Any]]) -> None:
    """Saves the arrays side by side, since most of the time goes in waiting for the disk."""
    check_destination(folder)
    created = not folder.exists()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder):
            before = set(os.listdir(folder))
            try:
                with ThreadPoolExecutor(4) as threads:
                    written = threads.map(partial(_write_part, folder), parts, parts.values())
                    files = dict(zip(parts, written, strict=True))
                manifest = {"format_version": FORMAT_VERSION, **header, "files": files}
                _write_file(
                    folder / MANIFEST, [json.dumps({**manifest, "checksum": _checksum(manifest)}, indent=1).encode()]
                )
            finally:
                _sweep(folder, before)
    except OSError as error:
        raise ModelError(f"The model could not be saved to {folder}: {error.strerror or error}.") from error
    finally:
        if created and not (folder / MANIFEST).exists():
            with suppress(OSError):
                (folder / _LOCK).unlink(missing_ok=True)
                folder.rmdir()


def locked(folder: Path) -> AbstractContextManager[object]:
    """Keeps other writers out, until the block or the process ends. The thread that holds it may take it again."""
    from filelock import FileLock

    return FileLock(folder.resolve() / _LOCK, is_singleton=True)


def read(folder: Path) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """The header, and the arrays, memory-mapped."""
    manifest = read_manifest(folder)
    while True:
        try:
            return manifest, {name: _read_part(folder / file) for name, file in manifest["files"].items()}
        except FileNotFoundError as error:
            if (newer := read_manifest(folder)) == manifest and not os.path.exists(error.filename):
                raise damaged(folder, f"{Path(error.filename).name} is missing") from None
            manifest = newer  # A save went through while we were reading.
        except ValueError as error:
            raise damaged(folder, str(error)) from None


def damaged(folder: Path, cause: str) -> ModelError:
    return ModelError(f"The model at {folder} is damaged: {cause}. Build it again.")


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest: dict[str, Any] = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format_version"] > FORMAT_VERSION:
            found = f"{folder} has format version {manifest['format_version']}"
            raise ModelError(f"{found}, and this Slabwork reads up to {FORMAT_VERSION}. Upgrade Slabwork.")
        if manifest.pop("checksum") != _checksum(manifest):
            raise damaged(folder, f"{MANIFEST} has been changed")
    except (FileNotFoundError, NotADirectoryError):
        cause = f"it has no {MANIFEST}" if folder.is_dir() else "there is no such folder"
        raise ModelError(f"There is no model at {folder}: {cause}.") from None
    except (ValueError, KeyError, TypeError):
        raise damaged(folder, f"{MANIFEST} cannot be read") from None
    return manifest


def _read_part(path: Path) -> NDArray[Any]:
    if not (match := _DATA_FILE.fullmatch(path.name)):
        raise ValueError(f"{path.name} is not one of a model's files")
    with path.open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if os.fstat(file.fileno()).st_size else b""
    if xxh3_64(data).hexdigest() != match[1]:
        raise ValueError(f"{path.name} does not match its checksum")
    return _array_in(data)


def _array_in(data: mmap.mmap | bytes) -> NDArray[Any]:
    header = BytesIO(data[:_LONGEST_HEADER])
    np.lib.format.read_magic(header)
    shape, _, kind = np.lib.format.read_array_header_1_0(header)
    return np.frombuffer(data, kind, offset=header.tell()).reshape(shape)


def _write_part(folder: Path, name: str, value: NDArray[Any]) -> str:
    array, header = np.ascontiguousarray(value), BytesIO()
    np.lib.format.write_array_header_1_0(header, np.lib.format.header_data_from_array_1_0(array))
    pieces: list[Any] = [header.getvalue(), array.reshape(-1).view(np.uint8).data]
    checksum = xxh3_64()
    for piece in pieces:
        checksum.update(piece)
    _write_file(folder / (file := f"{name}-{checksum.hexdigest()}.npy"), pieces)
    return file


def _write_file(path: Path, pieces: Iterable[Any]) -> None:
    with (unfinished := path.with_name(_UNFINISHED + path.name)).open("wb") as file:
        file.writelines(pieces)
        file.flush()
        os.fsync(file.fileno())
    unfinished.replace(path)


def _sweep(folder: Path, before: set[str]) -> None:
    """Removes our files that the manifest, old or new, does not name. Without one, only those of this save go."""
    try:
        kept = set(read_manifest(folder)["files"].values())
    except ModelError:
        kept = before
    for name in set(filter(_is_ours, os.listdir(folder))) - kept:
        with suppress(OSError):
            (folder / name).unlink()


def _is_ours(name: str) -> bool:
    return name.startswith(_UNFINISHED) or bool(_DATA_FILE.fullmatch(name))


def _checksum(manifest: Mapping[str, Any]) -> str:
    return xxh3_64(json.dumps(manifest, sort_keys=True).encode()).hexdigest()
