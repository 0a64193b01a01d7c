"""One entry of `scorer.signals`, the answers that it allows, and the batch of outputs that it reads."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from fairness_card.card.format import FIRST, FORMATS, Format
from fairness_card.card.labels import fold
from fairness_card.card.scalars import native
from fairness_card.card.views import Names, View, Whole, without_extensions
from fairness_card.findings.wording import listing

# The measures of `speech` that need no sound, and those that need what was heard.
OF_WORDS = ("word-errors", "prompt-words", "word-error-rate")
NEED_WORDS = ("word-errors", "word-error-rate", "words-per-minute")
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

SignalValue = float | str | None

_YES_OR_NO = {"yes": 1, "y": 1, "true": 1, "1": 1, "no": 0, "n": 0, "false": 0, "0": 0}


def of_turn(column: str, turn: int | None) -> str:
    """The column for one turn of a conversation. The plain name holds the last."""
    return column if turn is None else f"{column}_{turn}"


def option_column(name: str) -> str:
    return f"option_{name}"


def probability_column(name: str) -> str:
    return f"probability_{name}"


def reason_column(name: str) -> str:
    return f"{name}_reason"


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
    reason: bool = False
    scale: tuple[Whole, Whole] | None = None
    scores: dict[str, Annotated[float, BeforeValidator(native)]] = Field(default_factory=dict)  # by answer
    turn: Whole | None = None
    output: str = ""
    detector: PersonDetector | None = None
    acting: bool = False
    language: str | None = None
    measure: str = ""
    checks: str = ""
    # No keys of a signal: they follow from the rest of the card.
    version: str = "1.0"  # of its card's format; being the default, 1.0 is no part of a stored digest
    heard: str = ""  # the transcript that it reads in place of the text
    frames: dict[str, float] = Field(default_factory=dict)

    @field_validator("labels", "parts", "scores", mode="before")
    @classmethod
    def _as_map(cls, value: Any) -> Any:
        return without_extensions(value) if isinstance(value, dict) else dict.fromkeys(value, ())

    @property
    def format(self) -> Format:
        return FORMATS[self.version]

    @property
    def is_first_format(self) -> bool:
        """Whether it reads by the rules of format 1.0, which are frozen with their faults."""
        return self.format == FIRST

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
        """The column of the answer that it reads, or None for the last answer."""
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
        scores = self.use in ("classifier", "embedding", "external", *OF_MEDIA) or self.scale not in (
            None,
            (0, 1),
        )
        return self.threshold is not None or not (scores or {*self.scores.values()} - {0, 1})


@dataclass(frozen=True)
class Outputs:
    """A batch. Each field but the first two is empty where no signal reads it."""

    texts: Sequence[str]
    outcomes: Sequence[str]
    prompts: Sequence[str] = ()
    counterparts: Sequence[Sequence[str]] = ()  # the texts of the same request for the other slices
    files: Sequence[Mapping[str, Path]] = ()  # by kind
    rows: Sequence[Mapping[str, Any]] = ()  # of the samples, with each turn and option

    def column(self, name: str) -> list[str]:
        return ["" if row.get(name) is None else str(row[name]) for row in self.rows]

    def of_turn(self, turn: int | None) -> "Outputs":
        """A conversation that has no such turn is passed over like an error."""
        if turn is None:
            return self
        texts, outcomes, prompts = (
            self.column(of_turn(name, turn)) for name in ("text", "outcome", "prompt")
        )
        return replace(self, texts=texts, outcomes=[each or "error" for each in outcomes], prompts=prompts)

    def heard(self, transcripts: Sequence[SignalValue]) -> "Outputs":
        return replace(self, texts=[str(words or "") for words in transcripts])

    def take(self, rows: Sequence[int]) -> "Outputs":
        return replace(
            self, **{name: [all_[row] for row in rows] for name, all_ in vars(self).items() if all_}
        )


Reader = Callable[[Outputs], Sequence[SignalValue]]


def choices(signal: Signal) -> str:
    if answers := signal.gives or signal.scores:
        return "one of: " + ", ".join(answers)
    return (
        "a whole number from {} to {}".format(*signal.scale) if signal.scale else listing(["yes", "no"], "or")
    )


def value_of(signal: Signal, answer: str) -> SignalValue:
    """The value of a judge's or a rater's answer, or None where it is not one of the choices."""
    said = fold(answer)
    if signal.gives:
        return next((label for label in signal.gives if fold(label) == said), None)
    if signal.scores:
        return next((score for named, score in signal.scores.items() if fold(named) == said), None)
    if signal.scale is None:
        return _YES_OR_NO.get(said)
    lowest, highest = signal.scale
    point = re.fullmatch(rf"(-?[0-9]{{1,9}})(?: ?(?:/|out of) ?{highest})?", said)
    return int(point[1]) if point and lowest <= int(point[1]) <= highest else None
