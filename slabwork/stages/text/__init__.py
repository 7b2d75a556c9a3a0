"""From text to tokens and terms."""

from slabwork.stages.text.annotations import Ngram, NounPhrase, Sentence, Term, Token
from slabwork.stages.text.ngrams import MakeNgrams
from slabwork.stages.text.refine import DropStopWords, FilterLength, FoldCase, Stem
from slabwork.stages.text.sentences import SplitSentences
from slabwork.stages.text.terms import MakeTerms
from slabwork.stages.text.tokenize import Tokenize

__all__ = [
    "DropStopWords", "FilterLength", "FoldCase", "MakeNgrams", "MakeTerms", "Ngram", "NounPhrase", "Sentence",
    "SplitSentences", "Stem", "Term", "Token", "Tokenize",
]  # fmt: skip
