"""Whether a verdict holds over its whole interval, and if not, what sample would settle it."""

from bisect import bisect_left
from typing import Literal

from fairness_card.derivation.matching import Bounds
from fairness_card.derivation.outcomes import Verdict
from fairness_card.stats.estimate import Estimate

Support = Literal["flagged", "not-flagged", "inconclusive"]
_MOST_TIMES = 10_000  # as large a sample; a value that needs more is on the threshold for any purpose


def verdict_of(flagged: bool | None) -> Verdict | None:
    return None if flagged is None else "flagged" if flagged else "not-flagged"


def support(estimate: Estimate, flag_if: Bounds, tail: float, scale: float = 1) -> Support:
    return verdict_of(flag_if.hold_between(*estimate.limits(tail, scale))) or "inconclusive"


def more_needed(estimate: Estimate, flag_if: Bounds, tail: float) -> int | None:
    """The further units in each group that would settle it, if they gave the same values."""

    def settles(more: int) -> bool:
        return support(estimate, flag_if, tail, 1 + more / estimate.units) != "inconclusive"

    most = estimate.units * _MOST_TIMES
    return bisect_left(range(most), True, key=settles) if most and settles(most) else None
