"""Filters that drop documents from a corpus."""

import re
from collections.abc import Collection
from typing import Annotated, Any, Self, TypeVar

from pydantic import Field, PlainSerializer, PlainValidator, model_validator

from slabwork.dsl import Filter, Settings, Shape, Signature
from slabwork.slabs import Annotation, Slab
from slabwork.stages.ingest.annotations import Metadata
from slabwork.stages.text.patterns import Regex
from slabwork.stages.text.words import string_set

A = TypeVar("A", bound=Annotation)


class KeepLength(Settings, Filter[Slab[str]], frozen=True):
    """Keeps the documents whose length is within the limits, in characters, without the space around the text."""

    min_length: int = Field(default=1, ge=0)
    max_length: int | None = Field(default=None, ge=0)

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.max_length is not None and self.max_length < self.min_length:
            raise ValueError("max_length is less than min_length, so no document would be kept")
        return self

    def accepts(self, slab: Slab[str]) -> bool:
        length = len(slab.content.strip())
        return self.min_length <= length and (self.max_length is None or length <= self.max_length)


class KeepMatching(Settings, Filter[Slab[str]], frozen=True):
    """Keeps the documents in which a regular expression is found."""

    pattern: Regex

    def accepts(self, slab: Slab[str]) -> bool:
        return re.search(self.pattern, slab.content) is not None


class DropMatching(KeepMatching, frozen=True):
    """Drops the documents in which a regular expression is found."""

    def accepts(self, slab: Slab[str]) -> bool:
        return not super().accepts(slab)


class KeepMetadata(Settings, Filter[Slab[str]], frozen=True):
    """Keeps the documents that have one of these values under a name, such as a row's column."""

    name: str
    values: Annotated[Collection[str], PlainValidator(string_set), PlainSerializer(sorted)]

    def accepts(self, slab: Slab[str]) -> bool:
        return any(fact.name == self.name and fact.value.strip() in self.values for fact in slab.get(Metadata) or ())


class KeepAnnotated(Filter[Slab[str, A]]):
    """Keeps the documents that have enough annotations of a class: `KeepAnnotated(Token, at_least=50)`."""

    def __init__(self, kind: type[A], *, at_least: int = 1) -> None:
        self.kind, self.at_least = kind, at_least

    def signature(self) -> Signature:
        return Signature(Shape(str, (self.kind,)), Shape(str))

    def accepts(self, slab: Slab[str, Any]) -> bool:
        return len(slab.get(self.kind) or ()) >= self.at_least
