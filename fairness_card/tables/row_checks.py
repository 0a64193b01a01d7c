"""Finds rows that would count outputs twice: those that repeat a key, and rows of totals."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fairness_card.card.edit import key_text
from fairness_card.findings import LIKE_PROBLEMS_SHOWN, Problem
from fairness_card.findings.wording import clip
from fairness_card.tables.arrays import encode, flags, from_numpy, group, integers, raw_bytes
from fairness_card.tables.cells import Cells, Flags, Floats, Integers, Labels
from fairness_card.tables.notation import NumberReader
from fairness_card.tables.numbers import Numbers, summed
from fairness_card.tables.problem_log import ProblemLog, line_in_words, table_problem
from fairness_card.tables.rows import Batch, Rows

Hashes = NDArray[np.uint64]

_ODD = np.uint64(0x9E3779B97F4A7C15)
_BUCKETS = 16

_SURE = r"(?:grand |sub-? ?)?totals?(?: \(.*\))?|sum|summe|gesamt|totale|totaal"
_MAYBE = r"overall|average|avg|mean|\w+ total|all(?: \w+)?|pooled"  # a group or an answer can be called so
_TOTAL = re.compile(rf"\W*(?:(?P<sure>{_SURE})|{_MAYBE})\W*", re.IGNORECASE)
_LONGEST = 40
_LABELS_TRIED = 20  # of one column


def check_cell_keys(rows: Rows, labels: Mapping[str, Labels], positions: Integers) -> None:
    keys = {key: labels[key] for key in rows.entry.keys if key in labels}
    if not keys:
        return
    numbers, first = group([column.codes for column in keys.values()], len(positions))

    def describe(row: int) -> Problem:
        key = {name: column.names[column.codes[row]] for name, column in keys.items()}
        return _repeated(key, positions[row], positions[first[numbers[row]]], rows.files)

    rows.log.add_rows(first[numbers] != np.arange(len(positions)), describe, None)


def _repeated(key: Mapping[str, str], position: int, earlier: int, files: Sequence[str]) -> Problem:
    words = ", ".join(f"{name} {clip(label) or '(empty)'}" for name, label in key.items())
    message = f"this row repeats the key of {line_in_words(earlier, position, files)}: {words}"
    hint = "delete one of the two, or add the column that tells them apart to keys"
    return table_problem("table-key-repeated", message, hint, position)


class SampleKeys:
    """Keeps eight bytes for each row. Only where two are equal is the table read again, to compare them."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self._sorted: list[Hashes] = []

    def add(self, batch: Batch, codes: Mapping[str, Integers]) -> None:
        self._sorted.append(np.sort(self._hashes(batch, codes)))

    def _hashes(self, batch: Batch, codes: Mapping[str, Integers]) -> Hashes:
        hashes = np.zeros(len(batch.positions), np.uint64)
        for key in self._rows.entry.keys:
            if batch.has(key):
                part = codes[key].view(np.uint64) if key in codes else _hash_column(batch, key)
                hashes = _mix(hashes + part + _ODD)
        return hashes

    def check(self, codes_of: Callable[[Batch], Mapping[str, Integers]]) -> None:
        suspects, repeats = self._suspects()
        if not repeats:
            return
        rows, log = self._rows, self._rows.log
        rows.log = ProblemLog()  # the first pass has reported all that a second could
        seen: dict[tuple[int | str, ...], int] = {}
        found: list[Problem] = []
        for batch in rows.batches():
            codes, hashes = codes_of(batch), self._hashes(batch, codes_of(batch))
            nearest = suspects[np.searchsorted(suspects, hashes) % len(suspects)]
            for row in np.flatnonzero(nearest == hashes).tolist():
                key = {
                    name: batch.column(name).text(row).strip() for name in rows.entry.keys if batch.has(name)
                }
                identity = tuple(int(codes[name][row]) if name in codes else key[name] for name in key)
                if identity in seen and len(found) < LIKE_PROBLEMS_SHOWN:
                    found.append(_repeated(key, batch.positions[row], seen[identity], rows.files))
                seen.setdefault(identity, int(batch.positions[row]))
            if len(found) == LIKE_PROBLEMS_SHOWN:
                break
        rows.log = log
        for problem in found:
            log.add(problem, None, 1 + repeats - len(found) if problem is found[-1] else 1)

    def _suspects(self) -> tuple[Hashes, int]:
        """The least hashes that repeat, and how many repeats there are. A range at a time, to save memory."""
        bounds = np.arange(1, _BUCKETS, dtype=np.uint64) * np.uint64(2**64 // _BUCKETS)
        pieces = [np.split(hashes, np.searchsorted(hashes, bounds)) for hashes in self._sorted]
        repeated = [np.zeros(0, np.uint64)]
        for bucket in zip(*pieces, strict=True):
            hashes = np.concatenate(bucket)
            hashes.sort()
            repeated.append(hashes[1:][hashes[1:] == hashes[:-1]])
        every = np.concatenate(repeated)
        return np.unique(every)[:1000], len(every)


def _mix(values: Hashes) -> Hashes:
    values = (values ^ (values >> np.uint64(32))) * _ODD
    return (values ^ (values >> np.uint64(29))) * _ODD


def _hash_column(batch: Batch, name: str) -> Hashes:
    """A whole number is its own hash, stored as text or not; that is the usual id, and quick."""
    source_column = None if name in batch.computed else batch.sources[name]
    if source_column and source_column.column.extract is None:
        stored = batch.raw.columns[source_column.header]
        if pa.types.is_signed_integer(stored.type) and not stored.null_count:
            numbers = integers(stored)
            if numbers.min() >= 0 and numbers.max() < 10**18:
                return numbers.view(np.uint64)
    texts = pc.utf8_trim_whitespace(batch.text(name))
    lengths = integers(pc.binary_length(texts))
    padded = flags(pc.starts_with(texts, "0")) & (lengths > 1)
    whole = flags(pc.ascii_is_decimal(texts)) & (lengths <= 18) & ~padded
    hashes = np.zeros(len(texts), np.uint64) if whole.all() else _hash_texts(texts)
    hashes[whole] = integers(texts.take(from_numpy(np.flatnonzero(whole))))
    return hashes


def _hash_texts(texts: pa.Array) -> Hashes:
    """The sum of each text's bytes, every position with a weight of its own."""
    data, offsets = raw_bytes(texts)
    lengths = np.diff(offsets)
    weights = _mix(_mix(np.arange(1, lengths.max() + 1, dtype=np.uint64)))
    running = np.zeros(len(data) + 1, np.uint64)
    np.cumsum(weights[np.arange(len(data)) - np.repeat(offsets[:-1], lengths)] * data, out=running[1:])
    return np.asarray(np.diff(running[offsets]))


def refuse_total_cells(
    rows: Rows, labels: Mapping[str, Labels], n: Integers | None, positions: Integers
) -> bool:
    """Reports each row of totals, and says whether there is one. `n` is None for a table that has none."""
    if rows.needs.may_have_totals:
        return False
    candidates = _CellRows(rows, labels, n)
    found: dict[int, tuple[str, str]] = {}
    for column, label, here in candidates.candidates():
        is_total = candidates.is_total(column, label, here)
        if is_total:
            found |= dict.fromkeys(positions[here].tolist(), (column, label))
        elif is_total is None:
            message = (
                f"the row '{clip(label)}' has as many outputs as the others together, so may be their total"
            )
            rows.log.note(
                table_problem("table-total-suspected", message, _hint(column, label), positions[here][0])
            )
    last = np.arange(len(positions)) == len(positions) - 1
    word = _word_in_first_column(rows, labels)
    if word and (word["sure"] or _blank(labels, "", len(last))[-1] or candidates.has_means(last)):
        found.setdefault(int(positions[-1]), ("", word.string))
    return _refuse(found, rows)


def refuse_total_samples(rows: Rows, cells: Cells, positions: Integers, last: Mapping[str, Numbers]) -> bool:
    """The same for samples. `last` has the numbers of the last row, where a spreadsheet puts its totals."""
    if rows.needs.may_have_totals:
        return False
    end, labels = int(rows.last_batch.positions[-1]), cells.labels
    follows = [_follows_from_the_others(cells, name, last[name]) for name in cells.sums]
    is_summary = bool(follows) and all(agrees for agrees, _ in follows)
    is_beyond_chance = is_summary and cells.n.sum() > 3 and any(is_telling for _, is_telling in follows)
    found: dict[int, tuple[str, str]] = {}
    for name, column in labels.items():
        declared_labels, outputs = (
            rows.labellers[name].declared_labels,
            summed(cells.n, column.codes, len(column.names)),
        )
        blank = _blank(labels, name, len(positions))
        alone = [code for code in column.codes[positions == end].tolist() if outputs[code] == 1]
        for code in dict.fromkeys([*_named_as_totals(column), *alone]):
            label, here = column.names[code], column.codes == code
            word, is_blank = _TOTAL.fullmatch(label[:_LONGEST]), blank[here].all()
            if code not in alone:
                is_total = word and word["sure"] and is_blank
            elif word:
                is_total = word["sure"] or is_blank or is_summary
            else:  # the other rows share their labels, or at least have one
                is_total = is_beyond_chance and (not label or (outputs == 1).sum() == 1)
            if is_total and label not in declared_labels and not here.all():
                found |= dict.fromkeys(positions[here].tolist(), (name, label))
    word = _word_in_first_column(rows, labels)
    if word and (word["sure"] or is_summary or _blank(labels, "", len(positions))[positions == end].any()):
        found.setdefault(end, ("", word.string))
    return _refuse(found, rows)


def _follows_from_the_others(cells: Cells, name: str, last: Numbers) -> tuple[bool, bool]:
    """Whether a number is the sum or the mean of the others, and whether chance would hardly give that."""
    sums, decimals = cells.sums[name], int(last.decimals[0])
    value, others = int(last.digits[0]) / 10**decimals, int(sums.present.sum()) - 1
    if last.missing[0] or others < 2:
        return False, False
    rest, room = int(sums.totals.sum()) / sums.denominator - value, _room(last)[0] / 2
    is_sum, is_mean = abs(value - rest) <= room, abs(value - rest / others) <= room
    return bool((is_sum or is_mean) and rest), bool((is_sum and abs(value) > 1) or (is_mean and decimals > 1))


class _CellRows:
    def __init__(self, rows: Rows, labels: Mapping[str, Labels], n: Integers | None) -> None:
        self._rows, self._labels, self._n = rows, labels, n

    def candidates(self) -> Iterator[tuple[str, str, Flags]]:
        """Each label that is named like a total, or has half of all outputs, with its column and its rows."""
        for name, column in self._labels.items():
            codes = _named_as_totals(column)
            for strata in self._strata(name) if self._n is not None else ():
                codes += sorted({*column.codes[self._halves(strata)].tolist()})[:_LABELS_TRIED]
            for code in dict.fromkeys(codes):
                here = column.codes == code
                if column.names[code] not in self._rows.labellers[name].declared_labels and not here.all():
                    yield name, column.names[code], here

    def is_total(self, name: str, label: str, here: Flags) -> bool | None:
        """Whether the rows with a label are totals, or None where the table cannot tell."""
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
        for strata in self._strata(name) if n is not None else ():
            halves = self._halves(strata) & here
            if halves.any() and (halves | (np.bincount(strata)[strata] < 3))[here].all():
                agrees = self._agrees(halves, strata)
                if agrees is None and (word or not label or is_blank or halves.sum() > 2):
                    return True
                return False if agrees is None and not (here[0] or here[-1]) else agrees
        return False

    def has_means(self, here: Flags) -> bool:
        """Whether a row that is named like a total has the plain means, or the sums, of the other rows."""
        strata = np.zeros(len(here), np.int64)
        return bool(
            here.sum() == 1 and (self._agrees(here, strata) or self._agrees(here, strata, plain=True))
        )

    def _strata(self, name: str) -> Iterator[Integers]:
        """The rows that a total in one column could be of: those with the same other keys, and all."""
        count = len(self._labels[name].codes)
        keys = [
            self._labels[key].codes for key in self._rows.entry.keys if key != name and key in self._labels
        ]
        if keys and name in self._rows.entry.keys:
            yield group(keys, count)[0]
        yield np.zeros(count, np.int64)

    def _halves(self, strata: Integers) -> Flags:
        """The rows that have as many outputs as two or more others of their block together."""
        assert self._n is not None
        n, count = self._n, int(strata.max()) + 1
        has_others = summed((n > 0).astype(np.int64), strata, count)[strata] > 2
        return np.asarray((2 * n == summed(n, strata, count)[strata]) & has_others)

    def _agrees(self, here: Flags, strata: Integers, *, plain: bool = False) -> bool | None:
        """Whether their numbers are the sums or means of their blocks; None where no column could differ."""
        count, agrees = int(strata.max()) + 1, None
        weights = (np.ones(len(here)) if plain or self._n is None else self._n) * ~here

        def added(values: NDArray[Any]) -> Floats:
            return np.bincount(strata, values, count)[strata[here]].astype(np.float64)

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
        sources = self._rows.column_map.sources
        return {sources[name].header for name in self._rows.numbers_wanted() if name in sources}

    @cached_property
    def _numbers(self) -> dict[str, tuple[Floats, Floats]]:
        """Every column of numbers but `n`, read or not. Few tables have a row that makes this pass needed."""
        rows = self._rows
        others = {
            source_column.header
            for name, source_column in rows.column_map.sources.items()
            if name in ("n", *self._labels)
        }
        if len(rows.column_map.counts) == 1:
            others.update(source_column.header for source_column in rows.column_map.counts.values())
        headers = [header for header in dict.fromkeys(rows.source.headers) if header and header not in others]
        parts: dict[str, list[Numbers]] = {header: [] for header in headers}
        for batch in rows.source.batches(headers, ProblemLog()) if headers else ():
            for header in headers if len(batch.positions) else ():
                texts = encode(batch.columns[header])
                readers = (NumberReader(header, "any", {}, mark, False) for mark in (".", ","))
                read = (reader.read(texts, batch.positions, ProblemLog()) for reader in readers)
                parts[header].append(min(read, key=lambda each: each.missing.sum()).take(texts.codes))
        numbers = {}
        for header, column in ((header, Numbers.joined(each)) for header, each in parts.items()):
            values = np.where(column.missing, np.nan, column.digits.astype(np.float64) * 0.1**column.decimals)
            if (
                header in self._measured or not (np.diff(values) == 1).all()
            ):  # the rows' own numbers say nothing
                numbers[header] = values, _room(column)
        return numbers


def _room(numbers: Numbers) -> Floats:
    """A unit of the last written digit, and at most a hundredth where that is a fraction."""
    is_large = (numbers.decimals > 0) & (abs(numbers.digits) >= 10.0 ** np.minimum(numbers.decimals, 18))
    return np.maximum(0.1 ** np.where(is_large, numbers.decimals, np.maximum(numbers.decimals, 2)), 1e-9)


def _named_as_totals(column: Labels) -> list[int]:
    return [code for code, text in enumerate(column.names) if _TOTAL.fullmatch(text[:_LONGEST])][
        :_LABELS_TRIED
    ]


def _word_in_first_column(rows: Rows, labels: Mapping[str, Labels]) -> re.Match[str] | None:
    """A word for a total that opens the last row and no other, in a column that is not read."""
    text = "".join(rows.last_batch.closing_label().values())
    return None if any(column.spellings.find(text) for column in labels.values()) else _total_word(rows, text)


def _total_word(rows: Rows, text: str) -> re.Match[str] | None:
    is_declared = any(text in column.labels for column in rows.entry.columns.values())
    return None if is_declared else _TOTAL.fullmatch(text[:_LONGEST])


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


def _refuse(found: Mapping[int, tuple[str, str]], rows: Rows) -> bool:
    """Also warns of a file's last row that is named a total, and is still among the rows after any steps."""
    log, closing = rows.log, rows.source.closing_labels
    for position in sorted(rows.last_rows.intersection(closing)):
        if (word := _total_word(rows, closing[position])) and word["sure"]:
            message = f"the row '{clip(word.string)}' closes its file, so may be the total of the others"
            hint = f"`filter` it out, or {_hint('', word.string)}"
            log.note(table_problem("table-total-suspected", message, hint, position))
    if found:
        log.clear()  # whatever else looks wrong in a row of totals has the same cause
    for position, (column, label) in sorted(found.items()):
        row = f"the row '{clip(label)}'" if label else "this row"
        message = f"{row} sums up other rows, which would count their outputs twice"
        log.add(table_problem("table-total-row", message, _hint(column, label), position))
    return bool(found)
