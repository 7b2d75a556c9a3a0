"""The one pass over the text, the dictionary that it yields, and the matrix of counts."""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from operator import attrgetter

import numpy as np
from pydantic import Field

from slabwork import progress
from slabwork.dsl import Annotator, Corpus, Settings
from slabwork.errors import InputError
from slabwork.slabs import Lexicon, Slab
from slabwork.slabs.arrays import Rows
from slabwork.stages.lsa.annotations import Counts, Dictionary
from slabwork.stages.lsa.blocks import Block, sparse
from slabwork.stages.lsa.tally import Tally, Vocabulary, tally
from slabwork.stages.text import Term, Token

Documents = Corpus[Slab[str, Term]]


class BuildDictionary(Settings, Annotator[Slab[Documents], Slab[Documents, Dictionary]], frozen=True):
    """Reads the corpus, once, and numbers its terms. The workers keep their counts, and no text."""

    min_documents: int = Field(default=1, ge=1)
    """Drops the terms that are in fewer documents than this."""
    max_share: float = Field(default=1.0, gt=0, le=1)
    """Drops the terms that are in a larger share of the documents than this."""
    max_terms: int | None = Field(default=None, ge=1)
    """Keeps this many of the rest, by count and then by term."""

    def annotate(self, slab: Slab[Documents]) -> Slab[Documents, Dictionary]:
        corpus = slab.content
        tallies = corpus.fold(tally)
        progress.report("Building the dictionary")
        ids, places = _in_input_order(corpus.backend.collect(attrgetter("ids", "places"), tallies))
        if not ids:
            raise InputError(_why_no_documents(corpus))
        terms, totals, frequencies = _merged(corpus.backend.collect(attrgetter("vocabulary"), tallies))
        if not totals.any():
            raise InputError(_why_no_terms(corpus))
        allowed = np.flatnonzero((frequencies >= self.min_documents) & (frequencies / len(ids) <= self.max_share))
        if not len(allowed):
            raise InputError(f"No terms are left: none is within the limits of {self!r}.")
        by_term = allowed[terms.take(allowed).order()]
        kept = by_term[np.argsort(-totals[by_term], kind="stable")][: self.max_terms]
        dictionary = Dictionary(terms.take(kept), ids, totals[kept], frequencies[kept], places, tallies)
        return slab.put(Dictionary, [dictionary])


class CountTerms(Settings, Annotator[Slab[object, Dictionary], Slab[object, Counts]], frozen=True):
    """Renumbers each worker's counts by the dictionary."""

    def annotate(self, slab: Slab[object, Dictionary]) -> Slab[object, Counts]:
        dictionary = slab.one(Dictionary)
        numbers = Lexicon(dictionary.terms)
        blocks = dictionary.tallies.backend.map(partial(_renumbered, numbers, dictionary.places), dictionary.tallies)
        return slab.put(Counts, [Counts(dictionary, blocks)])


def _in_input_order(shares: Sequence[tuple[list[str], Rows]]) -> tuple[tuple[str, ...], Rows]:
    """A document without an id goes by its place."""
    ids = [id for share, _ in shares for id in share]
    places = np.concatenate([own for _, own in shares])
    order = np.argsort(places, kind="stable")
    named = tuple([ids[n] or str(place) for n, place in zip(order.tolist(), places[order].tolist(), strict=True)])
    if len(set(named)) < len(named):
        seen: set[str] = set()
        for id in named:
            if id in seen:
                raise InputError(f"Two documents have the id {id!r}, so a hit could not tell them apart.")
            seen.add(id)
    return named, places[order]


def _merged(vocabularies: Sequence[Vocabulary]) -> Vocabulary:
    lexicon = Lexicon()
    numbers = [lexicon.number(vocabulary.terms) for vocabulary in vocabularies]
    totals, frequencies = np.zeros((2, len(lexicon)), np.int64)
    for own, vocabulary in zip(numbers, vocabularies, strict=True):
        totals[own] += vocabulary.totals
        frequencies[own] += vocabulary.document_frequencies
    return Vocabulary(lexicon.strings(), totals, frequencies)


def _renumbered(numbers: Lexicon, places: Rows, own: Tally) -> Block:
    columns = numbers.find(own.vocabulary.terms)[own.numbers]
    counts, bounds = own.counts, own.bounds
    if columns.min(initial=0) < 0:
        kept = np.flatnonzero(columns >= 0)
        counts, columns, bounds = counts[kept], columns[kept], np.searchsorted(kept, bounds)
    return Block(np.searchsorted(places, own.places), sparse(counts, columns, bounds, len(numbers)))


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
