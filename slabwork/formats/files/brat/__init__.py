"""brat's standoff format: a .txt and an .ann for each document."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from slabwork.formats.expected import Expected
from slabwork.formats.files.brat.reader import Reader
from slabwork.formats.files.brat.writer import Writer
from slabwork.formats.format import AnySlab, DocumentFormat, Losses
from slabwork.formats.plain_text import encoded, text_of


class Brat(DocumentFormat):
    name = "brat"
    suffixes = (".ann",)

    def __init__(self) -> None:
        self._writer, self._reader = Writer(), Reader()

    def files(self, slabs: Sequence[AnySlab], stem: str, losses: Losses) -> Mapping[str, bytes]:
        lines = "".join(f"{line}\n" for line in self._writer.lines(slabs[0], losses))
        return {f"{stem}.ann": encoded(lines, losses), f"{stem}.txt": encoded(text_of(slabs[0]), losses)}

    def common_files(self, stem: str | None) -> Mapping[str, bytes]:
        return {f"{stem or 'annotation'}.conf": self._writer.configuration().encode(errors="replace")}

    def read_document(self, path: Path, id: str, expected: Expected) -> Iterator[AnySlab]:
        yield self._reader.read(path, id, expected)
