"""Finds the outputs behind a quantity, and puts those that count first."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from fairness_card.analysis.breakdown import SIGNS
from fairness_card.analysis.lost_outputs import UNANSWERED
from fairness_card.audit import Audit
from fairness_card.browsing.by_output import Samples
from fairness_card.browsing.harm import harmful
from fairness_card.browsing.records import Output
from fairness_card.card.labels import fold
from fairness_card.card.views import Quantity
from fairness_card.claims.references import is_unreadable, unmet
from fairness_card.evidence.needs import finer_tables, is_withheld, metric_leaves
from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import clip, listing, suggest
from fairness_card.measures.table import EVERYTHING, Filter, Selection, Table
from fairness_card.measures.takes import EXTREMES, attaining
from fairness_card.measures.value import UndefinedError
from fairness_card.quantities.tree import Leaf
from fairness_card.stats.clusters import finest
from fairness_card.tables.arrays import group
from fairness_card.tables.cells import Flags, Floats, Integers


class NoOutputsError(CannotRunError):
    """The card's tables do not hold the single outputs behind a number."""


@dataclass(frozen=True)
class Ranking:
    """Some outputs in order. Each array but `rows` has an entry for every row of the samples."""

    samples: Samples
    rows: Integers
    values: Floats  # what each adds to the number; NaN where it has no value
    own: Floats  # the same, but its own score where the number is of several outputs together
    counts: Flags | None  # None where the number counts no events
    worse: int  # the sign of a change for the worse, or 0
    columns: tuple[str, ...]  # of the samples, those that the number reads
    tables: tuple[Table, ...]  # the samples, and the tables that the number reads
    harmful: Flags
    notes: tuple[str, ...] = ()
    counts_absent: bool = False  # whether a request that has no row would count

    def records(self, rows: Integers) -> list[Output]:
        samples = self.samples
        counts = np.zeros(len(samples), np.bool_) if self.counts is None else self.counts
        marked = samples.audit.signals.with_parts(self.columns)
        return samples.records(rows, self.values, counts, self.harmful, marked)


class OutputFinder:
    """Answers for an audit that was read by `audit_by_output`."""

    def __init__(self, audit: Audit) -> None:
        self.audit, self._engine = audit, finest(audit.engine)
        self._samples = cache(lambda name: Samples(audit, audit.engine.tables[name]))
        self._links = cache(self._link)
        self._harmful = cache(partial(harmful, if_unsure=True))

    def of_quantity(
        self, quantity: Quantity, selection: Selection = EVERYTHING, first: Sequence[Selection] = ()
    ) -> Ranking:
        """Among outputs that count alike, those of the groups `first`, and of the worst group, lead."""
        plan = self._engine.plan
        if not plan.is_resolved(quantity):
            raise NoOutputsError(f"the card has an error in the definition of {clip(quantity.name)}")
        # Beside a test, the other terms of a formula only say when the test is to be believed.
        lead, *others = sorted(plan.leaves(quantity), key=lambda leaf: not leaf.measure.reports)
        samples = self._samples_of(lead)
        inside, values, own = self._of_leaf(lead, selection, samples)
        apart = [leaf for leaf in others if not self._is_of(leaf, samples)]
        for leaf in (leaf for leaf in others if leaf not in apart):
            more, theirs, _ = self._of_leaf(leaf, selection, samples)
            inside, values = inside | more, np.where(inside, values, theirs)
        worse, columns = SIGNS.get(lead.metric.worse or "", 0), samples.read_by(lead)
        counts = _counts(values, worse) if self._counts_events(lead, samples, values[inside]) else None
        table = self._engine.tables[lead.table]
        if table is samples.table or np.isnan(own).all():
            own = values
        elif counts is not None:  # of the outputs in a row that counts, those with the event; or else all
            links, has_event = self._links(table.name, samples)[1], _counts(own, worse)
            counts &= has_event | ~np.isin(links, links[has_event])
        leading, worst = (
            self._within(lead, each, samples)
            for each in (first, list(self._worst(quantity, first or [selection], worse)))
        )
        keys = [-own * (worse or 1), -values * (worse or 1), ~worst, ~leading]
        ordered = np.lexsort(keys if counts is None else [*keys, ~counts])
        tables = (samples.table, *(self._engine.tables[x.table] for x in (lead, *others) if x not in apart))
        notes = (*self._notes(lead, samples), *_elsewhere(apart))
        rows, hidden = ordered[inside[ordered]], self._harmful(samples)
        return Ranking(samples, rows, values, own, counts, worse, columns, tables, hidden, notes)

    def of_card(self, metric: str | None = None) -> Ranking:
        """All outputs, by the number of harmful rates that each counts in; or by being `UNANSWERED`."""
        leaves = metric_leaves(self._engine.plan)
        samples = self._best_of([*(leaf.table for leaf in leaves), *self.audit.card.tables], "the card")
        faults, columns = samples.unanswered.astype(int), tuple[str, ...]()
        if metric != UNANSWERED:
            rates = [x for x in leaves if x.is_proportion and x.metric.worse == "higher" and not x.grouping]
            for leaf in (x for x in rates if self._engine.tables.get(x.table) is samples.table):
                faults += self._is_of(leaf, samples) and self._of_leaf(leaf, EVERYTHING, samples)[1] > 0
            faults, columns = faults + harmful(samples, if_unsure=False), tuple(samples.score_columns)
        values = (faults > 0).astype(float)
        return Ranking(
            samples,
            rows=np.argsort(-faults, kind="stable"),
            values=values,
            own=values,
            counts=faults > 0,
            worse=1,
            columns=columns,
            tables=(samples.table,),
            harmful=self._harmful(samples),
            counts_absent=metric == UNANSWERED,
        )

    def narrowed(self, ranking: Ranking, filters: Sequence[Filter], *, strict: bool = True) -> Ranking:
        """The outputs that pass a `where`. If `strict`, a label that no output has is an error."""
        samples, kept = ranking.samples, np.ones(len(ranking.samples), np.bool_)
        for rule in filters:
            # A step may have made the column, and then the samples do not have it.
            table = next((t for t in ranking.tables if rule.column in t.cells.labels), samples.table)
            if rule.column not in table.cells.labels:
                hint = suggest(rule.column, dict.fromkeys([*table.cells.labels, *table.columns]), "columns")
                raise CannotRunError(f"{table.file} has no column {clip(rule.column)}; {hint}")
            for label in (x for x in rule.labels if strict and table.find_label(rule.column, x) is None):
                hint = suggest(label, filter(None, table.cells.labels[rule.column].names), "labels")
                raise CannotRunError(f"no output has the {rule.column} {clip(label)}; {hint}")
            kept &= self._reached(table, samples, np.flatnonzero(table.passes(rule)))
        return replace(ranking, rows=ranking.rows[kept[ranking.rows]])

    def _samples_of(self, leaf: Leaf) -> Samples:
        name, table = leaf.metric.name, self._engine.tables.get(leaf.table)
        if table is None and is_withheld([leaf], self._engine.plan):
            raise NoOutputsError(f"the table behind {name} is withheld")
        samples = self._best_of([leaf.table], name)
        if table is None or is_unreadable(leaf, table):
            raise NoOutputsError(f"the table behind {name} cannot be read")
        if errors := [problem for problem in unmet(leaf, table) if problem.is_error]:
            raise NoOutputsError(f"{errors[0].message}; {errors[0].hint}")
        return samples

    def _best_of(self, names: Sequence[str], what: str) -> Samples:
        """Of these tables and those that they come from: the nearest that has outputs, or else samples."""
        card, graph, tables = self.audit.card, self._engine.plan.tables, self.audit.engine.tables
        above = (each for name in names for each in (name, *reversed(graph.sources(name))))
        every = dict.fromkeys(each for name in above for each in (name, *finer_tables(card, name)))
        found = [self._samples(name) for name in every if name in tables and tables[name].cells.shown]
        single = [each for each in found if not each.is_summed]
        if best := next((each for each in found if each.has_content), next(iter(single), None)):
            return best
        if card.planned and not tables:
            raise NoOutputsError("the audit is planned and has no outputs yet; run it first")
        if lost := [name for name in every if name not in tables and name in card.tables]:
            view = card.tables[lost[0]].view
            raise NoOutputsError(
                f"the table {lost[0]} {'is withheld' if view and view.withheld else 'cannot be read'}"
            )
        cure = (
            "list a table with `rows: samples` and a `text`, and let the summary say that it `summarises` it"
        )
        raise NoOutputsError(f"no table behind {what} has a row for each output; {cure}")

    def _is_of(self, leaf: Leaf, samples: Samples) -> bool:
        with suppress(NoOutputsError):  # its caller names what is left out
            return self._samples_of(leaf) is samples
        return False

    def _of_leaf(self, leaf: Leaf, selection: Selection, samples: Samples) -> tuple[Flags, Floats, Floats]:
        """Which outputs a leaf reads, what each adds to it, and each one's own score, which breaks ties."""
        table, shared = self._engine.tables[leaf.table], leaf.compute.shared_column
        selected = Selection(leaf.filters, selection.group)
        own = self._own_scores(leaf, samples)
        inside = self._reached(table, samples, table.rows(selected.without_group(shared)).index)
        if not leaf.is_additive or (shared and selected.label_of(shared) is None):
            return inside, own, own
        tally = leaf.tally(table, selected)
        return inside, self._spread(table, samples, tally.index, tally.top, tally.bottom), own

    def _reached(self, table: Table, samples: Samples, cells: Integers) -> Flags:
        """The outputs that went into some cells of a table."""
        of_cells, of_outputs = self._links(table.name, samples)
        return np.isin(of_outputs, of_cells[cells])

    def _spread(self, table: Table, samples: Samples, cells: Integers, top: Floats, bottom: Floats) -> Floats:
        """Gives each output the ratio of the two sums over those of `cells` that it went into, or NaN."""
        of_cells, of_outputs = self._links(table.name, samples)
        size = max(of_cells.max(), of_outputs.max()) + 1
        tops, bottoms = (np.bincount(of_cells[cells], part, size).astype(float) for part in (top, bottom))
        return np.asarray(np.divide(tops, bottoms, out=np.full(size, np.nan), where=bottoms != 0)[of_outputs])

    def _link(self, name: str, samples: Samples) -> tuple[Integers, Integers]:
        """Numbers a table's cells and the outputs, so that a cell has the number of the outputs in it."""
        table, origins = self.audit.engine.tables[name], self.audit.evidence.readings[name].origins
        if table is samples.table:
            return np.arange(len(samples)), np.arange(len(samples))
        columns = []
        for column, theirs in table.cells.labels.items():
            if (ours := samples.column(column)) and not (column in origins and origins[column].is_calculated):
                known = {fold(label): code for code, label in enumerate(ours.names)}
                if all(fold(label) in known for label in theirs.names):  # else its labels were renamed
                    codes = [
                        np.array([known[fold(x)] for x in each.names])[each.codes] for each in (theirs, ours)
                    ]
                    columns.append(np.concatenate(codes))
        numbers = group(columns, len(table.cells) + len(samples))[0]
        return numbers[: len(table.cells)], numbers[len(table.cells) :]

    def _own_scores(self, leaf: Leaf, samples: Samples) -> Floats:
        """The mean of the numbers that a leaf reads of each output; NaN where it reads labels."""
        read = (samples.numbers(name) for name in samples.read_by(leaf))
        found = [numbers for numbers in read if numbers is not None]
        return np.mean(found, axis=0) if found else np.full(len(samples), np.nan)

    def _counts_events(self, leaf: Leaf, samples: Samples, values: Floats) -> bool:
        signals, read = self.audit.signals.valid, samples.read_by(leaf)
        are_events = all(name in signals and (signals[name].is_flag or signals[name].count) for name in read)
        return not np.isnan(values).all() and (leaf.is_proportion or (bool(read) and are_events))

    def _worst(self, quantity: Quantity, selections: Sequence[Selection], worse: int) -> Iterator[Selection]:
        """The groups of `across` that set a maximum, a minimum or the worse end of a gap."""
        take = quantity.take if quantity.take in ("max", "min") else "min" if worse < 0 else "max"
        for selection in selections if quantity.take in EXTREMES else ():
            with suppress(UndefinedError):  # then no group is the worst
                values = self._engine.across(quantity, selection)
                yield from (selection.within(quantity.across, each) for each in attaining(take, values))

    def _within(self, leaf: Leaf, selections: Sequence[Selection], samples: Samples) -> Flags:
        table = self._engine.tables[leaf.table]
        found = [table.rows(Selection(group=each.group)).index for each in selections]
        return self._reached(table, samples, np.concatenate([np.zeros(0, np.int64), *found]))

    def _notes(self, leaf: Leaf, samples: Samples) -> Iterator[str]:
        table = self._engine.tables[leaf.table]
        if table is not samples.table:
            drops = self.audit.evidence.readings[table.name].drops
            left_out = ", unless its steps leave them out" * any(drop.dropped.total() for drop in drops)
            yield f"These outputs go into the table {table.name}{left_out}."


def _counts(values: Floats, worse: int) -> Flags:
    """Where lower is worse, the outputs that count are those that lack the event."""
    return np.asarray(values <= 0 if worse < 0 else values > 0)


def _elsewhere(leaves: Sequence[Leaf]) -> Iterator[str]:
    if names := listing(dict.fromkeys(leaf.metric.name for leaf in leaves)):
        yield f"It also rests on {names}, whose outputs are in another table and are not listed."
