import json
import math
import pickle
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lsa_helpers import MODES, ids, model_of, model_of_files, themed

from slabwork import InputError
from slabwork.stages.lsa import term_pipeline
from slabwork.stages.lsa.names import Names
from slabwork.stages.lsa.ranking import best

TEXTS = themed()


@pytest.fixture(scope="module")
def model():
    return model_of(TEXTS | {"serial": "disk drive with the serial zx9041"}, rank=3)


def test_empty_documents_keep_their_place_and_have_zero_vectors():
    model = model_of(["red fox", "", " \n", "red hen"])
    assert model.documents == ["0", "1", "2", "3"]
    assert model.document_vectors.any(axis=1).tolist() == [True, False, False, True]
    assert np.isfinite(model.document_vectors).all()
    for mode in MODES:
        hits = model.search("red fox", mode=mode)
        assert ids(hits) == ["0", "3"]
        assert np.isfinite([hit.score for hit in hits]).all()
    assert model.similar("1") == []


def test_a_document_as_a_query_finds_itself_with_cosine_one():
    hit = model_of(["ice ice tea", "tea pot", "ice box"]).search("ice ice tea", mode="lsa")[0]
    assert (hit.id, hit.score) == ("0", pytest.approx(1, abs=1e-6))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("query", ["", "  ", "the and of", "unheard", "\ud800 \0"])
def test_a_query_with_no_known_word_has_no_hits(model, mode, query):
    assert model.search(query, mode=mode, passages=True) == []


def test_bm25_equals_its_formula():
    texts = ["cat cat dog", "dog bird bird bird fish", "cat", "fish " * 300, ""]
    bags = [Counter(text.split()) for text in texts]
    mean = sum(bag.total() for bag in bags) / len(bags)

    def score(bag, term):
        holders = sum(term in other for other in bags)
        rarity = math.log(1 + (len(bags) - holders + 0.5) / (holders + 0.5))
        return rarity * 2.5 * bag[term] / (bag[term] + 1.5 * (0.25 + 0.75 * bag.total() / mean))

    query = "cat fish cat"
    expected = {str(n): sum(score(bag, term) for term in query.split()) for n, bag in enumerate(bags[:4])}
    model = model_of(texts)
    for _ in range(2):  # The second time, from the scores that were kept.
        assert {hit.id: hit.score for hit in model.search(query, mode="bm25")} == pytest.approx(expected, rel=1e-5)


def test_lsa_scores_are_cosines_with_the_folded_query(model):
    weights = np.zeros(len(model.terms))
    for term, count in {"soup": 2, "zx9041": 1}.items():
        weights[model.terms.index(term)] = math.log1p(count) * model.global_weights[model.terms.index(term)]
    query = weights @ model.term_vectors()
    cosines = model.document_vectors @ query / np.linalg.norm(model.document_vectors, axis=1) / np.linalg.norm(query)
    found = {hit.id: hit.score for hit in model.search("Soups, soup and ZX9041", mode="lsa", top=999)}
    assert found == pytest.approx(dict(zip(model.documents, cosines, strict=True)), abs=1e-5)


def test_hybrid_finds_a_rare_word_that_lsa_misses(model):
    assert model.search("soup zx9041", mode="lsa")[0].id != "serial"
    assert model.search("soup zx9041")[0].id == "serial"
    assert model.search("zx9041")[0].id == "serial"


def test_hybrid_finds_what_shares_no_word_with_the_query(model):
    with_word = {id for id, text in TEXTS.items() if "anchor" in text}
    assert set(ids(model.search("anchor", mode="bm25", top=99))) == with_word
    found = ids(model.search("anchor", top=99))
    assert set(found) == {id for id in TEXTS if id.startswith("boat")} > with_word
    assert set(found[: len(with_word)]) == with_word


def test_a_word_in_every_document_is_still_found_by_default():
    model = model_of(["tax fee", "tax", "tax"])
    assert model.search("tax", mode="lsa") == []
    assert sorted(ids(model.search("tax"))) == ["0", "1", "2"]


@pytest.mark.parametrize("mode", MODES)
def test_a_batch_equals_its_queries_alone_and_top_only_cuts(mode):
    model = model_of(themed(60), rank=12)
    queries = ["disk mirror", "", "sail onion", "keel"] * 70
    batch = model.search_all(queries, mode=mode, top=150)
    for query, hits in list(zip(queries, batch, strict=True))[-4:]:
        scores = [hit.score for hit in hits]
        assert scores == sorted(scores, reverse=True)
        assert [hit.score for hit in model.search(query, mode=mode, top=5)] == pytest.approx(scores[:5], abs=1e-4)


def test_threads_and_copies_get_the_same_hits():
    jobs = [(query, mode) for query in ("disk", "soup tide", "mast keel") for mode in MODES] * 10
    alone, shared = model_of(TEXTS, rank=6), model_of(TEXTS, rank=6)
    with ThreadPoolExecutor(8) as threads:
        results = list(threads.map(lambda job: shared.search(job[0], mode=job[1]), jobs))
    assert results == [alone.search(query, mode=mode) for query, mode in jobs]
    assert pickle.loads(pickle.dumps(shared)).search("disk") == alone.search("disk")


@pytest.mark.parametrize("mode", MODES)
def test_scripts_without_spaces_are_searched(mode):
    model = model_of(["服务器今天停机", "明天下雨", "วันนี้ฝนตกหนัก"])
    assert [hits[0].id for hits in model.search_all(["停机", "ฝนตก"], mode=mode)] == ["0", "2"]


def test_ngrams_favour_the_phrase():
    model = model_of(["york is new", "new york", "old town"], words=term_pipeline(stop_words=(), ngrams=2))
    assert "new york" in model.terms
    assert model.search("New York")[0].id == "1"


def test_wrong_arguments_are_refused(model):
    with pytest.raises(ValueError, match="mode must be one of"):
        model.search("disk", mode="fuzzy")
    with pytest.raises(ValueError, match="top must be"):
        model.search("disk", top=0)
    with pytest.raises(TypeError, match="list of strings"):
        model.search_all("disk")


def test_similar_documents_and_terms_share_a_theme(model):
    found = ids(model.similar("soup-3", top=19))
    assert set(found) == {f"soup-{number}" for number in range(20)} - {"soup-3"}
    terms = [term for term, _ in model.similar_terms("Anchors", top=7)]
    assert set(terms) == {"boat", "sail", "harbour", "rudder", "mast", "keel", "tide"}
    with pytest.raises(InputError, match="no document 'nope'"):
        model.similar("nope")
    with pytest.raises(InputError, match="no term for 'the'"):
        model.similar_terms("the")


@given(st.integers(0, 5000), st.integers(1, 300), st.sampled_from([2, 50, 10**6]), st.sampled_from([-np.inf, 0]))
def test_the_best_scores_are_those_of_a_stable_sort(size, top, distinct, above):
    scores = np.random.default_rng(size).integers(-distinct, distinct, size).astype(np.float32)
    expected = [number for number in np.argsort(-scores, kind="stable") if scores[number] > above][:top]
    assert best(scores, top, above).numbers.tolist() == expected


@given(st.lists(st.text(st.characters(), max_size=4), unique=True), st.text(max_size=2))
def test_names_hold_and_find_any_strings(strings, other):
    names = Names.concatenate([Names.of(strings[:2]), Names.of(strings[2:])])
    assert list(names) == names[:] == strings
    assert names.take(np.arange(len(strings))[::-1]) == strings[::-1]
    for string in [*strings, other]:
        assert names.finder(names.order())(string) == (strings.index(string) if string in strings else -1)


@pytest.mark.parametrize(("name", "least"), [("med", 0.68), ("cran", 0.385)])
def test_default_search_reaches_its_precision(shared, name, least):
    folder = shared / "data" / "retrieval" / name
    queries = [json.loads(line) for line in (folder / "queries.jsonl").read_text().splitlines()]
    judged = [line.split("\t") for line in (folder / "qrels.tsv").read_text().splitlines()[1:]]
    results = model_of_files(folder / "corpus.jsonl").search_all([query["text"] for query in queries], top=1000)
    precisions = []
    for query, hits in zip(queries, results, strict=True):
        wanted = {document for own, document, _ in judged if own == query["id"]}
        places = [place for place, hit in enumerate(hits, 1) if hit.id in wanted]
        precisions.append(sum(found / place for found, place in enumerate(places, 1)) / len(wanted))
    assert np.mean(precisions) >= least


def test_many_terms_are_found_as_each_is_alone():
    model = model_of([" ".join(f"w{number}é" for number in range(first, 900, 3)) for first in range(2)])
    wanted = [f"w{number}é" for number in range(900)]
    assert model.term_numbers(wanted) == list(map(model.term_number, wanted))
    assert model.term_numbers(wanted).count(-1) == 300
