"""Reads a table of cells: each row is one cell, and its means become exact sums."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from fairness_card.card.edit import key_text
from fairness_card.card.model import Column
from fairness_card.findings.wording import clip, counted
from fairness_card.tables import limits
from fairness_card.tables.arrays import Encoded, Flags, from_texts
from fairness_card.tables.cells import BigIntegers, Cells, Integers, Labels, Sums
from fairness_card.tables.columns import Scan
from fairness_card.tables.label_codes import Labeller
from fairness_card.tables.notation import settle_marks
from fairness_card.tables.numbers import Numbers, powers_of_ten
from fairness_card.tables.outcome import check_size, finish
from fairness_card.tables.problem_log import Fault, Faults
from fairness_card.tables.repeated_keys import check_cell_keys
from fairness_card.tables.total_rows import refuse_total_cells

_WHOLE_WITHIN = 10**6  # a millionth


def read_cell_rows(scan: Scan) -> Cells:
    codes: dict[str, list[Integers]] = defaultdict(list)
    parts: dict[str, list[Numbers]] = defaultdict(list)
    count_parts: dict[str, list[Numbers]] = defaultdict(list)
    batches, rows = [], 0
    for block in scan.blocks():
        batches.append(block.batch.places)
        rows += len(batches[-1])
        check_size(rows * max(1, len(scan.plan.counts)))
        for name in filter(block.has, dict.fromkeys([*scan.entry.keys, *sorted(scan.needs.labels)])):
            codes[name].append(scan.labels(block, name))
        for name in filter(block.has, dict.fromkeys(["n", *scan.numbers_wanted()])):
            distinct, indices = scan.numbers(block, name, "count" if name == "n" else None)
            parts[name].append(distinct.take(indices))
        for label, feed in scan.plan.counts.items():
            column, reader = (
                block.stored(label, feed),
                scan.reader(label, "count", feed.column, f"count {label}"),
            )
            count_parts[label].append(reader.read(column, batches[-1], scan.faults).take(column.codes))
    check_size(rows, scan)
    settle_marks(scan.readers, scan.faults, scan.source.separator, scan.files)
    places = np.concatenate(batches)
    # Each column is taken out as it is used, or a million cells would be held twice.
    labels = {
        name: Labels(scan.labellers[name].finish(scan.faults), np.concatenate(codes.pop(name)))
        for name in list(codes)
    }
    numbers = {name: Numbers.joined(parts.pop(name)) for name in list(parts)}
    sources = _blanks_as_zero(
        scan, {label: Numbers.joined(each) for label, each in count_parts.items()}, places
    )
    if "n" in numbers:
        sources = {"n": numbers["n"]}
    counts = [_whole_counts(scan, name, column, places) for name, column in sources.items()]
    refuse_total_cells(scan, labels, np.sum(counts, axis=0) if counts else None, places)
    check_cell_keys(scan, labels, places)
    source_rows = np.arange(rows)
    n = np.stack(counts, axis=1).ravel() if counts else np.ones(rows, np.int64)
    if scan.entry.counts:
        source_rows = np.repeat(source_rows, len(counts))
        labels = {name: Labels(column.names, column.codes[source_rows]) for name, column in labels.items()}
        labels[scan.entry.counts.into] = _counted_labels(scan, scan.entry.counts.into, rows)
        numbers = {name: column.take(source_rows) for name, column in numbers.items()}
        numbers["n"] = Numbers(n, np.zeros_like(n), n < 0)
        if (into := scan.entry.counts.into) in scan.numbers_wanted():  # headers such as True and False
            numbers[into] = _counted_numbers(scan, into, rows)
    sums = {
        name: _sums(
            scan, Means(name, scan.spec(name), numbers.pop(name), n, places[source_rows], scan.faults)
        )
        for name in scan.numbers_wanted()
        if name in numbers and name not in scan.faults.spoiled and not scan.faults.spoiled & set(sources)
    }
    return finish(scan, n, labels, sums, source_rows, places[source_rows])


def _blanks_as_zero(scan: Scan, counts: dict[str, Numbers], places: Integers) -> dict[str, Numbers]:
    """A cross-table leaves a count of 0 empty. A row with no count at all is more likely lost."""
    lost = np.all([column.missing for column in counts.values()], axis=0)
    blanks = [(row, name) for name, c in counts.items() for row in np.flatnonzero(c.missing & ~lost).tolist()]
    if blanks and scan.faults.spoiled.isdisjoint(counts):
        row, name = min(blanks)
        message = f"{clip(name)} is empty here; {counted(len(blanks), 'empty count')} in all read as 0"
        scan.faults.note(Fault("table-count-blank", message, "write 0 where there were none", places[row]))
    return {name: replace(column, missing=lost) for name, column in counts.items()}


def _whole_counts(scan: Scan, name: str, numbers: Numbers, places: Integers) -> Integers:
    floor, whole = numbers.whole_parts()
    wrong = numbers.missing | ~whole | (floor < 0) | (floor > limits.OUTPUTS_IN_A_CELL)

    def describe(row: int) -> Fault:
        message = f"{name} is {numbers.text(row)}, which is not a count of outputs"
        return Fault("table-count", message, "write a whole number from 0 to 100 billion", places[row])

    if name not in scan.faults.spoiled:
        scan.faults.add_rows(wrong, describe, name)
    scan.faults.spoils_table |= name in scan.faults.spoiled
    return np.where(wrong, 0, floor).astype(np.int64)


def _counted_labels(scan: Scan, into: str, rows: int) -> Labels:
    headers = list(scan.plan.counts)
    renames: Mapping[str, str] = scan.entry.columns[into].labels if into in scan.entry.columns else {}
    labeller = Labeller(into, renames, scan.needs.declared.get(into, ()))
    column = Encoded(from_texts(headers), np.arange(len(headers)))
    codes = labeller.codes(column, np.full(len(headers), scan.source.header_place))
    return Labels(labeller.finish(scan.faults), np.tile(codes, rows))


def _counted_numbers(scan: Scan, into: str, rows: int) -> Numbers:
    headers = Encoded(from_texts(list(scan.plan.counts)), np.arange(len(scan.plan.counts)))
    reader = scan.reader(into, "any", scan.entry.columns.get(into, Column()), into)
    numbers = reader.read(headers, np.full(len(headers.codes), scan.source.header_place), scan.faults)
    return numbers.take(np.tile(headers.codes, rows))


@dataclass(frozen=True)
class Means:
    """One column of a table of cells."""

    name: str
    column: Column
    numbers: Numbers
    n: Integers
    places: Integers  # of the rows in the file
    faults: Faults

    @property
    def _present(self) -> Integers:
        return np.where(self.numbers.missing, 0, self.n) if self.numbers.missing.any() else self.n

    def sums(self) -> Sums:
        places = int(self.numbers.places.max(initial=0))
        times = (~self.numbers.missing).astype(np.int64) if self.column.total else self._present
        totals = self.numbers.scaled(places) * times.astype(object)
        if self.column.decimals is None:
            return Sums(totals, 10**places, self._present)
        return widened(totals, places, self._present, times, self.column.decimals)

    def check_range(self) -> Flags:
        floor, whole = self.numbers.whole_parts()
        most = self.n if self.column.total else np.ones_like(self.n)
        outside: Flags = (floor < 0) | (floor > most) | ((floor == most) & ~whole)

        def describe(row: int) -> Fault:
            limit = f"n, which is {self.n[row]}" if self.column.total else "1"
            return out_of_range(self.name, self.numbers.text(row), self.places[row], limit)

        self.faults.add_rows(outside, describe, self.name)
        return outside

    def counts(self, keeps_digits: bool, float_bits: int | None) -> Sums:
        """The whole count that each rate stands for."""
        inside = ~self.check_range()
        numbers, declared = self.numbers, self.column.decimals
        times = (np.ones_like(self.n) if self.column.total else self._present).astype(object)
        unit = powers_of_ten(numbers.places)
        product = numbers.digits.astype(object) * times
        nearest = (2 * product + unit) // (2 * unit)
        least, most = nearest.copy(), nearest.copy()
        rounded = abs(product - nearest * unit) * _WHOLE_WITHIN > unit
        if float_bits:
            rounded &= abs(product - nearest * unit) * 2**float_bits > product
        if self.column.total:
            most[rounded] -= 1
        elif declared is not None:
            least, most = self._fitting(np.arange(len(unit)), np.maximum(numbers.places, declared))
        else:
            rows = np.flatnonzero(rounded)
            least[rows], most[rows] = self._fitting(rows, numbers.places[rows])
            if not keeps_digits:
                rows = np.flatnonzero(least < most)
                low, high = self._fitting(rows, np.full(len(rows), numbers.places.max(initial=0)))
                least[rows[low == high]] = most[rows[low == high]] = low[low == high]
        self.faults.add_rows(inside & (least > most), self._impossible, self.name)
        if declared is None:
            self._several(inside & (least < most), least, most)
            return Sums(least, 1, self._present)
        places = int(numbers.places.max(initial=0))
        totals = np.where(least == most, least * 10**places, numbers.scaled(places) * times)
        return Sums(totals, 10**places, self._present, least * 10**places, most * 10**places)

    def _fitting(self, rows: Integers, decimals: Integers) -> tuple[BigIntegers, BigIntegers]:
        """The least and the most of n outputs whose share rounds to each rate at `decimals`."""
        twice, n = 2 * self.numbers.take(rows).scaled(decimals), self._present[rows].astype(object)
        unit = 2 * powers_of_ten(decimals)
        return np.maximum(-((1 - twice) * n // unit), 0), np.minimum((twice + 1) * n // unit, n)

    def _impossible(self, row: int) -> Fault:
        text, n = self.numbers.text(row), int(self.n[row])
        if self.column.total:
            message = f"{self.name} is {text}, which is no whole number of outputs"
            hint = "if the column holds rates and not counts, leave out total: true"
        else:
            below = int(self.numbers.digits[row]) * n // 10 ** int(self.numbers.places[row])
            message = f"{self.name} is {text}, which no whole count out of {n} gives"
            hint = (
                f"{below} of {n} is {below / n:.6g} and {below + 1} of {n} is {(below + 1) / n:.6g}; "
                "check the rate and n, or give the metric unit: score if it is a mean of scores"
            )
        return Fault("table-impossible-rate", message, hint, self.places[row])

    def _several(self, unclear: Flags, least: BigIntegers, most: BigIntegers) -> None:
        """One finding for the column, since one declaration mends every row."""
        if unclear.any():
            row = int(unclear.argmax())
            message = (
                f"{self.name} is {self.numbers.text(row)}, "
                f"which could be any count from {least[row]} to {most[row]} out of {self.n[row]}"
            )
            decimals = max(2, int(self.numbers.places.max()))
            entry = f"{{{key_text(self.name)}: {{decimals: {decimals}}}}}"
            hint = f"release more digits, or declare columns: {entry}"
            fault = Fault("table-rate-rounded", message, hint, self.places[row])
            self.faults.add(fault, self.name, int(unclear.sum()))


def _sums(scan: Scan, means: Means) -> Sums:
    name, column = means.name, means.column
    is_rate = name in scan.needs.rates
    shown = int(shown_decimals(means.numbers).max())
    decimals = settled_decimals(scan, name, shown, is_rate and not column.total)
    means = replace(means, column=column.model_copy(update={"decimals": decimals}))
    if scan.entry.counts and column.total:
        message = f"{name} holds a total for a whole row, which cannot be shared among its counts"
        hint = "list the file a second time, without counts, for this column"
        scan.faults.add(Fault("table-count", message, hint, None, ("columns", name, "total")), name)
    # Without an n of the row's own, a rate has no count to stand for.
    if is_rate and "n" in scan.plan.feeds and name not in scan.faults.spoiled:
        sums = means.counts(scan.source.keeps_digits, scan.float_bits.get(name))
    else:
        if is_rate and not column.total:
            means.check_range()
        sums = means.sums()
    return replace(sums, written_decimals=means.numbers.places)


def shown_decimals(numbers: Numbers) -> Integers:
    """The digits that show precision. Programs write any whole float as `50.0`."""
    return np.where((numbers.places == 1) & (numbers.digits % 10 == 0), 0, numbers.places)


def settled_decimals(scan: Scan, name: str, shown: int, is_rate: bool) -> int | None:
    """The decimals that a column was rounded to, where the card says that it was."""
    declared = scan.spec(name).decimals
    if declared is None:
        return None
    if scan.plan.feeds[name].inherited:
        declared = max(declared, shown, 2 if is_rate else 0)
    if declared < shown:
        message = f"{name} declares decimals: {declared}, but the column shows {shown}"
        hint = f"write decimals: {max(shown, 2 * is_rate)}, or leave it out if the column was not rounded"
    elif is_rate and declared < 2:
        message = f"{name} declares decimals: {declared}, and a rate needs at least 2"
        hint = "release the rates with more digits, or as counts with total: true"
    else:
        return min(declared, limits.DIGITS)
    scan.faults.add(Fault("table-decimals", message, hint, None, ("columns", name, "decimals")), name)
    return None


def widened(totals: BigIntegers, places: int, present: Integers, times: Integers, decimals: int) -> Sums:
    """Totals at `places`, of `times` numbers that were each rounded to `decimals`."""
    finer = max(places, decimals + 1)
    totals, slack = totals * 10 ** (finer - places), times.astype(object) * 5 * 10 ** (finer - decimals - 1)
    return Sums(totals, 10**finer, present, totals - slack, totals + slack)


def out_of_range(name: str, text: str, place: int, most: str = "1") -> Fault:
    hint = "write a percentage as 23%; if the column holds counts, declare total: true for it"
    if most != "1":
        hint = "with total: true, the column of a rate holds how many of the n outputs count"
    return Fault("table-rate-range", f"the rate {name} is {text}, outside 0 to {most}", hint, place)
