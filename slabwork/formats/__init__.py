"""Annotated slabs to and from files, and the HTML view."""

from slabwork.formats import annotations
from slabwork.formats.expected import Expected
from slabwork.formats.format import DocumentFormat, Format, Losses, StreamFormat
from slabwork.formats.problems import FormatError, reading
from slabwork.formats.storing import Saved, load, save
from slabwork.formats.view import CONTENT_SECURITY_POLICY, render_page

__all__ = [
    "CONTENT_SECURITY_POLICY", "DocumentFormat", "Expected", "Format", "FormatError", "Losses", "Saved",
    "StreamFormat", "annotations", "load", "reading", "render_page", "save",
]  # fmt: skip
