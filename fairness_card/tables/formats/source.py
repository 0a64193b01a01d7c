"""What every format gives the reader: a `Source` of rows, in batches."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairness_card.card.labels import fold
from fairness_card.findings import Problem
from fairness_card.tables.arrays import as_text, from_texts
from fairness_card.tables.cells import Integers
from fairness_card.tables.problem_log import ProblemLog


@dataclass(frozen=True)
class RawBatch:
    columns: Mapping[str, pa.Array]  # by header
    positions: Integers  # per row
    first_column: Callable[[], pa.Array] | None = None  # where a spreadsheet writes `Total`

    def closing_label(self) -> dict[int, str]:
        """The text that opens the last row and no other, under that row's position; or nothing."""
        if self.first_column is None or len(first := self.first_column()) < 2:
            return {}
        is_alone = pc.equal(first, first[-1]).true_count == 1
        return {int(self.positions[-1]): first[-1].as_py()} if is_alone else {}


@dataclass(frozen=True)
class Hints:
    """What the card says of a table before it is opened."""

    headers: frozenset[str] = frozenset()  # folded; they tell the header row from a title
    required: frozenset[str] = frozenset()  # those of them that must be there
    sheet: str | None = None
    texts: frozenset[str] = frozenset()  # those that hold raw outputs, where a number or a list is none
    advance: Callable[[int], None] = field(default=lambda done: None)  # told how many bytes were read
    records: str | None = None
    has_header: bool = True
    is_one_of_many: bool = False
    is_first_format: bool = True
    unpivots: Callable[[str], bool] | None = None  # whether a step's pattern asks for a header

    def numbered(self, headers: Sequence[str]) -> tuple[str, ...]:
        """Since format 1.1, a column without a header is named by its position."""
        if self.is_first_format:
            return tuple(headers)
        return tuple(header or f"_{position}" for position, header in enumerate(headers, 1))

    def hits(self, cells: Sequence[str]) -> int:
        return len(self.headers.intersection(fold(cell[:200]) for cell in self.numbered(cells)))

    def is_met_by(self, cells: Sequence[str]) -> bool:
        return self.hits(cells) > 0 and self.required <= set(map(fold, cells))


class Source:
    """A table's file, opened. A new format extends this, and is listed in `open_file`."""

    headers: tuple[str, ...] = ()  # without stray spaces; an unnamed column has ""
    header_line = 1
    separator = ""  # of delimited text
    keeps_digits = False  # whether `0.20` is stored with its last zero
    calculated: frozenset[str] = frozenset()  # the headers of columns that formulas made
    warnings: tuple[Problem, ...] = ()
    # Where several files or steps hide which row closes a file: each one's `closing_label`, after a pass.
    closing_labels: Mapping[int, str] = MappingProxyType({})
    is_blank = False  # whether it has no text at all, as a file that was never written

    @property
    def is_typed(self) -> bool:
        """Whether all its numbers are stored as numbers, so that no point in one parts thousands."""
        return not (self.keeps_digits or self.separator)

    def find_all_headers(self) -> None:
        """Completes `headers`, in a format whose rows can each bring new ones."""

    def batches(self, wanted: Sequence[str], log: ProblemLog) -> Iterator[RawBatch]:
        raise NotImplementedError


def batch_of(rows: Sequence[Sequence[str]], positions: Sequence[int], wanted: Mapping[str, int]) -> RawBatch:
    columns = {header: from_texts([row[index] for row in rows]) for header, index in wanted.items()}
    return RawBatch(columns, np.array(positions, np.int64), lambda: from_texts([row[0] for row in rows]))


def text_rows(batch: RawBatch) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row with its position, and its cells as text."""
    columns = [as_text(column).to_pylist() for column in batch.columns.values()]
    for position, *cells in zip(batch.positions.tolist(), *columns, strict=True):
        yield position, dict(zip(batch.columns, cells, strict=True))
