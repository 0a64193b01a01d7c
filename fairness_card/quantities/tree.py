"""A quantity as a tree. An `Operation` joins two nodes, and a `Term` uses a metric, which is another
node, a `Formula` over nodes, or a `Leaf` that reads a table.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from math import inf
from typing import TYPE_CHECKING

from fairness_card.card.views import Compute, Metric
from fairness_card.findings import Pointer
from fairness_card.measures import MEASURES
from fairness_card.measures.measure import Measure, Reads, Tally
from fairness_card.measures.table import Filter, Selection, Table
from fairness_card.measures.value import Value

if TYPE_CHECKING:  # `formulas` is loaded only for a card that has one
    from fairness_card.formulas.parse import Expression

Grouping = tuple[tuple[str, Pointer], ...]  # columns, each with where the card names it
Span = tuple[float, float]  # the least and most that a value can be, whatever the data


@dataclass(frozen=True)
class Leaf:
    """One use of a metric that reads a table, with the filters and grouping columns that reach it."""

    metric: Metric
    compute: Compute
    at: Pointer
    table: str
    filters: tuple[Filter, ...] = ()
    grouping: Grouping = ()
    null: "Term | None" = None  # for a test whose `null_value` is a metric

    @property
    def measure(self) -> Measure:
        return MEASURES[self.compute.measure]

    @property
    def reads(self) -> Reads:
        return self.measure.reads(self.compute)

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
        return self.metric.unit == "rate" and self.measure.is_mean and self.compute.weight is None

    @property
    def is_proportion(self) -> bool:
        """Whether it is a count of outputs over a count of outputs."""
        return self.counts_events or self.measure.is_proportion

    @property
    def is_additive(self) -> bool:
        """Whether it is one sum over another, and so has a `tally`."""
        return self.measure.tally is not None

    @property
    def paired_by(self) -> tuple[str, ...]:
        """The column by which its measure matches rows with each other, if there is one."""
        return (self.measure.paired_by(self.compute),) if self.measure.paired_by else ()

    def tally(self, table: Table, selection: Selection) -> Tally:
        """What each cell adds to an additive leaf, without the cells that add nothing."""
        assert self.measure.tally
        whole = self.measure.tally(table.rows(selection), self.compute)
        kept = (whole.bottom != 0) | (whole.top != 0)
        return Tally(whole.index[kept], whole.top[kept], whole.bottom[kept])

    def leaves(self, per: Grouping = (), filters: tuple[Filter, ...] = ()) -> list["Leaf"]:
        return [
            replace(self, filters=filters, grouping=per),
            *(self.null.leaves(per, filters) if self.null else ()),
        ]

    def behind(self, group: Iterable[tuple[str, str]]) -> Selection:
        """The rows behind its value in a group. A label's share is of the outputs with any label."""
        return Selection(self.filters, tuple(group)).without_group(self.compute.shared_column)

    def grouped_leaves(self, filters: tuple[Filter, ...]) -> list["Leaf"]:
        """The leaves whose labels make the groups of `per` and `across`."""
        return [replace(self, filters=filters)]

    def terms(self, *, nested: bool = False) -> Iterator["Term"]:
        yield from self.null.terms(nested=nested) if self.null else ()

    def span(self, of_leaf: "LeafSpan" = None) -> Span:
        """What it can be whatever the data, unless `of_leaf` knows better."""
        if of_leaf:
            return of_leaf(self)
        if self.compute.report in ("p", "r2"):
            return 0, 1
        return (0, 1) if self.counts_events else self.measure.span


LeafSpan = Callable[[Leaf], Span] | None


def grouping(columns: tuple[str, ...], at: Pointer) -> Grouping:
    return tuple((column, at if len(columns) == 1 else (*at, i)) for i, column in enumerate(columns))


@dataclass(frozen=True)
class Term:
    """A metric under a `where`, and perhaps a `take` across groups."""

    name: str
    filters: tuple[Filter, ...]
    take: str | None
    across: tuple[str, ...]
    at: Pointer = field(compare=False)  # of the quantity
    metric: Metric | None = field(
        compare=False
    )  # None where the card has no such metric that can be computed
    definition: "Body | None" = field(compare=False)
    offset: int | None = field(default=None, compare=False)  # where the quantity's formula names it
    own_picks: tuple[str, ...] = field(
        default=(), compare=False
    )  # `report` and `term`, if it gives them itself
    picks: tuple[object, ...] = ()  # what else tells it from another term: its report, term or operands

    @property
    def body(self) -> "Body":
        """What the metric is computed from. Only a term that `Plan.is_resolved` has one."""
        assert self.definition is not None
        return self.definition

    @property
    def first(self) -> "Term":
        """The term whose groups are those of the whole quantity."""
        return self

    @property
    def operators(self) -> tuple["Operator", ...]:
        return ()

    @property
    def is_formula(self) -> bool:
        """Whether it is a quantity's own formula, and so no metric of the card."""
        return isinstance(self.definition, Formula)

    @property
    def is_rate(self) -> bool:
        return self.metric is not None and self.metric.unit == "rate" and self.take != "ratio"

    def terms(self, *, nested: bool = False) -> Iterator["Term"]:
        """Its terms, and if `nested` also those of the metrics that they use."""
        yield self
        if self.definition and (nested or self.is_formula):
            yield from self.definition.terms(nested=nested)

    def leaves(self, per: Grouping = (), filters: tuple[Filter, ...] = ()) -> list[Leaf]:
        return self.body.leaves(per + grouping(self.across, (*self.at, "across")), filters + self.filters)

    def grouped_leaves(self, filters: tuple[Filter, ...]) -> list[Leaf]:
        return self.body.grouped_leaves(filters + self.filters)

    def span(self, of_leaf: LeafSpan = None) -> Span:
        low, high = self.body.span(of_leaf)
        if self.take in ("gap", "sd"):
            return 0, high - low
        if self.take == "ratio":
            return (0, 1) if low >= 0 else (-inf, inf)
        return low, high


@dataclass(frozen=True)
class Operator:
    key: str  # as a card writes it
    words: str
    value: Callable[[Value, Value, str], Value]  # also given a name for the second operand
    span: Callable[[Span, Span], Span]
    is_ratio: bool = False  # its result has no unit, and means nothing with a divisor below zero


# In the order in which they apply.
OPERATORS = (
    Operator("minus", "minus", lambda a, b, _: a - b, lambda a, b: (a[0] - b[1], a[1] - b[0])),
    Operator(
        "over",
        "divided by",
        lambda a, b, name: a.over(b, f"the divisor, {name},"),
        lambda a, b: (0 if a[0] >= 0 and b[0] >= 0 else -inf, inf),
        is_ratio=True,
    ),
)


@dataclass(frozen=True)
class Operation:
    operator: Operator
    left: "Node"
    right: "Node"

    @property
    def first(self) -> Term:
        return self.left.first

    @property
    def operators(self) -> tuple[Operator, ...]:
        """Those that are applied to the first term, in turn."""
        return (*self.left.operators, self.operator)

    @property
    def is_rate(self) -> bool:
        return self.left.is_rate and not self.operator.is_ratio

    def terms(self, *, nested: bool = False) -> Iterator[Term]:
        yield from self.left.terms(nested=nested)
        yield from self.right.terms(nested=nested)

    def leaves(self, per: Grouping = (), filters: tuple[Filter, ...] = ()) -> list[Leaf]:
        return self.left.leaves(per, filters) + self.right.leaves(per, filters)

    def grouped_leaves(self, filters: tuple[Filter, ...]) -> list[Leaf]:
        return self.left.grouped_leaves(filters) + self.right.grouped_leaves(filters)

    def span(self, of_leaf: LeafSpan = None) -> Span:
        return self.operator.span(self.left.span(of_leaf), self.right.span(of_leaf))


Node = Term | Operation


@dataclass(frozen=True)
class Formula:
    expression: "Expression"
    operands: dict[str, Node]  # by the formula's names, from left to right

    def terms(self, *, nested: bool = False) -> Iterator[Term]:
        return (term for node in self.operands.values() for term in node.terms(nested=nested))

    def leaves(self, per: Grouping = (), filters: tuple[Filter, ...] = ()) -> list[Leaf]:
        return [leaf for node in self.operands.values() for leaf in node.leaves(per, filters)]

    def grouped_leaves(self, filters: tuple[Filter, ...]) -> list[Leaf]:
        return next(iter(self.operands.values())).first.grouped_leaves(filters)

    def span(self, of_leaf: LeafSpan = None) -> Span:
        return 0 if getattr(self.expression, "operation", None) in ("abs", "sqrt", "exp") else -inf, inf


Body = Node | Formula | Leaf


def is_ratio(node: Node) -> bool:
    """Whether a quantity divides one value by another, by its `take` or by an operator."""
    return node.first.take == "ratio" or any(operator.is_ratio for operator in node.operators)


def written_out(node: Body, selection: Selection) -> tuple[Body, Selection]:
    """What is left of a quantity once the metrics that only select rows are written out."""
    while isinstance(node, Term) and node.take is None:
        selection, node = selection.narrowed(node.filters), node.body
    return node, selection
