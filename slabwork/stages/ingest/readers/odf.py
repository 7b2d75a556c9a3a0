"""OpenDocument texts, spreadsheets and presentations."""

from collections.abc import Iterator
from html import escape
from itertools import product

from slabwork.errors import InputError
from slabwork.stages.ingest import limits, writing
from slabwork.stages.ingest.document import Document, from_html
from slabwork.stages.ingest.numbering import numeral, whole
from slabwork.stages.ingest.readers.package import Package, facts_in
from slabwork.stages.ingest.readers.sheets import sheet_html
from slabwork.stages.ingest.readers.xml import Element, attributes_of, name_of, parse

_NO_TEXT = {"tracked-changes", "note-citation", "binary-data", "number", "forms", "script", "page-number"}
_NO_TEXT |= {"sender-initials", "creator-initials", "date-string", "content-validations", "object"}
_DESCRIPTIONS = ("{http://purl.org/dc/", "{urn:oasis:names:tc:opendocument:xmlns:svg-")
_DRAWING = "{urn:oasis:names:tc:opendocument:xmlns:drawing:"
_CHARACTERS = {"s": " ", "tab": " ", "line-break": "<br>"}
_EMPHASIS = {"font-weight": "b", "font-style": "i", "text-underline-style": "u"}
_PLAIN = ("normal", "none", "100", "200", "300", "400", "500")
_Style = dict[str, bool]
_Attributes = dict[str, str]


def read(data: bytes) -> Document:
    package = Package(data)
    if "META-INF/manifest.xml" in package.names and b"encryption-data" in package.read("META-INF/manifest.xml"):
        raise InputError("The document is encrypted. Save a copy without the password.")
    content = package.xml("content.xml")
    shared = package.xml("styles.xml") if "styles.xml" in package.names else content
    return _document(content, shared).describe(package.facts())


def read_flat(data: bytes) -> Document:
    root = parse(data)
    return _document(root, root).describe(fact for meta in root.iterfind("{*}meta") for fact in facts_in(meta))


def _document(content: Element, shared: Element) -> Document:
    if (body := content.find("{*}body")) is None:
        raise InputError("The file is damaged: it has no body.")
    writer = _Writer([shared, content])
    heads, feet = (
        "".join(dict.fromkeys(f"<nav>{writer.children(e, {})}</nav>" for e in shared.iter(tag)))
        * (body.find("{*}text") is not None)
        for tag in ("{*}header", "{*}footer")
    )
    html = "".join(map(writer.sheet, body.iterfind("{*}spreadsheet/{*}table"))) or writer.children(body, {})
    return from_html(writing.join_lists(heads + html + writer.take_notes() + feet))


def _marker(numbers: list[int], levels: list[_Attributes]) -> str:
    """How the last of the open levels is numbered. Empty for a bullet."""
    if len(numbers) > len(levels) or not (own := levels[len(numbers) - 1]).get("num-format"):
        return ""
    shown = [numeral(n or 1, level.get("num-format", "1")) for n, level in zip(numbers, levels, strict=False)]
    marker = ".".join(shown[-whole(own.get("display-levels"), 1) :])
    return f"{own.get('num-prefix', '')}{marker}{own.get('num-suffix', '')}".strip()[:100]


def _before_start(levels: list[_Attributes], depth: int) -> int:
    return whole(levels[depth].get("start-value") if depth < len(levels) else None, 1) - 1


def _rows(table: Element) -> Iterator[Element]:
    for child in table:
        if name_of(child) == "table-row":
            yield child
        elif "-row" in name_of(child):  # Groups of rows nest.
            yield from _rows(child)


def _spans(cell: Element) -> tuple[int, int]:
    own = attributes_of(cell)
    return whole(own.get("number-rows-spanned"), 1), whole(own.get("number-columns-spanned"), 1)


class _Writer:
    def __init__(self, parts: list[Element]) -> None:
        self._styles = {attributes_of(e).get("name"): e for part in parts for e in part.iter("{*}style")}
        self._lists = {
            attributes_of(style).get("name"): [attributes_of(level) for level in style]
            for part in parts
            for style in part.iter("{*}list-style", "{*}outline-style")
        }
        self._resolved: dict[str | None, _Style] = {}
        self._levels: list[_Attributes] = []  # Of the open list.
        self._numbers: list[int] = []  # Of its open items.
        self._chapters: list[int] = []
        self._last_number = 0
        self._repeated = 0
        self._boxes: list[str] | None = None  # Within a paragraph, those that it anchors.
        self._notes: list[str] = []

    def take_notes(self) -> str:
        notes, self._notes = self._notes, []
        return "".join(notes)

    def _style(self, name: str | None) -> _Style:
        if name not in self._resolved:
            self._resolved[name] = {}  # A style may be its own parent.
            if name and (style := self._styles.get(name)) is not None:
                stated = attributes_of(style) | attributes_of(style.find("{*}text-properties"))
                own = {tag: stated[key] not in _PLAIN for key, tag in _EMPHASIS.items() if key in stated}
                own |= {"hidden": stated["display"] == "none"} if "display" in stated else {}
                own |= {"unnumbered": not stated["list-style-name"]} if "list-style-name" in stated else {}
                self._resolved[name] = self._style(stated.get("parent-style-name")) | own
        return self._resolved[name]

    def children(self, element: Element, style: _Style) -> str:
        def shown(text: str | None) -> str:
            if not text or style.get("hidden"):
                return ""
            return " " if text.isspace() else writing.styled(escape(text), style)

        return shown(element.text) + "".join([self._element(child, style) + shown(child.tail) for child in element])

    def _element(self, element: Element, style: _Style) -> str:
        name, attributes, tag = name_of(element), attributes_of(element), str(element.tag)
        if name in _NO_TEXT or name.endswith("-source") or tag.startswith(_DESCRIPTIONS):
            return ""
        if name in _CHARACTERS:
            return _CHARACTERS[name]
        if name in ("note", "annotation"):
            self._notes.append(self._apart(element))
            return ""
        if tag.startswith(_DRAWING) and self._boxes is not None:  # It would cut its paragraph in two.
            self._boxes.append(self._apart(element))
            return ""
        if name in ("p", "h"):
            return self._paragraph(element, style)
        if name == "list":
            return self._items(element, attributes)
        if name == "table":
            return writing.table(writing.with_bold_header([self._cells(row) for row in _rows(element)]))
        if name == "frame" and attributes.get("class") == "title":
            return f"<h1>{'<br>'.join(self.children(line, {}) for line in element.iter('{*}p'))}</h1>"
        html = self.children(element, style | self._style(attributes.get("style-name")))
        if name == "frame" and attributes.get("class") in ("header", "footer", "date-time"):
            return f"<nav>{html}</nav>"
        return writing.link(html, attributes.get("href")) if name == "a" else writing.PAGE * (name == "page") + html

    def _apart(self, element: Element) -> str:
        outer, self._boxes, self._numbers = (self._boxes, self._levels, self._numbers), None, []
        html = self.children(element, {})
        self._boxes, self._levels, self._numbers = outer
        return html

    def _paragraph(self, element: Element, style: _Style, marker: str | None = None) -> str:
        """With a `marker`, it starts an item."""
        attributes = attributes_of(element)
        style = style | self._style(attributes.get("style-name"))
        outer, self._boxes = self._boxes, []
        html = self.children(element, style)
        boxes, self._boxes = "".join(self._boxes), outer
        if name_of(element) == "h":
            level = min(whole(attributes.get("outline-level"), 1) or 1, 10)
            if not (self._numbers or style.get("unnumbered") or attributes.get("is-list-header") == "true"):
                marker = self._next_chapter(level)
            return f"<h{min(level, 6)}>{escape(marker or '')} {html}</h{min(level, 6)}>{boxes}"
        if marker is not None:
            return writing.item(html, len(self._numbers), marker) + boxes
        return (html and f"<p>{html}</p>") + boxes

    def _next_chapter(self, level: int) -> str:
        levels = self._lists.get("Outline", [])
        self._chapters = self._chapters[:level] + [_before_start(levels, n) for n in range(len(self._chapters), level)]
        self._chapters[-1] += 1
        return _marker(self._chapters, levels)

    def _items(self, element: Element, attributes: _Attributes) -> str:
        depth = len(self._numbers)
        levels = self._levels = self._lists.get(attributes.get("style-name", ""), self._levels if depth else [])
        goes_on = not depth and (attributes.get("continue-numbering") == "true" or "continue-list" in attributes)
        self._numbers.append(self._last_number if goes_on else _before_start(levels, depth))
        parts = []
        for item in element:
            blocks = [child for child in item if name_of(child) not in ("number", "soft-page-break")]
            if name_of(item) == "list-item" and blocks and name_of(blocks[0]) in ("p", "h"):
                self._numbers[-1] = whole(attributes_of(item).get("start-value"), self._numbers[-1] + 1)
                parts.append(self._paragraph(blocks.pop(0), {}, _marker(self._numbers, levels)))
            parts += [self._element(block, {}) for block in blocks]
        if not depth and _marker(self._numbers, levels):
            self._last_number = self._numbers[0]
        self._numbers.pop()
        return "".join(parts)

    def _repeat(self, html: str, times: int) -> None:
        self._repeated += (times - 1) * (len(html) + 50)
        limits.check(self._repeated, limits.LARGEST_MARKUP, "bytes of repeated cells")

    def _cells(self, row: Element) -> list[writing.TableCell]:
        cells: list[writing.TableCell] = []
        parent = row.getparent()
        header = parent is not None and name_of(parent) == "table-header-rows"
        for cell in row.iterfind("{*}table-cell"):
            html, times = self.children(cell, {}), whole(attributes_of(cell).get("number-columns-repeated"), 1)
            self._repeat(html, times)
            cells += [writing.TableCell(html, *_spans(cell), header)] * times
        return cells

    def sheet(self, table: Element) -> str:
        """Its comments and the text of its shapes follow its cells."""
        filled: dict[tuple[int, int], str] = {}
        merged, down = [], range(0)
        self._boxes = shapes = [self._apart(part) for part in table.iterfind("{*}shapes")]
        for row in _rows(table):
            down = range(down.stop, down.stop + whole(attributes_of(row).get("number-rows-repeated"), 1))
            across = range(0)
            for cell in row:
                own = attributes_of(cell)
                across = range(across.stop, across.stop + whole(own.get("number-columns-repeated"), 1))
                if (html := self.children(cell, self._style(own.get("style-name")))).strip():
                    self._repeat(html, len(down) * len(across))
                    filled.update(dict.fromkeys(product(down, across), html))
                if (spans := _spans(cell)) != (1, 1):
                    top, left = down.start, across.start
                    merged.append((range(top, top + spans[0]), range(left, left + spans[1])))
        self._boxes = None
        return sheet_html(attributes_of(table).get("name", ""), filled, merged) + "".join(shapes) + self.take_notes()
