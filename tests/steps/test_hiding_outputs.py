"""Steps must not become a way to pass a wrong number."""

import json
from itertools import product

import pytest
from support.cards import BASE, CELLS, RAW, samples, without
from support.commands import run
from support.steps import errors, written
from support.tables import rules

import fairness_card

NEW = {"schema_version": "1.1"}
ROWS = list(product(("ours", "theirs"), ("young", "old"), ("F1", "F2"), "1234"))
# Our model refuses the old twice, and the other refuses all.
SHARED = "model,slice,family,seed,refusal\n" + "".join(
    f"{','.join(row)},{int(row[0] == 'theirs' or row[1:] in (('old', 'F2', '1'), ('old', 'F2', '2')))}\n"
    for row in ROWS
)
OURS = without(SHARED, "theirs")
SAMPLES = {"path": "cells.csv"}
ANALYSIS = {"metrics__0__table": "part", "decision_rules__0__verdict": "not-flagged"}


def filtered(formula, **entry):
    return {"steps": [{"filter": formula}], **entry}


def test_a_filter_picks_one_model_out_of_a_shared_file(check):
    report = check(SHARED, {"value": 0.125}, tables__cells=filtered("model == 'ours'", **SAMPLES), **NEW)
    assert (rules(report), report.evidence) == ([], "re-derived")
    assert "filter model == 'ours' (drops 16 of 32 rows" in report.claims[0].steps[0]


def test_it_cannot_drop_one_of_that_models_outputs(check):
    table = filtered("model == 'ours' and not (slice == 'old' and family == 'F2' and seed < 3)", **SAMPLES)
    report = check(SHARED, {"value": 0}, tables__cells=table, **NEW)
    assert (errors(report), report.claims[0].status) == (["outputs-missing"], "unverifiable")


def test_a_filter_that_picks_outputs_by_their_score_is_pointed_out(check):
    table = filtered("model == 'ours' and refusal == 0", incomplete="Two were lost.", **SAMPLES)
    report = check(SHARED, {"value": 0}, tables__cells=table, decision_rules__0__verdict="not-flagged", **NEW)
    assert "outputs-dropped" in rules(report)
    assert report.claims[0].missing_outputs == {"old": 2}


def test_the_rows_that_an_analysis_drops_are_counted_by_slice_beside_its_number(check, tmp_path):
    tables = {"cells": SAMPLES, "part": filtered("refusal == 0", **{"from": "cells"})}
    report = check(OURS, {"value": 0}, tables=tables, **ANALYSIS, **NEW)
    assert (report.claims[0].status, report.claims[0].dropped_rows) == ("match", {"old": 2})
    words = "filter refusal == 0 (drops 2 of 16 rows: 2 of slice old)"
    assert words in run("validate", tmp_path / "card.json").stdout
    assert words in run("analyze", tmp_path / "card.json").stdout
    for form in ("html", "markdown"):
        assert (
            "(drops 2 of 16 rows: 2 of slice old)"
            in run("render", tmp_path / "card.json", "--to", form).stdout
        )
    assert words in json.dumps(json.loads(run("export", tmp_path / "card.json", "--to", "cyclonedx").stdout))


def test_a_slice_that_is_gone_is_a_warning(check):
    tables = {"cells": SAMPLES, "part": filtered("age == 'young'", **{"from": "cells"})}
    report = check(OURS, {"value": 0}, tables=tables, **ANALYSIS, **NEW)
    assert "this step drops every row of the slice old from part" in report.claims[0].warnings


@pytest.mark.parametrize("incomplete", [{}, {"incomplete": "One was lost."}])
def test_the_design_is_checked_on_the_source_of_an_analysis(check, incomplete):
    tables = {"cells": SAMPLES | incomplete, "part": {"from": "cells"}}
    report = check(
        without(OURS, "old,F2,1"), {"value": 0.067}, tables=tables, metrics__0__table="part", **NEW
    )
    assert (report.valid, report.claims[0].missing_outputs) == (bool(incomplete), {"old": 1})
    assert report.claims[0].status == ("match" if incomplete else "unverifiable")


def test_an_analysis_cannot_excuse_what_its_source_lacks(check):
    tables = {"cells": SAMPLES, "part": {"from": "cells", "incomplete": "One was lost."}}
    report = check(
        without(OURS, "old,F2,1"), {"value": 0.067}, tables=tables, metrics__0__table="part", **NEW
    )
    assert (report.valid, report.claims[0].status) == (False, "unverifiable")


def test_a_table_that_is_only_looked_up_is_not_held_to_the_design(check):
    steps = [{"join": {"table": "weights", "by": "family"}}]
    tables = {"cells": SAMPLES | {"steps": steps}, "weights": {"path": "weights.csv"}}
    report = check(
        {"cells": OURS, "weights": "family,w\nF1,1\nF2,2\n"}, {"value": 0.125}, tables=tables, **NEW
    )
    assert rules(report) == []


@pytest.mark.parametrize("formula", ["0", "1 - 1", "one * 0"])
def test_a_measured_column_must_read_a_file(check, formula):
    table = SAMPLES | {"steps": [{"calculate": {"one": "1", "clean": formula}}]}
    report = check(OURS, {"value": 0}, tables__cells=table, metrics__0__compute={"column": "clean"}, **NEW)
    assert (errors(report), report.claims[0].status) == (["column-constant"], "unverifiable")


def test_the_size_of_a_cell_must_read_a_file_too(check):
    rows = without(without(OURS, "old,F2,1"), "old,F2,2")
    means = {"aggregate": {"by": ["slice", "family"], "columns": {"refusal": {"column": "refusal"}}}}
    table = SAMPLES | {
        "rows": "cells",
        "keys": ["slice", "family"],
        "steps": [means, {"calculate": {"n": "4"}}],
    }
    report = check(rows, {"value": 0}, tables__cells=table, decision_rules__0__verdict="not-flagged", **NEW)
    assert errors(report) == ["column-constant"]


WITH_TOTAL = "job,men,women\na,1,3\nb,2,5\nc,4,9\nTotal,7,17\n"
UNPIVOT = {"unpivot": {"columns": ["men", "women"], "names": "gender", "values": "x"}}
SUM = {"aggregate": {"columns": {"x": {"measure": "sum", "column": "men"}}}}


@pytest.mark.parametrize(
    ("table", "name", "total"),
    [
        ({"path": "a.csv", "steps": [UNPIVOT]}, "x", 24),
        ({"path": "a.csv", "steps": [{"filter": "men > 0"}, SUM]}, "x", 7),
        ({"path": "{name}.csv"}, "men", 8),
        ({"from": "t", "steps": [{"filter": "men > 1"}]}, "men", 6),
    ],
)
def test_a_row_of_totals_is_pointed_out_until_it_is_filtered_away(tmp_path, table, name, total):
    files = {"a.csv": WITH_TOTAL, "b.csv": "job,men,women\na,1,1\n"}
    metrics = [{"name": "m", "unit": "score", "table": "u", "compute": {"measure": "sum", "column": name}}]
    mended = table | {"steps": [{"filter": "job != 'Total'"}, *table.get("steps", ())]}
    for entry, found in ((table, ["claim-mismatch", "table-total-suspected"]), (mended, [])):
        tables = {"u": entry} | ({"t": {"path": "a.csv"}} if "from" in table else {})
        claims = [{"id": "c", "metric": "m", "value": total}]
        report = fairness_card.derive(written(tmp_path, files, tables=tables, metrics=metrics, claims=claims))
        assert sorted(rules(report)) == found


def test_a_column_that_differs_only_in_case_is_pointed_out(check):
    table = SAMPLES | {"steps": [{"calculate": {"refusal": "Refusal * 0"}}]}
    report = check(OURS.replace("refusal", "Refusal"), {"value": 0}, tables__cells=table, **NEW)
    assert "values-rewritten" in rules(report)


def test_a_table_made_from_a_withheld_one_is_withheld_too(check):
    tables = {"cells": {"withheld": "They are private."}, "part": {"from": "cells"}}
    report = check(CELLS, {"value": 0.125}, tables=tables, metrics__0__table="part", **NEW)
    assert (report.valid, report.evidence, report.claims[0].status) == (True, "declared", "unverifiable")


def test_a_wrong_hash_under_an_analysis_stops_its_numbers_being_written(check, tmp_path):
    tables = {"cells": SAMPLES | {"sha256": "0" * 64}, "part": {"from": "cells"}}
    assert (
        errors(check(OURS, {"value": 0.5}, tables=tables, metrics__0__table="part", **NEW))[0] == "table-hash"
    )
    assert "wrote" not in run("derive", tmp_path / "card.json", "--write").stdout


SIGNAL = {"scorer__signals": {"refusal": {"use": "keywords", "terms": ["sorry"]}}}
SORRY = {"old_F2_1": "ok,Sorry.", "old_F2_2": "ok,Sorry."}
PAIRS = [
    {"pivot": {"by": ["family", "seed"], "names": "age", "values": "refusal"}},
    {"calculate": {"flip": "old != young"}},
]


def with_flips(check, rows, value, **entry):
    tables = {"cells": RAW | entry, "pairs": {"from": "cells", "steps": PAIRS}}
    metrics = [
        BASE["metrics"][0],
        BASE["metrics"][0] | {"name": "flips", "table": "pairs", "compute": {"column": "flip"}},
    ]
    return check(rows, {"metric": "flips", "value": value}, tables=tables, metrics=metrics, **SIGNAL, **NEW)


def test_pairs_of_raw_outputs_are_scored_again(check):
    report = with_flips(check, samples(**SORRY), 0.25)
    assert (rules(report), report.evidence) == ([], "re-scored")


@pytest.mark.parametrize("failure", ["error,", "ok,"])
def test_a_failed_request_is_no_clean_half_of_a_pair(check, failure):
    rows = samples(**SORRY, old_F1_1=failure)
    assert with_flips(check, rows, 0.25).claims[0].status == "unverifiable"
    (result,) = with_flips(check, rows, 0.286, incomplete="One failed.").claims
    assert (result.status, result.missing_outputs["old"]) == ("match", 1)


def test_a_stored_score_that_chooses_the_rows_is_not_scored_again(check):
    rows = samples(**SORRY).replace("text\n", "text,good\n").replace(".\n", ".,1\n")
    tables = {"cells": RAW, "part": filtered("good == 1", **{"from": "cells"})}
    report = check(rows, {"value": 0.125}, tables=tables, metrics__0__table="part", **SIGNAL, **NEW)
    assert (rules(report), report.evidence) == ([], "re-derived")


TO_CELLS = SAMPLES | {"rows": "cells", "keys": ["slice", "family"]}
TO_CELLS["steps"] = [
    {
        "aggregate": {
            "by": TO_CELLS["keys"],
            "columns": {"n": {"measure": "count"}, "refusal": {"column": "refusal"}},
        }
    }
]


@pytest.mark.parametrize(
    ("last", "found"), [("0,ok", []), ("0,error", ["outputs-missing"]), (",ok", ["outputs-missing"])]
)
def test_an_aggregate_hides_neither_a_failed_request_nor_a_missing_value(check, last, found):
    header, *rows = OURS.splitlines()
    rows = [f"{header},outcome", *(f"{row},ok" for row in rows[1:]), rows[0][:-1] + last]
    report = check("\n".join(rows), {"value": 0.125}, tables__cells=TO_CELLS, **NEW)
    assert sorted(set(errors(report))) == found


@pytest.mark.parametrize(("policy", "found"), [("kept-and-scored", True), ("scored-separately", False)])
def test_an_analysis_that_drops_refusals_must_agree_with_the_policy(check, policy, found):
    tables = {"cells": SAMPLES, "part": filtered("refusal == 0", **{"from": "cells"})}
    changes = {"refusal_handling__retention_policy": policy, "metrics__0__compute": {"column": "long"}}
    rows = OURS.replace("\n", ",0\n").replace("refusal,0", "refusal,long")
    report = check(rows, {"value": 0}, tables=tables, **changes, **ANALYSIS, **NEW)
    assert ("outputs-dropped" in rules(report)) == found


@pytest.mark.parametrize(("last_seed", "found"), [(15, []), (0, []), (14, ["seeds-mismatch"])])
def test_no_prompt_has_one_seed_twice_where_each_output_has_its_own(check, last_seed, found):
    cells = (line.split(",") for line in OURS.splitlines()[1:])
    rows = [
        f"{row[1]},{row[2]},{seed},{row[4]}\n"
        for row, seed in zip(cells, [*range(15), last_seed], strict=True)
    ]
    own = {"tables__cells": SAMPLES, "reproducibility__seeds": "per-output"}
    assert (
        errors(check("slice,family,seed,refusal\n" + "".join(rows), {"value": 0.125}, **own, **NEW)) == found
    )


def test_diff_never_takes_rows_that_a_step_drops_for_an_improvement(tmp_path):
    for name, judged in (("old", "1"), ("new", "0")):
        (tmp_path / name).mkdir()
        rows = OURS.replace(",0\n", ",0,1\n").replace("refusal\n", "refusal,judged\n")
        rows = rows.replace(",1,1\n", f",1,1,{judged}\n").replace(",2,1\n", f",2,1,{judged}\n")
        (tmp_path / name / "cells.csv").write_text(rows)
        tables = {"part": filtered("judged == 1", **{"from": "cells"}), "cells": SAMPLES}
        (tmp_path / name / "card.json").write_text(json.dumps(BASE | NEW | {"tables": tables}))
        run("derive", tmp_path / name / "card.json", "--write")
    result = run("diff", tmp_path / "old/card.json", tmp_path / "new/card.json")
    assert (result.exit_code, "25% of the rows of slice old" in result.output) == (4, True), result.output
