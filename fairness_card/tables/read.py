"""The one way from a card's entry for a table to its cells: `read_rows`, then the steps, then `to_cells`."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from fairness_card.card.labels import Spellings, fold
from fairness_card.card.views import Column, TableEntry
from fairness_card.files import Access
from fairness_card.findings import Pointer, Problem, ProblemError
from fairness_card.tables.cells import Cells
from fairness_card.tables.formats.source import Hints, RawBatch, Source, text_rows
from fairness_card.tables.from_cells import cells_from_cells
from fairness_card.tables.from_samples import cells_from_samples
from fairness_card.tables.headers import Needs, SourceColumn, hints_for, is_cells, match_columns
from fairness_card.tables.lineage import Drop, Origin
from fairness_card.tables.locate import TableFiles, find_files, folder_problems, wrong_hash
from fairness_card.tables.notation import Mark
from fairness_card.tables.problem_log import ProblemLog, ReadAgainError, located, table_problem
from fairness_card.tables.rows import Batch, Rows, Step
from fairness_card.tables.steps import CompareStored, KeepListed


@dataclass(frozen=True)
class Reading:
    """What was read from one table."""

    file: str  # as findings name it
    cells: Cells | None  # None where the table as a whole is unreadable
    problems: tuple[Problem, ...] = ()
    columns: tuple[str, ...] = ()  # all that the table has, read or not, by the card's names
    unreadable: frozenset[str] = frozenset()  # columns left out of `cells` for an error among `problems`
    listed: KeepListed = field(default_factory=KeepListed)
    files: TableFiles | None = None  # None for a frame, and where they were not found
    origins: Mapping[str, Origin] = field(default_factory=dict)  # for a table with steps, of each column
    drops: tuple[Drop, ...] = ()  # of its steps, and of those of the tables that it rests on
    unread: tuple[Drop, ...] = ()  # in the same tables, the answers that chose no option, as if dropped


class Opened(NamedTuple):
    source: Source
    names: list[str]  # of its files, as findings give them
    files: TableFiles | None


class TableReader:
    """Reads the tables of one command. A table is read once, however often its card is then checked."""

    def __init__(self, access: Access) -> None:
        self.access = access
        self._read: dict[Pointer, tuple[TableEntry, Needs, Reading]] = {}

    def read(
        self,
        at: Pointer,
        entry: TableEntry,
        needs: Needs,
        steps: Sequence[Step] = (),
        *,
        by: Callable[[], Reading] | None = None,
    ) -> Reading:
        """Reads the table whose entry is at `at`. Bad input never raises: it comes back as problems.

        `by` takes the place of the usual reading, for a table that has `steps` or that others use.
        """
        unpinned, earlier = entry.model_copy(update={"sha256": None}), self._read.get(at)
        if earlier is None or earlier[0] != unpinned or not earlier[1].covers(needs):
            self._read[at] = (
                unpinned,
                needs,
                self._guarded(at, entry, by or partial(self._plainly, at, entry, needs, steps)),
            )
        reading, stated = self._read[at][2], (entry.sha256 or "").lower()
        problems, files = reading.problems, reading.files
        if files is None:
            return reading
        if (
            stated
            and stated != files.sha256
            and all(problem.rule != "table-not-data" for problem in problems)
        ):
            problems = (wrong_hash(files, stated, (*at, "sha256")), *problems)
        return replace(reading, problems=(*problems, *folder_problems(files, entry, needs, at)))

    def open(self, at: Pointer, entry: TableEntry, hints: Hints) -> Opened:
        """Opens a table's frame or its files. Raises `ProblemError` where it cannot."""
        if at[0] == "tables" and (name := str(at[-1])) in self.access.frames:
            from fairness_card.tables.formats.frame import open_frame

            return Opened(open_frame(self.access.frames[name], hints), [f"<DataFrame {name}>"], None)
        files = find_files(entry, self.access, at)
        try:
            return Opened(files.open(hints, self.access), files.names, files)
        except ProblemError as error:
            raise UnopenedError(located(error.problem, at, files.names), files) from error

    def _plainly(self, at: Pointer, entry: TableEntry, needs: Needs, steps: Sequence[Step]) -> Reading:
        source, names, files = self.open(at, entry, hints_for(entry, needs))
        with ThreadPoolExecutor(1) as beside:
            hashing = beside.submit(lambda: entry.sha256 and files and files.sha256)
            reading = read_source(source, entry, needs, steps, names, at)
        hashing.result()
        return replace(reading, file=files.name, files=files) if files else reading

    def _guarded(self, at: Pointer, entry: TableEntry, read: Callable[[], Reading]) -> Reading:
        try:
            return read()
        except UnopenedError as error:
            return Reading(error.files.name, None, (error.problem,), files=error.files)
        except ProblemError as error:
            problem = error.problem
        except OSError as error:
            message = f"the table cannot be read: {str(error.strerror).lower()}"
            problem = Problem("file-unreadable", at, message, "check the file and its permissions")
        except MemoryError:
            hint = "group by fewer columns, or run on a machine with more memory"
            problem = Problem("table-too-large", at, "the table does not fit in memory", hint)
        finally:
            pa.default_memory_pool().release_unused()  # Arrow would keep it, and what follows is NumPy's
        return Reading(
            str(self.access.folder / entry.path) if entry.path else entry.url or str(at[-1]), None, (problem,)
        )


class UnopenedError(ProblemError):
    """A table's files are there, and so have a hash, but cannot be read."""

    def __init__(self, problem: Problem, files: TableFiles) -> None:
        super().__init__(problem)
        self.files = files


def read_source(
    source: Source, entry: TableEntry, needs: Needs, steps: Sequence[Step], files: list[str], at: Pointer
) -> Reading:
    if not source.headers:
        empty = table_problem("table-empty", "the table has no rows", "check that this is the right file", 1)
        return Reading(files[0], None, (located(empty, at, files),))
    marks: dict[str, Mark] = {}
    listed = KeepListed()
    while True:
        rows, cells = read_rows(source, entry, needs, [listed, *steps, CompareStored()], files, marks), None
        log = rows.log
        try:
            cells = to_cells(rows)
        except ReadAgainError:
            continue
        except ProblemError as error:
            log.add(error.problem)
        for warning in source.warnings:
            log.note(warning)
        columns = tuple(dict.fromkeys([*rows.column_map.columns, *sorted(rows.computed)]))
        problems, unreadable = tuple(log.problems(at, files)), frozenset(log.unreadable) - needs.optional
        return Reading(files[0], None if log.is_fatal else cells, problems, columns, unreadable, listed)


def read_rows(
    source: Source,
    entry: TableEntry,
    needs: Needs,
    steps: Sequence[Step],
    files: list[str],
    marks: dict[str, Mark],
) -> Rows:
    log = ProblemLog(needs.optional)
    return Rows(source, match_columns(source, entry, needs, log), entry, needs, steps, files, marks, log)


def to_cells(rows: Rows) -> Cells | None:
    """Sums the rows into cells. Gives None where `rows.log` has a problem that leaves nothing to sum."""
    if rows.log.is_fatal:
        return None
    return cells_from_cells(rows) if is_cells(rows.entry) else cells_from_samples(rows)


class TextTable:
    """A file of prompts or ratings, or one that no card describes yet, whose rows are wanted as text.

    It raises `ProblemError`, with the file and line, where the file cannot be read.
    """

    def __init__(
        self,
        files: TableFiles,
        at: Pointer,
        expected: Collection[str] = (),
        required: Collection[str] = (),
        entry: TableEntry | None = None,
        *,
        all_headers: bool = False,
    ) -> None:
        """An `entry` gives the sheet, and `columns` that are known to be sound.

        With `all_headers`, or any that is `required`, a JSON file is searched for keys that turn up late.
        """
        self.files, self._at, entry = files, at, entry or TableEntry()
        needed = frozenset(fold(entry.header_of(name)) for name in (*required, *entry.columns))
        hints = replace(hints_for(entry, Needs()), headers=needed.union(map(fold, expected)), required=needed)
        with self._locating():
            self._source = files.open(hints, Access(Path()))
            if required or all_headers:
                self._source.find_all_headers()
        found = {name: Spellings(self._source.headers).find(entry.header_of(name)) for name in entry.columns}
        self._mapped = {
            name: SourceColumn(header, entry.columns[name]) for name, header in found.items() if header
        }
        self.headers = (
            *self._mapped,
            *(header for header in self._source.headers if header not in self._mapped),
        )
        self.header_line = self._source.header_line

    def rows(self, headers: Mapping[str, str]) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row's line, and its cells under the names that `headers` maps to the file's own."""
        log = ProblemLog()
        sources = {
            name: self._mapped.get(header) or SourceColumn(header, Column())
            for name, header in headers.items()
        }
        with self._locating():
            for raw in self._source.batches(
                list(dict.fromkeys(each.header for each in sources.values())), log
            ):
                batch = Batch(raw, sources, log, {}, is_typed=True)
                yield from text_rows(RawBatch({name: batch.mapped(name) for name in headers}, raw.positions))
        if error := next((each for each in log.problems(self._at, self.files.names) if each.is_error), None):
            raise ProblemError(error)

    @contextmanager
    def _locating(self) -> Iterator[None]:
        try:
            yield
        except ProblemError as error:
            raise ProblemError(located(error.problem, self._at, self.files.names)) from error
