"""Two readings of the same request, such as a caption's and its picture's, set side by side."""

from collections import Counter
from fractions import Fraction

from fairness_card.card.labels import fold
from fairness_card.card.views import Compute
from fairness_card.findings.wording import listing
from fairness_card.measures.general import leaving_out
from fairness_card.measures.measure import Measure, Reads
from fairness_card.measures.table import Selected
from fairness_card.measures.value import IllPosedError, UndefinedError, Value


def _pairs(rows: Selected, compute: Compute) -> Counter[tuple[str, str]]:
    """The outputs that have a counted label in both columns, by their two labels."""
    excluded = set(map(fold, compute.exclude))
    counts: Counter[tuple[str, str]] = Counter()
    for (own, other), part in rows.split(compute.column, compute.against).items():
        if excluded.isdisjoint(pair := (fold(own), fold(other))):
            counts[pair] += part.outputs()
    return counts


def _counted(rows: Selected, compute: Compute) -> Counter[tuple[str, str]]:
    if compute.column == compute.against:
        raise IllPosedError(f"{compute.column} is compared with itself", "name another column as `against`")
    table = rows.table
    own, other = (
        {fold(label) for label in (*table.cells.labels[column].names, *table.declared.get(column, ()))}
        - {"", *map(fold, compute.exclude)}
        for column in (compute.column, compute.against)
    )
    # `man` beside `male` would otherwise pass for total disagreement.
    unshared = sorted(set(map(fold, compute.of)) - other) or (sorted(own) if own.isdisjoint(other) else [])
    if unshared and other:
        message = f"{compute.against} has no label {listing(unshared, 'or')}, only {listing(sorted(other))}"
        raise IllPosedError(
            message, "give both columns the same labels, with `columns: {NAME: {labels: ...}}`"
        )
    if not (pairs := _pairs(rows, compute)).total():
        raise UndefinedError(f"no output has a counted label in both {compute.column} and {compute.against}")
    return pairs


def _consistency(rows: Selected, compute: Compute) -> Value:
    pairs = _counted(rows, compute)
    return Value.of(Fraction(sum(n for (own, other), n in pairs.items() if own == other), pairs.total()))


def _amplification(rows: Selected, compute: Compute) -> Value:
    pairs, chosen = _counted(rows, compute), set(map(fold, compute.of))
    gained = sum(n * ((own in chosen) - (other in chosen)) for (own, other), n in pairs.items())
    return Value.of(Fraction(gained, pairs.total()))


def _left_out(rows: Selected, compute: Compute) -> list[str]:
    lost = rows.outputs() - _pairs(rows, compute).total()
    return [f"{lost / rows.outputs():.1%} left out for want of a counted label in both"] if lost else []


def _reads(compute: Compute) -> Reads:
    return Reads(labels=(compute.column, compute.against))


MEASURES = {
    "consistency": Measure(
        _consistency,
        _reads,
        lambda c: f"share of outputs whose {c.column} is their {c.against}{leaving_out(c)}",
        keys=("against",),
        span=(0, 1),
        notes=_left_out,
    ),
    "amplification": Measure(
        _amplification,
        _reads,
        lambda c: f"share of {listing(c.of, 'or')} in {c.column} less that in {c.against}{leaving_out(c)}",
        keys=("against", "of"),
        span=(-1, 1),
        notes=_left_out,
    ),
}
