"""Where a table's bytes are: in a file, in a folder of parts, or in the cache after a download."""

import os
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path

from fairness_card.card.views import TableEntry
from fairness_card.findings import Pointer, Problem, ProblemError
from fairness_card.findings.wording import clip
from fairness_card.tables import limits
from fairness_card.tables.formats import open_file
from fairness_card.tables.formats.parts import Parts
from fairness_card.tables.formats.source import Sought, Source
from fairness_card.tables.locate import locate
from fairness_card.tables.request import Access

_PART_SUFFIXES = (".parquet", ".pq", ".jsonl", ".jsonl.gz", ".ndjson", ".ndjson.gz")
_FETCH_HINT = "add --fetch to download it from its url"


@dataclass(frozen=True)
class Origin:
    name: str  # as findings give it
    parts: dict[str, Path]  # by their names within a folder; a single file has the name ""

    @property
    def files(self) -> list[str]:
        return [str(Path(self.name, part)) if part else self.name for part in self.parts]

    def open(self, sought: Sought, access: Access) -> Source:
        before = [0, *accumulate(path.stat().st_size for path in self.parts.values())]

        def open_part(index: int, path: Path) -> Source:
            def advance(done: int) -> None:
                if access.progress:
                    access.progress(self.name, before[index] + done, before[-1])

            return open_file(path, replace(sought, advance=advance))

        return open_part(0, self.parts[""]) if "" in self.parts else Parts(self.parts, open_part)


def find_origin(entry: TableEntry, access: Access, at: Pointer) -> Origin:
    """Raises `ProblemError`."""
    missing = Problem(
        "file-missing", (*at, "url") if entry.url else at, "the table has no path", "add its path"
    )
    if entry.path is not None:
        try:
            path = locate(entry.path, access, (*at, "path"), folder=True)
        except ProblemError as error:
            if error.problem.rule != "file-missing":
                raise
            missing = error.problem
        else:
            parts = _parts(path, access, (*at, "path")) if path.is_dir() else {"": path}
            return Origin(str(access.folder / entry.path), parts)
    if entry.url and access.fetch:
        from fairness_card.tables.fetch import fetch

        return Origin(entry.url, {"": fetch(entry.url, entry.sha256, at, access.progress)})
    raise ProblemError(replace(missing, hint=_FETCH_HINT) if entry.url else missing)


def _parts(folder: Path, access: Access, at: Pointer) -> dict[str, Path]:
    """In the order of their names. Those that start with `.` or `_` are a writer's own bookkeeping."""
    found = []
    for parent, folders, files in os.walk(folder, onerror=_raise):
        folders[:] = [name for name in folders if not name.startswith((".", "_"))]
        names = [
            name
            for name in files
            if name.lower().endswith(_PART_SUFFIXES) and not name.startswith((".", "_"))
        ]
        # A linked folder is not followed; `locate` refuses it, so that its parts are not missed in silence.
        found += [
            Path(parent, name)
            for name in names + [name for name in folders if Path(parent, name).is_symlink()]
        ]
    if not 0 < len(found) <= limits.PARTS:
        amount = f"over the limit of {limits.PARTS:,}" if found else "no"
        message = f"{clip(folder.name)} is a folder with {amount} Parquet or JSON Lines parts"
        raise ProblemError(Problem("file-unreadable", at, message, "name one file that holds the table"))
    names = sorted(path.relative_to(folder).as_posix() for path in found)
    return {
        name: locate(os.path.relpath(folder / name, access.folder.resolve()), access, at) for name in names
    }


def _raise(error: OSError) -> None:
    raise error
