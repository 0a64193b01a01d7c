"""Finds rows that repeat a key."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fairness_card.findings.problems import LIKE_PROBLEMS_SHOWN
from fairness_card.findings.wording import clip
from fairness_card.tables.arrays import flags, from_numpy, group, integers, raw_bytes
from fairness_card.tables.cells import Integers, Labels
from fairness_card.tables.columns import Block, Scan
from fairness_card.tables.problem_log import Fault, Faults, line_in_words

Hashes = NDArray[np.uint64]

_ODD = np.uint64(0x9E3779B97F4A7C15)
_BUCKETS = 16


def check_cell_keys(scan: Scan, labels: Mapping[str, Labels], places: Integers) -> None:
    keys = {key: labels[key] for key in scan.entry.keys if key in labels}
    if not keys:
        return
    numbers, first = group([column.codes for column in keys.values()], len(places))

    def describe(row: int) -> Fault:
        key = {name: column.names[column.codes[row]] for name, column in keys.items()}
        return _repeated(key, places[row], places[first[numbers[row]]], scan.files)

    scan.faults.add_rows(first[numbers] != np.arange(len(places)), describe, None)


def _repeated(key: Mapping[str, str], place: int, earlier: int, files: Sequence[str]) -> Fault:
    words = ", ".join(f"{name} {clip(label) or '(empty)'}" for name, label in key.items())
    message = f"this row repeats the key of {line_in_words(earlier, place, files)}: {words}"
    hint = "delete one of the two, or add the column that tells them apart to keys"
    return Fault("table-key-repeated", message, hint, place)


class SampleKeys:
    """Keeps eight bytes for each row. Only where two are equal is the table read again, to compare them."""

    def __init__(self, scan: Scan) -> None:
        self._scan = scan
        self._sorted: list[Hashes] = []

    def add(self, block: Block, codes: Mapping[str, Integers]) -> None:
        self._sorted.append(np.sort(self._hashes(block, codes)))

    def _hashes(self, block: Block, codes: Mapping[str, Integers]) -> Hashes:
        hashes = np.zeros(len(block.batch.places), np.uint64)
        for key in self._scan.entry.keys:
            if block.has(key):
                part = codes[key].view(np.uint64) if key in codes else _hash_column(block, key)
                hashes = _mix(hashes + part + _ODD)
        return hashes

    def check(self, codes_of: Callable[[Block], Mapping[str, Integers]]) -> None:
        suspects, repeats = self._suspects()
        if not repeats:
            return
        scan, faults = self._scan, self._scan.faults
        scan.faults = Faults()  # the first pass has reported all that a second could
        seen: dict[tuple[int | str, ...], int] = {}
        found: list[Fault] = []
        for block in scan.blocks():
            codes, hashes = codes_of(block), self._hashes(block, codes_of(block))
            nearest = suspects[np.searchsorted(suspects, hashes) % len(suspects)]
            for row in np.flatnonzero(nearest == hashes).tolist():
                key = {
                    name: block.column(name).text(row).strip() for name in scan.entry.keys if block.has(name)
                }
                identity = tuple(int(codes[name][row]) if name in codes else key[name] for name in key)
                if identity in seen and len(found) < LIKE_PROBLEMS_SHOWN:
                    found.append(_repeated(key, block.batch.places[row], seen[identity], scan.files))
                seen.setdefault(identity, int(block.batch.places[row]))
            if len(found) == LIKE_PROBLEMS_SHOWN:
                break
        scan.faults = faults
        for fault in found:
            faults.add(fault, None, 1 + repeats - len(found) if fault is found[-1] else 1)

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


def _hash_column(block: Block, name: str) -> Hashes:
    """A whole number is its own hash, stored as text or not; that is the usual id, and quick."""
    feed = None if name in block.computed else block.feeds[name]
    if feed and feed.column.extract is None:
        stored = block.batch.columns[feed.header]
        if pa.types.is_signed_integer(stored.type) and not stored.null_count:
            numbers = integers(stored)
            if numbers.min() >= 0 and numbers.max() < 10**18:
                return numbers.view(np.uint64)
    texts = pc.utf8_trim_whitespace(block.text(name))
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
