"""What the reader of each format writes to: text, headings and cells, in the order in which they are read."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from fairness_card.documents import limits
from fairness_card.documents.markup import tidy
from fairness_card.documents.model import Heading, Paper, Place, PrintedTable, Span, Text

CAPTION = re.compile(
    r"\s*(?:(?:supplementary )?tab(?:le|\.) ?[a-z]?[0-9ivx.]*[a-z]? ?[.:|—–-]|: )", re.IGNORECASE
)


@dataclass
class OpenTable:
    start: int
    # In LaTeX, a row keeps an empty cell under one that spans down into it. In HTML it has none there.
    keeps_covered_cells: bool
    rows: list[list[tuple[Span, int, int]]] = field(default_factory=lambda: [[]])  # with columns and rows
    head: int = 0
    cell_start: int | None = None
    spans: tuple[int, int] = (1, 1)  # the columns and rows of the open cell
    holds_tables: bool = False
    rules: list[int] = field(default_factory=list)  # the rows that have a horizontal rule above them


class Builder:
    def __init__(self) -> None:
        self.size = 0
        self.last = "\n"  # the last character written
        self.open_tables: list[OpenTable] = []
        self.tables: list[PrintedTable] = []
        self._pieces: list[tuple[str, Place]] = []
        self._headings: list[Heading] = []
        self._cells = 0

    def write(self, text: str, place: Place) -> None:
        text = tidy(text)
        self._add(text.lstrip(" ") if self.last in " \t\n" else text, place)

    def _add(self, text: str, place: Place | None = None) -> None:
        if text and (place or self._pieces):
            self._pieces.append((text, place or self._pieces[-1][1]))
            self.size, self.last = self.size + len(text), text[-1]
        if self.size > limits.CHARACTERS:
            raise limits.too_large(f"has more than {limits.CHARACTERS:,} characters of text")

    def end_paragraph(self) -> None:
        """Inside a cell, paragraphs are only parted by a space."""
        if self.last not in "\t\n":
            self._add(" " if self.open_tables else "\n")

    def heading(self, level: int, start: int) -> None:
        """Makes a heading of all that was written since `start`."""
        if not self.open_tables:
            self._headings.append(Heading(level, Span(start, self.size)))
        self.end_paragraph()

    def open_table(self, *, keeps_covered_cells: bool = False) -> None:
        self.end_paragraph()
        self.open_tables.append(OpenTable(self.size, keeps_covered_cells))
        if len(self.open_tables) > limits.NESTED_TABLES:
            raise limits.too_large(f"has tables more than {limits.NESTED_TABLES} deep in one another")

    def open_cell(self, columns: int = 1, rows: int = 1) -> None:
        self.close_cell()
        self.open_tables[-1].cell_start, self.open_tables[-1].spans = self.size, (columns, rows)

    def close_cell(self) -> None:
        table = self.open_tables[-1]
        if table.cell_start is not None:
            self._count(table.spans[0])
            table.rows[-1].append((Span(table.cell_start, self.size), *table.spans))
            table.cell_start = None
            self._add("\t")

    def end_row(self, *, is_head: bool = False) -> None:
        self.close_cell()
        table = self.open_tables[-1]
        if table.rows[-1]:
            table.head += is_head and table.head == len(table.rows) - 1
            table.rows.append([])
            self._add("\n")

    def close_table(self) -> PrintedTable | None:
        """One column inside a cell only breaks its lines, and a table around others only lays them out."""
        self.end_row()
        table = self.open_tables.pop()
        rows = self._laid_out(table)
        if not rows or table.holds_tables or (self.open_tables and len(rows[0]) == 1):
            return None
        for outer in self.open_tables:
            outer.holds_tables = True
        self.tables.append(PrintedTable(Span(table.start, self.size), rows, table.head))
        return self.tables[-1]

    def _laid_out(self, table: OpenTable) -> list[list[Span]]:
        grid: list[dict[int, Span]] = [{} for _ in table.rows[:-1]]
        for row, cells in enumerate(table.rows[:-1]):
            column = 0
            for span, columns, rows in cells:
                while column in grid[row] and not table.keeps_covered_cells:
                    column += 1
                covered = (
                    range(row, min(row + rows, len(grid)))
                    if rows > 0
                    else range(max(row + rows + 1, 0), row + 1)
                )
                self._count(columns * (len(covered) - 1))
                for other in covered:
                    for place in range(column, column + columns):
                        # A cell with text is never lost under one that spans over it.
                        there = grid[other].get(place)
                        if (
                            there is None
                            or there.start == there.end
                            or (other == row and span.start < span.end)
                        ):
                            grid[other][place] = span
                column += columns
        _spread_centred_labels(grid, table.rules)
        grid = [row for row in grid if any(span.start < span.end for span in row.values())]
        width = max((c + 1 for row in grid for c, span in row.items() if span.start < span.end), default=0)
        self._count(max(width * len(grid) - sum(map(len, grid)), 0))
        return [[row.get(column, Span(table.start, table.start)) for column in range(width)] for row in grid]

    def _count(self, cells: int) -> None:
        self._cells += cells
        if self._cells > limits.CELLS:
            raise limits.too_many_cells()

    def paper(self, *, is_pdf: bool = False) -> Paper:
        while self.open_tables:
            self.close_table()
        paper = Paper(Text(self._pieces), self._headings, self.tables, is_pdf)
        _add_captions(paper)
        return paper


def _spread_centred_labels(grid: list[dict[int, Span]], rules: list[int]) -> None:
    """Between two rules, a lone label in the first column is that of each row, even of those above it."""
    for top, bottom in pairwise([*rules, len(grid)]):
        rows = grid[top:bottom] if top else []
        labels = {row[0] for row in rows if row[0].start < row[0].end}
        if len(labels) == 1 and rows[0][0] not in labels:
            for row in rows:
                row[0] = min(labels)


def _add_captions(paper: Paper) -> None:
    """Where the markup has no captions, one is a paragraph such as "Table 2: …" above a table or below it."""
    taken = {caption.start for table in paper.tables for caption in table.captions}
    sides = [
        [paper.paragraph_at(offset) for offset in (max(table.span.start - 1, 0), table.span.end)]
        for table in paper.tables
    ]
    above, below = (sum(bool(CAPTION.match(paper.text, *pair[side])) for pair in sides) for side in (0, 1))
    for side in (0, 1) if above >= below else (1, 0):
        for table, pair in zip(paper.tables, sides, strict=True):
            if (
                not table.captions
                and pair[side].start not in taken
                and CAPTION.match(paper.text, *pair[side])
            ):
                table.captions.append(pair[side])
                taken.add(pair[side].start)
