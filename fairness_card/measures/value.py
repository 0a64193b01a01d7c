"""An exact number, with the room that rounding in a table leaves around it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import floor, isfinite, isnan, isqrt, sqrt

_ROOT_DIGITS = 10**40
_TINY = Fraction(1, 10**9)  # such as a p-value, which is written with an exponent
_SUM_UNIT = 10**500
RELEASE_MORE = "release counts, or more decimals"


class UndefinedError(Exception):
    """The quantity has no value, for the cause given. That is never the same as zero."""


class IllPosedError(UndefinedError):
    """The card or its table is at fault, so `undefined` is not the truth either."""

    def __init__(self, cause: str, hint: str) -> None:
        super().__init__(cause)
        self.hint = hint


class TooRoundedError(IllPosedError):
    """The table's rounding leaves open whether there is a value."""


@dataclass(frozen=True, slots=True)
class Value:
    exact: Fraction
    low: Fraction
    high: Fraction

    @staticmethod
    def of(number: Fraction | int) -> "Value":
        exact = number if type(number) is Fraction else Fraction(number)
        return Value(exact, exact, exact)

    @staticmethod
    def of_double(number: float, name: str) -> "Value":
        if not isfinite(number):
            raise UndefinedError(f"{name} is {'undefined' if isnan(number) else 'infinite'} here")
        return Value.of(Fraction(float(number)))

    @property
    def has_slack(self) -> bool:
        return self.low is not self.high and self.low != self.high

    def overlaps(self, other: "Value") -> bool:
        return self.low <= other.high and other.low <= self.high

    def __add__(self, other: "Value") -> "Value":
        if not (self.has_slack or other.has_slack):
            return Value.of(self.exact + other.exact)
        return Value(self.exact + other.exact, self.low + other.low, self.high + other.high)

    def __sub__(self, other: "Value") -> "Value":
        return Value(self.exact - other.exact, self.low - other.high, self.high - other.low)

    def __mul__(self, other: "Value") -> "Value":
        if not (self.has_slack or other.has_slack):
            return Value.of(self.exact * other.exact)
        corners = [a * b for a in (self.low, self.high) for b in (other.low, other.high)]
        return Value(self.exact * other.exact, min(corners), max(corners))

    def over(self, divisor: "Value", name: str) -> "Value":
        if divisor.exact and not (self.has_slack or divisor.has_slack):
            return Value.of(self.exact / divisor.exact)
        if divisor.exact == 0:
            raise UndefinedError(f"{name} is zero")
        if divisor.low <= 0 <= divisor.high:
            raise TooRoundedError(f"{name} is within rounding of zero", RELEASE_MORE)
        return self * Value(1 / divisor.exact, 1 / divisor.high, 1 / divisor.low)


def total(values: Iterable[Value]) -> Value:
    listed = list(values)
    exact = fraction_sum([value.exact for value in listed])
    if not any(value.has_slack for value in listed):
        return Value.of(exact)
    return Value(exact, fraction_sum([v.low for v in listed]), fraction_sum([v.high for v in listed]))


def fraction_sum(numbers: Sequence[Fraction]) -> Fraction:
    """The exact sum, unless its denominator would grow with every term: then the sum to 500 decimals."""
    exact = Fraction(0)
    for number in numbers:
        exact += number
        if exact.denominator > _SUM_UNIT**2:
            rounded = Fraction(sum(n.numerator * _SUM_UNIT // n.denominator for n in numbers), _SUM_UNIT)
            simple = rounded.limit_denominator(_ROOT_DIGITS)  # terms may cancel, and leave it on a threshold
            return simple if abs(simple - rounded) * _SUM_UNIT <= len(numbers) else rounded
    return exact


def square_root(number: Fraction) -> Fraction:
    """Exact where the root is rational, so that it can sit on a threshold; else to 40 digits."""
    scale = number.denominator * _ROOT_DIGITS
    return Fraction(isqrt(number.numerator * number.denominator * _ROOT_DIGITS**2), scale)


def decimal_text(number: Fraction, decimals: int) -> str:
    """Rounded half away from zero, in exact arithmetic."""
    units = floor(abs(number) * 10**decimals + Fraction(1, 2))
    whole, fraction = divmod(units, 10**decimals)
    sign = "-" if number < 0 and units else ""
    return f"{sign}{whole}.{fraction:0{decimals}d}" if decimals else f"{sign}{whole}"


def brief(number: Fraction, limits: Iterable[Fraction] = ()) -> str:
    """Writes a number to about six significant digits, or to as many as tell it from each of `limits`."""
    small = [abs(number) / 1000, *(abs(number - limit) for limit in limits)]
    decimals = 6
    if 0 < abs(number) < _TINY and float(number):
        return f"{float(number):.6g}"
    while decimals < 30 and any(0 < size * 10**decimals < 1 for size in small):
        decimals += 1
    return decimal_text(number, decimals).rstrip("0").removesuffix(".")


def monte_carlo_range(share: float, draws: Iterable[int]) -> tuple[float, float]:
    """How far apart simulations of these sizes can put one share: 3.5 standard errors, by Wilson's method."""
    return wilson_range(share, 3.5**2 * sum(1 / count for count in draws))


def wilson_range(share: float, spread: float) -> tuple[float, float]:
    """Wilson's limits of a share, where `spread` is z² over the sample size."""
    centre, half = share + spread / 2, sqrt(spread * (share * (1 - share) + spread / 4))
    return (
        (centre - half) / (1 + spread) if share > 0 else 0.0,
        (centre + half) / (1 + spread) if share < 1 else 1.0,
    )
