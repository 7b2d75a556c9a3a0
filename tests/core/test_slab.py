import copy
import pickle
from dataclasses import FrozenInstanceError
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from slabwork import Annotation, Batch, Slab, SlabError, SlabOf, Span
from slabwork.slabs import Strings


class Word(Span): ...


class Name(Word):
    kind: str


class Value(Span):
    value: object


class Language(Annotation):
    code: str


class Pair(Annotation):
    first: Word
    others: tuple[Word, ...] = ()


TEXT = Slab[str]("one two three", id="a")
WORDS = [Word(0, 3), Word(4, 7), Word(8, 13)]


def test_adding_leaves_the_slab_as_it_was():
    some = TEXT.add(Word, WORDS[1:])
    more = some.add(Word, iter(WORDS[:1]))
    assert (TEXT.kinds, some[Word], more[Word]) == ((), WORDS[1:], WORDS)
    assert [more.text(word) for word in more[Word]] == ["one", "two", "three"]


def test_nothing_can_be_changed_in_place():
    slab = TEXT.add(Word, WORDS)
    with pytest.raises(FrozenInstanceError):
        slab[Word][0].begin = 1
    with pytest.raises(ValueError, match="read-only"):
        slab[Word].begins[0] = 1
    with pytest.raises(AttributeError):
        slab.content = "other"


def test_an_empty_layer_is_present_and_an_absent_one_is_an_error():
    slab = TEXT.add(Word, [])
    assert (slab[Word], slab.get(Word), slab.get(Language)) == ([], [], None)
    with pytest.raises(SlabError, match=r"no Language layer \(layers: Word\)"):
        slab[Language]
    with pytest.raises(SlabError, match="no Name layer"):
        slab.replace(Name, [])


def test_a_base_layer_includes_its_subtypes():
    slab = TEXT.add(Name, [Name(4, 7, "number")]).add(Word, WORDS).add(Language, [Language("en")])
    assert slab[Word] == [WORDS[0], Name(4, 7, "number"), *WORDS[1:]]
    assert slab[Span].colocated(Span(4, 7)) == [Name(4, 7, "number"), WORDS[1]]
    assert slab[Annotation] == [Name(4, 7, "number"), *WORDS, Language("en")]


def test_replace_empties_subtypes_and_keeps_their_layers():
    slab = TEXT.add(Name, [Name(0, 3, "x")]).replace(Word, WORDS[2:])
    assert (slab[Word], slab[Name]) == (WORDS[2:], [])


def test_one_wants_exactly_one():
    assert TEXT.add(Language, [Language("en")]).one(Language).code == "en"
    with pytest.raises(SlabError, match="has 3"):
        TEXT.add(Word, WORDS).one(Word)


@pytest.mark.parametrize("span", [Word(-1, 2), Word(0, 14), Word(14, 14), Word(5, 4), Word(0, 2**40), Word(0.5, 2)])
def test_a_span_outside_the_content_is_refused(span):
    with pytest.raises(SlabError):
        TEXT.add(Word, [span])


def test_a_held_span_outside_the_content_is_refused():
    with pytest.raises(SlabError, match="outside"):
        TEXT.add(Pair, [Pair(WORDS[0], (Word(0, 99),))])


def test_items_of_another_class_are_refused():
    with pytest.raises(SlabError, match="cannot hold Language"):
        TEXT.add(Word, [Language("en")])
    with pytest.raises(SlabError, match="cannot hold Word"):
        TEXT.add(Name, []).replace(Name, WORDS)


def test_relations_are_found_from_their_targets():
    pairs = [Pair(WORDS[0], (WORDS[1],)), Pair(WORDS[1])]
    slab = TEXT.add(Word, WORDS).add(Pair, pairs)
    assert [slab[Pair].referring_to(word) for word in slab[Word]] == [pairs[:1], pairs, []]


def test_no_relation_is_left_dangling():
    slab = TEXT.add(Word, WORDS).add(Pair, [Pair(WORDS[0], (WORDS[1],))])
    assert slab.replace(Word, WORDS[:2])[Word] == WORDS[:2]
    with pytest.raises(SlabError, match="Pair layer refers to it"):
        slab.replace(Word, WORDS[:1])
    with pytest.raises(SlabError, match="Pair layer refers to it"):
        Batch.of([slab]).put(Word, [WORDS[:1]])


@pytest.mark.parametrize("content", [b"abcd", (1, 2, 3, 4), np.arange(4)])
def test_content_may_be_any_sequence(content):
    slab = SlabOf(content).add(Word, [Word(1, 3)])
    assert list(slab.text(slab.one(Word))) == list(content[1:3])
    assert pickle.loads(pickle.dumps(slab)) == slab


def test_content_needs_no_length():
    assert SlabOf(3.5).add(Language, [Language("none")]).content == 3.5


values = st.one_of(
    st.integers(), st.floats(allow_nan=False), st.booleans(), st.none(), st.text(), st.just("\ud800\x00"),
    st.just(Decimal("99.95")), st.tuples(st.integers(), st.integers()), st.lists(st.integers(), max_size=2),
)  # fmt: skip


@given(st.lists(st.lists(values, max_size=4), min_size=1, max_size=4))
def test_columns_give_back_exactly_what_they_were_given(groups):
    slab = TEXT
    for group in groups:
        slab = slab.add(Value, [Value(0, 0, value) for value in group])
    wanted = [(type(value), value) for group in groups for value in group]
    through_batch = Batch.of([TEXT.add(Value, [Value(0, 0, "x")]), slab]).add(Value, [[], []]).slab(1)
    for other in (slab, pickle.loads(pickle.dumps(slab)), copy.deepcopy(slab), through_batch):
        assert [(type(item.value), item.value) for item in other[Value]] == wanted
        assert other == slab
        assert list(map(hash, other[Value])) == list(map(hash, slab[Value]))


def test_annotations_are_values():
    name = TEXT.add(Name, [Name(0, 3, "x")]).one(Name)
    assert name == Name(0, 3, "x") == pickle.loads(pickle.dumps(name))
    assert len({name, Name(0, 3, "x"), Word(0, 3), Span(0, 3)}) == 3
    assert repr(name) == "Name(begin=0, end=3, kind='x')"


def test_a_layer_is_a_sequence():
    words = TEXT.add(Word, WORDS)[Word]
    assert (words[-1], words[1:], list(reversed(words))) == (WORDS[-1], WORDS[1:], WORDS[::-1])
    assert pickle.loads(pickle.dumps(words.following(WORDS[0]))) == WORDS[1:]
    with pytest.raises(IndexError):
        words[3]


def test_columns_are_sorted_and_cut_into_documents():
    batch = Batch.of_contents(["abc", "", "de"], ["1", "2", "3"]).add_columns(
        Name, [0, 2, 2, 3], begin=np.array([1, 0, 0]), end=np.array([3, 1, 2]), kind=Strings.of(["b", "a", "c"])
    )
    assert [slab[Name] for slab in batch] == [[Name(0, 1, "a"), Name(1, 3, "b")], [], [Name(0, 2, "c")]]


@pytest.mark.parametrize(
    ("bounds", "begin", "end", "message"),
    [
        ([0, 1], [0], [4], "outside"),
        ([0, 2], [0], [1], "has 1 rows"),
        ([0, 1, 1], [0], [1], "2 documents"),
        ([1, 1], [0], [1], "start at 0"),
        ([0, 1], [0.5], [1], "whole numbers"),
    ],
)
def test_bad_columns_are_refused(bounds, begin, end, message):
    with pytest.raises(SlabError, match=message):
        Batch.of([Slab[str]("abc")]).add_columns(Word, bounds, begin=np.array(begin), end=np.array(end))
