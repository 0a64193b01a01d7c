"""When a stated number, or a bound, agrees with a derived value."""

import operator
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from math import floor, inf
from typing import Literal

from fairness_card.card.model import (
    without_extensions,
)
from fairness_card.card.scalars import Stated, parse_stated
from fairness_card.measures.value import Value

LEAST_DECIMALS = 2  # of a rate, and of a zero
RELATIVE_FLOOR = Fraction(1, 10**12)  # binary floats lose the digits past this
_COMPARISONS = {"above": operator.gt, "at_least": operator.ge, "below": operator.lt, "at_most": operator.le}
BOUND_KEYS = tuple(_COMPARISONS)


def tolerance(number: Fraction, decimals: int, is_rate: bool) -> Fraction:
    if is_rate or number == 0:
        decimals = max(decimals, LEAST_DECIMALS)
    return max(Fraction(10) ** -decimals / 2, abs(number) * RELATIVE_FLOOR)


def matches(stated: Stated, value: Value, is_rate: bool) -> bool:
    room = tolerance(stated.value, stated.decimals, is_rate)
    return value.low - room <= stated.value <= value.high + room


def is_coarse(stated: Stated, value: Value, is_rate: bool) -> bool:
    """Whether rounding took more than a tenth of the value. A rate and a zero have their two decimals."""
    off_by = max(value.low - stated.value, stated.value - value.high)
    return not is_rate and stated.value != 0 and off_by > abs(value.exact) / 10


def written_like(number: Fraction, model: Stated, is_rate: bool) -> str:
    """`number` with the digits and unit of `model`, and more digits only if it would not pass without."""
    shift = 2 if model.suffix else 0
    places, value = max(model.decimals - shift, 0), Value.of(number)
    while True:
        text = decimal_text(number * 10**shift, places) + model.suffix
        stated = parse_stated(text)
        if stated is None or (matches(stated, value, is_rate) and not is_coarse(stated, value, is_rate)):
            return text
        places += 1


def decimal_text(number: Fraction, places: int) -> str:
    """Rounded half away from zero, in exact arithmetic."""
    units = floor(abs(number) * 10**places + Fraction(1, 2))
    whole, fraction = divmod(units, 10**places)
    sign = "-" if number < 0 and units else ""
    return f"{sign}{whole}.{fraction:0{places}d}" if places else f"{sign}{whole}"


def brief(number: Fraction, beside: "Bounds | None" = None) -> str:
    """To about six significant digits, or as many as tell it from the limits that it stands `beside`."""
    limits = [limit.value for limit in beside.limits.values()] if beside else []
    small = [abs(number) / 1000, *(abs(number - limit) for limit in limits)]
    places = 6
    while places < 30 and any(0 < size * 10**places < 1 for size in small):
        places += 1
    return decimal_text(number, places).rstrip("0").removesuffix(".")


@dataclass(frozen=True)
class Bounds:
    limits: Mapping[str, Stated]

    def __str__(self) -> str:
        return " and ".join(f"{key} {limit.text}" for key, limit in self.limits.items())

    def hold_between(self, low: Fraction | float, high: Fraction | float) -> bool | None:
        """True if they hold for every value from `low` to `high`, False if for none, else None."""
        if self._hold(low) and self._hold(high):
            return True
        # Where they hold at all, they hold at an edge or between two edges.
        edges = sorted({low, high, *(lim.value for lim in self.limits.values() if low < lim.value < high)})
        between = [(a + b) / 2 for a, b in pairwise(edges) if b - a != inf]
        return None if any(map(self._hold, edges + between)) else False

    def hold_for(self, value: Value) -> bool | None:
        return self.hold_between(value.low, value.high)

    def _hold(self, number: Fraction | float) -> bool:
        return all(_COMPARISONS[key](number, limit.value) for key, limit in self.limits.items())


def parse_bounds(written: object) -> Bounds | None:
    if not isinstance(written, dict):
        return None
    given = without_extensions(written)
    limits = {key: limit for key in given if key in _COMPARISONS and (limit := parse_stated(given[key]))}
    return Bounds(limits) if limits and len(limits) == len(given) else None


Verdict = Literal["flagged", "not-flagged"]


def verdict_of(flagged: bool | None) -> Verdict | None:
    return None if flagged is None else "flagged" if flagged else "not-flagged"
