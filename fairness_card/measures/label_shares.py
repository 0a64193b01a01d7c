"""The general measures of how outputs are spread over labels: distinct, entropy and divergence."""

from collections.abc import Collection, Iterator
from fractions import Fraction
from math import e, fsum, inf, log

import numpy as np

from fairness_card.card.labels import fold
from fairness_card.card.stated import IN_DOUBLES
from fairness_card.card.views import Compute
from fairness_card.findings.wording import clip, listing
from fairness_card.measures.general import dropped, leaving_out
from fairness_card.measures.measure import Fault, Measure, Reads
from fairness_card.measures.table import Selected
from fairness_card.measures.targets import Distribution, observed
from fairness_card.measures.value import UndefinedError, Value, fraction_sum

_BASES = {"2": 2, "e": e, "10": 10}
_DIVERGENCES = {
    "js": "Jensen–Shannon divergence",
    "kl": "Kullback–Leibler divergence",
    "tv": "total variation distance",
}


def _distinct(rows: Selected, compute: Compute) -> Value:
    cells, column = rows.table.cells, rows.table.cells.labels[compute.column]
    found = np.unique(column.codes[rows.index[cells.n[rows.index] > 0]]).tolist()
    left_out = {rows.table.find_label(compute.column, label) for label in ("", *compute.exclude)}
    return Value.of(sum(column.names[code] not in left_out for code in found))


def _entropy(rows: Selected, compute: Compute) -> Value:
    nats = fsum(share * log(1 / share) for share in observed(rows, compute).values())
    return Value.of_double(nats / log(_BASES[compute.log]), "the entropy")


def _kl(first: Distribution, second: Distribution) -> float:
    if unshared := sorted(first.keys() - second.keys()):
        raise UndefinedError(
            f"the divergence is infinite, since only the first group has {clip(unshared[0])}"
        )
    return fsum(share * log(share / second[label]) for label, share in first.items())


def _divergence(rows: Selected, compute: Compute) -> Value:
    first, second = (observed(group, compute) for group in rows.compared(compute.between, two=True))
    pairs = {
        label: (first.get(label, Fraction(0)), second.get(label, Fraction(0))) for label in first | second
    }
    if compute.method == "tv":
        return Value.of(fraction_sum([abs(a - b) for a, b in pairs.values()]) / 2)
    middle = {label: (a + b) / 2 for label, (a, b) in pairs.items()}
    nats = _kl(first, second) if compute.method == "kl" else (_kl(first, middle) + _kl(second, middle)) / 2
    return Value.of_double(max(nats, 0) / log(_BASES[compute.log]), "the divergence")


def between_words(compute: Compute) -> str:
    ((column, labels),) = compute.between.items()
    return f"between {column} {listing(labels)}" if labels else f"between the groups of {column}"


def between_fault(compute: Compute, *, two: bool) -> Fault | None:
    labels = next(iter(compute.between.values()), ())
    if len(compute.between) != 1:
        return (
            "between",
            f"`between` names {len(compute.between)} columns",
            "name one; `calculate` can join them",
        )
    if len(set(map(fold, labels))) < len(labels):
        return "between", "`between` compares a group with itself", "name each group once"
    if two and len(labels) > 2:
        return "between", f"two groups are compared, and `between` lists {len(labels)}", "list two"
    return None


def method_fault(compute: Compute, methods: Collection[str]) -> Fault | None:
    if compute.method and compute.method not in methods:
        return (
            "method",
            f"{compute.test or compute.measure} has no method {compute.method}",
            f"write {listing(methods, 'or')}",
        )
    return None


def _other_bases(compute: Compute) -> Iterator[tuple[str, Compute]]:
    return ((f"log: {base}", compute.model_copy(update={"log": base})) for base in _BASES)


def _base_words(compute: Compute) -> str:
    return "" if compute.method == "tv" else f", to base {compute.log}"


def _divergence_words(compute: Compute) -> str:
    words = f"{_DIVERGENCES[compute.method or 'js']} of {compute.column} {between_words(compute)}"
    return words + _base_words(compute) + leaving_out(compute)


MEASURES = {
    "distinct": Measure(
        _distinct,
        lambda c: Reads(labels=(c.column,)),
        lambda c: f"number of different {c.column}{leaving_out(c)}",
        span=(0, inf),
        no_interval="resampling never finds a label that the outputs lack",
    ),
    "entropy": Measure(
        _entropy,
        lambda c: Reads(labels=(c.column,)),
        lambda c: f"entropy of {c.column}{_base_words(c)}{leaving_out(c)}",
        span=(0, inf),
        notes=dropped,
        hides_rate=True,
        variants=_other_bases,
        precision=IN_DOUBLES,
    ),
    "divergence": Measure(
        _divergence,
        lambda c: Reads(labels=(c.column, *c.between)),
        _divergence_words,
        keys=("between",),
        fault=lambda c: method_fault(c, _DIVERGENCES) or between_fault(c, two=True),
        span=(0, inf),
        ceiling=lambda c: {"kl": inf, "tv": 1}.get(c.method, log(2, _BASES[c.log])),
        notes=dropped,
        hides_rate=True,
        variants=_other_bases,
        precision=IN_DOUBLES,
    ),
}
