import json
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from lsa_helpers import MODES, contents, corpus_of, ids, marked, model_of, model_of_files, themed

from slabwork import InputError, Slab, StageError
from slabwork.backends import Local
from slabwork.dsl import Corpus
from slabwork.stages.ingest import read
from slabwork.stages.lsa import BuildDictionary, LogEntropy, LsaModel, TfIdf

TEXTS = themed()
KILLED_AT_A_STEP = """
import os, pathlib, signal, sys
from slabwork.cli import main
steps, step = iter(range(int(sys.argv[1]))), getattr(pathlib.Path, sys.argv[2])
def counted(*arguments):
    if next(steps, None) is None:
        os.kill(os.getpid(), signal.SIGKILL)
    return step(*arguments)
setattr(pathlib.Path, sys.argv[2], counted)
main(sys.argv[3:])
"""


@pytest.fixture(scope="module")
def model():
    return model_of(TEXTS, rank=6)


def bm25(model, query):
    return {hit.id: hit.score for hit in model.search(query, mode="bm25", top=999)}


@pytest.mark.parametrize("mode", MODES)
def test_new_words_are_searchable_at_once(model, mode):
    larger, changes = model.add(corpus_of({"new": "catamaran sail tide soup"}))
    assert changes[:3] == (["new"], [], [])
    assert larger.search("catamarans", mode=mode)[0].id == "new"
    assert model.search("catamarans", mode=mode) == []


def test_a_document_of_only_new_words_is_found_by_default(model):
    assert ids(model.add(corpus_of({"new": "quasar pulsar"}))[0].search("pulsar")) == ["new"]


@pytest.mark.parametrize("normalize", [True, False])
@pytest.mark.parametrize("weights", [LogEntropy(), TfIdf()])
def test_a_copy_of_a_document_is_folded_onto_it(weights, normalize):
    model = model_of(TEXTS, rank=6, weights=weights, normalize=normalize)
    larger, _ = model.add(corpus_of({"copy": TEXTS["soup-2"]}))
    original = model.document_vectors[model.document_number("soup-2")]
    np.testing.assert_allclose(larger.document_vectors[-1], original, atol=1e-4)


def test_after_any_changes_bm25_equals_that_of_a_rebuild(model):
    changed = {"soup-1": "anchor " * 300 + "novelty", "new": "novelty disk", "empty": "", "disk-0": TEXTS["disk-0"]}
    updated, changes = model.add(corpus_of(changed))
    assert changes[:3] == (["new", "empty"], ["soup-1"], ["disk-0"])
    updated = updated.remove(["boat-4", "disk-9"])
    rebuilt = model_of({id: text for id, text in (TEXTS | changed).items() if id not in ("boat-4", "disk-9")})
    assert updated.documents == rebuilt.documents
    assert sorted(updated.terms) == sorted(rebuilt.terms)
    for term in rebuilt.terms:
        assert bm25(updated, term) == pytest.approx(bm25(rebuilt, term), rel=1e-5)
    assert updated.similar("soup-1")[0].id.startswith("boat")


def test_a_removed_document_leaves_no_trace(tmp_path):
    model_of(TEXTS | {"private": "disk classified"}).save(tmp_path)
    smaller = LsaModel.update(tmp_path, lambda model: model.remove(["private"]))
    assert all("private" not in ids(smaller.search("disk classified", mode=mode, top=99)) for mode in MODES)
    assert not any(b"classifi" in data or b"private" in data for data in contents(tmp_path).values())


def test_wrong_changes_are_refused(model, tmp_path):
    with pytest.raises(InputError, match="no document 'nope'"):
        model.remove(["disk-0", "nope"])
    with pytest.raises(InputError, match="every document"):
        model.remove(TEXTS)
    with pytest.raises(InputError, match="needs an id"):
        model.add(Corpus.of([Slab[str]("disk", id="named"), Slab[str]("disk")]))
    (tmp_path / "rows.jsonl").write_text('{"id": "good", "text": "disk"}\n{broken')
    with pytest.raises(StageError, match=r"rows\.jsonl:2"):
        model.add(read(tmp_path))
    assert model.add(read(tmp_path), on_error="skip")[1].added == ["good"]


@pytest.mark.parametrize("workers", [1, 4])
def test_terms_dropped_as_too_common_stay_out(workers):
    with Local(workers) as backend:
        texts = ["acme fox", "acme hen", "acme fox owl", "acme hen", "acme"]
        model = model_of(texts, dictionary=BuildDictionary(max_share=0.5, min_documents=2), backend=backend)
    assert model.ignored_terms == ["acm"]
    larger, _ = model.add(corpus_of({"new": "acme fox elk"}))
    assert (larger.search("acme"), larger.search("elk")[0].id) == ([], "new")
    assert model.add(corpus_of({"new": "acme"}))[0].documents[-1] == "new"


def test_a_rebuild_is_due_after_a_fifth_has_changed(model):
    fifth, _ = model.add(corpus_of({f"new-{number}": "disk" for number in range(12)}))
    assert not fifth.rebuild_due
    assert fifth.add(corpus_of(TEXTS))[0] is fifth
    assert fifth.remove(["disk-0"]).rebuild_due


def test_a_file_is_known_by_its_path_and_follows_a_move(tmp_path):
    (inner := tmp_path / "docs" / "inner").mkdir(parents=True)
    (inner / "a.txt").write_text("red fox")
    (inner / "b.txt").write_text("red hen")
    model = model_of_files(tmp_path / "docs")
    (inner / "a.txt").write_text("grey foxes")
    model, changes = model.add(read(inner / "a.txt"))
    assert (changes.replaced, model.documents) == (["inner/a.txt"], ["inner/a.txt", "inner/b.txt"])
    model, changes = model.add(read((tmp_path / "docs").rename(tmp_path / "moved")))
    assert (len(changes.unchanged), model.changed_documents) == (2, 1)
    assert marked(model.search("fox", passages=True)[0]) == ["foxes"]


def folder_of(folder, **texts):
    folder.mkdir(exist_ok=True)
    for name, text in texts.items():
        (folder / f"{name}.txt").write_text(text)
    return folder


@pytest.mark.parametrize("first_is_gone", [False, True])
def test_a_file_does_not_replace_its_namesake_from_another_folder(tmp_path, first_is_gone):
    model = model_of_files(folder_of(tmp_path / "a", notes="red fox", other="red hen"))
    if first_is_gone:
        shutil.rmtree(tmp_path / "a")
    both, changes = model.add(read(second := folder_of(tmp_path / "b", notes="grey owl")))
    assert changes[:2] == ([own := str(second / "notes.txt")], [])
    assert (ids(both.search("fox", mode="bm25")), ids(both.search("owl", mode="bm25"))) == (["notes.txt"], [own])
    assert both.add(read(folder_of(second, notes="grey elk")))[1][:2] == ([], [own])
    assert model.add(read(second), replace=True)[1][:2] == ([], ["notes.txt"])


def test_a_changed_file_moves_with_its_folder_but_not_with_a_copy(tmp_path):
    model = model_of_files(folder_of(tmp_path / "a", notes="red fox", other="red hen"))
    second = folder_of(tmp_path / "b", notes="grey owl", other="red hen")
    both, changes = model.add(read(second))
    assert changes[:3] == ([str(second / "notes.txt")], [], ["other.txt"])
    assert both.locations[:2] == model.locations
    shutil.rmtree(tmp_path / "a")
    assert model.add(read(second))[1][:3] == ([], ["notes.txt"], ["other.txt"])


def test_a_row_replaces_by_its_own_id_and_not_by_its_number(tmp_path):
    for name, word in ("a", "fox"), ("b", "owl"):
        rows = [{"id": 1, "text": f"red {word}"}, {"text": f"grey {word} hen"}]
        (folder_of(tmp_path / name) / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    both, changes = model_of_files(tmp_path / "a").add(read(tmp_path / "b"))
    assert changes[:2] == ([f"{tmp_path}/b/rows.jsonl:2"], ["1"])
    assert both.add(read(tmp_path / "b"))[0] is both


def test_documents_without_words_can_be_added_alone(model):
    larger, changes = model.add(corpus_of({"blank": "", "soup-1": "the ?"}))
    assert changes[:2] == (["blank"], ["soup-1"])
    assert "soup-1" not in ids(larger.search(TEXTS["soup-1"], top=99))


def test_searches_see_a_whole_model_and_no_add_is_lost(model, tmp_path):
    model.save(tmp_path)

    def add(number):
        LsaModel.update(tmp_path, lambda old: old.add(corpus_of({f"new-{number}": "novelty disk"}))[0])

    with ThreadPoolExecutor(3) as threads:
        adding = [threads.submit(add, number) for number in range(6)]
        while not all(task.done() for task in adding):
            seen = LsaModel.load(tmp_path)
            assert len(seen.search("novelty", mode="bm25")) == len(seen.documents) - len(TEXTS)
        for task in adding:
            task.result()
    assert len(LsaModel.load(tmp_path).documents) == len(TEXTS) + 6


@pytest.mark.parametrize(("steps", "step", "added"), [(5, "replace", 0), (17, "replace", 0), (1, "unlink", 1)])
def test_a_killed_add_leaves_a_whole_model(model, tmp_path, steps, step, added):
    model.save(folder := tmp_path / "model")
    files = len(contents(folder))
    (rows := tmp_path / "rows.jsonl").write_text(json.dumps({"id": "new", "text": "novelty disk"}))
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_A_STEP, str(steps), step, "lsa", "add", folder, rows])
    assert killed.returncode == -signal.SIGKILL
    assert len(LsaModel.load(folder).search("novelty", mode="bm25")) == added
    LsaModel.update(folder, lambda old: old.remove(["disk-0"]))
    assert len(contents(folder)) == files
