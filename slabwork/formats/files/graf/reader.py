"""A document's GrAF files as a slab."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from slabwork.formats import annotations as graf
from slabwork.formats.expected import Expected
from slabwork.formats.files.graf.writer import HELD, ID, KINDS, NAMESPACE, OWN
from slabwork.formats.format import AnySlab
from slabwork.formats.graph import Linker, with_layers
from slabwork.formats.plain_text import read_text
from slabwork.formats.problems import FormatError, Place, reading
from slabwork.formats.records import Record, RecordReader
from slabwork.formats.xml import Element, local_name, parse, remark_of
from slabwork.slabs import Annotation, Span
from slabwork.slabs.edits import check_span


def read_document(path: Path, parts: Sequence[Path] | None, id: str, expected: Expected) -> AnySlab:
    """`path` is a header, one annotation file, or the text that `parts` belong to."""
    text_path, files = path, {_file_name(part): part for part in parts or ()}
    if parts is None:
        with reading(path):
            root = _parsed(path)
            if local_name(root) == "documentHeader":
                id = (remark_of(root) or {}).get("id", id)
                files = {item.attrib["f.id"]: _beside(path, item) for item in root.iterfind(".//{*}annotation")}
                named = [_beside(path, item) for item in root.iterfind(".//{*}primaryData")]
                text_path = next(filter(Path.is_file, named), path.with_suffix(".txt"))
            else:
                id, files = path.stem.rpartition("-")[0] or path.stem, {_file_name(path): path}
                text_path = path.with_name(f"{id}.txt")
    document = _Document(read_text(text_path), expected)
    items = document.read(files)
    with reading(path):
        present = [kind for kind in expected.layers if kind in KINDS]
        slab = with_layers(document.text, id, items, [*document.own_layers, *present])
        expected.check_all(slab)
        return slab


def _file_name(path: Path) -> str:
    return path.stem.rpartition("-")[2]


def _parsed(path: Path) -> Element:
    root = parse(path)
    if not str(root.tag).startswith(f"{{{NAMESPACE}}}"):
        raise FormatError(f"This is not GrAF: its root is <{local_name(root)}>. Name the file's format.")
    return root


def _beside(header: Path, element: Element) -> Path:
    """A header may not lead the reader out of its own folder."""
    path = header.parent / element.attrib["loc"]
    if Path(element.attrib["loc"]).is_absolute() or ".." in Path(element.attrib["loc"]).parts:
        raise FormatError(f"{element.attrib['loc']} lies outside the header's folder. Move it there.")
    return path


class _Document:
    def __init__(self, text: str, expected: Expected) -> None:
        self.text, self.expected = text, expected
        self.named = RecordReader(None, expected)
        self.own_layers: list[type[Annotation]] = []
        self.found: dict[str, dict[str, Any]] = {}
        """For each file, its regions, nodes and edges by id."""

    def read(self, files: Mapping[str, Path]) -> list[Annotation]:
        waiting, roots = list(files.items()), {}
        for name, path in waiting:
            with reading(path):
                roots[name] = path, _parsed(path)
            for needed in roots[name][1].iterfind("{*}*/{*}dependencies/{*}dependsOn"):
                other = needed.get("f.id") or needed.get("type") or ""
                source = path.parent / f"{path.stem.rpartition('-')[0]}-{other.removeprefix('f.')}.xml"
                if source.parent == path.parent and source.is_file() and all(source != known for _, known in waiting):
                    waiting.append((other, source))
        items: list[Annotation] = []
        own = roots.pop(OWN) if OWN in roots and remark_of(roots[OWN][1]) else None
        for tag in ("region", "node", "edge", "a"):
            for name, (path, root) in roots.items():
                with reading(path) as place:
                    for element in root.iterfind(f"{{*}}{tag}"):
                        place.number = element.sourceline
                        items += self.generic(tag, element, name)
        if own:
            with reading(own[0]) as place:
                items += self.own(own[1], place)
        return items

    def find(self, id: str, file: str, kinds: Any) -> Any:
        """Ids may repeat between files, so a file's own come first."""
        for found in (self.found.get(file, {}), *self.found.values()):
            if isinstance(found.get(id), kinds):
                return found[id]
        raise FormatError(f"{id!r} is referred to, but nothing of the right kind has that id.")

    def offsets(self, region: Element) -> tuple[int, int]:
        anchors = region.attrib["anchors"].split()
        if len(anchors) != 2 or not all(map(str.isdecimal, anchors)):
            raise FormatError(f"A region of text needs two offsets, not {region.attrib['anchors']!r}.")
        check_span(span := Span(*map(int, anchors)), len(self.text))
        return span.begin, span.end

    def generic(self, tag: str, element: Element, file: str) -> Iterator[Annotation]:
        id, attributes = element.get(ID, ""), element.attrib
        made: Annotation
        if tag == "a":
            yield from self.labelled(element, file)
            return
        if tag == "region":
            made = graf.GrafRegion(*self.offsets(element), id, file)
        elif tag == "node":
            targets = [target for link in element.iterfind("{*}link") for target in link.attrib["targets"].split()]
            made = graf.GrafNode(id, file, tuple(self.find(target, file, graf.GrafRegion) for target in targets))
        else:
            source, target = (self.find(attributes[end], file, graf.GrafNode) for end in ("from", "to"))
            made = graf.GrafEdge(source, target, id, file)
        self.found.setdefault(file, {})[id] = made
        yield made

    def labelled(self, element: Element, file: str) -> Iterator[Annotation]:
        target = self.find(element.attrib["ref"], file, graf.GrafNode | graf.GrafEdge)
        label, features = element.attrib["label"], _features(element)
        space, id = element.get("as", ""), element.get(ID, "")
        if not (regions := getattr(target, "regions", ())):
            yield graf.GrafAnnotation(label, features, target, space, id, file)
            return
        extent = min(region.begin for region in regions), max(region.end for region in regions)
        yield graf.GrafSpan(*extent, label, features, target, space, id, file, regions if len(regions) > 1 else ())
        # A class that the caller named gets the spans with its name as their label.
        for key in self.named.keys:
            if _plain(key) == _plain(label) and issubclass(self.named.classes[key], Span):
                texts = {name.replace("-", "_"): value for name, value in features if isinstance(value, str)}
                yield self.named.annotation(Record(key, extent, texts), lambda _: None)

    def own(self, root: Element, place: Place) -> list[Annotation]:
        reader = RecordReader(remark_of(root), self.expected)
        self.own_layers += reader.layers()
        elements = {element.get(ID): element for element in root}
        records: dict[str, Record] = {}
        for element in root.iterfind("{*}a"):
            place.number = element.sourceline
            label, target = element.attrib["label"], elements[element.attrib["ref"]]
            if local_name(target) == "edge":
                records[target.attrib["from"]].edges.setdefault(label, []).append(target.attrib["to"])
            else:
                offsets = next((self.offsets(elements[link.attrib["targets"]]) for link in target), None)
                texts = dict(_features(element))
                records[target.attrib[ID]] = Record(label, offsets, texts, held=element.get("as") == HELD)

        def make(id: str, follow: Callable[[str], Any]) -> Annotation:
            place.number = elements[id].sourceline
            return reader.annotation(records[id], follow)

        linker = Linker(make)
        return [linker[id] for id, record in records.items() if not record.held]


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name)).casefold()


def _features(parent: Element) -> graf.Features:
    return tuple(
        (f.attrib["name"], _features(f) if f.find("{*}fs") is not None else f.get("value", "".join(f.itertext())))
        for f in parent.iterfind("{*}fs/{*}f")
    )
