"""What a measure consists of."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf

from fairness_card.card.views import Compute
from fairness_card.measures.table import Rows
from fairness_card.measures.value import Value


@dataclass(frozen=True)
class Reads:
    numbers: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    per_output: tuple[str, ...] = ()  # the numbers that it needs output by output, not as sums

    @property
    def columns(self) -> tuple[str, ...]:
        return self.numbers + self.labels


@dataclass(frozen=True)
class Measure:
    value: Callable[[Rows, Compute], Value]
    reads: Callable[[Compute], Reads]
    words: Callable[[Compute], str]
    needs_samples: bool = False
    span: tuple[float, float] = (-inf, inf)  # the values that it can take


def named(*columns: str | None) -> tuple[str, ...]:
    return tuple(column for column in columns if column is not None)
