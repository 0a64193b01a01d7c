"""The quick way for numbers as programs write them: `-12.50`, `3.1e-07`."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fairness_card.tables.arrays import (
    Encoded,
    Flags,
    as_text,
    encode,
    first_rows,
    flags,
    from_numpy,
    integers,
    raw_bytes,
)
from fairness_card.tables.cells import Integers
from fairness_card.tables.floats import shortest_decimals

_DIGITS = 18  # what an int64 always holds
_LONGEST = 60
_FEW = 20  # not worth compiling a pattern for
_POWERS = 10 ** np.arange(_DIGITS + 1)
_MINUS, _POINT, _ZERO = b"-.0"
_SCIENTIFIC = r"^(?P<digits>-?[0-9]+\.[0-9]+)[eE]-(?P<exponent>[0-2]?[0-9]{1,2})$"


def with_plain_numbers(column: Encoded) -> Encoded:
    """The column with all read that the quick way can read, and no repeats among the rest."""
    digits, places, done = read_plain(column.values)
    codes = column.codes
    if len(rest := np.flatnonzero(~done)) > _FEW:
        others = encode(column.values.take(from_numpy(rest)))
        same = np.arange(len(done))
        same[rest] = rest[first_rows(others.codes, len(others.values))[others.codes]]
        codes, done = same[codes], done | (same != np.arange(len(done)))
    return Encoded(column.values, codes, (digits, places, done))


def read_plain(values: pa.Array) -> tuple[Integers, Integers, Flags]:
    """Digits, places, and which of the texts or doubles were read. The others are left at 0."""
    if values.type != pa.float64():
        return _read_texts(values)
    doubles = np.frombuffer(values.buffers()[1], np.float64, len(values), values.offset * 8)
    digits, places, done = shortest_decimals(doubles)
    if values.null_count:
        done &= flags(values.is_valid())
    if len(rest := np.flatnonzero(~done)):
        digits[rest], places[rest], done[rest] = _read_texts(as_text(values.take(from_numpy(rest))))
    return digits, places, done


def _read_texts(texts: pa.Array) -> tuple[Integers, Integers, Flags]:
    digits, places, done = _read_positional(texts)
    if len(rest := np.flatnonzero(~done)) > _FEW:
        found = pc.extract_regex(texts.take(from_numpy(rest)), _SCIENTIFIC)
        rest = rest[flags(found.is_valid())]
        mantissas, exponents = found.drop_null().flatten()
        digits[rest], places[rest], done[rest] = _read_positional(mantissas)
        places[rest] += integers(exponents) * done[rest]
    return digits, places, done


def _first_points(texts: pa.Array, data: NDArray[np.uint8], starts: Integers, lengths: Integers) -> Integers:
    """Where each text has its point, or -1. Most scores have it second, and need no search."""
    point = np.ones(len(texts), np.int64)
    others = np.flatnonzero((data.take(starts + 1, mode="clip") != _POINT) | (lengths < 2))
    searched = texts if len(others) == len(texts) else texts.take(from_numpy(others))
    point[others] = integers(pc.find_substring(searched, "."))
    return point


def _read_positional(texts: pa.Array) -> tuple[Integers, Integers, Flags]:
    """With a 0 in place of its sign and its point, a number is an integer that Arrow reads exactly."""
    data, offsets = raw_bytes(texts)
    data = np.append(data, np.uint8(0))
    starts, lengths = offsets[:-1], np.diff(offsets)
    point = _first_points(texts, data, starts, lengths)
    has_point, negative = point >= 0, (data[starts] == _MINUS) & (lengths > 0)
    data[starts[negative]] = data[(starts + point)[has_point]] = _ZERO
    buffers = [None, pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(data)]
    zeroed = pc.ascii_ltrim(pa.Array.from_buffers(pa.string(), len(texts), buffers), "0")
    significant = integers(pc.binary_length(zeroed))
    nonzero = flags(pc.ascii_is_decimal(zeroed)) & (significant <= _DIGITS)
    places = (lengths - point - 1) * has_point
    done = (nonzero | (significant == 0)) & (lengths > negative) & (lengths <= _LONGEST)
    done &= ~has_point | ((point > negative) & (places > 0))
    nonzero &= done
    digits = np.zeros(len(texts), np.int64)
    digits[nonzero] = integers(zeroed if nonzero.all() else zeroed.take(from_numpy(np.flatnonzero(nonzero))))
    # Take out the 0 that stood for the point.
    above_one = np.flatnonzero(has_point & nonzero & (significant > places))
    unit = _POWERS[places[above_one]]
    digits[above_one] -= digits[above_one] // (10 * unit) * 9 * unit
    return np.negative(digits, out=digits, where=negative), places * done, done
