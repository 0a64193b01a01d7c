"""For a measure that is one sum over another: what each cell adds to the two. Variances follow from these."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairness_card.derivation.plan import Leaf
from fairness_card.measures.general import holds_totals
from fairness_card.measures.selection import Selection
from fairness_card.measures.table import Table
from fairness_card.stats.clusters import numbered
from fairness_card.stats.limits import Floats, t_quantile, z_quantile
from fairness_card.tables.cells import Integers, Sums


@dataclass(frozen=True)
class Tally:
    index: Integers  # the cells
    top: Floats
    bottom: Floats

    def summed(self, numbers: Integers, length: int = 0) -> tuple[Floats, Floats]:
        """The two sums for each of `numbers`, which has an entry for every cell."""
        top, bottom = (np.bincount(numbers, part, length).astype(float) for part in (self.top, self.bottom))
        return top, bottom


def is_proportion(leaf: Leaf) -> bool:
    """Whether it is a count of outputs over a count of outputs."""
    return leaf.counts_events or leaf.compute.measure == "share"


def is_additive(leaf: Leaf) -> bool:
    return leaf.compute.measure in ("mean", "share", "ratio")


def tally(leaf: Leaf, table: Table, selection: Selection) -> Tally:
    """Of an additive leaf, without the cells that add nothing."""
    compute, cells = leaf.compute, table.cells
    rows = table.rows(selection.without_group(compute.shared_column))
    index = rows.index
    if compute.measure == "share":
        labels = compute.of or (selection.label_of(compute.column) or "",)
        bottom = cells.n[index] * ~table.has_labels(compute.column, (*compute.exclude, ""))[index] * 1.0
        top = bottom * table.has_labels(compute.column, labels)[index]
    elif compute.measure == "ratio":
        index = rows.complete(*leaf.reads.numbers).index
        top, bottom = (_totals(cells.sums[column], index) for column in leaf.reads.numbers)
    elif compute.weight:
        index = rows.complete(compute.column, compute.weight).index
        (top, bottom), n = (
            (_totals(cells.sums[column], index) for column in leaf.reads.numbers),
            cells.n[index],
        )
        bottom = bottom if table.entry.rows == "samples" or holds_totals(rows, compute.weight) else bottom / n
        top = top if holds_totals(rows, compute.column) else top / n * bottom
    else:
        sums = cells.sums[compute.column]
        top, bottom = _totals(sums, index), sums.present[index] * 1.0
    kept = (bottom != 0) | (top != 0)
    return Tally(index[kept], top[kept], bottom[kept])


def _totals(sums: Sums, index: Integers) -> Floats:
    return np.asarray(sums.totals[index] / sums.denominator, dtype=float)


@dataclass(frozen=True)
class Spread:
    """How a proportion varies between clusters, beside how it would if outputs were independent."""

    outputs: float
    clusters: int | None = None  # None where outputs are taken as independent
    variance: float = 0
    binomial: float = 0

    @staticmethod
    def of(counts: Tally, table: Table, columns: Sequence[str]) -> "Spread":
        if not columns:
            return Spread(float(counts.bottom.sum()))
        events, sizes = counts.summed(numbered(table.cells, columns, counts.index))
        outputs, clusters = float(sizes.sum()), len(sizes)
        if clusters < 2:
            return Spread(outputs)
        rate = events.sum() / outputs
        variance = clusters / (clusters - 1) * ((events - rate * sizes) ** 2).sum() / outputs**2
        return Spread(outputs, clusters, float(variance), float(rate * (1 - rate) / outputs))

    def worth(self, least_effect: float, tail: float, scale: float = 1) -> float:
        """The independent outputs that `scale` times this sample is worth."""
        if self.clusters is None:
            return self.outputs * scale
        effect = max(least_effect, design_effect([self]))
        few_clusters = z_quantile(tail) / t_quantile(tail, self.clusters * scale - 1)
        return self.outputs * scale / effect * few_clusters**2


def design_effect(spreads: Sequence[Spread]) -> float:
    binomial = sum(spread.binomial for spread in spreads)
    return max(1.0, sum(spread.variance for spread in spreads) / binomial) if binomial > 0 else 1.0
