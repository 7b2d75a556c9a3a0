"""A finished LSA model, which no longer needs its corpus or its backend."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slabwork import progress
from slabwork.dsl import Corpus, Stage
from slabwork.dsl.chain import stages_of
from slabwork.dsl.settings import from_json, to_json
from slabwork.errors import ModelError
from slabwork.slabs import Slab
from slabwork.slabs.arrays import Ints, Rows
from slabwork.stages.lsa import storage
from slabwork.stages.lsa.annotations import Factors, GlobalWeight, LocalWeight, Solver
from slabwork.stages.lsa.blocks import Floats, Matrix, sparse
from slabwork.stages.lsa.queries import makes_terms, query_terms, text_stages
from slabwork.stages.lsa.weighting import LOCAL_WEIGHTS

_HEADER = ("solver", "local_weight", "global_weight", "normalized")
_NO_DIRECTION = 1e-7  # A query that keeps less of its length than this lies outside the model's space.


class Hit(NamedTuple):
    id: str
    score: float


@dataclass(frozen=True, eq=False, repr=False)
class LsaModel:
    """Make one with `LsaModel.of` or `LsaModel.load`."""

    terms: Sequence[str]
    documents: Sequence[str]
    singular_values: Floats
    document_vectors: Floats
    """Documents by rank: the rows of VΣ."""
    document_scales: Floats
    common_term_vectors: Floats
    global_weights: Floats
    # Term `t` is in the documents, with the counts, from `posting_bounds[t]` up to `posting_bounds[t + 1]`.
    posting_bounds: Rows
    posting_documents: Ints
    posting_counts: NDArray[Any]
    solver: Solver
    local_weight: LocalWeight
    global_weight: GlobalWeight
    normalized: bool
    stages: Sequence[Stage] = field(default=())
    """What turns a query into terms."""

    @staticmethod
    def of(slab: Slab[object, Factors], *, stages: Stage | None = None) -> "LsaModel":
        """Copies a finished corpus's results from its workers. `stages` is for documents that came annotated."""
        factors = slab.one(Factors)
        weights = factors.weights
        dictionary, postings = weights.counts.dictionary, weights.counts.by_term()
        chain = stages_of(stages) if stages else slab.content.stages if isinstance(slab.content, Corpus) else ()
        return LsaModel(
            dictionary.terms.tolist(), dictionary.documents, factors.singular_values, factors.document_vectors,
            factors.document_scales, factors.common_term_vectors, weights.global_weights,
            postings.indptr.astype(np.int64), postings.indices.astype(np.int32, copy=False),
            postings.data.astype(np.min_scalar_type(postings.data.max())), factors.solver, weights.local_weight,
            weights.global_weight, factors.normalized, text_stages(chain) if makes_terms(text_stages(chain)) else (),
        )  # fmt: skip

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a folder, whole or not at all. It replaces a model, and nothing else."""
        progress.report("Saving the model")
        parts = {part.name: getattr(self, part.name) for part in fields(self) if part.name != "stages"}
        header = {name: parts.pop(name) for name in _HEADER}
        storage.write(Path(path), {**header, "stages": list(map(to_json, self.stages))}, parts)

    @staticmethod
    def load(path: str | os.PathLike[str], *, stages: Stage | None = None) -> "LsaModel":
        """Opens a saved model. If stages of your own made its terms, give that whole pipeline as `stages`."""
        manifest, parts = storage.read(Path(path))
        recorded = manifest["stages"]
        names = " >> ".join(record["stage"] for record in recorded)
        if stages is None:
            chain = tuple(stage for stage in map(from_json, recorded) if stage is not None)
            if len(chain) < len(recorded):
                raise ModelError(
                    f"The terms of {path} were made by {names}, which has stages that are not built in. "
                    "Open it in Python, with that pipeline: LsaModel.load(path, stages=...)."
                )
        else:
            chain = text_stages(stages_of(stages))
            if recorded and list(map(to_json, chain)) != recorded:
                raise ModelError(f"The terms of {path} were made by other stages or settings: {recorded}.")
        return LsaModel(**parts, **{name: manifest[name] for name in _HEADER}, stages=chain)

    @property
    def rank(self) -> int:
        return len(self.singular_values)

    def __repr__(self) -> str:
        return f"LsaModel({len(self.documents)} documents, {len(self.terms)} terms, rank {self.rank})"

    def search(self, query: str, *, top: int = 10) -> list[Hit]:
        """The documents nearest to a query by cosine, best first. A query with no known word has no hits."""
        return self.search_all([query], top=top)[0]

    def search_all(self, queries: Sequence[str], *, top: int = 10) -> list[list[Hit]]:
        if top < 1:
            raise ValueError(f"top must be at least 1, not {top}.")
        if not queries:
            return []
        terms = query_terms(self.stages, queries)
        return [self._nearest(self._place(Counter(layer.column("text").tolist())), top) for layer in terms]

    def weights(self) -> Matrix:
        """The matrix that was factored, documents by terms."""
        return self._weights_by_term().T.tocsr()

    def term_vectors(self) -> Floats:
        """Terms by rank: the matrix U."""
        rare = self._weights_by_term()[len(self.common_term_vectors) :] @ self.document_vectors
        return np.concatenate([self.common_term_vectors, rare / (self.singular_values**2).astype(np.float32)])

    def _weights_by_term(self) -> Matrix:
        values = LOCAL_WEIGHTS[self.local_weight](self.posting_counts)
        values *= np.repeat(self.global_weights, np.diff(self.posting_bounds))
        values *= self.document_scales[self.posting_documents]
        return sparse(values, self.posting_documents, self.posting_bounds, len(self.documents))

    @cached_property
    def _term_numbers(self) -> dict[str, int]:
        return dict(zip(self.terms, range(len(self.terms)), strict=True))

    @cached_property
    def _document_lengths(self) -> Floats:
        lengths: Floats = np.sqrt(np.einsum("ij,ij->i", self.document_vectors, self.document_vectors))
        return lengths

    def _term_vector(self, term: int) -> Floats:
        if term < len(self.common_term_vectors):
            return np.asarray(self.common_term_vectors[term])
        postings = slice(*self.posting_bounds[term : term + 2])
        documents = self.posting_documents[postings]
        weights = LOCAL_WEIGHTS[self.local_weight](self.posting_counts[postings]) * self.document_scales[documents]
        return np.asarray(
            self.global_weights[term] * weights @ self.document_vectors[documents] / self.singular_values**2
        )

    def _place(self, counts: Counter[str]) -> Floats | None:
        """A query's direction in the model's space."""
        known = {self._term_numbers[term]: count for term, count in counts.items() if term in self._term_numbers}
        if not known:
            return None
        weights = LOCAL_WEIGHTS[self.local_weight](np.array(list(known.values()))) * self.global_weights[list(known)]
        vector = weights @ np.array([self._term_vector(term) for term in known])
        length = np.linalg.norm(vector)
        return (vector / length).astype(np.float32) if length > _NO_DIRECTION * np.linalg.norm(weights) else None

    def _nearest(self, direction: Floats | None, top: int) -> list[Hit]:
        if direction is None:
            return []
        placed = np.flatnonzero(self._document_lengths)
        scores = np.clip((self.document_vectors @ direction)[placed] / self._document_lengths[placed], -1, 1)
        best = (
            np.flatnonzero(scores >= np.partition(scores, -top)[-top]) if top < len(scores) else np.arange(len(scores))
        )
        best = best[np.argsort(-scores[best], kind="stable")[:top]]
        return [
            Hit(self.documents[d], score) for d, score in zip(placed[best].tolist(), scores[best].tolist(), strict=True)
        ]
