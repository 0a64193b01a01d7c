"""Two yardsticks for a score against a target: a model that meets it, and an equal-category target."""

from copy import copy
from dataclasses import replace
from fractions import Fraction

import numpy as np

from fairness_card.card.views import Compute, Metric, Quantity
from fairness_card.measures.table import Selected, Selection
from fairness_card.measures.targets import wanted
from fairness_card.measures.value import UndefinedError, Value
from fairness_card.quantities.evaluate import Engine
from fairness_card.stats.bootstrap import SEED, cells_read, narrowed
from fairness_card.tables.cells import Labels

_MOST_DRAWS, _FEWEST_DRAWS, _GROUPS_DRAWN = 500, 20, 2000


def perfect_score(quantity: Quantity, selection: Selection, engine: Engine) -> float | None:
    """The mean divergence of a model that draws from the target itself, with as many outputs."""
    leaf, *others = engine.plan.tree(quantity).leaves(filters=selection.filters)
    compute, table = leaf.compute, engine.tables[leaf.table]
    if others or not leaf.measure.is_divergence:
        return None
    rows = Selected(table, selection, cells_read([leaf], table, selection))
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
    random, scores = np.random.default_rng(SEED), []
    for _ in range(min(_MOST_DRAWS, max(_FEWEST_DRAWS, _GROUPS_DRAWN // len(groups)))):
        n = np.concatenate([random.multinomial(size, [*map(float, s.values())]) for _, size, s in groups])
        drawn = Engine(engine.plan, {leaf.table: replace(ideal, cells=replace(cells, n=n))})
        scores.append(float(drawn.value(quantity, selection).exact))
    return float(np.mean(scores))


def under_equal_target(quantity: Quantity, selection: Selection, engine: Engine) -> Value | None:
    """The value if every target were uniform, or None where the quantity has no target or then no value."""
    if not any(leaf.compute.resolved_target for leaf in engine.plan.leaves(quantity)):
        return None
    plan = copy(engine.plan)
    plan.metrics = {name: _with_equal_target(metric) for name, metric in plan.metrics.items()}
    try:
        return Engine(plan, engine.tables).value(quantity, selection)
    except UndefinedError:
        return None


def _with_equal_target(metric: Metric) -> Metric:
    compute = metric.compute
    if not isinstance(compute, Compute) or (target := compute.resolved_target) is None:
        return metric
    equal = {key: dict.fromkeys(shares, Fraction(1, len(shares))) for key, shares in target.shares.items()}
    compute = compute.model_copy(update={"resolved_target": target.model_copy(update={"shares": equal})})
    return metric.model_copy(update={"compute": compute})
