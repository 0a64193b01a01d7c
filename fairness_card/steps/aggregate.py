"""The step `aggregate`, which reduces rows to cells and measures them as a metric would."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from fairness_card.card.views import Aggregate, Compute, Join, TableEntry
from fairness_card.findings import Pointer, Problem
from fairness_card.findings.wording import listing
from fairness_card.measures import MEASURES
from fairness_card.measures.general import absent_labels
from fairness_card.measures.measure import Reads, named
from fairness_card.measures.table import EVERYTHING, Selected, Table, split
from fairness_card.measures.value import IllPosedError, UndefinedError
from fairness_card.steps.join import JoinStep
from fairness_card.steps.stage import Stage, StepError, read_stage, require_labels
from fairness_card.tables import limits
from fairness_card.tables.arrays import from_numpy, from_texts
from fairness_card.tables.formats.source import RawBatch
from fairness_card.tables.headers import Needs
from fairness_card.tables.lineage import ROWS, Drop, Origin
from fairness_card.tables.problem_log import NEXT_FILE, ProblemLog


def aggregated(above: Stage, step: Aggregate, at: Pointer) -> Stage:
    groups = AggregateStep(above, step, at)
    if not step.keep_rows:
        return groups
    join = Join(table="", by=step.by, unmatched="kept")
    return JoinStep(above, groups, join, (*at, "columns"), {name: name for name in step.columns})


def columns_read(compute: Compute) -> Reads:
    if compute.measure == "count":
        return Reads(labels=named(compute.column or None))
    reads = MEASURES[compute.measure].reads(compute)
    # A measure of several columns must see which rows have them all.
    return replace(reads, per_output=reads.numbers) if reads.numbers[1:] else reads


class AggregateStep(Stage):
    def __init__(self, above: Stage, step: Aggregate, at: Pointer) -> None:
        super().__init__(at, above.scope, [above])
        self._step = step
        by = {
            name: Origin.of([above.origins[above.find(name, (*at, "by", i))]])
            for i, name in enumerate(step.by)
        }
        added = {name: self._origin(name, compute) for name, compute in step.columns.items()}
        self.set_columns(by, added, (*at, "columns"))
        self._made: RawBatch | None = None

    def _origin(self, name: str, compute: Compute) -> Origin:
        at, measure = (*self.at, "columns", name), MEASURES[compute.measure]
        if lacking := [key for key in measure.keys if key not in compute.model_fields_set]:
            raise StepError(
                Problem("step-invalid", at, f"a {compute.measure} needs {listing(lacking)}", "add it")
            )
        if compute.shared_column:
            raise StepError(Problem("step-invalid", at, "this share does not say of which label", "add `of`"))
        if fault := measure.fault(compute):
            raise StepError(Problem("measure-misused", (*at, fault[0]), *fault[1:]))
        above = self.above[0]
        read = [
            above.origins[above.find(column, (*at, "column"))] for column in columns_read(compute).columns
        ]
        counts = [ROWS] if compute.measure in ("count", "sum") else []
        return Origin(Origin.of(read).reads or frozenset(counts), is_calculated=True)

    def most_rows(self) -> int:
        return len(self._made.positions) if self._made else 0

    def _pass(self, wanted: Sequence[str], log: ProblemLog) -> Iterator[RawBatch]:
        made = self._made = self._made or self._groups(log)
        every = np.arange(len(made.positions))
        return self.spread({name: (made.columns[name], every) for name in wanted}, made.positions)

    def _groups(self, log: ProblemLog) -> RawBatch:
        table, by, files = self._table(), self._step.by, self.scope.files
        cells, index_of = table.cells, {file: index for index, file in enumerate(files)}
        lines = cells.lines_of(cells.first_row.tolist())
        positions = np.array([index_of[file] * NEXT_FILE + line for file, line in lines], np.int64)
        for name in by:
            require_labels(name, table.has_labels(name, [""]), positions, log)
        self.settle(log, files)
        groups = table.rows(EVERYTHING).split(*by)
        columns = {name: from_texts([labels[i] for labels in groups]) for i, name in enumerate(by)}
        for name, compute in self._step.columns.items():
            columns[name] = from_numpy(
                np.array([self._value(name, compute, rows) for rows in groups.values()])
            )
        self.drop = self._skipped(table)
        return RawBatch(columns, positions[[rows.index.min() for rows in groups.values()]])

    def _table(self) -> Table:
        above, reads = self.above[0], [columns_read(compute) for compute in self._step.columns.values()]
        needs = Needs(
            labels=frozenset([*self._step.by, *above.slice_columns()]).union(
                *(each.labels for each in reads)
            ),
            numbers=frozenset().union(*(each.numbers for each in reads)),
            per_output=frozenset().union(*(each.per_output for each in reads)),
        )
        reading = read_stage(above, TableEntry(), needs, self.at)
        if reading.cells is None or reading.unreadable:
            raise StepError(*reading.problems)
        self.notes |= dict.fromkeys(reading.problems)
        if len(reading.cells) > limits.AGGREGATED_CELLS:
            raise self.too_large(
                f"more than {limits.AGGREGATED_CELLS:,} groups, or different values to measure"
            )
        table = Table("", "the table", TableEntry(), reading.cells)
        for name, compute in self._step.columns.items():
            self.notes |= dict.fromkeys(absent_labels(table, compute, (*self.at, "columns", name)))
        return table

    def _value(self, name: str, compute: Compute, rows: Selected) -> float:
        try:
            rows = rows.labelled(*columns_read(compute).labels) if compute.measure == "count" else rows
            return float(MEASURES[compute.measure].value(rows, compute).exact)
        except IllPosedError as error:
            problem = Problem(
                "measure-misused", (*self.at, "columns", name), f"in {name}, {error}", error.hint
            )
            raise StepError(problem) from error
        except (UndefinedError, OverflowError):
            return np.nan  # a missing value, which is an error wherever a claim rests on it

    def _skipped(self, table: Table) -> Drop:
        """The rows that lack a value, and so count for nothing in some column."""
        cells, reads = table.cells, [columns_read(compute) for compute in self._step.columns.values()]
        lacking = [cells.n - cells.sums[column].present for each in reads for column in each.numbers]
        lacking += [cells.n * table.has_labels(column, [""]) for each in reads for column in each.labels]
        skipped, drop = np.max([0 * cells.n, *lacking], axis=0), Drop(self.at, frozenset())
        for labels, index in split(cells, np.arange(len(cells)), self.above[0].slice_columns()).items():
            drop.dropped[self.slice_name(labels)] += int(skipped[index].sum())
            drop.kept[self.slice_name(labels)] += int((cells.n - skipped)[index].sum())
        return drop
