"""Finds rows that repeat a key."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fairness_card.findings import LIKE_PROBLEMS_SHOWN, Problem
from fairness_card.findings.wording import clip
from fairness_card.tables.arrays import flags, from_numpy, group, integers, raw_bytes
from fairness_card.tables.cells import Integers, Labels
from fairness_card.tables.problem_log import ProblemLog, line_in_words, table_problem
from fairness_card.tables.rows import Batch, Rows

Hashes = NDArray[np.uint64]

_ODD = np.uint64(0x9E3779B97F4A7C15)
_BUCKETS = 16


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
