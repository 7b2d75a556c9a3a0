"""How much input is taken. docs/reading.md states each of these."""

from slabwork.errors import InputError

LARGEST_FILE = 1 << 30
"""Bytes in one document: a file, a member of an archive or a row."""
LARGEST_MARKUP = 256 << 20
"""Bytes of HTML, XML, Markdown or RTF, and of XML in an office file. A parsed tree is many times larger."""
MOST_TAGS = 12_000_000
LONGEST_LINE = 64 << 20
"""Bytes in a line of CSV or JSON Lines."""
WIDEST_TABLE = 16_384
MOST_CELLS = 5_000_000
DEEPEST_MARKUP = 10_000
MOST_ATTRIBUTES = 5000
UNPACKED_FREELY = 256 << 20
UNPACKED_RATIO = 200
"""A file may unpack to `UNPACKED_FREELY` bytes, or to this many times its size if that is more."""
DEEPEST_ARCHIVE = 8
DEEPEST_FOLDER = 200
MOST_PAGES = 50_000
MOST_PIXELS = 150_000_000
OCR_SECONDS_A_PAGE = 120
OCR_SECONDS_A_DOCUMENT = 3600


def check(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise InputError(f"It has more than {limit:,} {what}, which is the limit. Split it.")
