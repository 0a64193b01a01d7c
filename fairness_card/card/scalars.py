"""Unquoted values, and numbers with the digits that were written."""

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

# The lengths are bounded so that no number can take long to convert.
_NUMBER = r"[-+]?(?:[0-9]{1,60}(?:\.[0-9]{0,340})?|\.[0-9]{1,340})(?:[eE][-+]?(?:[012]?[0-9]{1,2}))?"
_PLAIN_NUMBER = re.compile(_NUMBER)
_STATED = re.compile(rf"({_NUMBER})( ?%| ?pp)?")


class Plain(str):
    """An unquoted value. It is its text wherever text is expected, so `1.10` and `no` stay as written."""

    __slots__ = ()

    @property
    def is_number(self) -> bool:
        return _PLAIN_NUMBER.fullmatch(self) is not None

    @property
    def is_integer(self) -> bool:
        return self.is_number and Fraction(self).denominator == 1

    @property
    def is_boolean(self) -> bool:
        return self in ("true", "True", "TRUE", "false", "False", "FALSE")


def native(value: Any) -> Any:
    """Card data with unquoted numbers and booleans as Python's own, for places that take any type."""
    if isinstance(value, dict):
        return {str(key): native(item) for key, item in value.items()}
    if isinstance(value, list):
        return [native(item) for item in value]
    if not isinstance(value, Plain):
        return value
    if value.is_number:
        return int(value) if value.lstrip("+-").isdigit() else float(value)
    return value.lower() == "true" if value.is_boolean else str(value)


@dataclass(frozen=True)
class Stated:
    """A number as a card states it: `0.230`, `23%`, `6.0 pp`."""

    text: str
    value: Fraction
    decimals: int  # the place of the last written digit in `value`, so 2 for `23%`
    suffix: str


def parse_stated(text: object) -> Stated | None:
    found = _STATED.fullmatch(text.strip().replace("−", "-")) if isinstance(text, str) else None
    if found is None:
        return None
    digits, suffix = found[1], found[2] or ""
    mantissa, _, exponent = digits.lower().partition("e")
    shift = 2 if suffix else 0
    decimals = len(mantissa.partition(".")[2]) - int(exponent or 0) + shift
    return Stated(str(text), Fraction(digits) / 10**shift, decimals, suffix)
