"""GrAF (ISO 24612): for each document a header, its text, and files of regions, nodes and edges."""

from collections.abc import Iterator, Mapping, Sequence
from glob import escape
from pathlib import Path

from slabwork.formats.expected import Expected
from slabwork.formats.files.graf.reader import read_document
from slabwork.formats.files.graf.writer import NAMESPACE, document_files
from slabwork.formats.format import AnySlab, DocumentFormat, Losses


class Graf(DocumentFormat):
    name = "graf"
    suffixes = (".hdr", ".graf", ".xml")

    def files(self, slabs: Sequence[AnySlab], stem: str, losses: Losses) -> Mapping[str, bytes]:
        return document_files(slabs[0], stem, losses)

    def sources(self, folder: Path) -> list[Path]:
        """Each header, and each text that has annotation files but no header."""
        found = super().sources(folder)
        headers = {path.with_suffix(""): path for path in found if path.suffix.lower() != ".xml"}
        for path in found:
            text = path.with_name(f"{path.stem.rpartition('-')[0]}.txt")
            if text.with_suffix("") not in headers and text.is_file() and _is_graf(path):
                headers[text.with_suffix("")] = text
        return sorted(headers.values())

    def read_document(self, path: Path, id: str, expected: Expected) -> Iterator[AnySlab]:
        parts = sorted(path.parent.glob(f"{escape(path.stem)}-*.xml")) if path.suffix == ".txt" else None
        yield read_document(path, parts and [p for p in parts if p.stem.rpartition("-")[0] == path.stem], id, expected)


def _is_graf(path: Path) -> bool:
    with path.open("rb") as file:
        return NAMESPACE.encode() in file.read(4096).replace(b"\0", b"")
