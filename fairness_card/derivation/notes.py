"""What belongs beside a number: its band, what was left out, and the figures that it must be read with."""

from fairness_card.card.views import Compute, Quantity
from fairness_card.derivation.engine import Engine
from fairness_card.measures import MEASURES
from fairness_card.measures.selection import Selection
from fairness_card.measures.value import Value

_ON_THE_METRICS_SCALE = (None, "max", "min", "mean", "median")


def band_of(quantity: Quantity, value: Value, engine: Engine) -> str | None:
    compute = engine.plan.metrics[quantity.metric].compute
    if quantity.operands() or quantity.take not in _ON_THE_METRICS_SCALE:
        return None
    if not isinstance(compute, Compute):
        return band_of(compute, value, engine)
    band = MEASURES[compute.measure].band
    return " or ".join(dict.fromkeys(map(band, (value.low, value.exact, value.high)))) if band else None


def notes_on(quantity: Quantity, selection: Selection, engine: Engine) -> list[str]:
    """For a quantity that has a value in this selection."""
    notes: list[str] = []
    for leaf in engine.plan.own_leaves(quantity, filters=selection.filters):
        if write := MEASURES[leaf.compute.measure].notes:
            selected = Selection(leaf.filters, selection.group).without_group(leaf.compute.shared_column)
            notes += write(engine.tables[leaf.table].rows(selected), leaf.compute)
    return list(dict.fromkeys(notes))
