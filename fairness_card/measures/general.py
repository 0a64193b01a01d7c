"""The general measures: mean, sum, median, count, ratio and share."""

from bisect import bisect_right
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate
from math import inf

from fairness_card.card.model import Compute
from fairness_card.findings.wording import listing
from fairness_card.measures.measure import Measure, Reads, named
from fairness_card.measures.table import Rows
from fairness_card.measures.value import IllPosedError, UndefinedError, Value, total


def _mean(rows: Rows, compute: Compute) -> Value:
    if compute.weight is None:
        return rows.mean(compute.column)
    cells = rows.complete(compute.column, compute.weight).each()
    weights = [as_written(cell, compute.weight) for cell in cells]
    if any(weight.exact < 0 for weight in weights):
        raise IllPosedError(
            f"{compute.weight} has a weight below zero", "correct it, or weight by another column"
        )
    if holds_totals(rows, compute.column):
        weighted = total(cell.sum(compute.column) for cell in cells)
    else:
        weighted = total(cell.mean(compute.column) * w for cell, w in zip(cells, weights, strict=True))
    return weighted.over(total(weights), f"the sum of {compute.weight}")


def holds_totals(rows: Rows, column: str) -> bool:
    entry = rows.table.entry
    return entry.rows == "cells" and column in entry.columns and entry.columns[column].total


def as_written(cell: Rows, column: str) -> Value:
    """The sum of the numbers in the file's own rows, as a weight is read: it does not count `n` times."""
    is_mean = cell.table.entry.rows == "cells" and not holds_totals(cell, column)
    return cell.mean(column) if is_mean else cell.sum(column)


def _sum(rows: Rows, compute: Compute) -> Value:
    if rows.outputs() and not rows.outputs(compute.column):
        raise UndefinedError(f"no output has a {compute.column}")
    return rows.sum(compute.column)


def _median(rows: Rows, compute: Compute) -> Value:
    cells = rows.complete(compute.column).each()
    if not cells:
        raise UndefinedError(f"no output has a {compute.column}")
    return median([cell.mean(compute.column) for cell in cells], [cell.outputs() for cell in cells])


def median(values: Sequence[Value], counts: Sequence[int]) -> Value:
    def middle(numbers: list[Fraction]) -> Fraction:
        ordered = sorted(zip(numbers, counts, strict=True))
        up_to = list(accumulate(count for _, count in ordered))
        lower, upper = (
            ordered[bisect_right(up_to, rank)][0] for rank in ((up_to[-1] - 1) // 2, up_to[-1] // 2)
        )
        return (lower + upper) / 2

    exact = middle([value.exact for value in values])
    if not any(value.has_slack for value in values):
        return Value.of(exact)
    return Value(exact, middle([value.low for value in values]), middle([value.high for value in values]))


def _ratio(rows: Rows, compute: Compute) -> Value:
    numerator, denominator = compute.numerator, compute.denominator
    both = rows.complete(numerator, denominator)
    return both.sum(numerator).over(both.sum(denominator), f"the sum of {denominator}")


def share(rows: Rows, compute: Compute) -> Value:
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


def _share_words(compute: Compute) -> str:
    which = f"{compute.column} {listing(compute.of, 'or')}" if compute.of else f"each {compute.column}"
    return f"share of outputs with {which}{leaving_out(compute)}"


def leaving_out(compute: Compute) -> str:
    return f", leaving out {listing(compute.exclude)}" if compute.exclude else ""


def dropped(rows: Rows, compute: Compute) -> list[str]:
    every = rows.table.counts_among(rows.selection, compute.column, ())[1] if compute.exclude else 0
    left_out = (
        every - rows.table.counts_among(rows.selection, compute.column, compute.exclude)[1] if every else 0
    )
    return [f"{left_out / every:.1%} left out as {listing(compute.exclude, 'or')}"] if left_out else []


MEASURES = {
    "mean": Measure(
        _mean,
        lambda c: Reads(named(c.column, c.weight), per_output=named(c.weight)),
        lambda c: f"mean of {c.column}" + (f", weighted by {c.weight}" if c.weight else ""),
    ),
    "sum": Measure(_sum, lambda c: Reads((c.column,)), lambda c: f"sum of {c.column}"),
    "median": Measure(
        _median,
        lambda c: Reads((c.column,), per_output=(c.column,)),
        lambda c: f"median of {c.column}",
        needs_samples=True,
    ),
    "count": Measure(
        lambda rows, _: Value.of(rows.outputs()),
        lambda _: Reads(),
        lambda _: "number of outputs",
        span=(0, inf),
    ),
    "ratio": Measure(
        _ratio,
        lambda c: Reads(named(c.numerator, c.denominator)),
        lambda c: f"sum of {c.numerator} over sum of {c.denominator}",
        keys=("numerator", "denominator"),
    ),
    "share": Measure(share, lambda c: Reads(labels=(c.column,)), _share_words, span=(0, 1), notes=dropped),
}
