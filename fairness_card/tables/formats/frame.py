"""A data frame in place of a file. A finding gives the row's number, from 1."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fairness_card.card.labels import fold
from fairness_card.findings import CannotRunError
from fairness_card.tables.arrays import from_texts, unwrapped
from fairness_card.tables.formats.header_row import level_names
from fairness_card.tables.formats.source import Hints, RawBatch, Source
from fairness_card.tables.problem_log import ProblemLog

_BATCH_ROWS = 2**16


def open_frame(frame: object, hints: Hints) -> Source:
    """Arrow refuses a column of mixed types and drops an index's names, so pandas has a reader of its own."""
    if isinstance(frame, pd.DataFrame):
        return _PandasFrame(frame, hints)
    if not hasattr(frame, "__arrow_c_stream__"):
        kinds = "a pandas or Polars DataFrame, or another frame that Arrow can read"
        raise CannotRunError(f"a table must be {kinds}, not a {type(frame).__name__}")
    try:
        return ArrowFrame(pa.RecordBatchReader.from_stream(frame).read_all())
    except pa.ArrowException as error:
        raise CannotRunError(f"Arrow cannot read this {type(frame).__name__} as a table: {error}") from error


class ArrowFrame(Source):
    def __init__(self, table: pa.Table) -> None:
        while any(pa.types.is_struct(kind) for kind in table.schema.types):
            table = table.flatten()
        self._table, self.headers = table, tuple(name.strip() for name in table.column_names)

    def batches(self, wanted: Sequence[str], log: ProblemLog) -> Iterator[RawBatch]:
        for start in range(0, len(self._table), _BATCH_ROWS):
            rows = self._table.slice(start, _BATCH_ROWS)
            columns = {header: _plain(rows.column(self.headers.index(header))) for header in wanted}
            yield RawBatch(columns, np.arange(start, start + len(rows)) + 1)


def _plain(column: pa.ChunkedArray) -> pa.Array:
    """Polars keeps its texts as views, which few of Arrow's functions take."""
    if pa.types.is_dictionary(column.type):
        parts = [_plain(pa.chunked_array([part.dictionary])).take(part.indices) for part in column.chunks]
        return pa.concat_arrays(parts)
    return (column.cast(pa.string()) if column.type == pa.string_view() else column).combine_chunks()


class _PandasFrame(Source):
    def __init__(self, frame: pd.DataFrame, hints: Hints) -> None:
        # What `groupby` leaves in the index is a column like any other.
        indexed = [name for name in frame.index.names if name is not None and name not in frame.columns]
        self._frame = frame.reset_index(level=indexed) if indexed else frame
        self.headers = level_names(list(map(_levels, self._frame.columns)), hints)
        self._texts = {header for header in self.headers if fold(header) in hints.texts}

    def batches(self, wanted: Sequence[str], log: ProblemLog) -> Iterator[RawBatch]:
        for start in range(0, len(self._frame), _BATCH_ROWS):
            rows = self._frame.iloc[start : start + _BATCH_ROWS]
            columns = {h: _array(rows.iloc[:, self.headers.index(h)], h in self._texts) for h in wanted}
            yield RawBatch(columns, np.arange(start, start + len(rows)) + 1)


def _levels(name: object) -> tuple[str, ...]:
    return tuple(str(level).strip() for level in (name if isinstance(name, tuple) else [name]))


def _array(column: "pd.Series[Any]", is_text: bool) -> pa.Array:
    if is_text:
        return from_texts([cell if isinstance(cell, str) else "" for cell in map(unwrapped, column.tolist())])
    if column.dtype == object or not isinstance(column.dtype, np.dtype | pd.StringDtype):
        cells = zip(column.tolist(), column.isna().tolist(), strict=True)  # they may be of mixed types
        return from_texts(["" if missing else _text(cell) for cell, missing in cells])
    array = pa.array(column.astype(str) if column.dtype.kind == "c" else column, from_pandas=True)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _text(cell: object) -> str:
    return str(cell).lower() if isinstance(cell, bool | np.bool_) else str(cell)
