"""A slab as GrAF files. An annotation of any other class is a node, with an edge for each reference."""

import re
from collections import Counter, defaultdict
from typing import Any

from lxml import etree

from slabwork.formats import annotations as graf
from slabwork.formats.format import AnySlab, Losses
from slabwork.formats.graph import Graph, Node, tables_of
from slabwork.formats.plain_text import encoded, text_of
from slabwork.formats.records import RecordWriter
from slabwork.formats.xml import Element, legal, serialized
from slabwork.slabs import Annotation

NAMESPACE = "http://www.xces.org/ns/GrAF/1.0/"
ID = "{http://www.w3.org/XML/1998/namespace}id"
OWN, HELD = "slabwork", "slabwork-held"
"""The file and annotation space of other classes, and the space of those that are in no layer."""
KINDS = (graf.GrafRegion, graf.GrafNode, graf.GrafEdge, graf.GrafSpan, graf.GrafAnnotation)


def document_files(slab: AnySlab, stem: str, losses: Losses) -> dict[str, bytes]:
    document = _Document(slab, losses)
    header = etree.Element(
        f"{{{NAMESPACE}}}documentHeader", nsmap={None: NAMESPACE}, version="1.0.0", creator="Slabwork"
    )
    header.set("docId", legal(slab.id, losses))
    _child(_child(_child(header, "fileDesc"), "titleStmt"), "title").text = header.get("docId")
    profile = _child(header, "profileDesc")
    _child(profile, "primaryData", {"f.id": "text", "loc": f"{stem}.txt"})
    listed = _child(profile, "annotations")
    files = {f"{stem}.txt": encoded(text_of(slab), losses)}
    for name, root in document.roots.items():
        location = f"{stem}-{re.sub(r'[^A-Za-z0-9]', '_', name)}"
        while f"{location}.xml" in files:
            location += "_"
        _child(listed, "annotation", {"f.id": name, "loc": f"{location}.xml", "loctype": "relative"})
        document.add_header(name)
        files[f"{location}.xml"] = serialized(root, document.records.header() if name == OWN else None)
    return {f"{stem}.hdr": serialized(header, {"id": slab.id}), **files}


def _child(parent: Element, name: str, attributes: dict[str, str] | None = None) -> Element:
    return etree.SubElement(parent, f"{{{NAMESPACE}}}{name}", attributes or {})


class _Document:
    def __init__(self, slab: AnySlab, losses: Losses) -> None:
        self.losses, self.records = losses, RecordWriter()
        self.roots: dict[str, Element] = {}
        self.depends: dict[str, dict[str, None]] = defaultdict(dict)
        self.graph = Graph(tables_of(slab))
        self.numbers: dict[Node, int] = {}
        for kind in slab.kinds:
            if kind not in KINDS:
                self.records.has_layer(kind)
                self.root(OWN)
        for node, item in self.graph.walk():
            if node.kind in KINDS:
                self.add_graf(item)
            else:
                self.add_own(node, item)

    def root(self, name: str) -> Element:
        if name not in self.roots:
            self.roots[name] = etree.Element(f"{{{NAMESPACE}}}graph", nsmap={None: NAMESPACE})
        return self.roots[name]

    def name(self, item: Any, file: str = OWN) -> str:
        node = self.graph.node(item)
        if node.kind not in KINDS:
            return f"n{self.numbers.setdefault(node, len(self.numbers))}"
        if file == OWN:
            raise self.losses.refusal(f"references to {node.kind.__name__}", "only its own kinds can refer to it")
        if item.file != file:
            self.depends[file][item.file] = None
        return str(item.id)

    def add_graf(self, item: Any) -> None:
        root, id = self.root(item.file), {ID: item.id} if item.id else {}
        if isinstance(item, graf.GrafRegion):
            _child(root, "region", {**id, "anchors": f"{item.begin} {item.end}"})
        elif isinstance(item, graf.GrafNode):
            node = _child(root, "node", id)
            if item.regions:
                _child(node, "link", {"targets": " ".join(self.name(region, item.file) for region in item.regions)})
        elif isinstance(item, graf.GrafEdge):
            _child(
                root, "edge", {**id, "from": self.name(item.source, item.file), "to": self.name(item.target, item.file)}
            )
        else:
            self.add_label(root, item.label, self.name(item.target, item.file), item.space, item.features, id)

    def add_own(self, node: Node, item: Annotation) -> None:
        root, record = self.root(OWN), self.records.record(item, self.name)
        name = f"n{self.numbers.setdefault(node, len(self.numbers))}"
        if record.offsets:
            _child(root, "region", {ID: f"r{name}", "anchors": f"{record.offsets[0]} {record.offsets[1]}"})
        element = _child(root, "node", {ID: name})
        if record.offsets:
            _child(element, "link", {"targets": f"r{name}"})
        self.add_label(root, record.key, name, HELD if node.held else OWN, tuple(record.texts.items()), {})
        edges = [(field, target) for field, targets in record.edges.items() for target in targets]
        for number, (field, target) in enumerate(edges):
            _child(root, "edge", {ID: f"e{number}{name}", "from": name, "to": target})
            self.add_label(root, field, f"e{number}{name}", OWN, (), {})

    def add_label(
        self, root: Element, label: str, target: str, space: str, features: graf.Features, id: dict[str, str]
    ) -> None:
        element = _child(
            root, "a", {**id, "label": legal(label, self.losses), "ref": target, **({"as": space} if space else {})}
        )
        if features:
            self.add_features(element, features)

    def add_features(self, parent: Element, features: graf.Features) -> None:
        structure = _child(parent, "fs")
        for name, value in features:
            feature = _child(structure, "f", {"name": legal(name, self.losses)})
            if isinstance(value, str):
                feature.set("value", legal(value, self.losses))
            else:
                self.add_features(feature, value)

    def add_header(self, name: str) -> None:
        root = self.roots[name]
        labelled = root.findall("{*}a")
        root.insert(0, header := _child(root, "graphHeader"))
        labels = _child(header, "labelsDecl")
        for label, count in Counter(element.attrib["label"] for element in labelled).items():
            _child(labels, "labelUsage", {"label": label, "occurs": str(count)})
        if self.depends[name]:
            dependencies = _child(header, "dependencies")
            for other in self.depends[name]:
                _child(dependencies, "dependsOn", {"f.id": other})
        if used := dict.fromkeys(filter(None, (element.get("as") for element in labelled))):
            spaces = _child(header, "annotationSpaces")
            for space in used:
                _child(spaces, "annotationSpace", {"as.id": space})
