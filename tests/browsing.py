"""A real browser for tests: `from browsing import browser, page`."""

import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    """For one module, since Playwright's event loop would stay in the way of other tests."""
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        launched = driver.chromium.launch(executable_path=program)
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    """A fresh tab. An error on it fails the test. `page.errors` has those so far, and `page.requested` each URL."""
    context = browser.new_context(viewport={"width": 1280, "height": 800})
    tab = context.new_page()
    tab.errors, tab.requested = [], []
    tab.on("pageerror", lambda error: tab.errors.append(str(error)))
    tab.on("console", lambda message: message.type == "error" and tab.errors.append(message.text))
    tab.on("request", lambda request: tab.requested.append(request.url))
    yield tab
    context.close()
    assert tab.errors == []
