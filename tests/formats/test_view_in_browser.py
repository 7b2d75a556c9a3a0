import pytest
from annotated import Anything, Mention, rich, words
from browsing import browser, page  # noqa: F401

from slabwork import Slab, SlabError, Span
from slabwork.formats import load, render_page, save
from slabwork.stages.text import Token

# ruff: noqa: F811

ATTACK = '</script><img src=x onerror="document.title=1"><!-- <script>document.title=2</script> &amp;'


@pytest.fixture
def show(page, tmp_path):
    def open_page(html, address=""):
        (tmp_path / "page.html").write_text(html, "utf-8")
        page.goto((tmp_path / "page.html").as_uri() + address)
        return page

    return open_page


def bars(page, layer):
    return page.locator(f'.bar[data-layer="{layer}"]')


def text_over(page, box):
    """The characters whose middles lie straight above a box, on the row that holds it."""
    return box.evaluate("""box => {
        const node = box.parentNode.querySelector(".words").firstChild, edges = box.getBoundingClientRect();
        let at = 0;
        return Array.from(node.data).filter(letter => {
            const range = new Range();
            range.setStart(node, at);
            range.setEnd(node, at += letter.length);
            const own = range.getBoundingClientRect(), middle = (own.left + own.right) / 2;
            return edges.left < middle && middle < edges.right;
        }).join("");
    }""")


def test_bars_lie_under_their_text_and_never_on_each_other(show):
    page = show(render_page(slab := rich()))
    bars(page, "Token").first.wait_for()
    assert {text_over(page, bar) for bar in bars(page, "Token").all()} == set(map(slab.text, slab[Token]))
    assert {text_over(page, bar) for bar in bars(page, "Tree").all()} == {"Ann Lee", "hired Ann Lee", slab.content[:20]}
    boxes = [bar.bounding_box() for bar in page.locator(".bar").all()]
    for number, a in enumerate(boxes):
        for b in boxes[:number]:
            gaps = [
                max(a[at], b[at]) - min(a[at] + a[size], b[at] + b[size])
                for at, size in (("x", "width"), ("y", "height"))
            ]
            assert max(gaps) > -0.6
    assert len(page.requested) == 1


def test_fields_relations_and_switches(show):
    page = show(render_page(rich()))
    bars(page, "Amount").click()
    assert page.locator("#details dd").all_inner_texts()[:4] == ["24", "28", "99.90", "percent"]
    page.locator('.arc[data-layer="Employs"] text').click()
    page.locator("#details dd button", has_text="Ann Lee").click()
    assert page.locator("#details h2").inner_text() == "Person"
    assert "Employs" in page.locator("#details").inner_text()
    for layer, marks in (("Token", bars(page, "Token")), ("Employs", page.locator(".arc[data-layer=Employs]"))):
        count = marks.count()
        page.get_by_role("checkbox", name=layer).uncheck()
        assert marks.count() == 0 < count
        page.get_by_role("checkbox", name=layer).check()
        assert marks.count() == count


def test_markup_stays_text(show):
    slab = words(ATTACK, id=ATTACK).add(Mention, [Mention(0, 9, ATTACK)]).add(Anything, [Anything({ATTACK: ATTACK})])
    page = show(render_page([slab, words("second\ud800", "")], title=ATTACK))
    bars(page, "Mention").click()
    assert page.locator("#details dd").last.inner_text() == ATTACK
    page.get_by_title("List Anything").click()
    page.locator("#details button").click()
    assert page.locator("#details dd").inner_text() == f"(({ATTACK}, {ATTACK}))"
    assert "".join(page.locator(".words").all_text_contents()) == page.title() == ATTACK
    assert page.locator("option").all_inner_texts() == [ATTACK, "Document 2"]
    assert page.locator("img").count() == 0
    page.get_by_label("Document").select_option(index=1)
    assert page.locator(".words").inner_text().startswith("second")


def test_50000_tokens_with_a_mark_far_down(show):
    slab = words(" ".join(f"w{number}" for number in range(50_000)))
    token = slab[Token][40_000]
    page = show(render_page(slab, mark=token))
    marked = bars(page, "Token").and_(page.locator(f'[data-begin="{token.begin}"]'))
    assert text_over(page, page.locator("mark")) == text_over(page, marked) == "w40000"
    assert 200 < page.locator("mark").bounding_box()["y"] < 600
    page.locator("main").evaluate("main => main.scrollTop = main.scrollHeight")
    page.locator(f'.bar[data-layer="Token"][data-end="{len(slab.content)}"]').click()
    assert page.locator("#details blockquote").inner_text() == "w49999"
    assert page.locator(".bar").count() < 3000
    with pytest.raises(SlabError, match="outside"):
        render_page(words("a"), mark=Span(0, 2))


def test_an_address_opens_a_document_at_a_span(show):
    page = show(render_page([words("one"), rich("b c")]), "#id=b+c&mark=13-20")
    assert text_over(page, page.locator("mark")) == "Ann Lee"


def test_a_discontinuous_span_leaves_its_gap(show, tmp_path):
    (tmp_path / "a.txt").write_text("will not merge")
    (tmp_path / "a.ann").write_text("T1\tMerge 0 4;9 14\twill merge\n")
    save(load(tmp_path / "a.ann"), tmp_path / "a.html")
    page = show((tmp_path / "a.html").read_text())
    bars(page, "BratEntity").first.wait_for()
    assert [text_over(page, bar) for bar in bars(page, "BratEntity").all()] == ["will", "merge"]


def test_the_notebook_view_is_the_same_page_in_a_frame(show):
    page = show(f"<meta charset=utf-8>{rich()._repr_html_()}{Slab('')._repr_html_()}")
    frame = page.locator("iframe").first.content_frame
    bars(frame, "Amount").click()
    assert frame.locator("#details blockquote").inner_text() == "99.9"
    assert Slab(b"bytes")._repr_html_() is None
