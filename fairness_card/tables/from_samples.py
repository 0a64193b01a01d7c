"""Reads a table of samples, which is reduced to cells as it streams."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairness_card.tables.arrays import encode, group
from fairness_card.tables.cells import Cells, Integers, Labels, Sums
from fairness_card.tables.columns import Block, Scan
from fairness_card.tables.from_cells import settled_decimals, shown_decimals, widened
from fairness_card.tables.notation import settle_marks
from fairness_card.tables.numbers import LIMB, LIMB_DIGITS, Numbers
from fairness_card.tables.outcome import check_size, finish
from fairness_card.tables.problem_log import Fault
from fairness_card.tables.repeated_keys import SampleKeys
from fairness_card.tables.total_rows import refuse_total_samples

_ROWS_HELD = 2**17
_N = ("", "n")
_VERBATIM = "verbatim"


@dataclass(frozen=True)
class _Tally:
    """Rows, each for one sample or many. Columns are named by a pair, and one that is absent is all 0."""

    keys: dict[Any, Integers]
    sums: dict[tuple[str, str | int], Integers]  # `_N`, and of each column its limbs and "missing"
    rows: Integers
    places: Integers


def _joined(parts: list[Integers]) -> Integers:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _merged(tallies: list[_Tally]) -> _Tally:
    """One row for each distinct key."""
    names = dict.fromkeys(name for tally in tallies for name in tally.keys)
    keys = {
        name: _joined([t.keys[name] if name in t.keys else np.zeros_like(t.rows) for t in tallies])
        for name in names
    }
    rows = _joined([tally.rows for tally in tallies])
    cells, first = group(list(keys.values()), len(rows))
    check_size(len(first))
    sums: dict[tuple[str, str | int], Integers] = {}
    start = 0
    for tally in tallies:
        for name, values in tally.sums.items():
            if name not in sums:
                sums[name] = np.zeros(len(first), np.int64)
            np.add.at(sums[name], cells[start : start + len(values)], values)
        start += len(tally.rows)
    places = _joined([tally.places for tally in tallies])
    return _Tally({name: codes[first] for name, codes in keys.items()}, sums, rows[first], places[first])


def read_sample_rows(scan: Scan) -> Cells:
    def codes_of(block: Block) -> dict[str, Integers]:
        return {name: scan.labels(block, name) for name in sorted(scan.needs.labels) if block.has(name)}

    keys = SampleKeys(scan)
    shown: Counter[str] = Counter()
    tallies: list[_Tally] = []
    rows = held = 0
    texts: dict[str, dict[str, int]] = {}  # of each verbatim column, with their codes
    last: dict[str, Numbers] = {}
    for block in scan.blocks():
        codes, places = codes_of(block), block.batch.places
        if scan.entry.keys:
            keys.add(block, codes)
        columns = {name: _read_column(scan, block, name) for name in scan.numbers_wanted() if block.has(name)}
        for name, (numbers, indices) in columns.items():
            last[name] = numbers.take(indices[-1:])
            is_rounded = scan.spec(name).decimals is not None
            shown[name] = max(shown[name], int(shown_decimals(numbers).max()) if is_rounded else 0)
        tallies.append(_tally(scan, {**codes, **_verbatim_codes(scan, block, texts)}, columns, rows, places))
        rows, held = rows + len(places), held + len(tallies[-1].rows)
        # Merging only when the new rows outnumber the cells keeps the whole cost linear.
        if held > max(_ROWS_HELD, len(tallies[0].rows)):
            tallies, held = [_merged(tallies)], 0
    check_size(rows, scan)
    settle_marks(scan.readers, scan.faults, scan.source.separator, scan.files)
    tally, tallies = _merged(tallies), []
    labels = {
        name: Labels(each.finish(scan.faults), tally.keys[name]) for name, each in scan.labellers.items()
    }
    sums = {name: _sums(scan, name, tally, decimals) for name, decimals in shown.items()}
    cells = finish(scan, tally.sums[_N], labels, sums, tally.rows, tally.places)
    refuse_total_samples(scan, cells, tally.places, last)
    if not scan.faults.spoiled & set(scan.entry.keys):
        keys.check(codes_of)
    verbatim = {name: Labels(tuple(known), tally.keys[name, _VERBATIM]) for name, known in texts.items()}
    return replace(cells, verbatim=verbatim)


def _verbatim_codes(scan: Scan, block: Block, texts: dict[str, dict[str, int]]) -> dict[Any, Integers]:
    columns = {name: encode(block.mapped(name)) for name in scan.needs.verbatim if name in block.feeds}
    codes = {}
    for name, column in (columns | block.verbatim).items():
        known = texts.setdefault(name, {})
        distinct = [known.setdefault(text, len(known)) for text in column.values.to_pylist()]
        codes[name, _VERBATIM] = np.array(distinct, np.int64).take(column.codes)
    return codes


def _read_column(scan: Scan, block: Block, name: str) -> tuple[Numbers, Integers]:
    numbers, indices = scan.numbers(block, name, "rate" if name in scan.needs.rates else "any")
    if name in scan.needs.rates:
        _check_zero_or_one(scan, name, numbers, indices, block.batch.places)
    return numbers, indices


def _tally(
    scan: Scan,
    codes: dict[Any, Integers],
    columns: dict[str, tuple[Numbers, Integers]],
    start: int,
    places: Integers,
) -> _Tally:
    """One block's rows as cells."""
    keys: dict[Any, Integers] = {**codes}
    for name in scan.needs.per_output.intersection(columns):
        numbers, indices = columns[name]
        parts = [*numbers.limbs().items(), ("missing", numbers.missing.astype(np.int64))]
        keys |= {(name, part): values.take(indices) for part, values in parts}
    cells, first = group(list(keys.values()), len(places))
    sums: dict[tuple[str, str | int], Integers] = {_N: np.bincount(cells, minlength=len(first))}
    for name, (numbers, indices) in columns.items():
        sums |= {(name, k): limb for k, limb in numbers.summed_limbs(indices, cells, len(first)).items()}
        if numbers.missing.any():
            sums[name, "missing"] = np.bincount(cells[numbers.missing[indices]], minlength=len(first))
    return _Tally({name: key[first] for name, key in keys.items()}, sums, start + first, places[first])


def _check_zero_or_one(scan: Scan, name: str, numbers: Numbers, indices: Integers, places: Integers) -> None:
    floor, whole = numbers.whole_parts()
    outside = (floor < 0) | (floor > 1) | ((floor == 1) & ~whole)

    def describe(row: int) -> Fault:
        rule = "table-rate-range" if outside[indices[row]] else "table-impossible-rate"
        message = f"{name} is {numbers.text(indices[row])}, but for one output a rate is 0 or 1"
        hint = "if a row stands for several outputs, declare rows: cells and its keys; else unit: score"
        return Fault(rule, message, hint, places[row])

    if (outside | ~whole).any():
        scan.faults.add_rows((outside | ~whole)[indices], describe, name)


def _sums(scan: Scan, name: str, tally: _Tally, shown: int) -> Sums:
    limbs = {
        part: values for (of, part), values in tally.sums.items() if of == name and isinstance(part, int)
    }
    lowest = min([0, *limbs])
    totals = np.zeros(len(tally.rows), object)
    for position, values in limbs.items():
        totals += values.astype(object) * LIMB ** (position - lowest)
    n, missing = tally.sums[_N], tally.sums.get((name, "missing"))
    present = n if missing is None else n - missing
    is_rate = name in scan.needs.rates
    decimals = settled_decimals(scan, name, shown, is_rate)
    if decimals is None or is_rate:
        return Sums(totals, LIMB**-lowest, present)
    return widened(totals, -lowest * LIMB_DIGITS, present, present, decimals)
