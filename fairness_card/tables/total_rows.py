"""Finding rows of totals, by their arithmetic or their names, and telling them from groups like any other."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from fairness_card.card.edit import key_text
from fairness_card.findings.wording import clip
from fairness_card.tables.arrays import Flags, encode, group
from fairness_card.tables.cells import Cells, Integers, Labels
from fairness_card.tables.columns import Scan
from fairness_card.tables.notation import NumberReader
from fairness_card.tables.numbers import Numbers, summed
from fairness_card.tables.problem_log import Fault, Faults

Floats = NDArray[np.float64]

_SURE = r"(?:grand |sub-? ?)?totals?(?: \(.*\))?|sum|summe|gesamt|totale|totaal"
_MAYBE = r"overall|average|avg|mean|\w+ total|all(?: \w+)?|pooled"  # a group or an answer can be called so
_TOTAL = re.compile(rf"\W*(?:(?P<sure>{_SURE})|{_MAYBE})\W*", re.IGNORECASE)
_LONGEST = 40
_LABELS_TRIED = 20  # of one column


class TotalRowsError(Exception):
    """Its faults stand alone: whatever else looks wrong in such a row has the same cause."""

    def __init__(self, faults: Faults) -> None:
        super().__init__()
        self.faults = faults


def refuse_total_cells(
    scan: Scan, labels: Mapping[str, Labels], n: Integers | None, places: Integers
) -> None:
    """`n` is None for a table of cells that has none."""
    rows = _CellRows(scan, labels, n)
    found: dict[int, tuple[str, str]] = {}
    for column, label, here in rows.candidates():
        is_total = rows.is_total(column, label, here)
        if is_total:
            found |= dict.fromkeys(places[here].tolist(), (column, label))
        elif is_total is None:
            message = (
                f"the row '{clip(label)}' has as many outputs as the others together, so may be their total"
            )
            scan.faults.note(Fault("table-total-suspected", message, _hint(column, label), places[here][0]))
    last = np.arange(len(places)) == len(places) - 1
    word = _word_in_first_column(scan, labels)
    if word and (word["sure"] or _blank(labels, "", len(last))[-1] or rows.has_means(last)):
        found.setdefault(int(places[-1]), ("", word.string))
    _refuse(found)


def refuse_total_samples(scan: Scan, cells: Cells, places: Integers, last: Mapping[str, Numbers]) -> None:
    """`last` has the numbers of the last row, which is where a spreadsheet puts its totals."""
    end, labels = int(scan.last_batch.places[-1]), cells.labels
    follows = [_follows_from_the_others(cells, name, last[name]) for name in cells.sums]
    is_summary = bool(follows) and all(agrees for agrees, _ in follows)
    is_beyond_chance = is_summary and cells.n.sum() > 3 and any(is_telling for _, is_telling in follows)
    found: dict[int, tuple[str, str]] = {}
    for name, column in labels.items():
        vouched, outputs = scan.labellers[name].vouched, summed(cells.n, column.codes, len(column.names))
        blank = _blank(labels, name, len(places))
        alone = [code for code in column.codes[places == end].tolist() if outputs[code] == 1]
        for code in dict.fromkeys([*_named_as_totals(column), *alone]):
            label, here = column.names[code], column.codes == code
            word, is_blank = _TOTAL.fullmatch(label[:_LONGEST]), blank[here].all()
            if code not in alone:
                is_total = word and word["sure"] and is_blank
            elif word:
                is_total = word["sure"] or is_blank or is_summary
            else:  # the other rows share their labels, or at least have one
                is_total = is_beyond_chance and (not label or (outputs == 1).sum() == 1)
            if is_total and label not in vouched and not here.all():
                found |= dict.fromkeys(places[here].tolist(), (name, label))
    word = _word_in_first_column(scan, labels)
    if word and (word["sure"] or is_summary or _blank(labels, "", len(places))[places == end].any()):
        found.setdefault(end, ("", word.string))
    _refuse(found)


def _follows_from_the_others(cells: Cells, name: str, last: Numbers) -> tuple[bool, bool]:
    """Whether a number is the sum or the mean of the others, and whether chance would hardly give that."""
    sums, places = cells.sums[name], int(last.places[0])
    value, others = int(last.digits[0]) / 10**places, int(sums.present.sum()) - 1
    if last.missing[0] or others < 2:
        return False, False
    rest, room = int(sums.totals.sum()) / sums.denominator - value, _room(last)[0] / 2
    is_sum, is_mean = abs(value - rest) <= room, abs(value - rest / others) <= room
    return bool((is_sum or is_mean) and rest), bool((is_sum and abs(value) > 1) or (is_mean and places > 1))


class _CellRows:
    def __init__(self, scan: Scan, labels: Mapping[str, Labels], n: Integers | None) -> None:
        self._scan, self._labels, self._n = scan, labels, n

    def candidates(self) -> Iterator[tuple[str, str, Flags]]:
        """Each label that is named like a total, or has half of all outputs, with its column and its rows."""
        for name, column in self._labels.items():
            codes = _named_as_totals(column)
            for blocks in self._blocks(name) if self._n is not None else ():
                codes += np.unique(column.codes[self._halves(blocks)])[:_LABELS_TRIED].tolist()
            for code in dict.fromkeys(codes):
                here = column.codes == code
                if column.names[code] not in self._scan.labellers[name].vouched and not here.all():
                    yield name, column.names[code], here

    def is_total(self, name: str, label: str, here: Flags) -> bool | None:
        """None where the table cannot tell."""
        word, n = _TOTAL.fullmatch(label[:_LONGEST]), self._n
        is_blank, is_one = _blank(self._labels, name, len(here))[here].all(), here.sum() == 1
        if word:
            adds_up = n is not None and n[here].sum() == n[~here].sum() > 0 and here.sum() < (~here).sum()
            too_few = n is not None and 0 < n[here].max() < n[~here].max()
            at_end = is_one and here[-1]
            if adds_up or (at_end and is_blank) or (word["sure"] and (at_end or is_blank) and not too_few):
                return True
            if (at_end or is_blank) and self.has_means(here):
                return True
        for blocks in self._blocks(name) if n is not None else ():
            halves = self._halves(blocks) & here
            if halves.any() and (halves | (np.bincount(blocks)[blocks] < 3))[here].all():
                agrees = self._agrees(halves, blocks)
                if agrees is None and (word or not label or is_blank or halves.sum() > 2):
                    return True
                return False if agrees is None and not (here[0] or here[-1]) else agrees
        return False

    def has_means(self, here: Flags) -> bool:
        """Whether a row that is named like a total has the plain means, or the sums, of the other rows."""
        blocks = np.zeros(len(here), np.int64)
        return bool(
            here.sum() == 1 and (self._agrees(here, blocks) or self._agrees(here, blocks, plain=True))
        )

    def _blocks(self, name: str) -> Iterator[Integers]:
        """The rows that a total in one column could be of: those with the same other keys, and all."""
        rows = len(self._labels[name].codes)
        keys = [
            self._labels[key].codes for key in self._scan.entry.keys if key != name and key in self._labels
        ]
        if keys and name in self._scan.entry.keys:
            yield group(keys, rows)[0]
        yield np.zeros(rows, np.int64)

    def _halves(self, blocks: Integers) -> Flags:
        """The rows that have as many outputs as two or more others of their block together."""
        assert self._n is not None
        n, count = self._n, int(blocks.max()) + 1
        has_others = summed((n > 0).astype(np.int64), blocks, count)[blocks] > 2
        return np.asarray((2 * n == summed(n, blocks, count)[blocks]) & has_others)

    def _agrees(self, here: Flags, blocks: Integers, *, plain: bool = False) -> bool | None:
        """Whether their numbers are the sums or means of their blocks; None where no column could differ."""
        count, agrees = int(blocks.max()) + 1, None
        weights = (np.ones(len(here)) if plain or self._n is None else self._n) * ~here

        def added(values: NDArray[Any]) -> Floats:
            return np.bincount(blocks, values, count)[blocks[here]].astype(np.float64)

        for header, (values, room) in self._numbers.items():
            if np.isnan(values[here]).any():
                continue
            values, sizes = np.nan_to_num(values), np.maximum(added(weights), 1)
            mean, total = added(values * weights) / sizes, added(values * ~here)
            is_mean, is_sum = (abs(values[here] - each) <= room[here] for each in (mean, total))
            varies = added(values**2 * weights) / sizes - mean**2 > room[here] ** 2
            if not (is_mean | is_sum).all():
                if header in self._measured:
                    return False
                agrees = agrees or False
            elif (varies | (is_sum & ~is_mean)).any():
                agrees = True
        return agrees

    @cached_property
    def _measured(self) -> set[str]:
        feeds = self._scan.plan.feeds
        return {feeds[name].header for name in self._scan.numbers_wanted() if name in feeds}

    @cached_property
    def _numbers(self) -> dict[str, tuple[Floats, Floats]]:
        """Every column of numbers but `n`, read or not. Few tables have a row that makes this pass needed."""
        scan = self._scan
        others = {feed.header for name, feed in scan.plan.feeds.items() if name in ("n", *self._labels)}
        if len(scan.plan.counts) == 1:
            others.update(feed.header for feed in scan.plan.counts.values())
        headers = [header for header in dict.fromkeys(scan.source.headers) if header and header not in others]
        parts: dict[str, list[Numbers]] = {header: [] for header in headers}
        for batch in scan.source.batches(headers, Faults()) if headers else ():
            for header in headers if len(batch.places) else ():
                texts = encode(batch.columns[header])
                readers = (NumberReader(header, "any", {}, mark, False) for mark in (".", ","))
                read = (reader.read(texts, batch.places, Faults()) for reader in readers)
                parts[header].append(min(read, key=lambda each: each.missing.sum()).take(texts.codes))
        numbers = {}
        for header, column in ((header, Numbers.joined(each)) for header, each in parts.items()):
            values = np.where(column.missing, np.nan, column.digits.astype(np.float64) * 0.1**column.places)
            if (
                header in self._measured or not (np.diff(values) == 1).all()
            ):  # the rows' own numbers say nothing
                numbers[header] = values, _room(column)
        return numbers


def _room(numbers: Numbers) -> Floats:
    """A unit of the last written digit, and at most a hundredth where that is a fraction."""
    is_large = (numbers.places > 0) & (abs(numbers.digits) >= 10.0 ** np.minimum(numbers.places, 18))
    return np.maximum(0.1 ** np.where(is_large, numbers.places, np.maximum(numbers.places, 2)), 1e-9)


def _named_as_totals(column: Labels) -> list[int]:
    return [code for code, text in enumerate(column.names) if _TOTAL.fullmatch(text[:_LONGEST])][
        :_LABELS_TRIED
    ]


def _word_in_first_column(scan: Scan, labels: Mapping[str, Labels]) -> re.Match[str] | None:
    """A word for a total that opens the last row and no other, in a column that is not read."""
    if scan.last_batch.first_column is None:
        return None
    first = scan.last_batch.first_column()
    text = first[-1].as_py()
    is_read = any(column.spellings.find(text) for column in labels.values())
    is_vouched = any(text in column.labels for column in scan.entry.columns.values())
    is_alone = len(first) > 1 == pc.equal(first, first[-1]).true_count
    return _TOTAL.fullmatch(text[:_LONGEST]) if is_alone and not (is_read or is_vouched) else None


def _blank(labels: Mapping[str, Labels], besides: str, count: int) -> Flags:
    """The cells in which some other label is empty."""
    blank = np.zeros(count, np.bool_)
    for name, column in labels.items():
        if name != besides and "" in column.names:
            empty = column.codes == column.names.index("")
            blank |= empty & (2 * empty.sum() <= count)  # an often empty column says nothing
    return blank


def _hint(column: str, label: str) -> str:
    if not label:
        return "delete it; if it is a group, give it a label"
    named = key_text(label)
    entry = f"{{{key_text(column) if column else 'HEADER'}: {{labels: {{{named}: {named}}}}}}}"
    return f"delete it; if it is a group, add columns: {entry}"


def _refuse(found: Mapping[int, tuple[str, str]]) -> None:
    faults = Faults()
    for place, (column, label) in sorted(found.items()):
        row = f"the row '{clip(label)}'" if label else "this row"
        message = f"{row} sums up other rows, which would count their outputs twice"
        faults.add(Fault("table-total-row", message, _hint(column, label), place))
    if found:
        raise TotalRowsError(faults)
