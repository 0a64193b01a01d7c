"""How likely it is that cells agree with a quantity which has nothing to do with them."""

from collections.abc import Sequence
from math import exp, lgamma, log

import numpy as np


def chances_of_agreeing(numbers: Sequence[float], units: Sequence[float]) -> list[float]:
    """For each count from 0, the chance that at least so many cells agree.

    A cell agrees by chance as often as the other cells come within one unit of its last digit. So equal
    cells, such as zeros, are little evidence, and so are cells with few digits that lie close together.
    """
    values, unit = np.array(numbers), np.array(units)
    if values.min() == values.max():  # together they are one coincidence
        return [1.0] * len(values) + [float(unit[0] / (unit[0] + abs(values[0])))]
    others = values[:: max(len(values) // 200, 1)] if len(values) > 400 else values
    distances = np.sort(np.abs(values[:, None] - others[None, :]), axis=1)[:, 1:]
    shares = np.arange(1, len(others)) / (len(others) - 1)
    each = (shares * unit[:, None] / (unit[:, None] + distances)).max(axis=1)
    exactly = np.ones(1)
    for chance in each:
        exactly = np.convolve(exactly, [1 - chance, chance])
    return [float(chance) for chance in np.cumsum(exactly[::-1])[::-1]]


def combined(chances: Sequence[float], tests: int) -> float:
    """Fisher's method, where the other `tests` found nothing."""
    total = -sum(log(min(max(chance, 1e-100), 1)) for chance in chances)
    return sum(exp(i * log(total) - total - lgamma(i + 1)) for i in range(tests)) if total else 1.0
