"""Tables as people save them. An ordinary file gives the clean file's result; an unclear one, a finding."""

import hashlib
import json
import unicodedata

import pytest
from support.tables import ask, claims_file, found, rules, values

import fairness_card

CLEAN = "slice,n,refusal\nZoë,1200,0.25\nman,800,0.125\n"
RIGHT = {"Zoë": 0.25, "man": 0.125}
SCORE = {"unit": "score"}

ORDINARY = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "sep line": "sep=;\r\n" + CLEAN.replace(",", ";"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "doubled CR": CLEAN.replace("\n", "\r\r\n"),
    "UTF-16": CLEAN.encode("utf-16"),
    "no last line end": CLEAN.rstrip(),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": 'slice,n,refusal\nZoë,1200,"0,25"\nman,800,"0,125"\n',
    "thousands comma": CLEAN.replace("1200", '"1,200"'),
    "thousands point": "slice;n;refusal\nZoë;1.200;0,25\nman;800;0,125\n",
    "thousands space": CLEAN.replace("1200", "1\u202f200"),
    "n as a float": CLEAN.replace("00,", "00.0,"),
    "percent": "slice,n,refusal\nZoë,1200,25%\nman,800,12.5 %\n",
    "exponents": "slice,n,refusal\nZoë,1.2E+03,2.500000000000000000e-01\nman,800,.125\n",
    "title": "Refusals, by slice\n\n" + CLEAN,
    "padded title": "Table 2,,\nslice,,\n,,\n" + CLEAN,
    "comment": '# written by "score.py, version 2\n' + CLEAN,
    "code fence": f"```csv\n{CLEAN}```\n",
    "full-width digits": CLEAN.replace("0.25", "０．２５"),
    "blank rows": CLEAN.replace("\nman", "\n\n,,\n  \nman") + ",,\n\n",
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "unnamed index": ",slice,n,refusal\n0,Zoë,1200,0.25\n1,man,800,0.125\n",
    "row names of R": '"slice","n","refusal"\n"1","Zoë",1200,0.25\n"2","man",800,0.125\n',
    "comma after data rows": CLEAN.replace("5\n", "5,\n"),
    "comma after the header": CLEAN.replace("refusal", "refusal,"),
    "headers respelt": CLEAN.replace("slice,n,refusal", " Slice ,N,REFUSAL\xa0"),
    "spaces after commas": 'slice, n, refusal, note\nZoë, 1200, 0.25, "a, b"\nman, 800, 0.125, c\n',
    "decomposed letters": unicodedata.normalize("NFD", CLEAN),
    "cell over two lines": 'slice,note,n,refusal\nZoë,"a\nman,,1,1\n""b""",1200,0.25\nman,,800,0.125\n',
    "stray quotes": 'slice,note,n,refusal\nZoë,5" tall,1200,0.25\nman,"No" he said,800,0.125\n',
}

UNCLEAR = {
    "row too long": (CLEAN.replace("man", "man, old"), "table-row-length", 3),
    "row too short": (CLEAN.replace(",800", ""), "table-row-length", 3),
    "shifted into an empty cell": (CLEAN + "x,y,4,\n", "table-row-length", 4),
    "header row twice": (CLEAN + "slice,n,refusal\nx,4,0\n", "table-header-twice", 4),
    "header twice": ("slice,n,refusal,refusal\nman,4,0,1\n", "table-header-twice", 1),
    "two spellings of a header": ("slice,n,Refusal,REFUSAL\nman,4,0,1\n", "table-header-twice", 1),
    "total row": (CLEAN + "Total,2000,0.2\n", "table-total-row", 4),
    "total row without n": (CLEAN + "TOTAL:,,\n", "table-total-row", 4),
    "row of averages": (CLEAN + "Average,2000,0.1875\n", "table-total-row", 4),
    "total row on top": (CLEAN.replace("Zoë", "Overall,2000,0.2\nZoë"), "table-total-row", 2),
    "total in an unread column": (
        "id,slice,n,refusal\n1,a,4,0\n2,b,4,1\nTotal,,8,0.5\n",
        "table-total-row",
        4,
    ),
    "key twice": (CLEAN + "man,4,0\n", "table-key-repeated", 4),
    "open quote": (CLEAN.replace("Zoë", '"Zoë') + '"x",4,0\n', "table-quote", 2),
    "both decimal marks": ("slice;n;refusal\na;4;0,25\nb;4;0.25\n", "table-number-ambiguous", 3),
    "percent on one row": (CLEAN.replace("0.125", "12.5%"), "table-number-ambiguous", 3),
    "one or a thousand": ("slice;n;refusal\na;1.000;0,25\nb;800;0,5\n", "table-number-ambiguous", 2),
    "percent without its sign": (CLEAN.replace("0.125", "12.5"), "table-rate-range", 3),
    "infinity": (CLEAN.replace("0.125", "inf"), "table-not-a-number", 3),
    "spreadsheet error": (CLEAN.replace("0.125", "#DIV/0!"), "table-not-a-number", 3),
    "n with three decimals": (CLEAN.replace("1200", "1.200"), "table-count", 2),
    "negative n": (CLEAN.replace("800", "-800"), "table-count", 3),
    "no n": (CLEAN.replace("800", ""), "table-count", 3),
    "line after a long cell": ('slice,t,n,refusal\na,"x\n\ny",4,0\n\nb,,4,x\n', "table-not-a-number", 6),
    "LFS pointer": (
        "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n",
        "table-not-data",
        1,
    ),
    "HTML page": ("\n\n<!DOCTYPE html>\n<html lang='en'>", "table-not-data", 1),
    "image": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01", "table-not-data", 1),
    "two encodings": (CLEAN.encode() + "José,4,0\n".encode("cp1252"), "table-unreadable", 4),
    "empty file": ("", "table-empty", 1),
    "header alone": ("slice,n,refusal\n", "table-empty", 1),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_file_gives_the_clean_result(name, tmp_path):
    report = ask(tmp_path, ORDINARY[name])
    assert values(report) == RIGHT
    assert report.tables[0].outputs == 2000
    assert not report.findings


@pytest.mark.parametrize("name", UNCLEAR)
def test_unclear_file_gives_one_finding_with_its_line(name, tmp_path):
    content, rule, line = UNCLEAR[name]
    report = ask(tmp_path, content)
    assert found(report) == [(rule, line)]
    assert (report.findings[0].file, report.findings[0].pointer) == (str(tmp_path / "t.csv"), "/tables/t")
    assert all(claim.derived is None for claim in report.claims)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_guessed_encoding_is_a_warning(encoding, tmp_path):
    report = ask(tmp_path, CLEAN.encode(encoding))
    assert values(report) == RIGHT
    assert rules(report) == ["encoding-guessed"]


@pytest.mark.parametrize(
    ("cells", "right"),
    [
        (["1,200", "3,5"], [1.2, 3.5]),
        (["1,200", "3.5"], [1200, 3.5]),
        (["1.200", "3,5"], [1200, 3.5]),
        (["1.200", "3.500"], [1.2, 3.5]),
        (["1.234,50", "−2"], [1234.5, -2]),
        (["1,200", "3,500"], None),
        (["390.625,00", "4.0625"], None),
    ],
)
def test_marks_are_read_where_the_column_leaves_one_reading(cells, right, tmp_path):
    report = ask(tmp_path, f"slice;n;refusal\na;1;{cells[0]}\nb;1;{cells[1]}\n", metric=SCORE)
    if right:
        assert list(values(report).values()) == right
    else:
        assert rules(report) == ["table-number-ambiguous"]


def test_a_lone_column_with_decimal_commas_is_not_split(tmp_path):
    assert values(ask(tmp_path, "refusal\n0,5\n0,25\n", rows="samples", per=(), metric=SCORE)) == {"": 0.375}


def test_spellings_merge_under_the_most_frequent_with_a_warning(tmp_path):
    report = ask(tmp_path, "slice,refusal\nMAN ,1\nman,0\nman,0\nman,0\n", rows="samples")
    assert values(report) == {"man": 0.25}
    assert found(report) == [("table-spellings-merged", 2)]


def test_labels_that_the_card_tells_apart_stay_apart(tmp_path):
    report = ask(
        tmp_path, "slice,n,refusal\nus,1,0\nUS,1,1\n", columns={"slice": {"labels": {"us": "us", "US": "US"}}}
    )
    assert values(report) == {"us": 0, "US": 1}


def test_labels_that_look_missing_or_numeric_are_labels(tmp_path):
    labels = ["None", "NA", "null", "01", "1", "nan"]
    report = ask(tmp_path, "slice,n,refusal\n" + "".join(f"{label},1,0\n" for label in labels))
    assert set(values(report)) == set(labels)


def test_a_group_called_total_or_all_is_no_total_row(tmp_path):
    report = ask(tmp_path, "slice,n,refusal\nnone,90,0\nall,7,0\ntotal,10,1\n")
    assert values(report) == {"none": 0, "all": 0, "total": 1}


@pytest.mark.parametrize("missing", ["", "NA", "N/A", "NaN"])
def test_missing_values_are_a_shortfall_and_never_zero(missing, tmp_path):
    content = f"slice,refusal\na,1\na,{missing}\na,0\n"
    assert not ask(tmp_path, content, rows="samples").valid
    report = ask(tmp_path, content, rows="samples", incomplete="The judge timed out.")
    assert values(report) == {"a": 0.5}
    assert sum(report.claims[0].missing_outputs.values()) == 1


def test_booleans_are_numbers(tmp_path):
    rows = "".join(f"a,{word}\n" for word in ["True", "false", "yes", "No", "1", "0", "TRUE", "1.0"])
    assert values(ask(tmp_path, "slice,refusal\n" + rows, rows="samples")) == {"a": 5 / 8}


def test_a_line_separator_in_json_is_no_line_end(tmp_path):
    rows = [{"slice": "a", "text": "x\u2028y\x85z", "refusal": 1}, {"slice": "a", "refusal": "?"}]
    lines = [json.dumps(row, ensure_ascii=False) + "\n" for row in rows]
    assert values(ask(tmp_path, lines[0], file="t.jsonl", rows="samples")) == {"a": 1}
    assert found(ask(tmp_path, "".join(lines), file="t.jsonl", rows="samples")) == [("table-not-a-number", 2)]


@pytest.mark.parametrize(("hashed", "stored"), [("\n", "\r\n"), ("\r\n", "\n")])
def test_hash_that_differs_only_by_line_ends_says_so(hashed, stored, tmp_path):
    sha256 = hashlib.sha256(CLEAN.replace("\n", hashed).encode()).hexdigest()
    report = ask(tmp_path, CLEAN.replace("\n", stored), sha256=sha256)
    assert [(finding.rule, finding.pointer) for finding in report.findings] == [
        ("table-hash", "/tables/t/sha256")
    ]
    assert "line ends" in report.findings[0].message
    assert [claim.derived for claim in report.claims] == [0.25, 0.125]
    assert "line ends" not in ask(tmp_path, CLEAN + "x,1,0\n", sha256=sha256).findings[0].message


def test_labels_that_a_target_lacks_are_an_error_that_lists_both_sets(tmp_path):
    (tmp_path / "t.csv").write_text("slice,n\nWhite,7\nBlack,3\n")
    path = claims_file(
        tmp_path,
        {"path": "t.csv", "rows": "cells", "keys": ["slice"]},
        {
            "name": "bias",
            "unit": "score",
            "compute": {"measure": "jsd", "column": "slice", "target": "census"},
        },
        targets={"census": {"distribution": {"White (Non-Hispanic)": 0.8, "Black": 0.2}}},
        claims=[{"id": "unbiased", "metric": "bias", "value": 0}],
    )
    report = fairness_card.derive(path)
    (finding,) = report.findings
    words = f"{finding.message} {finding.detail} {finding.hint}"
    assert finding.severity == "error"
    assert "White (Non-Hispanic)" in words
    assert "White" in words.replace("White (Non-Hispanic)", "")
