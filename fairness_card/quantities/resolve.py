"""Resolves the names in a card's metrics and quantities, and compiles each quantity to a tree."""

from graphlib import CycleError, TopologicalSorter

from fairness_card.card.model import Card, Compute, Metric, Quantity
from fairness_card.card.targets import read_targets
from fairness_card.findings import Pointer, Problem
from fairness_card.findings.wording import clip, suggest
from fairness_card.measures import MEASURES
from fairness_card.measures.table import Selection
from fairness_card.quantities.tree import OPERATORS, Leaf, Node, Operation, Term, grouping

MAX_TERMS = 100  # in one metric, once the metrics inside it are written out


class Plan:
    """The metrics of a card that can be computed, and the problems of those that cannot."""

    def __init__(self, card: Card) -> None:
        self.card = card
        self.targets, self.problems = read_targets(card)
        self.metrics: dict[str, Metric] = {}  # those that can be computed, in the card's order
        self._sizes: dict[str, int] = {}
        self._resolve_metrics()
        for entry in card.headlines:
            if entry.view is not None:
                self.problems += self.unknown_metrics(entry.view, entry.at)

    def tree(self, quantity: Quantity | Node, at: Pointer = ()) -> Node:
        """Compiles the quantity that the card has at `at`. A tree is returned as it is."""
        if not isinstance(quantity, Quantity):
            return quantity
        metric, filters = self.metrics.get(quantity.metric), Selection().where(quantity.where, at).filters
        definition = self._definition(metric) if metric else None
        node: Node = Term(quantity.metric, filters, quantity.take, quantity.across, at, metric, definition)
        for operator in OPERATORS:
            if operand := getattr(quantity, operator.key):
                node = Operation(operator, node, self.tree(operand, (*at, operator.key)))
        return node

    def is_resolved(self, quantity: Quantity) -> bool:
        return all(term.metric is not None for term in self.tree(quantity).terms())

    def leaves(self, quantity: Quantity, at: Pointer = (), per: tuple[str, ...] = ()) -> list[Leaf]:
        """Every use of a table under a resolved quantity that is stated for each group of `per`."""
        return self.tree(quantity, at).leaves(grouping(per, (*at, "per")))

    def _definition(self, metric: Metric) -> Node | Leaf:
        at = self.card.metrics[metric.name].at
        if isinstance(metric.compute, Quantity):
            return self.tree(metric.compute, (*at, "compute"))
        return Leaf(metric, metric.compute, at, metric.table or next(iter(self.card.tables), ""))

    def unknown_metrics(self, quantity: Quantity, at: Pointer) -> list[Problem]:
        known = self.card.metrics
        if not known or "" in known:  # the section or a name is missing, which has its own finding
            return []
        return [
            Problem(
                "reference-unknown",
                (*term.at, "metric"),
                f"there is no metric {clip(term.name)}",
                suggest(term.name, known, "metrics"),
            )
            for term in self.tree(quantity, at).terms()
            if term.name not in known
        ]

    def _resolve_metrics(self) -> None:
        sound = {name: entry.view for name, entry in self.card.metrics.items() if entry.view is not None}
        inner: dict[str, list[str]] = {}
        for name, metric in sound.items():
            at = self.card.metrics[name].at
            if isinstance(metric.compute, Quantity):
                self.problems += self.unknown_metrics(metric.compute, (*at, "compute"))
                inner[name] = [term.name for term in self.tree(metric.compute).terms()]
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
