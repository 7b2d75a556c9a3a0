"""The time and peak memory of `slabwork lsa build` on generated text, at a size and at a tenth of it.

    python benchmarks/lsa_scale.py long [--size 1]     a million documents of about 100 words, and a million terms
    python benchmarks/lsa_scale.py wide [--size 1]     46,000 documents of about 1,000 words, and 4.4 million terms

Words follow Zipf's law, and a third of them belong to the document's topic. Every term occurs at least once.
"""

import argparse
import json
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from measure import SLABWORK, process

from slabwork.stages.lsa import LsaModel

TOPICS = 500
TOPIC_TERMS = 2000
SYLLABLES = ["".join(pair) for pair in product("bdfghjklmnprstvz", "aeiou")]


class Shape(NamedTuple):
    documents: int
    words: int
    terms: int
    growth: float
    """The vocabulary grows as this power of the corpus."""


SHAPES = {"long": Shape(1_000_000, 100, 1_000_000, 0.6), "wide": Shape(46_000, 1000, 4_400_000, 1)}


def spelling(number: int) -> str:
    """Frequent words are short. The last letter keeps the stemmer from merging any."""
    rest, last = divmod(number, len(SYLLABLES))
    return SYLLABLES[last] + (spelling(rest - 1) if rest else "q")


def write(path: Path, shape: Shape, size: float) -> None:
    documents, terms = round(shape.documents * size), round(shape.terms * size**shape.growth)
    random = np.random.default_rng(0)
    words = np.array(list(map(spelling, range(terms))), object)
    topics = random.integers(min(terms, 50 * TOPIC_TERMS), size=(TOPICS, TOPIC_TERMS))
    with path.open("w") as file:
        for number in range(documents):
            chances = random.random(int(shape.words * random.lognormal(-0.125, 0.5)) + 3)
            topical, general = np.split(chances, [len(chances) // 3])
            own = topics[int(TOPICS ** random.random()), (TOPIC_TERMS**topical).astype(int)]
            # Mandelbrot's offset stands for the stop words, which a build drops.
            common = (20 * (terms / 20) ** general).astype(int) - 20
            text = " ".join([*words[own], *words[common], *words[number::documents]])
            print(json.dumps({"id": number, "text": text}), file=file)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shape", choices=SHAPES)
    parser.add_argument("--size", type=float, default=0.1, help="1 is the full size (default: 0.1)")
    arguments = parser.parse_args()

    print("| Documents | Terms | Seconds | Growth | Peak MB |\n|---|---|---|---|---|")
    earlier = None
    for size in (arguments.size / 10, arguments.size):
        with TemporaryDirectory() as scratch:
            rows, out = Path(scratch, "rows.jsonl"), Path(scratch, "model")
            with ProcessPoolExecutor(1) as apart:  # A child's peak memory starts from its parent's.
                apart.submit(write, rows, SHAPES[arguments.shape], size).result()
            build = (*SLABWORK, "lsa", "build", rows, "--out", out)
            if earlier is None:
                process(build)  # Fills the kernel cache.
            cost, model = process(build), LsaModel.load(out)
            growth = f"{cost.seconds / earlier.seconds:.1f}x" if earlier else ""
            sizes = f"{len(model.documents):,} | {len(model.terms):,}"
            print(f"| {sizes} | {cost.seconds:.3g} | {growth} | {cost.megabytes:.0f} |", flush=True)
            earlier = cost
