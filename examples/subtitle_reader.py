"""Adds a reader for SubRip subtitles: a function from bytes to text, or to a document with structure."""

import re
from html import escape

from slabwork import Slab, pipeline
from slabwork.stages.ingest import Document, ExtractText, Metadata, Paragraph, decode, from_html


def read_subtitles(data: bytes) -> Document:
    """Each cue is a paragraph. Its first two lines, a number and the times, are not text."""
    cues = [" ".join(cue.splitlines()[2:]) for cue in re.split(r"\n\s*\n", decode(data).strip())]
    return from_html("".join(f"<p>{escape(cue)}</p>" for cue in cues)).describe({"cues": len(cues)})


extract = pipeline(Slab[bytes]) >> ExtractText(readers={".srt": read_subtitles})

if __name__ == "__main__":
    film = b"1\n00:00:01,000 --> 00:00:02,000\nIs it up?\n\n2\n00:00:03,000 --> 00:00:04,000\nNot\nyet.\n"
    slab = extract(Slab[bytes](film, id="outage.srt"))
    print([slab.text(paragraph) for paragraph in slab[Paragraph]], slab.one(Metadata))
