"""`adjust`: corrects p-values for the number of them."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate

from fairness_card.measures.value import IllPosedError, Value

ADJUSTMENTS = ("holm", "bonferroni", "benjamini-hochberg")


def adjusted(values: Sequence[Value], method: str) -> list[Value]:
    """A corrected p rises with each p that went in, so the ends of their ranges are corrected alike."""
    if not all(0 <= value.exact <= 1 for value in values):
        raise IllPosedError("`adjust` meets a value that is no p-value", "remove it, or write report: p")
    ends = zip(*((value.exact, value.low, value.high) for value in values), strict=True)
    return [Value(*numbers) for numbers in zip(*(_corrected(each, method) for each in ends), strict=True)]


def _corrected(p_values: Sequence[Fraction], method: str) -> list[Fraction]:
    count = len(p_values)
    order = sorted(range(count), key=p_values.__getitem__)
    ranked = list(enumerate(p_values[index] for index in order))
    if method == "holm":
        found = list(accumulate((p * (count - rank) for rank, p in ranked), max))
    elif method == "bonferroni":
        found = [p * count for _, p in ranked]
    else:
        found = list(accumulate((p * count / (rank + 1) for rank, p in reversed(ranked)), min))[::-1]
    return [min(p, Fraction(1)) for _, p in sorted(zip(order, found, strict=True))]
