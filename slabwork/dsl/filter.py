"""Stages that drop documents from a corpus."""

from collections.abc import Callable
from typing import Any

from slabwork.dsl.signature import Shape, Signature
from slabwork.dsl.stage import Annotator, In, declared_types
from slabwork.errors import FilteredOutError


class Filter(Annotator[In, In]):
    """Inside `each(...)`, keeps the documents that it `accepts`. The others are neither failed nor skipped."""

    def accepts(self, slab: In) -> bool:
        raise NotImplementedError

    def annotate(self, slab: In) -> In:
        if not self.accepts(slab):
            raise FilteredOutError(f"{self.stage_name} turned down {slab.id or 'the document'}.")
        return slab


class _Predicate(Filter[Any]):
    def __init__(self, predicate: Callable[[Any], bool]) -> None:
        self._predicate = predicate
        self._shape = Shape.of(declared_types(predicate, returning="bool")[0])

    @property
    def stage_name(self) -> str:
        return self._predicate.__name__

    def signature(self) -> Signature:
        return Signature(self._shape, self._shape)

    def accepts(self, slab: Any) -> bool:
        return self._predicate(slab)


def keep(predicate: Callable[[In], bool]) -> Filter[In]:
    """Makes a filter of a function from slab to bool."""
    return _Predicate(predicate)
