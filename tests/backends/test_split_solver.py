"""The solver with its vectors split among workers, on the matrices that are hard for it."""

import numpy as np
import pytest
from engines import started
from scipy import sparse
from scipy.linalg import eigvalsh

from slabwork import progress
from slabwork.backends import Local
from slabwork.stages.lsa.blocks import Block
from slabwork.stages.lsa.solvers import largest_pairs

pytest.importorskip("primme")


@pytest.fixture(scope="module", params=["processes", "mpi"])
def backend(request):
    with started(request.param, 3, request) as running:
        yield running


def plain():
    return sparse.random_array((900, 601), density=0.02, rng=0)


def wide_range():
    return plain() @ sparse.diags_array(np.r_[300, 100, np.ones(599)])


def many_copies():
    return sparse.block_diag([sparse.eye_array(70) * 5, plain() / 4])


def dealt(matrix, backend):
    rows = sparse.csr_array(matrix, dtype=np.float32)
    shares = [np.arange(number, rows.shape[0], backend.workers) for number in range(backend.workers)]
    return backend.scatter([Block(share, rows[share]) for share in shares])


@pytest.mark.parametrize("make", [plain, wide_range, many_copies])
def test_pairs_equal_an_exact_solve_and_the_driver_sends_no_vector(backend, make):
    matrix, rank = make(), 80
    blocks, gram = dealt(matrix, backend), (matrix.T @ matrix).toarray()
    backend.usage()
    values, vectors = largest_pairs(blocks, len(gram), rank, "primme")
    np.testing.assert_allclose(np.sqrt(values), np.sqrt(eigvalsh(gram)[::-1][:rank]), rtol=1e-4)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(rank), atol=1e-3)
    assert (np.linalg.norm(gram @ vectors - vectors * values, axis=0) < 1e-2 * values).all()
    assert backend.usage()[0].bytes_sent < 4 * 32 * len(gram)  # Less than one block of them.


def test_an_interruption_passes_through_the_solver():
    def interrupt(activity, done, total):
        calls.append(activity)
        if len(calls) == 3:
            raise KeyboardInterrupt

    calls = []
    with Local(2) as threads, progress.watching(interrupt), pytest.raises(KeyboardInterrupt):
        largest_pairs(dealt(plain(), threads), 601, 20, "primme")
    assert len(calls) == 3
