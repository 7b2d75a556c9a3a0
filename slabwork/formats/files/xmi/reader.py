"""An XMI file as a slab for each view."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import MISSING, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from slabwork.formats.annotations import Pointer, View
from slabwork.formats.descriptions import Class
from slabwork.formats.expected import Classes, default_of
from slabwork.formats.files.xmi.conventions import ID, INITIAL, VERSION, XMI, Offsets, type_name_of
from slabwork.formats.format import AnySlab
from slabwork.formats.graph import Linker, with_layers
from slabwork.formats.problems import FormatError, Place, check_version, reading
from slabwork.formats.uima import BASE, SPAN, TOP, Feature, TypeSystem
from slabwork.formats.values import assembled, decode
from slabwork.formats.xml import Element, local_name, parse, remark_of
from slabwork.slabs import Annotation, Span
from slabwork.slabs.edits import check_span, length_of

_PARSERS: dict[str, Callable[[str], Any]] = {
    "str": str, "int": int, "float": float, "bool": lambda text: {"true": True, "false": False}[text.lower()],
}  # fmt: skip


class _Reference(NamedTuple):
    id: int


class _Json(NamedTuple):
    data: Any


@dataclass
class _Sofa:
    view: View
    content: Any
    offsets: Offsets
    members: dict[int, None]


@dataclass
class _Structure:
    kind: Class
    fields: dict[str, Any]
    sofa: int | None
    line: int | None

    def references(self) -> Iterator[tuple[str, int]]:
        for field, value in self.fields.items():
            for item in value if type(value) is tuple else (value,):
                if isinstance(item, _Reference):
                    yield field, item.id


def read_views(path: Path, id: str, system: TypeSystem, classes: Classes) -> list[AnySlab]:
    with reading(path) as place:
        root = parse(path)
        if root.tag != f"{{{XMI}}}XMI":
            raise FormatError(f"This is not XMI: its root is <{local_name(root)}>.")
        if remark := remark_of(root):
            check_version(remark["slabwork"], VERSION)
        document = _Document(root, remark["id"] if remark else id, system, classes, place)
        return list(document.slabs(remark["views"] if remark else {}))


class _Document:
    def __init__(self, root: Element, id: str, system: TypeSystem, classes: Classes, place: Place) -> None:
        self.system, self.classes, self.place = system, classes, place
        self.elements: dict[int, Element] = {}
        for element in root.iterchildren("{*}*"):
            place.number = element.sourceline
            if ID not in element.attrib or type_name_of(str(element.tag)) == "uima.cas.Sofa":
                continue
            if self.elements.setdefault(int(element.attrib[ID]), element) is not element:
                raise FormatError(f"Two elements have the id {element.attrib[ID]}.")
        self.elements.pop(0, None)
        self.sofas = self.read_sofas(root, id)
        self.structures: dict[int, _Structure] = {}
        waiting = [member for sofa in self.sofas.values() for member in sofa.members]
        for member in waiting:
            waiting += [] if member in self.structures else [t for _, t in self.structure(member).references()]
        self.pointers = self.make_pointers()
        self.cut = self.circles()

    def element(self, id: int) -> Element:
        if id not in self.elements:
            raise FormatError(f"{id} is referred to, but no element has that id.")
        return self.elements[id]

    def read_sofas(self, root: Element, id: str) -> dict[int, _Sofa]:
        sofas = {}
        found = root.iterchildren("{http:///uima/cas.ecore}Sofa")
        for element in sorted(found, key=lambda element: element.get("sofaID") != INITIAL):
            self.place.number = element.sourceline
            content: Any = element.get("sofaString")
            if array := int(element.get("sofaArray", 0)):
                content = self.collection(
                    Feature("elements", type_name_of(str(self.element(array).tag))), self.element(array)
                )
            view = View(element.attrib["sofaID"], id, element.get("mimeType"), element.get("sofaURI"))
            sofas[int(element.attrib[ID])] = _Sofa(view, content, Offsets(content), {})
        if not sofas:
            raise FormatError("The file has no Sofa, so it holds no document.")
        for element in root.iterchildren("{http:///uima/cas.ecore}View"):
            self.place.number = element.sourceline
            for member in map(int, element.get("members", "").split()):
                self.element(member)
                sofas[int(element.attrib["sofa"])].members[member] = None
        return sofas

    def kind(self, name: str) -> Class:
        if name not in self.system.types:
            raise FormatError(
                f"The type {name} is not known. Put its TypeSystem.xml beside the file, or give --type-system."
            )
        return Span if name == SPAN else Annotation if name in (TOP, BASE) else self.classes[name]

    def structure(self, id: int) -> _Structure:
        element = self.elements[id]
        self.place.number = element.sourceline
        name = type_name_of(str(element.tag))
        kind, features = self.kind(name), self.system.features(name)
        given = {*element.attrib, *map(local_name, element.iterchildren("{*}*"))}
        own = {ID, "sofa", *(("begin", "end") if issubclass(kind, Span) else ())}
        if unknown := given - own - {feature.name for feature in features.values()}:
            raise FormatError(f"The type system gives {name} no feature {min(unknown)}. It may be an older one.")
        sofa: int | None = int(element.get("sofa", 0)) or None
        fields: dict[str, Any] = {}
        if issubclass(kind, Span):
            # Some writers leave the sofa out where there is only one.
            within = self.sofas[(sofa := sofa or next(iter(self.sofas)))]
            fields = {edge: within.offsets.to_points(int(element.get(edge, 0))) for edge in ("begin", "end")}
            check_span(Span(**fields), length_of(within.content))
        for field in kind._field_names:
            if field not in fields:
                value = self.value(features[field], element) if field in features else None
                unset = value is None and not (field in features and self.system.types[name].home)
                fields[field] = default if unset and (default := default_of(kind, field)) is not MISSING else value
        made = self.structures[id] = _Structure(kind, fields, sofa, element.sourceline)
        for _, target in made.references():
            self.element(target)
        return made

    def item(self, feature: Feature, text: str) -> Any:
        try:
            if feature.item == "@":
                return _Reference(int(text)) if int(text) else None
            return _PARSERS[feature.item](text)
        except (ValueError, KeyError):
            raise FormatError(f"{feature.name} is {text!r}, which is no {feature.range}.") from None

    def value(self, feature: Feature, element: Element) -> Any:
        if feature.collection and not feature.shared:
            return self.collection(feature, element)
        text = element.get(feature.name, element.findtext(feature.name) if len(element) else None)
        if text is None:
            return None
        if not feature.collection:
            return _Json(json.loads(text)) if feature.json else self.item(feature, text)
        if not int(text):
            return None
        link, heads = self.element(int(text)), []
        if feature.collection[1] == "Array":
            return self.collection(feature._replace(name="elements"), link)
        while "tail" in link.attrib:
            heads.append(self.item(feature, link.get("head", "" if feature.item == "str" else "0")))
            if len(heads) > len(self.elements):
                raise FormatError(f"The list in {feature.name} never ends.")
            link = self.element(int(link.attrib["tail"]))
        return tuple(heads)

    def collection(self, feature: Feature, element: Element) -> Any:
        text, children = element.get(feature.name), element.findall(feature.name)
        if text is None and not children:
            return None
        if feature.range == "uima.cas.ByteArray":
            return bytes.fromhex(text or "")
        texts = [child.text or "" for child in children] if text is None else text.split()
        return tuple(self.item(feature, item) for item in texts)

    def make_pointers(self) -> dict[int, Pointer]:
        pointers = {}
        for sofa in self.sofas.values():
            seen: Counter[Any] = Counter()
            for member in sofa.members:
                kind, fields = self.structures[member].kind, self.structures[member].fields
                begin, end = (fields["begin"], fields["end"]) if issubclass(kind, Span) else (None, None)
                pointers[member] = assembled(
                    Pointer,
                    {
                        "view": sofa.view.name,
                        "layer": kind.__name__,
                        "begin": begin,
                        "end": end,
                        "number": seen[kind, begin, end],
                    },
                )
                seen[kind, begin, end] += 1
        return pointers

    def circles(self) -> set[tuple[int, str, int]]:
        """The references to cut. Those named `parent` go first, which leaves trees whole."""
        edges = {(id, field, target) for id, own in self.structures.items() for field, target in own.references()}
        cut: set[tuple[int, str, int]] = set()
        if {source for source, _, _ in edges}.isdisjoint(target for _, _, target in edges):
            return cut
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        numbers = {id: number for number, id in enumerate(self.structures)}
        for only in ("parent", None):
            left = list(edges - cut)
            ends = [numbers[source] for source, _, _ in left], [numbers[target] for _, _, target in left]
            matrix = coo_array(([1.0] * len(left), ends), shape=(len(numbers), len(numbers)))
            circle = connected_components(matrix.tocsr(), connection="strong")[1].tolist()
            on_circles = (edge for edge in left if circle[numbers[edge[0]]] == circle[numbers[edge[2]]])
            cut |= {edge for edge in on_circles if edge[2] in self.pointers and only in (None, edge[1])}
        return cut

    def annotation(self, sofa: int, id: int, follow: Callable[[int], Any]) -> Any:
        structure = self.structures.get(id) or self.structure(id)
        self.place.number = structure.line
        if structure.sofa not in (None, sofa) and issubclass(structure.kind, Span):
            raise FormatError("This annotation lies in one view, but only another one lists it or refers to it.")

        def resolved(field: str, value: Any) -> Any:
            if isinstance(value, _Json):
                return decode(value.data, lambda _, target: follow(target), self.classes.expected.value_classes)
            if not isinstance(value, _Reference):
                return tuple(resolved(field, item) for item in value) if type(value) is tuple else value
            elsewhere = value.id in self.pointers and value.id not in self.sofas[sofa].members
            return self.pointers[value.id] if elsewhere or (id, field, value.id) in self.cut else follow(value.id)

        return assembled(structure.kind, {field: resolved(field, value) for field, value in structure.fields.items()})

    def slabs(self, remarks: dict[str, Any]) -> Iterator[AnySlab]:
        expected = self.classes.expected
        for number, sofa in self.sofas.items():
            view = sofa.view
            if remarks and view.name not in remarks and sofa.content is None:
                continue  # UIMA needs an initial view, which the writer added.
            linker = Linker(lambda id, follow, number=number: self.annotation(number, id, follow))  # type: ignore[misc]
            items: list[Annotation] = [linker[member] for member in sofa.members]
            self.place.number = None
            if len(self.sofas) > 1 or view != View(INITIAL, view.document) or View in expected.layers:
                items.append(view)
            id = view.document if view.name == INITIAL else f"{view.document}#{view.name}"
            if remark := remarks.get(view.name):
                id, kinds = remark["id"], [self.kind(name) for name in remark["layers"] if name in self.system.types]
            else:  # XMI does not tell an empty layer from an absent one, so a type that is declared is present.
                kinds = self.classes.declared_layers()
            slab = with_layers(sofa.content, id, items, kinds)
            expected.check_all(slab)
            yield slab
