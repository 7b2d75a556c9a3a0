"""JSON Lines. Each line describes its own classes, and says whether another follows, so that any cut shows."""

import json
from collections.abc import Iterator
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from slabwork.formats.chunks import FORMAT_VERSION, Chunk, Flat, as_json, flatten, inflate
from slabwork.formats.descriptions import Catalog, Description
from slabwork.formats.expected import Classes, Expected
from slabwork.formats.format import AnySlab, Losses, StreamFormat
from slabwork.formats.problems import FormatError, check_version, reading
from slabwork.formats.values import to_json


class JsonLines(StreamFormat):
    name = "jsonl"
    suffixes = (".jsonl", ".ndjson", ".jsonl.gz")

    def write(self, slabs: Iterator[AnySlab], file: BinaryIO, losses: Losses) -> None:
        line = ""
        for record, following in pairwise(chain(map(as_record, slabs), [None])):
            assert record
            line = to_json({**record, "more": following is not None})
            # Some tools also end a line at these.
            line = line.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")
            file.write(line.encode() + b"\n")
        if not line:
            file.write(b"\n")  # A file without a single byte counts as cut.

    def read(self, path: Path, expected: Expected) -> Iterator[AnySlab]:
        described, classes = None, expected.match({})
        with reading(path) as place, self.open(path) as file:
            place.number, cut_at = 1, 1
            for line in file:
                if line.strip():
                    record = json.loads(line)
                    check_version(record.get("slabwork") if isinstance(record, dict) else None, FORMAT_VERSION)
                    if record["classes"] != described:
                        described = record["classes"]
                        classes = expected.match({key: Description(**told) for key, told in described.items()})
                    yield _slab(record, classes)
                    cut_at = place.number + 1 if record.get("more") else 0
                elif place.number == 1:
                    cut_at = 0
                place.number += 1
            if cut_at and not expected.partial:
                place.number = cut_at
                raise FormatError(
                    "The file is cut short: documents that were saved from here on are missing. If you picked "
                    "these lines yourself, as with `head` or `grep`, read them with partial=True (--partial)."
                )


def as_record(slab: AnySlab) -> dict[str, Any]:
    """One line, as plain JSON values."""
    catalog = Catalog()
    chunk = flatten([slab], catalog)
    layers = {
        key: {name: as_json(column) for name, column in flat.columns.items()} or flat.bounds.item(1)
        for key, flat in chunk.layers.items()
    }
    record = {"slabwork": FORMAT_VERSION, "id": slab.id, "text": chunk.contents[0], "layers": layers}
    held = {"held": chunk.held[0]} if chunk.held[0] else {}
    return {**record, **held, "order": chunk.turns[0], "classes": catalog.json()}


def _slab(record: dict[str, Any], classes: Classes) -> AnySlab:
    layers = {}
    for key, columns in record["layers"].items():
        if type(columns) is int and 0 <= columns < 2**31:  # The count, for a class without fields.
            layers[key] = Flat(np.array((0, columns)), {})
        elif columns and all(type(column) is list for column in columns.values()):
            layers[key] = Flat(np.array((0, max(map(len, columns.values())))), columns)
        else:
            raise ValueError(f"{key} needs a list for each field")
    turns = {key: record["order"].get(key, 0) for key in layers}
    (slab,) = inflate(Chunk([record["id"]], [record["text"]], layers, [turns], [record.get("held", {})]), classes)
    classes.expected.check_slab(slab)
    return slab
