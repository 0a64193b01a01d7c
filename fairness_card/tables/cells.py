"""A table once it is read: cells with labels, a count of outputs, and exact sums."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fairness_card.card.labels import Spellings

Flags = NDArray[np.bool_]

Floats = NDArray[np.float64]

Integers = NDArray[np.int64]
BigIntegers = NDArray[np.object_]  # Python's own integers, which never overflow


@dataclass(frozen=True)
class Labels:
    """A column of labels. An empty cell has the label ""."""

    names: tuple[str, ...]
    codes: Integers  # per cell, an index into `names`

    @cached_property
    def spellings(self) -> Spellings:
        return Spellings(self.names)

    @cached_property
    def code_of(self) -> dict[str, int]:
        return {name: code for code, name in enumerate(self.names)}


@dataclass(frozen=True)
class Sums:
    """A column of numbers: per cell, its sum over the outputs is exactly `totals / denominator`."""

    totals: BigIntegers
    denominator: int
    present: Integers  # per cell, the outputs that have a value; fewer than `n` where values are missing
    # Where the column declares `decimals`: the least and most that `totals` was before rounding.
    least: BigIntegers | None = None
    most: BigIntegers | None = None
    # In a table of cells: the place of each number's last written digit, so 2 for `0.25` and for `25%`.
    written_decimals: Integers | None = None

    @property
    def bounds(self) -> tuple[BigIntegers, ...]:
        """`least` and `most`, or `totals` alone for a column that was not rounded."""
        return (self.totals,) if self.least is None or self.most is None else (self.least, self.most)

    def only(self, kept: Flags) -> "Sums":
        """These sums with nothing in the cells that are not `kept`."""
        times = kept.astype(np.int64)
        least, most = (None if bound is None else bound * times for bound in (self.least, self.most))
        return replace(self, totals=self.totals * times, present=self.present * times, least=least, most=most)


@dataclass(frozen=True)
class Cells:
    """A row of a table of cells stays one cell; samples that agree on every label column become one."""

    n: Integers
    labels: Mapping[str, Labels]
    sums: Mapping[str, Sums]
    first_row: Integers  # per cell, the index of its first data row in the file
    # From data rows to their files and lines. Cells that no file holds have none.
    lines_of: Callable[[Sequence[int]], list[tuple[str, int]]] = field(default=lambda rows: [], repr=False)
    verbatim: Mapping[str, Labels] = field(default_factory=dict)  # texts for checks; nothing groups by them
    shown: Mapping[str, Labels] = field(default_factory=dict)  # texts for display; no check reads them
    optional: Mapping[str, Sums] = field(default_factory=dict)  # numbers for checks; no metric reads them

    detailed: "Cells | None" = None  # these cells split further by `Needs.details`, which are its `verbatim`
    parent: Integers | None = None  # in detailed cells, the index of the cell that each is a part of

    def __len__(self) -> int:
        return len(self.n)


def in_detail(cells: Cells) -> Cells | None:
    """The detailed cells, with the labels that `cells` has now, and without the outputs that it has lost."""
    detailed = cells.detailed
    if detailed is None or detailed.parent is None:
        return None
    labels = {
        name: Labels(column.names, column.codes[detailed.parent]) for name, column in cells.labels.items()
    }
    kept = cells.n[detailed.parent] > 0
    sums = {name: column.only(kept) for name, column in detailed.sums.items()}
    return replace(detailed, n=detailed.n * kept, labels=labels, sums=sums, optional={})
