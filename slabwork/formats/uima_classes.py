"""Python source for the types of a UIMA type system."""

import json
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from os import PathLike
from pathlib import Path

from slabwork.formats.uima import BASE, BUILT_IN, SPAN, TOP, Feature, TypeSystem

_OPENING = '''"""Annotation classes for a UIMA type system. `slabwork types` wrote this file."""

from __future__ import annotations

'''


def class_source(type_system: str | PathLike[str]) -> str:
    """A module with a typed annotation class for each type. Nothing in the file can become code in it."""
    system = TypeSystem.read(Path(type_system))
    declared = [name for name, type in system.types.items() if type != BUILT_IN.get(name)]
    targets = [_target(system, feature) for name in declared for feature in system.types[name].features.values()]
    names = {name: None for own in (*declared, *filter(None, targets)) for name in reversed(system.lineage(own))}
    body = "".join(
        "\n\n" + "\n".join(_class_lines(system, name)) + "\n" for name in names if name not in (TOP, BASE, SPAN)
    )
    imports = {
        "slabwork": ["Annotation", "Span"],
        "slabwork.formats.annotations": ["Pointer"] if " | Pointer" in body else [],
        "slabwork.formats.uima": ["Feature", "uima_type"],
    }
    used = {module: [name for name in wanted if name in body] for module, wanted in imports.items()}
    return _OPENING + "".join(f"from {module} import {', '.join(own)}\n" for module, own in used.items() if own) + body


def _class_lines(system: TypeSystem, name: str) -> Iterator[str]:
    type, names = system.types[name], system.class_names
    yield from ("@uima_type(", f"    {_literal(name)},", f"    {_literal(type.supertype)},")
    for field, feature in type.features.items():
        options = {key: value for key, value in feature._asdict().items() if value != Feature._field_defaults.get(key)}
        arguments = [_literal(options.pop(key, "")) for key in ("name", "range")]
        yield f"    {field}=Feature({', '.join(arguments + [f'{k}={_literal(v)}' for k, v in options.items()])}),"
    yield from (")", f"class {names[name]}({names[type.supertype]}):")
    doc = "".join(filter(str.isprintable, " ".join(type.doc.split()))).replace("\\", "/").replace('"', "'")
    if doc:
        yield '    """' + "\n    ".join(textwrap.wrap(doc, 110)) + '"""' + "\n" * bool(type.features)
    for field, feature in type.features.items():
        yield f"    {field}: {_hint(system, name, feature)} | None = None"
    if not doc and not type.features:
        yield "    pass"


def _literal(value: object) -> str:
    return json.dumps(value) if isinstance(value, str) and value.isascii() else repr(value)


def _target(system: TypeSystem, feature: Feature) -> str | None:
    if feature.item != "@":
        return None
    name = feature.element if feature.collection else feature.range
    return name if name in system.types else TOP


def _hint(system: TypeSystem, owner: str, feature: Feature) -> str:
    if feature.json or feature.range == "uima.cas.ByteArray":
        return "object" if feature.json else "bytes"
    item = feature.item
    if target := _target(system, feature):
        item = system.class_names[target] + (
            " | Pointer" if target != TOP and _may_return(system, owner, target) else ""
        )
        item += " | None" if feature.collection else ""
    return f"tuple[{item}, ...]" if feature.collection else item


def _may_return(system: TypeSystem, owner: str, target: str) -> bool:
    """Whether references can lead from the target back to the owner, so that a circle may have to be cut here."""
    subtypes = defaultdict(list)
    for name in system.types:
        for ancestor in system.lineage(name):
            subtypes[ancestor].append(name)
    reached, waiting = set(), [target]
    while waiting:
        for name in subtypes[waiting.pop()]:
            if name not in reached:
                reached.add(name)
                waiting += filter(None, (_target(system, feature) for feature in system.features(name).values()))
    return not reached.isdisjoint(subtypes[owner])
