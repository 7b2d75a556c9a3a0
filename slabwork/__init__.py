"""Text annotation pipelines that a type checker can prove are in order."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from slabwork.dsl import (
        Annotator,
        Conversion,
        Converter,
        Corpus,
        Filter,
        Pipeline,
        Settings,
        annotator,
        each,
        keep,
        pipeline,
    )
    from slabwork.errors import InputError, ModelError, PipelineError, SlabError, SlabworkError, StageError
    from slabwork.slabs import Annotation, Batch, Join, Layer, Slab, SlabOf, Span
else:

    def __getattr__(name: str) -> object:
        # NumPy and pydantic load on first use, so that `slabwork --help` is instant.
        if name in __all__:
            for home in ("errors", "slabs", "dsl"):
                if name in (names := vars(import_module(f"slabwork.{home}"))):
                    globals()[name] = names[name]
                    return names[name]
        raise AttributeError(f"module 'slabwork' has no attribute {name!r}")


__all__ = [
    "Annotation", "Annotator", "Batch", "Conversion", "Converter", "Corpus", "Filter", "InputError", "Join",
    "Layer", "ModelError", "Pipeline", "PipelineError", "Settings", "Slab", "SlabError", "SlabOf", "SlabworkError",
    "Span", "StageError", "annotator", "each", "keep", "pipeline",
]  # fmt: skip
