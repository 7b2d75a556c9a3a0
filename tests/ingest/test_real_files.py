"""Files that LibreOffice saved (the `terms` ones from terms.fodt) or Chromium printed, and a shared drive's mess."""

from email.message import EmailMessage

import pytest
from ingest_tools import SAMPLES, cells, extract, facts, needs_tesseract, outcome, saved, texts, write, zipped
from PIL import Image, ImageDraw, ImageFont

from slabwork.errors import InputError
from slabwork.stages.ingest import Bold, Heading, Link, ListItem, Navigation, Page


@pytest.mark.parametrize("suffix", ["fodt", "odt", "docx", "rtf"])
def test_word_processor_formats_agree(suffix):
    slab = extract(f"terms.{suffix}")
    blocks = slab.content.split("\n\n")
    whole = ["A Credit is due in thirty days.", "See the site.", "Привет, 服务协议, Ελλάδα, שלום עולם, £5 🚀."]
    assert {*whole, "In a box.", "Before tax.", "Check this."} <= set(blocks)
    assert ("In a shape." in blocks) or suffix == "rtf"  # There it is saved as a property of the drawing.
    assert texts(slab, Heading) == ["Article 1. Credits", "Article 2. Levels"]
    assert texts(slab, ListItem) == ["1. First\n(a) Inner\n(b) Other", "(a) Inner", "(b) Other", "2. Second"]
    assert (texts(slab, Bold), slab.one(Link).target) == (["Credit"], "https://example.com/")
    assert "\n\n".join(texts(slab, Navigation)) == "Running head\n\nRunning foot"
    assert cells(slab)[:3] == [("Tier", 0, 0, 2, 1), ("Uptime", 0, 1, 1, 2), ("low", 1, 1, 1, 1)]
    assert "Editor" not in slab.content


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_spreadsheet_formats_agree(suffix):
    slab = extract(f"fees.{suffix}")
    first, second = texts(slab, Page)
    assert first.startswith("Fees\n\nTier\tUptime\tWhen\nGold\t99.9%\t99.9%\t2024-03-01\nx\t1\t1\t1\nx\t1\t1\t1\n")
    assert first.endswith("\n00501\t30:00:00\tsite\t\n\nBest tier.")
    assert second == "Notes\n\nSecond sheet"
    assert cells(slab)[1:3] == [("Uptime", 0, 1, 1, 2), ("When", 0, 3, 1, 1)]


def sheet(rows):
    body = f'<d><body><spreadsheet><table name="S">{rows}</table></spreadsheet></body></d>'
    return extract("a.ods", zipped({"content.xml": body}))


def test_a_sheet_repeats_filled_cells_and_not_empty_ones():
    row = '<table-row number-rows-repeated="{}"><table-cell number-columns-repeated="{}">{}</table-cell></table-row>'
    assert sheet(row.format(2, 2, "<p>x</p>") + row.format(1_048_000, 16_384, "")).content == "S\n\nx\tx\nx\tx"
    with pytest.raises(InputError, match="limit"):
        sheet(row.format(1_048_000, 16_384, "<p>x</p>"))


def test_odp():
    slab = extract("plan.odp")
    assert texts(slab, Page) == ["Plan\n\nFirst\nInner\n\nSay hello.", "Levels\n\nUptime\nlow\thigh\n\n服务 box"]
    assert (texts(slab, Heading), [item.depth for item in slab[ListItem]]) == (["Plan", "Levels"], [1, 2])
    assert cells(slab)[0] == ("Uptime", 0, 0, 1, 2)


def test_right_to_left_pdf():
    lines = extract("right_to_left.pdf").content.splitlines()
    assert {"שלום עולם טוב מאוד, זה הסכם שירות.", "هذه اتفاقية مستوى الخدمة بين الطرفين"} <= set(lines)


@needs_tesseract
def test_a_scan_that_is_upside_down():
    line = "The provider keeps the service running through every month"
    page = Image.new("L", (1300, 500), "white")
    ImageDraw.Draw(page).text((40, 40), f"{line}\n" * 6, "black", ImageFont.load_default(40), spacing=25)
    assert line in extract("a.png", saved(page.rotate(180), "PNG", dpi=(300, 300))).content


@pytest.mark.parametrize("sample", ["terms.docx", "terms.odt", "fees.xlsx", "fees.ods"])
@pytest.mark.parametrize("name", ["a.docx", "a.xlsx", "a.pptx", "a.odt", "a.doc", "a"])
def test_content_outranks_a_wrong_suffix(sample, name):
    assert extract(name, (SAMPLES / sample).read_bytes()).content == extract(sample).content


def test_litter_is_skipped(tmp_path):
    litter = {
        ".~lock.terms.odt#": ",user,host,01.01.2020 10:00,;",
        "desktop.ini": "[.ShellClassInfo]\r\n".encode("utf-16"),
        "thumbs.db": b"\xd0\xcf\x11\xe0" + bytes(600),
        "~$notes.txt": b"\x06Editor",
    }
    assert outcome(write(tmp_path, {**litter, "a.txt": "a"})) == ({"a.txt": "a"}, {}, list(litter))


@pytest.mark.parametrize(
    ("text", "charset"), [("サーバーは停止", "iso-2022-jp"), ("да", "koi8-r"), ("naïve", "latin-1")]
)
def test_a_mail_is_decoded_as_it_states(text, charset):
    mail = EmailMessage()
    mail["Subject"] = "Счёт"
    mail.set_content(text, charset=charset)
    slab = extract("a.eml", bytes(mail))
    assert (slab.content, facts(slab)["title"]) == (f"Счёт\n\n{text}", "Счёт")
