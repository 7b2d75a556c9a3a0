"""Any XML. An element is a paragraph, unless it stands within its parent's own text."""

import html
from typing import TypeAlias

from lxml import etree

from slabwork.errors import InputError
from slabwork.stages.ingest import limits
from slabwork.stages.ingest.decoding import decode
from slabwork.stages.ingest.document import Document, from_html

Element: TypeAlias = etree._Element


def parse(data: bytes, encoding: str | None = None) -> Element:
    """Loads no DTD and expands no entity."""
    limits.check(data.count(b"<"), limits.MOST_TAGS, "tags")
    parser = etree.XMLParser(
        encoding=encoding,
        resolve_entities=False,
        no_network=True,
        huge_tree=True,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        return etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"Its XML is damaged, or past a limit: {error.msg}") from None


def name_of(element: Element) -> str:
    """The tag without its namespace, which differs between versions of a format."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def attributes_of(element: Element | None) -> dict[str, str]:
    return {} if element is None else {name.rpartition("}")[2]: value for name, value in element.items()}


def read(data: bytes) -> Document:
    source = decode(data).strip("\x1a\0 \t\r\n")
    root = parse(source.encode(), "utf-8")
    if name_of(root) == "html":
        return from_html(source)
    declared = root.getroottree().docinfo.internalDTD
    entities = {entity.name: entity.content for entity in declared.iterentities()} if declared else {}
    parts: list[str] = []
    waiting: list[tuple[Element, bool] | str] = [(root, False)]
    while waiting:
        if isinstance(item := waiting.pop(), str):
            parts.append(item)
            continue
        element, is_inline = item
        if isinstance(element, etree._Entity):
            parts.append(html.escape(html.unescape(entities.get(element.name) or element.text or "")))
        elif name_of(element) not in ("script", "style"):
            is_mixed = is_inline or any(text and text.strip() for text in (element.text, *(c.tail for c in element)))
            is_inline = is_inline and name_of(element).lower() not in ("p", "para", "title", "li", "item", "entry")
            is_empty = not element.text and not len(element)
            parts.append(("<br>" * is_empty if is_inline else "<p>") + html.escape(element.text or ""))
            waiting.append("" if is_inline else "</p>")
            for child in reversed(element):
                waiting += [html.escape(child.tail or ""), (child, is_mixed)]
    return from_html("".join(parts))
