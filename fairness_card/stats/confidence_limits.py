"""Confidence limits in closed form. A `tail` is the chance of erring on one side: 0.025 for 95%."""

from bisect import bisect_right
from collections.abc import Sequence
from math import inf, isfinite
from statistics import NormalDist

import numpy as np

from fairness_card.measures.value import wilson_range
from fairness_card.tables.cells import Floats

Limits = tuple[float, float]
Ends = tuple[float | None, float | None]
FloatOrFloats = Floats | float


def reported(limits: Limits) -> Ends:
    """The limits as a report has them: None for an end that is open, and no negative zero."""
    low, high = (end + 0.0 if isfinite(end) else None for end in limits)
    return low, high


def z_quantile(tail: float) -> float:
    return -NormalDist().inv_cdf(tail)


def t_quantile(tail: float, degrees: float) -> float:
    from scipy.special import stdtrit

    return -float(stdtrit(degrees, tail))


def wilson(rate: float, n: float, tail: float) -> Limits:
    return wilson_range(rate, z_quantile(tail) ** 2 / n)


def clopper_pearson(rate: float, n: float, tail: float) -> Limits:
    from scipy.special import betaincinv

    events, others = rate * n, (1 - rate) * n
    return (
        float(betaincinv(events, others + 1, tail)) if rate > 0 else 0.0,
        1 - float(betaincinv(others, events + 1, tail)) if rate < 1 else 1.0,
    )


def least_difference(
    a: FloatOrFloats,
    a_low: FloatOrFloats,
    b: FloatOrFloats,
    b_high: FloatOrFloats,
    opposed: FloatOrFloats = 0,
) -> Floats:
    """Newcombe's lower limit of a − b. `opposed`, from 0 to 1, is how far a falls when b rises."""
    down, up = np.subtract(a, a_low), np.subtract(b_high, b)
    return np.asarray(a - b - np.sqrt(down**2 + up**2 + 2 * opposed * down * up))


def least_ratio(
    a: FloatOrFloats,
    a_low: FloatOrFloats,
    b: FloatOrFloats,
    b_high: FloatOrFloats,
    opposed: FloatOrFloats = 0,
) -> Floats:
    """The r at which the lower limit of a − r·b is zero, for values that cannot be negative."""
    a_low = np.maximum(a_low, 0)
    constant, square = a_low * (2 * a - a_low), b_high * (2 * b - b_high)
    half = a * b + opposed * (a - a_low) * (b_high - b)
    divisor = np.asarray(half + np.sqrt(np.maximum(half**2 - square * constant, 0)))
    otherwise = np.where(np.broadcast_to(constant, divisor.shape) > 0, inf, 0.0)
    return np.asarray(np.divide(constant, divisor, out=otherwise, where=divisor > 0))


def holm(p_values: Sequence[float], least: Sequence[float] | None = None) -> list[float]:
    """Each p, corrected for the others that were tried.

    `least` has the smallest p that each test could give. After Tarone, a test that could not have reached a
    p does not count against it.
    """
    order = sorted(range(len(p_values)), key=p_values.__getitem__)
    floors = sorted(least or [0.0] * len(order))
    corrected, so_far = [1.0] * len(order), 0.0
    for rank, index in enumerate(order):
        rivals = bisect_right(floors, p_values[index] * (1 + 1e-9)) - rank
        so_far = corrected[index] = max(so_far, min(1.0, max(rivals, 1) * p_values[index]))
    return corrected
