"""A printed table as a reader sees it: which rows are its header, and the labels of each row and column."""

import re
from collections.abc import Container
from functools import cached_property
from typing import NamedTuple

from fairness_card.documents.markup import DASHES, blanked
from fairness_card.documents.model import Paper, PrintedTable, Span
from fairness_card.documents.numbers import Number

_BEFORE_A_VALUE = re.compile(r"[\W_]*(?:[^\W\d] ?[=<>≤≥][\W_]*)?")  # as in `(0.02)` and `p < .01`
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{1,2}/[0-9]{1,2}/[0-9]{4}")
_IN_BRACKETS = re.compile(r"\(.*\)|\[.*\]|±.*")
_SAYS_NOTHING = re.compile(r"n/?a|nan|none|ref\.?|reference|baseline|n\.?s\.?|[-–—−?]*|\\.*", re.IGNORECASE)
_HEADER_ROWS = 6
_PANELS = 50

Labels = list[list[str]]  # of each row or column, from the outermost level to the innermost


class TablePanel(NamedTuple):
    """The rows under one header. A table may have another header halfway down."""

    rows: list[int]
    column_labels: Labels


class LabelledTable:
    def __init__(self, paper: Paper, table: PrintedTable) -> None:
        self.paper, self.table, self.cells = paper, table, table.rows
        self.width = len(table.rows[0])
        self.texts = [[paper.words(span) for span in row] for row in table.rows]
        self.is_value = [[self._is_value(span, c) for c, span in enumerate(row)] for row in table.rows]

    def numbers(self, row: int, column: int) -> list[Number]:
        """A row of brackets with no label, as of standard errors, continues the cells above it."""
        own = self.paper.numbers_within(self.cells[row][column])
        while own and self._goes_on[row := row + 1]:
            own += self.paper.numbers_within(self.cells[row][column])
        return own

    @cached_property
    def _goes_on(self) -> list[bool]:
        def goes_on(row: int) -> bool:
            own = [
                c
                for c, span in enumerate(self.cells[row])
                if self.texts[row][c] and span != self.cells[row - 1][c]
            ]
            return bool(own) and all(
                self.is_value[row - 1][c] and self.is_value[row][c] and _IN_BRACKETS.match(self.texts[row][c])
                for c in own
            )

        return [row > 0 and row - 1 not in self.header and goes_on(row) for row in range(len(self.cells))] + [
            False
        ]

    def _is_value(self, span: Span, column: int) -> bool:
        """Whether a cell holds a number, and no label with one in it, like `Llama 3` or, in front, `7B`."""
        first = next(iter(self.paper.numbers_within(span)), None)
        if first is None or not _BEFORE_A_VALUE.fullmatch(self.paper.blanked, span.start, first.start):
            return False
        is_name = column == 0 and self.paper.begins_a_name(first)
        return not (is_name or _DATE.match(self.paper.text, first.start))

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
        """The first row that is no title, and the rows after it that are headers too."""
        rows: list[int] = []
        for row in range(len(self.cells)):
            is_marked = row < self.table.head
            if self.is_section(row) and not (rows and not is_marked):
                continue
            if len(rows) == _HEADER_ROWS or (
                rows and not is_marked and not self._is_subheader(row, rows[-1])
            ):
                break
            rows.append(row)
        return rows

    def _is_subheader(self, row: int, above: int) -> bool:
        """Whether it stands under a spanning cell, numbers the columns, or tells like headers apart."""
        texts, over = self.texts[row], self.texts[above][1:]
        if self.is_section(row):
            return False
        has_no_label = not texts[0] or texts[0] == self.texts[above][0]
        filled = [text for text in texts[1:] if text]
        if has_no_label and (self._has_span(above) or filled == [f"({n + 1})" for n in range(len(filled))]):
            return True
        return self._has_only_words(row) and (has_no_label or not all(over) or len({*over}) < len(over))

    def _has_only_words(self, row: int) -> bool:
        """A row of dashes, of `n/a` or of macros that are not known is one of results."""
        words = [text for text in self.texts[row][1:] if text]
        return not any(self.is_value[row][1:]) and not all(map(_SAYS_NOTHING.fullmatch, words))

    def _has_span(self, row: int) -> bool:
        cells, texts = self.cells[row], self.texts[row]
        return any(texts[c] and cells[c] == cells[c - 1] for c in range(1, self.width))

    @cached_property
    def panels(self) -> list[TablePanel]:
        panels, header = [TablePanel([], self._column_labels(self.header))], list[int]()
        for row in range(self.header[-1] + 1 if self.header else 0, len(self.cells)):
            if self.is_section(row) or self._goes_on[row]:
                continue
            if panels[-1].rows and self._is_later_header(row, panels[-1].rows[-1]):
                header = [*header, row][-_HEADER_ROWS:]
                continue
            if header and (labels := self._column_labels(header)) != panels[-1].column_labels:
                panels += (
                    [TablePanel([], labels)] if any(self.is_value[row][1:]) and len(panels) < _PANELS else []
                )
            panels[-1].rows.append(row)
            header = []
        return panels

    def _is_later_header(self, row: int, above: int) -> bool:
        """Whether it has words under the numbers above it. A row of `Yes` and `No` is no header."""
        words = {
            self.cells[row][c]: self.texts[row][c] for c in range(1, self.width) if self.is_value[above][c]
        }
        is_like_first = self.texts[row][0] in ("", self.texts[self.header[-1]][0])
        names = {
            text for text in words.values() if text and text.casefold() not in ("yes", "no", "true", "false")
        }
        return (
            self._has_only_words(row)
            and len(names) > (not is_like_first)
            and all(re.search(r"\w", x) for x in names)
        )

    @cached_property
    def body(self) -> list[int]:
        return [row for panel in self.panels for row in panel.rows]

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

    def _column_labels(self, header: list[int]) -> Labels:
        """In a header row that has spanning cells, an empty cell is meant to be empty."""
        repeats = [not self._has_span(row) for row in header]
        labels = [[""] * len(header)]
        for column in range(self.width):
            labels.append(_repeating([self.texts[row][column] for row in header], labels[-1], repeats))
        return labels[1:]

    @cached_property
    def value_columns(self) -> list[bool]:
        """For each column, whether most of what it holds is numbers."""
        filled = [[r for r in self.body if not _is_dash(self.texts[r][c])] for c in range(self.width)]
        return [2 * sum(self.is_value[r][c] for r in rows) > len(rows) for c, rows in enumerate(filled)]

    def value_cells(self, label_columns: Container[int] = ()) -> list[tuple[int, int]]:
        """The cells that hold results. A first column with no header that counts the rows holds none."""
        first = [self.texts[row][0] for row in self.body]
        counts = first in ([str(start + i) for i in range(len(first))] for start in (0, 1))
        is_index = counts and re.fullmatch(
            "|#|no\\.?|unnamed: 0", "".join(self.panels[0].column_labels[0]), re.IGNORECASE
        )
        columns = [c for c in range(bool(is_index), self.width) if c not in label_columns]
        return [(row, column) for row in self.body for column in columns if self.is_value[row][column]]

    def names_of(self, row: int, column: int) -> tuple[str, str]:
        """What a reader would call a cell's row and its column."""
        stub = min([*self.value_columns, True].index(True) or 1, column)
        panel = next(panel for panel in self.panels if panel.rows and row <= panel.rows[-1])
        levels = self.row_labels[row][: stub + 1], panel.column_labels[column]
        own_row, own_column = (" ".join(dict.fromkeys(filter(None, labels))) for labels in levels)
        return own_row, own_column


def grid_of(paper: Paper, table: PrintedTable) -> LabelledTable:
    grid: LabelledTable = paper.grids.get(table.span) or paper.grids.setdefault(
        table.span, LabelledTable(paper, table)
    )
    return grid


def _repeating(own: list[str], before: list[str], repeats: list[bool]) -> list[str]:
    """An empty cell repeats the label before it, unless an outer label has just changed."""
    labels, goes_on = [], True
    for text, earlier, may_repeat in zip(own, before, repeats, strict=True):
        labels.append(text or (earlier if goes_on and may_repeat else ""))
        goes_on = goes_on and labels[-1] == earlier
    return labels


def _is_dash(text: str) -> bool:
    """Whether a cell is empty or a dash, and so states nothing."""
    return not blanked(text).strip(DASHES + " ./·") and "\\" not in text
