"""Tokens and sentences beside spaCy's blank tokenizer with its sentencizer: texts in memory, one core each.

python benchmarks/sentences.py FOLDER [--documents 10000]
"""

import argparse
from collections import deque
from pathlib import Path

import spacy
from measure import call, files_under, race

from slabwork import Corpus, Slab, SlabOf, each, pipeline
from slabwork.backends import Local
from slabwork.stages.text import SplitSentences, Tokenize

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--documents", type=int, default=10_000)
parser.add_argument("--rounds", type=int, default=3)
arguments = parser.parse_args()

texts = [file.read_bytes().decode(errors="replace") for file in files_under(arguments.folder)[: arguments.documents]]
nlp = spacy.blank("en")
nlp.add_pipe("sentencizer")
segment = each(pipeline(Slab[str]) >> Tokenize() >> SplitSentences())


def ours() -> None:
    with Local(1) as backend:
        deque(segment(Corpus.of(map(SlabOf, texts), backend=backend)).content, maxlen=0)


ours()  # Loads the kernels.
rivals = {"spaCy": lambda: call(lambda: deque(nlp.pipe(texts), maxlen=0)), "Slabwork": lambda: call(ours)}
race(f"{arguments.folder.name}, {sum(map(len, texts)) / 1e6:.1f}M characters", rivals, arguments.rounds)
