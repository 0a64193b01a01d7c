"""Limits for any measure: the same engine, over tables that are drawn again from the one at hand."""

from collections.abc import Sequence
from math import inf, sqrt

import numpy as np

from fairness_card.card.views import Quantity
from fairness_card.derivation.engine import Engine
from fairness_card.derivation.plan import Leaf
from fairness_card.measures import MEASURES
from fairness_card.measures.selection import Selection
from fairness_card.measures.table import Table
from fairness_card.measures.value import UndefinedError
from fairness_card.stats.clusters import Clustering, linking_columns, numbered
from fairness_card.stats.estimate import Estimate, NoIntervalError, NoVariationError
from fairness_card.stats.limits import Limits, t_quantile
from fairness_card.stats.resampling import Draw, drawing_clusters, drawing_outputs, narrowed
from fairness_card.stats.tallies import is_proportion
from fairness_card.tables.cells import Integers

SEED = 0
# Draws give a standard error, not a far quantile, so a few hundred do; large tables get fewer.
_MOST_DRAWS, _FEWEST_DRAWS, _CELLS_DRAWN = 400, 50, 400_000
_MOST_UNDEFINED = 0.2


def bootstrap(quantity: Quantity, selection: Selection, engine: Engine, clustering: Clustering) -> Estimate:
    value = float(engine.value(quantity, selection).exact)
    leaves = engine.plan.leaves(quantity, filters=selection.filters)
    draws, sizes, cells = {}, [], 0
    for name in dict.fromkeys(leaf.table for leaf in leaves):
        own = [leaf for leaf in leaves if leaf.table == name]
        numbers = {column for leaf in own for column in leaf.reads.numbers}
        table = narrowed(engine.tables[name], cells_read(own, engine.tables[name], selection), numbers)
        draws[name], columns, units = _drawing(table, own, clustering)
        sizes.append((units, columns))
        cells += len(table.cells)
    count = min(_MOST_DRAWS, max(_FEWEST_DRAWS, _CELLS_DRAWN // max(cells, 1)))
    drawn = np.array(_values(quantity, selection, engine, draws, count))
    units, columns = min(sizes)
    if len(drawn) < count * (1 - _MOST_UNDEFINED):
        raise NoIntervalError("with so few outputs it often has no value")
    if np.ptp(drawn) == 0:
        raise NoVariationError("the outputs do not vary, which leaves nothing to estimate an error from")
    error, bias = float(drawn.std(ddof=1)) * sqrt(units / (units - 1)), float(drawn.mean()) - value
    least, most = _span(quantity, leaves)
    least = least if min(value, drawn.min()) >= least else -inf  # a "count" may be a difference of counts

    def limits(tail: float, scale: float) -> Limits:
        half = t_quantile(tail, min(units * scale, len(drawn)) - 1) * error / sqrt(scale)
        # A divergence reads too high in a small sample, so the limit on that side allows for the bias.
        low, high = value - half - max(bias, 0) / scale, value + half - min(bias, 0) / scale
        return max(low, least), min(high, most)

    return Estimate(value, limits, "bootstrap", columns, units)


def cells_read(leaves: Sequence[Leaf], table: Table, selection: Selection) -> Integers:
    selections = (
        Selection(f.filters, selection.group).without_group(f.compute.shared_column) for f in leaves
    )
    return np.unique(np.concatenate([table.rows(selected).index for selected in selections]))


def _drawing(
    table: Table, leaves: Sequence[Leaf], clustering: Clustering
) -> tuple[Draw, tuple[str, ...], int]:
    linked = next(filter(linking_columns, leaves), leaves[0])
    for columns in (clustering.columns(linked, table), linking_columns(linked)):
        clusters = len(np.unique(numbered(table.cells, columns, np.flatnonzero(table.cells.n))))
        if clusters > 1:
            return drawing_clusters(table, leaves, columns), columns, clusters
    outputs = int(table.cells.n.sum())
    if outputs < 2 or linking_columns(linked):
        raise NoIntervalError(f"it rests on a single {''.join(linking_columns(linked)) or 'row'}")
    return drawing_outputs(table, leaves), (), outputs


def _values(
    quantity: Quantity, selection: Selection, engine: Engine, draws: dict[str, Draw], count: int
) -> list[float]:
    random, values = np.random.default_rng(SEED), []
    for _ in range(count):
        drawn = Engine(engine.plan, {name: draw(random) for name, draw in draws.items()})
        try:
            values.append(float(drawn.value(quantity, selection).exact))
        except UndefinedError:
            continue  # the caller counts these
    return values


def _span(quantity: Quantity, leaves: Sequence[Leaf]) -> Limits:
    if len(leaves) > 1 or leaves[0].metric.name != quantity.metric:
        return -inf, inf
    if quantity.take == "sd":
        return 0, inf
    if is_proportion(leaves[0]):
        return 0, 1
    least, most = MEASURES[leaves[0].compute.measure].span
    return max(least, 0) if leaves[0].metric.unit == "count" else least, most
