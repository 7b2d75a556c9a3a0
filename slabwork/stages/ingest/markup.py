"""HTML as a document. Every reader of a rich format writes HTML, so that all of them lay text out alike."""

import re
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from selectolax.lexbor import LexborHTMLParser, LexborNode

from slabwork.errors import InputError
from slabwork.slabs.arrays import Ints
from slabwork.stages.ingest import flow
from slabwork.stages.ingest.document import SPAN_COLUMNS, Document
from slabwork.stages.ingest.flow import BEGIN, END, FIRST, KIND, SECOND
from slabwork.stages.ingest.numbering import numeral, whole

WIDEST_TABLE = 16384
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
    tree = LexborHTMLParser(markup)
    facts = list(_prepare(tree))
    serialised = tree.html or ""
    if (flowed := flow.flow(serialised)) is None:
        raise InputError(f"Its elements nest more than {flow.DEEPEST:,} deep, which is the limit.")
    text, records = flowed
    spans = np.zeros((len(records), SPAN_COLUMNS), np.int32)
    spans[:, : records.shape[1]] = records
    kinds = records[:, KIND]
    targets = [_unescape(serialised[a:b]) for a, b in records[kinds == flow.LINK, FIRST : SECOND + 1].tolist()]
    if len(pages := np.flatnonzero(kinds == flow.PAGE)):
        spans[pages, END] = np.append(records[pages[1:], END], len(text))
        spans[pages, BEGIN] = np.minimum(spans[pages, BEGIN], spans[pages, END])
        spans[pages, FIRST] = np.arange(1, len(pages) + 1)
    if len(parts := np.flatnonzero((kinds >= flow.TABLE) & (kinds <= flow.CELL))):
        spans[parts, FIRST:] = _place_cells(records[parts])
    return Document(text, (), spans, targets).describe(facts)


def _unescape(value: str) -> str:
    if "&" in value:
        for entity, character in (("&quot;", '"'), ("&lt;", "<"), ("&gt;", ">"), ("&nbsp;", "\xa0"), ("&amp;", "&")):
            value = value.replace(entity, character)
    return value.strip()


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


class _Grid:
    def __init__(self, end: int) -> None:
        self.end, self.row, self.column = end, -1, 0
        self.taken_until: dict[int, int] = {}


def _place_cells(records: Ints) -> list[tuple[int, ...]]:
    """The fields of each table, row and cell, from their records in the order that they open."""
    grids = [_Grid(2**31)]
    placed: list[tuple[_Grid, int, int, int, int, int]] = []
    for kind, begin, end, header, rows, columns in records.tolist():
        while end > grids[-1].end or begin > grids[-1].end:
            grids.pop()
        grid = grids[-1]
        if kind == flow.TABLE:
            grids.append(_Grid(end))
        elif kind == flow.ROW:
            grid.row, grid.column = grid.row + 1, 0
        else:
            rows, columns = rows or len(records), min(columns or 1, 1000)  # As browsers read them.
            while grid.taken_until.get(grid.column, 0) > max(grid.row, 0):
                grid.column += 1
            if grid.column + columns > WIDEST_TABLE:
                raise InputError(f"A table has more than {WIDEST_TABLE:,} columns, which is the limit.")
            if rows > 1:
                grid.taken_until.update(dict.fromkeys(range(grid.column, grid.column + columns), grid.row + rows))
        placed.append((grid, grid.row, grid.column, rows, columns, header))
        grid.column += columns if kind == flow.CELL else 0
    return [(row, column, min(rows, grid.row + 1 - row), *rest) for grid, row, column, rows, *rest in placed]
