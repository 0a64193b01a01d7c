"""Reads a table of cells: each row is one cell, and its means become exact sums."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from fairness_card.card.edit import key_text
from fairness_card.card.views import Column
from fairness_card.findings import Problem
from fairness_card.tables import limits
from fairness_card.tables.cells import BigIntegers, Cells, Flags, Integers, Labels, Sums
from fairness_card.tables.numbers import Numbers, powers_of_ten
from fairness_card.tables.problem_log import ProblemLog, table_problem
from fairness_card.tables.row_checks import check_cell_keys, refuse_total_cells
from fairness_card.tables.rows import Rows, check_size
from fairness_card.tables.steps import CellRows, CountsStep, whole_counts

_WHOLE_WITHIN = 10**6  # a millionth


def cells_from_cells(rows: Rows) -> Cells | None:
    counts = CountsStep(rows, rows.entry.counts.into) if rows.entry.counts else None
    if (table := _gathered(rows, counts)) is None:
        return None
    if "n" in table.numbers:
        sizes = {"n": table.numbers["n"]}
    else:
        sizes = counts.columns(table.positions) if counts else {}
    whole = [whole_counts(rows, name, column, table.positions) for name, column in sizes.items()]
    if refuse_total_cells(rows, table.labels, np.sum(whole, axis=0) if whole else None, table.positions):
        return None
    check_cell_keys(rows, table.labels, table.positions)
    table = counts.apply(table, whole) if counts else table._replace(n=whole[0] if whole else table.n)
    # Each column is taken out as it is used, or a million cells would be held twice.
    sums = {
        name: _sums(
            rows, Means(name, rows.spec(name), table.numbers.pop(name), table.n, table.positions, rows.log)
        )
        for name in rows.numbers_wanted()
        if name in table.numbers and rows.log.unreadable.isdisjoint((name, *sizes))
    }
    return rows.as_cells(table.n, table.labels, sums, table.file_rows, table.positions)


def _gathered(rows: Rows, counts: CountsStep | None) -> CellRows | None:
    codes: dict[str, list[Integers]] = defaultdict(list)
    parts: dict[str, list[Numbers]] = defaultdict(list)
    positions, count = [], 0
    for batch in rows.batches():
        positions.append(batch.positions)
        count += len(batch.positions)
        check_size(count * max(1, len(rows.column_map.counts)))
        for name in filter(batch.has, dict.fromkeys([*rows.entry.keys, *sorted(rows.needs.labels)])):
            codes[name].append(rows.labels(batch, name))
        for name in filter(batch.has, dict.fromkeys(["n", *rows.numbers_wanted()])):
            distinct, indices = rows.numbers(batch, name, "count" if name == "n" else None)
            parts[name].append(distinct.take(indices))
        if counts:
            counts.read(batch)
    if not rows.end(count):
        return None
    labels = {
        name: Labels(rows.labellers[name].finish(rows.log), np.concatenate(codes.pop(name)))
        for name in list(codes)
    }
    numbers = {name: Numbers.joined(parts.pop(name)) for name in list(parts)}
    return CellRows(np.ones(count, np.int64), labels, numbers, np.arange(count), np.concatenate(positions))


@dataclass(frozen=True)
class Means:
    """One column of a table of cells."""

    name: str
    column: Column
    numbers: Numbers
    n: Integers
    positions: Integers  # of the rows in the file
    log: ProblemLog

    @property
    def _present(self) -> Integers:
        return np.where(self.numbers.missing, 0, self.n) if self.numbers.missing.any() else self.n

    def sums(self) -> Sums:
        written = int(self.numbers.decimals.max(initial=0))
        times = (~self.numbers.missing).astype(np.int64) if self.column.total else self._present
        totals = self.numbers.scaled(written) * times.astype(object)
        if self.column.decimals is None:
            return Sums(totals, 10**written, self._present)
        return widened(totals, written, self._present, times, self.column.decimals)

    def check_range(self) -> Flags:
        floor, whole = self.numbers.whole_parts()
        most = self.n if self.column.total else np.ones_like(self.n)
        outside: Flags = (floor < 0) | (floor > most) | ((floor == most) & ~whole)

        def describe(row: int) -> Problem:
            limit = f"n, which is {self.n[row]}" if self.column.total else "1"
            return out_of_range(self.name, self.numbers.text(row), self.positions[row], limit)

        self.log.add_rows(outside, describe, self.name)
        return outside

    def counts(self, keeps_digits: bool, float_bits: int | None) -> Sums:
        """The whole count that each rate stands for."""
        inside = ~self.check_range()
        numbers, declared = self.numbers, self.column.decimals
        times = (np.ones_like(self.n) if self.column.total else self._present).astype(object)
        unit = powers_of_ten(numbers.decimals)
        product = numbers.digits.astype(object) * times
        nearest = (2 * product + unit) // (2 * unit)
        least, most = nearest.copy(), nearest.copy()
        rounded = abs(product - nearest * unit) * _WHOLE_WITHIN > unit
        if float_bits:
            rounded &= abs(product - nearest * unit) * 2**float_bits > product
        if self.column.total:
            most[rounded] -= 1
        elif declared is not None:
            least, most = self._fitting(np.arange(len(unit)), np.maximum(numbers.decimals, declared))
        else:
            rows = np.flatnonzero(rounded)
            least[rows], most[rows] = self._fitting(rows, numbers.decimals[rows])
            if not keeps_digits:
                rows = np.flatnonzero(least < most)
                low, high = self._fitting(rows, np.full(len(rows), numbers.decimals.max(initial=0)))
                least[rows[low == high]] = most[rows[low == high]] = low[low == high]
        self.log.add_rows(inside & (least > most), self._impossible, self.name)
        if declared is None:
            self._several(inside & (least < most), least, most)
            return Sums(least, 1, self._present)
        written = int(numbers.decimals.max(initial=0))
        totals = np.where(least == most, least * 10**written, numbers.scaled(written) * times)
        return Sums(totals, 10**written, self._present, least * 10**written, most * 10**written)

    def _fitting(self, rows: Integers, decimals: Integers) -> tuple[BigIntegers, BigIntegers]:
        """The least and the most of n outputs whose share rounds to each rate at `decimals`."""
        twice, n = 2 * self.numbers.take(rows).scaled(decimals), self._present[rows].astype(object)
        unit = 2 * powers_of_ten(decimals)
        return np.maximum(-((1 - twice) * n // unit), 0), np.minimum((twice + 1) * n // unit, n)

    def _impossible(self, row: int) -> Problem:
        text, n = self.numbers.text(row), int(self.n[row])
        if self.column.total:
            message = f"{self.name} is {text}, which is no whole number of outputs"
            hint = "if the column holds rates and not counts, leave out total: true"
        else:
            below = int(self.numbers.digits[row]) * n // 10 ** int(self.numbers.decimals[row])
            message = f"{self.name} is {text}, which no whole count out of {n} gives"
            hint = (
                f"{below} of {n} is {below / n:.6g} and {below + 1} of {n} is {(below + 1) / n:.6g}; "
                "check the rate and n, or give the metric unit: score if it is a mean of scores"
            )
        return table_problem("table-impossible-rate", message, hint, self.positions[row])

    def _several(self, unclear: Flags, least: BigIntegers, most: BigIntegers) -> None:
        """One finding for the column, since one declaration mends every row."""
        if unclear.any():
            row = int(unclear.argmax())
            message = (
                f"{self.name} is {self.numbers.text(row)}, "
                f"which could be any count from {least[row]} to {most[row]} out of {self.n[row]}"
            )
            decimals = max(2, int(self.numbers.decimals.max()))
            entry = f"{{{key_text(self.name)}: {{decimals: {decimals}}}}}"
            hint = f"release more digits, or declare columns: {entry}"
            problem = table_problem("table-rate-rounded", message, hint, self.positions[row])
            self.log.add(problem, self.name, int(unclear.sum()))


def _sums(rows: Rows, means: Means) -> Sums:
    name, column = means.name, means.column
    is_rate = name in rows.needs.rates
    shown = int(shown_decimals(means.numbers).max())
    decimals = settled_decimals(rows, name, shown, is_rate and not column.total)
    means = replace(means, column=column.model_copy(update={"decimals": decimals}))
    if rows.entry.counts and column.total:
        message = f"{name} holds a total for a whole row, which cannot be shared among its counts"
        hint = "list the file a second time, without counts, for this column"
        rows.log.add(table_problem("table-count", message, hint, None, ("columns", name, "total")), name)
    # Without an n of the row's own, a rate has no count to stand for.
    if is_rate and "n" in rows.column_map.sources and name not in rows.log.unreadable:
        sums = means.counts(rows.source.keeps_digits, rows.float_bits.get(name))
    else:
        if is_rate and not column.total:
            means.check_range()
        sums = means.sums()
    return replace(sums, written_decimals=means.numbers.decimals)


def shown_decimals(numbers: Numbers) -> Integers:
    """The digits that show precision. Programs write any whole float as `50.0`."""
    return np.where((numbers.decimals == 1) & (numbers.digits % 10 == 0), 0, numbers.decimals)


def settled_decimals(rows: Rows, name: str, shown: int, is_rate: bool) -> int | None:
    """The decimals that a column was rounded to, where the card says that it was."""
    declared = rows.spec(name).decimals
    if declared is None:
        return None
    if rows.column_map.sources[name].inherited:
        declared = max(declared, shown, 2 if is_rate else 0)
    if declared < shown:
        message = f"{name} declares decimals: {declared}, but the column shows {shown}"
        hint = f"write decimals: {max(shown, 2 * is_rate)}, or leave it out if the column was not rounded"
    elif is_rate and declared < 2:
        message = f"{name} declares decimals: {declared}, and a rate needs at least 2"
        hint = "release the rates with more digits, or as counts with total: true"
    else:
        return min(declared, limits.DIGITS)
    rows.log.add(table_problem("table-decimals", message, hint, None, ("columns", name, "decimals")), name)
    return None


def widened(totals: BigIntegers, written: int, present: Integers, times: Integers, decimals: int) -> Sums:
    """Sums with the range that rounding leaves, of `times` numbers that were each rounded to `decimals`."""
    finer = max(written, decimals + 1)
    totals, slack = totals * 10 ** (finer - written), times.astype(object) * 5 * 10 ** (finer - decimals - 1)
    return Sums(totals, 10**finer, present, totals - slack, totals + slack)


def out_of_range(name: str, text: str, position: int, most: str = "1") -> Problem:
    hint = "under `columns`, give it scale: percent if it holds percentages, or total: true for counts"
    if most != "1":
        hint = "with total: true, the column of a rate holds how many of the n outputs count"
    return table_problem(
        "table-rate-range", f"the rate {name} is {text}, outside 0 to {most}", hint, position
    )
