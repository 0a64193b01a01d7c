"""Bootstrap limits for any measure: resamples clusters or outputs, and computes the quantity again."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from math import sqrt

import numpy as np

from fairness_card.measures.general import holds_totals
from fairness_card.measures.table import EVERYTHING, Selection, Table
from fairness_card.measures.value import UndefinedError
from fairness_card.quantities.evaluate import Engine
from fairness_card.quantities.tree import Leaf, Node, written_out
from fairness_card.stats.clusters import Clustering, counted_columns, numbered
from fairness_card.stats.confidence_limits import Limits, t_quantile
from fairness_card.stats.estimate import Estimate, NoIntervalError, NoVariationError
from fairness_card.tables.cells import Cells, Floats, Integers, Labels, Sums

SEED = 0
# Draws give a standard error, not a far quantile, so a few hundred do; large tables get fewer.
_MOST_DRAWS, _FEWEST_DRAWS, _CELLS_IN_A_DRAW = 400, 50, 1000
_MOST_UNDEFINED = 0.2

Draw = Callable[[np.random.Generator], Table]


def bootstrap(
    node: Node, selection: Selection, engine: Engine, clustering: Clustering, ends: Limits | None
) -> Estimate:
    """Given the `ends` of its scale, the limits of a mean also allow for a long tail."""
    value = float(engine.value(node, selection).exact)
    drawn, units, columns = resampled(node, selection, engine, clustering, (_FEWEST_DRAWS, _MOST_DRAWS))
    error, bias = float(drawn.std(ddof=1)) * sqrt(units / (units - 1)), float(drawn.mean()) - value
    (leaf, selected), skews = written_out(node, selection), [0.0]
    if ends and isinstance(leaf, Leaf) and leaf.is_additive and ends[0] < value < ends[1]:
        squares, cubes, *_ = pulls(leaf, selected, engine.tables[leaf.table], clustering, value)
        # Values that crowd against one end of a scale are skewed, whether or not the sample shows it.
        skews += [cubes / squares**1.5 if squares else 0, sum(2 * error / (value - end) for end in ends)]

    def limits(tail: float, scale: float) -> Limits:
        t = t_quantile(tail, min(units * scale, len(drawn)) - 1)
        # Twice the Cornish-Fisher term, since a sample that misses the tail understates its skewness too.
        low, high = (
            error / sqrt(scale) * (side * t + pick(skews) * (2 * t**2 + 1) / 3 / sqrt(scale))
            for side, pick in ((-1, min), (1, max))
        )
        # A divergence reads too high in a small sample, so the limit on that side allows for the bias.
        return value + low - max(bias, 0) / scale, value + high - min(bias, 0) / scale

    return Estimate(value, limits, "bootstrap", columns, units)


def pulls(
    leaf: Leaf, selection: Selection, table: Table, clustering: Clustering, mean: float
) -> tuple[float, float, int, tuple[str, ...]]:
    """The sums of the squares and cubes of each unit's pull on a mean, the units, and a cluster's columns."""
    table = narrowed(table, cells_read([leaf], table, selection), leaf.reads.numbers)
    columns, tally = clustering.columns(leaf, table), leaf.tally(table, selection)
    top, bottom = tally.summed(numbered(table.cells, columns, tally.index))
    n = np.ones(len(top), np.int64)
    if len(top) < 2:
        table = single_outputs(table, [leaf])
        tally, columns = leaf.tally(table, selection), ()
        top, bottom, n = tally.top, tally.bottom, table.cells.n[tally.index]
    each = (top - mean * bottom) / n / bottom.sum()
    return float((n * each**2).sum()), float((n * each**3).sum()), int(n.sum()), columns


def resampled(
    node: Node, selection: Selection, engine: Engine, clustering: Clustering, counts: tuple[int, int]
) -> tuple[Floats, int, tuple[str, ...]]:
    """The values of some resamples, how many units were drawn from, and the columns of their clusters.

    `counts` has the fewest and the most resamples; a large table gets fewer.
    """
    leaves, (fewest, most) = node.leaves(filters=selection.filters), counts
    draws, sizes, cells = {}, [], 0
    for name in dict.fromkeys(leaf.table for leaf in leaves):
        own = [leaf for leaf in leaves if leaf.table == name]
        numbers = {column for leaf in own for column in leaf.reads.numbers}
        table = narrowed(engine.tables[name], cells_read(own, engine.tables[name], selection), numbers)
        draws[name], columns, units = _drawing(table, own, clustering)
        sizes.append((units, columns))
        cells += len(table.cells)
    count = min(most, max(fewest, most * _CELLS_IN_A_DRAW // max(cells, 1)))
    drawn = np.array(values_under(node, selection, engine, draws, count))
    units, columns = min(sizes)
    if len(drawn) < count * (1 - _MOST_UNDEFINED):
        raise NoIntervalError("with so few outputs it often has no value")
    if np.ptp(drawn) == 0:
        raise NoVariationError("the outputs do not vary, which leaves nothing to estimate an error from")
    return drawn, units, columns


def cells_read(leaves: Sequence[Leaf], table: Table, selection: Selection) -> Integers:
    selections = (
        Selection(f.filters, selection.group).without_group(f.compute.shared_column) for f in leaves
    )
    return np.unique(np.concatenate([table.rows(selected).index for selected in selections]))


def _drawing(
    table: Table, leaves: Sequence[Leaf], clustering: Clustering
) -> tuple[Draw, tuple[str, ...], int]:
    linked = next((leaf for leaf in leaves if leaf.paired_by), leaves[0])
    for columns in (clustering.columns(linked, table), linked.paired_by):
        clusters = len(np.unique(numbered(table.cells, columns, np.flatnonzero(table.cells.n))))
        if clusters > 1:
            return drawing_clusters(table, leaves, columns), columns, clusters
    outputs = int(table.cells.n.sum())
    if outputs < 2 or linked.paired_by:
        raise NoIntervalError(f"it rests on a single {''.join(linked.paired_by) or 'row'}")
    return drawing_outputs(table, leaves), (), outputs


def values_under(
    node: Node, selection: Selection, engine: Engine, draws: dict[str, Draw], count: int
) -> list[float]:
    """The quantity's value in so many draws of its tables, but for those in which it has none."""
    random, values = np.random.default_rng(SEED), []
    for _ in range(count):
        drawn = Engine(engine.plan, {name: draw(random) for name, draw in draws.items()})
        try:
            values.append(float(drawn.value(node, selection).exact))
        except UndefinedError:
            continue
    return values


def narrowed(table: Table, index: Integers, numbers: Iterable[str] | None = None) -> Table:
    """A copy of a table with only these cells, and only these columns of numbers."""
    cells = table.cells
    sums = {name: cells.sums[name] for name in (cells.sums if numbers is None else numbers)}
    optional = cells.optional if numbers is None else {}
    narrow = replace(
        cells,
        n=cells.n[index],
        labels={name: Labels(column.names, column.codes[index]) for name, column in cells.labels.items()},
        sums={name: Sums(s.totals[index], s.denominator, s.present[index]) for name, s in sums.items()},
        first_row=cells.first_row[index],
        verbatim={},
        optional={
            name: Sums(s.totals[index], s.denominator, s.present[index]) for name, s in optional.items()
        },
    )
    failed = None if table.failed is None or numbers is not None else table.failed[index]
    return replace(table, cells=narrow, failed=failed, _partitions={})


def drawing_clusters(table: Table, leaves: Sequence[Leaf], columns: Sequence[str]) -> Draw:
    """Draws whole clusters with replacement, and keeps as many of each group as there were."""
    cells, everything = table.cells, np.arange(len(table.cells))
    cluster = numbered(cells, columns, everything)
    first = np.unique(cluster, return_index=True)[1]
    # Clusters that lie within the groups are drawn group by group; those that span them stay whole.
    nested = [
        column
        for column in _grouping(leaves)
        if np.array_equal(cells.labels[column].codes, cells.labels[column].codes[first][cluster])
    ]
    once = np.ones(len(first), np.int64)
    counts = _resampler(once, _strata(cells, nested, first, once))
    # In a table of means, a weight does not count `n` times, so it must be repeated itself.
    weights = {
        weight
        for leaf in leaves
        if (weight := leaf.compute.weight) and table.entry.rows == "cells"
        if not holds_totals(table.rows(EVERYTHING), weight)
    }

    def draw(random: np.random.Generator) -> Table:
        times = counts(random)[cluster]
        sums = {
            name: Sums(s.totals * (times**2 if name in weights else times), s.denominator, s.present * times)
            for name, s in cells.sums.items()
        }
        return replace(table, cells=replace(cells, n=cells.n * times, sums=sums))

    return draw


def drawing_outputs(table: Table, leaves: Sequence[Leaf]) -> Draw:
    """Draws single outputs with replacement, within the groups."""
    table = single_outputs(table, leaves)
    cells = table.cells
    counts = _resampler(cells.n, _strata(cells, _grouping(leaves), np.arange(len(cells)), cells.n))
    each = np.maximum(cells.n, 1)

    def draw(random: np.random.Generator) -> Table:
        n = counts(random)
        sums = {
            name: Sums(s.totals * n // each, s.denominator, s.present * n // each)
            for name, s in cells.sums.items()
        }
        return replace(table, cells=replace(cells, n=n, sums=sums))

    return draw


def single_outputs(table: Table, leaves: Sequence[Leaf]) -> Table:
    """The table with cells whose outputs are all the same, which a table of means does not reveal."""
    cells = table.cells
    apart = {column for leaf in leaves for column in leaf.reads.per_output} | cells.labels.keys()
    if (cells.n <= 1).all() or cells.sums.keys() <= (apart if table.entry.rows == "samples" else set()):
        return table
    if len(cells.sums) > 1 or not all(leaf.counts_events for leaf in leaves if leaf.reads.numbers):
        if table.entry.rows == "samples":
            raise NoIntervalError("the outputs were pooled as they were read")
        raise NoIntervalError("the table holds means, and not how outputs vary around them")
    ((name, sums),) = cells.sums.items()
    events = np.rint((sums.totals / sums.denominator).astype(float)).astype(np.int64)
    n = np.concatenate([events, sums.present - events])
    table = narrowed(table, np.tile(np.arange(len(cells)), 2))
    totals = np.concatenate([events, np.zeros_like(events)]).astype(object)
    return replace(table, cells=replace(table.cells, n=n, sums={name: Sums(totals, 1, n)}))


def _grouping(leaves: Sequence[Leaf]) -> list[str]:
    """The columns whose groups have a size that was set, as against those that are read from outputs."""
    read = {column for leaf in leaves for column in counted_columns(leaf)}
    return sorted({column for leaf in leaves for column in leaf.label_columns} - read)


def _strata(cells: Cells, columns: Sequence[str], index: Integers, sizes: Integers) -> Integers:
    """The strata of a stratified bootstrap. A stratum of one could never vary, so then there is only one."""
    strata = numbered(cells, columns, index)
    return strata if (np.bincount(strata, sizes) != 1).all() else np.zeros_like(strata)


def _resampler(sizes: Integers, strata: Integers) -> Callable[[np.random.Generator], Integers]:
    order = np.argsort(strata, kind="stable")
    members = [m for m in np.split(order, np.flatnonzero(np.diff(strata[order])) + 1) if sizes[m].any()]
    chances = [(m, int(sizes[m].sum()), sizes[m] / sizes[m].sum()) for m in members]

    def resample(random: np.random.Generator) -> Integers:
        counts = np.zeros(len(sizes), np.int64)
        for member, total, chance in chances:
            counts[member] = random.multinomial(total, chance)
        return counts

    return resample
