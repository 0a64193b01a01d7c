"""Finding the header among a table's first rows, and judging the shape of the rows below it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from fairness_card.card.labels import fold
from fairness_card.findings import Problem
from fairness_card.findings.wording import counted
from fairness_card.tables import limits
from fairness_card.tables.formats.source import Hints
from fairness_card.tables.notation import is_missing, number_in
from fairness_card.tables.problem_log import ProblemLog, table_error, table_problem

ROWS_SURVEYED = 60

RowCells = Sequence[str]


def is_blank_row(cells: RowCells) -> bool:
    return not "".join(cells).strip()


def tidy(header: str) -> str:
    return header.replace("\ufeff", "").strip()


def find_header(rows: Sequence[RowCells], hints: Hints) -> int:
    """The row that names most of the card's columns; failing that, the first that is about as full as any."""
    filled = [sum(1 for cell in row if cell.strip()) for row in rows]
    fullest = max(filled)
    by_shape = next(index for index, count in enumerate(filled) if 2 * count > fullest)
    best, most = by_shape, (0, 0)
    hits = [hints.hits(row[: limits.COLUMNS]) for row in rows]
    for index, score in enumerate(zip(hits, filled, strict=True)):
        # What stands above a header is a title or a note: it has fewer cells, or names no column.
        below_titles = index <= by_shape or all(
            filled[above] < filled[index] or rows[above][0].startswith("#") or not hits[above]
            for above in range(index)
        )
        if hits[index] and below_titles and score > most:
            best, most = index, score
    return best


def level_names(columns: Sequence[Sequence[str]], hints: Hints) -> tuple[str, ...]:
    """Names columns of two levels as `top.bottom`, or by the one level that the card uses, if unique."""
    having = Counter(name for levels in columns for name in {*map(fold, levels)})

    def name(levels: Sequence[str]) -> str:
        joined = ".".join(filter(None, levels))
        alone = (level for level in levels if fold(level) in hints.headers and having[fold(level)] == 1)
        return joined if fold(joined) in hints.headers else next(alone, joined)

    return tuple(map(name, columns))


def split_header(rows: Sequence[RowCells], hints: Hints) -> tuple[RowCells, int]:
    """The header among a table's first rows, and the index of the row that it ends with, or −1."""
    if not hints.has_header:
        return hints.numbered([""] * len(rows[0])), -1
    return _pandas_header(rows, hints) or (rows[index := find_header(rows, hints)], index)


def rows_above(rows: Sequence[RowCells], lines: Sequence[int], header: int) -> tuple[Problem, ...]:
    """Warns where what was passed over as a title has the shape of the rows below the header."""

    def shape(row: RowCells) -> list[bool]:
        return [number_in(cell) is None for cell in row if cell.strip()]

    below = shape(rows[header + 1]) if rows[header + 1 :] else []
    alike = [line for row, line in zip(rows[: max(header, 0)], lines, strict=False) if shape(row) == below]
    message, hint = "this row stands above the header, and was not read", "move it below, or delete it"
    return (
        (table_problem("table-part-skipped", message, hint, alike[0]),)
        if alike and len(below) > 1 and not all(below)
        else ()
    )


def _pandas_header(rows: Sequence[RowCells], hints: Hints) -> tuple[RowCells, int] | None:
    """pandas writes columns of two levels in two rows, and the names of the index in a third."""
    if len(rows) < 3 or not len(rows[0]) == len(rows[1]) == len(rows[2]):
        return None
    top, bottom, third = ([tidy(cell) for cell in row] for row in rows[:3])
    width = _named_width(third)
    if 0 < width < len(third) and all(third[:width]) and not any(top[: width - 1] + bottom[: width - 1]):
        index, last = third[:width], 2
        is_header = top[width] and any(bottom[width:]) and (not top[0] or hints.hits(index))
    else:  # without an index, the columns of labels have no second level
        index, last = [], 1
        is_header = (
            not bottom[0]
            and all(number_in(cell) is None and not is_missing(cell) for cell in bottom if cell)
            and any(b and number_in(cell) is not None for b, cell in zip(bottom, third, strict=True))
            and all(top[1:])
        )
    if not is_header:
        return None
    # A workbook merges equal ones.
    spanned: Iterable[str] = accumulate(top[len(index) :], lambda left, cell: cell or left)
    columns = [*zip(index), *zip(spanned, bottom[len(index) :], strict=True)]
    return level_names(columns, hints), last


@dataclass(frozen=True)
class RowShape:
    headers: tuple[str, ...]
    width: int  # of a usual data row, which may end in empty cells that the header lacks, or the reverse

    @classmethod
    def of(cls, header: RowCells, rows: Sequence[RowCells], line: int) -> "RowShape":
        if max(map(len, [header, *rows])) > limits.COLUMNS:
            message = f"the table has more than the limit of {limits.COLUMNS:,} columns"
            raise table_error("table-too-large", message, "leave out the columns that no claim reads", line)
        headers = tuple(map(tidy, header))
        if _numbered_without_header(headers, rows):
            headers = ("", *headers)
        named = _named_width(headers)
        fitting = Counter(len(row) for row in rows if len(row) >= named and is_blank_row(row[len(headers) :]))
        return cls(headers, fitting.most_common(1)[0][0] if fitting else len(headers))

    def accepts(self, cells: RowCells, line: int, log: ProblemLog) -> bool:
        """Whether a row is data. Blank rows are not, nor are those with an error, which is recorded."""
        if is_blank_row(cells):
            return False
        if tidy(cells[0]) == self.headers[0] and tuple(map(tidy, cells[: len(self.headers)])) == self.headers:
            hint = "delete this line; it is usually left by joining two files"
            log.add(
                table_problem("table-header-twice", "the header row stands here a second time", hint, line)
            )
            return False
        named = _named_width(self.headers)
        if named <= len(cells) <= max(self.width, len(self.headers)) and is_blank_row(
            cells[len(self.headers) :]
        ):
            return True
        if len(cells) == 1 and cells[0].startswith(("#", "```")):
            return False
        message = f"this row has {counted(len(cells), 'cell')}, and the header has {len(self.headers)}"
        if len(cells) > named:
            hint = "put quotes around a cell that holds the separator, or delete the extra cell"
        else:
            hint = "give the row a cell for each column, empty or not; if it is a note, delete it"
        log.add(table_problem("table-row-length", message, hint, line))
        return False


def holds_rows(cells: RowCells, separator: str) -> bool:
    """Whether the lines of a row's quoted cell look like rows, with cells of the same kinds as its own."""
    spanning = next(index for index, cell in enumerate(cells) if "\n" in cell or "\r" in cell)
    if '"' in cells[spanning]:  # it was written twice, so whoever wrote the file knew how to quote
        return False
    kinds = [number_in(cell) is None for cell in cells]

    def is_row(line: str) -> bool:
        parts = line.split(separator)
        return (
            len(parts) == len(cells) > 1
            and f"{separator} " not in line  # as in prose
            and all(i == spanning or (number_in(part) is None) == kinds[i] for i, part in enumerate(parts))
        )

    first, *between, last = map(is_row, re.split(r"\r\n?|\n", separator.join(cells)))
    return any(between) or (first and last)


def _named_width(headers: RowCells) -> int:
    return next((index + 1 for index in reversed(range(len(headers))) if headers[index]), 0)


def _numbered_without_header(headers: RowCells, rows: Sequence[RowCells]) -> bool:
    """R writes row numbers in front, and no header cell for them."""
    return len(rows) > 1 and all(
        len(row) == len(headers) + 1 and row[0] == str(number) for number, row in enumerate(rows, 1)
    ) and not all(is_blank_row(row[-1:]) for row in rows)  # fmt: skip
