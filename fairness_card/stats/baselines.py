"""Two yardsticks for a divergence: what a fair model would score, and an equal-category target."""

from copy import copy
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from fairness_card.card.views import Compute, Metric, Quantity, Target
from fairness_card.measures.table import Selected, Selection, Table
from fairness_card.measures.targets import wanted
from fairness_card.measures.value import UndefinedError, Value
from fairness_card.quantities.evaluate import Engine
from fairness_card.quantities.tree import Leaf
from fairness_card.stats.bootstrap import Draw, cells_read, narrowed, single_outputs, values_under
from fairness_card.stats.clusters import Clustering, numbered
from fairness_card.stats.estimate import NoIntervalError
from fairness_card.tables.cells import Labels, Sums

FAIR_LEVEL = 0.99
_MOST_DRAWS, _FEWEST_DRAWS = 500, 20
_GROUPS_IN_A_DRAW, _OUTPUTS_IN_A_GROUP = 4, 100  # a larger table gets fewer draws
_MOST_SHUFFLED = 100_000  # outputs; with more, chance adds next to nothing


@dataclass(frozen=True)
class FairScore:
    """The mean score of a fair model with as many outputs, and the interval that holds 99% of its scores."""

    mean: float
    low: float
    high: float


def fair_score(
    quantity: Quantity, selection: Selection, engine: Engine, clustering: Clustering, most: int = _MOST_DRAWS
) -> FairScore | None:
    """Simulates a fair model, at most so many times. None for a quantity that is no divergence."""
    from scipy.special import gammaincinv

    node = engine.plan.tree(quantity)
    leaf, *others = node.leaves(filters=selection.filters)
    if others or not (leaf.measure.is_divergence or leaf.measure.compares):
        return None
    table = engine.tables[leaf.table]
    rows = Selected(table, selection, cells_read([leaf], table, selection))
    try:
        draw, groups = (
            _from_the_target(leaf, rows) if leaf.measure.is_divergence else _shuffled(leaf, rows, clustering)
        )
    except NoIntervalError:
        return None  # the table does not have the single outputs, or has too many
    count = min(most, max(_FEWEST_DRAWS, most * _GROUPS_IN_A_DRAW // groups))
    scores = np.array(values_under(node, selection, engine, {leaf.table: draw}, count))
    if not len(scores):
        return None
    mean, floor = float(scores.mean()), min(float(scores.min()), 0)
    if not np.ptp(scores):
        return FairScore(mean, mean, mean)
    # A few hundred draws cannot place so far a quantile, and a divergence is close to a gamma variate.
    shape, tail = (mean - floor) ** 2 / scores.var(ddof=1), (1 - FAIR_LEVEL) / 2
    ends = floor + gammaincinv(shape, [tail, 1 - tail]) / shape * (mean - floor)
    return FairScore(mean, *np.clip(ends, *node.span()).tolist())


def _from_the_target(leaf: Leaf, rows: Selected) -> tuple[Draw, int]:
    """Draws each group's labels from its target. The number of groups says how much work a draw is."""
    compute, table = leaf.compute, rows.table
    apart = [column for column in leaf.label_columns if column != compute.column]
    groups = [
        (
            int(part.index[0]),
            part.label_counts(compute.column, compute.exclude).total(),
            wanted(part, compute),
        )
        for part in rows.split(*apart).values()
    ]
    # A cell for each group and each label of its target, whether or not any output had that label.
    labels = [label for _, _, shares in groups for label in shares]
    names = {name: code for code, name in enumerate(dict.fromkeys(labels))}
    ideal = narrowed(table, np.array([cell for cell, _, shares in groups for _ in shares]), ())
    column = Labels(tuple(names), np.array([names[label] for label in labels]))
    cells = replace(ideal.cells, labels={**ideal.cells.labels, compute.column: column})

    def draw(random: np.random.Generator) -> Table:
        n = np.concatenate([random.multinomial(size, [*map(float, s.values())]) for _, size, s in groups])
        return replace(ideal, cells=replace(cells, n=n))

    return draw, len(groups)


def _shuffled(leaf: Leaf, rows: Selected, clustering: Clustering) -> tuple[Draw, int]:
    """Permutes the groups' labels among the outputs of each prompt."""
    assert leaf.measure.compares
    compared = leaf.measure.compares(leaf.compute)
    if rows.outputs() > _MOST_SHUFFLED:
        raise NoIntervalError("there are too many outputs")
    table = single_outputs(narrowed(rows.table, rows.labelled(compared).index, leaf.reads.numbers), [leaf])
    table = narrowed(table, np.repeat(np.arange(len(table.cells)), table.cells.n))
    n, groups, every = table.cells.n, table.cells.labels[compared], np.arange(len(table.cells))
    sums = {name: Sums(s.totals // n, s.denominator, s.present // n) for name, s in table.cells.sums.items()}
    cells = replace(table.cells, n=np.ones_like(n), sums=sums)
    apart = [column for column, _ in leaf.grouping]
    prompts = [column for column in clustering.columns(leaf, table) if column != compared]
    blocks = numbered(cells, [*apart, *prompts], every)
    if numbered(cells, [*apart, *prompts, compared], every).max() == blocks.max():  # no prompt has two groups
        blocks = numbered(cells, apart, every)
    in_order = np.argsort(blocks, kind="stable")

    def draw(random: np.random.Generator) -> Table:
        codes = np.empty_like(groups.codes)
        codes[in_order] = groups.codes[np.argsort(blocks + random.random(len(blocks)))]
        labels = {**cells.labels, compared: Labels(groups.names, codes)}
        return replace(table, cells=replace(cells, labels=labels), _partitions={})

    return draw, len(groups.names) + len(every) // _OUTPUTS_IN_A_GROUP


def under_equal_target(quantity: Quantity, selection: Selection, engine: Engine) -> Value | None:
    """The value if every target were uniform, or None where the quantity has no target or then no value."""
    if not any(leaf.compute.resolved_target for leaf in engine.plan.leaves(quantity)):
        return None
    try:
        return with_target(engine, None).value(quantity, selection)
    except UndefinedError:
        return None


def with_target(engine: Engine, other: Target | None) -> Engine:
    """The same metrics against another target; or with None, against equal shares of their own's labels."""
    plan = copy(engine.plan)
    plan.metrics = {name: _retargeted(metric, other) for name, metric in plan.metrics.items()}
    return Engine(plan, engine.tables)


def _retargeted(metric: Metric, other: Target | None) -> Metric:
    compute = metric.compute
    if not isinstance(compute, Compute) or (target := compute.resolved_target) is None:
        return metric
    equal = {key: dict.fromkeys(shares, Fraction(1, len(shares))) for key, shares in target.shares.items()}
    compute = compute.model_copy(
        update={"resolved_target": other or target.model_copy(update={"shares": equal})}
    )
    return metric.model_copy(update={"compute": compute})
