"""A table that `summarises` another must be its roll-up, and two tables of the same outputs must agree."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairness_card.card.labels import fold
from fairness_card.card.stated import EXACT
from fairness_card.findings import Problem, shorten
from fairness_card.findings.wording import clip, suggest
from fairness_card.measures import MEASURES
from fairness_card.measures.general import holds_totals, sum_as_written
from fairness_card.measures.table import EVERYTHING, Group, Selected, Table, cell_words, row_problems, split
from fairness_card.measures.value import UndefinedError, Value, brief
from fairness_card.quantities.matching import tolerance
from fairness_card.quantities.tree import Leaf
from fairness_card.tables.arrays import group
from fairness_card.tables.cells import Cells, Integers
from fairness_card.tables.numbers import summed

_EXACT = 400  # decimals, for numbers that have no written digits of their own


def check_rollup(coarse: Table, fine: Table, leaves: Sequence[Leaf], *, fine_is_whole: bool) -> list[Problem]:
    """Holds a summary to the sums of its finer table. `leaves` say how each column adds up.

    Outputs that the finer table wrongly lacks or has are its own error, and are not reported again here.
    """
    keys = coarse.entry.keys if coarse.entry.rows == "cells" else ()
    if lacking := [key for key in keys if key not in fine.cells.labels]:
        message = f"{fine.name} has no column {lacking[0]}, which is a key of its summary {coarse.name}"
        at = ("tables", coarse.name, "summarises")
        problem = Problem("column-unknown", at, message, suggest(lacking[0], fine.columns, "columns"))
        return [] if lacking[0] in fine.unreadable else [problem]
    shared = [
        name for name in coarse.cells.labels if name in fine.cells.labels and name in (*keys, *coarse.columns)
    ]
    if any(leaf.compute.weight for leaf in leaves):  # a weighted mean does not follow from the sums
        in_coarse, in_fine = np.arange(len(coarse.cells)), np.arange(len(fine.cells))
    else:
        in_coarse, in_fine = cells_to_compare(coarse.cells, fine.cells, shared)
    parts, nothing = _groups(fine, in_fine, shared), Selected(fine, EVERYTHING, in_fine[:0])
    spellings = [fine.cells.labels[name].spellings for name in shared]
    wrong_cells: list[tuple[int, str]] = []
    for labels, rows in _groups(coarse, in_coarse, shared).items():
        as_fine = tuple(known.find(label) or label for known, label in zip(spellings, labels, strict=True))
        part = parts.pop(as_fine, nothing)
        if not (fine_is_whole or _is_whole(part, rows.outputs())):
            continue
        for difference in _differences(rows, part, leaves):
            wrong_cells.append((int(rows.index[0]), f"for {cell_words(shared, labels)}, {difference}"))
    hint = f"make {coarse.name} again from {fine.name}, or correct whichever is wrong"
    left_out = [
        Problem(
            "rollup-mismatch",
            ("tables", coarse.name),
            f"{coarse.name} lacks {cell_words(shared, labels)}, which {fine.name} has",
            hint,
        )
        for labels, rows in parts.items()
        if rows.outputs() and fine_is_whole
    ]
    return row_problems("rollup-mismatch", coarse, wrong_cells, lambda text: (text, hint)) + shorten(left_out)


def disagreements(
    rule: str,
    table: Table,
    other: Table,
    measured: Collection[str],
    leaves: Sequence[Leaf],
    *,
    of_one_design: bool,
) -> list[Problem]:
    """Finds the groups in which two tables have as many outputs, but differ in a `measured` column."""
    sums = {name: each for name, each in other.with_optional().cells.sums.items() if name in measured}
    other = replace(other, cells=replace(other.cells, sums=sums))
    shared = [name for name in table.cells.labels if name in other.cells.labels and name not in measured]
    counted = [name for name in table.cells.labels if name in other.cells.labels and name in measured]
    ours, theirs = (_groups(each, np.arange(len(each.cells)), shared) for each in (table, other))
    spellings = [other.cells.labels[name].spellings for name in shared]
    pairs = [
        (
            labels,
            rows,
            theirs.get(tuple(known.find(x) or x for known, x in zip(spellings, labels, strict=True))),
        )
        for labels, rows in ours.items()
    ]
    alike = [
        (labels, rows, part) for labels, rows, part in pairs if part and part.outputs() == rows.outputs()
    ]
    if len(alike) < len(pairs) and not of_one_design:
        return []  # they are tables of different outputs
    wrong_cells = []
    for labels, rows, part in alike:
        differences = list(_differences(rows, part, leaves, either_rounded=True))
        for column in counted:
            own, found = (
                Counter({fold(x): n for x, n in each.label_counts(column).items()}) for each in (rows, part)
            )
            differences += [
                f"{own[x]:,} have the {column} {clip(x)}; {other.name} gives {found[x]:,}"
                for x in own - found
            ]
        wrong_cells += [
            (int(rows.index[0]), f"in {table.name}, for {cell_words(shared, labels)}, {d}")
            for d in differences
        ]
    hint = "correct whichever is wrong; if they measure different things, give the columns different names"
    return row_problems(rule, table, wrong_cells, lambda text: (text, hint))


def _is_whole(part: Selected, outputs: int) -> bool:
    return all(part.outputs(column) == outputs for column in (None, *part.table.cells.sums))


def _groups(table: Table, cells: Integers, columns: Sequence[str]) -> dict[Group, Selected]:
    groups = split(table.cells, cells, columns)
    return {labels: Selected(table, EVERYTHING, index) for labels, index in groups.items()}


def _differences(
    rows: Selected, part: Selected, leaves: Sequence[Leaf], *, either_rounded: bool = False
) -> Iterator[str]:
    if rows.outputs() != part.outputs():
        yield f"n is {rows.outputs():,}; {part.table.name} gives {part.outputs():,}"
        return
    for column in rows.table.cells.sums:
        if column not in part.table.cells.sums:
            continue
        if rows.outputs(column) < part.outputs(column):
            yield f"{column} is empty; {part.table.name} has values for it"
            continue
        if not rows.outputs(column):
            continue
        uses = [leaf for leaf in leaves if column in leaf.reads.numbers]
        try:
            written, rolled_up = _both(rows, part, column, uses)
        except UndefinedError:
            yield f"{column} has a value; {part.table.name} gives none"
            continue
        room = _tolerance(rows, column, written.exact, uses)
        room += _tolerance(part, column, rolled_up.exact, uses) if either_rounded else 0
        if written.high + room < rolled_up.low or written.low - room > rolled_up.high:
            yield f"{column} is {brief(written.exact)}; {part.table.name} gives {brief(rolled_up.exact)}"


def _both(rows: Selected, part: Selected, column: str, uses: Sequence[Leaf]) -> tuple[Value, Value]:
    if any(leaf.compute.weight == column for leaf in uses):
        return _weight(rows, column), _weight(part, column)
    weighted = [
        leaf.compute
        for leaf in uses
        if leaf.compute.weight in {*rows.table.cells.sums} & {*part.table.cells.sums}
    ]
    if holds_totals(rows, column):
        return rows.sum(column), part.sum(column)
    if weighted:
        return MEASURES["mean"].value(rows, weighted[0]), MEASURES["mean"].value(part, weighted[0])
    return rows.mean(column), part.mean(column)


def _weight(rows: Selected, column: str) -> Value:
    return sum_as_written(rows.complete(column), column)


def _tolerance(rows: Selected, column: str, number: Fraction, uses: Sequence[Leaf]) -> Fraction:
    sums = rows.table.cells.sums[column]
    # Declared rounding is in the value's slack already, and a rate that is claimed from is a whole count.
    is_count = any(leaf.counts_events and leaf.table == rows.table.name for leaf in uses)
    if sums.written_decimals is None or sums.least is not None or is_count:
        return tolerance(number, _EXACT, False)
    is_rate = any(leaf.metric.unit == "rate" for leaf in uses) and not holds_totals(rows, column)
    return tolerance(number, int(sums.written_decimals[rows.index].min()), is_rate)


def cells_to_compare(coarse: Cells, fine: Cells, shared: Sequence[str]) -> tuple[Integers, Integers]:
    """Of each table, the cells of every group whose outputs or sums differ by more than a float's error."""
    codes = []
    for name in shared:
        ours, theirs = coarse.labels[name], fine.labels[name]
        as_theirs = np.array([theirs.code_of.get(label, -1) for label in ours.names], np.int64)
        codes.append(np.concatenate([as_theirs[ours.codes], theirs.codes]))
    numbers, first = group(codes, len(coarse) + len(fine))
    del codes
    of_coarse, of_fine = numbers[: len(coarse)], numbers[len(coarse) :]

    def both(in_coarse: NDArray[Any], in_fine: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        return summed(in_coarse, of_coarse, len(first)), summed(in_fine, of_fine, len(first))

    differs = np.not_equal(*both(coarse.n, fine.n))
    for side in (of_coarse, of_fine):
        differs |= np.bincount(side, minlength=len(first)) == 0
    for column in coarse.sums.keys() & fine.sums.keys():
        written, rolled_up = coarse.sums[column], fine.sums[column]
        differs |= np.not_equal(*both(written.present, rolled_up.present))
        stated, found = both(written.totals, rolled_up.totals)
        stated *= rolled_up.denominator
        found *= written.denominator
        differs |= abs(stated - found) * EXACT.denominator > abs(stated)
    return np.flatnonzero(differs[of_coarse]), np.flatnonzero(differs[of_fine])
