# ruff: noqa: F811 (the fixture is imported)
import time
from typing import get_args

import pytest
from backend_fixture import backend  # noqa: F401
from hypothesis import given
from hypothesis import strategies as st

from slabwork import Corpus, Slab, annotator, each
from slabwork.backends import Local, Partitioning, partitioned, partitioning
from slabwork.dsl import source


def sized(sizes, backend, by):
    return partitioned(
        Corpus.of([Slab[str]("x" * size, id=str(n)) for n, size in enumerate(sizes)], backend=backend), by
    )


def shares(documents):
    held = documents.content.fold(lambda batches: [place for _, places in batches for place in places])
    return held.backend.collect(list, held)


def test_documents_go_round_robin():
    assert shares(sized([9000, 1, 1, 9000, 1], Local(3), "documents")) == [[0, 3], [1, 4], [2]]


@pytest.mark.parametrize("by", ["bytes", "bytes-everywhere"])
def test_the_largest_goes_into_the_lightest_bucket(by):
    assert shares(sized([20_000, 70_000, 30_000, 50_000, 10_000], Local(2), by)) == [[0, 1], [2, 3, 4]]


@pytest.mark.parametrize(("by", "readings"), [("bytes", 1), ("bytes-everywhere", 4)])
def test_how_often_each_size_is_read(by, readings, monkeypatch):
    calls = []
    monkeypatch.setattr(source.InMemory, "size", lambda _, slab: calls.append(slab.id) or 1)
    shares(sized([1] * 5, Local(3), by))
    assert calls.count("0") == readings


@given(st.lists(st.integers(0, 3000), max_size=30), st.integers(1, 4), st.sampled_from(get_args(Partitioning)))
def test_every_document_comes_once_and_in_order_however_many_rounds(sizes, workers, by):
    with pytest.MonkeyPatch.context() as patch, Local(workers) as backend:
        for module in (source, partitioning):
            patch.setattr(module, "PARCEL_BYTES", 1500)
        patch.setattr(partitioning, "_PLANNED_BYTES", 12_000)
        patch.setattr(partitioning, "_SMALL_PARCEL_BYTES", 100)
        documents = sized(sizes, backend, by)
        assert [slab.id for slab in documents.content] == list(map(str, range(len(sizes))))
        dealt = shares(documents)
        assert all(own == sorted(own) for own in dealt)
        assert sorted(place for own in dealt for place in own) == list(range(len(sizes)))


@pytest.mark.parametrize("streamed", [True, False])
def test_on_demand_one_worker_takes_all_the_cheap_documents_while_the_other_is_busy(backend, streamed, tmp_path):
    @annotator
    def skewed(slab: Slab[str]) -> Slab[str]:
        """The first document costs as much as all the others together, though its size is the same."""
        deadline = time.monotonic() + 60
        while slab.id == "0" and len(list(tmp_path.iterdir())) < 19:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        (tmp_path / slab.id).touch()
        return slab

    documents = each(skewed)(sized([10] * 20, backend, "on-demand"))
    if streamed:
        assert [int(slab.id) for slab in documents.content] == list(range(20))
    else:
        assert sorted(shares(documents)) == [[0], list(range(1, 20))]


def test_an_unknown_partitioning_is_refused():
    with pytest.raises(ValueError, match="one of runs, documents"):
        sized([], None, "size")
