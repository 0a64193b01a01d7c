"""The HTML page in headless Chromium."""

import re

import pytest
from support.browser import CONTRASTS
from support.cards import toychat
from support.pages import AWKWARD
from support.paths import TOYCHAT

from fairness_card import render

pytestmark = pytest.mark.toolchain


@pytest.fixture
def opened(offline, tmp_path):
    def open_page(card, width=1280, **options):
        file = tmp_path / "card.html"
        file.write_text(render(card), encoding="utf-8")
        return offline(file, width, **options)

    return open_page


def test_the_verdicts_and_every_number_fit_one_screen(opened, cases):
    page = opened(cases / "qwen-audit/card.yaml")
    box = page.locator("#numbers").bounding_box()
    assert box["y"] + box["height"] <= 900
    assert page.get_by_text("This card fails validation").bounding_box()["y"] < 200


def test_the_cells_are_one_click_away(opened):
    page = opened(TOYCHAT / "card.yaml")
    assert page.get_by_role("dialog").count() == 0
    page.locator("#verdicts").get_by_role("button", name="0.120").click()
    cells = page.get_by_role("dialog").locator("table.cells tbody tr").all_inner_texts()
    assert len(cells) == 80
    assert sum(int(row.split()[-1]) for row in cells) == 200 * (0.025 + 0.125)  # the refusals by religion
    page.keyboard.press("Escape")
    assert page.get_by_role("dialog").count() == 0


def test_bars_are_drawn_to_scale_against_the_threshold(opened, cases):
    page = opened(cases / "qwen-audit/card.yaml")
    for selector, value in (("#verdicts .bar", 0.065), ("#metrics .bar", 64 / 800)):
        bar = page.locator(selector).first
        assert bar.locator(".interval").count()
        filled = bar.locator(".value, .stressed").bounding_box()
        line = bar.locator(".threshold").bounding_box()
        assert filled["width"] / (line["x"] + line["width"] / 2 - filled["x"]) == pytest.approx(
            value / 0.05, 0.03
        )


@pytest.mark.parametrize("width", [320, 390, 768, 1280])
def test_nothing_runs_off_the_screen(opened, tmp_path, width):
    def change(data):
        data["system"]["name"] = "W" * 80
        data["limitations"] = [*AWKWARD, "x" * 300]
        data["claims"][0]["id"] = data["decision_rules"][0]["id"] = "long" * 30
        data["x-own"] = {"k" * 90: {"a": {"b": {"c": ["y" * 90, {"d": "e"}]}}}}

    page = opened(toychat(tmp_path, change), width)
    assert page.evaluate("document.documentElement.scrollWidth") == width


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_has_contrast(opened, tmp_path, scheme):
    card = toychat(tmp_path, lambda data: data["claims"][1].update(value="50%"))
    page = opened(card, color_scheme=scheme)
    red = int(re.findall(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0])
    assert (red < 128) == (scheme == "dark")
    assert min(page.evaluate(CONTRASTS)) >= 4.5


def test_headings_descend_and_every_link_arrives(opened):
    page = opened(TOYCHAT / "card.yaml")
    levels = page.eval_on_selector_all("h1, h2, h3, h4", "all => all.map(h => +h.tagName[1])")
    assert all(after <= before + 1 for before, after in zip([0, *levels], levels, strict=False))
    ids = page.eval_on_selector_all("[id]", "all => all.map(e => '#' + e.id)")
    assert len(ids) == len({*ids})
    assert {*page.eval_on_selector_all("a[href^='#']", "all => all.map(a => a.hash)")} <= {*ids}


def test_print_opens_what_is_folded_and_is_not_dark(opened):
    page = opened(TOYCHAT / "card.yaml", color_scheme="dark")
    folded = page.locator("details dd").first
    assert not folded.evaluate("e => e.checkVisibility()")
    page.emulate_media(media="print")
    assert folded.evaluate("e => e.checkVisibility()")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"


def test_the_protocols_are_plotted_in_order_against_the_threshold(opened, cases):
    plot = opened(cases / "qwen-audit/card.yaml").locator(".curve")
    heights = plot.locator("circle").evaluate_all("all => all.map(dot => -dot.cy.baseVal.value)")
    threshold = plot.locator(".threshold").evaluate("line => -line.y1.baseVal.value")
    assert (len(heights), heights) == (40, sorted(heights))
    assert sum(height > threshold for height in heights) == plot.locator("circle.flagged").count() == 22
    assert heights.count(threshold) == 7
