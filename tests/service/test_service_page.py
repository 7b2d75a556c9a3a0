import re
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from browsing import browser, page  # noqa: F401
from serving import EXAMPLES, NORVALE, NOTES, TOKEN, start  # noqa: F401

expect = pytest.importorskip("playwright.sync_api").expect
PATIENCE = 90_000
MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"
DROP = """files => {
  const dataTransfer = new DataTransfer();
  for (const [name, text] of Object.entries(files)) dataTransfer.items.add(new File([text], name));
  document.querySelector(".drop").dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


@pytest.fixture(scope="module")
def server(start):  # noqa: F811
    server = start()
    server.build("notes")
    samples = {path.name: path.read_bytes() for path in (EXAMPLES / "slas").iterdir() if path.suffix != ".csv"}
    server.extract(samples | {"ours.md": NORVALE})
    return server


@pytest.fixture
def tab(page):  # noqa: F811
    """No view may open an alert, or ask anything of the network."""
    expect.set_options(timeout=PATIENCE)
    page.set_default_timeout(PATIENCE)
    page.on("dialog", lambda dialog: (page.errors.append(dialog.message), dialog.dismiss()))
    yield page
    expect.set_options(timeout=None)
    assert [url for url in page.requested if not re.match(r"(blob:)?http://127\.0\.0\.1:", url)] == []


def forgive(tab, status):
    """The browser logs each refused request as an error."""
    assert any(f"status of {status}" in error for error in tab.errors)
    tab.errors[:] = [error for error in tab.errors if f"status of {status}" not in error]


def drop(tab, files):
    tab.locator(".drop").wait_for()
    tab.evaluate(DROP, files)


def reach(tab, target):
    """Presses Tab until the target has the focus."""
    target.wait_for()
    for _ in range(150):
        if target.evaluate("element => element === document.activeElement"):
            return
        tab.keyboard.press("Tab")
    pytest.fail(f"The keyboard cannot reach {target}.")


def press(tab, target):
    reach(tab, target)
    tab.keyboard.press("Enter")


def fits(tab):
    wide = "[...document.querySelectorAll('html, dialog, dialog > *')].filter(e => e.scrollWidth > innerWidth)"
    assert tab.evaluate(f"{wide}.length") == 0


def test_from_a_token_and_dropped_files_to_hits_layers_and_the_map(start, tab):  # noqa: F811
    server = start(token=TOKEN)
    tab.goto(server.url)
    for token, hint in [("wrong", "Whoever started"), (TOKEN, "not accepted")]:
        expect(tab.get_by_text(hint)).to_be_visible()
        tab.keyboard.type(f"{token}\n")
    drop(tab, {note.name: note.read_text() for note in NOTES} | {"bad.pdf": "%PDF-1.4"})
    forgive(tab, 401)
    expect(tab.get_by_role("progressbar")).to_be_visible()
    expect(tab.get_by_role("status")).to_contain_text("Ready: 12 documents")
    expect(tab.get_by_role("status")).to_contain_text("bad.pdf: The PDF is damaged")

    tab.get_by_text("Search them").click()
    tab.get_by_label("Search for").fill("failing disks")
    tab.keyboard.press("Enter")
    expect(tab.locator(".hits li").first.locator("mark")).to_have_text(["disk", "failed"])
    tab.reload()
    tab.get_by_role("button", name="disk-failure.txt").click()
    expect(tab.locator(".reading mark")).to_have_text(["disk", "failed"])
    tab.get_by_role("button", name="Layers").click()
    expect(tab.frame_locator("iframe").locator("#layers")).to_contain_text("Term")
    expect(tab.frame_locator("iframe").locator("#text")).to_contain_text("storage server")
    tab.get_by_role("button", name="Similar").click()
    tab.get_by_role("dialog").get_by_role("button", name="worn-drives.txt").click()
    expect(tab.locator(".reading")).to_contain_text("bad sectors")
    tab.keyboard.press("Escape")

    tab.get_by_role("link", name="Map").click()
    expect(tab.frame_locator("iframe").locator("#map circle")).to_have_count(len(NOTES))
    expect(tab.get_by_role("table")).to_contain_text(".txt")


def test_a_build_is_cancelled_and_a_taken_name_loses_nothing(server, tab):
    job, _ = server.hold_build("work")
    tab.goto(f"{server.url}#documents?collection=work")
    expect(tab.get_by_role("status")).to_contain_text(job["progress"]["activity"][:4])
    tab.get_by_role("button", name="Cancel").click()
    expect(tab.get_by_role("status")).to_contain_text("Cancelled")
    tab.get_by_label("Remove rows.jsonl").click()
    tab.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(tab.get_by_text("No files yet")).to_be_visible()
    server.upload("collections/work", {"a.txt": "red foxes"})
    drop(tab, {"a.txt": "blue whales"})
    tab.get_by_role("button", name="Keep both").click()
    expect(tab.get_by_role("status")).to_contain_text("Ready: 2 documents")
    forgive(tab, 412)
    texts = [server.get("/api/collections/work/document", id=id)["text"] for id in ("a.txt", "a (2).txt")]
    assert texts == ["red foxes", "blue whales"]


def test_every_figure_opens_its_clause_marked_in_the_document(server, tab):
    figures = [
        figure
        for offer in server.get("/api/slas/compare")["items"]
        for name, own in offer["figures"].items()
        for figure in (own if name == "credits" else [own])
        if figure and name != "credit_cap"
    ]
    tab.goto(f"{server.url}#compare")
    expect(tab.locator(".figure")).to_have_count(len(figures))
    assert len(figures) > 30
    for button, figure in zip(tab.locator(".figure").all(), figures, strict=True):
        button.dispatch_event("click")
        expect(tab.locator(".reading mark").first).to_be_in_viewport()
        assert " ".join(tab.locator(".reading mark").all_text_contents()).split() == figure["quote"].split()
        tab.keyboard.press("Escape")
        expect(tab.locator("dialog")).to_have_count(0)
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Download CSV").click()
    assert "ours.md" in download.value.path().read_text()


def test_a_credit_from_a_file_of_outages(server, tab):
    tab.goto(f"{server.url}#credit?source=ours.md")
    tab.get_by_label("I have a list of outages").check()
    log = "start;end\r\n2026-03-14 00:00;2026-03-14 10:00\r\n".encode("utf-16")
    tab.set_input_files("input[type=file]", {"name": "log.csv", "mimeType": "text/csv", "buffer": log})
    expect(tab.get_by_label("Outages, one a line")).to_have_value(re.compile("^start;end"))
    tab.get_by_role("button", name="Work it out").click()
    expect(tab.locator(".card")).to_contain_text(re.compile("credit of 25%.*600 minutes.*2026-04-30"))
    tab.get_by_label("Time zone").fill("Nowhere")
    expect(tab.locator(".card")).to_have_count(0)
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("alert")).to_contain_text("Nowhere")
    forgive(tab, 400)


def test_every_view_works_from_the_keyboard_on_a_narrow_screen(server, tab):
    def visit(view, title):
        fits(tab)
        press(tab, tab.locator("nav").get_by_role("link", name=view))
        expect(tab.locator("h1")).to_have_text(title)

    tab.set_viewport_size({"width": 320, "height": 640})
    tab.goto(f"{server.url}#documents?collection=notes")
    with tab.expect_file_chooser():
        press(tab, tab.get_by_role("button", name="Choose files"))
    visit("Search", "Search")
    tab.keyboard.type("soup\n")
    press(tab, hit := tab.get_by_role("button", name="lentil-soup.txt"))
    press(tab, tab.get_by_role("button", name="Layers"))
    expect(tab.frame_locator("iframe").locator("#text")).to_contain_text("lentils")
    fits(tab)
    tab.keyboard.press("Escape")
    expect(hit).to_be_focused()
    visit("Map", "Map")
    expect(tab.get_by_role("table")).to_be_visible()
    visit("Annotate", "Annotate")
    press(tab, tab.get_by_role("button", name="Annotate"))
    expect(tab.frame_locator("iframe").locator("#layers")).to_contain_text("Sentence")
    visit("Compare SLAs", "Compare SLAs")
    press(tab, tab.locator(".figure").first)
    expect(tab.locator(".reading mark").first).to_be_in_viewport()
    fits(tab)
    tab.keyboard.press("Escape")
    press(tab, tab.locator("tr", has_text="ours.md").get_by_role("link"))
    reach(tab, tab.get_by_label("Uptime in percent"))
    tab.keyboard.type("99,5\n")
    expect(tab.locator(".card h2")).to_have_text("You are owed a credit of 10%")
    visit("Query", "Query")
    for example in server.get("/api/slas/queries"):
        press(tab, tab.get_by_role("button", name=example["description"]))
        answer = server.get("/sparql", query=example["query"])
        expect(tab.locator(".answer th")).to_have_text(answer["head"]["vars"])
        expect(tab.locator(".answer tbody tr")).to_have_count(len(answer["results"]["bindings"]))
        fits(tab)


def test_documents_text_stays_text(server, tab):
    name = "<img src=x onerror=alert(3)> #?%.txt"
    server.build("markup", {name: f"gadget {MARKUP}", "other.txt": "plain words"})
    tab.goto(f"{server.url}#documents?collection=markup")
    expect(tab.get_by_label("Files")).to_contain_text(name)
    tab.goto(f"{server.url}#search?collection=markup&q=gadget")
    expect(tab.locator(".hits")).to_contain_text(MARKUP)
    tab.get_by_role("button", name=name).click()
    expect(tab.locator(".reading")).to_contain_text(MARKUP)
    tab.get_by_role("button", name="Layers").click()
    expect(tab.frame_locator("iframe").locator("#text")).to_contain_text("onerror=alert(1)>")
    assert tab.frames[-1].evaluate("[origin, document.images.length]") == ["null", 0]
    tab.goto(f"{server.url}#map?collection=markup")
    expect(tab.frame_locator("iframe").locator("#map")).to_contain_text(name)

    tab.goto(f"{server.url}#compare")
    expect(tab.locator("h1")).to_have_text("Compare SLAs")
    drop(tab, {name: f"We guarantee a monthly uptime of at least 98.7% <script>alert(2)</script>.\n\n{MARKUP}"})
    tab.locator("tr", has_text=name).get_by_role("button", name="98.7%").click()
    expect(tab.locator(".reading")).to_contain_text(MARKUP)
    tab.goto(f"{server.url}#query")
    tab.get_by_label("SPARQL").fill("SELECT ?text { ?clause prov:value ?text }")
    tab.keyboard.press("Control+Enter")
    expect(tab.locator(".answer")).to_contain_text("<script>alert(2)</script>")
    assert tab.locator("main img, main script").count() == 0


def test_a_page_of_another_origin_cannot_write(server, tab, tmp_path):
    (tmp_path / "index.html").write_text(
        f'<link rel=icon href="data:,"><form method=post action="{server.url}api/slas/extract"><button>Go'
    )
    jobs = server.get("/api/jobs")["total"]
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as other:
        Thread(target=other.serve_forever, daemon=True).start()
        tab.goto(f"http://127.0.0.1:{other.server_port}/")
        with tab.expect_response(f"{server.url}api/slas/extract") as response:
            tab.get_by_role("button").click()
        other.shutdown()
    assert response.value.status == 403
    assert server.get("/api/jobs")["total"] == jobs
    tab.close()
    tab.errors.clear()  # The refusal, and the missing icon of the page that shows it.
