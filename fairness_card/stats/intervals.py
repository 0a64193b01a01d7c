"""Chooses the method of a quantity's confidence interval, node by node of its tree."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from fairness_card.card.model import Quantity
from fairness_card.measures.table import Selection
from fairness_card.measures.value import UndefinedError
from fairness_card.quantities.evaluate import EVERYTHING, Engine
from fairness_card.quantities.resolve import Leaf, terms
from fairness_card.stats import estimate as combine
from fairness_card.stats.bootstrap import bootstrap, cells_read
from fairness_card.stats.clusters import Clustering, Spread, design_effect, is_proportion, tally
from fairness_card.stats.confidence_limits import Limits, clopper_pearson, wilson
from fairness_card.stats.estimate import Estimate, NoIntervalError

_FORMULAS = {"wilson": wilson, "clopper-pearson": clopper_pearson}
_EXTREMES = ("max", "min", "gap", "ratio")
_SET_BY_THE_CARD = ("count", "target")


@dataclass(frozen=True)
class Interval:
    low: float
    high: float  # infinite for a ratio whose divisor may be zero
    method: str
    cluster: tuple[str, ...]  # none where outputs were taken as independent


@dataclass(frozen=True)
class Estimator:
    engine: Engine
    clustering: Clustering
    level: float = 0.95
    _resampled: dict[tuple[str, Selection], Estimate] = field(default_factory=dict, repr=False)
    _spreads: dict[tuple[str, Selection], Spread] = field(default_factory=dict, repr=False)

    @property
    def tail(self) -> float:
        return (1 - self.level) / 2

    def interval(self, quantity: Quantity, selection: Selection = EVERYTHING) -> Interval | None:
        """None where the quantity has no value or the tables allow no interval; `estimate` says why."""
        try:
            return self.interval_of(self.estimate(quantity, selection))
        except (NoIntervalError, UndefinedError):
            return None

    def interval_of(self, estimate: Estimate) -> Interval:
        low, high = estimate.limits(self.tail, 1)
        return Interval(low + 0.0, high + 0.0, estimate.method, estimate.cluster)

    def estimate(
        self, quantity: Quantity, selection: Selection = EVERYTHING, formula: str | None = None
    ) -> Estimate:
        """`formula` is that for a rate: by default Wilson's, and Clopper and Pearson's for a max or min."""
        try:
            self.engine.value(quantity, selection)  # raises if there is no value to put limits on
            return self._quantity(quantity, selection, formula)
        except OverflowError as error:
            raise NoIntervalError("its numbers are too large") from error

    def _quantity(self, quantity: Quantity, selection: Selection, formula: str | None) -> Estimate:
        leaves = self.engine.plan.leaves(quantity, filters=selection.filters)
        if all(leaf.compute.measure in _SET_BY_THE_CARD for leaf in leaves):
            return self._fixed(quantity, selection, leaves)
        countable = all(is_proportion(leaf) or leaf.compute.measure in _SET_BY_THE_CARD for leaf in leaves)
        if not (countable or self._has_extremes(quantity)):
            return self._bootstrap(quantity, selection)
        result = self._own(quantity, selection, formula)
        so_far = self.engine.plan.own_leaves(quantity, filters=selection.filters)
        for key, operand in quantity.operands():
            more = self.engine.plan.leaves(operand, filters=selection.filters)
            join = combine.difference if key == "minus" else combine.quotient
            other = self._quantity(operand, selection, None)
            result = join(result, other, self._overlap(so_far, more, selection))
            so_far += more
        return result

    def _fixed(self, quantity: Quantity, selection: Selection, leaves: Sequence[Leaf]) -> Estimate:
        for leaf in (leaf for leaf in leaves if leaf.compute.measure == "count"):
            planned = self.clustering.design.labels.keys() - self.engine.tables[leaf.table].expected.keys()
            if not planned.issuperset((*leaf.label_columns, *dict(selection.group))):
                raise NoIntervalError("it is a count of outputs; a `share` of them would have one")
        return combine.fixed(float(self.engine.value(quantity, selection).exact))

    def _own(self, quantity: Quantity, selection: Selection, formula: str | None) -> Estimate:
        """A quantity without its `minus` and `over`."""
        selected, take = selection.where(quantity.where), quantity.take
        formula = None if quantity.operands() else formula
        if take is None:
            return self._metric(quantity.metric, [selected], formula)[0]
        if take not in _EXTREMES:
            return self._bootstrap(quantity.model_copy(update={"minus": None, "over": None}), selection)
        labels = self.engine.groups(quantity, quantity.across, selection, with_zero_shares=True)
        groups = [selected.within(quantity.across, group) for group in labels]
        if take in ("max", "min"):
            estimates = self._metric(quantity.metric, groups, formula or "clopper-pearson")
            return combine.highest(estimates) if take == "max" else combine.lowest(estimates)
        leaves = self.engine.plan.own_leaves(quantity)
        are_shares = len(leaves) == 1 and leaves[0].compute.shared_column in quantity.across
        are_shares = are_shares and leaves[0].metric.name == quantity.metric
        estimates = self._metric(quantity.metric, groups, None)
        return (combine.gap if take == "gap" else combine.ratio)(estimates, are_shares)

    def _metric(self, name: str, groups: Sequence[Selection], formula: str | None) -> list[Estimate]:
        plain, compute = Quantity(metric=name), self.engine.plan.metrics[name].compute
        if isinstance(compute, Quantity):
            return [self._quantity(compute, group, formula) for group in groups]
        (leaf,) = self.engine.plan.leaves(plain)
        if not is_proportion(leaf):
            return [self._quantity(plain, group, None) for group in groups]
        spreads = [self._spread(leaf, group) for group in groups]
        peers = (
            spreads if groups[1:] else [self._spread(leaf, s) for s in self._other_slices(leaf, groups[0])]
        )
        pooled = design_effect(peers)
        return [
            self._rate(leaf, group, spread, pooled, formula or "wilson")
            for group, spread in zip(groups, spreads, strict=True)
        ]

    def _rate(self, leaf: Leaf, group: Selection, spread: Spread, pooled: float, formula: str) -> Estimate:
        rate = float(self.engine.value(Quantity(metric=leaf.metric.name), group).exact)

        def limits(tail: float, scale: float) -> Limits:
            return _FORMULAS[formula](rate, spread.worth(pooled, self.tail, scale), tail)

        columns = self.clustering.columns(leaf, self.engine.tables[leaf.table]) if spread.clusters else ()
        return Estimate(rate, limits, formula, columns, spread.clusters or round(spread.outputs))

    def _spread(self, leaf: Leaf, group: Selection) -> Spread:
        key, table = (leaf.metric.name, group), self.engine.tables[leaf.table]
        if key not in self._spreads:
            self._spreads[key] = Spread.of(
                tally(leaf, table, group), table, self.clustering.columns(leaf, table)
            )
        return self._spreads[key]

    def _other_slices(self, leaf: Leaf, group: Selection) -> list[Selection]:
        """For the rate of one slice, that of each: a slice with few events says little about clustering."""
        table = self.engine.tables[leaf.table]
        if "slice" not in table.cells.labels or not self.clustering.columns(leaf, table):
            return []
        of_slices = {"slice", *self.clustering.design.attributes}
        wider = Selection(
            tuple(rule for rule in group.filters if rule.column not in of_slices),
            tuple(pair for pair in group.group if pair[0] not in of_slices),
        )
        if len(np.unique(table.cells.labels["slice"].codes[table.rows(group).index])) != 1:
            return []
        return [wider.within(["slice"], labels) for labels in table.rows(wider).split("slice")]

    def _bootstrap(self, quantity: Quantity, selection: Selection) -> Estimate:
        key = (quantity.model_dump_json(include=set(Quantity.model_fields)), selection)
        if key not in self._resampled:
            self._resampled[key] = bootstrap(quantity, selection, self.engine, self.clustering)
        return self._resampled[key]

    def _has_extremes(self, quantity: Quantity) -> bool:
        inner = (self.engine.plan.metrics[term.metric].compute for term, _ in terms(quantity, ()))
        return any(term.take in _EXTREMES for term, _ in terms(quantity, ())) or any(
            isinstance(compute, Quantity) and self._has_extremes(compute) for compute in inner
        )

    def _overlap(self, these: Sequence[Leaf], those: Sequence[Leaf], selection: Selection) -> bool:
        return any(
            np.intersect1d(cells_read([a], table, selection), cells_read([b], table, selection)).size
            for a in these
            for b in those
            if (table := self.engine.tables[a.table]) is self.engine.tables[b.table]
        )
