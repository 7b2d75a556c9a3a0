import errno
import json
import os
from pathlib import Path

import numpy as np
import pytest
from lsa_helpers import MODES, contents, ids, model_of, themed
from scipy.sparse import load_npz

from slabwork import ModelError, Slab, annotator
from slabwork.stages.lsa import LsaModel, export, term_pipeline
from slabwork.stages.lsa.storage import MANIFEST
from slabwork.stages.text import Term


@pytest.fixture(scope="module")
def model():
    return model_of(themed() | {"naïve 文\udcff": "zürich 東京 " + "disk " * 300}, rank=5)


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "model")
    return tmp_path / "model"


def test_a_loaded_model_is_the_saved_one(model, saved, tmp_path):
    loaded = LsaModel.load(saved)
    assert (loaded.terms, loaded.documents, loaded.stages) == (model.terms, model.documents, model.stages)
    for mode in MODES:
        assert loaded.search("Zürich disks", mode=mode) == model.search("Zürich disks", mode=mode) != []
    assert not loaded.document_vectors.flags.writeable
    loaded.save(tmp_path / "again")
    assert contents(tmp_path / "again") == contents(saved)
    for file in saved.glob("*.npy"):
        assert np.load(file, allow_pickle=False).dtype.kind in "fiu"


def test_a_model_of_the_first_format_still_opens():
    model = LsaModel.load(Path(__file__).parent / "model-v1")
    assert [ids(model.search("boxes", mode=mode))[0] for mode in MODES] == ["2"] * 3


def test_an_export_holds_the_matrix_and_its_factors(model, tmp_path):
    (tmp_path / "mine.txt").write_text("kept")
    export(model, tmp_path)
    weights = load_npz(tmp_path / "weights.npz").toarray()
    values, terms, documents = (
        np.load(tmp_path / f"{n}.npy") for n in ("singular_values", "term_vectors", "document_vectors")
    )
    assert json.loads((tmp_path / "terms.json").read_text()) == list(model.terms)
    assert json.loads((tmp_path / "documents.json").read_text()) == list(model.documents)
    np.testing.assert_allclose(values, np.linalg.svd(weights, compute_uv=False)[:5], rtol=1e-4)
    np.testing.assert_allclose(weights @ terms, documents, atol=1e-4)
    np.testing.assert_allclose(terms.T @ terms, np.eye(5), atol=1e-4)
    assert len(os.listdir(tmp_path)) == 7


@annotator
def untouched(slab: Slab[str, Term]) -> Slab[str, Term]:
    return slab


def test_a_users_stages_are_asked_for(tmp_path):
    words = term_pipeline() >> untouched
    model_of(["red fox", "red hen"], words=words).save(tmp_path)
    with pytest.raises(ModelError, match="untouched, which has stages that are not built in"):
        LsaModel.load(tmp_path)
    with pytest.raises(ModelError, match="other stages or settings"):
        LsaModel.load(tmp_path, stages=term_pipeline())
    assert LsaModel.load(tmp_path, stages=words).search("hens")[0].id == "1"


@pytest.mark.parametrize("damage", ["missing", "empty", "cut", "flipped"])
def test_damage_to_any_file_is_reported(saved, damage):
    for name, data in contents(saved).items():
        middle = len(data) // 2
        flipped = data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]
        (saved / name).write_bytes({"cut": data[:middle], "flipped": flipped}.get(damage, b""))
        if damage == "missing":
            (saved / name).unlink()
        with pytest.raises(ModelError, match=r"damaged|no model at"):
            LsaModel.load(saved)
        (saved / name).write_bytes(data)


def test_saving_mends_a_damaged_model(model, saved):
    whole = contents(saved)
    for name in whole:
        (saved / name).write_bytes(b"x")
    model.save(saved)
    assert contents(saved) == whole


def test_a_newer_format_is_refused(saved):
    (saved / MANIFEST).write_text(json.dumps({"format_version": 99}))
    with pytest.raises(ModelError, match=r"version 99.*Upgrade"):
        LsaModel.load(saved)


@pytest.mark.parametrize("good_writes", [0, 7, 17])
@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_earlier_model_or_nothing(saved, tmp_path, monkeypatch, good_writes, failure):
    before, other = contents(saved), model_of(["red fox", "red hen"])

    def sync(_):
        if next(writes, None) is None:
            raise failure

    monkeypatch.setattr(os, "fsync", sync)
    for folder in (saved, tmp_path / "new"):
        writes = iter(range(good_writes))
        with pytest.raises(ModelError if isinstance(failure, OSError) else KeyboardInterrupt):
            other.save(folder)
    assert contents(saved) == before
    assert not (tmp_path / "new").exists()


def test_an_open_model_outlives_its_replacement(saved):
    opened = LsaModel.load(saved)
    (saved / "README").write_text("mine")
    model_of(["red fox", "red hen"]).save(saved)
    assert opened.search("soup")[0].id.startswith("soup")
    assert len(LsaModel.load(saved).documents) == 2
    assert (saved / "README").read_text() == "mine"
