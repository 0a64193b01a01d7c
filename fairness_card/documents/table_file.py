"""A table file as a document: the results that a script wrote are printed numbers too."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from fairness_card.documents.builder import Builder
from fairness_card.documents.model import Place, Text
from fairness_card.documents.plain import read_paragraphs
from fairness_card.findings import ProblemError
from fairness_card.tables.formats import open_file
from fairness_card.tables.formats.delimited import all_records
from fairness_card.tables.formats.source import Hints, text_rows
from fairness_card.tables.problem_log import ProblemLog

Rows = Iterable[tuple[int, Sequence[str]]]  # each with its line

_WITH_COMMA = re.compile(r"\s*[-+−]?[0-9]+,[0-9]+(?:[eE][-+]?[0-9]+)?\s*%?\s*")
_DECIMAL_COMMA = re.compile(r"\s*[-+−]?(?:0,|[0-9]{4,},|[0-9]+,(?![0-9]{3}\b))")


def read_delimited(source: Text, out: Builder) -> None:
    """One number that can only have a decimal comma settles that `1,047` has one too."""
    if source.text.strip():
        rows = [(row.line, row.cells) for row in all_records(source.text)]
        if any(
            _WITH_COMMA.fullmatch(cell) and _DECIMAL_COMMA.match(cell) for _, cells in rows for cell in cells
        ):
            rows = [
                (line, [cell.replace(",", ".") if _WITH_COMMA.fullmatch(cell) else cell for cell in cells])
                for line, cells in rows
            ]
        _write(rows, source.place(0).file, out)


def read_workbook(path: Path, file: str, out: Builder) -> None:
    """Each sheet is a table, under its name as a heading."""
    from fairness_card.tables.formats.workbook import sheets

    for name, rows in sheets(path):
        start = out.size
        out.write(name, Place(file, 1))
        out.heading(1, start)
        _write(rows, file, out)


def read_json(path: Path, source: Text, out: Builder) -> None:
    """A list of objects is a table. Any other JSON is only text."""
    if re.match(r"\s*\[\s*\{", source.text) or re.match(r"\s*\{[^\n]*\}\s*\n\s*\{", source.text):
        read_records(path, source.place(0).file, out)
    else:
        read_paragraphs(source, out)


def read_records(path: Path, file: str, out: Builder) -> None:
    source, log = open_file(path, Hints(is_first_format=False)), ProblemLog()
    source.find_all_headers()
    batches = source.batches(source.headers, log)
    rows = (
        (line, [cell or "" for cell in row.values()]) for batch in batches for line, row in text_rows(batch)
    )
    _write(chain([(source.header_line, source.headers)], rows), file, out)
    if error := next((problem for problem in log.problems((), [file]) if problem.is_error), None):
        raise ProblemError(error)


def _write(rows: Rows, file: str, out: Builder) -> None:
    out.open_table()
    for line, cells in rows:
        for cell in cells:
            out.open_cell()
            out.write(cell.strip(), Place(file, line))
        out.end_row()
    out.close_table()
