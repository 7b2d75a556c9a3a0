"""spaCy's models as stages. Each works on the tokens and sentences that the slab has, whoever made them."""

import os
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from pydantic import Field

from slabwork.dsl import Annotator, Settings, Stage
from slabwork.extras import require
from slabwork.slabs import Batch, Slab, Table
from slabwork.stages.nlp.annotations import Dependency, Entity, Lemma, PartOfSpeech
from slabwork.stages.nlp.errors import UnavailableModelError
from slabwork.stages.text import NounPhrase, Sentence, Token
from slabwork.stages.text.ngrams import without_crossing_ngrams
from slabwork.stages.text.objections import to_new_tokens

if TYPE_CHECKING:
    from slabwork.stages.nlp.spacy_model import Analysis, SpacyModel

Segmented: TypeAlias = Slab[str, Sentence, Token]


class _Spacy(Settings, frozen=True):
    model: str = Field(default_factory=lambda: os.environ.get("SLABWORK_SPACY_MODEL") or "en_core_web_sm")
    """An installed model's name, or a model's folder."""

    def resource_key(self) -> Hashable:
        """All the stages of one model share it."""
        return _Spacy, self.model

    def setup(self) -> "SpacyModel":
        require("spacy", UnavailableModelError)
        from slabwork.stages.nlp.spacy_model import SpacyModel

        return SpacyModel(self.model)


def _analysis(model: "SpacyModel", batch: Batch[Segmented]) -> "Analysis":
    return model.analysis(batch, batch[Token].table, batch[Sentence].table)


def _put(batch: Batch[Slab[str]], table: Table) -> Batch[Any]:
    return batch.put_columns(table.kind, table.bounds, **table.columns)


class TokenizeWithSpacy(_Spacy, Annotator[Slab[str], Slab[str, Token]], frozen=True):
    """spaCy's tokens, with punctuation and without those that are only space."""

    def objection(self, earlier: Sequence[Stage]) -> str | None:
        return to_new_tokens(self, earlier)

    def annotate_batch(self, batch: Batch[Slab[str]]) -> Batch[Slab[str, Token]]:
        return _put(batch, self.resource().analysis(batch, None).aligned.tokens())


class SplitSentencesWithSpacy(_Spacy, Annotator[Slab[str], Slab[str, Sentence]], frozen=True):
    """The sentences that spaCy's parser finds. Later stages of the same model reuse its work."""

    def annotate_batch(self, batch: Batch[Slab[str]]) -> Batch[Slab[str, Sentence]]:
        model, tokens = self.resource(), batch.get(Token)
        model.require("parser or sentencizer", "token.is_sent_start")
        analysis = model.analysis(batch, tokens.table if tokens else None)
        return without_crossing_ngrams(_put(batch, analysis.aligned.sentences(analysis.starts)))


class TagPartsOfSpeech(_Spacy, Annotator[Segmented, Slab[str, PartOfSpeech]], frozen=True):
    """Gives each token its tags and morphological features."""

    def annotate_batch(self, batch: Batch[Segmented]) -> Batch[Slab[str, PartOfSpeech]]:
        self.resource().require("tagger", "token.tag", "token.pos")
        analysis = _analysis(self.resource(), batch)
        return _put(batch, analysis.aligned.tags(*(analysis.syntax[name] for name in ("POS", "TAG", "MORPH"))))


class Lemmatize(_Spacy, Annotator[Slab[str, Sentence, Token, PartOfSpeech], Slab[str, Lemma]], frozen=True):
    """Gives each token its dictionary form, by the tags that the slab has."""

    def annotate_batch(self, batch: Batch[Slab[str, Sentence, Token, PartOfSpeech]]) -> Batch[Slab[str, Lemma]]:
        self.resource().require("lemmatizer", "token.lemma")
        return _put(batch, _analysis(self.resource(), batch).lemmas(batch[PartOfSpeech].table))


class FindEntities(_Spacy, Annotator[Segmented, Slab[str, Entity]], frozen=True):
    """Marks named entities, each within its sentence."""

    def annotate_batch(self, batch: Batch[Segmented]) -> Batch[Slab[str, Entity]]:
        self.resource().require("entity recognizer", "doc.ents")
        return batch.put(Entity, _analysis(self.resource(), batch).entities)


class ParseDependencies(_Spacy, Annotator[Segmented, Slab[str, Dependency]], frozen=True):
    """Links each token to its head, within its sentence."""

    def annotate_batch(self, batch: Batch[Segmented]) -> Batch[Slab[str, Dependency]]:
        self.resource().require("parser", "token.dep")
        analysis = _analysis(self.resource(), batch)
        return _put(batch, analysis.aligned.dependencies(analysis.syntax["HEAD"], analysis.syntax["DEP"], batch[Token]))


class FindNounPhrases(
    _Spacy, Annotator[Slab[str, Token, PartOfSpeech, Dependency], Slab[str, NounPhrase]], frozen=True
):
    """Marks the innermost noun phrases, by the tags and dependencies that the slab has."""

    def annotate_batch(self, batch: Batch[Slab[str, Token, PartOfSpeech, Dependency]]) -> Batch[Slab[str, NounPhrase]]:
        nlp = self.resource().nlp
        from slabwork.stages.nlp.aligned import Aligned

        if nlp.vocab.get_noun_chunks is None:
            raise UnavailableModelError(f"spaCy has no rules for noun phrases in the language {nlp.lang!r}.")
        aligned = Aligned.of(nlp, batch.contents(), batch[Token].table)
        aligned.write_tags(batch[PartOfSpeech].table)
        aligned.write_dependencies(batch[Dependency].table, aligned.read_starts())
        return batch.put(NounPhrase, aligned.noun_phrases())
