"""Slab types as they are seen at run time, so that `>>` can repeat the type checker's reasoning."""

from collections.abc import Iterable
from dataclasses import dataclass
from types import UnionType
from typing import Any, NamedTuple, TypeVar, Union, get_args, get_origin

from slabwork.errors import PipelineError
from slabwork.slabs import Annotation, Raw, SlabOf

Kinds = tuple[type[Annotation], ...]


@dataclass(frozen=True)
class Shape:
    """A content type, and the layers that are known to be present."""

    content: Any
    layers: Kinds = ()

    @staticmethod
    def of(form: Any) -> "Shape":
        if form is SlabOf or _is_open(form):
            return Shape(Any)
        if get_origin(form) is not SlabOf:
            raise PipelineError(f"Expected a slab type, such as Slab[str, Token], but got {form!r}.")
        content, evidence = get_args(form)
        kinds = [kind for has in _alternatives(evidence) for kind in get_args(has)]
        return Shape(content, tuple(kind for kind in kinds if isinstance(kind, type) and kind is not Raw))

    def adding(self, layers: Kinds) -> "Shape":
        return Shape(self.content, tuple(dict.fromkeys(self.layers + layers)))

    def lacks(self, wanted: "Shape") -> Kinds:
        return absent(wanted.layers, self.layers)

    def holds(self, content: object) -> bool:
        """Whether a value is of the content type, as far as its class can tell."""
        return fits(type(content), self.content)

    def documents(self) -> "Shape | None":
        """The shape of each document, where the content is a corpus."""
        inner = get_args(self.content)
        return Shape.of(inner[0]) if len(inner) == 1 and _is_slab(inner[0]) else None

    def __str__(self) -> str:
        return f"Slab[{', '.join([describe(self.content), *(kind.__name__ for kind in self.layers)])}]"


class Signature(NamedTuple):
    needs: Shape
    gives: Shape


def absent(wanted: Iterable[type[Annotation]], present: Iterable[type[Annotation]]) -> Kinds:
    return tuple(kind for kind in wanted if not any(issubclass(other, kind) for other in present))


def fits(given: Any, wanted: Any) -> bool:
    """Whether content of one type may go where another is asked for. What cannot be told at run time passes."""
    if given == wanted or wanted is object or _is_open(wanted) or _is_open(given):
        return True
    if len(_alternatives(given)) > 1:
        return all(fits(option, wanted) for option in _alternatives(given))
    if len(_alternatives(wanted)) > 1:
        return any(fits(given, option) for option in _alternatives(wanted))
    if _is_slab(given) and _is_slab(wanted):
        has, needs = Shape.of(given), Shape.of(wanted)
        return fits(has.content, needs.content) and not has.lacks(needs)
    try:
        if not issubclass(get_origin(given) or given, get_origin(wanted) or wanted):
            return (given, wanted) == (int, float)
    except TypeError:  # A protocol, a literal or a new type.
        return True
    arguments = get_args(given), get_args(wanted)
    return len(arguments[0]) != len(arguments[1]) or all(map(fits, *arguments))


def describe(form: Any) -> str:
    if _is_slab(form):
        return str(Shape.of(form))
    if len(_alternatives(form)) > 1:
        return " | ".join(map(describe, _alternatives(form)))
    name = getattr(form, "__name__", repr(form))
    return f"{name}[{', '.join(map(describe, get_args(form)))}]" if get_args(form) else name


def arguments_of(cls: type, bases: tuple[type, ...]) -> tuple[Any, ...] | None:
    """The type arguments that a class gives to one of the generic `bases`, through any classes between them."""
    for base in vars(cls).get("__orig_bases__", cls.__bases__):
        origin = get_origin(base) or base
        if origin in bases:
            return get_args(base) or None
        if isinstance(origin, type) and issubclass(origin, bases) and (found := arguments_of(origin, bases)):
            values = dict(zip(getattr(origin, "__parameters__", ()), get_args(base), strict=False))
            return tuple(_substitute(form, values) for form in found)
    return None


def _substitute(form: Any, values: dict[Any, Any]) -> Any:
    if isinstance(form, TypeVar):
        return values.get(form, form)
    parameters = getattr(form, "__parameters__", ()) if get_origin(form) else ()
    return form[tuple(values.get(parameter, parameter) for parameter in parameters)] if parameters else form


def _alternatives(form: Any) -> tuple[Any, ...]:
    return get_args(form) if get_origin(form) in (Union, UnionType) else (form,)


def _is_open(form: Any) -> bool:
    return form is Any or isinstance(form, TypeVar)


def _is_slab(form: Any) -> bool:
    return get_origin(form) is SlabOf
