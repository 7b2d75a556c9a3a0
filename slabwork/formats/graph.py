"""References between annotations: numbered for writing, and followed for reading. Neither recurses."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, Generic, NamedTuple, NoReturn, TypeVar

import numpy as np

from slabwork.formats.descriptions import Class
from slabwork.formats.problems import FormatError
from slabwork.formats.values import encode
from slabwork.slabs import Annotation, SlabOf, Table
from slabwork.slabs.arrays import Rows
from slabwork.slabs.edits import Tables, tabulate

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


def tables_of(slab: SlabOf[Any, Any]) -> Tables:
    """A table for each exact class."""
    return slab._tables


def fields_of(annotation: Annotation) -> dict[str, Any]:
    return {name: getattr(annotation, name) for name in annotation._field_names}


def refuse_cycle(key: object) -> NoReturn:
    raise FormatError("Annotations refer to each other in a circle, which immutable ones cannot do.")


class Linker(Generic[K, V]):
    """Makes each thing once, after those that it refers to.

    `make(key, follow)` calls `follow` for each reference. It gets None for one that is not ready, and is run again.
    """

    def __init__(self, make: Callable[[K, Callable[[K], Any]], V], on_cycle: Callable[[K], Any] = refuse_cycle) -> None:
        self._make, self._on_cycle = make, on_cycle
        self._made: dict[K, V] = {}

    def __getitem__(self, wanted: K) -> V:
        made, stack = self._made, [wanted]
        opened: set[K] = set()

        def follow(key: K) -> Any:
            if key in made:
                return made[key]
            if key in opened:
                return self._on_cycle(key)
            stack.append(key)
            return None

        while stack:
            key, depth = stack[-1], len(stack)
            if key not in made:
                opened.add(key)
                value = self._make(key, follow)
                if len(stack) > depth:
                    continue
                made[key] = value
            stack.pop()
        return made[wanted]


class Node(NamedTuple):
    """A row of a layer or, if `held`, of the annotations of that class which are only in others' fields."""

    kind: Class
    row: int
    held: bool = False


class Graph:
    """Finds the node for each annotation that a slab's fields refer to. Equal annotations share a node."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._held: list[tuple[Node, Annotation]] = []
        self._held_counts: dict[Class, int] = defaultdict(int)
        self._indexed: set[Class] = set()
        self._nodes: dict[int, Node] = {}
        self._seen: dict[int, Annotation] = {}  # Kept alive, so that their ids stay theirs.
        self._numbers: dict[Hashable, int] = {}
        self._number_by_id: Linker[int, int] = Linker(self._number)

    def node(self, annotation: Annotation) -> Node:
        kind = type(annotation)
        if kind in self._tables and kind not in self._indexed:
            self._indexed.add(kind)
            for row, other in enumerate(self._tables[kind].annotations()):
                self._nodes.setdefault(self._number_by_id[self._keep(other)], Node(kind, row))
        number = self._number_by_id[self._keep(annotation)]
        if number not in self._nodes:
            self._nodes[number] = Node(kind, self._held_counts[kind], held=True)
            self._held_counts[kind] += 1
            self._held.append((self._nodes[number], annotation))
        return self._nodes[number]

    def held(self) -> Iterator[tuple[Node, Annotation]]:
        """Those that `node` found in no layer, with any that it finds while this is iterated."""
        return iter(self._held)

    def walk(self) -> Iterator[tuple[Node, Annotation]]:
        """Every layer's annotations in the order of their adding, and then the held ones."""
        tables = list(self._tables.values())
        items = [(Node(table.kind, row), item) for table in tables for row, item in enumerate(table.annotations())]
        yield from map(items.__getitem__, order_of_adding(tables).tolist())
        yield from self.held()

    def _keep(self, annotation: Annotation) -> int:
        self._seen[id(annotation)] = annotation
        return id(annotation)

    def _number(self, identity: int, follow: Callable[[int], Any]) -> int:
        # `hash` would walk a whole tree again for each of its nodes, and takes 1 for True.
        annotation = self._seen[identity]
        key: list[Hashable] = [type(annotation)]
        for name in annotation._field_names:
            value = getattr(annotation, name)
            if type(value) in (str, int):
                key.append(value)
            else:
                try:
                    key.append((repr(encode(value, lambda held: {"@": follow(self._keep(held))})),))
                except FormatError:
                    key.append((id(value),))
        return self._numbers.setdefault(tuple(key), len(self._numbers))


def order_of_adding(tables: Sequence[Table]) -> Rows:
    """Sorts the rows of tables that are laid end to end."""
    stamps = [np.broadcast_to(table.stamps, len(table)) for table in tables]
    return np.argsort(np.concatenate([np.empty(0, np.int64), *stamps]), kind="stable")


def with_layers(content: Any, id: str, items: Iterable[Annotation], kinds: Iterable[Class] = ()) -> SlabOf[Any, Any]:
    """A slab with each item in the layer of its class, in this order, and with the layers of `kinds` present."""
    tables = {kind: Table.empty(kind, 1) for kind in kinds}
    for table in filter(len, tabulate(Annotation, [items])):
        stamps = table.stamps
        if not isinstance(stamps, int) and stamps[-1] - stamps[0] < len(table):
            stamps = stamps.item(0)  # They came together.
        tables[table.kind] = Table(table.kind, table.columns, table.bounds, stamps)
    return SlabOf(content, id=id)._edited(list(tables.values()), None)
