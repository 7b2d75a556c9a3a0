"""The chain that the options of `lsa build` describe."""

from argparse import Namespace
from pathlib import Path

from slabwork import Conversion, Corpus, Slab, each, pipeline
from slabwork.slabs import Has, Raw
from slabwork.stages.ingest import ExtractText
from slabwork.stages.ingest.decoding import decode
from slabwork.stages.lsa import BuildDictionary, CountTerms, Factors, LogEntropy, TruncatedSvd
from slabwork.stages.text import (
    DropStopWords,
    FilterLength,
    FoldCase,
    MakeNgrams,
    MakeTerms,
    Stem,
    Term,
    Token,
    Tokenize,
)  # fmt: skip


def lsa_pipeline(
    arguments: Namespace,
) -> Conversion[Slab[Corpus[Slab[bytes]]], Corpus[Slab[str, Term]], Has[Raw] | Has[Factors]]:
    words: Conversion[Slab[bytes], str, Has[Raw] | Has[Token] | Has[Term]]
    words = pipeline(Slab[bytes]) >> ExtractText() >> Tokenize() >> MakeTerms() >> FoldCase()
    if arguments.stop_words != "none":
        words = words >> DropStopWords(words=_stop_words(arguments.stop_words) if arguments.stop_words else None)
    if arguments.min_length:
        words = words >> FilterLength(min_length=arguments.min_length)
    if not arguments.no_stem:
        words = words >> Stem(language=arguments.language)
    for n in range(2, arguments.ngrams + 1):
        words = words >> MakeNgrams(n=n)
    dictionary = BuildDictionary(
        min_documents=arguments.min_documents, max_share=arguments.max_share, max_terms=arguments.max_terms
    )
    svd = TruncatedSvd(rank=arguments.rank, normalize=not arguments.no_normalize, solver=arguments.solver)
    return each(words, on_error="skip") >> dictionary >> CountTerms() >> LogEntropy() >> svd


def _stop_words(path: str) -> list[str]:
    """Words are split at spaces, commas and semicolons. A line that starts with `#` is a comment."""
    lines = (line for line in decode(Path(path).read_bytes()).splitlines() if not line.lstrip().startswith("#"))
    return [word.strip('"') for line in lines for word in line.replace(",", " ").replace(";", " ").split()]
