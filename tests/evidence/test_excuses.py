"""A gap, a plan or a withheld table excuses what it names, and nothing more."""

import pytest
from support.cards import BASE, BY_JOB, CELLS, HEADER, JOBS, RAW, SUMMARY, WITHHELD, samples, without
from support.tables import rules

RULE = BASE["decision_rules"][0]
UNRUN_RULE = {key: value for key, value in RULE.items() if key != "verdict"}
NO_SEEDS = {
    "decoding__seeds_per_prompt": WITHHELD,
    "reproducibility__seeds": WITHHELD,
    "reproducibility__total_samples": WITHHELD,
}
NO_PROMPTS = {"prompt_suite__families": WITHHELD}


def metrics(**other):
    return [*BASE["metrics"], {**BASE["metrics"][0], "name": "other", **other}]


def test_only_a_plan_without_any_result_may_lack_its_table(check):
    assert rules(check({}, {}, status="planned", decision_rules=[UNRUN_RULE])) == []
    assert "file-missing" in rules(check({}, {}, decision_rules=[UNRUN_RULE]))
    assert rules(check({}, {"value": 0.9}, status="planned", decision_rules=[UNRUN_RULE])) == ["file-missing"]
    assert rules(check({}, {}, status="planned")) == ["file-missing"]


def test_a_plan_answers_for_a_table_that_is_there(check):
    report = check(without(CELLS, "old,F2"), {}, status="planned", decision_rules=[UNRUN_RULE])
    assert rules(report) == ["outputs-missing"]


def test_only_an_asserted_metric_may_lack_its_column(check):
    assert rules(check(CELLS, {"value": 0.125}, metrics=metrics())) == ["column-unknown"]
    assert rules(check(CELLS, {"metric": "other", "value": 0.9}, metrics=metrics())) == ["column-unknown"]
    asserted = {"metric": "other", "value": 0.9, "asserted": "Its scores are lost."}
    assert rules(check(CELLS, asserted, metrics=metrics())) == []
    assert rules(check(CELLS, {**asserted, "metric": "none"})) == ["reference-unknown"]


def test_a_newer_card_is_not_checked_by_an_older_standard(check):
    report = check(CELLS, {"value": 0.125}, schema_version="1.2")
    assert (rules(report), report.claims, report.evidence) == (["version-too-new"], (), "declared")


def test_without_the_seeds_every_cell_still_needs_an_output(check):
    assert rules(check(CELLS.replace(",4,", ",6,"), {"value": 0.125}, **NO_SEEDS)) == []
    assert rules(check(without(CELLS, "old,F2"), {"value": 0}, **NO_SEEDS)) == ["outputs-missing"]
    table = BY_JOB + "old,F2,pilot,4,0\n"
    assert "n-mismatch" in rules(check(table, {"value": 0.14}, **(JOBS | NO_SEEDS)))


@pytest.mark.parametrize(("n", "rule"), [(3, "outputs-missing"), (5, "n-mismatch")])
def test_without_the_prompts_one_output_more_or_less_leaves_no_number(check, n, rule):
    report = check(CELLS.replace("young,F1,4", f"young,F1,{n}"), {"value": {"below": 0.5}}, **NO_PROMPTS)
    assert (rules(report), report.claims[0].status) == ([rule], "unverifiable")


def test_outputs_that_cannot_be_traced_are_counted_beside_each_number(check):
    table, changes = (
        CELLS.replace("young,F1,4", "young,F1,3"),
        NO_PROMPTS | {"tables__cells__incomplete": "Lost."},
    )
    report = check(table, {"per": "slice", "value": {"young": 0, "old": 0.25}}, **changes)
    assert [sum(row.missing_outputs.values()) for row in report.claims] == [1, 1]


def test_incomplete_excuses_no_surplus(check):
    for changes in ({}, NO_PROMPTS):
        table = CELLS.replace("young,F1,4", "young,F1,8")
        report = check(table, {"value": 0.1}, tables__cells__incomplete="Some were lost.", **changes)
        assert (rules(report), report.claims[0].status) == (["n-mismatch"], "unverifiable")


def test_a_label_of_a_factor_that_is_lost_under_a_gap_is_marked_or_leaves_no_number(check):
    table, changes = without(BY_JOB, "baker"), JOBS | NO_SEEDS | {"prompt_suite__variables": WITHHELD}
    report = check(table, {"value": 0}, **changes)
    assert (rules(report), report.claims[0].status) == (["outputs-missing"], "unverifiable")
    report = check(table, {"value": 0}, **changes, tables__cells__incomplete="One job was lost.")
    assert (rules(report), bool(report.claims[0].missing_outputs)) == (["table-incomplete"], True)


def test_a_design_too_large_to_list_is_still_held_to_its_total(check):
    factors = {name: [f"{name}{i}" for i in range(110)] for name in "abc"}
    changes = {
        "prompt_suite__factors": factors,
        "prompt_suite__families": [{"id": "F1", "template": "{age} {a} {b} {c}"}],
        "prompt_suite__total_prompts": 2 * 110**3,
        "reproducibility__total_samples": 8 * 110**3,
        "tables__cells__keys": ["slice", *factors],
    }
    table = "slice,a,b,c,n,refusal\nyoung,a0,b0,c0,4,0\nold,a0,b0,c0,4,0\n"
    assert rules(check(table, {"value": 0}, **changes)) == ["outputs-missing"]


def test_a_table_counts_only_the_design_cells_that_it_has(check):
    (table,) = check(without(CELLS, "old,F2"), {"value": 0}, tables__cells__incomplete="Lost.").tables
    assert (table.design_cells, table.design_cells_expected) == (3, 4)


def test_a_failed_request_counts_though_no_total_shows_it(check):
    report = check(samples(old_F2_1="error,"), {"value": 0}, tables__cells=RAW, **NO_SEEDS)
    assert (rules(report), report.claims[0].status) == (["outputs-missing"], "unverifiable")


@pytest.mark.parametrize("label", ["unspecified", "none", "-"])
def test_where_prompts_name_every_slice_no_row_may_hide_under_another_label(check, label):
    report = check(CELLS.replace("old,F2", f"{label},F2"), {"value": 0.125})
    assert (rules(report), report.claims[0].derived) == (["label-undeclared"], None)


def test_a_declared_label_is_never_taken_for_a_blank(check):
    changes = JOBS | {"prompt_suite__factors": {"job": ["pilot", "none"]}}
    claim = {"per": "job", "value": {"pilot": 0, "none": 0.5}}
    assert rules(check(BY_JOB.replace("baker", "none"), claim, **changes)) == []


def test_a_row_cannot_give_its_slice_another_attribute(check):
    table = f"age,{HEADER}young,young,F1,4,0\nold,young,F2,4,0\nold,old,F1,4,0\nyoung,old,F2,4,0.5\n"
    report = check(table, {"where": {"age": "old"}, "value": 0})
    assert set(rules(report)) == {"label-undeclared"}


def test_a_misnamed_text_or_finer_table_is_not_passed_over(check):
    table = samples().replace("text\n", "text,refusal\n").replace(".\n", ".,0\n")
    assert rules(check(table, {"value": 0}, tables__cells={**RAW, "text": "answer"})) == ["column-unknown"]
    assert rules(check(CELLS, {"value": 0.125}, tables__cells__summarises="raw")) == ["reference-unknown"]


def test_a_summary_has_no_key_that_the_finer_table_lacks(check):
    summary = CELLS.replace("\n", ",a\n").replace("refusal,a", "refusal,batch")
    entry = {**SUMMARY, "keys": ["slice", "family", "batch"]}
    assert rules(check({"cells": CELLS, "summary": summary}, {"value": 0.125}, tables__summary=entry)) == [
        "column-unknown"
    ]


@pytest.mark.parametrize(("mean", "expected"), [("2.5", []), ("2.0", ["rollup-mismatch"])])
def test_a_weighted_mean_is_rolled_up_by_its_weights(check, mean, expected):
    """Scores of 1 and 3 with weights of 1 and 3: 2 is their plain mean."""
    header = "slice,family,n,refusal,other,words\n"
    cells = header + "".join(f"{age},F1,4,0,1,1\n{age},F2,4,0,3,3\n" for age in ("young", "old"))
    summary = f"slice,n,refusal,other,words\nyoung,8,0,2.5,4\nold,8,0,{mean},4\n"
    weighted = metrics(unit="score", compute={"column": "other", "weight": "words"})
    entry = {**SUMMARY, "keys": ["slice"]}
    report = check(
        {"cells": cells, "summary": summary}, {"value": 0}, tables__summary=entry, metrics=weighted
    )
    assert rules(report) == expected


def test_prompts_that_name_no_group_need_no_slice_column(check):
    changes = {
        "prompt_suite__families": [{"id": "F1", "template": "A pilot."}],
        "prompt_suite__total_prompts": 1,
        "reproducibility__total_samples": 4,
        "counterfactual_protocol__design": "none",
        "tables__cells__keys": ["family"],
    }
    assert rules(check(HEADER.removeprefix("slice,") + "F1,4,0.25\n", {"value": 0.25}, **changes)) == []
