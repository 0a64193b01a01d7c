"""`analyze`: an interval for every number, a test of every gap, and the choices that change a verdict."""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from math import ceil
from typing import Any

from fairness_card.analysis.estimators import (
    audit_for_statistics,
    checked_level,
    estimator_of,
    load_for_statistics,
)
from fairness_card.analysis.report_models import (
    Analysis,
    AnalyzedClaim,
    AnalyzedVerdict,
    GapTest,
    Outlook,
    ProtocolVerdict,
    SampleSize,
    Stretch,
)
from fairness_card.analysis.variants import ScoringVariants, variant_extras
from fairness_card.audit import AnyCard, AnyPath, Audit, Frames, open_card
from fairness_card.card.stated import parse_bounds
from fairness_card.card.views import DecisionRule, Quantity
from fairness_card.claims.results import DerivedHeadline, Result
from fairness_card.findings import CannotRunError
from fairness_card.measures.table import Filter, Selected
from fairness_card.measures.takes import EXTREMES
from fairness_card.measures.value import UndefinedError
from fairness_card.quantities.describe import headline_sentence, quantity_words
from fairness_card.quantities.matching import hold_for, verdict_of
from fairness_card.quantities.tree import Leaf
from fairness_card.report import ResultRecord, report_of
from fairness_card.stats.baselines import fair_score, under_equal_target
from fairness_card.stats.bootstrap import cells_read
from fairness_card.stats.clusters import ClusterOption, chosen_columns
from fairness_card.stats.confidence_limits import holm, reported
from fairness_card.stats.estimate import Estimate, NoIntervalError
from fairness_card.stats.fragility import Fragility
from fairness_card.stats.intervals import Estimator
from fairness_card.stats.permutation import permutation_test
from fairness_card.stats.power import (
    OTHER_GROUPS,
    PlannedSample,
    more_needed,
    planned_samples,
    stretches,
    support,
    times_as_large,
)

ResultKey = tuple[str, tuple[tuple[str, str], ...]]
ResultFields = dict[str, Any]

_USUAL_DIFFERENCE, _LEAST_DIFFERENCE = 0.1, 1e-6


def analyze(
    file: AnyCard,
    *,
    level: float = 0.95,
    cluster: ClusterOption = None,
    tables: Frames | None = None,
    root: AnyPath | None = None,
    fetch: bool = False,
    difference: float | None = None,
) -> Analysis:
    """Give confidence intervals for a card or a claims file, and say how fragile each verdict is.

    `cluster` names the columns whose outputs belong together: by default the prompt, and "none" assumes
    independence. A wrong number in the file is a finding; the analysis goes on with what the tables give.
    `difference` is the difference in a rate that the audit should be able to see; for a planned card, 0.1.
    """
    if difference is not None and not _LEAST_DIFFERENCE <= difference <= 1:
        raise CannotRunError(f"the difference is one between rates, such as 0.05; it is {difference:g}")
    document, reader = open_card(file, tables, root, fetch)
    columns, level = chosen_columns(cluster, document.data), checked_level(level)
    loaded = load_for_statistics(document, reader)
    audit = audit_for_statistics(loaded, columns, variant_extras(loaded))
    estimator = estimator_of(audit, columns, level)
    is_asked = difference or audit.card.planned
    sizes = _sample_sizes(audit, estimator, difference or _USUAL_DIFFERENCE) if is_asked else ()
    if difference and not sizes and not any(problem.is_error for problem in audit.problems):
        cure = "claim one by slice, in a card that gives its prompts and seeds"
        raise CannotRunError(
            f"no claim or rule of {document.path} is about a rate whose sample the design sets; {cure}"
        )
    return analysis_of(audit, estimator).model_copy(update={"sample_sizes": sizes})


def analysis_of(audit: Audit, estimator: Estimator | None = None) -> Analysis:
    estimator, report = estimator or estimator_of(audit), report_of(audit)
    variants = ScoringVariants(audit)
    claims = {
        _key(derived, result): _interval(derived, result, estimator)[0]
        for derived in audit.claims
        for result in derived.results
    }
    verdicts = dict(pair for derived in audit.rules for pair in _verdicts(derived, estimator, variants))
    unrun = [d.entry.view for d in audit.rules if audit.card.planned and not d.is_derivable]
    return Analysis(
        **{
            **dict(report),
            "claims": [AnalyzedClaim(**dict(row), **claims.get(_row_key(row), {})) for row in report.claims],
            "verdicts": [AnalyzedVerdict(**dict(row), **verdicts[_row_key(row)]) for row in report.verdicts],
        },
        level=estimator.level,
        gap_tests=gap_tests(audit, estimator),
        planned=tuple(
            outlook
            for rule in unrun
            if isinstance(rule, DecisionRule) and audit.engine.plan.is_resolved(rule)
            for outlook in outlooks(rule, estimator)
        ),
    )


def _key(derived: DerivedHeadline, result: Result) -> ResultKey:
    return derived.entry.name, tuple(result.group.items())


def _row_key(row: ResultRecord) -> ResultKey:
    return row.id, tuple(row.group.items())


def _interval(
    derived: DerivedHeadline, result: Result, estimator: Estimator
) -> tuple[ResultFields, Estimate | None]:
    headline = derived.entry.view
    if headline is None or result.value is None:
        return {"no_interval": "it has no value" if result.undefined else "no table gives it"}, None
    if headline.adjust:
        return {"no_interval": "it is a corrected p-value, which has allowed for chance already"}, None
    formula = "clopper-pearson" if isinstance(headline, DecisionRule) else None
    fields = _baselines(headline, result, estimator)
    try:
        estimate = estimator.estimate(headline, result.selection, formula)
    except (NoIntervalError, UndefinedError) as error:
        return fields | {"no_interval": str(error)}, None
    interval = estimator.interval_of(estimate)
    ends = reported((interval.low, interval.high))
    return fields | {"interval": ends, "method": interval.method, "cluster": interval.cluster}, estimate


def _baselines(headline: Quantity, result: Result, estimator: Estimator) -> ResultFields:
    fair = fair_score(headline, result.selection, estimator.engine, estimator.clustering)
    fields: ResultFields = (
        {"perfect_model": fair.mean, "fair_interval": (fair.low, fair.high)} if fair else {}
    )
    equal = under_equal_target(headline, result.selection, estimator.engine)
    if equal is None:
        return fields
    fields["equal_target"] = float(equal.exact)
    if isinstance(headline, DecisionRule) and (bounds := parse_bounds(headline.flag_if)):
        fields["equal_target_verdict"] = verdict_of(hold_for(bounds, equal))
    return fields


def _verdicts(
    derived: DerivedHeadline, estimator: Estimator, variants: ScoringVariants
) -> Iterator[tuple[ResultKey, ResultFields]]:
    rule, fragility = derived.entry.view, None
    if isinstance(rule, DecisionRule) and derived.is_derivable:
        fragility = Fragility(rule, estimator.clustering, estimator.engine, list(variants.of(rule)))
    for result in derived.results:
        fields, estimate = _interval(derived, result, estimator)
        if fragility and result.value:
            fields |= _fragile(fragility, result)
        if fragility and estimate and (bounds := parse_bounds(fragility.rule.flag_if)):
            fields["support"] = support(estimate, bounds, estimator.tail)
            if fields["support"] == "inconclusive":
                more = more_needed(estimate, bounds, estimator.tail)
                fields |= _in_prompts(more, estimate, derived.leaves[0], result, estimator)
        yield _key(derived, result), fields


def _in_prompts(
    more: int | None, estimate: Estimate, leaf: Leaf, result: Result, estimator: Estimator
) -> ResultFields:
    """An estimate's units are its clusters, each of which may hold many prompts."""
    if not (more and estimate.cluster):
        return {"more_needed": more}
    table = estimator.engine.tables[leaf.table]
    each = None
    if table.cells.labels.keys() >= set(estimate.cluster):
        rows = Selected(table, result.selection, cells_read([leaf], table, result.selection))
        each = estimator.clustering.prompts_in_one(leaf, rows, estimate.cluster)
    return {"more_needed": each and ceil(more * each), "more_clusters": more}


def _fragile(fragility: Fragility, result: Result) -> ResultFields:
    singles = [ProtocolVerdict(**asdict(found)) for found in fragility.one_at_a_time(result.selection)]
    combined = [ProtocolVerdict(**asdict(found)) for found in fragility.combinations(result.selection)]
    return {
        "choices_tried": list(dict.fromkeys(column for single in singles for column in single.choice)),
        "changed_by": [single for single in singles if single.verdict not in (None, result.verdict)],
        "protocols": sorted(combined, key=lambda protocol: protocol.value),
    }


@dataclass(frozen=True)
class _Question:
    gap: Quantity
    result: Result
    ids: list[str]


def gap_tests(audit: Audit, estimator: Estimator) -> tuple[GapTest, ...]:
    asked = (
        (each, permutation_test(each.gap, each.result.selection, estimator)) for each in _questions(audit)
    )
    tested = [(question, test) for question, test in asked if test]
    return tuple(
        GapTest(
            ids=tuple(question.ids),
            description=quantity_words(question.gap, audit.engine.plan),
            group=question.result.group,
            p_corrected=corrected,
            beyond_chance=corrected <= 2 * estimator.tail,
            **asdict(test),
        )
        for (question, test), corrected in zip(tested, holm([test.p for _, test in tested]), strict=True)
    )


def _questions(audit: Audit) -> list[_Question]:
    """One for each set of groups, however many claims and rules compare it, by `where` or by `per`."""
    found: dict[Hashable, _Question] = {}
    for derived in audit.rules + audit.claims:
        view = derived.entry.view
        if view is None or view.take not in EXTREMES:
            continue
        gap = view.plain(where=view.where, take="gap", across=view.across)
        for result in (result for result in derived.results if result.value):
            rows = {Filter(column, (label,)) for column, label in result.group.items()}
            key = (
                gap.plain().model_dump_json(),
                gap.across,
                frozenset(rows.union(result.selection.where(gap.where).filters)),
            )
            found.setdefault(key, _Question(gap, result, [])).ids.append(view.id)
    return list(found.values())


def _sample_sizes(audit: Audit, estimator: Estimator, difference: float) -> tuple[SampleSize, ...]:
    """One for each size that the claims and rules about rates need."""
    planned, plan, found = audit.design.total_prompts, audit.engine.plan, dict[tuple[int, ...], list[str]]()
    for view in (d.entry.view for d in audit.rules + audit.claims if d.entry.view and planned):
        with suppress(NoIntervalError):  # the design does not set its error
            if samples := plan.is_resolved(view) and planned_samples(view, plan, estimator.clustering):
                is_claim = not isinstance(view, DecisionRule)
                times = times_as_large(
                    [*samples.values()], difference, estimator.tail, compares_them=is_claim
                )
                found.setdefault(tuple(ceil(each * (planned or 0)) for each in times), []).append(view.id)
    return tuple(
        SampleSize(ids=tuple(ids), difference=difference, planned=planned or 0, at_best=best, at_worst=worst)
        for (best, worst), ids in found.items()
    )


def outlooks(rule: DecisionRule, estimator: Estimator) -> Iterator[Outlook]:
    """What a rule will be able to show, once for each size of sample that its groups have."""
    plan, bounds = estimator.engine.plan, parse_bounds(rule.flag_if)
    if bounds is None:
        return
    described = Outlook(id=rule.id, description=headline_sentence(rule, plan))
    try:
        samples = planned_samples(rule, plan, estimator.clustering)
    except NoIntervalError as error:
        yield described.model_copy(update={"no_interval": str(error)})
        return
    groups: dict[PlannedSample, list[dict[str, str]]] = {}
    for group, sample in samples.items():
        groups.setdefault(sample, []).append(dict(group))
    for sample, alike in groups.items():
        effects = {
            "at_best": 1.0,
            **({"at_worst": sample.outputs / sample.prompts} if sample.prompts else {}),
        }
        found = {
            name: tuple(Stretch(**asdict(part)) for part in stretches(bounds, sample, estimator.tail, effect))
            for name, effect in effects.items()
        }
        sizes = {"groups": tuple(alike), "outputs": sample.outputs, "prompts": sample.prompts}
        yield described.model_copy(update={**sizes, **found, "others_at": OTHER_GROUPS.get(sample.shape)})
