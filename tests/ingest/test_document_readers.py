import datetime
import re

import docx
import openpyxl
import pptx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from ingest_tools import SAMPLES, cells, extract, facts, needs_tesseract, outcome, saved, texts, write, zipped
from PIL import Image, ImageDraw, ImageFont

from slabwork.backends import Local
from slabwork.errors import InputError
from slabwork.stages.ingest import (
    Bold,
    Cell,
    Heading,
    Italic,
    Link,
    ListItem,
    Navigation,
    Page,
    Paragraph,
    Table,
    Underline,
)


def agreement_as_docx():
    document = docx.Document()
    for block in (SAMPLES / "agreement.md").read_text("utf-8").split("\n\n"):
        if block.startswith("#"):
            document.add_heading(block.lstrip("# "), block.count("#"))
        elif block.startswith("|"):
            table = document.add_table(0, 2)
            for number, row in enumerate(line for line in block.splitlines() if "---" not in line):
                for cell, text in zip(table.add_row().cells, row.split("|")[1:3], strict=True):
                    cell.paragraphs[0].add_run(text.strip()).bold = number == 0
        else:
            style = {"1": "List Number", "-": "List Bullet"}.get(block[0])
            for text in [line.split(" ", 1)[1] for line in block.splitlines()] if style else [block.replace("\n", " ")]:
                paragraph = document.add_paragraph(style=style)
                for piece in re.split(r"(\*+[^*]+\*+)", re.sub(r"\[(.*)\]\(.*?\)", r"\1", text)):
                    run = paragraph.add_run(piece.strip("*"))
                    run.bold, run.italic = piece.count("*") == 4, piece.count("*") == 2
    return saved(document)


@pytest.mark.parametrize("suffix", ["html", "md", "docx", "pdf"])
def test_one_agreement_in_four_formats(suffix):
    slab = extract(f"agreement.{suffix}", agreement_as_docx() if suffix == "docx" else None)
    assert slab.content == extract("agreement.html").content
    assert "(“Client”). It applies to each" in slab.content
    assert texts(slab, Bold) == ["Host", "Client", "Downtime", "Service Credit", "Client"]
    assert texts(slab, Italic) == ["all"]
    assert [heading.level for heading in slab[Heading]] == [1, 2, 2]
    assert texts(slab, ListItem)[1:3] == ["2. Attach the logs.", "planned maintenance"]
    assert cells(slab)[2:4] == [("Below 99.9% but at least 99%", 1, 0, 1, 1), ("10%", 1, 1, 1, 1)]
    assert [cell.header for cell in slab[Cell]] == [True] * 2 + [False] * 4
    if suffix != "docx":
        assert (texts(slab, Link), slab.one(Link).target) == (
            ["price list"],
            "https://example.org/prices?plan=a&year=b",
        )


def test_pdf_layout():
    slab = extract("layout.pdf")
    assert cells(slab)[:4] == [("Plan", 0, 0, 2, 1), ("Uptime", 0, 1, 1, 2), ("From", 1, 1, 1, 1), ("To", 1, 2, 1, 1)]
    tiers = "Tier\tCredit" + "".join(f"\nTier {n}\t{n}%" for n in range(1, 41))
    assert texts(slab, Table)[1:] == [tiers], "one table, over two pages"
    assert sorted(texts(slab, Navigation)) == ["Norvale terms", "Norvale terms", "Page 1", "Page 2"]
    assert (texts(slab, Underline), [page.number for page in slab[Page]]) == (["Outage"], [1, 2])
    assert " ".join(["Right words fill the second column of it."] * 6) in texts(slab, Paragraph)


def test_pdfs_on_many_threads(tmp_path):
    write(tmp_path, {f"{n}.pdf": (SAMPLES / "layout.pdf").read_bytes() for n in range(12)})
    with Local(4) as backend:
        found, failures, _ = outcome(tmp_path, backend=backend)
    assert (list(found.values()), failures) == ([extract("layout.pdf").content] * 12, {})


def test_docx_changes_merged_cells_and_margins():
    document = docx.Document()
    document.core_properties.title = "Terms"
    document.sections[0].footer.paragraphs[0].text = "Foot"
    paragraph = document.add_paragraph("Within ")
    for change in (
        "<w:del {}><w:r><w:delText>60</w:delText></w:r></w:del>",
        "<w:ins {}><w:r><w:t>30</w:t></w:r></w:ins>",
    ):
        paragraph._p.append(parse_xml(change.format(nsdecls("w"))))
    table = document.add_table(2, 3)
    table.cell(0, 0).merge(table.cell(1, 0)).text = "A"
    table.cell(0, 1).merge(table.cell(0, 2)).text = "B"
    table.cell(1, 2).text = "c"
    slab = extract("a.docx", saved(document))
    assert cells(slab) == [("A", 0, 0, 2, 1), ("B", 0, 1, 1, 2), ("", 1, 1, 1, 1), ("c", 1, 2, 1, 1)]
    assert (texts(slab, Paragraph)[0], texts(slab, Navigation), facts(slab)["title"]) == (
        "Within 30",
        ["Foot"],
        "Terms",
    )


def test_docx_numbers_pass_over_a_section_break():
    document = docx.Document()
    document.add_paragraph("One", "List Number")
    document.add_section()
    document.paragraphs[-1].style = "List Number"
    document.add_paragraph("Two", "List Number")
    assert extract("a.docx", saved(document)).content == "1. One\n2. Two"


def test_xlsx():
    book = openpyxl.Workbook()
    sheet = book.active
    sheet["B2"], sheet["B3"], sheet["C3"], sheet["XFD900000"] = "Plan", 0.999, datetime.date(2024, 1, 2), 0.1 + 0.2
    sheet["B3"].number_format = "0.0%"
    sheet.merge_cells("B2:C2")
    book.create_sheet("Second")["A1"] = "<b>"
    slab = extract("a.xlsx", saved(book))
    assert texts(slab, Page) == ["Sheet\n\nPlan\t\n99.9%\t2024-01-02\t\n\t\t0.3", "Second\n\n<b>"]
    assert cells(slab)[0] == ("Plan", 0, 0, 1, 2)


def test_pptx():
    deck = pptx.Presentation()
    first, second = (deck.slides.add_slide(deck.slide_layouts[layout]) for layout in (1, 6))
    first.shapes.title.text, first.placeholders[1].text = "Uptime", "One\nTwo"
    first.notes_slide.notes_text_frame.text = "Say this."
    table = second.shapes.add_table(2, 2, 0, 0, 99, 99).table
    table.cell(0, 0).merge(table.cell(0, 1))
    table.cell(0, 0).text, table.cell(1, 1).text = "A", "b"
    slab = extract("a.pptx", saved(deck))
    assert texts(slab, Page) == ["Uptime\n\nOne\nTwo\n\nSay this.", "A\n\tb"]
    assert (texts(slab, Heading), texts(slab, ListItem), cells(slab)[0]) == (
        ["Uptime"],
        ["One", "Two"],
        ("A", 0, 0, 1, 2),
    )


def test_odt():
    content = """<o:document-content xmlns:o="urn:o" xmlns:t="urn:t"><o:automatic-styles>
    <t:style t:name="B"><t:text-properties t:font-weight="bold"/></t:style>
    <t:list-style t:name="L"><t:list-level-style-number t:num-format="a" t:num-suffix=")"/></t:list-style>
    </o:automatic-styles><o:body><o:text><t:h t:outline-level="2">Fees</t:h>
    <t:p>A<t:s/><t:span t:style-name="B">Term</t:span><t:note
    ><t:note-citation>1</t:note-citation><t:p>Note</t:p></t:note>.</t:p>
    <t:list t:style-name="L"><t:list-item><t:p>First</t:p></t:list-item></t:list><t:table><t:table-row>
    <t:table-cell t:number-columns-spanned="2"><t:p>x</t:p></t:table-cell><t:covered-table-cell/>
    </t:table-row></t:table></o:text></o:body></o:document-content>"""
    slab = extract("a.odt", zipped({"content.xml": content}))
    assert slab.content == "Fees\n\nA Term.\n\na) First\n\nx\n\nNote"
    assert (texts(slab, Bold), slab.one(Heading).level, cells(slab)) == (["Term"], 2, [("x", 0, 0, 1, 2)])


def picture(mode="L", background="white"):
    image = Image.new(mode, (600, 120), background)
    ImageDraw.Draw(image).text((20, 30), "Credits are due", "black", ImageFont.load_default(48))
    return image


@needs_tesseract
def test_ocr():
    assert extract("a.png", saved(picture("RGBA", (0, 0, 0, 0)), "PNG")).content == "Credits are due"
    for kind in ("pdf", "tiff"):
        slab = extract(f"a.{kind}", saved(picture(), kind, save_all=True, append_images=[picture()], resolution=200))
        assert texts(slab, Page) == ["Credits are due"] * 2


def test_without_tesseract_a_scan_fails(monkeypatch):
    monkeypatch.setenv("PATH", "")
    for kind in ("pdf", "png"):
        with pytest.raises(InputError, match="Install Tesseract"):
            extract(f"a.{kind}", saved(picture(), kind))
    slab = extract("a.png", saved(picture(), "PNG"), ocr_images=False)
    assert (slab.content, facts(slab)) == ("", {"format": "PNG", "width": "600", "height": "120"})


def test_content_outranks_a_wrong_name():
    expected = extract("agreement.html").content
    for data in (agreement_as_docx(), *((SAMPLES / f"agreement.{kind}").read_bytes() for kind in ("pdf", "html"))):
        assert [extract(name, data).content for name in ("download", "old.doc")] == [expected] * 2


def test_a_package_with_bytes_missing_is_named_damaged():
    for name, data in {"a.docx": agreement_as_docx(), "a.xlsx": saved(openpyxl.Workbook())}.items():
        with pytest.raises(InputError, match="damaged"):
            extract(name, data[:2000] + data[3000:])


def test_no_document_vanishes(tmp_path):
    ole = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)
    bad = {
        "old.doc": (ole, "no reader for its type, application/msword"),
        "old": (ole, "no reader"),
        "locked.docx": (ole + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        "locked.pdf": ((SAMPLES / "encrypted.pdf").read_bytes(), "encrypted"),
        "cut.pdf": ((SAMPLES / "agreement.pdf").read_bytes()[:900], "damaged"),
        "cut.docx": (agreement_as_docx()[:900], "damaged"),
        "cut.png": (saved(picture(), "PNG")[:30], "damaged"),
        "cut.rtf": (r"{\rtf1 words", "damaged"),
        "cut.xml": ("<a><b>", "damaged"),
        "binary.txt": (bytes(range(256)), "damaged"),
        **{f"other.{kind}": (zipped({"a": "b"}), "damaged") for kind in ("docx", "xlsx", "pptx", "odt")},
        **{f"junk.{kind}": ("junk", "damaged") for kind in ("zip", "tar", "gz", "xz", "zst", "parquet", "xlsx", "jpg")},
    }
    none = {
        "a.mp3": b"ID3\4" + bytes(99),
        "Thumbs.db": ole,
        "~$a.docx": "\5owner",
        "._a.zip": b"\0\5\x16\7" + bytes(99),
    }
    write(tmp_path, {name: data for name, (data, _) in bad.items()} | none | {"good.py": "pass"})
    found, failures, skipped = outcome(tmp_path)
    assert (found, sorted(skipped), sorted(failures)) == ({"good.py": "pass"}, sorted(none), sorted(bad))
    assert {name: reason for name, reason in failures.items() if bad[name][1] not in reason} == {}


@needs_tesseract
def test_every_shared_sample_gives_its_text(shared):
    for folder in (shared / "data" / name for name in ("formats/docs", "sla/docs", "legal")):
        found, failures, skipped = outcome(folder)
        assert (failures, skipped) == ({}, [])
        for file in filter(lambda path: path.is_file(), folder.rglob("*")):
            words = re.findall(r"\w+", found[file.relative_to(folder).as_posix()])
            assert words, file
            if file.stem == "standardized_text":
                assert " ".join(words).endswith("the quick brown fox jumps over the lazy dog")
            elif (reference := file.with_suffix(".txt")).exists() and file.suffix != ".eml":
                expected = set(re.findall(r"\w+", reference.read_text("utf-8")))
                assert len(expected & set(words)) >= 0.9 * len(expected), file
