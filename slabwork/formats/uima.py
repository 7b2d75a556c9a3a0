"""UIMA type systems, and how their types and annotation classes stand for each other."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from lxml import etree

from slabwork.formats.descriptions import Class, Description, field_types, identifier, notes_of
from slabwork.formats.hints import classes_within, hints_of
from slabwork.formats.problems import FormatError, reading
from slabwork.formats.xml import Element, local_name, parse, serialized
from slabwork.slabs import Annotation, Span

K = TypeVar("K", bound=Class)
TOP, BASE, SPAN, STRING = "uima.cas.TOP", "uima.cas.AnnotationBase", "uima.tcas.Annotation", "uima.cas.String"
_PLAIN = {
    "String": "str", "Boolean": "bool", "Float": "float", "Double": "float",
    "Byte": "int", "Short": "int", "Integer": "int", "Long": "int",
}  # fmt: skip
_LISTED = ("FS", "String", "Integer", "Float")
_RANGES = {"str": "String", "bool": "Boolean", "float": "Double", "int": "Long", "bytes": "ByteArray"}
_NAMESPACE = "http://uima.apache.org/resourceSpecifier"
_OURS = "Slabwork: "
_SHADOWING = ("begin", "end", "str", "int", "float", "bool", "bytes", "tuple")


class Feature(NamedTuple):
    name: str
    range: str
    element: str = ""
    shared: bool = False
    """Whether an array or a list is an element of its own in XMI."""
    allowed: tuple[str, ...] | None = None
    """The values, where the range is a subtype of String."""
    json: bool = False
    """Whether a String holds a value that UIMA has no type for."""

    @property
    def collection(self) -> tuple[str, str] | None:
        """Such as ("Integer", "Array") or ("FS", "List")."""
        found = re.fullmatch(rf"uima\.cas\.(?:NonEmpty)?(FS|{'|'.join(_PLAIN)})(Array|List)", self.range)
        return (found[1], found[2]) if found else None

    @property
    def item(self) -> str:
        """What the value, or each of a collection's, is: str, int, float, bool, or @ for a reference."""
        if self.allowed is not None:
            return "str"
        plain = self.collection[0] if self.collection else self.range.removeprefix("uima.cas.")
        return _PLAIN.get(plain, "@") if self.range.startswith("uima.cas.") else "@"


class UimaType(NamedTuple):
    name: str
    supertype: str
    features: Mapping[str, Feature]
    """Its own, by the names of their fields."""
    home: tuple[str, str] | None = None
    """The module and the name of the class, for a type that was made from one."""
    doc: str = ""


def _built_in() -> Iterator[UimaType]:
    yield from (UimaType(TOP, "", {}), UimaType(BASE, TOP, {}), UimaType(SPAN, BASE, {}))
    yield UimaType("uima.tcas.DocumentAnnotation", SPAN, {"language": Feature("language", STRING)})
    for item in ("FS", *_PLAIN):
        yield UimaType(f"uima.cas.{item}Array", TOP, {"elements": Feature("elements", f"uima.cas.{item}Array")})
    for item in _LISTED:
        head = Feature("head", TOP if item == "FS" else f"uima.cas.{item}")
        tail = Feature("tail", f"uima.cas.{item}List", shared=True)
        yield UimaType(f"uima.cas.NonEmpty{item}List", TOP, {"head": head, "tail": tail})
        yield UimaType(f"uima.cas.Empty{item}List", TOP, {})


BUILT_IN = {type.name: type for type in _built_in()}


def uima_type(name: str, supertype: str, /, **features: Feature) -> Callable[[K], K]:
    """Ties an annotation class to a UIMA type, and each of its own fields to a feature."""

    def tie(kind: K) -> K:
        kind._notes = _notes(UimaType(name, supertype, features))  # type: ignore[attr-defined]
        return kind

    return tie


def _notes(type: UimaType) -> dict[str, Any]:
    notes = {"uima": type.name, "supertype": type.supertype, "features": type.features}
    return dict(json.loads(json.dumps(notes)))


class TypeSystem:
    def __init__(self) -> None:
        self.types = dict(BUILT_IN)
        self._names: dict[Class, str] = {Annotation: TOP, Span: SPAN}
        self._features: dict[str, dict[str, Feature]] = {}

    def lineage(self, name: str) -> list[str]:
        """From the type up to TOP."""
        names = [name]
        while parent := self.types[names[-1]].supertype:
            if parent in names or parent not in self.types:
                raise FormatError(f"{names[-1]} has the supertype {parent}, which is not defined before it.")
            names.append(parent)
        return names

    def features(self, name: str) -> dict[str, Feature]:
        """With the inherited ones."""
        if name not in self._features:
            types = [self.types[own] for own in reversed(self.lineage(name))]
            self._features[name] = {field: feature for type in types for field, feature in type.features.items()}
        return self._features[name]

    def add_class(self, kind: Class) -> str:
        """Defines the type of a class, with all that it needs, and gives its name."""
        if kind in self._names:
            return self._names[kind]
        notes = notes_of(kind)
        bases = sorted((b for b in kind.__bases__ if issubclass(b, Annotation)), key=lambda b: not issubclass(b, Span))
        if "uima" in notes:
            name = self._names[kind] = notes["uima"]
            features = {field: Feature(*told) for field, told in notes["features"].items()}
            self.types[name] = UimaType(name, notes["supertype"], features)
            for other in (*bases, *classes_within([kind])):
                if issubclass(other, Annotation) and notes_of(other):
                    self.add_class(other)
            for parent in notes.get("above", ()):
                self.types.setdefault(
                    parent[0], UimaType(parent[0], parent[1], {f: Feature(*t) for f, t in parent[2].items()})
                )
            return str(name)
        name = ".".join(_java_name(part) for part in [*kind.__module__.split("."), kind.__name__])
        while name in self._names.values():
            name += "_"
        self._names[kind] = name
        supertype = self.add_class(bases[0])
        own = {
            f: self._feature(kind, f, type) for f, type in field_types(kind).items() if f not in bases[0]._field_names
        }
        self.types[name] = UimaType(name, supertype, own, (kind.__module__, kind.__name__))
        return name

    def _feature(self, kind: Class, field: str, type: str) -> Feature:
        name, item = "sofa_" if field == "sofa" else _java_name(field), type.removesuffix("[]")
        if type == "any":
            return Feature(name, STRING, json=True)
        if item[0] != "@":
            return Feature(name, f"uima.cas.{_RANGES[item]}{'Array' if item != type else ''}")
        hinted = (base for cls in classes_within([hints_of(kind)[field]]) for base in cls.__mro__)
        target = next((cls for cls in hinted if cls.__name__ == item[1:] and issubclass(cls, Annotation)), Annotation)
        range = self.add_class(target)
        return Feature(name, "uima.cas.FSArray", range) if item != type else Feature(name, range)

    @cached_property
    def class_names(self) -> dict[str, str]:
        """The last part of each type's name, with more of it where that would not be unique."""
        shorts = Counter(name.rpartition(".")[2] for name in self.types if name not in (TOP, BASE, SPAN))
        names = {TOP: "Annotation", BASE: "Annotation", SPAN: "Span"}
        taken = dict.fromkeys(("Annotation", "Span", "Pointer", "Feature", "uima_type", "annotations", *_SHADOWING))
        for name in sorted(set(self.types) - set(names)):
            *packages, short = name.split(".")
            telling = [part for part in packages if part != "type"][-1:] if shorts[short] > 1 or short in taken else []
            names[name] = identifier("".join(part[:1].upper() + part[1:] for part in telling) + short, taken)
            taken[names[name]] = None
        return names

    def descriptions(self) -> dict[str, Description]:
        """For `Expected.match`, with the types' names as keys."""
        roots = {TOP: "Annotation", BASE: "Annotation", SPAN: "Span"}
        found = {}
        for name, type in self.types.items():
            if name not in roots:
                lineage = self.lineage(name)
                fields = {"begin": "int", "end": "int"} if SPAN in lineage else {}
                fields |= {field: self._field_type(feature) for field, feature in self.features(name).items()}
                module, short = type.home or (name.rpartition(".")[0], identifier(name.rpartition(".")[2]))
                notes = {} if type.home else _notes(type)
                # A stand-in may get one of the caller's classes as its base, so it carries its own ancestors.
                if notes and (above := [self.types[own][:3] for own in lineage[1:] if own not in roots]):
                    notes["above"] = json.loads(json.dumps(above))
                bases = (roots.get(type.supertype, type.supertype),)
                found[name] = Description(name=short, module=module, bases=bases, fields=fields, notes=notes)
        return found

    def _field_type(self, feature: Feature) -> str:
        if feature.json or feature.range == "uima.cas.ByteArray":
            return "any" if feature.json else "bytes"
        target = (feature.element or TOP) if feature.collection else feature.range
        item = f"@{self.class_names.get(target, 'Annotation')}" if feature.item == "@" else feature.item
        return f"{item}[]" if feature.collection else item

    @staticmethod
    def of(kinds: Iterable[Class]) -> "TypeSystem":
        system = TypeSystem()
        for kind in kinds:
            system.add_class(kind)
        return system

    @staticmethod
    def read(path: Path) -> "TypeSystem":
        system = TypeSystem()
        declared: dict[str, list[tuple[Path, Element]]] = {}
        for source, element in _declarations(path.resolve(), set()):
            declared.setdefault(_text(element, "name"), []).append((source, element))
        strings = {
            name: tuple(value.text or "" for value in found[0][1].iterfind(".//{*}value/{*}string"))
            for name, found in declared.items()
            if _text(found[0][1], "supertypeName") == STRING
        }
        declared = {
            n: found
            for n, found in declared.items()
            if n not in strings and not n.startswith("uima.cas.") and n != SPAN
        }
        for name, found in declared.items():
            system.types.setdefault(name, UimaType(name, _text(found[0][1], "supertypeName"), {}))
        depths = {}
        for name, found in declared.items():
            with reading(found[0][0]) as place:
                place.number = found[0][1].sourceline
                depths[name] = len(system.lineage(name))
        for name in sorted(declared, key=depths.__getitem__):
            for source, element in declared[name]:
                with reading(source) as place:
                    place.number = element.sourceline
                    system._declare(name, element, strings)
        return system

    def _declare(self, name: str, element: Element, strings: Mapping[str, tuple[str, ...]]) -> None:
        known, doc = self.features(name), _text(element, "description")
        own = dict(self.types[name].features)
        ranges = {feature.name: feature.range for feature in known.values()}
        if BASE in (lineage := self.lineage(name)):
            ranges["sofa"] = "uima.cas.Sofa"
        if SPAN in lineage:
            ranges |= dict.fromkeys(("begin", "end"), "uima.cas.Integer")
        for told in element.iterfind("{*}features/{*}featureDescription"):
            feature, range, ours = _text(told, "name"), _text(told, "rangeTypeName"), _remark(told)
            if ranges.get(feature, range) != range:
                raise FormatError(f"{name} declares {feature} as {range}, but it is already {ranges[feature]}.")
            if feature not in ranges:
                field = ours.get("field") or identifier(feature, [*known, *own, *_SHADOWING])
                shared = _text(told, "multipleReferencesAllowed") == "true"
                own[field] = Feature(
                    feature, range, _text(told, "elementType"), shared, strings.get(range), bool(ours.get("json"))
                )
        ours = _remark(element)
        home = (str(ours["module"]), str(ours["class"])) if ours else None
        self.types[name] = self.types[name]._replace(features=own, home=home, doc="" if ours else doc)
        self._features.clear()

    def xml(self) -> bytes:
        root = etree.Element(f"{{{_NAMESPACE}}}typeSystemDescription", nsmap={None: _NAMESPACE})
        listed = _add(root, "types")
        features = [feature for type in self.types.values() for feature in type.features.values()]
        strings = {feature.range: feature.allowed for feature in features if feature.allowed is not None}
        # A range that no annotation has is known only by its name.
        ranges = {name for f in features for name in (f.range, f.element) if name and not name.startswith("uima.cas.")}
        unseen = {name: UimaType(name, STRING if name in strings else TOP, {}) for name in sorted(ranges)}
        for name, type in (unseen | self.types).items():
            if name.startswith("uima.cas.") or type == BUILT_IN.get(name):
                continue
            doc = _OURS + json.dumps({"module": type.home[0], "class": type.home[1]}) if type.home else type.doc
            element = _add(listed, "typeDescription", name=name, description=doc, supertypeName=type.supertype)
            if name in strings:
                values = _add(element, "allowedValues")
                for value in strings[name]:
                    _add(values, "value", string=value)
            parent = _add(element, "features") if type.features else element
            for field, feature in type.features.items():
                doc = _OURS + json.dumps({"field": field, "json": feature.json}) if type.home else ""
                texts = {"name": feature.name, "description": doc, "rangeTypeName": feature.range}
                texts |= {"elementType": feature.element} if feature.element else {}
                texts |= {"multipleReferencesAllowed": "true"} if feature.shared else {}
                _add(parent, "featureDescription", **texts)
        return serialized(root)


def _declarations(path: Path, seen: set[Path]) -> Iterator[tuple[Path, Element]]:
    seen.add(path)
    with reading(path) as place:
        root = parse(path)
        if local_name(root) != "typeSystemDescription":
            raise FormatError(f"This is not a UIMA type system: its root is <{local_name(root)}>.")
        for element in root.iterfind("{*}imports/{*}import"):
            place.number = element.sourceline
            location = element.get("location") or element.attrib["name"].replace(".", "/") + ".xml"
            if not (other := (path.parent / location).resolve()).is_file():
                raise FormatError(
                    f"The import {location} is not a file here. Export the whole type system as one file."
                )
            if other not in seen:
                yield from _declarations(other, seen)
    yield from ((path, element) for element in root.iterfind("{*}types/{*}typeDescription"))


def _text(element: Element, child: str) -> str:
    return (element.findtext(f"{{*}}{child}") or "").strip()


def _remark(element: Element) -> dict[str, Any]:
    doc = _text(element, "description")
    return dict(json.loads(doc.removeprefix(_OURS))) if doc.startswith(_OURS + "{") else {}


def _add(parent: Element, tag: str, /, **texts: str) -> Element:
    element = etree.SubElement(parent, f"{{{_NAMESPACE}}}{tag}")
    for name, text in texts.items():
        etree.SubElement(element, f"{{{_NAMESPACE}}}{name}").text = text
    return element


def _java_name(name: str) -> str:
    """UIMA's names start with a letter."""
    return name if name[:1].isalpha() and name.isidentifier() else "x" + re.sub(r"\W", "_", name)
