"""Finds the spans that stand in one of eight relations to a window.

Spans are ordered by begin, so a relation is a range of rows and a limit on their ends. A binary tree over blocks
of rows holds the lowest and highest end below each node, and lets a search pass over what cannot match.
"""

from functools import cached_property
from typing import Literal, TypeAlias, get_args

import numpy as np

from slabwork.errors import SlabError
from slabwork.kernels import inlined, kernel
from slabwork.slabs.arrays import Ints, Rows, frozen, owners

Relation: TypeAlias = Literal[
    "covered_by", "covering", "overlapping", "colocated", "beginning_with", "ending_with", "preceding", "following"
]
_CODES = {relation: code for code, relation in enumerate(get_args(Relation))}
_COVERED_BY, _COVERING, _OVERLAPPING, _COLOCATED, _BEGINNING_WITH, _ENDING_WITH, _PRECEDING, _FOLLOWING = range(8)
_BLOCK = 16
_BEYOND = 2**31


class SpanIndex:
    """Over the ordered spans of one or more documents."""

    def __init__(self, begins: Ints, ends: Ints, bounds: Rows) -> None:
        self._begins, self._ends, self._bounds = frozen(begins), frozen(ends), frozen(bounds)
        self._tree = _grow_tree(self._ends, self._bounds)

    @cached_property
    def _by_end(self) -> tuple["SpanIndex", Rows]:
        """The spans with their edges swapped, in which to find an end is to find a begin."""
        order = np.lexsort((self._ends, owners(self._bounds)))
        return SpanIndex(self._ends[order], self._begins[order], self._bounds), order

    def query(self, relation: Relation, begin: int, end: int) -> Rows:
        if not 0 <= begin <= end < _BEYOND:
            raise SlabError(f"[{begin}, {end}) is not a window: it needs 0 <= begin <= end < {_BEYOND}.")
        if relation == "ending_with":
            mirror, order = self._by_end
            return order[mirror.query("beginning_with", end, end)]
        return _query(self._begins, self._ends, self._tree, _CODES[relation], begin, end)

    def join(self, relation: Relation, begins: Ints, ends: Ints, bounds: Rows) -> tuple[Rows, Rows]:
        """The rows that match each window in its own document, and the bounds of each window's run of them."""
        if relation not in _CODES:
            raise SlabError(f"There is no relation {relation!r}. Use one of: {', '.join(_CODES)}.")
        if relation == "ending_with":
            mirror, order = self._by_end
            rows, runs = mirror.join("beginning_with", ends, ends, bounds)
            return order[rows], runs
        return _join(
            frozen(begins), self._begins, frozen(ends), self._ends, frozen(bounds), self._bounds, self._tree,
            _CODES[relation],
        )  # fmt: skip


@kernel
def _grow_tree(ends: Ints, bounds: Rows) -> Ints:
    leaves = 1
    while leaves * _BLOCK < bounds[-1]:
        leaves *= 2
    tree = np.zeros((2 * leaves, 2), np.int32)
    for block in range((len(ends) + _BLOCK - 1) // _BLOCK):
        lowest = highest = ends[block * _BLOCK]
        for row in range(block * _BLOCK, min(block * _BLOCK + _BLOCK, len(ends))):
            lowest, highest = min(lowest, ends[row]), max(highest, ends[row])
        tree[leaves + block, 0], tree[leaves + block, 1] = lowest, highest
    for node in range(leaves - 1, 0, -1):
        tree[node, 0] = min(tree[2 * node, 0], tree[2 * node + 1, 0])
        tree[node, 1] = max(tree[2 * node, 1], tree[2 * node + 1, 1])
    return tree


@inlined
def _first_from(begins: Ints, ends: Ints, low: int, high: int, begin: int, end: int) -> int:
    """The first row that is not ordered before the span from `begin` to `end`."""
    while low < high:
        middle = (low + high) // 2
        if int(begins[middle]) < begin or (int(begins[middle]) == begin and int(ends[middle]) < end):
            low = middle + 1
        else:
            high = middle
    return low


@inlined
def _scan(ends: Ints, tree: Ints, low: int, high: int, least: int, most: int, found: Rows, count: int) -> int:
    """Counts the rows of a range whose ends lie from `least` to `most`, and writes those that `found` has room for."""
    leaves = len(tree) // 2
    node, width = leaves + low // _BLOCK, 1
    while low < high and (node * width - leaves) * _BLOCK < high:
        if int(tree[node, 0]) <= most and int(tree[node, 1]) >= least:
            if width > 1:
                node, width = 2 * node, width // 2
                continue
            first = (node - leaves) * _BLOCK
            for row in range(max(low, first), min(high, first + _BLOCK)):
                if least <= int(ends[row]) <= most:
                    if count < len(found):
                        found[count] = row
                    count += 1
        node += 1
        while node % 2 == 0:
            node, width = node // 2, 2 * width
    return count


@inlined
def _find(
    begins: Ints, ends: Ints, tree: Ints, low: int, high: int, relation: int, begin: int, end: int, found: Rows, n: int
) -> int:
    least, most = 0, _BEYOND
    if relation == _COVERING:
        high, least = _first_from(begins, ends, low, high, begin + 1, 0), end
    elif relation == _PRECEDING:
        high, most = _first_from(begins, ends, low, high, begin + 1, 0), begin
    elif relation == _FOLLOWING:
        low = _first_from(begins, ends, low, high, end, 0)
    else:
        first = _first_from(begins, ends, low, high, begin, end if relation == _COLOCATED else 0)
        if relation == _OVERLAPPING:
            n = _scan(ends, tree, low, first, min(begin + 1, end), most, found, n)
        if relation == _BEGINNING_WITH or (relation == _OVERLAPPING and begin == end):
            high = _first_from(begins, ends, first, high, begin + 1, 0)
        else:
            high = _first_from(begins, ends, first, high, begin if relation == _COLOCATED else end, end + 1)
        low = first
        if relation == _COVERED_BY:
            most = end
    return _scan(ends, tree, low, high, least, most, found, n)


@kernel
def _query(begins: Ints, ends: Ints, tree: Ints, relation: int, begin: int, end: int) -> Rows:
    found = np.empty(0, np.int64)
    while True:  # Once to count, and once to fill.
        count = _find(begins, ends, tree, 0, len(begins), relation, begin, end, found, 0)
        if count == len(found):
            return found
        found = np.empty(count, np.int64)


@kernel
def _join(
    window_begins: Ints, begins: Ints, window_ends: Ints, ends: Ints, window_bounds: Rows, bounds: Rows, tree: Ints,
    relation: int,
) -> tuple[Rows, Rows]:  # fmt: skip
    runs = np.zeros(len(window_begins) + 1, np.int64)
    found = np.empty(len(begins) + len(window_begins), np.int64)
    while True:  # A second time only if the first guess at the size was too small.
        for document in range(len(bounds) - 1):
            low, high = int(bounds[document]), int(bounds[document + 1])
            for w in range(window_bounds[document], window_bounds[document + 1]):
                begin, end = np.int64(window_begins[w]).item(), np.int64(window_ends[w]).item()
                runs[w + 1] = _find(begins, ends, tree, low, high, relation, begin, end, found, runs[w])
        if runs[-1] <= len(found):
            return found[: runs[-1]], runs
        found = np.empty(runs[-1], np.int64)
