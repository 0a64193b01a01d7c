"""What every format gives the reader, and a folder of Parquet or JSON Lines parts as one such source."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from fairness_card.card.labels import fold
from fairness_card.findings import Problem, ProblemError
from fairness_card.tables.arrays import as_text, from_numpy, from_texts
from fairness_card.tables.cells import Integers
from fairness_card.tables.problem_log import NEXT_FILE, ProblemLog


@dataclass(frozen=True)
class RawBatch:
    columns: Mapping[str, pa.Array]  # by header
    positions: Integers  # per row
    first_column: Callable[[], pa.Array] | None = None  # where a spreadsheet writes `Total`


@dataclass(frozen=True)
class Hints:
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


class Source:
    """A table's file, opened. A new format extends this, and is listed in `open_file`."""

    headers: tuple[str, ...] = ()  # without stray spaces; an unnamed column has ""
    header_line = 1
    separator = ""  # of delimited text
    keeps_digits = False  # whether `0.20` is stored with its last zero
    warnings: tuple[Problem, ...] = ()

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


class Folder(Source):
    """A subfolder named `COLUMN=LABEL`, as pandas and Spark write them, gives its parts that column."""

    def __init__(self, parts: Mapping[str, Path], open_part: Callable[[int, Path], Source]) -> None:
        self._sources: list[Source] = []
        self._constants = [partitions(name) for name in parts]
        for index, path in enumerate(parts.values()):
            with _in_part(index):
                self._sources.append(open_part(index, path))
        self._gather()

    def _gather(self) -> None:
        headers = [header for source in self._sources for header in source.headers]
        twice = [h for source in self._sources for h in _repeated(source.headers)]
        self.headers = (
            *dict.fromkeys([*headers, *(h for constants in self._constants for h in constants)]),
            *twice,
        )

    def find_all_headers(self) -> None:
        for index, source in enumerate(self._sources):
            with _in_part(index):
                source.find_all_headers()
        self._gather()

    def batches(self, wanted: Sequence[str], log: ProblemLog) -> Iterator[RawBatch]:
        try:
            for index, (source, constants) in enumerate(zip(self._sources, self._constants, strict=True)):
                stored = [header for header in wanted if header in source.headers]
                with _in_part(index):
                    for batch in source.batches(stored, log):
                        rows = len(batch.positions)
                        others = {h: _constant(constants.get(h, ""), rows) for h in wanted if h not in stored}
                        yield RawBatch({**batch.columns, **others}, batch.positions + index * NEXT_FILE)
        finally:
            self._gather()
        self.warnings = tuple(
            replace(warning, line=index * NEXT_FILE + 1)
            for index, source in enumerate(self._sources)
            for warning in source.warnings
        )


@contextmanager
def _in_part(index: int) -> Iterator[None]:
    try:
        yield
    except ProblemError as error:
        if error.problem.line is not None:
            error.problem = replace(error.problem, line=error.problem.line + index * NEXT_FILE)
        raise


def _repeated(headers: Sequence[str]) -> list[str]:
    return [header for header, times in Counter(headers).items() if times > 1]


def partitions(name: str) -> dict[str, str]:
    pairs = (folder.partition("=") for folder in Path(name).parent.parts if "=" in folder)
    return {unquote(key): unquote(label).replace("__HIVE_DEFAULT_PARTITION__", "") for key, _, label in pairs}


def _constant(text: str, rows: int) -> pa.Array:
    return pa.DictionaryArray.from_arrays(from_numpy(np.zeros(rows, np.int32)), from_texts([text]))
