"""`columns`, `counts`, `decimals`, and rates that stand for whole counts."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.tables import ask, claims_file, found, rules, table_bytes, values

import fairness_card


def one_cell(n, refusal):
    return f"slice,n,refusal\na,{n},{refusal}\n"


def test_one_header_feeds_two_names_and_wins_over_a_header_of_that_name(tmp_path):
    content = "file,slice,verdict\nold_F1.png,x,Refused\nold_F2.png,x,answered\nyoung_F1.png,x,answered\n"
    columns = {
        "slice": {"from": "file", "extract": r"^([^_(]+)(?:_)"},
        "family": {"from": "file", "extract": r"_(?P<id>F\d)", "labels": {"F2": "F1"}},
        "refusal": {"from": "verdict", "labels": {"refused": "1", "answered": "0"}},
    }
    report = ask(tmp_path, content, rows="samples", columns=columns, per=["slice", "family"])
    assert values(report) == {"old/F1": 0.5, "young/F1": 0}


def test_a_cell_that_the_pattern_misses_is_a_finding(tmp_path):
    report = ask(
        tmp_path, "slice,refusal\na_1,0\nb,1\n", rows="samples", columns={"slice": {"extract": "(.)_"}}
    )
    assert found(report) == [("table-extract", 3)]


def test_a_key_or_n_under_another_header_is_offered_with_its_cure(tmp_path):
    report = ask(tmp_path, "full_slice_id,n_outputs,refusal\na,4,0\n")
    hints = {finding.pointer: finding.hint for finding in report.findings}
    assert "columns: {slice: full_slice_id}" in hints["/tables/t/keys/0"]
    assert 'columns: {"n": n_outputs}' in hints["/tables/t"]


def test_counts_become_rows(tmp_path):
    report = ask(
        tmp_path,
        'slice,Man,woman\na,"1,200",400\nb,0,5\n',
        keys=["slice", "gender"],
        counts={"into": "gender", "from": ["man", "woman"]},
        metric={"compute": {"measure": "share", "column": "gender", "of": "man"}},
    )
    assert values(report) == {"a": 0.75, "b": 0}


def test_a_column_of_totals(tmp_path):
    columns = {"refusal": {"total": True}}
    assert values(ask(tmp_path, one_cell(200, 10), columns=columns)) == {"a": 0.05}
    assert rules(ask(tmp_path, one_cell(200, 201), columns=columns)) == ["table-rate-range"]
    assert rules(ask(tmp_path, one_cell(200, 0.05), columns=columns)) == ["table-impossible-rate"]


@pytest.mark.slow
@given(st.integers(1, 1500), st.integers(0, 1000))
def test_a_rate_is_the_one_count_that_rounds_to_it(tmp_path, n, thousandths):
    fitting = [count for count in range(n + 1) if abs(2000 * count - 2 * thousandths * n) <= n]
    report = ask(tmp_path, one_cell(n, f"{thousandths / 1000:.3f}"))
    if thousandths * n % 1000 == 0:
        assert values(report) == {"a": thousandths / 1000}
    elif len(fitting) == 1:
        assert values(report) == {"a": fitting[0] / n}
    else:
        assert rules(report) == ["table-rate-rounded" if fitting else "table-impossible-rate"]


def test_a_format_without_last_zeros_borrows_the_digits_of_its_column(tmp_path):
    rows = [{"slice": "a", "n": 301, "refusal": 0.13}, {"slice": "b", "n": 301, "refusal": 0.126}]
    assert values(ask(tmp_path, table_bytes(rows, "parquet"), file="t.parquet")) == {
        "a": 39 / 301,
        "b": 38 / 301,
    }


def test_a_rate_of_one_sample_is_0_or_1(tmp_path):
    report = ask(tmp_path, "slice,refusal\na,1\na,0.5\na,2\n", rows="samples")
    assert found(report) == [("table-impossible-rate", 3), ("table-rate-range", 4)]


@pytest.mark.parametrize(
    ("unit", "n", "stated", "status"),
    [
        ("score", 10, "0.3349", "match"),
        ("score", 10, "0.3360", "mismatch"),
        ("rate", 1234, "0.3347", "match"),  # 413 of 1,234
        ("rate", 1234, "0.3355", "mismatch"),  # 414 would have been written 0.34
        ("rate", 3, "0.3333", "match"),
        ("rate", 3, "0.3300", "mismatch"),  # only 1 of 3 fits, so nothing is left to rounding
    ],
)
def test_decimals_widen_a_match_by_what_rounding_can_hide(unit, n, stated, status, tmp_path):
    (tmp_path / "t.csv").write_text(one_cell(n, "0.33"))
    entry = {"path": "t.csv", "rows": "cells", "keys": ["slice"], "columns": {"refusal": {"decimals": 2}}}
    path = claims_file(
        tmp_path, entry, {"unit": unit}, claims=[{"id": "c", "metric": "refusal", "value": "X"}]
    )
    path.write_text(path.read_text().replace('"X"', stated))
    assert fairness_card.derive(path).claims[0].status == status


def test_a_bad_value_spoils_only_its_column_and_a_long_run_is_cut(tmp_path):
    (tmp_path / "t.csv").write_text("refusal,words\n" + "?,3\n" * 40)
    metrics = [{"name": "refusal", "unit": "rate"}, {"name": "words", "unit": "count"}]
    claims = [
        {"id": name, "metric": name, "value": value} for name, value in (("refusal", 0.5), ("words", 3))
    ]
    report = fairness_card.derive(
        claims_file(tmp_path, {"path": "t.csv", "rows": "samples"}, metrics=metrics, claims=claims)
    )
    assert [claim.status for claim in report.claims] == ["unverifiable", "match"]
    assert rules(report) == ["table-not-a-number"] * 5
    assert "35 more" in report.findings[-1].message


def test_a_median_keeps_each_sample(tmp_path):
    content = "slice,refusal\n" + "".join(f"a,{score}\n" for score in ["-2", "0.5", "0.50", "7", "1e3", "9"])
    metric = {"unit": "score", "compute": {"measure": "median"}}
    assert values(ask(tmp_path, content, rows="samples", metric=metric)) == {"a": 3.75}


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "xlsx"])
def test_a_column_in_percent_stands_for_whole_counts(tmp_path, suffix):
    rows = [{"slice": "a", "n": 150, "refusal": 17.3}, {"slice": "b", "n": 1000, "refusal": 0.8}]
    entry = {"columns": {"refusal": {"scale": "percent"}}, "rows": "cells", "keys": ["slice"]}
    for steps in ({}, {"steps": [{"filter": "refusal < 1"}]}):
        (tmp_path / f"t.{suffix}").write_bytes(table_bytes(rows, suffix))
        file = claims_file(tmp_path, {"path": f"t.{suffix}", **entry, **steps}, schema_version="1.1")
        report = fairness_card.derive(file, metric="refusal", per="slice")
        assert (rules(report), values(report)) == ([], {"a": 26 / 150, "b": 0.008})
        assert report.claims[0].steps[0].endswith("refusal is in percent")


def test_a_column_in_percent_needs_format_1_1(tmp_path):
    entry = {"path": "t.csv", "rows": "samples", "columns": {"refusal": {"scale": "percent"}}}
    (tmp_path / "t.csv").write_text("slice,refusal\na,100\n")
    assert not fairness_card.derive(claims_file(tmp_path, entry, schema_version="1.0")).valid


@pytest.mark.parametrize("written", ["5", "5.", "５.０", "5 %", " 5,0 ", "0.5e1"])
def test_every_way_to_write_a_number_is_read_in_percent(tmp_path, written):
    (tmp_path / "t.csv").write_text(f'slice,n,refusal\na,100,"{written}"\n', encoding="utf-8")
    entry = {
        "path": "t.csv",
        "rows": "cells",
        "keys": ["slice"],
        "columns": {"refusal": {"scale": "percent"}},
    }
    file = claims_file(tmp_path, entry, {"unit": "score"}, schema_version="1.1")
    assert values(fairness_card.derive(file, metric="refusal", per="slice")) == {"a": 0.05}


@pytest.mark.parametrize(
    ("more", "rule"), [({}, "table-not-a-number"), ({"labels": {"true": "1"}}, "key-conflict")]
)
def test_a_word_in_a_column_of_percentages_is_not_guessed(tmp_path, more, rule):
    (tmp_path / "t.csv").write_text("slice,refusal\na,true\n")
    entry = {"path": "t.csv", "columns": {"refusal": {"scale": "percent", **more}}}
    claims = [{"id": "c", "metric": "refusal", "value": 1}]
    assert rules(fairness_card.derive(claims_file(tmp_path, entry, schema_version="1.1", claims=claims))) == [
        rule
    ]
