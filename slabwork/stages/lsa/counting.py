"""The one pass over the text, the dictionary that it yields, and the matrix of counts."""

from collections.abc import Sequence
from functools import partial
from itertools import chain, islice
from operator import attrgetter
from typing import Literal, TypeAlias

import numpy as np
from pydantic import Field

from slabwork import progress
from slabwork.dsl import Annotator, Corpus, Held, Settings
from slabwork.errors import InputError
from slabwork.kernels import kernel
from slabwork.slabs import Lexicon, Packed, Slab
from slabwork.slabs.arrays import Ints, Rows
from slabwork.stages.lsa.annotations import Counts, Dictionary
from slabwork.stages.lsa.blocks import Block, sparse
from slabwork.stages.lsa.dictionaries import DictionaryMethod, agree
from slabwork.stages.lsa.tally import Tally, tally
from slabwork.stages.lsa.vocabulary import Limits, Vocabulary
from slabwork.stages.text import Term, Token

Documents = Corpus[Slab[str, Term]]
LookupMethod: TypeAlias = Literal["cached", "global"]

_ENTRIES_AT_A_TIME = 1 << 20


class BuildDictionary(Settings, Annotator[Slab[Documents], Slab[Documents, Dictionary]], frozen=True):
    """Reads the corpus, once, and numbers its terms. The workers keep their counts, and no text."""

    min_documents: int = Field(default=1, ge=1)
    """Drops the terms that are in fewer documents than this."""
    max_share: float = Field(default=1.0, gt=0, le=1)
    """Drops the terms that are in a larger share of the documents than this."""
    max_terms: int | None = Field(default=None, ge=1)
    """Keeps this many of the rest, by count and then by term."""
    method: DictionaryMethod = "mapreduce"
    """How the workers agree on it. Every method gives the same dictionary."""

    def annotate(self, slab: Slab[Documents]) -> Slab[Documents, Dictionary]:
        return self.after_pass(slab, slab.content.fold(tally))

    def after_pass(self, slab: Slab[Documents], tallies: Held[Tally]) -> Slab[Documents, Dictionary]:
        """The part in which the workers communicate."""
        corpus, backend = slab.content, slab.content.backend
        progress.report("Building the dictionary")
        ids, places = _in_input_order(backend.collect(attrgetter("ids", "places"), tallies))
        if not ids:
            raise InputError(_why_no_documents(corpus))
        own: Held[Vocabulary] = backend.map(attrgetter("vocabulary"), tallies)
        limits = Limits(len(ids), self.min_documents, self.max_share, self.max_terms)
        (terms, totals, frequencies), tables = agree(own, limits, self.method)
        if not len(terms):
            if any(backend.collect(lambda vocabulary: vocabulary.totals.any(), own)):
                raise InputError(f"No terms are left: none is within the limits of {self!r}.")
            raise InputError(_why_no_terms(corpus))
        return slab.put(Dictionary, [Dictionary(terms, ids, totals, frequencies, places, tallies, tables)])


class CountTerms(Settings, Annotator[Slab[object, Dictionary], Slab[object, Counts]], frozen=True):
    """Renumbers each worker's counts by the dictionary."""

    method: LookupMethod = "cached"
    """`cached` uses a worker's table of its own terms. `global` looks up every entry in a copy of the dictionary."""

    def annotate(self, slab: Slab[object, Dictionary]) -> Slab[object, Counts]:
        dictionary = slab.one(Dictionary)
        tallies, backend, width = dictionary.tallies, dictionary.tallies.backend, len(dictionary.terms)
        # As a rule no document is left out, and then the places need not be sent.
        places = dictionary.places if dictionary.places[-1] >= len(dictionary.places) else None
        if self.method == "cached" and dictionary.tables:
            blocks = backend.map(partial(_through_table, places, width), tallies, dictionary.tables)
        else:
            blocks = backend.map(partial(_through_dictionary, places, dictionary.terms), tallies)
        return slab.put(Counts, [Counts(dictionary, blocks)])


def _in_input_order(shares: Sequence[tuple[list[str], Rows]]) -> tuple[tuple[str, ...], Rows]:
    """A document without an id goes by its place."""
    places = np.concatenate([own for _, own in shares])
    order = np.argsort(places, kind="stable")
    places = places[order]
    if not any(any(ids) for ids, _ in shares):
        return tuple(map(str, places.tolist())), places
    ids = np.fromiter(chain.from_iterable(ids for ids, _ in shares), object, len(order))[order].tolist()
    named = tuple(ids if all(ids) else [id or str(place) for id, place in zip(ids, places.tolist(), strict=True)])
    if len(set(named)) < len(named):
        seen: set[str] = set()
        for id in named:
            if id in seen:
                raise InputError(f"Two documents have the id {id!r}, so a hit could not tell them apart.")
            seen.add(id)
    return named, places


def _through_table(places: Rows | None, width: int, own: Tally, table: Ints) -> Block:
    return _block(places, width, own, _translated(own.numbers, table))


def _through_dictionary(places: Rows | None, terms: Packed, own: Tally) -> Block:
    lexicon, parts = Lexicon(terms), np.array_split(own.numbers, len(own.numbers) // _ENTRIES_AT_A_TIME + 1)
    return _block(places, len(terms), own, np.concatenate([lexicon.find(own.vocabulary.terms.take(p)) for p in parts]))


def _block(places: Rows | None, width: int, own: Tally, columns: Ints) -> Block:
    counts, bounds = own.counts, own.bounds
    if columns.min(initial=0) < 0:
        kept = np.flatnonzero(columns >= 0)
        counts, columns, bounds = counts[kept], columns[kept], np.searchsorted(kept, bounds)
    rows = own.places if places is None else np.searchsorted(places, own.places)
    return Block(rows, sparse(counts, columns, bounds, width))


@kernel
def _translated(numbers: Ints, table: Ints) -> Ints:
    """`table[numbers]`, without the 64-bit copy of the numbers that NumPy would make."""
    columns = np.empty(len(numbers), np.int32)
    for entry in range(len(numbers)):
        columns[entry] = table[np.uint32(numbers[entry])]
    return columns


def _why_no_documents(corpus: Documents) -> str:
    if not (lost := corpus.failures or corpus.skipped):
        return "The corpus is empty: it has no documents."
    counts = f"{len(corpus.failures)} failed and {len(corpus.skipped)} hold no text"
    return f"The corpus has no readable documents: {counts}. {lost[0]}"


def _why_no_terms(corpus: Documents) -> str:
    """Goes back along the chain, on the first documents, to the last stage that was given any words."""
    for number, stage in reversed(list(enumerate(corpus.stages))):
        if any(slab.get(Token if slab.get(Term) is None else Term) for slab in islice(corpus.before(number), 1000)):
            return f"No terms are left: {stage!r} dropped the last of them."
    return "The corpus has no terms: none of its documents holds a word."
