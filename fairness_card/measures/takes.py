"""`take`: from one value for each group to one value."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from heapq import nlargest, nsmallest
from statistics import median
from typing import TypeVar

from fairness_card.measures.value import UndefinedError, Value, fraction_sum, square_root, total

_Key = TypeVar("_Key")
_ZERO = Fraction(0)


def _ranked(pick: Callable[[Iterable[Fraction]], Fraction], values: Sequence[Value]) -> Value:
    exact = pick(v.exact for v in values)
    if not any(v.has_slack for v in values):
        return Value.of(exact)
    return Value(exact, pick(v.low for v in values), pick(v.high for v in values))


_max = partial(_ranked, max)
_min = partial(_ranked, min)


def _gap(values: Sequence[Value]) -> Value:
    gap = _max(values) - _min(values)
    if len(values) == 1 or not gap.has_slack:
        return Value.of(gap.exact)
    # One group cannot be at the top of its slack and at the bottom of it at once.
    tops = nlargest(2, range(len(values)), key=lambda i: values[i].high)
    bottoms = nsmallest(2, range(len(values)), key=lambda i: values[i].low)
    widest = max(values[i].high - values[j].low for i in tops for j in bottoms if i != j)
    return Value(gap.exact, max(gap.low, _ZERO), widest)


def _ratio(values: Sequence[Value]) -> Value:
    lowest = _min(values)
    ratio = lowest.over(_max(values), "the highest value")
    return ratio if lowest.low < 0 or ratio.high <= 1 else Value(ratio.exact, ratio.low, Fraction(1))


def _mean(values: Sequence[Value]) -> Value:
    return total(values).over(Value.of(len(values)), "the number of groups")


def _sd(values: Sequence[Value]) -> Value:
    if len(values) < 2:
        raise UndefinedError("a standard deviation needs two groups")
    mean, degrees = _mean(values).exact, len(values) - 1
    sd = square_root(fraction_sum([(v.exact - mean) ** 2 for v in values]) / degrees)
    # By the triangle inequality, rounding moves it by no more than the length of the roundings.
    slack = square_root(fraction_sum([max(v.high - v.exact, v.exact - v.low) ** 2 for v in values]) / degrees)
    return Value(sd, max(sd - slack, _ZERO), sd + slack)


TAKES: dict[str, Callable[[Sequence[Value]], Value]] = {
    "max": _max,
    "min": _min,
    "gap": _gap,
    "ratio": _ratio,
    "mean": _mean,
    "median": partial(_ranked, median),
    "sd": _sd,
}
EXTREMES = ("max", "min", "gap", "ratio")  # the takes that rest on the highest or the lowest group
WORST = {"higher": "max", "lower": "min"}  # by a metric's `worse`, the take of the worst group
ON_THE_METRICS_SCALE = (None, "max", "min", "mean", "median")


def attaining(take: str, values: Mapping[_Key, Value]) -> list[_Key]:
    """The groups that have the `max` or `min`, or within rounding may have; those that do come first."""
    extreme = TAKES[take](list(values.values()))
    possible = [
        key
        for key, v in values.items()
        if (v.high >= extreme.low if take == "max" else v.low <= extreme.high)
    ]
    return sorted(possible, key=lambda key: values[key].exact != extreme.exact)
