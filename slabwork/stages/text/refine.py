"""Stages that respell or drop terms. They give the same result in any order, and when given twice."""

import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache, reduce
from itertools import groupby
from typing import Annotated, Self

import numpy as np
import Stemmer
from pydantic import Field, PlainSerializer, PlainValidator, field_validator, model_validator

from slabwork.dsl import Annotator, Settings, Stage
from slabwork.slabs import Batch, Lexicon, Packed, Slab, Strings, Table
from slabwork.slabs.arrays import Mask
from slabwork.stages.text.annotations import Ngram, Term, Token
from slabwork.stages.text.ngrams import following_words
from slabwork.stages.text.words import string_set

_SPELLINGS = str.maketrans("\u2019", "'", "\u00ad\u200c\u200d\u2060")
_REMEMBERED_STEMS = 500_000


def fold(words: Sequence[str]) -> Packed:
    """Caseless compatibility forms, with one kind of apostrophe and no invisible joiners."""
    packed = Packed.of(words)
    capitals = packed.points - np.uint32(ord("A")) < 26
    lowered = Packed(packed.points + capitals * np.uint8(ord("a") - ord("A")), packed.bounds)
    return lowered.changed(lowered.reaching(128), _fold_unicode)


def _fold_unicode(word: str) -> str:
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKD", word.translate(_SPELLINGS)).casefold())


def _unstemmed(terms: Table) -> Strings:
    text, before = terms.strings("text"), terms.strings("unstemmed")
    if not len(Packed.of(before.values).points):
        return text
    stemmed = before.test(lambda values: values.lengths > 0)
    codes = np.where(stemmed, before.codes + np.int32(len(text.values)), text.codes)
    return before if stemmed.all() else Strings(codes, Packed.concatenate([text.values, before.values]))


def refined(batch: Batch[Slab[str, Term]], edit: Callable[[Table], Table]) -> Batch[Slab[str, Term]]:
    """The batch with its words edited, and its n-grams following them."""
    tables = [table if issubclass(table.kind, Ngram) else edit(table) for table in batch[Term].tables]
    followed = [following_words(t, tables, batch.get(Token)) if issubclass(t.kind, Ngram) else t for t in tables]
    return batch.rewrite(Term, followed)


class _RefineTerms(Settings, Annotator[Slab[str, Term], Slab[str, Term]], frozen=True):
    def _refine(self, words: Table) -> Table:
        raise NotImplementedError

    def annotate_batch(self, batch: Batch[Slab[str, Term]]) -> Batch[Slab[str, Term]]:
        return refined(batch, self._refine)


class _RefineInTurn(Annotator[Slab[str, Term], Slab[str, Term]]):
    def __init__(self, stages: Sequence[_RefineTerms]) -> None:
        self._stages = stages

    def annotate_batch(self, batch: Batch[Slab[str, Term]]) -> Batch[Slab[str, Term]]:
        return refined(batch, lambda table: reduce(lambda words, stage: stage._refine(words), self._stages, table))


def fused(stages: Sequence[Stage]) -> Iterator[Stage]:
    """With each run of these stages as one. For a short text, rewriting the layer costs more than the work."""
    for is_ours, run in groupby(stages, lambda stage: type(stage).__module__ == __name__):
        if is_ours:
            yield _RefineInTurn([stage for stage in run if isinstance(stage, _RefineTerms)])
        else:
            yield from run


class FoldCase(_RefineTerms, frozen=True):
    """Folds case and compatibility forms, so that `Straße` and `STRASSE` are one term."""

    def _refine(self, words: Table) -> Table:
        return words.with_columns(text=words.strings("text").map(fold))


class _Stems:
    """Stems each word once."""

    def __init__(self, language: str) -> None:
        self._stemmer = Stemmer.Stemmer(language, 0)
        self._words, self._stems, self._stem_of = Lexicon(), Lexicon(), np.empty(0, np.int32)

    def __call__(self, words: Packed) -> Packed:
        if len(self._words) > _REMEMBERED_STEMS:
            self._words, self._stems, self._stem_of = Lexicon(), Lexicon(), np.empty(0, np.int32)
        numbers = self._words.number(words)
        new = self._words.strings().take(np.arange(len(self._stem_of), len(self._words)))
        self._stem_of = np.concatenate([self._stem_of, self._stems.number(self._stemmer.stemWords(new.tolist()))])
        return self._stems.strings().take(self._stem_of[numbers])


class Stem(_RefineTerms, frozen=True):
    """Snowball stemming. It folds case too, since Snowball's rules are written for lower case."""

    language: str = "english"

    @field_validator("language")
    @classmethod
    def _is_known(cls, language: str) -> str:
        if language not in Stemmer.algorithms():
            raise ValueError(f"Snowball has no {language!r}. It has: {', '.join(Stemmer.algorithms())}")
        return language

    def setup(self) -> _Stems:
        return _Stems(self.language)

    def _refine(self, words: Table) -> Table:
        folded = _unstemmed(words).map(fold)
        return words.with_columns(text=folded.map(self.resource()), unstemmed=folded)


class FilterLength(_RefineTerms, frozen=True):
    """Keeps the words of a length within the limits, counted in code points when folded and not stemmed."""

    min_length: int = Field(default=1, ge=1)
    max_length: int | None = Field(default=None, ge=1)

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.max_length is not None and self.max_length < self.min_length:
            raise ValueError("max_length is less than min_length, so no term would be kept")
        return self

    def _refine(self, words: Table) -> Table:
        def within(values: Packed) -> Mask:
            lengths = fold(values).lengths
            return (self.min_length <= lengths) & (lengths <= (self.max_length or np.inf))

        return words.keep(_unstemmed(words).test(within))


def _stop_list(words: object) -> frozenset[str]:
    return frozenset(fold(list(string_set(words))))


@lru_cache(16)
def _stop_lexicon(words: frozenset[str] | None) -> Lexicon:
    from RAKE import SmartStopList

    return Lexicon(SmartStopList() if words is None else list(words))


class DropStopWords(_RefineTerms, frozen=True):
    """Drops the words of a list, whatever their case and whether or not they have been stemmed."""

    words: Annotated[Collection[str], PlainValidator(_stop_list), PlainSerializer(sorted)] | None = None
    """By default, the English list of the SMART retrieval system."""

    def _refine(self, words: Table) -> Table:
        stop = _stop_lexicon(None if self.words is None else frozenset(self.words))
        return words.keep(_unstemmed(words).test(lambda values: stop.find(fold(values)) < 0))
