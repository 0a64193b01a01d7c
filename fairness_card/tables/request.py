"""What is asked of the table reader, and what it answers."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from fairness_card.card.model import Column
from fairness_card.files import hash_files
from fairness_card.findings import Problem
from fairness_card.tables.cells import Cells

if TYPE_CHECKING:
    from fairness_card.tables.columns import Block


class Scoring(Protocol):
    """Works out columns from raw outputs. A column of the same name in the file must agree with them."""

    @property
    def names(self) -> frozenset[str]:
        """The columns that it can work out."""

    @property
    def reads(self) -> frozenset[str]:
        """The columns that it reads, where the table has them."""

    @property
    def texts(self) -> frozenset[str]:
        """Those of them in which a value that is not text counts as absent."""

    def possible_with(self, columns: Collection[str]) -> frozenset[str]:
        """The columns that it works out from a table with these."""

    def score(self, block: "Block") -> None:
        """Fills in the block's `computed`, `unanswered` and `verbatim`."""


@dataclass(frozen=True)
class Needs:
    """The columns to read, by the card's names. One that the table lacks is left out, without a finding."""

    labels: frozenset[str] = frozenset()
    numbers: frozenset[str] = frozenset()
    rates: frozenset[str] = frozenset()  # the numbers that lie in 0 to 1 and stand for a whole count
    per_output: frozenset[str] = frozenset()  # the numbers on which the samples of one cell must agree
    declared: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # the card's own spellings
    n: bool = True  # whether a table of cells must have `n`; without one, each row counts once
    computed: Scoring | None = None
    guarded: frozenset[str] = frozenset()  # mapping one of these may not hide a header of its own name
    verbatim: frozenset[str] = frozenset()  # in samples, the texts to keep for each cell
    optional: frozenset[str] = (
        frozenset()
    )  # the labels and numbers that only checks read: a fault is no finding
    inherited: Mapping[str, Column] = field(
        default_factory=dict
    )  # a finer table's, where their headers exist


@dataclass(frozen=True)
class Reading:
    file: str  # as findings name it
    cells: Cells | None  # None where a fault spoils the whole table
    problems: tuple[Problem, ...] = ()
    columns: tuple[str, ...] = ()  # all that the table has, read or not, by the card's names
    spoiled: frozenset[str] = frozenset()  # columns left out of `cells` for a fault among `problems`
    paths: tuple[Path, ...] = ()  # the file, or a folder's parts
    hashed: str | None = None  # while reading, which is done only where the card states a hash

    @property
    def sha256(self) -> str | None:
        return self.hashed or (hash_files(self.paths) if self.paths else None)
