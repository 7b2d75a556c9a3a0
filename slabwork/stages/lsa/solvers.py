"""The largest eigenpairs of `AᵀA`, by PRIMME, by ARPACK, or densely."""

import os
from collections.abc import Callable
from functools import partial
from operator import iadd
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh
from threadpoolctl import threadpool_limits

from slabwork import progress
from slabwork.dsl import Held
from slabwork.errors import ModelError
from slabwork.kernels import native
from slabwork.stages.lsa.annotations import Solver
from slabwork.stages.lsa.blocks import Block, Floats
from slabwork.stages.lsa.gram import WIDTH, Gram

RESIDUAL = 1e-3
"""The residual at which a pair has converged, relative to its eigenvalue. The value's error is about its square."""
NEGLIGIBLE = 1e-10
"""The share of the largest eigenvalue below which one is rounding error."""

_SINGLE_PRECISION_RANGE = 1e-3  # An eigenvalue below this share of the largest needs double precision.
_FEW_ROWS = 5000  # Below this, a second BLAS thread costs more than it gives.
_MANY_COPIES = WIDTH // 4  # PRIMME finds about as many copies of an eigenvalue as its block has vectors.
_SLACK = 4
_DEGREE = 3
_DAMPED_SHARE = 0.85
_ACTIVITY = "Solving the SVD"

Pairs = tuple[Floats, Floats]
Solve = Callable[[Held[Block], int, Pairs], Pairs]
"""Finds as many of the largest pairs as are wanted, beside those that are known, and in their precision."""


def largest_pairs(blocks: Held[Block], size: int, rank: int, solver: Solver) -> Pairs:
    """At most `rank` eigenvalues, falling, and their vectors as columns. `size` is the number of columns of `A`."""
    progress.report(_ACTIVITY, 0, rank)
    if solver == "dense":
        values, vectors = np.linalg.eigh(blocks.backend.reduce(_dense_gram, iadd, blocks))
    else:
        solve = partial(_with_every_copy, *((_primme(), _MANY_COPIES) if solver == "primme" else (_arpack, 1)))
        with threadpool_limits(1 if size < _FEW_ROWS else None, "blas"):
            values, vectors = solve(blocks, size, rank, np.float32)
            if len(values) < rank or not values.min() > _SINGLE_PRECISION_RANGE * values.max():
                values, vectors = solve(blocks, size, rank, np.float64)
        if len(values) < rank or not np.isfinite(values).all():
            raise ModelError(f"{solver} found {len(values)} of {rank} singular values. Try a lower rank.")
    order = np.argsort(-values, kind="stable")[:rank]
    order = order[values[order] > NEGLIGIBLE * values.max()]
    in_order = np.array_equal(order, np.arange(len(order)))  # Then the vectors need no copy.
    kept = vectors[:, : len(order)] if in_order else vectors[:, order]
    return values[order].astype(np.float64), kept.astype(np.float32, copy=False)


def _with_every_copy(solve: Solve, copies: int, blocks: Held[Block], size: int, rank: int, dtype: DTypeLike) -> Pairs:
    """A Krylov method that found `copies` equal eigenvalues may have missed more, so it looks again beside them."""
    values, vectors = solve(blocks, rank, (np.empty(0, dtype), np.empty((size, 0), dtype)))
    ordered = np.sort(values)
    if len(values) < rank or not (ordered[copies - 1 :] <= ordered[: max(rank - copies + 1, 0)] * (1 + 1e-4)).any():
        return values, vectors
    wanted = copies
    while True:
        found, more = solve(blocks, wanted, (values, vectors))
        least = np.sort(values)[-rank] * (1 + 1e-4) + 20 * np.spacing(values.max())
        if not (missed := found > least).any():
            return values, vectors
        wanted = min(rank, 4 * int(missed.sum()))
        values, vectors = np.concatenate([values, found[missed]]), np.hstack([vectors, more[:, missed]])


def _dense_gram(block: Block) -> Floats:
    matrix = block.matrix.astype(np.float64)
    gram: Floats = (matrix.T @ matrix).toarray()
    return gram


def _operator(gram: Gram, function: Callable[[Floats], Floats]) -> Any:
    return LinearOperator((gram.size, gram.size), function, matmat=function, dtype=gram.dtype)


def _primme() -> Solve:
    # OpenBLAS reads this as it loads. Its idle threads would otherwise spin on the cores that the products need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")
    import primme

    def solve(blocks: Held[Block], rank: int, known: Pairs) -> Pairs:
        size, dtype = len(known[1]), known[1].dtype
        gram = Gram(blocks, size, WIDTH, dtype)
        given, estimate = gram.scratch(), gram.scratch()
        noise, largest, ceiling = 20 * gram.epsilon, float(known[0].max(initial=0)), np.inf
        interruptions: list[BaseException] = []

        def multiply(vectors: Floats) -> Floats:
            return gram.times(given)[:, : vectors.shape[1]]

        def precondition(residuals: Floats) -> Floats:
            """Roughly `(shift - AᵀA)⁻¹ residuals`, by a Chebyshev polynomial.

            Each step of PRIMME then gains what several would, and its dense work costs more than our products.
            """
            shifts = np.ones(WIDTH, gram.dtype)
            count = residuals.shape[1]
            shifts[:count] = np.maximum(primme.get_eigsh_param("ShiftsForPreconditioner")[:count], noise * largest)
            roots = _DAMPED_SHARE * (1 + np.cos(np.pi * (np.arange(_DEGREE + 1) + 0.5) / (_DEGREE + 1))) / 2
            steps = (1 / (1 - roots)).astype(gram.dtype)
            np.multiply(given, steps[0], out=estimate)
            for step in steps[1:]:
                native(_improve)(estimate, gram.times(estimate), given, 1 / np.maximum(shifts, 1e-30), step)
            return estimate[:, :count]

        def in_blocks(function: Callable[[Floats], Floats]) -> Callable[[Floats], Floats]:
            def apply(vectors: Floats) -> Floats:
                vectors = vectors.reshape(size, -1)
                result = np.empty(vectors.shape, gram.dtype, order="F")
                try:
                    for first in range(0, vectors.shape[1], WIDTH):
                        part = vectors[:, first : first + WIDTH]
                        native(_transpose)(np.ascontiguousarray(part.T), given)
                        _copy_columns(function(part), result[:, first : first + WIDTH])
                    progress.report(_ACTIVITY, primme.get_eigsh_param("initSize"), rank)
                except BaseException as error:
                    interruptions.append(error)
                    raise
                return result

            return apply

        def converged(value: float, _: object, residual: float) -> bool:
            nonlocal largest
            largest = max(largest, value)
            return bool(residual <= max(RESIDUAL * min(value, ceiling), noise * largest))

        options: dict[str, object] = {}
        if dtype == np.float32:  # Over a wider range, the polynomial would drown the small pairs in the large.
            options["OPinv"] = _operator(gram, in_blocks(precondition))
        if len(known[0]):  # PRIMME's own start is the same each time, and holds nothing of the copies that it missed.
            start = np.random.default_rng(len(known[0])).standard_normal((size, WIDTH)).astype(dtype)
            options |= {"lock": known[1], "v0": start}
        # PRIMME also accepts any residual that is no more than an accepted one, however much larger that pair is.
        # Where that has let a small pair through, the second try holds every pair to the smallest one's tolerance.
        for _ in range(2):
            try:
                values, vectors, statistics = primme.eigsh(
                    _operator(gram, in_blocks(multiply)), rank, which="LA", method="PRIMME_GD", maxBlockSize=WIDTH,
                    ncv=160, minRestartSize=64, convtest=converged, maxiter=200 + 10 * rank,
                    raise_for_unconverged=False, return_stats=True, **options,
                )  # fmt: skip
            except primme.PrimmeError:
                if interruptions:
                    raise interruptions[0] from None
                break
            if (statistics["rnorms"] <= _SLACK * np.maximum(RESIDUAL * values, noise * largest)).all():
                return values, vectors
            ceiling = float(values.min())
        return np.empty(0), np.empty((size, 0))

    return solve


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
    values, vectors = known
    gram = Gram(blocks, len(vectors), 1, vectors.dtype)
    given = gram.scratch()

    def multiply(vector: Floats) -> Floats:
        """By the operator less the known pairs."""
        given[:, 0] = vector.ravel()
        progress.report(_ACTIVITY)
        product: Floats = gram.times(given)[:, 0] - vectors @ (values * (given[:, 0] @ vectors))
        return product

    start = np.random.default_rng(len(values)).standard_normal(gram.size).astype(gram.dtype)
    try:
        return eigsh(_operator(gram, multiply), rank, which="LA", tol=RESIDUAL, v0=start)
    except ArpackError:
        return np.empty(0), np.empty((gram.size, 0))
