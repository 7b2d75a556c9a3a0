import csv
import io
from dataclasses import replace

import numpy as np
import pytest
from backend_fixture import backend  # noqa: F401
from lsa_helpers import ids, model_of, model_of_matrix

from slabwork.backends import Local
from slabwork.stages.lsa import graph, graph_csv, graph_graphml, nearest_neighbours, pairs_above
from slabwork.stages.lsa.space import unit, vector_lengths


def with_vectors(vectors):
    vectors = np.array(vectors, np.float32)
    model = model_of_matrix(np.eye(len(vectors), vectors.shape[1]))
    return replace(model, document_vectors=vectors, vector_lengths=vector_lengths(vectors))


@pytest.fixture(scope="module")
def large():
    """More than two tiles, with documents that have no vector."""
    vectors = np.random.default_rng(0).normal(size=(2 * graph.TILE + 77, 8))
    vectors[[3, 600]] = 0
    cosines = unit(vectors) @ unit(vectors).T
    cosines[[3, 600]] = cosines[:, [3, 600]] = -9
    np.fill_diagonal(cosines, -9)
    return with_vectors(vectors), cosines


@pytest.mark.parametrize("workers", [1, 2, 3, 4])
@pytest.mark.parametrize("tile", [1, 2, 512])
def test_the_nearest_are_by_signed_cosine_however_they_are_sharded(monkeypatch, workers, tile):
    vectors = [(-1, 0), (0.6, 0.8), (0.8, 0.6), (0, 1)]
    assert ids(with_vectors(vectors).nearest((1, 0), top=2)) == ["2", "1"]
    monkeypatch.setattr(graph, "TILE", tile)
    with Local(workers) as threads:
        edges = nearest_neighbours(with_vectors([*vectors, (1, 0)]), 2, backend=threads)
        tied = nearest_neighbours(with_vectors([(1, 0)] * 6), 2, backend=threads)
    assert edges.targets[edges.sources == 4].tolist() == [2, 1]
    assert tied.targets.tolist() == [1, 2, 0, 2] + [0, 1] * 4


def test_nearest_neighbours_equal_brute_force(large, backend):  # noqa: F811
    model, cosines = large
    sources, targets, scores = nearest_neighbours(model, 5, backend=backend)
    placed = np.setdiff1d(np.arange(len(cosines)), [3, 600])
    assert sources.tolist() == placed.repeat(5).tolist()
    np.testing.assert_allclose(scores, -np.sort(-cosines[placed])[:, :5].ravel(), atol=1e-5)
    np.testing.assert_allclose(scores, cosines[sources, targets], atol=1e-5)


def test_pairs_above_a_threshold_equal_brute_force(large, backend):  # noqa: F811
    model, cosines = large
    sources, targets, scores = map(np.concatenate, zip(*pairs_above(model, 0.9, backend=backend), strict=True))
    assert np.column_stack([sources, targets]).tolist() == np.argwhere(np.triu(cosines >= 0.9)).tolist()
    np.testing.assert_allclose(scores, cosines[sources, targets], atol=1e-5)


def test_small_graphs():
    assert len(nearest_neighbours(model_of(["red fox"])).scores) == 0
    assert len(nearest_neighbours(model_of(["red fox", "red hen", "owl"]), 10).scores) == 6
    (copies,) = pairs_above(model_of(["red fox den", "red hen", "red fox den"]), 1, backend=Local(1))
    assert (copies.sources.tolist(), copies.targets.tolist()) == ([0], [2])


def test_awkward_ids_stay_text_in_both_formats():
    networkx = pytest.importorskip("networkx")
    names = ['a,"b"\n<c>&', "=1+1", "-7", "bell\x07"]
    model = model_of(dict(zip(names, ["red fox", "red hen", "owl hen", "owl"], strict=True)))
    edges = [nearest_neighbours(model, 1)]
    rows = list(csv.DictReader(io.StringIO("".join(graph_csv(model, edges)), newline="")))
    assert [row["source"] for row in rows] == [names[0], "'=1+1", "-7", "bell\x07"]
    parsed = networkx.parse_graphml("".join(graph_graphml(model, edges, directed=True)))
    assert list(parsed) == [*names[:3], "bell\\x07"]
    assert parsed[names[0]]["=1+1"]["weight"] == float(rows[0]["score"]) > 0
