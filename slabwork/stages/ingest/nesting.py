"""Estimates what HTML would cost to parse, as the parser has no limits and cannot be stopped.

Its time grows with the square of an element's depth or attributes, and it copies each unclosed `<b>` or `<font>` into
every later paragraph.
"""

from functools import reduce

import numpy as np
from numpy.typing import NDArray

from slabwork.kernels import kernel
from slabwork.stages.ingest import limits

_ALWAYS_CHEAP = 8192  # Bytes.
_SLOTS = 16381
_INLINE, _VOID, _RAW, _FORMATTING, _BLOCK, _IMPLIED, _SCOPE = range(7)
_KINDS = {
    _VOID: "area base br col embed frame hr img input link meta param source track wbr html head body",
    _RAW: "script style textarea title",
    _FORMATTING: "b big code em font i nobr s small strike strong tt u",
    _BLOCK: "address article aside blockquote center div fieldset figure footer form header main nav pre section",
    _IMPLIED: "a p li dd dt td th tr tbody option optgroup",
    _SCOPE: "table ul ol dl",
}


def _slot(name: str) -> int:
    return reduce(lambda slot, letter: (slot * 131 + (letter | 32)) % _SLOTS, name.encode(), 0)


_TABLE = np.zeros(_SLOTS, np.uint8)
for _kind, _names in _KINDS.items():
    _TABLE[list(map(_slot, _names.split()))] = _kind
_CELL = _slot("td")  # Its end clears what was left open in it.


def is_affordable(source: bytes) -> bool:
    if len(source) <= _ALWAYS_CHEAP:
        return True
    limits.check(tags := source.count(b"<") - source.count(b"</"), limits.MOST_TAGS, "tags")
    depth, attributes, steps, copies = _measure(np.frombuffer(source, np.uint8), _TABLE, limits.DEEPEST_MARKUP)
    limits.check(attributes, limits.MOST_ATTRIBUTES, "attributes in a tag")
    return depth < limits.DEEPEST_MARKUP and steps < 5e8 + 200 * tags and copies < 1e6 + 10 * tags


@kernel
def _measure(source: NDArray[np.uint8], kinds: NDArray[np.uint8], deepest: int) -> tuple[int, int, int, int]:
    stack = np.empty((deepest + 1, 5), np.int64)  # Name, hash, the name's earlier place, nearest block, nearest scope.
    stack[0] = 0
    places = np.zeros(_SLOTS, np.int32)  # Of the innermost open element of each name, from 1.
    is_stray = np.zeros(_SLOTS, np.bool_)
    at = depth = most_attributes = steps = strays = copies = raw = 0
    size = len(source)
    while at < size - 2 and depth < deepest:
        at += 1
        if source[at - 1] != 60:
            continue
        if not raw and source[at] == 33 and source[at + 1] == 45:
            while at < size and not (source[at] == 62 and source[at - 1] == 45 and source[at - 2] == 45):
                at += 1
            continue
        closing = source[at] == 47
        at, name = at + int(closing), 0
        if not 97 <= source[at] | 32 <= 122 or (raw and not closing):
            continue
        while at < size and source[at] > 32 and source[at] != 62 and source[at] != 47:
            at, name = at + 1, (name * 131 + (int(source[at]) | 32)) % _SLOTS
        if raw and name != raw:
            continue
        whole, attributes, quote = name, 0, 0
        while at < size and (quote or source[at] != 62):
            letter = int(source[at])
            if letter == quote:
                quote = 0
            elif not quote and (letter == 34 or letter == 39) and source[at - 1] == 61:
                quote = letter
            attributes += int(not quote and letter > 32 and source[at - 1] <= 32)
            at, whole = at + 1, (whole * 131 + letter) & 0xFFFFFFFFFF
        kind, place, most_attributes = kinds[name], places[name], max(most_attributes, attributes)
        raw = name if kind == _RAW and not closing and source[at - 1] != 47 else 0
        steps += depth * int(closing or kind >= _BLOCK)
        copies += strays * int(kind >= _BLOCK)
        barrier = 0 if kind == _SCOPE else stack[depth, 3 if kind <= _FORMATTING else 4]
        if (closing or kind == _IMPLIED) and place > barrier:
            while depth >= place:
                inner, slot = stack[depth, 0], stack[depth, 1] % _SLOTS
                if (
                    depth > place
                    and kinds[inner] == _FORMATTING
                    and not is_stray[slot]
                    and not 0 < places[_CELL] < depth
                ):
                    is_stray[slot], strays = True, strays + 1
                places[inner], depth = stack[depth, 2], depth - 1
        elif closing and kind == _FORMATTING:
            strays = max(strays - 1, 0)
        if not closing and kind != _VOID and kind != _RAW and (kind or source[at - 1] != 47):
            depth += 1
            entry = stack[depth]
            entry[0], entry[1], entry[2], places[name] = name, whole, places[name], depth
            entry[3] = depth if kind in (_BLOCK, _SCOPE) else stack[depth - 1, 3]
            entry[4] = depth if kind == _SCOPE else stack[depth - 1, 4]
    return depth, most_attributes, steps, copies
