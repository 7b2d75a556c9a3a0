"""A stage in pure Python on one worker and on two. The target is 1.8x on processes and on ranks.

python benchmarks/pure_python.py FOLDER [--documents 1500]
"""

import argparse
from collections.abc import Callable
from contextlib import ExitStack, closing
from multiprocessing import get_context
from pathlib import Path

from measure import Cost, call, files_under, medians

from slabwork import Annotation, Corpus, Slab, annotator, each
from slabwork.backends import backend_named

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--documents", type=int, default=1500)
parser.add_argument("--backends", default="control,processes,mpi,local")
parser.add_argument("--rounds", type=int, default=3)
arguments = parser.parse_args()


class Repetition(Annotation):
    words: int


def shared_words(text: str) -> int:
    """The longest sequence of words that the two halves of a text's opening share."""
    words = text.split()[:400]
    left, right = words[: len(words) // 2], words[len(words) // 2 :]
    row = [0] * (len(right) + 1)
    for word in left:
        above, row = row, [0]
        for column, other in enumerate(right):
            row.append(above[column] + 1 if word == other else max(above[column + 1], row[-1]))
    return row[-1]


@annotator
def repetition(slab: Slab[str]) -> Slab[str, Repetition]:
    return slab.add(Repetition, [Repetition(shared_words(slab.content))])


def timed(stack: ExitStack, name: str, workers: int) -> Callable[[], Cost]:
    """Starting the workers is not timed. Sending the texts and bringing back the slabs is."""
    if name == "control":  # What the machine itself gives two processes.
        pool = stack.enter_context(get_context("fork").Pool(workers))
        return lambda: call(lambda: pool.map(shared_words, [slab.content for slab in slabs], 10))
    backend = stack.enter_context(closing(backend_named(name, workers)))
    list(each(repetition)(Corpus.of(slabs[:10], backend=backend)).content)
    return lambda: call(lambda: list(each(repetition)(Corpus.of(slabs, backend=backend)).content))


files = files_under(arguments.folder)[: arguments.documents]
slabs = [Slab[str](file.read_bytes().decode(errors="replace")) for file in files]
with ExitStack() as stack:
    names = arguments.backends.split(",")
    costs = medians([timed(stack, name, workers) for name in names for workers in (1, 2)], arguments.rounds)
print("| Backend | Seconds on one worker | On two | Speed |\n|---|---|---|---|")
for name, one, two in zip(names, costs[::2], costs[1::2], strict=True):
    print(f"| {name} | {one.seconds:.3g} | {two.seconds:.3g} | {one.seconds / two.seconds:.2f}x |")
