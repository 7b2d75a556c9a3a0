"""The part of a long list that a request asks for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from slabwork.service.records import Page

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Window:
    offset: int
    limit: int

    @property
    def end(self) -> int:
        return self.offset + self.limit

    def page(self, items: list[R], total: int) -> Page[R]:
        return {"items": items, "total": total, "next_offset": self.end if self.end < total else None}

    def of(self, everything: Sequence[T], record: Callable[[T], R]) -> Page[R]:
        return self.page(
            [record(everything[n]) for n in range(self.offset, min(self.end, len(everything)))], len(everything)
        )
