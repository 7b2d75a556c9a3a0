"""Runs of neighbouring words as terms."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from pydantic import Field

from slabwork.dsl import Annotator, Settings
from slabwork.slabs import Batch, Layers, Slab, SlabOf, Strings, Table
from slabwork.slabs.arrays import Ints, Rows, owners
from slabwork.slabs.columns import concatenate
from slabwork.stages.text.annotations import Ngram, Sentence, Term, Token

S = TypeVar("S", bound=SlabOf[Any, Any])


class MakeNgrams(Settings, Annotator[Slab[str, Token, Term], Slab[str, Ngram]], frozen=True):
    """Adds every run of `n` words to the terms. A dropped word or a sentence's end breaks a run, in any order."""

    n: int = Field(default=2, ge=2)

    def annotate_batch(self, batch: Batch[Slab[str, Token, Term]]) -> Batch[Slab[str, Ngram]]:
        tokens = batch[Token].table
        words = _words(batch[Term].tables, tokens)
        documents = owners(words.bounds)
        token_begins = _keys(owners(tokens.bounds), tokens.begins)
        passed = np.searchsorted(token_begins, _keys(documents, words.ends))[:-1]
        reached = np.searchsorted(token_begins, _keys(documents, words.begins))[1:]
        apart = (passed != reached) | (documents[:-1] != documents[1:])
        runs = np.concatenate([[0], np.cumsum(apart)])[: len(words)]
        firsts = np.flatnonzero(runs[: 1 - self.n] == runs[self.n - 1 :])
        if made := batch.get(Ngram):
            others = [table.keep(np.asarray(table.columns["words"]) != self.n) for table in made.tables]
            batch = batch.rewrite(Ngram, others)  # type: ignore[arg-type]
        extended = batch.add_columns(
            Ngram,
            np.searchsorted(firsts, words.bounds),
            begin=words.begins[firsts],
            end=words.ends[firsts + self.n - 1],
            text=_joined(words.strings("text"), firsts, self.n),
            unstemmed=Strings.repeat("", len(firsts)),
            words=np.full(len(firsts), self.n),
        )
        return without_crossing_ngrams(extended)


def without_crossing_ngrams(batch: Batch[S]) -> Batch[S]:
    """Drops the n-grams that hold a sentence's edge. Whichever of the two layers comes later calls this."""
    ngrams, sentences = batch.get(Ngram), batch.get(Sentence)
    if ngrams is None or sentences is None:
        return batch
    spans = sentences.table
    edges = np.sort(np.concatenate([_keys(owners(spans.bounds), side) for side in (spans.begins, spans.ends)]))

    def uncrossed(table: Table) -> Table:
        documents = owners(table.bounds)
        passed = np.searchsorted(edges, _keys(documents, table.begins), "right")
        return table.keep(passed == np.searchsorted(edges, _keys(documents, table.ends)))

    return batch.rewrite(Ngram, map(uncrossed, ngrams.tables))  # type: ignore[return-value]


def following_words(ngrams: Table, terms: Sequence[Table], tokens: Layers[Token] | None) -> Table:
    """N-grams as they are once their words have been edited: respelled, and gone where a word is."""
    if not len(ngrams):
        return ngrams
    words, documents = _words(terms, tokens.table if tokens else None), owners(ngrams.bounds)
    if not len(words):
        return ngrams.keep(np.zeros(len(ngrams), np.bool_))
    sizes = np.asarray(ngrams.columns["words"], np.int64)
    firsts = np.searchsorted(_keys(owners(words.bounds), words.begins), _keys(documents, ngrams.begins))
    lasts = firsts + sizes - 1
    whole = (
        (lasts < words.bounds[documents + 1])
        & (words.begins.take(firsts, mode="clip") == ngrams.begins)
        & (words.ends.take(lasts, mode="clip") == ngrams.ends)
    )
    firsts, sizes = firsts[whole], sizes[whole]
    texts = [_joined(words.strings("text"), firsts[sizes == n], n) for n in np.unique(sizes).tolist()]
    order = np.argsort(np.argsort(sizes, kind="stable"), kind="stable")
    return ngrams.keep(whole).with_columns(text=concatenate(texts or [Strings.of([])])[order])


def _words(terms: Sequence[Table], tokens: Table | None) -> Table:
    """The terms that stand for one token each."""
    tables = [table for table in terms if not issubclass(table.kind, Ngram)]
    words = Layers[Term](Term, tables or [Table.empty(Term, len(terms[0].bounds) - 1)]).table
    if tokens is None:
        return words
    begins, documents = _keys(owners(tokens.bounds), tokens.begins), owners(words.bounds)
    first, beyond = (np.searchsorted(begins, _keys(documents, side)) for side in (words.begins, words.ends))
    return words.keep(beyond - first <= 1)


def _keys(documents: Rows, offsets: Ints) -> Rows:
    """Offsets that rise through a whole batch."""
    return documents << 32 | offsets


def _joined(words: Strings, firsts: Rows, n: int) -> Strings:
    codes, examples = words.codes[firsts].astype(np.int64), firsts
    for step in range(1, n if len(firsts) else 0):
        distinct, codes = np.unique(codes << 32 | words.codes[firsts + step], return_inverse=True)
        examples = np.empty(len(distinct), np.int64)
        examples[codes] = firsts
    parts = [words[examples + step].tolist() for step in range(n if len(firsts) else 0)]
    return Strings(codes.astype(np.int32), list(map(" ".join, zip(*parts, strict=True))))
