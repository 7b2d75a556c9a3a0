import os
import subprocess
import sys

import pytest

from slabwork import Corpus, PipelineError, Slab, SlabError, StageError, annotator, each, pipeline
from slabwork.backends import backend_named
from slabwork.stages import nlp as stages
from slabwork.stages.nlp import Dependency, Entity, Lemma, PartOfSpeech, UnavailableModelError, from_doc, to_doc
from slabwork.stages.text import MakeNgrams, MakeTerms, Ngram, NounPhrase, Sentence, SplitSentences, Token, Tokenize
from slabwork.testing import check_stage

spacy = pytest.importorskip("spacy")
MODEL = "en_core_web_sm" if spacy.util.is_package("en_core_web_sm") else os.environ.get("SLABWORK_SPACY_MODEL")
pytestmark = pytest.mark.skipif(not MODEL, reason="needs en_core_web_sm, installed or at $SLABWORK_SPACY_MODEL")

TEXTS = [
    "Apple didn't buy the U.K. startups for $1 billion. They've said so (twice) in London.",
    "  Ship 🚀 to  Paris\r\n\r\nby noon,\tplease.\u00a0We can't wait. ",
    "",
    " \n",
]
TEXT = pipeline(Slab[str])
SEGMENT = TEXT >> stages.SplitSentencesWithSpacy(model=MODEL or "") >> stages.TokenizeWithSpacy(model=MODEL or "")
TAG, LEMMATIZE, FIND, PARSE, PHRASES = LATER = [
    stage(model=MODEL or "")
    for stage in (
        stages.TagPartsOfSpeech, stages.Lemmatize, stages.FindEntities, stages.ParseDependencies, stages.FindNounPhrases
    )
]  # fmt: skip
FULL = SEGMENT >> TAG >> LEMMATIZE >> FIND >> PARSE >> PHRASES


@pytest.fixture(scope="module")
def nlp():
    return TAG.resource().nlp


def assert_same(slab, doc):
    words = [token for token in doc if not token.is_space]
    assert [(t.begin, slab.text(t)) for t in slab[Token]] == [(word.idx, word.text) for word in words]
    assert [slab.text(s) for s in slab[Sentence]] == [s.text.strip() for s in doc.sents if s.text.strip()]
    tags = [(word.pos_, word.tag_, str(word.morph)) for word in words]
    assert [(tag.tag, tag.fine_tag, tag.features) for tag in slab[PartOfSpeech]] == tags
    assert [lemma.text for lemma in slab[Lemma]] == [word.lemma_ for word in words]
    assert slab[Entity] == [Entity(span.start_char, span.end_char, span.label_) for span in doc.ents]
    assert [slab.text(p) for p in slab[NounPhrase]] == [span.text.lstrip() for span in doc.noun_chunks]
    for link, word in zip(slab[Dependency], words, strict=True):
        if not word.head.is_space:
            assert (link.label, (link.head or link).begin) == (word.dep_, word.head.idx)


def test_the_chain_gives_exactly_what_spacy_does(nlp):
    for text in TEXTS:
        assert_same(FULL(Slab(text)), nlp(text))
    assert Entity(0, 5, "ORG") in FULL(Slab(TEXTS[0]))[Entity]


def test_it_does_so_on_real_text(nlp, shared):
    texts = (shared / "data/udhr/eng.txt").read_text("utf-8").split("Article ")
    for slab, doc in zip(each(FULL)(Corpus.of(map(Slab, texts))).content, nlp.pipe(texts), strict=True):
        assert_same(slab, doc)


@pytest.mark.parametrize(
    ("name", "package"), [("local", "spacy"), ("processes", "multiprocess"), ("mpi", "mpi4py"), ("spark", "pyspark")]
)
def test_each_backend_gives_the_same(name, package):
    pytest.importorskip(package)
    with backend_named(name, 2) as backend:
        found = list(each(FULL)(Corpus.of(map(Slab, TEXTS), backend=backend)).content)
    assert found == [FULL(Slab(text)) for text in TEXTS]


def test_the_order_of_independent_stages_and_repeats_change_nothing():
    shuffled = SEGMENT >> FIND >> PARSE >> TAG >> PHRASES >> LEMMATIZE
    assert (shuffled >> FULL)(Slab(TEXTS[0])) == shuffled(Slab(TEXTS[0])) == FULL(Slab(TEXTS[0]))


def test_each_component_runs_once_for_the_whole_chain(nlp, monkeypatch):
    ran = []
    monkeypatch.setattr(nlp, "get_pipe", lambda name, get=nlp.get_pipe: ran.append(name) or get(name))
    FULL(Slab(TEXTS[0]))
    assert ran == nlp.pipe_names


def test_they_work_on_tokens_and_sentences_that_others_made():
    slab = (TEXT >> SplitSentences() >> Tokenize() >> TAG >> LEMMATIZE >> FIND >> PARSE >> PHRASES)(Slab(TEXTS[0]))
    assert slab[Token] == Tokenize().annotate(Slab(TEXTS[0]))[Token]
    for kind in (PartOfSpeech, Lemma, Dependency):
        assert [(item.begin, item.end) for item in slab[kind]] == [(token.begin, token.end) for token in slab[Token]]
    assert {slab.text(tag): tag.tag for tag in slab[PartOfSpeech]}["startups"] == "NOUN"
    assert "$1 billion" in [slab.text(entity) for entity in slab[Entity]]  # The model saw the dropped `$`.
    assert all(link.head in slab[Token] for link in slab[Dependency] if link.label != "ROOT")


def test_entities_and_heads_stay_within_given_sentences():
    slab = Slab("She lives in New York City now").add(Sentence, [Sentence(0, 16), Sentence(17, 30)])
    slab = (pipeline(Slab[str, Sentence]) >> Tokenize() >> FIND >> PARSE)(slab)
    assert all(slab[Sentence].covering(entity) for entity in slab[Entity])
    assert all(slab[Sentence].covering(link) == slab[Sentence].covering(link.head or link) for link in slab[Dependency])


def test_lemmas_follow_the_tags_in_the_slab():
    @annotator
    def nouns(slab: Slab[str, Token]) -> Slab[str, PartOfSpeech]:
        return slab.add(PartOfSpeech, (PartOfSpeech(t.begin, t.end, "NOUN") for t in slab[Token]))

    assert (SEGMENT >> nouns >> LEMMATIZE)(Slab("He saw it"))[Lemma][1].text == "saw"
    assert (SEGMENT >> TAG >> LEMMATIZE)(Slab("He saw it"))[Lemma][1].text == "see"


def test_ngrams_do_not_cross_its_sentences():
    slab = (TEXT >> Tokenize() >> MakeTerms() >> MakeNgrams() >> SEGMENT.stages[0])(Slab("It is late. We are home."))
    assert [ngram.text for ngram in slab[Ngram]] == ["It is", "is late", "We are", "are home"]


def test_other_tokens_cannot_replace_tagged_ones():
    with pytest.raises(PipelineError, match="replace the tokens that TagPartsOfSpeech"):
        SEGMENT >> TAG >> Tokenize()


@pytest.mark.parametrize("stage", [*SEGMENT.stages, *LATER], ids=lambda stage: stage.stage_name)
def test_they_conform(stage):
    check_stage(
        stage, ["A lone \ud800 half."], after={LEMMATIZE: SEGMENT >> TAG, PHRASES: SEGMENT >> TAG >> PARSE}.get(stage)
    )


@pytest.mark.parametrize("text", TEXTS[:2])
def test_slabs_go_to_docs_and_back(nlp, text):
    slab = FULL(Slab(text, id="a"))
    assert from_doc(nlp(text), Slab[str, Entity], id="a") == slab
    doc = to_doc(slab, nlp)
    assert doc.text == text
    assert from_doc(doc, id="a") == slab


def test_a_conversion_that_would_lose_something_is_refused(nlp):
    slab = Tokenize().annotate(Slab("New York"))
    assert from_doc(to_doc(slab, nlp)) == slab
    with pytest.raises(SlabError, match="no Entity"):
        from_doc(nlp.make_doc("New York"), Slab[str, Entity])
    for entities in ([Entity(0, 2, "X")], [Entity(0, 8, "X"), Entity(4, 8, "Y")]):
        with pytest.raises(SlabError, match="cannot hold entities"):
            to_doc(slab.add(Entity, entities), nlp)
    with pytest.raises(SlabError, match="one token"):
        to_doc(slab.add(Lemma, [Lemma(0, 8, "NY")]), nlp)
    with pytest.raises(SlabError, match="overlap"):
        to_doc(slab.add(Token, [Token(0, 8)]), nlp)


def test_a_missing_or_unfit_model_ends_the_run(tmp_path):
    corpus, absent = Corpus.of([Slab("a")]), stages.TokenizeWithSpacy(model="absent")
    with pytest.raises(UnavailableModelError, match="spacy download"):
        list(each(absent, on_error="skip")(corpus).content)
    spacy.blank("en").to_disk(tmp_path)
    with pytest.raises(UnavailableModelError, match="no tagger"):
        (TEXT >> SplitSentences() >> Tokenize() >> stages.TagPartsOfSpeech(model=str(tmp_path)))(Slab("a"))


def test_a_document_past_the_limit_is_refused(nlp, monkeypatch):
    monkeypatch.setattr(nlp, "max_length", 10)
    with pytest.raises(StageError, match="at most 10"):
        FULL(Slab("This is too long."))


def test_importing_the_stages_loads_no_model_library():
    program = "import sys, slabwork.stages.nlp; assert not {'spacy', 'torch', 'transformers'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)
