"""CSV and its kin. Arrow parses each block that is well formed, and `records` any that is not."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fairness_card.tables import limits
from fairness_card.tables.arrays import flags, from_texts
from fairness_card.tables.cells import Integers
from fairness_card.tables.faults import Faults, TableError
from fairness_card.tables.formats.layout import ROWS_SURVEYED, Layout, find_header, is_blank
from fairness_card.tables.formats.records import Record, records
from fairness_card.tables.formats.source import Batch, Sought, Source, batch_of
from fairness_card.tables.formats.text import Text, too_long

_SEPARATORS = ",\t;|"
_DECLARED_SEPARATOR = re.compile(r'\ufeff?"?sep=([,\t;|:^~])"?[,\t;| ]*(?:\r\n|\r|\n)', re.IGNORECASE)
_QUOTE, _LF, _CR = b'"\n\r'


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
        self._separator = max(surveys, key=lambda separator: _fitness(surveys[separator], sought))
        if not surveys[self._separator]:
            list(islice(records(head, self._separator, 1, final=whole), ROWS_SURVEYED))  # raises, if a quote
            raise TableError(
                "table-empty", "the file has no header row", "name the columns in its first line"
            )
        header, *rows = surveys[self._separator]
        self._layout = Layout.of(header.cells, [row.cells for row in rows], header.line)
        self._start = len(head[: skipped + header.end].encode()), header.next_line
        self.headers, self.header_place = self._layout.headers, header.line

    def batches(self, wanted: Sequence[str], faults: Faults) -> Iterator[Batch]:
        indices = {header: self.headers.index(header) for header in wanted}
        skip, line = self._start
        rest = b""
        with closing(self._text.blocks()) as blocks:
            for block in blocks:
                rest, skip = rest + block[skip:], max(0, skip - len(block))
                if len(rest) > limits.ROW_BYTES:
                    raise too_long(line)
                if b"\n" in block or b"\r" in block:
                    batch, used, line = self._quickly(rest, line, indices) or self._slowly(
                        rest, line, indices, faults, final=False
                    )
                    rest = rest[used:]
                    yield batch
        yield self._slowly(rest, line, indices, faults, final=True)[0]
        self.warnings = self._text.warnings

    def _slowly(
        self, data: bytes, line: int, wanted: Mapping[str, int], faults: Faults, *, final: bool
    ) -> tuple[Batch, int, int]:
        text = data.decode()
        rows, lines, end = [], [], 0
        for record in records(text, self._separator, line, final=final):
            end, line = record.end, record.next_line
            if self._layout.accepts(record.cells, record.line, faults):
                rows.append(record.cells)
                lines.append(record.line)
        return batch_of(rows, lines, wanted), len(text[:end].encode()), line

    def _quickly(self, data: bytes, line: int, wanted: Mapping[str, int]) -> tuple[Batch, int, int] | None:
        """The batch, the bytes used and the next line; None where any row needs a closer look."""
        split = _split(data, ord(self._separator))
        if split is None:
            return None
        used, offsets, lines = split
        width = self._layout.width
        read = sorted({0, *wanted.values(), *range(len(self.headers), width)})
        names = [str(index) for index in read]
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(data).slice(0, used),
                pyarrow.csv.ReadOptions(
                    use_threads=False, block_size=used + 1, column_names=list(map(str, range(width)))
                ),
                pyarrow.csv.ParseOptions(delimiter=self._separator, newlines_in_values=True),
                pyarrow.csv.ConvertOptions(
                    check_utf8=False, include_columns=names, column_types=dict.fromkeys(names, pa.string())
                ),
            )
        except pa.ArrowInvalid:
            return None
        if table.num_rows != len(offsets) or table.column(0).num_chunks != 1:
            return None
        columns = {index: table.column(str(index)).chunk(0) for index in read}
        if self._has_odd_rows(columns):
            return None
        chosen = {header: columns[index] for header, index in wanted.items()}
        return Batch(chosen, line + offsets, columns[0][-1].as_py()), used, line + lines

    def _has_odd_rows(self, columns: Mapping[int, pa.Array]) -> bool:
        """Whether a row may be blank or the header again, or has a value past the last header."""
        if any(pc.max(pc.binary_length(columns[i])).as_py() for i in columns if i >= len(self.headers)):
            return True
        odd = np.ones(len(columns[0]), np.bool_)
        for index, column in columns.items():
            if index < len(self.headers) and odd.any():
                suspects = from_texts(["", self.headers[index]])
                odd &= flags(pc.is_in(pc.utf8_trim(column, " \t\xa0\ufeff"), suspects))
        return bool(odd.any())


def _split(data: bytes, separator: int) -> tuple[int, Integers, int] | None:
    """The length of the whole rows in `data`, the line of each from 0, and their number of lines."""
    codes = np.frombuffer(data, np.uint8, data.rfind(b"\n") + 1)
    ends = np.flatnonzero(codes == _LF)
    lines = np.arange(len(ends))
    if b'"' in data and len(ends):
        quotes = np.flatnonzero(codes == _QUOTE)
        may_touch = np.zeros(256, np.bool_)
        may_touch[[separator, _QUOTE, _LF, _CR]] = True
        if not (may_touch[codes[quotes[::2] - 1]].all() and may_touch[codes[quotes[1::2] + 1]].all()):
            return None
        lines = np.flatnonzero(np.searchsorted(quotes, ends) % 2 == 0)
        ends = ends[lines]
    if not len(ends):
        return None
    starts = np.concatenate([[0], ends[:-1] + 1])
    filled = (codes[starts] != _LF) & (codes[starts] != _CR)
    return int(ends[-1]) + 1, np.concatenate([[0], lines[:-1] + 1])[filled], int(lines[-1]) + 1


def _survey(head: str, separator: str, line: int, whole: bool, sought: Sought) -> list[Record]:
    """The header and the first rows below it, were this the separator."""
    found: list[Record] = []
    with suppress(TableError):  # under the right separator, reading the rows reports it
        for record in islice(records(head, separator, line, final=whole), 20 * ROWS_SURVEYED):
            if not is_blank(record.cells):
                found.append(record)
            if len(found) == ROWS_SURVEYED:
                break
    return found[find_header([record.cells for record in found], sought) :] if found else []


def _fitness(survey: Sequence[Record], sought: Sought) -> tuple[int, bool, int]:
    if not survey:
        return -1, False, 0
    header = survey[0].cells
    alike = sum(0 <= len(record.cells) - len(header) <= 1 for record in survey)
    return sought.hits(header[: limits.COLUMNS]), len(header) > 1 and 2 * alike > len(survey), len(header)
