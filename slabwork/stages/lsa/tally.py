"""One worker's counts, under its own numbering of the terms that it has met."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from slabwork.dsl.corpus import Placed
from slabwork.kernels import kernel
from slabwork.slabs import Lexicon, Slab
from slabwork.slabs.arrays import Ints, Rows, bounds_of
from slabwork.stages.lsa.provenance import Marks, marks
from slabwork.stages.lsa.vocabulary import Vocabulary
from slabwork.stages.text import Term


@dataclass(frozen=True)
class Tally:
    """Document `d` has the term numbers and counts from `bounds[d]` up to `bounds[d + 1]`."""

    vocabulary: Vocabulary
    ids: list[str]
    places: Rows
    bounds: Rows
    numbers: Ints
    counts: Ints
    marks: list[Marks]
    """One for each batch."""


def tally(batches: Iterator[Placed[Slab[str, Term]]]) -> Tally:
    lexicon = Lexicon()
    ids: list[str] = []
    places: list[int] = []
    sources: list[Marks] = []
    none = np.empty(0, np.int32)
    parts = [(none, none, none)]
    latest = np.empty(0, np.int64)
    entries = 0
    for batch, own_places in batches:
        terms = batch[Term].table
        text = terms.strings("text").compact()
        numbers = lexicon.number(text.values)
        if len(latest) < len(lexicon):
            latest = np.full(2 * len(lexicon), -1)
        parts.append(_count(text.codes, numbers, terms.bounds, latest, entries))
        entries += len(parts[-1][1])
        ids += batch.ids
        places += own_places
        sources.append(marks(batch))
    lengths, numbers, counts = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    vocabulary = Vocabulary(lexicon.strings(), *_sum_by_term(numbers, counts, len(lexicon)))
    return Tally(vocabulary, ids, np.array(places, np.int64), bounds_of(lengths), numbers, counts, sources)


@kernel
def _count(codes: Ints, numbers: Ints, bounds: Rows, latest: Rows, earlier: int) -> tuple[Ints, Ints, Ints]:
    """Each document's number of distinct terms, and those terms with their counts.

    `latest` holds each term's newest entry, numbered on from the `earlier` ones, so it never needs clearing.
    """
    lengths = np.empty(len(bounds) - 1, np.int32)
    found, counts = np.empty(len(codes) + 1, np.int32), np.zeros(len(codes) + 1, np.int32)
    size = 0
    for document in range(len(lengths)):
        first = size
        for code in codes[bounds[document] : bounds[document + 1]]:
            number = numbers[code]
            entry = latest[number] - earlier
            new = entry < first
            entry = size if new else entry
            latest[number], found[entry] = entry + earlier, number
            counts[entry] += 1
            size += int(new)
        lengths[document] = size - first
    return lengths, found[:size].copy(), counts[:size].copy()


@kernel
def _sum_by_term(numbers: Ints, counts: Ints, terms: int) -> tuple[Rows, Rows]:
    totals, documents = np.zeros(terms, np.int64), np.zeros(terms, np.int64)
    for entry in range(len(numbers)):
        totals[numbers[entry]] += counts[entry]
        documents[numbers[entry]] += 1
    return totals, documents
