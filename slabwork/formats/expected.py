"""What the caller of `load` asked for, and how the classes that a file describes are matched to it."""

import reprlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import MISSING
from functools import cached_property
from pathlib import Path
from typing import Any, get_origin

import numpy as np

from slabwork.dsl import Shape
from slabwork.dsl.signature import absent, describe
from slabwork.formats.descriptions import ROOTS, Class, Description, StandIn, notes_of, stand_in
from slabwork.formats.graph import tables_of
from slabwork.formats.hints import alternatives, classes_within, conforms, hints_of
from slabwork.formats.problems import FormatError
from slabwork.slabs import Annotation, Column, SlabOf, Strings, Table


class Expected:
    def __init__(
        self, shape: Shape, classes: Iterable[type] = (), type_system: Path | None = None, partial: bool = False
    ) -> None:
        self._shape = shape
        self.type_system = type_system
        self.partial = partial
        """Whether the caller knows that the file holds only some of the documents that were saved."""
        self.layers = shape.layers
        """The layers that every slab must have."""
        self._given = classes_within([*shape.layers, *classes])
        self.kinds = [cls for cls in self._given if issubclass(cls, Annotation) and cls not in ROOTS.values()]
        """Those, the caller's other annotation classes, and the ones that their fields name."""
        self.value_classes = {cls.__name__: cls for cls in self._given if not issubclass(cls, Annotation)}
        self._satisfying: set[object] = set()

    @cached_property
    def _defined(self) -> dict[object, Class]:
        near = {kind.__module__ for kind in self.kinds}
        ranked = sorted(_descendants(Annotation), key=lambda kind: (kind.__module__ in near, kind in self.kinds))
        return {home: kind for kind in ranked for home in _homes(kind.__module__, kind.__name__, notes_of(kind))}

    def with_subtypes(self) -> list[Class]:
        """`kinds`, their subtypes, and the classes that were written from a type system with them."""
        modules = {kind.__module__ for kind in self.kinds if notes_of(kind)}
        related = (
            cls for cls in self._defined.values() if issubclass(cls, (*self.kinds,)) or cls.__module__ in modules
        )
        return [*self.kinds, *related]

    def match(self, descriptions: Mapping[str, Description]) -> "Classes":
        return Classes(self, descriptions)

    def candidate(self, description: Description, others: Iterable[Description]) -> tuple[Class | None, bool]:
        """The class of this program that a description may stand for, and whether the caller named it."""
        homes = _homes(description.module, description.name, description.notes)
        defined = next((self._defined[home] for home in homes if home in self._defined), None)
        if defined in self.kinds:
            return defined, True
        # A class that has moved, as from `__main__` to a module, is known by its name.
        for kind in self.kinds:
            alike = kind.__name__ == description.name and not (notes_of(kind) and description.notes)
            if alike and all((kind.__module__, kind.__name__) != (told.module, told.name) for told in others):
                return kind, True
        return defined, False

    def check_table(self, table: Table) -> None:
        if issubclass(table.kind, (*self.kinds,)):
            for name, hint in hints_of(table.kind).items():
                for value in _samples(table.columns[name], hint):
                    if not conforms(value, hint):
                        raise FormatError(
                            f"{table.kind.__name__}.{name} is declared as {describe(hint)}, but the file has "
                            f"{reprlib.repr(value)}. Change the declaration, or give the value's class in `classes`."
                        )

    def check_all(self, slab: SlabOf[Any, Any]) -> None:
        for table in tables_of(slab).values():
            self.check_table(table)
        self.check_slab(slab)

    def check_slab(self, slab: SlabOf[Any, Any]) -> None:
        if (form := (type(slab.content), *slab.kinds)) in self._satisfying:
            return
        if not self._shape.holds(slab.content):
            raise FormatError(f"{slab.id!r} holds {type(slab.content).__name__}, not {describe(self._shape.content)}.")
        if missing := absent(self.layers, slab.kinds):
            wanted, present = (", ".join(kind.__name__ for kind in kinds) for kinds in (missing, slab.kinds))
            raise FormatError(f"{slab.id!r} has no {wanted} layer (layers: {present or 'none'}).")
        self._satisfying.add(form)


class Classes:
    """The class for each key of a file. Nothing is imported: a class that is not defined yet gets a stand-in."""

    def __init__(self, expected: Expected, descriptions: Mapping[str, Description]) -> None:
        self.expected = expected
        self.descriptions = descriptions
        self._classes = dict(ROOTS)

    def __getitem__(self, key: str) -> Class:
        if key not in self._classes:
            self._classes[key] = kind = self._choose(self.descriptions[key])
            if not isinstance(kind, StandIn):
                known = (cls for cls in classes_within([kind]) if not issubclass(cls, Annotation))
                self.expected.value_classes = {cls.__name__: cls for cls in known} | self.expected.value_classes
        return self._classes[key]

    def declared_layers(self) -> list[Class]:
        """The classes that stand for the expected layers, whether the file has annotations of them or not."""
        others = self.descriptions.values()
        candidates = {key: self.expected.candidate(told, others)[0] for key, told in self.descriptions.items()}
        return [self[key] for key, kind in candidates.items() if kind in self.expected.layers]

    def _choose(self, description: Description) -> Class:
        kind, named = self.expected.candidate(description, self.descriptions.values())
        if kind:
            lacking = [name for name in kind._field_names if name not in description.fields]
            unfilled = [name for name in lacking if default_of(kind, name) is MISSING]
            if unfilled and named:
                raise FormatError(
                    f"{kind.__name__} was saved without {', '.join(unfilled)}. Give each new field a default."
                )
            free = kind not in self._classes.values()
            if free and not unfilled and set(description.fields) <= set(kind._field_names):
                return kind
            if named:  # The file has more fields. A subtype keeps them, and still counts as the class.
                return stand_in(description, (kind,))
        return stand_in(description, tuple(self[base] for base in description.bases))


def default_of(kind: Class, name: str) -> Any:
    field = kind.__dataclass_fields__[name]
    return field.default if field.default_factory is MISSING else field.default_factory()


def _homes(module: str, name: str, notes: Mapping[str, Any]) -> list[object]:
    """What identifies a class: the UIMA type that it stands for, or where it is defined."""
    return [*([notes["uima"]] if "uima" in notes else []), (module, name)]


def _descendants(kind: Class) -> Iterator[Class]:
    for child in kind.__subclasses__():
        if not isinstance(child, StandIn):
            yield child
            yield from _descendants(child)


def _samples(column: Column, hint: Any) -> list[Any]:
    """One value speaks for a column of one type, unless the hint lists values."""
    uniform = isinstance(column, Strings) or column.dtype != np.object_
    if uniform and not any(map(get_origin, alternatives(hint))):
        return [column.item(0)] if len(column) else []
    values: list[Any] = column.tolist()
    return list(set(values)) if uniform else values
