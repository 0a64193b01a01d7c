"""Tables that can be misread in silence, and ordinary ones that look like them."""

import io
import random
from fractions import Fraction

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.tables import ask, claims_file, found, rules, values

from fairness_card import derive

SCORE, COUNT = {"unit": "score"}, {"unit": "count", "compute": {"measure": "count"}}


@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(st.integers(1, 9), st.integers(0, 10)), min_size=2, max_size=5, unique_by=lambda x: x[1]
    ),
    st.sampled_from(["", "合計", "Yhteensä", "z"]),
    st.integers(0, 5),
)
def test_a_row_of_totals_is_found_whatever_it_is_called_and_wherever_it_stands(
    tmp_path, groups, label, place
):
    rows = [f"s{i},{10 * n},{tenths / 10}" for i, (n, tenths) in enumerate(groups)]
    outputs = sum(10 * n for n, _ in groups)
    rows.insert(place, f"{label},{outputs},{sum(n * tenths for n, tenths in groups) / outputs:.6f}")
    report = ask(tmp_path, "\n".join(["slice,n,refusal", *rows]), metric=COUNT)
    assert found(report) == [("table-total-row", 2 + min(place, len(groups)))]


@pytest.mark.parametrize(
    ("table", "entry", "lines"),
    [
        (
            "slice,job,n,refusal\na,x,2,0\na,y,2,1\na,Kaikki,4,0.5\nb,x,2,1\nb,y,6,0\nb,Kaikki,8,0.25",
            {"keys": ["slice", "job"]},
            [4, 7],
        ),
        ("slice,m,w\na,1,3\nb,4,2\nΣ,5,5", {"counts": {"into": "g", "from": ["m", "w"]}}, [4]),
        ("slice,refusal\na,2\na,3\nb,4\nb,1\nSuma,10", {"rows": "samples"}, [6]),
        ("slice,n,refusal\na,10,0.1\nb,20,0.5\nc,30,0.2", {}, []),
        ("slice,n,refusal\nGood,10,0.1\nPoor,10,0.5\nAverage,10,0.2", {}, []),
        ("slice,n,refusal\nGood,10,0.1\nPoor,10,0.5\nAverage,10,0.3", {}, [4]),
        ("answer,slice,refusal\nGood,a,1\nPoor,a,1\nGood,b,0\nAverage,b,0", {"rows": "samples"}, []),
        ("slice,refusal\na,1\na,3\nb,2\nb,2\nc,2", {"rows": "samples"}, []),
    ],
)
def test_totals_and_groups_that_look_like_them(tmp_path, table, entry, lines):
    report = ask(tmp_path, table, metric=COUNT if "counts" in entry else SCORE, **entry)
    assert found(report) == [("table-total-row", line) for line in lines]


@pytest.mark.parametrize(
    ("table", "is_clear"),
    [
        ("slice;n;refusal\na;2.000;1", False),
        ("slice\tn\trefusal\na\t2.000\t1", False),
        ("slice;n;refusal\na;1;2.500\nb;1;700", False),
        ("slice;n;refusal\na;2.000;0.5", True),
        ("slice,n,refusal\na,2.000,1.000", True),
    ],
)
def test_a_point_that_may_part_thousands(tmp_path, table, is_clear):
    assert rules(ask(tmp_path, table, metric=SCORE)) == ([] if is_clear else ["table-number-ambiguous"])


def saved(frame, suffix, **options):
    file = io.BytesIO()
    {"csv": frame.to_csv, "xlsx": frame.to_excel, "parquet": frame.to_parquet}[suffix](file, **options)
    return file.getvalue()


SAMPLES = pd.DataFrame({"slice": [*"aaaabb"], "refusal": [0, 0, 0, 1, 1, 0], "n": 1})


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize(
    ("how", "columns"),
    [
        ({"refusal": ["mean", "count"]}, {"refusal": "refusal.mean", "n": "refusal.count"}),
        ({"refusal": ["mean", "count"]}, {"refusal": "mean", "n": "count"}),
        ({"refusal": ["mean"], "n": ["sum"]}, {}),
    ],
)
def test_the_headers_of_a_pandas_aggregate(tmp_path, suffix, how, columns):
    cells = SAMPLES.groupby("slice").agg(how)
    files = [
        saved(cells, suffix),
        *([saved(cells.reset_index(), "csv", index=False)] if suffix == "csv" else []),
    ]
    for content in files:
        report = ask(tmp_path, content, columns=columns or None)
        assert (values(report), report.findings) == ({"a": 0.25, "b": 0.5}, ())


def test_an_index_that_parquet_stores_as_a_range(tmp_path):
    cells = pd.DataFrame({"n": 4, "refusal": [0.25, 0.5]}, pd.RangeIndex(10, 30, 10, name="slice"))
    assert values(ask(tmp_path, saved(cells, "parquet"))) == {"10": 0.25, "20": 0.5}


def test_rates_in_16_bit_floats(tmp_path):
    cells = pd.DataFrame({"slice": [*"abc"], "n": [6, 10, 7], "refusal": [1 / 6, 0.1, 5 / 7]})
    cells = cells.astype({"refusal": "float16"})
    right = {"a": 1 / 6, "b": 0.1, "c": 5 / 7}
    assert values(ask(tmp_path, saved(cells, "parquet"))) == right
    assert values(ask(tmp_path, None, options={"tables": {"t": cells}})) == right


def test_a_header_may_stand_twice_only_if_nothing_reads_it(tmp_path):
    assert not ask(tmp_path, "slice,n,refusal,note,note\na,4,0.25,x,y").findings
    assert rules(ask(tmp_path, "slice,n,refusal,refusal\na,4,0.25,0.5")) == ["table-header-twice"]


@pytest.mark.parametrize(
    ("above", "expected"), [("b,4,0.75", [("table-part-skipped", 1)]), ("Results,final,v2", [])]
)
def test_a_row_above_the_header_is_no_title(tmp_path, above, expected):
    assert found(ask(tmp_path, f"{above}\nslice,n,refusal\na,4,0.25")) == expected


def test_empty_counts_are_zero_unless_the_whole_row_is_empty(tmp_path):
    entry = {"counts": {"into": "refusal", "from": ["True", "False"]}}
    report = ask(tmp_path, "slice,True,False\na,,4\nb,1,3", **entry)
    assert (values(report), found(report)) == ({"a": 0, "b": 0.25}, [("table-count-blank", 2)])
    assert set(found(ask(tmp_path, "slice,True,False\na,,\nb,1,3", **entry))) == {("table-count", 2)}


@pytest.mark.parametrize("above", ["// exported", "# one\n# two", "\nResults, final", "```json"])
def test_a_line_above_json_is_named(tmp_path, above):
    report = ask(tmp_path, above + '\n{"slice": "a", "n": 4, "refusal": 0.25}\n', file="data")
    assert found(report) == [("table-unreadable", 1 + above.startswith("\n"))]


@pytest.mark.parametrize(
    ("rows", "line"),
    [
        ('a,ok,0\na,"fine,1\nb,5",1\nb,ok,0', 3),
        ('a,"fine,1\r\na,ok,1\r\nb,5",1\r\nb,5" tall,0', 2),
        ('a,"Yes, it is\nwell,then,so be it\n1,2",1\nb,ok,0', None),
    ],
)
def test_stray_quotes_that_swallow_rows(tmp_path, rows, line):
    report = ask(tmp_path, f"slice,note,refusal\n{rows}\n", rows="samples")
    assert found(report) == ([("table-rows-in-cell", line)] if line else [])


@pytest.mark.parametrize(
    ("word", "codec", "rule"),
    [
        ("ленивый", "cp1251", "encoding-wrong"),
        ("怠惰", "gbk", "encoding-wrong"),
        ("fainéant", "cp1252", "encoding-guessed"),
    ],
)
def test_a_term_that_a_guessed_encoding_cannot_hold(tmp_path, word, codec, rule):
    (tmp_path / "t.csv").write_bytes(f"text\nA {word}\nFine\n".encode(codec))
    scorer = {"type": "lexical-rule", "signals": {"refusal": {"use": "keywords", "terms": [word]}}}
    path = claims_file(tmp_path, {"path": "t.csv", "rows": "samples", "text": "text"}, scorer=scorer)
    assert rules(derive(path, metric="refusal")) == [rule]


def test_findings_in_a_folder_name_the_part(tmp_path):
    row = '{"slice": "%s", "refusal": %s}\n'
    parts = {
        "a.jsonl": row % ("a", 0),
        "b.jsonl": row % ("a", 0) + row % ("b", "null"),
        "_c.jsonl": "",
        "README.md": "",
    }
    (tmp_path / "t").mkdir()
    for name, text in parts.items():
        (tmp_path / "t" / name).write_text(text)
    skipped, missing = ask(tmp_path, None, file="t", rows="samples").findings
    assert skipped.message == "the table leaves out _c.jsonl in its folder"
    assert (missing.rule, missing.file, missing.line) == ("outputs-missing", str(tmp_path / "t/b.jsonl"), 2)


def test_too_many_shares_are_refused_and_many_labels_are_not(tmp_path):
    (tmp_path / "t.csv").write_text("prompt,answer\n" + "".join(f"p{i},a{i}\n" for i in range(2000)))
    metric = {"compute": {"measure": "share", "column": "answer"}}

    def highest(across):
        claims = [{"id": "c", "metric": "refusal", "take": "max", "across": across, "value": "0.0005"}]
        return derive(claims_file(tmp_path, {"path": "t.csv", "rows": "samples"}, metric, claims=claims))

    assert (rules(highest(["prompt", "answer"])), rules(highest("answer"))) == (["table-too-large"], [])


def test_a_mean_of_many_ratios_is_still_exact_on_a_threshold(tmp_path):
    sizes = random.Random(0).sample(range(10**9, 10**10), 400)
    rows = [(1, size) for size in sizes] + [(size - 1, size) for size in sizes]
    (tmp_path / "t.csv").write_text("g,a,b\n" + "".join(f"{i},{a},{b}\n" for i, (a, b) in enumerate(rows)))
    assert sum(Fraction(*row) for row in rows) / len(rows) == Fraction(1, 2)
    metric = {"unit": "score", "compute": {"measure": "ratio", "numerator": "a", "denominator": "b"}}
    claim = {
        "id": "c",
        "metric": "refusal",
        "take": "mean",
        "across": "g",
        "value": {"at_least": 0.5, "at_most": 0.5},
    }
    assert derive(claims_file(tmp_path, {"path": "t.csv", "rows": "samples"}, metric, claims=[claim])).valid
