"""A corpus of any size, which the workers make as they go. It has an exact number of distinct terms.

Most words follow Zipf's law, shifted by the document's topic. Each document also has its share of the rare terms.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from slabwork import Batch, Corpus, Slab, SlabOf
from slabwork.backends import Backend
from slabwork.dsl.source import Loader

TOPICS = 300


class Entry(NamedTuple):
    id: str


@dataclass(frozen=True)
class Generated:
    documents: int
    terms: int
    words: int

    def entries(self) -> Iterator[Entry]:
        return (Entry(str(number)) for number in range(self.documents))

    def size(self, entry: Entry) -> int:
        return 8 * self.words

    @property
    def loader(self) -> Loader:
        return self.load

    def load(self, entries: Sequence[Entry]) -> tuple[Batch[Any], Mapping[int, Exception]]:
        return Batch.of_contents([self.text(int(entry.id)) for entry in entries], [entry.id for entry in entries]), {}

    def text(self, number: int) -> bytes:
        random, own = np.random.default_rng(number), np.arange(number, self.terms, self.documents)
        ranks = random.zipf(1.15, max(self.words - len(own), 0))
        topic = int(TOPICS ** random.random())
        common = (ranks + ranks % 2 * 997 * topic) % self.terms
        return " ".join(map("term{}".format, [*common.tolist(), *own.tolist()])).encode()


def generated(documents: int, terms: int, *, words: int, backend: Backend) -> Slab[Corpus[Slab[bytes]]]:
    return SlabOf(Corpus[Slab[bytes]](Generated(documents, terms, words), backend))
