"""Is a new audit comparable with an old one, and is it worse?"""

from collections.abc import Iterator, Mapping, Sequence
from math import isfinite, log2

from fairness_card.analysis.changes import EVERY_METRIC, Skipped, directed, metric_changes
from fairness_card.analysis.comparison import (
    Comparison,
    MetricChange,
    MovedHarm,
    Outcome,
    Side,
    VerdictChange,
)
from fairness_card.analysis.differences import differences, shared_engines
from fairness_card.analysis.opening import audit_for_statistics, checked_level
from fairness_card.card.document import Document
from fairness_card.checks.audit import Audit
from fairness_card.checks.opening import AnyPath, Frames, open_card
from fairness_card.derivation.shortfall import lacking_words
from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import counted, listing, suggest
from fairness_card.stats.clusters import Cluster, Clustering, Columns, chosen_columns
from fairness_card.stats.estimator import Estimator
from fairness_card.tables.request import Access

_ONE_SIDED_ALONE = 4  # a comparison's p allows for two tests, each of two sides


def diff(
    old: AnyPath,
    new: AnyPath,
    *,
    margin: float | Mapping[str, float] | None = None,
    force: bool = False,
    level: float = 0.95,
    cluster: Cluster = None,
    old_tables: Frames | None = None,
    new_tables: Frames | None = None,
    root: AnyPath | None = None,
    fetch: bool = False,
) -> Comparison:
    """Compare two cards or claims files: first their protocols, then each metric that has a worse direction.

    `margin` is how much worse a metric may get, in its own unit: one number, or one for each metric, with
    "*" for the rest. `force` compares what is shared though the protocols differ. A file that is invalid
    raises `CannotRunError`.
    """
    opened = [open_card(old, old_tables, root, fetch), open_card(new, new_tables, root, fetch)]
    columns, level = chosen_columns(cluster, opened[0][0].data), checked_level(level)
    margins = (
        dict(margin) if isinstance(margin, Mapping) else {} if margin is None else {EVERY_METRIC: margin}
    )
    before, after = (_valid(document, access, columns) for document, access in opened)
    return comparison_of(before, after, margins, force, level, columns)


def comparison_of(
    old: Audit,
    new: Audit,
    margins: Mapping[str, float],
    force: bool = False,
    level: float = 0.95,
    cluster: Columns | None = None,
) -> Comparison:
    found = differences(old, new)
    result = Comparison(
        outcome="incomparable", old=_side(old), new=_side(new), level=level, differences=tuple(found)
    )
    if found and not force:
        return result
    before, after = (
        Estimator(engine, Clustering(audit.design, cluster), level)
        for audit, engine in zip((old, new), shared_engines(old, new, found), strict=True)
    )
    _check_margins(margins, [metric.name for metric in directed(before, after)])
    changes, skipped = metric_changes(before, after, margins)
    if not changes and not found:
        cause = "no metric says which way is worse; give each `worse: higher` or `worse: lower`"
        raise CannotRunError(f"there is nothing to compare: {next(_skipped_notes(skipped), cause)}")
    return result.model_copy(
        update={
            "outcome": _outcome(changes, skipped, margins),
            "changes": tuple(changes),
            "moved_harm": tuple(_moved_harm(changes, new, 1 - level)),
            "changed_verdicts": () if found else tuple(_changed_verdicts(old, new)),
            "notes": (*_skipped_notes(skipped), *_blind_spots(changes, 1 - level), *_shortfalls(old, new)),
        }
    )


def _valid(document: Document, access: Access, cluster: Columns | None) -> Audit:
    audit, path = audit_for_statistics(document, access, cluster, pairing=True)[0], document.path
    if errors := [audit.document.place(problem) for problem in audit.problems if problem.is_error]:
        first = errors[0]
        raise CannotRunError(
            f"{path} has {counted(len(errors), 'error')}, and only valid cards are compared\n"
            f"  {first.file}:{first.line}:{first.column}: error[{first.rule}] {first.message}\n"
            f"  hint: {first.hint}"
        )
    if not audit.engine.tables:
        cure = "run it first" if audit.card.planned else "a comparison needs the tables of both"
        raise CannotRunError(f"{path} has no table that can be read; {cure}")
    return audit


def _side(audit: Audit) -> Side:
    system = " ".join(str(part) for key in ("name", "version") if (part := audit.card.known("system", key)))
    date = audit.card.known("evaluation_date")
    return Side(path=str(audit.document.path), system=system or None, evaluation_date=date and str(date))


def _check_margins(margins: Mapping[str, float], metrics: Sequence[str]) -> None:
    for name, margin in margins.items():
        if name != EVERY_METRIC and name not in metrics:
            hint = suggest(name, metrics, "metrics with a worse direction")
            raise CannotRunError(f"there is a margin for {name}, which is not compared; {hint}")
        if not (isfinite(margin) and margin >= 0):
            raise CannotRunError(f"a margin is a number from 0 up, such as 0.02; one is {margin:g}")


def _outcome(changes: Sequence[MetricChange], skipped: Skipped, margins: Mapping[str, float]) -> Outcome:
    if not changes:
        return "incomparable"
    if any(change.status == "worse" and not change.within_margin for change in changes):
        return "regression"
    is_unseen = any(EVERY_METRIC in margins or metric in margins for metric, _ in skipped)
    return "inconclusive" if is_unseen or any(c.within_margin is False for c in changes) else "no-regression"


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
        {(d.entry.name, tuple(o.group.items())): o.verdict for d in audit.rules for o in d.outcomes}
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
    few = {c.metric: None for c in changes if c.unit != "rate" and c.prompts and c.prompts < needed}
    if few:
        yield f"a change in {listing(few)} may go unseen in groups of fewer than {needed + 0.5:.0f} prompts"


def _shortfalls(old: Audit, new: Audit) -> Iterator[str]:
    for audit in (old, new):
        for words in dict.fromkeys(map(lacking_words, audit.evidence.lacking.values())):
            yield f"{audit.document.path} has {words}"
