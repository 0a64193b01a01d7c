"""A table of an SQLite file, which is opened read only. A finding gives the row's number.

Views, virtual tables and generated columns are not read, since they would run a stranger's SQL.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from fairness_card.card.labels import Spellings
from fairness_card.findings import ProblemError
from fairness_card.findings.wording import clip, counted, listing, suggest
from fairness_card.tables import limits
from fairness_card.tables.formats.source import Hints, RawBatch, Source, batch_of
from fairness_card.tables.formats.text import too_compressed
from fairness_card.tables.problem_log import ProblemLog, table_error, table_problem

_BATCH_ROWS = 2**14
_TABLES = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0 AND name NOT GLOB 'sqlite_*'"


class Sqlite(Source):
    def __init__(self, path: Path, hints: Hints) -> None:
        self._path = path
        for suffix in ("-wal", "-journal"):
            if (beside := path.with_name(path.name + suffix)).is_file() and beside.stat().st_size:
                message = f"some of the database's rows may still be in {clip(beside.name)}"
                raise table_error("table-unreadable", message, "open it once with sqlite3, and close it")
        with self._opened() as database:
            self._table = _chosen([str(name) for (name,) in database.execute(_TABLES)], hints.sheet)
            described = database.execute(f"PRAGMA table_info({_quoted(self._table)})")
            self._stored = [str(column[1]) for column in described]
        self.headers = hints.numbered([name.strip() for name in self._stored])

    def batches(self, wanted: Sequence[str], log: ProblemLog) -> Iterator[RawBatch]:
        stored = [_quoted(self._stored[self.headers.index(header)]) for header in wanted]
        indices = {header: index for index, header in enumerate(wanted)}
        rows: list[list[str]] = []
        done, size, allowed = 0, 0, limits.unpacked(self._path.stat().st_size)
        with self._opened() as database:
            query = f"SELECT {', '.join([*stored, 'NULL'])} FROM {_quoted(self._table)} NOT INDEXED"
            for row in database.execute(query):
                rows.append(["" if cell is None else str(cell) for cell in row])
                size += sum(map(len, rows[-1])) + 1
                if len(rows) == _BATCH_ROWS or size > limits.ROW_BYTES:
                    if (allowed := allowed - size) < 0:  # a column's default is stored once
                        raise too_compressed()
                    yield _batch(rows, done, indices)
                    rows, done, size = [], done + len(rows), 0
        yield _batch(rows, done, indices)

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(f"{self._path.as_uri()}?mode=ro&immutable=1", uri=True)) as database:
                database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, limits.ROW_BYTES)
                database.execute("PRAGMA trusted_schema = OFF")
                yield database
        except (sqlite3.Error, UnicodeError) as error:
            message = f"the database cannot be read: {clip(str(error))}"
            raise table_error("table-unreadable", message, "download or write it again") from error


def _batch(rows: list[list[str]], done: int, indices: dict[str, int]) -> RawBatch:
    return batch_of(rows, range(done + 1, done + len(rows) + 1), indices)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _chosen(tables: list[str], sheet: str | None) -> str:
    if sheet is None and len(tables) == 1:
        return tables[0]
    if sheet is None:
        message, hint = (
            f"the database has {counted(len(tables), 'table')}",
            f"name one under `sheet`: {listing(tables, 'or')}",
        )
        raise ProblemError(table_problem("table-sheet", message, hint))
    if (found := Spellings(tables).find(sheet)) is None:
        message = f"the database has no table {clip(sheet)}; views are not read"
        raise ProblemError(
            table_problem("table-sheet", message, suggest(sheet, tables, "tables"), None, ("sheet",))
        )
    return found
