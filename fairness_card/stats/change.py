"""How one metric changed in one group, between two audits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairness_card.card.views import Quantity
from fairness_card.derivation.plan import Leaf
from fairness_card.measures.selection import Selection
from fairness_card.stats.clusters import Columns, label_rows, numbered
from fairness_card.stats.estimate import Estimate, NoVariationError, difference, fixed
from fairness_card.stats.estimator import Estimator
from fairness_card.stats.limits import Floats, Limits, wilson
from fairness_card.stats.paired import NOTHING_FOUND, Test, sign_flip, stratified, t_half_width
from fairness_card.stats.tallies import is_additive, is_proportion, tally

_SMALLEST_TAIL = 1e-12


@dataclass(frozen=True)
class Matched:
    """The sums of both runs, for the labels that both have."""

    columns: Columns
    labels: list[tuple[str, ...]]
    sums: Floats  # a column for each of `labels`; the rows are old top, old bottom, new top, new bottom
    is_whole: bool  # neither run has any other

    def differences(self) -> Floats:
        """Weighted by size, so that their mean is the change in the whole."""
        old_top, old_bottom, new_top, new_bottom = self.sums
        sizes = old_bottom + new_bottom
        return np.asarray((new_top / new_bottom - old_top / old_bottom) * sizes / sizes.mean())

    def test(self, part: slice = slice(None)) -> Test | None:
        return stratified(*np.rint(self.sums[:, part]).astype(np.int64))


@dataclass(frozen=True)
class Change:
    old: float
    new: float
    limits: Limits
    tests: tuple[Test, ...]  # none where the outputs leave nothing to test
    prompts: Matched | None = None  # None where the runs could not be paired
    counts_events: bool = False

    @property
    def finding(self) -> Test:
        """The strongest test, corrected for the other."""
        p, sign = min(self.tests, default=NOTHING_FOUND)
        return min(1.0, p * max(len(self.tests), 1)), sign


def change(metric: str, selection: Selection, old: Estimator, new: Estimator) -> Change:
    quantity = Quantity(metric=metric)
    before, after = (side.engine.value(quantity, selection) for side in (old, new))
    found = _tested(quantity, selection, (old, new), float(before.exact), float(after.exact))
    within_rounding = (
        (before.has_slack or after.has_slack) and before.low <= after.high and after.low <= before.high
    )
    return replace(found, tests=()) if within_rounding else found


def _tested(
    quantity: Quantity, selection: Selection, sides: Sequence[Estimator], old: float, new: float
) -> Change:
    leaves = [side.engine.plan.leaves(quantity) for side in sides]
    if not all(
        len(own) == 1 and own[0].metric.name == quantity.metric and is_additive(own[0]) for own in leaves
    ):
        return Change(old, new, *_unpaired(quantity, selection, sides))
    runs = [(side, own[0]) for side, own in zip(sides, leaves, strict=True)]
    is_rate, tail = all(is_proportion(leaf) for _, leaf in runs), sides[0].tail
    prompts = _matched(runs, _shared([_prompt_columns(*run) for run in runs]), selection)
    cells = _matched(runs, _shared([_cell_columns(*run) for run in runs]), selection) if is_rate else None
    on_suite: tuple[Test, ...] = (test,) if cells and (test := cells.test()) else ()
    if not prompts.is_whole or len(prompts.labels) < 2:
        limits, tests = _unpaired(quantity, selection, sides)
        return Change(
            old, new, limits, on_suite if cells and cells.is_whole else on_suite + tests, None, is_rate
        )
    differences = prompts.differences()
    half = t_half_width(differences, tail)
    if is_rate:  # no change in a few outputs does not show that there is none
        half = max(half, wilson(0, float(prompts.sums[3].sum()), tail)[1])
    flips = (sign_flip(differences),) if differences.any() else ()
    return Change(old, new, (new - old - half, new - old + half), flips + on_suite, prompts, is_rate)


def _prompt_columns(side: Estimator, leaf: Leaf) -> Columns:
    """A claims file has no design, so the keys of its table say which rows match."""
    table, clustering = side.engine.tables[leaf.table], side.clustering
    columns = clustering.columns(leaf, table)
    if columns or clustering.design.slices or clustering.chosen is not None:
        return columns
    not_prompts = ("slice", "decoding", "seed", *leaf.reads.labels)
    return tuple(key for key in table.entry.keys if key in table.cells.labels and key not in not_prompts)


def _cell_columns(side: Estimator, leaf: Leaf) -> Columns:
    table, design = side.engine.tables[leaf.table], side.clustering.design
    keys = table.entry.keys if table.entry.rows == "cells" else ()
    columns = dict.fromkeys((*_prompt_columns(side, leaf), *design.labels, *keys, "decoding"))
    from_outputs = {"seed", *leaf.reads.labels, *table.expected, *table.computed}
    return tuple(column for column in columns if column in table.cells.labels and column not in from_outputs)


def _shared(columns: Sequence[Columns]) -> Columns:
    return tuple(column for column in columns[0] if column in columns[1])


def _matched(runs: Sequence[tuple[Estimator, Leaf]], columns: Columns, selection: Selection) -> Matched:
    sides = []
    for side, leaf in runs:
        table = side.engine.tables[leaf.table]
        counts = tally(leaf, table, selection)
        numbers = numbered(table.cells, columns, counts.index)
        labels = label_rows(table.cells, columns, counts.index[np.unique(numbers, return_index=True)[1]])
        sums = zip(*(part.tolist() for part in counts.summed(numbers)), strict=True)
        sides.append({label: pair for label, pair in zip(labels, sums, strict=True) if pair[1] > 0})
    old, new = sides
    shared = [label for label in old if label in new]
    both = np.array([(*old[label], *new[label]) for label in shared]).reshape(-1, 4).T
    return Matched(columns, shared, both, len(old) == len(shared) == len(new))


def _unpaired(
    quantity: Quantity, selection: Selection, sides: Sequence[Estimator]
) -> tuple[Limits, tuple[Test, ...]]:
    old, new = (_estimate(quantity, selection, side) for side in sides)
    rise = difference(new, old)
    sign = int(np.sign(rise.value))
    # The p-value is twice the tail at which the interval just reaches zero.
    low, high = np.log(_SMALLEST_TAIL), np.log(0.5)
    for _ in range(30 if sign else 0):
        middle = (low + high) / 2
        reaches_zero = min(sign * end for end in rise.limits(float(np.exp(middle)), 1)) <= 0
        low, high = (middle, high) if reaches_zero else (low, middle)
    return rise.limits(sides[0].tail, 1), ((min(1.0, 2 * float(np.exp(high))), sign),)


def _estimate(quantity: Quantity, selection: Selection, side: Estimator) -> Estimate:
    try:
        return side.estimate(quantity, selection)
    except NoVariationError:
        return fixed(float(side.engine.value(quantity, selection).exact))  # the other run may well vary
