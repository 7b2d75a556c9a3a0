"""Names for the arrays that layers are made of, and the arithmetic of runs laid end to end."""

from collections.abc import Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Points: TypeAlias = NDArray[np.uint32]
Ints: TypeAlias = NDArray[np.int32]
Rows: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]
Array = TypeVar("Array", bound=NDArray[Any])


def frozen(array: Array) -> Array:
    """A read-only view, since slabs share their columns."""
    if array.flags.writeable:
        array = array.view()
        array.setflags(write=False)
    return array


def pick(array: Array, rows: slice | Rows) -> Array:
    """`array[rows]`, in half the time."""
    return array[rows] if isinstance(rows, slice) else array.take(rows)  # type: ignore[return-value]


def bounds_of(lengths: Sequence[int] | NDArray[np.integer[Any]]) -> Rows:
    """Where each run starts when runs of these lengths are laid end to end, and where the last one ends."""
    bounds = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(np.asarray(lengths, np.int64), out=bounds[1:])
    return bounds


def owners(bounds: Rows) -> Rows:
    """For each element, the number of the run that holds it."""
    return np.repeat(np.arange(len(bounds) - 1), bounds[1:] - bounds[:-1])
