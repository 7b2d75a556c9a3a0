"""A spaCy pipeline, run in parts. The stages that a batch goes through share what has been worked out."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
import spacy
from spacy.tokens import Doc

from slabwork.dsl.worker import worker
from slabwork.errors import InputError
from slabwork.slabs import Batch, Slab, Table
from slabwork.slabs.arrays import Mask
from slabwork.stages.nlp.aligned import Aligned, Values
from slabwork.stages.nlp.annotations import Entity
from slabwork.stages.nlp.errors import UnavailableModelError

_TOKENS_AT_A_TIME = 4096
_PARTS = {"doc.ents": "entities", "token.lemma": "lemmas", "doc.cats": "unused"}


class SpacyModel:
    def __init__(self, name: str) -> None:
        try:
            self.nlp = spacy.load(name)
        except OSError as error:
            raise UnavailableModelError(
                f"spaCy has no model at or named {name}. Get one with: python -m spacy download en_core_web_sm"
            ) from error
        self.name = name
        self._assigned = {field for part in self.nlp.pipe_names for field in self.nlp.get_pipe_meta(part).assigns}
        self.parts: dict[str, list[str]] = {"syntax": [], **{part: [] for part in _PARTS.values()}}
        for component in self.nlp.pipe_names:
            meta = self.nlp.get_pipe_meta(component)
            if meta.retokenizes:
                raise UnavailableModelError(f"{component} in {name} changes the tokens. Save the model without it.")
            self.parts[next((_PARTS[field] for field in meta.assigns if field in _PARTS), "syntax")].append(component)

    def require(self, job: str, *fields: str) -> None:
        if self._assigned.isdisjoint(fields):
            raise UnavailableModelError(f"The spaCy model {self.name} has no {job}. Choose another with model=.")

    def analysis(self, batch: Batch[Slab[str]], tokens: Table | None, sentences: Table | None = None) -> "Analysis":
        """The batch's latest analysis, if it has these tokens and sentences. `None` stands for spaCy's own."""
        latest = batch.derive(self._no_analysis)
        if not (latest and latest[0].takes(tokens, sentences)):
            latest[:] = [Analysis(self, batch.contents(), tokens)]
            latest[0].takes(tokens, sentences)
        return latest[0]

    def _no_analysis(self, texts: Sequence[str]) -> list["Analysis"]:
        return []


class Analysis:
    """Each part of the pipeline runs once, when it is first asked for."""

    def __init__(self, model: SpacyModel, texts: Sequence[str], tokens: Table | None) -> None:
        self._model, self._own_tokens = model, tokens is None
        self.aligned = Aligned.of(model.nlp, texts, tokens)
        self._given_starts: Mask | None = None
        self._found_starts: Mask | None = None

    def takes(self, tokens: Table | None, sentences: Table | None) -> bool:
        """Whether the work so far holds for these tokens and sentences. It adopts the sentences if it has none."""
        if not (self._own_tokens if tokens is None else self.aligned.has_tokens(tokens)):
            return False
        if sentences is None:
            return self._given_starts is None
        starts = self.aligned.starts_of(sentences)
        if self._given_starts is None and self._found_starts is None:
            self._given_starts = starts
        return np.array_equal(self.aligned.openings(starts), self.aligned.openings(self.starts))

    @property
    def starts(self) -> Mask:
        if self._given_starts is not None:
            return self._given_starts
        if self._found_starts is None:
            self._found_starts = self.syntax["SENT_START"] == 1
        return self._found_starts

    @cached_property
    def syntax(self) -> dict[str, Values]:
        """Tags and dependencies come together, since spaCy's rules correct the one by the other."""
        if self._given_starts is not None:
            self.aligned.write_starts(self._given_starts)
        self._run(self._model.parts["syntax"])
        found = {name: self.aligned.read(name) for name in ("POS", "TAG", "MORPH", "LEMMA", "HEAD", "DEP")}
        return found | {"SENT_START": self.aligned.read_starts().astype(np.uint64)}

    def lemmas(self, tags: Table) -> Table:
        self.aligned.write(LEMMA=self.syntax["LEMMA"])
        self.aligned.write_tags(tags)
        self._run(self._model.parts["lemmas"])
        return self.aligned.lemmas(self.aligned.read("LEMMA"))

    @cached_property
    def entities(self) -> list[list[Entity]]:
        nlp, names = self._model.nlp, self._model.parts["entities"]
        heard = [name for _, part in nlp.pipeline for name in getattr(part, "listening_components", ())]
        if any(name in heard or nlp.get_pipe_meta(name).factory != "ner" for name in names):
            # It shares the tagger's embedding, or has rules that may look at tags and lemmas.
            self.lemmas(self.aligned.tags(self.syntax["POS"], self.syntax["TAG"], self.syntax["MORPH"]))
        self.aligned.write_starts(self.starts)
        self._run(names)
        return self.aligned.entities()

    def _run(self, names: Sequence[str]) -> None:
        nlp = self._model.nlp
        if (longest := int(self.aligned.ends.max(initial=0))) > nlp.max_length:
            raise InputError(f"It has {longest:,} characters, and spaCy takes at most {nlp.max_length:,}. Split it.")
        for docs in self._groups():
            worker.check_cancelled()
            for name in names:
                _apply(nlp.get_pipe(name), docs)

    def _groups(self) -> Iterator[list[Doc]]:
        """Small groups keep the models' arrays in the cache, and bound their memory."""
        numbered = zip((self.aligned.bounds // _TOKENS_AT_A_TIME).tolist(), self.aligned.docs, strict=False)
        return ([doc for _, doc in group] for _, group in groupby(numbered, key=lambda pair: pair[0]))


def _apply(component: Callable[[Doc], Any], docs: list[Doc]) -> None:
    pipe = getattr(component, "pipe", None)
    list(pipe(docs, batch_size=len(docs)) if pipe else map(component, docs))
