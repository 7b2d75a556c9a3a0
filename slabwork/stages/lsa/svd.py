"""The truncated singular value decomposition of the weights."""

from operator import itemgetter
from typing import Literal

import numpy as np
from pydantic import Field

from slabwork.dsl import Annotator, Settings
from slabwork.errors import InputError, ModelError
from slabwork.extras import missing, require
from slabwork.slabs import Slab
from slabwork.stages.lsa.annotations import Factors, Solver, Weights
from slabwork.stages.lsa.blocks import Floats
from slabwork.stages.lsa.weighting import weighted

_DENSE_SIZE = 500
_NOISE = 1e-4  # A document that keeps less of its length than this lies outside the space that was found.


class TruncatedSvd(Settings, Annotator[Slab[object, Weights], Slab[object, Factors]], frozen=True):
    """Keeps the `rank` largest singular values, or all that the matrix has. Each is right to 1e-4, relatively."""

    rank: int = Field(default=200, ge=1)
    normalize: bool = True
    """Scales each document to unit length first, so that long ones do not dominate."""
    solver: Literal["auto", "primme", "arpack"] = "auto"
    """`auto` is PRIMME where it is installed. A small matrix is solved densely whatever this says."""

    def annotate(self, slab: Slab[object, Weights]) -> Slab[object, Factors]:
        from slabwork.stages.lsa.sides import shorter_side

        weights = slab.one(Weights)
        dictionary, backend = weights.counts.dictionary, weights.counts.blocks.backend
        documents = len(dictionary.documents)
        if not weights.global_weights.any():
            raise InputError("Every term is spread evenly over all the documents, so nothing tells them apart.")

        shares = weighted(weights, normalize=self.normalize)
        lengths = np.zeros(documents)
        for numbers, own in backend.collect(lambda share: (share[0].numbers, share[1]), shares):
            lengths[numbers] = own
        side = shorter_side(backend.map(itemgetter(0), shares), dictionary)
        del shares
        solver = self._solver(side.size)
        values, document_vectors, term_vectors = side.factor(self.rank, solver)

        scales = (
            np.divide(1, lengths, out=np.zeros(documents), where=lengths > 0) if self.normalize else np.ones(documents)
        )
        _settle(document_vectors, term_vectors, lengths * scales)
        factors = Factors(weights, self.normalize, solver, values, scales, document_vectors, term_vectors)
        return slab.put(Factors, [factors])

    def _solver(self, size: int) -> Solver:
        if self.solver == "primme":
            require("primme", ModelError)
        if size <= max(_DENSE_SIZE, 4 * self.rank):
            return "dense"
        return "arpack" if self.solver == "arpack" or missing("primme") else "primme"


def _settle(document_vectors: Floats, term_vectors: Floats, lengths: Floats) -> None:
    """Clears vectors that are only solver noise, and makes each dimension's largest document coordinate positive."""
    kept = np.sqrt(np.einsum("ij,ij->i", document_vectors, document_vectors))
    document_vectors[(kept < _NOISE * lengths) | (lengths == 0)] = 0
    signs = np.where(document_vectors.max(axis=0) >= -document_vectors.min(axis=0), 1, -1).astype(np.float32)
    document_vectors *= signs
    term_vectors *= signs
