"""Okapi BM25, with Lucene's inverse document frequency, which is never negative."""

import math

import numpy as np

from slabwork.stages.lsa.blocks import Floats
from slabwork.stages.lsa.space import Bag, Space

K1 = 1.5
B = 0.75


class Bm25:
    """Works out a term's scores when a query first has it, so that a model need not store them."""

    def __init__(self, space: Space) -> None:
        sizes = space.document_sizes
        self._bounds, self._documents = space.posting_bounds, space.posting_documents
        self._counts = space.posting_counts
        self._damping = K1 * (1 - B + B * sizes / sizes.mean())
        # Memory is taken only as it is written. Threads that meet on a term write the same values.
        self._scores = np.empty(len(self._documents), np.float32)
        self._known = np.zeros(len(space.terms), np.bool_)

    def rarity(self, term: int) -> float:
        holders = self._bounds.item(term + 1) - self._bounds.item(term)
        return math.log1p((len(self._damping) - holders + 0.5) / (holders + 0.5))

    def scores(self, query: Bag) -> Floats:
        """Every document's score."""
        totals = np.zeros(len(self._damping), np.float32)
        for term, count in query.items():
            entries = slice(self._bounds.item(term), self._bounds.item(term + 1))
            documents, scores = self._documents[entries], self._scores[entries]
            if not self._known[term]:
                counts = self._counts[entries].astype(np.float32)
                scores[:] = self.rarity(term) * (K1 + 1) * counts / (counts + self._damping.take(documents))
                self._known[term] = True
            np.add.at(totals, documents, scores if count == 1 else scores * count)
        return totals
