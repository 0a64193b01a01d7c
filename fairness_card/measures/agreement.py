"""Agreement among raters, with a column for each rater and a row for each thing that was rated."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from math import inf

import numpy as np

from fairness_card.card.labels import fold
from fairness_card.card.views import Compute
from fairness_card.findings.wording import listing
from fairness_card.measures.general import leaving_out
from fairness_card.measures.label_shares import method_fault
from fairness_card.measures.measure import Fault, Measure, Reads
from fairness_card.measures.single_values import each_output, sum_of_squares
from fairness_card.measures.table import Selected, split
from fairness_card.measures.value import UndefinedError, Value, fraction_sum
from fairness_card.tables.notation import identity

_METHODS = {
    "cohen": "Cohen's kappa",
    "fleiss": "Fleiss's kappa",
    "krippendorff": "Krippendorff's alpha",
    "cronbach": "Cronbach's alpha",
}

Ratings = Counter[tuple[str, ...]]  # the outputs that got each row of labels


def _ratings(rows: Selected, compute: Compute) -> Ratings:
    """The labels that each output got, without the empty and the excluded ones."""
    left_out, ratings = {"", *map(fold, compute.exclude)}, Ratings()
    for labels, index in split(rows.table.cells, rows.index, compute.columns).items():
        given = tuple(str(identity(label)) for label in labels if fold(label) not in left_out)
        # Only Krippendorff's alpha can use an output that some rater passed over.
        if len(given) >= (2 if compute.method == "krippendorff" else len(labels)):
            ratings[given] += int(rows.table.cells.n[index].sum())
    if not ratings.total():
        raise UndefinedError("no output has enough ratings")
    return ratings


def _label_counts(ratings: Ratings, raters: slice) -> Counter[str]:
    counts: Counter[str] = Counter()
    for labels, outputs in ratings.items():
        for label in labels[raters]:
            counts[label] += outputs
    return counts


def _beyond_chance(rows: Selected, compute: Compute) -> Value:
    ratings = _ratings(rows, compute)
    counts = _label_counts(ratings, slice(None))
    total = counts.total()
    agreeing = [
        Fraction(outputs * sum(k * (k - 1) for k in Counter(labels).values()), len(labels) - 1)
        for labels, outputs in ratings.items()
    ]
    if compute.method == "cohen":
        first, second = (_label_counts(ratings, slice(rater, rater + 1)) for rater in (0, 1))
        chance = Fraction(sum(first[label] * second[label] for label in first), ratings.total() ** 2)
    elif compute.method == "fleiss":
        chance = Fraction(sum(k * k for k in counts.values()), total**2)
    else:
        chance = Fraction(sum(k * (k - 1) for k in counts.values()), total * (total - 1))
    observed = fraction_sum(agreeing) / total
    return Value.of(observed - chance).over(Value.of(1 - chance), "the disagreement that chance would give")


def _cronbach(rows: Selected, compute: Compute) -> Value:
    if not (rows := rows.complete(*compute.columns)):
        raise UndefinedError("no output has every rating")
    cells, raters = rows.table.cells, len(compute.columns)
    finest = max(cells.sums[column].denominator for column in compute.columns)
    scores = [each_output(rows, c) * (finest // cells.sums[c].denominator) for c in compute.columns]
    *own, whole = (sum_of_squares(each, cells.n[rows.index]) for each in (*scores, np.sum(scores, axis=0)))
    unshared = Value.of(fraction_sum(own)).over(Value.of(whole), "the variance of the ratings' sum")
    return (Value.of(1) - unshared) * Value.of(Fraction(raters, raters - 1))


def _fault(compute: Compute) -> Fault | None:
    if len(set(map(fold, compute.columns))) < len(compute.columns):
        return "columns", "a rater is compared with itself", "name each column once"
    if compute.method == "cohen" and len(compute.columns) != 2:
        return "columns", "Cohen's kappa is for two raters", "name two columns, or use fleiss"
    if compute.method == "cronbach" and compute.exclude:
        return "exclude", "Cronbach's alpha reads numbers, and excludes no label", "remove it"
    return method_fault(compute, _METHODS)


def _other_methods(compute: Compute) -> Iterator[tuple[str, Compute]]:
    for method in () if compute.method == "cronbach" else ("cohen", "fleiss", "krippendorff"):
        yield f"method: {method}", compute.model_copy(update={"method": method})


MEASURES = {
    "agreement": Measure(
        lambda rows, c: (_cronbach if c.method == "cronbach" else _beyond_chance)(rows, c),
        lambda c: (
            Reads(c.columns, per_output=c.columns) if c.method == "cronbach" else Reads(labels=c.columns)
        ),
        lambda c: f"{_METHODS[c.method]} of {listing(c.columns)}{leaving_out(c)}",
        keys=("columns", "method"),
        needs_samples=True,
        fault=_fault,
        variants=_other_methods,
        span=(-inf, 1),
        hides_rate=True,
    )
}
