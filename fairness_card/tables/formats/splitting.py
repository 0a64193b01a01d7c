"""Splitting well-formed delimited text into columns, in bulk."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from fairness_card.tables.arrays import from_numpy
from fairness_card.tables.formats.pieces import CR, LF, STEP, Piece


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
