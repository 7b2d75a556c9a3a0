"""Latent semantic analysis: from a corpus of terms to a model that can be searched."""

from slabwork.stages.lsa.annotations import Counts, Dictionary, Factors, Weights
from slabwork.stages.lsa.counting import BuildDictionary, CountTerms
from slabwork.stages.lsa.exporting import export
from slabwork.stages.lsa.model import Hit, LsaModel
from slabwork.stages.lsa.svd import TruncatedSvd
from slabwork.stages.lsa.weighting import Entropy, LogCounts, LogEntropy, RawCounts

__all__ = [
    "BuildDictionary", "CountTerms", "Counts", "Dictionary", "Entropy", "Factors", "Hit", "LogCounts", "LogEntropy",
    "LsaModel", "RawCounts", "TruncatedSvd", "Weights", "export",
]  # fmt: skip
