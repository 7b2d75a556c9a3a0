"""PDFium unpacks a stream whole, however large, so the sizes are measured before it sees them."""

import re
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress

from slabwork.stages.ingest import limits
from slabwork.stages.ingest.streams import BLOCK, Budget

_DEFLATED = re.compile(rb"stream\r?\n(?=[\x08\x18\x28\x38\x48\x58\x68\x78])")
_STEP = 1 << 14


def check_streams(data: bytes) -> None:
    budget = Budget(lambda: len(data))
    for match in _DEFLATED.finditer(data):
        header = data[max(match.start() - 1024, 0) : match.start()].rpartition(b"obj")[2]
        if re.search(rb"/Subtype\s*/Image", header):  # These are unpacked only for OCR, a row at a time.
            continue
        blocks: Iterable[bytes] = (data[at : at + _STEP] for at in range(match.end(), len(data), _STEP))
        for _ in range(max(header.count(b"/Fl"), 1)):
            blocks = _inflated(blocks, budget)
        with suppress(zlib.error):
            deque(blocks, maxlen=0)


def _inflated(blocks: Iterable[bytes], budget: Budget) -> Iterator[bytes]:
    inflater, size = zlib.decompressobj(), 0
    for block in blocks:
        while block and not inflater.eof:
            yield (inflated := inflater.decompress(block, BLOCK))
            block = inflater.unconsumed_tail
            budget.spend(len(inflated))
            limits.check(size := size + len(inflated), limits.LARGEST_MARKUP, "bytes in one stream")
        if inflater.eof:
            return
