"""Reads a table of samples, which is reduced to cells as it streams."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairness_card.findings import Problem
from fairness_card.tables.arrays import encode, group
from fairness_card.tables.cells import Cells, Integers, Labels, Sums
from fairness_card.tables.from_cells import settled_decimals, shown_decimals, widened
from fairness_card.tables.numbers import LIMB, LIMB_DIGITS, Numbers
from fairness_card.tables.problem_log import ProblemLog, table_problem
from fairness_card.tables.row_checks import SampleKeys, refuse_total_samples
from fairness_card.tables.rows import Batch, Rows, check_size

_ROWS_HELD = 2**17
_N = ("", "n")
_ROW = ("", "row")
_VERBATIM, _DETAIL, _SHOWN = "verbatim", "detail", "shown"


@dataclass(frozen=True)
class _Partial:
    """Partial sums: a row for each distinct key so far. A column that is absent is all 0."""

    keys: dict[Any, Integers]
    sums: dict[tuple[str, str | int], Integers]  # `_N`, and of each column its limbs and "missing"
    first_rows: Integers
    positions: Integers


def _joined(parts: list[Integers]) -> Integers:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _merged(partials: list[_Partial]) -> tuple[_Partial, Integers]:
    """One row for each distinct key, and the index of the row that each went into."""
    names = dict.fromkeys(name for partial in partials for name in partial.keys)
    keys = {
        name: _joined([t.keys[name] if name in t.keys else np.zeros_like(t.first_rows) for t in partials])
        for name in names
    }
    rows = _joined([partial.first_rows for partial in partials])
    cells, first = group(list(keys.values()), len(rows))
    check_size(len(first))
    sums: dict[tuple[str, str | int], Integers] = {}
    start = 0
    for partial in partials:
        for name, values in partial.sums.items():
            if name not in sums:
                sums[name] = np.zeros(len(first), np.int64)
            np.add.at(sums[name], cells[start : start + len(values)], values)
        start += len(partial.first_rows)
    positions = _joined([partial.positions for partial in partials])
    return _Partial(
        {name: codes[first] for name, codes in keys.items()}, sums, rows[first], positions[first]
    ), cells


def cells_from_samples(rows: Rows) -> Cells | None:
    def codes_of(batch: Batch) -> dict[str, Integers]:
        return {name: rows.labels(batch, name) for name in sorted(rows.needs.labels) if batch.has(name)}

    keys = SampleKeys(rows)
    shown: dict[str, int] = {}  # the most decimals of each column that is declared rounded
    partials: list[_Partial] = []
    count = held = 0
    texts: dict[tuple[str, str], dict[str, int]] = {}  # of each verbatim column or detail, with their codes
    last: dict[str, Numbers] = {}
    scores: frozenset[str] = frozenset()
    for batch in rows.batches():
        codes, positions = codes_of(batch), batch.positions
        if rows.entry.keys:
            keys.add(batch, codes)
        columns = {name: _read_column(rows, batch, name) for name in rows.numbers_wanted() if batch.has(name)}
        last = {name: numbers.take(indices[-1:]) for name, (numbers, indices) in columns.items()}
        shown = {
            name: max(
                shown.get(name, 0),
                0 if rows.spec(name).decimals is None else int(shown_decimals(numbers).max()),
            )
            for name, (numbers, _) in columns.items()
        }
        scores = (rows.needs.score_labels | rows.needs.score_labels_given(frozenset(codes))) - codes.keys()
        by: dict[Any, Integers] = {
            name: rows.labels(batch, name) for name in sorted(scores) if batch.has(name)
        }
        by |= {**codes, **_text_codes(rows, batch, texts)}
        by |= {_ROW: count + np.arange(len(positions))} if rows.needs.shown else {}
        partials.append(_summed(by, columns, rows.needs.per_output, count, positions))
        count, held = count + len(positions), held + len(partials[-1].first_rows)
        # Merging only when the new rows outnumber the cells keeps the whole cost linear.
        if held > max(_ROWS_HELD, len(partials[0].first_rows)):
            partials, held = [_merged(partials)[0]], 0
    if not rows.end(count):
        return None
    whole = detailed = _merged(partials)[0]
    del partials
    if details := [key for key in texts if key[1] == _DETAIL]:
        whole, parent = _merged(
            [replace(whole, keys={k: v for k, v in whole.keys.items() if k not in details})]
        )
    labels = _labels(rows, whole, scores, count)
    decimals = {name: settled_decimals(rows, name, shown[name], name in rows.needs.rates) for name in shown}

    def as_cells(partial: _Partial, labels: Mapping[str, Labels], kind: str) -> Cells:
        sums = {
            name: _sums(name, partial, None if name in rows.needs.rates else decimals[name]) for name in shown
        }
        cells = rows.as_cells(partial.sums[_N], labels, sums, partial.first_rows, partial.positions)
        return replace(cells, verbatim=_texts(partial, texts, kind), shown=_texts(partial, texts, _SHOWN))

    cells = as_cells(whole, labels, _VERBATIM)
    if refuse_total_samples(rows, cells, whole.positions, last):
        return None
    if rows.log.unreadable.isdisjoint(rows.entry.keys):
        keys.check(codes_of)
    return (
        replace(cells, detailed=replace(as_cells(detailed, {}, _DETAIL), parent=parent)) if details else cells
    )


def _texts(partial: _Partial, texts: dict[tuple[str, str], dict[str, int]], kind: str) -> dict[str, Labels]:
    return {key[0]: Labels(tuple(texts[key]), partial.keys[key]) for key in texts if key[1] == kind}


def _labels(rows: Rows, whole: _Partial, scores: frozenset[str], count: int) -> dict[str, Labels]:
    """The label columns. Scores are among them only where outputs would else share a cell."""
    others = [codes for key, codes in whole.keys.items() if key not in scores]
    is_pooled = bool(scores) and len(group(others, len(whole.first_rows))[1]) < count
    return {
        # A score that is written both as `1` and as `1.0` deserves no warning about spelling.
        name: Labels(labeller.finish(ProblemLog() if name in scores else rows.log), whole.keys[name])
        for name, labeller in sorted(rows.labellers.items())
        if is_pooled or name not in scores
    }


def _text_codes(
    rows: Rows, batch: Batch, texts: dict[tuple[str, str], dict[str, int]]
) -> dict[Any, Integers]:
    verbatim = {name: encode(batch.mapped(name)) for name in rows.needs.verbatim if name in batch.sources}
    details, shown = (
        {name: encode(batch.mapped(name)) for name in names if batch.has(name)}
        for names in (rows.needs.details, rows.needs.shown)
    )
    codes, kinds = {}, {_VERBATIM: verbatim | batch.verbatim, _DETAIL: details | batch.details, _SHOWN: shown}
    for kind, columns in kinds.items():
        for name, column in columns.items():
            known = texts.setdefault((name, kind), {})
            distinct = [known.setdefault(text, len(known)) for text in column.values.to_pylist()]
            codes[name, kind] = np.array(distinct, np.int64).take(column.codes)
    return codes


def _read_column(rows: Rows, batch: Batch, name: str) -> tuple[Numbers, Integers]:
    numbers, indices = rows.numbers(batch, name, "rate" if name in rows.needs.rates else "any")
    if name in rows.needs.rates:
        _check_zero_or_one(rows, name, numbers, indices, batch.positions)
    return numbers, indices


def _summed(
    codes: dict[Any, Integers],
    columns: dict[str, tuple[Numbers, Integers]],
    per_output: frozenset[str],
    start: int,
    positions: Integers,
) -> _Partial:
    """One batch's rows as cells."""
    keys: dict[Any, Integers] = {**codes}
    for name in per_output.intersection(columns):
        numbers, indices = columns[name]
        parts = [*numbers.limbs().items(), ("missing", numbers.missing.astype(np.int64))]
        keys |= {(name, part): values.take(indices) for part, values in parts}
    cells, first = group(list(keys.values()), len(positions))
    sums: dict[tuple[str, str | int], Integers] = {_N: np.bincount(cells, minlength=len(first))}
    for name, (numbers, indices) in columns.items():
        sums |= {(name, k): limb for k, limb in numbers.summed_limbs(indices, cells, len(first)).items()}
        if numbers.missing.any():
            sums[name, "missing"] = np.bincount(cells[numbers.missing[indices]], minlength=len(first))
    return _Partial({name: key[first] for name, key in keys.items()}, sums, start + first, positions[first])


def _check_zero_or_one(
    rows: Rows, name: str, numbers: Numbers, indices: Integers, positions: Integers
) -> None:
    floor, whole = numbers.whole_parts()
    outside = (floor < 0) | (floor > 1) | ((floor == 1) & ~whole)

    def describe(row: int) -> Problem:
        rule = "table-rate-range" if outside[indices[row]] else "table-impossible-rate"
        message = f"{name} is {numbers.text(indices[row])}, but for one output a rate is 0 or 1"
        hint = "if a row stands for several outputs, declare rows: cells and its keys; else unit: score"
        return table_problem(rule, message, hint, positions[row])

    if (outside | ~whole).any():
        rows.log.add_rows((outside | ~whole)[indices], describe, name)


def _sums(name: str, partial: _Partial, decimals: int | None) -> Sums:
    limbs = {
        part: values for (of, part), values in partial.sums.items() if of == name and isinstance(part, int)
    }
    lowest = min([0, *limbs])
    totals = np.zeros(len(partial.first_rows), object)
    for position, values in limbs.items():
        totals += values.astype(object) * LIMB ** (position - lowest)
    n, missing = partial.sums[_N], partial.sums.get((name, "missing"))
    present = n if missing is None else n - missing
    if decimals is None:
        return Sums(totals, LIMB**-lowest, present)
    return widened(totals, -lowest * LIMB_DIGITS, present, present, decimals)
