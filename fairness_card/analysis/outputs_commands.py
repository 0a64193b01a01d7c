"""Writes the `outputs` commands that lead from a failed gate to the outputs that caused it."""

import shlex
from collections.abc import Iterable, Iterator, Sequence

from fairness_card.analysis.changes import Compared
from fairness_card.analysis.lost_outputs import UNANSWERED
from fairness_card.analysis.report_models import MetricChange
from fairness_card.audit import Audit
from fairness_card.card.views import Quantity, TableEntry
from fairness_card.evidence.needs import finer_tables, rested_on


def outputs_commands(
    old: Audit, new: Audit, changes: Iterable[tuple[Compared, MetricChange]], lost: Sequence[str]
) -> Iterator[str]:
    """One for each regression whose outputs the new audit has, the clearest first; then for losses."""
    failed = [(each, row) for each, row in changes if row.status == "worse" and not row.within_margin]
    for each, _ in sorted(failed, key=lambda pair: (pair[1].p, -abs(pair[1].change))):
        is_its_rule = any(entry.name == each.rule for entry in new.card.rules)
        words = ["--rule", each.rule] if is_its_rule else ["--metric", each.metric]
        for rule in each.selection.filters:
            words += (
                word for x in rule.labels for word in ("--where", f"{rule.column}{'!' * rule.negated}={x}")
            )
        words += (word for column, x in each.selection.group for word in ("--where", f"{column}={x}"))
        words += ["--pairs"] if each.rule or _compares_groups(new, each.metric) else []
        if is_its_rule or each.metric in (*new.card.metrics, UNANSWERED):
            yield from _command(old, new, each.metric, words)
    for metric in _lacking(new, lost) if lost else ():
        yield from _command(old, new, metric, ["--metric", metric])


def _compares_groups(audit: Audit, metric: str) -> bool:
    leaves = audit.engine.plan.leaves(Quantity(metric=metric)) if metric in audit.engine.plan.metrics else []
    return any(leaf.grouping or leaf.measure.compares or leaf.paired_by for leaf in leaves)


def _lacking(audit: Audit, lost: Sequence[str]) -> list[str]:
    """The metrics that lack values or that a loss names; and first, if answers are lacking, `UNANSWERED`."""
    plan, shortfalls = audit.engine.plan, audit.evidence.shortfalls
    names, is_short = [], any(each.lacking(()) for each in shortfalls.values())
    for name in plan.metrics:
        leaves = [leaf for leaf in plan.leaves(Quantity(metric=name)) if leaf.table in shortfalls]
        # Where requests went unanswered, what an analysis lacks follows from that.
        leaves = [leaf for leaf in leaves if not (is_short and plan.tables.sources(leaf.table))]
        has_blanks = any(len(shortfalls[x.table].empty_outputs(c)) for x in leaves for c in x.columns)
        if has_blanks or any(words.startswith(f"{name} is ") for words in lost):
            names.append(name)
    return [UNANSWERED, *names] if is_short or not names else names


def _command(old: Audit, new: Audit, metric: str, options: Sequence[str]) -> Iterator[str]:
    words = ["fairness-card", "outputs", _path(new), *options]
    words += ["--against", _path(old)] if _has_outputs(old, metric) else []
    words += ["--root", str(new.access.root)] if new.access.root else []
    if _has_outputs(new, metric):
        yield shlex.join([*words, *(["--fetch"] if new.access.fetch else [])])


def _has_outputs(audit: Audit, metric: str) -> bool:
    """Whether the card is a file, and a metric rests on a file of samples. Any other name rests on all."""
    plan, card = audit.engine.plan, audit.card
    names = rested_on(plan.leaves(Quantity(metric=metric)), plan) if metric in plan.metrics else card.tables
    every = (audit.engine.tables.get(each) for name in names for each in (name, *finer_tables(card, name)))
    is_filed = audit.document.path.is_file() and not audit.access.frames
    return is_filed and any(table and _is_single(table.entry) for table in every)


def _is_single(entry: TableEntry) -> bool:
    return entry.rows == "samples" and not (entry.sources or entry.is_summed)


def _path(audit: Audit) -> str:
    path = str(audit.document.path)
    return f"./{path}" if path.startswith("-") else path
