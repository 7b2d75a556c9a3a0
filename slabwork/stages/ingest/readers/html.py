"""Web pages."""

from slabwork.stages.ingest.decoding import decode_markup
from slabwork.stages.ingest.document import Document, from_html


def read(data: bytes) -> Document:
    return from_html(decode_markup(data))
