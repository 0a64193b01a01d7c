"""What is fuzzed, and what must hold.

`PYTHONPATH=tests python -m support.fuzz cards|tables|formulas|documents SECONDS` runs long.
"""

import gzip
import io
import json
import sys
import tempfile
import time
import zipfile
from collections import Counter
from pathlib import Path

from click.testing import CliRunner
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from fairness_card.cli import main
from fairness_card.formulas.functions import FUNCTIONS
from support.papers import GRID, SAMPLES, claim_of, pdf_of, write_claims
from support.paths import CONFORMANCE, FIXTURES
from support.tables import FORMATS, claims_file, table_bytes

CARDS = sorted([*CONFORMANCE.glob("valid/*.yaml"), *CONFORMANCE.glob("*/pass.yaml")])
EVERY_STEP = FIXTURES / "every-step/claims.yaml"
SLOW_SECONDS = 20

_SHARED = [
    "\n",
    "\r",
    "\r\n",
    "\t",
    " ",
    ",",
    '"',
    "'",
    "\0",
    "\ufeff",
    "\u2028",
    "\x85",
    "é",
    "{",
    "}",
    "[",
    "]",
]
_NUMBERS = [
    "0",
    "-1",
    "1e999",
    "1e-999",
    "9" * 30,
    "0." + "3" * 500,
    "nan",
    "inf",
    "null",
    "true",
    "23%",
    "٣",
]
YAML_TOKENS = [
    *_SHARED,
    *_NUMBERS,
    *[": ", "- ", "? ", "#", "&a ", "*a", "<<: ", "!!set ", "!x ", "---\n", "%YAML 2.0\n", ">", "\\ud800"],
]
YAML_VALUES = [
    *_NUMBERS,
    "[]",
    "{}",
    '""',
    "~",
    "[[a]]",
    "{a: b}",
    "[{}]",
    "{withheld: x}",
    "../x",
    '"{"',
    "a",
]
TABLE_TOKENS = [
    *_SHARED,
    *_NUMBERS,
    ";",
    "|",
    ".",
    "-",
    "e",
    "Total",
    "sep=;\n",
    "1,200",
    '""',
    "\\ud800",
    "#",
]
ROWS = [
    {
        "id": index,
        "slice": label,
        "n": 200,
        "refusal": index % 2,
        "score": 1.5 * index,
        "text": f'I "said",\n{label}',
    }
    for index, label in enumerate(["a_1", "b_2", "Ä_3", "a_4"])
]
TABLES = {suffix: table_bytes(ROWS, suffix) for suffix in FORMATS}
ENTRIES = [
    {"rows": "cells", "keys": ["slice"]},
    {"rows": "cells", "keys": ["id"], "columns": {"refusal": {"decimals": 2}, "score": {"decimals": 1}}},
    {"rows": "cells", "keys": ["id"], "columns": {"refusal": {"total": True}, "score": {"total": True}}},
    {"rows": "cells", "keys": ["id", "kind"], "counts": {"into": "kind", "from": ["n", "id"]}},
    {"rows": "samples", "keys": ["id", "slice"]},
    {"rows": "samples", "columns": {"slice": {"extract": "^(.)_", "labels": {"a": "x"}}}},
    {"rows": "samples", "text": "text"},
]


ATOMS = [
    *["id", "slice", "score", "refusal", "text", "tags", "col('score')", "score.p", "scor", "True", "None"],
    *[
        "0",
        "1",
        "-2",
        "0.5",
        "100",
        "1e308",
        "1e-320",
        "9" * 30,
        "'a_1'",
        "'(.)'",
        "'('",
        "''",
        r"'\d'",
        "[]",
    ],
]
OPERATORS = ["+", "-", "*", "/", "//", "%", "**", "==", "!=", "<", ">=", "in", "not in", "and", "or"]
FORMS = ["({})", "-{}", "not {}", "{} if {} else {}", "[{}, {}]", "[{}, {}][{}]", "tags[{}]", "{} < {} <= {}"]
FORMULA_TOKENS = [
    *_SHARED,
    *_NUMBERS,
    *"()\\.#=:;@&|`",
    "lambda ",
    " for ",
    "f'",
    "__class__",
    "1j",
    "0x1",
    "...",
]


def edits(tokens):
    """Each replaces a few bytes, at a share of the file's length, with a token or with noise."""
    new = st.sampled_from(tokens).map(str.encode) | st.binary(max_size=3)
    return st.lists(
        st.tuples(st.integers(0, 9999), st.sampled_from([0, 0, 1, 1, 3, 12, 10**6]), new), max_size=4
    )


def edited(content, changes):
    for place, removed, new in changes:
        start = place * 7919 % 10000 * len(content) // 10000
        content = content[:start] + new + content[start + removed :]
    return content


@st.composite
def cards(draw):
    card = draw(st.sampled_from(CARDS) | st.just(EVERY_STEP))
    parts = card.read_text(encoding="utf-8").split(": ")
    for _ in range(draw(st.integers(0, 3))):  # well-formed, but with a value of another kind
        index = draw(st.integers(1, len(parts) - 1)) % len(parts)
        end = min((parts[index] + mark).index(mark) for mark in ",}\n")
        parts[index] = draw(st.sampled_from(YAML_VALUES)) + parts[index][end:]
    content = ": ".join(parts).encode()
    return card.parent, edited(content, draw(edits(YAML_TOKENS))) if draw(st.booleans()) else content


@st.composite
def tables(draw):
    suffix, changes = draw(st.sampled_from(FORMATS)), draw(edits(TABLE_TOKENS))
    content, inside = TABLES[suffix], draw(st.integers(0, 3))
    if draw(st.booleans()):  # well-formed, but with an odd value
        column, token = (
            draw(st.sampled_from(list(ROWS[0]))),
            draw(st.sampled_from(TABLE_TOKENS)).replace("\0", ""),
        )
        rows = [{**row, column: token if row["id"] == inside else str(row[column])} for row in ROWS]
        content = table_bytes(rows, suffix)
    elif inside and suffix.endswith(".gz"):
        content = gzip.compress(edited(gzip.decompress(content), changes))
    elif inside and suffix == "xlsx":
        content = _edited_workbook(content, changes, draw(st.sampled_from(["sheet1", "Strings", "workbook"])))
    else:
        content = edited(content, changes)
    return suffix, content, draw(st.sampled_from(ENTRIES))


def _formed(inner):
    calls = st.tuples(st.sampled_from(sorted(FUNCTIONS)), st.lists(inner, max_size=3))
    return st.one_of(
        st.tuples(inner, st.sampled_from(OPERATORS), inner).map(" ".join),
        calls.map(lambda call: f"{call[0]}({', '.join(call[1])})"),
        st.tuples(st.sampled_from(FORMS), inner, inner, inner).map(lambda parts: parts[0].format(*parts[1:])),
    )


@st.composite
def formulas(draw):
    """A formula from the grammar, of any types and perhaps damaged, and the place where it stands."""
    text = draw(st.recursive(st.sampled_from(ATOMS), _formed, max_leaves=8))
    if not draw(st.integers(0, 3)):
        text = edited(text.encode(), draw(edits(FORMULA_TOKENS))).decode(errors="replace")
    return text, draw(st.sampled_from(["filter", "calculate", "quantity"]))


def _edited_workbook(content, changes, member):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            new.writestr(name, edited(old.read(name), changes) if member in name else old.read(name))
    return file.getvalue()


def check_card(case):
    home, content = case
    with tempfile.TemporaryDirectory() as name:
        for file in home.iterdir():
            if file.is_file() and file.suffix != ".yaml":
                Path(name, file.name).write_bytes(file.read_bytes())
        Path(name, "card.yaml").write_bytes(content)
        return _run("validate" if b"profile" in content else "derive", Path(name, "card.yaml"))


def check_table(case):
    suffix, content, entry = case
    with tempfile.TemporaryDirectory() as name:
        Path(name, f"t.{suffix}").write_bytes(content)
        sections = {
            "metrics": [{"name": "refusal", "unit": "rate"}, {"name": "score", "unit": "score"}],
            "claims": [
                {"id": metric, "metric": metric, "take": "max", "across": "slice", "value": {"above": 0.1}}
                for metric in ("refusal", "score")
            ],
        }
        if "text" in entry:
            sections["scorer"] = {"signals": {"refusal": {"use": "regex", "pattern": "_[24]"}}}
        return _run("derive", claims_file(Path(name), {"path": f"t.{suffix}", **entry}, **sections))


def check_formula(case):
    text, place = case
    steps = {"filter": [{"filter": text}], "calculate": [{"calculate": {"made": text}}], "quantity": []}[
        place
    ]
    computes = {"filter": {"column": "score"}, "calculate": {"column": "made"}, "quantity": {"formula": text}}
    metrics = [{"name": name, "unit": "score"} for name in ("id", "score", "refusal")]
    rows = [{**row, "tags": [row["id"], "x"], "score": row["score"] or None} for row in ROWS]
    content = {
        "schema_version": "1.1",
        "tables": {
            "t": {"path": "t.jsonl", "incomplete": "One is lost."} | ({"steps": steps} if steps else {})
        },
        "metrics": [*metrics, {"name": "made", "unit": "score", "compute": computes[place]}],
        "claims": [{"id": "c", "metric": "made", "value": {"above": 0.1}}],
    }
    with tempfile.TemporaryDirectory() as name:
        Path(name, "t.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
        Path(name, "claims.json").write_text(json.dumps(content), encoding="utf-8")
        return _run("derive", Path(name, "claims.json"))


DOCUMENT_TOKENS = [
    *_SHARED,
    *_NUMBERS,
    *[
        "\\",
        "\\\\",
        "&",
        "$",
        "%",
        "#",
        "#1",
        "##",
        "^",
        "_",
        "|",
        "<",
        ">",
        "-",
        "*",
        "`",
        "<!--",
        "-->",
        "<table>",
        "</table>",
        "<tr>",
        "<td>",
        "</td>",
        "<h2>",
        "</h2>",
        "<figure>",
        "&#0;",
    ],
    *[
        r"\def",
        r"\let",
        r"\input",
        r"\begin",
        r"\end",
        r"\iffalse",
        r"\else",
        r"\fi",
        r"\csname",
        r"\caption",
        r"\multirow",
        r"\multicolumn",
        r"\footnote",
    ],
    *(
        r"\begin{tabular}{l}",
        r"\end{tabular}",
        r"\end{document}",
        r"\section{",
        "<td rowspan=9 colspan=3>",
        "\n\n",
    ),
]
DOCUMENTS = {name: text.encode() for name, text in SAMPLES.items()} | {
    "p.pdf": pdf_of(
        [("Results",), "Table 1: Refusals.", "Gender\tF1\tF2", "Man\t12.5\t4.0", "Woman\t31.0\t7.5"]
    )
}


@st.composite
def documents(draw):
    name = draw(st.sampled_from(sorted(DOCUMENTS)))
    return name, edited(DOCUMENTS[name], draw(edits(DOCUMENT_TOKENS)))


def check_document(case):
    claims = claim_of(GRID, per=["gender", "family"], scale="percent"), claim_of({"text": "Man … {}"})
    with tempfile.TemporaryDirectory() as name:
        rules = _run("derive", write_claims(Path(name), dict([case]), *claims))
        return rules | _run("trace", Path(name, case[0]), "--data", f"{name}/cells.csv")


def _run(command, path, *options):
    """It ends soon, with a report whose findings have a place and whose errors match the exit code."""
    start = time.process_time()
    arguments, environment = (
        [command, str(path), *options, "--format", "json"],
        {"FAIRNESS_CARD_TRACEBACK": "1"},
    )
    result = CliRunner().invoke(main, arguments, env=environment, catch_exceptions=False)
    assert time.process_time() - start < SLOW_SECONDS
    assert result.exit_code in (0, 1), result.output
    findings = json.loads(result.stdout)["cards"][0]["findings"]
    assert any(finding["severity"] == "error" for finding in findings) == bool(result.exit_code)
    assert all(finding["line"] >= 1 and finding["message"] and finding["hint"] for finding in findings)
    return {finding["rule"] for finding in findings} or {"(none)"}


def run_long(target, seconds):
    strategy, check = {
        "cards": (cards(), check_card),
        "tables": (tables(), check_table),
        "formulas": (formulas(), check_formula),
        "documents": (documents(), check_document),
    }[target]
    seen, end = Counter(), time.monotonic() + seconds

    @settings(max_examples=500, deadline=None, database=None, suppress_health_check=list(HealthCheck))
    @given(strategy)
    def one_round(case):
        seen.update(["inputs", *check(case)])

    while time.monotonic() < end:
        seed(time.time_ns())(one_round)()
    print(dict(seen.most_common()))


if __name__ == "__main__":
    run_long(sys.argv[1], float(sys.argv[2]))
