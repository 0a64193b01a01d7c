"""An xlsx workbook. A finding gives the row's number in its sheet."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils import column_index_from_string

from fairness_card.card.labels import Spellings
from fairness_card.findings import Problem, ProblemError
from fairness_card.findings.wording import clip, listing, suggest
from fairness_card.tables import limits
from fairness_card.tables.formats.header_row import (
    ROWS_SURVEYED,
    RowShape,
    is_blank_row,
    rows_above,
    split_header,
)
from fairness_card.tables.formats.source import Hints, RawBatch, Source, batch_of
from fairness_card.tables.formats.text import too_compressed
from fairness_card.tables.problem_log import ProblemLog, table_error

_BATCH_ROWS = 2000
_SHEET_ROWS = 2**20  # the format's own limit
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})"')

Numbered = tuple[int, list[str]]


class Workbook(Source):
    def __init__(self, path: Path, hints: Hints) -> None:
        self._path, self._advance = path, hints.advance
        self._above: dict[str, tuple[Problem, ...]] = {}  # by sheet
        with _opened(self._path) as book:
            names = [sheet.title for sheet in book.worksheets]
            surveys = {name: self._survey(book[name], hints) for name in _candidates(names, hints.sheet)}
        self._sheet = _choose({name: rows for name, rows in surveys.items() if rows}, hints)
        self._header_end, header = surveys[self._sheet][0]
        self.header_line = max(self._header_end, 1)
        # A sheet has no ragged rows: what stands beside the table is a note.
        self._shape = RowShape.of(header, [], self.header_line)
        self.headers, self.warnings = hints.numbered(self._shape.headers), self._above[self._sheet]

    def batches(self, wanted: Sequence[str], log: ProblemLog) -> Iterator[RawBatch]:
        indices = {header: self.headers.index(header) for header in wanted}
        width = len(self.headers)
        with _opened(self._path) as book, closing(_rows(book[self._sheet], self._path)) as numbered:
            fitted = (
                (line, (cells + [""] * width)[:width]) for line, cells in numbered if line > self._header_end
            )
            data = ((line, cells) for line, cells in fitted if self._shape.accepts(cells, line, log))
            while rows := self._quietly(data, _BATCH_ROWS):
                yield batch_of([cells for _, cells in rows], [line for line, _ in rows], indices)
        self._advance(self._path.stat().st_size)

    def _survey(self, sheet: Any, hints: Hints) -> list[Numbered]:
        with closing(_rows(sheet, self._path)) as numbered:
            rows = self._quietly(numbered, ROWS_SURVEYED)
        if not rows:
            return []
        width = max(len(cells) for _, cells in rows[:3])
        header, last = split_header([cells + [""] * (width - len(cells)) for _, cells in rows], hints)
        self._above[sheet.title] = rows_above([cells for _, cells in rows], [line for line, _ in rows], last)
        return [(rows[last][0] if hints.has_header else 0, list(header)), *rows[last + 1 :]]

    @staticmethod
    def _quietly(rows: Iterator[Numbered], count: int) -> list[Numbered]:
        with _refusing_damage():
            return list(islice(rows, count))


def sheets(path: Path) -> list[tuple[str, list[Numbered]]]:
    """Each sheet's name and its rows, with no header looked for."""
    with _opened(path) as book, _refusing_damage():
        return [(sheet.title, list(_rows(sheet, path))) for sheet in book.worksheets]


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    with path.open("rb") as file:
        with _refusing_damage():
            with zipfile.ZipFile(file) as archive:
                members = archive.infolist()
            if not any(member.filename.startswith("xl/") for member in members):
                message = "the file is a zip archive, but no xlsx workbook"
                raise table_error("table-not-data", message, "unpack it, or save the table as xlsx or CSV")
            unpacked = sum(member.file_size for member in members)
            if unpacked > limits.unpacked(path.stat().st_size):
                raise too_compressed()
            if unpacked > limits.WORKBOOK_BYTES:
                raise _too_large()
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        with closing(book):
            yield book


def _rows(sheet: Any, path: Path) -> Generator[Numbered]:
    """The rows that are not blank. A cell merged over several rows stands in each, as pandas means it."""
    merged = _merged_downwards(sheet)
    carried: dict[int, tuple[str, int]] = {}
    budget = limits.unpacked(path.stat().st_size) // 4
    sheet.reset_dimensions()  # some writers state them wrongly
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        budget -= len(values) + len(carried)
        if line > _SHEET_ROWS or budget < 0:
            raise _too_large()
        cells = ["" if value is None else _text(value) for value in values]
        if is_blank_row(cells):
            continue
        carried = {index: (text, last) for index, (text, last) in carried.items() if line <= last}
        carried |= {index: (cells[index], last) for index, last in merged.get(line, ()) if index < len(cells)}
        for index, (text, _) in carried.items():
            cells += [""] * (index + 1 - len(cells))
            cells[index] = text
        yield line, cells


def _merged_downwards(sheet: Any) -> dict[int, list[tuple[int, int]]]:
    """By first row: the column and the last row. openpyxl does not read them when it streams."""
    merged: dict[int, list[tuple[int, int]]] = {}
    with sheet._get_source() as source:
        tail = b""
        while block := source.read(2**20):
            for column, first, last in _MERGED.findall(tail + block):
                if int(last) > int(first):
                    merged.setdefault(int(first), []).append(
                        (column_index_from_string(column.decode()) - 1, int(last))
                    )
            tail = block[-60:]
    return merged


def _text(value: object) -> str:
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value).lower() if isinstance(value, bool) else str(value)


def _candidates(names: Sequence[str], asked: str | None) -> Sequence[str]:
    if asked is None:
        return names
    if found := Spellings(names).find(asked):
        return [found]
    raise table_error(
        "table-sheet", f"the workbook has no sheet {clip(asked)}", suggest(asked, names, "sheets"), None
    )


def _choose(surveys: dict[str, list[Numbered]], hints: Hints) -> str:
    if not surveys:
        raise table_error("table-empty", "the sheet is empty", "check that this is the right file and sheet")
    fitting = [name for name, rows in surveys.items() if hints.is_met_by(rows[0][1])]
    if len(surveys) == 1 or len(fitting) == 1:
        return next(iter(fitting or surveys))
    message = "the workbook has several sheets that could be the table"
    raise table_error("table-sheet", message, f"add sheet, with {listing(fitting or surveys, 'or')}", None)


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions that openpyxl drops
            yield
    except ProblemError:
        raise
    except Exception as error:  # openpyxl lets through whatever a damaged part causes
        message = "the workbook is damaged or cut short"
        raise table_error("table-unreadable", message, "save it again as xlsx, or as CSV") from error


def _too_large() -> ProblemError:
    return table_error(
        "table-too-large", "the workbook is too large to read", "save the table as CSV or Parquet"
    )
