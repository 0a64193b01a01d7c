"""Whether a verdict holds over its whole interval, and what sample size a rule needs to be conclusive."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from math import comb
from typing import Literal

import numpy as np

from fairness_card.card.design import Design
from fairness_card.card.stated import Bounds
from fairness_card.card.views import Headline, TableEntry
from fairness_card.evidence.design_labels import relabelled, with_slice_columns
from fairness_card.measures.table import Selected, Selection, Table
from fairness_card.measures.takes import EXTREMES
from fairness_card.quantities.matching import verdict_of
from fairness_card.quantities.resolve import Plan
from fairness_card.quantities.tree import Body, Formula, Leaf, Operation
from fairness_card.stats import estimate as combine
from fairness_card.stats.clusters import FEW_EVENTS, Clustering, Spread, numbered, varied_columns
from fairness_card.stats.confidence_limits import Limits, clopper_pearson, wilson, z_quantile
from fairness_card.stats.estimate import Estimate, NoIntervalError
from fairness_card.tables.cells import Cells, Labels

Support = Literal["flagged", "not-flagged", "inconclusive"]
_MOST_TIMES = 10_000  # as large a sample; a value that needs more is on the threshold for any purpose

# A comparison is harder to show at some rates than at others, so one must be assumed for the other side.
OTHER_GROUPS = {"gap": 0.05, "ratio": 0.5, "difference": 0.25}
POWER = 0.9  # the chance of seeing a difference that is there
_MOST_CELLS, _STEPS = 200_000, 1000

PerGroup = tuple[tuple[str, str], ...]


def support(estimate: Estimate, flag_if: Bounds, tail: float, scale: float = 1) -> Support:
    return verdict_of(flag_if.hold_between(*estimate.limits(tail, scale))) or "inconclusive"


def more_needed(estimate: Estimate, flag_if: Bounds, tail: float) -> int | None:
    """The further units in each group that would settle it, if they gave the same values."""

    def settles(more: int) -> bool:
        return support(estimate, flag_if, tail, 1 + more / estimate.units) != "inconclusive"

    most = estimate.units * _MOST_TIMES
    return bisect_left(range(most), True, key=settles) if most and settles(most) else None


@dataclass(frozen=True)
class SupportRange:
    """Results from `low` to `high` will have this support."""

    low: float
    high: float
    support: Support


@dataclass(frozen=True)
class PlannedSample:
    shape: str  # of the rule: rate, max, min, gap, ratio or difference
    overlap: bool  # the rates that it compares are of the same outputs
    groups: int
    outputs: int  # in the smallest group
    prompts: int | None  # None where outputs are taken as independent


def planned_samples(rule: Headline, plan: Plan, clustering: Clustering) -> dict[PerGroup, PlannedSample]:
    """The sample that the design will give each of a claim's or rule's `per` groups."""
    design, leaves, shape = clustering.design, plan.leaves(rule), _shape(plan.tree(rule))
    entries = (plan.tables.entries.get(leaf.table) for leaf in leaves)
    if any(step.key != "calculate" for entry in entries if entry and entry.sources for step in entry.steps):
        raise NoIntervalError("steps decide how many rows it will have")
    prompt = varied_columns(design) if clustering.chosen is None else clustering.chosen
    shared = leaves[0].compute.shared_column
    across = [column for column, _ in leaves[0].grouping if column != shared]
    per = [column for column in rule.per if column != shared]
    table = _design_table(design, leaves, [*per, *across], prompt)
    are_shares = len(across) < len(leaves[0].grouping)
    shares = len(design.labels.get(shared or "", "ab")) if are_shares else 1
    overlap = are_shares or (shape == "difference" and leaves[0].filters == leaves[1].filters)
    samples = {}
    for labels in table.rows(Selection(leaves[0].filters)).split(*per):
        group = tuple(zip(per, labels, strict=True))
        parts = [
            rows
            for leaf in leaves
            for rows in table.rows(Selection(leaf.filters, group)).split(*across).values()
        ]
        if not parts:
            raise NoIntervalError("its prompts do not use the columns that it compares")
        smallest = min(parts, key=Selected.outputs)
        prompts = int(numbered(table.cells, set(prompt) & {*table.cells.labels}, smallest.index).max()) + 1
        if clustering.chosen is None and clustering.needs_ids:
            regimes = smallest.split("decoding") if "decoding" in table.cells.labels else design.regimes
            prompts = smallest.outputs() // (len(regimes) * (design.seeds_per_prompt or 1))
        samples[group] = PlannedSample(
            shape, overlap, len(parts) * shares, smallest.outputs(), prompts if prompts > 1 else None
        )
    return samples


def times_as_large(
    samples: Sequence[PlannedSample], difference: float, tail: float, *, compares_them: bool
) -> tuple[float, float]:
    """How many times the design it takes to see a difference: if repeats vary freely, and if they never do.

    `samples` are those of the `per` groups. The rates are taken to be near a half, which is the hardest case.
    """
    first = samples[0]
    pairwise = first.shape in OTHER_GROUPS
    tests = len(samples) * (comb(first.groups, 2) or 1 if pairwise else first.groups)
    if compares_them and first.shape == "rate" and samples[1:]:
        pairwise, tests = True, comb(len(samples), 2)
    variance = 1 if first.overlap else 0.5 if pairwise else 0.25
    needed = variance * ((z_quantile(tail / tests) + z_quantile(1 - POWER)) / difference) ** 2
    outputs, prompts = min(s.outputs for s in samples), min(s.prompts or s.outputs for s in samples)
    return needed / outputs, needed / prompts


def stretches(flag_if: Bounds, sample: PlannedSample, tail: float, effect: float) -> list[SupportRange]:
    """The support of every possible result, at a design effect."""
    spread = Spread(sample.outputs, sample.prompts)
    worth = spread.worth(effect, tail)
    found: list[SupportRange] = []
    for result in (step / _STEPS for step in range(-_STEPS * (sample.shape == "difference"), _STEPS + 1)):
        if estimate := _imagined(sample, result, spread, worth):
            verdict = support(estimate, flag_if, tail)
            low = found.pop().low if found and found[-1].support == verdict else result
            found.append(SupportRange(low, result, verdict))
    return found


def _imagined(sample: PlannedSample, result: float, spread: Spread, worth: float) -> Estimate | None:
    """The estimate that a planned sample would give for one result, with a Bonferroni correction."""
    shape, count = sample.shape, sample.groups
    pairs = max(count * (count - 1) / 2, 1)
    ways = {"max": (count, 1), "min": (1, count), "gap": (pairs, pairs), "ratio": (pairs, pairs)}.get(
        shape, (1, 1)
    )
    formula = wilson if shape in OTHER_GROUPS else clopper_pearson

    def rate(value: float) -> Estimate:
        def limits(tail: float, _: float) -> Limits:
            is_rare = min(value, 1 - value) * worth < FEW_EVENTS
            lower, upper = (
                spread.widened(formula(value, worth, tail / n), tail / n, is_rare=is_rare) for n in ways
            )
            return lower[0], upper[1]

        return Estimate(value, limits, "planned")

    if shape not in OTHER_GROUPS:
        return rate(result)
    others = OTHER_GROUPS[shape]
    one = others * result if shape == "ratio" else others + result
    if not 0 <= one <= 1:
        return None
    if shape == "difference":
        return combine.difference(rate(one), rate(others), sample.overlap)
    return (combine.gap if shape == "gap" else combine.ratio)([rate(one), rate(others)], sample.overlap)


def _shape(node: Body) -> str:
    if isinstance(node, Leaf):
        shape = "rate" if node.is_proportion else None
    elif isinstance(node, Formula):
        shape = None
    elif isinstance(node, Operation):
        is_difference = not node.operator.is_ratio and _shape(node.left) == _shape(node.right) == "rate"
        shape = "difference" if is_difference else None
    else:
        shape = _shape(node.body)
        if node.take:
            shape = node.take if shape == "rate" and node.take in EXTREMES else None
    if shape is None:
        raise NoIntervalError("its error depends on how the outputs vary, which takes a pilot run to know")
    return shape


def _design_table(design: Design, leaves: list[Leaf], grouping: list[str], prompt: tuple[str, ...]) -> Table:
    """The design's cells, with the outputs that each will have."""
    if design.total_samples is None:
        raise NoIntervalError("the card does not say how many outputs there will be")
    named = [*grouping, *(rule.column for leaf in leaves for rule in leaf.filters)]
    wanted = dict.fromkeys(("slice", *prompt, *named))
    grain = [name for name in wanted if any(name in block.columns for block in design.requests)]
    if design.most_cells(grain) > _MOST_CELLS:
        raise NoIntervalError(f"the design has more than {_MOST_CELLS:,} cells")
    sizes = design.cells(grain)
    index = np.arange(len(sizes))
    labels = {
        name: relabelled(Labels((), index), [cell[i] for cell in sizes]) for i, name in enumerate(grain)
    }
    cells = with_slice_columns(Cells(np.array(list(sizes.values()), np.int64), labels, {}, index), design)
    if unknown := [column for column in named if column not in cells.labels]:
        raise NoIntervalError(f"the design does not say how many outputs each {unknown[0]} will have")
    return Table("", "", TableEntry(), cells)
