"""Searching beside gensim and bm25s, a cold start beside importing SciPy, and the graph beside scikit-learn.

    slabwork lsa build FOLDER --out MODEL
    python benchmarks/search.py MODEL [--only lsa bm25 cold graph]

The peers get the model's own terms and vectors. The source files must still be there: queries are cut from them.
Unset OPENBLAS_CORETYPE and OPENBLAS_L2_SIZE first.
"""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np
from measure import SLABWORK, Cost, call, process, race

from slabwork.stages.lsa import LsaModel, Mode, nearest_neighbours
from slabwork.stages.lsa.blocks import sparse
from slabwork.stages.lsa.queries import query_terms


def ours(mode: Mode) -> Callable[[], Cost]:
    """From the text of the queries to hits, on a model that has just been opened."""
    return lambda: call(partial(LsaModel.load(arguments.model).search_all, queries, mode=mode))


def lsa() -> None:
    from gensim.similarities import MatrixSimilarity

    index = MatrixSimilarity([[(0, 1.0)]], num_features=model.rank, num_best=10)
    index.index = model.unit_vectors()
    vectors = [list(enumerate(vector.tolist())) for vector in model.transform(queries)]

    def peer() -> object:
        return [index[vectors[first : first + 256]] for first in range(0, len(vectors), 256)]

    rivals: dict[str, Callable[[], Cost]]
    rivals = {"gensim, given the vectors": partial(call, peer), "lsa": ours("lsa"), "hybrid": ours("hybrid")}
    race(f"{len(queries)} queries", rivals, arguments.rounds)


def bm25() -> None:
    import bm25s

    counts = sparse(model.posting_counts, model.posting_documents, model.posting_bounds, len(model.documents)).T.tocsr()
    documents = [np.repeat(counts.indices[a:b], counts.data[a:b]).tolist() for a, b in pairwise(counts.indptr)]
    vocabulary, terms = {term: number for number, term in enumerate(model.terms)}, query_terms(model.stages, queries)
    rivals: dict[str, Callable[[], Cost]] = {}
    for backend in ("numpy", "numba"):
        index = bm25s.BM25(backend=backend)
        index.index(bm25s.tokenization.Tokenized(documents, dict(vocabulary)), show_progress=False)
        index.retrieve(terms[:2], k=10, show_progress=False)
        rivals[f"bm25s on {backend}, given the terms"] = partial(
            call, partial(index.retrieve, terms, k=10, show_progress=False)
        )
    race(f"{len(queries)} queries", rivals | {"bm25": ours("bm25")}, arguments.rounds)


def cold() -> None:
    def seconds(*command: str) -> Callable[[], Cost]:
        return lambda: Cost(process(command).seconds)  # A child's peak memory starts from this process's.

    search = (*SLABWORK, "lsa", "search", arguments.model, queries[0])
    rivals = {
        "import scipy.sparse": seconds(sys.executable, "-c", "import scipy.sparse"),
        "lsa search": seconds(*search),
        "with --no-passages": seconds(*search, "--no-passages"),
    }
    race("Cold start (the target is 0.5x)", rivals, 3 * arguments.rounds)


def graph() -> None:
    from sklearn.neighbors import NearestNeighbors

    vectors = model.unit_vectors()

    def peer() -> object:
        # On unit vectors this ranks as the cosine does, and is scikit-learn's faster path.
        return NearestNeighbors(n_neighbors=10, algorithm="brute", metric="euclidean").fit(vectors).kneighbors()

    nearest_neighbours(model.remove(model.documents[1000:]))  # Loads the kernel.
    rivals = {"scikit-learn": partial(call, peer), "Slabwork": partial(call, partial(nearest_neighbours, model))}
    race(f"Nearest 10 of {len(vectors):,}", rivals, 1)


JOBS = {job.__name__: job for job in (cold, lsa, bm25, graph)}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model")
parser.add_argument("--only", nargs="+", choices=JOBS, default=JOBS)
parser.add_argument("--queries", type=int, default=1000)
parser.add_argument("--rounds", type=int, default=3)
arguments = parser.parse_args()

model = LsaModel.load(arguments.model)
texts = model.texts(np.random.default_rng(0).integers(len(model.documents), size=arguments.queries))
openings = [" ".join(text.split()[:12]) for text in texts if text]
queries = [query for query, terms in zip(openings, query_terms(model.stages, openings), strict=True) if terms]
for name in arguments.only:
    JOBS[name]()
