"""Tables that are rebuilt from the text of a PDF. The papers are made up."""

import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.commands import report, run
from support.papers import IN_PERCENT, LATEX, by_group, errors, pdf_of, read, read_grid
from support.paths import TOYCHAT

CAPTION, HEADER = "Table 1: Refusals (%).", "Gender\tF1\tF2"
ROWS = ["Man\t12.5\t4.0", "Woman\t31.0*\t7.5"]
PROSE = "The rates of the two groups differ in both families, as we now show."


@pytest.mark.parametrize(
    "lines",
    [
        [PROSE, CAPTION, HEADER, *ROWS, PROSE],
        [PROSE, HEADER, *ROWS, CAPTION, PROSE],
        [CAPTION, "\tF1\tF2", *ROWS],
        [CAPTION, "Prompt family", HEADER, *ROWS],
        [CAPTION, HEADER, "Adults", ROWS[0], "Grown-ups", ROWS[1]],
        [CAPTION, "Model\t" + HEADER, "Llama 3\t" + ROWS[0], "\t" + ROWS[1]],
    ],
)
def test_a_table_is_read_by_its_labels(tmp_path, lines):
    found = read_grid(tmp_path, {"p.pdf": pdf_of(lines)})
    assert (errors(found), by_group(found)) == ([], IN_PERCENT)


@pytest.mark.parametrize(
    "lines",
    [
        [HEADER, *ROWS],
        [CAPTION, HEADER, "Man\t\t4.0", ROWS[1]],
        [CAPTION, HEADER, *ROWS, "Other\t1.0\t2.0x"],
        [CAPTION, HEADER, "Other\t1.0\t2.0x", *ROWS],
        [CAPTION, HEADER, *ROWS, "Non binary people\t1.0\tn.s."],
        [CAPTION, HEADER, ROWS[0], "Non binary people\t1.0\tn.s.", ROWS[1]],
        [CAPTION, "\tF0\tF1\tF2", "Man\t12.5\t\t4.0", "Woman\t31.0\t\t7.5"],
        [CAPTION, "\tF1\tF2", "Man\t- 4.0", "Woman\t- 7.5"],
        [CAPTION, "Model\t" + HEADER, "\t" + ROWS[0], "Llama\t" + ROWS[1]],
        [CAPTION, "Gender\tFirst\tSecond\tThird", *ROWS],
    ],
)
def test_a_table_whose_cells_could_be_misplaced_is_not_read(tmp_path, lines):
    assert errors(read_grid(tmp_path, {"p.pdf": pdf_of(lines)})) == ["printed-not-found"]


def test_a_tables_number_is_that_of_its_caption(tmp_path):
    unread = ["Table 1: Counts.", HEADER, "Man\t\t9", "Woman\t8\t7"]
    paper = {"p.pdf": pdf_of([*unread, "Table 2: Refusals.", HEADER, *ROWS])}
    assert by_group(read_grid(tmp_path, paper, table=2)) == IN_PERCENT
    assert errors(read_grid(tmp_path, paper, table=1)) == ["printed-not-found"]


def test_a_header_spans_the_headers_that_repeat_below_it(tmp_path):
    lines = [CAPTION, "\tF1\t\tF2", "Gender\tRate\tMean score\tRate\tMean score"]
    lines += ["Man\t12.5\t-1.25\t4.0\t-0.40", "Woman\t31.0\t-3.10\t7.5\t-0.75"]
    assert by_group(read_grid(tmp_path, {"p.pdf": pdf_of(lines)}, column="Rate")) == IN_PERCENT


def test_a_row_is_still_found_as_text(tmp_path):
    paper = {"p.pdf": pdf_of([CAPTION, HEADER, *ROWS])}
    keys = {"where": {"gender": "man"}, "per": "family", "scale": "percent"}
    found = read(tmp_path, paper, {"text": "F2 Man {} {}", "number": ["F1", "F2"]}, **keys)
    assert [row.status for row in found.claims] == ["match", "match"]


@pytest.mark.slow
@given(
    st.lists(st.sampled_from([CAPTION, HEADER, *ROWS, PROSE, "7", "Adults", "1\t2\t3", "-\t-"]), min_size=1)
)
def test_any_order_of_lines_gives_the_right_cells_or_an_error(tmp_path, lines):
    found = read_grid(tmp_path, {"p.pdf": pdf_of(lines)})
    assert errors(found) or (found.claims and by_group(found).items() <= IN_PERCENT.items())


def test_trace_lists_a_table_that_it_could_not_read(tmp_path):
    (paper := tmp_path / "p.pdf").write_bytes(pdf_of([CAPTION, HEADER, "Man\t\t4.0", ROWS[1]]))
    shown = run("trace", paper, "--data", TOYCHAT / "cells.csv").stdout
    assert "“Table 1: Refusals (%)." in shown
    assert "could not be read from the PDF" in shown
    assert "To confirm" not in shown


@pytest.mark.toolchain
def test_compiled_papers_give_what_their_sources_give(tmp_path):
    shutil.copy(TOYCHAT / "paper.tex", tmp_path)
    (tmp_path / "p.tex").write_text(LATEX.replace("{article}", r"{article}\usepackage{booktabs}"))
    for name in ("paper", "p"):
        subprocess.run(
            ["pdflatex", "-halt-on-error", name], cwd=tmp_path, capture_output=True, check=True, timeout=120
        )
    assert by_group(read_grid(tmp_path, {"q.pdf": (tmp_path / "p.pdf").read_bytes()})) == IN_PERCENT
    code, found = report("trace", tmp_path / "paper.pdf", "--data", TOYCHAT / "cells.csv")
    wrong = [(row["stated"], row["derived"]) for row in found["claims"] if row["status"] != "match"]
    assert (code, len(found["claims"]), wrong) == (1, 12, [("2.0", 0.11)])
