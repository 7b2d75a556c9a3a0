"""Text in pictures, through the Tesseract program."""

import io
import os
import shutil
import subprocess
from time import monotonic
from typing import TYPE_CHECKING

from slabwork.errors import InputError
from slabwork.stages.ingest import limits, writing

if TYPE_CHECKING:
    from PIL.Image import Image

INSTALL = "Install Tesseract (the tesseract-ocr package) to read it."


def is_installed() -> bool:
    return shutil.which("tesseract") is not None


class Recogniser:
    """Reads the pages of one document, within its allowance of time."""

    def __init__(self) -> None:
        self._seconds_left: float = limits.OCR_SECONDS_A_DOCUMENT

    def html(self, page: "Image") -> str:
        # Tesseract gets pixels alone: it would take other input for a list of files or addresses to open.
        page.convert("L").save(pixels := io.BytesIO(), "PPM")
        command = ["tesseract", "stdin", "stdout", "-l", os.environ.get("SLABWORK_OCR_LANGUAGES", "eng")]
        command += ["--psm", "1"]  # Turns a page that was scanned sideways or upside down.
        started = monotonic()
        try:
            done = subprocess.run(
                command,
                input=pixels.getvalue(),
                capture_output=True,
                timeout=min(limits.OCR_SECONDS_A_PAGE, self._seconds_left),
                env=os.environ | {"OMP_THREAD_LIMIT": "1"},  # The workers already fill the cores.
            )
        except subprocess.TimeoutExpired:
            raise InputError(
                f"OCR ran past its limit of {limits.OCR_SECONDS_A_PAGE:,} seconds a page or "
                f"{limits.OCR_SECONDS_A_DOCUMENT:,} a document. Split the document, or scan it at a lower resolution."
            ) from None
        self._seconds_left -= monotonic() - started
        if done.returncode:
            raise InputError(f"Tesseract failed: {' '.join(done.stderr.decode(errors='replace').split())}")
        return writing.paragraphs(done.stdout.decode(errors="replace"))
