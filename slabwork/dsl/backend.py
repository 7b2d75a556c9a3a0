"""Where work runs. A backend decides that, and never what is computed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeVar, overload, runtime_checkable

from numpy.typing import NDArray

T = TypeVar("T")
U = TypeVar("U")
R = TypeVar("R")
T_co = TypeVar("T_co", covariant=True)


class Held(Protocol[T_co]):
    """One value on each worker. The values go when this handle does, or when the backend closes."""

    @property
    def backend(self) -> "Backend": ...

    def _value_type(self) -> T_co:
        """Only type checkers use this."""
        ...


class Backend(Protocol):
    """A fixed number of workers, driven from one program.

    Functions, items and results may be pickled on their way, so a function must not rely on changing what it
    closes over. An error on a worker is raised in the caller, and stops the other workers' tasks.
    """

    @property
    def workers(self) -> int: ...

    def stream(self, function: Callable[[T], R], items: Iterable[T], *, on_demand: bool = False) -> Iterator[R]:
        """`function` of each item, in order, with only a few items under way at a time."""
        ...

    def consume(self, function: Callable[[Iterator[T]], R], items: Iterable[T], *, on_demand: bool = False) -> Held[R]:
        """Deals the items out a few at a time. Each worker calls `function` once, on its share.

        They go to the workers in turn or, `on_demand`, each to whichever is idle. A share keeps their order.
        """
        ...

    def scatter(self, values: Sequence[T]) -> Held[T]:
        """Gives each worker its own value."""
        ...

    @overload
    def map(self, function: Callable[[T], R], held: Held[T], /) -> Held[R]: ...
    @overload
    def map(self, function: Callable[[T, U], R], held: Held[T], other: Held[U], /) -> Held[R]: ...

    def exchange(self, held: Held[Sequence[T]]) -> Held[list[T]]:
        """All to all: item `j` of worker `i` becomes item `i` of worker `j`."""
        ...

    def reduce(self, function: Callable[[T], R], combine: Callable[[R, R], R], held: Held[T]) -> R:
        """Maps, and combines the results in worker order. `combine` is associative, and may reuse its arguments."""
        ...

    def collect(self, function: Callable[[T], R], held: Held[T]) -> list[R]:
        """Maps, and brings the results back in worker order."""
        ...

    def close(self) -> None:
        """Ends the workers, with their values and their stages' resources."""
        ...


class Peers(Protocol):
    """Sums among workers that are all running one function. Every worker must make the same calls.

    Arrays are C-ordered, and changed in place. Worker `i` owns the rows from `bounds[i]` up to `bounds[i + 1]`.
    """

    @property
    def number(self) -> int: ...

    def sum(self, values: NDArray[Any]) -> None:
        """Leaves the sum of everyone's values with everyone."""
        ...

    def share_rows(self, whole: NDArray[Any], bounds: Sequence[int]) -> None:
        """Fills in the other workers' rows from theirs."""
        ...

    def sum_rows(self, whole: NDArray[Any], bounds: Sequence[int]) -> NDArray[Any]:
        """This worker's rows of the sum of everyone's arrays. The next call may overwrite them."""
        ...


@runtime_checkable
class Cooperative(Protocol):
    """A backend whose workers can talk while they run, so that a solver can run on them."""

    def together(self, function: Callable[[T, Peers], R], held: Held[T]) -> list[R]:
        """As `collect`. The others would wait for ever for a worker that has failed, so an error ends them all."""
        ...
