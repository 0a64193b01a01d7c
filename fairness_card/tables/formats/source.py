"""What every format gives the reader: its headers, and batches of the columns that are asked for."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from fairness_card.card.labels import fold
from fairness_card.tables.arrays import from_texts
from fairness_card.tables.cells import Integers
from fairness_card.tables.problem_log import Fault, Faults


@dataclass(frozen=True)
class Batch:
    columns: Mapping[str, pa.Array]  # by header
    places: Integers  # per row
    first_column: Callable[[], pa.Array] | None = None  # where a spreadsheet writes `Total`


@dataclass(frozen=True)
class Sought:
    """What the card says of a table before it is opened."""

    headers: frozenset[str] = frozenset()  # folded; they tell the header row from a title
    required: frozenset[str] = frozenset()  # those of them that must be there
    sheet: str | None = None
    texts: frozenset[str] = frozenset()  # those that hold raw outputs, where a number or a list is none
    advance: Callable[[int], None] = field(default=lambda done: None)  # told how many bytes were read

    def hits(self, cells: Sequence[str]) -> int:
        return len(self.headers.intersection(fold(cell[:200]) for cell in cells))

    def is_met_by(self, cells: Sequence[str]) -> bool:
        return self.hits(cells) > 0 and self.required <= set(map(fold, cells))


class NewHeadersError(Exception):
    """A column that is sought turned up late. The source now lists it, and must be read again."""


class Source:
    headers: tuple[str, ...] = ()  # without stray spaces; an unnamed column has ""
    header_place = 1
    separator = ""  # of delimited text
    keeps_digits = False  # whether `0.20` is stored with its last zero
    warnings: tuple[Fault, ...] = ()

    def batches(self, wanted: Sequence[str], faults: Faults) -> Iterator[Batch]:
        raise NotImplementedError


def batch_of(rows: Sequence[Sequence[str]], places: Sequence[int], wanted: Mapping[str, int]) -> Batch:
    columns = {header: from_texts([row[index] for row in rows]) for header, index in wanted.items()}
    return Batch(columns, np.array(places, np.int64), lambda: from_texts([row[0] for row in rows]))
