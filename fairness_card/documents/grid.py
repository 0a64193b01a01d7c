"""A printed table as a reader sees it: which rows are its header, and the labels of each row and column."""

import re
from collections.abc import Container
from functools import cached_property

from fairness_card.documents.markup import DASHES, blanked
from fairness_card.documents.model import Paper, PrintedTable, Span
from fairness_card.documents.numbers import Number

_BEFORE_A_VALUE = re.compile(r"[\W_]*(?:[^\W\d] ?[=<>≤≥][\W_]*)?")  # as in `(0.02)` and `p < .01`
_HEADER_ROWS = 6

Labels = list[list[str]]  # of each row or column, from the outermost level to the innermost


class Grid:
    def __init__(self, paper: Paper, table: PrintedTable) -> None:
        self.paper, self.table, self.cells = paper, table, table.rows
        self.width = len(table.rows[0])
        self.texts = [[paper.words(span) for span in row] for row in table.rows]
        self.is_value = [[self._is_value(span) for span in row] for row in table.rows]

    def numbers(self, row: int, column: int) -> list[Number]:
        return self.paper.numbers_within(self.cells[row][column])

    def _is_value(self, span: Span) -> bool:
        """Whether a cell holds a number, as against a label that may have one in it, like `Llama 3` or `7B`."""
        first = next(iter(self.paper.numbers_within(span)), None)
        if first is None or not _BEFORE_A_VALUE.fullmatch(self.paper.blanked, span.start, first.start):
            return False
        end = first.end + len(first.unit)
        return not self.paper.text[end : end + 1].isalpha()

    def is_section(self, row: int) -> bool:
        """Whether a row is one cell, which labels the rows below it. Markdown leaves the others empty."""
        filled = {span for span, text in zip(self.cells[row], self.texts[row], strict=True) if text}
        if len(filled) != 1 or self.width == 1:
            return False
        column = self.cells[row].index(only := filled.pop())
        spans = self.cells[row].count(only) > 1
        if column == 0:
            return not self.is_value[row][0] or spans
        return spans and not self.is_value[row][column] and any(map(any, self.is_value[:row]))

    @cached_property
    def header(self) -> list[int]:
        """The first row that is no title, and those after it that the markup or a spanning cell makes headers."""
        rows: list[int] = []
        for row, texts in enumerate(self.texts):
            if self.is_section(row):
                if rows and row >= self.table.head:
                    break
                continue
            has_only_words = not any(self.is_value[row][1:]) and not any(
                is_dash(text) for text in texts[1:] if text
            )
            is_subheader = (
                bool(rows)
                and self._has_span(rows[-1])
                and (not texts[0] or self.cells[row][0] == self.cells[rows[-1]][0])
            )
            if rows and not (row < self.table.head or is_subheader or has_only_words):
                break
            rows.append(row)
            if len(rows) == _HEADER_ROWS:
                break
        return rows

    def _has_span(self, row: int) -> bool:
        cells, texts = self.cells[row], self.texts[row]
        return any(texts[c] and cells[c] == cells[c - 1] for c in range(1, self.width))

    @cached_property
    def body(self) -> list[int]:
        below = self.header[-1] + 1 if self.header else 0
        return [row for row in range(below, len(self.cells)) if not self.is_section(row)]

    @cached_property
    def row_labels(self) -> Labels:
        """A row's levels are its section, and then each of its cells."""
        labels: Labels = []
        section, above, header = "", [""] * self.width, {*self.header}
        for row, texts in enumerate(self.texts):
            if self.is_section(row):
                section, above = next(filter(None, texts)), [texts[0], *[""] * (self.width - 1)]
                labels.append([""] * (self.width + 1))
                continue
            above = _repeating(texts, above, [True] * self.width)
            labels.append([section, *above])
            above = [""] * self.width if row in header else above
        return labels

    @cached_property
    def column_labels(self) -> Labels:
        """In a header row that has spanning cells, an empty cell is meant to be empty."""
        repeats = [not self._has_span(row) for row in self.header]
        labels = [[""] * len(self.header)]
        for column in range(self.width):
            labels.append(_repeating([self.texts[row][column] for row in self.header], labels[-1], repeats))
        return labels[1:]

    @cached_property
    def value_columns(self) -> list[bool]:
        """For each column, whether most of what it holds is numbers."""
        filled = [[r for r in self.body if not is_dash(self.texts[r][c])] for c in range(self.width)]
        return [2 * sum(self.is_value[r][c] for r in rows) > len(rows) for c, rows in enumerate(filled)]

    def value_cells(self, label_columns: Container[int] = ()) -> list[tuple[int, int]]:
        """The cells that hold results. A first column with no header that counts the rows holds none."""
        first = [self.texts[row][0] for row in self.body]
        counts = first in ([str(start + i) for i in range(len(first))] for start in (0, 1))
        is_index = counts and re.fullmatch(
            "|#|no\\.?|unnamed: 0", "".join(self.column_labels[0]), re.IGNORECASE
        )
        columns = [c for c in range(bool(is_index), self.width) if c not in label_columns]
        return [(row, column) for row in self.body for column in columns if self.is_value[row][column]]

    def names_of(self, row: int, column: int) -> tuple[str, str]:
        """What a reader would call a cell's row and its column."""
        stub = [*self.value_columns, True].index(True) or column > 0
        levels = self.row_labels[row][: stub + 1], self.column_labels[column]
        own_row, own_column = (" ".join(dict.fromkeys(filter(None, labels))) for labels in levels)
        return own_row, own_column


def grid_of(paper: Paper, table: PrintedTable) -> Grid:
    grid: Grid = paper.grids.get(table.span) or paper.grids.setdefault(table.span, Grid(paper, table))
    return grid


def _repeating(own: list[str], before: list[str], repeats: list[bool]) -> list[str]:
    """An empty cell repeats the label before it, unless an outer label has just changed."""
    labels, goes_on = [], True
    for text, earlier, may_repeat in zip(own, before, repeats, strict=True):
        labels.append(text or (earlier if goes_on and may_repeat else ""))
        goes_on = goes_on and labels[-1] == earlier
    return labels


def is_dash(text: str) -> bool:
    """Whether a cell is empty or a dash, and so states nothing."""
    return not blanked(text).strip(DASHES + " ./·") and "\\" not in text
