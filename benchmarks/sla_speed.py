"""The SLA extractor beside spaCy's small English pipeline, and how its time grows.

python benchmarks/sla_speed.py FOLDER [--model en_core_web_sm]

Both sides get the same extracted text, on one thread. FOLDER should hold a few dozen real SLAs.
"""

import argparse
import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import spacy
from measure import Cost, call, race
from threadpoolctl import threadpool_limits

from slabwork import Corpus, Slab, SlabOf, each
from slabwork.backends import Local
from slabwork.stages.ingest import ExtractText, read
from slabwork.stages.sla import Agreement, KnowledgeBase, find_facts

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--model", default=os.environ.get("SLABWORK_SPACY_MODEL", "en_core_web_sm"))
parser.add_argument("--rounds", type=int, default=3)
arguments = parser.parse_args()

documents = list(each(ExtractText())(read(arguments.folder)).content)
texts = [document.content for document in documents]
nlp, facts, one_thread = spacy.load(arguments.model), each(find_facts()), Local(1)


def extract(slabs: Sequence[SlabOf[str, Any]]) -> list[Agreement]:
    return [Agreement.of(slab) for slab in facts(Corpus.of(slabs, backend=one_thread)).content]


def stored(copies: int) -> bytes:
    found = extract(documents[:8] * copies)
    return KnowledgeBase(Agreement(str(n), one.facts) for n, one in enumerate(found)).serialize()


def growth(title: str, job: Callable[[int], object]) -> None:
    """Times are for one unit of input, so linear growth shows as 1.0x throughout."""

    def cost(size: int) -> Cost:
        return Cost(call(partial(job, size)).seconds / size)

    race(title, {f"{size} times as much": partial(cost, size) for size in (1, 2, 8)}, arguments.rounds)


with threadpool_limits(1):
    rivals = {
        "spaCy": lambda: call(lambda: list(nlp.pipe(texts))),
        "Slabwork": lambda: call(lambda: extract(documents)),
    }
    nlp(texts[0])
    for _ in range(3):  # Loads the kernels and the shapes.
        extract(documents)
    race(f"{len(texts)} documents, {sum(map(len, texts)):,} characters", rivals, arguments.rounds)
    whole = "\n\n".join(texts)
    growth("One longer document", lambda size: extract([Slab[str](whole * size)]))
    growth(
        "One longer line", lambda size: extract([Slab[str](" ".join(whole[:50_000].split()).replace(".", "") * size)])
    )
    growth("More documents", lambda size: extract(documents * size))
    growth("More documents, to Turtle", stored)
