"""What `diff` takes for evidence: gaps, lost slices, and prompts in place of their repeats."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.stats.multitest import multipletests
from support.tables import RATE, claims_with_table

from fairness_card import derive, diff
from fairness_card.stats.confidence_limits import holm
from fairness_card.stats.paired import bounded_change

GAP = {"id": "unequal", "rule": "Flag it.", "metric": "harm", "across": "slice"}


def audit(folder, rates, n=2, metric=RATE, take=None, samples=False):
    """`rates` has a list for each slice, with a rate for each prompt."""
    rows = [
        {"slice": name, "prompt": f"q{i}", "n": n, "harm": rate}
        for name, each in rates.items()
        for i, rate in enumerate(each)
    ]
    if samples:
        rows = [{key: row[key] for key in ("slice", "prompt", "harm")} for row in rows for _ in range(n)]
    bounds = {"below": 0.8} if take == "ratio" else {"above": 0.1}
    rules = {"decision_rules": [GAP | {"take": take, "flag_if": bounds}]} if take else {}
    path = claims_with_table(folder, rows, [metric], **rules)
    assert derive(path, write=True).valid
    return path


@pytest.mark.parametrize("take", ["gap", "ratio"])
@pytest.mark.parametrize("metric", [RATE, RATE | {"worse": "neither"}])
def test_a_gap_that_grows_is_a_regression_though_no_slice_is_worse(tmp_path, take, metric):
    even = audit(tmp_path / "old", dict.fromkeys("abc", [1] * 30), metric=metric, take=take)
    uneven = audit(tmp_path / "new", {"a": [0] * 30, "b": [0] * 30, "c": [1] * 30}, metric=metric, take=take)
    found = diff(even, uneven)
    (rule,) = found.rule_changes
    assert (found.outcome, rule.rule, rule.status) == ("regression", "unequal", "worse")
    assert (abs(rule.change), len(rule.changed_prompts)) == (1, 30)
    assert diff(uneven, even).rule_changes[0].status == "better"


@pytest.mark.parametrize("new", [{"a": [0] * 30}, {"a": [0] * 30, "b": [0] * 20}])
def test_lost_slices_and_prompts_do_not_pass(tmp_path, new):
    old = audit(tmp_path / "old", {"a": [0] * 30, "b": [0] * 20 + [1] * 10})
    found = diff(old, audit(tmp_path / "new", new))
    assert (found.outcome, "slice b" in found.lost[0]) == ("inconclusive", True)


def test_a_new_slice_is_no_loss(tmp_path):
    old, new = (
        audit(tmp_path / "old", {"a": [0] * 30}),
        audit(tmp_path / "new", dict.fromkeys("ab", [0] * 30)),
    )
    assert diff(old, new).outcome == "no-regression"


@pytest.mark.slow
@settings(max_examples=8)
@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 1)), min_size=12, max_size=30), st.booleans())
def test_identical_repeats_are_one_piece_of_evidence(tmp_path, prompts, samples):
    def p(n):
        sides = zip("ab", zip(*prompts, strict=True), strict=True)
        return (
            diff(*(audit(tmp_path / side, {"s": rates}, n, samples=samples) for side, rates in sides))
            .changes[0]
            .p
        )

    assert p(10) == pytest.approx(p(1))


@pytest.mark.slow
def test_equally_good_models_that_fail_on_different_prompts_rarely_raise_an_alarm(tmp_path):
    import pandas as pd

    random, path = np.random.default_rng(0), audit(tmp_path, dict.fromkeys("ab", [0] * 30), 10)
    table = pd.read_csv(tmp_path / "table.csv")

    def model():
        return {"main": table.assign(harm=random.binomial(1, 0.2, len(table)))}

    outcomes = [diff(path, path, old_tables=model(), new_tables=model()).outcome for _ in range(60)]
    assert outcomes.count("no-regression") >= 57


def test_a_regression_in_single_outputs_names_its_prompts(tmp_path):
    old, new = (audit(tmp_path / str(k), {"a": [0.5] * k + [0] * (30 - k)}) for k in (0, 12))
    (change,) = diff(old, new).changes
    assert change.p == pytest.approx(2 / 2**12)
    assert [each.prompt["prompt"] for each in change.changed_prompts] == [f"q{i}" for i in range(12)]


def test_a_few_prompts_that_all_collapse_are_a_regression(tmp_path):
    (change,) = diff(audit(tmp_path / "old", {"a": [0] * 4}), audit(tmp_path / "new", {"a": [1] * 4})).changes
    # Two coins differ this way a quarter of the time. The p allows for two sides and two tests.
    assert (change.status, change.p) == ("worse", pytest.approx(4 / 4**4))


@given(st.integers(2, 10), st.data())
def test_the_bound_is_never_below_the_chance_for_two_coins(prompts, data):
    from scipy.stats import binom

    rise = data.draw(st.integers(1, prompts))
    chance = binom.sf(prompts + rise - 1, 2 * prompts, 0.5)
    assert bounded_change(np.array([1.0] * rise + [0.0] * (prompts - rise)))[0] >= 2 * chance - 1e-12


@pytest.mark.slow
@given(st.lists(st.floats(1e-6, 1), min_size=1, max_size=8))
def test_a_test_that_cannot_reach_a_p_does_not_count_against_it(p_values):
    expected = multipletests(p_values, method="holm")[1]
    assert holm(p_values) == pytest.approx(expected)
    assert holm([0.001, 0.5, 0.5], least=[0.001, 0.5, 0.25])[0] == 0.001
