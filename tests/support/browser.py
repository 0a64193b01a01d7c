"""Headless Chromium, for the tests of pages."""

import shutil

import pytest

# For each piece of text: the ratio of WCAG 2 between its colour and the first background behind it.
CONTRASTS = """() => {
  const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(c => c / 255)
    .map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
    .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
  const own = e => getComputedStyle(e).backgroundColor;
  const behind = e => own(e).startsWith('rgba') ? behind(e.parentElement) : own(e);
  return [...document.body.querySelectorAll('*')]
    .filter(e => e.checkVisibility() && [...e.childNodes].some(n => n.nodeType == 3 && n.data.trim()))
    .map(e => (r => Math.max(r, 1 / r))(light(getComputedStyle(e).color) / light(behind(e))));
}"""


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    program = (
        shutil.which("chromium") or shutil.which("google-chrome") or pytest.skip("Chromium is not installed")
    )
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def offline(browser):
    """Opens a file, which must ask for nothing else, log nothing and raise nothing."""
    events = []

    def open_file(file, width=1280, **options):
        page = browser.new_page(viewport={"width": width, "height": 900}, offline=True, **options)
        for event in ("request", "console", "pageerror", "dialog"):
            page.on(event, lambda happened: events.append(getattr(happened, "url", happened)))
        page.goto(file.as_uri())
        events.remove(file.as_uri())
        return page

    yield open_file
    assert [event for event in events if not str(event).startswith("data:")] == []
