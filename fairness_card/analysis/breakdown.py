"""A metric's value for each slice and family, or for the groups that stand in for those."""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial

from fairness_card.audit import Audit
from fairness_card.card.views import Quantity
from fairness_card.claims.references import is_unreadable, unmet
from fairness_card.evidence.needs import is_withheld
from fairness_card.measures.table import Selection
from fairness_card.measures.value import UndefinedError, Value
from fairness_card.quantities.evaluate import EmptySelectionError, unpicked

MOST_COLUMNS = 29
ALL = None  # in place of a label: all of them, pooled
Heading = str | None
SIGNS = {"higher": 1, "lower": -1}  # of a change for the worse


@dataclass(frozen=True)
class Cell:
    selection: Selection
    value: Value | None
    cause: str = ""  # why it is undefined, where there are outputs
    lacking: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class Breakdown:
    down: str | None  # the column whose labels are the rows
    across: str | None
    rows: list[Heading]
    columns: list[Heading]
    cells: dict[tuple[Heading, Heading], Cell]
    columns_left_out: int = 0
    spans_slices: bool = False  # the metric is about the slices together, and has no value for one


def obstacle(name: str, audit: Audit) -> str | None:
    """Why a metric cannot be derived at all, if it cannot."""
    engine = audit.engine
    if name not in engine.plan.metrics:
        return "its definition has an error"
    for leaf in engine.plan.leaves(Quantity(metric=name)):
        table = engine.tables.get(leaf.table)
        if table is None and is_withheld([leaf], engine.plan):
            return "its table is withheld"
        if table is None:
            return "it has no table yet" if audit.card.planned else "its table could not be used"
        if is_unreadable(leaf, table) or any(problem.is_error for problem in unmet(leaf, table)):
            return "its table does not give what it reads"
        if unpicked(leaf):
            return f"it is the {leaf.measure.words(leaf.compute)}, whose numbers claims and rules pick"
    return None


def breakdown(name: str, audit: Audit) -> Breakdown:
    leaves = audit.engine.plan.leaves(Quantity(metric=name))
    of_slices = audit.design.slice_columns
    shared, has = shared_column(name, audit), partial(audit.engine.has_labels, Quantity(metric=name))
    views = [view for each in audit.claims + audit.rules if (view := each.entry.view) and view.metric == name]
    # Where a table has no slices or no families, the groups that the card compares stand in for them.
    compared = ("slice", *audit.design.attributes, *(column for view in views for column in view.across))
    down = next((column for column in compared if has([column])), None)
    per = ("family", *(c for view in views for c in view.per if c not in {*of_slices, down, shared}))
    across = next((column for column in per if has([column])), None)
    if shared and (shared in of_slices or down in (None, shared)):
        return _derive(name, audit, shared, None if across == shared else across, shared)
    across = shared or (None if across == down else across)
    used = {column for leaf in leaves for column in (*leaf.reads.labels, *dict(leaf.grouping))}
    if used.isdisjoint(of_slices):
        by_slice = _derive(name, audit, down, across, shared)
        if down is None or any(cell.value for (row, _), cell in by_slice.cells.items() if row is not ALL):
            return by_slice
    return _derive(name, audit, None, across, shared, spans_slices=True)


def shared_column(name: str, audit: Audit) -> str | None:
    """For a share of each label: their column. It means nothing until they are told apart."""
    leaves = audit.engine.plan.leaves(Quantity(metric=name))
    return next(
        (c for leaf in leaves if (c := leaf.compute.shared_column) and c not in dict(leaf.grouping)), None
    )


def lacking_in(quantity: Quantity, selection: Selection, audit: Audit) -> Counter[str]:
    """By slice, the outputs that a number in one group lacks."""
    lacking: Counter[str] = Counter()
    for leaf in audit.engine.plan.leaves(quantity):
        lacking |= audit.evidence.shortfalls[leaf.table].touching(leaf, selection.group)
    return lacking


def _derive(
    name: str,
    audit: Audit,
    down: str | None,
    across: str | None,
    shared: str | None,
    spans_slices: bool = False,
) -> Breakdown:
    quantity = Quantity(metric=name)

    def labels(column: str | None) -> list[Heading]:
        if column is None:
            return []
        found = [label for (label,) in audit.engine.groups(quantity, [column], with_zero_shares=True)]
        declared = audit.design.labels.get(column, ())
        # A slice with no outputs at all is what a reader most needs to see.
        listed = declared if column == "slice" != shared else [x for x in declared if x in found]
        return list(dict.fromkeys([*listed, *found]))

    def cell(row: Heading, column: Heading) -> Cell:
        group = tuple((c, x) for c, x in ((across, column), (down, row)) if c is not None and x is not None)
        selection = Selection(group=group)
        lacking = lacking_in(quantity, selection, audit)
        try:
            return Cell(selection, audit.engine.value(quantity, selection), lacking=lacking)
        except EmptySelectionError:
            return Cell(selection, None, lacking=lacking)
        except UndefinedError as error:
            return Cell(selection, None, str(error), lacking)

    rows = labels(down) + ([] if shared and shared == down else [ALL])
    each = labels(across)
    if not (shared and shared == across):
        each = [ALL, *each] if each[1:] else [ALL]
    columns = each[: MOST_COLUMNS + 1]
    cells = {(row, column): cell(row, column) for row in rows for column in columns}
    return Breakdown(down, across, rows, columns, cells, len(each) - len(columns), spans_slices)
