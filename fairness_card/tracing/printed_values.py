"""A printed number beside a candidate's value, in floats for speed. `derive` has the last word."""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from fairness_card.card.stated import AS_PRINTED
from fairness_card.quantities.matching import tolerance
from fairness_card.tracing.candidates import Candidate


class PrintedValue:
    """A printed number, and the values that would match it on each scale."""

    def __init__(self, text: str) -> None:
        stated = AS_PRINTED.number(text)
        assert stated is not None
        self.shift, self.digits = stated.shift, len(re.sub(r"^[^1-9]*|\D", "", text))
        self._ranges: dict[tuple[str, bool], tuple[float, float]] = {}
        for is_rate in (False, True):
            for scale in ("plain", "percent", "hundredths"):
                shift = 2 if scale == "percent" and not stated.suffix else 0
                value = stated.value / 10**shift
                room = tolerance(value, stated.decimals + shift, is_rate and scale != "hundredths")
                factor = 100 if scale == "hundredths" else 1
                self._ranges[scale, is_rate] = as_float(value * factor), as_float(room * factor)
        self.number, self.unit = self._ranges["plain", False][0], 2 * self._ranges["plain", False][1]

    def on(self, scale: str) -> float:
        return self._ranges[scale, False][0]

    def agrees(self, value: "Floats | None", scale: str, is_rate: bool) -> bool:
        """A range far wider than the last digit would agree with too much, so only its middle counts."""
        if value is None:
            return False
        number, room = self._ranges[scale, is_rate]
        low, high = (
            (value.low, value.high) if value.high - value.low <= 4 * room else (value.exact, value.exact)
        )
        return low - room * 1.000001 <= number <= high + room * 1.000001


def as_float(number: Fraction) -> float:
    is_huge = number.numerator.bit_length() - number.denominator.bit_length() > 1000
    return (1e300 if number > 0 else -1e300) if is_huge else number.numerator / number.denominator


class Floats(NamedTuple):
    exact: float
    low: float
    high: float


def scales_for(printed: Sequence[PrintedValue], candidate: Candidate) -> tuple[str, ...]:
    """Bare numbers may be percentages, and the data may be in percent already."""
    has_sign = any(shown.shift for shown in printed)
    if candidate.base.is_count:
        return () if has_sign else ("plain",)
    if has_sign and all(shown.shift for shown in printed):
        return ("plain",) if candidate.is_rate else ("plain", "hundredths")
    return ("plain", "percent")
