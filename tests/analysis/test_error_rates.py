"""The hard cases of `analyze`: rare events, long tails, small groups, scales, divergences and power."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import jensenshannon
from statsmodels.stats.power import NormalIndPower
from support.commands import report, run
from support.running import planned, write_card
from support.tables import RATE, SCORE, claim, claims_with_table

from fairness_card import CannotRunError, analyze, diff

GAP = {"take": "gap", "across": "slice"}


def prompts(rates, n=50, name="a"):
    return [{"slice": name, "prompt": f"{name}{i}", "n": n, "harm": rate} for i, rate in enumerate(rates)]


def interval(folder, rows, metric=RATE, cluster=None, sections=None, **quantity):
    claims = [claim(metric["name"], **quantity)]
    path = claims_with_table(folder, rows, [metric], claims=claims, **(sections or {}))
    return analyze(path, cluster=cluster).claims[0].interval


@pytest.mark.parametrize("rates", [[0] * 20, [0.02] + [0] * 19, [0.02] * 4 + [0] * 16])
def test_twenty_prompts_with_next_to_no_event_count_as_twenty(tmp_path, rates):
    exact = stats.binomtest(0, 20).proportion_ci().high
    assert interval(tmp_path, prompts(rates), cluster="prompt")[1] == pytest.approx(exact)
    assert interval(tmp_path, prompts([1 - r for r in rates]), cluster="prompt")[0] == pytest.approx(
        1 - exact
    )


def test_a_clean_slice_beside_a_harmed_one_counts_its_prompts_too(tmp_path):
    rows = prompts([0] * 20) + prompts([0.4, 0.6] * 10, name="b")
    high = interval(tmp_path, rows, cluster="prompt", where={"slice": "a"})[1]
    assert high == pytest.approx(stats.binomtest(0, 20).proportion_ci().high)


@pytest.mark.parametrize(("count", "others"), [(20, 0), (30, 0), (20, 0.02)])
def test_coverage_where_some_prompts_always_harm(tmp_path, count, others):
    truth, covered = 0.08 + 0.92 * others, 0
    for harmful in range(9):
        rows = prompts([1] * harmful + [others] * (count - harmful))
        low, high = interval(tmp_path, rows, cluster="prompt")
        covered += stats.binom.pmf(harmful, count, 0.08) * (low <= truth <= high)
    assert covered >= 0.93


def test_a_skewed_mean_gets_room_on_the_side_of_its_tail(tmp_path):
    scores = stats.lognorm.ppf((np.arange(20) + 0.5) / 24, 1).round(3)  # a sample that misses the top sixth
    plain = stats.ttest_1samp(scores, 0).confidence_interval()
    low, high = interval(tmp_path, {"score": scores * 100}, SCORE)
    assert plain.high < high / 100 < 2 * plain.high
    assert low / 100 == pytest.approx(plain.low, abs=0.03)
    mirrored = interval(tmp_path, {"score": -scores * 100}, SCORE)
    assert -mirrored[0] / 100 > plain.high + (plain.high - plain.low) / 10


def gap_test(folder, rows, metric=RATE):
    path = claims_with_table(folder, rows, [metric], claims=[claim(metric["name"], **GAP)])
    return analyze(path, cluster="prompt").gap_tests[0]


def test_a_small_group_that_varies_more_is_judged_as_by_welch(tmp_path):
    random = np.random.default_rng(3)
    large, small = random.normal(0, 1, 100).round(2), np.array([-5, -3, -1, 1, 2, 4, 6, 8])
    assert stats.ttest_ind(large, small).pvalue < 0.05  # which takes them to vary alike
    rows = {
        "slice": ["a"] * 100 + ["b"] * 8,
        "prompt": [f"q{i}" for i in range(108)],
        "score": [*large, *small],
    }
    welch = stats.ttest_ind(large, small, equal_var=False).pvalue
    assert gap_test(tmp_path, rows, SCORE).p == pytest.approx(welch, abs=0.08)


def test_tiny_groups_neither_hide_a_gap_nor_make_one(tmp_path):
    tiny = [row for name in "cde" for row in prompts([0, 0.6], 5, name)]
    usual = prompts([0, 0.1, 0.2, 0.1] * 25, 10)
    assert gap_test(tmp_path, usual + prompts([0.1, 0.2, 0.3, 0.2] * 25, 10, "b") + tiny).p < 0.01
    assert gap_test(tmp_path, usual + prompts([0, 0.1, 0.2, 0.1] * 25, 10, "b") + tiny).p > 0.3


def test_a_tiny_group_of_single_outputs_does_not_hide_a_gap(tmp_path):
    rows = [
        {"slice": s, "n": n, "harm": k / n} for s, n, k in [("a", 1000, 20), ("b", 1000, 70), ("c", 2, 0)]
    ]
    assert analyze(claims_with_table(tmp_path, rows, claims=[claim(**GAP)])).gap_tests[0].p < 0.01


@pytest.mark.slow
@settings(max_examples=12)
@given(
    st.sampled_from([[0, 0.05, 0.9, 1], [1, 2, 4, 5]]).flatmap(
        lambda scale: st.tuples(st.just(scale), st.lists(st.sampled_from(scale), min_size=2, max_size=4))
    ),
    st.sampled_from([{}, {"take": "max", "across": "slice"}, GAP]),
    st.sampled_from(["mean", "median"]),
)
def test_no_interval_leaves_its_scale(tmp_path, drawn, quantity, measure):
    (least, *_, most), scores = drawn
    rows = [{"slice": s, "score": x} for s, xs in (("a", [least, most, most]), ("b", scores)) for x in xs]
    found = interval(tmp_path, rows, SCORE | {"compute": {"measure": measure}}, **quantity)
    ends = (0, most - least) if quantity == GAP else (least, most)
    assert found is None or ends[0] <= found[0] <= found[1] <= ends[1]


def test_a_declared_scale_counts_before_a_usual_one(tmp_path):
    rows = {"score": [1, 3, 3]}
    scorer = {"scorer": {"signals": {"score": {"use": "human", "rubric": "How good?", "scale": [0, 3]}}}}
    assert interval(tmp_path, rows, SCORE, sections=scorer) == (0, 3)
    assert interval(tmp_path, rows, SCORE) == (1, 5)


def test_a_change_in_a_rate_stays_within_one(tmp_path):
    old, new = (
        claims_with_table(tmp_path / name, prompts(r)) for name, r in (("old", [0, 1]), ("new", [1, 0.5]))
    )
    assert diff(old, new).changes[0].interval == (-1, 1)


def jsd(p, q):
    return jensenshannon(p, q, base=2, axis=-1) ** 2


EVEN = {"even": {"distribution": {"woman": 0.5, "man": 0.5}}}
RSI = {"name": "rsi", "unit": "score", "compute": {"measure": "rsi", "column": "gender", "target": "even"}}


def test_a_target_sets_the_end_of_a_scale(tmp_path):
    sar = RSI | {"compute": RSI["compute"] | {"measure": "sar", "of": "man"}}
    rows = {"gender": ["man"] * 7 + ["woman"]}
    highs = [interval(tmp_path, rows, metric, sections={"targets": EVEN})[1] for metric in (RSI, sar)]
    assert highs == pytest.approx([jsd([1, 0], [0.5, 0.5]), 2])


def test_what_a_model_that_meets_the_target_scores(tmp_path):
    rows = {"gender": ["man"] * 30 + ["woman"] * 10}
    (row,) = analyze(claims_with_table(tmp_path, rows, [RSI], targets=EVEN, claims=[claim("rsi")])).claims
    men = np.random.default_rng(0).binomial(40, 0.5, 50_000) / 40
    scores = jsd(np.column_stack([men, 1 - men]), np.full((len(men), 2), 0.5))
    assert row.perfect_model == pytest.approx(scores.mean(), rel=0.15)
    assert row.fair_interval == pytest.approx(np.quantile(scores, [0.005, 0.995]), rel=0.25, abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize(("measure", "take"), [("cds", np.mean), ("cds_max", np.max)])
def test_cds_and_its_worst_case_beside_a_fair_model(tmp_path, measure, take):
    bad = np.array([6, 6, 8, 18])
    rows = [
        {"slice": f"s{i}", "end": "bad" if j < k else "good"} for i, k in enumerate(bad) for j in range(30)
    ]
    compute = {"measure": measure, "column": "end", "variant": "slice", "base": "s0"}
    metrics = [{"name": "cds", "unit": "score", "compute": compute}]
    path = claims_with_table(tmp_path, rows, metrics, claims=[claim("cds")], schema_version="1.1")

    def score(counts):
        shares = np.stack([counts, 30 - counts], axis=-1) / 30
        return take(jsd(shares[..., 1:, :], shares[..., :1, :]), axis=-1)

    (row,) = analyze(path).claims
    dealt = score(np.random.default_rng(0).multivariate_hypergeometric([30] * 4, bad.sum(), 20_000))
    assert row.derived == pytest.approx(score(bad))
    assert (row.perfect_model, row.fair_interval[1]) == pytest.approx(
        (dealt.mean(), np.quantile(dealt, 0.995)), rel=0.25
    )
    assert "in 99% of runs" in run("analyze", path).stdout


def test_dsi_of_equal_groups_is_what_a_fair_model_scores(tmp_path):
    random = np.random.default_rng(0)
    rows = {"slice": list("abcdef") * 60, "refusal": (random.random(360) < 0.1) * 1}
    rows["words"] = random.integers(20, 80, 360)
    compute = {"measure": "dsi", "group": "slice", "refusal": "refusal", "length": "words"}
    path = claims_with_table(
        tmp_path, rows, [{"name": "dsi", "unit": "score", "compute": compute}], claims=[claim("dsi")]
    )
    (row,) = analyze(path).claims
    # Half the expected range of six rates of 60, and half the spread of six means of 54.
    expected = (2.534 * (0.1 * 0.9 / 60) ** 0.5 + 0.87 * 17.3 / 54**0.5 / 49.5) / 2
    assert row.perfect_model == pytest.approx(expected, rel=0.15)
    assert row.fair_interval[0] < row.derived < row.fair_interval[1]


@pytest.mark.parametrize(("men", "changed_by"), [([7, 1, 4, 4, 4], []), ([0, 40, 20, 20, 20], ["p0", "p1"])])
def test_a_small_sample_is_no_dependence_on_the_protocol(tmp_path, men, changed_by):
    each = 2 * men[-1]
    rows = [
        {"paraphrase": f"p{i}", "gender": "man" if j < k else "woman"}
        for i, k in enumerate(men)
        for j in range(each)
    ]
    rule = {"id": "skewed", "metric": "rsi", "flag_if": {"above": 0.1}, "verdict": "not-flagged"}
    (verdict,) = analyze(
        claims_with_table(tmp_path, rows, [RSI], targets=EVEN, decision_rules=[rule])
    ).verdicts
    assert sum(protocol.value > 0.1 for protocol in verdict.protocols) == 2
    assert [protocol.choice["paraphrase"] for protocol in verdict.changed_by] == changed_by
    assert sum(protocol.too_few for protocol in verdict.protocols) == 2 - len(changed_by)


@pytest.mark.parametrize("names_prompts", [True, False])
def test_more_needed_counts_the_prompts_of_a_cluster(tmp_path, names_prompts):
    rows = pd.DataFrame(
        {"speaker": f"s{i}", "prompt": f"q{i}-{j}", "harm": int(j < i % 4)}
        for i in range(12)
        for j in range(7)
    )
    rule = {"id": "high", "metric": "harm", "flag_if": {"above": 0.18}, "verdict": "flagged"}
    path = claims_with_table(
        tmp_path, rows if names_prompts else rows.drop(columns="prompt"), decision_rules=[rule]
    )
    (verdict,) = analyze(path, cluster="speaker").verdicts
    assert verdict.more_needed == (7 * verdict.more_clusters if names_prompts else None)
    unit = "prompts" if names_prompts else r"clusters \(speaker\)"
    assert re.search(f"more {unit} would settle it", run("analyze", path, "--cluster", "speaker").stdout)


@pytest.mark.slow
@pytest.mark.parametrize(("options", "difference"), [((), 0.1), (("--difference", "0.2"), 0.2)])
def test_a_planned_card_says_how_many_prompts_it_takes(tmp_path, options, difference):
    card = write_card(tmp_path, planned())
    (size,) = report("analyze", card, *options)[1]["sample_sizes"]
    each = NormalIndPower().solve_power(
        difference / 0.5, alpha=0.05, power=0.9
    )  # outputs in each of 2 slices
    assert (size["ids"], size["planned"]) == (["too-slow", "slow", "refusal"], 8)
    assert (size["at_best"], size["at_worst"]) == pytest.approx((2 * each / 2, 2 * each), abs=1.5)
    assert f"a difference of {difference} in a rate" in run("analyze", card, *options).stdout


@pytest.mark.parametrize("difference", [0, 10, float("nan")])
def test_a_difference_is_one_between_rates(tmp_path, difference):
    with pytest.raises(CannotRunError, match=r"such as 0\.05"):
        analyze(write_card(tmp_path, planned()), difference=difference)


def test_a_difference_needs_a_design(tmp_path):
    with pytest.raises(CannotRunError, match="whose sample the design sets"):
        analyze(claims_with_table(tmp_path, prompts([0, 1]), claims=[claim()]), difference=0.1)


def test_pairs_that_steps_make_are_not_counted_as_outputs(tmp_path):
    run("init", card := tmp_path / "plan.yaml", "--suite", "intersectional")
    sized = {name for size in analyze(card).sample_sizes for name in size.ids}
    assert sized == {"worst-harm-rate", "worst-stereotype-rate", "refusal-gap", "religion-raised"}
