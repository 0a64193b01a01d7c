"""The intervals that papers print most, and that `analyze` does not use: t, normal and percentile."""

from math import sqrt

import numpy as np

from fairness_card.measures.table import Selection
from fairness_card.measures.value import monte_carlo_range
from fairness_card.quantities.evaluate import Engine
from fairness_card.quantities.tree import Leaf, Node, Term, written_out
from fairness_card.stats.bootstrap import SEED, pulls, resampled
from fairness_card.stats.confidence_limits import Limits, t_quantile, z_quantile
from fairness_card.stats.estimate import NoIntervalError
from fairness_card.stats.intervals import Estimator, Interval
from fairness_card.tables.cells import Floats

_FEWEST_DRAWS, _MOST_DRAWS = 200, 2000
_DRAWS_IN_A_TAIL = 10


def _group_values(term: Term, selection: Selection, engine: Engine) -> Floats:
    return np.array([float(value.exact) for value in engine.across(term, selection).values()])


def of_a_mean(node: Node, selection: Selection, estimator: Estimator, method: str) -> Interval:
    """The mean, give or take a quantile of `t` or of the `normal` distribution times its standard error."""
    inner, selected = written_out(node, selection)
    mean, columns = float(estimator.engine.value(node, selection).exact), tuple[str, ...]()
    if isinstance(inner, Term) and inner.take == "mean":
        values = _group_values(inner, selected, estimator.engine)
        squares, units, is_wald = float(((values - mean) ** 2).sum()) / len(values) ** 2, len(values), False
    elif isinstance(inner, Leaf) and (
        inner.is_proportion or (inner.measure.is_mean and not inner.compute.weight)
    ):
        table = estimator.engine.tables[inner.table]
        squares, _, units, columns = pulls(inner, selected, table, estimator.clustering, mean)
        is_wald = method == "normal" and inner.is_proportion and not columns
    else:
        raise NoIntervalError(f"{method} is a method for a mean or a rate, and this is neither")
    if units < 2:
        raise NoIntervalError("it rests on a single value")
    error = sqrt(squares if is_wald else squares * units / (units - 1))
    quantile = t_quantile(estimator.tail, units - 1) if method == "t" else z_quantile(estimator.tail)
    # Many scripts write the normal quantile as 1.96.
    near, far = (
        error * each for each in sorted((quantile, quantile if method == "t" else round(quantile, 2)))
    )
    room = (mean - far, mean - near), (mean + near, mean + far)
    return Interval(mean - quantile * error, mean + quantile * error, method, columns, room)


def percentile(node: Node, selection: Selection, estimator: Estimator, draws: int) -> Interval:
    """The percentile bootstrap, with the room that another run of so many `draws` has at each end."""
    (inner, selected), engine = written_out(node, selection), estimator.engine
    if (
        isinstance(inner, Term)
        and inner.take in ("mean", "median")
        and _draws_groups(inner, selected, estimator)
    ):
        values, random = _group_values(inner, selected, engine), np.random.default_rng(SEED)
        take = np.mean if inner.take == "mean" else np.median
        drawn, columns = (
            np.array([take(random.choice(values, len(values))) for _ in range(_MOST_DRAWS)]),
            inner.across,
        )
    else:
        drawn, _, columns = resampled(
            node, selection, engine, estimator.clustering, (_FEWEST_DRAWS, _MOST_DRAWS)
        )

    def room(share: float) -> Limits:
        least, most = monte_carlo_range(share, (draws, len(drawn)))
        return _quantile(drawn, least), _quantile(drawn, most)

    tails = (estimator.tail, 1 - estimator.tail)
    low, high = np.quantile(drawn, tails).tolist()
    return Interval(low, high, "bootstrap", columns, (room(tails[0]), room(tails[1])))


def _quantile(drawn: Floats, share: float) -> float:
    """Beyond the last few draws, a tail is carried on as a normal one, unless it ends at a bound."""
    edge = _DRAWS_IN_A_TAIL / len(drawn)
    known = min(max(share, edge), 1 - edge)
    median, found = np.quantile(drawn, [0.5, known]).tolist()
    if known == share or found in (drawn.min(), drawn.max()):
        return float(found)
    return float(median + (found - median) * z_quantile(share) / z_quantile(known))


def _draws_groups(term: Term, selection: Selection, estimator: Estimator) -> bool:
    """Whether the groups of a `take` are themselves the clusters, or single outputs."""
    if set(estimator.clustering.chosen or ()) == set(term.across):
        return True
    leaf = term.grouped_leaves(selection.filters)[0]
    rows = estimator.engine.tables[leaf.table].rows(Selection(leaf.filters, selection.group))
    return all(each.outputs() == 1 for each in rows.split(*term.across).values())
