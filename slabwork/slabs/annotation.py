"""Annotations, and the evidence by which a type checker knows that a slab has them."""

from collections.abc import Iterator
from dataclasses import Field, dataclass, field, fields
from typing import Any, ClassVar, Generic, Protocol, Self, TypeVar, dataclass_transform, final

T_contra = TypeVar("T_contra", contravariant=True)


@final
class Has(Generic[T_contra]):
    """Evidence of one layer. Contravariant, so that a subtype's layer counts as its base's."""


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
class Annotation:
    """A frozen record with typed fields. Fields may hold other annotations, alone or in tuples."""

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]
    _field_names: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        own_hash = vars(cls).get("__hash__")
        dataclass(frozen=True)(cls)
        cls._field_names = tuple(field.name for field in fields(cls))
        cls.__hash__ = own_hash or Annotation.__hash__  # type: ignore[method-assign]

    def __hash__(self) -> int:
        values = [getattr(self, name) for name, field in self.__dataclass_fields__.items() if field.compare]
        try:
            return hash(tuple(values))
        except TypeError:  # A list or a dict among the fields: the plain ones still spread the hashes.
            return hash(tuple(value for value in values if isinstance(value, str | int | float)))

    # These two let a class stand as a `Kind`. Only type checkers use them.
    @classmethod
    def _kind(cls) -> Self:
        raise NotImplementedError

    @classmethod
    def _need(cls) -> Has[Self]:
        raise NotImplementedError


class Span(Annotation):
    """A half-open range of the content: code points, where that is text."""

    begin: int
    end: int


@final
class Raw(Annotation):
    """Fills the unused places of `Slab[...]`."""


A_co = TypeVar("A_co", bound=Annotation, covariant=True)
H_co = TypeVar("H_co", covariant=True)


class Kind(Protocol[A_co, H_co]):
    """An annotation class, seen as what it yields and as the evidence that it asks for."""

    def _kind(self) -> A_co: ...
    def _need(self) -> H_co: ...


_PLAIN = frozenset({str, int, float, bool, type(None)})


def references(value: object) -> Iterator[Annotation]:
    """The annotations that a field's value is or contains."""
    if isinstance(value, Annotation):
        yield value
    elif isinstance(value, dict):
        yield from references([*value, *value.values()])
    elif isinstance(value, tuple | list | frozenset | set) and not _PLAIN.issuperset(map(type, value)):
        for item in value:
            yield from references(item)


def reachable(value: object) -> Iterator[Annotation]:
    """The `references` of a value, and theirs, each once."""
    seen: set[int] = set()
    waiting = list(references(value))
    while waiting:
        if id(annotation := waiting.pop()) not in seen:
            seen.add(id(annotation))
            yield annotation
            waiting += references([getattr(annotation, name) for name in annotation._field_names])
