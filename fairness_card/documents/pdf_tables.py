"""Finds the tables among the lines of a PDF's page, which has no markup for them.

A table is a caption, a header and two or more rows, where each row is labels and then the same number of
values. Where a value could end up in the wrong row or column, as after a blank, the table is not read.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import compress, groupby, pairwise
from typing import NamedTuple

from fairness_card.documents.builder import CAPTION

_NUMBER = r"(?:[<>≤≥] ?|[~≈])?[-+−–]?\.?[0-9][0-9.,]*+(?:[eE][-+−]?[0-9]++| ?× ?10\^[-−]?[0-9]++)?(?: ?%)?"
_MARKS = r"(?: ?[*∗†‡]++|\^[0-9]++)*+"
_VALUE = re.compile(
    rf"(?<!\S)(?:{_NUMBER}{_MARKS}(?: ?± ?{_NUMBER}| ?\([^()]{{1,40}}\)| ?\[[^][]{{1,40}}\])?{_MARKS}"
    r"|[-–—−]++|[nN]/?[aA])(?!\S)"
)
_CAPTION_LINES = 10
_LONGEST_LINE = 300
_LONGEST_LABEL = 60
_LABEL_SHIFT = 4  # characters by which a centred header may start before its labels
_WORDS_IN_A_ROW = 8
_LABELS = 3  # in one row


class PdfTable(NamedTuple):
    """Its caption and its own lines are ranges of the page's lines."""

    caption: range
    lines: range
    head: int  # the number of header rows
    rows: list[list[tuple[str, int]]]  # each cell, with the columns that it spans


class _Row(NamedTuple):
    labels: list[str]
    values: list[str]


class Spacing:
    """Tells a space between words from one between columns, by the page's text with its layout kept."""

    def __init__(self, laid_out: str) -> None:
        self._narrow: set[tuple[str, str]] = set()
        self._wide: set[tuple[str, str]] = set()
        self._words = {*laid_out.split()}
        self._starts: dict[str, set[int]] = {}  # of each word that could open a cell
        for line in laid_out.split("\n"):
            for one, other in pairwise(re.finditer(r"\S+", line)):
                (self._narrow if other.start() - one.end() == 1 else self._wide).add((one[0], other[0]))
            for word in re.finditer(r"(?<!\S)(?<!\S )\S+", line):
                self._starts.setdefault(word[0], set()).add(word.start())

    def is_wide(self, one: str, other: str) -> bool:
        return (one, other) in self._wide

    def is_over(self, header: str, labels: Sequence[str]) -> bool:
        """Whether a header starts about where one of these labels does."""
        own = self._starts.get(header.split()[0], set())
        return any(
            start + shift in own
            for label in labels
            for start in self._starts.get(label.split()[0], ())
            for shift in range(-_LABEL_SHIFT, len(label) // 2 + 2)
        )

    def parts(self, one: str, other: str) -> bool:
        """Words that the layout sets on different lines are parted too, as a label that spans rows is."""
        is_close = (one, other) in self._narrow or one + other in self._words
        return self.is_wide(one, other) or not is_close

    def cells(self, text: str) -> list[str]:
        words = text.split()
        cells = words[:1]
        for one, other in pairwise(words):
            if self.parts(one, other) and not other.startswith(("(", "[", "↑", "↓")):
                cells.append(other)
            else:
                cells[-1] += f" {other}"
        return cells


def tables_in(lines: Sequence[str], spacing: Spacing) -> Iterator[PdfTable]:
    rows = [_rows(line, spacing) for line in lines]
    done = 0  # the lines before this belong to earlier tables, whether or not those could be read
    for body in _bodies(lines, rows, spacing):
        own = [row for index in body for row in rows[index] or [_Row([lines[index]], [])]]
        start = body.start - 1
        if start > done and len(spacing.cells(lines[start])) == 1:  # the label of the first section
            start, own = start - 1, [_Row([lines[start]], []), *own]
        values = max(len(row.values) for row in own)
        labels = max(len(row.labels) for row in own)
        header = _header(lines[start], own, values, spacing) if start >= done else []
        upper = _upper_header(lines[start - 1], header[labels:], labels, spacing) if start > done else []
        whole = range(start - bool(upper) if header else body.start, body.stop)
        caption = _caption(lines, whole, done)
        is_cut_short = any(_is_like_a_row(line, spacing) for line in lines[body.stop : body.stop + 1])
        if caption and header and _is_regular(own, spacing) and not is_cut_short:
            head = [*filter(None, [upper]), [(text, 1) for text in header]]
            yield PdfTable(caption, whole, len(head), [*head, *(_cells(row, labels) for row in own)])
        done = max(caption.stop, whole.stop) if caption else done


def _rows(line: str, spacing: Spacing) -> list[_Row]:
    """A line has several rows where a label that spans them kept the text layer from breaking it."""
    rows, label, values, end = [], "", list[str](), 0
    for found in _VALUE.finditer(line) if len(line) < _LONGEST_LINE and not CAPTION.match(line) else ():
        between, end = line[end : found.start()].strip(), found.end()
        if between and values:
            rows.append(_Row(spacing.cells(label), values))
            label, values = "", []
        label = f"{label} {between}".strip()
        # A number that stands close to the word before it belongs to the label, as in `Llama 3`.
        if values or (label and spacing.parts(label.split()[-1], found[0].split()[0])):
            values.append(found[0])
        else:
            label += f" {found[0]}"
    rows.append(_Row(spacing.cells(label), values))
    are_labelled = all(
        len(row.labels) <= _LABELS and len("".join(row.labels)) < _LONGEST_LABEL for row in rows
    )
    return rows if values and end == len(line) and are_labelled else []


def _is_regular(rows: Sequence[_Row], spacing: Spacing) -> bool:
    """A thin space in a number would part it, and an outer label that starts late is centred on its rows."""
    first, *others = (row for row in rows if row.values)
    neighbours = (pair for row in rows for pair in pairwise(row.values))
    return all(spacing.parts(one.split()[-1], other.split()[0]) for one, other in neighbours) and all(
        len(row.values) == len(first.values) and len(row.labels) <= len(first.labels) for row in others
    )


def _is_like_a_row(line: str, spacing: Spacing) -> bool:
    """Whether a line is mostly numbers, or is short and has one in a column of its own."""
    words = line.split()
    are_numbers = [bool(re.match(r"\W{0,2}[0-9]", word)) for word in words]
    in_columns = (spacing.is_wide(*pair) for pair in compress(pairwise(words), are_numbers[1:]))
    is_short = len(words) <= _WORDS_IN_A_ROW and not CAPTION.match(line)
    return 2 * sum(are_numbers) >= max(len(words), 3) or (is_short and any(in_columns))


def _bodies(lines: Sequence[str], rows: Sequence[list[_Row]], spacing: Spacing) -> Iterator[range]:
    """Runs of rows, with any one short line between two of them, which labels the rows below it."""

    def is_inside(index: int) -> bool:
        line, is_between = lines[index], 0 < index < len(rows) - 1 and rows[index - 1] and rows[index + 1]
        is_label = len(line) < _LONGEST_LABEL and not (CAPTION.match(line) or _is_like_a_row(line, spacing))
        return bool(rows[index] or (is_between and is_label))

    for inside, run in groupby(range(len(lines)), is_inside):
        if inside and len(indexes := [*run]) > 1:
            yield range(indexes[0], indexes[-1] + 1)


def _header(line: str, rows: Sequence[_Row], values: int, spacing: Spacing) -> list[str]:
    """A cell for each column, or none if the line does not fit them. The labels may have no header."""
    labels = max(len(row.labels) for row in rows)
    if CAPTION.match(line) or _is_like_a_row(line, spacing):
        return []
    outermost = [row.labels[0] for row in rows if row.values and len(row.labels) == labels]
    width = values + labels * spacing.is_over(line, outermost)
    fitting = (cells for cells in (spacing.cells(line), line.split()) if len(cells) == width)
    return next(([""] * (labels + values - width) + cells for cells in fitting), [])


def _upper_header(line: str, below: list[str], labels: int, spacing: Spacing) -> list[tuple[str, int]]:
    """Where the headers of the values repeat, the line above has a cell over each repeat."""
    span, cells = len({*below}), spacing.cells(line)
    repeats = len(below) // max(span, 1)
    if repeats < 2 or below != below[:span] * repeats or not repeats <= len(cells) <= repeats + labels:
        return []
    stub = [""] * (repeats + labels - len(cells)) + cells[:-repeats]
    return [*((text, 1) for text in stub), *((text, span) for text in cells[-repeats:])]


def _caption(lines: Sequence[str], table: range, done: int) -> range:
    """It starts shortly above the table, or else just below it, where it runs to a full stop."""
    above = range(max(table.start - _CAPTION_LINES, done), table.start)
    starts = [index for index in above if CAPTION.match(lines[index])]
    if starts:
        return range(starts[-1], table.start)
    below = range(table.stop, min(table.stop + _CAPTION_LINES, len(lines)))
    if below and CAPTION.match(lines[table.stop]):
        return range(table.stop, next((i for i in below if lines[i].endswith(".")), table.stop) + 1)
    return range(0)


def _cells(row: _Row, labels: int) -> list[tuple[str, int]]:
    """A row with fewer labels lacks the outer ones, which the row above it gave."""
    if not row.values:
        return [(" ".join(row.labels), 1)]
    return [(text, 1) for text in (*[""] * (labels - len(row.labels)), *row.labels, *row.values)]
