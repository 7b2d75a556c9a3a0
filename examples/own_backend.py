"""A backend of your own. This one runs every worker in turn on the calling thread, which suits a debugger."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Generic, TypeVar, cast

from slabwork import Corpus, Slab, each, pipeline
from slabwork.backends import Backend, Held
from slabwork.dsl.worker import worker
from slabwork.stages.lsa import BuildDictionary, CountTerms, LogEntropy, LsaModel, TruncatedSvd
from slabwork.stages.text import MakeTerms, Tokenize

T = TypeVar("T")
R = TypeVar("R")


@dataclass
class Values(Generic[T]):
    backend: Backend
    values: Sequence[T]

    def _value_type(self) -> T:
        raise NotImplementedError


@dataclass
class InTurn:
    workers: int

    def stream(self, function: Callable[[T], R], items: Iterable[T], *, on_demand: bool = False) -> Iterator[R]:
        return map(function, items)

    def consume(self, function: Callable[[Iterator[T]], R], items: Iterable[T], *, on_demand: bool = False) -> Held[R]:
        listed = list(items)
        return self.scatter([function(iter(listed[number :: self.workers])) for number in range(self.workers)])

    def scatter(self, values: Sequence[T]) -> Held[T]:
        return Values(self, values)

    def map(self, function: Callable[..., R], /, *held: Held[Any]) -> Held[R]:
        return self.scatter(list(map(function, *map(values_of, held))))

    def exchange(self, held: Held[Sequence[T]]) -> Held[list[T]]:
        return self.scatter([list(received) for received in zip(*values_of(held), strict=True)])

    def reduce(self, function: Callable[[T], R], combine: Callable[[R, R], R], held: Held[T]) -> R:
        return reduce(combine, self.collect(function, held))

    def collect(self, function: Callable[[T], R], held: Held[T]) -> list[R]:
        return list(map(function, values_of(held)))

    def close(self) -> None:
        worker.resources.close()


def values_of(held: Held[T]) -> Sequence[T]:
    return cast(Values[T], held).values


if __name__ == "__main__":
    terms = each(pipeline(Slab[str]) >> Tokenize() >> MakeTerms())
    lsa = terms >> BuildDictionary() >> CountTerms() >> LogEntropy() >> TruncatedSvd(rank=2)
    texts = [Slab[str](text) for text in ("disk failure", "disk full", "late invoice")]
    print(LsaModel.of(lsa(Corpus.of(texts, backend=InTurn(workers=2)))))
