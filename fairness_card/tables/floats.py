"""A double's shortest decimal form without writing it out, which would take most of the time on Parquet."""

import numpy as np
from numpy.typing import NDArray

from fairness_card.tables.arrays import Flags
from fairness_card.tables.cells import Integers

Doubles = NDArray[np.float64]

_POWERS = np.array([float(10**exponent) for exponent in range(23)])  # the exact ones
_IN_CACHE = 2**14  # so many at a time keep the work in the processor's cache, which halves it
_TOO_CLOSE = 1e-6
_EXPONENT_BITS = 0x7FF << 52


def shortest_decimals(values: Doubles) -> tuple[Integers, Integers, Flags]:
    """Digits and places as `repr` gives them, and where that is sure: not at a tie or an extreme size."""
    parts = np.array_split(values, len(values) // _IN_CACHE + 1)
    digits, places, sure = map(np.concatenate, zip(*map(_shortest, parts), strict=True))
    return digits, places, sure


def _shortest(values: Doubles) -> tuple[Integers, Integers, Flags]:
    size = abs(values)
    sure = (size > 1.1e-6) & (size < 1e14)
    size = np.where(sure, size, 1.0)
    places = 16 - np.floor(np.log10(size)).astype(np.int64)
    scale = _POWERS[places]
    # At 17 digits the value is exactly `digits + rest`, and all within `reach` of it is the same double.
    high, low = _exact_product(size, scale)
    whole = np.rint(low)
    digits, rest = high.astype(np.int64) + whole.astype(np.int64), low - whole
    power_of_two = (size.view(np.int64) & _EXPONENT_BITS).view(np.float64)
    reach = power_of_two * scale * 2.0**-53
    sure &= (abs(rest) != 0.5) & (size != power_of_two)  # below a power of two, the reach is half
    shortest = digits
    for step in (10, 100):  # no two multiples of 100 are within reach, so fewer digits are just its zeros
        nearest = (digits + (step // 2) - (rest < 0)) // step * step
        distance = abs(digits - nearest + rest)
        sure &= (abs(distance - reach) > _TOO_CLOSE) & (distance != step / 2)
        shortest = shortest + (nearest - shortest) * (distance < reach)
    shortest, places = _without_last_zeros(shortest, places)
    return np.where(values < 0, -shortest, shortest) * sure, places * sure, sure | (values == 0)


def _exact_product(one: Doubles, other: Doubles) -> tuple[Doubles, Doubles]:
    """Dekker's product: the rounded result, and what rounding lost."""
    (a, b), (c, d), product = _halves(one), _halves(other), one * other
    return product, a * c - product + a * d + b * c + b * d


def _halves(values: Doubles) -> tuple[Doubles, Doubles]:
    spread = values * (2.0**27 + 1)
    high = spread - (spread - values)
    return high, values - high


def _without_last_zeros(digits: Integers, places: Integers) -> tuple[Integers, Integers]:
    for zeros in (16, 8, 4, 2, 1):
        fewer = digits // 10**zeros
        rows = np.flatnonzero(fewer * 10**zeros == digits)
        rows = rows[places.take(rows) >= zeros]
        digits[rows], places[rows] = fewer.take(rows), places.take(rows) - zeros
    return digits, places
