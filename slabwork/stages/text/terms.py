"""Gives each token its text, keeping each distinct string of a batch only once."""

import unicodedata
from collections.abc import Sequence
from functools import partial

import numpy as np

from slabwork.dsl import Annotator, Settings, Stage
from slabwork.slabs import Batch, Lexicon, Packed, Slab, Strings, Table
from slabwork.slabs.arrays import Rows
from slabwork.stages.text.annotations import Term, Token
from slabwork.stages.text.scripts import FIRST_UNSPACED, UNSPACED

_FIRST_COMBINING = 0x300


class MakeTerms(Settings, Annotator[Slab[str, Token], Slab[str, Term]], frozen=True):
    """Starts the `Term` layer: one for each token, with its text in Unicode's composed form (NFC).

    In a script without spaces each two touching tokens make a term as well, which stands in for a word.
    """

    def objection(self, earlier: Sequence[Stage]) -> str | None:
        for stage in earlier:
            if not isinstance(stage, MakeTerms) and any(issubclass(k, Term) for k in stage.signature().gives.layers):
                return f"MakeTerms starts the terms afresh, which would undo {stage.stage_name}. Put it before that."
        return None

    def annotate_batch(self, batch: Batch[Slab[str, Token]]) -> Batch[Slab[str, Term]]:
        texts, spans = batch.derive(Packed.of), batch[Token].table
        text = covered_text(texts, spans)
        if len(pairs := _unspaced_pairs(spans, text)):
            begins = np.insert(spans.begins, pairs + 1, spans.begins[pairs])
            ends = np.insert(spans.ends, pairs + 1, spans.ends[pairs + 1])
            spans = Table(Token, {"begin": begins, "end": ends}, spans.bounds + np.searchsorted(pairs, spans.bounds))
            text = covered_text(texts, spans)
        unstemmed = Strings.repeat("", len(spans))
        return batch.put_columns(Term, spans.bounds, begin=spans.begins, end=spans.ends, text=text, unstemmed=unstemmed)


def _unspaced_pairs(tokens: Table, text: Strings) -> Rows:
    """The first token of each pair."""
    values = Packed.of(text.values)
    unspaced = values.reaching(FIRST_UNSPACED)
    if len(doubtful := np.flatnonzero(unspaced)):
        unspaced[doubtful] = [bool(UNSPACED.match(value)) and value[0].isalnum() for value in values.take(doubtful)]
    if not unspaced.any():
        return np.zeros(0, np.int64)
    rows = np.flatnonzero(unspaced[text.codes])
    firsts = rows[:-1][np.diff(rows) == 1]
    return np.setdiff1d(firsts[tokens.ends[firsts] == tokens.begins[firsts + 1]], tokens.bounds - 1)


def covered_text(texts: Packed, spans: Table) -> Strings:
    """The text of each span, in NFC."""
    lexicon = Lexicon()
    codes = lexicon.number_spans(texts, spans.begins, spans.ends, spans.bounds)
    found = lexicon.strings()
    values = Packed(found.points.copy(), found.bounds.copy())  # Without the lexicon's spare room.
    return Strings(codes, values.changed(values.reaching(_FIRST_COMBINING), partial(unicodedata.normalize, "NFC")))
