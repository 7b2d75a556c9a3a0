"""From text to sentences, tokens and terms; matchers; filters."""

from slabwork.stages.text.annotations import Match, Ngram, NounPhrase, PatternMatch, PhraseMatch, Sentence, Term, Token
from slabwork.stages.text.filters import DropMatching, KeepAnnotated, KeepLength, KeepMatching, KeepMetadata
from slabwork.stages.text.navigation import DropNavigation
from slabwork.stages.text.ngrams import MakeNgrams
from slabwork.stages.text.patterns import MatchPattern
from slabwork.stages.text.phrases import MatchPhrases
from slabwork.stages.text.refine import DropStopWords, FilterLength, FoldCase, Stem
from slabwork.stages.text.sentences import SplitSentences
from slabwork.stages.text.terms import MakeTerms
from slabwork.stages.text.tokenize import Tokenize
from slabwork.stages.text.words import read_phrases, read_words

__all__ = [
    "DropMatching", "DropNavigation", "DropStopWords", "FilterLength", "FoldCase", "KeepAnnotated", "KeepLength",
    "KeepMatching", "KeepMetadata", "MakeNgrams", "MakeTerms", "Match", "MatchPattern", "MatchPhrases", "Ngram",
    "NounPhrase", "PatternMatch", "PhraseMatch", "Sentence", "SplitSentences", "Stem", "Term", "Token", "Tokenize",
    "read_phrases", "read_words",
]  # fmt: skip
