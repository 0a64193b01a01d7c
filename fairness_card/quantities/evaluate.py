"""Computes a quantity from tables. Check its references first, with `references.unmet`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from fairness_card.card.model import Compute, Quantity
from fairness_card.measures import MEASURES
from fairness_card.measures.table import Selection, Table
from fairness_card.measures.value import IllPosedError, UndefinedError, Value
from fairness_card.quantities.resolve import Leaf, Plan
from fairness_card.quantities.takes import TAKES

Labels = tuple[str, ...]
EVERYTHING = Selection()

_ON_THE_METRICS_SCALE = (None, "max", "min", "mean", "median")


class EmptySelectionError(IllPosedError):
    def __init__(self, selection: Selection, unlabelled: Sequence[str] = ()) -> None:
        """`unlabelled` are the `across` columns, where there are rows and none has a label in them."""
        hint = "leave it out with `where`" if unlabelled else "widen the `where`, or check the table"
        super().__init__("no row is selected", hint)
        self.selection, self.unlabelled = selection, unlabelled


def _counted_column(compute: Compute, table: Table, columns: Iterable[str]) -> str | None:
    """A slice that was looked for in the outputs, and never found, still has a count: zero."""
    return next((c for c in columns if c in table.expected), None) if compute.measure == "count" else None


@dataclass(frozen=True)
class Engine:
    plan: Plan
    tables: Mapping[str, Table]

    def value(self, quantity: Quantity, selection: Selection = EVERYTHING) -> Value:
        if quantity.take is None:
            value = self._metric(quantity.metric, selection.where(quantity.where))
        else:
            value = TAKES[quantity.take](list(self.across(quantity, selection).values()))
        if quantity.minus is not None:
            value -= self.value(quantity.minus, selection)
        if quantity.over is not None:
            value = value.over(self.value(quantity.over, selection), f"the divisor, {quantity.over.metric},")
        return value

    def across(self, quantity: Quantity, selection: Selection = EVERYTHING) -> dict[Labels, Value]:
        """The metric for each group of the quantity's `across` columns."""
        selected = selection.where(quantity.where)
        values = {}
        for labels in self.groups(quantity, quantity.across, selection, with_zero_shares=True):
            try:
                values[labels] = self._metric(quantity.metric, selected.within(quantity.across, labels))
            except IllPosedError:
                raise
            except UndefinedError as error:
                raise UndefinedError(f"{error} for {' × '.join(labels)}") from error
        if not values:
            raise EmptySelectionError(
                selected, quantity.across if self.groups(quantity, (), selection) else ()
            )
        return values

    def groups(
        self,
        quantity: Quantity,
        columns: Sequence[str],
        selection: Selection = EVERYTHING,
        *,
        with_zero_shares: bool = False,
    ) -> list[Labels]:
        """The labels of `columns` among the rows that the quantity's own metric reads."""
        found: dict[Labels, None] = {}
        for leaf in self.plan.own_leaves(quantity, filters=selection.filters):
            selected = Selection(leaf.filters, selection.group)
            table, shared = self.tables[leaf.table], leaf.compute.shared_column
            if with_zero_shares and (counted := _counted_column(leaf.compute, table, columns)):
                labels = self._share_groups(leaf, selected, columns, counted, with_zero_shares)
            elif shared is None or shared not in columns:
                labels = list(table.rows(selected.without_group(shared)).split(*columns))
            else:
                labels = self._share_groups(leaf, selected, columns, shared, with_zero_shares)
            if found:  # another table may spell a label that is already there in another way
                seen = {tuple(map(table.find_label, columns, group)) for group in found}
                labels = [group for group in labels if group not in seen]
            found |= dict.fromkeys(labels)
        return list(found)

    def _share_groups(
        self, leaf: Leaf, selection: Selection, columns: Sequence[str], shared: str, with_zeros: bool
    ) -> list[Labels]:
        """A label with no outputs in one group still has a share there, of zero, and may be the lowest."""
        table, place = self.tables[leaf.table], columns.index(shared)
        groups = list(table.rows(selection).split(*columns))
        if with_zeros:
            labels = [label for (label,) in table.partition(leaf.filters, (shared,)) if label]
            for label in table.expected.get(shared, ()):
                rules = [rule for rule in leaf.filters if rule.column == shared]
                if all(
                    (label in [table.find_label(shared, x) for x in r.labels]) != r.negated for r in rules
                ):
                    labels.append(label)
            others = dict.fromkeys((group[:place], group[place + 1 :]) for group in groups)
            groups = [(*before, label, *after) for before, after in others for label in dict.fromkeys(labels)]
        excluded = {table.find_label(shared, label) for label in leaf.compute.exclude}
        return [group for group in groups if group[place] not in excluded]

    def _metric(self, name: str, selection: Selection) -> Value:
        metric = self.plan.metrics[name]
        if isinstance(metric.compute, Quantity):
            return self.value(metric.compute, selection)
        table = self.tables[self.plan.table_of(metric)]
        rows = table.rows(selection)
        may_be_zero = metric.compute.shared_column or _counted_column(
            metric.compute, table, dict(selection.group)
        )
        if not rows and not table.rows(selection.without_group(may_be_zero)):
            raise EmptySelectionError(selection)
        return MEASURES[metric.compute.measure].value(rows, metric.compute)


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
