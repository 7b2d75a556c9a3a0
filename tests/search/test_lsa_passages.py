import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lsa_helpers import marked, model_of, model_of_files

from slabwork.backends import Local, partitioned
from slabwork.stages.ingest import read
from slabwork.stages.lsa import LsaModel, term_pipeline
from slabwork.stages.lsa.passages import LENGTH, find_passages
from slabwork.stages.lsa.queries import query_terms

FILLER = "Nothing much happened on that long day. " * 30
STORY = f"{FILLER}One disk was slow. {FILLER}Then 🚀 two DISKS failed at once. {FILLER}"


def passage(query, text, **options):
    stages = term_pipeline(**options).stages
    return find_passages(stages, query, dict.fromkeys(query_terms(stages, [query])[0], 1.0), [text])[0]


def first(model, query):
    return model.search(query, passages=True)[0]


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "docs").mkdir()
    (folder / "story.txt").write_text(STORY)
    (folder / "soup.txt").write_text("Lentil soup simmers.")
    return folder


def test_a_passage_is_the_stretch_with_most_of_the_query(folder):
    hit = first(model_of_files(folder), "failing disk")
    assert (hit.id, hit.location) == ("story.txt", str(folder / "story.txt"))
    assert marked(hit) == ["DISKS", "failed"]
    assert STORY[hit.passage.begin :].startswith(hit.passage.text)
    assert LENGTH / 2 < len(hit.passage.text) <= LENGTH


@pytest.mark.parametrize(
    ("query", "text", "words", "options"),
    [
        ("art", "An article on arts, and a cart.", ["arts"], {}),
        ("flies", "They fly; it is flying.", ["fly", "flying"], {}),
        ("dying", "He was dying, and died.", ["dying", "died"], {}),
        ("STRASSE café", "Die Straße, das cafe\u0301.", ["Straße", "cafe\u0301"], {}),
        ("Haus", "Zwei Häuser.", ["Häuser"], {"language": "german"}),
        ("停机", "服务器今天停机", ["停机"], {}),
        ("the disk", "the (disk)/disk-array", ["disk", "disk"], {}),
    ],
)
def test_just_the_words_that_match_are_marked(query, text, words, options):
    assert [piece for piece, mark in passage(query, text, **options).pieces() if mark] == words


@given(st.lists(st.sampled_from(["disk", "Disks", " ", "\n", "x" * 150, "é", ".", "fail ", "  " * 70]), max_size=30))
def test_a_passage_is_an_exact_slice_with_marks_in_order(parts):
    found = passage("disk failing", text := "".join(parts), ngrams=2)
    assert text[found.begin : found.begin + len(found.text)] == found.text == "".join(p for p, _ in found.pieces())
    assert len(found.text) <= LENGTH
    assert bool(found.marks) == bool({"disk", "fail"} & set(query_terms(term_pipeline().stages, [text])[0]))


def test_a_changed_or_missing_source_gives_no_passage(folder):
    model = model_of_files(folder)
    (folder / "story.txt").write_text(STORY.replace("two", "six"))
    assert first(model, "disk").passage is None
    (folder / "story.txt").unlink()
    assert first(model, "disk")[::3] == ("story.txt", None)
    assert model.text("story.txt") is None
    assert model.text("soup.txt") == "Lentil soup simmers."


def test_a_similar_document_is_shown_by_its_opening(folder):
    (hit,) = model_of_files(folder).similar("soup.txt", passages=True)
    assert (hit.passage.begin, hit.passage.marks) == (0, ())
    assert STORY.startswith(hit.passage.text + " ")


def test_documents_from_memory_have_no_location():
    assert first(model_of(["red fox", "red hen"]), "fox")[2:] == ("", None)


def test_passages_are_found_from_another_folder(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(folder)
    model_of_files(".").save(tmp_path / "model")
    monkeypatch.chdir(tmp_path)
    assert marked(first(LsaModel.load("model"), "lentils")) == ["Lentil"]


def test_a_row_is_shown_until_another_takes_its_line(tmp_path):
    rows = [json.dumps({"key": key, "body": body}) for key, body in [("a", "red fox"), ("b", "red hens lay")]]
    (path := tmp_path / "rows.jsonl").write_text("\n".join(rows))
    model = model_of_files(path, text_field="body", id_field="key")
    hit = first(model, "hen")
    assert (hit.id, hit.location, marked(hit)) == ("b", f"{path}:2", ["hens"])
    path.write_text("\n".join(reversed(rows)))
    assert first(model, "hen").passage is None


def test_tables_archives_and_pages_have_passages(folder):
    (folder / "rows.csv").write_text('id,text\nr1,"Tides turn,\nslowly"\nr2,Anchors drag\n')
    (folder / "page.html").write_text("<h1>Bread</h1><p>Knead the <b>dough</b> &amp; wait.</p>")
    with zipfile.ZipFile(folder / "old.zip", "w") as archive:
        archive.writestr("in/note.txt", "Compost heaps steam.")
    model = model_of_files(folder)
    assert [marked(first(model, word)) for word in ("anchor", "dough", "heap")] == [["Anchors"], ["dough"], ["heaps"]]


def test_a_pdf_has_passages(folder):
    figure = pytest.importorskip("matplotlib.figure").Figure()
    figure.text(0.1, 0.5, "The harbour froze in winter.")
    figure.savefig(folder / "report.pdf")
    hit = first(model_of_files(folder), "harbours")
    assert (hit.id, hit.passage.text, marked(hit)) == ("report.pdf", "The harbour froze in winter.", ["harbour"])


@pytest.mark.parametrize("partitioning", ["runs", "documents", "bytes"])
def test_sources_stay_with_their_documents_however_they_are_shared_out(tmp_path, partitioning):
    texts = {f"{number}.txt": f"word{number} common " * (number * 7 % 5 + 1) for number in range(9)}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    with Local(3) as backend:
        model = model_of_files(partitioned(read(tmp_path, backend=backend), partitioning))
    assert {id: model.text(id) for id in model.documents} == texts
    assert [model.search(f"word{number}", mode="bm25")[0].id for number in range(9)] == list(texts)
