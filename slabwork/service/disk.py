"""Changes to the disk that outlast a crash."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from slabwork.errors import InputError
from slabwork.formats.output import whole_file


def sync(path: Path) -> None:
    """Waits until a file's content, or a folder's list of names, is on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        sync(folder.parent)


def move(source: Path, target: Path) -> None:
    """In one step. `source` must be on the disk already."""
    make_folder(target.parent)
    source.replace(target)
    sync(target.parent)


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError:
        raise InputError(f"{path} is damaged. Restore it from a backup.") from None


def write_json(path: Path, record: Mapping[str, object]) -> None:
    with whole_file(path) as file:
        file.write(json.dumps(record).encode())
    sync(path.parent)
