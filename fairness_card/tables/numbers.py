"""Exact decimal numbers in bulk."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairness_card.tables.arrays import Flags
from fairness_card.tables.cells import BigIntegers, Integers

LIMB_DIGITS = 9
LIMB = 10**LIMB_DIGITS
_SHIFTS = 10 ** np.arange(LIMB_DIGITS)


@dataclass(frozen=True)
class Numbers:
    """Each is `digits / 10**places`, as written: `0.230` is 230 at 3 places. One that is missing is 0."""

    digits: NDArray[Any]  # int64, or Python's integers where one needs more than 18 digits
    places: Integers  # never negative
    missing: Flags

    @classmethod
    def joined(cls, parts: Sequence["Numbers"]) -> "Numbers":
        none = np.zeros(0, np.int64)
        return cls(
            np.concatenate([none, *(part.digits for part in parts)]),
            np.concatenate([none, *(part.places for part in parts)]),
            np.concatenate([none > 0, *(part.missing for part in parts)]),
        )

    def take(self, indices: Integers) -> "Numbers":
        return Numbers(self.digits[indices], self.places[indices], self.missing[indices])

    def text(self, index: int) -> str:
        digits = Decimal(f"{self.digits[index]}e-{self.places[index]}")
        return "empty" if self.missing[index] else f"{digits:f}"

    def scaled(self, places: int | Integers) -> BigIntegers:
        """As integers at `places`, which is at least each number's own."""
        return np.asarray(self.digits.astype(object) * powers_of_ten(places - self.places))

    def whole_parts(self) -> tuple[Integers | BigIntegers, Flags]:
        """Each number rounded down, and whether it was whole."""
        if not self.places.any():
            return self.digits, np.ones(len(self.places), np.bool_)
        small = self.digits.dtype != object and self.places.max() <= 18
        unit = 10**self.places if small else powers_of_ten(self.places)
        return self.digits // unit, self.digits % unit == 0

    def limbs(self) -> dict[int, Integers]:
        """Parts small enough to be summed as int64: each number is the sum of `part[k] * LIMB**k`."""
        if self.digits.dtype != object and not self.places.any() and (abs(self.digits) < LIMB).all():
            return {0: self.digits}
        position = -self.places // LIMB_DIGITS
        shift = -self.places - position * LIMB_DIGITS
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
        width = int(self.places.max()) + 1
        if self.digits.dtype == object or count * width * 8 > len(self.digits):
            return {k: summed(part.take(indices), cells, count) for k, part in self.limbs().items()}
        # Digits with the same places add up as they are, in two halves, which leaves few to be shifted.
        digits, bins = self.digits.take(indices), cells * width + self.places.take(indices)
        upper = digits // LIMB
        halves = [summed(half, bins, count * width) for half in (upper, digits - upper * LIMB)]
        places = np.tile(np.arange(width), count)
        limbs: dict[int, Integers] = {}
        for step, half in zip((1, 0), halves, strict=True):
            for k, part in Numbers(half, places, np.zeros(len(half), np.bool_)).limbs().items():
                limbs[k + step] = limbs.get(k + step, 0) + part.reshape(count, width).sum(axis=1)
        return limbs


def summed(values: Integers, cells: Integers, count: int) -> Integers:
    sums = np.zeros(count, np.int64)
    np.add.at(sums, cells, values)
    return sums


def powers_of_ten(exponents: Integers) -> BigIntegers:
    table = np.array([10**exponent for exponent in range(int(exponents.max(initial=0)) + 1)], object)
    return table[exponents]
