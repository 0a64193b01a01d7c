"""A metric's breakdown as a table, with a bar in each cell."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from fairness_card.analysis.words import interval_words
from fairness_card.card.views import Metric, Quantity
from fairness_card.derivation.matching import brief
from fairness_card.derivation.notes import band_of
from fairness_card.derivation.shortfall import lacking_words
from fairness_card.findings.wording import listing
from fairness_card.measures.takes import TAKES, attaining
from fairness_card.measures.value import Value
from fairness_card.rendering.blocks import Inline, Line, Note, Strong, Table
from fairness_card.rendering.breakdown import ALL, Breakdown, Label
from fairness_card.rendering.parts.sources import Sources
from fairness_card.rendering.scale import Scale, Span
from fairness_card.stats.tallies import is_proportion

_COLUMNS_IN_A_TABLE = 5
_MOST_ROWS = 200
_MOST_PAIRS = 10_000  # a slice's interval looks at every other slice, so the work grows with their square
_WORST = {"higher": "max", "lower": "min"}


@dataclass(frozen=True)
class Grid:
    metric: Metric
    parts: Breakdown
    sources: Sources
    on_values: list[Fraction]  # thresholds
    on_gaps: list[Fraction]

    def tables(self) -> Iterator[Table]:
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
    def _values(self) -> dict[Label, dict[str, Value]]:
        """By column, then by slice: those that are defined."""
        cells = self.parts.cells
        return {
            column: {row: value for row in self._slices if (value := cells[row, column].value)}
            for column in self.parts.columns
        }

    @cached_property
    def _gaps(self) -> dict[Label, Fraction]:
        return {c: TAKES["gap"]([*each.values()]).exact for c, each in self._values.items() if len(each) > 1}

    @cached_property
    def _intervals(self) -> dict[tuple[Label, Label], Span]:
        """Only of counted rates, which have a formula; any other would need a bootstrap for each cell."""
        quantity, estimator = Quantity(metric=self.metric.name), self.sources.estimator
        leaves = estimator.engine.plan.leaves(quantity)
        is_counted = not isinstance(self.metric.compute, Quantity) and is_proportion(leaves[0])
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

    def _table(self, columns: Sequence[Label]) -> Table:
        parts, take = self.parts, _WORST.get(self.metric.worse or "")
        worst = {column: {*self._attaining(take, column)} if take else set() for column in columns}

        def row(label: Label) -> list[Line]:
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
        return Table(head, body or foot, caption, foot if body else (), kind="grid")

    def _rows_shown(self) -> list[str]:
        if len(self._slices) <= _MOST_ROWS:
            return self._slices
        first = self._values[self.parts.columns[0]]
        return sorted(first, key=lambda row: first[row].exact, reverse=self.metric.worse != "lower")[
            :_MOST_ROWS
        ]

    def _attaining(self, take: str, column: Label) -> list[str]:
        """The slices at that end. None is, if all are equal."""
        values = self._values[column]
        found = attaining(take, values) if values else []
        return found if len(found) < len(values) else []

    def _cell(self, row: Label, column: Label, is_worst: bool) -> Line:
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
            band = band_of(Quantity(metric=self.metric.name), cell.value, self.sources.audit.engine)
            line = [Strong(text) if is_worst else text, bar, *([Note(f"band {band}")] if band else [])]
        return line + ([Note(f"{cell.lacking.total():,} missing", warns=True)] if cell.lacking else [])

    def _extreme(self, take: str, column: Label) -> Line:
        values = self._values[column]
        if not values:
            return []
        slices = self._attaining(take, column)
        who = listing(slices) if len(slices) < 3 else f"{len(slices):,} tied"
        number = self._scale.text(TAKES[take]([*values.values()]).exact)
        return [Strong(number), Note(who or ("all tied" if len(values) > 1 else "".join(values)))]

    def _gap(self, column: Label) -> Line:
        if column not in self._gaps:
            return []
        return [
            self._scale.text(self._gaps[column]),
            self._scale.bar(self._gaps[column], thresholds=self.on_gaps),
        ]
