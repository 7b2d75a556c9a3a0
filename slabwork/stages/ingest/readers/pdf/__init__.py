"""PDF, which stores only where each letter is drawn. Its structure is worked out from the look of the pages."""

import re
import threading
from contextlib import closing

import pypdfium2 as pdfium

from slabwork.dsl.worker import worker
from slabwork.errors import InputError
from slabwork.stages.ingest import limits, ocr
from slabwork.stages.ingest.document import Document, from_html
from slabwork.stages.ingest.readers.pdf.drawing import Drawing, scan
from slabwork.stages.ingest.readers.pdf.glyphs import words_of
from slabwork.stages.ingest.readers.pdf.inflation import check_streams
from slabwork.stages.ingest.readers.pdf.layout import Sheet, to_html

_PDFIUM = threading.Lock()  # It is not thread-safe, even across documents.
_FACTS = {"Title": "title", "Author": "author", "Subject": "subject", "Keywords": "keywords", "CreationDate": "created"}
_WORDS_IN_A_STAMP = 20
_LOCKED = (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)


def read(data: bytes) -> Document:
    check_streams(data)
    try:
        with _PDFIUM:
            pdf = pdfium.PdfDocument(data)
        try:
            return _read(pdf)
        finally:
            with _PDFIUM:
                pdf.close()
    except pdfium.PdfiumError as error:
        if getattr(error, "err_code", None) in _LOCKED:
            raise InputError("The PDF is encrypted. Save a copy without the password.") from None
        raise InputError(f"The PDF is damaged: {error}") from None


def _read(pdf: pdfium.PdfDocument) -> Document:
    with _PDFIUM:
        count, facts = len(pdf), {name: pdf.get_metadata_value(key) for key, name in _FACTS.items()}
        has_form = pdf.get_formtype() != pdfium.raw.FORMTYPE_NONE
    facts["created"] = re.sub(r"^D:(\d{4})(\d\d)(\d\d).*", r"\1-\2-\3", facts["created"])
    limits.check(count, limits.MOST_PAGES, "pages")
    sheets, scans, recogniser = [], [], ocr.Recogniser()
    for number in range(count):
        worker.check_cancelled()
        picture = None
        with _PDFIUM:
            if has_form:  # What was typed into fields becomes part of the page.
                with closing(pdf[number]) as page:
                    pdfium.raw.FPDFPage_Flatten(page, pdfium.raw.FLAT_NORMALDISPLAY)
            with closing(pdf[number]) as page:
                drawing = scan(page)
                sheet = Sheet(*words_of(page, drawing))
                if _is_picture(sheet, drawing) and ocr.is_installed():
                    width, height = page.get_size()
                    scale = min(300 / 72, 7000 / max(width, height, 1))
                    with closing(page.render(scale=scale, grayscale=True)) as bitmap:
                        picture = bitmap.to_pil().copy()
                elif _is_picture(sheet, drawing):
                    scans.append((number + 1, drawing.is_photograph and not sheet.words))
        sheets.append(recogniser.html(picture) if picture else sheet)
    # A page that is only a picture may be all that is lost; a stamp on every page does not make a scan readable.
    if lost := [number for number, is_certain in scans if is_certain or len(scans) == count]:
        raise InputError(f"Page {lost[0]} is a scan, which needs OCR. {ocr.INSTALL}")
    return from_html(to_html(sheets)).describe(facts)


def _is_picture(sheet: Sheet, drawing: Drawing) -> bool:
    return drawing.is_photograph and len(sheet.words) <= _WORDS_IN_A_STAMP if sheet.words else drawing.has_figures
