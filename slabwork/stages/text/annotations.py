"""The layers of plain text."""

from dataclasses import field

from slabwork.slabs import Span


class Sentence(Span):
    """A sentence, without the space around it."""


class Token(Span):
    """A word, a number, or a kept delimiter."""


class Term(Span):
    """What a word counts as. Folding and stemming change `text`, and never move the span."""

    text: str
    unstemmed: str = field(default="", kw_only=True)
    """What `text` was before `Stem`, so that later filters judge the word itself. Empty until then."""


class Ngram(Term):
    """Neighbouring words as one term. Its text is theirs, joined by spaces."""

    words: int


class NounPhrase(Span):
    """A noun with its determiner and modifiers."""


class Match(Span):
    """What a matcher found. `slab[Match]` has the finds of them all."""

    label: str


class PatternMatch(Match): ...


class PhraseMatch(Match):
    phrase: str
    """As the list spells it."""
