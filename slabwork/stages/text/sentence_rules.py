"""Decides whether a sentence ends at a pause, from the words on each side and the space between them."""

import re
from enum import IntEnum, IntFlag, auto
from functools import cache, lru_cache

from slabwork.stages.text import sentence_words as words
from slabwork.stages.text.pauses import CLOSERS, STOPS, WIDE_STOPS

_REMEMBERED_WORDS = 2**16
_OPENERS = "\"'“‘«„‹([{<*_¿¡「『（"
_FOOTNOTE = r"(?:\d{1,3}|[¹²³⁰⁴-⁹]+|(?:\[\w{1,4}\])+)"
_STOPPED = re.compile(rf"(.*?)([{STOPS}{WIDE_STOPS}]+)([{re.escape(CLOSERS)}*_]*)({_FOOTNOTE}?)")
_NUMBERING = r"(?:\d{1,3}(?:\.\d{1,3})*|[A-Za-z]|[IVX]{2,5}|[ivx]{2,5})"
_MARKER = re.compile(rf"{_NUMBERING}[.)]|\({_NUMBERING}\)|\d{{1,3}}(?:\.\d{{1,3}})+|[-–*•·▪◦‣●■]")
_NUMBER = re.compile(_NUMBERING)
_INITIALS = re.compile(r"(?:[^\W\d_]{1,4}\.)+[^\W\d_]{1,2}|(?:[A-Z][a-z]{0,4}\.)+[A-Z][a-z]{0,4}|[^\W\d_]")
_CONTRACTED = re.compile(r"[A-Z](?:[a-z]+['’][lnrty]|[b-df-hj-np-tv-xz]{1,4})")  # Int'l, Mfg
_LETTERS = re.compile(r"[^\W\d_]+")


class Before(IntEnum):
    """How the word before a pause ends."""

    WORD = auto()
    RUNS_ON = auto()
    CLAUSE = auto()
    STOP = auto()
    SHORT_NAME = auto()
    """A stop after a short word with a capital, which may be an abbreviation that is on no list."""
    ENCLOSED_STOP = auto()
    WIDE_STOP = auto()
    EXCLAMATION = auto()
    ELLIPSIS = auto()
    LONE_STOP = auto()
    LEADING = auto()
    ABBREVIATION = auto()
    BEFORE_NUMBER = auto()


class After(IntEnum):
    """How the word after a pause begins."""

    STARTER = auto()
    CAPITAL = auto()
    ABBREVIATION = auto()
    LOWER = auto()
    NUMBER = auto()
    MARKER = auto()
    BRACKET = auto()
    PUNCTUATION = auto()
    """Or anything else that cannot start a sentence."""
    OTHER = auto()


class Space(IntFlag):
    """What lies at a pause, and around it."""

    PRESENT = auto()
    WIDE = auto()
    LINE_END = auto()
    CHOSEN_LINE_END = auto()
    """One that wrapping does not explain."""
    BLANK_LINE = auto()
    ASIDE = auto()
    AFTER_ABBREVIATION = auto()
    AFTER_STOP = auto()


@lru_cache(_REMEMBERED_WORDS)
def before(word: str) -> Before:
    if not (match := _STOPPED.fullmatch(word)) or (match[4][:1].isdecimal() and not _takes_footnote(match)):
        if word.endswith((",", "-", "，", "、")) or word.removesuffix(".") in words.DANGLING:
            return Before.RUNS_ON
        return Before.CLAUSE if word.endswith((":", ";")) else Before.WORD
    stem, stops, closers, footnote = match.groups()
    if stops[-1] in WIDE_STOPS:
        # In Japanese the sentence goes on after a quotation.
        return Before.ENCLOSED_STOP if closers.endswith(("」", "』", "）")) else Before.WIDE_STOP
    if closers or footnote:
        return Before.ENCLOSED_STOP
    if stops != ".":
        return Before.EXCLAMATION if stops.strip(".…") else Before.ELLIPSIS
    return _before_full_stop(stem.lstrip(_OPENERS).rpartition("—")[2]) if stem else Before.LONE_STOP


def _takes_footnote(match: re.Match[str]) -> bool:
    """Tells `industry.1` from `4.1` and `n.1`."""
    return bool(match[3]) or (len(match[1]) > 3 and not match[1][-1].isdecimal()) or match[1].endswith(")")


def _before_full_stop(stem: str) -> Before:
    lower = stem.lower()
    if lower in words.LEADING and (len(stem) == 1 or not stem.isupper()) and stem != "V":
        return Before.LEADING
    if lower in words.BEFORE_NUMBERS and (len(stem) > 1 or stem.islower()):
        return Before.BEFORE_NUMBER
    if lower in words.ABBREVIATIONS and (not stem.isupper() or len(stem) > 2 or lower in ("co", "jr", "sr")):
        return Before.ABBREVIATION
    if (stem.istitle() and lower in words.CAPITALISED) or _CONTRACTED.fullmatch(stem):
        return Before.ABBREVIATION
    if _INITIALS.fullmatch(stem) and stem.lower() != stem.upper():
        return Before.ABBREVIATION
    return Before.SHORT_NAME if stem.istitle() and stem.isalpha() and len(stem) <= 6 else Before.STOP


@lru_cache(_REMEMBERED_WORDS)
def is_numbering(word: str) -> bool:
    """Whether a word such as `4.2.` would number a clause if it came first."""
    return word.endswith(".") and bool(_NUMBER.fullmatch(word, 0, len(word) - 1))


@lru_cache(_REMEMBERED_WORDS)
def after(word: str) -> After:
    if word in ("v.", "vs."):
        return After.PUNCTUATION
    if word.endswith((",", ";")) and _NUMBER.fullmatch(word[:-1]) and word.isupper():  # Art. I, Ex. A,
        return After.NUMBER
    if _MARKER.fullmatch(word):
        return After.ABBREVIATION if word[0].isupper() and len(word) == 2 else After.MARKER
    bare = word.lstrip(_OPENERS)
    if not bare:
        return After.OTHER
    if bare[0] in ".,;:!?)]}”’»%&":
        return After.PUNCTUATION
    if letters := _LETTERS.match(bare):
        abbreviated = before(word.rstrip(",;:)")) == Before.ABBREVIATION or word in ("No.", "So.")
        if bare[0].isupper() and letters[0].lower() in words.STARTERS and not abbreviated:
            return After.STARTER
        if word[0] == "(":
            return After.BRACKET
        return After.LOWER if bare[0].islower() else After.ABBREVIATION if abbreviated else After.CAPITAL
    if word[0] == "(":
        return After.BRACKET
    return After.NUMBER if bare[0].isdecimal() or bare[0] in "§¶#" else After.OTHER


@cache
def ends_sentence(left: Before, space: Space, right: After) -> bool:
    if Space.BLANK_LINE in space:
        return left not in (Before.RUNS_ON, Before.LEADING) or (left == Before.RUNS_ON and right != After.LOWER)
    if Space.CHOSEN_LINE_END in space and right not in (After.LOWER, After.PUNCTUATION):
        return left not in (Before.RUNS_ON, Before.LEADING) or right == After.MARKER
    if left == Before.WIDE_STOP:
        return True
    if right == After.PUNCTUATION or (Space.ASIDE in space and right != After.STARTER):
        return False
    if Space.PRESENT not in space:
        return right == After.STARTER and left in (Before.STOP, Before.EXCLAMATION)
    match left:
        case Before.WORD | Before.CLAUSE | Before.RUNS_ON:
            return Space.LINE_END in space and left == Before.CLAUSE and right == After.MARKER
        case Before.LEADING:
            return False
        case Before.ABBREVIATION:
            return right == After.STARTER
        case Before.BEFORE_NUMBER:
            return right in (After.STARTER, After.CAPITAL, After.ABBREVIATION)
        case Before.SHORT_NAME if Space.WIDE not in space:
            if Space.AFTER_ABBREVIATION in space or right == After.ABBREVIATION:
                return right == After.STARTER
            return right not in (After.LOWER, After.NUMBER, After.BRACKET)
        case Before.LONE_STOP if Space.AFTER_STOP in space:
            return right == After.STARTER
        case Before.ELLIPSIS:
            return right in (After.STARTER, After.CAPITAL)
        case Before.ENCLOSED_STOP:
            return right not in (After.LOWER, After.BRACKET)
        case _:
            return True
