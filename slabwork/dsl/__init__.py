"""Stages, the chains that order them, and the corpora and backends that they run on."""

from slabwork.dsl.backend import Backend, Held
from slabwork.dsl.chain import Conversion, Pipeline, pipeline
from slabwork.dsl.corpus import Corpus
from slabwork.dsl.filter import Filter, keep
from slabwork.dsl.lifting import each
from slabwork.dsl.local import Local
from slabwork.dsl.settings import Settings
from slabwork.dsl.signature import Shape, Signature
from slabwork.dsl.stage import Annotator, Converter, PartialBatchError, Stage, annotator

__all__ = [
    "Annotator", "Backend", "Conversion", "Converter", "Corpus", "Filter", "Held", "Local", "PartialBatchError",
    "Pipeline", "Settings", "Shape", "Signature", "Stage", "annotator", "each",
    "keep", "pipeline",
]  # fmt: skip
