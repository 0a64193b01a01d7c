"""Computes a quantity from tables that have its columns, which `claims.references` checks first."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from fairness_card.card.views import Quantity
from fairness_card.findings.wording import clip, listing
from fairness_card.measures.table import EVERYTHING, Group, Selection, Table
from fairness_card.measures.takes import ON_THE_METRICS_SCALE, TAKES
from fairness_card.measures.value import IllPosedError, UndefinedError, Value, decimal_text
from fairness_card.quantities.resolve import Plan
from fairness_card.quantities.tree import Body, Formula, Leaf, Node, Operation, Term

_NULL_DECIMALS = 40


class EmptySelectionError(IllPosedError):
    def __init__(self, selection: Selection, unlabelled: Sequence[str] = ()) -> None:
        """`unlabelled` are the `across` columns, where there are rows and none has a label in them."""
        hint = "leave it out with `where`" if unlabelled else "widen the `where`, or check the table"
        super().__init__("no row is selected", hint)
        self.selection, self.unlabelled = selection, unlabelled


def _counted_column(leaf: Leaf, table: Table, columns: Iterable[str]) -> str | None:
    """A slice that was looked for in the outputs, and never found, still has a count: zero."""
    return next((c for c in columns if c in table.expected), None) if leaf.measure.is_count else None


@dataclass(frozen=True)
class Engine:
    plan: Plan
    tables: Mapping[str, Table]

    def value(self, quantity: Quantity | Node, selection: Selection = EVERYTHING) -> Value:
        node = self.plan.tree(quantity)
        if isinstance(node, Operation):
            left, right = self.value(node.left, selection), self.value(node.right, selection)
            return node.operator.value(left, right, node.right.first.name)
        if node.take is None:
            return self._metric(node.body, selection.narrowed(node.filters))
        return TAKES[node.take](list(self.across(node, selection).values()))

    def across(self, quantity: Quantity | Node, selection: Selection = EVERYTHING) -> dict[Group, Value]:
        """The value of the first term's metric in each group of its `across` columns."""
        term = self.plan.tree(quantity).first
        selected, values = selection.narrowed(term.filters), {}
        for labels in self.groups(term, term.across, selection, with_zero_shares=True):
            try:
                values[labels] = self._metric(term.body, selected.within(term.across, labels))
            except IllPosedError:
                raise
            except UndefinedError as error:
                raise UndefinedError(f"{error} for {' × '.join(labels)}") from error
        if not values:
            raise EmptySelectionError(selected, term.across if self.groups(term, (), selection) else ())
        return values

    def has_labels(self, quantity: Quantity, columns: Iterable[str]) -> bool:
        """Whether every table under a quantity can be split by these columns."""
        wanted = set(columns)
        return all(
            wanted <= self.tables[leaf.table].cells.labels.keys() for leaf in self.plan.leaves(quantity)
        )

    def groups(
        self,
        quantity: Quantity | Node,
        columns: Sequence[str],
        selection: Selection = EVERYTHING,
        *,
        with_zero_shares: bool = False,
    ) -> list[Group]:
        """The labels of `columns` among the cells that the first term reads."""
        found: dict[Group, None] = {}
        for leaf in self.plan.tree(quantity).first.grouped_leaves(selection.filters):
            selected = Selection(leaf.filters, selection.group)
            table, shared = self.tables[leaf.table], leaf.compute.shared_column
            if with_zero_shares and (counted := _counted_column(leaf, table, columns)):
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
    ) -> list[Group]:
        """A label with no outputs in one group still has a share there, of zero, and may be the lowest."""
        table, index = self.tables[leaf.table], columns.index(shared)
        groups = list(table.rows(selection).split(*columns))
        if with_zeros:
            labels = [label for (label,) in table.partition(leaf.filters, (shared,)) if label]
            for label in table.expected.get(shared, ()):
                rules = [rule for rule in leaf.filters if rule.column == shared]
                if all(
                    (label in [table.find_label(shared, x) for x in r.labels]) != r.negated for r in rules
                ):
                    labels.append(label)
            others = dict.fromkeys((group[:index], group[index + 1 :]) for group in groups)
            groups = [(*before, label, *after) for before, after in others for label in dict.fromkeys(labels)]
        excluded = {table.find_label(shared, label) for label in leaf.compute.exclude}
        return [group for group in groups if group[index] not in excluded]

    def _metric(self, body: Body, selection: Selection) -> Value:
        if isinstance(body, Formula):
            from fairness_card.quantities.formula import formula_value

            return formula_value(
                body.expression, cache(lambda name: self.value(body.operands[name], selection))
            )
        if not isinstance(body, Leaf):
            return self.value(body, selection)
        table = self.tables[body.table]
        rows = table.rows(selection)
        may_be_zero = body.compute.shared_column or _counted_column(body, table, dict(selection.group))
        if not rows and not table.rows(selection.without_group(may_be_zero)):
            raise EmptySelectionError(selection)
        if cause := unpicked(body):
            raise IllPosedError(*cause)
        compute = body.compute
        if body.null:
            null = decimal_text(self.value(body.null, selection).exact, _NULL_DECIMALS)
            compute = compute.model_copy(update={"null_value": null})
        return body.measure.value(rows, compute)


def unpicked(leaf: Leaf) -> tuple[str, str] | None:
    """For a test or a regression of which no number, or none that it has, is picked: the cause and cure."""
    reports = leaf.measure.reports(leaf.compute) if leaf.measure.reports else ()
    if not reports or leaf.compute.report in reports:
        return None
    name, report = leaf.metric.name, leaf.compute.report
    hint = f"write `report:` with {listing(reports, 'or')}"
    hint += "; a `term` has others" if leaf.compute.model and leaf.compute.term is None else ""
    return f"{name} has no report {clip(report)}" if report else f"{name} gives several numbers", hint


def band_of(node: Body, value: Value) -> str | None:
    """The band of a value that is still on the scale of a measure that has bands."""
    if isinstance(node, Formula):
        return None
    if not isinstance(node, Leaf):
        is_on_scale = isinstance(node, Term) and node.take in ON_THE_METRICS_SCALE
        return band_of(node.first.body, value) if is_on_scale else None
    band = node.measure.band
    return " or ".join(dict.fromkeys(map(band, (value.low, value.exact, value.high)))) if band else None


def notes_on(node: Node, selection: Selection, engine: Engine) -> list[str]:
    """What must be read beside the value that a quantity has in this selection."""
    notes: list[str] = []
    for leaf in node.first.leaves(filters=selection.filters):
        if write := leaf.measure.notes:
            notes += write(engine.tables[leaf.table].rows(leaf.behind(selection.group)), leaf.compute)
    return list(dict.fromkeys(notes))
