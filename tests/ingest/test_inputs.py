import bz2
import gzip
import io
import json
import lzma
import os
import subprocess
import sys
import tarfile
from email.message import EmailMessage

import pyarrow
import pytest
from backend_fixture import backend  # noqa: F401
from ingest_tools import SAMPLES, extract, facts, outcome, write, zipped
from pyarrow import parquet

from slabwork import each
from slabwork.stages.ingest import Cell, ExtractText, Origin, read, reread

ROWS = {"a": "Café fees, due", "b": 'Say "no"\nthen go'}
CSV = 'id,text,year\na,"Café fees, due",2020\nb,"Say ""no""\nthen go",2021\n'
JSONL = "".join(
    json.dumps({"id": id, "text": ROWS[id], "year": year}, ensure_ascii=False) + "\n"
    for id, year in (("a", 2020), ("b", 2021))
)


def tarred(*files):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        for name, content in files:
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return data.getvalue()


def as_parquet(**columns):
    parquet.write_table(pyarrow.table(columns), data := io.BytesIO(), row_group_size=1)
    return data.getvalue()


def mail(**attachments):
    message = EmailMessage()
    message["Subject"], message["From"] = "Café terms", "a@example.org"
    message.set_content("Plain form")
    message.add_alternative("<p>Rich <b>form</b>", subtype="html")
    for name, data in attachments.items():
        message.add_attachment(data, "application", "octet-stream", filename=name.replace("_", "."))
    return bytes(message)


TABLES = {
    "t.csv": CSV,
    "t.tsv": CSV.replace(",", "\t").replace("\t due", ", due"),
    "excel.csv": ("sep=;\r\n" + CSV.replace(",", ";").replace("; due", ", due")).encode("cp1252"),
    "titled.csv": ("Export,,\n\n" + CSV.replace("id,text", "ID , Text") + ",,\n").encode("utf-16"),
    "t.jsonl": JSONL.encode("utf-8-sig"),
    "wide.jsonl": JSONL.replace("\n", "\r\n\r\n").encode("utf-16"),
    "t.jsonl.gz": gzip.compress(JSONL.encode()),
    "t.csv.bz2": bz2.compress(CSV.encode()),
    "t.csv.xz": lzma.compress(CSV.encode()),
    "t.jsonl.zst": pyarrow.compress(JSONL.encode(), "zstd", asbytes=True),
    "t.parquet": (PARQUET := as_parquet(id=list(ROWS), text=list(ROWS.values()), year=[2020, 2021])),
    "t.tgz": gzip.compress(tarred(("t.parquet", PARQUET))),
}


@pytest.mark.parametrize("name", TABLES)
def test_rows_are_documents_with_metadata(tmp_path, name):
    slabs = list(each(ExtractText())(read(write(tmp_path, {name: TABLES[name]}) / name)).content)
    assert {slab.id: slab.content for slab in slabs} == ROWS
    assert list(map(facts, slabs)) == [{"year": "2020"}, {"year": "2021"}]
    [again] = reread([slabs[1].one(Origin).location])
    assert ExtractText().convert(again) == slabs[1]


def test_long_rows_and_many_blocks(tmp_path):
    rows = [f"é{number} " + "word " * (60_000 if number % 2 else 1) for number in range(16)]
    write(tmp_path, {"a.csv": "text\n" + "\n".join(rows), "b.jsonl": "\n".join(json.dumps({"text": r}) for r in rows)})
    assert list(outcome(tmp_path)[0].values()) == rows * 2


def test_quotes_in_unquoted_tsv_are_text(tmp_path):
    write(tmp_path, {"a.tsv": 'id\ttext\n1\t"Good" film\n2\t"Open\n3\tLast\n'})
    assert outcome(tmp_path)[0] == {"1": '"Good" film', "2": '"Open', "3": "Last"}


def test_a_bad_row_costs_no_other(tmp_path):
    files = {
        "a.csv": 'id,text\n1,x,y\n2,ok\n3\n4,"open',
        "b.jsonl": '{"text": [1]}\nnot json\n{"text": "ok"}\n{"x": 1}',
    }
    found, failures, _ = outcome(write(tmp_path, files))
    assert found == {"2": "ok", "b.jsonl:3": "ok"}
    assert list(failures) == ["a.csv:2", "a.csv:4", "a.csv:5", "b.jsonl:1", "b.jsonl:2", "b.jsonl:4"]


def test_a_table_without_the_text_field(tmp_path):
    files = {"a.csv": "kind;fee\ntext;1,5\n", "b.jsonl": '{"kind": "disk"}\n', "c.parquet": as_parquet(kind=["disk"])}
    found, failures, _ = outcome(write(tmp_path, files))
    assert (found, failures) == (
        {"a.csv": "kind\tfee\ntext\t1,5", "b.jsonl": files["b.jsonl"], "c.parquet": "kind\ndisk"},
        {},
    )
    assert len(extract("a.csv", files["a.csv"])[Cell]) == 4
    for name in files:
        assert "one of: kind" in outcome(tmp_path / name)[1][name]
    assert outcome(tmp_path / "c.parquet", text_field="kind")[0] == {"c.parquet:1": "disk"}


def test_archives_nest(tmp_path, backend):  # noqa: F811
    inner = gzip.compress(tarred(("./x/a.md", b"*one*"), ("../b.txt", b"two"), ("b.txt", b"three"), (".git/c", b"no")))
    write(tmp_path, {"all.zip": zipped({"in.tar.gz": inner, "bad.zip": "junk", "__MACOSX/._a": "no", "é.txt": "four"})})
    expected = {"in.tar.gz/x/a.md": "one", "in.tar.gz/b.txt": "two", "in.tar.gz/b.txt (2)": "three", "é.txt": "four"}
    found, failures, _ = outcome(tmp_path / "all.zip", backend=backend)
    assert (found, list(failures)) == (expected, ["bad.zip"])
    assert list(outcome(tmp_path)[0]) == [f"all.zip/{id}" for id in expected]
    again = reread([f"{tmp_path}/all.zip/{id}" for id in ("in.tar.gz/b.txt (2)", "gone")] + [f"{tmp_path}/gone"])
    assert [slab and slab.content for slab in again] == [b"three", None, None]


@pytest.mark.parametrize("size", [1100, 1540])
def test_a_cut_archive_is_named(tmp_path, size):
    found, failures, _ = outcome(write(tmp_path, {"a.tar": tarred(("a", b"one"), ("b", b"two" * 9))[:size]}))
    assert found == {"a.tar/a": "one"}
    assert "damaged" in failures["a.tar"]


def test_attachments_are_documents(tmp_path):
    message = mail(
        terms_pdf=(SAMPLES / "agreement.pdf").read_bytes(), old_doc=b"\xd0\xcf\x11\xe0", a_zip=zipped({"n": "in"})
    )
    box = b"".join(b"From a@example.org Mon Jan  1 10:00:00 2024\n" + mail() + b"\n" for _ in range(2))
    found, failures, _ = outcome(write(tmp_path, {"m.eml": message, "box.mbox": box}))
    assert found == {
        **dict.fromkeys(["box.mbox/1.eml", "box.mbox/2.eml", "m.eml"], "Café terms\n\nRich form"),
        "m.eml/terms.pdf": extract("agreement.pdf").content,
        "m.eml/a.zip/n": "in",
    }
    assert list(failures) == ["m.eml/old.doc"]
    assert facts(extract("m.eml", mail())) == {"title": "Café terms", "from": "a@example.org"}


def test_ids_are_never_shared(tmp_path, caplog):
    write(tmp_path, {"x/a.txt": "1", "y/a.txt": "2", "y/r.csv": "id,text\nk,3\nk,4\n", "y/.git/HEAD": "no"})
    found, _, _ = outcome(tmp_path / "x", tmp_path / "y", tmp_path / "x" / "a.txt")
    assert found == {"a.txt": "1", f"{tmp_path}/y/a.txt": "2", "k": "3", f"{tmp_path}/y/r.csv:3": "4"}
    assert "share the id 'a.txt'" in caplog.text


def test_links_cannot_loop_or_multiply(tmp_path):
    write(tmp_path, {f"top/{n:02}/a.txt": "a" for n in range(40)})
    for n in range(40):
        for name in "xy":
            os.symlink(f"../{(n + 1) % 40:02}", tmp_path / f"top/{n:02}/{name}")
    os.symlink("self", tmp_path / "top/self")
    found, failures, _ = outcome(tmp_path / "top")
    assert (len(found), list(failures)) == (40, ["self"])


def test_plain_text_loads_no_reader(tmp_path):
    program = (
        "import sys; from slabwork import each; from slabwork.stages.ingest import *;"
        "list(each(ExtractText())(read(sys.argv[1])).content);"
        "print({'openpyxl', 'selectolax', 'pypdfium2', 'PIL', 'pyarrow', 'numba'} & set(sys.modules))"
    )
    folder = write(tmp_path, {"a.txt": "é", "b": "b"})
    assert subprocess.check_output([sys.executable, "-c", program, folder], text=True) == "set()\n"


def test_the_text_command(tmp_path, slabwork):
    write(tmp_path, {"a.txt": "Fees\x1b[2J apply.\n", "b.html": "<p>Two", "c.doc": b"\xd0\xcf\x11\xe0"})
    assert slabwork("text", tmp_path / "b.html").stdout == "Two\n"
    result = slabwork("text", tmp_path, status=1)
    assert result.stdout == "==> a.txt <==\nFees\\x1b[2J apply.\n\n==> b.html <==\nTwo\n"
    assert "c.doc" in result.stderr
    assert json.loads(slabwork("text", tmp_path / "a.txt", "--json").stdout) == {
        "id": "a.txt",
        "text": "Fees\x1b[2J apply.\n",
    }
