"""A check yields a `Problem` under a rule of the catalogue. With its file and line, it is a `Finding`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

Severity = Literal["error", "warning"]

Pointer = tuple[str | int, ...]

LIKE_PROBLEMS_SHOWN = 5


@dataclass(frozen=True)
class Rule:
    """What a finding means, with a piece of a card `before` and `after` it is fixed."""

    name: str
    area: str
    severity: Severity
    summary: str
    explanation: str
    before: str
    after: str


@cache
def catalogue() -> dict[str, Rule]:
    import tomllib  # a card with no finding never needs it

    return {
        name: Rule(name=name, area=file.stem, **fields)
        for file in sorted((Path(__file__).parent / "rules").glob("*.toml"))
        for name, fields in tomllib.loads(file.read_text(encoding="utf-8")).items()
    }


class Finding(BaseModel):
    """One error or warning, where it is, and how to fix it."""

    model_config = ConfigDict(frozen=True)

    rule: str
    severity: Severity
    message: str
    hint: str
    file: str
    line: int
    column: int
    pointer: str
    detail: str | None = None
    page: int | None = None  # in a PDF, where `line` is 1


def place_of(finding: Finding) -> str:
    return finding.file + (f", page {finding.page}" if finding.page else f":{finding.line}:{finding.column}")


@dataclass(frozen=True)
class Problem:
    """What a check yields: a finding whose line is still to be looked up from its pointer, `at`."""

    rule: str
    at: Pointer
    message: str
    hint: str
    detail: str | None = None
    on_key: bool = False  # show the position of the key at `at`, not of its value
    file: str | None = None  # a table's file, where the error is not in the card
    line: int | None = None
    column: int = 1
    page: int | None = None
    offset: int | None = None  # in a formula, the index of the character that is at fault

    @property
    def severity(self) -> Severity:
        return catalogue()[self.rule].severity

    @property
    def is_error(self) -> bool:
        return self.severity == "error"


class ProblemError(Exception):
    """An error in the input that stops the step at hand."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.message)
        self.problem = problem


class CannotRunError(Exception):
    """The command could not run at all: no such file, a wrong option, a missing extra."""


class BadFileError(ProblemError, CannotRunError):
    """A problem in a file that no card describes, so that no report can hold it."""

    def __str__(self) -> str:
        problem = self.problem
        place = ":".join(str(part) for part in (problem.file, problem.line) if part)
        return f"{place and f'{place}: '}{problem.message}; {problem.hint}"


def json_pointer(at: Pointer) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in at)


def shorten(
    problems: Sequence[Problem], total: int | None = None, most: int = LIKE_PROBLEMS_SHOWN
) -> list[Problem]:
    """Cut a run of like problems, saying on the last one how many of `total` were left out."""
    shown = list(problems[:most])
    left_out = (len(problems) if total is None else total) - len(shown)
    if shown and left_out > 0:
        shown[-1] = replace(shown[-1], message=f"{shown[-1].message} (and {left_out:,} more like it)")
    return shown
