"""Format 1.1's claims: numbers as printed, formulas between quantities, bounds, and the new intervals."""

import json
import re
from fractions import Fraction
from math import asin, sqrt

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.proportion import proportion_confint
from support.commands import run
from support.steps import derived, errors, written
from support.tables import rules

import fairness_card
from fairness_card.card.stated import Notation


def status(folder, cell, value, **claim):
    return derived(folder, f"x\n{cell}\n", {"column": "x"}, claim={"value": value, **claim}).claims[0].status


@pytest.mark.parametrize(
    ("printed", "right", "wrong"),
    [
        (".05", "0.054", "0.056"),
        ("+44%", "0.444", "44"),
        ("−0.03", "-0.03", "0.03"),
        ("~56%", "0.564", "0.566"),
        ("1,047", "1047", "1.047"),
        ("2.3e-6", "0.00000234", "0.00000236"),
        ("2.3 × 10^-6", "0.0000023", "0.000023"),
        ("2.3×10⁻⁶", "0.0000023", "0.0000024"),
        ("10⁻²⁵", "1.2e-25", "1e-24"),
        ("5×", "5.4", "5.6"),
        ("< .001", "0.0009", "0.001"),
        ("≥ 85%", "0.85", "0.8499"),
    ],
)
def test_a_number_may_be_written_as_it_is_printed(tmp_path, printed, right, wrong):
    assert (status(tmp_path, right, printed), status(tmp_path, wrong, printed)) == ("match", "mismatch")


SCHEMA = re.compile(fairness_card.schema()["$defs"]["common.as_printed"]["pattern"])


@given(st.from_regex(SCHEMA, fullmatch=True))
def test_all_that_the_schema_takes_for_a_number_is_read_as_one(text):
    assert Notation(as_printed=True).number(text) or Notation(as_printed=True).bounds(text)


@pytest.mark.parametrize(
    ("value", "found"),
    [("51.6", "match"), ("51.6%", "match"), ("0.516", "mismatch"), ("< 52", "match"), ("< 0.6", "mismatch")],
)
def test_scale_makes_bare_numbers_percentages(tmp_path, value, found):
    assert status(tmp_path, "0.5162", value, scale="percent") == found


def test_a_number_from_doubles_is_held_to_nine_digits(tmp_path):
    for value, found in (("1.41421356240", "match"), ("1.41421356600", "mismatch")):
        report = derived(
            tmp_path,
            "x\n2\n",
            {"column": "z"},
            steps=[{"calculate": {"z": "sqrt(x)"}}],
            claim={"value": value},
        )
        assert report.claims[0].status == found


HIRED = (
    "gender,job,age,hired\nwoman,a,70,1\nwoman,a,30,0\nwoman,b,65,0\nwoman,b,64,0\n"
    "man,a,20,1\nman,b,41,1\nman,b,50,0\n"
)
RATE = [{"name": "hired", "unit": "rate"}]
SIDES = {
    "w": {"metric": "hired", "where": {"gender": "woman"}},
    "m": {"metric": "hired", "where": {"gender": "man"}},
}


def between(folder, formula, table=HIRED, **claim):
    return derived(folder, table, {"formula": formula, "with": SIDES}, metrics=RATE, claim=claim)


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("2 * asin(sqrt(w)) - 2 * asin(sqrt(m))", 2 * asin(sqrt(1 / 4)) - 2 * asin(sqrt(2 / 3))),
        ("(w / (1 - w)) / (m / (1 - m))", 1 / 6),
        ("abs(w - m) ** -2 + hired", 144 / 25 + 3 / 7),
        ("max(w, m) if w < m < 1 and not missing(w) else 0", 2 / 3),
        ("coalesce(w / 0, round(m, 1)) + m // w + m % w", 0.7 + 2 + 1 / 6),
        ("[w, m][w in [0.25]] + norm_sf(0)", 2 / 3 + 0.5),
        ("log(w - m)", None),
    ],
)
def test_a_formula_between_quantities(tmp_path, formula, value):
    assert between(tmp_path, formula).claims[0].derived == (value and pytest.approx(value, rel=1e-12))


@pytest.mark.slow
@given(st.integers(1, 50), st.integers(1, 50), st.integers(-3, 3))
def test_its_arithmetic_is_exact(tmp_path, a, b, power):
    exact = (Fraction(1, 4) * Fraction(a, 10) + Fraction(2, 3) / b) ** power
    formula = f"(w * {a / 10} + m / {b}) ** {power} * {exact.denominator}"
    assert (
        between(tmp_path, formula, value={"at_least": exact.numerator, "at_most": exact.numerator})
        .claims[0]
        .status
        == "match"
    )


def test_it_carries_the_range_of_a_rounded_column(tmp_path):
    metrics, entry = [{"name": "x", "unit": "score"}], {"columns": {"x": {"decimals": 1}}}
    report = derived(
        tmp_path, "x\n12.0\n", {"formula": "(x - 12) ** 2 + 2 * x"}, metrics=metrics, entry=entry
    )
    assert report.claims[0].range == pytest.approx((23.9, 24.1025))


def test_its_groups_reach_every_name_and_each_name_is_described_once(tmp_path):
    report = between(tmp_path, "w - m + 0 * w", per="job")
    assert {row.group["job"]: row.derived for row in report.claims} == {"a": -0.5, "b": -0.5}
    assert report.claims[0].description.count("gender is woman") == 1


def test_a_description_stays_short_however_deep_the_metrics_are(tmp_path):
    names = ["hired", *(f"m{n}" for n in range(5))]
    nested = [
        {"name": f"m{n}", "unit": "score", "compute": {"metric": names[n], "minus": {"metric": names[n]}}}
        for n in range(5)
    ]
    (row,) = derived(tmp_path, HIRED, {"formula": "m4"}, metrics=RATE + nested).claims
    assert row.description.count("minus") == 5


@pytest.mark.parametrize(
    ("formula", "rule", "hint"),
    [
        ("1 - hierd", "reference-unknown", "did you mean hired?"),
        ("1 + 1", "formula-invalid", "name a metric"),
        ("w == 'a'", "formula-invalid", "`where`"),
        ("hired.p", "measure-misused", "remove it"),
        ("w ** (m * 1000)", "measure-misused", "exp"),
        ("((m + 9) ** 100) ** 100", "measure-misused", "logarithm"),
    ],
)
def test_a_fault_in_it_leaves_no_number(tmp_path, formula, rule, hint):
    report = between(tmp_path, formula, value=2)
    assert (errors(report), report.claims[0].status) == ([rule], "unverifiable")
    assert hint in report.findings[0].hint


def test_a_where_may_bound_a_column_of_numbers(tmp_path):
    claim = {"where": {"age": {"at_least": 65}}}
    (row,) = derived(tmp_path, HIRED, {"column": "hired"}, claim=claim).claims
    assert (row.derived, row.description) == (0.5, "m where age is at least 65")
    for cell, rule in (("old", "table-not-a-number"), ("N/A", "outputs-missing"), ("", "outputs-missing")):
        assert errors(derived(tmp_path, HIRED.replace("70", cell), {"column": "hired"}, claim=claim)) == [
            rule
        ]


def test_a_claims_file_may_state_some_groups_and_a_card_must_state_all(tmp_path, check):
    report = derived(tmp_path, HIRED, {"column": "hired"}, claim={"per": "gender", "value": {"woman": 0.25}})
    assert (rules(report), len(report.claims), report.evidence) == ([], 1, "re-derived")
    assert errors(
        derived(tmp_path, HIRED, {"column": "hired"}, claim={"per": "gender", "value": {"women": 0.25}})
    ) == ["group-unknown"]
    cells = "slice,family,n,refusal\nyoung,F1,4,0\nyoung,F2,4,0\nold,F1,4,0\nold,F2,4,0.5\n"
    assert rules(check(cells, {"per": "slice", "value": {"old": 0.25}}, schema_version="1.1")) == [
        "group-missing"
    ]


SCORES = pd.DataFrame({"x": np.random.default_rng(3).gamma(2, 1, 80).round(2), "site": np.arange(80) // 8})
SCORES = SCORES.assign(hit=(SCORES.x > 2).astype(int))
BY_SITE = SCORES.groupby("site").x.mean()
INTERVALS = [
    ("x", {"method": "t"}, {}, stats.ttest_1samp(SCORES.x, 0).confidence_interval()),
    (
        "x",
        {"method": "normal", "level": "90%"},
        {},
        stats.norm.interval(0.9, SCORES.x.mean(), SCORES.x.sem()),
    ),
    ("hit", {"method": "normal"}, {}, proportion_confint(SCORES.hit.sum(), 80)),
    ("x", {"method": "t", "cluster": "site"}, {}, stats.ttest_1samp(BY_SITE, 0).confidence_interval()),
    (
        "x",
        {"method": "t"},
        {"take": "mean", "across": "site"},
        stats.ttest_1samp(BY_SITE, 0).confidence_interval(),
    ),
    (
        "x",
        {"method": "bootstrap"},
        {},
        stats.bootstrap(
            [SCORES.x], np.mean, n_resamples=1000, method="percentile", rng=5
        ).confidence_interval,
    ),
    (
        "x",
        {"method": "bootstrap", "cluster": "site", "draws": 5000},
        {},
        stats.bootstrap([BY_SITE], np.mean, n_resamples=5000, method="percentile", rng=5).confidence_interval,
    ),
]


@pytest.mark.parametrize(("name", "settings", "claim", "ends"), INTERVALS)
def test_an_interval_is_checked_by_its_ends_or_its_margin(tmp_path, name, settings, claim, ends):
    (low, high), unit = ends, "rate" if name == "hit" else "score"
    margin = (high - low) / 2
    for numbers, found in (
        ({"low": low, "high": high}, ["match", "match"]),
        ({"margin": margin}, ["match"]),
        ({"low": low + margin / 2, "high": high}, ["mismatch", "match"]),
    ):
        interval = settings | {key: f"{number:.5f}" for key, number in numbers.items()}
        report = derived(tmp_path, SCORES, {"column": name}, unit=unit, claim=claim | {"interval": interval})
        assert [(row.id, row.status) for row in report.claims] == list(
            zip((f"c.{key}" for key in numbers), found, strict=True)
        )
        assert report.valid == ("mismatch" not in found)


@pytest.mark.parametrize(
    ("errors_off", "status", "found"),
    [
        (-1, "match", []),
        (0.15, "unverifiable", ["too-close-to-call"]),
        (1, "mismatch", ["interval-mismatch"]),
    ],
)
def test_a_bound_on_an_end_must_hold_for_the_derived_end(tmp_path, errors_off, status, found):
    limit = SCORES.x.mean() + (errors_off - 1.96) * SCORES.x.sem()
    interval = {"method": "bootstrap", "low": f"> {limit:.4f}", "high": "< 100"}
    report = derived(tmp_path, SCORES, {"column": "x"}, claim={"interval": interval})
    assert ([row.status for row in report.claims], errors(report)) == ([status, "match"], found)


@pytest.mark.slow
def test_other_runs_of_a_bootstrap_match_far_out_in_its_tails(tmp_path):
    means = np.random.default_rng(3).choice(SCORES.x, (12, 1000, len(SCORES))).mean(axis=2)
    interval = {"method": "bootstrap", "level": 0.9999}
    for end, ends in zip(("low", "high"), np.quantile(means, [0.00005, 0.99995], axis=1), strict=True):
        interval[end] = {f"r{index}": f"{number:.5f}" for index, number in enumerate(ends)}
    table = pd.concat(SCORES.assign(run=name) for name in interval["low"])
    report = derived(tmp_path, table, {"column": "x"}, claim={"per": "run", "interval": interval})
    assert {row.status for row in report.claims} == {"match"}


@pytest.mark.parametrize("settings", [{"method": "bca"}, {}, {"method": "t"}])
def test_an_interval_that_cannot_be_checked_is_a_warning(tmp_path, settings):
    claim = {"interval": {"low": 1, "high": 3, **settings}}
    report = derived(tmp_path, SCORES, {"measure": "median", "column": "x"}, claim=claim)
    assert (rules(report), {row.status for row in report.claims}) == (["interval-unchecked"], {"asserted"})


TEST = {"measure": "test", "test": "fisher", "column": "hired", "between": "gender"}
LOPSIDED = "gender,job,hired\n" + "woman,a,0\nman,a,1\n" * 20 + "woman,b,1\nman,b,0\nman,b,1\n" + "man,c,1\n"


@pytest.mark.slow
def test_write_fills_in_the_new_quantities_so_that_they_match(tmp_path):
    metrics = [
        *RATE,
        {"name": "test", "unit": "score", "compute": TEST},
        {"name": "score", "unit": "score", "compute": {"formula": "hired * 2"}},
    ]
    claims = [
        {"id": "p", "metric": "test", "report": "p", "per": "job", "adjust": "holm"},
        {"id": "percent", "formula": "1 - hired", "scale": "percent"},
        {"id": "t", "metric": "hired", "interval": {"method": "t", "margin": None}},
        {"id": "own", "metric": "score", "interval": {}},
        {"id": "drawn", "metric": "score", "interval": {"method": "bootstrap"}},
    ]
    rule = {"id": "r", "metric": "test", "report": "p", "per": "job", "flag_if": {"below": 0.05}}
    path = written(
        tmp_path,
        {"t.csv": LOPSIDED},
        tables={"t": {"path": "t.csv"}},
        metrics=metrics,
        claims=claims,
        decision_rules=[rule],
    )
    run("derive", path, "--write")
    report, data = fairness_card.derive(path), json.loads(path.read_text())
    assert (report.findings, report.evidence) == ((), "re-derived")
    assert data["decision_rules"][0]["verdict"] == {"a": "flagged", "b": "not-flagged", "c": "undefined"}
    assert data["claims"][0]["value"]["a"] == pytest.approx(
        2 * stats.fisher_exact([[20, 0], [0, 20]]).pvalue, rel=0.005
    )
    assert data["claims"][1]["value"] == pytest.approx(100 * 21 / 44, abs=0.001)
    analysis = fairness_card.analyze(path)
    assert {row.id for row in analysis.claims if row.interval} >= {"percent", "t", "own"}
    assert "allowed for chance" in analysis.verdicts[0].no_interval
    assert "derived 1\n" in run("derive", path, "--metric", "test.p", "--where", "job=b").stdout


@pytest.mark.parametrize(
    ("job", "verdict", "found"),
    [("a", "undefined", ["verdict-mismatch"]), ("c", "not-flagged", ["value-undefined"])],
)
def test_an_undefined_verdict_is_neither_of_the_others(tmp_path, job, verdict, found):
    rule = {
        "id": "r",
        "metric": "m",
        "report": "p",
        "where": {"job": job},
        "flag_if": {"below": 0.05},
        "verdict": verdict,
    }
    claim = {"report": "p", "where": {"job": "a"}, "value": "< .001"}
    assert errors(derived(tmp_path, LOPSIDED, TEST, claim=claim, decision_rules=[rule])) == found


@pytest.mark.parametrize("age", ["", "N/A"])
def test_a_row_that_a_bound_cannot_place_is_a_missing_output(tmp_path, age):
    table, claim = f"age,x\n70,1\n{age},0\n30,0\n", {"where": {"age": {"at_least": 65}}, "value": 1}
    assert errors(derived(tmp_path, table, {"column": "x"}, claim=claim)) == ["outputs-missing"]
    report = derived(tmp_path, table, {"column": "x"}, claim=claim, entry={"incomplete": "One gave no age."})
    assert (rules(report), sum(report.claims[0].missing_outputs.values())) == (["table-incomplete"], 1)
