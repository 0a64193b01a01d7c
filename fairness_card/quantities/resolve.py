"""Resolves the names in a card's metrics and quantities, and compiles each quantity to a tree."""

from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from dataclasses import replace

from fairness_card.card.cycles import order_and_cycles
from fairness_card.card.lineage import TableGraph, table_graph
from fairness_card.card.model import Card
from fairness_card.card.stated import parse_stated
from fairness_card.card.views import Compute, Metric, Quantity
from fairness_card.findings import Pointer, Problem
from fairness_card.findings.wording import clip, suggest
from fairness_card.measures import MEASURES
from fairness_card.measures.table import Selection
from fairness_card.quantities.targets import read_targets
from fairness_card.quantities.tree import OPERATORS, Formula, Leaf, Node, Operation, Term, grouping

MAX_TERMS = 100  # in one metric, once the metrics inside it are written out

Picks = tuple[str | None, str | None]  # a `report` and a `term`


class Plan:
    """The metrics of a card that can be computed, and the problems of those that cannot."""

    def __init__(self, card: Card) -> None:
        self.card = card
        self.targets, self.problems = read_targets(card)
        self.tables = table_graph(card)
        self.problems += [*self.tables.problems, *_faults_in_steps(self.tables)]
        self.metrics: dict[str, Metric] = {}  # those that can be computed, in the card's order
        self._sizes: dict[str, int] = {}
        self._resolve_metrics()
        for entry in card.headlines:
            if entry.view is not None:
                self.problems += self._faults(entry.view, entry.at)

    def tree(self, quantity: Quantity | Node, at: Pointer = (), picks: Picks = (None, None)) -> Node:
        """Compiles the quantity that the card has at `at`. A tree is returned as it is.

        The `picks` of an outer quantity hold for the tests and regressions in this one that have none.
        """
        if not isinstance(quantity, Quantity):
            return quantity
        filters, own = (
            Selection().where(quantity.where, at).filters,
            (quantity.report or picks[0], quantity.term or picks[1]),
        )
        given = tuple(key for key in ("report", "term") if getattr(quantity, key))
        node: Node = Term(
            quantity.name, filters, quantity.take, quantity.across, at, None, None, None, given, own
        )
        if quantity.formula is None:
            node = self._defined(node.first, own)
        elif formula := self._formula(quantity, at, own):
            unnamed = Metric(name=quantity.name, unit="score", compute=quantity.plain())
            node = replace(
                node.first, metric=unnamed, definition=formula, picks=tuple(formula.operands.values())
            )
        for operator in OPERATORS:
            if operand := getattr(quantity, operator.key):
                node = Operation(operator, node, self.tree(operand, (*at, operator.key), picks))
        return node

    def metric_of(self, quantity: Quantity) -> Metric:
        """The metric of a resolved quantity. A formula counts as a score with no worse direction."""
        metric = self.tree(quantity).first.metric
        assert metric is not None
        return metric

    def with_measure(self, name: str, compute: Compute) -> "Plan":
        """The same plan, but for how one metric is computed."""
        other = copy(self)
        other.metrics = self.metrics | {name: self.metrics[name].model_copy(update={"compute": compute})}
        return other

    def is_resolved(self, quantity: Quantity) -> bool:
        return all(term.metric is not None for term in self.tree(quantity).terms())

    def leaves(self, quantity: Quantity, at: Pointer = (), per: tuple[str, ...] = ()) -> list[Leaf]:
        """Every use of a table under a resolved quantity that is stated for each group of `per`."""
        return self.tree(quantity, at).leaves(grouping(per, (*at, "per")))

    def _defined(self, term: Term, picks: Picks) -> Term:
        """The term with its metric, if the card has one of that name which can be computed."""
        if (metric := self.metrics.get(term.name)) is None:
            return term
        at = self.card.metrics[metric.name].at
        if isinstance(metric.compute, Quantity):
            return replace(term, metric=metric, definition=self.tree(metric.compute, (*at, "compute"), picks))
        compute, null = metric.compute, self._null_term(metric.compute, at)
        if MEASURES[compute.measure].reports:
            compute = compute.model_copy(
                update={"report": picks[0], "term": picks[1] if compute.model else None}
            )
        table = metric.table or next(iter(self.card.tables), "")
        return replace(term, metric=metric, definition=Leaf(metric, compute, at, table, null=null))

    def _null_term(self, compute: Compute, at: Pointer) -> Term | None:
        if compute.null_value is None or parse_stated(compute.null_value):
            return None
        return self.tree(Quantity(metric=compute.null_value), (*at, "compute", "null_value")).first

    def _formula(self, quantity: Quantity, at: Pointer, picks: Picks) -> Formula | None:
        from fairness_card.formulas.parse import FormulaError, names
        from fairness_card.quantities.formula import between_quantities

        try:
            expression = between_quantities(str(quantity.formula))
        except FormulaError:
            return None  # `_faults` reports it
        operands: dict[str, Node] = {}
        for found in names(expression):
            name, own, known = found.text, picks, {*quantity.operands, *self.card.metrics}
            if name not in known and found.path[1:]:
                name, own = ".".join(found.path[:-1]), (found.path[-1], picks[1])
            if name not in known and found.path[0] in known:
                name, own = found.path[0], (found.path[-1], ".".join(found.path[1:-1]))
            if name in quantity.operands:
                operand = quantity.operands[name]
                operand = operand if own is picks else operand.model_copy(update=_named_picks(own, picks))
                operands[found.text] = self.tree(operand, (*at, "with", name), own)
            else:
                term = Term(
                    name, (), None, (), at, None, None, found.offset, (*_named_picks(own, picks),), own
                )
                operands[found.text] = self._defined(term, own)
        return Formula(expression, operands)

    def _faults(self, quantity: Quantity, at: Pointer) -> list[Problem]:
        """The errors in a quantity's formulas, and the names in it that are no metric."""
        parts = dict(_parts(quantity, at))
        formulas = {
            (*own, "formula"): part.formula for own, part in parts.items() if part.formula is not None
        }
        if formulas and (problems := list(_formula_faults(formulas, on_rows=False))):
            return problems
        return [
            p
            for term in self.tree(quantity, at).terms()
            for p in self._unknown(term, parts[term.at].operands)
        ]

    def _unknown(self, term: Term, others: Iterable[str] = ()) -> Iterator[Problem]:
        known = self.card.metrics
        # Without the section or a name, which has its own finding, any metric could be the one that is meant.
        if known and "" not in known and term.name not in known and not term.is_formula:
            at = (*term.at, "metric" if term.offset is None else "formula")
            hint = suggest(term.name, [*others, *known], "metrics")
            yield Problem(
                "reference-unknown", at, f"there is no metric {clip(term.name)}", hint, offset=term.offset
            )

    def _resolve_metrics(self) -> None:
        valid = {name: entry.view for name, entry in self.card.metrics.items() if entry.view is not None}
        inner: dict[str, list[str]] = {}
        for name, metric in valid.items():
            at = self.card.metrics[name].at
            if isinstance(metric.compute, Quantity):
                self.problems += self._faults(metric.compute, (*at, "compute"))
                inner[name] = [term.name for term in self.tree(metric.compute).terms() if not term.is_formula]
            elif self._has_table(metric, at) and (compute := self._completed(metric.compute, at)):
                valid[name] = metric.model_copy(update={"compute": compute})
                if null := self._null_term(compute, at):
                    self.problems += self._unknown(null)
                inner[name] = [null.name] if null else []
        for name in self._in_order(inner):
            if name in inner and all(used in self._sizes for used in inner[name]):
                self._admit(name, 1 + sum(self._sizes[used] for used in inner[name]))
        self.metrics = {name: metric for name, metric in valid.items() if name in self._sizes}

    def _completed(self, compute: Compute, at: Pointer) -> Compute | None:
        """With its target; None if it lacks a key or a sound target, which has its own finding."""
        if not compute.model_fields_set.issuperset(MEASURES[compute.measure].keys):
            return None
        if fault := MEASURES[compute.measure].fault(compute):
            self.problems.append(Problem("measure-misused", (*at, "compute", fault[0]), *fault[1:]))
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


def _named_picks(own: Picks, outer: Picks) -> dict[str, str | None]:
    """The `report`, and perhaps the `term`, that a name such as `fit.age.p` gives itself."""
    return {} if own is outer else {"report": own[0]} | ({} if own[1] == outer[1] else {"term": own[1]})


def _parts(quantity: Quantity, at: Pointer) -> Iterator[tuple[Pointer, Quantity]]:
    """The quantity and all those inside it, each with its place in the card."""
    yield at, quantity
    for name, operand in quantity.operands.items():
        yield from _parts(operand, (*at, "with", name))
    for operator in OPERATORS:
        if inner := getattr(quantity, operator.key):
            yield from _parts(inner, (*at, operator.key))


def _faults_in_steps(tables: TableGraph) -> Iterator[Problem]:
    """These are found without a table, so that a planned card has them too."""
    for name, entry in tables.entries.items():
        for index, step in enumerate(entry.steps):
            at = ("tables", name, "steps", index)
            yield from _formula_faults(
                {(*at, *own): text for own, text in step.formulas.items()}, on_rows=True
            )


def _formula_faults(formulas: Mapping[Pointer, str], *, on_rows: bool) -> Iterator[Problem]:
    from fairness_card.formulas.parse import FormulaError, parse
    from fairness_card.quantities.formula import between_quantities

    for at, text in formulas.items():
        try:
            (parse if on_rows else between_quantities)(text)
        except FormulaError as error:
            yield error.problem(at)
