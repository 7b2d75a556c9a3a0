from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from slabwork import Batch, Slab, SlabError, Span
from slabwork.slabs import Relation

ORACLES = {
    "covered_by": lambda s, w: w.begin <= s.begin and s.end <= w.end,
    "covering": lambda s, w: s.begin <= w.begin and w.end <= s.end,
    "overlapping": lambda s, w: s.begin == w.begin or s.end == w.end or (s.begin < w.end and w.begin < s.end),
    "colocated": lambda s, w: (s.begin, s.end) == (w.begin, w.end),
    "beginning_with": lambda s, w: s.begin == w.begin,
    "ending_with": lambda s, w: s.end == w.end,
    "preceding": lambda s, w: s.end <= w.begin,
    "following": lambda s, w: w.end <= s.begin,
}
LENGTH = 14
relations = pytest.mark.parametrize("relation", get_args(Relation))


class Mark(Span):
    number: int


class Special(Mark): ...


class Window(Span): ...


edges = st.tuples(st.integers(0, LENGTH), st.integers(0, LENGTH)).map(sorted)
marks = st.lists(st.tuples(st.sampled_from([Mark, Special]), edges), max_size=70).map(
    lambda drawn: [kind(*pair, number) for number, (kind, pair) in enumerate(drawn)]
)
windows = st.lists(edges.map(lambda pair: Window(*pair)), max_size=6)


def in_order(spans):
    return sorted(spans, key=lambda span: (span.begin, span.end))


def expected(relation, spans, window):
    return [span for span in in_order(spans) if ORACLES[relation](span, window)]


def slab_of(spans, frames, cut=0, length=LENGTH):
    return Slab[str]("x" * length).add(Mark, spans[:cut]).add(Window, frames).add(Mark, spans[cut:])


@relations
@given(marks, windows, st.integers(0, 70))
def test_queries_and_joins_equal_the_oracle(relation, spans, frames, cut):
    slab = slab_of(spans, frames, cut)
    wanted = [expected(relation, spans, window) for window in in_order(frames)]
    assert [list(getattr(slab[Mark], relation)(window)) for window in slab[Window]] == wanted
    join = slab[Mark].join(relation, slab[Window])
    assert list(map(list, join)) == wanted
    assert join.counts.tolist() == list(map(len, wanted))


@relations
@given(st.lists(st.tuples(marks, windows), min_size=1, max_size=4))
def test_a_batch_joins_within_each_document(relation, documents):
    batch = Batch.of(slab_of(*document) for document in documents)
    wanted = [expected(relation, spans, window) for spans, frames in documents for window in in_order(frames)]
    assert list(map(list, batch[Mark].join(relation, batch[Window]))) == wanted


@given(marks, edges, edges, st.sampled_from(list(ORACLES)), st.sampled_from(list(ORACLES)))
def test_a_result_can_be_queried_again(spans, first, second, relation, again):
    first, second = Window(*first), Window(*second)
    found = getattr(getattr(slab_of(spans, [])[Mark], relation)(first), again)(second)
    assert found == expected(again, expected(relation, spans, first), second)


@relations
def test_a_deep_index_equals_the_oracle(relation):
    random = np.random.default_rng(1)
    begins = random.integers(0, 2000, 3000)
    ends = np.minimum(begins + random.pareto(0.7, 3000).astype(int), 2000)
    spans = [Mark(begin, end, 0) for begin, end in zip(begins.tolist(), ends.tolist(), strict=True)]
    slab = slab_of(spans, [Window(span.begin, span.end) for span in spans[:25]], length=2000)
    wanted = [expected(relation, spans, window) for window in slab[Window]]
    assert list(map(list, slab[Mark].join(relation, slab[Window]))) == wanted


def layer(*pairs):
    return Slab[str]("x" * 20).add(Span, [Span(*pair) for pair in pairs])[Span]


def test_a_span_off_the_token_edges_is_kept():
    slab = Slab[str]("Billed 40GB monthly").add(Window, [Window(0, 6), Window(7, 11), Window(12, 19)])
    slab = slab.add(Mark, [Mark(9, 11, 0)])
    assert slab.text(unit := slab.one(Mark)) == "GB"
    assert slab[Window].covering(unit) == [Window(7, 11)]
    assert not slab[Window].covered_by(unit)


@given(st.permutations([(0, 2), (0, 5), (0, 9), (0, 12), (6, 9)]))
def test_spans_that_share_a_begin_are_covered_in_order(pairs):
    assert layer(*pairs).covered_by(Span(0, 9)) == [Span(0, 2), Span(0, 5), Span(0, 9), Span(6, 9)]


def test_a_long_span_does_not_end_the_search():
    assert layer((0, 2), (1, 20), (3, 5)).covered_by(Span(0, 9)) == [Span(0, 2), Span(3, 5)]


def test_nested_spans_overlap_and_touching_ones_do_not():
    a, b, c = Span(3, 6), Span(1, 10), Span(10, 14)
    spans = layer((3, 6), (1, 10), (10, 14))
    assert [spans.overlapping(span) for span in (a, b, c)] == [[b, a], [b, a], [c]]


def test_an_empty_window():
    spans, window = layer((0, 3), (4, 9), (10, 12)), Span(6, 6)
    assert spans.preceding(window) == [Span(0, 3)]
    assert spans.covering(window) == [Span(4, 9)]
    assert spans.following(window) == [Span(10, 12)]


def test_bad_windows_and_relations_are_refused():
    with pytest.raises(SlabError, match="not a window"):
        layer((0, 3)).covering(Span(5, 2))
    with pytest.raises(SlabError, match="covered_by"):
        layer((0, 3)).join("inside", layer((0, 3)))
