"""CSV and its kin. Arrow parses each block that is well formed, and `records` any that is not."""

import re
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from fairness_card.findings import Problem, ProblemError
from fairness_card.tables import limits
from fairness_card.tables.arrays import flags, from_numpy, from_texts, map_ahead, raw_bytes
from fairness_card.tables.cells import Integers
from fairness_card.tables.formats.header_row import (
    ROWS_SURVEYED,
    RowShape,
    holds_rows,
    is_blank_row,
    rows_above,
    split_header,
)
from fairness_card.tables.formats.source import Hints, RawBatch, Source, batch_of
from fairness_card.tables.formats.text import TextFile, too_long
from fairness_card.tables.problem_log import ProblemLog, table_error, table_problem

_SEPARATORS = ",\t;|"
_SMALL_FILE = 2**14
_DECLARED_SEPARATOR = re.compile(r'\ufeff?"?sep=([,\t;|:^~])"?[,\t;| ]*(?:\r\n|\r|\n)', re.IGNORECASE)

_QUOTE, LF, CR = ord('"'), ord("\n"), ord("\r")
STEP = 2**19  # bytes to scan at a time, so that the work stays in the processor's cache

_LINE = re.compile(r"([^\r\n]*)(?:\r?\r?\n|\r|\Z)")
_LINE_END = re.compile(r"\r?\r?\n|\r")


@dataclass(frozen=True)
class Chunk:
    data: memoryview
    line: int
    lines: int = 0
    well_quoted: bool = False  # every quote opens or closes a cell, so any CSV parser reads it alike
    quotes: Integers | None = None

    def lines_of_rows(self, rows: int) -> Integers | None:
        """The line that each row starts on, empty lines left out; None if there are not `rows` of them."""
        if rows == self.lines:
            return np.arange(self.line, self.line + rows)
        codes = np.frombuffer(self.data, np.uint8)
        starts = np.concatenate([[0], _find(codes, LF)[:-1] + 1])
        is_row = (codes[starts] != LF) & (codes[starts] != CR)
        if self.quotes is not None:
            is_row &= np.searchsorted(self.quotes, starts) % 2 == 0
        return self.line + np.flatnonzero(is_row) if is_row.sum() == rows else None

    def may_quote_rows(self, separator: str, width: int) -> bool:
        """Whether a quoted cell has a line end, and a row's worth of separators with no space after them."""
        if self.quotes is None or width < 2:
            return False
        codes, opening, closing = np.frombuffer(self.data, np.uint8), self.quotes[:-1:2], self.quotes[1::2]

        def within(found: Integers) -> Integers:
            return np.searchsorted(found, closing) - np.searchsorted(found, opening)

        if not (spans_lines := within(_find(codes, LF)) > 0).any():
            return False
        separators = _find(codes, ord(separator))
        tight = separators[codes.take(separators + 1, mode="clip") != ord(" ")]
        return bool((spans_lines & (within(tight) >= width - 1)).any())


class Delimited(Source):
    keeps_digits = True

    def __init__(self, text: TextFile, head: str, whole: bool, hints: Hints) -> None:
        self._text = text
        # Among thousands of small files, starting Arrow and its threads would take most of the time.
        self._is_small = hints.is_one_of_many and whole and len(head) < _SMALL_FILE
        declared = _DECLARED_SEPARATOR.match(head)
        skipped = declared.end() if declared else 0
        # With no header to go by, a file of one sentence to a line would be split at its commas.
        is_tabbed = not hints.has_header and ".tsv" in text.path.suffixes
        surveys = {
            separator: _survey(head[skipped:], separator, 2 if declared else 1, whole, hints)
            for separator in (declared[1] if declared else "\t" if is_tabbed else _candidates(head))
        }
        self.separator = max(surveys, key=lambda separator: _fitness(surveys[separator][0], hints))
        if not surveys[self.separator][0]:
            list(islice(records(head, self.separator, 1, final=whole), ROWS_SURVEYED))  # raises, if a quote
            raise table_error(
                "table-empty", "the file has no header row", "name the columns in its first line"
            )
        (header, *rows), self._above = surveys[self.separator]
        self._shape = RowShape.of(header.cells, [row.cells for row in rows], header.line)
        self._start = len(head[: skipped + header.end].encode()), header.next_line
        self.headers, self.header_line = hints.numbered(self._shape.headers), header.line

    def batches(self, wanted: Sequence[str], log: ProblemLog) -> Iterator[RawBatch]:
        indices = {header: self.headers.index(header) for header in wanted}
        chunks = read_chunks(self._text, self.separator, *self._start)
        results = chunks if self._is_small else map_ahead(lambda c: self._quickly(c, indices) or c, chunks)
        with closing(results):
            for result in results:
                yield result if isinstance(result, RawBatch) else self._slowly(result, indices, log)
        self.warnings = self._text.warnings + self._above

    def _slowly(self, chunk: Chunk, wanted: Mapping[str, int], log: ProblemLog) -> RawBatch:
        found = records(str(chunk.data, "utf-8"), self.separator, chunk.line, final=True)
        rows = [row for row in found if self._shape.accepts(row.cells, row.line, log)]
        for row in rows if chunk.quotes is not None or not chunk.well_quoted else ():
            if any("\n" in cell or "\r" in cell for cell in row.cells) and holds_rows(
                row.cells, self.separator
            ):
                message = (
                    f"a quoted cell runs from here over {row.next_line - row.line} lines that look like rows"
                )
                hint = "if they are rows, delete the stray quotes; if they are one text, use JSON Lines"
                log.note(table_problem("table-rows-in-cell", message, hint, row.line))
        return batch_of([row.cells for row in rows], [row.line for row in rows], wanted)

    def _quickly(self, chunk: Chunk, wanted: Mapping[str, int]) -> RawBatch | None:
        """None where any row needs a closer look."""
        if not chunk.well_quoted or chunk.may_quote_rows(self.separator, len(self.headers)):
            return None
        # The first column is split off only when needed: to clear rows that seem blank, or to find a total.
        read = sorted({*wanted.values(), *range(len(self.headers), self._shape.width)}) or [0]
        columns = self._split(chunk, read)
        if columns and self._has_odd_rows(columns):
            columns = self._split(chunk, sorted({0, *read}))
            if not columns or self._has_odd_rows(columns):
                return None
        if not columns or (lines := chunk.lines_of_rows(len(columns[read[0]]))) is None:
            return None
        chosen = {header: columns[index] for header, index in wanted.items()}
        return RawBatch(chosen, lines, lambda: self._split(chunk, [0])[0])

    def _split(self, chunk: Chunk, read: Sequence[int]) -> dict[int, pa.Array]:
        arrays = split_with_arrow(chunk, self.separator, self._shape.width, read)
        return dict(zip(read, arrays, strict=True)) if arrays else {}

    def _has_odd_rows(self, columns: Mapping[int, pa.Array]) -> bool:
        """Whether a row may be blank or the header again, or has a value past the last header."""
        if any(pc.max(pc.binary_length(columns[i])).as_py() for i in columns if i >= len(self.headers)):
            return True
        odd = np.ones(len(columns[min(columns)]), np.bool_)
        named = [(self._shape.headers[i], column) for i, column in columns.items() if i < len(self.headers)]
        for header, column in named:  # the first bytes of its cells are enough to clear nearly every row
            if odd.any():
                data, offsets = raw_bytes(column)
                first, start = np.append(data, np.uint8(0))[offsets[:-1]], header.encode()[:1] or b" "
                odd &= (np.diff(offsets) == 0) | (first <= ord(" ")) | (first > 127) | (first == ord(start))
        for header, column in named if odd.any() else ():
            rows = np.flatnonzero(odd)
            trimmed = pc.utf8_trim_whitespace(pc.utf8_trim(column.take(from_numpy(rows)), "\ufeff"))
            odd[rows] = flags(pc.is_in(trimmed, from_texts(["", header])))
        return bool(odd.any())


def all_records(text: str) -> Iterator["CsvRow"]:
    """The rows of a whole text, with no header looked for."""
    declared = _DECLARED_SEPARATOR.match(text)
    rows, line = (text[declared.end() :], 2) if declared else (text, 1)
    separator = max(
        declared[1] if declared else _candidates(rows),
        key=lambda each: _fitness(_survey(rows, each, line, True, Hints())[0], Hints()),
    )
    return records(rows, separator, line, final=True)


class CsvRow(NamedTuple):
    cells: list[str]
    line: int
    end: int  # where the next record starts in the text
    next_line: int


def _candidates(head: str) -> list[str]:
    """The separators to try. Those that do not occur all give one column, so one stands for them all."""
    absent = [separator for separator in _SEPARATORS if separator not in head]
    return [separator for separator in _SEPARATORS if separator not in absent[1:]]


def _survey(
    head: str, separator: str, line: int, whole: bool, hints: Hints
) -> tuple[list[CsvRow], tuple[Problem, ...]]:
    """The header and the first rows below it, were this the separator, and warnings about those above."""
    found: list[CsvRow] = []
    with suppress(ProblemError):  # under the right separator, reading the rows reports it
        for record in islice(records(head, separator, line, final=whole), 20 * ROWS_SURVEYED):
            if not is_blank_row(record.cells):
                found.append(record)
            if len(found) == ROWS_SURVEYED:
                break
    if not found:
        return [], ()
    rows, lines = [record.cells for record in found], [record.line for record in found]
    header, last = split_header(rows, hints)
    place = found[last] if hints.has_header else CsvRow([], line, 0, line)
    return [place._replace(cells=list(header)), *found[last + 1 :]], rows_above(rows, lines, last)


def _fitness(survey: Sequence[CsvRow], hints: Hints) -> tuple[int, bool, int, int]:
    if not survey:
        return -1, False, 0, 0
    header = survey[0].cells
    alike = sum(0 <= len(record.cells) - len(header) <= 1 for record in survey)
    same = sum(len(record.cells) == len(header) for record in survey)
    return (
        hints.hits(header[: limits.COLUMNS]),
        len(header) > 1 and 2 * alike > len(survey),
        len(header),
        same,
    )


def read_chunks(text: TextFile, separator: str, skip: int, line: int) -> Generator[Chunk]:
    """The text after its first `skip` bytes, which start on `line`."""
    rest = b""
    with closing(text.blocks()) as blocks:
        for block in blocks:
            rest, skip = rest + block[skip:], max(0, skip - len(block))
            if len(rest) > limits.ROW_BYTES:
                raise too_long(line)
            if b"\n" in block or b"\r" in block:
                chunk = _by_counting_quotes(rest, separator, line) or _by_parsing(rest, separator, line)
                rest, line = rest[len(chunk.data) :], line + chunk.lines
                yield chunk
    yield Chunk(memoryview(rest), line)


def _find(codes: NDArray[np.uint8], byte: int) -> Integers:
    steps = range(0, len(codes), STEP)
    return np.concatenate([np.flatnonzero(codes[start : start + STEP] == byte) + start for start in steps])


def _by_counting_quotes(data: bytes, separator: str, line: int) -> Chunk | None:
    end, quotes = data.rfind(b"\n") + 1, None
    codes = np.frombuffer(data, np.uint8, end)
    if end and b'"' in data:
        quotes = _find(codes, _QUOTE)
        for beside in (codes.take(quotes[::2] - 1), codes.take(quotes[1::2] + 1)):
            if not ((beside == ord(separator)) | (beside == _QUOTE) | (beside == LF) | (beside == CR)).all():
                return None
        while (before := np.searchsorted(quotes, end)) % 2:  # this line end is inside a cell
            end = data.rfind(b"\n", 0, int(quotes[before - 1])) + 1
    if not end:
        return None
    lines = sum(int(np.count_nonzero(codes[at : min(at + STEP, end)] == LF)) for at in range(0, end, STEP))
    return Chunk(memoryview(data)[:end], line, lines, True, quotes)


def _by_parsing(data: bytes, separator: str, line: int) -> Chunk:
    text, end, next_line = data.decode(), 0, line
    for record in records(text, separator, line, final=False):
        end, next_line = record.end, record.next_line
    return Chunk(memoryview(data)[: len(text[:end].encode())], line, next_line - line)


def records(text: str, separator: str, line: int, *, final: bool) -> Iterator[CsvRow]:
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
        yield CsvRow(cells, line, end, line + lines)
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
            raise table_error(
                "table-quote", "a quote in this row is not closed where its cell ends", hint, line
            )
        if text[end : end + 1] != separator:
            line_end = _LINE_END.match(text, end)
            return cells, line_end.end() if line_end else end
        at = end + 1


def _end_of_cell(text: str, at: int, separator: str) -> int:
    found = re.compile(rf"[{re.escape(separator)}\r\n]").search(text, at)
    return found.start() if found else len(text)


def split_with_arrow(chunk: Chunk, separator: str, width: int, read: Sequence[int]) -> list[pa.Array] | None:
    """The columns at `read`, or None unless every row has `width` cells. Empty lines are no rows."""
    names, every = list(map(str, read)), list(map(str, range(width)))
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(chunk.data),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(chunk.data) + 1, column_names=every),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, include_columns=names, column_types=dict.fromkeys(names, pa.string())
            ),
        )
    except pa.ArrowInvalid:
        return None
    return [column.chunk(0) for column in table.combine_chunks().columns] if table.num_rows else None
