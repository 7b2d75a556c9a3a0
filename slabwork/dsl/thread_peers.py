"""How threads that all run one function sum among themselves: each reads the others' arrays in place."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Barrier, BrokenBarrierError
from typing import Any

from numpy.typing import NDArray

from slabwork.dsl.worker import Cancelled, worker


class ThreadPeers:
    """All of one meeting share `barrier` and `shown`. Breaking the barrier cancels them."""

    def __init__(self, number: int, barrier: Barrier, shown: dict[int, NDArray[Any]]) -> None:
        self.number, self._barrier, self._shown = number, barrier, shown
        self._others = [other for other in range(barrier.parties) if other != number]

    def sum(self, values: NDArray[Any]) -> None:
        with self._showing(values):
            total = self._shown[0].copy()
            for other in range(1, self._barrier.parties):  # In one order everywhere, so that all get the same bits.
                total += self._shown[other]
        values[...] = total

    def share_rows(self, whole: NDArray[Any], bounds: Sequence[int]) -> None:
        with self._showing(whole):
            for other in self._others:
                rows = slice(bounds[other], bounds[other + 1])
                whole[rows] = self._shown[other][rows]

    def sum_rows(self, whole: NDArray[Any], bounds: Sequence[int]) -> NDArray[Any]:
        own = whole[rows := slice(bounds[self.number], bounds[self.number + 1])]
        with self._showing(whole):
            for other in self._others:
                own += self._shown[other][rows]
        return own

    @contextmanager
    def _showing(self, array: NDArray[Any]) -> Iterator[None]:
        worker.check_cancelled()
        self._shown[self.number] = array
        try:
            self._barrier.wait()
            yield
            self._barrier.wait()
        except BrokenBarrierError:
            raise Cancelled from None
