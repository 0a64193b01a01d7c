"""Unquoted values, which keep the digits that were written."""

import re
from fractions import Fraction
from typing import Any

# The lengths are bounded so that no number can take long to convert.
NUMBER = r"[-+]?(?:[0-9]{1,60}(?:\.[0-9]{0,340})?|\.[0-9]{1,340})(?:[eE][-+]?(?:[012]?[0-9]{1,2}))?"
_PLAIN_NUMBER = re.compile(NUMBER)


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
