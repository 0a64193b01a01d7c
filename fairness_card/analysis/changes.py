"""Compares two audits: each metric that has a worse direction, and the gap or ratio of each decision rule."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairness_card.analysis.breakdown import SIGNS
from fairness_card.analysis.report_models import MetricChange, PromptChange
from fairness_card.card.stated import parse_bounds
from fairness_card.card.views import DecisionRule, Metric, Quantity
from fairness_card.claims.references import is_unreadable, unmet
from fairness_card.measures.table import Filter, Selection
from fairness_card.measures.value import UndefinedError
from fairness_card.quantities.describe import condition_words, group_words
from fairness_card.quantities.tree import is_ratio
from fairness_card.stats.clusters import counted_columns
from fairness_card.stats.confidence_limits import holm, reported
from fairness_card.stats.estimate import NoIntervalError
from fairness_card.stats.intervals import Estimator
from fairness_card.stats.paired import MeasuredChange, PairedSums, by_prompt, change

EVERY_METRIC = "*"
_STANDS_OUT = 0.05  # the p of a prompt by itself
_OUTLYING = 3  # times the mean change, for a score
_COLLAPSE = 0.5  # the least change in a prompt's rate that is reported whatever the rest did
ONLY_THE_OLD = "only the old has a value"

OF_A_TEST = "it rests on a test or a regression, whose change between two audits has no test of its own"
RULE_OF_A_TEST = "it rests on a test or a regression, so only a change in its verdict is shown"
Skipped = dict[tuple[str, str], list[str]]  # by metric and cause, the groups that were not compared

_HARMFUL = {"gap": 1, "sd": 1, "ratio": -1}
_SIGNS_OF_BOUNDS = {"above": 1, "at_least": 1, "below": -1, "at_most": -1}


@dataclass(frozen=True)
class Compared:
    """A change, before its p is corrected for the others."""

    metric: str
    unit: str
    harmful: int  # the sign of a change for the worse
    selection: Selection
    change: MeasuredChange
    rule: str = ""  # the id of the decision rule that computes it, if one does


def directed(old: Estimator, new: Estimator) -> list[Metric]:
    """The metrics that both have, in the same unit and with the same worse direction."""
    others = new.engine.plan.metrics
    return [
        metric
        for name, metric in old.engine.plan.metrics.items()
        if metric.worse in SIGNS
        if name in others and (others[name].unit, others[name].worse) == (metric.unit, metric.worse)
    ]


def metric_changes(old: Estimator, new: Estimator, skipped: Skipped) -> Iterator[Compared]:
    """Compares each metric in each of its groups, and adds to `skipped` what it cannot compare."""
    for metric in directed(old, new):
        quantity, harmful = Quantity(metric=metric.name), SIGNS[str(metric.worse)]
        readable = [is_readable(quantity, side) for side in (old, new)]
        if any(leaf.measure.reports for leaf in old.engine.plan.leaves(quantity)):
            skipped[metric.name, OF_A_TEST] = []
            continue
        if not all(readable):
            skipped[metric.name, ONLY_THE_OLD if readable[0] else "no table gives it"] = []
            continue
        for selection in _selections(metric, old, new):
            if found := tried(metric.name, quantity, selection, (old, new), skipped):
                yield Compared(metric.name, metric.unit, harmful, selection, found)


def tried(
    name: str, quantity: Quantity, selection: Selection, sides: Sequence[Estimator], skipped: Skipped
) -> MeasuredChange | None:
    try:
        return change(quantity, selection, *sides)
    except (NoIntervalError, UndefinedError) as error:
        has = [_has_value(quantity, selection, side) for side in sides]
        if any(has):
            cause = str(error) if all(has) else ONLY_THE_OLD if has[0] else "only the new has a value"
            skipped.setdefault((name, cause), []).append(group_words(selection.group))
        return None


def corrected(changes: Sequence[MeasuredChange]) -> list[float]:
    """The Holm-corrected p of each comparison. One with nothing to test does not count against the others."""
    tested = [each for each in changes if each.tests]
    p_values = iter(holm([each.finding[0] for each in tested], [each.least_p for each in tested]))
    return [next(p_values) if each.tests else 1.0 for each in changes]


def is_readable(quantity: Quantity, side: Estimator, per: tuple[str, ...] = ()) -> bool:
    return side.engine.plan.is_resolved(quantity) and all(
        (table := side.engine.tables.get(leaf.table)) is not None
        and not is_unreadable(leaf, table)
        and table.has_columns(leaf.columns)
        and not any(problem.rule == "measure-misused" for problem in unmet(leaf, table))
        for leaf in side.engine.plan.leaves(quantity, per=per)
    )


def _has_value(quantity: Quantity, selection: Selection, side: Estimator) -> bool:
    try:
        side.engine.value(quantity, selection)
    except UndefinedError:
        return False
    return True


def _selections(metric: Metric, old: Estimator, new: Estimator) -> list[Selection]:
    quantity, design = Quantity(metric=metric.name), old.clustering.design
    leaves = [(side, leaf) for side in (old, new) for leaf in side.engine.plan.leaves(quantity)]
    usable = set.intersection(*(set(side.engine.tables[leaf.table].cells.labels) for side, leaf in leaves))
    # A metric that compares the slices itself, or counts them in the outputs, has no value for one alone.
    own = {column for _, leaf in leaves for column in (*counted_columns(leaf), *dict(leaf.grouping))}
    own |= {rule.column for _, leaf in leaves for rule in leaf.filters}
    of_slices = design.slice_columns
    usable -= own | (of_slices if own & of_slices else set())
    usable -= set() if has_same_regimes(old, new) else {"decoding"}
    shared = [column for _, leaf in leaves if (column := leaf.compute.shared_column) and not leaf.grouping]
    found: dict[frozenset[Filter], Selection] = {}
    for asked, by in _groupings(metric, old, new):
        columns = list(dict.fromkeys([*(column for column in by if column in usable), *shared]))
        within = Selection().where({column: c for column, c in asked.where.items() if column in usable})
        for side in (old, new):
            for labels in side.engine.groups(quantity, columns, within, with_zero_shares=True):
                selection = within.within(columns, labels)
                found.setdefault(frozenset(selection.as_filters), selection)
    return list(found.values())


def has_same_regimes(old: Estimator, new: Estimator) -> bool:
    """Whether both audits have the same decoding regimes, so that they can be compared regime by regime."""
    return {*old.clustering.design.regimes} == {*new.clustering.design.regimes}


def _groupings(metric: Metric, old: Estimator, new: Estimator) -> Iterator[tuple[Quantity, tuple[str, ...]]]:
    yield Quantity(metric=metric.name), ("slice",)
    design = old.clustering.design
    if design.slices and not design.names_groups:  # a refusal portrays no one, so it is in no slice
        yield Quantity(metric=metric.name), ()
        if len(design.labels.get("family", ())) > 1:
            yield Quantity(metric=metric.name), ("family",)
    for side in (old, new):
        card = side.engine.plan.card
        # A claims file need have no slices and no rules, so its claims say which groups matter.
        for entry in card.rules if side.clustering.design.slices else card.headlines:
            if entry.view is not None:
                yield entry.view, (*entry.view.per, *entry.view.across)


def row_of(compared: Compared, p_corrected: float, alpha: float, margin: float | None) -> MetricChange:
    found, selection, harmful = compared.change, compared.selection, compared.harmful
    p, sign = found.finding
    is_clear = p_corrected <= alpha and sign != 0
    where = {
        f.column: condition_words(f) if f.bounds else ("not " if f.negated else "") + " or ".join(f.labels)
        for f in selection.filters
    }
    return MetricChange(
        metric=compared.metric,
        group=where | dict(selection.group),
        unit=compared.unit,
        old=found.old,
        new=found.new,
        change=found.new - found.old,
        interval=reported(found.limits),
        paired=found.is_paired,
        prompts=len(found.prompts.labels) if found.prompts and found.is_paired else None,
        p=p,
        p_corrected=p_corrected,
        status="no-clear-change" if not is_clear else "worse" if sign == harmful else "better",
        within_margin=None if margin is None else max(harmful * end for end in found.limits) <= margin,
        changed_prompts=tuple(_changed_prompts(found, sign if is_clear else harmful, is_clear)),
    )


def _changed_prompts(found: MeasuredChange, sign: int, is_clear: bool) -> Iterator[PromptChange]:
    """The largest first: those that stand out, or behind a clear change all that moved, if none does."""
    if (prompts := found.prompts) is None or not (is_clear or found.counts_events):
        return
    (old, new), weighed = prompts.values(), prompts.differences() * sign
    moves = (new - old) * sign

    def stands_out(i: int) -> bool:
        if not found.counts_events:
            return bool(weighed[i] > _OUTLYING * abs(weighed.mean()))
        if not is_clear and moves[i] < _COLLAPSE:
            return False
        return bool(moves[i] == 1) or (prompts.fisher(slice(i, i + 1)) or (1, 0))[0] <= _STANDS_OUT

    moved = np.argsort(-weighed, kind="stable")[: int((weighed > 0).sum())].tolist()
    for i in list(filter(stands_out, moved)) or (moved if is_clear else []):
        labels = {c: label for c, label in zip(prompts.columns, prompts.labels[i], strict=True) if label}
        yield PromptChange(prompt=labels, old=old[i], new=new[i])


def rule_changes(old: Estimator, new: Estimator, skipped: Skipped) -> Iterator[Compared]:
    """The change in each rule's gap or ratio. A rule of only one card is computed for both."""
    seen: set[str] = set()
    for rule in (entry.view for side in (old, new) for entry in side.engine.plan.card.rules if entry.view):
        asked = rule.model_dump_json(include={*Quantity.model_fields, "per"})
        per = tuple(column for column in rule.per if column != "decoding" or has_same_regimes(old, new))
        if asked in seen or not all(is_readable(rule, side, per) for side in (old, new)):
            continue
        seen.add(asked)
        harmful, plan = _harmful(rule, old), old.engine.plan
        if any(leaf.measure.reports for leaf in plan.leaves(rule)):
            skipped[rule.id, RULE_OF_A_TEST] = []
            continue
        unit = "ratio" if is_ratio(plan.tree(rule)) else plan.metric_of(rule).unit
        groups = dict.fromkeys(labels for side in (old, new) for labels in side.engine.groups(rule, per))
        for selection in (Selection().within(per, labels) for labels in groups if harmful):
            if found := tried(rule.id, rule, selection, (old, new), skipped):
                found = replace(found, prompts=_contrast(rule, selection, (old, new)))
                yield Compared(rule.name, unit, harmful, selection, found, rule.id)


def _harmful(rule: DecisionRule, side: Estimator) -> int:
    """The sign of a change for the worse, or 0 for a rule that compares no groups or flags both ways."""
    operators = side.engine.plan.tree(rule).operators
    if rule.take in _HARMFUL and not operators:
        return _HARMFUL[rule.take]
    metric, bounds = side.engine.plan.metric_of(rule), parse_bounds(rule.flag_if)
    is_untested = isinstance(metric.compute, Quantity) and metric.worse not in ("higher", "lower")
    signs = (
        {_SIGNS_OF_BOUNDS[key] for key in bounds.limits} if bounds and (operators or is_untested) else set()
    )
    return signs.pop() if len(signs) == 1 else 0


def _contrast(rule: DecisionRule, selection: Selection, sides: Sequence[Estimator]) -> PairedSums | None:
    """For each prompt, the difference between the groups that are now at the two ends."""
    if rule.take not in _HARMFUL or rule.formula or sides[0].engine.plan.tree(rule).operators:
        return None
    values = sides[1].engine.across(rule, selection)
    ends = [pick(values, key=lambda labels: values[labels].exact) for pick in (max, min)]
    top, bottom = (
        by_prompt(rule.metric, selection.where(rule.where).within(rule.across, end), sides) for end in ends
    )
    if top is None or bottom is None or not top.columns:
        return None
    below = {labels: index for index, labels in enumerate(bottom.labels)}
    shared = [(index, below[labels]) for index, labels in enumerate(top.labels) if labels in below]
    if not shared:
        return None
    ours, theirs = np.array(shared).T
    # A ratio gets worse as it falls, so its prompts are those where the lowest fell behind the highest.
    old, new = (np.array(top.values())[:, ours] - np.array(bottom.values())[:, theirs]) * _HARMFUL[rule.take]
    ones = np.ones(len(shared))
    # It only names prompts, so it counts as not whole: the test is unpaired.
    return PairedSums(top.columns, [top.labels[i] for i in ours], np.array([old, ones, new, ones]), 0, 1)
