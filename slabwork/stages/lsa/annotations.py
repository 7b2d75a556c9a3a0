"""The corpus-wide layers of LSA.

Each refers to the one that it was made from. So a stage cannot change a layer under the later ones, and repeating
a stage, which gives an equal layer, is harmless.
"""

from dataclasses import field
from typing import Literal, TypeAlias

from slabwork.dsl import Held
from slabwork.slabs import Annotation, Packed
from slabwork.slabs.arrays import Ints, Rows
from slabwork.stages.lsa.blocks import Block, Floats, Matrix, gathered_columns
from slabwork.stages.lsa.tally import Tally

LocalWeight: TypeAlias = Literal["count", "log", "binary"]
GlobalWeight: TypeAlias = Literal["none", "entropy", "idf"]
Solver: TypeAlias = Literal["primme", "arpack", "dense"]


class Dictionary(Annotation):
    """The terms, by falling count and then by code point, and the documents in input order."""

    terms: Packed = field(repr=False)
    documents: tuple[str, ...] = field(repr=False)
    totals: Rows = field(repr=False, compare=False)
    document_frequencies: Rows = field(repr=False, compare=False)
    places: Rows = field(repr=False, compare=False)
    """Where each document stood in the input, counting those that were left out."""
    tallies: Held[Tally] = field(repr=False, compare=False)
    tables: Held[Ints] | None = field(default=None, repr=False, compare=False)
    """On each worker, the number that each term of its tally has here, or -1."""


class Counts(Annotation):
    """How often each term occurs in each document."""

    dictionary: Dictionary
    blocks: Held[Block] = field(repr=False, compare=False)

    def by_term(self) -> Matrix:
        """The whole matrix, terms by documents, copied from the workers."""
        return gathered_columns(self.blocks, len(self.dictionary.documents))


class Weights(Annotation):
    """A weight is a local function of the count, times its term's global weight."""

    counts: Counts
    local_weight: LocalWeight
    global_weight: GlobalWeight
    global_weights: Floats = field(repr=False, compare=False)


class Factors(Annotation):
    """The truncated SVD of the weights. `singular_values` may be fewer than were asked for."""

    weights: Weights
    normalized: bool
    solver: Solver
    singular_values: Floats = field(repr=False, compare=False)
    document_scales: Floats = field(repr=False, compare=False)
    """What each document's weights were multiplied by."""
    document_vectors: Floats = field(repr=False, compare=False)
    common_term_vectors: Floats = field(repr=False, compare=False)
    """For the first terms. The others occur so seldom that theirs are quick to work out from their documents."""

    @property
    def rank(self) -> int:
        return len(self.singular_values)
