import gzip
import select
import socket
import struct
import sys
import zlib

import pytest
from ingest_tools import extract, needs_tesseract, outcome, saved, write, zipped
from PIL import Image

from slabwork.errors import InputError
from slabwork.stages.ingest import limits


def nested_zip(levels):
    return zipped({"a.zip": nested_zip(levels - 1)} if levels > 1 else {"a.txt": "deep"})


def huge_png():
    header = b"IHDR" + struct.pack(">IIBBBBB", 90_000, 90_000, 8, 0, 0, 0, 0)
    small = saved(Image.new("L", (1, 1)), "PNG")
    return small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]


def claiming(size, archive):
    """A zip whose first member states this size."""
    at = archive.index(b"PK\1\2") + 24
    return archive[:at] + struct.pack("<I", size) + archive[at + 4 :]


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
def test_bombs_are_refused_under_a_cap_on_memory(tmp_path, slabwork):
    import resource

    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    bombs = {
        "zeros.txt.gz": gzip.compress(bytes(1 << 24)) * 1000,
        "lines.jsonl.gz": gzip.compress(b" " * (1 << 24)) * 1000,
        "big.zip": claiming(4_000_000_000, zipped({"big.txt": "a", "good.txt": "inside"})),
        "big.odt": claiming(4_000_000_000, zipped({"content.xml": "<a/>"})),
        "deep.zip": nested_zip(limits.DEEPEST_ARCHIVE + 1),
        "deep.html": "<div>" * 1_000_000,
        "lists.html": "<ul><li>" * 500_000,
        "copies.html": "".join(f"<p><b id={n}>x</p>" for n in range(50_000)),
        "attributes.html": f"<a {' '.join(f'a{n}=1' for n in range(500_000))}>",
        "wide.html": "<table><tr>" + "<td colspan=1000 rowspan=0>" * 10_000,
        "deep.xml": "<a>" * 100_000 + "</a>" * 100_000,
        "deep.odt": zipped({"content.xml": f"<a><body>{'<p>' * 1500}{'</p>' * 1500}</body></a>"}),
        "laughs.xml": f'<!DOCTYPE a [<!ENTITY e0 "ha">{laughs}]><a>&e10;</a>',
        "square.xml": f'<!DOCTYPE a [<!ENTITY e "{"a" * 100_000}">]><a>{"&e;" * 100_000}</a>',
        "deep.rtf": "{\\rtf1" + "{" * 1_000_000,
        "deep.md": ">" * 100_000 + " word",
        "deep.jsonl": "[" * 1_000_000,
        "deep.eml": "".join(f"Content-Type: multipart/mixed; boundary=b{n}\n\n--b{n}\n" for n in range(3000)),
        "stream.pdf": b"%PDF-1.4\n1 0 obj<</Filter/FlateDecode>>stream\n" + zlib.compress(bytes(260 << 20), 1),
        "huge.png": huge_png(),
        "sparse.txt": "a",
    }
    write(tmp_path, bombs | {"good.txt": "outside", "fine.zip": nested_zip(limits.DEEPEST_ARCHIVE)})
    with open(tmp_path / "sparse.txt", "r+b") as file:
        file.truncate(limits.LARGEST_FILE + 1)

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1500 << 20,) * 2)

    result = slabwork("text", tmp_path, "--workers", 2, status=1, preexec_fn=cap)
    assert [line for line in result.stdout.splitlines() if line.isalpha()] == ["inside", "deep", "outside"]
    for name in bombs:
        assert any(f" on {name}" in line and "limit" in line for line in result.stderr.splitlines()), name


def test_untidy_pages_are_within_the_limits():
    page = (
        "<table>" + "<tr><td><font size=2><a name=x><span>cell" * 20_000 + "</table>" + "<p><font size=1>line" * 20_000
    )
    assert len(extract("a.html", page + "<script>" + "a<b;c>d;" * 50_000 + "</script>").content.split()) == 40_000


@needs_tesseract
def test_ocr_time_is_limited(monkeypatch):
    monkeypatch.setattr(limits, "OCR_SECONDS_A_PAGE", 0.001)
    with pytest.raises(InputError, match="past its limit"):
        extract("a.png", saved(Image.new("L", (900, 900)), "PNG"))


def test_nothing_is_fetched_or_included(tmp_path):
    secret = write(tmp_path, {"secret": "hidden-word"}) / "secret"
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/"
        doctype = f'<!DOCTYPE a SYSTEM "{url}" [<!ENTITY f SYSTEM "{secret.as_uri()}"><!ENTITY n SYSTEM "{url}">]>'
        include = f'<include xmlns="http://www.w3.org/2001/XInclude" href="{secret}" parse="text"/>'
        xml = f"{doctype}<a><body><p>word &f; &n; {include}</p></body></a>"
        files = {
            "a.xml": xml,
            "a.odt": zipped({"content.xml": xml}),
            "a.html": f'<link href="{url}"><iframe src="{secret.as_uri()}"></iframe><img src="{url}">word',
            "a.md": f"word ![]({url})",
            "list.png": f"{url}\n",
        }
        found, failures, _ = outcome(write(tmp_path / "in", files))
        assert select.select([server], [], [], 0)[0] == []
    assert (len(found), list(failures)) == (4, ["list.png"])
    assert all(text.startswith("word") and "hidden-word" not in text for text in found.values())
