"""Measures against a target distribution, `target` and `jsd`, with the entropy that they rest on."""

from collections.abc import Iterable, Iterator, Mapping
from decimal import Context, Decimal
from fractions import Fraction
from functools import lru_cache
from math import log

from fairness_card.card.labels import Spellings
from fairness_card.card.views import Compute
from fairness_card.findings import Problem
from fairness_card.findings.wording import listing, suggest
from fairness_card.measures.general import dropped, leaving_out
from fairness_card.measures.measure import GROUPS_LOOKED_AT, Measure, MetricInCard, Reads, named
from fairness_card.measures.table import Selected
from fairness_card.measures.value import IllPosedError, UndefinedError, Value, brief

_LEAST_SKEW = 0.05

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


def observed(rows: Selected, compute: Compute) -> dict[str, Fraction]:
    counts = +rows.label_counts(compute.column, compute.exclude)
    if not counts:
        raise UndefinedError(f"no output has a counted {compute.column}")
    return {label: Fraction(count, counts.total()) for label, count in counts.items()}


def observed_among(rows: Selected, compute: Compute, known: Iterable[str], owner: str) -> dict[str, Fraction]:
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


def wanted(rows: Selected, compute: Compute) -> Distribution:
    """The target for these rows."""
    target = compute.resolved_target
    if target is None:
        raise IllPosedError("it has no target", "name one of `targets` in its `target`")
    if target.per is None:
        return target.shares[""]
    spellings = Spellings(target.shares)
    found_shares = []
    for (label,) in rows.split(target.per):
        if (found := spellings.find(label)) is None:
            message = f"the target {target.name} has no distribution for the {target.per} {label}"
            raise IllPosedError(message, suggest(label, target.shares, "ones that it has"))
        found_shares.append(target.shares[found])
    if not found_shares or any(other != found_shares[0] for other in found_shares):
        message = (
            f"the target {target.name} differs by {target.per}, and these rows are not of one {target.per}"
        )
        raise IllPosedError(message, f"put {target.per} in `per`, `across` or `where`")
    return found_shares[0]


def target_share(rows: Selected, compute: Compute) -> Value:
    return Value.of(share_in(wanted(rows, compute), compute))


def share_in(shares: Distribution, compute: Compute) -> Fraction:
    """The share of the labels under `of` in one distribution of a target."""
    spellings = Spellings(shares)
    found = {spellings.find(label): label for label in compute.of}
    if None in found:
        message = f"the target {compute.target} has no label {found[None]}"
        raise IllPosedError(message, suggest(found[None], shares, "labels"))
    return sum((share for label, share in shares.items() if label in found), Fraction(0))


def divergence(rows: Selected, compute: Compute) -> Value:
    shares = wanted(rows, compute)
    return Value.of(
        jensen_shannon(observed_among(rows, compute, shares, f"the target {compute.target}"), shares)
    )


def farthest_from(shares: Distribution) -> Fraction:
    """The divergence from a target of outputs that all have its rarest label, which is the most possible."""
    return jensen_shannon({min(shares, key=shares.__getitem__): Fraction(1)}, shares)


def distributions(compute: Compute) -> list[Distribution]:
    return list(compute.resolved_target.shares.values()) if compute.resolved_target else []


def _target_column(compute: Compute) -> tuple[str, ...]:
    return named(compute.resolved_target.per if compute.resolved_target else None)


def labels_and_target(compute: Compute) -> Reads:
    return Reads(labels=(compute.column, *_target_column(compute)))


def _skews_cancel(metric: MetricInCard, rows: Selected) -> Iterator[Problem]:
    compute, pooled = metric.compute, divergence(rows, metric.compute).exact
    prompt_columns = dict.fromkeys(("family", *metric.design.factors, *rows.table.entry.keys))
    for column in prompt_columns:
        if column != compute.column and column in rows.table.cells.labels:
            parts = [
                part
                for part in rows.split(column).values()
                if part.label_counts(compute.column, compute.exclude).total()
            ]
            if not 1 < len(parts) <= GROUPS_LOOKED_AT:
                continue
            apart = sum(divergence(part, compute).exact for part in parts) / len(parts)
            # A perfect model scores about (labels - 1) / (8 n ln 2) on n outputs.
            sizes = [part.label_counts(compute.column, compute.exclude).total() for part in parts]
            chance = sum((len(wanted(rows, compute)) - 1) / (8 * n * log(2)) for n in sizes) / len(parts)
            if apart - pooled > _LEAST_SKEW + 3 * chance:
                message = (
                    f"the divergence is {brief(pooled)} pooled, and {float(apart):.3f} within a {column}"
                )
                yield Problem("skews-cancel", (), message, f"opposite skews cancel; give it `per: {column}`")


JSD = Measure(
    divergence,
    labels_and_target,
    lambda c: f"Jensen-Shannon divergence of {c.column} from the target {c.target}{leaving_out(c)}",
    keys=("target",),
    span=(0, 1),
    ceiling=lambda c: float(max(map(farthest_from, distributions(c)), default=1)),
    notes=dropped,
    warnings=(_skews_cancel,),
    is_divergence=True,
)
MEASURES = {
    "target": Measure(
        target_share,
        lambda c: Reads(labels=_target_column(c)),
        lambda c: f"share of {listing(c.of, 'or')} in the target {c.target}",
        keys=("target", "of"),
        is_fixed=True,
        span=(0, 1),
    ),
    "jsd": JSD,
}
