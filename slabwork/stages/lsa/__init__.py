"""Latent semantic analysis: from a corpus of terms to a model that can be searched and explored."""

from importlib import import_module
from typing import TYPE_CHECKING

from slabwork.extras import require
from slabwork.stages.lsa.annotations import Counts, Dictionary, Factors, Weights
from slabwork.stages.lsa.counting import BuildDictionary, CountTerms
from slabwork.stages.lsa.defaults import term_pipeline, words_pipeline
from slabwork.stages.lsa.model import Hit, LsaModel, SimilarTerm
from slabwork.stages.lsa.passages import Passage
from slabwork.stages.lsa.ranking import Mode
from slabwork.stages.lsa.svd import TruncatedSvd
from slabwork.stages.lsa.updating import Changes
from slabwork.stages.lsa.weighting import BinaryCounts, Entropy, Idf, LogCounts, LogEntropy, RawCounts, TfIdf

if TYPE_CHECKING:
    from slabwork.stages.lsa.estimator import LsaTransformer as LsaTransformer
    from slabwork.stages.lsa.exporting import export
    from slabwork.stages.lsa.graph import Edges, nearest_neighbours, pairs_above
    from slabwork.stages.lsa.graph_text import graph_csv, graph_graphml
    from slabwork.stages.lsa.mapping import map_page
    from slabwork.stages.lsa.matrix import from_matrix
    from slabwork.stages.lsa.themes import Cluster, Topic, clusters, topics
else:

    def __getattr__(name: str) -> object:
        # A search needs none of these, and scikit-learn is optional.
        if name == "LsaTransformer":
            require("sklearn")
            return import_module(f"{__name__}.estimator").LsaTransformer
        for home in ("exporting", "matrix", "themes", "graph", "graph_text", "mapping") if name in __all__ else ():
            if name in (names := vars(import_module(f"{__name__}.{home}"))):
                return names[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "BinaryCounts", "BuildDictionary", "Changes", "Cluster", "CountTerms", "Counts", "Dictionary", "Edges", "Entropy",
    "Factors", "Hit", "Idf", "LogCounts", "LogEntropy", "LsaModel", "Mode", "Passage", "RawCounts", "SimilarTerm",
    "TfIdf", "Topic", "TruncatedSvd", "Weights", "clusters", "export", "from_matrix", "graph_csv", "graph_graphml",
    "map_page", "nearest_neighbours", "pairs_above", "term_pipeline", "topics", "words_pipeline",
]  # fmt: skip
