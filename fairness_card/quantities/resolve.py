"""Resolves the names in a card's metrics, targets and quantities, and compiles each quantity to a tree."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from fairness_card.card.cycles import order_and_cycles
from fairness_card.card.model import Card, Compute, Metric, Quantity, Target, without_extensions
from fairness_card.card.scalars import parse_stated
from fairness_card.findings import Pointer, Problem, ProblemError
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
        valid = {name: entry.view for name, entry in self.card.metrics.items() if entry.view is not None}
        inner: dict[str, list[str]] = {}
        for name, metric in valid.items():
            at = self.card.metrics[name].at
            if isinstance(metric.compute, Quantity):
                self.problems += self.unknown_metrics(metric.compute, (*at, "compute"))
                inner[name] = [term.name for term in self.tree(metric.compute).terms()]
            elif self._has_table(metric, at) and (compute := self._completed(metric.compute, at)):
                valid[name], self._sizes[name] = metric.model_copy(update={"compute": compute}), 1
        for name in self._in_order(inner):
            if name in inner and all(used in self._sizes for used in inner[name]):
                self._admit(name, 1 + sum(self._sizes[used] for used in inner[name]))
        self.metrics = {name: metric for name, metric in valid.items() if name in self._sizes}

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
        """Reports every cycle, and takes its metrics out of `inner`."""
        order, cycles = order_and_cycles(inner)
        for loop in cycles:
            message = f"the metric {loop[0]} is computed from itself: {clip(' → '.join(loop))}"
            at = (*self.card.metrics[loop[0]].at, "compute")
            self.problems.append(Problem("cycle", at, message, "compute one of them from a column"))
            for name in loop[1:]:
                del inner[name]
        return order

    def _admit(self, name: str, size: int) -> None:
        if size <= MAX_TERMS:
            self._sizes[name] = size
            return
        message = f"{name} is built from more than {MAX_TERMS} uses of other metrics"
        at = (*self.card.metrics[name].at, "compute")
        self.problems.append(
            Problem("card-too-large", at, message, "put the result in a column of the table")
        )


def read_targets(card: Card) -> tuple[dict[str, Target | None], list[Problem]]:
    """The card's targets by name, with None for one that has an error, and the problems of those."""
    listed = card.get("targets")
    targets: dict[str, Target | None] = {}
    problems = []
    for name in without_extensions(listed) if isinstance(listed, dict) else ():
        at = ("targets", name, "distribution")
        written, per = card.get(*at), card.get("targets", name, "per")
        targets[name] = None
        if not isinstance(written, dict) or card.has_error(*at) or card.has_error("targets", name, "per"):
            continue
        try:
            groups = without_extensions(written) if per else {"": written}
            shares = {group: _shares(part, (*at, group) if per else at) for group, part in groups.items()}
        except ProblemError as error:
            problems += [] if card.is_misspelt("targets", name, "per") else [error.problem]
        else:
            targets[name] = Target(name=name, per=per, shares=shares)
    return targets, problems


def _shares(written: Any, at: Pointer) -> dict[str, Fraction]:
    given: Mapping[str, Any] = without_extensions(written) if isinstance(written, dict) else {}
    stated = {label: number for label, text in given.items() if (number := parse_stated(text))}
    if not stated or len(stated) < len(given):
        hint = "give label: share pairs; with `per`, give one such map for each label of that column"
        raise ProblemError(Problem("target-invalid", at, "this is not a map from labels to shares", hint))
    total = sum((number.value for number in stated.values()), Fraction(0))
    whole, least_decimals = (100, 0) if total > 10 and not any(n.suffix for n in stated.values()) else (1, 2)
    rounding = sum(Fraction(10) ** -max(number.decimals, least_decimals) / 2 for number in stated.values())
    if any(number.value < 0 for number in stated.values()):
        raise ProblemError(Problem("target-invalid", at, "a share is below zero", "correct it"))
    if not total or abs(total - whole) > max(rounding, Fraction(whole, 10**12)):
        message = f"the shares add up to {float(min(total / whole, Fraction(10**9))):.2%}"
        raise ProblemError(
            Problem("target-invalid", at, message, "list every label, so that they add up to 100%")
        )
    return {label: number.value / total for label, number in stated.items()}
