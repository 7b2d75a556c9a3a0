"""A build's texts by id. With them, a passage needs no file to be parsed again, and outlasts a change to it."""

import sqlite3
import weakref
from collections.abc import Iterable
from pathlib import Path
from threading import Lock

from slabwork.service import disk


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


class Texts:
    """Any thread may use it."""

    def __init__(self, path: Path, *, create: bool = False) -> None:
        self._path, self._lock = path, Lock()
        address = f"{path.as_uri()}?{'mode=rwc' if create else 'mode=ro&immutable=1'}"
        self._database = sqlite3.connect(address, uri=True, check_same_thread=False)
        weakref.finalize(self, self._database.close)
        if create:  # An unfinished build is thrown away whole, so it needs no journal.
            self._database.executescript(
                "PRAGMA journal_mode = OFF; PRAGMA page_size = 16384; CREATE TABLE texts (id BLOB UNIQUE, text BLOB)"
            )

    def add(self, ids: Iterable[str], texts: Iterable[str]) -> None:
        rows = list(zip(map(_bytes, ids), map(_bytes, texts), strict=True))
        with self._lock:
            self._database.executemany("INSERT OR REPLACE INTO texts VALUES (?, ?)", rows)

    def finish(self) -> None:
        self._database.commit()
        disk.sync(self._path)

    def get(self, id: str) -> str | None:
        with self._lock:
            row = self._database.execute("SELECT text FROM texts WHERE id = ?", (_bytes(id),)).fetchone()
        return row[0].decode(errors="surrogatepass") if row else None
