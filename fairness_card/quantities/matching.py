"""When a stated number, or a bound, agrees with a derived value."""

import operator
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from math import inf
from typing import Literal

from fairness_card.card.model import (
    without_extensions,
)
from fairness_card.card.scalars import Stated, parse_stated
from fairness_card.measures.value import Value, decimal_text

NARROW = Fraction(1, 20)  # more than a difference of two gaps in rates with two decimals can span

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
    """Writes `number` with the digits and unit of `model`, and with more digits only if it needs them."""
    shift = 2 if model.suffix else 0
    decimals, value = max(model.decimals - shift, 0), Value.of(number)
    while True:
        text = decimal_text(number * 10**shift, decimals) + model.suffix
        stated = parse_stated(text)
        if stated is None or (matches(stated, value, is_rate) and not is_coarse(stated, value, is_rate)):
            return text
        decimals += 1


@dataclass(frozen=True)
class Bounds:
    limits: Mapping[str, Stated]

    def __str__(self) -> str:
        return " and ".join(f"{key} {limit.text}" for key, limit in self.limits.items())

    def __iter__(self) -> Iterator[Fraction]:
        return (limit.value for limit in self.limits.values())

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
