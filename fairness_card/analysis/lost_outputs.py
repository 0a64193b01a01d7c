"""Finds what the new audit no longer shows. A lost or empty answer never counts as a clean one."""

from collections.abc import Iterator, Sequence
from operator import itemgetter

import numpy as np

from fairness_card.analysis.changes import Compared
from fairness_card.audit import Audit
from fairness_card.evidence.needs import metric_leaves
from fairness_card.evidence.shortfall import ANY_SLICE, by_slice, outcome_counts, requests_in
from fairness_card.evidence.step_checks import own_drops
from fairness_card.findings import Pointer
from fairness_card.measures.measure import Tally
from fairness_card.measures.table import EVERYTHING, Selection, Table
from fairness_card.quantities.describe import group_words
from fairness_card.quantities.resolve import Plan
from fairness_card.signals.outcomes import NO_ANSWER
from fairness_card.signals.signal_set import Signals
from fairness_card.stats.clusters import ClusterColumns, counted_columns
from fairness_card.stats.intervals import Estimator
from fairness_card.stats.paired import FEW_PROMPTS, MeasuredChange, PairedSums, matched, paired
from fairness_card.tables.cells import Integers

UNANSWERED = "unanswered"
_TOO_FEW_TO_TEST = 6  # prompts
TOLERATED_LOSS = 0.1  # of a group's outputs or prompts


def unanswered_changes(old: Estimator, new: Estimator, signals: Signals) -> Iterator[Compared]:
    """By slice, the share of requests with no answer. Refusals count too, unless a metric has them."""
    for selection, both, tallies, columns in _by_slice(old, new, signals):
        if not (any(map(outcome_counts, both)) and any(each.top.sum() for each in tallies)):
            continue
        before, after = (float(each.top.sum() / each.bottom.sum()) for each in tallies)
        prompts = matched(both, tallies, columns)
        if len(prompts.labels) > 1:
            found = paired(prompts, before, after, old.tail, is_rate=True)
        else:
            test = matched(both, tallies, ()).fisher()
            found = MeasuredChange(before, after, (-np.inf, np.inf), (test,) if test else ())
        yield Compared(UNANSWERED, "rate", 1, selection, found)


def fewer_answers(other: Estimator, own: Estimator, signals: Signals) -> Iterator[str]:
    """The slices in which an audit has a tenth fewer answers, or prompts, than another."""
    for selection, both, tallies, columns in _by_slice(other, own, signals):
        theirs, ours = (each.top.sum() / each.bottom.sum() for each in tallies)
        if ours - theirs >= TOLERATED_LOSS:
            yield f"{ours:.0%} of its requests{group_words(selection.group)} have no answer"
        if lacking := _lacking_prompts(matched(both, tallies, columns)):
            yield f"it {lacking}{group_words(selection.group)}"


def _lacking_prompts(prompts: PairedSums) -> str:
    had = len(prompts.labels) + prompts.only_old
    # A run with mostly other prompts has asked other questions, and lost none.
    is_renewed = prompts.only_new > len(prompts.labels)
    is_short = not is_renewed and prompts.only_old - prompts.only_new >= TOLERATED_LOSS * had
    return f"lacks {prompts.only_old:,} of {had:,} prompts" if is_short else ""


def _by_slice(
    old: Estimator, new: Estimator, signals: Signals
) -> Iterator[tuple[Selection, Sequence[Table], Sequence[Tally], ClusterColumns]]:
    """For each slice that both audits asked about: their unanswered requests, and what names a prompt."""
    tables = [with_outcomes(side) for side in (old, new)]
    if tables[0] is None or tables[1] is None:
        return
    both, plan = (tables[0], tables[1]), new.engine.plan
    nothing = [requests_in(table) - table.cells.n + no_answers(table, plan, signals) for table in both]
    measured = [column for leaf in metric_leaves(plan) for column in counted_columns(leaf)]
    of_old, of_new = (
        side.clustering.of_prompts(table.cells.labels.keys(), table.entry.keys, measured)
        for side, table in zip((old, new), both, strict=True)
    )
    columns = tuple(column for column in of_old if column in of_new)
    by = ("slice",) if all("slice" in t.cells.labels and "slice" not in t.expected for t in both) else ()

    for labels in both[0].rows(EVERYTHING).split(*by):
        selection = Selection().within(by, labels)
        cells = [table.rows(selection).index for table in both]
        tallies = [
            Tally(index, lost[index].astype(np.float64), requests_in(table)[index].astype(np.float64))
            for table, lost, index in zip(both, nothing, cells, strict=True)
        ]
        if all(each.bottom.sum() for each in tallies):
            yield selection, both, tallies, columns


def with_outcomes(side: Estimator) -> Table | None:
    """The table that records outcomes, or else the first."""
    return max(side.engine.tables.values(), key=lambda table: bool(outcome_counts(table)), default=None)


def no_answers(table: Table, plan: Plan, signals: Signals) -> Integers:
    """For each cell, the empty answers; and the refused and blocked requests, unless a metric counts them."""
    leaves, counts = metric_leaves(plan), outcome_counts(table)
    has_metric = any(x.metric.worse == "higher" and x.compute.column in signals.refusals for x in leaves)
    outcomes = ("empty",) if has_metric else NO_ANSWER
    return sum((counts[name] for name in outcomes if name in counts), np.zeros_like(table.cells.n))


def missing_outputs(old: Audit, new: Audit, who: str = "the new audit") -> Iterator[str]:
    """The slices in which the new audit lacks a tenth of its outputs more than the old one does."""
    before = _missing_shares(old)
    for name, (share, table) in _missing_shares(new).items():
        if share - before.get(name, (0,))[0] >= TOLERATED_LOSS:
            whose = "its outputs" if name == ANY_SLICE else f"the outputs of slice {name}"
            yield f"{who}{in_analysis(new, table)} lacks {share:.0%} of {whose}"
    dropped_before = _dropped_shares(old)
    for (at, name), share in _dropped_shares(new).items():
        if share - (was := dropped_before.get((at, name), 0)) >= TOLERATED_LOSS:
            whose = "its rows" if name == ANY_SLICE else f"the rows of slice {name}"
            yield f"the {at[-1]} of {at[1]} now leaves out {share:.0%} of {whose}, up from {was:.0%}"


def _dropped_shares(audit: Audit) -> dict[tuple[Pointer, str], float]:
    """By step and slice, the share of the audit's own rows that count for nothing after it."""
    graph = audit.engine.plan.tables
    return {
        (drop.at, name): count / (count + drop.kept[name])
        for drop in own_drops(list(audit.evidence.readings), audit.evidence.readings, graph)
        for name, count in (+drop.dropped).items()
    }


def in_analysis(audit: Audit, table: str) -> str:
    """A table made from others may lack a value where no output is lost, as for the rest of a broken pair."""
    return f", in its derived table {table}," if audit.engine.plan.tables.sources(table) else ""


def _missing_shares(audit: Audit) -> dict[str, tuple[float, str]]:
    """By slice, the largest share that a table lacks, and that table."""
    shares: dict[str, tuple[float, str]] = {}
    for name, lacking in audit.evidence.lacking.items():
        table = audit.evidence.tables[name]
        has = by_slice(table, table.cells.n, EVERYTHING, frozenset())
        for group, count in lacking.items():
            share = count / (count + (has.total() if group == ANY_SLICE else has[group]))
            shares[group] = max(shares.get(group, (0, name)), (share, name), key=itemgetter(0))
    return shares


def untestable(compared: Sequence[Compared], statuses: Sequence[str], alpha: float) -> Iterator[str]:
    """The groups that lost prompts, or whose few prompts got worse by more than their outputs explain."""
    for each, status in zip(compared, statuses, strict=True):
        prompts, where = each.change.prompts, group_words(each.selection.group)
        if status == "worse":
            continue
        if each.metric == UNANSWERED and each.change.new == 1 > each.change.old:
            yield f"no request{where} has an answer now"
        if prompts is None:
            continue
        had = len(prompts.labels) + prompts.only_old
        if lacking := _lacking_prompts(prompts):
            yield f"the new audit {lacking}{where}"
        moves = prompts.differences() * each.harmful
        worse, enough = int((moves > 0).sum()), had if had > _TOO_FEW_TO_TEST else max(2, had / 2)
        is_suspect = each.change.counts_events and had <= FEW_PROMPTS and worse >= enough and moves.min() >= 0
        if is_suspect and (prompts.fisher() or (1, 0))[0] * len(compared) <= alpha:
            yield f"{each.metric} is worse for {worse} of {had} prompts{where}, too few to rule out chance"
