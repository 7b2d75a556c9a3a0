"""Marks the phrases of a word list, in a time that does not grow with the list."""

from collections.abc import Collection
from typing import Annotated

import numpy as np
from pydantic import PlainSerializer, PlainValidator

from slabwork.dsl import Annotator, Settings
from slabwork.kernels import kernel
from slabwork.slabs import Batch, Lexicon, Packed, Slab, Strings, Table
from slabwork.slabs.arrays import Mask, Rows, owners
from slabwork.stages.text.annotations import PhraseMatch
from slabwork.stages.text.patterns import unmarked
from slabwork.stages.text.refine import fold
from slabwork.stages.text.sentences import passage_cuts
from slabwork.stages.text.terms import covered_text
from slabwork.stages.text.tokenize import words_and_signs
from slabwork.stages.text.words import string_set

_NO_STEP = np.iinfo(np.int64).max


def _units(texts: Packed, *, ignore_case: bool) -> tuple[Table, Strings]:
    spans = words_and_signs(texts)
    spelled = covered_text(texts, spans)
    return spans, spelled.map(fold) if ignore_case else spelled


class _Trie:
    """A level for each position in a phrase. A node is its place among the level's sorted `parent << 32 | word`."""

    def __init__(self, phrases: list[str], *, ignore_case: bool) -> None:
        self.phrases = phrases
        spans, spelled = _units(Packed.of(phrases), ignore_case=ignore_case)
        self._words = Lexicon()
        words, lengths = self._words.number(spelled.values)[spelled.codes], np.diff(spans.bounds)
        self._levels: list[tuple[Rows, Rows]] = []
        going = np.flatnonzero(lengths)
        nodes = np.zeros(len(going), np.int64)
        while len(going):
            depth = len(self._levels)
            steps, nodes = np.unique(nodes << 32 | words[spans.bounds[going] + depth], return_inverse=True)
            done = lengths[going] == depth + 1
            ending = np.full(len(steps), len(phrases))
            np.minimum.at(ending, nodes[done], going[done])
            self._levels.append((np.append(steps, _NO_STEP), ending))
            going, nodes = going[~done], nodes[~done]

    def find(self, spelled: Strings, bounds: Rows) -> Rows:
        """The first unit, last unit and phrase of every match that stays within its bounds."""
        words, limits = self._words.find(spelled.values)[spelled.codes], bounds[1:][owners(bounds)]
        firsts = np.flatnonzero(words >= 0)
        nodes, found = np.zeros(len(firsts), np.int64), [np.zeros((3, 0), np.int64)]
        for depth, (steps, ending) in enumerate(self._levels):
            wanted = nodes << 32 | words.take(firsts + depth, mode="clip")
            nodes = np.searchsorted(steps, wanted)
            going = (steps[nodes] == wanted) & (firsts + depth < limits[firsts])
            firsts, nodes = firsts[going], nodes[going]
            if not len(firsts):
                break
            found.append(np.stack([firsts, firsts + depth, ending[nodes]])[:, ending[nodes] < len(self.phrases)])
        return np.concatenate(found, axis=1)


class MatchPhrases(Settings, Annotator[Slab[str], Slab[str, PhraseMatch]], frozen=True):
    """Adds the phrases of a list to the matches of earlier matchers: whole words only, however they are spaced.

    It needs no tokens, since a tokenizer that drops punctuation would find `C++` in every `C`.
    """

    phrases: Annotated[Collection[str], PlainValidator(string_set), PlainSerializer(sorted)]
    label: str = ""
    ignore_case: bool = True
    overlapping: bool = False
    """Otherwise the leftmost match wins, and of those the longest."""

    def setup(self) -> _Trie:
        return _Trie(sorted(self.phrases), ignore_case=self.ignore_case)

    def annotate_batch(self, batch: Batch[Slab[str]]) -> Batch[Slab[str, PhraseMatch]]:
        trie, texts, cuts = self.resource(), batch.derive(Packed.of), passage_cuts(batch)
        spans, spelled = _units(Packed(texts.points, cuts), ignore_case=self.ignore_case)
        found = trie.find(spelled, spans.bounds)
        found = found[:, np.lexsort((-found[1], found[0]))]
        if not self.overlapping:
            found = found[:, _leftmost(found[0].copy(), found[1].copy())]
        firsts, lasts, phrases = found
        passages = cuts[np.searchsorted(spans.bounds, firsts, "right") - 1]
        bounds = np.searchsorted(passages, texts.bounds)
        shifts = passages - texts.bounds[owners(bounds)]
        columns = {
            "begin": spans.begins[firsts] + shifts,
            "end": spans.ends[lasts] + shifts,
            "label": Strings.repeat(self.label, len(firsts)),
            "phrase": Strings(phrases.astype(np.int32), trie.phrases).compact(),
        }
        new = unmarked(batch, Table(PhraseMatch, columns, bounds))
        return batch.add_columns(PhraseMatch, new.bounds, **new.columns)


@kernel
def _leftmost(firsts: Rows, lasts: Rows) -> Mask:
    chosen, taken = np.zeros(len(firsts), np.bool_), -1
    for row in range(len(firsts)):
        if firsts[row] > taken:
            chosen[row], taken = True, lasts[row]
    return chosen
