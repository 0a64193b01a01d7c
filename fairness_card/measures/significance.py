"""The measure `test`: what each significance test reads, takes and reports, and its usual variants."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

from fairness_card.card.labels import fold
from fairness_card.card.stated import IN_DOUBLES
from fairness_card.card.views import Compute
from fairness_card.findings.wording import clip, listing
from fairness_card.measures.general import leaving_out
from fairness_card.measures.label_shares import between_fault, between_words, method_fault
from fairness_card.measures.measure import Fault, Measure, Reads
from fairness_card.measures.table import Selected
from fairness_card.measures.value import UndefinedError, Value


@dataclass(frozen=True)
class Test:
    words: str
    inputs: tuple[str, ...]  # it takes one of these keys beside `column`; "" stands for none
    options: tuple[str, ...] = ("alternative",)
    reports: tuple[str, ...] = ()  # beside the statistic and p
    reads_labels: bool = False
    methods: tuple[str, ...] = ("auto", "exact", "asymptotic")
    many_groups: bool = False
    akin: tuple[str, ...] = ()  # the tests that it is often confused with


_BETWEEN, _PAIRED = ("between",), ("against",)
_OF_MEANS, _OF_RANKS = ("df", "low", "high", "effect"), ("alternative", "method", "continuity")
_OF_COUNTS = ("alternative", "of", "exclude")
_TESTS = {
    "t": Test(
        "t-test", ("between", "against", "null_value"), ("alternative", "margin"), _OF_MEANS, akin=("welch",)
    ),
    "welch": Test("Welch's t-test", _BETWEEN, reports=_OF_MEANS, akin=("t",)),
    "mann-whitney": Test("Mann–Whitney test", _BETWEEN, _OF_RANKS, akin=("rank-sum",)),
    "rank-sum": Test(
        "rank-sum test", _BETWEEN, _OF_RANKS, methods=("auto", "asymptotic"), akin=("mann-whitney",)
    ),
    "ks": Test("Kolmogorov–Smirnov test", _BETWEEN, _OF_RANKS),
    "wilcoxon": Test("Wilcoxon signed-rank test", ("against", "null_value"), (*_OF_RANKS, "tie_correction")),
    "anova": Test(
        "one-way ANOVA", _BETWEEN, (), ("df", "df_error", "effect"), many_groups=True, akin=("kruskal",)
    ),
    "kruskal": Test("Kruskal–Wallis test", _BETWEEN, (), ("df",), many_groups=True, akin=("anova",)),
    "chi-square": Test(
        "chi-square test",
        _BETWEEN,
        ("continuity", "of", "exclude"),
        ("df", "effect"),
        True,
        many_groups=True,
        akin=("fisher",),
    ),
    "fisher": Test(
        "Fisher's exact test", _BETWEEN, (*_OF_COUNTS, "continuity"), (), True, akin=("chi-square",)
    ),
    "proportions": Test("pooled z-test", _BETWEEN, _OF_COUNTS, (), True, akin=("chi-square", "fisher")),
    "binomial": Test("binomial test", ("null_value", ""), _OF_COUNTS, (), True),
    "mcnemar": Test("McNemar's test", _PAIRED, ("method", "continuity", "of", "exclude"), (), True),
    "pearson": Test("Pearson correlation", _PAIRED, reports=("low", "high"), akin=("spearman", "kendall")),
    "spearman": Test("Spearman correlation", _PAIRED, akin=("pearson", "kendall")),
    "kendall": Test("Kendall's tau", _PAIRED, ("alternative", "variant"), akin=("spearman", "pearson")),
    "permutation": Test("permutation test of the means", ("between", "against"), ("alternative", "draws")),
}
_INPUTS = ("between", "against", "null_value")
_SETTINGS: dict[str, tuple[Any, ...]] = {
    "alternative": ("two-sided", "greater", "less"),
    "continuity": (True, False),
    "method": ("exact", "asymptotic"),
    "tie_correction": (True, False),
    "variant": ("b", "c"),
}
_OPTIONS = (*_SETTINGS, "margin", "draws", "of", "exclude")
_MOST_CHANGES = 3


def _is_given(compute: Compute, key: str) -> bool:
    return bool(getattr(compute, key) != Compute.model_fields[key].default)


def _fault(compute: Compute) -> Fault | None:
    test, name = _TESTS[compute.test], compute.test
    inputs = [key for key in _INPUTS if _is_given(compute, key)] or [""]
    if inputs[1:] or inputs[0] not in test.inputs:
        takes = listing((f"`{key}`" for key in test.inputs if key), "or")
        return inputs[-1] or "test", f"the test {name} takes {takes} beside its column", "give just that"
    if stray := next((key for key in _OPTIONS if _is_given(compute, key) and key not in test.options), None):
        return stray, f"the test {name} has no option {stray}", "remove it"
    if compute.margin and compute.between:
        return "margin", "a margin is for a test of pairs or of one mean", "pair the rows, or remove it"
    if compute.continuity and name in ("rank-sum", "ks", "fisher"):
        return "continuity", f"the test {name} has no correction for continuity", "remove it"
    if compute.method == "exact" and not compute.tie_correction:
        return "tie_correction", "only the normal approximation corrects for ties", "write method: asymptotic"
    if name in ("proportions", "binomial") and not compute.of:
        return "test", f"the test {name} needs the labels that it counts", "add them, as in `of: 1`"
    if compute.variant not in ("", "b", "c"):
        return "variant", f"Kendall's tau has no variant {clip(compute.variant)}", "write b or c"
    if fold(compute.column) in map(fold, (compute.against, *compute.between)):
        return inputs[0], f"{compute.column} is compared with itself", "name another column"
    of_groups = between_fault(compute, two=not test.many_groups) if compute.between else None
    return of_groups or method_fault(compute, test.methods)


def _run(rows: Selected, compute: Compute) -> dict[str, Any]:
    from fairness_card.measures.scipy_tests import TESTS  # SciPy takes a while to import

    try:
        with warnings.catch_warnings(action="ignore"):  # what it warns of gives NaN, and so no value
            return TESTS[compute.test](rows, compute)
    except (ValueError, ZeroDivisionError) as error:
        raise UndefinedError(f"the test cannot be made on these outputs: {clip(str(error))}") from error


def _value(rows: Selected, compute: Compute) -> Value:
    found = rows.once(compute, _run)[str(compute.report)]
    return found if isinstance(found, Value) else Value.of_double(found, f"the test's {compute.report}")


def _reads(compute: Compute) -> Reads:
    columns = (compute.column, *filter(None, [compute.against]))
    if _TESTS[compute.test].reads_labels:
        return Reads(labels=(*columns, *compute.between))
    return Reads(columns, tuple(compute.between), columns)


def _settings_words(settings: dict[str, Any]) -> str:
    return ", ".join(f"{key}: {str(value).lower()}" for key, value in settings.items())


def _words(compute: Compute) -> str:
    words = f"{_TESTS[compute.test].words} of {compute.column}"
    words += f" being {listing(compute.of, 'or')}" if compute.of else ""
    words += f" {between_words(compute)}" if compute.between else ""
    words += f" against {other}" if (other := compute.against or compute.null_value) else ""
    keys = (*_SETTINGS, "margin", "draws", "level")
    given = {key: getattr(compute, key) for key in keys if _is_given(compute, key)}
    return words + leaving_out(compute) + (f"; {_settings_words(given)}" if given else "")


def _variants(compute: Compute) -> Iterator[tuple[str, Compute]]:
    """The same test with other settings, and the tests akin to it, with the fewest changes first."""
    options: dict[str, tuple[Any, ...]] = {"test": _TESTS[compute.test].akin, **_SETTINGS}
    if any(compute.between.values()):
        options["between"] = ({column: labels[::-1] for column, labels in compute.between.items()},)
    others = {key: [x for x in values if x != getattr(compute, key)] for key, values in options.items()}
    for count in range(1, _MOST_CHANGES + 1):
        for keys in combinations(others, count):
            for values in product(*(others[key] for key in keys)):
                changes = dict(zip(keys, values, strict=True))
                named = changes | ({"between": "the other way round"} if "between" in changes else {})
                yield _settings_words(named), compute.model_copy(update=changes)


MEASURES = {
    "test": Measure(
        _value,
        _reads,
        _words,
        keys=("test",),
        needs_samples=True,
        fault=_fault,
        reports=lambda c: ("statistic", "p", *_TESTS[c.test].reports),
        variants=_variants,
        precision=IN_DOUBLES,
        hides_rate=True,
        no_interval="it comes from a significance test, which has allowed for chance already",
    )
}
