"""Each marked line is an error to the checkers and at run time. The mark is what the mypy plugin says."""

# pyright: reportUnusedExpression=false
from slabwork import Slab, each, pipeline
from slabwork.stages import nlp
from slabwork.stages.ingest import ExtractText
from slabwork.stages.lsa import BuildDictionary, TruncatedSvd
from slabwork.stages.text import KeepAnnotated, MakeTerms, Match, MatchPattern, SplitSentences, Tokenize

text = pipeline(Slab[str])
sentences = text >> nlp.SplitSentencesWithSpacy()
tokens = sentences >> nlp.TokenizeWithSpacy()
tags = tokens >> nlp.TagPartsOfSpeech()
parse = nlp.ParseDependencies()

tags >> nlp.Lemmatize() >> nlp.FindEntities() >> parse >> nlp.FindNounPhrases()
text >> Tokenize() >> SplitSentences() >> nlp.TagPartsOfSpeech() >> nlp.ParseConstituents()
text >> nlp.ClassifyTokens(model="any") >> KeepAnnotated(nlp.Entity)
text >> MatchPattern(pattern="a") >> KeepAnnotated(Match)

text >> Tokenize() >> nlp.TagPartsOfSpeech()  # rejected: TagPartsOfSpeech needs Sentence
text >> nlp.TagPartsOfSpeech() >> Tokenize()  # rejected: TagPartsOfSpeech needs Sentence and Token
sentences >> nlp.FindEntities()  # rejected: FindEntities needs Token
sentences >> parse  # rejected: parse needs Token
tokens >> nlp.Lemmatize() >> nlp.TagPartsOfSpeech()  # rejected: Lemmatize needs PartOfSpeech
tags >> nlp.FindNounPhrases()  # rejected: FindNounPhrases needs Dependency
pipeline(Slab[bytes]) >> ExtractText() >> nlp.ParseConstituents()  # rejected: ParseConstituents needs Sentence
tokens >> KeepAnnotated(nlp.Entity)  # rejected: KeepAnnotated needs Entity
each(tokens) >> BuildDictionary()  # rejected: BuildDictionary needs Term
each(tokens >> MakeTerms()) >> TruncatedSvd()  # rejected: TruncatedSvd needs Weights
pipeline(Slab[bytes]) >> SplitSentences()  # rejected:
