"""The `Card`, which offers each item that has no error in it as a typed view."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, TypeVar

from pydantic import (
    ValidationError,
)

from fairness_card.card.format import FIRST, format_of
from fairness_card.card.gaps import is_gap
from fairness_card.card.scalars import native
from fairness_card.card.views import (
    Claim,
    DecisionRule,
    DocumentEntry,
    Metric,
    TableEntry,
    View,
    without_extensions,
)
from fairness_card.findings import Pointer, Problem
from fairness_card.findings.wording import closest

SAMPLING = ("video", "frame_sampling")

V = TypeVar("V", bound=View)

# An error in one of these changes nothing that is derived.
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
_ABSENCES = ("key-missing", "aspect-uncovered", "rule-not-computable")  # all that is there can still be used
_HEADLINES = (("claims",), ("decision_rules",))
_RESULTS = ("at", "interval", "printed", "value", "verdict")


@dataclass(frozen=True)
class Entry(Generic[V]):
    name: str
    at: Pointer
    view: V | None  # None where an error, reported elsewhere, leaves its meaning open


HeadlineEntry = Entry[Claim] | Entry[DecisionRule]


class Card:
    """The sections of a card. An item with a schema error has no view, so that it hides no other error."""

    def __init__(
        self,
        data: Mapping[str, Any],
        schema_problems: Iterable[Problem],
        question: Entry[Claim] | None = None,
    ) -> None:
        """A `question` takes the place of the claims and the decision rules."""
        self.data, self._question = data, question
        self.format = format_of(data)
        self._errors: dict[Pointer, list[Problem]] = {}
        for problem in schema_problems:
            if problem.is_error and problem.rule not in _ABSENCES:
                for depth in range(len(problem.at) + 1):
                    self._errors.setdefault(problem.at[:depth], []).append(problem)

    @property
    def planned(self) -> bool:
        return str(self.get("status")).lower() == "planned"

    @property
    def is_made_up(self) -> bool:
        return native(self.get("made_up")) not in (None, False)

    @property
    def keeps_refusals(self) -> bool:
        return self.known("refusal_handling", "retention_policy") in (None, "kept-and-scored")

    @property
    def is_first_format(self) -> bool:
        return self.format is FIRST

    def get(self, *at: str | int) -> Any:
        """The value at a pointer, or None."""
        value: Any = self.data
        for step in at:
            if isinstance(value, list) and isinstance(step, int):
                value = value[step] if step < len(value) else None
            else:
                value = value.get(step) if isinstance(value, Mapping) else None
        return value

    def is_in_use(self, problem: Problem) -> bool:
        """False for a problem of the claims or rules that a question takes the place of."""
        lacks_them = problem.rule == "key-missing" and not problem.at and "claims" in problem.message
        return self._question is None or not (lacks_them or problem.at[:1] in _HEADLINES)

    def has_error(self, *at: str | int) -> bool:
        return at in self._errors

    def is_placeholder(self, *at: str | int) -> bool:
        return any(error.at == at and error.rule == "placeholder" for error in self._errors.get(at, []))

    def known(self, *at: str | int) -> Any:
        """The value at a pointer, unless it is absent, invalid or a declared gap."""
        value = self.get(*at)
        return None if self.has_error(*at) or is_gap(value) else value

    def is_misspelt(self, *at: str) -> bool:
        """Whether a key is absent because an unknown key like it stands in its place."""
        strays = [
            str(error.at[-1])
            for error in self._errors.get(at[:-1], [])
            if len(error.at) == len(at) and error.rule == "key-unknown"
        ]
        return self.get(*at) is None and closest(at[-1], strays) is not None

    def is_usable_item(self, at: Pointer) -> bool:
        """Whether the item at a pointer has no error but in its prose and its stated results."""
        harmless = _PROSE + _RESULTS
        for error in self._errors.get(at, []):
            if len(error.at) == len(at):
                return False
            key = str(error.at[len(at)])
            if key not in harmless and not (error.rule == "key-unknown" and closest(key, harmless)):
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
    def documents(self) -> dict[str, Entry[DocumentEntry]]:
        """A question reads none."""
        listed = None if self._question or self.is_first_format else self.get("documents")
        names = without_extensions(listed) if isinstance(listed, dict) else ()
        return {name: self._entry(DocumentEntry, name, ("documents", name)) for name in names}

    @cached_property
    def metrics(self) -> dict[str, Entry[Metric]]:
        entries: dict[str, Entry[Metric]] = {}
        for entry in self._listed(Metric, "metrics", "name"):
            first = entries.get(entry.name)
            entries[entry.name] = entry if first is None else Entry(entry.name, first.at, None)
        return entries

    @cached_property
    def claims(self) -> list[Entry[Claim]]:
        return [self._question] if self._question else self._listed(Claim, "claims", "id")

    @cached_property
    def rules(self) -> list[Entry[DecisionRule]]:
        """The decision rules that can be computed, as against those in words alone."""
        return [
            entry
            for entry in self._listed(DecisionRule, "decision_rules", "id")
            if any(
                self.get(*entry.at, key) is not None for key in ("flag_if", "metric", "formula", "verdict")
            )
        ]

    @property
    def states_intervals(self) -> bool:
        return any(
            isinstance(item := self.get(*each.at), dict) and "interval" in item for each in self.claims
        )

    @property
    def headlines(self) -> list[HeadlineEntry]:
        return [*self.claims, *self.rules]

    def items(self, *at: str) -> list[Pointer]:
        listed = None if self._question and at in _HEADLINES else self.get(*at)
        return [(*at, index) for index in range(len(listed))] if isinstance(listed, list) else []

    def _listed(self, view: type[V], section: str, name_key: str) -> list[Entry[V]]:
        names = {at: self.get(*at, name_key) for at in self.items(section)}
        return [
            self._entry(view, str(name) if isinstance(name, str) else "", at) for at, name in names.items()
        ]

    def _entry(self, view: type[V], name: str, at: Pointer) -> Entry[V]:
        if not self.is_usable_item(at):
            return Entry(name, at, None)
        fields = {key: value for key, value in self.get(*at).items() if self._is_usable((*at, key))}
        try:
            return Entry(name, at, view.model_validate(fields | {"version": self.format.version}))
        except ValidationError:
            # A key that the view needs is missing, which the schema check reports.
            return Entry(name, at, None)

    def _is_usable(self, at: Pointer) -> bool:
        return at[-1] in _RESULTS or not (self.has_error(*at) or (at[-1] in _PROSE and is_gap(self.get(*at))))


def _is_readable(table: TableEntry | None) -> bool:
    if table is None:
        return False
    return table.withheld is not None or "rows" in table.model_fields_set or not table.is_first_format


def outputs_of(card: Card) -> tuple[str, ...]:
    modality = str(card.known("modality") or "text")
    return _names(card.known("multimodal", "outputs")) if modality == "multimodal" else (modality,)


def inputs_of(card: Card) -> tuple[str, ...]:
    """The modalities that go into the system, which only a multimodal card lists."""
    return _names(card.known("multimodal", "inputs")) if card.get("modality") == "multimodal" else ()


def frame_sampling(card: Card) -> dict[str, float]:
    """How a clip's frames are sampled. It is empty where the card says so in words."""
    stated = card.known(*SAMPLING)
    ways = ("every", "per_second", "count") if isinstance(stated, dict) else ()
    return {way: float(native(stated[way])) for way in ways if way in stated}


def _names(value: Any) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(str, value if isinstance(value, list) else [value] if value else [])))
