"""Each format gives the same table, at its own lines; and a file that cannot be read is never a pass."""

import io
import json

import openpyxl
import pytest
from support.papers import (
    CSV,
    HTML,
    IN_PERCENT,
    MARKDOWN,
    NOTEBOOK,
    SAMPLES,
    by_group,
    errors,
    pdf_of,
    read,
    read_grid,
)


def line_with(text, part):
    return next(
        number for number, line in enumerate(text.splitlines(), 1) if part in line and "Gender," not in line
    )


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r", "utf-16")])
def test_a_table_is_read_at_its_lines(tmp_path, name, newline, encoding):
    report = read_grid(tmp_path, {name: SAMPLES[name].replace("\n", newline).encode(encoding)})
    assert (by_group(report), report.findings, report.evidence) == (IN_PERCENT, (), "re-derived")
    assert [(row.file, row.line) for row in report.claims[1::2]] == [
        (name, line_with(SAMPLES[name], part)) for part in ("4.0", "7.5")
    ]


@pytest.mark.parametrize("name", ["p.tex", "p.md", "p.html", "p.ipynb"])
@pytest.mark.parametrize("table", ["refusals", "Results"])
def test_a_table_is_named_by_its_caption_or_its_heading(tmp_path, name, table):
    assert by_group(read_grid(tmp_path, {name: SAMPLES[name]}, table=table)) == IN_PERCENT


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.csv", "Results of the audit\n\n" + CSV.replace(",", ";").replace(".", ",")),
        ("p.tsv", CSV.replace(",", "\t")),
        ("p.json", '[{"g": "man", "F1": 12.5, "F2": 4.0},\n{"g": "woman", "F1": 31.0, "F2": 7.5}]'),
        ("p.jsonl", '{"g": "man", "F1": 12.5, "F2": 4.0}\n{"g": "woman", "F1": 31.0, "F2": 7.5}\n'),
        ("p.md", "Text.\n\n" + HTML.removeprefix("<!doctype html>").replace("<tr>", "\n<tr>")),
        ("p.html", f"<table><tr><td>Menu<td>{HTML}</table>"),
    ],
)
def test_other_ways_to_save_a_table(tmp_path, name, content):
    assert by_group(read_grid(tmp_path, {name: content})) == IN_PERCENT


def test_each_sheet_of_a_workbook_is_a_table(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes", 1])
    sheet = book.create_sheet("Refusals")
    for row in (["Gender", "F1", "F2"], ["Man", 12.5, 4.25], ["Woman", 31, 7.5]):
        sheet.append(row)
    book.save(file := io.BytesIO())
    report = read_grid(tmp_path, {"p.xlsx": file.getvalue()}, table="Refusals")
    assert [(row.line, row.status) for row in report.claims] == [
        (2, "match"),
        (2, "mismatch"),
        (3, "match"),
        (3, "match"),
    ]


def test_a_notebook_shows_its_text_and_outputs_and_not_its_code(tmp_path):
    for words, gender, shown in (("Men: {}", "man", "12.5%"), ("Women: {}", "woman", "31.0%")):
        (row,) = read(
            tmp_path, {"p.ipynb": NOTEBOOK}, {"text": words}, where={"gender": gender, "family": "F1"}
        ).claims
        assert (row.stated, row.status, row.line) == (shown, "match", line_with(NOTEBOOK, shown))


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("p.md", "A `long\ncode` span, a [link](x\n'title') and a\nrate of `0.5` here.", 4),
        ("p.md", "> - the\n>   rate of\n>   *0.5* <!-- rate of 0.9 --> ~~rate of 0.7~~", 3),
        ("p.md", "Text\n\n```\nfirst\nrate of 0.5\n```", 5),
        ("p.md", "The rate of $\\mathbf{0.5}$", 1),
        ("p.html", '<script>"rate of 0.9"</script><p\nclass="a"\n>rate\nof <a\nhref="x">0.5</a><![if x]>', 5),
        ("p.txt", "The\n\nrate\nof 0.5.", 4),
        ("p.json", '{\n "a": {\n  "rate_of" 0.5}}', 3),
    ],
)
def test_a_number_in_text_has_its_own_line(tmp_path, name, content, line):
    assert [
        (row.stated, row.line) for row in read(tmp_path, {name: content}, {"text": "rate of {}"}).claims
    ] == [("0.5", line)]


def test_mathml_is_read_once(tmp_path):
    math = "<mn>2</mn><mo>×</mo><msup><mn>10</mn><mrow><mo>−</mo><mn>6</mn></mrow></msup>"
    page = f"p = <math><semantics><mrow>{math}</mrow><annotation>2e-6</annotation></semantics></math>, so"
    assert [row.stated for row in read(tmp_path, {"p.html": page}, {"text": "p = {}, so"}).claims] == [
        "2×10^−6"
    ]


PDF = pdf_of(
    [("Pilot",), "The rate was 9 .9% then.", "1"], [("Results",), "In the end the ra-", "te was 13.75%."]
)


def test_a_pdf_has_pages_and_headings(tmp_path):
    report = read(tmp_path, {"p.pdf": PDF}, {"text": "the rate was {}"})
    assert [(row.stated, row.page, row.line, row.status) for row in report.claims] == [
        ("9.9%", 1, None, "mismatch"),
        ("13.75%", 2, None, "match"),
    ]
    assert read(tmp_path, {"p.pdf": PDF}, {"text": "the rate was {}", "under": "Results"}).valid
    assert "a PDF has no tables" in read_grid(tmp_path, {"p.pdf": PDF}).findings[0].message


def test_plain_text_has_headings(tmp_path):
    text = "Pilot\n=====\nThe rate was 9%.\n\n2 Results\n\nThe rate was 13.75%.\n"
    assert [
        row.line
        for row in read(tmp_path, {"p.txt": text}, {"text": "rate was {}", "under": "results"}).claims
    ] == [7]


@pytest.mark.parametrize(
    ("name", "content", "rule"),
    [
        ("p.pdf", PDF[:200], "document-unreadable"),
        ("p.pdf", pdf_of([]), "document-unreadable"),
        ("p.pdf", HTML, "document-unreadable"),
        ("p.docx", b"PK\x03\x04\x14\0\0\0\x08\0word", "document-unreadable"),
        ("p.md", "version https://git-lfs.github.com/spec/v1\n", "document-unreadable"),
        ("p.md", MARKDOWN + "\n" + ">" * 200 + " a", "document-unreadable"),
        ("p.ipynb", NOTEBOOK[:-9], "document-unreadable"),
        ("p.ipynb", json.dumps({"cells": [{"cell_type": "markdown", "source": [1]}]}), "document-unreadable"),
        ("p.ipynb", "[" * 100_000, "document-unreadable"),
        ("p.html", HTML + "<!-- never closed", "document-unreadable"),
        ("p.html", HTML + "<script>", "document-unreadable"),
        ("p.html", "<table>" + '<tr><td colspan="1000" rowspan="0">1' * 300, "document-too-large"),
        ("p.txt", " " * (2**22 + 1), "document-too-large"),
        ("p.md", "", "printed-not-found"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_what_cannot_be_read_is_not_checked(tmp_path, name, content, rule):
    report = read_grid(tmp_path, {name: content})
    assert (errors(report), [row.status for row in report.claims], report.evidence) == (
        [rule],
        ["unverifiable"],
        "declared",
    )
