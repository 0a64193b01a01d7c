"""What all steps share: their columns, their faults, their limits, and the count of the rows they drop."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairness_card.card.labels import Spellings, fold
from fairness_card.card.views import TableEntry
from fairness_card.findings import Pointer, Problem
from fairness_card.findings.wording import clip
from fairness_card.tables import limits
from fairness_card.tables.arrays import EMPTY, encode, from_numpy, group, integers, stacked
from fairness_card.tables.cells import Flags, Integers
from fairness_card.tables.formats.parts import repeated
from fairness_card.tables.formats.source import RawBatch, Source
from fairness_card.tables.headers import Needs, suggest_column
from fairness_card.tables.lineage import HIDDEN, Drop, Origin
from fairness_card.tables.problem_log import ProblemLog, table_problem
from fairness_card.tables.read import Reading, read_source

_ROWS_AT_ONCE = 2**17

Taken = Mapping[str, tuple[pa.Array, Integers]]  # for each column, its cells and which of them each row has


class StepError(Exception):
    """The rows cannot be made. Its problems have their places already."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(problems[0].message)
        self.problems = problems


@dataclass(frozen=True)
class Scope:
    """What the steps of one card share."""

    files: list[str] = field(default_factory=list)  # of all its tables; a row's position counts them
    attributes: tuple[str, ...] = ()
    slice_ids: Mapping[tuple[str, ...], str] = field(default_factory=dict)  # by folded id, and by attributes
    declared: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # the design's labels, by column
    closing_labels: dict[int, str] = field(default_factory=dict)  # of all its files


class Stage(Source):
    """A table's rows at one point on their way through its steps."""

    def __init__(self, at: Pointer, scope: Scope, above: Sequence["Stage"]) -> None:
        self.at, self.scope, self.above = at, scope, above
        self.origins: dict[str, Origin] = {}
        self.notes: dict[Problem, None] = {}  # the problems that leave its rows readable
        self.drop: Drop | None = None
        self.separator = max((stage.separator for stage in above), default="")
        self.keeps_digits = all(stage.keeps_digits for stage in above)
        self.closing_labels, self._copied = scope.closing_labels, 0

    def set_columns(self, kept: Mapping[str, Origin], added: Mapping[str, Origin], at: Pointer) -> None:
        """No step may replace a column, which would let a number pass for what the file holds."""
        alike = Spellings(kept)
        for name in added:
            own = (*at, name) if at[-1] in ("calculate", "columns") else at
            if name in kept:
                message = f"the table has a column {clip(name)} already, and no step may replace one"
                raise StepError(Problem("step-invalid", own, message, "choose another name", on_key=True))
            if other := alike.find(name):
                message = f"the new column {clip(name)} is easily taken for the column {clip(other)}"
                self.notes[Problem("values-rewritten", own, message, "choose another name", on_key=True)] = (
                    None
                )
        self.origins = {**kept, **added}
        self.headers, self._spellings = tuple(self.origins), Spellings(self.origins)
        self.calculated = frozenset(name for name, origin in self.origins.items() if origin.is_calculated)
        if len(self.origins) > limits.COLUMNS:
            raise self.too_large(f"more than {limits.COLUMNS:,} columns")

    def header(self, name: str) -> str | None:
        return self._spellings.find(name)

    def find(self, name: str, at: Pointer, offset: int | None = None) -> str:
        """The header of a column that the card names at `at`."""
        if (found := self.header(name)) is None:
            hint = suggest_column(name, filter(is_visible, self.headers))
            if offset is not None and not hint.endswith("?"):
                hint = f"put text in quotes, and write a header with spaces or signs as col('HEADER'); {hint}"
            raise StepError(
                Problem("column-unknown", at, f"there is no column {clip(name)} here", hint, offset=offset)
            )
        return found

    def batches(self, wanted: Sequence[str], log: ProblemLog) -> Iterator[RawBatch]:
        return self.read(*wanted)

    def read(self, *wanted: str) -> Iterator[RawBatch]:
        """One pass over the rows. No batch is empty. Raises `StepError` at the end if a row was at fault."""
        log, self._copied = ProblemLog(), 0
        yield from (batch for batch in self._pass(list(dict.fromkeys(wanted)), log) if len(batch.positions))
        self.settle(log, self.scope.files)

    def settle(self, log: ProblemLog, files: Sequence[str]) -> None:
        problems = list(log.problems(self.at, files))
        if log.is_fatal or log.unreadable:
            raise StepError(*problems)
        self.notes |= dict.fromkeys(problems)

    def _pass(self, wanted: Sequence[str], log: ProblemLog) -> Iterator[RawBatch]:
        raise NotImplementedError

    def most_rows(self) -> int:
        """How many rows the pass can give from what has been read so far."""
        return sum(stage.most_rows() for stage in self.above)

    def all_above(self) -> dict["Stage", None]:
        """The stages that this one rests on, each once and in order, and last itself."""
        return {stage: None for above in self.above for stage in above.all_above()} | {self: None}

    def too_large(self, what: str) -> StepError:
        hint = "filter the rows first, or split the table"
        return StepError(Problem("table-too-large", self.at, f"this would make {what}", hint, on_key=True))

    def check_rows(self) -> None:
        if self.most_rows() > limits.STEP_ROWS:
            raise self.too_large(f"more than {limits.STEP_ROWS:,} rows")

    def spread(self, columns: Taken, positions: Integers) -> Iterator[RawBatch]:
        """Rows that repeat cells, in batches of a bounded size."""
        sizes = np.full(len(positions), limits.ROW_BYTES // _ROWS_AT_ONCE)
        for cells, index in columns.values():
            if cells.type == pa.string():
                lengths = integers(pc.binary_length(cells.fill_null(EMPTY)))[index]
                sizes, self._copied = sizes + lengths, self._copied + int(lengths.sum())
        if self._copied > limits.TEXT_COPIED:
            raise self.too_large(f"more than {limits.TEXT_COPIED // limits.MB:,} MB of text")
        cuts = np.flatnonzero(np.diff(np.cumsum(sizes) // limits.ROW_BYTES)) + 1
        for start, end in pairwise([0, *cuts.tolist(), len(positions)]):
            taken = {
                name: cells.take(from_numpy(index[start:end])) for name, (cells, index) in columns.items()
            }
            yield RawBatch(taken, positions[start:end])

    def gathered(self, stage: "Stage", *wanted: str) -> RawBatch:
        """All the rows of a stage at once, for a step that cannot stream."""
        parts: dict[str, list[pa.Array]] = {header: [] for header in wanted}
        positions, rows, size = [np.zeros(0, np.int64)], 0, 0
        for batch in stage.read(*wanted):
            positions.append(batch.positions)
            for header, arrays in parts.items():
                arrays.append(stacked([batch.columns[header]]))
                size += arrays[-1].nbytes
            rows += len(batch.positions)
            if rows > limits.HELD_ROWS or size > limits.HELD_BYTES:
                most = f"{limits.HELD_ROWS:,} rows or {limits.HELD_BYTES // limits.MB} MB"
                raise self.too_large(f"a table in memory of more than {most}")
        return RawBatch(
            {header: stacked(parts.pop(header)) for header in list(parts)}, np.concatenate(positions)
        )

    def slice_columns(self) -> tuple[str, ...]:
        """The columns that say which slice a row is of, if there are any."""
        for names in (("slice",), self.scope.attributes):
            if all(found := [self.header(name) for name in names]):
                return tuple(filter(None, found))
        return ()

    def slice_name(self, labels: Sequence[str]) -> str:
        return self.scope.slice_ids.get(tuple(map(fold, labels))) or "_".join(
            label.strip() for label in labels
        )

    def sifted(self, batch: RawBatch, kept: Flags, wanted: Sequence[str], drop: Drop) -> RawBatch:
        """The `kept` rows. All are counted in `drop`, for which the batch needs the `slice_columns` above."""
        slices = {header: encode(batch.columns[header]) for header in self.above[0].slice_columns()}
        numbers, first = group([column.codes for column in slices.values()], len(kept))
        index = np.flatnonzero(kept)
        every, left = (np.bincount(each, minlength=len(first)).tolist() for each in (numbers, numbers[index]))
        labels = (
            column.values.take(from_numpy(column.codes[first])).to_pylist() for column in slices.values()
        )
        for rows, stay, *own in zip(every, left, *labels, strict=True):
            name = self.slice_name(own)
            drop.dropped[name] += rows - stay
            drop.kept[name] += stay
        return RawBatch(
            {header: batch.columns[header].take(from_numpy(index)) for header in wanted},
            batch.positions[index],
        )


def is_visible(header: str) -> bool:
    return not header.startswith(HIDDEN)


def require_labels(name: str, is_empty: Flags, positions: Integers, log: ProblemLog) -> None:
    def describe(row: int) -> Problem:
        message, hint = (
            f"this row has no {clip(name)}, so it is in no group",
            "fill it in, or `filter` such rows out first",
        )
        return table_problem("step-row", message, hint, positions[row])

    log.add_rows(is_empty, describe, None)


def with_null(cells: pa.Array) -> pa.Array:
    """The cells, and after them a missing one."""
    return pa.concat_arrays([cells, pa.nulls(1, cells.type)])


def require_different(names: Sequence[str], at: Pointer) -> None:
    if twice := repeated(names):
        raise StepError(
            Problem(
                "step-invalid", at, f"the column {clip(twice[0])} stands twice in this step", "name it once"
            )
        )


def read_stage(stage: Stage, entry: TableEntry, needs: Needs, at: Pointer) -> Reading:
    """Sums a stage's rows into cells, as those of a file would be."""
    reading = read_source(stage, entry, needs, [], stage.scope.files, at)
    if any(problem.rule == "table-empty" for problem in reading.problems):
        emptied = next((s for s in stage.all_above() if s.drop and not s.drop.kept.total()), stage)
        hint = "check the formula, and how the table spells the labels in it"
        raise StepError(Problem("selection-empty", emptied.at, "no row is left after this step", hint))
    return reading
