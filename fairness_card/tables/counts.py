"""A table's `counts`: the last step, which makes a row of each column of counts, with the count as `n`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fairness_card.card.model import Column
from fairness_card.findings import Problem
from fairness_card.findings.wording import clip, counted
from fairness_card.tables import limits
from fairness_card.tables.arrays import Encoded, from_texts
from fairness_card.tables.cells import Integers, Labels
from fairness_card.tables.label_codes import Labeller
from fairness_card.tables.numbers import Numbers
from fairness_card.tables.problem_log import table_problem
from fairness_card.tables.rows import Batch, Rows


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
    """It runs after the checks for totals and repeated keys, since those are about the file's own rows."""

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
