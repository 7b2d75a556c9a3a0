"""An .ann file and its text as a slab."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from slabwork.formats import annotations as brat
from slabwork.formats.descriptions import Class
from slabwork.formats.expected import Expected
from slabwork.formats.files.brat.writer import HEADER, HELD, LAYER, PREFIXES
from slabwork.formats.format import AnySlab
from slabwork.formats.graph import Linker, with_layers
from slabwork.formats.plain_text import lines_of, read_text
from slabwork.formats.problems import FormatError, Place, reading
from slabwork.formats.records import Record, RecordReader
from slabwork.slabs import Annotation, Span
from slabwork.stages.nlp.annotations import Entity

_SHAPES = {
    "T": r"\S+ \d+ \d+( ?; ?\d+ \d+)*",
    "R": r"\S+( \S+:\S+){0,2}",
    "E": r"\S+:\S+( \S+:\S+)*",
    "A": r"\S+ \S+( .+)?",
    "M": r"\S+ \S+( .+)?",
    "N": r"\S+ \S+ \S+",
    "#": r"\S+ \S+",
    "*": r"\S+( \S+)+",
}


@dataclass
class _Line:
    id: str
    label: str
    words: list[str]
    text: str
    number: int

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return [(role, target) for role, _, target in (word.rpartition(":") for word in self.words)]

    @property
    def pieces(self) -> list[Span]:
        return [Span(*map(int, piece.split())) for piece in " ".join(self.words).split(";")]


class Reader:
    def __init__(self) -> None:
        self._records: dict[Path, RecordReader] = {}
        self._labels: dict[Path, set[str]] = {}

    def read(self, path: Path, id: str, expected: Expected) -> AnySlab:
        records = self._records_for(path, expected)
        with reading(path) as place:
            lines = _parse(path, place)
            document = _Document(lines, _text_of(path, lines, place), records, place)
            items = document.annotations()
            place.number = None
            present = [kind for kind in expected.layers if self._may_be_empty(kind, path, records, items)]
            slab = with_layers(document.text, id, items, [*records.layers(), *present])
            expected.check_all(slab)
            return slab

    def _records_for(self, path: Path, expected: Expected) -> RecordReader:
        source = own if (own := path.with_suffix(".conf")).exists() else path.with_name("annotation.conf")
        if source not in self._records:
            with reading(source):
                first = read_text(source).partition("\n")[0] if source.exists() else ""
                header = json.loads(first.removeprefix(HEADER)) if first.startswith(HEADER) else None
                self._records[source] = RecordReader(header, expected)
        return self._records[source]

    def _may_be_empty(self, kind: Class, path: Path, records: RecordReader, items: list[Annotation]) -> bool:
        """One document may lack a type that its collection uses."""
        if any(issubclass(own, kind) for own in PREFIXES):
            return not records.ours or kind in PREFIXES
        if records.ours or any(isinstance(item, kind) for item in items):
            return False
        if path.parent not in self._labels:
            found = self._labels[path.parent] = set()
            for other in [*path.parent.glob("*.ann"), *path.parent.glob("*.conf")]:
                found.update(re.findall(r"(?m)^(?:[TRE]\S*\t|[ \t]*)([\w-]+)", other.read_text("utf-8", "replace")))
        return kind.__name__ in self._labels[path.parent]


def _parse(path: Path, place: Place) -> dict[str, _Line]:
    lines: dict[str, _Line] = {}
    with path.open("rb") as file:
        for text in filter(str.strip, lines_of(file, place)):
            id, body, rest = (*text.split("\t", 2), "", "")[:3]
            words = body.split()
            if not re.fullmatch(_SHAPES.get(id[:1], "(?!)"), " ".join(words)) or (
                id[0] == "T" and text.count("\t") < 2 and words[-1] != words[-2]
            ):
                raise FormatError(f"This is not a whole brat line, with tabs between its parts: {text[:80]!r}.")
            if id in lines:
                raise FormatError(f"{id} was already given on line {lines[id].number}.")
            if id[0] == "E":
                label, _, trigger = words[0].rpartition(":")
                words[:1] = [label, f":{trigger}"]
            lines[f"* {place.number}" if id == "*" else id] = _Line(
                id, words[0], words[1:], rest.rstrip(" \t"), place.number or 0
            )
    return lines


def _text_of(path: Path, lines: dict[str, _Line], place: Place) -> str:
    """Each `T` line quotes its text, which shows whether the .txt got a BOM or CRLF after it was annotated."""
    exact = read_text(path.with_suffix(".txt"))
    bound = [(line, line.pieces) for line in lines.values() if line.id[0] == "T"]

    def first_wrong(text: str) -> tuple[_Line, str] | None:
        for line, pieces in bound:
            found = " ".join(text[piece.begin : piece.end] for piece in pieces)
            if found.split() != line.text.split() or not all(p.begin <= p.end <= len(text) for p in pieces):
                return line, found
        return None

    bare = exact.removeprefix("\ufeff")
    if (wrong := first_wrong(exact)) is None:
        return exact
    for text in (bare, bare.replace("\r\n", "\n")):
        if first_wrong(text) is None:
            return text
    place.number = wrong[0].number
    raise FormatError(f"{wrong[0].id} quotes {wrong[0].text!r}, but at its offsets the text has {wrong[1]!r}.")


class _Document:
    def __init__(self, lines: dict[str, _Line], text: str, records: RecordReader, place: Place) -> None:
        self.lines, self.text, self.reader, self.place = lines, text, records, place
        self.records: dict[str, Record] = {}
        self.absorbed: set[str] = set()
        """Lines that are part of another's annotation."""
        self.held: set[str] = set()
        self.find_records()

    def find_records(self) -> None:
        attributes = {key: line for key, line in self.lines.items() if key[0] in "AM"}
        layers = {line.words[0]: line.words[-1] for line in attributes.values() if line.label == LAYER}
        for key, line in self.lines.items():
            self.place.number = line.number
            name = layers.get(key) or line.label.rpartition("-")[2]
            if key[0] in "TER" and name in self.reader.keys:
                kind = self.reader.classes[name]
                foreign_entity = kind is Entity and not self.reader.ours and key not in layers
                if issubclass(kind, Span) == (key[0] != "R") and not foreign_entity:
                    self.records[key] = self.record(name, line, kind)
                    if key in layers:
                        self.records[key].texts["label"] = line.label
        for key, line in attributes.items():
            record = self.records.get(line.words[0])
            if line.label == HELD:
                self.held.add(line.words[0])
            elif record and line.label in self.reader.classes[record.key]._field_names:
                record.texts[line.label] = unquote(" ".join(line.words[1:]), errors="surrogatepass")
            elif not (record and line.label == LAYER):
                continue
            self.absorbed.add(key)

    def record(self, name: str, line: _Line, kind: Class) -> Record:
        pairs, bound = line.pairs if line.id[0] != "T" else [], line
        if line.id[0] == "E":
            bound = self.line(pairs.pop(0)[1], "T")
            self.absorbed.add(bound.id)
        record = Record(name, None if line.id[0] == "R" else _extent(bound.pieces))
        references = (
            [field for field, type in self.reader.classes.descriptions[name].fields.items() if type[0] == "@"]
            if pairs
            else []
        )
        for number, (role, target) in enumerate(pairs):
            names = (role, role.rpartition("-")[0], role.lower().rstrip("0123456789"))
            by_place = references[number : number + 1] if re.fullmatch(r"Arg\d", role) else []
            if not (field := next((field for field in (*names, *by_place) if field in references), None)):
                raise FormatError(f"{kind.__name__} has no field for the argument {role}. Add one.")
            record.edges.setdefault(field, []).append(target)
        return record

    def line(self, key: str, prefix: str = "") -> _Line:
        if key not in self.lines or not key.startswith(prefix):
            raise FormatError(f"{key} is referred to, but no {prefix + ' ' if prefix else ''}line has that id.")
        return self.lines[key]

    def annotations(self) -> list[Annotation]:
        linker: Linker[str, Annotation] = Linker(self.make)
        items = [linker[key] for key in self.lines if key not in self.absorbed and key not in self.held]
        # A class of the caller's has no place for gaps, so such a line is kept as it is, too.
        for key in self.records:
            if key[0] == "T" and any(self.text[a.end : b.begin].strip() for a, b in pairwise(self.lines[key].pieces)):
                items.append(_entity(self.lines[key]))
        return items

    def make(self, key: str, follow_known: Callable[[str], Any]) -> Annotation:
        line = self.lines[key]
        self.place.number = line.number

        def follow(target: str) -> Any:
            self.line(target)
            return follow_known(target)

        if key in self.records:
            return self.reader.annotation(self.records[key], follow)
        id, label, words = line.id, line.label, line.words
        match id[0]:
            case "T":
                return _entity(line)
            case "R":
                if len(words) != 2:
                    raise FormatError(f"A relation needs two arguments, but {id} has {len(words)}.")
                return brat.BratRelation(label, tuple(brat.BratArgument(r, follow(t)) for r, t in line.pairs), id)
            case "E":
                (_, trigger), *pairs = line.pairs
                arguments = tuple(brat.BratArgument(role, follow(target)) for role, target in pairs)
                return brat.BratEvent(*_extent(self.line(trigger, "T").pieces), label, follow(trigger), arguments, id)
            case "N":
                return brat.BratNormalization(label, follow(words[0]), words[1], line.text, id)
            case "#":
                return brat.BratNote(label, follow(words[0]), line.text, id)
            case "*":
                return brat.BratEquivalence(label, tuple(map(follow, words)))
        return brat.BratAttribute(label, follow(words[0]), " ".join(words[1:]), id)


def _extent(pieces: list[Span]) -> tuple[int, int]:
    return min(piece.begin for piece in pieces), max(piece.end for piece in pieces)


def _entity(line: _Line) -> brat.BratEntity:
    pieces = line.pieces
    return brat.BratEntity(*_extent(pieces), line.label, tuple(pieces) if len(pieces) > 1 else (), line.id)
