"""Measures against a target distribution, `target` and `jsd`, with the entropy that they rest on."""

from collections.abc import Iterable, Mapping
from decimal import Context, Decimal
from fractions import Fraction
from functools import lru_cache

from fairness_card.card.labels import Spellings
from fairness_card.card.model import Compute
from fairness_card.findings.wording import listing, suggest
from fairness_card.measures.general import dropped, leaving_out
from fairness_card.measures.measure import Measure, Reads, named
from fairness_card.measures.table import Rows
from fairness_card.measures.value import IllPosedError, UndefinedError, Value

_WORKING = Context(prec=45)
_KEPT = 10**30
Distribution = Mapping[str, Fraction]


@lru_cache(maxsize=2**16)
def _ln(whole: int) -> Fraction:
    return Fraction(_WORKING.ln(Decimal(whole)))


def _entropy(shares: Iterable[Fraction]) -> Fraction:
    return sum((p * (_ln(p.denominator) - _ln(p.numerator)) for p in shares if p), Fraction(0))


def _rounded(number: Fraction) -> Fraction:
    return Fraction(round(number * _KEPT), _KEPT)


def evenness(shares: Distribution, categories: int) -> Fraction:
    """Entropy over the most that so many categories can have."""
    return _rounded(_entropy(shares.values()) / _ln(categories))


def jensen_shannon(p: Distribution, q: Distribution) -> Fraction:
    mixed = [Fraction(p.get(label, 0) + q.get(label, 0)) / 2 for label in {*p, *q}]
    return _rounded((_entropy(mixed) - (_entropy(p.values()) + _entropy(q.values())) / 2) / _ln(2))


def observed(rows: Rows, compute: Compute) -> dict[str, Fraction]:
    counts = +rows.label_counts(compute.column, compute.exclude)
    if not counts:
        raise UndefinedError(f"no output has a counted {compute.column}")
    return {label: Fraction(count, counts.total()) for label, count in counts.items()}


def observed_among(rows: Rows, compute: Compute, known: Iterable[str], owner: str) -> dict[str, Fraction]:
    """The outputs' shares under the labels of `known`, which must hold every label that they have."""
    labels, shares = list(known), observed(rows, compute)
    spellings = Spellings(labels)
    if strangers := sorted(label for label in shares if spellings.find(label) is None):
        raise IllPosedError(
            f"{owner} lacks {listing(strangers)}: it has {listing(labels)}, "
            f"and the outputs have {listing(sorted(shares))}",
            "rename labels under the table's `columns`, add them, or `exclude` them",
        )
    return {spellings.find(label) or label: share for label, share in shares.items()}


def wanted(rows: Rows, compute: Compute) -> Distribution:
    """The target for these rows."""
    target = compute.resolved_target
    if target is None:
        raise IllPosedError("it has no target", "name one of `targets` in its `target`")
    if target.per is None:
        return target.shares[""]
    spellings = Spellings(target.shares)
    distributions = []
    for (label,) in rows.split(target.per):
        if (found := spellings.find(label)) is None:
            message = f"the target {target.name} has no distribution for the {target.per} {label}"
            raise IllPosedError(message, suggest(label, target.shares, "ones that it has"))
        distributions.append(target.shares[found])
    if not distributions or any(other != distributions[0] for other in distributions):
        message = (
            f"the target {target.name} differs by {target.per}, and these rows are not of one {target.per}"
        )
        raise IllPosedError(message, f"put {target.per} in `per`, `across` or `where`")
    return distributions[0]


def target_share(rows: Rows, compute: Compute) -> Value:
    shares = wanted(rows, compute)
    spellings = Spellings(shares)
    found = {spellings.find(label): label for label in compute.of}
    if None in found:
        message = f"the target {compute.target} has no label {found[None]}"
        raise IllPosedError(message, suggest(found[None], shares, "labels"))
    return Value.of(sum((share for label, share in shares.items() if label in found), Fraction(0)))


def divergence(rows: Rows, compute: Compute) -> Value:
    shares = wanted(rows, compute)
    return Value.of(
        jensen_shannon(observed_among(rows, compute, shares, f"the target {compute.target}"), shares)
    )


def _target_column(compute: Compute) -> tuple[str, ...]:
    return named(compute.resolved_target.per if compute.resolved_target else None)


def labels_and_target(compute: Compute) -> Reads:
    return Reads(labels=(compute.column, *_target_column(compute)))


JSD = Measure(
    divergence,
    labels_and_target,
    lambda c: f"Jensen-Shannon divergence of {c.column} from the target {c.target}{leaving_out(c)}",
    keys=("target",),
    span=(0, 1),
    notes=dropped,
)
MEASURES = {
    "target": Measure(
        target_share,
        lambda c: Reads(labels=_target_column(c)),
        lambda c: f"share of {listing(c.of, 'or')} in the target {c.target}",
        keys=("target", "of"),
        span=(0, 1),
    ),
    "jsd": JSD,
}
