import io
import shutil
import zipfile
from pathlib import Path

import pytest

from slabwork import Slab, each
from slabwork.stages.ingest import Cell, ExtractText, Metadata, read

SAMPLES = Path(__file__).parent / "samples"
needs_tesseract = pytest.mark.skipif(not shutil.which("tesseract"), reason="needs Tesseract")


def extract(name, data=None, **settings):
    data = (SAMPLES / name).read_bytes() if data is None else data
    return ExtractText(**settings).convert(Slab[bytes](data.encode() if isinstance(data, str) else data, id=name))


def texts(slab, kind):
    return [slab.text(span) for span in slab[kind]]


def cells(slab):
    return [(slab.text(cell), cell.row, cell.column, cell.rows, cell.columns) for cell in slab[Cell]]


def facts(slab):
    return {fact.name: fact.value for fact in slab[Metadata]}


def outcome(*inputs, **options):
    """The texts by id, the reasons of the failures by id, and the ids that were skipped."""
    corpus = each(ExtractText(), on_error="skip")(read(*inputs, **options)).content
    slabs = list(corpus)
    assert len({slab.id for slab in slabs}) == len(slabs)
    failures = {failure.document: failure.reason for failure in corpus.failures}
    return {slab.id: slab.content for slab in slabs}, failures, [skip.document for skip in corpus.skipped]


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return folder


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def saved(document, *arguments, **options):
    document.save(data := io.BytesIO(), *arguments, **options)
    return data.getvalue()
