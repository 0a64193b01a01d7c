"""Where a table's steps start: its file or the tables that it is made `from`, after `columns` and signals."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairness_card.card.labels import fold
from fairness_card.card.views import Column, TableEntry
from fairness_card.findings import Pointer, ProblemError
from fairness_card.steps.stage import Scope, Stage, StepError, is_visible
from fairness_card.tables import limits
from fairness_card.tables.arrays import constant, encode, from_flags, from_numpy, is_varied, map_ahead
from fairness_card.tables.formats.parts import own_headers, shifted, united
from fairness_card.tables.formats.source import Hints, RawBatch, Source
from fairness_card.tables.headers import Needs, match_columns
from fairness_card.tables.lineage import Drop, Origin
from fairness_card.tables.notation import Mark
from fairness_card.tables.problem_log import NEXT_FILE, ProblemLog, located, table_problem
from fairness_card.tables.read import read_rows
from fairness_card.tables.rows import Batch, Step
from fairness_card.tables.steps import CompareStored, KeepListed

_WORTH_ENCODING = 10_000  # rows in a batch
STACKED_IN = "table"  # the column that names each row's table


class Kept(Source):
    """A file that several tables read. The columns that they may want are kept, unless they are many."""

    def __init__(self, source: Source, hints: Hints, is_small: bool) -> None:
        source.find_all_headers()
        self._source, self._is_small = source, is_small
        self.headers, self.header_line = source.headers, source.header_line
        self.separator, self.keeps_digits = source.separator, source.keeps_digits
        self._likely = {
            h: None
            for h in self.headers
            if fold(h) in hints.headers or (hints.unpivots and hints.unpivots(h))
        }
        self._kept: tuple[list[RawBatch], ProblemLog] | None = None

    def batches(self, wanted: Sequence[str], log: ProblemLog) -> Iterator[RawBatch]:
        if self._is_small and (self._kept is None or not self._likely.keys() >= set(wanted)):
            self._likely |= dict.fromkeys(wanted)
            self._kept = self._read_ahead()
            self._is_small = self._kept is not None
        if self._kept is None:
            yield from self._source.batches(wanted, log)
        else:
            log.absorb(self._kept[1], 0)
            yield from (replace(each, columns={h: each.columns[h] for h in wanted}) for each in self._kept[0])
        self.warnings, self.closing_labels = self._source.warnings, self._source.closing_labels

    def _read_ahead(self) -> tuple[list[RawBatch], ProblemLog] | None:
        batches, log, size = [], ProblemLog(), 0
        for batch in self._source.batches(list(self._likely), log):
            batches.append(batch)
            size += batch.positions.nbytes + sum(column.nbytes for column in batch.columns.values())
            if size > limits.KEPT_BYTES:
                return None
        return batches, log


class Mapped(Stage):
    """The rows of a file or a stage under the card's names for their columns, and with their signals."""

    def __init__(
        self,
        source: Source,
        entry: TableEntry,
        needs: Needs,
        scoring: Sequence[Step],
        files: list[str],
        at: Pointer,
        scope: Scope,
    ) -> None:
        """`needs` says what the `scoring` steps read and compute. A stage has no `files` of its own."""
        super().__init__(at, scope, [source] if isinstance(source, Stage) else [])
        self.separator, self.keeps_digits = source.separator, source.keeps_digits
        self._source, self._needs, self._scoring = source, needs, scoring
        self._files, self._shift = files or scope.files, len(scope.files) * NEXT_FILE if files else 0
        scope.files.extend(files)
        self._marks: dict[str, Mark] = {}
        self._rows = 0
        # An entry of `columns` for a header that is not there may be for a column that a step makes.
        has = {*map(fold, source.headers)}
        early = {name: column for name, column in entry.columns.items() if fold(entry.header_of(name)) in has}
        self.late = {name: column for name, column in entry.columns.items() if name not in early}
        self._entry = TableEntry(columns=early, version=entry.version)
        self.listed = KeepListed()
        self.set_columns(self._origins(early), {}, at)

    def _origins(self, columns: Mapping[str, Column]) -> dict[str, Origin]:
        own = {h: Origin(frozenset([h]), has_lists=not self.separator) for h in self._source.headers}
        above = self.above[0].origins if self.above else own
        mapping = match_columns(
            self._source, self._entry, Needs(step_inputs=frozenset(columns)), log := ProblemLog()
        )
        self.settle(log, self._files)
        origins = dict(above)
        for name, source in mapping.sources.items():
            if source.column.extract is None and source.header not in columns:
                origins[source.header] = replace(above[source.header], is_renamed=True)
            labels = {label: label for label in source.column.labels.values()}
            spec = source.column.model_copy(
                update={"header": None, "extract": None, "scale": None, "labels": labels}
            )
            origins[name] = replace(
                above[source.header],
                spec=spec,
                reads=above[source.header].reads if self.above else frozenset([name]),
            )
        return origins

    def add_scores(self, names: Iterable[str]) -> None:
        self.set_columns(self.origins | {name: Origin(frozenset([name])) for name in names}, {}, self.at)

    def most_rows(self) -> int:
        return super().most_rows() if self.above else self._rows

    def _pass(self, wanted: Sequence[str], log: ProblemLog) -> Iterator[RawBatch]:
        return map_ahead(_with_dictionaries, self._mapped(wanted, log))

    def _mapped(self, wanted: Sequence[str], log: ProblemLog) -> Iterator[RawBatch]:
        needs, self._rows = replace(self._needs, step_inputs=self._needs.step_inputs.union(wanted)), 0
        rows = read_rows(
            self._source,
            self._entry,
            needs,
            [self.listed, *self._scoring, CompareStored()],
            self._files,
            self._marks,
        )
        self.settle(rows.log, self._files)
        try:
            for batch in rows.batches():
                self._rows += len(batch.positions)
                columns = {name: _column(batch, name) for name in wanted}
                yield RawBatch(columns, batch.positions + self._shift, batch.raw.first_column)
        except ProblemError as error:
            raise StepError(located(error.problem, self.at, self._files)) from error
        rows.end(self._rows or len(self.above))
        if not self.above:
            closing = {**self._source.closing_labels, **rows.last_batch.closing_label()}
            self.scope.closing_labels.update(shifted(closing, self._shift))
        for warning in self._source.warnings:
            rows.log.note(warning)
        self.settle(rows.log, self._files)


def _with_dictionaries(batch: RawBatch) -> RawBatch:
    """Encodes the texts that repeat, on another thread, so that the steps need look at each only once."""
    encoded = {
        name: pc.dictionary_encode(cells)
        for name, cells in batch.columns.items()
        if cells.type == pa.string() and len(cells) >= _WORTH_ENCODING and not is_varied(cells)
    }
    return replace(batch, columns={**batch.columns, **encoded})


def _column(batch: Batch, name: str) -> pa.Array:
    if name in batch.computed:
        return batch.computed[name]
    if name in batch.verbatim:
        return batch.verbatim[name].values.take(from_numpy(batch.verbatim[name].codes))
    return batch.mapped(name) if batch.is_mapped(name) else batch.raw.columns[batch.sources[name].header]


class Stack(Stage):
    """The rows of several tables, one table after another."""

    def __init__(self, tables: Mapping[str, Stage], at: Pointer, scope: Scope) -> None:
        super().__init__(at, scope, list(tables.values()))
        self._tables, self._rows = tables, 0
        names = filter(is_visible, united(stage.headers for stage in self.above))
        origins = {
            name: Origin.of(s.origins[h] for s in self.above if (h := s.header(name))) for name in names
        }
        self.set_columns(origins, {STACKED_IN: Origin(frozenset([STACKED_IN]))}, at)

    def most_rows(self) -> int:
        return self._rows

    def _pass(self, wanted: Sequence[str], log: ProblemLog) -> Iterator[RawBatch]:
        self._rows = 0
        for table, stage in self._tables.items():
            before = self._rows
            own = own_headers((name for name in wanted if name != STACKED_IN), stage.headers, self.origins)
            for batch in stage.read(*own.values()):
                self._rows, count = before + stage.most_rows(), len(batch.positions)
                self.check_rows()
                others = {
                    name: constant(table if name == STACKED_IN else "", count)
                    for name in wanted
                    if name not in own
                }
                yield RawBatch(
                    {name: batch.columns[header] for name, header in own.items()} | others, batch.positions
                )


class Tallied(Stage):
    """Counts, by slice, the rows that have one label in a column and those that have another."""

    def __init__(self, above: Stage, column: str, label: str) -> None:
        super().__init__(above.at[:2], above.scope, [above])
        self._header, self._label = above.find(column, self.at), label
        self.tally = Drop(self.at, frozenset([column]))
        self.set_columns(above.origins, {}, self.at)

    def _pass(self, wanted: Sequence[str], log: ProblemLog) -> Iterator[RawBatch]:
        self.tally, slices = Drop(self.at, self.tally.reads), self.above[0].slice_columns()
        for batch in self.above[0].read(*wanted, self._header, *slices):
            column = encode(batch.columns[self._header])
            labels = np.array([fold(text) for text in column.values.to_pylist()], object)[column.codes]
            labelled = self.sifted(batch, labels != "", slices, Drop(self.at, frozenset()))
            self.sifted(labelled, labels[labels != ""] != self._label, (), self.tally)
            yield replace(batch, columns={header: batch.columns[header] for header in wanted})


class Answered(Stage):
    """Leaves out the requests that failed, which are no outputs."""

    def __init__(self, above: Stage, failures: Mapping[str, str], complaint: tuple[str, str] | None) -> None:
        """`failures` has the label that marks one in each column. Each gets the `complaint`, if any."""
        super().__init__(above.at[:2], above.scope, [above])
        self._failures = {header: label for name, label in failures.items() if (header := above.header(name))}
        self._complaint = complaint
        self.set_columns(
            {name: origin for name, origin in above.origins.items() if is_visible(name)}, {}, self.at
        )

    def _pass(self, wanted: Sequence[str], log: ProblemLog) -> Iterator[RawBatch]:
        for batch in self.above[0].read(*wanted, *self._failures):
            failed = np.zeros(len(batch.positions), np.bool_)
            for header, label in self._failures.items():
                column = encode(batch.columns[header])
                failed |= np.array([fold(text) == label for text in column.values.to_pylist()])[column.codes]
            if self._complaint and failed.any():
                first = table_problem("outputs-missing", *self._complaint, batch.positions[failed.argmax()])
                log.note(first, None, int(failed.sum()))
            mask = from_flags(~failed)
            yield RawBatch(
                {header: batch.columns[header].filter(mask) for header in wanted}, batch.positions[~failed]
            )
