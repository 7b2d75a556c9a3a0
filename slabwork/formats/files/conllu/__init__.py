"""CoNLL-U, the format of Universal Dependencies. Each `# newdoc` starts a slab."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from slabwork.formats.expected import Expected
from slabwork.formats.files.conllu.reader import read_documents
from slabwork.formats.files.conllu.writer import document_lines
from slabwork.formats.format import AnySlab, Losses, StreamFormat
from slabwork.formats.plain_text import encoded, lines_of
from slabwork.formats.problems import reading


class Conllu(StreamFormat):
    name = "conllu"
    suffixes = (".conllu", ".conllu.gz")

    def write(self, slabs: Iterator[AnySlab], file: BinaryIO, losses: Losses) -> None:
        for number, slab in enumerate(slabs):
            file.write(encoded("".join(f"{line}\n" for line in document_lines(slab, losses, not number)), losses))

    def read(self, path: Path, expected: Expected) -> Iterator[AnySlab]:
        with reading(path) as place, self.open(path) as file:
            for slab in read_documents(lines_of(file, place), place):
                expected.check_slab(slab)
                yield slab
