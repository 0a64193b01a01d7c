"""The steps that change or check a table's rows. `evidence.raw_outputs` has the one that scores outputs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fairness_card.card.labels import fold
from fairness_card.card.views import Column
from fairness_card.findings import Problem
from fairness_card.findings.wording import clip, counted
from fairness_card.tables import limits
from fairness_card.tables.arrays import Encoded, encode, from_numpy, from_texts, group
from fairness_card.tables.cells import Flags, Integers, Labels
from fairness_card.tables.column_mapping import Labeller, Renamer
from fairness_card.tables.formats.source import RawBatch, text_rows
from fairness_card.tables.notation import NumberReader
from fairness_card.tables.numbers import Numbers, powers_of_ten
from fairness_card.tables.problem_log import ProblemLog, table_problem
from fairness_card.tables.rows import Batch, Rows

_LEAST_DECIMALS = 2
_FLOAT_NOISE = 10**12


class KeepListed:
    """Keeps some columns row by row, for the checks that are not about numbers. It changes no row."""

    def __init__(self) -> None:
        self._kept: list[tuple[Integers, dict[str, pa.Array]]] = []
        self.columns: tuple[str, ...] = ()  # those of `Needs.listed` that the table has

    def apply(self, batches: Iterator[Batch], rows: Rows) -> Iterator[Batch]:
        self._kept, self.columns = [], tuple(rows.needs.listed & rows.column_map.sources.keys())
        for batch in batches:
            if self.columns:
                stored = {name: batch.raw.columns[batch.sources[name].header] for name in self.columns}
                self._kept.append((batch.positions, stored))
            yield batch

    def rows(self) -> Iterator[tuple[int, dict[str, str]]]:
        for positions, columns in self._kept:
            for position, row in text_rows(RawBatch(columns, positions)):
                yield position, {name: cell.strip() for name, cell in row.items()}


class CompareStored:
    """Holds each column that the file stores to the column of that name which an earlier step computed."""

    def apply(self, batches: Iterator[Batch], rows: Rows) -> Iterator[Batch]:
        for batch in batches:
            unanswered = batch.unanswered
            answered = np.arange(len(batch.positions)) if unanswered is None else np.flatnonzero(~unanswered)
            for name in sorted(batch.computed.keys() & batch.sources.keys()):
                spec, stored = batch.sources[name].column, batch.stored(name, batch.sources[name])
                reader = rows.reader(name, "any", spec, f"stored {name}")
                # A column that is empty throughout stores nothing, like `refusal` in OpenAI's messages.
                if len(answered) and (len(stored.values) > 1 or stored.text(0)):
                    stored = Encoded(stored.values, stored.codes[answered], stored.plain)
                    computed = batch.computed[name].take(from_numpy(answered))
                    _compare(computed, stored, spec, reader, batch.positions[answered], rows.log)
            yield batch


def _compare(
    result: pa.Array,
    stored: Encoded,
    column: Column,
    reader: NumberReader,
    positions: Integers,
    log: ProblemLog,
) -> None:
    computed, name = encode(result), reader.name
    pair_of_row, rows = group([computed.codes, stored.codes], len(positions))
    if pa.types.is_primitive(result.type):
        ours = NumberReader(name, "any", {}, ".", typed=True).read(computed, positions, log)
        theirs = reader.read(stored, positions, log)
        if name in log.unreadable:
            return
        differs = _differ(ours.take(computed.codes[rows]), theirs.take(stored.codes[rows]), column.decimals)
    else:
        rename = Renamer(column.labels)
        pairs = [(computed.text(row), stored.text(row)) for row in rows.tolist()]
        differs = np.array([fold(one) != fold(rename(other) or other) for one, other in pairs])

    def describe(row: int) -> Problem:
        was, now = (clip(side.text(row).strip()) or "empty" for side in (stored, computed))
        message = f"{name} is {was} in the table, but the scorer gives {now} for this output"
        hint = "score the outputs again, or make the card's signal the one that was used"
        return table_problem("signal-mismatch", message, hint, positions[row])

    log.add_rows(differs[pair_of_row], describe, name, readable=True)


def _differ(ours: Numbers, theirs: Numbers, decimals: int | None) -> Flags:
    """A stored number may have been rounded to its written digits, but no further than two decimals."""
    written = np.maximum(theirs.decimals, _LEAST_DECIMALS if decimals is None else decimals)
    common = np.maximum(ours.decimals, written)
    exact = ours.scaled(common)
    gap = abs(exact - theirs.scaled(common))
    beyond = (2 * gap > powers_of_ten(common - written)) & (gap * _FLOAT_NOISE > abs(exact))
    return np.asarray(beyond | (ours.missing != theirs.missing))


def whole_counts(rows: Rows, name: str, numbers: Numbers, positions: Integers) -> Integers:
    floor, whole = numbers.whole_parts()
    wrong = numbers.missing | ~whole | (floor < 0) | (floor > limits.OUTPUTS_IN_A_CELL)

    def describe(row: int) -> Problem:
        message = f"{name} is {numbers.text(row)}, which is not a count of outputs"
        return table_problem(
            "table-count", message, "write a whole number from 0 to 100 billion", positions[row]
        )

    if name not in rows.log.unreadable:
        rows.log.add_rows(wrong, describe, name)
    rows.log.is_fatal |= name in rows.log.unreadable
    return np.where(wrong, 0, floor).astype(np.int64)


class CellRows(NamedTuple):
    """All the rows of a table of cells, with their columns read."""

    n: Integers
    labels: dict[str, Labels]
    numbers: dict[str, Numbers]
    file_rows: Integers  # of each, the index of the file's row that it comes from
    positions: Integers


class CountsStep:
    """Makes a row of each count. It follows the checks for totals and keys, which are of the file's rows."""

    def __init__(self, rows: Rows, into: str) -> None:
        self._rows, self._into = rows, into
        self._parts: dict[str, list[Numbers]] = {label: [] for label in rows.column_map.counts}

    def read(self, batch: Batch) -> None:
        for label, source in self._rows.column_map.counts.items():
            column = batch.stored(label, source)
            reader = self._rows.reader(label, "count", source.column, f"count {label}")
            self._parts[label].append(reader.read(column, batch.positions, batch.log).take(column.codes))

    def columns(self, positions: Integers) -> dict[str, Numbers]:
        """The counts by label. A cross-table leaves a 0 empty, but a row with no count at all is missing."""
        counts, log = {label: Numbers.joined(parts) for label, parts in self._parts.items()}, self._rows.log
        lost = np.all([column.missing for column in counts.values()], axis=0)
        blanks = [
            (row, name) for name, c in counts.items() for row in np.flatnonzero(c.missing & ~lost).tolist()
        ]
        if blanks and log.unreadable.isdisjoint(counts):
            row, name = min(blanks)
            message = f"{clip(name)} is empty here; {counted(len(blanks), 'empty count')} in all read as 0"
            log.note(
                table_problem("table-count-blank", message, "write 0 where there were none", positions[row])
            )
        return {name: replace(column, missing=lost) for name, column in counts.items()}

    def apply(self, table: CellRows, counts: Sequence[Integers]) -> CellRows:
        rows, into, headers = self._rows, self._into, list(self._parts)
        index, n = np.repeat(table.file_rows, len(headers)), np.stack(counts, axis=1).ravel()
        labels = {name: Labels(column.names, column.codes[index]) for name, column in table.labels.items()}
        numbers = {name: column.take(index) for name, column in table.numbers.items()}
        numbers["n"] = Numbers(n, np.zeros_like(n), n < 0)
        spec, which = rows.entry.columns.get(into, Column()), np.tile(np.arange(len(headers)), len(table.n))
        column = Encoded(from_texts(headers), np.arange(len(headers)))
        at_header = np.full(len(headers), rows.source.header_line)
        labeller = Labeller(into, spec.labels, rows.needs.declared.get(into, ()))
        codes = labeller.codes(column, at_header)
        labels[into] = Labels(labeller.finish(rows.log), codes[which])
        if into in rows.numbers_wanted():  # headers such as True and False
            numbers[into] = rows.reader(into, "any", spec, into).read(column, at_header, rows.log).take(which)
        return CellRows(n, labels, numbers, index, table.positions[index])
