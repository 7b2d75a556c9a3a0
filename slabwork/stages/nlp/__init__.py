"""Language models as stages."""

from slabwork.stages.nlp.annotations import Constituent, Dependency, Entity, Lemma, PartOfSpeech, ScoredEntity

__all__ = ["Constituent", "Dependency", "Entity", "Lemma", "PartOfSpeech", "ScoredEntity"]
