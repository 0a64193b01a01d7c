"""Chooses the method of a quantity's confidence interval, node by node of its tree."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import copysign, isfinite

import numpy as np

from fairness_card.card.views import Quantity
from fairness_card.measures.table import EVERYTHING, Selection
from fairness_card.measures.takes import EXTREMES
from fairness_card.measures.value import UndefinedError
from fairness_card.quantities.evaluate import Engine
from fairness_card.quantities.tree import Formula, Leaf, Node, Term
from fairness_card.stats import estimate as combine
from fairness_card.stats.bootstrap import bootstrap, cells_read
from fairness_card.stats.clusters import Clustering, Spread, design_effect, numbered
from fairness_card.stats.confidence_limits import Limits, clopper_pearson, wilson
from fairness_card.stats.estimate import Estimate, NoIntervalError, NoVariationError
from fairness_card.stats.scales import Scales

_FORMULAS = {"wilson": wilson, "clopper-pearson": clopper_pearson}
_COMBINE = {"minus": combine.difference, "over": combine.quotient}  # by operator


@dataclass(frozen=True)
class Interval:
    low: float
    high: float  # infinite for a ratio whose divisor may be zero
    method: str
    cluster: tuple[str, ...]  # none where outputs were taken as independent
    room: tuple[Limits, Limits] | None = None  # where another run of the same method may put each end


@dataclass(frozen=True)
class Estimator:
    engine: Engine
    clustering: Clustering
    level: float = 0.95
    allows_for_unseen: bool = True  # clusters and long tails, which the textbook formulas do not
    bounds_constants: bool = False  # whether a score that never varies gets limits, as a test needs
    _resampled: dict[tuple[Node, Selection], Estimate] = field(default_factory=dict, repr=False)
    _spreads: dict[tuple[str, Selection], Spread] = field(default_factory=dict, repr=False)

    @property
    def tail(self) -> float:
        return (1 - self.level) / 2

    @cached_property
    def scales(self) -> Scales:
        return Scales(self.engine)

    def on(self, engine: Engine) -> "Estimator":
        return replace(self, engine=engine, _resampled={}, _spreads={})

    def interval(self, quantity: Quantity, selection: Selection = EVERYTHING) -> Interval | None:
        """The interval of a quantity, or None where it has no value or no interval; `estimate` says why."""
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
        """A quantity's value with its confidence limits. Raises `NoIntervalError` where it has none.

        `formula` is the method for a rate: by default Wilson's, and Clopper and Pearson's for a max or min.
        """
        try:
            self.engine.value(quantity, selection)  # raises if there is no value to put limits on
            node = self.engine.plan.tree(quantity)
            found = self._node(node, selection, formula)
            return combine.within(found, self.scales.of(node, found.value))
        except OverflowError as error:
            raise NoIntervalError("its numbers are too large") from error

    def _node(self, node: Node, selection: Selection, formula: str | None) -> Estimate:
        leaves = node.leaves(filters=selection.filters)
        if cause := next((leaf.measure.no_interval for leaf in leaves if leaf.measure.no_interval), None):
            raise NoIntervalError(cause)
        if all(leaf.measure.is_fixed for leaf in leaves):
            return self._fixed(node, selection, leaves)
        countable = all(leaf.is_proportion or leaf.measure.is_fixed for leaf in leaves)
        if countable or any(term.take in EXTREMES for term in node.terms(nested=True)):
            return self._by_parts(node, selection, formula)
        return self._bootstrap(node, selection)

    def _by_parts(self, node: Node, selection: Selection, formula: str | None) -> Estimate:
        if isinstance(node, Term):
            return self._term(node, selection, formula)
        left, right = self._by_parts(node.left, selection, None), self._node(node.right, selection, None)
        these, those = (side.leaves(filters=selection.filters) for side in (node.left, node.right))
        return _COMBINE[node.operator.key](left, right, self._overlap(these, those, selection))

    def _fixed(self, node: Node, selection: Selection, leaves: Sequence[Leaf]) -> Estimate:
        for leaf in (leaf for leaf in leaves if leaf.measure.is_count):
            planned = self.clustering.design.labels.keys() - self.engine.tables[leaf.table].expected.keys()
            if not planned.issuperset((*leaf.label_columns, *dict(selection.group))):
                raise NoIntervalError("it is a count of outputs; a `share` of them would have one")
        return combine.fixed(float(self.engine.value(node, selection).exact))

    def _term(self, term: Term, selection: Selection, formula: str | None) -> Estimate:
        selected, take = selection.narrowed(term.filters), term.take
        if take is None:
            return self._metric(term, [selected], formula)[0]
        if take not in EXTREMES:
            return self._bootstrap(term, selection)
        labels = self.engine.groups(term, term.across, selection, with_zero_shares=True)
        groups = [selected.within(term.across, group) for group in labels]
        if take in ("max", "min"):
            estimates = self._metric(term, groups, formula or "clopper-pearson")
            return combine.highest(estimates) if take == "max" else combine.lowest(estimates)
        are_shares = isinstance(term.body, Leaf) and term.body.compute.shared_column in term.across
        return (combine.gap if take == "gap" else combine.ratio)(self._metric(term, groups, None), are_shares)

    def _metric(self, term: Term, groups: Sequence[Selection], formula: str | None) -> list[Estimate]:
        """The estimate of a term's metric in each group."""
        plain, leaf = replace(term, filters=(), take=None, across=()), term.body
        if isinstance(leaf, Formula):
            return [self._bootstrap(plain, group) for group in groups]
        if not isinstance(leaf, Leaf):
            return [self._node(leaf, group, formula) for group in groups]
        if not leaf.is_proportion:
            return [self._node(plain, group, None) for group in groups]
        spreads = [self._spread(leaf, group) for group in groups]
        peers = (
            spreads if groups[1:] else [self._spread(leaf, s) for s in self._other_slices(leaf, groups[0])]
        )
        pooled = design_effect(peers)
        return [
            self._rate(leaf, group, spread, pooled, spread.is_rare_among(peers), formula or "wilson")
            for group, spread in zip(groups, spreads, strict=True)
        ]

    def _rate(
        self, leaf: Leaf, group: Selection, spread: Spread, pooled: float, is_rare: bool, formula: str
    ) -> Estimate:
        rate = float(self.engine.value(Quantity(metric=leaf.metric.name), group).exact)

        def limits(tail: float, scale: float) -> Limits:
            found = _FORMULAS[formula](rate, spread.worth(pooled, self.tail, scale), tail)
            return spread.widened(found, tail, scale, is_rare=is_rare) if self.allows_for_unseen else found

        columns = self.clustering.columns(leaf, self.engine.tables[leaf.table]) if spread.clusters else ()
        return Estimate(rate, limits, formula, columns, spread.clusters or round(spread.outputs))

    def _spread(self, leaf: Leaf, group: Selection) -> Spread:
        key, table = (leaf.metric.name, group), self.engine.tables[leaf.table]
        if key not in self._spreads:
            self._spreads[key] = Spread.of(
                leaf.tally(table, group), table, self.clustering.columns(leaf, table)
            )
        return self._spreads[key]

    def _other_slices(self, leaf: Leaf, group: Selection) -> list[Selection]:
        """For the rate of one slice, that of each: a slice with few events says little about clustering."""
        table = self.engine.tables[leaf.table]
        if "slice" not in table.cells.labels or not self.clustering.columns(leaf, table):
            return []
        of_slices = self.clustering.design.slice_columns
        wider = Selection(
            tuple(rule for rule in group.filters if rule.column not in of_slices),
            tuple(pair for pair in group.group if pair[0] not in of_slices),
        )
        if len(np.unique(table.cells.labels["slice"].codes[table.rows(group).index])) != 1:
            return []
        return [wider.within(["slice"], labels) for labels in table.rows(wider).split("slice")]

    def _bootstrap(self, node: Node, selection: Selection) -> Estimate:
        key = (node, selection)
        if key not in self._resampled:
            value = float(self.engine.value(node, selection).exact)
            ends = self.scales.of(node, value)
            try:
                found = bootstrap(
                    node, selection, self.engine, self.clustering, ends if self.allows_for_unseen else None
                )
            except NoVariationError:
                if not self.bounds_constants:
                    raise
                found = self._constant(node, selection, value, ends)
            self._resampled[key] = combine.within(found, ends)
        return self._resampled[key]

    def _constant(self, node: Node, selection: Selection, value: float, ends: Limits) -> Estimate:
        """By the rule of three, the sample may have missed clusters that lie at an end of the scale."""
        leaf = node.leaves(filters=selection.filters)[0]
        table = self.engine.tables[leaf.table]
        cells, columns = cells_read([leaf], table, selection), self.clustering.columns(leaf, table)
        units = int(
            numbered(table.cells, columns, cells).max() + 1 if columns else table.cells.n[cells].sum()
        )
        low, high = (end if isfinite(end) else value + copysign(max(abs(value), 1), end) for end in ends)

        def limits(tail: float, scale: float) -> Limits:
            missed = 1 - tail ** (1 / (max(units, 1) * scale))
            return value + missed * (low - value), value + missed * (high - value)

        return Estimate(value, limits, "combined", columns, units)

    def _overlap(self, these: Sequence[Leaf], those: Sequence[Leaf], selection: Selection) -> bool:
        return any(
            np.intersect1d(cells_read([a], table, selection), cells_read([b], table, selection)).size
            for a in these
            for b in those
            if (table := self.engine.tables[a.table]) is self.engine.tables[b.table]
        )
