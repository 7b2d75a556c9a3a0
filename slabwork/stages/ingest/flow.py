"""Lays out serialised HTML as text, and notes where each element lands.

The markup comes from an HTML5 parser's serialiser: tags balance, values are in double quotes, and there are five
entities. Scanning it in a kernel is several times faster than visiting the tree's nodes from Python.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from slabwork.kernels import inlined, kernel
from slabwork.slabs.arrays import Ints, Points, Rows
from slabwork.stages.ingest import limits

# What a record stands for. The first four are runs of text, and also the numbers of bits in an element's state.
BOLD, ITALIC, UNDERLINE, PARAGRAPH, HEADING, ITEM, TABLE, ROW, CELL, NAVIGATION, LINK, PAGE = range(12)
# The other roles of a tag or an attribute.
_INLINE, _BLOCK, _LIST, _PREFORMATTED, _BREAK, _RULE, _VOID, _ARTICLE, _MARGIN, _WORD = range(12, 22)
_HREF, _ROWSPAN, _COLSPAN, _ROLE, _STYLE_ON, _STYLE_OFF, _MARKER = range(22, 29)
_KEEPS_SPACES, _IN_ARTICLE, _NEVER_BOLD = 16, 32, 64
_SPACE, _LINE, _BLANK_LINE = 1, 2, 3

KIND, BEGIN, END, FIRST, SECOND, THIRD = range(6)
"""A record's columns. The last three hold a level, a depth, a target's place in the markup, or a cell's spans."""

_NAMES = {
    (BOLD, 0): "b strong",
    (ITALIC, 0): "i em cite dfn var",
    (UNDERLINE, 0): "u ins",
    **{(HEADING, level): f"h{level}" for level in range(1, 7)},
    (ITEM, 0): "li",
    (TABLE, 0): "table",
    (ROW, 0): "tr",
    (CELL, 0): "td",
    (CELL, 1): "th",
    (NAVIGATION, 0): "nav",
    (LINK, 0): "a",
    (PAGE, 0): "page-start",
    (_BLOCK, 0): "p div address aside blockquote caption center dd details dialog dl dt fieldset figcaption figure "
    "form hgroup legend search summary",
    (_LIST, 0): "ul ol menu dir",
    (_PREFORMATTED, 0): "pre listing textarea",
    (_BREAK, 0): "br",
    (_RULE, 0): "hr",
    (_VOID, 0): "area base basefont bgsound col embed frame img input keygen link meta param source track wbr",
    (_ARTICLE, 0): "article main section",
    (_MARGIN, 0): "header footer",
    (_WORD, 0): "button label option select text",
}
_ATTRIBUTES = {
    (_HREF, 0): "href",
    (_ROWSPAN, 0): "rowspan",
    (_COLSPAN, 0): "colspan",
    (_ROLE, 0): "role",
    (_STYLE_ON, 0): "data-style-on",
    (_STYLE_OFF, 0): "data-style-off",
    (_MARKER, 0): "data-list-marker",
}
_ROLES = {(NAVIGATION, 0): "navigation banner contentinfo menubar search", (_ARTICLE, 0): "main article"}
_TAG_SEED, _ATTRIBUTE_SEED, _ROLE_SEED = 1, 2, 3
_SLOTS = 509


@inlined
def _name(markup: Any, at: int, seed: int) -> tuple[int, int]:
    """The code of the name that starts here, and where it ends."""
    code = seed
    while at < len(markup):
        point = int(markup[at])
        if point == 32 or point == 62 or point == 61 or (point == 34 and seed == _ROLE_SEED):
            break
        code, at = (code * 131 + point) & 0x7FFFFFFFFFFFF, at + 1
    return code, at


@inlined
def _slot(names: Rows, code: int) -> int:
    slot = code % _SLOTS
    while names[slot, 0] != code and names[slot, 0] != -1:
        slot = (slot + 1) % _SLOTS
    return slot


def _hash_table() -> Rows:
    names = np.full((_SLOTS, 3), (-1, _INLINE, 0), np.int64)
    for seed, table in ((_TAG_SEED, _NAMES), (_ATTRIBUTE_SEED, _ATTRIBUTES), (_ROLE_SEED, _ROLES)):
        for meaning, words in table.items():
            for word in words.split():
                code = _name(word.encode(), 0, seed)[0]
                names[_slot(names, code)] = code, *meaning
    return names


_TABLE = _hash_table()


def flow(markup: str) -> tuple[str, Ints] | None:
    """The text and its records, in the order that they open. None if elements nest too deeply."""
    points = np.frombuffer(markup.encode("utf-32-le", "replace"), np.uint32)
    # An element makes one record at most, and each of its two tags may end all four runs.
    records = np.empty((5 * markup.count("<") + 4, 6), np.int32)
    text, records, fits = _flow(points, _TABLE, records, limits.DEEPEST_MARKUP)
    return (str(text.data, "utf-32-le"), records[records[:, END] >= 0]) if fits else None


@inlined
def _find(markup: Points, at: int, point: int) -> int:
    while at < len(markup) and markup[at] != point:
        at += 1
    return at


@inlined
def _number(markup: Points, at: int, default: int) -> int:
    number, first = 0, at
    while at < min(len(markup), first + 7) and 48 <= markup[at] <= 57:
        number, at = 10 * number + int(markup[at]) - 48, at + 1
    return number if at > first else default


@inlined
def _after_comment(markup: Points, at: int) -> int:
    end = _find(markup, at, 62)
    if at + 3 < len(markup) and markup[at + 2] == 45 and markup[at + 3] == 45:
        while end < len(markup) and (end < at + 6 or markup[end - 1] != 45 or markup[end - 2] != 45):
            end = _find(markup, end + 1, 62)
    return end + 1


@inlined
def _entity(markup: Points, at: int) -> int:
    """`&amp;`, `&lt;`, `&gt;`, `&quot;` or `&nbsp;`, told by the first letter."""
    letter = markup[min(at + 1, len(markup) - 1)]
    return 38 if letter == 97 else 60 if letter == 108 else 62 if letter == 103 else 34 if letter == 113 else 160


@inlined
def _separate(text: Points, size: int, gap: int) -> int:
    for _ in range(2 if gap == _BLANK_LINE else min(gap, 1)):
        text[size] = 32 if gap == _SPACE else 10
        size += 1
    return size


@inlined
def _open(records: Ints, count: int, kind: int, first: int, second: int, third: int) -> int:
    record = records[count]
    record[KIND], record[BEGIN], record[END] = kind, -1, -1
    record[FIRST], record[SECOND], record[THIRD] = first, second, third
    return count + 1


@inlined
def _change_runs(records: Ints, count: int, runs: NDArray[np.int64], old: int, new: int, end: int) -> int:
    for kind in range(4):
        if old >> kind & 1 and not new >> kind & 1:
            records[runs[kind], END] = end
        elif new >> kind & 1 and not old >> kind & 1:
            runs[kind] = count
            count = _open(records, count, kind, 0, 0, 0)
    return count


@kernel
def _flow(markup: Points, names: Rows, records: Ints, deepest: int) -> tuple[Points, Ints, bool]:
    text = np.empty(len(markup) + 2, np.uint32)
    stack = np.empty((deepest, 3), np.int64)  # Each open element's role, its record, and the state outside it.
    runs = np.zeros(4, np.int64)
    at = size = count = depth = lists = running = gap = marker = 0
    begun = 0  # Records from here on have no text yet. They begin where the next character lands.
    state, fresh, first_cell = 1 << PARAGRAPH, True, True  # While `fresh`, no gap is written.
    while at < len(markup):
        point = int(markup[at])
        if point != 60:
            if point == 38:
                point, at = _entity(markup, at), _find(markup, at, 59)
            at += 1
            if point == 0xAD or point == 0xFEFF:
                continue
            if point == 32 or point == 160 or 9 <= point <= 13:
                if not state & _KEEPS_SPACES:
                    gap = max(gap, _SPACE)
                    continue
                if point == 10 and (fresh or gap):
                    continue
            style = state & (14 if state & _NEVER_BOLD else 15)
            if gap or fresh or marker or style != running or begun < count:
                wanted = style & (1 << PARAGRAPH) if marker else style
                count = _change_runs(records, count, runs, running, wanted, size)
                size = size if fresh else _separate(text, size, gap)
                records[begun:count, BEGIN] = size
                if marker:
                    while marker < len(markup) and markup[marker] != 34:
                        text[size], size, marker = markup[marker], size + 1, marker + 1
                    size, begun = _separate(text, size, _SPACE), count
                    count = _change_runs(records, count, runs, wanted, style, size)
                    records[begun:count, BEGIN] = size
                running, begun, gap, fresh, marker = style, count, 0, False, 0
            text[size] = point
            size += 1
            continue

        following = markup[min(at + 1, len(markup) - 1)]
        if following == 33 or following == 63:
            at = _after_comment(markup, at)
            continue
        closing = following == 47
        code, at = _name(markup, at + 1 + int(closing), _TAG_SEED)
        slot = _slot(names, code)
        role, detail = int(names[slot, 1]), int(names[slot, 2])
        is_void = _BREAK <= role <= _VOID
        if closing:
            at = _find(markup, at, 62) + 1
            if is_void or not depth:
                continue
            depth -= 1
            role, record, state = int(stack[depth, 0]), int(stack[depth, 1]), int(stack[depth, 2])
            if 0 <= record < begun:
                records[record, END] = size
            lists -= int(role == _LIST)
            marker = 0 if role == ITEM else marker
        else:
            target = target_end = on = off = 0
            rows = columns = 1
            while at < len(markup) and markup[at] != 62:
                code, at = _name(markup, at + 1, _ATTRIBUTE_SEED)
                if at + 1 >= len(markup) or markup[at] != 61 or markup[at + 1] != 34:
                    continue
                attribute, value = names[_slot(names, code), 1], at + 2
                at = _find(markup, value, 34) + 1
                if attribute == _HREF:
                    target, target_end = value, at - 1
                elif attribute == _ROWSPAN:
                    rows = _number(markup, value, 1)
                elif attribute == _COLSPAN:
                    columns = _number(markup, value, 1)
                elif attribute == _STYLE_ON:
                    on = _number(markup, value, 0) & 7
                elif attribute == _STYLE_OFF:
                    off = _number(markup, value, 0) & 7
                elif attribute == _MARKER:
                    marker = value
                elif attribute == _ROLE and role >= _INLINE and not is_void and role != _LIST:
                    meant = int(names[_slot(names, _name(markup, value, _ROLE_SEED)[0]), 1])
                    role = role if meant == _INLINE else meant
            at += 1
            if not is_void:
                if depth == deepest:
                    return text[:0], records[:0], False
                if role == _MARGIN:  # An article's own header is part of it.
                    role = _BLOCK if state & _IN_ARTICLE else NAVIGATION
                recorded = HEADING <= role <= NAVIGATION or (role == LINK and target > 0)
                stack[depth, 0], stack[depth, 1], stack[depth, 2] = role, count if recorded else -1, state
                depth, lists = depth + 1, lists + int(role == _LIST)
                if role == LINK and recorded:
                    count = _open(records, count, LINK, target, target_end, 0)
                elif recorded:
                    count = _open(records, count, role, max(lists, 1) if role == ITEM else detail, rows, columns)
                elif role == PAGE:
                    count = _open(records, count, PAGE, 0, 0, 0)
                    records[count - 1, END] = size  # Where the page before it ends.
                if role <= UNDERLINE:
                    state |= 1 << role
                elif role in (HEADING, ITEM, CELL):
                    state = state & ~(1 << PARAGRAPH) | (_NEVER_BOLD if detail else 0)
                elif role == _BLOCK and not state & _NEVER_BOLD:
                    state |= 1 << PARAGRAPH
                elif role == _PREFORMATTED:
                    state |= _KEEPS_SPACES | 1 << PARAGRAPH
                elif role == _ARTICLE:
                    state |= _IN_ARTICLE
                state = (state | on) & ~off

        if role <= UNDERLINE or role in (LINK, PAGE, _INLINE, _VOID):
            continue
        if role == _WORD:
            gap = max(gap, _SPACE)
            continue
        if role == _BREAK and gap < _LINE:
            gap = _LINE
            continue
        count, running = _change_runs(records, count, runs, running, 0, size), 0
        if role != CELL:
            gap = max(
                gap, _LINE if role in (ITEM, ROW) or (role == _LIST and lists > int(not closing)) else _BLANK_LINE
            )
            first_cell = role == ROW or first_cell
        elif closing:
            gap, fresh, first_cell = 0, size == 0, False
        else:  # Even an empty cell has its place.
            if not first_cell:
                text[size], size = 9, size + 1
            elif not fresh:
                size = _separate(text, size, gap)
            records[begun:count, BEGIN] = size
            begun, gap, fresh = count, 0, True
    count = _change_runs(records, count, runs, running, 0, size)
    records[begun:count, BEGIN] = size
    return text[:size], records[:count], True
