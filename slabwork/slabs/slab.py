"""Immutable content, and the layers that have been added to it."""

import reprlib
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, Protocol, Self, TypeAlias, cast

import numpy as np
from typing_extensions import TypeVar

from slabwork.errors import SlabError
from slabwork.slabs.annotation import Annotation, Has, Kind, Raw, Span
from slabwork.slabs.edits import Tables, check_span, edit, length_of, missing_layer, tabulate
from slabwork.slabs.layer import Layer
from slabwork.slabs.table import Table
from slabwork.slabs.view import View

A = TypeVar("A", bound=Annotation)
C = TypeVar("C")
C_co = TypeVar("C_co", covariant=True)
H_contra = TypeVar("H_contra", contravariant=True)

_NO_TABLES: Tables = {}
_NO_LAYERS: Mapping[object, Layer[Any]] = {}  # Shared, since most slabs of a corpus are never asked for one.


class Sliceable(Protocol[C_co]):
    def __getitem__(self, part: "slice[Any, Any, Any]", /) -> C_co: ...


class SlabOf(Generic[C_co, H_contra]):
    """The class behind `Slab[...]`, for `isinstance`.

    `H_contra` is a union of `Has[...]`: a set, so the order of layers is free and more of them make a subtype.
    """

    __slots__ = ("_content", "_edits", "_id", "_layers", "_tables")
    _content: C_co
    _id: str
    _tables: Tables
    _edits: int
    _layers: Mapping[object, Layer[Any]]

    # Checkers need both `__new__` and `__init__` to reject `Slab[str, Token]("x")`, which claims a layer.
    def __new__(cls, content: C, *, id: str = "") -> "SlabOf[C, Has[Raw]]":
        return assemble(content, id, _NO_TABLES, 0)

    if TYPE_CHECKING:

        def __init__(self: "SlabOf[C, Has[Raw]]", content: C, *, id: str = "") -> None: ...

    @property
    def content(self) -> C_co:
        return self._content

    @property
    def id(self) -> str:
        return self._id

    @property
    def kinds(self) -> Sequence[type[Annotation]]:
        """The classes whose layers are present, in the order of their arrival."""
        return tuple(self._tables)

    def __getitem__(self, kind: Kind[A, H_contra]) -> Layer[A]:
        layer = self._layers.get(kind)
        if layer is None and (layer := self.get(cast("type[A]", kind))) is None:
            raise missing_layer(cast("type[A]", kind), self._tables)
        return layer

    __iter__ = None  # Or Python would try `slab[0]`.

    def get(self, kind: type[A]) -> Layer[A] | None:
        """A layer that a stage can use but does not need."""
        if (layer := self._layers.get(kind)) is None:
            tables = [table for other, table in self._tables.items() if issubclass(other, kind)]
            if not tables:
                return None
            self._layers = {**self._layers, kind: (layer := Layer(View(kind, tables)))}
        return layer

    def one(self, kind: Kind[A, H_contra]) -> A:
        """The only annotation of a layer."""
        layer = self[kind]
        if len(layer) != 1:
            raise SlabError(f"Expected one {cast('type[A]', kind).__name__}, but the layer has {len(layer)}.")
        return layer[0]

    def text(self: "SlabOf[Sliceable[C], Any]", span: Span) -> C:
        """The part of the content that a span covers."""
        content: Any = self._content
        begin, end = span.begin, span.end
        if not 0 <= begin <= end <= len(content):  # Stages call this for every token, so a right span skips the call.
            check_span(span, len(content))
        part: C = content[begin:end]
        return part

    def add(self, kind: type[A], items: Iterable[A]) -> "SlabOf[C_co, H_contra | Has[A]]":
        """A slab with these items appended to the layer, which is then present even if it is empty."""
        return self._edited(tabulate(kind, [items]), None)

    def put(self, kind: type[A], items: Iterable[A]) -> "SlabOf[C_co, H_contra | Has[A]]":
        """`replace` for a layer that may be absent, so that a stage given twice does not double it."""
        return self._edited(tabulate(kind, [items]), kind)

    def replace(self, kind: Kind[A, H_contra], items: Iterable[A]) -> Self:
        """A slab in which `kind` and its subtypes hold only these items. Refused if it would break a relation."""
        self[kind]
        return cast(Self, self.put(cast("type[A]", kind), items))

    def _edited(self, new: Sequence[Table], replacing: type[Annotation] | None) -> "SlabOf[Any, Any]":
        changed = edit(self._tables, new, np.array((length_of(self._content),)), self._edits, replacing)
        return assemble(self._content, self._id, {**self._tables, **changed}, self._edits + 1)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, SlabOf):
            return NotImplemented
        return (
            (self._id, self._tables.keys()) == (other._id, other._tables.keys())
            and (self._content is other._content or bool(np.all(self._content == other._content)))
            and all(self.get(kind) == other.get(kind) for kind in self._tables)
        )

    def __hash__(self) -> int:
        return hash((self._id, self._content))

    def __reduce__(self) -> tuple[Any, ...]:
        return assemble, (self._content, self._id, self._tables, self._edits)

    def __repr__(self) -> str:
        layers = [f"{kind.__name__}: {len(table)}" for kind, table in self._tables.items()]
        return f"Slab({', '.join([reprlib.repr(self._content), f'id={self._id!r}', *layers])})"

    def _repr_html_(self) -> str | None:
        from slabwork.formats.view import notebook_view  # Notebooks look for this on the class itself.

        return notebook_view(self)


def assemble(content: Any, id: str, tables: Tables, edits: int) -> SlabOf[Any, Any]:
    """A slab from tables that have been checked against its content."""
    slab = object.__new__(SlabOf)
    slab._content, slab._id, slab._tables, slab._edits, slab._layers = content, id, tables, edits, _NO_LAYERS
    return slab


A0 = TypeVar("A0", bound=Annotation, default=Raw)
A1 = TypeVar("A1", bound=Annotation, default=Raw)
A2 = TypeVar("A2", bound=Annotation, default=Raw)
A3 = TypeVar("A3", bound=Annotation, default=Raw)
A4 = TypeVar("A4", bound=Annotation, default=Raw)
A5 = TypeVar("A5", bound=Annotation, default=Raw)
A6 = TypeVar("A6", bound=Annotation, default=Raw)
A7 = TypeVar("A7", bound=Annotation, default=Raw)
A8 = TypeVar("A8", bound=Annotation, default=Raw)
A9 = TypeVar("A9", bound=Annotation, default=Raw)
A10 = TypeVar("A10", bound=Annotation, default=Raw)
A11 = TypeVar("A11", bound=Annotation, default=Raw)

# Python 3.13 and later fill in defaults by adding a tuple to an alias's arguments, which they hold as a list.
setattr(C, "__typing_prepare_subst__", lambda _, arguments: tuple(arguments))  # noqa: B010

Slab: TypeAlias = SlabOf[
    C,
    Has[Raw] | Has[A0] | Has[A1] | Has[A2] | Has[A3] | Has[A4] | Has[A5]
    | Has[A6] | Has[A7] | Has[A8] | Has[A9] | Has[A10] | Has[A11],
]  # fmt: skip
"""`Slab[Content, *Annotations]`: a slab that has at least these layers, of which a type can name twelve."""
