"""Saving and loading texts with their tokens, beside spaCy's DocBin.

Usage: python benchmarks/saving.py FOLDER [--documents 10000] [--rounds 3]

Both sides hold the same tokens, spaCy's, and load into their own document objects. DocBin stores only ORTH and spaces.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import spacy
from measure import Cost, call, files_under, race
from spacy.tokens import DocBin

from slabwork import Slab
from slabwork.formats import load, save
from slabwork.stages.text import Token

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--documents", type=int, default=10_000)
parser.add_argument("--rounds", type=int, default=3)
arguments = parser.parse_args()

nlp = spacy.blank("en")
files = files_under(arguments.folder)[: arguments.documents]
docs = list(nlp.pipe(file.read_bytes().decode(errors="replace") for file in files))
slabs = [
    Slab[str](doc.text, id=file.name).add(Token, (Token(token.idx, token.idx + len(token)) for token in doc))
    for file, doc in zip(files, docs, strict=True)
]
tokens = sum(map(len, docs))

with TemporaryDirectory() as scratch:
    theirs, ours = Path(scratch, "a.spacy"), {"Parquet": Path(scratch, "a.parquet"), "JSONL": Path(scratch, "a.jsonl")}

    def load_docs() -> None:
        assert sum(map(len, DocBin().from_disk(theirs).get_docs(nlp.vocab))) == tokens

    def load_slabs(path: Path) -> None:
        assert sum(len(slab[Token]) for slab in load(path, Slab[str, Token])) == tokens

    saving: dict[str, Callable[[], Cost]] = {
        "DocBin": lambda: call(lambda: DocBin(["ORTH"], docs=docs).to_disk(theirs))
    }
    loading: dict[str, Callable[[], Cost]] = {"DocBin": lambda: call(load_docs)}
    for name, path in ours.items():
        save(slabs, path)
        assert list(load(path, Slab[str, Token]))[::50] == slabs[::50]
        saving[name] = partial(call, partial(save, slabs, path))
        loading[name] = partial(call, partial(load_slabs, path))
    race(f"Saving {tokens:,} tokens", saving, arguments.rounds)
    race(f"Loading {tokens:,} tokens", loading, arguments.rounds)
    for name, path in {"DocBin": theirs, **ours}.items():
        print(f"{name}: {path.stat().st_size / tokens:.1f} bytes a token on disk, with the text")
