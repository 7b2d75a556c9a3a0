import numpy as np
import pytest
from browsing import browser, page  # noqa: F401
from lsa_helpers import THEMES, model_of, model_of_files, themed

from slabwork.stages.lsa import clusters, map_page, term_pipeline, topics

HOSTILE = "</title><script>document.title='taken'</script><img src=x>$title"


@pytest.fixture(scope="module")
def model():
    return model_of(themed() | {"empty": "", HOSTILE: "disk array"}, rank=6, words=term_pipeline(stem=False))


@pytest.fixture
def shown(model, page, tmp_path):  # noqa: F811
    (path := tmp_path / "map.html").write_text(map_page(model, title="<b>Notes</b>", cluster_count=3), "utf-8")
    page.goto(path.as_uri())
    return page


def test_topics_are_the_extremes_of_each_dimension(model):
    vectors = model.term_vectors()
    found = topics(model, 99, terms=2)
    assert [topic.dimension for topic in found] == [1, 2, 3, 4, 5, 6]
    for topic, entries in zip(found, vectors.T, strict=True):
        assert list(topic.terms) == [model.terms[term] for term in np.argsort(-entries)[:2]]
        assert all(entries[model.terms.index(term)] == weight < 0 for term, weight in topic.opposite.items())
    assert found[-1].opposite


def test_clusters_recover_the_themes_and_are_labelled_by_them(model):
    found = clusters(model, 3, terms=4)
    assert found == clusters(model, 3, terms=4)
    assert [len(cluster.documents) for cluster in found] == [21, 20, 20]
    for cluster in found:
        (theme,) = {id[:4] for id in cluster.documents if id != HOSTILE}
        assert len(set(cluster.terms) & set(THEMES[theme].split())) == 4


@pytest.mark.parametrize("texts", [["fox"], ["red fox", "red fox", "hen"], ["red fox", "", "red hen"]])
def test_tiny_corpora_are_clustered_and_drawn(texts):
    model = model_of(texts)
    assert len(clusters(model, 5)) == len(set(texts) - {""})
    assert "nan" not in map_page(model).split("<main>")[1]


def test_a_large_corpus_is_sampled_and_says_so(model):
    html = map_page(model, max_documents=10)
    assert "A random 10 are shown" in html
    assert html.split("<aside>")[0].count("<circle") == 10


def test_the_map_keeps_themes_apart_and_text_as_text(shown):
    assert (shown.title(), len(shown.requested)) == ("<b>Notes</b>", 1)
    assert "having no vector: 1" in shown.inner_text("body")
    script = "dots => dots.map(dot => [dot.textContent, dot.cx.baseVal.value, dot.cy.baseVal.value])"
    dots = {id: (x, y) for id, x, y in shown.eval_on_selector_all("#map circle", script)}
    del dots[HOSTILE]
    points, themes = np.array(list(dots.values())), np.array([id[:4] for id in dots])
    distances = np.linalg.norm(points[:, None] - points, axis=2) + 1e9 * np.eye(60)
    assert (themes[distances.argmin(axis=1)] == themes).all()
    assert 0 <= points.min() < points.max() <= 1000
    assert shown.locator(".plot").first.locator("circle").count() == 6


def test_the_map_answers_the_pointer_and_the_keyboard(shown):
    shown.locator("#map circle").last.hover()
    assert shown.inner_text("#status") == shown.locator("#map circle").last.text_content()
    shown.locator("li button").first.press("Enter")
    assert shown.locator("#map g.faded").count() == 2
    assert shown.inner_text("#status").startswith("Typical: ")
    shown.fill("#find", "SOUP-1")
    assert (shown.inner_text("#status"), shown.locator(".found").count()) == ("Found: 11", 11)
    shown.click("#in")
    assert shown.evaluate("document.getElementById('map').viewBox.baseVal.width") == pytest.approx(624)
    shown.click("#whole")
    assert shown.evaluate("document.getElementById('map').viewBox.baseVal.width") == 1040
    shown.set_viewport_size({"width": 360, "height": 700})
    assert shown.evaluate("document.documentElement.scrollWidth") <= 360


def test_labels_are_words_while_the_sources_are_there(tmp_path):
    for name, text in {"a": "Batteries, batteries: a battery", "b": "berries"}.items():
        (tmp_path / f"{name}.txt").write_text(text)
    model = model_of_files(tmp_path)
    assert {cluster.label for cluster in clusters(model, 2)} == {"batteries", "berries"}
    (tmp_path / "b.txt").unlink()
    assert {word for topic in topics(model) for word in topic.terms} == {"batteries", "berri"}
