"""Annotated texts, and what a model's documents are about."""

import os
from functools import cache, lru_cache
from typing import Any, Literal

from slabwork import Slab, Span
from slabwork.errors import SlabworkError
from slabwork.formats import render_page
from slabwork.formats.files.jsonl import as_record
from slabwork.formats.values import to_json
from slabwork.service import records
from slabwork.service.folder import Version
from slabwork.service.models import load_model
from slabwork.stages import lsa
from slabwork.stages.ingest import Block, ExtractText, reread
from slabwork.stages.pipelines import named_pipeline

Form = Literal["json", "html"]
_pipeline = cache(named_pipeline)


def _with_layout(text: str, id: str, location: str) -> Any:
    """With the headings, tables and links of its file, while that still gives this text."""
    if os.path.isfile(location) and (file := reread([location])[0]):
        try:
            slab = ExtractText().convert(Slab[bytes](file.content, id=id))
            if slab.content == text and slab.get(Block):
                return slab
        except SlabworkError:
            pass
    return Slab[str](text, id=id)


def annotate(text: str, id: str, location: str, pipeline: str, form: Form, mark: tuple[int, int] | None) -> bytes:
    slab = _pipeline(pipeline)(_with_layout(text, id, location))
    if form == "json":
        return to_json(as_record(slab)).encode(errors="backslashreplace")
    return render_page(slab, mark=mark and Span(*mark), title=id or "Slabwork").encode()


@lru_cache(maxsize=4)
def map_page(version: Version, title: str) -> bytes:
    return lsa.map_page(load_model(version), title=title).encode()


@lru_cache(maxsize=8)
def topics(version: Version, count: int) -> list[records.Topic]:
    return [
        {"dimension": t.dimension, "singular_value": t.singular_value, "terms": t.terms, "opposite": t.opposite}
        for t in lsa.topics(load_model(version), count)
    ]


@lru_cache(maxsize=8)
def clusters(version: Version, count: int | None) -> list[records.Cluster]:
    return [
        {"number": c.number, "terms": c.terms, "documents": len(c.documents), "examples": c.examples}
        for c in lsa.clusters(load_model(version), count)
    ]
