import conllu
import pytest
from annotated import Mention, words
from hypothesis import given
from hypothesis import strategies as st

from slabwork import Slab
from slabwork.formats import FormatError, load, save
from slabwork.formats.annotations import EmptyNode, FusedWord, MultiwordToken
from slabwork.stages.nlp import Dependency, Entity, Lemma, PartOfSpeech
from slabwork.stages.text import Sentence, Token

FRENCH = """\
# newdoc id = menu
# sent_id = a
# text = Prix du thé.
1\tPrix\tprix\tNOUN\t_\t_\t0\troot\t_\t_
2-3\tdu\t_\t_\t_\t_\t_\t_\t_\t_
2\tde\tde\tADP\t_\t_\t4\tcase\t_\t_
3\tle\tle\tDET\t_\tGender=Masc\t2\tdet\t2:det\tGloss=the
3.1\test\têtre\tAUX\t_\t_\t_\t_\t1:cop\t_
4\tthé\tthé\tNOUN\t_\t_\t1\tnmod\t_\tSpaceAfter=No
5\t.\t.\tPUNCT\t_\t_\t1\tpunct\t_\t_

"""


def parsed():
    text = " Ann Lee\n\npays. 🚀!"
    tokens = [Token(1, 4), Token(5, 8), Token(8, 10), Token(10, 14), Token(14, 15), Token(16, 17)]
    heads, labels = [1, 3, 1, None, 3, None], ["compound", "nsubj", "dep", "root", "punct", "root"]
    slab = Slab(text, id="a b").add(Sentence, [Sentence(1, 15), Sentence(16, 18)]).add(Token, tokens)
    slab = slab.add(PartOfSpeech, [PartOfSpeech(t.begin, t.end, "X", "_SP", "A=b") for t in tokens])
    slab = slab.add(Lemma, [Lemma(t.begin, t.end, slab.text(t).lower()) for t in tokens])
    pairs = zip(tokens, heads, labels, strict=True)
    slab = slab.add(Dependency, [Dependency(t.begin, t.end, label, h and tokens[h]) for t, h, label in pairs])
    return slab.add(Entity, [Entity(1, 8, "A PERSON")])


def test_our_layers_round_trip_and_conllu_reads_them(tmp_path):
    slabs = [parsed(), words("one  two", "")]
    save(slabs, tmp_path / "a.conllu")
    assert list(load(tmp_path / "a.conllu")) == slabs
    first, second, _ = conllu.parse((tmp_path / "a.conllu").read_text())
    assert [(word["form"], word["head"]) for word in first] == [("Ann", 2), ("Lee", 4), ("_", 2), ("pays", 0), (".", 4)]
    assert (first.metadata["newdoc id"], second.metadata["text"]) == ("a b", "🚀!")
    assert first[0]["misc"]["NER"] == r"B-A\sPERSON"
    assert first.to_tree().token["form"] == "pays"


@given(st.lists(st.tuples(st.text(max_size=3), st.text(min_size=1, max_size=3)), min_size=1, max_size=4), st.text())
def test_any_text_and_tokens_come_back(tmp_path_factory, parts, tail):
    text, tokens = "", []
    for gap, form in parts:
        tokens.append(Token(len(text + gap), len(text := text + gap + form)))
    slab = Slab(text + tail).add(Sentence, [Sentence(0, len(text))]).add(Token, tokens)
    save(slab, path := tmp_path_factory.getbasetemp() / "any.conllu")
    assert list(load(path)) == [slab]
    assert [len(sentence) for sentence in conllu.parse(path.read_text())] == [len(tokens)]


def test_case_10(tmp_path):
    save(slab := words("End.\x0cNext\x01 page"), tmp_path / "a.conllu.gz")
    assert list(load(tmp_path / "a.conllu.gz")) == [slab]


@pytest.mark.parametrize(
    "form",
    [str, lambda text: "\ufeff" + text.replace("\n", "\r\n"), str.rstrip, lambda text: text.replace("\n", "  \n")],
)
def test_fused_words_and_empty_nodes(tmp_path, form):
    (tmp_path / "a.conllu").write_text(form(FRENCH), newline="")
    (slab,) = load(tmp_path / "a.conllu", Slab[str, Token, Dependency, MultiwordToken, EmptyNode])
    assert (slab.id, slab.content) == ("menu", "Prix du thé.")
    assert slab[Dependency][2] == Dependency(5, 7, "det", FusedWord(5, 7, "de", 0))
    save(slab, tmp_path / "b.conllu")
    assert (tmp_path / "b.conllu").read_text() == FRENCH


def test_we_read_what_conllu_writes(tmp_path):
    blank = dict.fromkeys(["id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"])
    rows = [{**blank, "id": number, "form": form, "upos": "X"} for number, form in enumerate(["Hi", "!"], 1)]
    (tmp_path / "a.conllu").write_text(conllu.TokenList(rows, {"text": "Hi!"}).serialize())
    (slab,) = load(tmp_path / "a.conllu", Slab[str, PartOfSpeech])
    assert (slab.content, list(slab[PartOfSpeech])) == ("Hi!", [PartOfSpeech(0, 2, "X"), PartOfSpeech(2, 3, "X")])
    with pytest.raises(FormatError, match="no Dependency layer"):
        list(load(tmp_path / "a.conllu", Slab[str, Dependency]))


def test_the_english_web_treebank_comes_back_byte_for_byte(shared, tmp_path):
    source = shared / "data/formats/conllu/en_ewt-ud-dev.conllu"
    assert save(load(source, Slab[str, Sentence, Token, Dependency]), tmp_path / "a.parquet").documents == 318
    save(load(tmp_path / "a.parquet"), tmp_path / "a.conllu")
    assert (tmp_path / "a.conllu").read_bytes() == source.read_bytes()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FRENCH[:-12], "line 10: A word needs 10 columns"),
        (FRENCH[: FRENCH.index("5\t.")], "line 9: The file is cut short"),
        (FRENCH[: FRENCH.index("1\tPrix")], "line 3: The file is cut short"),
        (FRENCH.replace("\t4\tcase", "\t9\tcase"), "line 6: The head is '9'"),
        (FRENCH.replace("4\tthé", "7\tthé"), "line 9: The id is '7'"),
    ],
)
def test_damage_names_the_line(tmp_path, text, message):
    (tmp_path / "a.conllu").write_text(text)
    with pytest.raises(FormatError, match=rf"a\.conllu, {message}"):
        list(load(tmp_path / "a.conllu"))


def test_it_says_what_it_cannot_hold(tmp_path, caplog):
    slab = words("one two").add(Mention, [Mention(0, 3, "x")]).add(Entity, [Entity(1, 3, "x")])
    with pytest.raises(FormatError, match="conllu format cannot hold Mention"):
        save(slab, tmp_path / "a.conllu")
    assert list(tmp_path.iterdir()) == []
    assert list(save(slab, tmp_path / "a.conllu", lossy=True).left_out) == ["Mention", "some of Entity"]
    assert "cannot hold Mention" in caplog.text
