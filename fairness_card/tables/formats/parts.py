"""Several files as one table. Their names can give them columns."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from fairness_card.card.labels import Spellings, fold
from fairness_card.findings import ProblemError
from fairness_card.tables.arrays import from_texts, stacked
from fairness_card.tables.formats.source import RawBatch, Source
from fairness_card.tables.problem_log import NEXT_FILE, ProblemLog, table_error, table_problem

_BATCH_ROWS, _BATCH_BYTES = 2**14, 2**22


class Parts(Source):
    def __init__(self, constants: Sequence[Mapping[str, str]], open_part: Callable[[int], Source]) -> None:
        """`constants` has, for each file, the labels that its name gives to all of its rows."""
        self._sources: list[Source] = []
        self._constants = constants
        self._rowless: set[int] = set()
        self.closing_labels: dict[int, str] = {}
        for index in range(len(constants)):
            with _in_part(index):
                self._sources.append(open_part(index))
        self.separator = max(source.separator for source in self._sources)
        self.keeps_digits = all(source.keeps_digits for source in self._sources)
        self._gather()

    def _gather(self) -> None:
        kinds = dict.fromkeys(source.headers for source in self._sources)
        twice = [header for own in kinds for header in repeated(own)]
        self.headers = (
            *dict.fromkeys([*united(kinds), *(h for constants in self._constants for h in constants)]),
            *sorted(twice),
        )

    def find_all_headers(self) -> None:
        for index, source in enumerate(self._sources):
            with _in_part(index):
                source.find_all_headers()
        self._gather()

    def batches(self, wanted: Sequence[str], log: ProblemLog) -> Iterator[RawBatch]:
        """Small files share a batch, since each batch has its cost."""
        held: list[RawBatch] = []
        rows = size = 0
        for batch in self._batches(wanted, log):
            held.append(batch)
            rows, size = rows + len(batch.positions), size + sum(c.nbytes for c in batch.columns.values())
            if rows > _BATCH_ROWS or size > _BATCH_BYTES:
                yield _joined(held)
                held, rows, size = [], 0, 0
        if held:
            yield _joined(held)

    def _batches(self, wanted: Sequence[str], log: ProblemLog) -> Iterator[RawBatch]:
        every = set(self.headers)
        try:
            for index, (source, constants) in enumerate(zip(self._sources, self._constants, strict=True)):
                stored, own, last = own_headers(wanted, source.headers, every), ProblemLog(), None
                with _in_part(index):
                    for batch in source.batches(list(stored.values()), own):
                        last = batch if (rows := len(batch.positions)) else last
                        columns = {
                            h: batch.columns[stored[h]]
                            if h in stored
                            else from_texts([constants.get(h, "")] * rows)
                            for h in wanted
                        }
                        yield RawBatch(columns, batch.positions + index * NEXT_FILE)
                log.absorb(own, index * NEXT_FILE)
                if last is None:
                    self._rowless.add(index)
                else:
                    self.closing_labels |= shifted(last.closing_label(), index * NEXT_FILE)
        finally:
            self._gather()
        self.warnings = tuple(
            replace(warning, line=index * NEXT_FILE + (warning.line or 1))
            for index, source in enumerate(self._sources)
            for warning in source.warnings
        )


class NamedParts(Parts):
    """The files that match a path with `{NAME}` in it. None may be blank, or have a column of that name."""

    def batches(self, wanted: Sequence[str], log: ProblemLog) -> Iterator[RawBatch]:
        yield from super().batches(wanted, log)
        message, hint = "this file has no rows, so it adds none", "check that none were lost"
        self.warnings += tuple(
            table_problem("table-part-empty", message, hint, index * NEXT_FILE + 1)
            for index in sorted(self._rowless)
        )

    def _gather(self) -> None:
        named = {fold(name): name for name in self._constants[0]}
        kinds = {(source.headers, source.is_blank): index for index, source in enumerate(self._sources)}
        for (headers, is_blank), index in kinds.items():
            position = index * NEXT_FILE + self._sources[index].header_line
            if is_blank:
                raise table_error("table-empty", "the file is blank", "write it again, or move it", position)
            if taken := next((named[fold(header)] for header in headers if fold(header) in named), None):
                message = f"the file has a column {taken}, and the path gives it one too"
                raise table_error("table-header-twice", message, f"rename {{{taken}}} in the path", position)
        super()._gather()


def united(header_rows: Iterable[Sequence[str]]) -> list[str]:
    """The headers of several tables as one. Two may spell a header differently, and one may have both."""
    names: dict[str, None] = {}
    first_spellings: dict[str, str] = {}
    for own in header_rows:
        spelt = Spellings(own)
        for header in own:
            first = first_spellings.setdefault(fold(header), header)
            names[first if spelt.find(first) == header else header] = None
    return list(names)


def own_headers(wanted: Iterable[str], own: Sequence[str], every: Container[str]) -> dict[str, str]:
    """How one of those tables spells each wanted header that it has."""
    spelt = Spellings(own)
    return {name: h for name in wanted if (h := spelt.find(name)) and (h == name or h not in every)}


def shifted(labels: Mapping[int, str], by: int) -> dict[int, str]:
    return {position + by: label for position, label in labels.items()}


def _joined(batches: Sequence[RawBatch]) -> RawBatch:
    if not batches[1:]:
        return batches[0]
    columns = {header: stacked([batch.columns[header] for batch in batches]) for header in batches[0].columns}
    return RawBatch(columns, np.concatenate([batch.positions for batch in batches]))


@contextmanager
def _in_part(index: int) -> Iterator[None]:
    try:
        yield
    except ProblemError as error:
        if error.problem.line is not None:
            error.problem = replace(error.problem, line=error.problem.line + index * NEXT_FILE)
        raise


def repeated(headers: Sequence[str]) -> list[str]:
    return [header for header, times in Counter(headers).items() if times > 1]


def partitions(name: str) -> dict[str, str]:
    """A subfolder named `COLUMN=LABEL`, as pandas and Spark write them, gives its parts that column."""
    pairs = (folder.partition("=") for folder in Path(name).parent.parts if "=" in folder)
    return {unquote(key): unquote(label).replace("__HIVE_DEFAULT_PARTITION__", "") for key, _, label in pairs}
