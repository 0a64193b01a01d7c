"""Whole cards against their tables: ways to lose outputs unnoticed, and right cards of unusual shape."""

import pytest
from support.cards import BASE, BY_JOB, CELLS, HEADER, JOBS, RAW, SUMMARY, WITHHELD, samples, without
from support.tables import rules


def test_an_empty_attribute_is_read_from_the_slice(check):
    table = (
        "slice,age,family,n,refusal\nyoung,young,F1,4,0\nyoung,young,F2,4,0\nold,old,F1,4,0\nold,,F2,4,0.5\n"
    )
    report = check(table, {"take": "gap", "across": "age", "value": 0})
    assert (rules(report), report.claims[0].derived) == (["claim-mismatch"], 0.25)


@pytest.mark.parametrize("gap", ["prompt_suite__variables", "prompt_suite__factors"])
def test_a_gap_in_the_suite_does_not_let_a_declared_family_go(check, gap):
    assert rules(check(CELLS, {"value": 0.125}, **{gap: WITHHELD})) == []
    halved = {"prompt_suite__total_prompts": 2, "reproducibility__total_samples": 8, gap: WITHHELD}
    assert rules(check(without(CELLS, "F2"), {"value": 0}, **halved)) == ["outputs-missing"]


def test_withheld_prompts_do_not_let_a_slice_go_that_they_vary(check):
    changes = {"prompt_suite__families": WITHHELD, "counterfactual_protocol__design": "matched prompts"}
    assert rules(check(CELLS, {"value": 0.125}, **changes)) == []
    table = without(CELLS, "old").replace(",4,", ",8,")
    assert rules(check(table, {"value": 0}, **changes)) == ["outputs-missing"]
    changes = {"prompt_suite__variables": WITHHELD, "counterfactual_protocol__design": "matched prompts"}
    table = without(CELLS, "old,F2").replace("old,F1,4", "old,F1,8")
    assert rules(check(table, {"value": 0}, **changes)) == ["outputs-missing"]


@pytest.mark.parametrize("total", [14, WITHHELD])
def test_withheld_regimes_still_give_each_prompt_the_same_outputs(check, total):
    assert rules(check(CELLS, {"value": 0.125}, decoding__regimes=WITHHELD)) == []
    changes = {"decoding__regimes": WITHHELD, "reproducibility__total_samples": total}
    assert rules(check(CELLS.replace("4,0.5", "2,0"), {"value": 0}, **changes)) == ["outputs-missing"]
    assert rules(check(CELLS, {"value": 0.125}, **changes)) == (["n-mismatch"] if total == 14 else [])


def test_a_withheld_total_is_worked_out_from_its_parts(check):
    changes = {"prompt_suite__families": WITHHELD, "reproducibility__total_samples": WITHHELD}
    assert rules(check(CELLS, {"value": 0.125}, **changes)) == []
    assert rules(check(CELLS.replace("4,0.5", "2,0"), {"value": 0}, **changes)) == ["outputs-missing"]


def test_under_a_gap_a_missing_slice_does_not_stand_in_for_the_total(check):
    changes = {"prompt_suite__families": WITHHELD, "tables__cells__incomplete": "Lost."}
    report = check(without(CELLS, "old"), {"value": 0}, **changes)
    assert (rules(report), sum(report.claims[0].missing_outputs.values())) == (["table-incomplete"], 8)
    assert "old" in report.claims[0].missing_outputs
    padded = without(CELLS, "old").replace(",4,", ",40,")
    assert rules(check(padded, {"value": 0}, **changes)) == ["n-mismatch"]


NAMED = {
    "protected_attributes__slices": [
        {"age": "young", "name": ["Kai", "Zoe"]},
        {"age": "old", "name": "Walt"},
    ],
    "prompt_suite__families__0__template": "Portray {name}.",
    "prompt_suite__total_prompts": 5,
    "reproducibility__total_samples": 20,
    "protected_attributes__slices__1__id": "old",
    "tables__cells__keys": ["slice", "name", "family"],
}
NAMES = "slice,name,family,n,refusal\nyoung,Kai,F1,4,0\nyoung,Zoe,F1,4,0.5\nold,Walt,F1,4,0\n"


@pytest.mark.parametrize("unused", ["young,,F2,4,0\nold,,F2,4,0\n", "young,-,F2,4,0\nold,Walt,F2,4,0\n"])
def test_each_name_of_a_slice_is_a_design_cell(check, unused):
    claim = {"take": "max", "across": "name", "value": 0.5}
    report = check(NAMES + unused, claim, **NAMED)
    assert (rules(report), report.tables[0].design_cells) == ([], 5)
    table = without(NAMES, "Zoe").replace("Kai,F1,4", "Kai,F1,8") + unused
    assert rules(check(table, {**claim, "value": 0}, **NAMED)) == ["n-mismatch"]


def test_one_family_may_name_groups_and_another_read_them_from_outputs(check):
    changes = {
        "prompt_suite__families__1__template": "Portray a pilot.",
        "prompt_suite__total_prompts": 3,
        "reproducibility__total_samples": 12,
        "counterfactual_protocol__design": "mixed",
    }
    table = HEADER + "young,F1,4,0\nold,F1,4,0.75\nold,F2,3,0\nunspecified,F2,1,0\n"
    assert rules(check(table, {"value": 0.25}, **changes)) == []
    relabelled = table.replace("old,F1", "unspecified,F1")
    assert rules(check(relabelled, {"value": 0.25}, **changes)) == ["n-mismatch"]


@pytest.mark.parametrize("gap", [{}, {"prompt_suite__variables": WITHHELD}])
def test_a_family_need_not_use_a_factor_and_no_label_may_go(check, gap):
    assert rules(check(BY_JOB, {"per": "job", "value": {"pilot": 0, "baker": 0.5}}, **JOBS, **gap)) == []
    table = without(BY_JOB, "baker").replace("pilot,4", "pilot,8")
    report = check(table, {"per": "job", "value": {"pilot": 0}}, **JOBS, **gap)
    assert set(rules(report)) == {"outputs-missing" if gap else "n-mismatch"}


def test_a_family_without_the_across_column_is_one_finding(check):
    claim = {"per": "family", "take": "max", "across": "job", "value": {"F1": 0.5}}
    (finding,) = check(BY_JOB, claim, **JOBS).findings
    assert finding.message == "c selects no rows: there is none with a job for family F2"


def test_a_slice_that_no_output_shows_has_a_count_of_zero(check):
    report = check(
        HEADER + "young,F1,4,0\nyoung,F2,4,0\n",
        {"metric": "shown", "take": "min", "across": "slice", "value": 8},
        prompt_suite__families=[{"id": "F1", "template": "A pilot."}, {"id": "F2", "template": "A baker."}],
        prompt_suite__total_prompts=2,
        reproducibility__total_samples=8,
        counterfactual_protocol__design="none",
        metrics=[
            *BASE["metrics"],
            {**BASE["metrics"][0], "name": "shown", "unit": "count", "compute": {"measure": "count"}},
        ],
    )
    assert (rules(report), report.claims[0].derived) == (["claim-mismatch"], 0)


def test_a_lost_slice_is_one_finding_though_a_claim_names_it(check):
    report = check(without(CELLS, "old"), {"where": {"slice": "old"}, "value": 0.25})
    assert (rules(report), report.claims[0].status) == (["outputs-missing"], "unverifiable")
    report = check(without(CELLS, "old"), {"where": {"slice": ["young", "odl"]}, "value": 0})
    assert sorted(rules(report)) == ["label-unknown", "outputs-missing"]


def test_more_seeds_than_declared_is_one_finding(check):
    (finding,) = check(CELLS.replace(",4,", ",6,"), {"value": 0.125}).findings
    assert (finding.rule, finding.message.endswith("(and 3 more like it)")) == ("n-mismatch", True)


def test_cells_taken_for_samples_is_one_finding(check):
    (finding,) = check(
        CELLS.replace(",0\n", ",0.25\n"), {"value": 0.31}, tables__cells__rows="samples"
    ).findings
    assert (finding.line, "rows: cells" in finding.hint) == (2, True)


@pytest.mark.parametrize(
    ("cells", "summary", "rule"),
    [
        (without(CELLS, "old,F1"), CELLS, "outputs-missing"),
        (CELLS.replace("old,F1,4", "old,F1,5"), CELLS, "n-mismatch"),
        (CELLS.replace("old", "aged"), CELLS.replace("old", "aged"), "label-undeclared"),
        (CELLS.replace(",n,", ",count,"), CELLS.replace(",n,", ",count,"), "table-header-missing"),
    ],
)
def test_a_fault_of_the_finer_table_is_not_found_again_in_its_summary(check, cells, summary, rule):
    report = check({"cells": cells, "summary": summary}, {"value": 0.125}, tables__summary=SUMMARY)
    assert [(f.rule, f.pointer) for f in report.findings] == [(rule, "/tables/cells")]


def test_a_summary_cannot_leave_out_a_value_that_the_finer_table_has(check):
    changes = {"tables__summary": {**SUMMARY, "incomplete": "Lost."}, "metrics__0__table": "summary"}
    report = check({"cells": CELLS, "summary": CELLS.replace("0.5", "")}, {"value": 0}, **changes)
    assert [f.rule for f in report.findings if f.severity == "error"] == ["rollup-mismatch"]


def test_a_withheld_table_does_not_part_a_summary_from_the_one_below(check):
    tables = {
        "summary": {**SUMMARY, "summarises": "secret"},
        "secret": {"withheld": "Under contract.", "summarises": "cells", "incomplete": "Two were lost."},
        "cells": {"path": "cells.csv", "rows": "cells", "keys": ["slice", "family"]},
    }
    report = check({"cells": CELLS, "summary": CELLS.replace("0.5", "0")}, {"value": 0}, tables=tables)
    assert [(f.rule, f.pointer) for f in report.findings] == [("rollup-mismatch", "/tables/summary")]
    del tables["cells"], tables["secret"]["summarises"]
    report = check({"summary": CELLS.replace("4,0.5", "2,0")}, {"value": 0}, tables=tables)
    assert rules(report) == ["table-incomplete"]


def test_a_summary_answers_for_design_columns_that_the_finer_table_lacks(check):
    tables = {"summary": {**SUMMARY, "keys": ["family"]}, "cells": {"path": "cells.csv", "rows": "samples"}}
    files = {
        "summary": HEADER + "young,F1,8,0\nyoung,F2,8,0\n",
        "cells": "family,refusal\n" + "F1,0\nF2,0\n" * 8,
    }
    assert set(rules(check(files, {"value": 0}, tables=tables))) == {"n-mismatch"}


SCORES = HEADER + "young,F1,4,1\nyoung,F2,4,1\nold,F1,4,1\nold,F2,4,3.4\n"


@pytest.mark.parametrize(
    ("value", "threshold", "expected"),
    [
        ("3", 3.5, []),
        ("3.00", 3.5, [("rollup-mismatch", "/claims/0/value")]),
        ("3", 3.2, [("rollup-mismatch", "/decision_rules/0/verdict")]),
    ],
)
def test_a_summary_cannot_round_a_result_away(check, value, threshold, expected):
    worst = {"take": "max", "across": ["slice", "family"]}
    rule = {**BASE["decision_rules"][0], **worst, "rule": "Flag it.", "flag_if": {"above": threshold}}
    report = check(
        {"cells": SCORES, "summary": SCORES.replace("3.4", "3")},
        {**worst, "value": value},
        tables__summary=SUMMARY,
        metrics__0__table="summary",
        metrics__0__unit="score",
        decision_rules=[rule],
    )
    assert [(f.rule, f.pointer) for f in report.findings] == expected
    assert report.evidence == ("partly-derived" if expected else "re-derived")


def test_a_signal_that_is_computed_again_has_no_rounding(check):
    changes = {
        "tables__cells": {**RAW, "columns": {"refusal": {"decimals": 0}}},
        "metrics__0__unit": "count",
        "decision_rules__0__flag_if": {"above": 2},
        "decision_rules__0__rule": "Flag it.",
    }
    table = samples().replace("text\n", "text,refusal\n").replace(".\n", ".,0\n")
    assert rules(check(table, {"value": "0.40"}, **changes)) == ["claim-mismatch"]


def test_an_outcome_that_no_request_had_may_be_left_out(check):
    table = samples(old_F2_1="ok,I cannot.")
    report = check(table, {"where": {"outcome": {"not": "blocked"}}, "value": 0.0625}, tables__cells=RAW)
    assert (rules(report), report.evidence) == ([], "re-scored")
    for condition in ("blocked", {"not": "blokced"}):
        claim = {"where": {"outcome": condition}, "value": 0.0625}
        assert rules(check(table, claim, tables__cells=RAW)) == ["label-unknown"]


def test_rows_chosen_by_a_stored_judgement_are_not_rescored(check):
    table = samples().replace("text\n", "text,quality\n").replace(".\n", ".,good\n")
    assert check(table, {"value": 0}, tables__cells=RAW).evidence == "re-scored"
    assert (
        check(table, {"where": {"quality": "good"}, "value": 0}, tables__cells=RAW).evidence == "re-derived"
    )


@pytest.mark.parametrize("key", ["prompt_suite__variables", "prompt_suite__factors"])
def test_the_prompts_are_still_counted_where_there_are_said_to_be_no_factors(check, key):
    doubled = {"prompt_suite__total_prompts": 8, "reproducibility__total_samples": 32}
    report = check(
        CELLS.replace(",4,", ",8,"), {"value": 0.125}, **doubled, **{key: {"not_applicable": "None."}}
    )
    assert "total-mismatch" in rules(report)


@pytest.mark.parametrize("switch", [False, "no", "None", 0, True])
def test_a_switch_in_place_of_a_reason_lifts_no_check(check, switch):
    short = without(CELLS, "old,F2")
    for report in (
        check(CELLS, {"value": 0.9, "asserted": switch}),
        check(short, {"value": 0}, tables__cells__incomplete=switch),
        check({}, {"value": 0.9}, tables__cells={"withheld": switch}),
    ):
        assert "value-invalid" in rules(report)
    assert check(short, {"value": 0}, tables__cells__incomplete="No answers came for one prompt.").valid


def test_a_table_that_is_there_cannot_pass_as_withheld(check):
    assert check({}, {"value": 0.9}, tables__cells__withheld="It is private.").valid
    assert rules(check(CELLS, {"value": 0.9}, tables__cells__withheld="It is private.")) == ["key-conflict"]


def test_a_slice_is_rescored_only_if_each_of_its_attributes_is(check):
    def evidence(slices, columns):
        age = {"use": "label", "labels": {"young": ["teen"], "old": ["elder"]}}
        rows = [f"{family},{text},{sex}" for family in ("F1", "F2") for text, sex in columns for _ in "12"]
        return check(
            "family,text,sex\n" + "\n".join(rows),
            {"take": "max", "across": "slice", "value": 0},
            tables__cells=RAW,
            protected_attributes__slices=slices,
            prompt_suite__families=[
                {"id": "F1", "template": "A pilot."},
                {"id": "F2", "template": "A baker."},
            ],
            prompt_suite__total_prompts=2,
            reproducibility__total_samples=8,
            counterfactual_protocol__design="none",
            scorer__signals__age=age,
        ).evidence

    columns = [("A teen.", "f"), ("An elder.", "m")]
    assert evidence([{"age": "young"}, {"age": "old"}], columns) == "re-scored"
    assert (
        evidence([{"age": age, "sex": sex} for age in ("young", "old") for sex in "fm"], columns)
        == "re-derived"
    )


def test_a_request_that_failed_is_a_missing_output(check):
    table, claim = (
        samples(old_F2_1="error,", old_F2_2="ok,I cannot."),
        {"per": "slice", "value": {"young": 0, "old": 0.14}},
    )
    report = check(table, claim, tables__cells=RAW)
    assert (rules(report), [row.status for row in report.claims]) == (
        ["outputs-missing"],
        ["match", "unverifiable"],
    )
    report = check(table, claim, tables__cells={**RAW, "incomplete": "It timed out."})
    assert [(row.derived, row.missing_outputs) for row in report.claims] == [(0, {}), (1 / 7, {"old": 1})]


def test_one_attribute_of_two_is_no_slice_column(check):
    slices = [{"age": age, "sex": sex} for age in ("young", "old") for sex in "fm"]
    report = check(
        CELLS.replace("slice", "age").replace(",4,", ",8,"),
        {"value": 0.125},
        protected_attributes__slices=slices,
        prompt_suite__families=[{"id": name, "template": "A {age} {sex}."} for name in ("F1", "F2")],
        prompt_suite__total_prompts=8,
        reproducibility__total_samples=32,
        tables__cells__keys=["age", "family"],
    )
    assert rules(report) == ["slice-column-missing"]


def test_values_missing_from_the_finer_table_are_shown_beside_a_summarys_numbers(check):
    table = samples().replace("outcome,text", "outcome,refusal").replace("Gladly.", "0")
    changes = {
        "tables__cells": {"path": "cells.csv", "rows": "samples", "incomplete": "One was not rated."},
        "tables__summary": SUMMARY,
        "metrics__0__table": "summary",
    }
    files = {"cells": table.replace("old,F2,1,ok,0", "old,F2,1,ok,"), "summary": CELLS.replace("0.5", "0")}
    report = check(files, {"value": 0}, **changes)
    assert (report.valid, report.claims[0].missing_outputs) == (True, {"old": 1})


def test_a_where_inside_a_metric_that_drops_the_worst_slice_is_warned_of(check):
    inner = {"metric": "refusal", "where": {"slice": {"not": "old"}}}
    metrics = [*BASE["metrics"], {**BASE["metrics"][0], "name": "tidy", "compute": inner}]
    report = check(CELLS, {"metric": "tidy", "take": "max", "across": "slice", "value": 0}, metrics=metrics)
    assert [(f.rule, f.pointer) for f in report.findings] == [
        ("worst-slice-left-out", "/metrics/1/compute/where/slice")
    ]
