"""The scale that a quantity is on, such as 0 to 1 or 1 to 5, which its interval must not leave."""

from dataclasses import dataclass, field
from math import inf

import numpy as np

from fairness_card.card.stated import parse_stated
from fairness_card.measures.table import EVERYTHING
from fairness_card.quantities.evaluate import Engine
from fairness_card.quantities.tree import Formula, Leaf, Node, Span, Term
from fairness_card.tables.cells import Floats

_NOT_NEGATIVE, _ANY = (0, inf), (-inf, inf)
# A column whose scale no signal declares is taken to be on the first of these that holds all its values.
_OF_SCORES = ((0, 1), (1, 5), (-1, 1), (0, 5), (1, 7), (0, 10), (0, 100), _NOT_NEGATIVE)
_OF_RATIOS = ((0, 1), _NOT_NEGATIVE)


@dataclass(frozen=True)
class Scales:
    engine: Engine
    _known: dict[str, Span] = field(default_factory=dict)  # by metric

    def whole(self, node: Node) -> Span:
        return node.span(self._of_leaf)

    def of(self, node: Node, value: float) -> Span:
        """The scale of a quantity that has this value."""
        low, high = self.whole(node)
        if isinstance(node, Term) and isinstance(node.body, Formula) and node.is_rate and 0 <= value <= 1:
            return 0, 1
        return low if low <= value else -inf, high if value <= high else inf

    def _of_leaf(self, leaf: Leaf) -> Span:
        if leaf.measure.ceiling:
            return leaf.span()[0], leaf.measure.ceiling(leaf.compute)
        if leaf.span() != _ANY or leaf.measure.reports:
            return leaf.span()
        if leaf.metric.name not in self._known:
            values = self.values(leaf)
            least, most = values.min(initial=inf), values.max(initial=-inf)
            fitting = (scale for scale in self._candidates(leaf) if scale[0] <= least and most <= scale[1])
            self._known[leaf.metric.name] = next(fitting, _ANY)
        return self._known[leaf.metric.name]

    def values(self, leaf: Leaf) -> Floats:
        """The value in each cell of the whole table, which shows more of a scale than one group does."""
        table = self.engine.tables[leaf.table]
        if not leaf.is_additive:
            columns = (table.rows(EVERYTHING).complete(name).floats(name) for name in leaf.reads.numbers)
            return np.concatenate([np.zeros(0), *columns])
        tally = leaf.tally(table, EVERYTHING)
        with np.errstate(divide="ignore"):
            return tally.top / tally.bottom

    def _candidates(self, leaf: Leaf) -> tuple[Span, ...]:
        if not leaf.measure.is_typical:
            return _OF_RATIOS if leaf.is_additive else (_NOT_NEGATIVE,) * (leaf.metric.unit == "count")
        card, at = self.engine.plan.card, ("scorer", "signals", leaf.compute.column)
        scale, scores = card.get(*at, "scale"), card.get(*at, "scores")
        written = scale if isinstance(scale, list) else scores.values() if isinstance(scores, dict) else ()
        ends = [float(number.value) for number in map(parse_stated, written) if number]
        declared = ((min(ends), max(ends)),) if ends else ()
        return *declared, *((_NOT_NEGATIVE,) if leaf.metric.unit == "count" else _OF_SCORES)
