"""Files and folders that appear whole or not at all."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from slabwork.formats.problems import FormatError, check_version, reading

MANIFEST = ".slabwork.json"
_MANIFEST_VERSION = 1


@contextmanager
def _beside(path: Path) -> Iterator[Path]:
    """A free name in the same folder, and so on the same disk. Whatever is left under it is removed."""
    unfinished = path.with_name(f".slabwork-unfinished-{uuid4().hex[:12]}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield unfinished
    except OSError as error:
        if error.filename and not str(error.filename).startswith((str(unfinished), str(path.parent))):
            raise
        raise FormatError(f"{path} cannot be written: {error.strerror or error}.") from error
    finally:
        if unfinished.is_dir():
            shutil.rmtree(unfinished)
        elif os.path.lexists(unfinished):
            unfinished.unlink()


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    if path.exists() and not path.is_file():
        raise FormatError(f"{path} is not a file, so it is left alone. Choose another path.")
    path = path.resolve()
    with _beside(path) as unfinished:
        with unfinished.open("xb") as file:
            if path.exists():
                shutil.copymode(path, unfinished)
            yield file
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)


def write_together(main: Path, files: Mapping[str, bytes]) -> None:
    """Writes a file and its companions. The main one appears last."""
    for name, data in files.items():
        other = main.with_name(name)
        if other.exists() and not main.exists() and not (other.is_file() and other.read_bytes() == data):
            raise FormatError(f"{main} needs {other} beside it, which is some other file. Choose another path.")
    with ExitStack() as stack:
        for name in sorted(files, key=lambda name: name != main.name):
            stack.enter_context(whole_file(main.with_name(name))).write(files[name])


@contextmanager
def whole_folder(path: Path, ids: Mapping[str, str]) -> Iterator[Path]:
    """Replaces only a folder that it wrote itself. `ids` is filled by the caller, with each main file's document."""
    path = path.resolve()
    if path.is_dir() and (strangers := set(os.listdir(path)) - {MANIFEST, *_manifest(path)[0]}):
        raise FormatError(
            f"{path} holds other files, such as {min(strangers)}, so it is left alone. Choose another path."
        )
    if path.exists() and not path.is_dir() and not path.suffix:
        raise FormatError(f"{path} is not a folder, so it is left alone. Choose another path.")
    with _beside(path) as unfinished, _beside(path) as old:
        unfinished.mkdir()
        yield unfinished
        manifest = {"slabwork": _MANIFEST_VERSION, "files": sorted(os.listdir(unfinished)), "ids": ids}
        (unfinished / MANIFEST).write_text(json.dumps(manifest, indent=1))
        try:
            if path.exists():
                path.rename(old)
            unfinished.rename(path)
        finally:
            if old.exists() and not path.exists():
                old.rename(path)


def saved_ids(folder: Path) -> dict[str, str]:
    """The id of each main file, in the order of saving. Empty for a folder from elsewhere."""
    return _manifest(folder)[1]


def _manifest(folder: Path) -> tuple[list[str], dict[str, str]]:
    if not (folder / MANIFEST).exists():
        return [], {}
    with reading(folder / MANIFEST):
        manifest = json.loads((folder / MANIFEST).read_bytes())
        check_version(manifest["slabwork"], _MANIFEST_VERSION)
        return list(manifest["files"]), dict(manifest["ids"])
