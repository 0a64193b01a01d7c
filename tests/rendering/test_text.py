"""Whatever a card holds is shown, and stays text."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML
from support.cards import toychat
from support.pages import AWKWARD, PAGE_FORMATS, pages, read, read_once, squeezed, texts_of
from support.paths import CONFORMANCE, EXAMPLES, FIXTURES, TOYCHAT

from fairness_card import CannotRunError, render


@pytest.mark.slow
@pages
@pytest.mark.parametrize("card", [EXAMPLES / "intersectional/card.yaml", FIXTURES / "draft-card.yaml"])
def test_no_disclosure_is_dropped(card, to):
    text = read_once(card, to).text
    data = YAML(typ="base").load(card)
    assert [words for words in texts_of(data) if words not in text] == []


WORDS = st.text(
    st.characters(categories=["L", "N", "P", "S"]) | st.sampled_from(" \n*_`[]<>&|\\#-"), max_size=12
)
DATA = st.recursive(
    WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=12,
)


@pages
@settings(max_examples=30)
@given(DATA)
def test_any_data_is_shown_as_text(tmp_path, to, data):
    card = tmp_path / "card.json"
    card.write_text(json.dumps({"card_version": "1", "x-own": data}, ensure_ascii=False), encoding="utf-8")
    text = read(card, to).text
    assert [words for words in texts_of(data) if words not in text] == []


@pytest.mark.slow
@pages
def test_keys_of_any_kind_and_depth_are_shown(tmp_path, to):
    deep = "the bottom"
    for level in range(25):
        deep = {f"level{level}": [deep]}

    def change(data):
        data["x-deep_one"] = deep
        data["added_later"] = {"new_field": "a later disclosure"}
        data["claims"][0]["value"]["x-aside"] = "beside the values"
        data["robustness"]["scorer"]["x-ticket"] = "beside a gap"

    text = read(toychat(tmp_path, change), to).text
    for words in (
        "x-deep_one",
        "level17",
        "the bottom",
        "New field",
        "a later disclosure",
        "beside the values",
    ):
        assert words in text
    assert "beside a gap" in text


@pytest.mark.parametrize(
    "rule",
    [
        "at-mismatch",
        "column-unknown",
        "cycle",
        "file-missing",
        "group-unknown",
        "label-unknown",
        "measure-misused",
        "name-repeated",
        "outputs-missing",
        "path-outside",
        "reference-unknown",
        "result-shape",
        "selection-empty",
    ],
)
def test_a_faulty_card_renders_and_names_no_folder(rule):
    card = CONFORMANCE / rule / "fail.yaml"
    text = render(card, to="markdown")
    assert "This card fails validation" in text
    assert f"rule {rule}" in text
    assert "conformance/" not in text


@pytest.mark.parametrize(
    "source", ["", "a: [", "- 1", "schema_version: '9.0'\nclaims: 3", "claims: [1, [], {}]"]
)
@pytest.mark.parametrize("to", PAGE_FORMATS)
def test_a_file_that_is_hardly_a_card_renders_as_failing(tmp_path, source, to):
    (tmp_path / "card.yaml").write_text(source)
    assert "This card fails validation" in render(tmp_path / "card.yaml", to=to)


@pytest.mark.slow
@pages
def test_card_text_stays_text(tmp_path, to):
    def spoil(texts):
        def change(data):
            text = " ".join(texts)
            data["system"]["name"] = data["made_up"] = data["prompt_suite"]["families"][0]["name"] = text
            data["metrics"][0]["definition"] = data["claims"][0]["id"] = text
            data["limitations"] = texts
            data["x-own"] = {text: text for text in texts}

        return read(toychat(tmp_path, change), to)

    words = [f"Plain words, number {i}. " * 4 for i in range(len(AWKWARD))]
    plain, page = spoil(words), spoil(AWKWARD)
    assert [text for text in AWKWARD if page.text.count(squeezed(text)) < 8] == []
    assert {*page.tags} == {*plain.tags}
    assert page.links == plain.links
    assert [link for link in plain.links if link[0] != "#"] == [
        "https://example.org/toychat/fairness",
        "mailto:fairness@example.org",
    ]


@pytest.mark.parametrize("to", PAGE_FORMATS)
def test_hidden_characters_are_named(tmp_path, to):
    (tmp_path / "card.yaml").write_text('card_version: "a\\u202eb\\e[2Jc"')
    assert "U+202E" in (text := render(tmp_path / "card.yaml", to=to))
    assert {"\u202e", "\x1b"}.isdisjoint(text)


def test_an_unknown_format_is_refused():
    with pytest.raises(CannotRunError, match="did you mean latex"):
        render(TOYCHAT / "card.yaml", to="latx")
