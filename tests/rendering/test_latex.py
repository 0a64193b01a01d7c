"""The appendix and its macros, compiled with pdflatex."""

import shutil
import subprocess
from dataclasses import dataclass

import pytest
from ruamel.yaml import YAML
from support.cards import misstated, toychat
from support.pages import AWKWARD, squeezed, texts_of
from support.paths import TOYCHAT

from fairness_card import render

pytestmark = [
    pytest.mark.toolchain,
    pytest.mark.skipif(
        not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs LaTeX and poppler"
    ),
]


@dataclass
class Compiled:
    succeeded: bool
    log: str
    text: str


@pytest.fixture
def compiled(tmp_path):
    def compile_paper(card, body=None, preamble=r"\documentclass{article}\input{card}"):
        (tmp_path / "card.tex").write_text(render(card, to="latex"), encoding="utf-8")
        paper = f"{preamble}\n\\begin{{document}}\n{body}\n\\end{{document}}\n"
        (tmp_path / "paper.tex").write_text(paper, encoding="utf-8")
        name = "card" if body is None else "paper"
        options = {
            "cwd": tmp_path,
            "capture_output": True,
            "encoding": "utf-8",
            "errors": "replace",
            "timeout": 120,
        }
        done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", name], **options)
        text = subprocess.run(["pdftotext", "-raw", f"{name}.pdf", "-"], **options).stdout
        return Compiled(done.returncode == 0, done.stdout.replace("\n", ""), squeezed(text))

    return compile_paper


def letters(text):
    """Lines break anywhere, and a page's number falls between them."""
    return "".join(char for char in text if char.isalpha())


def test_it_compiles_alone_with_every_disclosure(compiled, tmp_path):
    card = misstated(tmp_path / "wrong")
    result = compiled(card)
    assert result.succeeded
    assert "Overfull" not in result.log
    assert result.text.index("This card fails validation") < result.text.index("Verdicts")
    printed = letters(result.text)
    assert [words for words in texts_of(YAML(typ="base").load(card)) if letters(words) not in printed] == []


@pytest.mark.parametrize(
    "start", [r"\documentclass{article}", r"\documentclass[twocolumn]{article}\usepackage{hyperref}"]
)
def test_a_paper_quotes_numbers_and_appends_the_card(compiled, start):
    quoted = r"\fcnumber{refusal-gap/F1}, $\fcnumber{most-refused}$ and \fcverdict{unequal-refusals/F2} here."
    body = rf"\section{{At \fcnumber{{refusal-gap/F3}}}} {quoted} \appendix\input{{card}} After it: a@b."
    result = compiled(TOYCHAT / "card.yaml", body, start + r"\input{card}")
    assert result.succeeded
    assert "At 0.04 0.12, 14% and not flagged here." in result.text
    assert result.text.count("Fairness Card: ToyChat") == 1
    assert "After it: a@b." in result.text
    assert "Overfull" not in result.log
    assert "the data of the card are made up" in result.log


def test_a_wrong_number_stops_the_paper_only_if_it_is_quoted(compiled, tmp_path):
    card = misstated(tmp_path / "wrong")
    right = compiled(card, r"It is \fcnumber{worst-stereotype-rate/F2}.")
    assert (right.succeeded, right.text) == (True, "It is 0.08. 1")
    wrong = compiled(card, r"It is \fcnumber{refusal-gap/F3}.")
    assert (wrong.succeeded, wrong.text) == (False, "It is ??. 1")
    assert "refusal-gap/F3 does not match its table" in wrong.log


@pytest.mark.parametrize(
    ("change", "key", "succeeds", "words"),
    [
        (None, "refusal-gap/F9", False, "The card has no number refusal-gap/F9"),
        (
            lambda d: d["tables"]["cells"].update(path="none.csv"),
            "most-refused",
            False,
            "could not be checked",
        ),
        (lambda d: d["tables"]["cells"].update(sha256="a" * 64), "most-refused", False, "most-refused"),
        (lambda d: d["claims"].append(d["claims"][1]), "most-refused", False, "is in the card twice"),
        (lambda d: d["claims"][1].update(asserted="Lost."), "most-refused", True, "is asserted"),
        (lambda d: d.update(tables={"cells": {"withheld": "Ours"}}), "most-refused", True, "withheld table"),
    ],
)
def test_an_unchecked_number_is_not_silent(compiled, tmp_path, change, key, succeeds, words):
    result = compiled(toychat(tmp_path, change), rf"\fcnumber{{{key}}}")
    assert (result.succeeded, "14%" in result.text) == (succeeds, succeeds)
    assert words in result.log


def test_two_cards_do_not_overwrite_each_others_numbers(compiled, tmp_path):
    other = toychat(tmp_path / "other", lambda data: data["claims"][1].update(value="0.140"))
    (tmp_path / "other.tex").write_text(render(other, to="latex"), encoding="utf-8")
    start = r"\documentclass{article}\input{card}"
    assert not compiled(TOYCHAT / "card.yaml", r"\fcnumber{most-refused}", start + r"\input{other}").succeeded
    body = r"\fcnumber{most-refused} and \fcnumber{b:most-refused}"
    apart = compiled(TOYCHAT / "card.yaml", body, start + r"\def\fcprefix{b:}\input{other}")
    assert (apart.succeeded, apart.text) == (True, "14% and 0.140 1")


def test_any_text_compiles_and_stays_text(compiled, tmp_path):
    every = "".join(map(chr, [*range(0x20, 0x7F), *range(0xA0, 0x500), *range(0x1E00, 0x2028), 0x1F600]))

    def change(data):
        data["system"]["name"] = "Zoë's 100% \\model\n\n中"
        data["limitations"] = [
            *AWKWARD,
            every,
            "Müller, Łódź, α ≤ 5",
            "\n\nblank lines\n\n\n",
            "word " * 60_000,
        ]
        data["claims"][1]["id"] = "größe 100%"
        data["reproducibility"]["code_url"] = "https://example.org/~a_b/%20é?x=1&y={2}#z$^"
        data["x-own"] = {text: [[{"a": text}, {"b": [text]}]] for text in AWKWARD}

    body = r"Quoted \fcnumber{größe 100=25}. \appendix\input{card}"
    result = compiled(
        toychat(tmp_path, change), body, r"\documentclass{article}\usepackage{hyperref}\input{card}"
    )
    assert result.succeeded
    assert "Missing character" not in (tmp_path / "paper.log").read_text(errors="replace")
    printed = result.text.replace(" ", "")
    for text in [*AWKWARD, "Quoted 14%.", "Müller, Łódź, α ≤ 5", "[U+4E2D]"]:
        assert "".join(text.split()) in printed
