"""UIMA XMI, with its type system. Each view of a document is a slab."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from slabwork.formats.expected import Classes, Expected
from slabwork.formats.files.xmi.conventions import INITIAL, view_of
from slabwork.formats.files.xmi.reader import read_views
from slabwork.formats.files.xmi.writer import document_xml
from slabwork.formats.format import AnySlab, DocumentFormat, Losses
from slabwork.formats.uima import TypeSystem


class Xmi(DocumentFormat):
    name = "xmi"
    suffixes = (".xmi",)

    def __init__(self) -> None:
        self._written = TypeSystem()
        self._read: dict[Path | None, tuple[TypeSystem, Classes]] = {}

    def documents(self, slabs: Iterator[AnySlab]) -> Iterator[Sequence[AnySlab]]:
        group: list[AnySlab] = []
        for slab in slabs:
            view, views = view_of(slab), list(map(view_of, group))
            if views and (view.document != views[0].document or view.name in (INITIAL, *(v.name for v in views))):
                yield group
                group = []
            group.append(slab)
        if group:
            yield group

    def files(self, slabs: Sequence[AnySlab], stem: str, losses: Losses) -> Mapping[str, bytes]:
        return {f"{stem}.xmi": document_xml(slabs, self._written, losses)}

    def common_files(self, stem: str | None) -> Mapping[str, bytes]:
        return {f"{stem}.typesystem.xml" if stem else "TypeSystem.xml": self._written.xml()}

    def read_document(self, path: Path, id: str, expected: Expected) -> Iterator[AnySlab]:
        beside = (path.with_name(name) for name in (f"{path.stem}.typesystem.xml", "TypeSystem.xml", "typesystem.xml"))
        source = expected.type_system or next(filter(Path.is_file, beside), None)
        if source not in self._read:
            system = TypeSystem.read(source) if source else TypeSystem.of(expected.with_subtypes())
            self._read[source] = system, expected.match(system.descriptions())
        return iter(read_views(path, id, *self._read[source]))
