"""Each command takes a card with steps, a formula, a test and a regression, or says why not."""

import json
from itertools import product

import pytest
from scipy.stats import fisher_exact
from support.cards import BASE
from support.commands import report, run

KEPT = (("F1", "1"), ("F1", "2"))
METRIC = BASE["metrics"][0]
METRICS = [
    METRIC,
    METRIC | {"name": "helped", "compute": {"formula": "1 - refusal"}, "worse": "lower"},
    METRIC
    | {
        "name": "differs",
        "unit": "score",
        "compute": {"measure": "test", "test": "fisher", "column": "refusal", "between": "slice"},
    },
    METRIC
    | {
        "name": "fit",
        "unit": "score",
        "compute": {
            "measure": "regression",
            "model": "ols",
            "column": "refusal",
            "predictors": ["slice"],
            "reference": {"slice": "young"},
        },
    },
]
CLAIMS = [
    {"id": "helped", "metric": "helped", "value": "TODO"},
    {"id": "p", "metric": "differs", "report": "p", "value": "TODO"},
    {"id": "slope", "metric": "fit", "term": "slice=old", "report": "coefficient", "value": "TODO"},
]
RULE = {
    "id": "significant",
    "rule": "Flag a p-value below 0.05.",
    "metric": "differs",
    "report": "p",
    "flag_if": {"below": 0.05},
    "verdict": "TODO",
}


def finished(folder, limit="words > 0"):
    """6 of the 8 outputs for the old are refusals, and none of those for the young."""
    folder.mkdir()
    rows = product(("young", "old"), ("F1", "F2"), "1234")
    lines = (
        f"{age},{family},{seed},{5 if age == 'old' and (family, seed) not in KEPT else 50}\n"
        for age, family, seed in rows
    )
    (folder / "t.csv").write_text("slice,family,seed,words\n" + "".join(lines))
    tables = {"t": {"path": "t.csv", "steps": [{"calculate": {"refusal": f"words < 10 and {limit}"}}]}}
    changes = {"tables": tables, "metrics": METRICS, "claims": CLAIMS, "decision_rules": [RULE]}
    (folder / "card.json").write_text(json.dumps(BASE | {"schema_version": "1.1"} | changes, indent=1))
    assert run("derive", folder / "card.json", "--write").exit_code == 0
    return folder / "card.json"


@pytest.fixture(scope="module")
def card(tmp_path_factory):
    return finished(tmp_path_factory.mktemp("new") / "a")


def test_write_fills_them_in(card):
    data = json.loads(card.read_text())
    expected = [10 / 16, fisher_exact([[6, 2], [0, 8]]).pvalue, 0.75]
    assert [float(claim["value"]) for claim in data["claims"]] == pytest.approx(expected, rel=0.01)
    assert data["decision_rules"][0]["verdict"] == "flagged"
    assert report("validate", card, "--require", "re-derived")[0] == 0


def test_analyze_gives_a_formula_an_interval_and_says_why_a_test_has_none(card):
    code, found = report("analyze", card)
    helped, p, slope = found["claims"]
    assert (code, helped["interval"][0] < 0.625 < helped["interval"][1]) == (0, True)
    assert "over the whole interval" not in run("analyze", card).stdout
    assert ("significance test" in p["no_interval"], "regression" in slope["no_interval"]) == (True, True)


@pytest.mark.parametrize(
    "command",
    [
        ("render", "--to", "html"),
        ("render", "--to", "markdown"),
        ("render", "--to", "latex"),
        ("export", "--to", "huggingface"),
        ("export", "--to", "cyclonedx"),
    ],
)
def test_pages_and_exports_show_what_was_computed(card, command):
    result = run(command[0], card, *command[1:])
    assert result.exit_code == 0, result.output
    assert all(words in result.stdout for words in ("1 - refusal", "exact test", "10 and words"))


@pytest.mark.slow
def test_diff_compares_a_formula_and_says_what_it_leaves_out(card):
    result = run("diff", card, card)
    assert result.exit_code == 0, result.output
    assert all(f"{name} is not compared" in result.stdout for name in ("differs", "fit"))
    assert '"helped"' in run("diff", card, card, "--format", "json").stdout


def test_diff_takes_another_step_for_another_protocol(card, tmp_path):
    result = run("diff", card, finished(tmp_path / "b", "words > 1"))
    assert (result.exit_code > 0, "words > 1" in result.output) == (True, True)


def test_a_question_can_ask_for_a_coefficient(card):
    code, found = report("derive", card, "--metric", "fit.slice=old.coefficient")
    assert (code, found["claims"][0]["derived"]) == (0, pytest.approx(0.75))
    assert "NAME.TERM.REPORT" in run("derive", card, "--metric", "fit").output
