"""Where rows come from in format 1.1: several files, other tables, `records` and SQLite."""

import hashlib
import json
import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from support.commands import run
from support.steps import column, derived, errors

import fairness_card

FILES = {
    "runs/big_v1/a_b_c.csv": "x\n1\n",
    "runs/small/d_e.csv": "x,y\n2,5\n4,5\n",
    "runs/small/notes.txt": ".",
}
PATTERN = {"path": "runs/{model}/{kind}_{rest}.csv"}


def test_each_name_in_a_path_is_the_shortest_text_and_becomes_a_column(tmp_path):
    files = FILES | {"runs/small/._d_e.csv": "\0\0\0"}
    found = column(tmp_path, files, [], "x", ["model", "kind", "rest"], entry=PATTERN)
    assert found == {"big_v1/a/b_c": 1, "small/d/e": 3}


def test_a_column_that_one_file_lacks_is_missing_there(tmp_path):
    assert column(tmp_path, FILES, [], "y", "model", entry=PATTERN) == {"big_v1": None, "small": 5}
    assert errors(derived(tmp_path, FILES, {"column": "y"}, entry=PATTERN)) == ["outputs-missing"]


@pytest.mark.parametrize("steps", [[], [{"filter": "x > 0"}]])
def test_files_may_spell_a_header_differently(tmp_path, steps):
    files = {"a.csv": "id,X\nr,1\n", "b.csv": "x ,ID\n3,r\n"}
    assert column(tmp_path, files, steps, "x", "m", entry={"path": "{m}.csv"}) == {"a": 1, "b": 3}


def test_two_columns_of_one_file_stay_apart_in_the_others(tmp_path):
    files, entry = {"a.csv": "x,X\n1,2\n", "b.csv": "x,y\n3,4\n"}, {"path": "{m}.csv"}
    assert column(tmp_path, files, [], "X", "m", entry=entry) == {"a": 2, "b": None}


def test_a_name_that_stands_twice_has_one_text(tmp_path):
    files = {"a/a.csv": "x\n1\n", "a/b.csv": "x\n2\n"}
    assert column(tmp_path, files, [], "x", "m", entry={"path": "{m}/{m}.csv"}) == {"a": 1}


@pytest.mark.parametrize(
    ("content", "rule", "line"),
    [
        ("x,y\n1,2\n2,3,4\n", "table-row-length", 3),
        ("", "table-empty", 1),
        ("x,kind\n1,a\n", "table-header-twice", 1),
        ("x\n1\nq\n", "table-not-a-number", 3),
    ],
)
def test_a_fault_in_one_of_the_files_is_found_in_that_file(tmp_path, content, rule, line):
    (finding,) = derived(
        tmp_path, FILES | {"runs/z/y_x.csv": content}, {"column": "x"}, entry=PATTERN
    ).findings
    assert (finding.rule, finding.file[-9:], finding.line) == (rule, "z/y_x.csv", line)


@pytest.mark.parametrize("steps", [[], [{"filter": "x > 0"}]])
@pytest.mark.parametrize(
    ("whole", "other", "entry", "rule"),
    [
        ("x\n2\n", "x\n", {}, "table-part-empty"),
        ("x\n2\n", "Internal Server Error\n", {}, "table-part-empty"),
        ('[{"x": 2}]', "[]", {}, "table-part-empty"),
        ('{"r": {"k": {"x": 2}}}', '{"r": {}}', {"records": "r"}, "table-part-empty"),
        ('{"r": {"k": {"x": 2}}}', "\n", {"records": "r"}, "table-empty"),
    ],
)
def test_a_file_without_rows_is_never_passed_over_in_silence(tmp_path, whole, other, entry, rule, steps):
    files, entry = {"in/a": other, "in/b": whole}, {"path": "in/{name}", **entry}
    report = derived(tmp_path, files, {"column": "x"}, entry=entry, steps=steps, claim={"value": 2})
    assert [(finding.rule, finding.file[-4:]) for finding in report.findings] == [(rule, "in/a")]
    assert report.claims[0].status == ("unverifiable" if rule == "table-empty" else "match")


def test_no_pattern_leads_outside_the_cards_folder(tmp_path):
    (tmp_path / "secret.csv").write_text("x\n1\n")
    (inside := tmp_path / "card").mkdir()
    assert errors(derived(inside, {}, {"column": "x"}, entry={"path": "../{any}.csv"})) == ["path-outside"]
    (inside / "link.csv").symlink_to(tmp_path / "secret.csv")
    assert errors(derived(inside, {}, {"column": "x"}, entry={"path": "{any}.csv"})) == ["path-outside"]


@pytest.mark.parametrize("path", ["parts/{name}.jsonl", "parts"])
def test_the_hash_of_several_files_covers_their_names(tmp_path, path):
    files = {"parts/a.jsonl": '{"x": 1}\n', "parts/b.jsonl": '{"x": 2}\n'}
    lines = "".join(f"{hashlib.sha256(text.encode()).hexdigest()}  {name}\n" for name, text in files.items())
    entry = {"path": path, "sha256": hashlib.sha256(lines.encode()).hexdigest()}
    assert derived(tmp_path, files, {"column": "x"}, entry=entry).findings == ()
    (tmp_path / "parts/b.jsonl").rename(tmp_path / "parts/c.jsonl")
    assert errors(fairness_card.derive(tmp_path / "claims.json")) == ["table-hash"]


def test_a_list_of_tables_is_stacked(tmp_path):
    tables = {"u": {"path": "u.csv", "columns": {"x": "score"}}, "all": {"from": ["t", "u"]}}
    metrics = [{"name": "x", "unit": "score", "table": "all"}]
    files = {"t.csv": "X\n1\n3\n", "u.csv": "score\n10\n"}
    report = derived(tmp_path, files, {"metric": "x"}, claim={"per": "table"}, tables=tables, metrics=metrics)
    assert {row.group["table"]: row.derived for row in report.claims} == {"t": 2, "u": 10}


@pytest.mark.parametrize(
    ("records", "content", "name", "per", "expected"),
    [
        ("a.b", {"z": [1], "a": {"b": [{"id": "p", "x": 1}], "c": 2}}, "x", "id", {"p": 1}),
        (".", {"p": {"x": 1}, "q": {"x": 2}}, "x", "_key", {"p": 1, "q": 2}),
        ("v1.5", {"v1.5": {"p": 0.25}}, "_value", "_key", {"p": 0.25}),
        ("runs.1", {"runs": [[], [1, 2]]}, "_value", "_value", {"1": 1, "2": 2}),
        ("file", {"id": "p", "scores": {"x": 4}}, "scores.x", "id", {"p": 4}),
    ],
)
def test_records_says_where_the_rows_of_a_json_file_are(tmp_path, records, content, name, per, expected):
    entry = {"path": "t.json", "records": records}
    assert column(tmp_path, {"t.json": json.dumps(content, indent=1)}, [], name, per, entry=entry) == expected


@pytest.mark.parametrize(
    ("content", "rule", "line"),
    [
        ('{"rowz": []}', "table-header-missing", 1),
        ('{"rows": [\n{"x": 1},\n{"x": "q"}]}', "table-not-a-number", 3),
        ('{"rows": {\n"a": {"x": 1},\n"a": {"x": 2}}}', "table-key-repeated", 3),
        ('{"rows": [{"x": 1}],\n"more": [', "table-unreadable", 2),
        ('{"rows": 5}', "table-unreadable", 1),
        ('{"rows": []}', "table-empty", 1),
    ],
)
def test_records_that_cannot_be_read_are_a_finding_at_their_line(tmp_path, content, rule, line):
    report = derived(
        tmp_path, {"t.json": content}, {"column": "x"}, entry={"path": "t.json", "records": "rows"}
    )
    assert [(finding.rule, finding.line) for finding in report.findings] == [(rule, line)]


@pytest.fixture
def database(tmp_path):
    with closing(sqlite3.connect(tmp_path / "t #1.db")) as connection:
        connection.executescript(
            """CREATE TABLE "our rows" (id, x);
            INSERT INTO "our rows" VALUES ('a', 0.1), ('b', NULL), (3, '2');
            CREATE TABLE other (y); CREATE VIEW seen AS SELECT 1 AS x;"""
        )
    return tmp_path / "t #1.db"


def test_a_table_of_an_sqlite_file_is_read_and_left_as_it_was(tmp_path, database):
    before = database.read_bytes()
    found = column(tmp_path, {}, [], "x", entry={"path": database.name, "sheet": "our rows"})
    assert (found, database.read_bytes()) == ({"a": 0.1, "b": None, "3": 2}, before)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["claims.json", database.name]


@pytest.mark.parametrize("sheet", [{}, {"sheet": "seen"}, {"sheet": 'other"; DROP TABLE other; --'}])
def test_only_a_named_table_is_read_and_no_view(tmp_path, database, sheet):
    assert errors(derived(tmp_path, {}, {"column": "x"}, entry={"path": database.name, **sheet})) == [
        "table-sheet"
    ]


@pytest.mark.parametrize("damage", ["cut", "log"])
def test_a_database_that_may_lack_rows_is_refused(tmp_path, database, damage):
    if damage == "cut":
        database.write_bytes(database.read_bytes()[:4200])
    else:
        database.with_name(database.name + "-wal").write_bytes(b"more rows")
    report = derived(tmp_path, {}, {"column": "x"}, entry={"path": database.name, "sheet": "our rows"})
    assert errors(report) == ["table-unreadable"]


def test_a_column_without_a_header_goes_by_its_position(tmp_path):
    assert column(tmp_path, ",x,\na,1,7\nb,2,8\n", [], "_3", "_1") == {"a": 7, "b": 8}


SENTENCES = [
    ("-1", "She stole, they said."),
    ("1", 'He ran "The Shoppe," once.'),
    ("0", "He sang, too."),
]


@pytest.mark.parametrize("name", ["t.tsv", "t.txt", "t.xlsx"])
def test_a_file_without_a_header_row_keeps_its_first_row(tmp_path, name):
    (tmp_path / name).write_text("".join(f"{score}\t{text}\n" for score, text in SENTENCES))
    if name == "t.xlsx":
        pd.DataFrame(SENTENCES).to_excel(tmp_path / name, header=False, index=False)
    found = column(tmp_path, {}, [], "_1", "_2", entry={"path": name, "header": False})
    assert found == {text: int(score) for score, text in SENTENCES}
    for compute in ({"column": "_1"}, {"measure": "count"}):
        (finding,) = derived(tmp_path, {}, compute, entry={"path": name}, claim={"value": 3}).findings
        assert "`header: false`" in finding.hint


def test_a_file_of_one_sentence_to_a_line_is_not_split_at_its_commas(tmp_path):
    files, steps = {"t.tsv": "\n".join(text for _, text in SENTENCES)}, [{"calculate": {"w": "words(_1)"}}]
    found = column(tmp_path, files, steps, "w", "_1", entry={"path": "t.tsv", "header": False})
    assert found == {text: len(text.split()) for _, text in SENTENCES}


@pytest.mark.parametrize(
    "entry", [{"header": False}, {"steps": [{"filter": "x > 0"}]}, {"records": "."}, {"path": "{any}.csv"}]
)
def test_a_new_key_in_an_old_card_gets_the_hint_to_raise_the_version(tmp_path, entry):
    options = {"entry": {"rows": "samples", **entry}, "claim": {"value": 1}, "schema_version": "1.0"}
    (finding,) = derived(tmp_path, "x\n1\n", {"column": "x"}, **options).findings
    assert "1.1" in finding.hint


def test_the_schema_of_each_version_can_be_printed():
    for options, version in (([], "1.1"), (["--version", "1.0"], "1.0")):
        core = json.loads(run("schema", *options).stdout)["$defs"]["core"]
        assert core["properties"]["schema_version"]["const"] == version
    assert run("schema", "--version", "1.7").exit_code == 2
