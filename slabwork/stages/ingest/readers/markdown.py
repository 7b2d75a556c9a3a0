"""CommonMark, with tables, inline HTML and front matter."""

import re
from html import escape

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit
from markdown_it.rules_core import StateCore

from slabwork.stages.ingest import limits
from slabwork.stages.ingest.decoding import decode
from slabwork.stages.ingest.document import Document, from_html

_DEEPEST = 100
_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(?=\s*[\w-]+ ?[:=])(.*?)\n\1[ \t]*(?:\n|\Z)", re.DOTALL)
_FACT = re.compile(r"^([\w-]+)[ \t]*[:=](.*)$", re.MULTILINE)
_BARE_TAG = re.compile(r"<([a-zA-Z][\w-]*)(?: [\w -]*)?>")
_OFTEN_UNCLOSED = {"a", "b", "br", "center", "div", "hr", "i", "img", "li", "ol", "p", "td", "th", "tr", "ul", "wbr"}


def _keep_blocks(state: StateCore) -> None:
    """The parser drops, without a word, what nests too deeply and the cells that a table's header does not cover."""
    lines, row, width = state.src.split("\n"), "", 0
    for number, token in enumerate(state.tokens):
        limits.check(token.level + 2, _DEEPEST, "levels of lists and quotes")
        if token.type == "tr_open":
            row, width = lines[token.map[0]].lstrip("> \t") if token.map else "", 0
        width += token.type in ("td_open", "th_open")
        if token.type == "tr_close" and (extra := escapedSplit(row.strip().removeprefix("|"))[width:]):
            state.tokens[number - 2].content += " ".join(["", *extra])


def _keep_placeholders(state: StateCore) -> None:
    """`<Customer Name>` is text. A tag is closed somewhere, or has values."""
    tags = _OFTEN_UNCLOSED | set(re.findall(r"</([\w-]+)", state.src.lower()))
    for block in state.tokens:
        for token in block.children or [block]:
            if token.type in ("html_inline", "html_block"):
                token.content = _BARE_TAG.sub(lambda m: m[0] if m[1].lower() in tags else escape(m[0]), token.content)


_PARSER = MarkdownIt("commonmark", {"maxNesting": _DEEPEST}).enable(["table", "strikethrough"])
_PARSER.core.ruler.after("block", "keep_blocks", _keep_blocks)
_PARSER.core.ruler.push("keep_placeholders", _keep_placeholders)
_PARSER.render("- *a*")  # It compiles its rules on first use, which is not safe on several threads.


def read(data: bytes) -> Document:
    html, facts = render(data)
    return from_html(html).describe(facts)


def render(data: bytes) -> tuple[str, list[tuple[str, str]]]:
    """The HTML, and what the front matter states."""
    source = decode(data).replace("\r\n", "\n").replace("\r", "\n")
    facts = []
    if front := _FRONT_MATTER.match(source):
        facts = [(name, value.strip().strip("\"'")) for name, value in _FACT.findall(front[2])]
        source = source[front.end() :]
    return _PARSER.render(source), facts
