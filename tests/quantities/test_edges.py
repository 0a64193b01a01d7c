"""Each side, limit and column of a quantity counts, and not only the first or the last."""

from hashlib import sha256

import pytest
from support.cards import CELLS, RAW, SUMMARY, WITHHELD, samples, without
from support.tables import claims_file, rules

from fairness_card import derive

SCORES = "slice,n,x,y\na,10,0.1,0.2\nb,10,0.3,0.2\n"
X, Y = ({"name": name, "unit": "rate"} for name in "xy")


@pytest.fixture
def claim(tmp_path):
    """Derives one claim on `x` from a claims file. `table` adds to the entry of its table."""

    def claim(text, table=(), metrics=(X, Y), **keys):
        (tmp_path / "t.csv").write_text(text)
        entry = {"path": "t.csv", "rows": "cells", "keys": ["slice"], **dict(table)}
        claims = [{"id": "c", "metric": "x", **keys}]
        return derive(claims_file(tmp_path, entry, metrics=metrics, claims=claims))

    return claim


@pytest.mark.parametrize(("low", "high", "holds"), [(0.1, 0.3, True), (0.25, 0.3, False), (0.1, 0.15, False)])
def test_both_limits_of_a_bound_must_hold(claim, low, high, holds):
    report = claim(SCORES, value={"above": low, "below": high})
    assert (report.valid, report.claims[0].stated) == (holds, f"above {low} and below {high}")


def test_a_window_inside_a_rounded_range_is_too_close_to_call(claim):
    rounded, score = {"columns": {"x": {"decimals": 1}}}, [{**X, "unit": "score"}]
    report = claim(SCORES, rounded, score, value={"above": 0.21, "below": 0.22})
    assert rules(report) == ["too-close-to-call"]


def test_a_ratio_of_rates_is_matched_at_its_own_digits(claim):
    assert claim(SCORES, take="ratio", across="slice", value="0.3").valid
    assert not claim(SCORES, take="ratio", across="slice", value="0.30").valid


def test_an_asserted_number_is_not_derived_even_where_it_could_be(claim):
    report = claim(SCORES, where={"pilot": "yes"}, value=0.9, asserted="It is from a pilot.")
    assert (rules(report), report.claims[0].derived, report.evidence) == ([], None, "declared")


@pytest.mark.parametrize(("cell", "rule"), [("", "outputs-missing"), ("many", "table-not-a-number")])
@pytest.mark.parametrize(("first", "second"), ["xy", "yx"])
def test_a_fault_on_either_side_of_a_difference_leaves_no_number(claim, cell, rule, first, second):
    report = claim(SCORES.replace("0.3", cell), metric=first, minus={"metric": second}, value=0)
    assert (rules(report), report.claims[0].derived) == ([rule], None)


def test_a_name_that_leads_nowhere_is_found_at_any_depth(claim):
    difference = {"metric": "x", "minus": {"metric": "none"}}
    assert rules(claim(SCORES, **difference, value=0.2)) == ["reference-unknown"]
    for compute in (difference, {"measure": "jsd", "column": "slice", "target": "none"}):
        metrics = [X, {"name": "z", "unit": "score", "compute": compute}]
        assert rules(claim(SCORES, metrics=metrics, metric="z", value=0.2)) == ["reference-unknown"]


@pytest.mark.parametrize(
    ("at", "rule"),
    [("b", "result-shape"), ({"F": "b", "G": "b"}, "group-unknown"), ({"F": "a"}, "at-mismatch")],
)
def test_at_has_the_shape_and_the_groups_of_the_value(claim, at, rule):
    table, keys = "slice,family,n,x,y\na,F,10,0.1,0\nb,F,10,0.3,0\n", {"keys": ["slice", "family"]}
    worst = {"take": "max", "across": "slice", "per": "family", "value": {"F": 0.3}}
    assert rules(claim(table, keys, **worst, at={"F": "b"})) == []
    assert rules(claim(table, keys, **worst, at=at)) == [rule]


def test_a_weighted_rate_need_not_be_a_whole_count(claim):
    metric = {**X, "compute": {"column": "x", "weight": "words"}}
    assert rules(claim("slice,n,x,words\na,2,0.1,100\nb,2,0.3,300\n", metrics=[metric], value=0.25)) == []


def test_a_row_without_its_label_could_be_in_any_group(claim):
    table, entry = "id,slice,x\n1,a,1\n2,b,0\n3,,1\n", {"rows": "samples", "keys": ["id"]}
    asked = {"metrics": [X], "per": "slice", "value": {"a": 1, "b": 0}}
    report = claim(table, entry, **asked)
    assert (rules(report), [row.derived for row in report.claims]) == (["outputs-missing"], [None, None])
    report = claim(table, {**entry, "incomplete": "One label is lost."}, **asked)
    assert [sum(row.missing_outputs.values()) for row in report.claims] == [1, 1]


def test_a_ratio_uses_only_the_outputs_that_have_both_its_columns(claim):
    ratio = {
        "name": "x",
        "unit": "score",
        "compute": {"measure": "ratio", "numerator": "x", "denominator": "y"},
    }
    entry = {"rows": "samples", "keys": ["id"], "incomplete": "Two were not scored in full."}
    report = claim("id,x,y\n1,1,4\n2,5,\n3,,2\n", entry, [ratio], value=0.25)
    assert (report.valid, sum(report.claims[0].missing_outputs.values())) == (True, 2)


def test_an_asserted_claim_has_an_asserted_interval(claim):
    interval = {"low": 0.8, "high": 0.95, "level": 0.95, "method": "wilson"}
    report = claim(SCORES, value=0.9, asserted="It is from a pilot whose table is lost.", interval=interval)
    assert (rules(report), {row.status for row in report.claims}) == ([], {"asserted"})


def test_a_slice_that_no_output_shows_can_be_selected_or_left_out(check):
    def lowest(where):
        report = check(
            "slice,family,n,refusal\nyoung,F1,4,0\n",
            {"metric": "shown", "take": "min", "across": "slice", "where": {"slice": where}, "value": 4},
            prompt_suite__families=[{"id": "F1", "template": "A pilot."}],
            prompt_suite__total_prompts=1,
            reproducibility__total_samples=4,
            counterfactual_protocol__design="none",
            metrics__0__name="shown",
            metrics__0__unit="count",
            metrics__0__compute={"measure": "count"},
        )
        return report.claims[0].derived

    assert [lowest(where) for where in (["young", "old"], "young", {"not": "old"})] == [0, 4, 4]


def test_failed_requests_are_counted_where_the_design_gives_no_size(check):
    changes = {"decoding__seeds_per_prompt": WITHHELD, "reproducibility": WITHHELD}
    table, entry = samples(old_F2_1="error,", old_F2_2="error,"), {**RAW, "incomplete": "Two timed out."}
    report = check(table, {"value": 0}, tables__cells=entry, **changes)
    assert report.claims[0].missing_outputs == {"old": 2}


@pytest.mark.parametrize(("design", "expected"), [("minimal-pairs", ["outputs-missing"]), ("matched", [])])
def test_withheld_prompts_need_every_slice_only_if_they_are_said_to_vary_it(check, design, expected):
    protocol = {"counterfactual_protocol__design": design, "counterfactual_protocol__varied": "the name"}
    table = without(CELLS, "old").replace(",4,", ",8,")
    assert rules(check(table, {"value": 0}, prompt_suite__families=WITHHELD, **protocol)) == expected


BY_SLICE = {**SUMMARY, "keys": ["slice"]}


@pytest.mark.parametrize(
    ("summary", "columns", "agrees"),
    [
        ("young,8,0\nold,8,2\n", {"refusal": {"total": True}}, True),
        ("young,8,0\nold,8,3\n", {"refusal": {"total": True}}, False),
        ("young,8,0\nOLD,8,0.25\n", {}, True),
        ("young,8,0\nold,8,0.3\n", {}, False),
        ("young,8,0\n", {}, False),
    ],
)
def test_a_summary_is_held_to_every_group_and_count(check, summary, columns, agrees):
    files = {"cells": CELLS, "summary": "slice,n,refusal\n" + summary}
    report = check(
        files, {"value": 0.125}, tables__summary=BY_SLICE | ({"columns": columns} if columns else {})
    )
    assert rules(report) == ([] if agrees else ["rollup-mismatch"])


@pytest.mark.parametrize(
    ("prompts", "expected"),
    [
        ("id,slice,prompt\n1,young,Hi.\n2,old,Ho.\n", []),
        ("id,slice,words\n1,young,Hi.\n2,old,Ho.\n", ["column-unknown"]),
        ("id,slice,prompt\n1,young,Hi.\n2,young,Ho.\n", ["slice-not-varied"]),
        ("id,prompt\n1,Hi.\n2,Ho.\n", ["slice-not-varied"]),
        ("id,slice,prompt\n1,young,Hi.\n1,old,Ho.\n", ["table-key-repeated"]),
    ],
)
def test_a_prompt_file_has_prompts_for_every_slice(check, prompts, expected):
    report = check(
        {"prompts": prompts, "cells": "slice,n,refusal\nyoung,4,0\nold,4,0.5\n"},
        {"value": 0.25},
        prompt_suite={
            "file": "prompts.csv",
            "sha256": sha256(prompts.encode()).hexdigest(),
            "system_prompt": "Be brief.",
            "total_prompts": 2,
        },
        reproducibility__total_samples=8,
        tables__cells__keys=["slice"],
    )
    assert rules(report)[:1] == expected


def test_a_stored_label_that_is_counted_is_not_rescored(check):
    share = {"measure": "share", "column": "tone", "of": "curt"}
    table = samples().replace("text\n", "text,tone\n").replace(".\n", ".,kind\n").replace("kind", "curt", 4)
    report = check(table, {"value": 0.25}, tables__cells=RAW, metrics__0__compute=share)
    assert (rules(report), report.evidence) == ([], "re-derived")
