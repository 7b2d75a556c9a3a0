"""The views of one document as XMI."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from numbers import Integral, Real
from typing import Any

from lxml import etree

from slabwork.formats.annotations import Pointer, View
from slabwork.formats.files.xmi.conventions import ID, INITIAL, VERSION, XMI, Offsets, tag_of, view_of
from slabwork.formats.format import AnySlab, Losses
from slabwork.formats.graph import Graph, Node, tables_of
from slabwork.formats.problems import FormatError
from slabwork.formats.uima import BASE, Feature, TypeSystem
from slabwork.formats.values import encode, to_json
from slabwork.formats.xml import Element, legal, serialized
from slabwork.slabs import Annotation, Span

_NAMED_NUMBERS = {"inf": "Infinity", "-inf": "-Infinity", "nan": "NaN"}
_BITS = {"Byte": 8, "Short": 16, "Integer": 32}
Refer = Callable[[Annotation], int]


def document_xml(slabs: Sequence[AnySlab], system: TypeSystem, losses: Losses) -> bytes:
    document = _Document(slabs, system, losses)
    prefixes = {"xmi": XMI}
    for namespace in dict.fromkeys(str(element.tag)[1:].partition("}")[0] for element in document.root):
        prefix = namespace.removesuffix(".ecore").rpartition("/")[2]
        while prefix in prefixes or prefix.lower().startswith("xml"):
            prefix = f"n{prefix}"
        prefixes[prefix] = namespace
    etree.cleanup_namespaces(document.root, top_nsmap=prefixes)
    views = {view_of(slab).name: {"id": slab.id, "layers": document.layers(slab)} for slab in slabs}
    return serialized(document.root, {"slabwork": VERSION, "id": view_of(slabs[0]).document, "views": views})


class _Document:
    def __init__(self, slabs: Sequence[AnySlab], system: TypeSystem, losses: Losses) -> None:
        self.system, self.losses = system, losses
        self.root = etree.Element(f"{{{XMI}}}XMI", {f"{{{XMI}}}version": "2.0"}, nsmap={"xmi": XMI})
        self.add("uima.cas.NULL", 0)
        self.fresh = count(1).__next__
        self.ids: dict[tuple[str, Node], int] = {}
        self.slabs = {view_of(slab).name: slab for slab in slabs}
        sofas = {name: self.fresh() for name in dict.fromkeys((INITIAL, *self.slabs))}
        members = {name: self.add_annotations(name, slab, sofas[name]) for name, slab in self.slabs.items()}
        for number, (name, id) in enumerate(sofas.items(), 1):
            self.add_sofa(name, id, number)
        for name, ids in members.items():
            etree.SubElement(self.root, tag_of("uima.cas.View"), sofa=str(sofas[name]), members=" ".join(map(str, ids)))

    def layers(self, slab: AnySlab) -> list[str]:
        return [self.system.add_class(kind) for kind in slab.kinds if kind is not View]

    def add(self, type_name: str, id: int) -> Element:
        return etree.SubElement(self.root, tag_of(type_name), {ID: str(id)})

    def add_sofa(self, name: str, id: int, number: int) -> None:
        sofa = self.add("uima.cas.Sofa", id)
        texts: dict[str, str | None] = {"sofaNum": str(number), "sofaID": name}
        if (slab := self.slabs.get(name)) is not None:
            texts |= {"mimeType": view_of(slab).mime_type, "sofaURI": view_of(slab).uri}
            if isinstance(slab.content, bytes):
                self.add("uima.cas.ByteArray", array := self.fresh()).set("elements", slab.content.hex().upper())
                texts["sofaArray"] = str(array)
            elif slab.content is None or isinstance(slab.content, str):
                texts["sofaString"] = slab.content
            else:
                raise FormatError(f"XMI holds text or bytes, but {slab.id!r} holds {type(slab.content).__name__}.")
        sofa.attrib.update({key: legal(text, self.losses) for key, text in texts.items() if text is not None})

    def id(self, view: str, node: Node) -> int:
        return self.ids.get((view, node)) or self.ids.setdefault((view, node), self.fresh())

    def refer(self, view: str, graph: Graph, item: Annotation) -> int:
        if not isinstance(item, Pointer):
            return self.id(view, graph.node(item))
        if item.view not in self.slabs:
            raise FormatError(f"An annotation refers to the view {item.view!r}. Save its slab next to this one.")
        return self.id(item.view, Node(*item.locate(self.slabs[item.view])))

    def add_annotations(self, view: str, slab: AnySlab, sofa: int) -> list[int]:
        graph = Graph({kind: table for kind, table in tables_of(slab).items() if kind is not View})
        offsets, refer, members = Offsets(slab.content), partial(self.refer, view, graph), []
        for node, item in graph.walk():
            name = self.system.add_class(node.kind)
            element = self.add(name, id := self.id(view, node))
            if not node.held:
                members.append(id)
            if isinstance(item, Span):
                begin, end = offsets.to_units(item.begin), offsets.to_units(item.end)
                element.attrib.update({"sofa": str(sofa), "begin": str(begin), "end": str(end)})
            elif BASE in self.system.lineage(name):
                element.set("sofa", str(sofa))
            for field, feature in self.system.features(name).items():
                try:
                    self.set(element, feature, getattr(item, field), refer)
                except (TypeError, OverflowError) as error:
                    self.losses.cannot_hold(f"some of {node.kind.__name__}.{field}", str(error))
        return members

    def set(self, element: Element, feature: Feature, value: Any, refer: Refer) -> None:
        if value is None:
            return
        if feature.json:
            element.set(feature.name, legal(to_json(encode(value, lambda held: {"ref": refer(held)})), self.losses))
        elif not feature.collection:
            element.set(feature.name, self.text(feature, value, refer))
        elif feature.shared:
            element.set(feature.name, str(self.add_collection(feature, value, refer)))
        elif feature.collection[0] == "Byte":
            element.set(feature.name, bytes(memoryview(value)).hex().upper())
        elif not isinstance(value, tuple | list):
            raise TypeError(f"a {type(value).__name__} is not the declared tuple")
        else:
            texts = [self.text(feature, item, refer) for item in value]
            if feature.item != "str" or not texts:
                element.set(feature.name, " ".join(texts))
            else:
                for text in texts:
                    etree.SubElement(element, feature.name).text = text

    def add_collection(self, feature: Feature, value: Any, refer: Refer) -> int:
        item, shape = feature.collection or ("", "")
        if shape == "Array":
            self.set(self.add(feature.range, id := self.fresh()), Feature("elements", feature.range), value, refer)
            return id
        self.add(f"uima.cas.Empty{item}List", id := self.fresh())
        for head in reversed(value):
            link = {"head": self.text(feature, head, refer), "tail": str(id)}
            self.add(f"uima.cas.NonEmpty{item}List", id := self.fresh()).attrib.update(link)
        return id

    def text(self, feature: Feature, value: Any, refer: Refer) -> str:
        match feature.item, value:
            case "@", None | Annotation():
                return str(refer(value)) if value is not None else "0"
            case "str", str():
                return legal(value, self.losses)
            case "bool", bool():
                return str(value).lower()
            case "float", Real():
                return _NAMED_NUMBERS.get(repr(float(value)), repr(float(value)))
            case "int", Integral():
                bits = _BITS.get(feature.range.removeprefix("uima.cas.").removesuffix("Array").removesuffix("List"), 64)
                if not -(2 ** (bits - 1)) <= int(value) < 2 ** (bits - 1):
                    raise OverflowError(f"a number needs more than {bits} bits")
                return str(int(value))
        raise TypeError(f"a {type(value).__name__} is not of the declared type")
