"""From files to text."""

from slabwork.stages.ingest.annotations import Origin
from slabwork.stages.ingest.extract import ExtractText
from slabwork.stages.ingest.reading import read

__all__ = ["ExtractText", "Origin", "read"]
