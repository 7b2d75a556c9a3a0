"""Web pages."""

from slabwork.stages.ingest.decoding import decode
from slabwork.stages.ingest.document import Document, from_html


def read(data: bytes) -> Document:
    return from_html(decode(data, is_html=True))
