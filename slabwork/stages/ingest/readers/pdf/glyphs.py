"""A page's letters, gathered into words with their place and style."""

import ctypes
import math
import re
import struct
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import closing
from html import escape
from typing import Any, NamedTuple

import numpy as np
import pypdfium2 as pdfium
from numpy.typing import NDArray
from pypdfium2 import raw

from slabwork.stages.ingest.readers.pdf.drawing import Box, Drawing

Boxes = NDArray[np.float64]
"""Rows of left, top, right and bottom, turned so that the text is upright and y grows downwards."""
_BOLD, _ITALIC, _UNDERLINE = 1, 2, 4
_BOLD_NAME = re.compile(rb"bold|black|heavy|demi|cmbx|sfbx|-medi(?!um)|[-,.]bd?i?$", re.IGNORECASE)
_ITALIC_NAME = re.compile(rb"ital|oblique|cmti|sfti|[-,.]b?it?$", re.IGNORECASE)
_ITALIC_FLAG, _FORCE_BOLD_FLAG = 1 << 6, 1 << 18
_ACCENTS = dict(zip("´`¨ˆ˜¸ˇ˚", "\u0301\u0300\u0308\u0302\u0303\u0327\u030c\u030a", strict=True))
_ACCENT = re.compile(f"[{''.join(_ACCENTS)}]")
RIGHT_TO_LEFT = re.compile(r"\W*[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufefc][^\dA-Za-z]*")
"""A word in Hebrew or Arabic letters."""
# PDFium reports a hyphen that ends a line as U+0002.
_PLAIN = {2: "-", 0xFFFE: "-"} | dict(enumerate(["ff", "fi", "fl", "ffi", "ffl", "st", "st"], 0xFB00))


class Word(NamedTuple):
    text: str
    html: str
    left: float
    right: float
    baseline: float
    size: float
    bold: bool
    after_space: bool
    """Whether a space was really drawn before it. Neighbouring cells have none between them."""
    styles: tuple[str, str]
    """The tags of its first and last letters."""


def _holding_the_gil(function: Any, result: Any, *more: Any) -> Callable[..., Any]:
    """These are called for each letter. Handing the GIL over so often would starve the thread."""
    address = ctypes.cast(function, ctypes.c_void_p).value or 0
    return ctypes.PYFUNCTYPE(result, ctypes.c_void_p, ctypes.c_int, *more)(address)


_point = _holding_the_gil(raw.FPDFText_GetUnicode, ctypes.c_uint)
_owner = _holding_the_gil(raw.FPDFText_GetTextObject, ctypes.c_size_t)
_is_generated = _holding_the_gil(raw.FPDFText_IsGenerated, ctypes.c_int)
_box = _holding_the_gil(raw.FPDFText_GetLooseCharBox, ctypes.c_int, ctypes.c_void_p)


def words_of(page: pdfium.PdfPage, drawing: Drawing) -> tuple[list[Word], Boxes, Boxes, Boxes]:
    """The words in the order that they are drawn, with the page's rules, its dots and its own box."""
    with closing(page.get_textpage()) as letters:
        handle, count = ctypes.cast(letters.raw, ctypes.c_void_p), max(letters.count_chars(), 0)
        points = [_point(handle, n) for n in range(count)]
        text = "".join([chr(point) if 0 < point < 0x110000 else "\ufffd" for point in points])
        shown = np.array([n for n, letter in enumerate(text) if not letter.isspace()], np.int64)
        spaces = {n for n, point in enumerate(points) if point in (32, 160) and not _is_generated(handle, n)}
        raw_boxes, numbers = np.zeros((len(shown), 4), np.float32), shown.tolist()
        address = raw_boxes.ctypes.data
        for place, number in enumerate(numbers):
            _box(handle, number, address + 16 * place)
        owners = [_owner(handle, number) for number in numbers]
        fonts: dict[int, int] = {}
        first_letters = dict(zip(reversed(owners), reversed(numbers), strict=True))
        runs = {owner: _run(letters, number, fonts) for owner, number in first_letters.items()}
    x, y, sizes, turns, fonts_styles = np.array([runs[owner] for owner in owners]).reshape(-1, 5).T
    turn = int(np.bincount(turns.astype(np.int64), minlength=1).argmax())
    boxes, rules, dots = _upright(raw_boxes, turn), _upright(drawing.rules, turn), _upright(drawing.dots, turn)
    baselines = _upright(np.stack([x, y, x, y], axis=1), turn)[:, 1]

    styles = fonts_styles.astype(np.int64)
    for underlined in _underlined(boxes, baselines, sizes, rules):
        styles[underlined] |= _UNDERLINE
    targets = [""]
    middles = (boxes[:, :2] + boxes[:, 2:]) / 2
    for area, target in _links(page):
        box = _upright([area], turn)[0]
        inside = ((middles >= box[:2]) & (middles <= box[2:])).all(axis=1)
        styles[inside] = styles[inside] & (_BOLD | _ITALIC) | len(targets) << 3
        targets.append(target)

    gaps = np.maximum(boxes[1:, 0] - boxes[:-1, 2], boxes[:-1, 0] - boxes[1:, 2])
    apart = _are_spaces(gaps / sizes[1:], len(spaces) < 0.05 * len(shown))
    apart |= (gaps > 0.2 * sizes[1:]) & (np.diff(owners) != 0) | (np.abs(np.diff(baselines)) > 0.7 * sizes[1:])
    starts = np.flatnonzero(np.r_[len(shown) > 0, (np.diff(shown) > 1) | apart & (turns[1:] == turn)])
    words = []
    if len(starts):
        lefts, rights = np.minimum.reduceat(boxes[:, 0], starts), np.maximum.reduceat(boxes[:, 2], starts)
        places = np.stack([lefts, rights, baselines[starts], np.maximum.reduceat(sizes, starts)], axis=1).tolist()
        style_list, tags = styles.tolist(), {style: _tags(style, targets) for style in np.unique(styles).tolist()}
        for first, last, place in zip(starts.tolist(), [*starts[1:].tolist(), len(shown)], places, strict=True):
            word, own = text[numbers[first] : numbers[last - 1] + 1], style_list[first:last]
            word = _with_accents(word, boxes[first:last]) if _ACCENT.search(word) else word
            if not word.isascii() and RIGHT_TO_LEFT.fullmatch(word) and boxes[first, 0] < boxes[last - 1, 0]:
                word, own = word[::-1], own[::-1]  # PDFium leaves some as they were drawn.
            cuts = [0, *(n for n in range(1, len(own)) if own[n] != own[n - 1])] if len(set(own)) > 1 else [0]
            html = "".join(
                tags[own[a]][0] + escape(_plain(word[a:b])) + tags[own[a]][1]
                for a, b in zip(cuts, [*cuts[1:], len(own)], strict=True)
            )
            bold = all(own[cut] & _BOLD for cut in cuts)
            edges = tags[own[0]][0], tags[own[-1]][0]
            left, right, baseline, size = place
            words.append(
                Word(_plain(word), html, left, right, baseline, size, bold, numbers[first] - 1 in spaces, edges)
            )
    return words, rules, dots, _upright([page.get_bbox()], turn)


def _are_spaces(gaps: Any, draws_no_spaces: bool) -> Any:
    """PDFium misses the spaces of a tightly set line. In letter-spaced text the gaps beside a gap are as wide."""
    beside = np.minimum(np.r_[0, gaps[:-1]], np.r_[gaps[1:], 0]).clip(0)[: len(gaps)]
    return (gaps - beside > 0.09) & draws_no_spaces


def _with_accents(word: str, boxes: Boxes) -> str:
    """Typesetters draw an accent over its letter as a sign of its own. Each moves to behind its letter."""
    letters = list(word)
    for at in [match.start() for match in _ACCENT.finditer(word)]:
        middle = (boxes[at, 0] + boxes[at, 2]) / 2
        for other in (at - 1, at + 1):
            if 0 <= other < len(word) and word[other].isalpha() and boxes[other, 0] < middle < boxes[other, 2]:
                first, letter = min(at, other), word[other].replace("ı", "i")
                letters[first : first + 2] = letter, _ACCENTS[word[at]]
                break
    return "".join(letters)


def _plain(text: str) -> str:
    """PDFium gives a letter beyond U+FFFF as two halves."""
    whole = text.translate(_PLAIN).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return unicodedata.normalize("NFC", whole)


def _tags(style: int, targets: list[str]) -> tuple[str, str]:
    names = [name for bit, name in ((_BOLD, "b"), (_ITALIC, "i"), (_UNDERLINE, "u")) if style & bit]
    opening, closing = "".join(f"<{name}>" for name in names), "".join(f"</{name}>" for name in reversed(names))
    return (
        (f'<a href="{escape(targets[style >> 3])}">{opening}', f"{closing}</a>") if style >> 3 else (opening, closing)
    )


def _upright(boxes: Any, quarter_turns: int) -> Boxes:
    corners = np.asarray(boxes, np.float64).reshape(-1, 2, 2)
    cos, sin = ((1, 0), (0, 1), (-1, 0), (0, -1))[quarter_turns]
    x, y = corners[..., 0], corners[..., 1]
    return np.sort(np.stack([x * cos + y * sin, x * sin - y * cos], axis=2), axis=1).reshape(-1, 4)


def _run(letters: pdfium.PdfTextPage, number: int, fonts: dict[int, int]) -> tuple[float, float, float, int, int]:
    """The origin, size, direction and style that the letters of one text object share."""
    matrix, x, y = raw.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetMatrix(letters, number, matrix)
    raw.FPDFText_GetCharOrigin(letters, number, x, y)
    size = abs(raw.FPDFText_GetFontSize(letters, number)) * math.hypot(matrix.c, matrix.d)
    style = 0
    if (owner := raw.FPDFText_GetTextObject(letters, number)) and (font := raw.FPDFTextObj_GetFont(owner)):
        if (key := ctypes.addressof(font.contents)) not in fonts:
            fonts[key] = _font_style(font)
        thickened = raw.FPDFTextObj_GetTextRenderMode(owner) == raw.FPDF_TEXTRENDERMODE_FILL_STROKE
        style = fonts[key] | _BOLD * thickened
    turn = round(math.atan2(matrix.b, matrix.a) / (math.pi / 2)) % 4
    return x.value, y.value, max(size, 1), turn, style


def _font_style(font: Any) -> int:
    raw.FPDFFont_GetBaseFontName(font, buffer := ctypes.create_string_buffer(256), 256)
    name, flags = buffer.value.rpartition(b"+")[2], max(raw.FPDFFont_GetFlags(font), 0)
    bold = bool(_BOLD_NAME.search(name) or flags & _FORCE_BOLD_FLAG)
    italic = bool(_ITALIC_NAME.search(name) or flags & _ITALIC_FLAG)
    return _BOLD * bold | _ITALIC * italic | (_embedded_style(font) if raw.FPDFFont_GetIsEmbedded(font) else 0)


def _embedded_style(font: Any) -> int:
    """Printer drivers name fonts F1, F2 and so on. A TrueType font's `head` table still has its style."""
    raw.FPDFFont_GetFontData(font, None, 0, size := ctypes.c_size_t())
    raw.FPDFFont_GetFontData(font, buffer := (ctypes.c_uint8 * size.value)(), size.value, size)
    data = bytes(buffer)
    if data[:4] in (b"\0\1\0\0", b"true", b"OTTO") and (entry := data.find(b"head", 12, 500)) % 16 == 12:
        offset = struct.unpack(">I", data[entry + 8 : entry + 12].ljust(4))[0]
        return int.from_bytes(data[offset + 44 : offset + 46]) & (_BOLD | _ITALIC)
    return 0


def _underlined(boxes: Boxes, baselines: Any, sizes: Any, rules: Boxes) -> Iterator[Any]:
    """An underline ends where its letters do, and a border runs on."""
    middles = (boxes[:, 0] + boxes[:, 2]) / 2
    for left, top, right, bottom in rules[rules[:, 2] - rules[:, 0] > rules[:, 3] - rules[:, 1]].tolist():
        drop = (top + bottom) / 2 - baselines
        above = np.flatnonzero((drop > 0) & (drop < 0.22 * sizes) & (middles > left) & (middles < right))
        if len(above) and max(boxes[above, 0].min() - left, right - boxes[above, 2].max()) < 0.5 * sizes[above[0]]:
            yield above


def _links(page: pdfium.PdfPage) -> Iterator[tuple[Box, str]]:
    position, link, area = ctypes.c_int(), raw.FPDF_LINK(), raw.FS_RECTF()
    while raw.FPDFLink_Enumerate(page, position, ctypes.byref(link)):
        if (action := raw.FPDFLink_GetAction(link)) and raw.FPDFLink_GetAnnotRect(link, area):
            size = raw.FPDFAction_GetURIPath(page.pdf, action, None, 0)
            raw.FPDFAction_GetURIPath(page.pdf, action, target := ctypes.create_string_buffer(size + 1), size)
            if target.value:
                yield (area.left, area.bottom, area.right, area.top), target.value.decode(errors="replace")
