"""Gives each token its text, making each distinct string of a batch only once."""

import random
import unicodedata
from collections.abc import Sequence
from itertools import count

import numpy as np

from slabwork.dsl import Annotator, Settings, Stage
from slabwork.kernels import inlined, kernel
from slabwork.slabs import Batch, Slab, Strings, Table
from slabwork.slabs.columns import Ints, Rows
from slabwork.stages.text.annotations import Term, Token
from slabwork.stages.text.codepoints import CodePoints, Points, code_points, text_of

_GAP = 0xFFFFFFFF  # No code point.
# Differs between runs, so that no text can be written to collide. Results do not depend on it.
_MULTIPLIER = random.SystemRandom().randrange(2**29, 2**30) | 1


class MakeTerms(Settings, Annotator[Slab[str, Token], Slab[str, Term]], frozen=True):
    """Starts the `Term` layer: one for each token, with its text in Unicode's composed form (NFC)."""

    def objection(self, earlier: Sequence[Stage]) -> str | None:
        for stage in earlier:
            if not isinstance(stage, MakeTerms) and any(issubclass(k, Term) for k in stage.signature().gives.layers):
                return f"MakeTerms starts the terms afresh, which would undo {stage.stage_name}. Put it before that."
        return None

    def annotate_batch(self, batch: Batch[Slab[str, Token]]) -> Batch[Slab[str, Term]]:
        tokens = batch[Token].table
        text = covered_text(batch.derive(code_points), tokens)
        unstemmed = Strings.repeat("", len(tokens))
        return batch.put_columns(
            Term, tokens.bounds, begin=tokens.begins, end=tokens.ends, text=text, unstemmed=unstemmed
        )


def covered_text(text: CodePoints, spans: Table) -> Strings:
    """The text of each span, in NFC."""
    codes, pool = _intern(text.points, spans.begins, spans.ends, spans.bounds, text.bounds, _MULTIPLIER)
    separator = next(point for point in count() if point not in pool)
    pool[pool == _GAP] = separator
    values = text_of(pool).split(chr(separator))[:-1]
    return Strings(codes, [value if value.isascii() else unicodedata.normalize("NFC", value) for value in values])


@inlined
def _slot(digest: int, slots: Ints) -> int:
    return (digest * len(slots)) >> 32


@kernel
def _intern(points: Points, begins: Ints, ends: Ints, bounds: Rows, starts: Rows, factor: int) -> tuple[Ints, Points]:
    """A code for each span, and the distinct texts in code order, with a gap after each."""
    codes = np.empty(len(begins), np.int32)
    digests = np.empty(len(begins), np.uint32)
    offsets = np.empty(len(begins) + 1, np.int64)
    longest_pool = len(begins)
    for row in range(len(begins)):
        longest_pool += np.int64(ends[row] - begins[row])
    pool = np.empty(longest_pool, np.uint32)
    offsets[0] = distinct = 0
    size = 16
    while size < len(begins) // 8:
        size *= 2
    slots = np.full(size, -1, np.int32)
    document = row = 0
    while row < len(begins):
        # The table grows between runs of this loop, which is twice as fast when its arrays stay the same.
        row, document, distinct = _fill(
            points, begins, ends, bounds, starts, factor, codes, digests, offsets, pool, slots, row, document, distinct
        )
        if row < len(begins):
            slots = np.full(4 * len(slots), -1, np.int32)
            for code in range(distinct):
                slot = _slot(np.int64(digests[code]), slots)
                while slots[slot] >= 0:
                    slot = (slot + 1) & (len(slots) - 1)
                slots[slot] = code
    return codes, pool[: offsets[distinct]]


@inlined
def _fill(
    points: Points, begins: Ints, ends: Ints, bounds: Rows, starts: Rows, factor: int, codes: Ints, digests: Points,
    offsets: Rows, pool: Points, slots: Ints, row: int, document: int, distinct: int,
) -> tuple[int, int, int]:  # fmt: skip
    """Interns spans from `row` on, until they end or the table is half full."""
    while row < len(begins) and 2 * distinct < len(slots):
        while row >= bounds[document + 1]:
            document += 1
        first, length = starts[document] + begins[row], np.int64(ends[row] - begins[row])
        digest = 1
        for at in range(length):  # An unsigned index spares Numba the check for a negative one.
            digest = ((digest ^ (digest >> 15) ^ np.int64(points[np.uint64(first + at)])) * factor) & 0xFFFFFFFF
        slot = _slot(digest, slots)
        while slots[slot] >= 0:
            code = slots[slot]
            if digests[code] == digest and offsets[code + 1] - offsets[code] - 1 == length:
                stored, at = offsets[code], 0
                while at < length and pool[np.uint64(stored + at)] == points[np.uint64(first + at)]:
                    at += 1
                if at == length:
                    break
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] < 0:
            slots[slot], digests[distinct], stored = distinct, digest, offsets[distinct]
            for at in range(length):
                pool[stored + at] = points[first + at]
            pool[stored + length] = _GAP
            offsets[distinct + 1] = stored + length + 1
            distinct += 1
        codes[row] = slots[slot]
        row += 1
    return row, document, distinct
