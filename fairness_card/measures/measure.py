"""What a measure consists of."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from math import inf

from fairness_card.card.model import Compute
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
    keys: tuple[str, ...] = ()  # those of `compute` that it cannot do without
    needs_samples: bool = False
    span: tuple[float, float] = (-inf, inf)  # the values that it can take
    band: Callable[[Fraction], str] | None = None
    notes: Callable[[Rows, Compute], list[str]] | None = None  # what must be read beside its value


def named(*columns: str | None) -> tuple[str, ...]:
    return tuple(column for column in columns if column is not None)
