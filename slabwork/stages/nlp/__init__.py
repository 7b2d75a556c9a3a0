"""Language models as stages. A model's library is imported when the stage first runs."""

from slabwork.stages.nlp.annotations import Constituent, Dependency, Entity, Lemma, PartOfSpeech, ScoredEntity
from slabwork.stages.nlp.errors import UnavailableModelError
from slabwork.stages.nlp.huggingface import ClassifyTokens
from slabwork.stages.nlp.link_grammar import ParseConstituents
from slabwork.stages.nlp.spacy_docs import from_doc, to_doc
from slabwork.stages.nlp.spacy_stages import (
    FindEntities,
    FindNounPhrases,
    Lemmatize,
    ParseDependencies,
    SplitSentencesWithSpacy,
    TagPartsOfSpeech,
    TokenizeWithSpacy,
)

__all__ = [
    "ClassifyTokens", "Constituent", "Dependency", "Entity", "FindEntities", "FindNounPhrases", "Lemma", "Lemmatize",
    "ParseConstituents", "ParseDependencies", "PartOfSpeech", "ScoredEntity", "SplitSentencesWithSpacy",
    "TagPartsOfSpeech", "TokenizeWithSpacy", "UnavailableModelError", "from_doc", "to_doc",
]  # fmt: skip
