"""HTML to text with structure, beside BeautifulSoup with lxml, which gives only the text.

Usage: python benchmarks/html_text.py [FOLDER...] [--pages 2000] [--rounds 2]
The default folders are those of Debian's python3.11-doc and debian-handbook. Pages are held in memory as bytes.
"""

import argparse
import warnings
from contextlib import closing
from pathlib import Path

from bs4 import BeautifulSoup
from measure import call, files_under, race

from slabwork import Corpus, Slab, each
from slabwork.backends import Local
from slabwork.stages.ingest import ExtractText

DEBIAN = [Path("/usr/share/doc/python3.11/html"), Path("/usr/share/doc/debian-handbook/html")]
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folders", type=Path, nargs="*", default=DEBIAN)
parser.add_argument("--pages", type=int, default=2000, help="taken evenly from the folders")
parser.add_argument("--rounds", type=int, default=2)
arguments = parser.parse_args()

files = [file for folder in arguments.folders for file in files_under(folder) if file.suffix == ".html"]
count = min(arguments.pages, len(files))
pages = [files[number * len(files) // count].read_bytes() for number in range(count)]
warnings.simplefilter("ignore")  # BeautifulSoup warns of each XHTML page.


def soup() -> int:
    return sum(len(BeautifulSoup(page, "lxml").get_text()) for page in pages)


def ours(workers: int | None) -> int:
    with closing(Local(workers)) as backend:
        slabs = Corpus.of((Slab[bytes](page, id="page.html") for page in pages), backend=backend)
        return sum(len(text) for batch in each(ExtractText())(slabs).content.batches() for text in batch.contents())


ours(None)  # Loads the kernels.
rivals = {
    "BeautifulSoup, lxml": lambda: call(soup),
    "Slabwork, one worker": lambda: call(lambda: ours(1)),
    "Slabwork, all cores": lambda: call(lambda: ours(None)),
}
race(f"{count:,} pages, {sum(map(len, pages)) / 1e6:.0f} MB", rivals, arguments.rounds)
