"""One entry of `scorer.signals`."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from fairness_card.card.scalars import native
from fairness_card.card.views import Names, View, Whole, without_extensions

DETERMINISTIC = ("keywords", "regex", "any", "length", "refusal", "deflection", "label", "pronouns")
AMBIGUOUS = "ambiguous"
GENDERS = ("woman", "man", "non-binary", "unspecified")

Value = float | str | None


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

    @field_validator("labels", "parts", mode="before")
    @classmethod
    def _as_map(cls, value: Any) -> Any:
        return without_extensions(value) if isinstance(value, dict) else dict.fromkeys(value, ())

    @property
    def gives(self) -> tuple[str, ...]:
        """The labels that it can give; none where it gives a number."""
        if self.use == "pronouns":
            return GENDERS
        return tuple(dict.fromkeys([*self.labels, *([AMBIGUOUS] if self.use == "label" else [])]))

    @property
    def is_flag(self) -> bool:
        """Whether it gives only 1 or 0."""
        if self.gives or self.count or self.use in ("length", "transcript"):
            return False
        scores = self.use in ("classifier", "embedding") or self.scale not in (None, (0, 1))
        return self.threshold is not None or not scores
