"""Splitting delimited text into rows of cells, forgiving what people type and refusing what is unclear."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fairness_card.tables.faults import TableError

_LINE = re.compile(r"([^\r\n]*)(?:\r?\r?\n|\r|\Z)")
_LINE_END = re.compile(r"\r?\r?\n|\r")


class Record(NamedTuple):
    cells: list[str]
    line: int
    end: int  # where the next record starts in the text
    next_line: int


def records(text: str, separator: str, line: int, *, final: bool) -> Iterator[Record]:
    """Unless the text is `final`, a last record that may go on past it is left out."""
    cell = re.compile(rf' *+"((?:[^"]++|"")*+)(" *+)?|[^{re.escape(separator)}\r\n]*+')
    start = 0
    while start < len(text):
        found = _LINE.match(text, start)
        assert found
        if '"' in found[1]:
            quoted = _quoted(text, start, cell, separator, line, final)
            if quoted is None:
                return
            cells, end = quoted
            lines = len(_LINE_END.findall(text, start, end))
        else:
            cells, end, lines = found[1].split(separator), found.end(), 1
        if end == len(text) and not final and text[-1] != "\n":
            return
        yield Record(cells, line, end, line + lines)
        start, line = end, line + lines


def _quoted(
    text: str, at: int, cell: re.Pattern[str], separator: str, line: int, final: bool
) -> tuple[list[str], int] | None:
    cells = []
    while True:
        found = cell.match(text, at)
        assert found
        end = found.end()
        if found[1] is None:
            cells.append(found[0])
        elif found[2] and text[end : end + 1] in ("", separator, "\r", "\n"):
            cells.append(found[1].replace('""', '"'))
        elif not found[2] and not final:
            return None
        elif found[2] and not any(mark in found[1] for mark in (separator, "\r", "\n")):
            end = _end_of_cell(text, end, separator)  # `"Yes" she said` was never quoted
            cells.append(text[at:end])
        else:
            hint = 'close the quote, and write a quote inside a quoted cell twice ("")'
            raise TableError(
                "table-quote", "a quote in this row is not closed where its cell ends", hint, line
            )
        if text[end : end + 1] != separator:
            line_end = _LINE_END.match(text, end)
            return cells, line_end.end() if line_end else end
        at = end + 1


def _end_of_cell(text: str, at: int, separator: str) -> int:
    found = re.compile(rf"[{re.escape(separator)}\r\n]").search(text, at)
    return found.start() if found else len(text)
