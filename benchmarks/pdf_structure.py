"""How much of a document survives being printed: Markdown files against the PDF that Chromium makes of them.

Usage: python benchmarks/pdf_structure.py FILE.md... [--misses]
Needs Playwright and a `chromium` program. Each figure is an F1 over all files, with the Markdown as the truth.
"""

import argparse
import shutil
from collections import Counter, defaultdict
from pathlib import Path

from playwright.sync_api import sync_playwright

from slabwork import Slab
from slabwork.stages.ingest import Bold, Cell, Extracted, ExtractText, Heading
from slabwork.stages.ingest.readers.markdown import render

STYLES = {
    "Ruled tables": "table {border-collapse: collapse} td, th {border: 1px solid; padding: 4px}",
    "No rules, justified": "td, th {padding: 4px 12px; text-align: left} p {text-align: justify}",
}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("files", type=Path, nargs="+")
parser.add_argument("--misses", action="store_true", help="list some of what differs")
arguments = parser.parse_args()


def facts(data: bytes, name: str) -> dict[str, Counter[str]]:
    slab: Extracted = ExtractText().convert(Slab[bytes](data, id=name))
    return {
        "Words": Counter(slab.content.split()),
        "Bold terms": Counter(" ".join(slab.text(span).split()) for span in slab[Bold]),
        "Headings": Counter(" ".join(slab.text(span).split()) for span in slab[Heading]),
        "Cells": Counter(f"{c.column} {' '.join(slab.text(c).split())}" for c in slab[Cell] if slab.text(c)),
    }


with sync_playwright() as playwright:
    page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(java_script_enabled=False)
    page.route("**/*", lambda route: route.abort())
    for title, style in STYLES.items():
        shared, total = defaultdict[str, int](int), defaultdict[str, int](int)
        for file in arguments.files:
            page.set_content(
                f"<!doctype html><style>img {{display: none}} {style}</style>{render(file.read_bytes())[0]}"
            )
            printed = facts(page.pdf(margin={"top": "2cm", "bottom": "2cm", "left": "2cm", "right": "2cm"}), "a.pdf")
            for kind, truth in facts(file.read_bytes(), file.name).items():
                shared[kind] += (truth & printed[kind]).total()
                total[kind] += truth.total() + printed[kind].total()
                if arguments.misses and truth != printed[kind]:
                    lost, found = (
                        [text[:50] for text in side][:4] for side in (truth - printed[kind], printed[kind] - truth)
                    )
                    print(f"{file.name}, {kind}: lost {lost}, found {found}")
        print(f"{title}:", ", ".join(f"{kind} {2 * shared[kind] / max(total[kind], 1):.3f}" for kind in total))
