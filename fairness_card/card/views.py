"""Typed views of a card's tables, steps, metrics, claims and rules."""

from collections.abc import Container, Mapping
from fractions import Fraction
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)

from fairness_card.card.format import FIRST
from fairness_card.card.scalars import native
from fairness_card.findings import Pointer


def without_extensions(mapping: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in mapping.items() if not key.startswith("x-")}


def names_a_quantity(keys: Container[str]) -> bool:
    """Whether a claim, a rule or a `compute` with these keys is worked out from other metrics."""
    return "metric" in keys or "formula" in keys


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Names = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
Whole = Annotated[int, BeforeValidator(native)]
Unit = Literal["rate", "count", "score"]
Take = Literal["max", "min", "gap", "ratio", "mean", "median", "sd"]


_MAPS = ("where", "columns", "flag_if", "weights", "calculate", "operands", "reference", "by", "stars")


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
    scale: Literal["percent"] | None = None

    @property
    def changes_text(self) -> bool:
        return self.extract is not None or self.scale is not None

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
    ambiguous: bool = False
    q: Fraction = Fraction(1, 2)
    ddof: Whole = 1
    log: str = "2"
    between: dict[str, Names] = {}  # one column, with no labels for all of its groups
    method: str = ""
    columns: Names = ()
    test: str = ""
    alternative: Literal["two-sided", "less", "greater"] = "two-sided"
    null_value: str | None = None
    margin: str | None = None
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

    @property
    def value_columns(self) -> tuple[str, ...]:
        return tuple(_as_list(self.values))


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
    header: bool = True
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
    def is_first_format(self) -> bool:
        return self.version == FIRST.version

    @property
    def sources(self) -> tuple[str, ...]:
        """The tables that it is made `from`."""
        return tuple(_as_list(self.made_from))

    @property
    def uses(self) -> tuple[str, ...]:
        """The tables that it is made from, and those that it joins."""
        return (*self.sources, *(step.join.table for step in self.steps if step.join))

    @property
    def is_summed(self) -> bool:
        """Whether one of its steps makes a row from several."""
        return any(step.pivot or (step.aggregate and not step.aggregate.keep_rows) for step in self.steps)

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
        if isinstance(compute, dict) and not names_a_quantity(compute):
            return {**value, "compute": {"column": value.get("name"), **compute}}
        return value


class Headline(Quantity):
    """What claims and decision rules share. Their stated results stay raw, since each is judged alone."""

    id: str
    per: Names = ()
    adjust: str | None = None


class DocumentEntry(View):
    path: str | None = None
    url: str | None = None
    sha256: str | None = None


class Printed(View):
    """Where in a document the numbers of a claim stand."""

    document: str = Field(alias="in")
    under: str | None = None
    text: str | None = None
    table: Any = None  # as written, since `2` is a place and `"2"` is a label
    rows: Names = ()
    columns: Names = ()
    row: Names = ()
    column: Names = ()
    labels: dict[str, Names] = {}
    number: Whole | tuple[Names | None, ...] | None = Field(None, union_mode="left_to_right")
    stars: dict[str, str] = {}

    @field_validator("number", mode="wrap")
    @classmethod
    def _labels_stay_text(cls, value: Any, handler: Any) -> Any:
        if not isinstance(value, list):
            return handler(value)
        return tuple(item if item is None else tuple(_as_list(item)) for item in value)


def printed_within(end: Any, at: Pointer) -> Pointer | None:
    """Where an end of an interval has a `printed` map, if it does: `in` alone may be a group's label."""
    if isinstance(end, dict) and isinstance(end.get("printed"), dict):
        end, at = end["printed"], (*at, "printed")
    is_one = isinstance(end, dict) and "in" in end and not end.keys().isdisjoint(("text", "table"))
    return at if is_one else None


class Claim(Headline):
    value: Any = None
    scale: str | None = None
    at: Any = None
    asserted: str | None = None


class DecisionRule(Headline):
    rule: str = ""
    flag_if: dict[str, str]
    verdict: Any = None
