"""A formula between quantities. Its arithmetic is exact, and carries the range that rounding leaves."""

import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from itertools import product
from math import ceil, floor
from typing import Any

import numpy as np

from fairness_card.formulas.functions import ON_TEXT, on_numbers
from fairness_card.formulas.parse import (
    MAX_POWER,
    Call,
    Constant,
    Expression,
    FormulaError,
    Name,
    names,
    parse,
    parts,
)
from fairness_card.measures.takes import TAKES
from fairness_card.measures.value import (
    RELEASE_MORE,
    IllPosedError,
    TooRoundedError,
    UndefinedError,
    Value,
    brief,
    square_root,
)

_MOST_BITS, _BITS_KEPT = 2**14, 2**12
_LARGEST = 10**300
_ARITHMETIC: dict[str, Callable[..., Value]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: a.over(b, "a divisor in the formula"),
    "negative": lambda a: Value.of(0) - a,
    "positive": lambda a: a,
    "number": lambda a: a,
}
# Each of these rises or falls with every argument, so it is at its extremes at the ends of their ranges.
_MONOTONE: dict[str, Callable[..., Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "floor": floor,
    "ceil": ceil,
    "round": lambda x, digits=0: round(x, max(-300, min(int(digits), 300))),
}

ValueOf = Callable[[str], Value]


def between_quantities(text: str) -> Expression:
    """Parses a formula whose names are quantities. Raises `FormulaError` for a form that needs rows."""
    expression = parse(text)
    for part in parts(expression):
        is_text = isinstance(part, Constant) and isinstance(part.value, str)
        if is_text or (isinstance(part, Call) and part.operation in (*ON_TEXT, "item", "holds")):
            hint = "select rows with `where`, or work it out in a `calculate` step"
            raise FormulaError("a formula between quantities has only numbers", hint, part.offset)
    if not names(expression):
        raise FormulaError(
            "this formula uses no metric, so no table can confirm it", "name a metric in it", 0
        )
    return expression


def formula_value(expression: Expression, named: ValueOf) -> Value:
    if isinstance(expression, Name):
        return named(expression.text)
    if isinstance(expression, Constant):
        if not isinstance(expression.value, Fraction):
            raise UndefinedError("the formula gives None")
        return Value.of(expression.value)
    if expression.operation in ("if", "pick", "and", "or", "not", "missing", "coalesce"):
        return _lazily(expression, named)
    return _bounded(
        _applied(expression.operation, [formula_value(part, named) for part in expression.arguments])
    )


def _lazily(call: Call, named: ValueOf) -> Value:
    """The operations that need not have a value for every argument."""
    first, *rest = call.arguments
    if call.operation == "if":
        return formula_value(rest[not _truth(formula_value(first, named))], named)
    if call.operation == "not":
        return Value.of(not _truth(formula_value(first, named)))
    if call.operation == "pick":
        if (index := _sure(formula_value(first, named))) not in range(-len(rest), len(rest)):
            raise UndefinedError("an index in the formula is outside its list")
        return formula_value(rest[int(index)], named)
    values = (_or_none(part, named) for part in call.arguments)
    if call.operation == "missing":
        return Value.of(next(values) is None)
    if call.operation == "coalesce":
        return next(filter(None, values), None) or formula_value(first, named)
    truths = {value and _truth(value) for value in values}
    if (deciding := call.operation == "or") not in truths and None in truths:
        raise UndefinedError("a condition in the formula has no value")
    return Value.of(deciding == (deciding in truths))


def _or_none(expression: Expression, named: ValueOf) -> Value | None:
    try:
        return formula_value(expression, named)
    except IllPosedError:
        raise
    except UndefinedError:
        return None


def _sure(value: Value) -> Fraction:
    if value.has_slack:
        raise TooRoundedError("a condition in the formula is within rounding of its limit", RELEASE_MORE)
    return value.exact


def _truth(value: Value) -> bool:
    if _sure(value) not in (0, 1):
        raise IllPosedError(f"{brief(value.exact)} is neither true nor false", "compare it with something")
    return bool(value.exact)


def _applied(operation: str, values: Sequence[Value]) -> Value:
    first, *rest = values
    if operation in _ARITHMETIC:
        return _ARITHMETIC[operation](*values)
    if operation in ("min", "max"):
        return TAKES[operation](values)
    if operation in ("==", "!=", "among"):
        is_equal = any(first.overlaps(other) and not _sure(first - other) for other in rest)
        return Value.of(is_equal != (operation == "!="))
    if operation in ("//", "%"):
        whole = _at_ends(floor, [_ARITHMETIC["/"](*values)])
        return whole if operation == "//" else first - rest[0] * Value.of(_sure(whole))
    if operation == "abs":
        return _through_zero(_at_ends(abs, values), first)
    if operation == "**":
        return _power(first, rest[0])
    if operation == "sqrt" and first.exact >= 0:  # exact where the root is, so that it can sit on a threshold
        return _at_ends(lambda x: square_root(max(x, Fraction(0))), values)
    return _at_ends(_MONOTONE.get(operation) or partial(_in_doubles, operation), values)


def _power(base: Value, power: Value) -> Value:
    if abs(power.exact) > MAX_POWER:
        raise IllPosedError(f"a power above {MAX_POWER} is not worked out", "use exp and log")
    if power.has_slack or power.exact.denominator != 1:
        return _at_ends(partial(_in_doubles, "**"), [base, power])
    whole = abs(int(power.exact))
    result = _at_ends(lambda x: x**whole, [base])
    result = _through_zero(result, base) if whole and whole % 2 == 0 else result
    return result if power.exact >= 0 else _ARITHMETIC["/"](Value.of(1), result)


def _through_zero(result: Value, argument: Value) -> Value:
    return Value(result.exact, Fraction(0), result.high) if argument.low < 0 < argument.high else result


def _at_ends(function: Callable[..., Any], values: Sequence[Value]) -> Value:
    exact = Fraction(function(*(value.exact for value in values)))
    if not any(value.has_slack for value in values):
        return Value.of(exact)
    try:
        ends = [Fraction(function(*corner)) for corner in product(*((v.low, v.high) for v in values))]
    except UndefinedError as error:
        raise TooRoundedError(f"within rounding, {error}", RELEASE_MORE) from error
    return Value(exact, min(exact, *ends), max(exact, *ends))


def _in_doubles(operation: str, *numbers: Fraction) -> Fraction:
    if max(map(abs, numbers)) > _LARGEST:
        raise _too_large()
    (result,) = on_numbers(operation, *(np.array([float(number)]) for number in numbers))
    return Value.of_double(result, f"{operation}({', '.join(map(brief, numbers))})").exact


def _bounded(value: Value) -> Value:
    """Keeps the digits of a number few, so that no chain of formulas takes long."""
    if max(-value.low, value.high) > _LARGEST:
        raise _too_large()
    numbers = (value.exact, value.low, value.high)
    if max(number.denominator.bit_length() for number in numbers) <= _MOST_BITS:
        return value
    return Value(*(Fraction((x.numerator << _BITS_KEPT) // x.denominator, 1 << _BITS_KEPT) for x in numbers))


def _too_large() -> IllPosedError:
    return IllPosedError("a number in the formula is above 1e300", "work with its logarithm")
