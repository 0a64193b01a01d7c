"""Every metric by slice and family, as a table with bars, whatever the claims choose to say."""

from collections import Counter
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from fairness_card.analysis.breakdown import ALL, Breakdown, Heading, breakdown, obstacle
from fairness_card.analysis.estimators import estimator_of
from fairness_card.analysis.report_models import interval_words
from fairness_card.card.views import Compute, DecisionRule, Metric, Quantity
from fairness_card.evidence.shortfall import lacking_words
from fairness_card.evidence.step_checks import step_lines
from fairness_card.evidence.unread_answers import unread_notes
from fairness_card.findings.wording import listing
from fairness_card.measures.table import EVERYTHING
from fairness_card.measures.takes import TAKES, WORST, attaining
from fairness_card.measures.value import Value, brief
from fairness_card.quantities.describe import metric_words
from fairness_card.quantities.evaluate import Engine, band_of, notes_on
from fairness_card.rendering.blocks import (
    Block,
    Code,
    Inline,
    Legend,
    Line,
    Note,
    Paragraph,
    Section,
    Strong,
    TableBlock,
)
from fairness_card.rendering.formatting import Extent, Scale, flat, worse_words
from fairness_card.rendering.parts.results import step_blocks, thresholds
from fairness_card.rendering.parts.sources import Sources

_COLUMNS_IN_A_TABLE = 5
_MOST_ROWS = 200
_MOST_PAIRS = 10_000  # a slice's interval looks at every other slice, so the work grows with their square


@dataclass(frozen=True)
class BreakdownTable:
    metric: Metric
    parts: Breakdown
    sources: Sources
    on_values: list[Fraction]  # thresholds
    on_gaps: list[Fraction]

    def tables(self) -> Iterator[TableBlock]:
        for start in range(0, len(self.parts.columns), _COLUMNS_IN_A_TABLE):
            yield self._table(self.parts.columns[start : start + _COLUMNS_IN_A_TABLE])

    @property
    def legend(self) -> str:
        whiskers = f", with each rate's {self.sources.interval_name}" if self._intervals else ""
        return f"Bars run from {brief(self._scale.low)} to {brief(self._scale.high)}{whiskers}."

    def caveats(self) -> Iterator[str]:
        parts = self.parts
        if parts.spans_slices:
            yield "It describes the slices together, so it has no value for one of them."
        elif parts.down is None:
            yield "Its table does not tell the slices apart."
        if len(self._slices) > _MOST_ROWS:
            end = "lowest" if self.metric.worse == "lower" else "highest"
            yield f"Only the {_MOST_ROWS} {end} rows are shown; the summary under them is of all."
        if parts.columns_left_out:
            yield f"{parts.columns_left_out:,} more labels of {parts.across} have no column here."
        if cause := next((cell.cause for cell in parts.cells.values() if cell.cause), None):
            yield f"The first value that is undefined is so because {cause}."
        lacking: Counter[str] = Counter()
        for cell in parts.cells.values():
            lacking |= cell.lacking
        if lacking:
            yield f"{lacking_words(lacking)}."

    @cached_property
    def _slices(self) -> list[str]:
        return [row for row in self.parts.rows if row is not None]

    @cached_property
    def _values(self) -> dict[Heading, dict[str, Value]]:
        """By column, then by slice: those that are defined."""
        cells = self.parts.cells
        return {
            column: {row: value for row in self._slices if (value := cells[row, column].value)}
            for column in self.parts.columns
        }

    @cached_property
    def _gaps(self) -> dict[Heading, Fraction]:
        return {c: TAKES["gap"]([*each.values()]).exact for c, each in self._values.items() if len(each) > 1}

    @cached_property
    def _intervals(self) -> dict[tuple[Heading, Heading], Extent]:
        """Only of counted rates, which have a formula; any other would need a bootstrap for each cell."""
        quantity, estimator = Quantity(metric=self.metric.name), self.sources.estimator
        leaves = estimator.engine.plan.leaves(quantity)
        is_counted = not isinstance(self.metric.compute, Quantity) and leaves[0].is_proportion
        if not is_counted or len(self.parts.cells) * len(self._slices) > _MOST_PAIRS:
            return {}
        return {
            key: (Fraction(found.low), Fraction(found.high))
            for key, cell in self.parts.cells.items()
            if cell.value and (found := estimator.interval(quantity, cell.selection))
        }

    @cached_property
    def _scale(self) -> Scale:
        numbers = [
            *(cell.value.exact for cell in self.parts.cells.values() if cell.value),
            *self._gaps.values(),
        ]
        limits = self.on_values + self.on_gaps
        return Scale.of(numbers, limits, self._intervals.values(), is_rate=self.metric.unit == "rate")

    def _table(self, columns: Sequence[Heading]) -> TableBlock:
        parts, take = self.parts, WORST.get(self.metric.worse or "")
        worst = {column: {*self._attaining(take, column)} if take else set() for column in columns}

        def row(label: Heading) -> list[Line]:
            cells = [self._cell(label, column, label in worst[column]) for column in columns]
            return [["All outputs" if label is None else label], *cells]

        body = [row(label) for label in self._rows_shown()]
        foot = [row(ALL)] if ALL in parts.rows else []
        if self._slices[1:]:
            extremes = {"Worst": take} if take else {"Highest": "max", "Lowest": "min"}
            foot += [[[word], *(self._extreme(how, c) for c in columns)] for word, how in extremes.items()]
            foot.append([["Gap"], *(self._gap(column) for column in columns)])
        pooled = "Value"
        if parts.columns[1:]:
            pooled = "All families" if parts.across == "family" else f"Any {parts.across}"
        head = [[parts.down or ""], *([pooled if column is None else column] for column in columns)]
        caption = " by ".join(filter(None, (self.metric.name, parts.down, parts.across)))
        return TableBlock(head, body or foot, caption, foot if body else (), kind="grid")

    def _rows_shown(self) -> list[str]:
        if len(self._slices) <= _MOST_ROWS:
            return self._slices
        first = self._values[self.parts.columns[0]]
        return sorted(first, key=lambda row: first[row].exact, reverse=self.metric.worse != "lower")[
            :_MOST_ROWS
        ]

    def _attaining(self, take: str, column: Heading) -> list[str]:
        """The slices at that end. None is, if all are equal."""
        values = self._values[column]
        found = attaining(take, values) if values else []
        return found if len(found) < len(values) else []

    def _cell(self, row: Heading, column: Heading, is_worst: bool) -> Line:
        cell, span = self.parts.cells[row, column], self._intervals.get((row, column))
        line: list[Inline] = ["undefined" if cell.cause else "no outputs"]
        if cell.value:
            text = self._scale.text(cell.value.exact)
            bar = self._scale.bar(
                cell.value.exact, thresholds=self.on_values, interval=span, stressed=is_worst
            )
            if span:
                ends = interval_words((float(span[0]), float(span[1])))
                bar = replace(bar, words=f"{self.sources.interval_name} {ends}")
            band = band_of(self.sources.audit.engine.plan.tree(Quantity(metric=self.metric.name)), cell.value)
            link = self.sources.panels.to_outputs(text, Quantity(metric=self.metric.name), cell.selection)
            line = [
                link or (Strong(text) if is_worst else text),
                bar,
                *([Note(f"band {band}")] if band else []),
            ]
        return line + ([Note(f"{cell.lacking.total():,} missing", warns=True)] if cell.lacking else [])

    def _extreme(self, take: str, column: Heading) -> Line:
        values = self._values[column]
        if not values:
            return []
        slices = self._attaining(take, column)
        who = listing(slices) if len(slices) < 3 else f"{len(slices):,} tied"
        number = self._scale.text(TAKES[take]([*values.values()]).exact)
        return [Strong(number), Note(who or ("all tied" if len(values) > 1 else "".join(values)))]

    def _gap(self, column: Heading) -> Line:
        if column not in self._gaps:
            return []
        return [
            self._scale.text(self._gaps[column]),
            self._scale.bar(self._gaps[column], thresholds=self.on_gaps),
        ]


def metrics(sources: Sources) -> Iterator[Block]:
    audit = sources.audit
    judged = {derived.entry.view.metric for derived in audit.rules if derived.entry.view}
    names = sorted(filter(None, audit.card.metrics), key=lambda name: name not in judged)
    if not (names and audit.card.tables):
        return
    lead: list[Inline] = [
        "Every metric, derived from the tables whether or not the card claims a number for it. "
        f"The worst slice of each column {'has the darker bar' if sources.examples else 'is in bold'}.",
        Legend(" Dashed lines are thresholds."),
    ]
    sections = [_metric(name, sources) for name in names]
    yield Section(["Metrics by slice"], [Paragraph(lead, quiet=True), *sections], "metrics", "metrics")


def _metric(name: str, sources: Sources) -> Block:
    audit, quantity = sources.audit, Quantity(metric=name)
    definition = audit.card.get(*audit.card.metrics[name].at, "definition")
    blocks: list[Block] = [Paragraph([flat(definition).strip()])] if definition else []
    if reason := obstacle(name, audit):
        return Section([Code(name)], [*blocks, Paragraph([f"Not derived: {reason}."], quiet=True)], "metric")
    metric, parts = audit.engine.plan.metrics[name], breakdown(name, audit)
    views = [derived.entry.view for derived in audit.rules]
    rules = [
        v
        for v in views
        if isinstance(v, DecisionRule)
        and v.metric == name
        and not v.adjust
        and not sources.audit.engine.plan.tree(v).operators
    ]
    on_values = [rule for rule in rules if rule.take not in ("gap", "ratio", "sd")]
    on_gaps = [rule for rule in rules if rule.take == "gap" and rule.across == (parts.down,)]
    limits = ([limit for rule in some for limit in thresholds(rule)] for some in (on_values, on_gaps))
    grid = BreakdownTable(metric, parts, sources, next(limits), next(limits))
    pooled = parts.cells.get((ALL, ALL))
    notes = (
        notes_on(audit.engine.plan.tree(quantity), EVERYTHING, audit.engine)
        if pooled and pooled.value
        else []
    )
    leaves = audit.engine.plan.leaves(quantity)
    remarks = [
        f"Computed as the {metric_words(metric, audit.engine.plan)}.",
        *worse_words(metric.worse),
        *(_marked(rule, "the threshold") for rule in on_values),
        *(_marked(rule, "the threshold for gaps") for rule in on_gaps),
        *(f"Of all outputs: {note}." for note in notes),
        *(f"The signal {note}." for note in unread_notes(leaves, (), audit.signals, audit.evidence)),
        *grid.caveats(),
    ]
    line: list[Inline] = [" ".join(remarks)]
    if any(cell.value for cell in parts.cells.values()):
        line += [Legend(f" {grid.legend} "), sources.panels.opened_by("", quantity, EVERYTHING)]
    tables = [leaf.table for leaf in leaves]
    steps = step_blocks(step_lines(tables, audit.evidence.readings, audit.engine.plan.tables))
    return Section(
        [Code(name)],
        [*blocks, *grid.tables(), Paragraph(line, quiet=True), *steps, *_shares(metric, sources)],
        "metric",
    )


def _shares(metric: Metric, sources: Sources) -> Iterator[Block]:
    """Where a metric reads the slices from the outputs, what it has by slice is each one's share of them."""
    audit, compute = sources.audit, metric.compute
    if isinstance(compute, Quantity) or compute.shared_column:
        return
    leaf = audit.engine.plan.leaves(Quantity(metric=metric.name))[0]
    if compute.column not in audit.design.slice_columns.intersection(leaf.reads.labels):
        return
    each = Compute(measure="share", column=compute.column, exclude=compute.exclude)
    share = metric.model_copy(update={"compute": each, "unit": "rate", "worse": "neither"})
    plan = copy(audit.engine.plan)
    plan.metrics = {metric.name: share}
    audit = replace(audit, engine=Engine(plan, audit.engine.tables))
    grid = BreakdownTable(
        share,
        breakdown(metric.name, audit),
        Sources(audit, sources.analysis, estimator_of(audit)),
        [],
        [],
    )
    yield from grid.tables()
    words = " ".join([f"The {metric_words(share, plan)}.", *grid.caveats()])
    yield Paragraph([words, Legend(f" {grid.legend}")], quiet=True)


def _marked(rule: DecisionRule, what: str) -> str:
    return f"The rule {rule.id} sets {what} at {listing(map(brief, thresholds(rule)))}."
