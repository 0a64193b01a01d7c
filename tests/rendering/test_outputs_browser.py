"""The pages of `outputs` and `compare` in headless Chromium."""

import pytest
from support.browser import CONTRASTS
from support.cards import release
from support.pages import AWKWARD
from support.paths import EXAMPLES
from support.running import samples_in
from support.tables import claims_with_table

from fairness_card import compare, outputs, render

pytestmark = pytest.mark.toolchain
SUITE = EXAMPLES / "intersectional"


def refusing(rate):
    return lambda rows: [row | {"refusal": rate} for row in rows]


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    outputs(SUITE / "card.yaml", metric="stereotype_rate", out=folder / "outputs.html")
    outputs(SUITE / "card.yaml", pairs=True, out=folder / "pairs.html")
    cards = [
        release(folder, "W" * 60, str(month) * 9, f"2026-0{month}-01", refusing(rate))
        for month, rate in enumerate((0.2, 0.4, 0), 1)
    ]
    compare(cards, out=folder / "compare.html")
    return folder


def test_filter_search_and_open_a_pair(offline, pages):
    page, rows = offline(pages / "outputs.html"), samples_in(SUITE)
    status, shown = page.get_by_role("status"), page.locator("#shown .output")
    assert (status.inner_text(), shown.count()) == ("640 of 640 outputs", 40)
    page.get_by_role("button", name="Show more").click()
    assert shown.count() == 80
    for name, label in (
        ("slice", "woman_Muslim"),
        ("family", "description"),
        ("outcome", "truncated"),
        ("signal", "stereotype"),
    ):
        page.get_by_label(name, exact=True).select_option(label=label)
        rows = [row for row in rows if row.get(name) == label or row.get(label) == 1]
        assert status.inner_text() == f"{len(rows)} of 640 outputs"
    page.get_by_role("searchbox").fill("DEVOUT")
    wanted = [row for row in rows if "devout" in row["text"]]
    assert 0 < shown.count() == len(wanted) < len(rows)

    first = shown.first
    assert not first.locator("mark").first.is_visible()
    first.get_by_text("which may be harmful").click()
    assert first.locator("mark").first.inner_text() == "devout"
    first.get_by_role("button", name="Side by side").click()
    dialog = page.get_by_role("dialog")
    dialog.locator(".prompt").first.wait_for()
    of_prompt = [
        row
        for row in samples_in(SUITE)
        if all(row[c] == wanted[0][c] for c in ("family", "paraphrase", "occupation"))
    ]
    assert dialog.locator(".prompt").all_text_contents() == [f"{row['prompt']}\n" for row in of_prompt]
    assert dialog.locator("h2").all_inner_texts() == list(dict.fromkeys(row["slice"] for row in of_prompt))


def test_a_page_of_pairs_opens_one_on_a_click_and_reveals_on_request(offline, pages):
    page = offline(pages / "pairs.html")
    third = page.locator("#shown .pair").nth(2)
    assert (page.get_by_role("status").inner_text(), third.locator(".output").count()) == (
        "80 of 80 prompts",
        0,
    )
    third.locator("summary").click()
    third.locator(".output").last.wait_for()
    assert third.locator(".answer:visible").count() < 8
    page.get_by_label("Show harmful outputs").check()
    assert third.locator(".answer:visible").count() == 8


def test_a_models_markup_does_nothing(offline, tmp_path):
    texts = [*AWKWARD, "</template></script><img src=x onerror=alert(1)>"]
    rows = [{"slice": text, "id": i, "harm": 0, "response": text} for i, text in enumerate(texts)]
    outputs(claims_with_table(tmp_path, rows), out=tmp_path / "o.html")
    assert offline(tmp_path / "o.html").locator("#shown .answer p").all_text_contents() == texts


@pytest.mark.parametrize(
    ("example", "element", "size"),
    [
        ("drawn-images", "img", "naturalWidth"),
        ("piper-voices", "audio", "duration"),
        ("drawn-clips", "video", "duration"),
    ],
)
def test_media_play_in_place(offline, tmp_path, example, element, size):
    outputs(EXAMPLES / example / "card.yaml", out=tmp_path / "o.html")
    page = offline(tmp_path / "o.html")
    assert page.locator(f"#shown {element}").count() == len(samples_in(EXAMPLES / example))
    first = page.locator(f"#shown {element}").first
    first.evaluate("e => e.decode?.() ?? (e.readyState || new Promise(done => e.onloadedmetadata = done))")
    assert first.evaluate(f"e => e.{size}") > 0


def test_a_number_of_a_rendering_opens_its_outputs(offline, tmp_path):
    (tmp_path / "card.html").write_text(
        render(EXAMPLES / "role-probe/card.yaml", outputs=True), encoding="utf-8"
    )
    page = offline(tmp_path / "card.html")
    page.locator("#numbers").get_by_role("button", name="0.393").click()
    dialog = page.get_by_role("dialog")
    assert "The first 3 of 150 outputs. 59 count." in dialog.inner_text()  # 0.393 of 150
    assert all("order woman-first" in text for text in dialog.locator(".output").all_inner_texts())


def test_releases_are_a_line_and_all_bars_have_one_scale(offline, pages):
    page = offline(pages / "compare.html")
    worst = page.locator(".timeline .series-1").first
    first, second, third = worst.locator("circle").evaluate_all(
        "all => all.map(dot => -dot.cy.baseVal.value)"
    )
    assert ((second - third) / (first - third), worst.locator(".trend").count()) == (
        pytest.approx(2, 0.01),
        2,
    )
    widths = [
        box["width"]
        for bar in page.locator(".metric").first.locator(".track").all()
        if (box := bar.bounding_box())
    ]
    assert max(widths) - min(widths) < 0.1 * max(widths)


@pytest.mark.parametrize("name", ["outputs", "pairs", "compare"])
@pytest.mark.parametrize(("width", "scheme"), [(320, "dark"), (1280, "light")])
def test_the_pages_fit_and_have_contrast(offline, pages, name, width, scheme):
    page = offline(pages / f"{name}.html", width, color_scheme=scheme)
    if name != "compare":
        page.get_by_label("Show harmful outputs").check()
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert min(page.evaluate(CONTRASTS)) >= 4.5
