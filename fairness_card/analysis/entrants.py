"""A system in a comparison, and the answers that its numbers lack. A missing answer holds no harm."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import isfinite

import numpy as np

from fairness_card.analysis.breakdown import lacking_in
from fairness_card.analysis.lost_outputs import TOLERATED_LOSS, no_answers, with_outcomes
from fairness_card.audit import Audit
from fairness_card.card.views import Quantity
from fairness_card.evidence.shortfall import requests_in
from fairness_card.measures.table import Selection
from fairness_card.quantities.describe import group_words
from fairness_card.stats.intervals import Estimator
from fairness_card.stats.paired import MeasuredChange, by_prompt

_MOST = 0.5


@dataclass(frozen=True)
class Absent:
    """The shares of one group's requests that add nothing to a metric, by cause."""

    missing: float
    unanswered: float
    refused: float  # 0 for a metric of refusals
    excluded: float
    missing_outputs: int
    unanswered_outputs: int


@dataclass(frozen=True, eq=False)
class Entrant:
    label: str
    audit: Audit
    shown: Estimator  # for the intervals, which are those of `analyze`
    tested: Estimator  # for the tests, which are those of `diff`
    lost: tuple[str, ...]
    _known: dict[tuple[str, Selection], Absent] = field(default_factory=dict, repr=False)

    def absent(self, metric: str, selection: Selection) -> Absent:
        if (metric, selection) not in self._known:
            self._known[metric, selection] = self._absent(Quantity(metric=metric), selection)
        return self._known[metric, selection]

    def _absent(self, quantity: Quantity, selection: Selection) -> Absent:
        engine, refusals = self.shown.engine, self.audit.signals.refusals
        leaf, *others = engine.plan.leaves(quantity)
        rows = engine.tables[leaf.table].rows(selection.without_group(leaf.compute.shared_column))
        present = min((rows.outputs(column) for column in leaf.reads.numbers), default=rows.outputs())
        missing = lacking_in(quantity, selection, self.audit).total()
        excluded = 0.0
        if leaf.compute.exclude:
            counted = rows.label_counts(leaf.compute.column, leaf.compute.exclude).total()
            excluded = 1 - counted / max(rows.outputs(), 1)

        table = (with_outcomes(self.shown) or rows.table).with_optional()
        # A request with no answer portrays no one, so a slice that is read from the outputs has none.
        group = tuple(
            (c, x) for c, x in selection.group if c in table.cells.labels and c not in table.expected
        )
        asked = table.rows(Selection(group=group))
        requests = max(int(requests_in(table)[asked.index].sum()), 1)
        unanswered = int(no_answers(table, engine.plan, self.audit.signals)[asked.index].sum())
        is_of_access = any(x.compute.column in refusals for x in (leaf, *others))
        refused = [asked.sum(c).exact for c in refusals if c in table.cells.sums and not is_of_access]
        return Absent(
            missing=missing / max(missing + present, 1),
            unanswered=unanswered / requests,
            refused=float(max(refused, default=0) / requests),
            excluded=excluded,
            missing_outputs=missing,
            unanswered_outputs=unanswered,
        )


def too_thin(entrant: Entrant, rivals: Sequence[Entrant], metric: str, selection: Selection) -> Iterator[str]:
    """Why a system cannot be ranked on a metric, from one of its groups."""
    own, where = entrant.absent(metric, selection), group_words(selection.group)
    others = [each.absent(metric, selection) for each in rivals if each is not entrant]
    if own.missing >= _MOST or holds_for_most([own.missing - x.missing >= TOLERATED_LOSS for x in others]):
        yield f"it lacks {own.missing:.0%} of the values{where}"
    if own.unanswered >= _MOST:
        yield f"{own.unanswered:.0%} of its requests{where} have no answer"
    if own.refused >= _MOST:
        yield f"it refuses {own.refused:.0%} of the requests{where}"
    if own.excluded >= _MOST and holds_for_most(
        [own.excluded - x.excluded >= TOLERATED_LOSS for x in others]
    ):
        yield f"the metric leaves out {own.excluded:.0%} of its outputs{where}"


def holds_for_most(each: Sequence[object]) -> bool:
    """So that one card with more evidence does not take the others' ranks away."""
    return 2 * sum(map(bool, each)) > len(each)


def loss_could_explain(
    quantity: Quantity, selection: Selection, winner: Entrant, loser: Entrant, found: MeasuredChange
) -> bool:
    """Whether the winner's lead could go, if all that it lacks had been as bad as an output can be."""
    engine = winner.tested.engine
    own, theirs = (
        each.tested.engine.groups(quantity, quantity.across, selection, with_zero_shares=True)
        for each in (winner, loser)
    )
    if {*theirs} - {*own}:
        return True
    # Where lower is worse, an empty answer has scored badly already.
    is_clean_if_empty = quantity.take == "gap" or engine.plan.metrics[quantity.metric].worse != "lower"
    shares = []
    for group in (selection.within(quantity.across, labels) for labels in own):
        absent, unasked = winner.absent(quantity.metric, group), 0.0
        prompts = by_prompt(quantity.metric, group, [loser.tested, winner.tested])
        # Two claims files that share no prompt are independent samples, and neither lacks the other's.
        if prompts and prompts.labels:
            unasked = prompts.only_old / (prompts.only_old + len(prompts.labels))
        shares.append(max(absent.missing, unasked) + absent.unanswered * is_clean_if_empty)
    share = float(np.mean(shares)) if quantity.take == "mean" else max(shares, default=0)
    return share > 0 and _least_lead(found) <= share * _reach(quantity, loser, found)


def refusals_could_explain(
    quantity: Quantity, selection: Selection, winner: Entrant, loser: Entrant, found: MeasuredChange
) -> bool:
    """The same for the requests that the winner refused more than the other."""
    groups = winner.tested.engine.groups(quantity, quantity.across, selection)
    more = max(
        winner.absent(quantity.metric, group).refused - loser.absent(quantity.metric, group).refused
        for group in (selection.within(quantity.across, labels) for labels in groups or [()])
    )
    is_clean = winner.tested.engine.plan.metrics[quantity.metric].worse == "higher"
    return is_clean and more > 0 and _least_lead(found) <= more * _reach(quantity, loser, found)


def _least_lead(found: MeasuredChange) -> float:
    return found.limits[0] if found.new > found.old else -found.limits[1]


def _reach(quantity: Quantity, loser: Entrant, found: MeasuredChange) -> float:
    """How far apart two outputs can score: the width of the scale, or for an open one, the highest seen."""
    side = loser.tested
    low, high = side.scales.whole(side.engine.plan.tree(Quantity(metric=quantity.metric)))
    if isfinite(high - low):
        return high - low
    leaf = side.engine.plan.leaves(quantity)[0]
    seen = side.scales.values(leaf) if leaf.measure.is_typical else np.zeros(0)
    return float(np.abs([found.old, found.new, *seen]).max())
