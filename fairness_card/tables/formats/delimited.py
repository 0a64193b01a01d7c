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

from fairness_card.tables import limits
from fairness_card.tables.arrays import flags, from_numpy, from_texts, map_ahead, raw_bytes
from fairness_card.tables.cells import Integers
from fairness_card.tables.formats.header_row import (
    ROWS_SURVEYED,
    Layout,
    holds_rows,
    is_blank,
    rows_above,
    split_header,
)
from fairness_card.tables.formats.source import Batch, Sought, Source, batch_of
from fairness_card.tables.formats.text import Text, too_long
from fairness_card.tables.problem_log import Fault, Faults, TableError

_SEPARATORS = ",\t;|"
_DECLARED_SEPARATOR = re.compile(r'\ufeff?"?sep=([,\t;|:^~])"?[,\t;| ]*(?:\r\n|\r|\n)', re.IGNORECASE)

_QUOTE, LF, CR = ord('"'), ord("\n"), ord("\r")
STEP = 2**19  # bytes to scan at a time, so that the work stays in the processor's cache

_LINE = re.compile(r"([^\r\n]*)(?:\r?\r?\n|\r|\Z)")
_LINE_END = re.compile(r"\r?\r?\n|\r")


@dataclass(frozen=True)
class Piece:
    data: memoryview
    line: int
    lines: int = 0
    well_quoted: bool = False  # every quote opens or closes a cell, so any CSV parser reads it alike
    quotes: Integers | None = None
    has_returns: bool = True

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

    def __init__(self, text: Text, head: str, whole: bool, sought: Sought) -> None:
        self._text = text
        declared = _DECLARED_SEPARATOR.match(head)
        skipped = declared.end() if declared else 0
        surveys = {
            separator: _survey(head[skipped:], separator, 2 if declared else 1, whole, sought)
            for separator in (declared[1] if declared else _SEPARATORS)
        }
        self.separator = max(surveys, key=lambda separator: _fitness(surveys[separator][0], sought))
        if not surveys[self.separator][0]:
            list(islice(records(head, self.separator, 1, final=whole), ROWS_SURVEYED))  # raises, if a quote
            raise TableError(
                "table-empty", "the file has no header row", "name the columns in its first line"
            )
        (header, *rows), self._above = surveys[self.separator]
        self._layout = Layout.of(header.cells, [row.cells for row in rows], header.line)
        self._start = len(head[: skipped + header.end].encode()), header.next_line
        self.headers, self.header_place = self._layout.headers, header.line

    def batches(self, wanted: Sequence[str], faults: Faults) -> Iterator[Batch]:
        indices = {header: self.headers.index(header) for header in wanted}
        pieces = cut(self._text, self.separator, *self._start)
        with closing(map_ahead(lambda piece: self._quickly(piece, indices) or piece, pieces)) as results:
            for result in results:
                yield result if isinstance(result, Batch) else self._slowly(result, indices, faults)
        self.warnings = self._text.warnings + self._above

    def _slowly(self, piece: Piece, wanted: Mapping[str, int], faults: Faults) -> Batch:
        found = records(str(piece.data, "utf-8"), self.separator, piece.line, final=True)
        rows = [row for row in found if self._layout.accepts(row.cells, row.line, faults)]
        for row in rows if piece.quotes is not None or not piece.well_quoted else ():
            if any("\n" in cell or "\r" in cell for cell in row.cells) and holds_rows(
                row.cells, self.separator
            ):
                message = (
                    f"a quoted cell runs from here over {row.next_line - row.line} lines that look like rows"
                )
                hint = "if they are rows, delete the stray quotes; if they are one text, use JSON Lines"
                faults.note(Fault("table-rows-in-cell", message, hint, row.line))
        return batch_of([row.cells for row in rows], [row.line for row in rows], wanted)

    def _quickly(self, piece: Piece, wanted: Mapping[str, int]) -> Batch | None:
        """None where any row needs a closer look."""
        if not piece.well_quoted or piece.may_quote_rows(self.separator, len(self.headers)):
            return None
        # The first column is split off only when needed: to clear rows that seem blank, or to find a total.
        read = sorted({*wanted.values(), *range(len(self.headers), self._layout.width)}) or [0]
        columns = self._split(piece, read)
        if columns and self._has_odd_rows(columns):
            columns = self._split(piece, sorted({0, *read}))
            if not columns or self._has_odd_rows(columns):
                return None
        if not columns or (lines := piece.lines_of_rows(len(columns[read[0]]))) is None:
            return None
        chosen = {header: columns[index] for header, index in wanted.items()}
        return Batch(chosen, lines, lambda: self._split(piece, [0])[0])

    def _split(self, piece: Piece, read: Sequence[int]) -> dict[int, pa.Array]:
        arrays = split(piece, self.separator, self._layout.width, read)
        return dict(zip(read, arrays, strict=True)) if arrays else {}

    def _has_odd_rows(self, columns: Mapping[int, pa.Array]) -> bool:
        """Whether a row may be blank or the header again, or has a value past the last header."""
        if any(pc.max(pc.binary_length(columns[i])).as_py() for i in columns if i >= len(self.headers)):
            return True
        odd = np.ones(len(columns[min(columns)]), np.bool_)
        for index, column in columns.items():
            if index < len(self.headers) and odd.any():
                # Its first byte is enough to clear nearly every row.
                data, offsets = raw_bytes(column)
                start = self.headers[index].encode()[:1] or b" "
                first = np.append(data, np.uint8(0))[offsets[:-1]]
                odd &= (np.diff(offsets) == 0) | (first <= ord(" ")) | (first > 127) | (first == ord(start))
                rows = np.flatnonzero(odd)
                trimmed = pc.utf8_trim_whitespace(pc.utf8_trim(column.take(from_numpy(rows)), "\ufeff"))
                odd[rows] = flags(pc.is_in(trimmed, from_texts(["", self.headers[index]])))
        return bool(odd.any())


class Record(NamedTuple):
    cells: list[str]
    line: int
    end: int  # where the next record starts in the text
    next_line: int


def _survey(
    head: str, separator: str, line: int, whole: bool, sought: Sought
) -> tuple[list[Record], tuple[Fault, ...]]:
    """The header and the first rows below it, were this the separator, and warnings about those above."""
    found: list[Record] = []
    with suppress(TableError):  # under the right separator, reading the rows reports it
        for record in islice(records(head, separator, line, final=whole), 20 * ROWS_SURVEYED):
            if not is_blank(record.cells):
                found.append(record)
            if len(found) == ROWS_SURVEYED:
                break
    if not found:
        return [], ()
    rows, lines = [record.cells for record in found], [record.line for record in found]
    header, last = split_header(rows, sought)
    return [found[last]._replace(cells=list(header)), *found[last + 1 :]], rows_above(rows, lines, last)


def _fitness(survey: Sequence[Record], sought: Sought) -> tuple[int, bool, int, int]:
    if not survey:
        return -1, False, 0, 0
    header = survey[0].cells
    alike = sum(0 <= len(record.cells) - len(header) <= 1 for record in survey)
    same = sum(len(record.cells) == len(header) for record in survey)
    return (
        sought.hits(header[: limits.COLUMNS]),
        len(header) > 1 and 2 * alike > len(survey),
        len(header),
        same,
    )


def cut(text: Text, separator: str, skip: int, line: int) -> Generator[Piece]:
    """The text after its first `skip` bytes, which start on `line`."""
    rest = b""
    with closing(text.blocks()) as blocks:
        for block in blocks:
            rest, skip = rest + block[skip:], max(0, skip - len(block))
            if len(rest) > limits.ROW_BYTES:
                raise too_long(line)
            if b"\n" in block or b"\r" in block:
                piece = _by_counting_quotes(rest, separator, line) or _by_parsing(rest, separator, line)
                rest, line = rest[len(piece.data) :], line + piece.lines
                yield piece
    yield Piece(memoryview(rest), line)


def _find(codes: NDArray[np.uint8], byte: int) -> Integers:
    steps = range(0, len(codes), STEP)
    return np.concatenate([np.flatnonzero(codes[start : start + STEP] == byte) + start for start in steps])


def _by_counting_quotes(data: bytes, separator: str, line: int) -> Piece | None:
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
    return Piece(memoryview(data)[:end], line, lines, True, quotes, b"\r" in data)


def _by_parsing(data: bytes, separator: str, line: int) -> Piece:
    text, end, next_line = data.decode(), 0, line
    for record in records(text, separator, line, final=False):
        end, next_line = record.end, record.next_line
    return Piece(memoryview(data)[: len(text[:end].encode())], line, next_line - line)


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


def split(piece: Piece, separator: str, width: int, read: Sequence[int]) -> list[pa.Array] | None:
    """The columns at `read`, or None unless every row has `width` cells. Empty lines are no rows."""
    columns = _split_unquoted(piece, ord(separator), width, read) if piece.quotes is None else None
    return columns or _split_with_arrow(piece, separator, width, read)


def _split_with_arrow(piece: Piece, separator: str, width: int, read: Sequence[int]) -> list[pa.Array] | None:
    names, every = list(map(str, read)), list(map(str, range(width)))
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(piece.data),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(piece.data) + 1, column_names=every),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, include_columns=names, column_types=dict.fromkeys(names, pa.string())
            ),
        )
    except pa.ArrowInvalid:
        return None
    return [column.chunk(0) for column in table.combine_chunks().columns] if table.num_rows else None


def _split_unquoted(piece: Piece, separator: int, width: int, read: Sequence[int]) -> list[pa.Array] | None:
    """Nearly twice as quick as Arrow's parser, which copies every cell, read or not."""
    if piece.lines * width > len(piece.data):
        return None
    codes = np.frombuffer(piece.data, np.uint8)
    marks, count, returns = np.empty(piece.lines * width + 1, np.int32), 1, 0
    marks[0] = -1
    for start in range(0, len(codes), STEP):
        part = codes[start : start + STEP]
        found = np.flatnonzero((part == separator) | (part == LF))
        if count + len(found) > len(marks):
            return None
        np.add(found, start, out=marks[count : count + len(found)], casting="unsafe")
        count += len(found)
        returns += int(np.count_nonzero(part == CR)) if piece.has_returns else 0
    if count < len(marks) or (codes.take(line_ends := marks[width::width]) != LF).any():
        return None
    has_return = codes.take(line_ends - 1) == CR if returns else np.zeros(1, np.bool_)
    if has_return.sum() != returns:
        return None
    spans = np.empty((piece.lines, 2), np.int32)
    columns = []
    for index in read:
        spans[:, 0] = marks[index:-1:width] + 1
        spans[:, 1] = (
            marks[index + 1 :: width] - has_return if index == width - 1 else marks[index + 1 :: width]
        )
        columns.append(_gather(piece, spans))
    return columns


def _gather(piece: Piece, spans: NDArray[np.int32]) -> pa.Array:
    """Seen as offsets, the spans make an array of cells and of the gaps between them."""
    if spans[0, 1] - spans[0, 0] == 1 and (spans[:, 1] - spans[:, 0] == 1).all():
        characters = np.frombuffer(piece.data, np.uint8).take(spans[:, 0])
        buffers = [None, pa.py_buffer(np.arange(len(spans) + 1, dtype=np.int32)), pa.py_buffer(characters)]
        return pa.Array.from_buffers(pa.string(), len(spans), buffers)
    buffers = [None, pa.py_buffer(spans), pa.py_buffer(piece.data)]
    cells_and_gaps = pa.Array.from_buffers(pa.string(), spans.size - 1, buffers)
    return cells_and_gaps.take(from_numpy(np.arange(0, spans.size, 2, dtype=np.int32)))
