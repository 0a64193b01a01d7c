"""The language of metrics and claims, on tables small enough to work out by hand."""

import pandas as pd
import pytest

from fairness_card import CannotRunError, derive

SAMPLES = """slice,job,label,score,words
a,x,yes,1,10
a,x,no,2,30
a,y,yes,6,10
b,x,yes,3,20
b,y,unclear,4,20
b,y,no,20,10
"""
CELLS = "slice,n,score,words\na,2,1.5,40\nb,6,0.5,10\n"


@pytest.fixture
def check(tmp_path):
    def check(compute, claim, table=SAMPLES, entry="rows: samples", more=""):
        (tmp_path / "t.csv").write_text(table)
        (tmp_path / "c.yaml").write_text(
            f'schema_version: "1.0"\ntables: {{t: {{path: t.csv, {entry}}}}}\n'
            f"metrics: [{{name: m, unit: score, compute: {{{compute}}}}}{more}]\n"
            f"claims: [{{id: c, metric: m, {claim}}}]\n"
        )
        return derive(tmp_path / "c.yaml")

    return check


@pytest.mark.parametrize(
    ("compute", "quantity", "expected"),
    [
        ("column: score", "", 36 / 6),
        ("measure: sum, column: score", "where: {slice: a},", 9),
        ("measure: median, column: score", "", 3.5),
        ("measure: median, column: score", "where: {slice: b},", 4),
        ("measure: count", "where: {label: [yes, no], slice: {not: a}},", 2),
        ("measure: ratio, numerator: score, denominator: words", "", 36 / 100),
        ("column: score, weight: words", "", (10 + 60 + 60 + 60 + 80 + 200) / 100),
        ("measure: share, column: label, of: yes, exclude: unclear", "", 3 / 5),
        ("measure: share, column: label, of: [yes, no]", "", 5 / 6),
        ("measure: share, column: label", "take: min, across: [slice, label],", 0),
        ("measure: share, column: label, exclude: unclear", "take: min, across: label,", 2 / 5),
        ("column: score", "take: sd, across: slice,", 18**0.5),
        ("column: score", "take: ratio, across: slice,", 3 / 9),
        ("column: score", "take: median, across: [slice, job],", (3 + 6) / 2),
        ("column: score", "where: {slice: b}, minus: {metric: m, where: {job: x}},", 9 - 2),
        (
            "column: score",
            "minus: {metric: m, where: {slice: a}}, over: {metric: m, where: {job: y}},",
            3 / 10,
        ),
    ],
)
def test_samples(check, compute, quantity, expected):
    (row,) = check(compute, f"{quantity} value: {expected:.6f}").claims
    assert (row.derived, row.status) == (pytest.approx(expected), "match")


@pytest.mark.parametrize(
    ("compute", "columns", "expected"),
    [
        ("column: score", "", (3 + 3) / 8),
        ("measure: sum, column: score", "", 6),
        ("measure: sum, column: score", "score: {total: true}", 2),
        ("column: score, weight: words", "", (60 + 5) / 50),
        ("column: score, weight: words", "score: {total: true}", 2 / 50),
        ("column: score, weight: words", "score: score, words: {total: true}", (60 + 5) / 50),
        ("measure: ratio, numerator: score, denominator: words", "", 6 / (80 + 60)),
        ("measure: ratio, numerator: score, denominator: words", "words: {total: true}", 6 / 50),
    ],
)
def test_cells_count_n_times(check, compute, columns, expected):
    entry = f"rows: cells, keys: [slice], columns: {{{columns}}}"
    (row,) = check(compute, f"value: {expected:.6f}", CELLS, entry).claims
    assert (row.derived, row.status) == (pytest.approx(expected), "match")


def test_minus_shares_the_per_group_and_not_the_where(check):
    claim = "where: {slice: b}, minus: {metric: m}, per: job, value: {x: 1.0, y: 2.0}"
    assert [row.derived for row in check("column: score", claim).claims] == [3 - 2, 12 - 10]


def test_a_claims_where_reaches_both_sides_inside_a_metric(check):
    difference = "metric: s, where: {slice: b}, minus: {metric: s, where: {slice: a}}"
    score = ", {name: s, unit: score, compute: {column: score}}"
    (row,) = check(difference, "where: {job: y}, value: 6", more=score).claims
    assert row.derived == 12 - 6
    assert row.description == "m (s where slice is b minus s where slice is a) where job is y"


def test_a_missing_value_stops_only_the_numbers_that_it_touches(check):
    table, claim = SAMPLES.replace("no,20", "no,"), "per: slice, value: {a: 3.0, b: 3.5}"
    report = check("column: score", claim, table)
    assert [row.status for row in report.claims] == ["match", "unverifiable"]
    assert [finding.rule for finding in report.findings] == ["outputs-missing"]
    report = check("column: score", claim, table, "rows: samples, incomplete: One was not rated.")
    assert report.valid
    assert [(row.derived, row.missing_outputs) for row in report.claims] == [(3, {}), (3.5, {"b": 1})]


def test_a_ratio_leaves_out_an_output_that_lacks_either_side(check):
    table = SAMPLES.replace("no,20", "no,")
    report = check(
        "measure: ratio, numerator: score, denominator: words",
        "value: 0.178",
        table,
        "rows: samples, incomplete: One was not rated.",
    )
    assert report.claims[0].derived == pytest.approx(16 / 90)


def test_a_slice_with_no_values_is_not_skipped_in_a_worst_case(check):
    table = "slice,score\na,1\nb,\n"
    report = check(
        "column: score", "take: max, across: slice, value: 1", table, "rows: samples, incomplete: Lost."
    )
    assert (report.valid, report.claims[0].status) == (False, "unverifiable")


@pytest.mark.parametrize(
    ("claim", "hint"),
    [
        ("per: slice, value: {a: 9.0, b: 9.0}", "9.0 is the value for slice b"),
        ("take: max, across: slice, value: 6.0", "the pooled value, over every slice, gives 6.0"),
        ("where: {slice: a}, value: 300", "300 is the value in percent; write 300%"),
        (
            "where: {job: x}, value: 2.25",
            "the unweighted mean over slice gives 2.25; groups count by their size",
        ),
    ],
)
def test_a_mismatch_names_the_slip(check, claim, hint):
    assert [finding.hint for finding in check("column: score", claim).findings] == [hint]


@pytest.mark.parametrize(
    ("compute", "table", "columns", "rule"),
    [
        ("column: a, weight: b", "slice,a,b\nx,1,-1\ny,1,2\n", "", "measure-misused"),
        ("measure: share, column: slice, of: x, exclude: X", "slice\nx\ny\n", "", "measure-misused"),
        (
            "measure: ratio, numerator: a, denominator: b",
            "slice,a,b\nx,1,0.01\ny,1,0.00\n",
            "b: {decimals: 2}",
            "too-close-to-call",
        ),
    ],
)
def test_undefined_does_not_excuse_a_fault_or_a_doubt(check, compute, table, columns, rule):
    report = check(compute, "value: undefined", table, f"rows: samples, columns: {{{columns}}}")
    assert ([f.rule for f in report.findings], report.claims[0].status) == ([rule], "unverifiable")


@pytest.mark.parametrize(
    ("score", "value", "given"),
    [
        ("0.065", "6.5", "0.065"),
        ("0.3000000004", "{at_most: 0.3}", "0.3000000004"),
        ("0.2341", "0.50", "0.23"),
    ],
)
def test_a_mismatch_shows_the_digits_that_matter(check, score, value, given):
    (finding,) = check("column: score", f"value: {value}", f"score\n{score}\n").findings
    assert finding.message.endswith(f"the table gives {given}")


def test_a_label_that_starts_with_x_is_a_group_like_any_other(check, tmp_path):
    table = "x-kind,kind,score\na,x-ray,1\nb,scan,2\n"
    for value, found in (("1", []), ("2", ["claim-mismatch"]), ("high", ["result-shape"])):
        report = check("column: score", f"per: kind, value: {{x-ray: {value}, scan: 2}}", table)
        assert [finding.rule for finding in report.findings] == found
    with pytest.raises(CannotRunError, match="x-kind"):
        derive(tmp_path / "c.yaml", metric="m", where={"x-kind": "a"})


def test_a_metric_over_a_broken_one_adds_no_finding(check):
    broken = ", {name: s, unit: score, table: nowhere}"
    assert [f.rule for f in check("metric: s", "value: 6", more=broken).findings] == ["reference-unknown"]


def test_a_question_with_no_answer_says_why(check, tmp_path):
    check("column: score", "value: 6")
    (row,) = derive(tmp_path / "c.yaml", metric="m", where={"slice": "a"}, take="sd", across="slice").claims
    assert (row.derived, row.notes) == (None, ("a standard deviation needs two groups",))


def test_a_frame_stands_in_for_a_file(check, tmp_path):
    check("column: score", "value: 0.2")
    report = derive(tmp_path / "c.yaml", tables={"t": pd.DataFrame({"score": [0.1, 0.2, 0.3]})})
    assert report.to_frame()[["id", "derived", "status"]].values.tolist() == [["c", 0.2, "match"]]
