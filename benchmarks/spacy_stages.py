"""Sentences, tokens, tags, lemmas, entities and dependencies, beside the same model's `nlp.pipe`. One core each.

python benchmarks/spacy_stages.py FOLDER [--documents 300]      The model is $SLABWORK_SPACY_MODEL or en_core_web_sm.
"""

import argparse
from collections import deque
from pathlib import Path

import spacy
from measure import call, files_under, race
from threadpoolctl import threadpool_limits

from slabwork import Corpus, Slab, SlabOf, each, pipeline
from slabwork.backends import Local
from slabwork.stages import nlp as stages

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--documents", type=int, default=300)
parser.add_argument("--rounds", type=int, default=3)
arguments = parser.parse_args()

texts = [file.read_bytes().decode(errors="replace") for file in files_under(arguments.folder)[: arguments.documents]]
nlp = spacy.load(stages.TokenizeWithSpacy().model)
segment = pipeline(Slab[str]) >> stages.SplitSentencesWithSpacy() >> stages.TokenizeWithSpacy()
tag = segment >> stages.TagPartsOfSpeech() >> stages.Lemmatize()
chain = each(tag >> stages.FindEntities() >> stages.ParseDependencies())

with Local(1) as backend, threadpool_limits(1):
    corpus = Corpus.of(map(SlabOf, texts), backend=backend)
    deque(chain(Corpus.of(map(SlabOf, texts[:20]), backend=backend)).content, maxlen=0)  # Loads the model.
    deque(nlp.pipe(texts[:20]), maxlen=0)
    rivals = {
        "spaCy": lambda: call(lambda: deque(nlp.pipe(texts), maxlen=0)),
        "spaCy, batch_size=16": lambda: call(lambda: deque(nlp.pipe(texts, batch_size=16), maxlen=0)),
        "Slabwork": lambda: call(lambda: deque(chain(corpus).content, maxlen=0)),
    }
    race(arguments.folder.name, rivals, arguments.rounds)
