"""A value with its limits, and how those of several values combine."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import inf, isfinite

import numpy as np

from fairness_card.stats.confidence_limits import Limits, least_difference, least_ratio
from fairness_card.tables.cells import Floats


class NoIntervalError(Exception):
    """The tables allow no interval, for the cause given."""


class NoVariationError(NoIntervalError):
    """Every output has the same value."""


@dataclass(frozen=True)
class Estimate:
    value: float
    limits: Callable[[float, float], Limits]  # at a tail, and for a sample so many times as large
    method: str  # wilson, clopper-pearson, newcombe, bootstrap, combined, or fixed for what cannot vary
    cluster: tuple[str, ...] = ()
    units: int = 0  # the clusters behind it, or else the outputs; of the smallest group if there are several


def fixed(value: float) -> Estimate:
    return Estimate(value, lambda tail, scale: (value, value), "fixed")


def within(estimate: Estimate, ends: Limits) -> Estimate:
    """The estimate, with its limits cut off at the ends of a scale."""

    def limits(tail: float, scale: float) -> Limits:
        low, high = estimate.limits(tail, scale)
        return max(low, ends[0]), min(high, ends[1])

    return replace(estimate, limits=limits)


def highest(groups: Sequence[Estimate]) -> Estimate:
    """The estimate of the maximum. Its lower limit has a Bonferroni correction, which the upper needs not."""

    def limits(tail: float, scale: float) -> Limits:
        return (
            max(group.limits(tail / len(groups), scale)[0] for group in groups),
            max(group.limits(tail, scale)[1] for group in groups),
        )

    methods = {group.method for group in groups} - {"fixed"}
    value = max(group.value for group in groups)
    return _joined(groups, value, limits, methods.pop() if len(methods) == 1 else "combined")


def lowest(groups: Sequence[Estimate]) -> Estimate:
    return negated(highest([negated(group) for group in groups]))


def negated(estimate: Estimate) -> Estimate:
    def limits(tail: float, scale: float) -> Limits:
        low, high = estimate.limits(tail, scale)
        return -high, -low

    return replace(estimate, value=-estimate.value, limits=limits)


def gap(groups: Sequence[Estimate], are_shares: bool = False) -> Estimate:
    """The estimate of the largest gap, from Bonferroni limits for every ordered pair of groups.

    With `are_shares` the groups are shares of one whole, so that one rises as another falls.
    """
    if len(groups) == 1:
        return fixed(0.0)

    def limits(tail: float, scale: float) -> Limits:
        least, most = _extremes(_pairs(least_difference, groups, are_shares, tail, scale))
        return max(0.0, most), -least

    values = [group.value for group in groups]
    return _joined(groups, max(values) - min(values), limits, _pair_method(groups, are_shares))


def ratio(groups: Sequence[Estimate], are_shares: bool = False) -> Estimate:
    if len(groups) == 1:
        return fixed(1.0)
    _require_positive(groups)

    def limits(tail: float, scale: float) -> Limits:
        least, most = _extremes(_pairs(least_ratio, groups, are_shares, tail, scale))
        return least, 1 / max(1.0, most)

    values = [group.value for group in groups]
    return _joined(groups, min(values) / max(values), limits, "combined")


def difference(a: Estimate, b: Estimate, overlap: bool = False) -> Estimate:
    """The estimate of a − b. If they `overlap` in outputs, the limits assume the worst correlation."""

    def limits(tail: float, scale: float) -> Limits:
        (a_low, a_high), (b_low, b_high) = a.limits(tail, scale), b.limits(tail, scale)
        return (
            float(least_difference(a.value, a_low, b.value, b_high, overlap)),
            -float(least_difference(b.value, b_low, a.value, a_high, overlap)),
        )

    return _joined([a, b], a.value - b.value, limits, _pair_method([a, b], overlap))


def quotient(a: Estimate, b: Estimate, overlap: bool = False) -> Estimate:
    if b.value < 0:
        return quotient(negated(a), negated(b), overlap)

    def limits(tail: float, scale: float) -> Limits:
        (a_low, a_high), (b_low, b_high) = a.limits(tail, scale), b.limits(tail, scale)
        if a_low < 0:
            corners = [x / y for x in (a_low, a_high) for y in (b_low, b_high)] if b_low > 0 else [-inf, inf]
            return min(corners), max(corners)
        inverse = float(least_ratio(b.value, b_low, a.value, a_high, overlap))
        return float(least_ratio(a.value, a_low, b.value, b_high, overlap)), 1 / inverse if inverse else inf

    return _joined([a, b], a.value / b.value, limits, "combined")


def _pairs(
    least: Callable[..., Floats], groups: Sequence[Estimate], are_shares: bool, tail: float, scale: float
) -> Iterator[Floats]:
    """For each group, the lower limits of its comparisons with every other."""
    each = 2 * tail / (len(groups) * (len(groups) - 1))
    values = np.array([group.value for group in groups])
    lows, highs = np.array([group.limits(each, scale) for group in groups]).T
    odds = values / np.maximum(1 - values, 1e-12) if are_shares else np.zeros(len(groups))
    for i in range(len(groups)):
        yield np.delete(least(values[i], lows[i], values, highs, np.minimum(np.sqrt(odds[i] * odds), 1)), i)


def _extremes(rows: Iterator[Floats]) -> Limits:
    least, most = zip(*((row.min(), row.max()) for row in rows), strict=True)
    return float(min(least)), float(max(most))


def _require_positive(groups: Sequence[Estimate]) -> None:
    if any(group.value < 0 or not isfinite(group.value) for group in groups):
        raise NoIntervalError("it is a ratio of values below zero")


def _pair_method(parts: Sequence[Estimate], overlap: bool) -> str:
    methods = {part.method for part in parts} - {"fixed"}
    if methods == {"wilson"} and not overlap:
        return "newcombe"
    return "bootstrap" if methods == {"bootstrap"} else "combined"


def _joined(
    parts: Sequence[Estimate], value: float, limits: Callable[[float, float], Limits], method: str
) -> Estimate:
    varying = [part for part in parts if part.method != "fixed"]
    if not varying:
        return fixed(value)
    smallest = min(varying, key=lambda part: (not part.cluster, part.units))
    return Estimate(value, limits, method, smallest.cluster, smallest.units)
