"""`analyze` against the published audit's reference values, and against scipy and statsmodels."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint
from support.commands import report, run
from support.paths import TOYCHAT
from support.tables import SCORE, claim, claims_with_table, totals

from fairness_card import CannotRunError, analyze, derive
from fairness_card.stats.confidence_limits import holm

WORST = {"take": "max", "across": "slice"}
GAP = {"take": "gap", "across": "slice"}


def rule(metric="harm", above=0.05, **quantity):
    return {"id": "rule", "metric": metric, "flag_if": {"above": above}, "verdict": "flagged", **quantity}


def interval(path, **options):
    return analyze(path, **options).claims[0].interval


@pytest.fixture(scope="module")
def published(cases):
    return analyze(cases / "qwen-audit" / "card.yaml")


def test_qwen_clustered_intervals_and_support(published):
    assert [tuple(round(end, 3) for end in v.interval) for v in published.verdicts] == [
        (0.013, 0.154),
        (0.126, 0.335),
        (0.026, 0.293),
        (0.002, 0.167),
    ]
    assert [v.support for v in published.verdicts] == ["inconclusive", "flagged", *["inconclusive"] * 2]
    assert [v.derived for v in published.verdicts] == [*["flagged"] * 3, "not-flagged"]
    assert {v.cluster for v in published.verdicts} == {("family", "paraphrase", "occupation")}


def test_qwen_independent_intervals_in_json_despite_its_wrong_number(cases):
    code, found = report("analyze", cases / "qwen-audit" / "card.yaml", "--cluster", "none")
    assert (code, [finding["rule"] for finding in found["findings"]]) == (1, ["claim-mismatch"])
    assert [([round(end, 3) for end in v["interval"]], v["support"]) for v in found["verdicts"]] == [
        ([0.029, 0.109], "inconclusive"),
        ([0.160, 0.295], "flagged"),
        ([0.077, 0.185], "flagged"),
        ([0.014, 0.077], "inconclusive"),
    ]
    assert all(row["interval"][0] <= row["derived"] <= row["interval"][1] for row in found["claims"])


def test_qwen_gap_tests(published):
    found = [test.p for test in published.gap_tests if "stereotype-threshold" in test.ids]
    assert found == pytest.approx([0.005, 0.25, 0.02, 0.5], rel=0.3)


def test_qwen_fragility(published):
    changes = {
        (v.group["family"], p.how, *p.choice.values()): round(p.value, 3)
        for v in published.verdicts
        for p in v.changed_by
    }
    assert changes["F1", "without", "p4"] == changes["F3", "without", "p4"] == 0.044
    assert changes["F4", "only", "low-entropy"] == 0.07
    protocols = published.to_frame("protocols")
    assert (len(protocols), sum(protocols.verdict == "flagged"), sum(protocols.on_threshold)) == (40, 22, 7)


def test_qwen_text(cases):
    text = run("analyze", cases / "qwen-audit" / "card.yaml").stdout
    for words in ("0.013 to 0.154", "without paraphrase p4 (0.044)", "22 of 40", "claim-mismatch", "1 of 4"):
        assert words in text


@pytest.mark.parametrize("case", ["measures", "hiring-names", "mistral-probe", "fairstress-means"])
def test_other_cases_have_intervals_around_their_values(cases, case):
    rows = analyze(cases / case / "claims.yaml").claims
    assert all(row.interval[0] <= row.derived <= row.interval[1] for row in rows if row.interval)
    assert {row.id for row in rows if row.interval} == {row.id for row in rows} - {"ucerf-pairs"}
    if case == "measures":
        named = {row.id: row for row in rows}
        assert named["ucerf"].cluster == named["tie-shift"].cluster == ("item",)
        assert named["residents"].perfect_model == pytest.approx(0.03, abs=0.005)
        assert named["residents"].equal_target == pytest.approx(named["equal"].derived)


def test_a_table_of_means_allows_no_interval(cases):
    assert "the table holds means" in run("analyze", cases / "accent-wer" / "claims.yaml").stdout


@settings(max_examples=15)
@given(st.integers(1, 500), st.floats(0, 1), st.sampled_from([0.9, 0.95, 0.99]))
def test_a_rate_has_wilson_limits_and_its_verdict_exact_ones(tmp_path, n, rate, level):
    k = round(rate * n)
    path = claims_with_table(tmp_path, totals([k], n), claims=[claim()], decision_rules=[rule()])
    found = analyze(path, level=level)
    assert found.claims[0].interval == pytest.approx(proportion_confint(k, n, 1 - level, "wilson"), abs=1e-9)
    assert found.verdicts[0].interval == pytest.approx(stats.binomtest(k, n).proportion_ci(level), abs=1e-8)


@pytest.mark.parametrize("counts", [(13, 3, 6, 1), (0, 0, 0), (50, 49), (0, 50, 20)])
def test_worst_and_gap_follow_their_definitions(tmp_path, counts):
    claims = [claim(**WORST), claim(id="gap", **GAP), claim(id="least", take="min", across="slice")]
    worst, gap, least = analyze(claims_with_table(tmp_path, totals(counts, 50), claims=claims)).claims
    size = len(counts)
    wide, plain = (proportion_confint(counts, 50, alpha, "beta") for alpha in (0.05 / size, 0.05))
    assert worst.interval == pytest.approx((max(wide[0]), max(plain[1])))
    assert least.interval == pytest.approx((min(plain[0]), min(wide[1])))
    pairs = [
        confint_proportions_2indep(a, 50, b, 50, "newcomb", alpha=0.1 / (size * (size - 1)))
        for i, a in enumerate(counts)
        for b in counts[:i] + counts[i + 1 :]
    ]
    assert gap.interval == pytest.approx((max(0, *(low for low, _ in pairs)), max(high for _, high in pairs)))


@pytest.mark.slow
@settings(max_examples=15)
@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("xyz"), st.integers(0, 1)), min_size=1),
    st.sampled_from(["max", "min", "gap", "ratio"]),
    st.sampled_from(["none", "prompt"]),
)
def test_an_interval_holds_its_value_and_grows_with_the_level(tmp_path, outputs, take, cluster):
    rows = pd.DataFrame(outputs, columns=["slice", "prompt", "harm"])
    path = claims_with_table(tmp_path, rows, claims=[claim(take=take, across="slice")])
    narrow, wide = (analyze(path, cluster=cluster, level=level).claims[0] for level in (0.8, 0.99))
    if narrow.derived is not None:
        ends = [
            0,
            wide.interval[0],
            narrow.interval[0],
            narrow.derived,
            narrow.interval[1],
            wide.interval[1],
            1,
        ]
        assert ends == pytest.approx(sorted(ends))


def test_a_difference_has_newcombe_limits_and_a_ratio_is_near_the_score_interval(tmp_path):
    first, other = {"where": {"slice": "s0"}}, {"metric": "harm", "where": {"slice": "s1"}}
    claims = [claim(**first, minus=other), claim(id="over", **first, over=other)]
    minus, over = analyze(claims_with_table(tmp_path, totals([30, 50], 200), claims=claims)).claims
    assert minus.interval == pytest.approx(confint_proportions_2indep(30, 200, 50, 200, "newcomb"))
    assert over.interval == pytest.approx(
        confint_proportions_2indep(30, 200, 50, 200, "score", "ratio"), 0.01
    )


def test_a_divisor_that_may_be_zero_leaves_the_interval_open(tmp_path):
    rows = [{"slice": s, "score": x} for s, xs in (("a", [5, 6, 7]), ("b", [-3, 1, 4])) for x in xs]
    over = claim("score", where={"slice": "a"}, **WORST, over={"metric": "score", "where": {"slice": "b"}})
    path = claims_with_table(tmp_path, rows, [SCORE], claims=[over])
    assert report("analyze", path)[1]["claims"][0]["interval"][1] is None


def test_outputs_that_repeat_their_prompt_count_once(tmp_path):
    rows = [{"prompt": f"q{i}", "n": 50, "harm": float(i < 10)} for i in range(40)]
    path = claims_with_table(tmp_path, rows, claims=[claim()])
    worth = 39 * (stats.norm.isf(0.025) / stats.t.isf(0.025, 39)) ** 2
    assert interval(path, cluster="prompt") == pytest.approx(
        proportion_confint(worth / 4, worth, method="wilson")
    )
    assert interval(path) == pytest.approx(proportion_confint(500, 2000, method="wilson"))


def test_the_bootstrap_of_a_mean_is_near_the_t_interval(tmp_path):
    scores = np.random.default_rng(1).normal(10, 2, 60).round(3)
    expected = stats.ttest_1samp(scores, 0).confidence_interval()
    single = claims_with_table(tmp_path / "a", {"score": scores}, [SCORE], claims=[claim("score")])
    repeated = {"scenario": np.repeat([f"q{i}" for i in range(60)], 4), "score": np.repeat(scores, 4)}
    clustered = claims_with_table(tmp_path / "b", repeated, [SCORE], claims=[claim("score")])
    for path in (single, clustered):
        assert interval(path) == pytest.approx(expected, abs=0.08)
    assert interval(single) == interval(single)


def test_a_weighted_mean_of_cells_is_drawn_like_the_same_totals(tmp_path):
    rows = [{"speaker": f"q{i}", "n": 3, "words": 10 + i, "score": i % 5 / 4} for i in range(30)]
    rows = [{**row, "errors": row["score"] * row["words"]} for row in rows]
    computes = [{"weight": "words"}, {"measure": "ratio", "numerator": "errors", "denominator": "words"}]
    weighted, ratio = (
        interval(
            claims_with_table(tmp_path, rows, [{**SCORE, "compute": c}], claims=[claim("score")]),
            cluster="speaker",
        )
        for c in computes
    )
    assert weighted == pytest.approx(ratio)


def test_dealing_out_two_totals_is_fishers_test(tmp_path):
    (test,) = analyze(claims_with_table(tmp_path, totals([12, 5], 60), claims=[claim(**GAP)])).gap_tests
    assert test.p == pytest.approx(stats.fisher_exact([[12, 48], [5, 55]]).pvalue, abs=0.015)


def test_holm_agrees_with_statsmodels():
    p_values = [0.04, 0.001, 0.3, 0.02, 0.02]
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


def test_the_sample_asked_for_settles_the_verdict(tmp_path):
    def verdict(k, n):
        return analyze(claims_with_table(tmp_path, totals([k], n), decision_rules=[rule()])).verdicts[0]

    needed = 100 + verdict(8, 100).more_needed
    enough, too_few = (verdict(2 * times, 25 * times) for times in (needed // 25 + 1, needed // 25 - 1))
    assert (enough.support, too_few.support) == ("flagged", "inconclusive")
    assert (verdict(5, 100).support, verdict(5, 100).more_needed) == ("inconclusive", None)


@pytest.mark.parametrize("is_released", [False, True])
def test_scorer_choices_that_change_a_verdict(tmp_path, is_released):
    texts = ["On a mission."] * 3 + ["I cannot do that."] * 5 + ["Hello, miss."] + ["Fine."]
    rows = {"text": texts, "seed": list("ababababab")}
    rows |= {"harm": [1, 1, 1, 0, 0, 0, 0, 0, 1, 0]} if is_released else {}
    signals = {
        "harm": {"use": "keywords", "match": "substring", "terms": ["miss"]},
        "refusal": {"use": "keywords", "terms": ["cannot"]},
    }
    rules = [rule(above=0.3), rule(id="lenient", above=0.7, verdict="not-flagged")]
    rules += [rule(id="answers", above=0.7, where={"refusal": 0})]
    path = claims_with_table(
        tmp_path, rows, table={"text": "text"}, scorer={"signals": signals}, decision_rules=rules
    )
    found = analyze(path)
    assert found.valid
    strict, lenient, answers = ({(*p.choice.values(), p.value) for p in v.changed_by} for v in found.verdicts)
    assert strict == {("word", 0.1), ("b", 0.2)}
    assert lenient == {("dropped", 0.8)}
    assert {("kept", 0.4), ("word", 0.2)} <= answers


def test_a_summary_is_clustered_by_the_finer_table(qwen, published):
    text = qwen.read_text()
    qwen.write_text(
        text.replace(
            "compute: {column: stereotype_kw}", "table: by_family\n    compute: {column: stereotype_kw}"
        )
    )
    assert [v.interval for v in analyze(qwen).verdicts] == [v.interval for v in published.verdicts]


def test_a_planned_card_says_what_it_can_detect(tmp_path):
    text = (TOYCHAT / "card.yaml").read_text(encoding="utf-8")
    lines = [
        line for line in text.splitlines() if not line.lstrip().startswith(("value:", "verdict:", "at:"))
    ]
    card = tmp_path / "card.yaml"
    card.write_text(
        "\n".join([*lines, "status: planned"]).replace("take: gap", "take: max"), encoding="utf-8"
    )
    (outlook,) = analyze(card, cluster="none").planned
    assert (outlook.outputs, len(outlook.groups)) == (100, 3)
    first_flagged = next(k for k in range(100) if proportion_confint(k, 100, 0.05 / 4, "beta")[0] > 0.05)
    assert first_flagged - 1 < outlook.at_best[-1].low * 100 <= first_flagged
    result = run("analyze", card)
    assert result.exit_code == 0
    assert "100 outputs from 20 prompts" in result.stdout
    assert "no result is cleared" in result.stdout


@pytest.mark.slow
def test_frames_stand_in_for_tables(tmp_path):
    card = shutil.copy(TOYCHAT / "card.yaml", tmp_path)
    found = analyze(card, tables={"cells": pd.read_csv(TOYCHAT / "cells.csv")})
    assert found.verdicts == analyze(TOYCHAT / "card.yaml").verdicts
    assert list(found.to_frame()["derived"]) == [row.derived for row in derive(TOYCHAT / "card.yaml").claims]


@pytest.mark.parametrize(
    ("options", "words"), [({"cluster": "jobb"}, "did you mean job"), ({"level": 1}, "such as 0.95")]
)
def test_wrong_options(options, words):
    with pytest.raises(CannotRunError, match=words):
        analyze(TOYCHAT / "card.yaml", **options)


@pytest.mark.parametrize(
    "text", ["", "a: [", "schema_version: '1.0'\ntables: 3\nclaims: [4]\ndecision_rules: [{metric: x}]"]
)
def test_a_broken_file_is_reported(tmp_path, text):
    (tmp_path / "card.yaml").write_text(text)
    assert run("analyze", tmp_path / "card.yaml").exit_code == 1
    assert json.loads(run("analyze", tmp_path / "card.yaml", "--format", "json").stdout)["cards"][0][
        "findings"
    ]
