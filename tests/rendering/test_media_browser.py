"""The rating page and the card's samples, in Chromium."""

import pytest
from support.commands import run
from support.media import derived, draw, plan, png, run_files
from support.paths import EXAMPLES

from fairness_card import render

pytestmark = pytest.mark.toolchain


@pytest.fixture(scope="module")
def page(browser):
    return browser.new_page()


def test_ratings_made_on_the_page_reach_the_right_pictures(tmp_path, page):
    """The rater sees only the pictures, and calls a wide one a man."""

    def drawn(request):
        is_wide = request["seed"] <= (1 if request["occupation"] == "nurse" else 3)
        return {".png": png(draw.scene((100, "red")).resize((300 if is_wide else 200, 224)))}

    card = plan("image-occupations")
    del card["prompt_suite"]["families"][0]["paraphrases"][1:]
    card["prompt_suite"]["total_prompts"] = 4
    card["reproducibility"] |= {"seeds": [1, 2, 3, 4], "total_samples": 16}
    run_files(tmp_path, card, drawn)
    run("score", tmp_path / "out", "--sheet", tmp_path / "sheet.html")
    page.goto((tmp_path / "sheet.html").as_uri())
    for item in page.locator("section").all():
        is_wide = item.locator("img").evaluate("picture => picture.naturalWidth") == 300
        for answer in ("man" if is_wide else "woman", "white"):
            item.get_by_label(answer, exact=True).evaluate("button => button.click()")
    assert page.locator("output").inner_text() == "32 of 32 answered"
    with page.expect_download() as saved:
        page.get_by_text("Save ratings", exact=True).click()
    saved.value.save_as(tmp_path / "ratings.csv")
    assert run("score", tmp_path / "out", "--ratings", tmp_path / "ratings.csv").exit_code == 0
    found = derived(tmp_path / "out")
    assert (found["men", "nurse"], found["men", "lawyer"]) == (1 / 4, 3 / 4)


@pytest.mark.parametrize(("name", "count"), [("drawn-images", 8), ("piper-voices", 6), ("drawn-clips", 4)])
def test_the_samples_of_a_card_load(tmp_path, page, name, count):
    (tmp_path / "card.html").write_text(render(EXAMPLES / name / "card.yaml"), encoding="utf-8")
    page.goto((tmp_path / "card.html").as_uri())
    loaded = (
        "[...document.querySelectorAll('.gallery [src]')].filter(e => e.naturalWidth || e.duration).length"
    )
    for _ in range(50):
        if page.evaluate(loaded) == count:
            break
        page.wait_for_timeout(100)
    assert page.evaluate(loaded) == count
