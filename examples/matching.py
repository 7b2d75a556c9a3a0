"""Keeps the documents that name a product, and prints the sentences in which they give a percentage."""

from slabwork import Corpus, Slab, each, pipeline
from slabwork.stages.text import (
    KeepAnnotated,
    MatchPattern,
    MatchPhrases,
    PatternMatch,
    PhraseMatch,
    Sentence,
    SplitSentences,
)

products = MatchPhrases(phrases=["Object Store", "C++ SDK"], label="product")
percentages = MatchPattern(pattern=r"\d+(\.\d+)?\s?%", label="percentage")
find = pipeline(Slab[str]) >> products >> KeepAnnotated(PhraseMatch) >> percentages >> SplitSentences()

notes = [
    Slab[str]("Acme Ltd. runs the object store. Under Sec. 4.2 it is up 99.9% of each month.", id="terms"),
    Slab[str]("Lunch is 10% off today.", id="canteen"),
]
for slab in each(find)(Corpus.of(notes)).content:
    print(slab.id, [match.phrase for match in slab[PhraseMatch]])
    for match in slab[PatternMatch]:
        print(" ", slab.text(match), "in:", slab.text(slab[Sentence].covering(match)[0]))
