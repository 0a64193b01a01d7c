"""The six steps, against pandas, and the rows that they refuse."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support.steps import column, derived, errors, frames, like

few = settings(max_examples=15)


@few
@given(frames())
def test_filter_keeps_the_rows_for_which_it_is_true(tmp_path, frame):
    kept = frame.query("x > 0 or group == 'a'").set_index("id")
    assume(len(kept))
    assert column(tmp_path, frame, [{"filter": "x > 0 or group == 'a'"}], "y") == like(kept.y)


@pytest.mark.slow
@few
@given(frames(), st.sampled_from([{"columns": ["x", "y"]}, {"match": "([XY])"}]))
def test_unpivot_is_melt(tmp_path, frame, which):
    melted = frame.melt("id", ["x", "y"], "axis").set_index(["id", "axis"])
    steps = [{"unpivot": {**which, "names": "axis", "values": "value"}}]
    assert column(tmp_path, frame, steps, "value", ["id", "axis"]) == like(melted.value)


@pytest.mark.slow
@few
@given(frames(), st.booleans())
def test_pivot_pairs_rows(tmp_path, frame, as_list):
    frame = frame.assign(pair=frame.groupby("group").cumcount().map("p{}".format))
    wide, label = frame.pivot(index="pair", columns="group", values="x"), frame.group.iloc[-1]
    steps = [{"pivot": {"by": "pair", "names": "group", "values": ["x", "y"] if as_list else "x"}}]
    assert column(tmp_path, frame, steps, f"{label}.x" if as_list else label, "pair") == like(wide[label])


@pytest.mark.slow
@few
@given(frames(), frames(), st.sampled_from(["kept", "dropped"]))
def test_join_is_merge(tmp_path, ours, theirs, unmatched):
    how = {"kept": "left", "dropped": "inner"}[unmatched]
    merged = ours[["id", "group"]].merge(theirs, how, ["id", "group"]).set_index("id")
    assume(len(merged))
    files = {
        "t.csv": ours,
        "u.csv": theirs.rename(columns={"id": "key"}).assign(group=theirs.group.str.upper()),
    }
    steps = [{"join": {"table": "u", "by": {"id": "key", "group": "group"}, "unmatched": unmatched}}]
    assert column(tmp_path, files, steps, "u.x", tables={"u": {"path": "u.csv"}}) == like(merged.x)


MEASURES = {
    "mean": ({}, lambda x: x.mean()),
    "sum": ({}, lambda x: x.sum(min_count=1)),
    "median": ({}, lambda x: x.median()),
    "min": ({}, lambda x: x.min()),
    "max": ({}, lambda x: x.max()),
    "quantile": ({"q": 0.3}, lambda x: x.quantile(0.3)),
    "sd": ({}, lambda x: x.std()),
    "count": ({}, lambda x: x.count()),
    "distinct": ({}, lambda x: x.nunique()),
}


@pytest.mark.slow
@given(frames(), st.sampled_from(sorted(MEASURES)), st.booleans())
def test_aggregate_is_groupby(tmp_path, frame, measure, keep_rows):
    keys, work = MEASURES[measure]
    columns = {"z": {"measure": measure, "column": "x", **keys}}
    steps = [{"aggregate": {"by": "group", "columns": columns, "keep_rows": keep_rows}}]
    expected = frame.groupby("group").x.agg(work).astype(float)
    expected = frame.set_index("id").group.map(expected) if keep_rows else expected
    assert column(tmp_path, frame, steps, "z", "id" if keep_rows else "group") == like(expected)


def test_an_aggregate_without_by_is_of_all_rows(tmp_path):
    steps = [{"aggregate": {"columns": {"total": {"measure": "sum", "column": "x"}}, "keep_rows": True}}]
    steps.append({"calculate": {"z": "x / total"}})
    assert column(tmp_path, "id,x\na,1\nb,3\n", steps, "z") == {"a": 0.25, "b": 0.75}


def test_steps_stream_over_many_batches(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"group": random.choice(["a", "b"], 150_000), "x": random.random(150_000)})
    frame.assign(y=frame.x * 3).to_parquet(tmp_path / "t.parquet")
    steps = [
        {"filter": "x > 0.1"},
        {"join": {"table": "u", "by": "group"}},
        {"unpivot": {"columns": ["x", "y"], "names": "axis", "values": "value"}},
        {"calculate": {"z": "value * u.weight"}},
    ]
    options = {"entry": {"path": "t.parquet"}, "tables": {"u": {"path": "u.csv"}}}
    found = column(tmp_path, {"u.csv": "group,weight\na,1\nb,10\n"}, steps, "z", "group", **options)
    assert found == like(frame.query("x > 0.1").groupby("group").x.mean() * [2, 20])


def test_a_pattern_with_two_groups_names_two_columns(tmp_path):
    steps = [{"unpivot": {"match": "(.+)_(f|m)", "names": ["job", "sex"], "values": "z"}}]
    found = column(tmp_path, "cook_f,cook_M,other\n1,2,3\n", steps, "z", ["job", "sex"])
    assert found == {"cook/f": 1, "cook/M": 2}


def test_a_renamed_column_is_unpivoted_once(tmp_path):
    steps = [{"unpivot": {"match": "score.(.)", "names": "rater", "values": "z"}}]
    entry = {"columns": {"score_a": "Score 1", "rater": {"labels": {"2": "b"}}}}
    assert column(tmp_path, "Score 1,Score 2\n1,2\n", steps, "z", "rater", entry=entry) == {"a": 1, "b": 2}


def test_rows_can_be_aggregated_to_cells(tmp_path):
    columns = {"n": {"measure": "count"}, "hit": {"measure": "sum"}}
    entry = {"rows": "cells", "keys": "id", "columns": {"hit": {"total": True}}}
    table, steps = "id,hit\na,1\na,0\na,0\nb,1\n", [{"aggregate": {"by": "id", "columns": columns}}]
    assert (
        derived(tmp_path, table, {"column": "hit"}, steps=steps, entry=entry, unit="rate").claims[0].derived
        == 0.5
    )


def test_declared_rounding_goes_through_the_steps(tmp_path):
    steps, entry = [{"filter": "id != 'c'"}], {"columns": {"x": {"decimals": 1}}}
    report = derived(tmp_path, "id,x\na,12.1\nb,12.3\nc,9\n", {"column": "x"}, steps=steps, entry=entry)
    assert report.claims[0].range == (12.15, 12.25)


TABLE = "id,group,x\n1,a,1\n1,b,2\n2,a,3\n2,,4\n"
OTHER = {"u.csv": "id,v\n1,5\n1,6\n", "t.csv": TABLE}


@pytest.mark.parametrize(
    ("step", "rule", "line", "words"),
    [
        ({"pivot": {"by": "id", "names": "group", "values": "x"}}, "step-row", 5, "no group"),
        ({"pivot": {"by": "group", "names": "id", "values": "x"}}, "step-row", 5, "no group"),
        ({"aggregate": {"by": "group", "columns": {"x": {}}}}, "step-row", 5, "no group"),
        ({"join": {"table": "u", "by": "id", "unmatched": "kept"}}, "step-row", 2, "line 2 of"),
        ({"join": {"table": "u", "by": {"x": "v"}}}, "step-row", 2, "u has no row for x 1"),
        ({"join": {"table": "v", "by": "id"}}, "reference-unknown", None, "no table v"),
        ({"join": {"table": "t", "by": "id"}}, "cycle", None, "t → t"),
        ({"calculate": {"group": "x"}}, "step-invalid", None, "replace"),
        ({"unpivot": {"columns": ["x"], "names": "id", "values": "x"}}, "step-invalid", None, "replace"),
        ({"unpivot": {"match": "(.)(.)", "names": "k", "values": "v"}}, "step-invalid", None, "2 labels"),
        ({"unpivot": {"match": "nothing", "names": "k", "values": "v"}}, "column-unknown", None, "no header"),
        (
            {"aggregate": {"columns": {"x": {"measure": "max"}}, "keep_rows": True}},
            "step-invalid",
            None,
            "replace",
        ),
        ({"filter": "group == 'z'"}, "selection-empty", None, "no row is left"),
        ({"filter": "x > 1", "calculate": {"z": "x"}}, "key-conflict", None, "one thing"),
    ],
)
def test_a_step_refuses_what_would_lose_or_double_a_row(tmp_path, step, rule, line, words):
    report = derived(
        tmp_path, OTHER, {"column": "x"}, steps=[step], claim={"value": 2.5}, tables={"u": {"path": "u.csv"}}
    )
    first = report.findings[0]
    assert ({*errors(report)}, report.claims[0].status) == ({rule}, "unverifiable")
    assert (first.line if first.file.endswith("t.csv") else None) == line
    assert words in first.message


def test_a_finding_after_many_steps_names_the_file_and_line_of_its_row(tmp_path):
    files = {"t.csv": "id,x\n1,1\n", "u.csv": "id,x\n\n2,2\n3,oops\n"}
    steps = [{"filter": "id > 1"}, {"unpivot": {"columns": ["x"], "names": "k", "values": "z"}}]
    tables = {"u": {"path": "u.csv"}, "both": {"from": ["t", "u"], "steps": steps}}
    metrics = [{"name": "z", "unit": "score", "table": "both"}]
    (finding,) = derived(tmp_path, files, {"metric": "z"}, tables=tables, metrics=metrics).findings
    assert (finding.rule, finding.file[-5:], finding.line) == ("table-not-a-number", "u.csv", 4)


def test_the_rows_that_steps_make_are_limited(tmp_path):
    table = ",".join(f"{kind}{n}" for kind in "abcd" for n in range(100)) + "\n" + ",".join("1" * 400) + "\n"
    steps = [
        {"unpivot": {"match": rf"{kind}\d+", "names": f"{kind}_name", "values": kind}} for kind in "abcd"
    ]
    assert errors(derived(tmp_path, table, {"column": "a"}, steps=steps)) == ["table-too-large"]


def test_the_tables_that_one_rests_on_are_limited(tmp_path):
    tables = {f"t{n}": {"from": f"t{n - 1}" if n else "t"} for n in range(12)}
    for n in range(1, 12):
        tables[f"t{n}"]["steps"] = [{"join": {"table": f"t{n - 1}", "by": "x"}}]
    assert errors(derived(tmp_path, "x\n1\n", {"column": "x"}, tables=tables)) == ["card-too-large"]


def test_a_join_with_json_leaves_a_files_thousands_as_they_are_written(tmp_path):
    files = {"t.csv": "id;x\na;1.052\nb;48,5\n", "u.jsonl": '{"id": "a"}\n{"id": "b"}\n'}
    steps, tables = [{"join": {"table": "u", "by": "id"}}], {"u": {"path": "u.jsonl"}}
    assert column(tmp_path, files, steps, "x", tables=tables) == {"a": 1052, "b": 48.5}


@pytest.mark.parametrize(
    "compute",
    [
        {"measure": "agreement", "columns": ["y", "z"], "method": "js"},
        {"measure": "divergence", "column": "y", "between": "z", "method": "cohen"},
    ],
)
def test_a_misused_measure_in_an_aggregate_is_a_finding(tmp_path, compute):
    steps = [{"aggregate": {"by": "k", "columns": {"v": compute}}}]
    table = pd.DataFrame({"k": ["a", "a"], "y": [1, 0], "z": [1, 0]})
    assert errors(derived(tmp_path, table, {"column": "v"}, steps=steps)) == ["measure-misused"]
