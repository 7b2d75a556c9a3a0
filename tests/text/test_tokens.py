import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from slabwork import Batch, Corpus, Slab, each, pipeline
from slabwork.stages.lsa import BuildDictionary, CountTerms, LogEntropy, LsaModel, TruncatedSvd
from slabwork.stages.text import DropStopWords, FoldCase, MakeNgrams, MakeTerms, Ngram, Stem, Term, Token, Tokenize

TERMS = pipeline(Slab[str]) >> Tokenize() >> MakeTerms()


def tokens(text, **settings):
    slab = Tokenize(**settings).annotate(Slab(text))
    return [slab.text(token) for token in slab[Token]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", []),
        (" \n\t...", []),
        ("Don't pay 1,250.50, it’s 40GB.", ["Don't", "pay", "1,250.50", "it’s", "40GB"]),
        ("'quoted' max_size _x_ well-known a.b", ["quoted", "max_size", "x", "well", "known", "a", "b"]),
        ("Ship 🚀 by\x00noon\ud800x", ["Ship", "by", "noon", "x"]),
        ("किताब मेज़ पर है", ["किताब", "मेज़", "पर", "है"]),
        ("cafe\u0301 noir \u0301", ["cafe\u0301", "noir"]),
        ("co\u00adoperate 서버가 멈췄다", ["co\u00adoperate", "서버가", "멈췄다"]),
        ("用Python3写。サーバ", ["用", "Python3", "写", "サー", "バ"]),
        ("วันนี้ไปทำงาน ๑๒", ["วั", "น", "นี้", "ไป", "ทำ", "งา", "น", "๑๒"]),
    ],
)
def test_default_tokens(text, expected):
    assert tokens(text) == expected


def test_ranges_are_half_open():
    assert tokens('a b!c"d#e', dropped=[(32, 34)]) == ["a", "b", 'c"d#e']
    assert tokens("a,b-c.d", kept=[(44, 46)]) == ["a", ",", "b", "-", "c", "d"]
    assert tokens("a, b", dropped=[(32, 45)], kept=[(44, 45)]) == ["a", ",", "b"]
    assert tokens("a b 今天", dropped=[]) == ["a b 今天"]
    assert tokens("x🚀🚀y", kept=[(0x1F680, 0x1F681)]) == ["x", "🚀", "🚀", "y"]


@pytest.mark.parametrize("bad", [(33, 33), (40, 30), (-1, 5), (0, 0x110001)])
def test_a_wrong_range_is_refused(bad):
    with pytest.raises(ValidationError, match="half-open"):
        Tokenize(dropped=[bad])


@given(st.lists(st.text("ab ,;.é🚀今"), min_size=1, max_size=4))
def test_settings_equal_a_regular_expression(texts):
    stage = Tokenize(dropped=[(32, 33), (59, 60)], kept=[(44, 47)])
    for slab in stage.annotate_batch(Batch.of(map(Slab, texts))):
        assert [(t.begin, t.end) for t in slab[Token]] == [m.span() for m in re.finditer("[,.]|[^ ;,.]+", slab.content)]


@given(st.lists(st.text("a1 '.今天ーเกาำี\u0301\u200dｶﾞ"), min_size=1, max_size=4))
def test_no_term_starts_with_a_mark_and_batches_do_not_matter(texts):
    folded = TERMS >> FoldCase()
    for slab in each(folded)(Corpus.of(map(Slab, texts))).content:
        assert slab == folded(Slab(slab.content))
        assert not any(unicodedata.category(term.text[0]).startswith("M") for term in slab[Term])
        assert (slab[Token].ends[:-1] <= slab[Token].begins[1:]).all()


def test_a_decomposed_word_has_the_same_term():
    first = TERMS(Slab("cafe\u0301 noir"))[Term][0]
    assert (first.begin, first.end, first.text) == (0, 5, TERMS(Slab("café"))[Term][0].text)


def test_touching_letters_pair_up_and_ngrams_ignore_the_pairs():
    slab = (TERMS >> MakeNgrams(n=3) >> FoldCase())(Slab("停机了，OK"))
    assert [term.text for term in slab[Term] if type(term) is Term] == ["停", "停机", "机", "机了", "了", "ok"]
    assert [ngram.text for ngram in slab[Ngram]] == ["停 机 了", "机 了 ok"]


def build(texts):
    words = each(TERMS >> FoldCase() >> DropStopWords() >> Stem())
    lsa = words >> BuildDictionary() >> CountTerms() >> LogEntropy() >> TruncatedSvd(rank=200)
    return LsaModel.of(lsa(Corpus.of(Slab(text, id=str(number)) for number, text in enumerate(texts))))


def test_scripts_without_spaces_are_searchable():
    model = build(["服务器今天停机", "明天下雨", "วันนี้ฝนตกหนัก", "ｻｰﾊﾞが止まった"])
    assert [model.search(query)[0].id for query in ("停机", "雨", "ฝนตก", "サーバ")] == ["0", "1", "2", "3"]


@pytest.mark.parametrize(("language", "word"), [("cmn_hans", "国籍"), ("jpn", "拷問"), ("tha", "สัญชาติ")])
def test_a_word_finds_its_paragraph_in_real_text(shared, language, word):
    paragraphs = (shared / f"data/udhr/{language}.txt").read_text("utf-8").splitlines()
    assert word in paragraphs[int(build(paragraphs).search(word)[0].id)]
