"""A folder of Parquet or JSON Lines parts as one table."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from fairness_card.findings import ProblemError
from fairness_card.tables.arrays import from_numpy, from_texts
from fairness_card.tables.formats.source import RawBatch, Source
from fairness_card.tables.problem_log import NEXT_FILE, ProblemLog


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
