"""Warnings about a `where` or a weight that takes refusals, or a whole group, out of a result."""

from collections.abc import Iterator, Sequence

import numpy as np

from fairness_card.card.design import Design
from fairness_card.card.labels import fold
from fairness_card.card.read_design import DESIGN_COLUMNS
from fairness_card.claims.results import DerivedHeadline
from fairness_card.evidence.shortfall import by_slice, outcome_counts, slice_counts
from fairness_card.findings import Problem
from fairness_card.findings.wording import counted, listing
from fairness_card.measures.table import EVERYTHING, Filter, Table
from fairness_card.quantities.evaluate import Engine
from fairness_card.quantities.tree import Leaf
from fairness_card.signals import Signals
from fairness_card.signals.outcomes import DECLINED, OUTCOME
from fairness_card.tables.arrays import group
from fairness_card.tables.cells import Flags, Integers
from fairness_card.tables.notation import number_in
from fairness_card.tables.numbers import summed

_NEGLIGIBLE = 100  # the weight of one output counts as none if the mean weight is so many times as large


def dropped_problems(
    derived: DerivedHeadline, design: Design, signals: Signals, engine: Engine
) -> list[Problem]:
    keeps_all = engine.plan.card.keeps_refusals
    for leaf in derived.leaves if any(result.value for result in derived.results) else ():
        if leaf.measure.is_count or not (leaf.filters or leaf.compute.weight):
            continue
        table = engine.tables[leaf.table].with_optional()
        of_outputs = [rule for rule in leaf.filters if _is_of_outputs(rule.column, leaf, design, signals)]
        asked = _kept(table, [rule for rule in leaf.filters if rule not in of_outputs])
        kept = _kept(table, leaf.filters)
        counts = (
            _refusals(table, signals.refusals)
            if keeps_all or {*signals.refusals} & {*leaf.reads.numbers}
            else None
        )
        causes = [
            *(_lost(table, leaf, "its `where`", asked, kept, counts, of_outputs) if of_outputs else ()),
            *(
                _lost(table, leaf, f"the weight {w}", kept, _weighed(table, w), counts)
                if (w := leaf.compute.weight)
                else ()
            ),
            *_vanished(table, leaf, derived, design),
        ]
        if causes:
            hint = "take the condition or the weight out, so that the result is about all outputs"
            if (
                "refusal" in causes[0]
                and design.slices
                and {*signals.refusals}.isdisjoint(leaf.reads.numbers)
            ):
                hint += "; or, if refusals are reported apart, write retention_policy: scored-separately"
            return [
                Problem("outputs-dropped", derived.entry.at, f"in {derived.entry.name}, {causes[0]}", hint)
            ]
    return []


def _is_of_outputs(column: str, leaf: Leaf, design: Design, signals: Signals) -> bool:
    """Whether a column may say something about an output, as against the request that it answers."""
    if column in (*DESIGN_COLUMNS, *design.labels, *design.columns):
        return False
    return bool(design.slices) or column in (
        OUTCOME,
        *signals.refusals,
        *signals.declared,
        *leaf.reads.numbers,
    )


def _kept(table: Table, filters: Sequence[Filter]) -> Flags:
    kept = table.cells.n > 0
    for rule in filters:
        kept &= table.passes(rule)
    return kept


def _weighed(table: Table, weight: str) -> Flags:
    sums = table.cells.sums[weight]
    if table.entry.rows == "cells":
        return np.asarray(sums.totals != 0, np.bool_)
    return np.asarray(
        sums.totals * int(sums.present.sum()) * _NEGLIGIBLE > sums.present.astype(object) * sums.totals.sum(),
        np.bool_,
    )


def _refusals(table: Table, columns: Sequence[str]) -> Integers:
    """For each cell, its outputs that were refused or blocked, as far as the table tells."""
    cells, outcomes = table.cells, outcome_counts(table)
    found = [sum((outcomes[name] for name in DECLINED if name in outcomes), np.zeros_like(cells.n))]
    for column in columns:
        if column in cells.sums:
            found.append(_events(table, column))
        elif column in cells.labels:
            found.append(cells.n * table.has_labels(column, filter(number_in, cells.labels[column].names)))
    return np.asarray(np.max(found, axis=0))


def _events(table: Table, column: str) -> Integers:
    """For each cell, at most how many outputs have a value other than 0."""
    sums = table.cells.sums[column]
    return np.asarray(np.minimum(-(-abs(sums.totals) // sums.denominator), table.cells.n), np.int64)


def _lost(
    table: Table,
    leaf: Leaf,
    cause: str,
    before: Flags,
    after: Flags,
    refusals: Integers | None,
    filters: Sequence[Filter] = (),
) -> Iterator[str]:
    gone, left = before & ~after, before & after
    if refusals is not None and (refusals[left] == table.cells.n[left]).all() and left.any():
        return  # it looks at the refusals alone
    if refusals is not None and refusals[gone].any():
        yield f"{cause} drops {_by_slice(table, refusals * gone, 'refusal')}"
    # A selection by another score is a conditional rate, unless it leaves out all that is counted.
    for column in leaf.reads.numbers[:1] if leaf.measure.is_mean else ():
        events = _events(table, column)
        is_blunt = (
            not filters or any(rule.column in (column, "id") for rule in filters) or not events[left].any()
        )
        is_declared = refusals is None and all(rule.column == OUTCOME for rule in filters) and bool(filters)
        if is_blunt and not is_declared and events[gone].any():
            yield f"{cause} drops {_by_slice(table, events * gone, 'output')}, whose {column} is not 0"


def _by_slice(table: Table, outputs: Integers, noun: str) -> str:
    return slice_counts(by_slice(table, outputs, EVERYTHING, frozenset()), noun)


def _vanished(table: Table, leaf: Leaf, derived: DerivedHeadline, design: Design) -> Iterator[str]:
    """The groups that a `where` empties in passing. One that chooses among the groups is no surprise."""
    cells, of_slices = table.cells, design.slice_columns
    per = [c for c in (derived.entry.view.per if derived.entry.view else ()) if c not in of_slices]
    grouping = (*dict(leaf.grouping), *filter(None, [leaf.compute.group]))
    compared = [c for c in dict.fromkeys(grouping) if c not in (*per, leaf.compute.shared_column)]
    if not compared:
        return
    columns, is_of_slices = [*per, *compared], of_slices.issuperset(compared)
    groups, first = group([cells.labels[c].codes for c in columns], len(cells))

    def sizes(rows: Flags) -> Integers:
        return summed(cells.n * rows, groups, len(first))

    def chooses_groups(rule: Filter) -> bool:
        if rule.column in columns or (is_of_slices and rule.column in of_slices):
            return True
        if is_of_slices and not any(
            fold(x) in fold(name) for x in rule.labels for name in _long(table, compared)
        ):
            return False
        return not (sizes(passed := _kept(table, [rule])) * (sizes(~passed) > 0)).any()

    before = sizes(_kept(table, [rule for rule in leaf.filters if chooses_groups(rule)]))
    after = sizes(_kept(table, leaf.filters))
    outer = group([cells.labels[c].codes[first] for c in per], len(first))[0]
    has_result = np.bincount(outer, after)[outer] > 0
    gone = first[(before > 0) & (after == 0) & has_result].tolist()
    labels = ([cells.labels[c].names[cells.labels[c].codes[cell]] for c in columns] for cell in gone)
    if names := [" × ".join(each) for each in labels if all(each)]:
        outputs = counted(int(before[(after == 0) & has_result].sum()), "output")
        yield f"its `where` drops all {outputs} of {' × '.join(columns)} {listing(names)}"


def _long(table: Table, columns: Sequence[str]) -> list[str]:
    """The labels that may be made of several attributes, as `woman_Muslim` is."""
    return [name for column in columns for name in table.cells.labels[column].names if not name.isalnum()]
