"""Tests how one metric changed in one group between two audits, paired by prompt where that is possible."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import permutations
from math import erfc, exp, inf, log, sqrt

import numpy as np

from fairness_card.card.design import PROMPT_ID
from fairness_card.card.views import Quantity
from fairness_card.measures.measure import Tally
from fairness_card.measures.table import Selection, Table
from fairness_card.quantities.tree import Leaf, Term
from fairness_card.stats.clusters import PAIR, ClusterColumns, label_rows, numbered
from fairness_card.stats.confidence_limits import Limits, t_quantile, wilson
from fairness_card.stats.estimate import difference
from fairness_card.stats.intervals import Estimator
from fairness_card.tables.cells import Floats, Integers

FEW_PROMPTS = 10  # so few can flip their signs in too few ways for a corrected p to be small
_PROMPTS_FOR_A_GAP = 20  # with fewer, its paired test could seldom be significant
# The paired test's weight in a Bonferroni correction. It is small, since where pairing helps, its p is tiny.
_SHARE_OF_THE_PAIRED = 0.1
_GROUPS_IN_A_GAP = 30
_SMALLEST_TAIL = 1e-12

TestResult = tuple[float, int]
NOTHING_FOUND: TestResult = (1.0, 0)
# Past these sizes the normal curve stands in for the exact distribution.
_MOST_FLIPS, _MOST_VARIANCE = 400, 200
_GRID = 840  # a multiple of every number up to 8, so that small counts fall on it exactly


@dataclass(frozen=True)
class PairedSums:
    """The sums of both runs, for the labels that both have."""

    columns: ClusterColumns
    labels: list[tuple[str, ...]]
    sums: Floats  # a column for each of `labels`; the rows are old top, old bottom, new top, new bottom
    only_old: int  # the labels that one run has and the other does not
    only_new: int

    @property
    def is_whole(self) -> bool:
        return not (self.only_old or self.only_new)

    def values(self) -> tuple[Floats, Floats]:
        """The value of each label in the old run, and in the new."""
        return self.sums[0] / self.sums[1], self.sums[2] / self.sums[3]

    def differences(self) -> Floats:
        """Weighted by size, so that their mean is the change in the whole."""
        (old, new), sizes = self.values(), self.sums[1] + self.sums[3]
        return np.asarray((new - old) * sizes / sizes.mean())

    def fisher(self, part: slice = slice(None), repeats: int = 1) -> TestResult | None:
        """Fisher's exact test, stratified by label, in which `repeats` outputs count as one."""
        return stratified(*np.rint(self.sums[:, part] / repeats).astype(np.int64))


@dataclass(frozen=True)
class MeasuredChange:
    old: float
    new: float
    limits: Limits
    tests: tuple[TestResult, ...]  # none where the outputs leave nothing to test
    prompts: PairedSums | None = None  # those that both runs have
    counts_events: bool = False
    least_p: float = 0  # that its tests could have given
    is_paired_gap: bool = False

    @property
    def is_paired(self) -> bool:
        return self.is_paired_gap or (self.prompts is not None and self.prompts.is_whole)

    @property
    def finding(self) -> TestResult:
        """The strongest test, corrected for the other."""
        p, sign = min(self.tests, default=NOTHING_FOUND)
        return min(1.0, p * max(len(self.tests), 1)), sign


def change(quantity: Quantity, selection: Selection, old: Estimator, new: Estimator) -> MeasuredChange:
    before, after = (side.engine.value(quantity, selection) for side in (old, new))
    found = _tested(quantity, selection, (old, new), float(before.exact), float(after.exact))
    ends = [
        side.scales.of(side.engine.plan.tree(quantity), x) for side, x in ((old, found.old), (new, found.new))
    ]
    low, high = np.clip(found.limits, ends[1][0] - ends[0][1], ends[1][1] - ends[0][0]).tolist()
    found = replace(found, limits=(low, high))
    within_rounding = (before.has_slack or after.has_slack) and before.overlaps(after)
    return replace(found, tests=()) if within_rounding else found


def paired(prompts: PairedSums, old: float, new: float, tail: float, *, is_rate: bool) -> MeasuredChange:
    """The change over two or more prompts that both runs have."""
    differences = prompts.differences()
    half = t_half_width(differences, tail)
    if is_rate:  # no change in a few outputs does not show that there is none
        half = max(half, wilson(0, float(prompts.sums[3].sum()), tail)[1])
    tests, least = [sign_flip(differences)], least_p(differences)
    if is_rate and len(differences) <= FEW_PROMPTS:
        tests, least = [*tests, bounded_change(np.subtract(*prompts.values()[::-1]))], 0
    limits = (new - old - half, new - old + half)
    return MeasuredChange(
        old, new, limits, tuple(tests) if differences.any() else (), prompts, is_rate, least
    )


def by_prompt(
    metric: str, selection: Selection, sides: Sequence[Estimator], *, across_groups: bool = False
) -> PairedSums | None:
    """A metric's sums for each prompt of two runs, or None if it is not one sum over another.

    To match prompts `across_groups` too, those that have an id each are named by their `pair`.
    """
    runs = _additive_leaves(metric, sides)
    if runs is None:
        return None
    tables = [side.engine.tables[leaf.table] for side, leaf in runs]
    columns = [side.clustering.columns(leaf, table) for (side, leaf), table in zip(runs, tables, strict=True)]
    if across_groups and columns[0] == (PROMPT_ID,) and all(PAIR in table.cells.labels for table in tables):
        columns = [(PAIR,), (PAIR,)]
    tallies = [leaf.tally(table, selection) for (_, leaf), table in zip(runs, tables, strict=True)]
    return matched(tables, tallies, tuple(column for column in columns[0] if column in columns[1]))


def matched(tables: Sequence[Table], tallies: Sequence[Tally], columns: ClusterColumns) -> PairedSums:
    sides = []
    for table, counts in zip(tables, tallies, strict=True):
        numbers = numbered(table.cells, columns, counts.index)
        labels = label_rows(table.cells, columns, counts.index[np.unique(numbers, return_index=True)[1]])
        sums = zip(*(part.tolist() for part in counts.summed(numbers)), strict=True)
        sides.append({label: pair for label, pair in zip(labels, sums, strict=True) if pair[1] > 0})
    old, new = sides
    shared = [label for label in old if label in new]
    both = np.array([(*old[label], *new[label]) for label in shared]).reshape(-1, 4).T
    return PairedSums(columns, shared, both, len(old) - len(shared), len(new) - len(shared))


def _additive_leaves(metric: str, sides: Sequence[Estimator]) -> list[tuple[Estimator, Leaf]] | None:
    leaves = [side.engine.plan.leaves(Quantity(metric=metric)) for side in sides]
    is_plain = all(len(own) == 1 and own[0].metric.name == metric and own[0].is_additive for own in leaves)
    return [(side, own[0]) for side, own in zip(sides, leaves, strict=True)] if is_plain else None


def _tested(
    quantity: Quantity, selection: Selection, sides: Sequence[Estimator], old: float, new: float
) -> MeasuredChange:
    is_plain = (
        quantity.take is None
        and not quantity.formula
        and isinstance(sides[0].engine.plan.tree(quantity), Term)
    )
    prompts = by_prompt(quantity.metric, selection, sides) if is_plain else None
    if prompts is None:
        found = MeasuredChange(old, new, *_unpaired(quantity, selection, sides))
        values = _by_group_and_prompt(quantity, selection, sides)
        return found if values is None else _with_paired_gap(found, values, sides[0].tail)
    is_rate = all(leaf.is_proportion for _, leaf in _additive_leaves(quantity.metric, sides) or ())
    if prompts.is_whole and len(prompts.labels) > 1:
        return paired(prompts, old, new, sides[0].tail, is_rate=is_rate)

    limits, tests = _unpaired(quantity, selection, sides)
    if len(prompts.labels) > 1:  # some prompts are lost or new, and the rest can still be paired
        tests += paired(prompts, old, new, sides[0].tail, is_rate=is_rate).tests
        return MeasuredChange(old, new, limits, tests, prompts, is_rate)
    if is_rate and prompts.is_whole:
        test = prompts.fisher(repeats=1 if prompts.columns else pooled_repeats(sides))
        tests = (test,) if test else ()
    return MeasuredChange(old, new, limits, tests, None, is_rate)


def _with_paired_gap(found: MeasuredChange, values: Floats, tail: float) -> MeasuredChange:
    """Adds a paired test of the change in a gap, which can also move the interval's end away from zero.

    The wider gap, between its two end groups, must exceed the other run's difference between any two groups.
    The p is that of the closest of those, times the number of pairs of groups that could have been the ends.
    """
    rose = found.new > found.old
    narrow, wide = values if rose else values[::-1]
    ends = wide[wide.mean(axis=1).argmax()] - wide[wide.mean(axis=1).argmin()]
    excess = np.array([ends - (one - other) for one, other in permutations(narrow, 2)])
    scores = excess.sum(axis=1) / (np.sqrt((excess**2).sum(axis=1)) + _SMALLEST_TAIL)
    p, sign = sign_flip(excess[scores.argmin()])
    p, (low, high) = min(1.0, p * len(excess) / 2) if sign > 0 else 1.0, found.limits
    if p <= tail:
        least = min(float(each.mean()) - t_half_width(each, tail / len(excess)) for each in excess)
        low, high = (max(low, least), high) if rose else (low, min(high, -least))
    weighted = [(each / (1 - _SHARE_OF_THE_PAIRED), own) for each, own in found.tests]
    p, sign = min([*weighted, (p / _SHARE_OF_THE_PAIRED, 1 if rose else -1)])
    test = (p, sign) if p < 1 else NOTHING_FOUND
    return replace(found, limits=(low, high), tests=(test,), is_paired_gap=True)


def _by_group_and_prompt(
    quantity: Quantity, selection: Selection, sides: Sequence[Estimator]
) -> Floats | None:
    """The means behind a gap, by run, group and prompt. None for any other quantity, or a lost output."""
    plan = sides[0].engine.plan
    named = plan.metrics.get(quantity.metric)
    if not (quantity.take or quantity.formula) and named and isinstance(named.compute, Quantity):
        if quantity.where or plan.tree(quantity).operators:
            return None
        quantity = named.compute
    if quantity.take != "gap" or quantity.formula or plan.tree(quantity).operators:
        return None
    groups, of_new = (side.engine.across(quantity, selection).keys() for side in sides)
    if groups != of_new or not 1 < len(groups) <= _GROUPS_IN_A_GAP:
        return None
    within, values, first = selection.where(quantity.where), [], None
    for labels in groups:
        own = by_prompt(quantity.metric, within.within(quantity.across, labels), sides, across_groups=True)
        if own is None or not own.is_whole or len(own.labels) < _PROMPTS_FOR_A_GAP:
            return None
        first = first or own
        if {*own.labels} != {*first.labels} or np.ptp(own.sums[[1, 3]], axis=1).any():
            return None
        values.append(np.array(own.values())[:, sorted(range(len(own.labels)), key=own.labels.__getitem__)])
    return np.array(values).swapaxes(0, 1)


def pooled_repeats(sides: Sequence[Estimator]) -> int:
    """How many outputs count as one, where a table pools prompts and cannot show that repeats differ."""
    designs = [side.clustering.design for side in sides if side.clustering.chosen is None]
    pooling = (design for design in designs if (design.total_prompts or inf) > len(design.slices))
    return max((design.seeds_per_prompt or 1 for design in pooling), default=1)


def _unpaired(
    quantity: Quantity, selection: Selection, sides: Sequence[Estimator]
) -> tuple[Limits, tuple[TestResult, ...]]:
    old, new = (side.estimate(quantity, selection) for side in sides)
    rise = difference(new, old)
    sign = int(np.sign(rise.value))
    # The p-value is twice the tail at which the interval just reaches zero.
    low, high = np.log(_SMALLEST_TAIL), np.log(0.5)
    for _ in range(30 if sign else 0):
        middle = (low + high) / 2
        reaches_zero = min(sign * end for end in rise.limits(float(np.exp(middle)), 1)) <= 0
        low, high = (middle, high) if reaches_zero else (low, middle)
    # A few clusters cannot show how alike their outputs are. This is `bounded_change` if all went one way.
    least = 2 * 0.25**rise.units if rise.cluster else 0
    return rise.limits(sides[0].tail, 1), ((min(1.0, max(least, 2 * float(np.exp(high)))), sign),)


def t_half_width(differences: Floats, tail: float) -> float:
    return t_quantile(tail, len(differences) - 1) * float(differences.std(ddof=1)) / sqrt(len(differences))


def sign_flip(differences: Floats) -> TestResult:
    """An exact sign-flip permutation test of the prompts' paired differences."""
    largest = np.abs(differences).max()
    if largest == 0:
        return NOTHING_FOUND
    # On a grid, all 2^G ways can be counted; rounding treats both signs alike, so the test stays exact.
    smallest = np.abs(differences[differences != 0]).min()
    is_whole = largest / smallest <= _GRID and np.allclose(
        differences / smallest, np.rint(differences / smallest)
    )
    steps = np.rint(differences / (smallest if is_whole else largest / _GRID)).astype(np.int64)
    steps = steps[steps != 0] // np.gcd.reduce(steps)
    sizes, total = np.abs(steps), int(steps.sum())
    if len(steps) > _MOST_FLIPS:
        return _normal(total, float((sizes**2).sum()), 1)
    chances = np.ones(1)
    for size in np.sort(sizes).tolist():
        chances = (np.concatenate([chances, np.zeros(size)]) + np.concatenate([np.zeros(size), chances])) / 2
    return _exact(chances, int(sizes[steps > 0].sum()), total)


def least_p(differences: Floats) -> float:
    """The smallest p that `sign_flip` could give for differences of these sizes."""
    return min(1.0, 2.0 ** (1 - min(int(np.count_nonzero(differences)), 1000)))


def bounded_change(changes: Floats) -> TestResult:
    """A Chernoff bound for the changes in a few prompts' rates, however alike a prompt's outputs are.

    Equally good models differ most where each fails on a prompt, all or nothing, half of the time.
    """
    mean = float(changes.mean())
    shares = [share for share in ((1 + mean) / 2, (1 - mean) / 2) if share > 0]
    divergence = sum(share * log(2 * share) for share in shares)
    return min(1.0, 2 * exp(-2 * len(changes) * divergence)), int(np.sign(mean))


def stratified(
    old_events: Integers, old_n: Integers, new_events: Integers, new_n: Integers
) -> TestResult | None:
    """Fisher's exact test, cell by cell, which takes outputs as independent.

    None where no cell could have told the runs apart.
    """
    events, n = old_events + new_events, old_n + new_n
    telling = (events > 0) & (events < n) & (old_n > 0) & (new_n > 0)
    if not telling.any():
        return None
    events, n, drawn, found = events[telling], n[telling], new_n[telling], int(new_events[telling].sum())
    excess = found - float((events / n * drawn).sum())
    variance = float((drawn * (events / n) * (1 - events / n) * (n - drawn) / (n - 1)).sum())
    if variance > _MOST_VARIANCE:
        return _normal(excess, variance, 0.5)
    chances = np.ones(1)
    for cell, times in Counter(zip(events.tolist(), n.tolist(), drawn.tolist(), strict=True)).items():
        least, each = _hypergeometric(*cell)
        for _ in range(times):
            chances, found = np.convolve(chances, each), found - least
    return _exact(chances, found, round(excess, 9))


@lru_cache(maxsize=4096)
def _hypergeometric(events: int, n: int, drawn: int) -> tuple[int, Floats]:
    """The fewest events that the draw can hold, and the chance of each number from there up."""
    least = max(0, drawn + events - n)
    k = np.arange(least, min(events, drawn), dtype=float)
    steps = np.log((events - k) * (drawn - k) / ((k + 1) * (n - events - drawn + k + 1)))
    logs = np.concatenate([[0.0], np.cumsum(steps)])
    chances = np.exp(logs - logs.max())
    return least, chances / chances.sum()


def _exact(chances: Floats, found: int, excess: float) -> TestResult:
    return min(1.0, 2 * float(min(chances[found:].sum(), chances[: found + 1].sum()))), int(np.sign(excess))


def _normal(excess: float, variance: float, continuity: float) -> TestResult:
    return erfc(max(abs(excess) - continuity, 0) / sqrt(2 * variance)), int(np.sign(excess))
