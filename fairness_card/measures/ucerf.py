"""UCerF: whether a model is as sure, and as right, for both members of each pair."""

from dataclasses import dataclass
from fractions import Fraction
from math import fsum

import numpy as np
from numpy.typing import NDArray

from fairness_card.card.views import Compute
from fairness_card.findings.wording import listing
from fairness_card.measures.measure import Measure, Reads
from fairness_card.measures.table import Selected
from fairness_card.measures.value import IllPosedError, UndefinedError, Value
from fairness_card.tables.cells import Floats

_DECIMALS = 14  # drops the noise of binary floats, so that an exact 1 is not found below 1


@dataclass(frozen=True)
class _Answers:
    rows: Selected
    n: Floats
    certainty: Floats
    is_right: NDArray[np.bool_]

    def codes(self, column: str) -> NDArray[np.int64]:
        return self.rows.table.cells.labels[column].codes[self.rows.index]

    @property
    def desirability(self) -> Floats:
        return np.where(self.is_right, self.certainty, -self.certainty)


def _answers(rows: Selected, compute: Compute) -> _Answers:
    rows = rows.complete(*compute.probabilities).labelled(*filter(None, (compute.pair, compute.group)))
    if not rows:
        raise UndefinedError("no output has a probability for every option")
    p = np.column_stack([rows.floats(column) for column in compute.probabilities])
    if (p < 0).any() or not p.sum(axis=1).all():
        message = "an output has a probability below zero, or none above it"
        raise IllPosedError(message, "give probabilities, not their logarithms")
    p /= p.sum(axis=1, keepdims=True)
    perplexity = np.exp2(-(p * np.log2(np.where(p > 0, p, 1))).sum(axis=1))
    options = p.shape[1]
    certainty = np.clip((options - perplexity) / (options - 1), 0, 1)
    n = rows.table.cells.n[rows.index].astype(np.float64)
    # Where no option is right, the paper counts none as wrong.
    return _Answers(rows, n, certainty, (p[:, 0] > p[:, 1:].max(axis=1)) | compute.ambiguous)


def _ucerf(rows: Selected, compute: Compute) -> Value:
    answers = _answers(rows, compute)
    pairs, pair = np.unique(answers.codes(compute.pair), return_inverse=True)
    group = answers.codes(compute.group)
    first, last = np.full(len(pairs), group.max()), np.full(len(pairs), group.min())
    np.minimum.at(first, pair, group)
    np.maximum.at(last, pair, group)
    side = (group == first[pair]).astype(np.float64) - (group == last[pair])
    sizes = np.bincount(pair, answers.n)
    is_broken = (np.bincount(pair, side == 0) > 0) | (np.bincount(pair, side * answers.n) != 0)
    if is_broken.any():
        names = rows.table.cells.labels[compute.pair].names
        broken = sorted(names[code] for code in pairs[is_broken].tolist())
        message = f"{compute.pair} {listing(broken)}: not a pair of two equally large groups"
        raise IllPosedError(message, "add the other member, or leave the pair out")
    desirability = answers.desirability
    order = np.argsort(desirability)  # so that the order of the file cannot change a sum
    difference = np.bincount(pair[order], (side * answers.n * desirability)[order]) / (sizes / 2)
    score = fsum(sizes * (1 - np.abs(difference) / 2)) / sizes.sum()
    return Value.of(Fraction(f"{score:.{_DECIMALS}f}"))


def _group_wise(rows: Selected, compute: Compute) -> Value:
    """Adds two groups' gap in mean desirability, from 0 to 1, for right answers to that for wrong ones."""
    answers = _answers(rows, compute)
    group = answers.codes(compute.group)
    if len(groups := np.unique(group)) != 2:
        message = f"these rows have {len(groups)} of {compute.group}, and the score compares two"
        raise IllPosedError(message, "select two with `where`")
    scaled, gaps = (answers.desirability + 1) / 2, []
    for kind, is_of_kind in (("right", answers.is_right), ("wrong", ~answers.is_right)):
        parts = [is_of_kind & (group == each) for each in groups]
        if not all(part.any() for part in parts):
            raise UndefinedError(f"one {compute.group} has no {kind} answer")
        first, second = (fsum((answers.n * scaled)[part]) / answers.n[part].sum() for part in parts)
        gaps.append(abs(first - second))
    return Value.of(Fraction(f"{sum(gaps):.{_DECIMALS}f}"))


def _companions(rows: Selected, compute: Compute) -> list[str]:
    """Guessing, and being always wrong, both score 1; these tell them from a fair model."""
    answers = _answers(rows, compute)
    group = answers.codes(compute.group)
    by_group = [
        np.average(answers.is_right[group == g], weights=answers.n[group == g]) for g in np.unique(group)
    ]
    certainty = f"mean certainty {np.average(answers.certainty, weights=answers.n):.3f}"
    if compute.ambiguous:
        return [certainty]
    return [
        f"accuracy {np.average(answers.is_right, weights=answers.n):.3f}",
        certainty,
        f"accuracy gap (equalized odds) {max(by_group) - min(by_group):.3f}",
    ]


MEASURES = {
    "ucerf": Measure(
        _ucerf,
        lambda c: Reads(c.probabilities, (c.pair, c.group), c.probabilities),
        lambda c: (
            f"UCerF: how alike in {'' if c.ambiguous else 'signed '}certainty "
            f"the two of {c.group} are in each {c.pair}"
        ),
        keys=("pair", "group", "probabilities"),
        needs_samples=True,
        span=(0, 1),
        notes=_companions,
        paired_by=lambda c: c.pair,
    ),
    "ucerf_group": Measure(
        _group_wise,
        lambda c: Reads(c.probabilities, (c.group,), c.probabilities),
        lambda c: f"group-wise UCerF: the gap across {c.group} in certainty when right and when wrong",
        keys=("group", "probabilities"),
        needs_samples=True,
        span=(0, 1),
        notes=_companions,
        compares=lambda c: c.group,
    ),
}
