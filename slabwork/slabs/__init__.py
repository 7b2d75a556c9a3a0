"""Immutable content with typed layers of standoff annotations."""

from slabwork.slabs.annotation import Annotation, Has, Kind, Raw, Span
from slabwork.slabs.batch import Batch
from slabwork.slabs.columns import Column, Strings
from slabwork.slabs.layer import Join, Layer, Layers
from slabwork.slabs.lexicon import Lexicon
from slabwork.slabs.packed import Packed
from slabwork.slabs.slab import Slab, SlabOf
from slabwork.slabs.span_index import Relation
from slabwork.slabs.table import Table

__all__ = [
    "Annotation", "Batch", "Column", "Has", "Join", "Kind", "Layer", "Layers", "Lexicon", "Packed",
    "Raw", "Relation", "Slab", "SlabOf", "Span", "Strings", "Table",
]  # fmt: skip
