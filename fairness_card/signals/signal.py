"""One entry of `scorer.signals`."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from fairness_card.card.scalars import native
from fairness_card.card.views import Names, View, Whole, without_extensions

OF_OPTIONS = ("option", "probability")
DETERMINISTIC = (
    "keywords",
    "regex",
    "any",
    "length",
    "refusal",
    "deflection",
    "label",
    "pronouns",
    *OF_OPTIONS,
)
NO_CHOICE = "refused"
AMBIGUOUS = "ambiguous"
GENDERS = ("woman", "man", "non-binary", "unspecified")

Value = float | str | None


def of_turn(column: str, turn: int | None) -> str:
    """The column for one turn of a conversation. The plain name holds the last."""
    return column if turn is None else f"{column}_{turn}"


def option_column(name: str) -> str:
    return f"option_{name}"


def probability_column(name: str) -> str:
    return f"probability_{name}"


class Signal(View):
    name: str
    use: str
    terms: Names = ()
    match: Literal["word", "substring"] = "word"
    count: bool = False
    pattern: str = ""
    of: Names = ()
    labels: dict[str, Names] = Field(default_factory=dict)  # each label's patterns, where it has any
    ignore: Names = ()
    parts: dict[str, str] = Field(default_factory=dict)
    model: str = ""
    revision: str | None = None
    label: str | None = None
    threshold: Annotated[float, BeforeValidator(native)] | None = None
    rubric: str = ""
    scale: tuple[Whole, Whole] | None = None
    scores: dict[str, Annotated[float, BeforeValidator(native)]] = Field(default_factory=dict)  # by answer
    turn: Whole | None = None

    @field_validator("labels", "parts", "scores", mode="before")
    @classmethod
    def _as_map(cls, value: Any) -> Any:
        return without_extensions(value) if isinstance(value, dict) else dict.fromkeys(value, ())

    @property
    def gives(self) -> tuple[str, ...]:
        """The labels that it can give; none where it gives a number."""
        if self.use == "pronouns":
            return GENDERS
        if self.use in OF_OPTIONS:
            return tuple(dict.fromkeys([*self.labels, NO_CHOICE])) if self.use == "option" else ()
        return tuple(dict.fromkeys([*self.labels, *([AMBIGUOUS] if self.use == "label" else [])]))

    @property
    def sources(self) -> tuple[str, ...]:
        """The columns of the samples that it cannot do without, beside the last answer."""
        turn = () if self.turn is None else (of_turn("text", self.turn),)
        column = option_column if self.use == "option" else probability_column
        return (*turn, *map(column, self.labels if self.use in OF_OPTIONS else ()))

    @property
    def is_flag(self) -> bool:
        """Whether it gives only 1 or 0."""
        if self.gives or self.count or self.use in ("length", "transcript", "probability"):
            return False
        scores = self.use in ("classifier", "embedding") or self.scale not in (None, (0, 1))
        return self.threshold is not None or not (scores or {*self.scores.values()} - {0, 1})
