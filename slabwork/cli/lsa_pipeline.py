"""The chain that the options of `lsa build` describe."""

from argparse import Namespace

from slabwork import Conversion, Corpus, Slab, each
from slabwork.slabs import Has, Raw
from slabwork.stages.lsa import BuildDictionary, CountTerms, Factors, TruncatedSvd, term_pipeline, words_pipeline
from slabwork.stages.lsa.weighting import weighting
from slabwork.stages.text import Term, read_words


def lsa_pipeline(
    arguments: Namespace,
) -> Conversion[Slab[Corpus[Slab[bytes]]], Corpus[Slab[str, Term]], Has[Raw] | Has[Factors]]:
    stop_words = arguments.stop_words
    terms = term_pipeline(
        stem=not arguments.no_stem,
        language=arguments.language,
        stop_words=() if stop_words == "none" else read_words(stop_words) if stop_words else None,
        min_length=arguments.min_length,
        ngrams=arguments.ngrams,
    )
    dictionary = BuildDictionary(
        min_documents=arguments.min_documents, max_share=arguments.max_share, max_terms=arguments.max_terms
    )
    svd = TruncatedSvd(rank=arguments.rank, normalize=not arguments.no_normalize, solver=arguments.solver)
    counts = each(words_pipeline(terms), on_error="skip") >> dictionary >> CountTerms()
    return counts >> weighting(arguments.weighting) >> svd
