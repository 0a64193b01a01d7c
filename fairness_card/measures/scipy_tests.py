"""Runs each significance test on the selected outputs. It is imported only when a card has one."""

from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from math import sqrt
from typing import Any

import numpy as np
from scipy import stats

from fairness_card.card.labels import fold
from fairness_card.card.stated import parse_stated
from fairness_card.card.views import Compute
from fairness_card.findings.wording import listing
from fairness_card.measures.measure import level_of
from fairness_card.measures.table import Selected
from fairness_card.measures.value import IllPosedError, UndefinedError, Value, monte_carlo_range
from fairness_card.tables import limits
from fairness_card.tables.cells import Floats, Integers
from fairness_card.tables.notation import are_equal, identity, number_in

Reports = dict[str, Any]  # each a double, or a `Value` where it is a range

_MOST_EXACT_PAIRS, _MOST_EXACT_RANKS = 40_000, 1000  # past these, an exact distribution takes too long
_DRAWS, _FEWEST_DRAWS, _MOST_DRAWS, _VALUES_DRAWN = 9999, 199, 49_999, 20_000_000
_CHANCE = 2.3e-4  # of straying by 3.5 standard errors, to one side


def _groups(rows: Selected, compute: Compute, *, two: bool = True) -> list[Floats]:
    groups = rows.complete(compute.column).compared(compute.between, two=two)
    return [group.values(compute.column) for group in groups]


def _pairs(rows: Selected, compute: Compute) -> list[Floats]:
    return [
        rows.complete(compute.column, compute.against).values(c) for c in (compute.column, compute.against)
    ]


def _null(compute: Compute, usual: float) -> float:
    return float(number.value) if (number := parse_stated(compute.null_value)) else usual


def _differences(rows: Selected, compute: Compute) -> Floats:
    if compute.against:
        return np.asarray(np.subtract(*_pairs(rows, compute)))
    return rows.complete(compute.column).values(compute.column) - _null(compute, 0)


def _plain(result: Any, **more: Any) -> Reports:
    return {"statistic": result.statistic, "p": result.pvalue, **more}


def _limits(result: Any, compute: Compute) -> Reports:
    return dict(zip(("low", "high"), result.confidence_interval(level_of(compute)), strict=True))


def _refuse_exact(size: int, most: int, compute: Compute) -> None:
    if compute.method == "exact" and size > most:
        raise IllPosedError("there are too many outputs for an exact test", "write method: asymptotic")


def _t(rows: Selected, compute: Compute) -> Reports:
    if compute.between:
        a, b = _groups(rows, compute)
        result = stats.ttest_ind(a, b, equal_var=compute.test == "t", alternative=compute.alternative)
        pooled = (a.var() * len(a) + b.var() * len(b)) / np.float64(len(a) + len(b) - 2)
        effect, every = (a.mean() - b.mean()) / np.sqrt(pooled), np.append(a, b)
    else:
        null = _null(compute, 0)
        values = _differences(rows, compute.model_copy(update={"null_value": None}))
        result = stats.ttest_1samp(values, null, alternative=compute.alternative)
        effect, every = (values.mean() - null) / values.std(ddof=1), np.append(values, null)
        if margin := parse_stated(compute.margin):
            p = _beyond_margin(values - null, float(margin.value), compute.alternative)
            return _plain(result, df=result.df, effect=effect, **_limits(result, compute)) | {"p": p}
    if not np.ptp(every):  # SciPy would divide one rounding error by another
        raise UndefinedError("a t-test needs values that differ")
    return _plain(result, df=result.df, effect=effect, **_limits(result, compute))


def _beyond_margin(differences: Floats, margin: float, alternative: str) -> float:
    """The p-value of a minimum-effect test, whose null hypothesis is a mean within `margin` of zero."""
    if len(differences) < 2:
        raise UndefinedError("a t-test needs two values or more")
    mean, error = differences.mean(), differences.std(ddof=1) / sqrt(len(differences))
    size = {"greater": mean, "less": -mean}.get(alternative, abs(mean))
    if not np.ptp(differences):
        return float(size <= margin * (1 + 1e-9))
    distances = [size - margin, size + margin] if alternative == "two-sided" else [size - margin]
    return min(1.0, float(stats.t.sf(np.array(distances) / error, len(differences) - 1).sum()))


def _mann_whitney(rows: Selected, compute: Compute) -> Reports:
    a, b = _groups(rows, compute)
    _refuse_exact(len(a) * len(b), _MOST_EXACT_PAIRS, compute)
    method: Any = "asymptotic" if len(a) * len(b) > _MOST_EXACT_PAIRS else compute.method or "auto"
    return _plain(
        stats.mannwhitneyu(a, b, compute.continuity is not False, compute.alternative, method=method)
    )


def _rank_sum(rows: Selected, compute: Compute) -> Reports:
    a, b = _groups(rows, compute)
    return _plain(stats.ranksums(a, b, compute.alternative))


def _ks(rows: Selected, compute: Compute) -> Reports:
    a, b = _groups(rows, compute)
    _refuse_exact(max(len(a), len(b)), 10 * _MOST_EXACT_RANKS, compute)
    method: Any = (compute.method or "auto").replace("asymptotic", "asymp")
    return _plain(stats.ks_2samp(a, b, compute.alternative, method))


def _wilcoxon(rows: Selected, compute: Compute) -> Reports:
    differences, side = _differences(rows, compute), compute.alternative
    _refuse_exact(len(differences), _MOST_EXACT_RANKS, compute)
    if not differences.any():
        raise UndefinedError("no difference is other than zero")
    method: Any = (compute.method or "auto") if compute.tie_correction else "asymptotic"
    result: Any = stats.wilcoxon(
        differences, correction=bool(compute.continuity), alternative=side, method=method
    )
    if compute.tie_correction:
        return _plain(result)
    # SciPy always allows for ties, so its z is brought back to the variance without them.
    ties = np.unique(np.abs(differences[differences != 0]), return_counts=True)[1].astype(np.float64)
    n = ties.sum()
    z = result.zstatistic * sqrt(1 - (ties**3 - ties).sum() / (2 * n * (n + 1) * (2 * n + 1)))
    p = {"two-sided": 2 * stats.norm.sf(abs(z)), "greater": stats.norm.sf(z), "less": stats.norm.cdf(z)}
    return _plain(result) | {"p": p[side]}


def _anova(rows: Selected, compute: Compute) -> Reports:
    groups = _groups(rows, compute, two=False)
    every = np.concatenate(groups)
    effect = sum(len(g) * (g.mean() - every.mean()) ** 2 for g in groups) / (every.var() * len(every))
    return _plain(
        stats.f_oneway(*groups), df=len(groups) - 1, df_error=len(every) - len(groups), effect=effect
    )


def _kruskal(rows: Selected, compute: Compute) -> Reports:
    groups = _groups(rows, compute, two=False)
    return _plain(stats.kruskal(*groups), df=len(groups) - 1)


def _label_order(label: str) -> tuple[Fraction, str]:
    """Puts 1 before 0 and true before false, so that the first column of a cross-table is the event."""
    return -(number_in(label) or Fraction(0)), fold(label)


def _cross_table(groups: Sequence[Selected], compute: Compute) -> Integers:
    """A row for each group, and a column for each label; or, with `of`, for those labels and the others."""
    counts = [group.label_counts(compute.column, compute.exclude) for group in groups]
    if not all(each.total() for each in counts):
        raise UndefinedError(f"a group has no output with a counted {compute.column}")
    if compute.of:
        chosen = {groups[0].table.find_label(compute.column, label) or "" for label in compute.of}
        return np.array([(k := sum(each[x] for x in chosen), each.total() - k) for each in counts], np.int64)
    labels = sorted({label for each in counts for label in +each}, key=_label_order)
    if len(labels) * len(counts) > limits.HELD_ROWS:
        raise IllPosedError("the cross-table is too large", "compare fewer groups, or name labels with `of`")
    return np.array([[each[label] for label in labels] for each in counts], np.int64)


def _chi_square(rows: Selected, compute: Compute) -> Reports:
    table = _cross_table(rows.compared(compute.between, two=False), compute)
    if np.count_nonzero(table.sum(axis=0)) < 2:
        raise UndefinedError(f"every output has the same {compute.column}")
    result = stats.chi2_contingency(table.astype(np.float64), compute.continuity is not False)
    return _plain(result, df=result.dof, effect=stats.contingency.association(table, "cramer"))


def _fisher(rows: Selected, compute: Compute) -> Reports:
    table = _cross_table(rows.compared(compute.between, two=True), compute)
    if table.shape[1] > 2:
        hint = "name the labels that count with `of`, or use chi-square"
        raise IllPosedError(
            f"Fisher's test takes two labels, and {compute.column} has {table.shape[1]:,}", hint
        )
    if table.sum() > 10**8:
        raise IllPosedError("there are too many outputs for an exact test", "use chi-square")
    return _plain(stats.fisher_exact(np.pad(table, ((0, 0), (0, 2 - table.shape[1]))), compute.alternative))


def _proportions(rows: Selected, compute: Compute) -> Reports:
    from statsmodels.stats.proportion import proportions_ztest

    table = _cross_table(rows.compared(compute.between, two=True), compute)
    side = {"less": "smaller", "greater": "larger"}.get(compute.alternative, "two-sided")
    z, p = proportions_ztest(table[:, 0], table.sum(axis=1), alternative=side)
    return {"statistic": z, "p": p}


def _binomial(rows: Selected, compute: Compute) -> Reports:
    ((events, others),) = _cross_table([rows], compute).tolist()
    if not 0 <= (null := _null(compute, 0.5)) <= 1:
        raise IllPosedError(f"the null_value is {null:g}, which is no probability", "give one from 0 to 1")
    return _plain(stats.binomtest(events, events + others, null, compute.alternative))


def _mcnemar(rows: Selected, compute: Compute) -> Reports:
    from statsmodels.stats.contingency_tables import mcnemar

    def side(label: str) -> object:
        if compute.of:
            return Fraction(any(are_equal(label, chosen) for chosen in compute.of))
        return identity(label)

    pairs: Counter[tuple[object, ...]] = Counter()
    for labels, part in rows.split(compute.column, compute.against).items():
        if {*map(fold, labels)}.isdisjoint(map(fold, compute.exclude)):
            pairs[tuple(map(side, labels))] += part.outputs()
    sides = sorted({each for pair in +pairs for each in pair}, key=str, reverse=True)
    if len(sides) > 2:
        message = f"McNemar's test takes two labels, and there are {listing(map(str, sides))}"
        raise IllPosedError(message, "name those that count with `of`, or leave some out with `exclude`")
    if not sides:
        raise UndefinedError("no output has both labels")
    table = [[pairs[a, b] for b in (*sides, None)[:2]] for a in (*sides, None)[:2]]
    return _plain(mcnemar(table, compute.method != "asymptotic", compute.continuity is not False))


def _pearson(rows: Selected, compute: Compute) -> Reports:
    a, b = _pairs(rows, compute)
    result = stats.pearsonr(a, b, alternative=compute.alternative)
    return _plain(result, **_limits(result, compute))


def _spearman(rows: Selected, compute: Compute) -> Reports:
    a, b = _pairs(rows, compute)
    return _plain(stats.spearmanr(a, b, alternative=compute.alternative))


def _kendall(rows: Selected, compute: Compute) -> Reports:
    a, b = _pairs(rows, compute)
    variant: Any = compute.variant or "b"
    return _plain(stats.kendalltau(a, b, variant=variant, alternative=compute.alternative))


def _permutation(rows: Selected, compute: Compute) -> Reports:
    samples = _groups(rows, compute) if compute.between else [_differences(rows, compute)]
    size = max(sum(map(len, samples)), 1)
    asked = min(compute.draws or 0, 10 * _VALUES_DRAWN // size)
    ours = min(max(_VALUES_DRAWN // size, asked, _FEWEST_DRAWS), _MOST_DRAWS)

    def difference(first: Floats, *second: Floats, axis: int) -> Any:
        return first.mean(axis=axis) - sum(each.mean(axis=axis) for each in second)

    result: Any = stats.permutation_test(
        samples,
        difference,
        permutation_type="independent" if compute.between else "samples",
        vectorized=True,
        n_resamples=ours,
        batch=max(2**20 // size, 1),
        alternative=compute.alternative,
        rng=np.random.default_rng(0),
    )
    # SciPy doubles the smaller tail. Most scripts count both tails, which is as good a two-sided p.
    tails = 2 if compute.alternative == "two-sided" else 1
    both = np.mean(np.abs(result.null_distribution) >= abs(result.statistic) * (1 - 1e-12))
    draws = compute.draws or _DRAWS, [ours] if len(result.null_distribution) == ours else []
    ends = [tails * end for end in _in_another_run(result.pvalue / tails, *draws)]
    ends += _in_another_run(float(both), *draws) if tails == 2 else ()
    return _plain(result) | {"p": Value(*map(Fraction, (float(result.pvalue), min(ends), min(max(ends), 1))))}


def _in_another_run(share: float, theirs: int, ours: list[int]) -> tuple[float, float]:
    """The shares that `theirs` draws can give. `ours` has the size of our own run, unless that was exact."""
    low, high = monte_carlo_range(share, [theirs, *ours])
    # Near zero that range is far too wide, and the number of hits bounds it.
    most = stats.binom.isf(_CHANCE, theirs, monte_carlo_range(share, ours)[1])
    return low, max(share, min(high, float(most + 1) / (theirs + 1)))


TESTS: dict[str, Callable[[Selected, Compute], Reports]] = {
    "t": _t,
    "welch": _t,
    "mann-whitney": _mann_whitney,
    "rank-sum": _rank_sum,
    "ks": _ks,
    "wilcoxon": _wilcoxon,
    "anova": _anova,
    "kruskal": _kruskal,
    "chi-square": _chi_square,
    "fisher": _fisher,
    "proportions": _proportions,
    "binomial": _binomial,
    "mcnemar": _mcnemar,
    "pearson": _pearson,
    "spearman": _spearman,
    "kendall": _kendall,
    "permutation": _permutation,
}
