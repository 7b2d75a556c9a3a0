"""OpenDocument texts, spreadsheets and presentations."""

from html import escape

from slabwork.errors import InputError
from slabwork.stages.ingest import limits, writing
from slabwork.stages.ingest.document import Document, from_html
from slabwork.stages.ingest.numbering import numeral, whole
from slabwork.stages.ingest.readers.package import Package
from slabwork.stages.ingest.readers.xml import Element, attributes_of, name_of

_NO_TEXT = {"tracked-changes", "note-citation", "binary-data", "number", "creator", "date", "desc", "forms", "script"}
_ASIDES = {"note", "annotation", "text-box"}
_CHARACTERS = {"s": " ", "tab": " ", "line-break": "<br>"}
_EMPHASIS = {"font-weight": "b", "font-style": "i", "text-underline-style": "u"}
_PLAIN = ("normal", "none", "100", "200", "300", "400", "500")
_Style = dict[str, bool]


def read(data: bytes) -> Document:
    package = Package(data)
    if "META-INF/manifest.xml" in package.names and b"encryption-data" in package.read("META-INF/manifest.xml"):
        raise InputError("The document is encrypted. Save a copy without the password.")
    content = package.xml("content.xml")
    shared = [package.xml("styles.xml")] if "styles.xml" in package.names else []
    writer = _Writer([*shared, content])
    heads, feet = (
        "".join(dict.fromkeys(f"<nav>{writer.children(e, {})}</nav>" for part in shared for e in part.iter(tag)))
        * (content.find("{*}body/{*}text") is not None)
        for tag in ("{*}header", "{*}footer")
    )
    body = "".join(writer.children(part, {}) for part in content.iterfind("{*}body"))
    return from_html(heads + body + "".join(writer.asides) + feet).describe(package.facts())


class _Writer:
    def __init__(self, parts: list[Element]) -> None:
        self._styles = {attributes_of(e).get("name"): e for part in parts for e in part.iter("{*}style")}
        self._lists = {attributes_of(e).get("name"): e for part in parts for e in part.iter("{*}list-style")}
        self._resolved: dict[str | None, _Style] = {}
        self._list: Element | None = None
        self._numbers: list[int] = []  # Of the open items.
        self._last_number = 0
        self._repeated = 0
        self._paragraphs = 0
        self.asides: list[str] = []

    def _style(self, name: str | None) -> _Style:
        if name not in self._resolved:
            self._resolved[name] = {}  # A style may be its own parent.
            if name and (style := self._styles.get(name)) is not None:
                stated = attributes_of(style.find("{*}text-properties"))
                own = {tag: stated[key] not in _PLAIN for key, tag in _EMPHASIS.items() if key in stated}
                self._resolved[name] = self._style(attributes_of(style).get("parent-style-name")) | own
        return self._resolved[name]

    def children(self, element: Element, style: _Style) -> str:
        parts = [writing.styled(escape(element.text or ""), style)]
        for child in element:
            parts += [self._element(child, style), writing.styled(escape(child.tail or ""), style)]
        return "".join(parts)

    def _element(self, element: Element, style: _Style) -> str:
        name, attributes = name_of(element), attributes_of(element)
        is_metadata = name != "date" or "purl.org" in str(element.tag)  # A date field is text.
        if (name in _NO_TEXT and is_metadata) or name.endswith("-source"):
            return ""
        if name in _CHARACTERS:
            return _CHARACTERS[name]
        if name in _ASIDES and self._paragraphs:
            self.asides.append(self.children(element, {}))
            return ""
        if name == "list":
            return self._items(element, attributes)
        if name == "table":
            rows = element.xpath(
                "*[local-name()='table-row'] | *[contains(local-name(), '-row')]/*[local-name()='table-row']"
            )
            return writing.table(writing.with_bold_header([cells for row in rows if (cells := self._cells(row))]))
        self._paragraphs += name in ("p", "h")
        html = self.children(element, style | self._style(attributes.get("style-name")))
        self._paragraphs -= name in ("p", "h")
        if name in ("p", "h"):
            tag = "p" if name == "p" else f"h{min(whole(attributes.get('outline-level'), 1) or 1, 6)}"
            return f"<{tag}>{html}</{tag}>" if html else ""
        return writing.link(html, attributes.get("href")) if name == "a" else writing.PAGE * (name == "page") + html

    def _items(self, element: Element, attributes: dict[str, str]) -> str:
        self._list = self._lists.get(attributes.get("style-name"), self._list if self._numbers else None)
        levels = [attributes_of(level) for level in (self._list if self._list is not None else ())]
        own = levels[len(self._numbers)] if len(self._numbers) < len(levels) else {}
        goes_on = not self._numbers and (
            attributes.get("continue-numbering") == "true" or "continue-list" in attributes
        )
        self._numbers.append(self._last_number if goes_on else whole(own.get("start-value"), 1) - 1)
        parts = []
        for item in element:
            marker = ""
            if own.get("num-format") and name_of(item) == "list-item" and len(item) and name_of(item[0]) != "list":
                self._numbers[-1] = whole(attributes_of(item).get("start-value"), self._numbers[-1] + 1)
                shown = [
                    numeral(n or 1, at.get("num-format", "1")) for n, at in zip(self._numbers, levels, strict=False)
                ]
                marker = ".".join(shown[-whole(own.get("display-levels"), 1) :])
                marker = f"{own.get('num-prefix', '')}{marker}{own.get('num-suffix', '')}".strip()[:100]
            numbered = f' data-list-marker="{escape(marker)}"' if marker else ""
            parts.append(f"<li{numbered}>{self.children(item, {})}</li>")
        number = self._numbers.pop()
        self._last_number = self._last_number if self._numbers or not own.get("num-format") else number
        return f"<ul>{''.join(parts)}</ul>"

    def _cells(self, row: Element) -> list[writing.TableCell]:
        """Without the empty ones that a spreadsheet repeats to its edge."""
        cells: list[writing.TableCell] = []
        parent = row.getparent()
        header = parent is not None and name_of(parent) == "table-header-rows"
        for cell in row.iterfind("{*}table-cell"):
            own, html = attributes_of(cell), self.children(cell, {})
            times = whole(own.get("number-columns-repeated"), 1)
            if times > 1 and not html and cell.getnext() is None:
                break
            self._repeated += (times - 1) * (len(html) + 50)
            limits.check(self._repeated, limits.LARGEST_MARKUP, "bytes of repeated cells")
            spans = whole(own.get("number-rows-spanned"), 1), whole(own.get("number-columns-spanned"), 1)
            cells += [writing.TableCell(html, *spans, header)] * times
        return cells
