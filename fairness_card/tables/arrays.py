"""Moves columns between Arrow and NumPy by their buffers, since Arrow's own conversions import pandas."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fairness_card.tables.cells import Flags, Floats, Integers

_GLANCE = 500

_Item = TypeVar("_Item")
_Done = TypeVar("_Done")

_WORKERS = min(3, os.cpu_count() or 1)


def from_texts(texts: Sequence[str]) -> pa.Array:
    whole = "".join(texts)
    data = whole.encode("utf-8", "replace")  # JSON can hold half a surrogate pair
    sizes = map(len, texts) if whole.isascii() else (len(text.encode("utf-8", "replace")) for text in texts)
    offsets = np.zeros(len(texts) + 1, np.int32)
    np.cumsum(np.fromiter(sizes, np.int32, len(texts)), out=offsets[1:])
    return pa.Array.from_buffers(pa.string(), len(texts), [None, pa.py_buffer(offsets), pa.py_buffer(data)])


def from_numpy(values: NDArray[Any]) -> pa.Array:
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def from_flags(rows: Flags) -> pa.Array:
    return from_numpy(rows.view(np.uint8)).cast(pa.bool_())


def integers(array: pa.Array) -> Integers:
    if not len(array):
        return np.zeros(0, np.int64)
    wide = array.cast(pa.int64())
    return np.frombuffer(wide.buffers()[1], np.int64, len(wide), wide.offset * 8)


def floats(array: pa.Array) -> Floats:
    """A column of numbers as doubles, with NaN for null."""
    if not len(array):
        return np.zeros(0)
    wide = array.cast(pa.float64(), safe=False)
    values = np.frombuffer(wide.buffers()[1], np.float64, len(wide), wide.offset * 8)
    return np.where(flags(wide.is_null()), np.nan, values) if wide.null_count else values


def flags(array: pa.Array) -> Flags:
    if not len(array):
        return np.zeros(0, np.bool_)
    bits = np.unpackbits(np.frombuffer(array.buffers()[1], np.uint8), bitorder="little")
    return bits[array.offset : array.offset + len(array)].view(np.bool_)


def raw_bytes(texts: pa.Array) -> tuple[NDArray[np.uint8], Integers]:
    """The texts' bytes end to end, and where each starts, with the end of the last."""
    if not len(texts):
        return np.zeros(0, np.uint8), np.zeros(1, np.int64)
    _, bounds, data = texts.buffers()
    offsets = np.frombuffer(bounds, np.int32, len(texts) + 1, texts.offset * 4).astype(np.int64)
    return np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]], offsets - offsets[0]


EMPTY = from_texts([""])[0]


def as_text(array: pa.Array) -> pa.Array:
    """Any column as it would stand in a CSV file: a float as its shortest form, and null as empty."""
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if array.type == pa.string() and not array.null_count:
        return array
    if array.type == pa.float16():  # Arrow would write the digits of the 32-bit float that equals it
        return from_texts([str(np.float16(x)) if x is not None and x == x else "" for x in array.to_pylist()])
    try:
        text = array.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, or bytes that are not text
        return from_texts([_cell_text(cell) for cell in array.to_pylist()])
    if pa.types.is_timestamp(array.type):
        text = pc.replace_substring_regex(text, r" 00:00:00(\.0+)?$|\.0+$", "")
    if pa.types.is_floating(array.type) and (not_numbers := pc.is_nan(array)).true_count:
        text = pc.if_else(not_numbers, EMPTY, text)
    return text.fill_null(EMPTY) if text.null_count else text


def only_text(array: pa.Array) -> pa.Array:
    """A column as text, in which any value of another type is empty."""
    kind = array.type.value_type if pa.types.is_dictionary(array.type) else array.type
    if kind in (pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.large_binary()):
        return as_text(array)
    return from_texts([cell if isinstance(cell, str) else "" for cell in map(unwrapped, array.to_pylist())])


def unwrapped(cell: Any) -> Any:
    """A list of one value stands for that value."""
    while isinstance(cell, list) and len(cell) == 1:
        cell = cell[0]
    return cell


def _cell_text(cell: object) -> str:
    return "" if (cell := unwrapped(cell)) is None else str(cell)


@dataclass(frozen=True)
class Encoded:
    """A batch of one column as its distinct texts, so that each is looked at once."""

    values: pa.Array
    codes: Integers  # per row, an index into `values`
    plain: tuple[Integers, Integers, Flags] | None = None  # from `read_plain`, if that ran ahead

    def text(self, row: int) -> str:
        return str(self.values[int(self.codes[row])].as_py())


def encode(array: pa.Array, *, continuous: bool = False) -> Encoded:
    """Dictionary-encodes a column, unless it may be `continuous` and few of its first values repeat."""
    if pa.types.is_dictionary(array.type) and (array.null_count or len(array.dictionary) > len(array)):
        array = array.dictionary_decode()
    if not pa.types.is_dictionary(array.type):
        plain = pa.types.is_integer(array.type) or array.type in (pa.float64(), pa.float32(), pa.bool_())
        array = array if plain else as_text(array)
        if continuous and is_varied(array):
            return Encoded(as_text(array), np.arange(len(array)))
        array = pc.dictionary_encode(array, null_encoding="encode")
    return Encoded(as_text(array.dictionary), integers(array.indices))


def is_varied(array: pa.Array) -> bool:
    """Whether a column is long, and few of its first values repeat."""
    return len(array) > _GLANCE and len(pc.unique(array.slice(0, _GLANCE))) > _GLANCE * 0.8


def group(columns: Sequence[Integers], rows: int) -> tuple[Integers, Integers]:
    """Number the distinct rows in order of appearance: each row's number, and each number's first row."""
    key, span = np.zeros(rows, np.int64), 1
    if not rows:
        return key, key
    for column in columns:
        width = int(column.max()) + 1
        if column.min() < 0 or width > 2**31:
            column, width = _renumber(column)
        if span * width >= 2**62:
            key, span = _renumber(key)
        key, span = key * width + column if span > 1 else column, span * width
    if span > rows:
        numbers, count = _renumber(key)
        return numbers, first_rows(numbers, count)
    first = np.sort(first_rows(key, span))
    first = first[first < rows]
    numbers = np.zeros(span, np.int64)
    numbers[key[first]] = np.arange(len(first))
    return numbers.take(key), first


def first_rows(codes: Integers, count: int) -> Integers:
    first = np.full(count, len(codes), np.int64)
    np.minimum.at(first, codes, np.arange(len(codes)))
    return first


def _renumber(values: Integers) -> tuple[Integers, int]:
    encoded = pc.dictionary_encode(from_numpy(values))
    return integers(encoded.indices), len(encoded.dictionary)


def map_ahead(work: Callable[[_Item], _Done], items: Iterator[_Item]) -> Generator[_Done]:
    """Like `map`, with `work` done on other threads. The items are still made on this one."""
    coming: deque[Future[_Done]] = deque()
    try:
        with ThreadPoolExecutor(_WORKERS) as workers:
            for item in items:
                coming.append(workers.submit(work, item))
                if len(coming) > _WORKERS:
                    yield coming.popleft().result()
            while coming:
                yield coming.popleft().result()
    finally:
        if isinstance(items, Generator):
            items.close()


def constant(text: str, rows: int) -> pa.Array:
    return pa.DictionaryArray.from_arrays(from_numpy(np.zeros(rows, np.int32)), from_texts([text]))


def stacked(arrays: Sequence[pa.Array]) -> pa.Array:
    """Several columns end to end: as they are if they hold numbers of one type, and else as text."""
    is_alike = len({array.type for array in arrays}) == 1 and pa.types.is_primitive(arrays[0].type)
    return pa.concat_arrays(list(arrays) if is_alike else [from_texts([]), *map(as_text, arrays)])
