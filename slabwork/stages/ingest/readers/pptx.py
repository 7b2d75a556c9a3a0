"""PowerPoint slides, each a page, with its speaker's notes."""

from collections.abc import Mapping
from html import escape

from slabwork.stages.ingest import writing
from slabwork.stages.ingest.document import Document, from_html
from slabwork.stages.ingest.numbering import whole
from slabwork.stages.ingest.readers.package import Package
from slabwork.stages.ingest.readers.xml import Element, attributes_of, name_of

_Relations = Mapping[str, tuple[str, str]]
_ON = ("1", "true")


def read(data: bytes) -> Document:
    package = Package(data)
    relations = package.relations(main := package.main())
    parts = []
    for entry in package.xml(main).iterfind("{*}sldIdLst/{*}sldId"):
        id = next((value for name, value in entry.items() if name.endswith("}id")), "")
        slide = relations[id][1] if id in relations else f"for slide {id}"
        parts.append(writing.PAGE)
        for part in (slide, *package.related(slide, "diagramData", "notesSlide")):
            parts.append(_html(package.xml(part), package.relations(part), part == slide))
    return from_html(writing.join_lists("".join(parts))).describe(package.facts())


def _html(element: Element, relations: _Relations, bulleted: bool = False) -> str:
    name = name_of(element)
    if name == "sp":
        holder = element.find("{*}nvSpPr/{*}nvPr/{*}ph")
        role = "" if holder is None else holder.get("type", "body")
        if role in ("title", "ctrTitle"):
            return f"<h1>{'<br>'.join(_runs(paragraph, relations) for paragraph in element.iter('{*}p'))}</h1>"
        html = "".join(_html(child, relations, bulleted and role in ("body", "obj")) for child in element)
        return f"<nav>{html}</nav>" if role in ("sldNum", "ftr", "hdr", "dt") else html
    if name == "p":
        bulleted = bulleted or any(element.find(f"{{*}}pPr/{{*}}{bu}") is not None for bu in ("buChar", "buAutoNum"))
        if bulleted and element.find("{*}pPr/{*}buNone") is None:
            level = whole(attributes_of(element.find("{*}pPr")).get("lvl"), 0)
            return writing.item(_runs(element, relations), level + 1)
        return f"<p>{_runs(element, relations)}</p>"
    if name == "tbl":
        header = attributes_of(element.find("{*}tblPr")).get("firstRow") in _ON
        return writing.table(
            [
                writing.TableCell(
                    _html(cell, relations),
                    whole(cell.get("rowSpan"), 1),
                    whole(cell.get("gridSpan"), 1),
                    header and not n,
                )
                for cell in row.iterfind("{*}tc")
                if cell.get("hMerge") not in _ON and cell.get("vMerge") not in _ON
            ]
            for n, row in enumerate(element.iterfind("{*}tr"))
        )
    return "" if name == "Fallback" else "".join(_html(child, relations, bulleted) for child in element)


def _runs(paragraph: Element, relations: _Relations) -> str:
    parts = []
    for run in paragraph:
        own = attributes_of(run.find("{*}rPr"))
        style = {"b": own.get("b") in _ON, "i": own.get("i") in _ON, "u": own.get("u", "none") != "none"}
        target = relations.get(attributes_of(run.find("{*}rPr/{*}hlinkClick")).get("id", ""), ("", ""))[1]
        html = writing.link(writing.styled(escape(run.findtext("{*}t") or ""), style), target)
        parts.append("<br>" if name_of(run) == "br" else html)
    return "".join(parts)
