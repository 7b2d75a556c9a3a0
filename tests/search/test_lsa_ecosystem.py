import pickle

import numpy as np
import pytest
from backend_fixture import backend  # noqa: F401
from lsa_helpers import corpus_of, ids, model_of, model_of_matrix, themed
from scipy import sparse

from slabwork import InputError, ModelError, each
from slabwork.stages import lsa

COUNTS = np.array([[3, 0, 1, 0], [1, 0, 0, 2], [0, 0, 0, 0], [5, 0, 1, 1]])
TERMS = ["fox", "elk", "hen", "owl"]
TEXTS = [" ".join(np.repeat(TERMS, row)) for row in COUNTS]
KEPT = COUNTS[:, [0, 3, 2]]
SHARES = KEPT / KEPT.sum(axis=0)
LOCAL = {lsa.RawCounts: KEPT, lsa.LogCounts: np.log1p(KEPT), lsa.BinaryCounts: KEPT > 0}
GLOBAL = {
    None: 1,
    lsa.Entropy: 1 + (SHARES * np.log(SHARES + (SHARES == 0))).sum(axis=0) / np.log(4),
    lsa.Idf: 1 + np.log(5 / (1 + (KEPT > 0).sum(axis=0))),
}


@pytest.fixture(scope="module")
def sklearn():
    return pytest.importorskip("sklearn")


@pytest.mark.parametrize("local", LOCAL)
@pytest.mark.parametrize("overall", GLOBAL)
def test_local_and_global_weights_combine_in_either_order(local, overall):
    stages = [stage() for stage in (local, overall) if stage]
    for order in (stages, stages[::-1]):
        chain = each(lsa.term_pipeline()) >> lsa.BuildDictionary() >> lsa.CountTerms()
        for stage in (*order, lsa.TruncatedSvd(normalize=False)):
            chain = chain >> stage
        model = lsa.LsaModel.of(chain(corpus_of(TEXTS)))
        expected = LOCAL[local] * GLOBAL[overall] * 1.0
        np.testing.assert_allclose(model.weights().toarray(), expected, rtol=1e-5)
        np.testing.assert_allclose(model.singular_values, np.linalg.svd(expected)[1][: model.rank], rtol=1e-4)


def test_tf_idf_is_that_of_scikit_learn(sklearn):
    from sklearn.feature_extraction.text import TfidfTransformer

    expected = TfidfTransformer().fit_transform(KEPT).toarray()
    np.testing.assert_allclose(model_of(TEXTS, weights=lsa.TfIdf()).weights().toarray(), expected, rtol=1e-5)


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.coo_array, np.array])
def test_a_users_matrix_gives_the_model_that_its_text_would(form, backend):  # noqa: F811
    model = model_of_matrix(form(COUNTS), weights=lsa.LogEntropy(), terms=TERMS, backend=backend)
    from_text = model_of(TEXTS)
    assert model.terms == from_text.terms == ["fox", "owl", "hen"]
    np.testing.assert_allclose(model.document_vectors, from_text.document_vectors, atol=1e-5)


def test_a_model_of_fractional_counts_is_saved_and_searched(tmp_path):
    matrix = sparse.csr_array(COUNTS / 8)
    model_of_matrix(matrix, terms=TERMS, documents=list("abcd")).save(tmp_path)
    assert (matrix.toarray() == COUNTS / 8).all()
    model = lsa.LsaModel.load(tmp_path)
    assert (ids(model.similar("a"))[0], model.similar_terms("fox")[0].term) == ("d", "hen")
    with pytest.raises(ModelError, match="stages="):
        model.search("owl")
    assert lsa.LsaModel.load(tmp_path, stages=lsa.term_pipeline()).search("Owls")[0].id == "b"


@pytest.mark.parametrize(
    ("matrix", "options", "message"),
    [
        (-COUNTS, {}, "negative"),
        (COUNTS * np.nan, {}, "NaN"),
        (COUNTS * 0, {}, "empty"),
        (COUNTS[0], {}, "documents by terms"),
        (COUNTS, {"terms": TERMS[1:]}, "4 terms, but 3"),
        (COUNTS, {"documents": list("aabc")}, "same name"),
    ],
)
def test_a_bad_matrix_is_refused(matrix, options, message):
    with pytest.raises(InputError, match=message):
        lsa.from_matrix(matrix, **options)


def test_the_transformer_passes_the_estimator_checks_that_need_no_numbers(sklearn):
    from sklearn.utils import estimator_checks as checks

    with pytest.warns(sklearn.exceptions.SkipTestWarning, match="Can't test"):
        checks.check_estimator(lsa.LsaTransformer())
    for check in (
        checks.check_estimator_cloneable,
        checks.check_estimator_repr,
        checks.check_estimator_tags_renamed,
        checks.check_valid_tag_types,
        checks.check_no_attributes_set_in_init,
        checks.check_do_not_raise_errors_in_init_or_set_params,
        checks.check_parameters_default_constructible,
        checks.check_get_params_invariance,
        checks.check_set_params,
        checks.check_mixin_order,
        checks.check_transformers_unfitted,
    ):
        check("LsaTransformer", lsa.LsaTransformer())


def test_the_transformer_keeps_the_contract_that_those_checks_test_with_numbers(sklearn):
    texts, transformer = list(themed().values()), lsa.LsaTransformer(rank=4)
    with pytest.raises(sklearn.exceptions.NotFittedError):
        transformer.transform(texts)
    settings, vectors = transformer.get_params(), transformer.fit_transform(iter(texts))
    assert transformer.fit(np.array(texts)).get_params() == settings
    np.testing.assert_allclose(vectors, transformer.model_.document_vectors, atol=1e-4)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(transformer)).transform(texts[::-2]), vectors[::-2])
    assert transformer.transform(["xyzzy"]).tolist() == [[0] * 4]
    assert transformer.transform([]).shape == (0, 4)
    assert transformer.get_feature_names_out().tolist() == [f"lsatransformer{number}" for number in range(4)]
    for wrong in ("one text", [None], np.array([["a", "b"]])):
        with pytest.raises(ValueError, match="text"):
            transformer.fit(wrong)


def test_the_transformer_works_in_a_grid_search(sklearn):
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import make_pipeline

    texts = themed()
    grid = {"lsatransformer__rank": np.array([1, 3]), "lsatransformer__weighting": ["log-entropy", "binary"]}
    search = GridSearchCV(make_pipeline(lsa.LsaTransformer(), LogisticRegression()), grid, cv=2, error_score="raise")
    search.fit(list(texts.values()), [id[:4] for id in texts])
    assert (search.best_params_["lsatransformer__rank"], search.best_score_) == (3, 1)
    assert search.predict(["anchors and sails"]).tolist() == ["boat"]
