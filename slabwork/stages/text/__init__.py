"""From text to tokens and terms."""

from slabwork.stages.text.annotations import Ngram, Sentence, Term, Token
from slabwork.stages.text.ngrams import MakeNgrams
from slabwork.stages.text.refine import DropStopWords, FilterLength, FoldCase, Stem
from slabwork.stages.text.terms import MakeTerms
from slabwork.stages.text.tokenize import Tokenize

__all__ = [
    "DropStopWords", "FilterLength", "FoldCase", "MakeNgrams", "MakeTerms", "Ngram", "Sentence", "Stem", "Term",
    "Token", "Tokenize",
]  # fmt: skip
