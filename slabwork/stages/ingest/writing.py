"""Pieces of the HTML that readers write."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from html import escape

PAGE = "<page-start></page-start>"


@dataclass
class TableCell:
    html: str = ""
    rows: int = 1
    columns: int = 1
    header: bool = False


def table(rows: Iterable[Iterable[TableCell]]) -> str:
    return f"<table>{''.join(['<tr>' + ''.join(map(_cell, row)) for row in rows])}</table>"


def _cell(cell: TableCell) -> str:
    spans = f' rowspan="{cell.rows}" colspan="{cell.columns}"' if (cell.rows, cell.columns) != (1, 1) else ""
    return f"<{'th' if cell.header else 'td'}{spans}>{cell.html}"


def styled(html: str, style: Mapping[str, object]) -> str:
    """`style` says which of the tags b, i and u apply."""
    for tag in "biu":
        if html and style.get(tag):
            html = f"<{tag}>{html}</{tag}>"
    return html


def link(html: str, target: str | None) -> str:
    return f'<a href="{escape(target)}">{html}</a>' if target else html


def item(html: str, depth: int, marker: str = "") -> str:
    """For formats that give each item a depth."""
    depth = min(max(depth, 1), 12)
    return f"{'<ul>' * depth}<li>{escape(marker)} {html}</li>{'</ul>' * depth}"


def join_lists(html: str) -> str:
    """Makes one list of neighbouring `item`s, with each deeper one inside the item before it."""
    return re.sub(r"</li>((?:</ul>)+)((?:<ul>)+)", _between_items, html)


def _between_items(match: re.Match[str]) -> str:
    deeper = match[2].count("<") - match[1].count("<")
    return "<ul>" * deeper if deeper > 0 else "</li>" + "</ul>" * -deeper


def lines(text: str) -> str:
    return "<br>".join(escape(text).splitlines())


def paragraphs(text: str) -> str:
    return "".join(f"<p>{lines(block)}</p>" for block in re.split(r"\n[ \t\r]*\n", text))


def with_bold_header(rows: list[list[TableCell]]) -> list[list[TableCell]]:
    """Most authors mark a header row only by making all of it bold."""
    plain = (re.sub(r"<b>[^<]*</b>|<[^>]*>", "", cell.html) for row in rows[:1] for cell in row)
    if len(rows) > 1 and len(rows[0]) > 1 and not "".join(plain).strip():
        for cell in rows[0]:
            cell.header = True
    return rows
