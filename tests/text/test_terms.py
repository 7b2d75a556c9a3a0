import pytest
from pydantic import ValidationError

from slabwork import Corpus, InputError, Slab, SlabworkError, each, pipeline
from slabwork.stages.ingest.annotations import Navigation
from slabwork.stages.lsa import BuildDictionary
from slabwork.stages.text import (
    DropNavigation,
    DropStopWords,
    FilterLength,
    FoldCase,
    MakeNgrams,
    MakeTerms,
    Ngram,
    SplitSentences,
    Stem,
    Term,
    Tokenize,
    read_phrases,
    read_words,
)

TERMS = pipeline(Slab[str]) >> Tokenize() >> MakeTerms()


def terms(chain, text, kind=Term):
    return [term.text for term in chain(Slab(text))[kind]]


@pytest.mark.parametrize(
    "spellings",
    [
        "Straße STRASSE strasse",
        "ΟΔΟΣ οδος οδοσ",
        "ﬁle FILE Ｆｉｌｅ",
        "CAFÉ cafe\u0301",
        "it’s IT'S",
        "co\u00adop coop",
    ],
)
def test_folding_unites_spellings_and_moves_no_span(spellings):
    slab = (TERMS >> FoldCase())(Slab(spellings))
    assert len({term.text for term in slab[Term]}) == 1
    assert [slab.text(term) for term in slab[Term]] == spellings.split()


def test_stemming():
    assert terms(TERMS >> Stem(), "Failing disks FAILED") == ["fail", "disk", "fail"]
    assert terms(TERMS >> Stem(language="german"), "Häuser Haus") == ["haus", "haus"]
    assert terms(TERMS >> Stem() >> Stem(), "agreed") == ["agre"]  # Stemming the stem would give "agr".
    with pytest.raises(ValidationError, match="english"):
        Stem(language="klingon")


def test_length_limits_are_inclusive_and_judge_the_whole_word():
    assert terms(TERMS >> FilterLength(min_length=2, max_length=4), "a bb cafe\u0301 eeeee") == ["bb", "café"]
    assert terms(TERMS >> Stem() >> FilterLength(min_length=5), "running run") == ["run"]
    with pytest.raises(ValidationError, match="no term"):
        FilterLength(min_length=3, max_length=2)


def test_single_characters_are_terms_unless_filtered():
    corpus = Corpus.of([Slab("x 7"), Slab("y 7")])
    assert sorted({term.text for slab in each(TERMS)(corpus).content for term in slab[Term]}) == ["7", "x", "y"]
    with pytest.raises(SlabworkError, match="FilterLength"):
        (each(TERMS >> FilterLength(min_length=2)) >> BuildDictionary())(corpus)


def test_stop_words_go_whatever_their_case_or_stem():
    assert terms(TERMS >> DropStopWords(), "The disk isn’t BECOMING full") == ["disk", "full"]
    assert terms(TERMS >> Stem() >> DropStopWords(), "Becoming wells") == ["well"]  # "well" is a stop word.
    assert terms(TERMS >> DropStopWords(words=["DISK", "Straße "]), "the disk STRASSE") == ["the"]
    assert terms(TERMS >> DropStopWords(words=[]), "the disk") == ["the", "disk"]
    with pytest.raises(ValidationError, match="read_words"):
        DropStopWords(words="stop.txt")


def test_the_default_list_is_smart(shared):
    words = (shared / "data/smart-stop.txt").read_text().split()
    assert terms(TERMS >> DropStopWords(), " ".join([*words, "disk"])) == ["disk"]


@pytest.mark.parametrize(
    "saved",
    [
        "the\ncafé\nof\n".encode(),
        "the\r\ncafé \r\n\r\nof".encode("utf-8-sig"),
        "the\rcafé\rof\r".encode("utf-16"),
        "# mine\nthe | an article\ncafé # a place\n| a note\nof".encode(),
        '"the", "café";of\x1a'.encode(),
    ],
)
def test_a_word_list_as_people_save_it(tmp_path, saved):
    (path := tmp_path / "stop.txt").write_bytes(saved)
    assert read_words(path) == ["the", "café", "of"]


def test_a_phrase_list_keeps_its_lines(tmp_path):
    (path := tmp_path / "names.csv").write_text('# firms\nNew York\n"Acme, Inc."\nC# and F#\n')
    assert read_phrases(path) == ["New York", "Acme, Inc.", "C# and F#"]


def test_a_word_list_that_cannot_be_read_is_named(tmp_path):
    (tmp_path / "list.xlsx").write_bytes(b"PK\3\4\0\0\0\1")
    for name in ("absent.txt", "list.xlsx"):
        with pytest.raises(InputError, match=name):
            read_words(tmp_path / name)


def test_ngrams_of_any_size():
    chain = TERMS >> MakeNgrams(n=2) >> MakeNgrams(n=4) >> MakeNgrams(n=9)
    assert terms(chain, "a b, c d", Ngram) == ["a b", "a b c d", "b c", "c d"]
    assert terms(chain, "", Ngram) == terms(chain, "a", Ngram) == []


def test_ngrams_stay_within_their_document_and_sentence():
    chain = TERMS >> SplitSentences() >> MakeNgrams()
    first, second = each(chain)(Corpus.of([Slab("Disks fail. Backups help."), Slab("Alone")])).content
    assert [(ngram.begin, ngram.end) for ngram in first[Ngram]] == [(0, 10), (12, 24)]
    assert not second[Ngram]


def test_navigation_is_left_out_of_the_documents_that_have_it():
    page = Slab("Home About\nDisks fail\nContact").add(Navigation, [Navigation(0, 10), Navigation(22, 29)])
    found = each(TERMS >> DropNavigation())(Corpus.of([page, Slab("Home About")])).content
    assert [[term.text for term in slab[Term]] for slab in found] == [["Disks", "fail"], ["Home", "About"]]
