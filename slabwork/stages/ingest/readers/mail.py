"""A mail's subject and body. `read` lists each attachment as a document of its own."""

import email
import email.policy
from collections.abc import Iterator
from email.message import EmailMessage
from html import escape
from typing import Any

from slabwork.errors import InputError
from slabwork.stages.ingest import writing
from slabwork.stages.ingest.decoding import decode, marked_encoding
from slabwork.stages.ingest.document import Document, from_html

_FACTS = {"subject": "title", "from": "from", "to": "to", "cc": "cc", "date": "date"}
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")


def parse(data: bytes) -> EmailMessage:
    if marked_encoding(data):  # An editor has saved it again.
        data = decode(data).encode()
    return email.message_from_bytes(data.lstrip(), policy=email.policy.default)


def parts(message: Any, is_related: bool = False) -> Iterator[tuple[EmailMessage, bool]]:
    """Each part, and whether it is an attachment. Left out: other forms of the body, its pictures, and signatures."""
    kind = message.get_content_type()
    if kind.startswith("multipart/") and message.is_multipart() and kind not in _ENCRYPTED:
        inner = [list(parts(part, kind == "multipart/related")) for part in message.get_payload()]
        bodies = [
            n for n, own in enumerate(inner) if any(not attached and _content(part).strip() for part, attached in own)
        ]
        for number, own in enumerate(inner):
            is_chosen = kind != "multipart/alternative" or number in bodies[-1:]
            yield from ((part, attached) for part, attached in own if attached or is_chosen)
    elif kind in ("text/plain", "text/html") or (kind.startswith("multipart/") and not message.is_multipart()):
        yield message, message.is_attachment() or bool(message.get_filename())
    elif not kind.endswith("-signature") and not (
        is_related and not message.is_attachment() and kind != "application/pdf"
    ):
        yield message, kind not in _ENCRYPTED


def attachments(data: bytes) -> Iterator[tuple[str, str, bytes]]:
    """The name, media type and content of each."""
    for part, attached in parts(parse(data)):
        if attached:
            inner: Any = part.get_payload()
            content = b"".join(map(bytes, inner)) if part.is_multipart() else _content(part)
            yield part.get_filename() or "attachment", part.get_content_type(), content


def _content(part: EmailMessage) -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def read(data: bytes) -> Document:
    message = parse(data)
    facts = [(_FACTS[name.lower()], _header(value)) for name, value in message.raw_items() if name.lower() in _FACTS]
    html = [f"<h1>{escape(value)}</h1>" for name, value in facts if name == "title"]
    for part, attached in parts(message):
        if attached:
            facts.append(("attachment", part.get_filename() or "attachment"))
        elif part.get_content_type() in _ENCRYPTED:
            raise InputError("The mail is encrypted or sealed. Save it decrypted from a mail program.")
        else:
            text = decode(_content(part), part.get_content_charset("utf-8"))
            html.append(f"<div>{text}</div>" if part.get_content_subtype() == "html" else writing.paragraphs(text))
    return from_html("".join(html)).describe(facts)


def _header(value: str) -> str:
    """Read as free text, which a malformed address or date cannot trip. Raw bytes may be in any encoding."""
    return str(email.policy.default.header_fetch_parse("Subject", decode(value.encode("utf-8", "surrogateescape"))))
