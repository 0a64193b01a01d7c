"""The operations that a formula can use on numbers, and how many arguments each function takes.

A missing value is NaN, and so is the result of an operation that is undefined.
"""

from collections.abc import Callable
from functools import reduce
from importlib import import_module
from typing import Any

import numpy as np

from fairness_card.tables.cells import Floats


def _of_distribution(name: str, method: str) -> Callable[..., Any]:
    # SciPy takes a while to import, and few formulas need it.
    return lambda *arguments: getattr(getattr(import_module("scipy.stats"), name), method)(*arguments)


def _round(x: Floats, digits: Floats | float = 0.0) -> Floats:
    """Rounds half to even, as pandas does."""
    unit = 10.0 ** np.abs(np.trunc(digits))
    return np.where(digits >= 0, np.rint(x * unit) / unit, np.rint(x / unit) * unit)


ORDERINGS: dict[str, Callable[..., Any]] = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}
ON_NUMBERS: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "//": np.floor_divide,
    "%": np.mod,
    "**": np.power,
    "negative": np.negative,
    "positive": np.positive,
    **ORDERINGS,
    "abs": np.abs,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "asin": np.arcsin,
    "floor": np.floor,
    "ceil": np.ceil,
    "round": _round,
    "min": lambda *arguments: reduce(np.minimum, arguments),
    "max": lambda *arguments: reduce(np.maximum, arguments),
    "norm_sf": _of_distribution("norm", "sf"),
    "norm_ppf": _of_distribution("norm", "ppf"),
    "t_sf": _of_distribution("t", "sf"),
    "t_ppf": _of_distribution("t", "ppf"),
    "chi2_sf": _of_distribution("chi2", "sf"),
}

ANY_NUMBER = 1000
# The fewest and the most arguments of each function.
ON_TEXT = {
    **dict.fromkeys(("lower", "length", "words"), (1, 1)),
    **dict.fromkeys(("contains", "position", "matches", "extract", "word_errors"), (2, 2)),
    "replace": (3, 3),
    "concat": (1, ANY_NUMBER),
}
FUNCTIONS = {
    **dict.fromkeys(("abs", "sqrt", "exp", "log", "log2", "log10", "asin", "floor", "ceil"), (1, 1)),
    "round": (1, 2),
    **dict.fromkeys(("min", "max", "coalesce"), (2, ANY_NUMBER)),
    **dict.fromkeys(("number", "missing", "col", "norm_sf", "norm_ppf"), (1, 1)),
    **dict.fromkeys(("t_sf", "t_ppf", "chi2_sf"), (2, 2)),
    **ON_TEXT,
}


def on_numbers(operation: str, *arguments: Floats) -> Floats:
    with np.errstate(all="ignore"):
        result = np.array(ON_NUMBERS[operation](*arguments), np.float64, copy=None)
    undefined = np.isinf(result)
    if operation in ("**", *ORDERINGS):  # these alone can give a number for a NaN
        undefined |= np.isnan(arguments[0]) | np.isnan(arguments[1])
    return np.where(undefined, np.nan, result) if undefined.any() else result
