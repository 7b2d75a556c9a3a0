"""HTML as a document. Every reader of a rich format writes HTML, so that all of them lay text out alike."""

import re
from collections.abc import Iterator
from functools import lru_cache
from html import unescape

import numpy as np
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from slabwork.errors import InputError
from slabwork.stages.ingest import flow, limits
from slabwork.stages.ingest.document import SPAN_COLUMNS, Document
from slabwork.stages.ingest.flow import BEGIN, END, FIRST, KIND, SECOND
from slabwork.stages.ingest.grids import place_cells
from slabwork.stages.ingest.nesting import is_affordable
from slabwork.stages.ingest.numbering import numeral, whole

_TOO_DEEP = f"Its tags nest or pile up past the limit, which is {limits.DEEPEST_MARKUP:,} levels. Close them."
_NO_TEXT = ("script", "style", "template", "title", "iframe", "noembed", "noframes", "datalist", "desc", "rp")
_NEEDS_CARE = ",".join([*_NO_TEXT, "meta", "ol", "xmp", "plaintext", "[style]"])
_FACTS = {"author", "description", "keywords", "date"}
_DECLARATION = re.compile(r"(?<![\w-])(font-weight|font-style|text-decoration)(?:-line)?\s*:\s*([^;]*)", re.IGNORECASE)
_EMPHASIS = {
    "font-weight": (flow.BOLD, re.compile(r"bold|[6-9]00")),
    "font-style": (flow.ITALIC, re.compile(r"italic|oblique")),
    "text-decoration": (flow.UNDERLINE, re.compile(r"underline")),
}
_CLASS_SELECTOR = re.compile(r"(?:span|p)?\.([\w-]+)")


def lay_out(markup: str) -> Document:
    source = markup.encode(errors="replace")
    if not is_affordable(source):
        raise InputError(_TOO_DEEP)
    tree = LexborHTMLParser(source, options=LexborDocumentOptions.WO_EVENTS)
    facts = list(_prepare(tree))
    serialised = tree.html or ""
    if (flowed := flow.flow(serialised)) is None:
        raise InputError(_TOO_DEEP)
    text, records = flowed
    spans = np.zeros((len(records), SPAN_COLUMNS), np.int32)
    spans[:, : records.shape[1]] = records
    kinds = records[:, KIND]
    written = [serialised[a:b] for a, b in records[kinds == flow.LINK, FIRST : SECOND + 1].tolist()]
    targets = [(unescape(target) if "&" in target else target).strip() for target in written]
    if len(pages := np.flatnonzero(kinds == flow.PAGE)):
        spans[pages, END] = np.append(records[pages[1:], END], len(text))
        spans[pages, BEGIN] = np.minimum(spans[pages, BEGIN], spans[pages, END])
        spans[pages, FIRST] = np.arange(1, len(pages) + 1)
    if len(parts := np.flatnonzero((kinds >= flow.TABLE) & (kinds <= flow.CELL))):
        spans[parts, FIRST:] = place_cells(records[parts])
    return Document(text, (), spans, targets).describe(facts)


def _prepare(tree: LexborHTMLParser) -> Iterator[tuple[str, str | None]]:
    """Removes what is not text, puts numbers and styles where `flow` finds them, and gives the metadata."""
    classes: dict[str, str] = {}
    styled = []
    for node in tree.css(_NEEDS_CARE):
        tag = node.tag
        if tag == "title" and node.parent and node.parent.tag in ("head", "body"):
            yield "title", " ".join(node.text().split())
        elif tag == "style":
            classes.update(_class_rules(node.text()))
        elif tag == "meta" and (name := (node.attributes.get("name") or "").lower()) in _FACTS:
            yield name, node.attributes.get("content")
        elif tag == "ol":
            _number_items(node)
        elif tag in ("xmp", "plaintext"):  # Their text would be serialised unescaped.
            node.replace_with(node.text())
            continue
        if tag in _NO_TEXT:
            node.decompose(recursive=False)
        elif "style" in node.attrs:
            styled.append(node)
    for node in tree.css("[class],[style]") if classes else styled:
        attributes = node.attributes
        rules = [classes[name] for name in (attributes.get("class") or "").split() if name in classes]
        on, off = _emphasis(";".join([*rules, attributes.get("style") or ""]))
        if on or off:
            node.attrs["data-style-on"], node.attrs["data-style-off"] = str(on), str(off)
    yield "language", tree.root.attributes.get("lang") if tree.root else None


def _class_rules(sheet: str) -> Iterator[tuple[str, str]]:
    """Word processors export emphasis as rules for single classes."""
    for rule in sheet.split("}"):
        selectors, _, body = rule.rpartition("{")
        if ("font-" in body or "text-decoration" in body) and _DECLARATION.search(body):
            for selector in selectors.split(","):
                if match := _CLASS_SELECTOR.fullmatch(selector.rpartition(";")[2].strip()):
                    yield match[1], body


@lru_cache(maxsize=1024)
def _emphasis(style: str) -> tuple[int, int]:
    """The bits that a style sets, and those that it clears."""
    stated = {}
    for name, value in _DECLARATION.findall(style.lower()):
        kind, pattern = _EMPHASIS[name]
        if "inherit" not in value:
            stated[1 << kind] = bool(pattern.search(value))
    return sum(bit for bit, on in stated.items() if on), sum(bit for bit, on in stated.items() if not on)


def _number_items(items: LexborNode) -> None:
    attributes = items.attributes
    number = whole(attributes.get("start"), 1)
    for item in items.iter():
        if item.tag == "li":
            number = whole(item.attributes.get("value"), number)
            item.attrs["data-list-marker"] = f"{numeral(number, attributes.get('type') or '1')}."
            number += 1
