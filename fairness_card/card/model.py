"""Typed views of a card's sections, and the `Card` that offers those which have no error in them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Annotated, Any, Generic, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from fairness_card.card.format import FIRST, format_of
from fairness_card.card.gaps import is_gap
from fairness_card.card.scalars import native
from fairness_card.findings import Pointer, Problem
from fairness_card.findings.wording import closest

SAMPLING = ("video", "frame_sampling")


def without_extensions(mapping: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in mapping.items() if not key.startswith("x-")}


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Names = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
Whole = Annotated[int, BeforeValidator(native)]
Unit = Literal["rate", "count", "score"]
Take = Literal["max", "min", "gap", "ratio", "mean", "median", "sd"]


_MAPS = ("where", "columns", "flag_if", "weights", "calculate", "operands", "reference", "by")


class View(BaseModel):
    model_config = ConfigDict(frozen=True, populate_by_name=True, defer_build=True)

    @field_validator(*_MAPS, mode="before", check_fields=False)
    @classmethod
    def _drop_extensions(cls, value: Any) -> Any:
        return without_extensions(value) if isinstance(value, dict) else value


class Column(View):
    header: str | None = Field(None, alias="from")
    extract: str | None = None
    labels: dict[str, str] = {}
    decimals: Whole | None = None
    total: bool = False

    @model_validator(mode="before")
    @classmethod
    def _from_header(cls, value: Any) -> Any:
        return {"from": value} if isinstance(value, str) else value


class Counts(View):
    into: str
    headers: Names = Field(alias="from")


class Target(View):
    name: str
    per: str | None = None
    shares: dict[str, dict[str, Fraction]]  # by label of `per`, or under "" without one; each adds up to 1


class Compute(View):
    """How a set of rows becomes one number. Each measure reads the keys that are its own."""

    measure: str = "mean"
    column: str
    weight: str | None = None
    numerator: str = ""
    denominator: str = ""
    of: Names = ()
    exclude: Names = ()
    target: str = ""
    categories: Names = ()
    variant: str = ""
    base: str = ""
    against: str = ""
    weights: dict[str, Fraction] = {}
    group: str = ""
    refusal: str = ""
    length: str = ""
    helpfulness: str | None = None
    pair: str = ""
    probabilities: Names = ()
    q: Fraction = Fraction(1, 2)
    ddof: Whole = 1
    log: str = "2"
    between: dict[str, Names] = {}  # one column, with no labels for all of its groups
    method: str = ""
    columns: Names = ()
    test: str = ""
    alternative: Literal["two-sided", "less", "greater"] = "two-sided"
    null_value: str | None = None
    continuity: bool | None = None
    tie_correction: bool = True
    draws: Whole | None = None
    level: str = "0.95"
    model: str = ""
    predictors: Names = ()
    reference: dict[str, str] = {}
    offset: str | None = None
    cluster: Names = ()
    # These are no keys of a measure. The first is what `target` names, and a quantity gives the others.
    resolved_target: Target | None = None
    report: str | None = None
    term: str | None = None

    @field_validator("between", mode="before")
    @classmethod
    def _column_alone(cls, value: Any) -> Any:
        return without_extensions(value) if isinstance(value, dict) else {value: ()}

    @property
    def shared_column(self) -> str | None:
        """For a share with no `of`: the column in which every label gets its share."""
        return self.column if self.measure == "share" and not self.of else None


class Unpivot(View):
    columns: Names = ()
    match: str | None = None
    names: Names
    values: str


class Pivot(View):
    by: Names
    names: str
    values: str | tuple[str, ...]


class Join(View):
    table: str
    by: dict[str, str] | Names
    unmatched: Literal["error", "dropped", "kept"] = "error"

    @property
    def pairs(self) -> dict[str, str]:
        """Each of our columns, with the other table's that it must equal."""
        return self.by if isinstance(self.by, dict) else {name: name for name in self.by}


class Aggregate(View):
    by: Names = ()
    columns: dict[str, Compute]
    keep_rows: bool = False

    @field_validator("columns", mode="before")
    @classmethod
    def _own_column_by_default(cls, value: Any) -> Any:
        return {
            name: {"column": "" if keys.get("measure") == "count" else name, **keys}
            for name, keys in without_extensions(value).items()
        }


class StepEntry(View):
    """One item of `steps`, which has just one of these."""

    filter: str | None = None
    calculate: dict[str, str] | None = None
    unpivot: Unpivot | None = None
    pivot: Pivot | None = None
    join: Join | None = None
    aggregate: Aggregate | None = None

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if not self.model_fields_set or (self.unpivot and not (self.unpivot.columns or self.unpivot.match)):
            raise ValueError("the step lacks a key")
        return self

    @property
    def key(self) -> str:
        return min(self.model_fields_set)

    @property
    def formulas(self) -> dict[Pointer, str]:
        """By their places within the step."""
        if self.filter is not None:
            return {("filter",): self.filter}
        return {("calculate", name): text for name, text in (self.calculate or {}).items()}


class TableEntry(View):
    version: str = FIRST.version  # no key of a table: that of its card's format
    path: str | None = None
    made_from: str | tuple[str, ...] = Field((), alias="from")
    url: str | None = None
    sha256: str | None = None
    sheet: str | None = None
    records: str | None = None
    rows: Literal["cells", "samples"] = "samples"
    keys: Names = ()
    columns: dict[str, Column] = {}
    steps: tuple[StepEntry, ...] = ()
    counts: Counts | None = None
    text: str | None = None
    media: Names = ()
    summarises: str | None = None
    withheld: str | None = None
    incomplete: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _counts_make_cells(cls, value: Any) -> Any:
        is_new = value.get("version", FIRST.version) != FIRST.version
        return {"rows": "cells", **value} if is_new and value.get("counts") else value

    @property
    def sources(self) -> tuple[str, ...]:
        """The tables that it is made `from`."""
        return tuple(_as_list(self.made_from))

    @property
    def uses(self) -> tuple[str, ...]:
        """The tables that it is made from, and those that it joins."""
        return (*self.sources, *(step.join.table for step in self.steps if step.join))

    def header_of(self, name: str) -> str:
        """The header under which the file has one of the card's columns."""
        return (self.columns[name].header if name in self.columns else None) or name


class Condition(View):
    """One entry of a `where`."""

    labels: Names = ()
    negated: bool = False
    bounds: dict[str, str] = {}

    @model_validator(mode="before")
    @classmethod
    def _from_card(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return {"labels": value}
        if "not" in value:
            return {"labels": value["not"], "negated": True}
        return value if "labels" in value else {"bounds": without_extensions(value) or None}


class Quantity(View):
    metric: str = ""  # empty where there is a formula
    formula: str | None = None
    operands: dict[str, "Quantity"] = Field({}, alias="with")
    report: str | None = None
    term: str | None = None
    where: dict[str, Condition] = {}
    take: Take | None = None
    across: Names = ()
    minus: "Quantity | None" = None
    over: "Quantity | None" = None

    @model_validator(mode="after")
    def _take_goes_with_across(self) -> Self:
        if (self.take is None) == bool(self.across):
            raise ValueError("take and across go together")
        if not (self.metric or self.formula):
            raise ValueError("a quantity has a metric or a formula")
        return self

    @property
    def name(self) -> str:
        return self.metric or " ".join(str(self.formula).split())

    def plain(self, **keys: Any) -> "Quantity":
        """Its metric or formula alone, with no `where`, `take` or operator but those among `keys`."""
        own = {key: getattr(self, key) for key in ("metric", "formula", "operands", "report", "term")}
        return Quantity(**own, **keys)


class Metric(View):
    name: str
    unit: Unit
    worse: Literal["higher", "lower", "neither"] | None = None
    table: str | None = None
    compute: Quantity | Compute = Field(union_mode="left_to_right")

    @model_validator(mode="before")
    @classmethod
    def _own_column_by_default(cls, value: Any) -> Any:
        compute = value.get("compute", {}) if isinstance(value, dict) else None
        if isinstance(compute, dict) and compute.keys().isdisjoint(("metric", "formula")):
            return {**value, "compute": {"column": value.get("name"), **compute}}
        return value


class Headline(Quantity):
    """What claims and decision rules share. Their stated results stay raw, since each is judged alone."""

    id: str
    per: Names = ()
    adjust: str | None = None


class Claim(Headline):
    value: Any = None
    scale: str | None = None
    at: Any = None
    asserted: str | None = None


class DecisionRule(Headline):
    rule: str = ""
    flag_if: dict[str, str]
    verdict: Any = None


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
_RESULTS = ("at", "interval", "value", "verdict")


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
    return table.withheld is not None or "rows" in table.model_fields_set or table.version != FIRST.version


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
