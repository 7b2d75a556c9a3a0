"""CommonMark, with tables, inline HTML and front matter."""

import re

from markdown_it import MarkdownIt

from slabwork.stages.ingest.decoding import decode
from slabwork.stages.ingest.document import Document, from_html

_PARSER = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(?=\s*[\w-]+ ?[:=])(.*?)\n\1[ \t]*(?:\n|\Z)", re.DOTALL)
_FACT = re.compile(r"^([\w-]+)[ \t]*[:=](.*)$", re.MULTILINE)


def read(data: bytes) -> Document:
    source = decode(data).replace("\r\n", "\n").replace("\r", "\n")
    facts = []
    if front := _FRONT_MATTER.match(source):
        facts = [(name, value.strip().strip("\"'")) for name, value in _FACT.findall(front[2])]
        source = source[front.end() :]
    return from_html(_PARSER.render(source)).describe(facts)
