"""Small corpora and models for the tests of search."""

import random
from pathlib import Path

from slabwork import Corpus, Slab, each
from slabwork.stages.ingest import read
from slabwork.stages.lsa import (
    BuildDictionary,
    CountTerms,
    LogEntropy,
    LsaModel,
    RawCounts,
    TruncatedSvd,
    from_matrix,
    term_pipeline,
    words_pipeline,
)

NOTES = Path(__file__).parents[2] / "examples" / "notes"
MODES = ["hybrid", "lsa", "bm25"]
THEMES = {
    "disk": "disk drive sector array mirror controller spindle volume",
    "soup": "soup lentil onion broth simmer garlic ladle carrot",
    "boat": "boat sail harbour anchor rudder mast keel tide",
}


def themed(each_theme=20, seed=0):
    """Documents of five words, each on one theme."""
    chance = random.Random(seed)
    return {
        f"{theme}-{number}": " ".join(chance.choices(words.split(), k=5))
        for number in range(each_theme)
        for theme, words in THEMES.items()
    }


def corpus_of(texts, backend=None):
    texts = texts if isinstance(texts, dict) else {str(number): text for number, text in enumerate(texts)}
    return Corpus.of([Slab[str](text, id=id) for id, text in texts.items()], backend=backend)


def model_of(texts, rank=200, *, words=None, weights=None, dictionary=None, normalize=True, backend=None):
    counts = each(words or term_pipeline()) >> (dictionary or BuildDictionary()) >> CountTerms()
    lsa = counts >> (weights or LogEntropy()) >> TruncatedSvd(rank=rank, normalize=normalize)
    return LsaModel.of(lsa(corpus_of(texts, backend)))


def model_of_files(files, rank=200, **options):
    files = read(files, **options) if isinstance(files, str | Path) else files
    lsa = each(words_pipeline()) >> BuildDictionary() >> CountTerms() >> LogEntropy() >> TruncatedSvd(rank=rank)
    return LsaModel.of(lsa(files))


def model_of_matrix(matrix, rank=200, weights=None, **options):
    weighted = (weights or RawCounts()).annotate(from_matrix(matrix, **options))
    return LsaModel.of(TruncatedSvd(rank=rank).annotate(weighted))


def ids(hits):
    return [hit.id for hit in hits]


def marked(hit):
    return [piece for piece, mark in hit.passage.pieces() if mark]


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.stat().st_size}
