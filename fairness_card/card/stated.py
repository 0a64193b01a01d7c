"""Numbers and bounds as a card states them."""

import operator
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from math import inf

from fairness_card.card.scalars import NUMBER
from fairness_card.card.views import without_extensions

# The relative errors of a number that was written as a double, of arithmetic in doubles, and of a fit.
EXACT, IN_DOUBLES, FITTED = Fraction(1, 10**12), Fraction(1, 10**9), Fraction(1, 10**5)

_STATED = re.compile(rf"({NUMBER})( ?%| ?pp)?")
_PLAINLY = str.maketrans("−–⁻⁺⁰¹²³⁴⁵⁶⁷⁸⁹", "---+0123456789")
_EXPONENT = r"[-+]?[0-3]?[0-9]{1,2}"
_WHOLE = r"(?:[1-9][0-9]{0,2}(?:[,\u2009\u202f][0-9]{3}){1,19}|[0-9]{1,60})"
_PRINTED = re.compile(
    r"(?:[~≈] ?)?(?P<sign>[-+]?)"
    rf"(?:(?P<digits>{_WHOLE}(?:\.[0-9]{{0,340}})?|\.[0-9]{{1,340}})|(?=10\^))"
    rf"(?:(?:(?(digits)(?:[eE]| ?[×x·*] ?10\^)|10\^))[{{(]?(?P<exponent>{_EXPONENT})[}})]?)?"
    r"(?P<suffix> ?(?:%|pp|×|x))?"
)
_COMPARISONS = {"above": operator.gt, "at_least": operator.ge, "below": operator.lt, "at_most": operator.le}
_SIGNS = {">=": "at_least", "≥": "at_least", "<=": "at_most", "≤": "at_most", ">": "above", "<": "below"}
BOUND_KEYS, BOUND_SIGNS = tuple(_COMPARISONS), tuple(_SIGNS)


@dataclass(frozen=True)
class Stated:
    """A number as a card states it: `0.230`, `23%`, `6.0 pp`."""

    text: str
    value: Fraction
    decimals: int  # the place of the last written digit in `value`, so 2 for `23%`
    suffix: str
    notation: "Notation"
    has_exponent: bool = False

    @property
    def shift(self) -> int:
        """By how many places its written digits stand to the left of its value's."""
        return (
            2 if self.suffix.strip() in ("%", "pp") or (self.notation.in_percent and not self.suffix) else 0
        )


@dataclass(frozen=True)
class Bounds:
    limits: Mapping[str, Stated]

    def __str__(self) -> str:
        return " and ".join(f"{key} {limit.text}" for key, limit in self.limits.items())

    def __iter__(self) -> Iterator[Fraction]:
        return (limit.value for limit in self.limits.values())

    def hold(self, number: Fraction | float) -> bool:
        return all(_COMPARISONS[key](number, limit.value) for key, limit in self.limits.items())

    def hold_between(self, low: Fraction | float, high: Fraction | float) -> bool | None:
        """True if they hold for every value from `low` to `high`, False if for none, else None."""
        if self.hold(low) and self.hold(high):
            return True
        # Where they hold at all, they hold at an edge or between two edges.
        edges = sorted({low, high, *(lim.value for lim in self.limits.values() if low < lim.value < high)})
        between = [(a + b) / 2 for a, b in pairwise(edges) if b - a != inf]
        return None if any(map(self.hold, edges + between)) else False


@dataclass(frozen=True)
class Notation:
    """How the numbers of one claim are written, and how closely they can be held to their value."""

    as_printed: bool = False  # since format 1.1: `1,047`, `2.3 × 10^-6`, `< .001` and the like
    in_percent: bool = False  # for a number with no suffix
    precision: Fraction = EXACT

    def number(self, text: object) -> Stated | None:
        if not isinstance(text, str):
            return None
        if not self.as_printed and not _STATED.fullmatch(text.strip().replace("−", "-")):
            return None
        found = _PRINTED.fullmatch(re.sub("10(?=[⁻⁺⁰¹²³⁴-⁹])", "10^", text.strip()).translate(_PLAINLY))
        if found is None:
            return None
        digits, exponent = re.sub("[^0-9.]", "", found["digits"] or "1"), int(found["exponent"] or 0)
        value = Fraction(found["sign"] + digits) * Fraction(10) ** exponent
        decimals = len(digits.partition(".")[2]) - exponent
        bare = Stated(str(text), value, decimals, found["suffix"] or "", self, found["exponent"] is not None)
        return replace(bare, value=value / 10**bare.shift, decimals=decimals + bare.shift)

    def bounds(self, written: object) -> Bounds | None:
        if self.as_printed and isinstance(written, str):
            sign = next((sign for sign in _SIGNS if written.lstrip().startswith(sign)), None)
            written = sign and {_SIGNS[sign]: written.lstrip().removeprefix(sign).strip()}
        if not isinstance(written, dict):
            return None
        given = without_extensions(written)
        limits = {key: limit for key in given if key in _COMPARISONS and (limit := self.number(given[key]))}
        return Bounds(limits) if limits and len(limits) == len(given) else None


# Thresholds, levels and shares are written plainly in every format.
parse_stated, parse_bounds = Notation().number, Notation().bounds
AS_PRINTED = Notation(as_printed=True)


def as_level(number: float | Fraction) -> float | None:
    """A confidence level, given as 0.95 or as 95; None for what is neither."""
    fraction = number / 100 if 50 <= number < 100 else number
    return float(fraction) if 0.5 <= fraction <= 0.999999 else None
