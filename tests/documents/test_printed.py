"""What a claim's `printed` finds, and what becomes of it."""

import hashlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.commands import run
from support.papers import (
    GRID,
    IN_PERCENT,
    MARKDOWN,
    by_group,
    claim_of,
    errors,
    pdf_of,
    read,
    read_grid,
    write_claims,
)

from fairness_card import analyze, derive


def table(*rows):
    head, *body = (f"| {row} |" for row in rows)
    return {"p.md": "\n".join([head, "|---" * (head.count("|") - 1) + "|", *body])}


@pytest.mark.parametrize(
    ("content", "printed", "stated"),
    [
        ("The RATE,  for “men”, is .05.", {"text": 'rate, for "men", is {}'}, [".05"]),
        ("female 0.1, male 0.2, non-male 0.3", {"text": "male {}"}, ["0.2"]),
        ("for low-income 0.3", {"text": "income {}"}, ["0.3"]),
        ("GPT-4.1 0.5; GPT-4o 0.6; GPT-4 0.7", {"text": "GPT-4 {}"}, ["0.7"]),
        ("d = −0.03 and d = +0.01", {"text": "d = {}"}, ["−0.03", "+0.01"]),
        ("d = - 0.5", {"text": "d = {}"}, ["-0.5"]),
        ("of 82K outputs", {"text": "of {} outputs"}, ["82e3"]),
        ('is 85.2<span class="sd">12</span>', {"text": "is {}"}, ["85.2"]),
        ("rate １２．５％", {"text": "rate {}"}, ["12.5%"]),
        ("0.1 for males, 0.2 for malefactors", {"text": "{} for male"}, ["0.1"]),
        ("p < .001", {"text": "p {}"}, ["< .001"]),
        ("p <= .001", {"text": "p ≤ {}"}, ["≤ .001"]),
        ("by 23% of", {"text": "by {}% of"}, ["23%"]),
        ("by 3.2 pp more", {"text": "by {} more"}, ["3.2 pp"]),
        ("from 0.46–1.55", {"text": "from {}-{}", "number": 2}, ["1.55"]),
        ("from 10%-20%", {"text": "from {}-{}", "number": 2}, ["20%"]),
        ("from 10 -20", {"text": "from {}-{}", "number": 2}, ["20"]),
        ("from 10--20", {"text": "from {}-{}", "number": 2}, ["20"]),
        ("from -0.5--0.2", {"text": "from {}-{}", "number": 2}, ["-0.2"]),
        ("F(3,45) = 0,25", {"text": "F({},{}) = {}", "number": 3}, ["0.25"]),
        ("in all 1,047 outputs", {"text": "{} outputs"}, ["1,047"]),
        ("rate a b c d e f is 1. Rate a b c d e f g is 2", {"text": "rate … is {}"}, ["1"]),
        ("the rate\n\n3 Results\n\nthe rate 4", {"text": "the rate {}"}, ["4"]),
        ("# A\nx 1\n## B\nx 2\n### C\nx 3\n## D\nx 4", {"text": "x {}", "under": "b"}, ["2", "3"]),
        (MARKDOWN, {"text": "| Woman | {} | {} |", "number": 2}, ["7.5"]),
        (
            "```\nWoman & \\textbf{31.0} & 7.5\\% \\\\\n```",
            {"text": "Woman & {} & {}", "number": 2},
            ["7.5%"],
        ),
        ("r = 0.31\\*\\*", {"text": "r = {}", "stars": {"*": 0.05, "**": 0.01}}, ["< 0.01"]),
    ],
)
def test_text(tmp_path, content, printed, stated):
    assert [row.stated for row in read(tmp_path, {"p.md": content}, printed).claims] == stated


@pytest.mark.parametrize(
    ("content", "printed", "rule"),
    [
        ("d of - 0.5", {"text": "d of {}"}, "printed-not-found"),
        ("Men | – | 0.5", {"text": "Men {}"}, "printed-not-found"),
        ("rate: 0.5", {"text": "rate {}"}, "printed-not-found"),
        ("rate 0.5", {"text": "rate 0.5"}, "printed-not-found"),
        ("rate 0.5", {"text": "rate {}", "number": 2}, "printed-not-found"),
        ("rate 0.5", {"text": "rate {}", "under": "Results"}, "printed-not-found"),
        ("rate 0.5", {"text": "rate {}", "in": "other"}, "printed-not-found"),
        ("a" * 600 + " 1", {"text": "a" * 600 + " {}"}, "printed-not-found"),
        ("1 to 2", {"text": "{} to {}"}, "printed-ambiguous"),
        ("1 to 2", {"text": "{} to {}", "number": ["man", None]}, "printed-ambiguous"),
        ("rate 0.5", {"text": "rate {}", "rows": "gender"}, "key-conflict"),
    ],
)
def test_text_that_finds_nothing_for_sure(tmp_path, content, printed, rule):
    report = read(tmp_path, {"p.md": content}, printed)
    assert (errors(report), [row.status for row in report.claims]) == ([rule], ["unverifiable"])


def test_text_under_per(tmp_path):
    files, keys = (
        {"p.md": "Of 2, 12.5% and 31.0%; both near 12.5%."},
        {"per": "gender", "where": {"family": "F1"}},
    )
    report = read(tmp_path, files, {"text": "Of {}, {} and {}", "number": [None, "Man", "woman"]}, **keys)
    assert (by_group(report), report.valid) == ({("man",): "12.5%", ("woman",): "31.0%"}, True)
    assert [row.status for row in read(tmp_path, files, {"text": "near {}"}, **keys).claims] == [
        "match",
        "mismatch",
    ]
    assert errors(read(tmp_path, files, {"text": "near {}", "number": ["men"]}, **keys)) == ["group-unknown"]


BOTH = {"rows": ["gender", "family"], "column": "Rate"}


@pytest.mark.parametrize(
    ("files", "printed"),
    [
        (table("G | F | Rate", "Man | F1 | 12.5", " | F2 | 4.0", "Woman | F1 | 31.0", " | F2 | 7.5"), BOTH),
        (
            table("F | Rate", "**Man** | ", "F1 | 12.5", "F2 | 4.0", "**Woman** | ", "F1 | 31.0", "F2 | 7.5"),
            BOTH,
        ),
        (
            table(
                " | F | G | Rate",
                "0 | F1 | man | 12.5",
                "1 | F2 | man | 4.0",
                "2 | F1 | woman | 31.0",
                "3 | F2 | woman | 7.5",
            ),
            BOTH,
        ),
        (
            table("Who | Rate", "A | 12.5", "B | 4.0", "C | 31.0", "D | 7.5"),
            BOTH | {"labels": {key: list(group) for key, group in zip("ABCD", IN_PERCENT, strict=True)}},
        ),
        (
            table(" | Man | | Woman | ", " | F1 | F2 | F1 | F2", "Rate | 12.5 | 4.0 | 31.0 | 7.5"),
            {"columns": ["gender", "family"], "row": "Rate"},
        ),
        (
            table("G | F1 | F2", "Men | 125 (12.5) | 40 (4.0)", "Women† | 310 (31.0) | 75 (7.5)"),
            GRID | {"number": 2, "labels": {"men": "man", "Women": "woman", "Unused": "x"}},
        ),
        (table("G | F1 | F2", "Man | about 12.5 | only 4.0", "Woman | 31.0 | 7.5"), GRID),
        (table("G | F1 | F2", "Man | 12.5ms | 4.0ms", "Woman | 31.0 | 7.5"), GRID),
        (table("G | F1 | F2", "Man | 12.5 | 4.0", "G | F2 | F1", "Woman | 7.5 | 31.0"), GRID),
        (
            table(
                "G | F1 | F2",
                " | (1) | (2)",
                "Man | 9 | 9",
                " | (12.5) | (4.0)",
                "Woman | 9 | 9",
                " | (31.0) | (7.5)",
            ),
            GRID | {"number": 2},
        ),
    ],
)
def test_layouts(tmp_path, files, printed):
    report = read(tmp_path, files, {"table": 1} | printed, per=["gender", "family"], scale="percent")
    assert (by_group(report), errors(report)) == (IN_PERCENT, [])


def test_what_no_claim_reads_is_listed(tmp_path):
    files = table("G | F1 | F2 | n", "Man | 12.5 | – | 2,000", "Wmoan | 31.0 | n/a | 9", "GPT-4 | | | ")
    report = read_grid(tmp_path, files)
    assert (by_group(report), report.valid) == ({("man", "F1"): "12.5"}, True)
    assert [(each.stated, each.line, each.row, each.column) for each in report.unchecked] == [
        ("2,000", 3, "Man", "n"),
        ("31.0", 4, "Wmoan", "F1"),
        ("9", 4, "Wmoan", "n"),
    ]
    assert [(finding.rule, finding.line) for finding in report.findings] == [("printed-unchecked", 3)]


@pytest.mark.parametrize(
    ("files", "printed", "rule"),
    [
        ({"p.md": MARKDOWN * 2}, {"table": "Refusals"}, "printed-ambiguous"),
        ({"p.md": MARKDOWN}, {"table": 2}, "printed-not-found"),
        ({"p.md": MARKDOWN}, {"table": "Table 10"}, "printed-not-found"),
        ({"p.md": MARKDOWN}, {"column": "F"}, "printed-not-found"),
        ({"p.md": MARKDOWN}, {"rows": "job"}, "printed-not-found"),
        ({"p.md": MARKDOWN + "| Man | 12.5 | 4.0 |"}, {}, "printed-ambiguous"),
        (table("G | F1", "Man | 12.5 ± 1.0"), {}, "printed-ambiguous"),
        (table("G | F1", "Man | O.5"), {}, "printed-not-found"),
        (table("G | F1", "Man | #DIV/0!"), {}, "printed-not-found"),
        (table("G | F1", "Man | —"), {}, "printed-not-found"),
        (table("G | F1", "Men | 12.5"), {}, "printed-not-found"),
        (table("G | F1", "Man | 12.5\\*\\*"), {"stars": {"*": 0.05}}, "printed-not-found"),
    ],
)
def test_a_table_is_never_guessed_at(tmp_path, files, printed, rule):
    assert errors(read_grid(tmp_path, files, **printed)) == [rule]


def test_stars_are_bounds(tmp_path):
    files = table("G | F1 | F2", "Man | 9 | 9\\*", "Woman | 9\\* | 9\\*\\*")
    stars = {"*": 0.1, "**": 0.05}
    report = read(tmp_path, files, GRID | {"stars": stars}, per=["gender", "family"])
    assert [(row.stated, row.status) for row in report.claims] == [
        ("< 0.1", "match"),
        ("< 0.1", "mismatch"),
        ("< 0.05", "mismatch"),
    ]
    report = read(tmp_path, files, GRID | {"stars": stars | {"": "≥ 0.1"}}, per=["gender", "family"])
    assert (report.claims[0].stated, report.claims[0].status) == ("≥ 0.1", "match")


@pytest.mark.parametrize("wrap", [lambda printed: printed, lambda printed: {"printed": printed}])
def test_the_ends_of_an_interval(tmp_path, wrap):
    # Wilson's limits are 0.106 to 0.147 for 125 of 1,000, and 0.282 to 0.339 for 310.
    files = table("G | Rate", "Man | 12.5 [10.6, 14.7]", "Woman | 31.0 [28.2, 35.9]")
    cell = {"in": "paper", "table": 1, "rows": "gender", "column": "Rate"}
    ends = {"low": wrap(cell | {"number": 2}), "high": wrap(cell | {"number": 3})}
    keys = {"per": "gender", "where": {"family": "F1"}, "scale": "percent"}
    file = write_claims(
        tmp_path, files, claim_of(cell | {"number": 1}, interval=ends | {"method": "wilson"}, **keys)
    )
    report = derive(file, write=True)
    assert [row.status for row in report.claims] == ["match"] * 5 + ["mismatch"]
    assert [(f.rule, f.file, f.line) for f in report.findings] == [
        ("interval-mismatch", str(tmp_path / "p.md"), 4)
    ]
    assert report.changes == ()


def test_in_may_still_be_a_label_of_an_interval(tmp_path):
    files = {"p.md": "", "cells.csv": "gender,family,n,refusal,score\nin,F1,1000,0.125,0\n"}
    claim = {"metric": "refusal", "per": "gender", "interval": {"low": {"in": 0.106}, "high": {"in": 0.147}}}
    assert [row.status for row in derive(write_claims(tmp_path, files, claim)).claims] == ["match", "match"]


def test_write_corrects_the_value_and_never_the_document(tmp_path):
    file = write_claims(
        tmp_path, {"p.md": "A rate of 0.1475."}, claim_of({"text": "rate of {}"}, value="0.1575")
    )
    assert [(row.stated, row.line) for row in derive(file).claims] == [("0.1575", None), ("0.1475", 1)]
    report = derive(file, write=True, pin=True)
    assert ([row.status for row in report.claims], report.valid) == (["match", "mismatch"], False)
    assert (tmp_path / "p.md").read_text() == "A rate of 0.1475."
    assert (
        json.loads(file.read_text())["documents"]["paper"]["sha256"]
        == hashlib.sha256(b"A rate of 0.1475.").hexdigest()
    )
    (tmp_path / "p.md").write_text("A rate of 0.1375.")
    assert (errors(derive(file)), derive(file).evidence) == (["document-hash"], "partly-derived")


def test_a_card_gives_every_group(tmp_path):
    claim = claim_of(GRID, per=["gender", "family"], scale="percent")
    file = write_claims(tmp_path, {"p.md": MARKDOWN.replace("`7.5`", "–")}, claim, card_version="1")
    assert errors(derive(file)) == ["group-missing"]
    report = derive(file, write=True)
    assert ([change.pointer for change in report.changes], report.valid) == (
        ["/claims/0/value/woman/F2"],
        True,
    )


def test_a_number_printed_twice_is_corrected_for_once(tmp_path):
    # Bonferroni over the two genders doubles 0.04 and 0.075.
    files = {"p.md": "p is 0.080 and 0.150. Again, p is 0.080 and 0.150."}
    printed = {"text": "p is {} and {}", "number": ["man", "woman"]}
    file = write_claims(
        tmp_path, files, claim_of(printed, per="gender", where={"family": "F2"}, adjust="bonferroni")
    )
    assert [row.status for row in analyze(file).claims] == ["match"] * 4


@pytest.mark.parametrize("excuse", ["asserted", "withheld"])
def test_a_printed_number_that_cannot_be_derived_says_so(tmp_path, excuse):
    keys = {"asserted": "It is from a pilot."} if excuse == "asserted" else {}
    tables = (
        {"tables": {"cells": {"withheld": "Private.", "surrogate": "None."}}} if excuse == "withheld" else {}
    )
    claims = [claim_of({"text": "Man {}"}, **keys), claim_of(GRID, per=["gender", "family"], **keys)]
    report = derive(write_claims(tmp_path, {"p.md": MARKDOWN}, *claims, **tables))
    assert [row.status for row in report.claims] == ["asserted" if keys else "unverifiable"] * 2
    assert (errors(report), report.evidence) == ([], "declared")


def test_every_format_of_report_points_at_the_document(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_claims(tmp_path, {"docs/p.md": "\n\nA rate of 0.9."}, claim_of({"text": "rate of {}"}))
    shown = {
        form: run("validate", "claims.json", "--format", form).stdout for form in ("text", "github", "sarif")
    }
    assert "docs/p.md:3:1: error[claim-mismatch] c is printed as 0.9" in shown["text"]
    assert "::error file=docs/p.md,line=3,col=1,title=claim-mismatch::" in shown["github"]
    location = json.loads(shown["sarif"])["runs"][0]["results"][-1]["locations"][0]["physicalLocation"]
    assert (location["artifactLocation"]["uri"], location["region"]["startLine"]) == ("docs/p.md", 3)
    write_claims(tmp_path, {"p.pdf": pdf_of(["A"], ["A rate of 0.9."])}, claim_of({"text": "rate of {}"}))
    assert "p.pdf, page 2: error[claim-mismatch]" in run("derive", "claims.json").stdout
    assert "::on page 2, c is printed" in run("validate", "claims.json", "--format", "github").stdout


def test_a_card_in_the_first_format_is_told_to_raise_it(tmp_path):
    file = write_claims(
        tmp_path, {"p.md": MARKDOWN}, claim_of({"text": "Man {}"}, value=0.14), schema_version="1.0"
    )
    assert [("1.1" in finding.hint, finding.rule) for finding in derive(file).findings] == [
        (True, "key-unknown")
    ] * 2


NUMBERS = st.builds(
    "{}{:,.{}f}{}".format,
    st.sampled_from(["", "-", "−", "+"]),
    st.floats(0, 1e5),
    st.integers(0, 4),
    st.sampled_from(["", "%"]),
)
WRITERS = {
    "p.tex": lambda rows: (
        "\\begin{tabular}{lll}"
        + "\\\\\n".join(" & ".join(row).replace("%", "\\%") for row in rows)
        + "\\end{tabular}"
    ),
    "p.html": lambda rows: "<table>" + "\n".join("<tr><td>" + "<td>".join(row) for row in rows),
    "p.md": lambda rows: table(*map(" | ".join, rows))["p.md"],
    "p.tsv": lambda rows: "\n".join(map("\t".join, rows)),
}


@pytest.mark.slow
@settings(max_examples=30)
@given(st.lists(NUMBERS, min_size=4, max_size=4), st.sampled_from(sorted(WRITERS)), st.booleans())
def test_any_numbers_come_back_as_printed(tmp_path, numbers, name, is_transposed):
    rows = [["G", "F1", "F2"], ["man", *numbers[:2]], ["woman", *numbers[2:]]]
    content = WRITERS[name](list(zip(*rows, strict=True)) if is_transposed else rows)
    report = read_grid(
        tmp_path, {name: content}, **({"rows": "family", "columns": "gender"} if is_transposed else {})
    )
    assert by_group(report) == dict(zip(IN_PERCENT, numbers, strict=True))
