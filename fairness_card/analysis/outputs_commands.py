"""Writes the `outputs` commands that lead from a failed gate to the outputs that caused it."""

import shlex
from collections.abc import Iterable, Iterator

from fairness_card.analysis.changes import Compared
from fairness_card.analysis.lost_outputs import UNANSWERED
from fairness_card.analysis.report_models import MetricChange
from fairness_card.audit import Audit
from fairness_card.card.views import Quantity
from fairness_card.evidence.needs import finer_tables, rested_on


def outputs_commands(
    old: Audit, new: Audit, changes: Iterable[tuple[Compared, MetricChange]]
) -> Iterator[str]:
    """One for each regression whose outputs the new audit has, the clearest first."""
    failed = [(each, row) for each, row in changes if row.status == "worse" and not row.within_margin]
    for each, _ in sorted(failed, key=lambda pair: (pair[1].p, -abs(pair[1].change))):
        if not _has_outputs(new, each):
            continue
        is_its_rule = any(entry.name == each.rule for entry in new.card.rules)
        named = ("--rule", each.rule) if is_its_rule else ("--metric", each.metric)
        conditions = [
            *(f"{f.column}{'!' * f.negated}={label}" for f in each.selection.filters for label in f.labels),
            *(f"{column}={label}" for column, label in each.selection.group),
        ]
        words = [_path(new), *named, *(word for text in conditions for word in ("--where", text))]
        words += ["--against", _path(old)] if _has_outputs(old, each) else []
        words += ["--root", str(new.access.root)] if new.access.root else []
        yield shlex.join(["fairness-card", "outputs", *words, *(["--fetch"] if new.access.fetch else [])])


def _has_outputs(audit: Audit, change: Compared) -> bool:
    """Whether the card is a file, and the change rests on a table of samples in files."""
    plan, card = audit.engine.plan, audit.card
    if change.metric in plan.metrics:
        names = rested_on(plan.leaves(Quantity(metric=change.metric)), plan)
    else:
        names = list(card.tables) if change.metric == UNANSWERED or change.rule else []
    every = (audit.engine.tables.get(each) for name in names for each in (name, *finer_tables(card, name)))
    is_filed = audit.document.path.is_file() and not audit.access.frames
    return is_filed and any(
        table and table.entry.rows == "samples" and not table.entry.sources for table in every
    )


def _path(audit: Audit) -> str:
    path = str(audit.document.path)
    return f"./{path}" if path.startswith("-") else path
