"""What the sections of a page draw on, and the panel of cells that opens from a number."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from fairness_card.analysis.report_models import Analysis, AnalyzedClaim, AnalyzedVerdict
from fairness_card.audit import Audit
from fairness_card.card.views import Quantity
from fairness_card.claims.results import DerivedHeadline, Result
from fairness_card.findings.wording import counted
from fairness_card.measures.general import holds_totals
from fairness_card.measures.table import Selected, Selection
from fairness_card.measures.value import brief
from fairness_card.quantities.describe import filter_words, group_words, quantity_words
from fairness_card.quantities.tree import Leaf
from fairness_card.rendering.blocks import Block, Inline, Line, Panel, Paragraph, Reveal, Section, TableBlock
from fairness_card.rendering.formatting import Scale
from fairness_card.stats.intervals import Estimator

if TYPE_CHECKING:
    from fairness_card.rendering.parts.outputs import Examples

_MOST_CELLS = 1000  # in one panel
_PAGE_CELLS = 20_000  # in all of them, as long as each keeps `_FEWEST_CELLS`
_FEWEST_CELLS = 5


class Panels:
    def __init__(self, audit: Audit, examples: "Examples | None") -> None:
        self.audit, self._examples = audit, examples
        self.made: dict[str, Panel] = {}
        self._names: dict[
            tuple[str, Selection], str
        ] = {}  # so that a rule shares the panel of a claim like it
        uses = sum(len(derived.results) * len(derived.leaves) for derived in audit.numbers + audit.rules)
        uses += len(audit.engine.plan.metrics)
        self._limit = max(_FEWEST_CELLS, min(_MOST_CELLS, _PAGE_CELLS // max(uses, 1)))

    def behind(self, text: str, result: Result, derived: DerivedHeadline) -> Inline:
        quantity = derived.entry.view
        return self.opened_by(text, quantity, result.selection) if quantity else text

    def opened_by(self, text: str, quantity: Quantity, selection: Selection) -> Inline:
        """The quantity's tables must have been read, and have the columns that it names."""
        plan = self.audit.engine.plan
        key = (quantity.model_dump_json(include={*Quantity.model_fields}), selection)
        if key not in self._names:
            blocks = [*self._groups(quantity, selection), *self._leaves(plan.leaves(quantity), selection)]
            if self._examples:
                blocks = [*self._examples.behind(quantity, selection), Section(["The cells"], blocks)]
            self._names[key] = self.add(self._title(quantity, selection), blocks, "").panel
        return Reveal(text, self._names[key], "" if text else "Show the cells")

    def to_outputs(self, text: str, quantity: Quantity, selection: Selection) -> Reveal | None:
        """A link from a number to a few of its outputs alone, if the page shows outputs and has room."""
        if not (self._examples and self._examples.has_room):
            return None
        blocks = list(self._examples.behind(quantity, selection))
        return replace(self.add(self._title(quantity, selection), blocks, ""), text=text)

    def _title(self, quantity: Quantity, selection: Selection) -> str:
        return f"Behind the {quantity_words(quantity, self.audit.engine.plan)}{group_words(selection.group)}"

    def add(self, title: str, blocks: Sequence[Block], offer: str) -> Reveal:
        name = f"panel-{len(self.made) + 1}"
        self.made[name] = Panel(title, blocks)
        return Reveal("", name, offer)

    def _groups(self, quantity: Quantity, selection: Selection) -> Iterator[Block]:
        if quantity.take is None:
            return
        values = self.audit.engine.across(quantity, selection)
        scale = Scale.of([value.exact for value in values.values()])
        ranked = sorted(values.items(), key=lambda pair: pair[1].exact, reverse=quantity.take != "min")
        rows: list[list[Line]] = [
            [*([label] for label in labels), [scale.text(value.exact), scale.bar(value.exact)]]
            for labels, value in ranked[: self._limit]
        ]
        head = [[column] for column in (*quantity.across, quantity.name)]
        yield TableBlock(
            head, rows, f"{quantity.name} of each group", labels=len(quantity.across), kind="grid"
        )
        if len(rows) < len(values):
            yield Paragraph([f"These are the first {len(rows):,} of {len(values):,} groups."], quiet=True)

    def _leaves(self, leaves: Sequence[Leaf], selection: Selection) -> Iterator[Block]:
        for leaf in {(leaf.metric.name, leaf.filters): leaf for leaf in leaves}.values():
            table = self.audit.engine.tables[leaf.table]
            within = leaf.behind(selection.group)
            rows = table.rows(within)
            first = rows.index[table.cells.first_row[rows.index].argsort(kind="stable")[: self._limit]]
            where = f" where {filter_words(leaf.filters)}" if leaf.filters else ""
            words = f"{counted(rows.outputs(), 'output')} in {counted(len(rows), 'cell')}"
            words += f" of {table.entry.path or f'the table {table.name}'}{where}."
            if len(first) < len(rows):
                words += f" Only the first {len(first):,} are shown here; the number comes from all of them."
            yield Paragraph([words])
            yield _cells(replace(rows, index=first), leaf)


def _cells(rows: Selected, leaf: Leaf) -> TableBlock:
    table = rows.table
    own = (*table.entry.keys, *table.cells.labels.keys() & {*table.columns, *leaf.label_columns})
    order = {column: i for i, column in reversed(list(enumerate((*table.entry.keys, *table.columns))))}
    labels = sorted({*own} & {*table.cells.labels}, key=lambda c: (order.get(c, len(order)), c))
    numbers = list(dict.fromkeys(leaf.reads.numbers))
    summed = {column for column in numbers if leaf.counts_events or holds_totals(rows, column)}

    def number(cell: Selected, column: str) -> str:
        if not cell.outputs(column):
            return "missing"
        return brief((cell.sum(column) if column in summed else cell.mean(column)).exact)

    body: list[list[Line]] = [
        [
            *([table.cells.labels[c].names[table.cells.labels[c].codes[cell.index[0]]]] for c in labels),
            [f"{cell.outputs():,}"],
            *([number(cell, column)] for column in numbers),
        ]
        for cell in (replace(rows, index=index) for index in rows.index[:, None])
    ]
    head = [*labels, "outputs", *(f"{'sum' if c in summed else 'mean'} of {c}" for c in numbers)]
    return TableBlock([[column] for column in head], body, f"Cells of {table.name}", labels=0, kind="cells")


@dataclass(frozen=True)
class Sources:
    audit: Audit
    analysis: Analysis
    estimator: Estimator
    examples: "Examples | None" = None

    @cached_property
    def panels(self) -> Panels:
        return Panels(self.audit, self.examples)

    @property
    def interval_name(self) -> str:
        return f"{self.analysis.level * 100:g}% interval"

    def claim(self, derived: DerivedHeadline, result: Result) -> AnalyzedClaim | None:
        return None if self._is_repeated(derived) else self._claims.get(_key(derived, result))

    def verdict(self, derived: DerivedHeadline, result: Result) -> AnalyzedVerdict | None:
        return None if self._is_repeated(derived) else self._verdicts.get(_key(derived, result))

    @cached_property
    def _claims(self) -> dict[tuple[str, ...], AnalyzedClaim]:
        return {(row.id, *row.group.values()): row for row in self.analysis.claims}

    @cached_property
    def _verdicts(self) -> dict[tuple[str, ...], AnalyzedVerdict]:
        return {(row.id, *row.group.values()): row for row in self.analysis.verdicts}

    @cached_property
    def _uses(self) -> Counter[tuple[str | int, str]]:
        return Counter((each.entry.at[0], each.entry.name) for each in self.audit.numbers + self.audit.rules)

    def _is_repeated(self, derived: DerivedHeadline) -> bool:
        """Then a row of the analysis may be the other one's."""
        return self._uses[derived.entry.at[0], derived.entry.name] > 1


def _key(derived: DerivedHeadline, result: Result) -> tuple[str, ...]:
    return (derived.entry.name, *result.group.values())
