"""How derived values are written and where they lie on a plot."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from fairness_card.derivation.matching import decimal_text
from fairness_card.rendering.blocks import Bar

_MOST_PLACES = 30
_STEPS = tuple(Fraction(tenths, 10) for tenths in (10, 12, 15, 20, 25, 30, 40, 50, 60, 80, 100))
_LEAST_RATE_AXIS = Fraction(1, 10)  # or one output in a thousand would fill it
Span = tuple[Fraction, Fraction]


@dataclass(frozen=True)
class Scale:
    low: Fraction
    high: Fraction
    places: int
    thresholds: tuple[Fraction, ...] = ()

    @staticmethod
    def of(
        values: Sequence[Fraction],
        thresholds: Iterable[Fraction] = (),
        intervals: Iterable[Span] = (),
        *,
        is_rate: bool = False,
    ) -> "Scale":
        """An axis from zero that holds them all."""
        limits = tuple(dict.fromkeys(thresholds))
        reach = [Fraction(0), *values, *limits, *(end for span in intervals for end in span)]
        reach += [_LEAST_RATE_AXIS] if is_rate else []
        low, high = -_round_up(-min(reach)), _round_up(max(reach))
        return Scale(low, high if high > low else Fraction(1), _places(values), limits)

    def text(self, value: Fraction) -> str:
        """With more digits where rounding would put it on zero or on a threshold, or past one."""
        places = self.places
        while places < _MOST_PLACES and any(
            _side(Fraction(decimal_text(value, places)), mark) != _side(value, mark)
            for mark in (Fraction(0), *self.thresholds)
        ):
            places += 1
        return decimal_text(value, places)

    def position(self, value: Fraction) -> float:
        return float((value - self.low) / (self.high - self.low))

    def bar(
        self,
        value: Fraction,
        *,
        thresholds: Iterable[Fraction] | None = None,
        interval: Span | None = None,
        stressed: bool = False,
    ) -> Bar:
        return Bar(
            self.position(Fraction(0)),
            self.position(value),
            tuple(map(self.position, self.thresholds if thresholds is None else thresholds)),
            interval and (self.position(interval[0]), self.position(interval[1])),
            stressed,
        )


def _side(value: Fraction, mark: Fraction) -> int:
    return (value > mark) - (value < mark)


def _places(values: Sequence[Fraction]) -> int:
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
