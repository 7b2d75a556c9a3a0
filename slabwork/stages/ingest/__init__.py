"""From files to text."""

from slabwork.stages.ingest.annotations import (
    Block,
    Bold,
    Cell,
    Emphasis,
    Heading,
    Italic,
    Link,
    ListItem,
    Metadata,
    Navigation,
    Origin,
    Page,
    Paragraph,
    Row,
    Structure,
    Table,
    Underline,
)
from slabwork.stages.ingest.decoding import decode
from slabwork.stages.ingest.document import Document, Extracted, Reader, from_html
from slabwork.stages.ingest.extract import ExtractText
from slabwork.stages.ingest.reading import read, reread

__all__ = [
    "Block",
    "Bold",
    "Cell",
    "Document",
    "Emphasis",
    "ExtractText",
    "Extracted",
    "Heading",
    "Italic",
    "Link",
    "ListItem",
    "Metadata",
    "Navigation",
    "Origin",
    "Page",
    "Paragraph",
    "Reader",
    "Row",
    "Structure",
    "Table",
    "Underline",
    "decode",
    "from_html",
    "read",
    "reread",
]
