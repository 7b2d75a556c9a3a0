import pickle

from hypothesis import given
from hypothesis import strategies as st

from slabwork.slabs import Lexicon, Packed

# Lengths around 8 and characters around 0x80 and NUL are where the keys and the sort change their method.
strings = st.lists(st.text(st.sampled_from(list("ab\x00\x7f\x80é🚀")), max_size=11) | st.text("ab", max_size=11))


@given(strings, strings)
def test_a_lexicon_numbers_as_a_dict_does(first, second):
    numbers = {string: number for number, string in enumerate(dict.fromkeys(first))}
    lexicon = Lexicon()
    assert lexicon.number(first).tolist() == [numbers[string] for string in first]
    assert pickle.loads(pickle.dumps(lexicon)).find(second).tolist() == [numbers.get(string, -1) for string in second]
    lexicon.number(second)
    assert lexicon.strings() == list(dict.fromkeys(first + second))


def test_strings_with_equal_hashes_stay_apart():
    many = [f"a longer string {number}" for number in range(400_000)]  # Enough for 32-bit hashes to collide.
    assert Lexicon().number(many).tolist() == list(range(len(many)))


@given(strings)
def test_packed_strings_sort_by_code_point(values):
    packed = Packed.of(values)
    assert packed.take(packed.order()) == sorted(values)
    assert packed.changed(packed.reaching(0x80), str.upper) == [v if v.isascii() else v.upper() for v in values]
