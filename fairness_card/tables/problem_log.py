"""Collects the problems of a table as it streams, with the file and line of each."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

import numpy as np

from fairness_card.findings import LIKE_PROBLEMS_SHOWN, Pointer, Problem, ProblemError, shorten
from fairness_card.tables.cells import Flags

# A row's position holds its file and its line in one number: the line, plus this much for each earlier file.
NEXT_FILE = 2**40

_Result = TypeVar("_Result")


def file_and_line(position: int, files: Sequence[str]) -> tuple[str, int]:
    index, line = divmod(int(position), NEXT_FILE)
    return files[index], line


def line_in_words(position: int, beside: int, files: Sequence[str]) -> str:
    """Names a second row in a finding about the row at `beside`, with its file if that is another."""
    file, line = file_and_line(position, files)
    return f"line {line}" if position // NEXT_FILE == beside // NEXT_FILE else f"line {line} of {file}"


def table_problem(
    rule: str, message: str, hint: str, position: int | None = None, within: Pointer = ()
) -> Problem:
    """A problem in the row at `position`, or else `within` the table's entry in the card.

    `located` makes it a problem of one table of one card.
    """
    return Problem(rule, within, message, hint, line=position)


def table_error(rule: str, message: str, hint: str, position: int | None = 1) -> ProblemError:
    """A problem that stops the reading."""
    return ProblemError(table_problem(rule, message, hint, position))


def located(problem: Problem, at: Pointer, files: Sequence[str]) -> Problem:
    if problem.line is None:
        return replace(problem, at=(*at, *problem.at))
    file, line = file_and_line(problem.line, files)
    return replace(problem, at=at, file=file, line=line)


class ProblemLog:
    """Keeps the first few problems of each rule and column, and counts the rest."""

    def __init__(self, optional: frozenset[str] = frozenset()) -> None:
        self._optional = optional  # a problem in one of these columns leaves it unread, and is not reported
        self.unreadable: set[str] = set()  # columns
        self.is_fatal = False  # whether the whole table is unreadable
        self._shown: dict[tuple[str, str | None], list[Problem]] = {}
        self._counts: Counter[tuple[str, str | None]] = Counter()

    def note(self, problem: Problem, column: str | None = None, times: int = 1) -> None:
        """Records a problem that leaves everything readable."""
        if column in self._optional:
            return
        self._counts[problem.rule, column] += times
        shown = self._shown.setdefault((problem.rule, column), [])
        if len(shown) < LIKE_PROBLEMS_SHOWN:
            shown.append(problem)

    def add(self, problem: Problem, column: str | None = None, times: int = 1) -> None:
        """Records a problem that makes a column unreadable, or without a column the whole table."""
        self.note(problem, column, times)
        if column is None:
            self.is_fatal = True
        else:
            self.unreadable.add(column)

    def add_rows(
        self, wrong: Flags, describe: Callable[[int], Problem], column: str | None, *, readable: bool = False
    ) -> None:
        """Records a problem for each `wrong` row. Only those that are shown are described."""
        rows = np.flatnonzero(wrong).tolist()
        shown = rows[:LIKE_PROBLEMS_SHOWN]
        for row in shown:
            times = 1 + (len(rows) - len(shown) if row == shown[-1] else 0)
            (self.note if readable else self.add)(describe(row), column, times)

    def absorb(self, other: "ProblemLog", shift: int) -> None:
        """Takes over the problems of one file of several, whose positions start at `shift`."""
        self.is_fatal |= other.is_fatal
        for (rule, column), shown in other._shown.items():
            for problem in shown:
                self.note(replace(problem, line=problem.line and problem.line + shift), column)
            self._counts[rule, column] += other._counts[rule, column] - len(shown)

    def clear(self) -> None:
        self._shown.clear()
        self._counts.clear()
        self.unreadable.clear()

    def problems(self, at: Pointer, files: Sequence[str]) -> Iterator[Problem]:
        for kind, shown in self._shown.items():
            yield from shorten([located(problem, at, files) for problem in shown], self._counts[kind])


class ReadAgainError(Exception):
    """A row showed that the rows above it were read wrongly: by a late column, or by its decimal comma."""


def until_settled(attempt: Callable[[], _Result]) -> _Result:
    """Makes a pass over a table as often as it takes to learn how to read it."""
    while True:
        with suppress(ReadAgainError):
            return attempt()
