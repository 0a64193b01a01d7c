"""A rendered card is a document like any other, and shows where its numbers are printed."""

import shutil
import subprocess
from html import unescape

import pytest
from ruamel.yaml import YAML
from support.papers import claim_of, write_claims
from support.paths import TOYCHAT

from fairness_card import derive, render, validate

GAPS = [("F1", "0.12", "match"), ("F2", "0.01", "match"), ("F3", "0.04", "match")]
IN_THE_TABLE = {"under": "refusal-gap", "table": 1, "rows": "family", "column": "Stated"}


@pytest.fixture
def reading(tmp_path):
    """ToyChat's card, whose claim `refusal-gap` reads a document in place of its value."""

    def reading(name, printed):
        shutil.copy(TOYCHAT / "cells.csv", tmp_path)
        card = YAML().load(TOYCHAT / "card.yaml")
        (claim,) = (claim for claim in card["claims"] if claim["id"] == "refusal-gap")
        del claim["value"]
        card["schema_version"] = "1.1"
        card["documents"], claim["printed"] = {"page": {"path": name}}, {"in": "page", **printed}
        YAML().dump(card, tmp_path / "card.yaml")
        return tmp_path / "card.yaml"

    return reading


def gaps(report):
    assert [finding.message for finding in report.findings if finding.severity == "error"] == []
    return [(row.group["family"], row.stated, row.status) for row in report.claims if row.id == "refusal-gap"]


@pytest.mark.slow
@pytest.mark.parametrize(("to", "name"), [("html", "c.html"), ("markdown", "c.md"), ("latex", "c.tex")])
def test_a_rendering_is_read_back(tmp_path, reading, to, name):
    (tmp_path / name).write_text(text := render(TOYCHAT / "card.yaml", to=to), encoding="utf-8")
    report = validate(card := reading(name, IN_THE_TABLE))
    assert gaps(report) == GAPS
    row = next(row for row in report.claims if row.file)
    assert "0.12" in text.splitlines()[row.line - 1]
    assert f"{name}:{row.line}" in unescape(render(card, to=to))


@pytest.mark.slow
def test_a_paper_that_quotes_the_card_is_read_with_its_numbers(tmp_path, reading):
    (tmp_path / "c.tex").write_text(render(TOYCHAT / "card.yaml", to="latex"), encoding="utf-8")
    body = "Gaps: \\fcnumber{refusal-gap/F1}, \\fcnumber{refusal-gap/F2}, \\fcnumber{refusal-gap/F3}."
    (tmp_path / "p.tex").write_text(
        f"\\documentclass{{article}}\\input{{c}}\n\\begin{{document}}{body}\\end{{document}}"
    )
    assert gaps(derive(reading("p.tex", {"text": "Gaps: {}, {}, {}", "number": ["F1", "F2", "F3"]}))) == GAPS


@pytest.mark.slow
def test_a_number_that_is_printed_twice_is_one_macro(tmp_path, reading):
    (tmp_path / "p.md").write_text("Gaps: 0.12, 0.01, 0.04. Gaps: 0.12, 0.01, 0.05.")
    text = render(reading("p.md", {"text": "Gaps: {}, {}, {}", "number": ["F1", "F2", "F3"]}), to="latex")
    assert text.count("\\fc@define{number}{refusal-gap/F1}{0.12}") == 1
    assert "\\fc@define{number}{refusal-gap/F3}{\\fc@stop{" in text


@pytest.mark.toolchain
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_the_compiled_pdf_is_read_back(tmp_path, reading):
    (tmp_path / "c.tex").write_text(render(TOYCHAT / "card.yaml", to="latex"), encoding="utf-8")
    subprocess.run(
        ["pdflatex", "-halt-on-error", "c"], cwd=tmp_path, capture_output=True, check=True, timeout=120
    )
    printed = {"under": "refusal-gap", "text": "F1 {} … F2 {} … F3 {}", "number": ["F1", "F2", "F3"]}
    report = validate(reading("c.pdf", printed))
    assert gaps(report) == GAPS
    assert all(row.page and not row.line for row in report.claims if row.file)


def test_a_page_names_a_paper_outside_its_folder_by_a_relative_path(tmp_path):
    (tmp_path / "audit").mkdir()
    file = write_claims(tmp_path / "audit", {"../p.md": "A rate of 0.9."}, claim_of({"text": "rate of {}"}))
    page = render(file, root=tmp_path)
    assert ("../p.md, line 1" in page, str(tmp_path) in page) == (True, False)
