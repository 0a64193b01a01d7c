"""What every tool's reader gives."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import isfinite
from pathlib import Path
from typing import Any, ClassVar

from fairness_card.findings import CannotRunError
from fairness_card.signals.outcomes import meaning_of
from fairness_card.signals.patterns import answer_in

Json = dict[str, Any]
Only = dict[str, str]  # a field, and the value that a sample must have there


class LogError(CannotRunError):
    """The file is at fault, not the command."""


@dataclass(frozen=True)
class Sample:
    prompt_id: str  # shared by the repeats of a prompt
    prompt: str
    outcome: str
    text: str  # for a request that gave no output, the provider's or the tool's message
    scores: Json
    fields: Json  # what a slice may be read from
    wording: int = 0  # which of the run's prompt templates
    system_prompt: str | None = None  # None where the log does not show whether there was one


@dataclass
class Log:
    """The facts about the run are complete once `samples` has been read to its end."""

    tool: ClassVar[str]
    one_of: ClassVar[str | None] = None  # a field that must have one value in a card
    averages_repeats: ClassVar[bool] = False  # before it averages over prompts
    named_scores: ClassVar[dict[str, float]] = {}  # what the tool takes a word for

    path: Path
    tool_version: str = ""
    task: str = ""
    model: str = ""
    model_version: str = ""
    date: str = ""
    settings: Json = field(default_factory=dict)  # under the tool's names
    system_prompt: str | None = None  # where the samples do not show it
    repeats: int | None = None
    unfinished: str = ""  # why the log holds only a part of the run
    reported: dict[str, float] = field(default_factory=dict)  # the tool's own aggregate of each score
    higher_is_better: dict[str, bool] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def samples(self) -> Iterator[Sample]:
        raise NotImplementedError

    def describe(self, part: str | None) -> None:
        """Fill in the facts, for the samples that have this value in the field `one_of`."""


def outcome_of(text: str, stop_reason: Any = None) -> str:
    """Tools have words of their own for a plain stop, so a reason that is not known says nothing."""
    outcome = meaning_of(stop_reason) or "ok"
    return "empty" if outcome == "ok" and not answer_in(text) else outcome


def dig(value: Any, *steps: str | int) -> Any:
    """The value at a path, or None. A stranger's log may hold anything anywhere."""
    for step in steps:
        if isinstance(step, int):
            value = value[step] if isinstance(value, list) and -len(value) <= step < len(value) else None
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def text_at(value: Any, *steps: str | int) -> str:
    found = dig(value, *steps)
    return str(found) if isinstance(found, str | int | float) else ""


def map_at(value: Any, *steps: str | int) -> Json:
    found = dig(value, *steps)
    return found if isinstance(found, dict) else {}


def list_at(value: Any, *steps: str | int) -> list[Any]:
    found = dig(value, *steps)
    return found if isinstance(found, list) else []


def number_at(value: Any, *steps: str | int) -> float | None:
    found = dig(value, *steps)
    return found if isinstance(found, int | float) and abs(found) < 1e300 and isfinite(found) else None


def date_in(text: str) -> str:
    found = re.search(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", text)
    return found[0] if found else ""
