"""The one way from a card's entry for a table to its cells."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace

from fairness_card.card.views import TableEntry
from fairness_card.findings import Pointer, Problem, ProblemError
from fairness_card.tables.cell_rows import read_cell_rows
from fairness_card.tables.columns import OtherMarksError, Scan
from fairness_card.tables.faults import Faults, TableError, as_problem
from fairness_card.tables.formats import open_file
from fairness_card.tables.formats.source import NewHeadersError, Sought, Source
from fairness_card.tables.locate import locate
from fairness_card.tables.notation import Mark
from fairness_card.tables.outcome import SpoiledError
from fairness_card.tables.plan import headers_sought, is_cells, make_plan
from fairness_card.tables.request import Access, Needs, Reading
from fairness_card.tables.sample_rows import read_sample_rows
from fairness_card.tables.totals import TotalRowsError


def read_table(
    name: str, entry: TableEntry, needs: Needs, access: Access, at: Pointer | None = None
) -> Reading:
    """Bad input never raises: it comes back as problems that point at `at`, the table's entry."""
    at = ("tables", name) if at is None else at
    file = str(access.folder / (entry.path or name))
    try:
        path = locate(entry.path or "", access, (*at, "path"))
        source = open_file(path, Sought(*headers_sought(entry, needs), entry.sheet))
    except ProblemError as error:
        return Reading(file, None, (error.problem,))
    except TableError as error:
        return Reading(file, None, (as_problem(error.fault, at, [file]),))
    reading = _read_source(source, entry, needs, [file], at)
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    if entry.sha256 and entry.sha256.lower() != digest:
        problem = Problem("table-hash", (*at, "sha256"), "the file has another hash", "pin it again")
        reading = replace(reading, problems=(problem, *reading.problems))
    return replace(reading, sha256=digest)


def _read_source(source: Source, entry: TableEntry, needs: Needs, files: list[str], at: Pointer) -> Reading:
    """One pass for a tidy table. A pass that learns how the table must be read starts another."""
    marks: Mapping[str, Mark] = {}
    while True:
        faults, cells = Faults(), None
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
        return Reading(
            files[0], None if faults.spoils_table else cells, problems, columns, frozenset(faults.spoiled)
        )
