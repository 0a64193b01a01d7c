"""Outputs that a table should hold and does not, failed requests among them, and which numbers they touch."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from fairness_card.evidence.raw_outputs import MISSING, STATE
from fairness_card.findings.wording import counted, listing
from fairness_card.measures.table import EVERYTHING, Selection, Table, split
from fairness_card.quantities.tree import Leaf
from fairness_card.signals.outcomes import OUTCOME, OUTCOMES
from fairness_card.tables.cells import Cells, Flags, Integers, Labels

COUNT_COLUMNS = {f"n_{outcome}": outcome for outcome in OUTCOMES if outcome != "ok"}  # of a run's cells

ANY_SLICE = ""


def has_label(column: Labels | None, label: str, cells: Cells) -> Flags:
    found = column and column.spellings.find(label)
    return column.codes == column.code_of[found] if column and found else np.zeros(len(cells), np.bool_)


def in_state(cells: Cells, state: str) -> Flags:
    return has_label(cells.verbatim.get(STATE), state, cells)


def without_failures(cells: Cells) -> tuple[Cells, Integers | None]:
    """The cells without the requests that ended in `error` or lack their text, and how many each lost."""
    outcomes = cells.labels.get(OUTCOME) or cells.verbatim.get(OUTCOME)
    failed = has_label(outcomes, "error", cells) | in_state(cells, MISSING)
    if not failed.any():
        return cells, None
    sums, optional = (
        {name: c.only(~failed) for name, c in each.items()} for each in (cells.sums, cells.optional)
    )
    return replace(cells, n=cells.n * ~failed, sums=sums, optional=optional), cells.n * failed


def requests_in(table: Table) -> Integers:
    """For each cell, its outputs and its failed requests."""
    return table.cells.n if table.failed is None else table.cells.n + table.failed


def outcome_counts(table: Table) -> dict[str, Integers]:
    """For each outcome but `ok` that the table records, the requests of each cell that ended in it."""
    cells = table.cells
    if outcomes := cells.labels.get(OUTCOME) or cells.verbatim.get(OUTCOME):
        return {
            name: requests_in(table) * has_label(outcomes, name, cells) for name in COUNT_COLUMNS.values()
        }
    return {
        outcome: np.clip(sums.totals // sums.denominator, 0, 2**40).astype(np.int64)
        for column, outcome in COUNT_COLUMNS.items()
        if (sums := cells.optional.get(column))
    }


@dataclass(frozen=True)
class Shortfall:
    """The outputs that one table lacks or has too many, and which selections they affect."""

    table: Table
    excused: bool  # the card declares the table incomplete
    absent: Table | None = None  # design cells, with the outputs that each lacks as its `n`
    may_be_blank: frozenset[str] = frozenset()  # design columns, which a prompt need not use
    optional: frozenset[str] = frozenset()  # those of them that some prompts do leave out
    surplus: Table | None = None  # design cells, with the outputs that each has too many as its `n`
    above: tuple["Shortfall", ...] = ()  # those of the tables that it is made from or joins
    bounded: frozenset[str] = frozenset()  # the columns that a `where` compares with a number
    _empty: dict[str, Integers] = field(default_factory=dict, repr=False)

    @property
    def counted_absent(self) -> int:
        """The outputs that the design shows to be missing, with the failed requests if it gives sizes."""
        return 0 if self.absent is None else int(self.absent.cells.n.sum())

    def empty_outputs(self, column: str) -> Integers:
        """Per cell, the outputs that have no value in a column. Of length zero if there are none."""
        if column not in self._empty:
            cells = self.table.cells
            empty = np.zeros(len(cells), np.int64)
            if column in cells.sums:
                empty = cells.n - cells.sums[column].present
            elif column in cells.labels and column not in self.may_be_blank:
                empty = cells.n * self.table.lacks_label(column, as_number=column in self.bounded)
            self._empty[column] = empty if empty.any() else empty[:0]
        return self._empty[column]

    def explains(self, column: str, label: str) -> bool:
        """Whether outputs with a label are missing, and that is an error with a finding of its own."""
        absent = None if self.excused else self.absent
        return bool(absent and column in absent.cells.labels and absent.find_label(column, label))

    def touching(self, leaf: Leaf, group: Sequence[tuple[str, str]] = ()) -> Counter[str]:
        """By slice, the outputs that are missing from a leaf's rows within one `per` group."""
        return self.lacking(leaf.columns, leaf.behind(group))

    def is_crowded(self, leaf: Leaf, group: Sequence[tuple[str, str]] = ()) -> bool:
        """Whether a leaf's rows may have outputs that the design does not."""
        selection = leaf.behind(group)
        is_own = bool(self.surplus and by_slice(self.surplus, self.surplus.cells.n, selection, self.optional))
        return is_own or any(each.is_crowded(replace(leaf, filters=())) for each in self.above)

    def lacking(self, columns: Sequence[str], selection: Selection = EVERYTHING) -> Counter[str]:
        lacking: Counter[str] = Counter()
        if self.absent is not None:
            lacking += by_slice(self.absent, self.absent.cells.n, selection, self.optional)
        if self.table.failed is not None and self.table.failed.sum() > self.counted_absent:
            lacking |= by_slice(self.table, self.table.failed, selection, self.may_be_blank)
        empty = [e for column in columns if len(e := self.empty_outputs(column))]
        if empty:
            lacking += by_slice(self.table, np.max(empty, axis=0), selection, self.may_be_blank)
        for each in self.above:
            # After a join or an aggregate, a row may rest on rows with any labels.
            is_mixed = any(step.join or step.aggregate for step in self.table.entry.steps)
            lacking |= each.lacking((), EVERYTHING if is_mixed else selection)
        return lacking


def by_slice(
    table: Table, outputs: Integers, selection: Selection, may_be_blank: frozenset[str]
) -> Counter[str]:
    """Sums `outputs` over the cells that may be in a selection: an unknown label could be any."""
    reached = outputs > 0
    for rule in selection.as_filters:
        if rule.column in table.cells.labels:
            unknown = table.lacks_label(rule.column, as_number=bool(rule.bounds)) & (
                rule.column not in may_be_blank
            )
            reached &= table.passes(rule) | unknown
    columns = ["slice"] if "slice" in table.cells.labels else []
    groups = split(table.cells, np.flatnonzero(reached), columns)
    return Counter({"".join(labels): int(outputs[index].sum()) for labels, index in groups.items()})


def slice_counts(counts: Counter[str], noun: str) -> str:
    """Such as "15 refusals (10 of slice a and 5 of slice b)"."""
    return counted(counts.total(), noun) + (f" ({slices})" if (slices := _of_slices(counts)) else "")


def lacking_words(lacking: Counter[str]) -> str:
    """Such as "15 outputs missing: 10 of slice a and 5 of slice b"."""
    words = f"{counted(lacking.total(), 'output')} missing"
    return f"{words}: {slices}" if (slices := _of_slices(lacking)) else words


def _of_slices(counts: Counter[str]) -> str:
    return listing(f"{count:,} of slice {name}" for name, count in counts.items() if name != ANY_SLICE)
