"""Exact decimal numbers in bulk, and the fast parser for those written plainly, as `-12.50` or `3.1e-07`."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fairness_card.tables.arrays import (
    Encoded,
    as_text,
    encode,
    first_rows,
    flags,
    floats,
    from_numpy,
    from_texts,
    integers,
    raw_bytes,
)
from fairness_card.tables.cells import BigIntegers, Flags, Floats, Integers

LIMB_DIGITS = 9
LIMB = 10**LIMB_DIGITS
_SHIFTS = 10 ** np.arange(LIMB_DIGITS)

_DIGITS = 18  # what an int64 always holds
_LONGEST = 60
_FEW = 20  # not worth compiling a pattern for
_SCALES = 10.0 ** np.arange(216)
_POWERS = 10 ** np.arange(_DIGITS + 1)
_MINUS, _POINT, _ZERO = b"-.0"
_SCIENTIFIC = r"^(?P<digits>-?[0-9]+\.[0-9]+)[eE]-(?P<exponent>[0-2]?[0-9]{1,2})$"


@dataclass(frozen=True)
class Numbers:
    """Numbers as written, each `digits / 10**decimals`: `0.230` is 230 at 3 decimals. A missing one is 0."""

    digits: NDArray[Any]  # int64, or Python's integers where one needs more than 18 digits
    decimals: Integers  # never negative
    missing: Flags

    @classmethod
    def joined(cls, parts: Sequence["Numbers"]) -> "Numbers":
        none = np.zeros(0, np.int64)
        return cls(
            np.concatenate([none, *(part.digits for part in parts)]),
            np.concatenate([none, *(part.decimals for part in parts)]),
            np.concatenate([none > 0, *(part.missing for part in parts)]),
        )

    def take(self, indices: Integers) -> "Numbers":
        return Numbers(self.digits[indices], self.decimals[indices], self.missing[indices])

    def text(self, index: int) -> str:
        digits = Decimal(f"{self.digits[index]}e-{self.decimals[index]}")
        return "empty" if self.missing[index] else f"{digits:f}"

    def floats(self) -> Floats:
        """The nearest double to each, and NaN for one that is missing."""
        # One division rounds rightly so long as both of its numbers are doubles themselves.
        long = np.flatnonzero((abs(self.digits) > 2**53) | (self.decimals > 22))
        result = self.digits.astype(np.float64) / 10.0 ** np.minimum(self.decimals, 22)
        if self.digits.dtype == object:
            result[long] = self.digits[long] / powers_of_ten(self.decimals[long])
        elif len(long):
            parts = (as_text(from_numpy(part[long])) for part in (self.digits, self.decimals))
            result[long] = floats(pc.binary_join_element_wise(*parts, from_texts(["e-"])[0]))
        return np.where(self.missing, np.nan, result)

    def scaled(self, decimals: int | Integers) -> BigIntegers:
        """As integers at `decimals`, which is at least each number's own."""
        return np.asarray(self.digits.astype(object) * powers_of_ten(decimals - self.decimals))

    def whole_parts(self) -> tuple[Integers | BigIntegers, Flags]:
        """Each number rounded down, and whether it was whole."""
        if not self.decimals.any():
            return self.digits, np.ones(len(self.decimals), np.bool_)
        small = self.digits.dtype != object and self.decimals.max() <= 18
        unit = 10**self.decimals if small else powers_of_ten(self.decimals)
        return self.digits // unit, self.digits % unit == 0

    def limbs(self) -> dict[int, Integers]:
        """Parts small enough to be summed as int64: each number is the sum of `part[k] * LIMB**k`."""
        if self.digits.dtype != object and not self.decimals.any() and (abs(self.digits) < LIMB).all():
            return {0: self.digits}
        position = -self.decimals // LIMB_DIGITS
        shift = -self.decimals - position * LIMB_DIGITS
        rest, negative, factor = abs(self.digits), self.digits < 0, _SHIFTS[shift]
        pieces, carry = [], np.zeros(len(rest), np.int64)
        while rest.any() or carry.any():
            higher = rest // LIMB
            value = (rest - higher * LIMB).astype(np.int64) * factor + carry
            rest, carry = higher, value // LIMB
            piece = value - carry * LIMB
            pieces.append(np.negative(piece, out=piece, where=negative) if negative.any() else piece)
        lowest, count = int(position.min()), len(position)
        parts = np.zeros((int(position.max()) - lowest + len(pieces), count), np.int64)
        targets = (position - lowest) * count + np.arange(count)
        for index, piece in enumerate(pieces):
            parts[index:].reshape(-1)[targets] = piece
        return {lowest + index: part for index, part in enumerate(parts) if part.any()}

    def summed_limbs(self, indices: Integers, cells: Integers, count: int) -> dict[int, Integers]:
        """The limbs of each cell's sum, where row i has the number `indices[i]` and is in `cells[i]`."""
        width = int(self.decimals.max()) + 1
        if self.digits.dtype == object or count * width * 8 > len(self.digits):
            return {k: summed(part.take(indices), cells, count) for k, part in self.limbs().items()}
        # Digits with the same decimals add up as they are, in two halves, which leaves few to be shifted.
        digits, bins = self.digits.take(indices), cells * width + self.decimals.take(indices)
        upper = digits // LIMB
        halves = [summed(half, bins, count * width) for half in (upper, digits - upper * LIMB)]
        decimals = np.tile(np.arange(width), count)
        limbs: dict[int, Integers] = {}
        for step, half in zip((1, 0), halves, strict=True):
            for k, part in Numbers(half, decimals, np.zeros(len(half), np.bool_)).limbs().items():
                limbs[k + step] = limbs.get(k + step, 0) + part.reshape(count, width).sum(axis=1)
        return limbs


def powers_of_ten(exponents: Integers) -> BigIntegers:
    table = np.array([10**exponent for exponent in range(int(exponents.max(initial=0)) + 1)], object)
    return table[exponents]


def with_plain_numbers(column: Encoded) -> Encoded:
    """The column with all read that the quick way can read, and no repeats among the rest."""
    digits, decimals, done = (read_plain if column.values.type == pa.string() else _read_doubles)(
        column.values
    )
    codes = column.codes
    if len(rest := np.flatnonzero(~done)) > _FEW:
        others = encode(column.values.take(from_numpy(rest)))
        same = np.arange(len(done))
        same[rest] = rest[first_rows(others.codes, len(others.values))[others.codes]]
        codes, done = same[codes], done | (same != np.arange(len(done)))
    return Encoded(column.values, codes, (digits, decimals, done))


def read_plain(texts: pa.Array) -> tuple[Integers, Integers, Flags]:
    """The digits and decimals of each text, and which texts were read. The others are left at 0."""
    digits, decimals, done = _read_positional(texts)
    if len(rest := np.flatnonzero(~done)) > _FEW:
        found = pc.extract_regex(texts.take(from_numpy(rest)), _SCIENTIFIC)
        rest = rest[flags(found.is_valid())]
        mantissas, exponents = found.drop_null().flatten()
        digits[rest], decimals[rest], done[rest] = _read_positional(mantissas)
        decimals[rest] += integers(exponents) * done[rest]
    return digits, decimals, done


def _read_doubles(doubles: pa.Array) -> tuple[Integers, Integers, Flags]:
    """Each to 15 digits. That is exact for a short decimal, and far quicker than by way of its text."""
    numbers = floats(doubles)
    done = (abs(numbers) < 1e15) & (abs(numbers) > 1e-200)
    decimals = (14 - np.floor(np.log10(np.where(done, abs(numbers), 1e14))).astype(np.int64)).clip(0)
    return (
        np.rint(np.where(done, numbers, 0) * _SCALES[decimals]).astype(np.int64),
        decimals,
        done | (numbers == 0),
    )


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
    decimals = (lengths - point - 1) * has_point
    done = (nonzero | (significant == 0)) & (lengths > negative) & (lengths <= _LONGEST)
    done &= ~has_point | ((point > negative) & (decimals > 0))
    nonzero &= done
    digits = np.zeros(len(texts), np.int64)
    digits[nonzero] = integers(zeroed if nonzero.all() else zeroed.take(from_numpy(np.flatnonzero(nonzero))))
    # Take out the 0 that stood for the point.
    above_one = np.flatnonzero(has_point & nonzero & (significant > decimals))
    unit = _POWERS[decimals[above_one]]
    digits[above_one] -= digits[above_one] // (10 * unit) * 9 * unit
    return np.negative(digits, out=digits, where=negative), decimals * done, done


def summed(values: NDArray[Any], groups: Integers, count: int) -> NDArray[Any]:
    sums = np.zeros(count, values.dtype)
    np.add.at(sums, groups, values)
    return sums
