"""PRIMME's eigensolver through the C interface that its Python extension exports.

The extension's own wrapper cannot split the vectors among workers, and keeps its state in globals.
"""

import ctypes
import os
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from ctypes import CFUNCTYPE, POINTER, byref, c_char_p, c_double, c_int, c_int64, c_void_p
from functools import cache
from importlib.util import find_spec
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from slabwork.errors import ModelError
from slabwork.extras import require
from slabwork.stages.lsa.blocks import Floats

R = TypeVar("R")

_INT, _LONG, _DOUBLE = POINTER(c_int), POINTER(c_int64), POINTER(c_double)
_OPERATOR = CFUNCTYPE(None, c_void_p, _LONG, c_void_p, _LONG, _INT, c_void_p, _INT)
_SUM = CFUNCTYPE(None, c_void_p, c_void_p, _INT, c_void_p, _INT)
_TEST = CFUNCTYPE(None, _DOUBLE, c_void_p, _DOUBLE, _INT, c_void_p, _INT)

Operator = Callable[[Floats, Floats], None]
"""Reads the vectors of its first argument, and writes those of its second. Each row is one vector."""


class Solution(NamedTuple):
    values: Floats
    vectors: Floats
    residuals: Floats


@cache
def library() -> Any:
    # OpenBLAS reads this as it loads. Its idle threads would otherwise spin on the cores that the products need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")
    require("primme", ModelError)
    spec = find_spec("primme")
    assert spec
    loaded = ctypes.CDLL(spec.origin)
    loaded.primme_params_create.restype = c_void_p
    return loaded


class Primme:
    """One solve for the largest pairs, on vectors of which this worker has `rows` elements."""

    def __init__(self, rows: int, dtype: DTypeLike, settings: Mapping[str, int]) -> None:
        self._library, self._rows, self._dtype = library(), rows, np.dtype(dtype)
        self._parameters = c_void_p(self._library.primme_params_create())
        self._callbacks: list[object] = []  # C does not keep them alive.
        self._errors: list[BaseException] = []
        self._set(
            **settings, correction_precondition=0, nLocal=rows, printLevel=0, target=self._constant("primme_largest")
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._callbacks.clear()  # They refer to large arrays, and to this object.
        self._library.primme_params_destroy(self._parameters)

    @property
    def found(self) -> int:
        return int(self._get("initSize", c_int64()).value)

    def shifts(self, count: int) -> list[float]:
        """For the preconditioner: the eigenvalue that each of its vectors is near."""
        return list(self._get("ShiftsForPreconditioner", _DOUBLE())[:count])

    def multiply_by(self, operator: Operator) -> None:
        self._hook_operator("matrixMatvec", operator)

    def precondition_by(self, operator: Operator) -> None:
        self._hook_operator("applyPreconditioner", operator)
        self._set(correction_precondition=1)

    def sum_by(self, add_up: Callable[[Floats], None]) -> None:
        def call(given: int, result: int, count: Any) -> None:
            total = self._array(result, count[0])
            total[:] = self._array(given, count[0])
            add_up(total)

        self._hook("globalSumReal", _SUM, call)

    def accept_by(self, converged: Callable[[float, float], bool]) -> None:
        """It is given an eigenvalue and the length of its residual."""

        def call(value: Any, _: int, residual: Any, verdict: Any) -> None:
            verdict[0] = converged(value[0], residual[0])

        self._hook("convTestFun", _TEST, call)

    def solve(self, wanted: int, known: Floats, start: Floats) -> Solution | None:
        """Looks beside the `known` vectors, from those of `start`. Gives nothing if it does not converge."""
        locked, start = known.shape[1], start[:, :wanted]
        values, residuals = np.zeros((2, wanted), self._dtype)
        vectors = np.zeros((self._rows, locked + wanted), self._dtype, order="F")
        vectors[:, :locked], vectors[:, locked : locked + start.shape[1]] = known, start
        self._set(numEvals=wanted, numOrthoConst=locked, initSize=start.shape[1])
        self._library.primme_set_method(self._constant("PRIMME_GD"), self._parameters)
        run = self._library.sprimme if self._dtype == np.float32 else self._library.dprimme
        addresses = [c_void_p(array.ctypes.data) for array in (values, vectors, residuals)]
        status = self._away_from_signals(lambda: run(*addresses, self._parameters))
        if self._errors:
            raise self._errors[0]
        return Solution(values, vectors[:, locked:], residuals) if not status and self.found >= wanted else None

    def _away_from_signals(self, function: Callable[[], R]) -> R:
        """Ctrl-C would be raised on entering a callback, where ctypes only prints it and carries on."""
        if threading.current_thread() is not threading.main_thread():
            return function()
        with ThreadPoolExecutor(1, "slabwork solver") as thread:
            try:
                return thread.submit(copy_context().run, function).result()
            except BaseException as error:
                self._errors.append(error)
                raise

    def _hook_operator(self, name: str, operator: Operator) -> None:
        def vectors(address: int, stride: int, count: int) -> Floats:
            return self._array(address, stride * count).reshape(count, stride)[:, : self._rows]

        def call(given: int, given_stride: Any, result: int, result_stride: Any, count: Any) -> None:
            if count[0]:
                operator(vectors(given, given_stride[0], count[0]), vectors(result, result_stride[0], count[0]))

        self._hook(name, _OPERATOR, call)

    def _hook(self, name: str, prototype: Any, function: Callable[..., None]) -> None:
        def guarded(*arguments: Any) -> None:
            try:
                if not self._errors:
                    function(*arguments[:-2])
            except BaseException as error:
                self._errors.append(error)
            arguments[-1][0] = bool(self._errors)

        self._callbacks.append(callback := prototype(guarded))
        self._library.primme_set_member(self._parameters, self._label(name), callback)

    def _array(self, address: int, size: int) -> Floats:
        memory: Any = (ctypes.c_char * (size * self._dtype.itemsize)).from_address(address or 0)
        array: Floats = np.frombuffer(memory, self._dtype)
        return array

    def _set(self, **settings: int) -> None:
        for name, value in settings.items():
            _check(self._library.primme_set_member(self._parameters, self._label(name), byref(c_int64(value))), name)

    def _get(self, name: str, value: Any) -> Any:
        _check(self._library.primme_get_member(self._parameters, self._label(name), byref(value)), name)
        return value

    def _label(self, name: str) -> c_int:
        label = c_int(0)
        _check(self._library.primme_member_info(byref(label), byref(c_char_p(name.encode())), None, None), name)
        return label

    def _constant(self, name: str) -> int:
        value = c_int()
        _check(self._library.primme_constant_info(name.encode(), byref(value)), name)
        return value.value


def _check(status: int, name: str) -> None:
    if status:
        raise ModelError(f"This build of PRIMME refuses the setting {name}. Use the solver `arpack`.")
