"""Which rows a number is about. A selection names columns and labels, so it applies to any table."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from fairness_card.card.views import Condition
from fairness_card.findings import Pointer


@dataclass(frozen=True, slots=True)
class Filter:
    column: str
    labels: tuple[str, ...]
    negated: bool = False
    at: Pointer = field(default=(), compare=False)


@dataclass(frozen=True, slots=True)
class Selection:
    filters: tuple[Filter, ...] = ()  # from `where`
    group: tuple[tuple[str, str], ...] = ()  # from `per` and `across`: a column and its one label

    def where(self, conditions: Mapping[str, Condition], at: Pointer = ()) -> "Selection":
        if not conditions:
            return self
        added = (Filter(name, c.labels, c.negated, (*at, "where", name)) for name, c in conditions.items())
        return Selection((*self.filters, *added), self.group)

    def within(self, columns: Iterable[str], labels: Iterable[str]) -> "Selection":
        return Selection(self.filters, (*self.group, *zip(columns, labels, strict=True)))

    def without_group(self, column: str | None) -> "Selection":
        return Selection(self.filters, tuple(pair for pair in self.group if pair[0] != column))

    def label_of(self, column: str) -> str | None:
        return next((label for name, label in self.group if name == column), None)
