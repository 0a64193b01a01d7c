"""What each quantity rests on, worked out from the card alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from fairness_card.card.model import Card, Compute, Metric, Quantity
from fairness_card.card.targets import read_targets
from fairness_card.findings import Pointer, Problem
from fairness_card.findings.wording import clip, suggest
from fairness_card.measures import MEASURES
from fairness_card.measures.measure import Reads
from fairness_card.measures.table import Filter, Selection

MAX_TERMS = 100  # in one metric, once the metrics inside it are written out
Grouping = tuple[tuple[str, Pointer], ...]


@dataclass(frozen=True)
class Leaf:
    """One use of a metric that reads a table, with the filters and grouping columns that reach it."""

    metric: Metric
    compute: Compute
    at: Pointer
    table: str
    filters: tuple[Filter, ...] = ()
    grouping: Grouping = ()

    @property
    def reads(self) -> Reads:
        return MEASURES[self.compute.measure].reads(self.compute)

    @property
    def label_columns(self) -> tuple[str, ...]:
        chosen_by = (*(rule.column for rule in self.filters), *(column for column, _ in self.grouping))
        return tuple(dict.fromkeys((*self.reads.labels, *chosen_by)))

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.reads.numbers, *self.label_columns)

    @property
    def counts_events(self) -> bool:
        """Whether its column stands for a whole number of outputs."""
        return self.metric.unit == "rate" and self.compute.measure == "mean" and self.compute.weight is None


def terms(quantity: Quantity, at: Pointer) -> Iterator[tuple[Quantity, Pointer]]:
    yield quantity, at
    for key, operand in quantity.operands():
        yield from terms(operand, (*at, key))


def grouping(columns: tuple[str, ...], at: Pointer) -> Grouping:
    return tuple((column, at if len(columns) == 1 else (*at, i)) for i, column in enumerate(columns))


class Plan:
    def __init__(self, card: Card) -> None:
        self.card = card
        self.targets, self.problems = read_targets(card)
        self.metrics: dict[str, Metric] = {}  # those that can be computed, in the card's order
        self._sizes: dict[str, int] = {}
        self._resolve_metrics()
        for entry in card.headlines:
            if entry.view is not None:
                self.problems += self.unknown_metrics(entry.view, entry.at)

    def is_resolved(self, quantity: Quantity) -> bool:
        return all(term.metric in self.metrics for term, _ in terms(quantity, ()))

    def table_of(self, metric: Metric) -> str:
        return metric.table or next(iter(self.card.tables), "")

    def leaves(
        self, quantity: Quantity, at: Pointer = (), per: Grouping = (), filters: tuple[Filter, ...] = ()
    ) -> list[Leaf]:
        leaves = self.own_leaves(quantity, at, per, filters)
        for key, operand in quantity.operands():
            leaves += self.leaves(operand, (*at, key), per, filters)
        return leaves

    def own_leaves(
        self, quantity: Quantity, at: Pointer = (), per: Grouping = (), filters: tuple[Filter, ...] = ()
    ) -> list[Leaf]:
        """The leaves of a quantity's own metric, without those of its `minus` and `over`."""
        metric, metric_at = self.metrics[quantity.metric], self.card.metrics[quantity.metric].at
        filters = Selection(filters).where(quantity.where, at).filters
        columns = per + grouping(quantity.across, (*at, "across"))
        if isinstance(metric.compute, Quantity):
            return self.leaves(metric.compute, (*metric_at, "compute"), columns, filters)
        return [Leaf(metric, metric.compute, metric_at, self.table_of(metric), filters, columns)]

    def unknown_metrics(self, quantity: Quantity, at: Pointer) -> list[Problem]:
        known = self.card.metrics
        if not known or "" in known:  # the section or a name is missing, which has its own finding
            return []
        return [
            Problem(
                "reference-unknown",
                (*place, "metric"),
                f"there is no metric {clip(term.metric)}",
                suggest(term.metric, known, "metrics"),
            )
            for term, place in terms(quantity, at)
            if term.metric not in known
        ]

    def _resolve_metrics(self) -> None:
        sound = {name: entry.view for name, entry in self.card.metrics.items() if entry.view is not None}
        inner: dict[str, list[str]] = {}
        for name, metric in sound.items():
            at = self.card.metrics[name].at
            if isinstance(metric.compute, Quantity):
                self.problems += self.unknown_metrics(metric.compute, (*at, "compute"))
                inner[name] = [term.metric for term, _ in terms(metric.compute, ())]
            elif self._has_table(metric, at) and (compute := self._completed(metric.compute, at)):
                sound[name], self._sizes[name] = metric.model_copy(update={"compute": compute}), 1
        for name in self._in_order(inner):
            if name in inner and all(used in self._sizes for used in inner[name]):
                self._admit(name, 1 + sum(self._sizes[used] for used in inner[name]))
        self.metrics = {name: metric for name, metric in sound.items() if name in self._sizes}

    def _completed(self, compute: Compute, at: Pointer) -> Compute | None:
        """With its target; None if it lacks a key or a sound target, which has its own finding."""
        if not compute.model_fields_set.issuperset(MEASURES[compute.measure].keys):
            return None
        if not compute.target:
            return compute
        if compute.target not in self.targets and not self.card.is_misspelt("targets"):
            message, hint = (
                f"there is no target {clip(compute.target)}",
                suggest(compute.target, self.targets, "targets"),
            )
            self.problems.append(Problem("reference-unknown", (*at, "compute", "target"), message, hint))
        target = self.targets.get(compute.target)
        return compute.model_copy(update={"resolved_target": target}) if target else None

    def _has_table(self, metric: Metric, at: Pointer) -> bool:
        tables = self.card.tables
        if metric.table is None or metric.table in tables or not tables:
            return True
        message = f"there is no table {clip(metric.table)}"
        self.problems.append(
            Problem("reference-unknown", (*at, "table"), message, suggest(metric.table, tables, "tables"))
        )
        return False

    def _in_order(self, inner: dict[str, list[str]]) -> list[str]:
        while True:
            try:
                return list(TopologicalSorter(inner).static_order())
            except CycleError as error:
                loop = error.args[1][::-1]
                message = f"the metric {loop[0]} is computed from itself: {clip(' → '.join(loop))}"
                at = (*self.card.metrics[loop[0]].at, "compute")
                self.problems.append(Problem("cycle", at, message, "compute one of them from a column"))
                for name in loop[1:]:
                    del inner[name]

    def _admit(self, name: str, size: int) -> None:
        if size <= MAX_TERMS:
            self._sizes[name] = size
            return
        message = f"{name} is built from more than {MAX_TERMS} uses of other metrics"
        at = (*self.card.metrics[name].at, "compute")
        self.problems.append(
            Problem("card-too-large", at, message, "put the result in a column of the table")
        )


def is_rate(quantity: Quantity, plan: Plan) -> bool:
    return plan.metrics[quantity.metric].unit == "rate" and quantity.take != "ratio" and quantity.over is None
