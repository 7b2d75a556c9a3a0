"""Word documents, as they read with their changes accepted. Notes and comments follow the body."""

import re
from collections.abc import Iterator, Mapping
from html import escape

from slabwork.stages.ingest import writing
from slabwork.stages.ingest.document import Document, from_html
from slabwork.stages.ingest.numbering import numeral, whole
from slabwork.stages.ingest.readers.package import Package
from slabwork.stages.ingest.readers.xml import Element, attributes_of, name_of

_NO_TEXT = {"del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr", "rt", "instrText", "posOffset"}
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "<br>", "cr": "<br>", "noBreakHyphen": "-"}
_NUMERALS = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
_OFF = ("0", "false", "off", "none")
_Properties = dict[str, str]


def read(data: bytes) -> Document:
    package = Package(data)
    main = package.main()
    writer = _Writer(package, main)
    heads, feet = (
        "".join(f"<nav>{html}</nav>" for html in dict.fromkeys(map(writer.part, package.related(main, kind))))
        for kind in ("header", "footer")
    )
    body = map(writer.part, [main, *package.related(main, "footnotes", "endnotes", "comments")])
    return from_html(writing.join_lists(heads + "".join(body) + feet)).describe(package.facts())


def _properties(element: Element | None, *holders: str) -> _Properties:
    """The values of the settings in some of an element's children."""
    found = {}
    for holder in element.iterchildren(*(f"{{*}}{name}" for name in holders)) if element is not None else ():
        for setting in [*holder, *holder.iterfind("{*}numPr/*")]:
            found[name_of(setting)] = attributes_of(setting).get("val", "on")
    return found


def _is_on(properties: _Properties, name: str) -> bool:
    return properties.get(name, "0") not in _OFF


def _is_heading(paragraph: Element, is_numbered: bool) -> bool:
    """Contracts give a heading's style to whole clauses, for its numbering, and to cells, for its look."""
    text = "".join(run.text or "" for run in paragraph.iter("{*}t")).strip()
    is_clause = len(text) > 200 or (is_numbered and len(text.split()) > 6 and bool(re.search(r"[.;:]( |$)", text)))
    return not is_clause and next(paragraph.iterancestors("{*}tc"), None) is None


def _within(element: Element, name: str) -> Iterator[Element]:
    """Rows or cells, which content controls may wrap."""
    for child in element:
        if name_of(child) == name:
            yield child
        elif name_of(child) in ("sdt", "sdtContent", "customXml"):
            yield from _within(child, name)


class _Numbering:
    def __init__(self, parts: list[Element]) -> None:
        self._lists: dict[str, tuple[str, dict[int, _Properties]]] = {}
        self._restarts: dict[tuple[str, int], int] = {}
        self._counts: dict[str, dict[int, int]] = {}
        for part in parts:
            abstract = {attributes_of(e).get("abstractNumId", ""): e for e in part.iterfind("{*}abstractNum")}
            for own in part.iterfind("{*}num"):
                id, base = (
                    attributes_of(own).get("numId", ""),
                    attributes_of(own.find("{*}abstractNumId")).get("val", ""),
                )
                levels = [*(abstract[base].iter("{*}lvl") if base in abstract else ()), *own.iter("{*}lvl")]
                self._lists[id] = (
                    base,
                    {self._level(e): {name_of(s): attributes_of(s).get("val", "") for s in e} for e in levels},
                )
                for override in own.iterfind("{*}lvlOverride[{*}startOverride]"):
                    start = attributes_of(override.find("{*}startOverride")).get("val")
                    self._restarts[id, self._level(override)] = whole(start, 1)

    @staticmethod
    def _level(element: Element) -> int:
        return whole(attributes_of(element).get("ilvl"), 0)

    def marker(self, id: str, level: int) -> str | None:
        """The next item's number as Word shows it: empty for a bullet, and None outside a list."""
        if id not in self._lists:
            return None
        base, levels = self._lists[id]
        counts = {n: levels.get(n, {}).get("start") for n in range(level + 1)}
        earlier = self._counts.get(base, {})
        now = self._counts[base] = {n: earlier.get(n, whole(start, 1)) for n, start in counts.items()}
        now[level] = self._restarts.pop((id, level), now[level] + (level in earlier))
        own = levels.get(level, {})

        def number(match: re.Match[str]) -> str:
            style = "" if "isLgl" in own else levels.get(int(match[1]) - 1, {}).get("numFmt", "")
            return numeral(now.get(int(match[1]) - 1, 1), _NUMERALS.get(style, "1"))

        return "" if own.get("numFmt") == "bullet" else re.sub(r"%(\d)", number, own.get("lvlText", "")[:100])


class _Writer:
    def __init__(self, package: Package, main: str) -> None:
        self._package = package
        sheets = map(package.xml, package.related(main, "styles"))
        self._styles = {attributes_of(s).get("styleId", ""): s for sheet in sheets for s in sheet.iterfind("{*}style")}
        self._resolved: dict[str, _Properties] = {}
        self._numbering = _Numbering([package.xml(part) for part in package.related(main, "numbering")])
        self._relations: Mapping[str, tuple[str, str]] = {}
        self._boxes: list[str] = []

    def part(self, name: str) -> str:
        self._relations = self._package.relations(name)
        return self._children(self._package.xml(name), {})

    def _style(self, id: str | None) -> _Properties:
        if id is None or id not in self._styles:
            return {}
        if id not in self._resolved:
            self._resolved[id] = {}  # A style may be based on itself.
            style = self._styles[id]
            own = _properties(style, "pPr", "rPr")
            name = attributes_of(style.find("{*}name")).get("val", "").lower()
            if heading := re.fullmatch(r"heading ([1-9])|title", name):
                own["outlineLvl"] = str(int(heading[1] or 1) - 1)
            self._resolved[id] = self._style(attributes_of(style.find("{*}basedOn")).get("val")) | own
        return self._resolved[id]

    def _children(self, element: Element, style: _Properties) -> str:
        return "".join([self._element(child, style) for child in element])

    def _element(self, element: Element, style: _Properties) -> str:
        name = name_of(element)
        if name == "t":
            return escape(element.text or "")
        if name == "r":
            own = _properties(element, "rPr")
            style = style | self._style(own.get("rStyle")) | own
            html = "" if _is_on(style, "vanish") else self._children(element, {})
            return writing.styled(html, {tag: _is_on(style, tag) for tag in "biu"})
        if name == "p":
            return self._paragraph(element)
        if name == "tbl":
            return writing.table(self._rows(element))
        if name == "hyperlink":
            attributes = attributes_of(element)
            target = self._relations.get(attributes.get("id", ""), ("", ""))[1]
            anchor = f"#{attributes['anchor']}" if "anchor" in attributes else ""
            return writing.link(self._children(element, style), target + anchor)
        if name == "txbxContent":  # It would cut in two the paragraph that anchors it.
            html = self._children(element, {})
            self._boxes.append(html)
            return ""
        if name == "altChunk":
            return self._chunk(self._relations.get(attributes_of(element).get("id", ""), ("", ""))[1])
        return "" if name in _NO_TEXT else _CHARACTERS.get(name) or self._children(element, style)

    def _chunk(self, part: str) -> str:
        """Generators of reports embed whole files, which Word converts when it opens the document."""
        from slabwork.stages.ingest.extract import embedded_text

        return writing.paragraphs(embedded_text(self._package.read(part), part))

    def _paragraph(self, element: Element) -> str:
        own = _properties(element, "pPr")
        style = self._style(own.get("pStyle")) | own
        outer, self._boxes = self._boxes, []
        html = self._children(element, style)
        boxes, self._boxes = "".join(self._boxes), outer
        if not html and ("sectPr" in own or element.find("{*}pPr/{*}rPr/{*}del") is not None):
            return boxes  # A section break, or a deleted paragraph, takes no number.
        level, outline = min(whole(style.get("ilvl"), 0), 8), whole(style.get("outlineLvl"), 9)
        marker = self._numbering.marker(style.get("numId", ""), level)
        if outline < 9 and _is_heading(element, bool(marker)):
            return f"<h{min(outline + 1, 6)}>{escape(marker or '')} {html}</h{min(outline + 1, 6)}>{boxes}"
        return (f"<p>{html}</p>" if marker is None else writing.item(html, level + 1, marker)) + boxes

    def _rows(self, table: Element) -> list[list[writing.TableCell]]:
        rows: list[list[writing.TableCell]] = []
        above: dict[int, writing.TableCell] = {}
        for row in _within(table, "tr"):
            if "del" in (settings := _properties(row, "trPr")):
                continue
            column = whole(settings.get("gridBefore"), 0)
            rows.append([writing.TableCell(columns=column)] if column else [])
            for cell in _within(row, "tc"):
                own, html = _properties(cell, "tcPr"), self._children(cell, {})
                columns = whole(own.get("gridSpan"), 1)
                if own.get("vMerge", "restart") != "restart" and column in above:
                    above[column].rows += 1
                    above[column].html += html
                else:
                    above[column] = writing.TableCell(html, 1, columns, _is_on(settings, "tblHeader"))
                    rows[-1].append(above[column])
                column += columns
        return writing.with_bold_header(rows)
