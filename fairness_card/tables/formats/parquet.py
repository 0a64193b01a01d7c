"""Parquet. Its rows have no lines, so a finding gives the row's number."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from fairness_card.tables import limits
from fairness_card.tables.arrays import from_numpy, integers
from fairness_card.tables.formats.header_row import level_names
from fairness_card.tables.formats.source import Hints, RawBatch, Source
from fairness_card.tables.formats.text import too_compressed, too_long
from fairness_card.tables.problem_log import ProblemLog, table_error

_BATCH_ROWS = 2**16
_SHORT_TEXT = 256
_REPEATED_TEXT_RATIO = 16  # a long prompt on every row is stored once, so it may unpack further


class Parquet(Source):
    def __init__(self, path: Path, hints: Hints) -> None:
        self._path, self._advance = path, hints.advance
        with _refusing_damage(), pq.ParquetFile(path) as file:
            self._metadata = file.metadata
            fields = list(_leaves(list(file.schema_arrow), 1))
            stored = [file.schema.column(index) for index in range(len(file.schema))]
            pandas = file.schema_arrow.pandas_metadata or {}
            levels = [_levels(field.name, pandas) for field in fields]
            self._stored = dict(
                zip(names := level_names(levels, hints), (f.name for f in fields), strict=True)
            )
            self._ranges = {name: steps for name, steps in _range_indexes(pandas) if name not in names}
            self.headers = (*self._ranges, *names)
            self._texts = [column.path for column in stored if column.physical_type == "BYTE_ARRAY"]

    def batches(self, wanted: Sequence[str], log: ProblemLog) -> Iterator[RawBatch]:
        stored = {header: self._stored[header] for header in wanted if header in self._stored}
        for batch in self._batches(list(stored.values())):
            columns = {header: batch.columns[name] for header, name in stored.items()}
            for header, (start, step) in self._ranges.items():
                columns[header] = from_numpy(start + step * (batch.positions - 1))
            yield RawBatch(columns, batch.positions)

    def _batches(self, wanted: Sequence[str]) -> Iterator[RawBatch]:
        size, rows, text_bytes = self._path.stat().st_size, 0, 0
        allowed = limits.unpacked(size)
        as_dictionary = [path for path in self._texts if path in wanted]
        with (
            _refusing_damage(),
            pq.ParquetFile(
                self._path, read_dictionary=as_dictionary, buffer_size=2**20, pre_buffer=False
            ) as file,
        ):
            if self._metadata.num_rows > limits.parquet_rows(size) or self._unpacks_past(allowed, wanted):
                raise too_compressed()
            for batch in file.iter_batches(_BATCH_ROWS, columns=list(wanted), use_threads=False):
                batch.validate(full=True)
                columns = dict(_flat(batch.schema.names, batch.columns))
                longest, total = _text_bytes([columns[header] for header in wanted])
                text_bytes += total
                if text_bytes > _REPEATED_TEXT_RATIO * allowed or rows > limits.parquet_rows(size):
                    raise too_compressed()
                if longest > limits.ROW_BYTES:
                    raise too_long(rows + 1)
                step = limits.ROW_BYTES // longest if total > limits.ROW_BYTES else _BATCH_ROWS
                for start in range(0, len(batch), step):
                    positions = np.arange(rows + start, rows + min(start + step, len(batch))) + 1
                    yield RawBatch(
                        {header: columns[header].slice(start, step) for header in wanted}, positions
                    )
                rows += len(batch)
                self._advance(size * rows // max(rows, self._metadata.num_rows, 1))

    def _unpacks_past(self, allowed: int, wanted: Sequence[str]) -> bool:
        schema = self._metadata.schema
        prefixes = tuple(f"{header}." for header in wanted)
        read = [index for index in range(len(schema)) if f"{schema.column(index).path}.".startswith(prefixes)]
        groups = [*map(self._metadata.row_group, range(self._metadata.num_row_groups))]
        # Arrow aborts the process on some damage to a column's metadata, so that is read only if it must be.
        whole = sum(group.total_byte_size + group.num_rows * len(read) // 2 for group in groups)
        if whole <= allowed and not any(schema.column(index).max_repetition_level for index in read):
            return False
        chunks = (group.column(index) for group in groups for index in read)
        return sum(max(chunk.total_uncompressed_size, chunk.num_values // 2) for chunk in chunks) > allowed


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (
        pa.ArrowException,
        OSError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        OverflowError,
    ) as error:
        message = "the Parquet file is damaged, cut short or encrypted"
        raise table_error("table-unreadable", message, "download or write it again") from error


def _levels(name: str, pandas: Mapping[str, Any]) -> Sequence[str]:
    """pandas stores a column of several levels under a name like `('refusal', 'mean')`."""
    is_tuple = len(pandas.get("column_indexes", ())) > 1 and name.startswith("(")
    return re.findall(r"'([^']*)'", name) or [name] if is_tuple else [name]


def _range_indexes(pandas: Mapping[str, Any]) -> Iterator[tuple[str, tuple[np.int64, np.int64]]]:
    """pandas stores an index of evenly spaced whole numbers as its start and step, and not as a column."""
    for index in pandas.get("index_columns", ()):
        if isinstance(index, dict) and index["kind"] == "range" and index["name"] is not None:
            yield str(index["name"]), (np.int64(index["start"]), np.int64(index["step"]))


def _leaves(fields: Sequence[pa.Field], depth: int) -> Iterator[pa.Field]:
    for field in fields:
        if pa.types.is_struct(field.type) and depth < limits.NESTING:
            yield from _leaves(field.flatten(), depth + 1)
        else:
            yield field


def _flat(names: Sequence[str], columns: Sequence[pa.Array]) -> Iterator[tuple[str, pa.Array]]:
    for name, column in zip(names, columns, strict=True):
        if pa.types.is_struct(column.type):
            yield from _flat([f"{name}.{field.name}" for field in column.type], column.flatten())
        else:
            yield name, column


def _text_bytes(columns: Sequence[pa.Array]) -> tuple[int, int]:
    """The longest of the long texts that are stored once, and their size once each row has its own."""
    longest = total = 0
    for column in columns:
        if pa.types.is_dictionary(column.type) and column.dictionary.nbytes > _SHORT_TEXT:
            lengths = integers(pc.binary_length(column.dictionary.cast(pa.large_binary())))
            if lengths.max(initial=0) > _SHORT_TEXT:
                longest = max(longest, int(lengths.max()))
                total += int(lengths[integers(column.indices.drop_null())].sum())
    return longest, total
