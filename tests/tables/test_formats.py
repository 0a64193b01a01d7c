"""The same data gives the same numbers in every format, at any size."""

import hashlib
import subprocess
import sys
from fractions import Fraction

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.tables import FORMATS, ask, claims_file, found, rules, table_bytes, values, workbook

CELLS = [
    {"slice": "None", "n": 3, "refusal": 1 / 3, "note": 'a "b",\nc'},
    {"slice": "01", "n": 200, "refusal": 0.05, "note": None},
]
RIGHT = {"None": 1 / 3, "01": 0.05}
SCORE = {"unit": "score"}


@pytest.mark.parametrize("suffix", FORMATS)
def test_cells(suffix, tmp_path):
    content = table_bytes(CELLS, suffix)
    report = ask(tmp_path, content, file=f"t.{suffix}", sha256=hashlib.sha256(content).hexdigest())
    assert values(report) == RIGHT


@pytest.mark.parametrize(
    ("suffix", "line"), [("csv", 4), ("csv.gz", 4), ("jsonl", 2), ("json", 8), ("parquet", 2), ("xlsx", 3)]
)
def test_a_finding_names_the_row(suffix, line, tmp_path):
    rows = [CELLS[0], {**CELLS[1], "refusal": 1.5}]
    assert found(ask(tmp_path, table_bytes(rows, suffix), file=f"t.{suffix}")) == [("table-rate-range", line)]


@pytest.mark.parametrize("suffix", ["csv.gz", "jsonl", "json", "parquet", "xlsx"])
def test_a_file_cut_short_gives_no_numbers(suffix, tmp_path):
    assert rules(ask(tmp_path, table_bytes(CELLS, suffix)[:-12], file=f"t.{suffix}")) == ["table-unreadable"]


scores = st.floats(-1e6, 1e6).map(lambda score: float(f"{score:.15g}")) | st.integers(-9, 9).map(float)


@pytest.mark.slow
@settings(max_examples=30)
@given(st.lists(st.tuples(st.sampled_from("abc"), scores), min_size=1, max_size=30), st.sampled_from(FORMATS))
def test_means_of_samples_are_exact(tmp_path, samples, suffix):
    content = table_bytes([{"slice": label, "refusal": score} for label, score in samples], suffix)
    report = ask(tmp_path, content, file=f"t.{suffix}", rows="samples", metric=SCORE)
    groups = {label: [Fraction(repr(s)) for each, s in samples if each == label] for label, _ in samples}
    assert values(report) == {label: float(sum(group) / len(group)) for label, group in groups.items()}


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@settings(max_examples=10)
@given(random=st.randoms(use_true_random=True))
def test_a_continuous_score_counts_to_its_last_digit(tmp_path, suffix, random):
    """Each double meets its negative as text, so one digit read wrongly leaves a sum other than 0."""
    doubles = [random.random() * 10.0 ** random.randint(-9, 17) for _ in range(900)]
    doubles += [2.0**power for power in range(-30, 60)] + [round(double, 3) for double in doubles[:200]]
    rest = -sum(map(Fraction, map(repr, doubles)))
    (tmp_path / "t").mkdir(exist_ok=True)
    (tmp_path / "t/a.parquet").write_bytes(
        table_bytes([{"slice": "a", "refusal": d} for d in doubles], "parquet")
    )
    last = f"{rest * 10**40}e-40"
    (tmp_path / "t/b.jsonl").write_text(f'{{"slice": "a", "refusal": {last}}}')
    text = "slice,refusal\n" + "".join(f"a,{score}\n" for score in [*doubles, last])
    report = ask(tmp_path, None, file="t", rows="samples", metric=SCORE) if suffix == "parquet" else None
    assert values(report or ask(tmp_path, text, rows="samples", metric=SCORE)) == {"a": 0}


def test_nested_fields_and_keys_that_come_late(tmp_path, small_blocks):
    rows = [{"doc": {"group": "a"}, "answers": ["no"], "extra": index} for index in range(20)]
    rows.append({"doc": {"group": "a"}, "answers": ["yes"], "refusal": 0.5})
    content, mapped = table_bytes(rows, "jsonl"), {"slice": "doc.group"}
    options = {"file": "t.jsonl", "rows": "samples", "metric": SCORE}
    assert values(ask(tmp_path, content, columns=mapped, incomplete="Late.", **options)) == {"a": 0.5}
    assert values(ask(tmp_path, content, columns={**mapped, "refusal": "answers.0"}, **options)) == {
        "a": 1 / 21
    }


def test_parquet_types(tmp_path):
    table = pa.table(
        {
            "doc": [{"day": pd.Timestamp("2026-03-04"), "other": 1}],
            "n": pa.array([3000], pa.uint16()),
            "refusal": pa.array([1 / 3], pa.float32()),
        }
    )
    pq.write_table(table, tmp_path / "t.parquet")
    assert values(ask(tmp_path, None, file="t.parquet", columns={"slice": "doc.day"})) == {
        "2026-03-04": 1 / 3
    }


@pytest.mark.parametrize(
    ("content", "rule"),
    [
        ('{"slice": "a", "n": 1, "refusal": 0, "refusal": 1}', "table-header-twice"),
        ('{"slice": {"0": "a"}, "n": {"0": 1}, "refusal": {"0": 0}}', "table-not-data"),
        ('[["slice", "n"], ["a", 1]]', "table-unreadable"),
        ('[{"slice": "a", "n": 1, "refusal": 0}] [{"slice": "b"}]', "table-unreadable"),
        ("[]", "table-empty"),
    ],
)
def test_json_that_is_no_list_of_rows(content, rule, tmp_path):
    assert found(ask(tmp_path, content, file="t.json")) == [(rule, 1)]


def test_sheets(tmp_path):
    rows = [["Refusals"], [], ["slice", "n", "refusal"], ["a", 4, 0.25]]
    workbook({"Notes": [["Read me"]], "Cells": rows}).save(tmp_path / "t.xlsx")
    assert values(ask(tmp_path, None, file="t.xlsx")) == {"a": 0.25}
    assert ask(tmp_path, None, file="t.xlsx", sheet="Cels").findings[0].hint == "did you mean Cells?"
    workbook({"Old": rows, "New": [*rows[:3], ["a", 4, 0.5]]}).save(tmp_path / "t.xlsx")
    assert rules(ask(tmp_path, None, file="t.xlsx")) == ["table-sheet"]
    assert values(ask(tmp_path, None, file="t.xlsx", sheet="New")) == {"a": 0.5}


def test_what_pandas_makes_of_a_groupby(tmp_path):
    """As a frame with an index, as a workbook with merged cells, and as a folder for each slice."""
    frame = pd.DataFrame(
        {"slice": list("aab"), "family": list("xyx"), "n": [1, 3, 2], "refusal": [1, 0, 0.5]}
    )
    indexed, keys = frame.set_index(["slice", "family"]), ["slice", "family"]
    indexed.to_excel(tmp_path / "t.xlsx")
    frame.to_parquet(tmp_path / "parts", partition_cols=["slice"])
    for way in ({"file": "t.xlsx"}, {"file": "parts"}, {"options": {"tables": {"t": indexed}}}):
        assert values(ask(tmp_path, None, keys=keys, **way)) == {"a": 0.25, "b": 0.5}


def test_a_finding_in_a_folder_names_its_part(tmp_path):
    (tmp_path / "t").mkdir()
    contents = [table_bytes(CELLS, "jsonl"), table_bytes(CELLS[1:], "jsonl")]
    for name, content in zip(["1.jsonl", "2.jsonl", "_SUCCESS"], [*contents, b""], strict=True):
        (tmp_path / "t" / name).write_bytes(content)
    (finding,) = ask(tmp_path, None, file="t", sha256=hashlib.sha256(b"".join(contents)).hexdigest()).findings
    assert (finding.rule, finding.file, finding.line) == (
        "table-key-repeated",
        str(tmp_path / "t/2.jsonl"),
        1,
    )
    assert f"line 2 of {tmp_path / 't/1.jsonl'}" in finding.message


@pytest.fixture
def small_blocks(monkeypatch):
    """So that a small file takes many blocks and many merges."""
    monkeypatch.setattr("fairness_card.tables.formats.text.BLOCK", 100)
    monkeypatch.setattr("fairness_card.tables.from_samples._ROWS_HELD", 8)


notes = st.text(st.sampled_from('ab ,"\n\té{'), max_size=150) | st.just("plain")


@pytest.mark.slow
@given(
    st.lists(st.tuples(st.sampled_from("ab"), notes), min_size=1, max_size=25), st.sampled_from(FORMATS[:6])
)
def test_rows_and_lines_survive_any_cut_between_blocks(tmp_path, small_blocks, samples, suffix):
    rows = [{"note": note, "slice": label, "refusal": index} for index, (label, note) in enumerate(samples)]
    options = {
        "file": f"t.{suffix}",
        "rows": "samples",
        "metric": {"unit": "count", "compute": {"measure": "sum"}},
    }
    sums = {label: sum(row["refusal"] for row in rows if row["slice"] == label) for label, _ in samples}
    assert values(ask(tmp_path, table_bytes(rows, suffix), **options)) == sums
    if suffix == "csv":
        content = table_bytes(rows, suffix)
        assert found(ask(tmp_path, content + b",a,x\n", **options)) == [
            ("table-not-a-number", content.count(b"\n") + 1)
        ]


cells = st.sampled_from(["a", "b", "", " ", '"a"', '"a,\n"', '""', 'a"', '"a" ', "slice", "#", '"'])
scores_as_typed = st.sampled_from(["1", "2.5", '"3"', "-0.5", "", "refusal", "1,"])
lines = st.tuples(cells, cells, scores_as_typed).map(",".join) | st.sampled_from(["", "x,a,1", "y,b,2"])


@pytest.mark.slow
@given(st.lists(lines, max_size=6), st.sampled_from(["\n", "\r\n"]))
def test_the_quick_splitters_agree_with_the_careful_one(tmp_path, rows, end):
    content = end.join(["note,slice,refusal", "x,a,1", *rows, ""])
    options = {"rows": "samples", "metric": SCORE, "incomplete": "Made up."}
    quick = ask(tmp_path, content, **options)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("fairness_card.tables.formats.delimited.split_with_arrow", lambda *_: None)
        careful = ask(tmp_path, content, **options)
    assert quick.claims == careful.claims
    assert sorted(found(quick)) == sorted(found(careful))


def test_what_comes_late_in_a_file_decides_how_its_start_is_read(tmp_path, small_blocks):
    content = "slice;refusal\n" + "a;1,500\n" * 99 + "é;2,5\n"
    report = ask(tmp_path, content.encode("cp1252"), rows="samples", metric=SCORE)
    assert values(report) == {"a": 1.5, "é": 2.5}
    assert rules(report) == ["encoding-guessed"]


@pytest.mark.parametrize("ids", [list(range(60)), [f"run-{number}" for number in range(58)] + ["1", "01"]])
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_repeated_sample_is_found_with_both_lines(ids, suffix, tmp_path, small_blocks):
    rows = [{"id": each, "slice": "a", "refusal": 1} for each in ids]
    options = {"file": f"t.{suffix}", "rows": "samples", "keys": ["id", "slice"]}
    assert values(ask(tmp_path, table_bytes(rows, suffix), **options)) == {"a": 1}
    report, header = ask(tmp_path, table_bytes([*rows, rows[2]], suffix), **options), suffix == "csv"
    assert found(report) == [("table-key-repeated", 61 + header)]
    assert f"line {3 + header}:" in report.findings[0].message


@pytest.mark.slow
def test_a_small_csv_is_read_without_pandas(tmp_path):
    (tmp_path / "t.csv").write_bytes(table_bytes(CELLS, "csv"))
    path = claims_file(tmp_path, {"path": "t.csv", "rows": "cells", "keys": ["slice"]})
    script = "import sys, fairness_card as f; assert f.derive(sys.argv[1], metric='refusal').valid"
    script += "; print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", script, path], capture_output=True, text=True, check=True
    ).stdout
    assert not {"pandas", "openpyxl", "pyarrow.parquet", "fairness_card.tables.download"} & set(
        modules.split()
    )
