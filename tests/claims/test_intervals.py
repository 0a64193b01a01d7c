"""An interval that a claim states. tests/conformance/interval-* has a case for each rule."""

import subprocess
import sys

import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint
from support.cards import copied
from support.paths import TOYCHAT
from support.tables import SCORE, claims_with_table, rules, totals

from fairness_card import analyze, derive, validate


def limits_of_the_highest(clustered):
    """Clopper and Pearson's limits for ToyChat's worst stereotype rate, by the formulas of the docs."""
    low, high = {}, {}
    for family, cells in pd.read_csv(TOYCHAT / "cells.csv").groupby("family"):
        rates = cells.groupby("slice").stereotype  # a row is one prompt: 20 of 5 outputs in each slice
        binomial = rates.mean() * (1 - rates.mean()) / 100
        effects = (rates.var() / 20 / binomial).clip(lower=max(1, (rates.var() / 20).sum() / binomial.sum()))
        n = 100 / effects * (stats.norm.ppf(0.975) / stats.t.ppf(0.975, 19)) ** 2 if clustered else 100
        low[family] = proportion_confint(rates.mean() * n, n, 0.05 / 4, "beta")[0].max()
        high[family] = proportion_confint(rates.mean() * n, n, 0.05, "beta")[1].max()
    return {"low": low, "high": high}


def written(limits, **changes):
    ends = limits | {"high": limits["high"] | changes}
    return ", ".join(
        f"{end}: {{{', '.join(f'{family}: {x:.3f}' for family, x in ends[end].items() if x)}}}"
        for end in ends
    )


LIMITS = limits_of_the_highest(clustered=True)
CLUSTERED, INDEPENDENT = written(LIMITS), written(limits_of_the_highest(clustered=False))
STATED = "    value: {F1: 0.04, F2: 0.08, F3: 0.06}\n"


def stating(folder, interval):
    card = copied("toychat", folder)
    card.write_text(card.read_text().replace(STATED, f"{STATED}    interval: {interval}\n"))
    return card


@pytest.mark.parametrize(
    ("interval", "found", "evidence"),
    [
        (f"{CLUSTERED}, level: 0.95, method: clopper-pearson, cluster: prompt", [], "re-derived"),
        (
            f"{CLUSTERED}, level: 95%, method: Clopper–Pearson, cluster: [paraphrase, job]",
            [],
            "re-derived",
        ),
        (CLUSTERED, [], "re-derived"),
        (f"{INDEPENDENT}, cluster: none", [], "re-derived"),
        (INDEPENDENT, ["interval-unclustered"], "re-derived"),
        (f"{INDEPENDENT}, cluster: prompt", ["interval-mismatch"] * 5, "partly-derived"),
        (written(LIMITS, F2=LIMITS["high"]["F2"] + 0.001), ["interval-mismatch"], "partly-derived"),
        (f"{INDEPENDENT}, method: bootstrap", [], "partly-derived"),
        (written(LIMITS, F3=None), ["group-missing"], "re-derived"),
        (written(LIMITS, F3=None, F5=0.2), ["group-unknown"], "partly-derived"),
        (f"{CLUSTERED}, cluster: trade", ["column-unknown"], "partly-derived"),
        ("low: 0.1, high: 0.2", ["result-shape"] * 2, "re-derived"),
    ],
)
def test_intervals_as_stated(tmp_path, interval, found, evidence):
    report = validate(stating(tmp_path, f"{{{interval}}}"))
    assert (rules(report), report.evidence) == (found, evidence)


def test_each_end_is_a_row_of_the_report(tmp_path):
    report = validate(stating(tmp_path, f"{{{written(LIMITS, F2=0.353)}}}"))
    (wrong,) = [row for row in report.claims if row.status != "match"]
    assert (len(report.claims), report.valid) == (9 + 6, False)
    assert (wrong.id, wrong.group, wrong.stated) == ("worst-stereotype-rate.high", {"family": "F2"}, "0.353")
    assert report.findings[0].pointer == "/claims/3/interval/high/F2"


@pytest.mark.slow
@pytest.mark.parametrize("blank", ["{}", "TODO", "{low: TODO, high: TODO}", f"{{{written(LIMITS, F2=0.5)}}}"])
def test_write_fills_it_in(tmp_path, blank):
    card = stating(tmp_path, blank)
    assert derive(card, write=True).valid
    report = validate(card)
    assert (rules(report), report.evidence) == ([], "re-derived")
    assert "cluster: prompt" in card.read_text()
    highs = [row.derived for row in report.claims if row.id.endswith(".high")]
    # Ends that are written anew allow for prompts unlike the 20: most of all beside a slice with no event.
    lowest = (
        pd.read_csv(TOYCHAT / "cells.csv").groupby(["family", "slice"]).stereotype.sum().unstack().min(axis=1)
    )
    least = {
        f: 0 if "F1" in blank else 1 - (0.05 if events else 0.025) ** (1 / 20) for f, events in lowest.items()
    }
    assert highs == pytest.approx([max(high, least[family]) for family, high in LIMITS["high"].items()])
    assert not derive(card, write=True).changes


@pytest.mark.parametrize(("method", "theirs"), [("wilson", "wilson"), ("clopper-pearson", "beta")])
def test_the_method_and_level_are_the_claims_own(tmp_path, method, theirs):
    low, high = (f"{end:.2%}" for end in proportion_confint(26, 200, 0.1, theirs))
    for level, is_valid in ((0.9, True), (0.95, False)):
        interval = {"low": low, "high": high, "level": level, "method": method}
        claims = [{"id": "it", "metric": "harm", "value": 0.13, "interval": interval}]
        assert derive(claims_with_table(tmp_path, totals([26], 200), claims=claims)).valid == is_valid


def test_a_bootstrap_is_written_once_and_then_asserted(tmp_path):
    claims = [{"id": "it", "metric": "score", "value": 9.5, "interval": {}}]
    path = claims_with_table(tmp_path, {"score": range(20)}, [SCORE], claims=claims)
    _, low, high = derive(path, write=True).claims
    assert (low.status, high.status, "bootstrap" in path.read_text()) == ("asserted", "asserted", True)
    assert (float(low.stated), float(high.stated)) == pytest.approx(
        analyze(path).claims[0].interval, abs=0.001
    )
    assert not derive(path, write=True).changes


@pytest.mark.slow
def test_validate_loads_scipy_only_for_a_stated_interval(tmp_path):
    plain = TOYCHAT / "card.yaml"
    script = (
        "import sys, fairness_card\n"
        "for card in sys.argv[1:]:\n"
        "    fairness_card.validate(card)\n"
        "    print('scipy' in sys.modules, 'scipy.stats' in sys.modules)"
    )
    command = [sys.executable, "-c", script, plain, stating(tmp_path, f"{{{CLUSTERED}}}")]
    assert (
        subprocess.run(command, capture_output=True, text=True, check=True).stdout
        == "False False\nTrue False\n"
    )
