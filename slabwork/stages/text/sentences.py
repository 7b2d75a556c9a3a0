"""Cuts text into sentences."""

from collections.abc import Callable

import numpy as np

from slabwork.dsl import Annotator, Settings
from slabwork.slabs import Batch, Lexicon, Packed, Slab
from slabwork.slabs.arrays import Array, Mask, Rows, owners
from slabwork.stages.ingest.annotations import Block
from slabwork.stages.text import sentence_rules as rules
from slabwork.stages.text.annotations import Sentence
from slabwork.stages.text.ngrams import without_crossing_ngrams
from slabwork.stages.text.pauses import CLOSING, OPENING, Pauses, find_pauses
from slabwork.stages.text.sentence_rules import After, Before, Space

_NARROWEST_WRAP, _WIDEST_WRAP = 55, 140


class SplitSentences(Settings, Annotator[Slab[str], Slab[str, Sentence]], frozen=True):
    """Marks sentences by rule. Where the document has structure, none runs into or out of a heading, item or cell."""

    def annotate_batch(self, batch: Batch[Slab[str]]) -> Batch[Slab[str, Sentence]]:
        texts = batch.derive(Packed.of)
        pauses = find_pauses(texts.points, passage_cuts(batch))
        ending = _endings(texts, pauses)
        begins, ends = (
            pauses.right[ending & (pauses.line_ends != CLOSING)],
            pauses.left[ending & (pauses.line_ends != OPENING)],
        )
        bounds = np.searchsorted(begins, texts.bounds)
        starts = texts.bounds[owners(bounds)]
        return without_crossing_ngrams(batch.put_columns(Sentence, bounds, begin=begins - starts, end=ends - starts))


def passage_cuts(batch: Batch[Slab[str]]) -> Rows:
    """The edges of the documents and of their blocks, as offsets into the batch's joined text."""
    bounds = batch.derive(Packed.of).bounds
    edges = [bounds]
    for table in blocks.tables if (blocks := batch.get(Block)) else ():
        starts = bounds[owners(table.bounds)]
        edges += [starts + table.begins, starts + table.ends]
    return np.unique(np.concatenate(edges))


def _endings(texts: Packed, pauses: Pauses) -> Mask:
    """Which pauses end a sentence. The rules see each distinct word, and each distinct situation, once."""
    left, numbering = _judge(texts, pauses.word_begin, pauses.left, rules.before, rules.is_numbering)
    (right,) = _judge(texts, pauses.right, pauses.word_end, rules.after)
    follows = pauses.word_begin == _rolled(pauses.right, 1)
    earlier = np.where(follows, _rolled(left, 1), 0)
    facts = {
        Space.PRESENT: pauses.right > pauses.left,
        Space.WIDE: pauses.right > pauses.left + 1,
        Space.LINE_END: pauses.line_ends > 0,
        Space.CHOSEN_LINE_END: _chosen_line_ends(pauses),
        Space.BLANK_LINE: pauses.line_ends > 1,
        Space.ASIDE: pauses.aside,
        Space.AFTER_ABBREVIATION: earlier == Before.ABBREVIATION.value,
        Space.AFTER_STOP: earlier >= Before.STOP.value,
    }
    space = sum(flag.value * holds for flag, holds in facts.items())
    situations, which = np.unique(space << 16 | left << 8 | right, return_inverse=True)
    verdicts = [rules.ends_sentence(Before(s >> 8 & 255), Space(s >> 16), After(s & 255)) for s in situations.tolist()]
    ending = np.array(verdicts, np.bool_)[which] | (pauses.line_ends < 0)
    # A clause's number belongs to its first sentence.
    numbered = (numbering > 0) & follows & _rolled(ending | (pauses.line_ends > 0), 1) & (pauses.line_ends == 0)
    numbered &= _rolled(ending, 1) | (_rolled(pauses.line_length, 1) < _NARROWEST_WRAP)
    return ending & ~numbered  # type: ignore[no-any-return]


def _judge(texts: Packed, begins: Rows, ends: Rows, *questions: Callable[[str], int]) -> list[Rows]:
    lexicon, whole = Lexicon(), Packed(texts.points, np.array((0, len(texts.points))))
    numbers = lexicon.number_spans(
        whole, np.ascontiguousarray(begins), np.ascontiguousarray(ends), np.array((0, len(begins)))
    )
    words = lexicon.strings().tolist()
    return [np.fromiter(map(question, words), np.int64, len(words))[numbers] for question in questions]


def _chosen_line_ends(pauses: Pauses) -> Mask:
    """A line's end was chosen if the next word would have fitted, or if the line is too long to have been wrapped."""
    rows = np.flatnonzero(pauses.line_ends)
    lengths, kinds = pauses.line_length[rows], pauses.line_ends[rows]
    widths = np.maximum(_rolled(lengths, -1), np.where(_rolled(kinds, 1) == 1, _rolled(lengths, 1), 0))
    filled = lengths + (pauses.word_end - pauses.right)[rows]
    chosen = np.zeros(len(pauses.left), np.bool_)
    chosen[rows] = (filled < np.maximum(widths * 0.75, _NARROWEST_WRAP)) | (np.maximum(lengths, widths) > _WIDEST_WRAP)
    return chosen


def _rolled(array: Array, steps: int) -> Array:
    """`np.roll`, whose overhead would be a sixth of a short document's time."""
    rolled: Array = np.empty_like(array)
    rolled[steps:], rolled[:steps] = array[:-steps], array[-steps:]
    return rolled
