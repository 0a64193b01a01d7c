"""Collects the problems of a table as it streams, with the file and line of each."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fairness_card.findings import Pointer, Problem, shorten
from fairness_card.findings.problems import LIKE_PROBLEMS_SHOWN
from fairness_card.tables.arrays import Flags

# A place is a line, plus this much for each earlier part where the table is a folder.
PART = 2**40


@dataclass(frozen=True)
class Fault:
    rule: str
    message: str
    hint: str
    place: int | None = None  # None where the fault is in the card
    within: Pointer = ()  # below the table's entry


class TableError(Exception):
    """A fault that stops the reading."""

    def __init__(self, rule: str, message: str, hint: str, place: int | None = 1) -> None:
        super().__init__(message)
        self.fault = Fault(rule, message, hint, place)


class Faults:
    def __init__(self, optional: frozenset[str] = frozenset()) -> None:
        """A fault in an `optional` column leaves it unread, and is not reported."""
        self._optional = optional
        self.spoiled: set[str] = set()
        self.spoils_table = False
        self._shown: dict[tuple[str, str | None], list[Fault]] = {}
        self._counts: Counter[tuple[str, str | None]] = Counter()

    def note(self, fault: Fault, column: str | None = None, times: int = 1) -> None:
        """Record a fault that spoils nothing."""
        if column in self._optional:
            return
        self._counts[fault.rule, column] += times
        shown = self._shown.setdefault((fault.rule, column), [])
        if len(shown) < LIKE_PROBLEMS_SHOWN:
            shown.append(fault)

    def add(self, fault: Fault, column: str | None = None, times: int = 1) -> None:
        """Record a fault that spoils a column, or with none the whole table."""
        self.note(fault, column, times)
        if column is None:
            self.spoils_table = True
        else:
            self.spoiled.add(column)

    def add_rows(
        self, wrong: Flags, describe: Callable[[int], Fault], column: str | None, *, spoil: bool = True
    ) -> None:
        rows = np.flatnonzero(wrong).tolist()
        shown = rows[:LIKE_PROBLEMS_SHOWN]
        for row in shown:
            times = 1 + (len(rows) - len(shown) if row == shown[-1] else 0)
            (self.add if spoil else self.note)(describe(row), column, times)

    def problems(self, at: Pointer, files: Sequence[str]) -> Iterator[Problem]:
        for kind, shown in self._shown.items():
            yield from shorten([as_problem(fault, at, files) for fault in shown], self._counts[kind])


def as_problem(fault: Fault, at: Pointer, files: Sequence[str]) -> Problem:
    if fault.place is None:
        return Problem(fault.rule, (*at, *fault.within), fault.message, fault.hint)
    part, line = divmod(int(fault.place), PART)
    return Problem(fault.rule, at, fault.message, fault.hint, file=files[part], line=line)


def line_in_words(place: int, beside: int, files: Sequence[str]) -> str:
    """Name a second place, with its file where that differs from the finding's own."""
    part, line = divmod(int(place), PART)
    return f"line {line}" if part == beside // PART else f"line {line} of {files[part]}"
