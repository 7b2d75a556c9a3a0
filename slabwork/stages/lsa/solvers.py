"""The largest eigenpairs of `AᵀA`, by PRIMME, by ARPACK, or densely."""

import os
from collections.abc import Callable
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
_DEGREE = 3
_DAMPED_SHARE = 0.85
_ACTIVITY = "Solving the SVD"

Pairs = tuple[Floats, Floats]


def largest_pairs(blocks: Held[Block], size: int, rank: int, solver: Solver) -> Pairs:
    """At most `rank` eigenvalues, falling, and their vectors as columns. `size` is the number of columns of `A`."""
    progress.report(_ACTIVITY, 0, rank)
    if solver == "dense":
        values, vectors = np.linalg.eigh(blocks.backend.reduce(_dense_gram, iadd, blocks))
    else:
        solve = _primme() if solver == "primme" else _arpack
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


def _dense_gram(block: Block) -> Floats:
    matrix = block.matrix.astype(np.float64)
    gram: Floats = (matrix.T @ matrix).toarray()
    return gram


def _operator(gram: Gram, function: Callable[[Floats], Floats]) -> Any:
    return LinearOperator((gram.size, gram.size), function, matmat=function, dtype=gram.dtype)


def _primme() -> Callable[[Held[Block], int, int, DTypeLike], Pairs]:
    # OpenBLAS reads this as it loads. Its idle threads would otherwise spin on the cores that the products need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")
    import primme

    def solve(blocks: Held[Block], size: int, rank: int, dtype: DTypeLike) -> Pairs:
        gram = Gram(blocks, size, WIDTH, dtype)
        given, estimate = gram.scratch(), gram.scratch()
        noise, largest = 20 * gram.epsilon, 0.0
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
            return bool(residual <= max(RESIDUAL * value, noise * largest))

        try:
            pairs: Pairs = primme.eigsh(
                _operator(gram, in_blocks(multiply)), rank, which="LA", method="PRIMME_GD", maxBlockSize=WIDTH,
                ncv=160, minRestartSize=64, OPinv=_operator(gram, in_blocks(precondition)), convtest=converged,
                maxiter=200 + 10 * rank, raise_for_unconverged=False,
            )  # fmt: skip
        except primme.PrimmeError:
            if interruptions:
                raise interruptions[0] from None
            return np.empty(0), np.empty((size, 0))
        return pairs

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


def _arpack(blocks: Held[Block], size: int, rank: int, dtype: DTypeLike) -> Pairs:
    gram = Gram(blocks, size, 1, dtype)
    given = gram.scratch()
    random = np.random.default_rng(0)
    values, vectors = np.empty(0, gram.dtype), np.empty((size, 0), gram.dtype)

    def multiply(vector: Floats) -> Floats:
        """By the operator less the pairs that are already found."""
        given[:, 0] = vector.ravel()
        progress.report(_ACTIVITY)
        product: Floats = gram.times(given)[:, 0] - vectors @ (values * (given[:, 0] @ vectors))
        return product

    # Lanczos can miss copies of a repeated eigenvalue, so look again until nothing larger is left.
    wanted = rank
    while True:
        start = random.standard_normal(size).astype(gram.dtype)
        try:
            found, more = eigsh(_operator(gram, multiply), wanted, which="LA", tol=RESIDUAL, v0=start)
        except ArpackError:
            return np.empty(0), np.empty((size, 0))
        least = np.sort(values)[-rank] * (1 + 1e-4) + 20 * gram.epsilon * values.max() if len(values) else -np.inf
        if not (missed := found > least).any():
            return values, vectors
        wanted = min(rank, 4 * int(missed.sum())) if len(values) else 1
        values, vectors = np.concatenate([values, found[missed]]), np.hstack([vectors, more[:, missed]])
