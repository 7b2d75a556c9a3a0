"""Names and offsets as XMI has them."""

import re
from bisect import bisect_left

from slabwork.formats.annotations import View
from slabwork.formats.format import AnySlab
from slabwork.formats.problems import FormatError

XMI = "http://www.omg.org/XMI"
ID = f"{{{XMI}}}id"
INITIAL = "_InitialView"
VERSION = 1
_NO_PACKAGE = "uima.noNamespace"


def view_of(slab: AnySlab) -> View:
    return next(iter(slab.get(View) or ()), View(INITIAL, slab.id))


def tag_of(type_name: str) -> str:
    package, _, name = type_name.rpartition(".")
    return f"{{http:///{(package or _NO_PACKAGE).replace('.', '/')}.ecore}}{name}"


def type_name_of(tag: str) -> str:
    package, _, name = tag.removeprefix("{http:///").rpartition(".ecore}")
    return f"{package.replace('/', '.')}.{name}".removeprefix(f"{_NO_PACKAGE}.").lstrip(".")


class Offsets:
    """XMI counts UTF-16 units, of which a character beyond U+FFFF takes two."""

    def __init__(self, content: object) -> None:
        wide = re.finditer("[\U00010000-\U0010ffff]", content) if isinstance(content, str) else ()
        self._points = [match.start() for match in wide]
        self._units = [point + number for number, point in enumerate(self._points)]

    def to_units(self, offset: int) -> int:
        return offset + bisect_left(self._points, offset)

    def to_points(self, offset: int) -> int:
        before = bisect_left(self._units, offset)
        if before and self._units[before - 1] + 1 == offset:
            raise FormatError(f"Offset {offset} cuts a character in two. XMI's offsets must count UTF-16 units.")
        return offset - before
