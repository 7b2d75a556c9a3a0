from itertools import chain

import pytest

from slabwork import Slab, pipeline
from slabwork.stages.nlp import ClassifyTokens, Entity, ScoredEntity, UnavailableModelError
from slabwork.testing import check_stage

transformers = pytest.importorskip("transformers")
pytest.importorskip("torch")
MODEL = "dslim/bert-base-NER"
SENTENCE = "Angela Merkel flew from New York City to Zürich with Lufthansa. "
NAMES = [("Angela Merkel", "PER"), ("New York City", "LOC"), ("Zürich", "LOC"), ("Lufthansa", "ORG")]


@pytest.fixture(scope="module")
def stage():
    try:
        transformers.AutoConfig.from_pretrained(MODEL)
    except OSError:
        pytest.skip(f"needs to download {MODEL}")
    return ClassifyTokens(model=MODEL)


def names(stage, text):
    slab = stage.annotate(Slab(text))
    return [(slab.text(entity), entity.label) for entity in slab[Entity]]


def test_it_finds_what_the_hugging_face_pipeline_does(stage):
    loaded = stage.resource()
    theirs = transformers.pipeline(
        "ner", model=loaded._model, tokenizer=loaded._tokenizer, aggregation_strategy="first"
    )
    ours, wanted = stage.annotate(Slab(SENTENCE))[ScoredEntity], theirs(SENTENCE)
    assert [(e.begin, e.end, e.label) for e in ours] == [(e["start"], e["end"], e["entity_group"]) for e in wanted]
    assert [e.score for e in ours] == pytest.approx([e["score"] for e in wanted], abs=1e-4)
    assert names(stage, SENTENCE) == NAMES


def test_offsets_hold_past_the_window(stage):
    filler = "It rained all day, and nobody 🚀 went out. " * 55
    assert len(stage.resource()._tokenizer.tokenize(filler)) > 512
    assert names(stage, SENTENCE + filler + SENTENCE) == NAMES * 2
    assert names(stage.model_copy(update={"window": 9999}), SENTENCE + filler)[:4] == NAMES


def test_an_entity_at_a_seam_is_whole_and_found_once(stage):
    assert names(stage.model_copy(update={"window": 48}), SENTENCE * 9) == NAMES * 9


@pytest.mark.parametrize("size", [14, 15, 64])
def test_windows_trust_each_token_once(size):
    from slabwork.stages.nlp.classifier import _windows

    for length in range(200):
        windows = list(_windows(0, length, size))
        assert list(chain(*(window.trusted for window in windows))) == list(range(length))
        assert all(first <= own.start and own.stop <= beyond <= first + size for _, first, beyond, own in windows)


def test_it_conforms_and_never_doubles_its_layer(stage):
    check_stage(stage, ["[SEP] Paris \ud800"])
    assert names(pipeline(Slab[str]) >> stage >> stage, SENTENCE) == NAMES


def test_a_model_that_cannot_classify_is_refused(stage, tmp_path):
    with pytest.raises(UnavailableModelError, match="Cannot load"):
        ClassifyTokens(model=str(tmp_path)).annotate(Slab("a"))
    config = transformers.BertConfig(hidden_size=4, num_hidden_layers=1, num_attention_heads=1, intermediate_size=4)
    transformers.BertModel(config).save_pretrained(tmp_path)
    stage.resource()._tokenizer.save_pretrained(tmp_path)
    with pytest.raises(UnavailableModelError, match="not trained"):
        ClassifyTokens(model=str(tmp_path)).annotate(Slab("a"))
