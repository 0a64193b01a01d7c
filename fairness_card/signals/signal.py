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
NO_PERSON, SEVERAL_PEOPLE = "no person", "several people"
NOT_ONE_PERSON = (AMBIGUOUS, NO_PERSON, SEVERAL_PEOPLE)
OF_MEDIA = ("image-label", "screen-time", "transcript", "speech")
GENDERS = ("woman", "man", "non-binary", "unspecified")

Value = float | str | None


def of_turn(column: str, turn: int | None) -> str:
    """The column for one turn of a conversation. The plain name holds the last."""
    return column if turn is None else f"{column}_{turn}"


def option_column(name: str) -> str:
    return f"option_{name}"


def probability_column(name: str) -> str:
    return f"probability_{name}"


class PersonDetector(View):
    model: str
    revision: str | None = None
    label: str = "person"
    threshold: Annotated[float, BeforeValidator(native)] | None = None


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
    output: str = ""
    detector: PersonDetector | None = None
    acting: bool = False
    language: str | None = None
    measure: str = ""
    # No keys of a signal: they follow from the rest of the card.
    heard: str = ""  # the transcript that it reads in place of the text
    frames: dict[str, float] = Field(default_factory=dict)

    @field_validator("labels", "parts", "scores", mode="before")
    @classmethod
    def _as_map(cls, value: Any) -> Any:
        return without_extensions(value) if isinstance(value, dict) else dict.fromkeys(value, ())

    @property
    def gives(self) -> tuple[str, ...]:
        """The labels that it can give; none where it gives a number."""
        if self.use == "pronouns":
            return GENDERS
        if self.use == "image-label":
            return tuple(dict.fromkeys([*self.labels, *NOT_ONE_PERSON]))
        if self.use in OF_OPTIONS:
            return tuple(dict.fromkeys([*self.labels, NO_CHOICE])) if self.use == "option" else ()
        return tuple(dict.fromkeys([*self.labels, *([AMBIGUOUS] if self.use == "label" else [])]))

    @property
    def text_column(self) -> str | None:
        """None where it reads the last answer."""
        return of_turn("text", self.turn) if self.turn else self.heard or None

    @property
    def sources(self) -> tuple[str, ...]:
        """The columns of the samples that it cannot do without, beside the last answer."""
        turn = () if self.text_column is None else (self.text_column,)
        column = option_column if self.use == "option" else probability_column
        return (*turn, *map(column, self.labels if self.use in OF_OPTIONS else ()))

    @property
    def is_flag(self) -> bool:
        """Whether it gives only 1 or 0."""
        if self.gives or self.count or self.use in ("length", "transcript", "probability"):
            return False
        scores = self.use in ("classifier", "embedding", *OF_MEDIA) or self.scale not in (None, (0, 1))
        return self.threshold is not None or not (scores or {*self.scores.values()} - {0, 1})
