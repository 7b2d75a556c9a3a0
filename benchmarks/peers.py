"""The peers' side of everything.py: each job as a call, and as a whole process.

python benchmarks/peers.py JOB FOLDER OUT
"""

import os
import sys
from functools import cache
from pathlib import Path
from typing import Any


def texts_in(folder: Path) -> list[str]:
    return [file.read_text(errors="replace") for file in sorted(folder.iterdir())]


@cache
def segmenter() -> Any:
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.max_length = sys.maxsize
    return nlp


@cache
def english() -> Any:
    import spacy

    return spacy.load(os.environ.get("SLABWORK_SPACY_MODEL", "en_core_web_sm"))


def annotate(folder: Path, out: Path) -> None:
    from spacy.tokens import DocBin

    DocBin(["ORTH", "SENT_START"], docs=segmenter().pipe(texts_in(folder))).to_disk(out)


def text(folder: Path, out: Path) -> None:
    from bs4 import BeautifulSoup

    out.write_text("".join(BeautifulSoup(file.read_bytes(), "lxml").get_text() for file in sorted(folder.iterdir())))


def sla(folder: Path, out: Path) -> None:
    out.write_text(repr([len(doc.ents) for doc in english().pipe(texts_in(folder))]))


def build(folder: Path, out: Path) -> None:
    import numpy as np
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(stop_words="english", sublinear_tf=True, dtype=np.float32)
    weights = vectorizer.fit_transform(texts_in(folder))
    svd = TruncatedSVD(min(200, *weights.shape), random_state=0)
    np.savez(out, svd.fit_transform(weights), svd.components_)


def index(folder: Path, out: Path) -> None:
    import bm25s

    retriever = bm25s.BM25()
    retriever.index(bm25s.tokenize(texts_in(folder), show_progress=False), show_progress=False)
    retriever.save(out)


@cache
def retriever(path: Path) -> Any:
    import bm25s

    return bm25s.BM25.load(path, mmap=True)


def search(path: Path, query: object) -> None:
    import bm25s

    retriever(path).retrieve(bm25s.tokenize(str(query), show_progress=False), k=10, show_progress=False)


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]))
