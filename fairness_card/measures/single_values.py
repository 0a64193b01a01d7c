"""The general measures that need each output's value: median, quantile, min, max and sd."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from itertools import accumulate
from math import ceil, floor, inf
from typing import Any

import numpy as np

from fairness_card.card.views import Compute
from fairness_card.measures.measure import Measure, Reads
from fairness_card.measures.table import Selected
from fairness_card.measures.value import UndefinedError, Value, brief, square_root
from fairness_card.tables.cells import BigIntegers, Integers

_OF_AN_EXTREME = "resampling never goes beyond the most extreme output; a `quantile` would have one"


def _with_values(rows: Selected, column: str) -> Selected:
    if not (rows := rows.complete(column)):
        raise UndefinedError(f"no output has a {column}")
    return rows


def _quantile(rows: Selected, column: str, q: Fraction) -> Value:
    rows = _with_values(rows, column)
    sums, n = rows.table.cells.sums[column], rows.table.cells.n[rows.index]
    place = q * (int(n.sum()) - 1)

    def interpolated(totals: BigIntegers) -> Fraction:
        # Floats keep the order, so only the cells that are equal as floats need exact arithmetic.
        rough = (totals / (n.astype(object) * sums.denominator)).astype(np.float64)
        order = np.argsort(rough)
        up_to, found = np.cumsum(n[order]), []
        for rank in (floor(place), ceil(place)):
            near = rough[order[np.searchsorted(up_to, rank, "right")]]
            tied = Counter(zip(totals[rough == near].tolist(), n[rough == near].tolist(), strict=True))
            exact = sorted((Fraction(total, size), size * cells) for (total, size), cells in tied.items())
            ends = list(accumulate(outputs for _, outputs in exact))
            found.append(exact[bisect_right(ends, rank - n[rough < near].sum())][0])
        return (found[0] + (found[1] - found[0]) * (place % 1)) / sums.denominator

    exact = interpolated(sums.totals[rows.index])
    if not sums.bounds[1:]:
        return Value.of(exact)
    return Value(exact, *(interpolated(each[rows.index]) for each in sums.bounds))


def each_output(rows: Selected, column: str) -> BigIntegers:
    """The value that the outputs of each cell share, times the column's denominator."""
    cells = rows.table.cells
    return np.asarray(cells.sums[column].totals[rows.index] // cells.n[rows.index].astype(object))


def sum_of_squares(values: BigIntegers, n: Integers) -> Fraction:
    """The sum of the squared distances from the mean, where each value stands for `n` outputs."""
    weighted = values * n.astype(object)
    return int((weighted * values).sum()) - Fraction(int(weighted.sum()) ** 2, int(n.sum()))


def _sd(rows: Selected, compute: Compute) -> Value:
    rows = _with_values(rows, compute.column)
    sums, n = rows.table.cells.sums[compute.column], rows.table.cells.n[rows.index]
    if (degrees := rows.outputs() - compute.ddof) < 1:
        raise UndefinedError(f"a standard deviation needs {compute.ddof + 1} outputs")
    sd = square_root(sum_of_squares(each_output(rows, compute.column), n) / degrees) / sums.denominator
    # By the triangle inequality, rounding moves it by no more than the length of the roundings.
    mean = rows.mean(compute.column)
    slack = (mean.high - mean.exact) * square_root(Fraction(rows.outputs(), degrees))
    return Value(sd, max(sd - slack, Fraction(0)), sd + slack)


def _of_single_values(
    value: Callable[[Selected, Compute], Value], words: Callable[[Compute], str], **traits: Any
) -> Measure:
    return Measure(
        value,
        lambda c: Reads((c.column,), per_output=(c.column,)),
        lambda c: f"{words(c)} of {c.column}",
        needs_samples=True,
        hides_rate=True,
        **traits,
    )


def _at(q: Fraction) -> Callable[[Selected, Compute], Value]:
    return lambda rows, compute: _quantile(rows, compute.column, q)


MEASURES = {
    "median": _of_single_values(_at(Fraction(1, 2)), lambda _: "median", is_typical=True),
    "min": _of_single_values(_at(Fraction(0)), lambda _: "minimum", no_interval=_OF_AN_EXTREME),
    "max": _of_single_values(_at(Fraction(1)), lambda _: "maximum", no_interval=_OF_AN_EXTREME),
    "quantile": _of_single_values(
        lambda rows, c: _quantile(rows, c.column, c.q),
        lambda c: f"{brief(c.q)} quantile",
        keys=("q",),
        is_typical=True,
    ),
    "sd": _of_single_values(
        _sd,
        lambda c: "standard deviation" + ("" if c.ddof == 1 else f" (ddof {c.ddof})"),
        span=(0, inf),
        variants=lambda c: iter(
            [(f"ddof: {int(not c.ddof)}", c.model_copy(update={"ddof": int(not c.ddof)}))]
        ),
    ),
}
