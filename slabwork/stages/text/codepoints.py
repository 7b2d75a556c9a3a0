"""A batch's text as one array, for kernels."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from slabwork.slabs.columns import Rows, bounds_of

Points: TypeAlias = NDArray[np.uint32]


class CodePoints(NamedTuple):
    """Get it with `batch.derive(code_points)`, so that stages share it."""

    points: Points
    bounds: Rows
    """Where each document starts, and where the last one ends."""


def code_points(texts: Sequence[str]) -> CodePoints:
    points = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
    return CodePoints(points, bounds_of(list(map(len, texts))))


def text_of(points: Points) -> str:
    return str(points.data, "utf-32-le", "surrogatepass")
