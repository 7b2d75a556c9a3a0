"""The tokens of each sentence, and the memory that tokens take, beside dkpro-cassis.

Usage: python benchmarks/span_queries.py FOLDER [--documents 1000] [--rounds 5]

The files are joined into one text. The join builds its index anew each time; cassis builds its own while adding.
"""

import argparse
import gc
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cassis
from measure import Cost, call, files_under, race

from slabwork import Batch, Slab, pipeline
from slabwork.stages.text import Sentence, SplitSentences, Token, Tokenize

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--documents", type=int, default=1000)
parser.add_argument("--rounds", type=int, default=5)
arguments = parser.parse_args()

texts = [file.read_bytes().decode(errors="replace") for file in files_under(arguments.folder)[: arguments.documents]]
plain = Slab[str]("\n\n".join(texts))
segment, tokenize = pipeline(Slab[str]) >> SplitSentences() >> Tokenize(), pipeline(Slab[str]) >> Tokenize()
slab = segment(plain)
tokens, sentences = slab[Token], list(slab[Sentence])

system = cassis.TypeSystem()
their_token, their_sentence = system.create_type("Token"), system.create_type("Sentence")


def cas_with_tokens() -> Any:
    made = cassis.Cas(system)
    made.add_all(their_token(begin=token.begin, end=token.end) for token in tokens)
    return made


cas = cas_with_tokens()
their_sentences = [their_sentence(begin=sentence.begin, end=sentence.end) for sentence in sentences]
cas.add_all(their_sentences)
counts = [len(cas.select_covered(their_token, sentence)) for sentence in their_sentences]
assert (
    counts
    == tokens.join("covered_by", slab[Sentence]).counts.tolist()
    == [len(tokens.covered_by(s)) for s in sentences]
)


def join() -> Cost:
    fresh = segment(plain)
    return call(lambda: fresh[Token].join("covered_by", fresh[Sentence]))


def bytes_kept(make: Callable[[], object]) -> int:
    gc.collect()
    tracemalloc.start()
    kept = make()
    gc.collect()
    size = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    del kept
    return size


def indexed() -> object:
    fresh = tokenize(plain)
    fresh[Token].covered_by(sentences[0])
    return fresh


rivals = {
    "cassis, a query each": lambda: call(lambda: [len(cas.select_covered(their_token, s)) for s in their_sentences]),
    "Slabwork, one join": join,
    "Slabwork, a query each": lambda: call(lambda: [len(slab[Token].covered_by(s)) for s in sentences]),
    "Slabwork, a query each, and making every Token": lambda: call(
        lambda: [len(list(slab[Token].covered_by(s))) for s in sentences]
    ),
}
race(f"{len(tokens):,} tokens in {len(sentences):,} sentences", rivals, arguments.rounds)

holders: dict[str, Callable[[], object]] = {
    "cassis": cas_with_tokens,
    "Slabwork, one text, with its index": indexed,
    "Slabwork, a slab for each file": lambda: list(Tokenize().annotate_batch(Batch.of(map(Slab[str], texts)))),
}
print("\n| In memory, without the text | Bytes a token |\n|---|---|")
for name, holder in holders.items():
    print(f"| {name} | {bytes_kept(holder) / len(tokens):.1f} |")
