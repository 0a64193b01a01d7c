"""How far raters agree."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import permutations

from fairness_card.findings.wording import counted
from fairness_card.signals.signal import Value


@dataclass(frozen=True)
class Agreement:
    alpha: float | None  # Krippendorff's; undefined without two ratings of an output, or where none differ
    observed: float | None  # the share of pairs of ratings that are the same
    items: int  # the outputs with two or more ratings
    raters: int

    def __str__(self) -> str:
        if self.observed is None:
            return "No output has two ratings, so agreement is not known."
        same = f"{self.observed:.0%} of pairs of ratings are the same"
        among = f"{counted(self.raters, 'rater')}, {counted(self.items, 'output')} rated more than once"
        alpha = "undefined, as no rating differs" if self.alpha is None else f"{self.alpha:.2f}"
        return f"Krippendorff's alpha is {alpha}; {same} ({among})."


def agreement(ratings: Iterable[Sequence[Value]], raters: int) -> Agreement:
    """From each output's ratings. Labels are nominal, and numbers lie on an interval scale."""
    units = [unit for unit in ratings if len(unit) > 1]
    if not units:
        return Agreement(None, None, 0, raters)
    totals = Counter(value for unit in units for value in unit)
    observed = sum(_distance(*pair) / (len(unit) - 1) for unit in units for pair in permutations(unit, 2))
    expected = sum(totals[a] * totals[b] * _distance(a, b) for a, b in permutations(totals, 2))
    alpha = 1 - observed * (totals.total() - 1) / expected if expected else None
    same = [a == b for unit in units for a, b in permutations(unit, 2)]
    return Agreement(alpha, sum(same) / len(same), len(units), raters)


def _distance(one: Value, other: Value) -> float:
    if isinstance(one, int | float) and isinstance(other, int | float):
        return (one - other) ** 2
    return float(one != other)
