"""The steps `filter` and `calculate`, and how their formulas read a table's cells."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from fairness_card.findings import Pointer, Problem
from fairness_card.findings.wording import clip
from fairness_card.formulas.evaluate import Chosen, evaluate, holds, items_of
from fairness_card.formulas.parse import Expression, FormulaError, Name, names, parse
from fairness_card.formulas.texts import TextColumn, list_in
from fairness_card.steps.stage import Stage, StepError
from fairness_card.tables import limits
from fairness_card.tables.arrays import encode, floats, from_numpy
from fairness_card.tables.cells import Flags, Floats, Integers
from fairness_card.tables.formats.source import RawBatch
from fairness_card.tables.lineage import AS_IT_IS, Drop, Origin
from fairness_card.tables.notation import Mark, NumberReader, restart_on_commas, settle_marks
from fairness_card.tables.numbers import with_plain_numbers
from fairness_card.tables.problem_log import ProblemLog, table_problem


@dataclass(frozen=True)
class RowFormula:
    at: Pointer
    expression: Expression
    headers: Mapping[Name, str]
    items: frozenset[Name]  # the names such as `a[0]` for which the table has only the whole list


@contextmanager
def _faults_at(at: Pointer) -> Iterator[None]:
    try:
        yield
    except FormulaError as error:
        raise StepError(error.problem(at)) from error


def _bound(text: str, at: Pointer, stage: Stage) -> RowFormula:
    """Parses a formula, and finds each of its names among a stage's columns."""
    with _faults_at(at):
        expression = parse(text)
    lists = {
        name: whole
        for name in names(expression)
        if name.path[1:] and name.path[-1].isdecimal() and stage.header(name.text) is None
        if (whole := stage.header(".".join(name.path[:-1])))
    }
    headers = {name: lists.get(name) or stage.find(name.text, at, name.offset) for name in names(expression)}
    return RowFormula(at, expression, headers, frozenset(lists))


@dataclass
class _Pass:
    """One step's pass over a table, which judges each column's way of writing numbers from all its rows."""

    stage: Stage
    marks: dict[str, Mark]
    log: ProblemLog
    readers: dict[str, NumberReader] = field(default_factory=dict)

    def batches(self, *wanted: str) -> Iterator[RawBatch]:
        for batch in self.stage.above[0].read(*wanted):
            yield batch
            restart_on_commas(self.readers, self.marks)
        settle_marks(self.readers, self.marks, self.log, self.stage.separator, self.stage.scope.files)

    def reader(self, header: str) -> NumberReader:
        if header not in self.readers:
            typed = self.stage.is_typed
            self.readers[header] = NumberReader(header, "any", {}, self.marks.get(header, "."), typed)
        return self.readers[header]


class _Columns:
    """One batch as one formula sees it."""

    def __init__(
        self, formula: RowFormula, columns: Mapping[str, pa.Array], positions: Integers, own: _Pass
    ) -> None:
        self._formula, self._columns, self._positions, self._pass = formula, columns, positions, own
        self.size = len(positions)

    def _cells(self, name: Name, rows: Chosen) -> pa.Array:
        cells = self._columns[self._formula.headers[name]]
        return cells if rows is None or len(rows) == self.size else cells.take(from_numpy(rows))

    def _positions_of(self, rows: Chosen) -> Integers:
        return self._positions if rows is None else self._positions[rows]

    def values(self, name: Name, rows: Chosen) -> Floats | TextColumn:
        if name in self._formula.items:
            lists, codes = self.lists(name, rows)
            return items_of(lists, codes, np.full(len(codes), float(name.path[-1])))
        cells = self._cells(name, rows)
        if cells.type == pa.float64() and (numbers := _doubles(cells)) is not None:
            return numbers
        return TextColumn.of(
            cells, keep_empty=self._pass.stage.origins[self._formula.headers[name]].is_calculated
        )

    def numbers(self, name: Name, rows: Chosen, *, strict: bool) -> Floats:
        item = self.values(name, rows) if name in self._formula.items else None
        cells = item.array() if isinstance(item, TextColumn) else self._cells(name, rows)
        if (numbers := _doubles(cells)) is not None:
            return numbers
        column, reader = encode(cells, continuous=True), self._pass.reader(name.text)
        if (numbers := reader.plain_doubles(column.values)) is not None:
            return numbers[column.codes]
        column = with_plain_numbers(column)
        read = reader.read(column, self._positions_of(rows), self._pass.log if strict else ProblemLog())
        return read.floats()[column.codes]

    def lists(self, name: Name, rows: Chosen) -> tuple[list[list[str | None] | None], Integers]:
        cells = TextColumn.of(self._cells(name, rows))
        texts = cells.values.to_pylist()
        lists = [None if text is None else list_in(text) for text in texts]
        lone = np.array(
            [text is not None and items is None for text, items in zip(texts, lists, strict=True)]
        )
        if not self._pass.stage.origins[self._formula.headers[name]].has_lists:
            hint = "to look in a text, write contains(text, part)"
            self.refuse(
                lone[cells.codes],
                rows,
                lambda row: (f"'{clip(texts[cells.codes[row]])}' is not a list", hint),
            )
        return [
            [text] if is_lone else items for text, items, is_lone in zip(texts, lists, lone, strict=True)
        ], cells.codes

    def refuse(self, wrong: Flags, rows: Chosen, words: Callable[[int], tuple[str, str]]) -> None:
        def describe(row: int) -> Problem:
            message, hint = words(row)
            own = "the filter" if self._formula.at[-2] != "calculate" else clip(str(self._formula.at[-1]))
            return table_problem(
                "table-not-a-number", f"in {own}, {message}", hint, self._positions_of(rows)[row]
            )

        self._pass.log.add_rows(wrong, describe, None)


def _doubles(cells: pa.Array) -> Floats | None:
    """A column that is stored as numbers. A short float is not, since it stands for its shortest text."""
    if not (pa.types.is_integer(cells.type) or cells.type in (pa.float64(), pa.bool_())):
        return None
    return None if np.isinf(numbers := floats(cells)).any() else numbers


class FilterStep(Stage):
    def __init__(self, above: Stage, text: str, at: Pointer) -> None:
        super().__init__(at, above.scope, [above])
        self._formula, self._marks, self._dropped = _bound(text, at, above), dict[str, Mark](), 0
        self.set_columns(above.origins, {}, at)

    def most_rows(self) -> int:
        return super().most_rows() - self._dropped

    def _pass(self, wanted: Sequence[str], log: ProblemLog) -> Iterator[RawBatch]:
        own, read, self._dropped = _Pass(self, self._marks, log), self._formula.headers.values(), 0
        drop = Drop(self.at, Origin.of(self.origins[header] for header in read).reads)
        for batch in own.batches(*wanted, *read, *self.slice_columns()):
            with _faults_at(self.at):
                kept = holds(
                    self._formula.expression, _Columns(self._formula, batch.columns, batch.positions, own)
                )
            self._dropped += len(kept) - int(kept.sum())
            yield self.sifted(batch, kept, wanted, drop)
        self.drop = drop


class CalculateStep(Stage):
    def __init__(self, above: Stage, formulas: Mapping[str, str], at: Pointer) -> None:
        super().__init__(at, above.scope, [above])
        self._formulas: dict[str, RowFormula] = {}
        self._marks: dict[str, Mark] = {}
        self.set_columns(above.origins, {}, at)
        for name, text in formulas.items():
            formula = _bound(text, (*at, name), self)
            origin = Origin.of(self.origins[header] for header in formula.headers.values())
            self.set_columns(self.origins, {name: replace(origin, is_calculated=True, spec=AS_IT_IS)}, at)
            self._formulas[name] = formula

    def _pass(self, wanted: Sequence[str], log: ProblemLog) -> Iterator[RawBatch]:
        own, needed = _Pass(self, self._marks, log), dict.fromkeys(wanted)
        for name, formula in reversed(self._formulas.items()):
            needed |= dict.fromkeys(formula.headers.values() if name in needed else ())
        for batch in own.batches(*(name for name in needed if name not in self._formulas)):
            columns, size = dict(batch.columns), 0
            for name, formula in (pair for pair in self._formulas.items() if pair[0] in needed):
                with _faults_at(formula.at):
                    columns[name] = evaluate(
                        formula.expression, _Columns(formula, columns, batch.positions, own)
                    )
                if (size := size + columns[name].nbytes) > limits.HELD_BYTES:
                    raise self.too_large(
                        f"more than {limits.HELD_BYTES // limits.MB} MB for one batch of rows"
                    )
            yield RawBatch({name: columns[name] for name in wanted}, batch.positions, batch.first_column)
