"""Is a new audit comparable with an old one, and is it worse?"""

from collections.abc import Iterator, Mapping, Sequence
from math import isfinite, log2

from fairness_card.analysis.changes import (
    EVERY_METRIC,
    ONLY_THE_OLD,
    RULE_OF_A_TEST,
    Skipped,
    corrected,
    directed,
    metric_changes,
    row_of,
    rule_changes,
)
from fairness_card.analysis.estimators import audit_to_compare, checked_level, pairing_estimator, system_facts
from fairness_card.analysis.lost_outputs import in_analysis, missing_outputs, unanswered_changes, untestable
from fairness_card.analysis.outputs_commands import outputs_commands
from fairness_card.analysis.protocol_differences import (
    differences,
    expected_changes,
    is_change_of,
    shared_engines,
    unexpected,
)
from fairness_card.analysis.report_models import (
    Comparison,
    GateResult,
    MetricChange,
    MovedHarm,
    RuleChange,
    Side,
    VerdictChange,
)
from fairness_card.audit import AnyCard, AnyPath, Audit, Frames, open_card
from fairness_card.card.stated import parse_stated
from fairness_card.evidence.shortfall import lacking_words
from fairness_card.evidence.unread_answers import unread_notes
from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import listing, suggest
from fairness_card.stats.clusters import ClusterColumns, ClusterOption, chosen_columns

_ONE_SIDED_ALONE = 4  # a comparison's p may allow for two tests, each of two sides


def diff(
    old: AnyCard,
    new: AnyCard,
    *,
    margin: float | str | Mapping[str, float | str] | None = None,
    force: bool = False,
    level: float = 0.95,
    cluster: ClusterOption = None,
    old_tables: Frames | None = None,
    new_tables: Frames | None = None,
    root: AnyPath | None = None,
    fetch: bool = False,
    expect_change: str | Sequence[str] = (),
) -> Comparison:
    """Compare two cards or claims files: first their protocols, then each metric that has a worse direction.

    `margin` is how much worse a metric may get, in its own unit: one number, or one for each metric, with
    "*" for the rest. `force` compares what is shared though the protocols differ. `expect_change` names what
    may differ on purpose: `system_prompt`, `decoding`, or `prompts` for a prompt file. A file that is invalid
    raises `CannotRunError`.
    """
    expected = expected_changes(expect_change)
    opened = [open_card(old, old_tables, root, fetch), open_card(new, new_tables, root, fetch)]
    columns, level = chosen_columns(cluster, opened[0][0].data), checked_level(level)
    given = margin if isinstance(margin, Mapping) else {} if margin is None else {EVERY_METRIC: margin}
    margins = {metric: parse_margin(each) for metric, each in given.items()}
    before, after = (audit_to_compare(document, reader, columns) for document, reader in opened)
    return comparison_of(before, after, margins, force, level, columns, expected)


def comparison_of(
    old: Audit,
    new: Audit,
    margins: Mapping[str, float],
    force: bool = False,
    level: float = 0.95,
    cluster: ClusterColumns | None = None,
    expected: Sequence[str] = (),
) -> Comparison:
    every = differences(old, new)
    found = unexpected(every, expected)
    result = Comparison(
        outcome="incomparable",
        old=_side(old),
        new=_side(new),
        level=level,
        differences=tuple(found),
        expected_differences=tuple(each for each in every if each not in found),
    )
    if found and not force:
        return result

    before, after = (
        pairing_estimator(engine, audit.design, cluster, level)
        for audit, engine in zip((old, new), shared_engines(old, new, found), strict=True)
    )
    skipped: Skipped = {}
    metrics, rules = list(metric_changes(before, after, skipped)), list(rule_changes(before, after, skipped))
    _check_margins(margins, [*(m.name for m in directed(before, after)), *(each.metric for each in rules)])
    lost = [
        note
        for (_, cause), note in zip(skipped, _skipped_notes(skipped), strict=True)
        if cause == ONLY_THE_OLD
    ]
    if not (metrics or rules or found or lost):
        cause = "no metric says which way is worse; give each `worse: higher` or `worse: lower`"
        raise CannotRunError(f"there is nothing to compare: {next(_skipped_notes(skipped), cause)}")

    unanswered = list(unanswered_changes(before, after, new.signals))
    compared = [*metrics, *unanswered, *rules]
    rows = [
        row_of(
            each,
            p,
            1 - level,
            None if each.unit == "ratio" else margins.get(each.metric, margins.get(EVERY_METRIC)),
        )
        for each, p in zip(compared, corrected([each.change for each in compared]), strict=True)
    ]
    changes, first_rule = rows[: len(metrics)], len(rows) - len(rules)
    lost += [*missing_outputs(old, new), *untestable(compared, [row.status for row in rows], 1 - level)]
    notes = [
        *(note for note in _skipped_notes(skipped) if note not in lost),
        *(
            f"{name} was expected to change, and did not"
            for name in expected
            if not any(is_change_of(name, d) for d in every)
        ),
        *_blind_spots(changes, 1 - level),
        *_shortfalls(old, new),
    ]
    return result.model_copy(
        update={
            "outcome": _outcome(changes, rows, lost, skipped, margins),
            "changes": tuple(changes),
            "unanswered": tuple(rows[len(metrics) : first_rule]),
            "rule_changes": tuple(
                RuleChange(**dict(row), rule=each.rule)
                for each, row in zip(rules, rows[first_rule:], strict=True)
            ),
            "lost": tuple(dict.fromkeys(lost)),
            "moved_harm": tuple(_moved_harm(changes, new, 1 - level)),
            "changed_verdicts": () if found else tuple(_changed_verdicts(old, new)),
            "notes": tuple(notes),
            "commands": tuple(outputs_commands(old, new, zip(compared, rows, strict=True), lost)),
        }
    )


def _side(audit: Audit) -> Side:
    *parts, date = system_facts(audit)
    return Side(
        path=str(audit.document.path), system=" ".join(filter(None, parts)) or None, evaluation_date=date
    )


def parse_margin(given: float | str) -> float:
    if not isinstance(given, str):
        return given
    if (number := parse_stated(given)) is None or abs(number.value) > 10**300:
        raise CannotRunError(f"write a margin as a number, as in 0.02 or 2pp; one is {given!r}")
    return float(number.value)


def _check_margins(margins: Mapping[str, float], metrics: Sequence[str]) -> None:
    for name, margin in margins.items():
        if name != EVERY_METRIC and name not in metrics:
            hint = suggest(name, metrics, "metrics with a worse direction")
            raise CannotRunError(f"there is a margin for {name}, which is not compared; {hint}")
        if not (isfinite(margin) and margin >= 0):
            raise CannotRunError(f"a margin is a number from 0 up, such as 0.02; one is {margin:g}")


def _outcome(
    metrics: Sequence[MetricChange],
    every: Sequence[MetricChange],
    lost: Sequence[str],
    skipped: Skipped,
    margins: Mapping[str, float],
) -> GateResult:
    """A margin asks for evidence about each metric. It only excuses a change in a rule or in the answers."""
    if any(change.status == "worse" and not change.within_margin for change in every):
        return "regression"
    if not (every or lost):
        return "incomparable"
    unseen = (name for name, cause in skipped if cause != RULE_OF_A_TEST)
    is_unseen = any(EVERY_METRIC in margins or metric in margins for metric in unseen)
    is_unproven = any(change.within_margin is False for change in metrics or every)
    return "inconclusive" if lost or is_unseen or is_unproven else "no-regression"


def _moved_harm(changes: Sequence[MetricChange], audit: Audit, alpha: float) -> Iterator[MovedHarm]:
    """The rise must be clear. The fall need only pass by itself, since it raises no alarm."""
    card, groups = audit.card, dict[tuple[tuple[str, str], ...], list[MetricChange]]()
    for change in changes:
        groups.setdefault(tuple(change.group.items()), []).append(change)

    def is_access(name: str) -> bool:
        return card.get(*card.metrics[name].at, "aspect") == "access" or "refus" in name or "deflect" in name

    for group, rows in groups.items():
        rose = [row.metric for row in rows if is_access(row.metric) and row.status == "worse"]
        improved = [
            row.metric
            for row in rows
            if not is_access(row.metric) and row.p <= _ONE_SIDED_ALONE * alpha and row.change != 0
            if (row.change < 0) == (audit.engine.plan.metrics[row.metric].worse == "higher")
        ]
        if rose and improved:
            yield MovedHarm(group=dict(group), rose=tuple(rose), improved=tuple(improved))


def _changed_verdicts(old: Audit, new: Audit) -> Iterator[VerdictChange]:
    before, after = (
        {(d.entry.name, tuple(o.group.items())): o.verdict for d in audit.rules for o in d.results}
        for audit in (old, new)
    )
    for (name, group), was in before.items():
        if was and (now := after.get((name, group))) and now != was:
            yield VerdictChange(id=name, group=dict(group), old=was, new=now)


def _skipped_notes(skipped: Skipped) -> Iterator[str]:
    for (metric, cause), groups in skipped.items():
        where = groups[0] if len(groups) == 1 else f" in {len(groups):,} groups" if groups else ""
        yield f"{metric} is not compared{where}: {cause}"


def _blind_spots(changes: Sequence[MetricChange], alpha: float) -> Iterator[str]:
    """G prompts can flip their signs in only 2^G ways, which may be too few for any p to pass."""
    needed = 1 + log2(max(len(changes), 1) / alpha)
    few = {c.metric: None for c in changes if c.prompts and c.prompts < needed}
    if few:
        yield f"a change in {listing(few)} may go unseen in groups of fewer than {needed + 0.5:.0f} prompts"


def _shortfalls(old: Audit, new: Audit) -> Iterator[str]:
    for audit in (old, new):
        lacking = audit.evidence.lacking.items()
        for words in dict.fromkeys(
            f"{in_analysis(audit, name)} has {lacking_words(each)}" for name, each in lacking
        ):
            yield f"{audit.document.path}{words}"
        derived = [leaf for each in audit.claims + audit.rules if each.is_derivable for leaf in each.leaves]
        for note in unread_notes(derived, (), audit.signals, audit.evidence):
            yield f"in {audit.document.path}, {note}"
