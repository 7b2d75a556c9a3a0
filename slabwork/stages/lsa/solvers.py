"""The largest eigenpairs of `AᵀA`, by PRIMME, by ARPACK, or densely."""

import os
from collections import deque
from collections.abc import Callable
from functools import partial
from importlib import import_module
from operator import iadd
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from threadpoolctl import threadpool_limits

from slabwork import progress
from slabwork.dsl import Held
from slabwork.dsl.backend import Cooperative, Peers
from slabwork.errors import ModelError
from slabwork.kernels import native
from slabwork.stages.lsa.annotations import Solver
from slabwork.stages.lsa.blocks import Block, Floats
from slabwork.stages.lsa.gram import WIDTH, Gram, SplitGram, SummedGram, aligned
from slabwork.stages.lsa.memory import release_freed_memory
from slabwork.stages.lsa.primme_api import Primme, library

RESIDUAL = 1e-3
"""The residual at which a pair has converged, relative to its eigenvalue. The value's error is about its square."""
NEGLIGIBLE = 1e-10
"""The share of the largest eigenvalue below which one is rounding error."""

_SINGLE_PRECISION_RANGE = 1e-3  # An eigenvalue below this share of the largest needs double precision.
_FEW_ROWS = 5000  # Below this, a second BLAS thread costs more than it gives.
_MANY_COPIES = WIDTH // 4  # PRIMME finds about as many copies of an eigenvalue as its block has vectors.
_BASIS = {"maxBlockSize": WIDTH, "maxBasisSize": 128, "minRestartSize": 64}
_SLACK = 5  # Locked pairs leave their own error in later residuals, where it hardly moves the values.
_LEAD = 2  # A pair's tolerance is at most this many times that of the smallest pair in its block.
_DEGREE = 3
_DAMPED_SHARE = 0.85
_ACTIVITY = "Solving the SVD"

Pairs = tuple[Floats, Floats]
Solve = Callable[[int, Pairs], Pairs]
"""Finds as many of the largest pairs as are wanted, beside those that are known, and in their precision."""


def largest_pairs(blocks: Held[Block], size: int, rank: int, solver: Solver) -> Pairs:
    """At most `rank` eigenvalues, falling, and their vectors as columns. `size` is the number of columns of `A`."""
    progress.report(_ACTIVITY, 0, rank)
    backend = blocks.backend
    if solver == "dense":
        values, vectors = np.linalg.eigh(backend.reduce(_dense_gram, iadd, blocks))
    elif solver == "arpack":
        import_module("scipy.sparse.linalg")  # Its BLAS must be loaded before its threads can be limited.
        values, vectors = _iterate(partial(_arpack, blocks), 1, size, rank)
    elif isinstance(backend, Cooperative) and size >= backend.workers:
        library()
        with threadpool_limits(1, "blas"):  # Threads share one BLAS, whose setting must come back once.
            shares = backend.together(partial(_own_pairs, backend.workers, rank), blocks)
        values, vectors = shares[0][0], np.concatenate([own for _, own in shares])
    else:
        library()
        values, vectors = _iterate(partial(_primme, partial(SummedGram, blocks, size, WIDTH)), _MANY_COPIES, size, rank)
    if solver != "dense" and (len(values) < rank or not np.isfinite(values).all()):
        raise ModelError(f"{solver} found {len(values)} of {rank} singular values. Try a lower rank.")
    order = np.argsort(-values, kind="stable")[:rank]
    order = order[values[order] > NEGLIGIBLE * values.max()]
    in_order = np.array_equal(order, np.arange(len(order)))  # Then the vectors need no copy.
    kept = vectors[:, : len(order)] if in_order else vectors[:, order]
    return values[order].astype(np.float64), kept.astype(np.float32, copy=False)


def _own_pairs(workers: int, rank: int, block: Block, peers: Peers) -> Pairs:
    """Every worker runs the solver, on its own rows of each vector, and all take the same steps."""
    library()
    bounds = [block.matrix.shape[1] * number // workers for number in range(workers + 1)]
    solve = partial(_primme, partial(SplitGram, block, peers, bounds))
    # As a rule every core has a worker, unless the job says how many threads each may take.
    with threadpool_limits(None if "OMP_NUM_THREADS" in os.environ else 1, "blas"):
        values, vectors = _iterate(solve, _MANY_COPIES, bounds[peers.number + 1] - bounds[peers.number], rank)
    return values, vectors.astype(np.float32, copy=False)


def _iterate(solve: Solve, copies: int, rows: int, rank: int) -> Pairs:
    release_freed_memory()
    with threadpool_limits(1 if rows < _FEW_ROWS else None, "blas"):
        values, vectors = _with_every_copy(solve, copies, rows, rank, np.float32)
        if len(values) < rank or not values.min() > _SINGLE_PRECISION_RANGE * values.max():
            return _with_every_copy(solve, copies, rows, rank, np.float64)
    return values, vectors


def _with_every_copy(solve: Solve, copies: int, rows: int, rank: int, dtype: DTypeLike) -> Pairs:
    """A Krylov method that found `copies` equal eigenvalues may have missed more, so it looks again beside them."""
    values, vectors = solve(rank, (np.empty(0, dtype), np.empty((rows, 0), dtype)))
    ordered = np.sort(values)
    if len(values) < rank or not (ordered[copies - 1 :] <= ordered[: max(rank - copies + 1, 0)] * (1 + 1e-4)).any():
        return values, vectors
    wanted = copies
    while True:
        found, more = solve(wanted, (values, vectors))
        least = np.sort(values)[-rank] * (1 + 1e-4) + 20 * np.spacing(values.max())
        if not (missed := found > least).any():
            return values, vectors
        wanted = min(rank, 4 * int(missed.sum()))
        values, vectors = np.concatenate([values, found[missed]]), np.hstack([vectors, more[:, missed]])


def _dense_gram(block: Block) -> Floats:
    matrix = block.matrix.astype(np.float64)
    gram: Floats = (matrix.T @ matrix).toarray()
    return gram


def _primme(gram_of: Callable[[DTypeLike], Gram], rank: int, known: Pairs) -> Pairs:
    rows, dtype = len(known[1]), known[1].dtype
    gram = gram_of(dtype)
    given, estimate = aligned(rows, WIDTH, dtype), aligned(rows, WIDTH, dtype)
    noise, largest, ceiling = 20 * float(np.finfo(dtype).eps), float(known[0].max(initial=0)), np.inf
    roots = _DAMPED_SHARE * (1 + np.cos(np.pi * (np.arange(_DEGREE + 1) + 0.5) / (_DEGREE + 1))) / 2
    steps = (1 / (1 - roots)).astype(dtype)
    block: deque[float] = deque(maxlen=WIDTH)

    def multiply(_: int) -> Floats:
        return gram.times(given)

    def precondition(count: int) -> Floats:
        """Roughly `(shift - AᵀA)⁻¹ given`, by a Chebyshev polynomial.

        Each step of PRIMME then gains what several would, and its dense work costs more than our products.
        """
        shifts = np.ones(WIDTH, dtype)
        shifts[:count] = np.maximum(primme.shifts(count), noise * largest)
        np.multiply(given, steps[0], out=estimate)
        for step in steps[1:]:
            native(_improve)(estimate, gram.times(estimate), given, 1 / np.maximum(shifts, 1e-30), step)
        return estimate

    def in_blocks(function: Callable[[int], Floats], vectors: Floats, results: Floats) -> None:
        for first in range(0, len(vectors), WIDTH):
            part = vectors[first : first + WIDTH]
            native(_transpose)(np.ascontiguousarray(part), given)
            _copy_columns(function(len(part))[:, : len(part)], results[first : first + WIDTH].T)
        if not gram.number:
            progress.report(_ACTIVITY, min(primme.found, rank), rank)

    def converged(value: float, residual: float) -> bool:
        nonlocal largest
        largest = max(largest, value)
        block.append(value)
        return residual <= max(RESIDUAL * min(value, _LEAD * min(block), ceiling), noise * largest)

    # PRIMME's own start is the same each time, and holds nothing of the copies that it missed.
    random = np.random.default_rng([len(known[0]), gram.number])
    start = random.standard_normal((rows, WIDTH if len(known[0]) else 0)).astype(dtype)
    settings = {"n": gram.size, "numProcs": gram.parts, "procID": gram.number, "maxMatvecs": 200 + 10 * rank}
    # PRIMME also accepts any residual that is no more than an accepted one, however much larger that pair is.
    # `_LEAD` makes that harmless as a rule. Where a small pair still got through, the second try holds every pair to
    # the smallest one's tolerance.
    for _ in range(2):
        with Primme(rows, dtype, settings | _BASIS) as primme:
            primme.multiply_by(partial(in_blocks, multiply))
            primme.accept_by(converged)
            if dtype == np.float32:  # Over a wider range, the polynomial would drown the small pairs in the large.
                primme.precondition_by(partial(in_blocks, precondition))
            if gram.parts > 1:
                primme.sum_by(gram.sum)
            if (solution := primme.solve(rank, known[1], start)) is None:
                break
        if (solution.residuals <= _SLACK * np.maximum(RESIDUAL * solution.values, noise * largest)).all():
            return solution.values, solution.vectors
        ceiling = float(solution.values.min())
        del solution  # Its vectors would double the second try's.
    return np.empty(0), np.empty((rows, 0))


def _copy_columns(source: Floats, target: Floats) -> None:
    for first in range(0, len(source), 512):
        target[first : first + 512] = source[first : first + 512]


def _transpose(source: Floats, target: Floats) -> None:
    for row in range(len(target)):
        for column in range(target.shape[1]):
            target[row, column] = source[column, row] if column < len(source) else 0


def _improve(estimate: Floats, product: Floats, given: Floats, inverse_shifts: Floats, step: float) -> None:
    for row in range(len(estimate)):
        for column in range(estimate.shape[1]):
            shortfall = given[row, column] + product[row, column] * inverse_shifts[column] - estimate[row, column]
            estimate[row, column] += step * shortfall


def _arpack(blocks: Held[Block], rank: int, known: Pairs) -> Pairs:
    from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

    values, vectors = known
    gram = SummedGram(blocks, len(vectors), 1, vectors.dtype)
    given = aligned(gram.size, 1, vectors.dtype)

    def multiply(vector: Floats) -> Floats:
        """By the operator less the known pairs."""
        given[:, 0] = vector.ravel()
        progress.report(_ACTIVITY)
        product: Floats = gram.times(given)[:, 0] - vectors @ (values * (given[:, 0] @ vectors))
        return product

    start = np.random.default_rng(len(values)).standard_normal(gram.size).astype(vectors.dtype)
    operator: Any = LinearOperator((gram.size, gram.size), multiply, dtype=vectors.dtype)
    try:
        return eigsh(operator, rank, which="LA", tol=RESIDUAL, v0=start)
    except ArpackError:
        return np.empty(0), np.empty((gram.size, 0))
