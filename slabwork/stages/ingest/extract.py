"""Picks a reader for each document by its media type."""

import codecs
from importlib import import_module

import numpy as np

from slabwork.dsl import Converter, PartialBatchError, Settings
from slabwork.dsl.stage import attempt_each
from slabwork.errors import InputError, NoTextError
from slabwork.slabs import Batch, Slab
from slabwork.stages.ingest.annotations import Origin
from slabwork.stages.ingest.decoding import decode
from slabwork.stages.ingest.document import Document, Extracted, Reader, batch_of
from slabwork.stages.ingest.reading import ROW_TYPE, media_type

_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


def _read_unknown(data: bytes) -> str:
    if b"\0" in data[:1024] and not data.startswith(_WIDE_MARKS):
        raise NoTextError("It is a binary file.")
    return decode(data)


def _lazy(module: str) -> Reader:
    return lambda data: import_module(f"slabwork.stages.ingest.readers.{module}").read(data)


READERS: dict[str, Reader] = {
    "": _read_unknown,
    "text/plain": decode,
    "text/markdown": _lazy("markdown"),
    "text/html": _lazy("html"),
    "application/pdf": _lazy("pdf"),
    ROW_TYPE: bytes.decode,
}


def _extract(document: tuple[bytes, str]) -> str | Document:
    data, kind = document
    if reader := READERS.get(kind):
        return reader(data)
    if kind.startswith(("image/", "audio/", "video/", "font/")):
        raise NoTextError(f"Its type, {kind}, holds no text.")
    raise InputError(f"There is no reader for its type, {kind}.")


class ExtractText(Settings, Converter[Slab[bytes], Extracted], frozen=True):
    """Gives a document's text. Without an `Origin`, the type is told from the id's suffix."""

    def convert_batch(self, batch: Batch[Slab[bytes]]) -> Batch[Extracted]:
        layers = batch.get(Origin)
        origins = layers.table if layers and Origin in batch.common_kinds else None
        kinds = origins.strings("media_type").tolist() if origins else map(media_type, batch.ids)
        texts, errors = attempt_each(_extract, zip(batch.contents(), kinds, strict=True))
        kept = np.setdiff1d(np.arange(len(batch)), list(errors), assume_unique=True)
        result = batch_of(texts, [batch.ids[number] for number in kept.tolist()])
        if origins:
            table = origins.take(kept, np.arange(len(kept) + 1))
            result = result.add_columns(Origin, table.bounds, **table.columns)
        if errors:
            raise PartialBatchError(result, errors)
        return result
