"""The layers that language models add. The first three have one annotation for each token, with its span."""

from dataclasses import field

from slabwork.slabs import Span
from slabwork.stages.text import Token


class PartOfSpeech(Span):
    tag: str
    """The universal tag, such as NOUN."""
    fine_tag: str = ""
    """The treebank's own, such as NNS."""
    features: str = ""
    """As in CoNLL-U: `Number=Plur|Person=3`."""


class Lemma(Span):
    text: str


class Dependency(Span):
    """How the token at this span depends on its head. A sentence's root has none."""

    label: str
    head: Token | None


class Entity(Span):
    label: str


class ScoredEntity(Entity):
    score: float = field(compare=False)
    """The model's confidence, from 0 to 1. Equality ignores it, as its last digits depend on the batch."""


class Constituent(Span):
    """A phrase in a sentence's tree. The words that no child covers are its own."""

    label: str
    children: tuple["Constituent", ...] = ()
