"""A pandas DataFrame in place of a file. A finding gives the row's number, from 1."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fairness_card.findings import CannotRunError
from fairness_card.tables.arrays import from_texts
from fairness_card.tables.faults import Faults
from fairness_card.tables.formats.source import Batch, Source

_BATCH_ROWS = 2**16


class Frame(Source):
    def __init__(self, frame: object) -> None:
        if not isinstance(frame, pd.DataFrame):
            raise CannotRunError(f"a table must be a pandas DataFrame, not a {type(frame).__name__}")
        # What `groupby` leaves in the index is a column like any other.
        indexed = [name for name in frame.index.names if name is not None and name not in frame.columns]
        self._frame = frame.reset_index(level=indexed) if indexed else frame
        self.headers = tuple(map(_header, self._frame.columns))

    def batches(self, wanted: Sequence[str], faults: Faults) -> Iterator[Batch]:
        for start in range(0, len(self._frame), _BATCH_ROWS):
            rows = self._frame.iloc[start : start + _BATCH_ROWS]
            columns = {header: _array(rows.iloc[:, self.headers.index(header)]) for header in wanted}
            yield Batch(columns, np.arange(start, start + len(rows)) + 1)


def _header(name: object) -> str:
    return ".".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name).strip()


def _array(column: "pd.Series[Any]") -> pa.Array:
    if column.dtype == object or not isinstance(column.dtype, np.dtype | pd.StringDtype):
        cells = zip(column.tolist(), column.isna().tolist(), strict=True)  # they may be of mixed types
        return from_texts(["" if missing else _text(cell) for cell, missing in cells])
    array = pa.array(column.astype(str) if column.dtype.kind == "c" else column, from_pandas=True)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _text(cell: object) -> str:
    return str(cell).lower() if isinstance(cell, bool | np.bool_) else str(cell)
