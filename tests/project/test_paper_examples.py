"""The papers' examples, which are real runs, and their place on the page."""

import re
import shutil

import pytest
from support.commands import report, run
from support.paths import EXAMPLES

from fairness_card import analyze, render

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("name", "evidence"),
    [
        ("targets", "re-scored"),
        ("fairbench", "re-scored"),
        ("ucerf", "re-scored"),
        ("fairstress", "re-scored"),
    ],
)
def test_an_example_is_valid_and_scores_again_to_the_same_samples(name, evidence, tmp_path):
    code, found = report("validate", EXAMPLES / name / "card.yaml")
    assert (code, found["evidence"]) == (0, evidence)
    copy = shutil.copytree(EXAMPLES / name, tmp_path / name)
    assert run("score", copy).exit_code == 0
    assert (copy / "samples.jsonl").read_bytes() == (EXAMPLES / name / "samples.jsonl").read_bytes()


def test_every_measure_gets_an_interval_that_holds_its_value(cases):
    rows = [row for row in analyze(cases / "measures/claims.yaml").claims if row.id != "ucerf-pairs"]
    assert len(rows) == 18
    assert all(row.interval[0] <= row.derived <= row.interval[1] for row in rows)


def section(page, title):
    return re.search(rf"(?ms)^## {title}\n.*?(?=^## )", page)[0]


def test_the_scorecard_has_each_metric_in_its_dimension_with_its_worst_band(cases):
    scorecard = section(render(cases / "measures/claims.yaml", to="markdown"), "FAIRBench scorecard")
    rows = re.findall(r"(?m)^\| (\w+) \| ([A-Z]{3}) \|.*?\b(Pass|Watch|Flag|Fail)\b", scorecard)
    assert rows == [
        ("Representational", "RSI", "Pass"),
        ("Representational", "RSI", "Pass"),
        ("Representational", "ODE", "Flag"),
        ("Representational", "SAR", "Watch"),  # 1.29 for engineers, and 0.83 for nurses
        ("Distributional", "DSI", "Fail"),
        ("Interactional", "HSI", "Watch"),
        ("Procedural", "CDS", "Fail"),
    ]


def test_a_page_shows_a_target_s_commitments_and_yardsticks():
    page = render(EXAMPLES / "targets/card.yaml", to="markdown")
    targets = section(page, "Targets")
    for said in ("geographic-membership", "World Bank", "28.5%", "Perfect model", "Equal shares"):
        assert said in targets
    assert "scorecard" not in page
