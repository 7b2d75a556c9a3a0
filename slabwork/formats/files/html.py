"""The HTML view as a format, which is written but not read."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from slabwork.formats.format import AnySlab, Losses, StreamFormat
from slabwork.formats.view import PAGE_OPENING, page_parts


class Html(StreamFormat):
    name = "html"
    suffixes = (".html", ".htm")

    def write(self, slabs: Iterator[AnySlab], file: BinaryIO, losses: Losses) -> None:
        file.writelines(part.encode() for part in page_parts(slabs))

    def recognises(self, path: Path) -> bool:
        with self.open(path) as file:
            return file.read(len(PAGE_OPENING)) == PAGE_OPENING.encode()
