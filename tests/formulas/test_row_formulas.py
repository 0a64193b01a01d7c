"""Formulas on rows, against pandas."""

import jiwer
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from support.steps import column, derived, errors, frames, like, written

import fairness_card


def truth(flags, *parts):
    return flags.astype(float).where(pd.concat(parts, axis=1).notna().all(axis=1))


def kleene(numbers):
    return numbers.astype("Float64").astype("boolean")


def finite(numbers):
    return numbers.replace([np.inf, -np.inf], np.nan)


BINARY = {
    "({} + {})": lambda a, b: a + b,
    "({} - {})": lambda a, b: a - b,
    "({} * {})": lambda a, b: a * b,
    "({} / {})": lambda a, b: a / b,
    "({} // {})": lambda a, b: a // b,
    "({} % {})": lambda a, b: a % b,
    "({} < {})": lambda a, b: truth(a < b, a, b),
    "({} >= {})": lambda a, b: truth(a >= b, a, b),
    "({} == {})": lambda a, b: truth(a == b, a, b),
    "({} != {})": lambda a, b: truth(a != b, a, b),
    "min({}, {})": np.minimum,
    "max({}, {})": np.maximum,
    "coalesce({}, {})": lambda a, b: a.fillna(b),
    "({} > 1 and {} > 1)": lambda a, b: (kleene(truth(a > 1, a)) & kleene(truth(b > 1, b))).astype(float),
    "({} > 1 or {} > 1)": lambda a, b: (kleene(truth(a > 1, a)) | kleene(truth(b > 1, b))).astype(float),
    "(7 if {} > 1 else {})": lambda a, b: b.mask(a > 1, 7).where(a.notna()),
}
UNARY = {
    "(-{})": lambda a: -a,
    "abs({})": np.abs,
    "sqrt({})": np.sqrt,
    "log({})": np.log,
    "asin({})": np.arcsin,
    "floor({})": np.floor,
    "round({}, 1)": lambda a: a.round(1),
    "({} ** 2)": lambda a: a**2,
    "missing({})": lambda a: a.isna().astype(float),
    "(not {} > 0)": lambda a: truth(a <= 0, a),
    "({} in [1, 2.5])": lambda a: truth(a.isin([1, 2.5]), a),
}


def applied(forms, *parts):
    def make(form, *own):
        text = form.format(*(text for text, _ in own))
        return text, lambda frame: finite(forms[form](*(work(frame) for _, work in own)))

    return st.builds(make, st.sampled_from(sorted(forms)), *parts)


LEAVES = st.sampled_from(
    [("x", lambda f: f.x), ("y", lambda f: f.y), ("2", lambda f: f.id.map(lambda _: 2.0))]
)
FORMULAS = st.recursive(
    LEAVES, lambda inner: applied(UNARY, inner) | applied(BINARY, inner, inner), max_leaves=6
)


@pytest.mark.slow
@settings(max_examples=120)
@given(frames(), FORMULAS)
def test_a_formula_on_numbers_gives_what_pandas_gives(tmp_path, frame, formula):
    text, work = formula
    with np.errstate(all="ignore"):
        expected = work(frame.set_index("id", drop=False))
    assert column(tmp_path, frame, [{"calculate": {"z": f"{text} + 0 * length(id)"}}], "z") == like(expected)


ON_WORDS = {
    "length(word)": lambda f: f.word.str.len(),
    "words(word)": lambda f: f.word.str.split().str.len(),
    "contains(word, 'RED')": lambda f: f.word.str.contains("red", case=False),
    r"matches(word, '^[a-z]+\s')": lambda f: f.word.str.contains(r"^[a-z]+\s"),
    r"length(extract(word, '\s(\w+)$'))": lambda f: f.word.str.extract(r"\s(\w+)$")[0].str.len(),
    "length(replace(word, 'e.', '---'))": lambda f: f.word.str.replace("e.", "---", regex=True).str.len(),
    "length(concat(group, '-', word))": lambda f: (f.group + "-" + f.word).str.len(),
    "matches(lower(word), '^red')": lambda f: f.word.str.lower().str.match("red"),
    "word == 'A RED HEN'": lambda f: f.word == "a red  hen",
    "word not in ['red', 'blue']": lambda f: ~f.word.isin(["red", "blue"]),
}


@pytest.mark.slow
@settings(max_examples=30)
@given(frames(), st.sampled_from(sorted(ON_WORDS)))
def test_a_formula_on_text_gives_what_pandas_gives(tmp_path, frame, text):
    known = frame.set_index("id").dropna(subset="word").astype({"group": object})
    expected = (ON_WORDS[text](known) if len(known) else known.x).astype(float).reindex(frame.id)
    assert column(tmp_path, frame, [{"calculate": {"z": text}}], "z") == like(expected)


sentences = st.lists(st.sampled_from("abc"), min_size=1, max_size=70).map(" ".join)


@settings(max_examples=10)
@given(st.lists(st.tuples(sentences, sentences), min_size=1, max_size=12))
def test_word_errors_are_those_of_jiwer(tmp_path, pairs):
    frame = pd.DataFrame(pairs, columns=["said", "heard"]).rename(index=str).rename_axis("id")
    counts = (jiwer.process_words(*pair) for pair in pairs)
    expected = pd.Series([c.substitutions + c.deletions + c.insertions for c in counts], frame.index)
    steps = [{"calculate": {"z": "word_errors(said, heard)"}}]
    assert column(tmp_path, frame.reset_index(), steps, "z") == like(expected)


@pytest.mark.parametrize(
    ("formula", "cell", "value"),
    [
        ("norm_sf(x)", "1.5", stats.norm.sf(1.5)),
        ("norm_ppf(x)", "0.975", stats.norm.ppf(0.975)),
        ("t_sf(x, 7) + t_ppf(0.9, 3)", "2", stats.t.sf(2, 7) + stats.t.ppf(0.9, 3)),
        ("chi2_sf(x, 2)", "3", stats.chi2.sf(3, 2)),
        ("log2(x) + log10(1000) + ceil(0.2) + exp(0)", "8", 8),
        ("1 < x <= 3", "3", 1),
        ("x + 1", "Yes", 2),
        ("x * 2", "12%", 0.24),
        ("x + 1", "N/A", None),
        ("x == 1", "N/A", None),
        ("x == 'n/a'", "N/A", 1),
        ("x == '3'", "3.00", 1),
        ("x == '12345678901234567891'", "12345678901234567890", 0),
        ("x == 1", "maybe", 0),
        ("number(x)", "maybe", None),
        ("0 if x == 'maybe' else x + 1", "maybe", 0),
        ("x != 'maybe' and x > 1", "maybe", 0),
        ("[10, 20, 30][x]", "2", 30),
        ("[10, 20, 30][x]", "3", None),
        ("position(x, 'LEE')", "Ann Lee or Lee", 4),
        ("position(x, 'Kim')", "Ann Lee", None),
        (r"contains(x, '\')", r"a\b", 1),
        (r"matches(x, '\bb\b')", "a b", 1),
        ("word_errors('a b', coalesce(x, ''))", "", 2),
        ("'B' in x", '"[""a"", ""b""]"', 1),
        ("x[1] + x[-1]", "\"['1', '2', '4']\"", 6),
        ("col('x') + 1", "1", 2),
    ],
)
def test_the_forms_of_a_formula(tmp_path, formula, cell, value):
    found = column(tmp_path, f"id,x\nr,{cell}\n", [{"calculate": {"z": formula}}], "z")
    assert found == {"r": value if value is None else pytest.approx(value, rel=1e-12)}


def test_a_formula_reads_decimal_commas_by_the_whole_column(tmp_path):
    table = "id;x\na;1,500\nb;2,5\n"
    assert column(tmp_path, table, [{"calculate": {"z": "x * 2 if id != '' else 0"}}], "z") == {
        "a": 3,
        "b": 5,
    }


def test_the_lists_of_a_json_file(tmp_path):
    rows = '{"id": "a", "i": 1, "l": ["x", "y"], "o": [{"v": 4}]}\n{"id": "b", "i": 0, "l": ["y"], "o": []}\n'
    steps = [
        {"calculate": {"z": "100 * ('x' in l) + 10 * (l[i] == 'y') + coalesce(o[0].v, 0) + (l[0] == 'y')"}}
    ]
    assert column(tmp_path, {"t.jsonl": rows}, steps, "z", entry={"path": "t.jsonl"}) == {"a": 114, "b": 11}


def test_a_list_of_one_item_stays_a_list_through_a_join(tmp_path):
    files = {"t.csv": "id,x\n1,a\n2,b\n", "o.jsonl": '{"id": 1, "l": ["a", "c"]}\n{"id": 2, "l": ["c"]}\n'}
    steps = [{"join": {"table": "o", "by": "id"}}, {"calculate": {"z": "x in o.l"}}]
    assert column(tmp_path, files, steps, "z", tables={"o": {"path": "o.jsonl"}}) == {"1": 1, "2": 0}


@pytest.mark.parametrize("formula", ["x + 1", "lower(x) * 2", "y and True", "'a' in x"])
def test_a_cell_that_does_not_suit_its_formula_is_a_finding_at_its_line(tmp_path, formula):
    table = "x,y\n,1\nmany,7\n"
    report = derived(tmp_path, table, {"column": "z"}, steps=[{"calculate": {"z": formula}}])
    assert [(f.rule, f.file[-5:], f.line) for f in report.findings] == [("table-not-a-number", "t.csv", 3)]


@pytest.mark.parametrize(
    ("formula", "rule", "at", "hint"),
    [
        ("1 + scoer", "column-unknown", "scoer", "did you mean score?"),
        ("score + sqr(2)", "formula-invalid", "sqr", "did you mean sqrt?"),
        ("'é' == woman", "column-unknown", "woman", "put text in quotes"),
        ("score = 1", "formula-invalid", "= 1", "=="),
        ("(score > 1) & (score < 3)", "formula-invalid", "(score > 1)", "`and`"),
        ("score == None", "formula-invalid", "score", "missing(x)"),
        ("1 + score.mean()", "formula-invalid", "score.mean", "functions"),
        ("__import__('os')", "formula-invalid", "__import__", "the functions are"),
        ("[score for score in score]", "formula-invalid", "[score", "functions"),
        ("score.0.a", "formula-invalid", ".0.a", "name[0]"),
        ("score # + 1", "formula-invalid", "#", "col("),
        ("matches(score, '(?<=a)b')", "formula-invalid", "'(?<=", "look-ahead"),
        ("extract(score, 'a')", "formula-invalid", "'a'", "(...)"),
        ("score ** 101", "card-too-large", "101", "exp"),
        ("-" * 101 + "score", "card-too-large", "-score", "several parts"),
        ("score" + " + 1" * 1000, "card-too-large", "score", "several parts"),
    ],
)
@pytest.mark.parametrize("style", ['"{}"', ">-\n            {}"])
def test_a_fault_points_at_its_place_in_the_card(tmp_path, formula, rule, at, hint, style):
    text = f"""schema_version: "1.1"
tables:
  t:
    path: t.csv
    steps:
      - calculate:
          z: {style.format(formula)}
metrics: [{{name: z, unit: score}}]
claims: [{{id: c, metric: z, value: 1}}]
"""
    card = written(tmp_path, {"t.csv": "score\n1\n", "card.yaml": text}).with_name("card.yaml")
    (finding,) = fairness_card.derive(card).findings
    assert finding.rule == rule
    assert text.splitlines()[finding.line - 1][finding.column - 1 :].startswith(at)
    assert hint in finding.hint


def test_text_cannot_be_doubled_without_end(tmp_path):
    chain = {f"x{n + 1}": f"concat(x{n}, x{n}, x{n}, x{n})" for n in range(30)} | {"z": "length(x30)"}
    report = derived(tmp_path, "x0\nabc\n", {"column": "z"}, steps=[{"calculate": chain}])
    assert errors(report) == ["table-too-large"]


@pytest.mark.slow
def test_a_long_table_gives_what_pandas_gives(tmp_path):
    """Several batches of varied numbers take the quick ways, which a short table does not."""
    random, rows = np.random.default_rng(1), 150_000
    frame = pd.DataFrame(
        {
            "group": random.choice(["a", "b", "c"], rows),
            "x": random.normal(size=rows) * 10.0 ** random.integers(-6, 3, rows),
            "y": random.integers(0, 50, rows),
            "padding": "p" * 40,
        }
    )
    steps = [{"filter": "group != 'c' and y < 45"}, {"calculate": {"z": "x / y"}}]
    kept = frame[(frame.group != "c") & (frame.y < 45) & (frame.y > 0)]
    assert column(tmp_path, frame, steps, "z", per="group") == like(
        (kept.x / kept.y).groupby(kept.group).mean()
    )
    late = frame.to_csv(index=False) + "a,high,1,p\n"
    (finding,) = derived(tmp_path, late, {"column": "z"}, steps=steps).findings
    assert (finding.rule, finding.line) == ("table-not-a-number", rows + 2)


def test_short_decimals_that_are_calculated_sum_exactly(tmp_path):
    table = "x\n" + "".join(f"{n}\n" for n in range(1001))
    bound = {"value": {"at_least": 0.5, "at_most": 0.5}}
    assert derived(
        tmp_path, table, {"column": "z"}, steps=[{"calculate": {"z": "x / 1000"}}], claim=bound
    ).valid


def test_a_calculated_column_does_not_settle_how_a_file_writes_its_numbers(tmp_path):
    ratio = {"measure": "ratio", "numerator": "x", "denominator": "z"}
    report = derived(tmp_path, "x;y\n2.000;1\n500;3\n", ratio, steps=[{"calculate": {"z": "y / 2"}}])
    assert errors(report) == ["table-number-ambiguous"]
