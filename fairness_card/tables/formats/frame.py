"""A pandas DataFrame in place of a file. A finding gives the row's number, from 1."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fairness_card.card.labels import fold
from fairness_card.findings import CannotRunError
from fairness_card.tables.arrays import from_texts, unwrapped
from fairness_card.tables.formats.header_row import level_names
from fairness_card.tables.formats.source import Batch, Sought, Source
from fairness_card.tables.problem_log import Faults

_BATCH_ROWS = 2**16


class Frame(Source):
    def __init__(self, frame: object, sought: Sought) -> None:
        if not isinstance(frame, pd.DataFrame):
            raise CannotRunError(f"a table must be a pandas DataFrame, not a {type(frame).__name__}")
        # What `groupby` leaves in the index is a column like any other.
        indexed = [name for name in frame.index.names if name is not None and name not in frame.columns]
        self._frame = frame.reset_index(level=indexed) if indexed else frame
        self.headers = level_names(list(map(_levels, self._frame.columns)), sought)
        self._texts = {header for header in self.headers if fold(header) in sought.texts}

    def batches(self, wanted: Sequence[str], faults: Faults) -> Iterator[Batch]:
        for start in range(0, len(self._frame), _BATCH_ROWS):
            rows = self._frame.iloc[start : start + _BATCH_ROWS]
            columns = {h: _array(rows.iloc[:, self.headers.index(h)], h in self._texts) for h in wanted}
            yield Batch(columns, np.arange(start, start + len(rows)) + 1)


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
