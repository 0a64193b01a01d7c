"""The parts of a card that are sound enough to use, so that one fault does not hide the others."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, TypeVar

from pydantic import ValidationError

from fairness_card.card.gaps import is_gap
from fairness_card.card.views import Claim, DecisionRule, Metric, TableEntry, View, without_extensions
from fairness_card.findings import Pointer, Problem
from fairness_card.findings.wording import closest

V = TypeVar("V", bound=View)

# A fault in one of these changes nothing that is derived.
_PROSE = (
    "aspect",
    "definition",
    "description",
    "name",
    "rationale",
    "rule",
    "sha256",
    "surrogate",
    "url",
    "worse",
)
_ABSENCES = ("key-missing", "aspect-uncovered", "rule-not-computable")  # they spoil nothing that is there
_RESULTS = ("at", "interval", "value", "verdict")


@dataclass(frozen=True)
class Entry(Generic[V]):
    name: str
    at: Pointer
    view: V | None  # None where a fault, reported elsewhere, leaves its meaning open


HeadlineEntry = Entry[Claim] | Entry[DecisionRule]


class Card:
    def __init__(self, data: Mapping[str, Any], schema_problems: Iterable[Problem]) -> None:
        self.data = data
        self._faults: dict[Pointer, list[Problem]] = {}
        for problem in schema_problems:
            if problem.is_error and problem.rule not in _ABSENCES:
                for depth in range(len(problem.at) + 1):
                    self._faults.setdefault(problem.at[:depth], []).append(problem)

    @property
    def planned(self) -> bool:
        return str(self.get("status")).lower() == "planned"

    def get(self, *at: str | int) -> Any:
        """The value at a pointer, or None."""
        value: Any = self.data
        for step in at:
            if isinstance(value, list) and isinstance(step, int):
                value = value[step] if step < len(value) else None
            else:
                value = value.get(step) if isinstance(value, Mapping) else None
        return value

    def is_faulty(self, *at: str | int) -> bool:
        return at in self._faults

    def is_placeholder(self, *at: str | int) -> bool:
        return any(fault.at == at and fault.rule == "placeholder" for fault in self._faults.get(at, []))

    def known(self, *at: str | int) -> Any:
        """The value at a pointer, unless it is absent, faulty or a declared gap."""
        value = self.get(*at)
        return None if self.is_faulty(*at) or is_gap(value) else value

    def is_misspelt(self, *at: str) -> bool:
        """Whether a key is absent because an unknown key like it stands in its place."""
        strays = [
            str(fault.at[-1])
            for fault in self._faults.get(at[:-1], [])
            if len(fault.at) == len(at) and fault.rule == "key-unknown"
        ]
        return self.get(*at) is None and closest(at[-1], strays) is not None

    def is_sound(self, at: Pointer) -> bool:
        """Whether the item at a pointer has no fault but in its prose and its stated results."""
        harmless = _PROSE + _RESULTS
        for fault in self._faults.get(at, []):
            if len(fault.at) == len(at):
                return False
            key = str(fault.at[len(at)])
            if key not in harmless and not (fault.rule == "key-unknown" and closest(key, harmless)):
                return False
        return isinstance(self.get(*at), dict)

    @cached_property
    def tables(self) -> dict[str, Entry[TableEntry]]:
        listed = self.get("tables")
        if not isinstance(listed, dict) or is_gap(listed):
            return {}
        entries = [self._entry(TableEntry, name, ("tables", name)) for name in without_extensions(listed)]
        return {
            entry.name: entry if _is_readable(entry.view) else replace(entry, view=None) for entry in entries
        }

    @cached_property
    def metrics(self) -> dict[str, Entry[Metric]]:
        entries: dict[str, Entry[Metric]] = {}
        for entry in self._listed(Metric, "metrics", "name"):
            first = entries.get(entry.name)
            entries[entry.name] = entry if first is None else Entry(entry.name, first.at, None)
        return entries

    @cached_property
    def claims(self) -> list[Entry[Claim]]:
        return self._listed(Claim, "claims", "id")

    @cached_property
    def rules(self) -> list[Entry[DecisionRule]]:
        """The decision rules that can be computed, as against those in words alone."""
        return [
            entry
            for entry in self._listed(DecisionRule, "decision_rules", "id")
            if any(self.get(*entry.at, key) is not None for key in ("flag_if", "metric", "verdict"))
        ]

    @property
    def headlines(self) -> list[HeadlineEntry]:
        return [*self.claims, *self.rules]

    def items(self, *at: str) -> list[Pointer]:
        listed = self.get(*at)
        return [(*at, index) for index in range(len(listed))] if isinstance(listed, list) else []

    def _listed(self, view: type[V], section: str, name_key: str) -> list[Entry[V]]:
        names = {at: self.get(*at, name_key) for at in self.items(section)}
        return [
            self._entry(view, str(name) if isinstance(name, str) else "", at) for at, name in names.items()
        ]

    def _entry(self, view: type[V], name: str, at: Pointer) -> Entry[V]:
        if not self.is_sound(at):
            return Entry(name, at, None)
        fields = {key: value for key, value in self.get(*at).items() if self._is_usable((*at, key))}
        try:
            return Entry(name, at, view.model_validate(fields))
        except ValidationError:
            # A key that the view needs is missing, which the schema check reports.
            return Entry(name, at, None)

    def _is_usable(self, at: Pointer) -> bool:
        return at[-1] in _RESULTS or not (self.is_faulty(*at) or (at[-1] in _PROSE and is_gap(self.get(*at))))


def _is_readable(table: TableEntry | None) -> bool:
    return table is not None and (table.withheld is not None or "rows" in table.model_fields_set)
