"""How a card's data and derived values are written on a page, and where they lie on a plot."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from fairness_card.measures.value import brief, decimal_text
from fairness_card.rendering.blocks import Bar

_MOST_PLACES = 30
_STEPS = tuple(Fraction(tenths, 10) for tenths in (10, 12, 15, 20, 25, 30, 40, 50, 60, 80, 100))
_LEAST_RATE_AXIS = Fraction(1, 10)  # or one output in a thousand would fill it
Extent = tuple[Fraction, Fraction]


@dataclass(frozen=True)
class Scale:
    low: Fraction
    high: Fraction
    decimals: int
    thresholds: tuple[Fraction, ...] = ()

    @staticmethod
    def of(
        values: Sequence[Fraction],
        thresholds: Iterable[Fraction] = (),
        intervals: Iterable[Extent] = (),
        *,
        is_rate: bool = False,
    ) -> "Scale":
        """An axis from zero that holds them all."""
        limits = tuple(dict.fromkeys(thresholds))
        reach = [Fraction(0), *values, *limits, *(end for span in intervals for end in span)]
        reach += [_LEAST_RATE_AXIS] if is_rate else []
        low, high = -_round_up(-min(reach)), _round_up(max(reach))
        return Scale(low, high if high > low else Fraction(1), _decimals(values), limits)

    def text(self, value: Fraction) -> str:
        """Writes a value, with more digits where rounding would put it on zero or on a threshold, or past
        one.
        """
        decimals = self.decimals
        while decimals < _MOST_PLACES and any(
            _side(Fraction(decimal_text(value, decimals)), mark) != _side(value, mark)
            for mark in (Fraction(0), *self.thresholds)
        ):
            decimals += 1
        return decimal_text(value, decimals)

    def position(self, value: Fraction) -> float:
        return float((value - self.low) / (self.high - self.low))

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """Its ends and its middle, each with its position."""
        return [(self.position(x), brief(x)) for x in (self.low, (self.low + self.high) / 2, self.high)]

    def bar(
        self,
        value: Fraction,
        *,
        thresholds: Iterable[Fraction] | None = None,
        interval: Extent | None = None,
        stressed: bool = False,
    ) -> Bar:
        return Bar(
            self.position(Fraction(0)),
            self.position(value),
            tuple(map(self.position, self.thresholds if thresholds is None else thresholds)),
            interval and (self.position(interval[0]), self.position(interval[1])),
            stressed,
        )


def worse_words(worse: str | None) -> list[str]:
    return [f"{capital(worse)} is worse."] if worse in ("higher", "lower") else []


def as_written(value: float) -> Fraction:
    return Fraction(repr(value))  # 0.05 as it is written, not as the nearest binary float


def _side(value: Fraction, mark: Fraction) -> int:
    return (value > mark) - (value < mark)


def _decimals(values: Sequence[Fraction]) -> int:
    largest = max(map(abs, values), default=Fraction(0))
    if largest > 1 and all(value.denominator == 1 for value in values):
        return 0
    return 3 if largest < 10 else 2 if largest < 100 else 1


def _round_up(number: Fraction) -> Fraction:
    if number <= 0:
        return Fraction(0)
    unit = Fraction(1)
    while unit > number:
        unit /= 10
    while unit * 10 <= number:
        unit *= 10
    return next(step * unit for step in _STEPS if step * unit >= number)


def flat(value: Any) -> str:
    """Any data, on one line."""

    def inner(part: Any) -> str:
        return flat(part) if is_scalar(part) or not part else f"({flat(part)})"

    if isinstance(value, dict) and value:
        return ", ".join(f"{key}: {inner(part)}" for key, part in value.items())
    if isinstance(value, list) and value:
        return ", ".join(map(inner, value))
    return str(value) if value else "(empty)"


def is_scalar(value: Any) -> bool:
    return not isinstance(value, dict | list)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]
