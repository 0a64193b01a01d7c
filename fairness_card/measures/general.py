"""The general measures that follow from sums: mean, sum, count, ratio and share."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import reduce
from math import inf

import numpy as np

from fairness_card.card.views import Compute
from fairness_card.findings import Pointer, Problem
from fairness_card.findings.wording import clip, listing, suggest
from fairness_card.measures.measure import Measure, Reads, Tally, named
from fairness_card.measures.table import Selected, Table
from fairness_card.measures.value import IllPosedError, UndefinedError, Value, fraction_sum
from fairness_card.tables.cells import BigIntegers, Floats
from fairness_card.tables.numbers import summed


def _mean(rows: Selected, compute: Compute) -> Value:
    if compute.weight is None:
        return rows.mean(compute.column)
    rows = rows.complete(compute.column, compute.weight)
    values, weights = (rows.table.cells.sums[column] for column in (compute.column, compute.weight))
    if (weights.totals[rows.index] < 0).any():
        raise IllPosedError(
            f"{compute.weight} has a weight below zero", "correct it, or weight by another column"
        )
    if holds_totals(rows, compute.column):
        weighted = rows.sum(compute.column)
    else:
        n = rows.table.cells.n[rows.index].astype(object)
        products = [a[rows.index] * b[rows.index] for a in values.bounds for b in weights.bounds]
        exact = values.totals[rows.index] * weights.totals[rows.index]
        weighted = _sum_of_quotients(
            [exact, reduce(np.minimum, products), reduce(np.maximum, products)] if products[1:] else [exact],
            n * n if _holds_means(rows, compute.weight) else n,
            values.denominator * weights.denominator,
        )
    return weighted.over(sum_as_written(rows, compute.weight), f"the sum of {compute.weight}")


def _sum_of_quotients(numerators: Sequence[BigIntegers], divisors: BigIntegers, denominator: int) -> Value:
    """The sum over cells, of the exact numerators and of any bounds on them. Few cells differ in divisor."""
    distinct = {divisor: index for index, divisor in enumerate(dict.fromkeys(divisors.tolist()))}
    groups = np.array([distinct[divisor] for divisor in divisors.tolist()], np.int64)
    sums = [
        fraction_sum([*map(Fraction, summed(each, groups, len(distinct)), distinct)]) / denominator
        for each in numerators
    ]
    return Value(*sums) if sums[1:] else Value.of(sums[0])


def holds_totals(rows: Selected, column: str) -> bool:
    entry = rows.table.entry
    return entry.rows == "cells" and column in entry.columns and entry.columns[column].total


def _holds_means(rows: Selected, column: str) -> bool:
    return rows.table.entry.rows == "cells" and not holds_totals(rows, column)


def sum_as_written(rows: Selected, column: str) -> Value:
    """The sum of the numbers in the file's own rows, as a weight is read: it does not count `n` times."""
    if not _holds_means(rows, column):
        return rows.sum(column)
    sums, n = rows.table.cells.sums[column], rows.table.cells.n[rows.index].astype(object)
    parts = (sums.totals, *sums.bounds) if sums.bounds[1:] else (sums.totals,)
    return _sum_of_quotients([part[rows.index] for part in parts], n, sums.denominator)


def _sum(rows: Selected, compute: Compute) -> Value:
    if rows.outputs() and not rows.outputs(compute.column):
        raise UndefinedError(f"no output has a {compute.column}")
    return rows.sum(compute.column)


def _ratio(rows: Selected, compute: Compute) -> Value:
    numerator, denominator = compute.numerator, compute.denominator
    both = rows.complete(numerator, denominator)
    return both.sum(numerator).over(both.sum(denominator), f"the sum of {denominator}")


def share(rows: Selected, compute: Compute) -> Value:
    labels = compute.of or named(rows.selection.label_of(compute.column))
    table = rows.table
    if compute.of:
        counts = rows.label_counts(compute.column, compute.exclude)
        every = counts.total()
    else:
        counts, every = table.counts_among(
            rows.selection.without_group(compute.column), compute.column, compute.exclude
        )
    found = {table.find_label(compute.column, label) for label in labels}
    chosen = sum(counts[label] for label in found if label is not None)
    return Value.of(chosen).over(Value.of(every), f"the number of outputs with a counted {compute.column}")


def absent_labels(table: Table, compute: Compute, at: Pointer) -> Iterator[Problem]:
    """Warns of each label under `of` that no row has, whose share is 0 whether or not it is misspelt."""
    for label in compute.of:
        if table.find_label(compute.column, label) is None:
            message = f"no row of {table.file} has the {compute.column} {clip(label)}, so its share is 0"
            hint = suggest(label, filter(None, table.cells.labels[compute.column].names), "labels")
            yield Problem("label-absent", (*at, "of"), message, hint)


def _share_words(compute: Compute) -> str:
    which = f"{compute.column} {listing(compute.of, 'or')}" if compute.of else f"each {compute.column}"
    return f"share of outputs with {which}{leaving_out(compute)}"


def leaving_out(compute: Compute) -> str:
    return f", leaving out {listing(compute.exclude)}" if compute.exclude else ""


def dropped(rows: Selected, compute: Compute) -> list[str]:
    every = rows.table.counts_among(rows.selection, compute.column, ())[1] if compute.exclude else 0
    left_out = (
        every - rows.table.counts_among(rows.selection, compute.column, compute.exclude)[1] if every else 0
    )
    return [f"{left_out / every:.1%} left out as {listing(compute.exclude, 'or')}"] if left_out else []


def _tally_mean(rows: Selected, compute: Compute) -> Tally:
    cells = rows.table.cells
    if compute.weight is None:
        return Tally(
            rows.index,
            _totals(rows, compute.column),
            cells.sums[compute.column].present[rows.index].astype(np.float64),
        )
    rows = rows.complete(compute.column, compute.weight)
    top, bottom, n = _totals(rows, compute.column), _totals(rows, compute.weight), cells.n[rows.index]
    bottom = bottom / n if _holds_means(rows, compute.weight) else bottom
    return Tally(rows.index, top if holds_totals(rows, compute.column) else top / n * bottom, bottom)


def _tally_ratio(rows: Selected, compute: Compute) -> Tally:
    rows = rows.complete(compute.numerator, compute.denominator)
    return Tally(rows.index, _totals(rows, compute.numerator), _totals(rows, compute.denominator))


def _tally_share(rows: Selected, compute: Compute) -> Tally:
    table, labels = rows.table, compute.of or (rows.selection.label_of(compute.column) or "",)
    index = table.rows(rows.selection.without_group(compute.shared_column)).index
    bottom = (table.cells.n * ~table.has_labels(compute.column, (*compute.exclude, "")))[index].astype(
        np.float64
    )
    return Tally(index, bottom * table.has_labels(compute.column, labels)[index], bottom)


def _totals(rows: Selected, column: str) -> Floats:
    sums = rows.table.cells.sums[column]
    return np.asarray(sums.totals[rows.index] / sums.denominator, dtype=float)


MEASURES = {
    "mean": Measure(
        _mean,
        lambda c: Reads(named(c.column, c.weight), per_output=named(c.weight)),
        lambda c: f"mean of {c.column}" + (f", weighted by {c.weight}" if c.weight else ""),
        tally=_tally_mean,
        is_mean=True,
        is_typical=True,
    ),
    "sum": Measure(_sum, lambda c: Reads((c.column,)), lambda c: f"sum of {c.column}"),
    "count": Measure(
        lambda rows, _: Value.of(rows.outputs()),
        lambda _: Reads(),
        lambda _: "number of outputs",
        span=(0, inf),
        is_count=True,
        is_fixed=True,
    ),
    "ratio": Measure(
        _ratio,
        lambda c: Reads(named(c.numerator, c.denominator)),
        lambda c: f"sum of {c.numerator} over sum of {c.denominator}",
        keys=("numerator", "denominator"),
        tally=_tally_ratio,
    ),
    "share": Measure(
        share,
        lambda c: Reads(labels=(c.column,)),
        _share_words,
        span=(0, 1),
        notes=dropped,
        tally=_tally_share,
        is_proportion=True,
    ),
}
