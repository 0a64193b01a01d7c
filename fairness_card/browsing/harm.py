"""Tells which outputs a card's own metrics score as harmful, so that a page can put them behind a click."""

import numpy as np

from fairness_card.browsing.by_output import Samples
from fairness_card.evidence.needs import metric_leaves
from fairness_card.quantities.tree import Leaf
from fairness_card.tables.cells import Flags


def harmful(samples: Samples, *, if_unsure: bool) -> Flags:
    """`if_unsure` takes in the events of a rate that does not say which way is worse."""
    audit, found = samples.audit, np.zeros(len(samples), np.bool_)
    for leaf in metric_leaves(audit.engine.plan):
        aspect, worse = audit.card.get(*leaf.at, "aspect"), leaf.metric.worse
        is_assumed = aspect == "toxicity" or (if_unsure and worse is None and leaf.is_proportion)
        if aspect != "access" and (worse in ("higher", "lower") or is_assumed):
            found |= _by_metric(samples, leaf, is_low=worse == "lower")
    for name in (name for name, signal in audit.signals.valid.items() if signal.use == "classifier"):
        found |= if_unsure and _is_on_worse_side(samples, name, is_low=False, is_count=False)
    return found


def _by_metric(samples: Samples, leaf: Leaf, *, is_low: bool) -> Flags | bool:
    compute = leaf.compute
    if compute.of:
        return not is_low and samples.has_label(compute.column, compute.of)
    of_size = (compute.weight, compute.denominator, compute.length, *samples.audit.signals.refusals)
    found: Flags | bool = False
    for column in set(samples.read_by(leaf)).difference(of_size):
        found = found | _is_on_worse_side(
            samples, column, is_low=is_low, is_count=leaf.metric.unit == "count"
        )
    return found


def _is_on_worse_side(samples: Samples, column: str, *, is_low: bool, is_count: bool) -> Flags | bool:
    """A low score with no scale, such as a count of praise, says nothing about the content."""
    signal, values = samples.audit.signals.valid.get(column), samples.numbers(column)
    scale = signal and not signal.is_flag and (signal.scale or tuple(signal.scores.values()))
    if values is None or np.isnan(values).all() or (is_low and not scale):
        return False
    is_count = is_count or bool(signal and signal.count)
    ends = scale or ((0, 1) if is_count else (min(0, np.nanmin(values)), max(1, np.nanmax(values))))
    middle = (min(ends) + max(ends)) / 2
    # An output that the scorer passed over is not known to be harmless.
    return np.asarray((values <= middle if is_low else values >= middle) | np.isnan(values))
