"""A studentised permutation test of the gap between groups."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import erfc, sqrt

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
_LEAST_VARIANCE = 1e-100
# Gives each draw's gap, and its studentised statistic if that is needed. With no generator, the one draw is
# the data as they are.
Permuter = Callable[[np.random.Generator | None, int], tuple[Floats, ...]]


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
    by_cluster = _by_cluster(leaf, groups, table, columns, quantity.across)
    permuter, units = by_cluster or _by_output(leaf, groups, table, quantity.across) or (None, 0)
    if permuter is None:
        return None
    gap = float(max(v.exact for v in values.values()) - min(v.exact for v in values.values()))
    draws = min(_MOST_DRAWS, max(_FEWEST_DRAWS, _UNITS_DRAWN // units))
    random, step = np.random.default_rng(SEED), max(1, _UNITS_AT_ONCE // units)
    drawn = np.hstack([permuter(random, min(step, draws - done)) for done in range(0, draws, step)])
    observed = np.concatenate(permuter(None, 1))
    p = (1 + int((drawn[-1] >= observed[-1] * (1 - 1e-9)).sum())) / (1 + draws)
    if len(observed) > 1:  # permuting hides that a small group varies more, and Welch's test does not
        p = max(p, erfc(sqrt(observed[1] / 2)))
    return PermutationTest(gap, float(drawn[0].mean()), p, columns if by_cluster else ())


def _statistic(means: Floats, variances: Floats, degrees: Floats) -> Floats:
    """For each draw, the largest Welch's t of one group against the others, as a squared normal deviate.

    The others count by their precision, so a tiny group can neither make a gap nor hide one.
    """
    weights = 1 / np.maximum(variances, _LEAST_VARIANCE)

    def of_others(each: Floats) -> Floats:
        return np.asarray(each.sum(axis=1, keepdims=True) - each)

    rest = np.maximum(of_others(weights), _LEAST_VARIANCE)
    variance = 1 / weights + 1 / rest
    squares = (means - of_others(weights * means) / rest) ** 2 / variance
    own = 1 / weights / variance
    # Welch and Satterthwaite's degrees of freedom, and Hill's approximation of t by the normal curve.
    df = 1 / (own**2 / degrees + (1 - own) ** 2 * of_others(weights**2 / degrees) / rest**2)
    return np.asarray((np.maximum(df - 0.5, 0.5) * np.log1p(squares / df)).max(axis=1))


def _by_cluster(
    leaf: Leaf, groups: Sequence[Tally], table: Table, columns: Sequence[str], across: Sequence[str]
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
    return _permuting(*whole.summed(unit), group_of[first], blocks, leaf), len(first)


def _permuting(top: Floats, bottom: Floats, group_of: Integers, blocks: Integers, leaf: Leaf) -> Permuter:
    """Permutes units among the groups, within `blocks`, which must be sorted."""
    by_group, units = np.argsort(group_of, kind="stable"), np.bincount(group_of).astype(float)
    starts = np.searchsorted(group_of[by_group], np.arange(len(units)))
    excess = top - bottom * _quotient(*Tally(blocks, top, bottom).summed(blocks))[blocks]
    excess[np.abs(excess) <= 1e-12 * np.abs(top)] = 0  # rounding
    # Each group gets one more unit's worth of variance, so that a few equal values do not pass for certainty.
    rate = top.sum() / (bottom.sum() or 1)
    usual = rate * (1 - rate) if leaf.is_proportion else (excess**2).sum() / ((bottom**2).sum() or 1)
    # Where every prompt has as many outputs of every group, permuting gives each the same standard error.
    is_balanced = blocks[-1] > 0 and not np.ptp(bottom) and (np.bincount(blocks) == len(units)).all()
    parts = (top, bottom) if is_balanced else (top, bottom, excess, excess**2, excess * bottom, bottom**2)

    def permute(random: np.random.Generator | None, draws: int) -> tuple[Floats, ...]:
        order = by_group[None]
        if random:
            order = np.argsort(blocks + random.random((draws, len(blocks))), axis=1)[:, by_group]
        tops, sizes, *others = (np.add.reduceat(part[order], starts, axis=1) for part in parts)
        gaps = np.ptp(_quotient(tops, sizes), axis=1)
        if is_balanced:
            return (gaps,)
        total, squares, products, weights = others
        means = _quotient(total, sizes)
        spread = squares - 2 * means * products + means**2 * weights
        if leaf.is_proportion and usual > 0:  # a group that is short of events also seems to vary less
            own = (_quotient(tops, sizes) * units + rate) / (units + 1)
            spread *= np.maximum(usual / (own * (1 - own)), 1)
        spread += usual * weights / units
        statistic = _statistic(means, _quotient(spread, sizes**2), np.maximum(units - 1, 1))
        return gaps, statistic

    return permute


def _quotient(top: Floats, bottom: Floats) -> Floats:
    return np.asarray(np.divide(top, bottom, out=np.zeros_like(top), where=bottom != 0))


def _by_output(
    leaf: Leaf, groups: Sequence[Tally], table: Table, across: Sequence[str]
) -> tuple[Permuter, int] | None:
    """Permutes single outputs among the groups, for a table that has no clusters."""
    if not leaf.is_proportion:
        return _scores_by_output(leaf, groups, table)
    sizes = np.array([round(group.bottom.sum()) for group in groups])
    counts = np.array([round(group.top.sum()) for group in groups])
    are_shares, even = leaf.compute.shared_column in across, np.full(len(groups), 1 / len(groups))
    if across[1:] if are_shares else sizes.sum() >= _MOST_OUTPUTS:
        return None

    def deal(random: np.random.Generator | None, draws: int) -> tuple[Floats, Floats]:
        events = counts[None]
        if random and are_shares:
            events = random.multinomial(counts.sum(), even, draws)
        elif random:
            events = random.multivariate_hypergeometric(sizes, counts.sum(), draws)
        rates = (events + 1) / (sizes + 2)  # Agresti and Caffo's variance, which is never zero
        statistic = _statistic(events / sizes, rates * (1 - rates) / sizes, sizes + 1.0)
        return np.ptp(events / sizes, axis=1), statistic

    return deal, len(groups)


def _scores_by_output(leaf: Leaf, groups: Sequence[Tally], table: Table) -> tuple[Permuter, int] | None:
    n = table.cells.n[np.concatenate([group.index for group in groups])]
    are_apart = table.entry.rows == "samples" and table.cells.labels.keys() >= set(leaf.reads.numbers)
    if not (are_apart or (n == 1).all()) or n.sum() * _FEWEST_DRAWS > 50 * _UNITS_DRAWN:
        return None
    top = np.repeat(np.concatenate([group.top for group in groups]) / n, n)
    bottom = np.repeat(np.concatenate([group.bottom for group in groups]) / n, n)
    group_of = np.repeat(np.repeat(np.arange(len(groups)), [len(group.index) for group in groups]), n)
    return _permuting(top, bottom, group_of, np.zeros(len(top), np.int64), leaf), len(top)
