"""Gives each token its text, keeping each distinct string of a batch only once."""

import unicodedata
from collections.abc import Sequence
from functools import partial

from slabwork.dsl import Annotator, Settings, Stage
from slabwork.slabs import Batch, Lexicon, Packed, Slab, Strings, Table
from slabwork.stages.text.annotations import Term, Token

_FIRST_COMBINING = 0x300


class MakeTerms(Settings, Annotator[Slab[str, Token], Slab[str, Term]], frozen=True):
    """Starts the `Term` layer: one for each token, with its text in Unicode's composed form (NFC)."""

    def objection(self, earlier: Sequence[Stage]) -> str | None:
        for stage in earlier:
            if not isinstance(stage, MakeTerms) and any(issubclass(k, Term) for k in stage.signature().gives.layers):
                return f"MakeTerms starts the terms afresh, which would undo {stage.stage_name}. Put it before that."
        return None

    def annotate_batch(self, batch: Batch[Slab[str, Token]]) -> Batch[Slab[str, Term]]:
        tokens = batch[Token].table
        text = covered_text(batch.derive(Packed.of), tokens)
        unstemmed = Strings.repeat("", len(tokens))
        return batch.put_columns(
            Term, tokens.bounds, begin=tokens.begins, end=tokens.ends, text=text, unstemmed=unstemmed
        )


def covered_text(texts: Packed, spans: Table) -> Strings:
    """The text of each span, in NFC."""
    lexicon = Lexicon()
    codes = lexicon.number_spans(texts, spans.begins, spans.ends, spans.bounds)
    found = lexicon.strings()
    values = Packed(found.points.copy(), found.bounds.copy())  # Without the lexicon's spare room.
    return Strings(codes, values.changed(values.reaching(_FIRST_COMBINING), partial(unicodedata.normalize, "NFC")))
