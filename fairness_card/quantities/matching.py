"""When a stated number, or a bound, agrees with a derived value."""

from fractions import Fraction
from typing import Literal, get_args

from fairness_card.card.stated import EXACT, Bounds, Stated
from fairness_card.measures.value import Value, decimal_text

NARROW = Fraction(1, 20)  # more than a difference of two gaps in rates with two decimals can span
LEAST_DECIMALS = 2  # of a rate, and of a zero
_TINY = Fraction(1, 10**6)  # below this, a number is written with an exponent


def tolerance(number: Fraction, decimals: int, is_rate: bool, precision: Fraction = EXACT) -> Fraction:
    if is_rate or number == 0:
        decimals = max(decimals, LEAST_DECIMALS)
    return max(Fraction(10) ** -decimals / 2, abs(number) * precision)


def matches(stated: Stated, value: Value, is_rate: bool) -> bool:
    room = tolerance(stated.value, stated.decimals, is_rate, stated.notation.precision)
    return value.low - room <= stated.value <= value.high + room


def is_coarse(stated: Stated, value: Value, is_rate: bool) -> bool:
    """Whether rounding took more than a tenth of the value. A rate and a zero have their two decimals."""
    off_by = max(value.low - stated.value, stated.value - value.high)
    return not is_rate and stated.value != 0 and off_by > abs(value.exact) / 10


def written_like(number: Fraction, model: Stated, is_rate: bool) -> str:
    """Writes `number` with the digits and unit of `model`, and with more digits only if it needs them."""
    shown, decimals, value = number * 10**model.shift, max(model.decimals - model.shift, 0), Value.of(number)
    if model.has_exponent and model.notation.as_printed and is_tiny(shown):
        return with_exponent(shown) + model.suffix
    while True:
        text = decimal_text(shown, decimals) + model.suffix
        stated = model.notation.number(text)
        if stated is None or (matches(stated, value, is_rate) and not is_coarse(stated, value, is_rate)):
            return text
        decimals += 1


def is_tiny(number: Fraction) -> bool:
    return 0 < abs(float(min(abs(number), Fraction(1)))) < _TINY


def with_exponent(number: Fraction) -> str:
    return f"{float(number):.2e}"


def hold_for(bounds: Bounds, value: Value) -> bool | None:
    return bounds.hold_between(value.low, value.high)


Verdict = Literal["flagged", "not-flagged"]
VERDICTS = get_args(Verdict)


def verdict_of(flagged: bool | None) -> Verdict | None:
    return None if flagged is None else "flagged" if flagged else "not-flagged"
