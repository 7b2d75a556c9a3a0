"""Each line that ends in `# rejected` must be an error under both checkers and at run time, and no other may be."""

from typing import assert_type

from slabwork import Corpus, Slab, Span, annotator, each, keep, pipeline
from slabwork.stages.ingest import ExtractText
from slabwork.stages.lsa import BuildDictionary, CountTerms, Entropy, Factors, LogEntropy, LsaModel, TruncatedSvd
from slabwork.stages.text import (
    DropStopWords,
    FoldCase,
    MakeNgrams,
    MakeTerms,
    Sentence,
    SplitSentences,
    Stem,
    Term,
    Token,
    Tokenize,
)


class Question(Span): ...


class Word(Token): ...


@annotator
def questions(slab: Slab[str, Sentence, Token]) -> Slab[str, Question]:
    return slab.add(Question, [])


@annotator
def own_tokens(slab: Slab[str]) -> Slab[str, Word]:
    return slab.add(Word, [Word(0, len(slab.content))])


@annotator
def wants_words(slab: Slab[str, Word]) -> Slab[str, Question]:
    return slab.add(Question, [])


@keep
def has_terms(slab: Slab[str, Term]) -> bool:
    return len(slab[Term]) > 0


text = pipeline(Slab[str])
files = pipeline(Slab[bytes])
terms = text >> Tokenize() >> MakeTerms()
refine = pipeline(Slab[str, Term]) >> FoldCase() >> DropStopWords() >> Stem()
counts = each(terms) >> BuildDictionary() >> CountTerms()
lsa = counts >> LogEntropy() >> TruncatedSvd(rank=2)
texts = Corpus.of([Slab[str]("red fox"), Slab[str]("red hen")])

assert_type(terms(Slab[str]("x"))[Term][0].text, str)
assert_type(lsa(texts).one(Factors).rank, int)
_1 = text >> SplitSentences() >> Tokenize() >> questions
_2 = text >> Tokenize() >> SplitSentences() >> questions
_3 = files >> ExtractText() >> terms >> refine >> MakeNgrams()
_4 = text >> own_tokens >> MakeTerms() >> wants_words
_5 = each(ExtractText()) >> each(terms >> has_terms) >> BuildDictionary()
_6 = counts >> Entropy() >> TruncatedSvd()
_7 = LsaModel.of(lsa(texts))

_10 = text >> Tokenize() >> questions  # rejected
_11 = text >> MakeTerms() >> Tokenize()  # rejected
_12 = text >> Tokenize() >> FoldCase()  # rejected
_13 = text >> Tokenize() >> refine  # rejected
_14 = text >> Tokenize() >> wants_words  # rejected
_15 = text >> Tokenize() >> has_terms  # rejected
_16 = files >> Tokenize()  # rejected
_17 = text >> ExtractText()  # rejected
_18 = terms >> BuildDictionary()  # rejected
_19 = each(text >> Tokenize()) >> BuildDictionary()  # rejected
_20 = each(terms) >> CountTerms()  # rejected
_21 = each(terms) >> BuildDictionary() >> LogEntropy()  # rejected
_22 = counts >> TruncatedSvd() >> LogEntropy()  # rejected
_23 = each(terms) >> Stem()  # rejected
_24 = each(ExtractText()) >> each(refine)  # rejected
_25 = text >> Tokenize  # rejected
_26 = terms(Slab[bytes](b"x"))  # rejected
_27 = refine(Slab[str]("x"))  # rejected
_28 = terms(Slab[str]("x"))[Sentence]  # rejected
_29 = LsaModel.of(counts(texts))  # rejected
_30 = lsa(Corpus.of([Slab[bytes](b"x")]))  # rejected
