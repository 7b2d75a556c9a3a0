"""Okapi BM25, with Lucene's inverse document frequency, which is never negative."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from slabwork.slabs.arrays import Ints, Rows
from slabwork.stages.lsa.blocks import Floats
from slabwork.stages.lsa.names import runs
from slabwork.stages.lsa.space import Bag, Space, slices

K1 = 1.5
B = 0.75
_DENSE_SHARE = 1 / 8  # A term in more of the documents than this is added faster as a whole row.
_TERMS_AT_A_TIME = 128


class Bm25:
    """Works out a term's scores when a query first has it, so that a model need not store them."""

    def __init__(self, space: Space) -> None:
        sizes = space.document_sizes
        self._bounds, self._documents = space.posting_bounds, space.posting_documents
        self._counts = space.posting_counts
        self._damping = (K1 * (1 - B + B * sizes / sizes.mean())).astype(np.float32)
        # A term's documents, or None for all, and its scores. Threads that meet on a term write the same values.
        self._known: dict[int, tuple[Ints | None, Floats]] = {}

    def rarities(self, terms: Rows) -> Floats:
        holders = self._bounds[terms + 1] - self._bounds[terms]
        return np.log1p((len(self._damping) - holders + 0.5) / (holders + 0.5))

    def scores(self, queries: Sequence[Bag]) -> Iterator[Floats]:
        """Every document's score, for each query."""
        new = list({term for query in queries for term in query if term not in self._known})
        for some in slices(len(new), _TERMS_AT_A_TIME):
            self._learn(np.array(new[some]))
        return map(self._totals, queries)

    def _learn(self, terms: Rows) -> None:
        entries, bounds = runs(self._bounds, terms)
        documents, counts = self._documents.take(entries), self._counts.take(entries).astype(np.float32)
        scores = np.repeat((self.rarities(terms) * (K1 + 1)).astype(np.float32), bounds[1:] - bounds[:-1])
        scores *= counts / (counts + self._damping.take(documents))
        for term, (first, last) in zip(terms.tolist(), pairwise(bounds.tolist()), strict=True):
            if last - first > _DENSE_SHARE * len(self._damping):
                row = np.zeros_like(self._damping)
                row[documents[first:last]] = scores[first:last]
                self._known[term] = None, row
            else:
                self._known[term] = documents[first:last], scores[first:last]

    def _totals(self, query: Bag) -> Floats:
        totals, places, parts = np.zeros(len(self._damping), np.float32), [], []
        for term, count in query.items():
            documents, scores = self._known[term]
            scores = scores if count == 1 else scores * count
            if documents is None:
                totals += scores
            else:
                places.append(documents)
                parts.append(scores)
        if places:
            np.add.at(totals, np.concatenate(places, dtype=np.intp), np.concatenate(parts))
        return totals
