"""What the writer makes unasked. The reader keeps only what differs from it."""

import re
from collections.abc import Sequence

COLUMNS = ("Form", "Lemma", "Upos", "Xpos", "Feats", "Deprel")
"""Those whose value may need an `Exact...` in MISC, as a token of line breaks does."""
_ESCAPES = {" ": "s", "\t": "t", "\r": "r", "\n": "n", "|": "p", "\\": "\\"}
_MEANINGS = {letter: character for character, letter in _ESCAPES.items()}


def escape(text: str) -> str:
    return re.sub(r"[\s|\\=\x00-\x1f]|^_$", lambda m: "\\" + _ESCAPES.get(m[0], f"u{ord(m[0]):04X}"), text)


def unescape(text: str) -> str:
    pattern = r"\\(?:([strnp\\])|u([0-9A-Fa-f]{4}))"
    return re.sub(pattern, lambda m: _MEANINGS[m[1]] if m[1] else chr(int(m[2], 16)), text)


def one_line(text: str) -> str:
    return " ".join(text.split())


def spacing(before: str, after: str, usual: str) -> list[str]:
    """The MISC items for what stands around a token."""
    items = [f"SpacesBefore={escape(before)}"] if before else []
    if after != usual:
        items.append(f"SpacesAfter={escape(after)}" if after else "SpaceAfter=No")
    return items


def usual_gap(next_comments: Sequence[str] | None) -> str:
    """What follows a sentence unless MISC says otherwise. None stands for the document's end."""
    if next_comments is None:
        return ""
    return "\n\n" if any(comment.split()[:1] == ["newpar"] for comment in next_comments) else " "


def usual_comments(id: str, number: int, text: str) -> list[str]:
    return [f" sent_id = {'_'.join(id.split()) + '-' if id else ''}{number + 1}", f" text = {one_line(text)}".rstrip()]


def comment_value(comments: Sequence[str], key: str) -> str | None:
    parts = (comment.partition("=") for comment in comments)
    return next((value.strip() for name, _, value in parts if name.strip() == key), None)
