"""Every metric by slice and family, with its worst, whatever the claims choose to say."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from fairness_card.card.views import DecisionRule, Metric, Quantity
from fairness_card.checks.audit import Audit
from fairness_card.derivation.engine import EVERYTHING
from fairness_card.derivation.matching import brief
from fairness_card.derivation.sentences import metric_words
from fairness_card.derivation.shortfall import lacking_words
from fairness_card.derivation.takes import TAKES, attaining
from fairness_card.findings.wording import listing
from fairness_card.measures.value import Value
from fairness_card.rendering.blocks import (
    Block,
    Code,
    Inline,
    Line,
    Note,
    Paragraph,
    Section,
    Strong,
    Table,
)
from fairness_card.rendering.breakdown import ALL, Breakdown, Label, breakdown, obstacle
from fairness_card.rendering.parts.behind import Panels
from fairness_card.rendering.parts.disclosures import flat
from fairness_card.rendering.parts.results import thresholds
from fairness_card.rendering.scale import Scale

_COLUMNS_IN_A_TABLE = 5
_MOST_ROWS = 200
_WORST = {"higher": "max", "lower": "min"}


def metrics(audit: Audit, panels: Panels) -> Iterator[Block]:
    if not audit.engine.tables:
        return
    sections = [_metric(name, audit, panels) for name in audit.card.metrics if name]
    lead = "Derived from the tables for every metric, whether or not the card claims a number for it."
    yield Section(["Metrics by slice"], [Paragraph([lead], quiet=True), *sections], "metrics", "metrics")


def _metric(name: str, audit: Audit, panels: Panels) -> Block:
    definition = audit.card.get(*audit.card.metrics[name].at, "definition")
    blocks: list[Block] = [Paragraph([flat(definition).strip()])] if definition else []
    if reason := obstacle(name, audit):
        return Section([Code(name)], [*blocks, Paragraph([f"Not derived: {reason}."], quiet=True)], "metric")
    metric, parts = audit.engine.plan.metrics[name], breakdown(name, audit)
    rules = [
        view
        for derived in audit.rules
        if isinstance(view := derived.entry.view, DecisionRule)
        and view.metric == name
        and not view.operands()
    ]
    on_values = [rule for rule in rules if rule.take not in ("gap", "ratio", "sd")]
    on_gaps = [rule for rule in rules if rule.take == "gap" and rule.across == (parts.down,)]
    grid = _Grid.of(metric, parts, on_values, on_gaps)
    for start in range(0, len(parts.columns), _COLUMNS_IN_A_TABLE):
        blocks.append(grid.table(parts.columns[start : start + _COLUMNS_IN_A_TABLE]))
    legend = [
        f"Computed as the {metric_words(metric, audit.engine.plan)}.",
        *([f"{str(metric.worse).capitalize()} is worse."] if metric.worse in _WORST else []),
        *(_marked(rule, "the threshold") for rule in on_values),
        *(_marked(rule, "the threshold for gaps") for rule in on_gaps),
        *grid.caveats(),
    ]
    has_cells = any(cell.value for cell in parts.cells.values())
    cells = [" ", panels.opened_by("", Quantity(metric=name), EVERYTHING)] if has_cells else []
    blocks.append(Paragraph([" ".join(legend), *cells], quiet=True))
    return Section([Code(name)], blocks, "metric")


def _marked(rule: DecisionRule, what: str) -> str:
    return f"The rule {rule.id} sets {what} at {listing(map(brief, thresholds(rule)))}."


@dataclass(frozen=True)
class _Grid:
    metric: Metric
    parts: Breakdown
    scale: Scale
    on_values: list[Fraction]
    on_gaps: list[Fraction]
    values: dict[Label, dict[str, Value]]  # by column, then by slice: those that are defined

    @staticmethod
    def of(
        metric: Metric, parts: Breakdown, on_values: list[DecisionRule], on_gaps: list[DecisionRule]
    ) -> "_Grid":
        values = {
            column: {
                row: value
                for row in parts.rows
                if row is not None and (value := parts.cells[row, column].value)
            }
            for column in parts.columns
        }
        numbers = [cell.value.exact for cell in parts.cells.values() if cell.value]
        numbers += [TAKES["gap"](list(each.values())).exact for each in values.values() if each]
        limits = [[limit for rule in rules for limit in thresholds(rule)] for rules in (on_values, on_gaps)]
        return _Grid(metric, parts, Scale.of(numbers, limits[0] + limits[1]), limits[0], limits[1], values)

    def table(self, columns: Sequence[Label]) -> Table:
        parts, take = self.parts, _WORST.get(self.metric.worse or "")
        worst = {column: self._attaining(take, column) if take else [] for column in columns}

        def row(label: Label) -> list[Line]:
            cells = [self._cell(label, column, label in worst[column]) for column in columns]
            return [["All outputs" if label is None else label], *cells]

        body = [row(label) for label in self._rows_shown()]
        foot = [row(ALL)] if ALL in parts.rows else []
        if len(parts.rows) - len(foot) > 1:
            extremes = {"Worst": take} if take else {"Highest": "max", "Lowest": "min"}
            foot += [[[word], *(self._extreme(how, c) for c in columns)] for word, how in extremes.items()]
            foot.append([["Gap"], *(self._gap(column) for column in columns)])
        pooled = "All families" if parts.across and len(parts.columns) > 1 else "Value"
        head = [[parts.down or ""], *([pooled if column is None else column] for column in columns)]
        caption = f"{self.metric.name} by {parts.down or parts.across or 'nothing'}"
        return Table(head, body or foot, caption, foot if body else (), kind="grid")

    def caveats(self) -> Iterator[str]:
        parts = self.parts
        if parts.spans_slices:
            yield "It describes the slices together, so it has no value for one of them."
        elif parts.down is None:
            yield "Its table does not tell the slices apart."
        if len(parts.rows) - (ALL in parts.rows) > _MOST_ROWS:
            end = "lowest" if self.metric.worse == "lower" else "highest"
            yield f"Only the {_MOST_ROWS} {end} rows are shown; those under them take in all."
        if parts.columns_left_out:
            yield f"{parts.columns_left_out:,} more labels of {parts.across} have no column here."
        lacking: Counter[str] = Counter()
        for cell in parts.cells.values():
            lacking |= cell.lacking
        if lacking:
            yield f"{lacking_words(lacking)}."

    def _rows_shown(self) -> list[Label]:
        rows: list[Label] = [row for row in self.parts.rows if row is not ALL]
        if len(rows) > _MOST_ROWS:
            first, sign = self.values[self.parts.columns[0]], 1 if self.metric.worse == "lower" else -1
            rows.sort(key=lambda row: (row not in first, sign * first[row].exact if row in first else 0))
        return rows[:_MOST_ROWS]

    def _attaining(self, take: str, column: Label) -> list[str]:
        """The slices at that end. None is, if all are equal."""
        values = self.values[column]
        found = attaining(take, values) if values else []
        return found if len(found) < len(values) else []

    def _cell(self, row: Label, column: Label, is_worst: bool) -> Line:
        cell = self.parts.cells[row, column]
        line: list[Inline] = [cell.why_not]
        if cell.value:
            text = self.scale.text(cell.value.exact)
            bar = self.scale.bar(cell.value.exact, thresholds=self.on_values, stressed=is_worst)
            line = [Strong(text) if is_worst else text, bar]
        return line + ([Note(f"{cell.lacking.total():,} missing", warns=True)] if cell.lacking else [])

    def _extreme(self, take: str, column: Label) -> Line:
        values = self.values[column]
        if not values:
            return []
        slices = self._attaining(take, column)
        who = listing(slices) if len(slices) < 3 else f"{len(slices):,} tied"
        number = self.scale.text(TAKES[take](list(values.values())).exact)
        return [Strong(number), Note(who or ("all tied" if len(values) > 1 else "".join(values)))]

    def _gap(self, column: Label) -> Line:
        if len(self.values[column]) < 2:
            return []
        gap = TAKES["gap"](list(self.values[column].values())).exact
        return [self.scale.text(gap), self.scale.bar(gap, thresholds=self.on_gaps)]
