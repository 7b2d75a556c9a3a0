"""One self-contained HTML page that shows slabs with their layers."""

import json
from base64 import b64encode
from collections.abc import Iterable, Iterator
from hashlib import sha256
from html import escape
from importlib.resources import files
from typing import Any

from slabwork.formats.view.data import document_data
from slabwork.slabs import SlabOf, Span

_STYLE, _SCRIPT = (files(__name__).joinpath(name).read_text("utf-8") for name in ("page.css", "page.js"))
_STYLE_HASH, _SCRIPT_HASH = (b64encode(sha256(text.encode()).digest()).decode() for text in (_STYLE, _SCRIPT))

CONTENT_SECURITY_POLICY = f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; script-src 'sha256-{_SCRIPT_HASH}'"
"""The page carries this policy. A server that sends one of its own must allow as much."""
PAGE_OPENING = '<!doctype html>\n<html lang="en"><head><meta charset="utf-8"><meta name="generator" content="Slabwork">'


def render_page(
    slabs: SlabOf[Any, Any] | Iterable[SlabOf[Any, Any]], *, mark: Span | None = None, title: str = "Slabwork"
) -> str:
    """The page for one slab or several. It opens on the first, scrolled to `mark` if that is given."""
    return "".join(page_parts([slabs] if isinstance(slabs, SlabOf) else slabs, mark=mark, title=title))


def page_parts(
    slabs: Iterable[SlabOf[Any, Any]], *, mark: Span | None = None, title: str = "Slabwork"
) -> Iterator[str]:
    yield (
        f'{PAGE_OPENING}<meta http-equiv="Content-Security-Policy" content="{CONTENT_SECURITY_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title).encode('ascii', 'xmlcharrefreplace').decode()}</title>"
        f"<style>{_STYLE}</style></head><body>\n"
        '<header><select id="documents" aria-label="Document"></select><div id="layers"></div></header>'
        '<main id="text" tabindex="0"><noscript>This view needs JavaScript.</noscript></main>'
        '<aside id="details" aria-live="polite"></aside>\n'
    )
    for slab in slabs:
        data = document_data(slab)
        if mark:
            slab.text(mark)  # Refuses one that lies outside.
            data["mark"], mark = [int(mark.begin), int(mark.end)], None
        # With no "<" in it, nothing in a document can end the element or open a comment.
        text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
        name = escape(json.dumps(slab.id))
        yield f'<script type="application/json" data-id="{name}">{text}</script>\n'
    yield f"<script>{_SCRIPT}</script></body></html>\n"


def notebook_view(slab: SlabOf[Any, Any]) -> str | None:
    """The page in a frame that cannot reach the notebook. None where the content is not text."""
    if not isinstance(slab.content, str):
        return None
    height = min(640, 260 + 40 * len(slab.kinds) + len(slab.content))
    style = f"width:100%;height:{height}px;border:1px solid #8884;border-radius:6px"
    page = escape(render_page(slab))
    return f'<iframe sandbox="allow-scripts" title="Slab" style="{style}" srcdoc="{page}"></iframe>'
