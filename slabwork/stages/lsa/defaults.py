"""The stages that `slabwork lsa build` makes terms with."""

from collections.abc import Collection

from slabwork.dsl import Conversion, Pipeline, pipeline
from slabwork.slabs import Has, Raw, Slab
from slabwork.stages import text
from slabwork.stages.ingest import ExtractText
from slabwork.stages.text import Term, Token

Words = Pipeline[Slab[str], str, Has[Raw] | Has[Token] | Has[Term]]


def term_pipeline(
    *,
    stem: bool = True,
    language: str = "english",
    stop_words: Collection[str] | None = None,
    min_length: int = 1,
    ngrams: int = 1,
) -> Words:
    """From text to terms. `stop_words` is the SMART list by default; give an empty one to keep every word."""
    words: Words = pipeline(Slab[str]) >> text.Tokenize() >> text.MakeTerms() >> text.DropNavigation()
    words = words >> text.FoldCase()
    if stop_words is None or len(stop_words):
        words = words >> text.DropStopWords(words=stop_words)
    if min_length != 1:
        words = words >> text.FilterLength(min_length=min_length)
    if stem:
        words = words >> text.Stem(language=language)
    if ngrams > 1:
        words = words >> text.SplitSentences()
    for n in range(2, ngrams + 1):
        words = words >> text.MakeNgrams(n=n)
    return words


def words_pipeline(terms: Words | None = None) -> Conversion[Slab[bytes], str, Has[Raw] | Has[Token] | Has[Term]]:
    """From files to terms."""
    return pipeline(Slab[bytes]) >> ExtractText() >> (terms or term_pipeline())
