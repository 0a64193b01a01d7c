"""A table that has been read, and the cells that a selection of columns and labels picks from it."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from fairness_card.card.labels import Spellings, fold
from fairness_card.card.stated import parse_bounds
from fairness_card.card.views import Compute, Condition, TableEntry
from fairness_card.findings import LIKE_PROBLEMS_SHOWN, Pointer, Problem, shorten
from fairness_card.findings.wording import clip
from fairness_card.measures.value import IllPosedError, UndefinedError, Value
from fairness_card.tables.cells import BigIntegers, Cells, Integers
from fairness_card.tables.notation import is_missing, numbers_in

T = TypeVar("T")
Groups = dict[tuple[str, ...], Integers]
_NO_ROWS: Integers = np.zeros(0, np.int64)


@dataclass(frozen=True, slots=True)
class Filter:
    column: str
    labels: tuple[str, ...]
    negated: bool = False
    at: Pointer = field(default=(), compare=False)
    bounds: tuple[tuple[str, str], ...] = ()  # in place of labels, such as at_least and 65


@dataclass(frozen=True, slots=True)
class Selection:
    filters: tuple[Filter, ...] = ()  # from `where`
    group: tuple[tuple[str, str], ...] = ()  # from `per` and `across`: a column and its one label

    def where(self, conditions: Mapping[str, Condition], at: Pointer = ()) -> "Selection":
        if not conditions:
            return self
        added = (
            Filter(name, c.labels, c.negated, (*at, "where", name), (*c.bounds.items(),))
            for name, c in conditions.items()
        )
        return Selection((*self.filters, *added), self.group)

    def narrowed(self, filters: tuple[Filter, ...]) -> "Selection":
        return Selection((*self.filters, *filters), self.group) if filters else self

    def within(self, columns: Iterable[str], labels: Iterable[str]) -> "Selection":
        return Selection(self.filters, (*self.group, *zip(columns, labels, strict=True)))

    def without_group(self, column: str | None) -> "Selection":
        return Selection(self.filters, tuple(pair for pair in self.group if pair[0] != column))

    @property
    def as_filters(self) -> tuple[Filter, ...]:
        """Its filters, and one for each label of its group."""
        return (*self.filters, *(Filter(column, (label,)) for column, label in self.group))

    def label_of(self, column: str) -> str | None:
        return next((label for name, label in self.group if name == column), None)


@dataclass(frozen=True)
class Table:
    name: str
    file: str
    entry: TableEntry
    cells: Cells
    columns: tuple[str, ...] = ()  # all that the file has, read or not
    unreadable: frozenset[str] = frozenset()  # left unread for an error that has its own finding
    failed: Integers | None = None  # per cell, the requests that ended in an error and are not in `n`
    computed: frozenset[str] = frozenset()  # worked out again from raw outputs
    of_design: frozenset[str] = frozenset()  # worked out by steps from the labels of prompts
    declared: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # labels that the card names
    own_labels: Mapping[str, tuple[str, ...]] = field(
        default_factory=dict
    )  # those that `labels` did not bring
    expected: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # the groups looked for in outputs
    # Shared by copies made with `dataclasses.replace`, which must keep the labels as they are.
    _partitions: dict[tuple[tuple[Filter, ...], tuple[str, ...]], Groups] = field(
        default_factory=dict, repr=False
    )
    _counts: dict[object, tuple[Counter[str], int]] = field(default_factory=dict, init=False, repr=False)

    _fits: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    def find_label(self, column: str, text: str) -> str | None:
        """The table's spelling of a label; or the card's, for one that it declares and no row has."""
        found = self.cells.labels[column].spellings.find(text)
        return Spellings(self.declared.get(column, ())).find(text) if found is None else found

    def with_optional(self) -> "Table":
        """The table with the numbers that only checks read among its own."""
        return replace(self, cells=replace(self.cells, sums={**self.cells.optional, **self.cells.sums}))

    def has_columns(self, columns: Iterable[str]) -> bool:
        return all(column in self.cells.sums or column in self.cells.labels for column in columns)

    def has_labels(self, column: str, labels: Iterable[str]) -> NDArray[np.bool_]:
        known = self.cells.labels[column]
        found = (self.find_label(column, label) for label in labels)
        return np.isin(known.codes, [known.code_of[label] for label in found if label in known.code_of])

    def lacks_label(self, column: str, *, as_number: bool) -> NDArray[np.bool_]:
        """The cells where a column is empty, or, if it is compared with a number, `N/A` or the like."""
        return self.has_labels(
            column, filter(is_missing, self.cells.labels[column].names) if as_number else [""]
        )

    def passes(self, rule: Filter) -> NDArray[np.bool_]:
        """The cells that one condition of a `where` selects."""
        if not (bounds := parse_bounds(dict(rule.bounds))):
            return np.not_equal(self.has_labels(rule.column, rule.labels), rule.negated)
        column = self.cells.labels[rule.column]
        within = [number is not None and bounds.hold(number) for number in numbers_in(column.names)]
        return np.array(within, np.bool_)[column.codes]

    def partition(self, filters: tuple[Filter, ...], columns: tuple[str, ...]) -> Groups:
        if (filters, columns) not in self._partitions:
            kept = np.ones(len(self.cells), dtype=bool)
            for rule in filters:
                kept &= self.passes(rule)
            self._partitions[filters, columns] = split(self.cells, np.flatnonzero(kept), columns)
        return self._partitions[filters, columns]

    def counts_among(
        self, selection: Selection, column: str, exclude: tuple[str, ...]
    ) -> tuple[Counter[str], int]:
        """The outputs with each label, and their sum. They are kept, since each label asks for them."""
        key = (selection, column, exclude)
        if key not in self._counts:
            counts = self.rows(selection).label_counts(column, exclude)
            self._counts[key] = counts, counts.total()
        return self._counts[key]

    def rows(self, selection: Selection) -> "Selected":
        groups = self.partition(selection.filters, tuple(column for column, _ in selection.group))
        labels = tuple(self.find_label(column, label) or label for column, label in selection.group)
        return Selected(self, selection, groups.get(labels, _NO_ROWS))


def split(cells: Cells, index: Integers, columns: Sequence[str]) -> Groups:
    """The cells of `index`, by their labels in `columns`, in the order in which the file first has them."""
    if not len(index) or not columns:
        return {(): index} if len(index) else {}
    codes = np.stack([cells.labels[column].codes[index] for column in columns])
    order = np.lexsort(codes)
    codes, index = codes[:, order], index[order]
    starts = np.flatnonzero(np.r_[True, (codes[:, 1:] != codes[:, :-1]).any(axis=0)])
    ends = np.r_[starts[1:], len(index)]
    in_file_order = np.argsort(np.minimum.reduceat(cells.first_row[index], starts), kind="stable")
    starts, ends = starts[in_file_order], ends[in_file_order]
    names = [
        [cells.labels[c].names[code] for code in codes[i, starts].tolist()] for i, c in enumerate(columns)
    ]
    spans = zip(zip(*names, strict=True), starts.tolist(), ends.tolist(), strict=True)
    return {labels: index[start:end] for labels, start, end in spans}


@dataclass(frozen=True, slots=True)
class Selected:
    """The cells of a table that a selection picks, which is what a measure is computed on."""

    table: Table
    selection: Selection
    index: Integers

    def __len__(self) -> int:
        return len(self.index)

    def outputs(self, column: str | None = None) -> int:
        """The number of outputs, or of those that have a value in `column`."""
        cells = self.table.cells
        return int((cells.n if column is None else cells.sums[column].present)[self.index].sum())

    def sum(self, column: str) -> Value:
        sums = self.table.cells.sums[column]

        def added(totals: BigIntegers) -> Fraction:
            return Fraction(int(totals[self.index].sum()), sums.denominator)

        exact = added(sums.totals)
        if sums.least is None or sums.most is None:
            return Value(exact, exact, exact)
        return Value(exact, added(sums.least), added(sums.most))

    def mean(self, column: str) -> Value:
        return self.sum(column).over(Value.of(self.outputs(column)), f"the number of outputs with a {column}")

    def floats(self, column: str) -> NDArray[np.float64]:
        """Each cell's mean, for a measure that is not rational anyway. Every cell must have a value."""
        sums = self.table.cells.sums[column]
        divisors = sums.present[self.index].astype(object) * sums.denominator
        return np.asarray(sums.totals[self.index] / divisors, np.float64)

    def values(self, column: str) -> NDArray[np.float64]:
        """Each output's number, from samples that were read output by output and are `complete`."""
        return np.repeat(self.floats(column), self.table.cells.n[self.index])

    def once(self, compute: Compute, work: Callable[["Selected", Compute], T]) -> T:
        """What `work` gives. It is kept, since each report of a test or a fit asks for it."""
        key = (self.selection, repr(compute.model_copy(update={"report": None, "term": None})))
        if key not in self.table._fits:
            self.table._fits[key] = work(self, compute)
        return cast(T, self.table._fits[key])

    def compared(self, between: Mapping[str, Sequence[str]], *, two: bool) -> list["Selected"]:
        """The groups that `between` lists, or else all of its column's in the order of their labels."""
        ((column, labels),) = between.items()
        groups = {label: rows for (label,), rows in self.split(column).items() if rows.outputs()}
        found = [self.table.find_label(column, label) or label for label in labels] or sorted(
            groups, key=fold
        )
        if absent := [label for label in found if label not in groups]:
            raise UndefinedError(f"no output with a value has the {column} {clip(absent[0])}")
        if len(found) < 2:
            raise UndefinedError(f"there are no two groups of {column} to compare")
        if two and len(found) > 2:
            hint = f"name two, as in between: {{{column}: [{', '.join(map(clip, found[:2]))}]}}"
            raise IllPosedError(f"two groups are compared, and {column} has {len(found):,}", hint)
        return [groups[label] for label in found]

    def labelled(self, *columns: str) -> "Selected":
        labels = (self.table.cells.labels[column] for column in columns)
        blank = np.any([each.codes[self.index] == each.code_of.get("", -1) for each in labels], axis=0)
        return self._subset(self.index[~blank]) if columns else self

    def complete(self, *columns: str) -> "Selected":
        """The cells that have outputs, and a value for each of them in every one of `columns`."""
        n = self.table.cells.n[self.index]
        kept = n > 0
        for column in columns:
            kept &= self.table.cells.sums[column].present[self.index] == n
        return self._subset(self.index[kept])

    def split(self, *columns: str) -> dict[tuple[str, ...], "Selected"]:
        """Groups the cells by label. A cell that has no label in one of the columns is in no group."""
        groups = split(self.table.cells, self.index, columns)
        return {labels: self._subset(index) for labels, index in groups.items() if "" not in labels}

    def label_counts(self, column: str, exclude: Iterable[str] = ()) -> Counter[str]:
        excluded = {self.table.find_label(column, label) for label in exclude}
        groups = self.split(column).items()
        return Counter({label: rows.outputs() for (label,), rows in groups if label not in excluded})

    def _subset(self, index: Integers) -> "Selected":
        return Selected(self.table, self.selection, index)


def row_problems(
    rule: str, table: Table, wrong_cells: Sequence[tuple[int, T]], words: Callable[[T], tuple[str, str]]
) -> list[Problem]:
    """Problems at the lines of the first few wrong cells, with the message and hint that `words` gives."""
    shown = sorted(wrong_cells, key=lambda wrong_cell: table.cells.first_row[wrong_cell[0]])[
        :LIKE_PROBLEMS_SHOWN
    ]
    if not shown:
        return []
    lines = table.cells.lines_of([int(table.cells.first_row[cell]) for cell, _ in shown])
    problems = [
        Problem(rule, ("tables", table.name), *words(wrong_cell), file=file, line=line)
        for (_, wrong_cell), (file, line) in zip(shown, lines, strict=True)
    ]
    return shorten(problems, len(wrong_cells))


def cell_words(columns: Iterable[str], labels: Iterable[str]) -> str:
    pairs = [f"{column} {clip(label)}" for column, label in zip(columns, labels, strict=True) if label]
    return ", ".join(pairs) or "the table as a whole"


Group = tuple[str, ...]
EVERYTHING = Selection()
