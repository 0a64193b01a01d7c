"""Every metric that has a worse direction, compared by slice and in each rule's groups."""

from collections.abc import Iterator, Mapping
from math import isfinite

import numpy as np

from fairness_card.analysis.comparison import MetricChange, PromptChange
from fairness_card.card.views import Metric, Quantity
from fairness_card.derivation.references import is_spoiled, unmet
from fairness_card.derivation.sentences import group_words
from fairness_card.measures.selection import Selection
from fairness_card.measures.value import UndefinedError
from fairness_card.stats.change import Change, change
from fairness_card.stats.clusters import counted_columns
from fairness_card.stats.estimate import NoIntervalError
from fairness_card.stats.estimator import Estimator
from fairness_card.stats.limits import holm

EVERY_METRIC = "*"
_STANDS_OUT = 0.05  # the p of a prompt by itself
_OUTLYING = 3  # times the mean change, for a score
Skipped = dict[tuple[str, str], list[str]]  # by metric and cause, the groups that were not compared


def directed(old: Estimator, new: Estimator) -> list[Metric]:
    """The metrics that both have, in the same unit and with the same worse direction."""
    others = new.engine.plan.metrics
    return [
        metric
        for name, metric in old.engine.plan.metrics.items()
        if metric.worse in ("higher", "lower")
        if name in others and (others[name].unit, others[name].worse) == (metric.unit, metric.worse)
    ]


def metric_changes(
    old: Estimator, new: Estimator, margins: Mapping[str, float]
) -> tuple[list[MetricChange], Skipped]:
    found: list[tuple[Metric, Selection, Change]] = []
    skipped: Skipped = {}
    for metric in directed(old, new):
        if not all(_is_readable(metric, side) for side in (old, new)):
            skipped[metric.name, "no table gives it"] = []
            continue
        for selection in _selections(metric, old, new):
            try:
                found.append((metric, selection, change(metric.name, selection, old, new)))
            except (NoIntervalError, UndefinedError) as error:
                has = [_has_value(metric, selection, side) for side in (old, new)]
                if any(has):
                    cause = str(error) if all(has) else f"only the {'old' if has[0] else 'new'} has a value"
                    skipped.setdefault((metric.name, cause), []).append(group_words(selection.group))
    # A comparison with nothing to test can raise no alarm, so it costs the others nothing.
    corrected = iter(holm([each.finding[0] for _, _, each in found if each.tests]))
    rows = [
        _row(metric, selection, each, next(corrected) if each.tests else 1.0, 2 * old.tail, margins)
        for metric, selection, each in found
    ]
    return rows, skipped


def _is_readable(metric: Metric, side: Estimator) -> bool:
    return all(
        (table := side.engine.tables.get(leaf.table)) is not None
        and not is_spoiled(leaf, table)
        and {*leaf.reads.columns, *leaf.label_columns} <= {*table.cells.labels, *table.cells.sums}
        and not any(problem.rule == "measure-misused" for problem in unmet(leaf, table))
        for leaf in side.engine.plan.leaves(Quantity(metric=metric.name))
    )


def _has_value(metric: Metric, selection: Selection, side: Estimator) -> bool:
    try:
        side.engine.value(Quantity(metric=metric.name), selection)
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
    of_slices = {"slice", *design.attributes}
    usable -= own | (of_slices if own & of_slices else set())
    shared = [column for _, leaf in leaves if (column := leaf.compute.shared_column) and not leaf.grouping]
    found: dict[tuple[object, ...], Selection] = {}
    for asked, grouping in _groupings(metric, old, new):
        columns = list(dict.fromkeys([*(column for column in grouping if column in usable), *shared]))
        within = Selection().where({column: c for column, c in asked.where.items() if column in usable})
        for side in (old, new):
            for labels in side.engine.groups(quantity, columns, within, with_zero_shares=True):
                selection = within.within(columns, labels)
                found.setdefault((frozenset(selection.filters), frozenset(selection.group)), selection)
    return list(found.values())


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


def _row(
    metric: Metric,
    selection: Selection,
    found: Change,
    corrected: float,
    alpha: float,
    margins: Mapping[str, float],
) -> MetricChange:
    (p, sign), harmful = found.finding, 1 if metric.worse == "higher" else -1
    is_clear = corrected <= alpha and sign != 0
    margin = margins.get(metric.name, margins.get(EVERY_METRIC))
    low, high = (end + 0.0 if isfinite(end) else None for end in found.limits)
    where = {f.column: ("not " if f.negated else "") + " or ".join(f.labels) for f in selection.filters}
    return MetricChange(
        metric=metric.name,
        group=where | dict(selection.group),
        unit=metric.unit,
        old=found.old,
        new=found.new,
        change=found.new - found.old,
        interval=(low, high),
        paired=found.prompts is not None,
        prompts=len(found.prompts.labels) if found.prompts else None,
        p=p,
        p_corrected=corrected,
        status="no-clear-change" if not is_clear else "worse" if sign == harmful else "better",
        within_margin=None if margin is None else max(harmful * end for end in found.limits) <= margin,
        changed_prompts=tuple(_changed_prompts(found, sign)) if is_clear else (),
    )


def _changed_prompts(found: Change, sign: int) -> Iterator[PromptChange]:
    """Those that moved the way of the whole, and by more than chance explains; the largest first."""
    if (prompts := found.prompts) is None:
        return
    moves = prompts.differences() * sign
    for i in np.argsort(-moves, kind="stable")[: int((moves > 0).sum())].tolist():
        if found.counts_events:
            stands_out = (prompts.test(slice(i, i + 1)) or (1, 0))[0] <= _STANDS_OUT
        else:
            stands_out = moves[i] > _OUTLYING * abs(moves.mean())
        if stands_out:
            old_top, old_bottom, new_top, new_bottom = prompts.sums[:, i].tolist()
            labels = {c: label for c, label in zip(prompts.columns, prompts.labels[i], strict=True) if label}
            yield PromptChange(prompt=labels, old=old_top / old_bottom, new=new_top / new_bottom)
