"""What the XML formats share."""

import json
import re
from pathlib import Path
from typing import Any, TypeAlias

from lxml import etree

from slabwork.formats.format import Losses
from slabwork.formats.problems import FormatError

Element: TypeAlias = etree._Element
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def parse(path: Path) -> Element:
    """Fetches nothing and expands no entities."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, huge_tree=True, remove_comments=True)
    root = etree.fromstring(path.read_bytes(), parser)
    if root.getroottree().docinfo.doctype:
        raise FormatError("The file has a DOCTYPE, which this format never needs. Remove it.")
    return root


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def legal(text: str, losses: Losses) -> str:
    """Replaces what XML forbids, one for one, so that offsets hold."""
    text, count = _FORBIDDEN.subn(lambda match: " " if match[0].isspace() else "\ufffd", text)
    losses.changed("Characters that XML cannot hold were replaced by a space or U+FFFD", count)
    return text


def serialized(root: Element, remark: object = None) -> bytes:
    """`remark` goes in a processing instruction, which other tools pass over. Before the root it breaks cassis."""
    if remark is not None:
        root.insert(0, etree.ProcessingInstruction("slabwork", json.dumps(remark).replace(">", "\\u003e")))
    return etree.tostring(root.getroottree(), xml_declaration=True, encoding="UTF-8", pretty_print=True)


def remark_of(root: Element) -> Any:
    remarks = (node for node in root[:1] if getattr(node, "target", "") == "slabwork")
    return next((json.loads(node.text or "") for node in remarks), None)
