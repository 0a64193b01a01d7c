"""The one way from a card's entry for a table to its cells."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pyarrow as pa

from fairness_card.card.model import TableEntry
from fairness_card.files import Access, hash_files
from fairness_card.findings import Pointer, Problem, ProblemError
from fairness_card.tables.columns import Scan
from fairness_card.tables.formats.source import NewHeadersError, Source
from fairness_card.tables.from_cells import read_cell_rows
from fairness_card.tables.from_samples import read_sample_rows
from fairness_card.tables.headers import is_cells, make_plan, sought_in
from fairness_card.tables.locate import Origin, find_origin, folder_problems, wrong_hash
from fairness_card.tables.notation import Mark, OtherMarksError
from fairness_card.tables.outcome import SpoiledError
from fairness_card.tables.problem_log import Fault, Faults, TableError, as_problem
from fairness_card.tables.request import Needs, Reading
from fairness_card.tables.total_rows import TotalRowsError


def read_table(
    name: str, entry: TableEntry, needs: Needs, access: Access, at: Pointer | None = None
) -> Reading:
    """Bad input never raises: it comes back as problems that point at `at`, the table's entry."""
    at = ("tables", name) if at is None else at
    if access.remembered is None:
        return _read(name, entry, needs, access, at)
    asked = (at, entry, replace(needs, computed=None), needs.computed and needs.computed.names)
    if not any(earlier == asked for earlier, _ in access.remembered):
        access.remembered.append((asked, _read(name, entry, needs, access, at)))
    reading: Reading = next(reading for earlier, reading in access.remembered if earlier == asked)
    return reading


def _read(name: str, entry: TableEntry, needs: Needs, access: Access, at: Pointer) -> Reading:
    if name in access.frames:
        from fairness_card.tables.formats.frame import Frame

        frame = Frame(access.frames[name], sought_in(entry, needs))
        return _read_source(frame, entry, needs, [f"<DataFrame {name}>"], at)
    try:
        return _read_origin(find_origin(entry, access, at), entry, needs, access, at)
    except ProblemError as error:
        problem = error.problem
    except OSError as error:
        message = f"the table cannot be read: {str(error.strerror).lower()}"
        problem = Problem("file-unreadable", at, message, "check the file and its permissions")
    except MemoryError:
        hint = "group by fewer columns, or run on a machine with more memory"
        problem = Problem("table-too-large", at, "the table does not fit in memory", hint)
    return Reading(str(access.folder / entry.path) if entry.path else entry.url or name, None, (problem,))


def _read_origin(origin: Origin, entry: TableEntry, needs: Needs, access: Access, at: Pointer) -> Reading:
    paths, stated = tuple(origin.parts.values()), (entry.sha256 or "").lower()
    with ThreadPoolExecutor(1) as beside:
        hashing = beside.submit(hash_files, paths) if stated else None
        try:
            source = origin.open(sought_in(entry, needs), access)
        except TableError as error:
            reading = Reading(origin.name, None, (as_problem(error.fault, at, origin.files),))
        else:
            reading = _read_source(source, entry, needs, origin.files, at)
    pa.default_memory_pool().release_unused()  # Arrow would keep it, and what follows is NumPy's
    problems, found = reading.problems, hashing.result() if hashing else None
    if found and found != stated and not any(problem.rule == "table-not-data" for problem in problems):
        problems = (wrong_hash(paths, stated, found, (*at, "sha256")), *problems)
    problems += tuple(folder_problems(origin, entry, needs, at))
    return replace(reading, file=origin.name, problems=problems, paths=paths, hashed=found)


def _read_source(source: Source, entry: TableEntry, needs: Needs, files: list[str], at: Pointer) -> Reading:
    """One pass for a tidy table. A pass that learns how the table must be read starts another."""
    marks: Mapping[str, Mark] = {}
    while True:
        faults, cells = Faults(needs.optional), None
        if not source.headers:
            empty = Fault("table-empty", "the table has no rows", "check that this is the right file", 1)
            return Reading(files[0], None, (as_problem(empty, at, files),))
        plan = make_plan(source, entry, needs, faults)
        scan = Scan(source, plan, entry, needs, files, marks, faults)
        try:
            if not faults.spoils_table:
                cells = read_cell_rows(scan) if is_cells(entry) else read_sample_rows(scan)
        except NewHeadersError:
            continue
        except OtherMarksError as error:
            marks = error.marks
            continue
        except TotalRowsError as error:
            faults = error.faults
        except TableError as error:
            faults.add(error.fault)
        except SpoiledError:
            pass
        for warning in source.warnings:
            faults.note(warning)
        columns = tuple(dict.fromkeys([*plan.columns, *sorted(scan.computed)]))
        problems = tuple(faults.problems(at, files))
        spoiled = frozenset(faults.spoiled) - needs.optional
        return Reading(files[0], None if faults.spoils_table else cells, problems, columns, spoiled)
