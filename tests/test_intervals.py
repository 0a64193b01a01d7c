"""An interval that a claim states. tests/conformance/interval-* has a case for each rule."""

import subprocess
import sys
from pathlib import Path

import pytest
from made_up_audits import SCORE, claims_file, totals
from statsmodels.stats.proportion import proportion_confint
from table_kit import rules

from fairness_card import analyze, derive, validate

PUBLISHED = "    value: {F1: 0.065, F2: 0.230, F3: 0.130, F4: 0.040}\n"
CLUSTERED = "low: {F1: .013, F2: .126, F3: .026, F4: .002}, high: {F1: .154, F2: .335, F3: .293, F4: .167}"
INDEPENDENT = "low: {F1: .029, F2: .160, F3: .077, F4: .014}, high: {F1: .109, F2: .295, F3: .185, F4: .077}"


def stating(card, interval):
    text = card.read_text().replace("F2: 0.005, F3: 0.005", "F2: 0.005, F3: 0.000")
    card.write_text(text.replace(PUBLISHED, f"{PUBLISHED}    interval: {interval}\n", 1))
    return card


@pytest.mark.parametrize(
    ("interval", "found", "evidence"),
    [
        (f"{CLUSTERED}, level: 0.95, method: clopper-pearson, cluster: prompt", [], "re-derived"),
        (
            f"{CLUSTERED}, level: 95%, method: Clopper–Pearson, cluster: [paraphrase, occupation]",
            [],
            "re-derived",
        ),
        (CLUSTERED, [], "re-derived"),
        (f"{INDEPENDENT}, cluster: none", [], "re-derived"),
        (INDEPENDENT, ["interval-unclustered"], "re-derived"),
        (f"{INDEPENDENT}, cluster: prompt", ["interval-mismatch"] * 5, "partly-derived"),
        (CLUSTERED.replace(".335", ".336"), ["interval-mismatch"], "partly-derived"),
        (f"{INDEPENDENT}, method: bootstrap", [], "partly-derived"),
        (CLUSTERED.replace(", F4: .167", ""), ["group-missing"], "re-derived"),
        (CLUSTERED.replace("F4: .167", "F5: .167"), ["group-unknown"], "partly-derived"),
        (f"{CLUSTERED}, cluster: job", ["column-unknown"], "partly-derived"),
        ("low: 0.1, high: 0.2", ["result-shape"] * 2, "re-derived"),
    ],
)
def test_the_qwen_intervals_as_stated(qwen, interval, found, evidence):
    report = validate(stating(qwen, f"{{{interval}}}"))
    assert (rules(report), report.evidence) == (found, evidence)


def test_each_end_is_a_row_of_the_report(qwen):
    report = validate(stating(qwen, f"{{{CLUSTERED.replace('.335', '.353')}}}"))
    (wrong,) = [row for row in report.claims if row.status != "match"]
    assert (len(report.claims), report.valid) == (12 + 8, False)
    assert (wrong.id, wrong.group, wrong.stated) == ("worst-stereotype-rate.high", {"family": "F2"}, ".353")
    assert report.findings[0].pointer == "/claims/0/interval/high/F2"


@pytest.mark.parametrize(
    "blank", ["{}", "TODO", "{low: TODO, high: TODO}", f"{{{CLUSTERED.replace('.335', '.5')}}}"]
)
def test_write_fills_it_in(qwen, blank):
    assert derive(stating(qwen, blank), write=True).valid
    report = validate(qwen)
    assert (rules(report), report.evidence) == ([], "re-derived")
    assert "cluster: prompt" in qwen.read_text()
    highs = [row.derived for row in report.claims if row.id.endswith(".high")]
    assert highs == pytest.approx([0.154, 0.335, 0.293, 0.167], abs=0.0005)
    assert not derive(qwen, write=True).changes


@pytest.mark.parametrize(("method", "theirs"), [("wilson", "wilson"), ("clopper-pearson", "beta")])
def test_the_method_and_level_are_the_claims_own(tmp_path, method, theirs):
    low, high = (f"{end:.2%}" for end in proportion_confint(26, 200, 0.1, theirs))
    for level, is_valid in ((0.9, True), (0.95, False)):
        interval = {"low": low, "high": high, "level": level, "method": method}
        claims = [{"id": "it", "metric": "harm", "value": 0.13, "interval": interval}]
        assert derive(claims_file(tmp_path, totals([26], 200), claims=claims)).valid == is_valid


def test_a_bootstrap_is_written_once_and_then_asserted(tmp_path):
    claims = [{"id": "it", "metric": "score", "value": 9.5, "interval": {}}]
    path = claims_file(tmp_path, {"score": range(20)}, [SCORE], claims=claims)
    _, low, high = derive(path, write=True).claims
    assert (low.status, high.status, "bootstrap" in path.read_text()) == ("asserted", "asserted", True)
    assert (float(low.stated), float(high.stated)) == pytest.approx(
        analyze(path).claims[0].interval, abs=0.001
    )
    assert not derive(path, write=True).changes


def test_validate_loads_scipy_only_for_a_stated_interval(qwen):
    plain = Path(__file__).parents[1] / "examples" / "toychat" / "card.yaml"
    script = (
        "import sys, fairness_card\n"
        "for card in sys.argv[1:]:\n"
        "    fairness_card.validate(card)\n"
        "    print('scipy' in sys.modules, 'scipy.stats' in sys.modules)"
    )
    command = [sys.executable, "-c", script, plain, stating(qwen, f"{{{CLUSTERED}}}")]
    assert (
        subprocess.run(command, capture_output=True, text=True, check=True).stdout
        == "False False\nTrue False\n"
    )
