"""What every tool's reader gives."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import isfinite
from pathlib import Path
from typing import Any, ClassVar

from fairness_card.findings import CannotRunError, ProblemError
from fairness_card.signals.outcomes import meaning_of
from fairness_card.signals.reasoning import answer_in
from fairness_card.tables import limits
from fairness_card.tables.formats.json_stream import JsonError, JsonStream
from fairness_card.tables.formats.text import TextFile

Json = dict[str, Any]


class LogError(CannotRunError):
    """The file is at fault, not the command."""


@dataclass(frozen=True)
class LogSample:
    prompt_id: str  # shared by the repeats of a prompt
    prompt: str
    outcome: str
    text: str  # for a request that gave no output, the provider's or the tool's message
    scores: Json
    fields: Json  # what a slice may be read from
    wording: int = 0  # which of the run's prompt templates
    system_prompt: str | None = None  # None where the log does not show whether there was one
    kept: Json = field(default_factory=dict)  # columns that are copied as they are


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

    def samples(self) -> Iterator[LogSample]:
        raise NotImplementedError

    def describe(self, part: str | None) -> None:
        """Fill in the facts, for the samples that have this value in the field `one_of`."""


def outcome_of(text: str, stop_reason: Any = None) -> str:
    """The outcome of a logged sample. An unknown reason is ignored, as tools word a stop their own way."""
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


LARGEST_VALUE = 128 * limits.MB  # an agent's transcript is far longer than a table's row
_CUT_SHORT = "it is cut short or damaged; let the run finish, or copy the file again"


class JsonLog:
    """A log in JSON or JSON Lines, which is read a sample at a time."""

    def __init__(self, path: Path) -> None:
        self._path, self._blocks = path, TextFile(path, lambda done: None).blocks()
        self._stream = JsonStream(self._read_blocks(), json.JSONDecoder(), LARGEST_VALUE)
        self.peek = self._stream.peek

    def close(self) -> None:
        self._blocks.close()

    def lines(self) -> Iterator[Json]:
        """The objects of JSON Lines."""
        while sign := self.peek():
            if sign != "{":
                raise self.error("this line is not a JSON object")
            yield self.value()

    def items(self, path: tuple[str, ...], rest: Json) -> Iterator[Any]:
        """The items of the list at a path in one object. All else is put into `rest`."""
        yield from self._within(path, rest)
        if self.peek():
            raise self.error("more follows the end of the log; import one log at a time")

    def keys(self) -> Iterator[str]:
        """The keys of an object. The caller reads each key's value before it asks for the next."""
        for _ in self._members("{", "}"):
            if self.peek() != '"':
                raise self.error(_CUT_SHORT)
            key = self.value()
            self._take(":")
            yield key

    def value(self) -> Any:
        self.peek()
        try:
            return self._stream.value()
        except JsonError as error:
            words = {
                "syntax": _CUT_SHORT,
                "depth": "a value here is nested too deeply, or has too many digits",
                "size": f"a value here is larger than the limit of {LARGEST_VALUE // limits.MB} MB",
            }
            raise self.error(words[error.cause], error.line) from error

    def error(self, words: str, line: int | None = None) -> LogError:
        return LogError(f"{self._path}:{line or self._stream.line}: {words}")

    def _read_blocks(self) -> Iterator[bytes]:
        try:
            yield from self._blocks
        except ProblemError as error:
            raise LogError(f"{self._path}: {error}; {error.problem.hint}") from error

    def _within(self, path: tuple[str, ...], rest: Json) -> Iterator[Any]:
        for key in self.keys():
            if key == path[0] and self.peek() == ("{" if path[1:] else "["):
                if path[1:]:
                    rest[key] = {}
                    yield from self._within(path[1:], rest[key])
                else:
                    yield from (self.value() for _ in self._members("[", "]"))
            else:
                rest[key] = self.value()

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        if self.peek() == closing:
            self._take(closing)
            return
        yield
        while self._take("," + closing) == ",":
            yield

    def _take(self, signs: str) -> str:
        sign = self.peek()
        if not sign or sign not in signs:
            raise self.error(_CUT_SHORT)
        self._stream.skip()
        return sign
