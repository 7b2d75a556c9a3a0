"""Tokenizing and counting beside scikit-learn's CountVectorizer: texts in memory to a matrix, less stop words."""

import argparse
from pathlib import Path

from measure import call, files_under, race
from sklearn.feature_extraction.text import CountVectorizer

from slabwork import Corpus, Slab, SlabOf, each, pipeline
from slabwork.stages.lsa import BuildDictionary, CountTerms
from slabwork.stages.text import DropStopWords, FoldCase, MakeTerms, Tokenize

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--rounds", type=int, default=5)
arguments = parser.parse_args()

texts = [file.read_bytes().decode(errors="replace") for file in files_under(arguments.folder)]
words = pipeline(Slab[str]) >> Tokenize() >> MakeTerms() >> FoldCase() >> DropStopWords()
count = each(words) >> BuildDictionary() >> CountTerms()
rivals = {
    "CountVectorizer": lambda: call(lambda: CountVectorizer(stop_words="english").fit_transform(texts)),
    "Slabwork": lambda: call(lambda: count(Corpus.of(map(SlabOf, texts)))),
}
rivals["Slabwork"]()  # Loads the kernels.
race(arguments.folder.name, rivals, arguments.rounds)
