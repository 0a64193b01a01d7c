"""A permutation test of the gap between groups."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fairness_card.card.views import Quantity
from fairness_card.measures.measure import Tally
from fairness_card.measures.table import Selection, Table
from fairness_card.quantities.tree import Leaf
from fairness_card.stats.bootstrap import SEED
from fairness_card.stats.clusters import numbered
from fairness_card.stats.intervals import Estimator
from fairness_card.tables.cells import Floats, Integers

_MOST_DRAWS, _FEWEST_DRAWS, _UNITS_DRAWN, _UNITS_AT_ONCE = 9999, 999, 2_000_000, 1_000_000
_MOST_OUTPUTS = 10**9  # numpy's limit
Permuter = Callable[[np.random.Generator, int], Floats]  # a row of the groups' values for each draw


@dataclass(frozen=True)
class PermutationTest:
    gap: float
    expected: float  # the mean gap between groups that do not differ
    p: float
    cluster: tuple[str, ...]  # the columns of the clusters that were kept whole


def permutation_test(
    quantity: Quantity, selection: Selection, estimator: Estimator
) -> PermutationTest | None:
    """A permutation test of the gap across a quantity's groups, or None where the data allow none."""
    engine = estimator.engine
    leaf, *others = engine.plan.tree(quantity).first.leaves()
    if others or leaf.metric.name != quantity.metric or not leaf.is_additive:
        return None
    values, table = engine.across(quantity, selection), engine.tables[leaf.table]
    if len(values) < 2:
        return None
    selected = selection.where(quantity.where)
    groups = [leaf.tally(table, selected.within(quantity.across, labels)) for labels in values]
    columns = estimator.clustering.columns(leaf, table)
    by_cluster = _by_cluster(groups, table, columns, quantity.across)
    permuter, units = by_cluster or _by_output(leaf, groups, table, quantity.across) or (None, 0)
    if permuter is None:
        return None
    gap = float(max(v.exact for v in values.values()) - min(v.exact for v in values.values()))
    draws = min(_MOST_DRAWS, max(_FEWEST_DRAWS, _UNITS_DRAWN // units))
    random, step = np.random.default_rng(SEED), max(1, _UNITS_AT_ONCE // units)
    gaps = np.concatenate(
        [np.ptp(permuter(random, min(step, draws - done)), axis=1) for done in range(0, draws, step)]
    )
    hits = int((gaps >= gap * (1 - 1e-9)).sum())
    return PermutationTest(gap, float(gaps.mean()), (1 + hits) / (1 + draws), columns if by_cluster else ())


def _by_cluster(
    groups: Sequence[Tally], table: Table, columns: Sequence[str], across: Sequence[str]
) -> tuple[Permuter, int] | None:
    """Permutes clusters among the groups, within their prompt. A unit is one cluster in one group."""
    index = np.concatenate([group.index for group in groups])
    whole = Tally(index, np.concatenate([g.top for g in groups]), np.concatenate([g.bottom for g in groups]))
    group_of = np.repeat(np.arange(len(groups)), [len(group.index) for group in groups])
    prompt = numbered(table.cells, [column for column in columns if column not in across], index)
    _, first, unit = np.unique(prompt * len(groups) + group_of, return_index=True, return_inverse=True)
    if len(first) == len(groups):
        return None
    # Clusters that each lie within one group, such as speakers of an accent, change groups freely.
    blocks = prompt[first] if len(first) > prompt.max() + 1 else np.zeros(len(first), np.int64)
    return _permuting(*whole.summed(unit), group_of[first], blocks), len(first)


def _permuting(top: Floats, bottom: Floats, group_of: Integers, blocks: Integers) -> Permuter:
    """Permutes units among the groups, within `blocks`, which must be sorted."""
    by_group = np.argsort(group_of, kind="stable")
    starts = np.searchsorted(group_of[by_group], np.arange(group_of.max() + 1))

    def permute(random: np.random.Generator, draws: int) -> Floats:
        order = np.argsort(blocks + random.random((draws, len(blocks))), axis=1)[:, by_group]
        tops, bottoms = (np.add.reduceat(part[order], starts, axis=1) for part in (top, bottom))
        return np.divide(tops, bottoms, out=np.zeros_like(tops), where=bottoms != 0)

    return permute


def _by_output(
    leaf: Leaf, groups: Sequence[Tally], table: Table, across: Sequence[str]
) -> tuple[Permuter, int] | None:
    """Permutes single outputs among the groups, for a table that has no clusters."""
    if not leaf.is_proportion:
        return _scores_by_output(leaf, groups, table)
    sizes = np.array([round(group.bottom.sum()) for group in groups])
    events, count = round(sum(group.top.sum() for group in groups)), len(groups)
    if leaf.compute.shared_column in across:
        even = np.full(count, 1 / count)
        return None if across[1:] else (lambda r, draws: r.multinomial(events, even, draws) / sizes, count)
    if sizes.sum() >= _MOST_OUTPUTS:
        return None
    return lambda random, draws: random.multivariate_hypergeometric(sizes, events, draws) / sizes, count


def _scores_by_output(leaf: Leaf, groups: Sequence[Tally], table: Table) -> tuple[Permuter, int] | None:
    n = table.cells.n[np.concatenate([group.index for group in groups])]
    are_apart = table.entry.rows == "samples" and table.cells.labels.keys() >= set(leaf.reads.numbers)
    if not (are_apart or (n == 1).all()) or n.sum() * _FEWEST_DRAWS > 50 * _UNITS_DRAWN:
        return None
    top = np.repeat(np.concatenate([group.top for group in groups]) / n, n)
    bottom = np.repeat(np.concatenate([group.bottom for group in groups]) / n, n)
    group_of = np.repeat(np.repeat(np.arange(len(groups)), [len(group.index) for group in groups]), n)
    return _permuting(top, bottom, group_of, np.zeros(len(top), np.int64)), len(top)
