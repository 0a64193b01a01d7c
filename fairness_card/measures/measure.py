"""What a measure consists of: its value, the columns that it reads, and its traits."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from math import inf

import numpy as np

from fairness_card.card.design import Design
from fairness_card.card.model import Card
from fairness_card.card.stated import EXACT, as_level, parse_stated
from fairness_card.card.views import Compute
from fairness_card.findings import Problem
from fairness_card.measures.table import Selected
from fairness_card.measures.value import IllPosedError, Value
from fairness_card.tables.cells import Floats, Integers

GROUPS_LOOKED_AT = 200  # for the warnings of one metric

Fault = tuple[str, str, str]  # the key at fault, a message and a hint


@dataclass(frozen=True)
class Tally:
    """For a measure that is one sum over another: what each cell adds to the two."""

    index: Integers  # the cells
    top: Floats
    bottom: Floats

    def summed(self, numbers: Integers, length: int = 0) -> tuple[Floats, Floats]:
        """The two sums for each of `numbers`, which has an entry for every cell."""
        top, bottom = (np.bincount(numbers, part, length).astype(float) for part in (self.top, self.bottom))
        return top, bottom


@dataclass(frozen=True)
class Reads:
    numbers: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    per_output: tuple[str, ...] = ()  # the numbers that it needs output by output, not as sums

    @property
    def columns(self) -> tuple[str, ...]:
        return self.numbers + self.labels


@dataclass(frozen=True)
class MetricInCard:
    """What a measure's warnings may know of the metric that uses it."""

    name: str
    compute: Compute
    card: Card
    design: Design


@dataclass(frozen=True)
class Measure:
    """How the selected cells become one number, and the traits by which the rest of the program treats it."""

    value: Callable[[Selected, Compute], Value]
    reads: Callable[[Compute], Reads]
    words: Callable[[Compute], str]
    keys: tuple[str, ...] = ()  # those of `compute` that it cannot do without
    needs_samples: bool = False  # for the numbers that it reads output by output
    fault: Callable[[Compute], Fault | None] = lambda compute: None  # in keys that the schema lets pass
    reports: Callable[[Compute], tuple[str, ...]] | None = None  # if it gives several numbers, their names
    variants: Callable[[Compute], Iterator[tuple[str, Compute]]] | None = None  # what authors may have run
    precision: Fraction = EXACT  # the relative error that its arithmetic can leave
    span: tuple[float, float] = (-inf, inf)  # the values that it can take
    ceiling: Callable[[Compute], float] | None = None  # the most that it can be, where its keys set that
    # What is shown beside its value.
    band: Callable[[Fraction], str] | None = None
    notes: Callable[[Selected, Compute], list[str]] | None = None
    # A warning's pointer is within the metric, or is empty for a warning about the claim that uses it.
    warnings: tuple[Callable[[MetricInCard, Selected], Iterator[Problem]], ...] = ()
    companion: tuple[str, Problem] | None = None  # a measure to report with it, and the warning if it is not
    hides_rate: bool = False  # with `unit: rate`, it is still not a share of outputs
    # How its uncertainty is found. With none of these traits, it is bootstrapped.
    no_interval: str | None = None  # why resampling would give it no sound interval
    tally: Callable[[Selected, Compute], Tally] | None = None  # if it is one sum over another
    is_mean: bool = False  # unweighted, of a rate, it counts events
    is_typical: bool = False  # it lies among the values of its column, as a mean or a median does
    is_proportion: bool = False  # it is a count of outputs over a count of outputs
    is_count: bool = False  # it counts outputs, so a group that has none has the value 0
    is_fixed: bool = False  # the card sets it, so it has no sampling error
    is_divergence: bool = False  # from a target, so that even a perfect model scores above 0
    compares: Callable[[Compute], str] | None = None  # the column of groups that chance alone sets apart
    paired_by: Callable[[Compute], str] | None = None  # the column of rows that must be resampled together


def named(*columns: str | None) -> tuple[str, ...]:
    return tuple(column for column in columns if column is not None)


def level_of(compute: Compute) -> float:
    stated = parse_stated(compute.level)
    if (level := as_level(stated.value) if stated else None) is None:
        raise IllPosedError("the level is not at least 0.5 and below 1", "write 0.95 or 95%")
    return level
