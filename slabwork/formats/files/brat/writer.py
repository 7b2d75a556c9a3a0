"""A slab as brat lines.

A span of any other class is a `T` line, with attributes for its fields, and an event if they refer to annotations.
An annotation that only joins two others is a relation.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

from slabwork.formats import annotations as brat
from slabwork.formats.descriptions import Class, field_types
from slabwork.formats.format import AnySlab, Losses
from slabwork.formats.graph import Graph, Node, tables_of
from slabwork.formats.plain_text import text_of
from slabwork.formats.records import RecordWriter
from slabwork.slabs import Annotation, Span
from slabwork.stages.nlp.annotations import Entity

PREFIXES: dict[Class, str] = {
    brat.BratEntity: "T", brat.BratRelation: "R", brat.BratEvent: "E", brat.BratAttribute: "A",
    brat.BratNormalization: "N", brat.BratNote: "#", brat.BratEquivalence: "*",
}  # fmt: skip
HEADER = "# Slabwork's classes: "
LAYER, HELD = "slabwork-layer", "slabwork-held"
"""Attributes: the class of an entity whose type is its label, and the mark of one that is in no layer."""
_LINE = re.compile(r"[^\r\n\x0b\x0c\x1c-\x1e\x85\u2028\u2029]+")


class Writer:
    def __init__(self) -> None:
        self.records = RecordWriter()
        self.used: dict[str, dict[str, dict[str, None]]] = defaultdict(dict)
        """For each section of the configuration, the types, and their roles or values."""

    def lines(self, slab: AnySlab, losses: Losses) -> Iterator[str]:
        return _Document(slab, self, losses).lines()

    def use(self, section: str, label: str, details: Sequence[str] = ()) -> str:
        self.used[section].setdefault(label, {}).update(dict.fromkeys(details))
        return label

    def configuration(self) -> str:
        """Enough for brat to open the files."""
        lines = [HEADER + json.dumps(self.records.header())] if self.records.catalog.descriptions else []
        lines += ["[entities]", *(label for label in self.used["entities"] if label not in self.used["events"])]
        for section, pattern in (("relations", "{}:<ANY>"), ("events", "{}*:<ANY>")):
            lines.append(f"[{section}]")
            lines += [
                f"{label}\t{', '.join(map(pattern.format, roles))}" for label, roles in self.used[section].items()
            ]
            if section == "relations":
                lines += [
                    f"{label}\tArg1:<ANY>, Arg2:<ANY>, <REL-TYPE>:symmetric-transitive" for label in self.used["*"]
                ]
                lines.append("<OVERLAP>\tArg1:<ANY>, Arg2:<ANY>, <OVL-TYPE>:<ANY>")
        lines.append("[attributes]")
        for label, values in self.used["attributes"].items():
            lines.append(f"{label}\tArg:<ANY>" + (f", Value:{'|'.join(filter(None, values))}" if any(values) else ""))
        return "\n".join(lines) + "\n"


def _prefix(kind: Class) -> str | None:
    if kind in PREFIXES:
        return PREFIXES[kind]
    references = [type for type in field_types(kind).values() if type[0] == "@"]
    if issubclass(kind, Span):
        return "E" if references else "T"
    return "R" if len(references) == 2 and not any(type.endswith("[]") for type in references) else None


class _Document:
    def __init__(self, slab: AnySlab, writer: Writer, losses: Losses) -> None:
        self.writer, self.losses, self.text = writer, losses, text_of(slab)
        tables = {}
        for kind, table in tables_of(slab).items():
            if _prefix(kind):
                tables[kind] = table
                if kind not in PREFIXES:
                    writer.records.has_layer(kind)
            elif len(table):
                losses.cannot_hold(kind, "it has only spans, and relations between two annotations")
        self.graph = Graph(tables)
        self.names: dict[Node, str] = {}
        self.counts: Counter[str] = Counter()
        self.wanted = {
            id
            for kind, t in tables.items()
            if kind in PREFIXES and "id" in t.columns
            for id in t.columns["id"].tolist()
        }
        self.taken: set[str] = set()

    def fresh(self, prefix: str) -> str:
        while True:
            self.counts[prefix] += 1
            if (name := f"{prefix}{self.counts[prefix]}") not in self.wanted and name not in self.taken:
                self.taken.add(name)
                return name

    def name(self, node: Node, item: Any) -> str:
        if node not in self.names:
            if not (prefix := _prefix(node.kind)):
                raise self.losses.refusal(node.kind, "it is no span or relation, yet others refer to it")
            own = item.id if node.kind in PREFIXES and prefix != "*" else ""
            if own and own not in self.taken and re.fullmatch(rf"{prefix.replace('A', '[AM]')}[\w-]+", own):
                self.taken.add(own)
                self.names[node] = own
            else:
                self.names[node] = "*" if prefix == "*" else self.fresh(prefix)
        return self.names[node]

    def target(self, item: Annotation) -> str:
        return self.name(self.graph.node(item), item)

    def lines(self) -> Iterator[str]:
        for node, item in self.graph.walk():
            name = self.name(node, item)
            yield from self.brat_lines(name, item) if node.kind in PREFIXES else self.own_lines(name, item)
            if node.held:
                yield self.attribute(HELD, name, "")

    def word(self, text: str) -> str:
        """Types, roles and values hold no white space."""
        written = re.sub(r"\s", "_", text) or "_"
        self.losses.changed("White space in types was replaced by _", written != text)
        return written

    def sentence(self, text: str) -> str:
        written = " ".join(_LINE.findall(text))
        self.losses.changed("Line breaks in notes were replaced by spaces", written != text)
        return written

    def text_bound(self, name: str, label: str, spans: Sequence[Span]) -> str:
        pieces = []
        for span in spans:  # brat breaks a span at each line end.
            found = [match.span() for match in _LINE.finditer(self.text, span.begin, span.end)]
            opening = [] if found and found[0][0] == span.begin else [(span.begin, span.begin)]
            pieces += opening + found
            if pieces[-1][1] != span.end:
                pieces.append((span.end, span.end))
        offsets = ";".join(f"{begin} {end}" for begin, end in pieces)
        quoted = " ".join(self.text[begin:end] for begin, end in pieces)
        return f"{name}\t{self.writer.use('entities', label)} {offsets}\t{quoted}"

    def attribute(self, label: str, target: str, value: str, name: str = "") -> str:
        return f"{name or self.fresh('A')}\t{self.writer.use('attributes', label, [value])} {target} {value}".rstrip(
            " "
        )

    def joined(self, section: str, label: str, pairs: Sequence[tuple[str, str]]) -> str:
        self.writer.use(
            section, label, [role.rstrip("0123456789") if section == "events" else role for role, _ in pairs]
        )
        return "".join(f" {role}:{target}" for role, target in pairs)

    def brat_lines(self, name: str, item: Any) -> Iterator[str]:
        label = self.word(item.label)
        pairs = [
            (self.word(argument.role), self.target(argument.target)) for argument in getattr(item, "arguments", ())
        ]
        match item:
            case brat.BratEntity():
                yield self.text_bound(name, label, item.fragments or [item])
            case brat.BratRelation():
                yield f"{name}\t{label}{self.joined('relations', label, pairs)}"
            case brat.BratEvent():
                yield f"{name}\t{label}:{self.target(item.trigger)}{self.joined('events', label, pairs)}"
            case brat.BratAttribute():
                yield self.attribute(label, self.target(item.target), item.value and self.word(item.value), name)
            case brat.BratNormalization():
                target, reference = self.target(item.target), self.word(item.reference)
                yield f"{name}\t{label} {target} {reference}\t{self.sentence(item.text)}"
            case brat.BratNote():
                yield f"{name}\t{label} {self.target(item.target)}\t{self.sentence(item.text)}"
            case brat.BratEquivalence():
                yield f"*\t{self.writer.use('*', label)} {' '.join(map(self.target, item.members))}"

    def own_lines(self, name: str, item: Annotation) -> Iterator[str]:
        record = self.writer.records.record(item, self.target)
        label, texts = record.key, record.texts
        if isinstance(item, Entity) and re.fullmatch(r"[\w-]+", texts.get("label", "")):
            label, texts[LAYER] = texts.pop("label"), record.key
        pairs = [
            (role if not number else f"{role}-{number + 1}", target)
            for role, targets in record.edges.items()
            for number, target in enumerate(targets)
        ]
        if not isinstance(item, Span):
            yield f"{name}\t{label}{self.joined('relations', label, pairs)}"
        elif name[0] == "E":
            yield self.text_bound(trigger := self.fresh("T"), label, [item])
            yield f"{name}\t{label}:{trigger}{self.joined('events', label, pairs)}"
        else:
            yield self.text_bound(name, label, [item])
        for field, text in texts.items():
            yield self.attribute(field, name, re.sub(r"[\s%|,\x00-\x1f]", lambda found: quote(found[0]), text))
