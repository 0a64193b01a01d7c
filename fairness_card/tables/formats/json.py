"""JSON Lines, and a JSON array of objects, with nested fields as columns.

Arrow parses a block of lines whose fields are flat and of known types, and Python any other.
"""

import json
import re
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain, count, islice, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from fairness_card.card.labels import fold
from fairness_card.findings import ProblemError
from fairness_card.findings.wording import clip, suggest
from fairness_card.tables import limits
from fairness_card.tables.arrays import as_text, from_texts, only_text, unwrapped
from fairness_card.tables.formats.json_stream import JsonError, JsonStream
from fairness_card.tables.formats.source import Hints, RawBatch, Source
from fairness_card.tables.formats.text import TextFile, too_long
from fairness_card.tables.problem_log import ProblemLog, ReadAgainError, table_error

JsonObject = dict[str, Any]

_ROWS_AT_ONCE = 200  # so few stay in the processor's cache
_MOST_FIELDS = 200  # for Arrow, which gives every row a place for every field
_SMALL_FILE = 2**12
_CONTAINERS = frozenset([dict, list])
_SHAPE_HINT = "write one object for each row, in an array or one to a line, as to_json(orient='records') does"
_RECORDS_HINT = "say where its rows are under `records`, which is new in format 1.1"


class _Decimal(str):
    """A number's digits as they were written, which can still be told from a string."""

    __slots__ = ()


class _Integer(str):
    __slots__ = ()


class _KeyTwiceError(Exception):
    pass


def _object(pairs: list[tuple[str, Any]]) -> JsonObject:
    row = dict(pairs)
    if len(row) < len(pairs):
        keys = sorted(key for key, _ in pairs)
        raise _KeyTwiceError(next(key for key, following in pairwise(keys) if key == following))
    return row


_DECODER = json.JSONDecoder(
    object_pairs_hook=_object,
    parse_float=_Decimal,
    parse_int=_Integer,
    parse_constant=lambda word: _Decimal(word.replace("NaN", "")),
)
_ARROW_TYPES = {
    frozenset(): pa.string(),
    frozenset([str]): pa.string(),
    frozenset([bool]): pa.bool_(),
    frozenset([_Integer]): pa.int64(),
    frozenset([_Decimal]): pa.float64(),
    frozenset([_Integer, _Decimal]): pa.float64(),
}


class JsonRows(Source):
    def __init__(self, text: TextFile, head: str, whole: bool, hints: Hints) -> None:
        self._text, self._hints, self.is_blank = text, hints, whole and not head.strip()
        self._known: dict[str, None] = {}
        self._types: dict[str, set[type]] | None = {}  # of each field; None once Arrow cannot read them
        self._is_nested_table = False  # whether the last row that Python parsed holds rows of its own
        self._lists = {header.rpartition(".")[0] for header in hints.headers if "." in header}
        self._lists |= {name[: dot.start()] for name in self._lists for dot in re.finditer(r"\.", name)}
        self._is_surveyed = whole  # the first batch of such a file has all of its rows
        if text.size < _SMALL_FILE:
            self._types = None  # Arrow would take longer to start than Python to finish
        with closing(self._batches([])) as batches:
            for _ in batches:
                if not self._is_surveyed and self.headers and hints.required <= set(map(fold, self.headers)):
                    break

    def find_all_headers(self) -> None:
        for _ in () if self._is_surveyed else self._batches([]):
            pass
        self._is_surveyed = True

    def batches(self, wanted: Sequence[str], log: ProblemLog) -> Iterator[RawBatch]:
        known = len(self.headers)
        with closing(self._batches(wanted)) as batches:
            for batch in batches:
                if not self._hints.headers.isdisjoint(map(fold, self.headers[known:])):
                    raise ReadAgainError
                yield batch
        self.warnings = self._text.warnings

    def _batches(self, wanted: Sequence[str]) -> Generator[RawBatch]:
        """A batch for each block of the file."""
        with closing(self._text.blocks()) as blocks:
            stream = JsonStream(blocks, _DECODER, limits.ROW_BYTES)
            if self._hints.records is not None or stream.peek() == "[":
                rows = (
                    _array_items(stream)
                    if self._hints.records is None
                    else _records(stream, self._hints.records)
                )
                for first in rows:
                    yield self._by_python(stream, chain([first], rows), wanted)
                return
            rows_read = 0
            while stream.peek():
                batch = self._by_arrow(stream, wanted) or self._by_python(stream, _lines(stream), wanted)
                rows_read += len(batch.positions)
                yield batch
        if rows_read == 1 and self._is_nested_table and not self._hints.is_met_by(self.headers):
            raise table_error(
                "table-not-data",
                "the file is one JSON object, not a list of rows",
                f"{_SHAPE_HINT}; or {_RECORDS_HINT}",
            )

    def _by_python(
        self, stream: JsonStream, rows: Iterator[tuple[JsonObject, int]], wanted: Sequence[str]
    ) -> RawBatch:
        columns: dict[str, list[Any]] = {header: [] for header in wanted}
        lines: list[int] = []
        block = stream.refills
        while stream.refills == block and (found := list(islice(_until_refill(stream, rows), _ROWS_AT_ONCE))):
            self._is_nested_table = _holds_a_table(found[-1][0])
            flat = self._learn(found)
            lines += [line for _, line in found]
            for header, cells in columns.items():
                is_output = fold(header) in self._hints.texts
                kinds, other = ((str,), _string) if is_output else ((str, _Integer, _Decimal), _text)
                cells += [cell if type(cell := row.get(header)) in kinds else other(cell) for row in flat]
        return RawBatch({header: from_texts(columns[header]) for header in wanted}, np.array(lines, np.int64))

    def _by_arrow(self, stream: JsonStream, wanted: Sequence[str]) -> RawBatch | None:
        """All that the stream holds; or None, with nothing consumed, where any line needs a closer look."""
        if self._types is None:
            return None
        text = stream.held()
        data = text.encode()
        try:
            if not self._types:
                sample = JsonStream(iter([data[: data.find(b"\n", 2**15) + 1] or data]), _DECODER, len(data))
                sample.peek()
                self._learn(list(_lines(sample)))
            batch = _parse_lines(data, self._types, wanted, self._hints) if self._types else None
        except (ProblemError, pa.ArrowException, UnicodeError):
            return None  # Python finds the row that is at fault, if there is one
        if not batch:
            return None
        batch = replace(batch, positions=batch.positions + stream.line)
        stream.skip(len(text))
        return batch

    def _learn(self, found: Sequence[tuple[JsonObject, int]]) -> list[JsonObject]:
        """Notes the fields that are new and the types of their values, and returns the rows flattened."""
        if self._types is not None:
            for key, kind in {
                pair: None for row, _ in found for pair in zip(row, map(type, row.values()), strict=True)
            }:
                self._types.setdefault(key, set()).update({kind} - {type(None)})
            if (
                len(self._types) > _MOST_FIELDS
                or not {*map(frozenset, self._types.values())} <= _ARROW_TYPES.keys()
            ):
                self._types = None
        rows = [self._flat(row, line) for row, line in found]
        if set().union(*rows).difference(self._known):
            for key in dict.fromkeys(key for row in rows for key in row):
                if len(self._known) < limits.COLUMNS or fold(key) in self._hints.headers:
                    self._known[key] = None
            self.headers = tuple(self._known)
        return rows

    def _flat(self, row: JsonObject, line: int, prefix: str = "", depth: int = 1) -> JsonObject:
        """Nested fields as `a.b`. A list's items are `a.0` and so on, where the card asks for one."""
        if not prefix and _CONTAINERS.isdisjoint(map(type, row.values())):
            return row
        if depth > limits.NESTING:
            raise _too_deep(line)
        flat: JsonObject = {}
        for key, value in row.items():
            name = prefix + key
            if type(value) is list:
                inner = self._items(value, line, name, depth)
            else:
                inner = (
                    self._flat(value, line, name + ".", depth + 1) if type(value) is dict else {name: value}
                )
            if not flat.keys().isdisjoint(inner):
                message = f"this row has a field {clip(name)} both nested and with a dot in its name"
                raise table_error("table-header-twice", message, "rename or delete one", line)
            flat.update(inner)
        return flat

    def _items(self, items: list[Any], line: int, name: str, depth: int) -> JsonObject:
        hints, whole = self._hints, {name: items}
        is_named = bool(self._lists) and fold(name) in self._lists
        if not is_named and (hints.unpivots is None or hints.unpivots(name)):
            return whole
        each = self._flat({str(index): item for index, item in enumerate(items)}, line, name + ".", depth + 1)
        if not is_named and hints.unpivots:
            return whole | {header: item for header, item in each.items() if hints.unpivots(header)}
        return each if hints.is_first_format or fold(name) not in hints.headers else whole | each


def _parse_lines(
    data: bytes, types: Mapping[str, set[type]], wanted: Sequence[str], hints: Hints
) -> RawBatch | None:
    """The wanted columns as text, with lines counted from 0; None unless each line is one row."""
    codes = np.frombuffer(data.rstrip(), np.uint8)
    starts = np.append(0, np.flatnonzero(codes == ord("\n")) + 1)
    if (codes[starts] != ord("{")).any() or (codes.take(starts + 1, mode="clip") != ord('"')).any():
        return None
    schema = pa.schema([(key, _ARROW_TYPES[frozenset(kinds)]) for key, kinds in types.items()])
    options = pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error")
    table = pyarrow.json.read_json(pa.py_buffer(data), parse_options=options)
    decimals = [key for key in types if _Decimal in types[key]]
    if table.num_rows != len(starts) or any(
        pc.is_inf(table[key]).combine_chunks().true_count for key in decimals
    ):
        return None
    columns = {}
    as_written = [header for header in wanted if header in decimals and fold(header) not in hints.texts]
    lines = pc.split_pattern(from_texts([codes.tobytes().decode()]), "\n").flatten() if as_written else None
    for header in wanted:
        column = table[header].combine_chunks()
        if header in as_written:
            # A double has lost the digits that were written. Inside a string, a quote has a backslash.
            key = re.sub(r"[ -/:-@\[-^`{-~]", r"\\\g<0>", json.dumps(header, ensure_ascii=False))
            (digits,) = pc.extract_regex(
                lines, rf"[{{,]\s*{key}\s*:\s*(?P<digits>-?[0-9][-+.0-9eE]*)"
            ).flatten()
            if digits.null_count != column.null_count:
                return None
            column = digits
        column.validate(full=True)
        columns[header] = only_text(column) if fold(header) in hints.texts else as_text(column)
    return RawBatch(columns, np.arange(len(starts)))


def _until_refill(
    stream: JsonStream, rows: Iterator[tuple[JsonObject, int]]
) -> Iterator[tuple[JsonObject, int]]:
    block = stream.refills
    for row in rows:
        yield row
        if stream.refills != block:
            return


def _lines(stream: JsonStream) -> Iterator[tuple[JsonObject, int]]:
    """Each row with its line, to the end of the block that the stream holds."""
    block = stream.refills
    while stream.peek() and stream.refills == block:
        line = stream.line
        if row := _row(stream, line):
            yield row, line


def _array_items(stream: JsonStream) -> Iterator[tuple[JsonObject, int]]:
    for _ in _members(stream):
        line = stream.line
        if row := _row(stream, line):
            yield row, line
    if stream.peek():
        raise _broken("more text follows the end of the array", stream.line)


def _members(stream: JsonStream) -> Iterator[str]:
    """Each key of the object, or index of the array, that starts here. The caller reads the value."""
    kind, end = ("object", "}") if stream.peek() == "{" else ("array", "]")
    keys: set[str] = set()
    stream.skip()
    for index in count():
        if (sign := stream.peek()) in ("", end):
            break
        yield _key(stream, keys) if kind == "object" else str(index)
        if (sign := stream.peek()) == ",":
            stream.skip()
        elif sign not in ("", end):
            raise _broken("a comma is missing before this row", stream.line)
    if not sign:
        raise _broken(f"the {kind} is never closed", stream.line)
    stream.skip()


def _key(stream: JsonStream, taken: set[str]) -> str:
    line = stream.line
    if type(key := _value(stream, line)) is not str or stream.peek() != ":":
        raise _broken("a key in quotes and a colon belong here", line)
    if key in taken:
        raise table_error(
            "table-key-repeated", f"the key {clip(key)} stands here a second time", "delete one", line
        )
    taken.add(key)
    stream.skip()
    stream.peek()
    return key


def _records(stream: JsonStream, path: str) -> Iterator[tuple[JsonObject, int]]:
    """The rows that `records` names, in each of the file's values."""
    while stream.peek():
        if path == "file":
            yield _record(stream, {})
        else:
            yield from _records_at(stream, path.strip("."), 1)


def _records_at(stream: JsonStream, path: str, depth: int) -> Iterator[tuple[JsonObject, int]]:
    line, start, passed = stream.line, stream.peek(), []
    if depth > limits.NESTING:
        raise _too_deep(line)
    if start not in ("[", "{") and depth == 1:
        raise table_error(
            "table-unreadable", "this is no JSON array or object", "remove any text around the JSON", line
        )
    if start not in ("[", "{"):
        raise table_error(
            "table-unreadable", "`records` leads to one value here", "name an array or an object", line
        )
    is_found = not path
    for key in _members(stream):
        if not path:
            yield _record(stream, {"_key": key} if start == "{" else {})
        elif not is_found and f"{path}.".startswith(f"{key}."):
            is_found = True
            yield from _records_at(stream, path[len(key) + 1 :], depth + 1)
        else:
            passed.append(key)
            _value(stream, stream.line)
    if not is_found:
        hint = suggest(path.partition(".")[0], passed, "keys")
        if start == "[":
            hint = f"this is a list; take its items for rows, and `unpivot` {clip(path)}.0 and so on"
        raise table_error("table-header-missing", f"`records` finds no {clip(path)} here", hint, line)


def _record(stream: JsonStream, key: JsonObject) -> tuple[JsonObject, int]:
    line = stream.line
    row = value if type(value := _value(stream, line)) is dict else {"_value": value}
    if key and "_key" in row:
        raise table_error("table-header-twice", "this row has a field _key of its own", "rename it", line)
    return key | row, line


def _row(stream: JsonStream, line: int) -> JsonObject:
    if type(row := _value(stream, line)) is not dict:
        raise table_error("table-unreadable", "this row is not a JSON object", _SHAPE_HINT, line)
    return row


def _value(stream: JsonStream, line: int) -> Any:
    try:
        return stream.value()
    except JsonError as error:
        if error.cause != "syntax":
            raise (too_long if error.cause == "size" else _too_deep)(line) from error
        reason = f"this row cannot be read at '{error.near}'" if error.near else "this row is cut short"
        raise _broken(reason, line) from error
    except _KeyTwiceError as error:
        message = f"this row has the key {clip(str(error))} twice"
        raise table_error("table-header-twice", message, "rename or delete one", line) from error


def _broken(reason: str, line: int) -> ProblemError:
    hint = "check its quotes, commas and brackets, and that the file was written to its end"
    return table_error("table-unreadable", f"the JSON is not valid: {reason}", hint, line)


def _too_deep(line: int) -> ProblemError:
    message = f"this row is nested deeper than the limit of {limits.NESTING} levels"
    return table_error("table-too-large", message, "flatten the row", line)


def _holds_a_table(row: JsonObject) -> bool:
    nested = [value for value in row.values() if type(value) in _CONTAINERS]
    return len(row) == len(nested) > 0 or any(
        type(v) is list and v and type(v[0]) in _CONTAINERS for v in nested
    )


def _text(cell: Any) -> str:
    cell = unwrapped(cell)
    return "" if cell is None else cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)


def _string(cell: Any) -> str:
    return cell if type(cell := unwrapped(cell)) is str else ""
