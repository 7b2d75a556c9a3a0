"""Rich Text Format. striprtf knows its vocabulary but gives only bare text, so the groups are followed here."""

import codecs
import re
from bisect import bisect_right
from contextlib import suppress
from html import escape
from itertools import chain, repeat
from typing import Any, NamedTuple

from striprtf.striprtf import charset_map, destinations, specialchars

from slabwork.errors import InputError
from slabwork.stages.ingest import limits, writing
from slabwork.stages.ingest.document import Document, from_html

_TOKEN = re.compile(rb"\\([a-zA-Z]+)(-?\d{1,10})? ?|((?:\\'[0-9a-fA-F]{2}|[^\\{}\r\n])++)|\\(.)|([{}])", re.DOTALL)
_HEX = re.compile(rb"\\'(..)")
_TRANSPARENT = {"field", "fldrslt", "shp", "shpinst", "object", "result", "info"}
_SINKS = {"listtext": "marker", "pntext": "marker", "fldinst": "field"}
_SINKS |= dict.fromkeys(("footnote", "annotation", "shptxt"), "notes")
_SINKS |= {name: name for name in ("title", "author", "subject", "keywords")}
_SINKS |= {f"{edge}{side}": "margins" for edge in ("header", "footer") for side in ("", "l", "r", "f")}
_SWITCHES = {"b": "b", "i": "i", "ul": "u", "uldb": "u", "v": "hidden", "deleted": "hidden"}


def read(data: bytes) -> Document:
    if not data.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{\\rtf"):
        raise InputError("The file is damaged: it does not start as RTF does.")
    return _Reader().read(data[data.index(b"{") :])


class _Slot(NamedTuple):
    """A cell as its row defines it."""

    right: int
    merge: str
    """The word that joins it to the cell above or before it."""


def _merged(rows: list[list[writing.TableCell]], slots: list[list[_Slot]]) -> list[list[writing.TableCell]]:
    """A cell spans each column whose right edge, in any row, it covers."""
    edges = sorted({slot.right for row in slots for slot in row})
    above: dict[int, writing.TableCell] = {}
    merged = []
    for row, defined in zip(rows, [*slots, []], strict=True):
        kept: list[writing.TableCell] = []
        column = 0
        for cell, (right, merge) in zip(row, chain(defined, repeat(_Slot(0, ""))), strict=False):
            cell.columns = max(bisect_right(edges, right) - column, 1)
            if merge == "clvmrg" and column in above:
                above[column].rows += 1
                above[column].html += cell.html
            elif merge == "clmrg" and kept:
                kept[-1].columns += cell.columns
                kept[-1].html += cell.html
            else:
                kept.append(cell)
                above[column] = cell
            column += cell.columns
        merged += [kept] if row else []
    return merged


class _Reader:
    def __init__(self) -> None:
        self.state: dict[str, Any] = {"sink": "text", "uc": 1, "font": None}
        self.sinks: dict[str, list[str]] = {name: [] for name in ("text", *_SINKS.values())}
        self.paragraph: dict[str, int] = {}
        self.blocks: list[str] = []
        self.cell: list[str] = []
        self.rows: list[list[writing.TableCell]] = [[]]
        self.slots: list[list[_Slot]] = []  # For each finished row.
        self.defined: list[_Slot] = []
        self.merge = ""
        self.encodings: dict[int | None, str] = {None: "cp1252"}
        self.to_skip = 0

    def read(self, data: bytes) -> Document:
        outer: list[dict[str, Any]] = []
        at = 0
        while token := _TOKEN.search(data, at):
            word, number, text, symbol, brace = token.groups()
            at = token.end()
            if brace == b"{":
                outer.append(self.state)
                self.state, self.to_skip = dict(self.state), 0
                limits.check(len(outer), limits.DEEPEST_MARKUP, "levels of groups")
            elif brace:
                self.state, self.to_skip = outer.pop(), 0
                if not outer:
                    return self._document()
            elif word == b"bin":
                at += max(int(number or 0), 0)
            elif text and self.state["sink"]:
                raw = _HEX.sub(lambda match: bytes.fromhex(match[1].decode()), text)
                raw, self.to_skip = raw[self.to_skip :], max(self.to_skip - len(raw), 0)
                encoding = self.encodings.get(self.state["font"], self.encodings[None])
                self._write(raw.decode(encoding, "replace"))
            elif not text:
                self._control((word or symbol).decode("latin-1"), None if number is None else int(number))
        raise InputError("The file is damaged: it ends before its last group does.")

    def _write(self, text: str) -> None:
        sink = self.state["sink"]
        if sink in ("text", "notes", "margins") and not self.state.get("hidden"):
            self.sinks[sink].append(writing.link(writing.styled(escape(text), self.state), self.state.get("link")))
        elif sink and not self.state.get("hidden"):
            self.sinks[sink].append(text)

    def _control(self, word: str, number: int | None) -> None:
        state = self.state
        if word == "*":
            state["starred"], state["sink"] = state["sink"], None
        elif word in _SINKS or word in _TRANSPARENT:
            state["sink"] = (state.pop("starred", None) or state["sink"]) and _SINKS.get(word, state["sink"] or "text")
            if word == "fldrslt":
                target = re.search(r'HYPERLINK\s+"([^"]*)"', "".join(self.sinks["field"]))
                state["link"], self.sinks["field"] = target and target[1], []
            elif state["sink"] in ("notes", "margins") and word in _SINKS:
                self.sinks[state["sink"]].append("<p>")
        elif word in destinations or state.pop("starred", None):
            state["sink"] = None
        elif word == "f":
            state["font"] = number
        elif word == "ansicpg" or (word == "fcharset" and (number or 0) > 2):
            with suppress(LookupError):
                name = codecs.lookup(f"cp{number}" if word == "ansicpg" else charset_map[number or 0]).name
                self.encodings[None if word == "ansicpg" else state["font"]] = name
        elif word in _SWITCHES or word == "ulnone":
            state[_SWITCHES.get(word, "u")] = number != 0 and word != "ulnone"
        elif word == "plain":
            state.update(dict.fromkeys(_SWITCHES.values(), False))
        elif word == "uc":
            state["uc"] = max(number or 0, 0)
        elif word == "u":
            self._write(chr((number or 0) % 0x10000))
            self.to_skip = state["uc"]
        elif state["sink"] in ("notes", "margins") and word in ("par", "cell"):
            self.sinks[state["sink"]].append("<p>")
        elif state["sink"] != "text" or not self._layout(word, number or 0):
            self._write(specialchars.get(word, ""))

    def _layout(self, word: str, number: int) -> bool:
        if word == "pard":
            self.paragraph = {}
        elif word in ("intbl", "outlinelevel", "ilvl"):
            self.paragraph[word] = number
        elif word == "line":
            self.sinks["text"].append("<br>")
        elif word in ("par", "\n", "\r", "sect", "page", "nestcell"):
            if "intbl" in self.paragraph:
                self.cell.append(self._block())
            else:
                self._end_table()
                self.blocks.append(self._block())
        elif word == "cell":
            self.rows[-1].append(writing.TableCell("".join(self.cell) + self._block()))
            self.cell = []
        elif word == "row":
            self.rows.append([])
            self.slots.append(self.defined)
        elif word == "trowd":
            self.defined = []
        elif word in ("clvmrg", "clmrg"):
            self.merge = word
        elif word == "cellx":
            self.defined.append(_Slot(number, self.merge))
            self.merge = ""
        else:
            return False
        return True

    def _block(self) -> str:
        html, marker = "".join(self.sinks["text"]), "".join(self.sinks["marker"])
        self.sinks["text"], self.sinks["marker"] = [], []
        number = marker.strip() if re.search(r"[.)\d]", marker) else ""
        if 0 <= (level := self.paragraph.get("outlinelevel", 9)) < 9:
            return f"<h{min(level + 1, 6)}>{escape(number)} {html}</h{min(level + 1, 6)}>"
        return writing.item(html, self.paragraph.get("ilvl", 0) + 1, number) if marker else f"<p>{html}</p>"

    def _end_table(self) -> None:
        if rows := _merged(self.rows, self.slots):
            self.blocks.append(writing.table(writing.with_bold_header(rows)))
        self.blocks += self.cell
        self.rows, self.slots, self.cell = [[]], [], []

    def _document(self) -> Document:
        self._end_table()
        sinks = {name: "".join(parts) for name, parts in self.sinks.items()}
        html = "".join([*self.blocks, self._block(), sinks["notes"], f"<nav>{sinks['margins']}</nav>"])
        # A letter beyond U+FFFF comes as two halves, each with its own tags.
        html = re.sub(r"(?<=[\ud800-\udbff])(?:<[^>]*>)+", "", html)
        html = html.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        facts = {name: sinks[name] for name in ("title", "author", "subject", "keywords")}
        return from_html(writing.join_lists(html)).describe(facts)
