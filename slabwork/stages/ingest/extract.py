"""Picks a reader for each document by its media type."""

from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module

import numpy as np
from pydantic import Field, field_validator

from slabwork.dsl import Converter, PartialBatchError, Settings
from slabwork.dsl.stage import attempt_each
from slabwork.errors import InputError, NoTextError
from slabwork.slabs import Batch, Slab
from slabwork.slabs.arrays import bounds_of
from slabwork.stages.ingest import limits, media
from slabwork.stages.ingest.annotations import Metadata, Origin
from slabwork.stages.ingest.decoding import decode
from slabwork.stages.ingest.document import Document, Extracted, Reader, batch_of

_MARKUP = {
    "text/html": "html",
    "text/markdown": "markdown",
    "application/xml": "xml",
    "application/rtf": "rtf",
    media.FLAT_ODF: "odf:read_flat",
    media.CSV: "table",
    media.MAIL: "mail",
}
_MODULES = _MARKUP | {
    "application/pdf": "pdf",
    media.DOCX: "docx",
    media.XLSX: "xlsx",
    media.PPTX: "pptx",
    media.PARQUET: "table:read_parquet",
    **dict.fromkeys((media.ODT, media.ODS, media.ODP), "odf"),
    **dict.fromkeys(media.IMAGES, "image"),
}
_BINARY = "It is damaged: it holds binary data, or UTF-16 without a byte order mark. If it is text, save it as UTF-8."
_PLAIN = frozenset({"", "text/plain", media.JSONL})


@cache
def _reader(name: str) -> Reader:
    module, _, function = name.partition(":")
    reader: Reader = getattr(import_module(f"slabwork.stages.ingest.readers.{module}"), function or "read")
    return reader


def _extract(data: bytes, kind: str, name: str, ocr_images: bool = True) -> str | Document:
    if kind == media.ROW:
        return data.decode()
    if media.is_litter(data, name):
        raise NoTextError("It is a lock file or a folder's settings.")
    if data.startswith(media.SIGNATURES):
        kind = media.by_signature(data, kind, name)
    elif kind in _PLAIN:
        if media.is_binary(data):
            raise InputError(_BINARY) if kind else NoTextError("It is a binary file.")
        if kind or not media.is_page(data):
            return decode(data)
        kind = "text/html"
    elif kind not in _MARKUP and media.is_page(data):  # Web applications export pages as .doc and .xls.
        if kind == "application/pdf" or kind in media.IMAGES:
            raise InputError("It is damaged: it holds a web page, as a failed download does.")
        kind = "text/html"
    if kind in media.ARCHIVES:
        raise InputError(f"It is an archive ({kind}). Give it its usual suffix, and open it with `read`.")
    if kind not in _MODULES:
        raise InputError(f"There is no reader for its type, {kind}. Save it in a current format, or add a reader.")
    if kind in _MARKUP:
        limits.check(len(data), limits.LARGEST_MARKUP, "bytes")
        if kind != "application/rtf" and media.is_binary(data):
            raise InputError(_BINARY)
    try:
        return _reader("image:read_metadata" if kind in media.IMAGES and not ocr_images else _MODULES[kind])(data)
    except RecursionError:
        raise InputError("Its parts nest more deeply than the limit allows.") from None


def embedded_text(data: bytes, name: str) -> str:
    """The text of a file within a document."""
    if data.startswith(b"PK") and b"word/" not in data:
        raise InputError(f"It embeds {name}, which is not a document.")
    result = _extract(data, media.media_type(name), name)
    return result if isinstance(result, str) else result.text


class ExtractText(Settings, Converter[Slab[bytes], Extracted], frozen=True):
    """Gives a document's text, structure and metadata. Without an `Origin`, the type is told from the id's suffix."""

    readers: Mapping[str, Callable[[bytes], str | Document]] = Field(default={}, exclude=True)
    """Your own, by suffix (".srt") or media type. They come before the built-in ones."""
    ocr_images: bool = True
    """If false, an image gives its metadata and no text."""

    @field_validator("readers")
    @classmethod
    def _known_keys(cls, readers: Mapping[str, Reader]) -> Mapping[str, Reader]:
        if wrong := [key for key in readers if "/" not in key and key.rfind(".") != 0]:
            raise ValueError(f"{wrong[0]!r} is neither a suffix, such as '.srt', nor a media type")
        return {key.lower(): reader for key, reader in readers.items()}

    def convert_batch(self, batch: Batch[Slab[bytes]]) -> Batch[Extracted]:
        layers = batch.get(Origin)
        origins = layers.table if layers and Origin in batch.common_kinds else None
        kinds = origins.strings("media_type").tolist() if origins else map(media.media_type, batch.ids)
        results, errors = attempt_each(self._read, zip(batch.contents(), kinds, batch.ids, strict=True))
        kept = np.setdiff1d(np.arange(len(batch)), list(errors), assume_unique=True)
        result = batch_of(results, [batch.ids[number] for number in kept.tolist()])
        for kind in (Origin, Metadata):
            if (given := batch.get(kind)) and len(table := given.table):
                counts = np.diff(table.bounds)
                rows = np.flatnonzero(np.repeat(np.isin(np.arange(len(batch)), kept), counts))
                table = table.take(rows, bounds_of(counts[kept]))
                result = result.add_columns(kind, table.bounds, **table.columns)
        if errors:
            raise PartialBatchError(result, errors)
        return result

    def _read(self, document: tuple[bytes, str, str]) -> str | Document:
        data, kind, name = document
        if self.readers and kind != media.ROW and (reader := self._own_reader(kind, name)):
            if not isinstance(result := reader(data), str | Document):
                raise InputError(f"A reader must return str or Document, but this one gave {type(result).__name__}.")
            return result
        return _extract(data, kind, name, self.ocr_images)

    def _own_reader(self, kind: str, name: str) -> Reader | None:
        import mimetypes

        stem, _, last = name.rpartition(".")
        name = stem if media.media_type(f".{last}") in media.ARCHIVES else name  # It has been decompressed.
        return self.readers.get(media.suffix_of(name)) or self.readers.get(kind or mimetypes.guess_type(name)[0] or "")
