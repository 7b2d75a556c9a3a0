"""spaCy's `Doc`s for a batch, lined up with its tokens, and read and written as columns.

A `Doc` must hold every character. So it also has tokens for odd spaces, and for what a tokenizer dropped.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from spacy.language import Language
from spacy.tokens import Doc

from slabwork.errors import SlabError
from slabwork.slabs import Column, Layers, Strings, Table
from slabwork.slabs.arrays import Mask, Rows, bounds_of, owners
from slabwork.stages.nlp.annotations import Dependency, Entity, Lemma, PartOfSpeech
from slabwork.stages.text import NounPhrase, Sentence, Token

Values: TypeAlias = NDArray[np.uint64]
_TAGS = {
    "", "ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM", "PART", "PRON", "PROPN", "PUNCT", "SCONJ",
    "SPACE", "SYM", "VERB", "X",
}  # fmt: skip


class Aligned:
    """Tokens are numbered through the batch. `rows` are those that the slabs have, or would have."""

    def __init__(self, docs: Sequence[Doc]) -> None:
        self.docs, self.vocab = docs, docs[0].vocab
        self.bounds = bounds_of([len(doc) for doc in docs])
        self.documents = owners(self.bounds)
        self.begins = self.read("IDX").astype(np.int64)
        self.ends = self.begins + self.read("LENGTH").astype(np.int64)
        self.visible = self.rows = np.flatnonzero(self.read("IS_SPACE") == 0)

    @classmethod
    def of(cls, nlp: Language, texts: Sequence[str], tokens: Table | None) -> "Aligned":
        # spaCy cannot hash a lone surrogate. Each becomes one question mark, so no offset moves.
        own = cls([nlp.tokenizer(text.encode(errors="replace").decode()) for text in texts])
        if tokens is None or own.has_tokens(tokens):
            return own
        aligned = cls([_recut(doc, tokens.document(number)) for number, doc in enumerate(own.docs)])
        aligned.rows = aligned.rows_of(tokens)
        return aligned

    def has_tokens(self, tokens: Table) -> bool:
        own = self.tokens()
        return all(np.array_equal(getattr(own, name), getattr(tokens, name)) for name in ("bounds", "begins", "ends"))

    def read(self, attribute: str) -> Values:
        return np.concatenate([doc.to_array(attribute) for doc in self.docs])

    def write(self, **attributes: NDArray[Any]) -> None:
        values: Any = np.stack([column.astype(np.uint64) for column in attributes.values()], axis=1)
        for doc, (first, beyond) in zip(self.docs, pairwise(self.bounds.tolist()), strict=True):
            if beyond > first:
                doc.from_array(list(attributes), values[first:beyond])

    def rows_of(self, spans: Table) -> Rows:
        """The token that each annotation stands on."""
        rows = self._first_from(spans, spans.begins)
        wanted = np.stack([owners(spans.bounds), spans.begins, spans.ends])
        found = np.pad([self.documents, self.begins, self.ends], ((0, 0), (0, 1)), constant_values=-1)[:, rows]
        if len(wrong := np.flatnonzero((wanted != found).any(axis=0))):
            raise SlabError(f"spaCy needs {spans.annotation(wrong.item(0))!r} to have the span of one token.")
        return rows

    def starts_of(self, sentences: Table) -> Mask:
        """Which tokens start a sentence. So does any text that lies between two sentences."""
        starts = np.zeros(len(self.begins) + 1, np.bool_)
        visible = np.append(self.visible, len(self.begins))
        after = visible[np.searchsorted(self.visible, self._first_from(sentences, sentences.ends))]
        starts[self._first_from(sentences, sentences.begins)] = starts[after] = starts[self.bounds] = True
        return starts[:-1]

    def openings(self, starts: Mask) -> Rows:
        """Which of the visible tokens come first in their sentences."""
        return np.flatnonzero(np.diff(np.cumsum(starts)[self.visible], prepend=-1))

    def read_starts(self) -> Mask:
        starts: Mask = self.read("SENT_START") == 1
        starts[self.bounds[self.bounds < len(starts)]] = True
        return starts

    def write_starts(self, starts: Mask) -> None:
        self.write(SENT_START=np.where(starts, 1, -1))

    def tokens(self) -> Table:
        return self._table(Token, self.rows, self.rows)

    def sentences(self, starts: Mask) -> Table:
        openings = self.openings(starts)
        return self._table(Sentence, self.visible[openings], self.visible[np.roll(openings, -1) - 1])

    def tags(self, tags: Values, fine_tags: Values, features: Values) -> Table:
        known = self._strings(features)
        known = Strings(known.codes, ["" if value == "_" else value for value in known.values])
        columns = {"tag": self._strings(tags), "fine_tag": self._strings(fine_tags), "features": known}
        return self._table(PartOfSpeech, self.rows, self.rows, **columns)

    def lemmas(self, lemmas: Values) -> Table:
        return self._table(Lemma, self.rows, self.rows, text=self._strings(lemmas))

    def dependencies(self, offsets: Values, labels: Values, tokens: Layers[Token]) -> Table:
        """A head that the slab has no token for hands its dependents to its own head."""
        parents = np.arange(len(offsets)) + offsets.astype(np.int64)
        places = np.full(len(offsets), -1)
        places[self.rows] = np.arange(len(self.rows))
        heads = parents[self.rows]
        while len(moving := np.flatnonzero((places[heads] < 0) & (parents[heads] != heads))):
            heads[moving] = parents[heads[moving]]
        found = np.where(heads == self.rows, -1, places[heads])
        labels = labels.copy()
        labels[self.rows[found < 0]] = self.vocab.strings.add("ROOT")
        objects = np.fromiter([*(token for layer in tokens for token in layer), None], object, len(self.rows) + 1)
        return self._table(Dependency, self.rows, self.rows, label=self._strings(labels), head=objects[found])

    def entities(self) -> list[list[Entity]]:
        return [[Entity(span.start_char, span.end_char, span.label_) for span in doc.ents] for doc in self.docs]

    def noun_phrases(self) -> list[list[NounPhrase]]:
        return [
            [NounPhrase(span.end_char - len(span.text.lstrip()), span.end_char) for span in spans]
            for spans in (doc.noun_chunks if doc.has_annotation("DEP") else () for doc in self.docs)
        ]

    def write_tags(self, tags: Table) -> None:
        self._write_strings(tags, "tag", "POS", lambda tag: self.vocab.strings[tag if tag in _TAGS else "X"])
        self._write_strings(tags, "fine_tag", "TAG", self.vocab.strings.add)
        self._write_strings(tags, "features", "MORPH", self.vocab.morphology.add)

    def write_lemmas(self, lemmas: Table) -> None:
        self._write_strings(lemmas, "text", "LEMMA", self.vocab.strings.add)

    def write_dependencies(self, dependencies: Table, starts: Mask) -> None:
        """A token without a dependency hangs on a neighbour in its sentence, or spaCy would start one there."""
        rows, everyone = self.rows_of(dependencies), np.arange(len(starts))
        if not len(rows):
            return
        heads, sentences = everyone.copy(), np.cumsum(starts)
        for step in (0, -1):
            neighbours = rows.take(np.searchsorted(rows, everyone) + step, mode="clip")
            heads = np.where(sentences[neighbours] == sentences, neighbours, heads)
        held: list[Any] = [
            head or own
            for head, own in zip(dependencies.columns["head"].tolist(), dependencies.annotations(), strict=True)
        ]
        heads[rows] = self.rows_of(Table.of(Token, held, dependencies.bounds))
        labels = np.full(len(starts), self.vocab.strings.add("dep"), np.uint64)
        labels[rows] = _numbered(dependencies.strings("label"), lambda label: self.vocab.strings.add(label or "dep"))
        self.write(HEAD=heads - everyone, DEP=labels)

    def _write_strings(self, table: Table, field: str, attribute: str, number: Callable[[str], int]) -> None:
        values, rows, new = self.read(attribute), self.rows_of(table), _numbered(table.strings(field), number)
        if not np.array_equal(values[rows], new):
            values[rows] = new
            self.write(**{attribute: values})

    def _first_from(self, spans: Table, offsets: NDArray[Any]) -> Rows:
        wanted: Rows = owners(spans.bounds) << 32 | offsets
        return np.searchsorted(self.documents << 32 | self.begins, wanted)

    def _strings(self, values: Values) -> Strings:
        distinct, codes = np.unique(values[self.rows], return_inverse=True)
        return Strings(codes.astype(np.int32), [self.vocab.strings[value] for value in distinct.tolist()])

    def _table(self, kind: type[Any], firsts: Rows, lasts: Rows, **columns: Column) -> Table:
        edges = {"begin": self.begins[firsts], "end": self.ends[lasts]}
        return Table(kind, {**edges, **columns}, np.searchsorted(firsts, self.bounds))


def _numbered(strings: Strings, number: Callable[[str], int]) -> Values:
    own = strings.compact()
    return np.array(list(map(number, own.values)), np.uint64)[own.codes]


def _recut(own: Doc, tokens: Table) -> Doc:
    """A `Doc` of the given tokens, with spaCy's own in the gaps."""
    text, given = own.text, list(zip(tokens.begins.tolist(), tokens.ends.tolist(), strict=True))
    if (tokens.begins == tokens.ends).any() or (tokens.begins[1:] < tokens.ends[:-1]).any():
        raise SlabError("spaCy cannot work on tokens that are empty or that overlap.")
    norms = {(begin, begin + length): norm for begin, length, norm in own.to_array(["IDX", "LENGTH", "NORM"]).tolist()}
    edges = np.array([*norms, (0, len(text))]).ravel()
    within = np.searchsorted(tokens.begins, edges) > np.searchsorted(tokens.ends, edges, "right")
    cuts, wanted = np.unique(np.concatenate([edges[~within], tokens.begins, tokens.ends])), set(given)
    spans: list[tuple[int, int]] = []
    spaces: list[bool] = []
    for span in pairwise(cuts.tolist()):
        if text[span[0] : span[1]] == " " and spans and not spaces[-1] and span not in wanted:
            spaces[-1] = True
        else:
            spans.append(span)
            spaces.append(False)
    doc = Doc(own.vocab, [text[begin:end] for begin, end in spans], spaces)
    # The tokenizer knows that `n't` is `not`, and the models were trained on that.
    kept: Any = np.array([norms.get(span, 0) for span in spans], np.uint64)
    return doc.from_array(["NORM"], kept) if spans else doc
