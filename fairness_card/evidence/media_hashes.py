"""Holds the media files that a table lists to their hashes. No file is decoded."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from fairness_card.card.model import Card
from fairness_card.card.views import TableEntry
from fairness_card.evidence.needs import hash_column, media_columns
from fairness_card.files import Access, hash_files, locate
from fairness_card.findings import Pointer, Problem, ProblemError
from fairness_card.findings.wording import clip, counted, suggest
from fairness_card.tables.problem_log import ProblemLog, table_problem
from fairness_card.tables.read import Reading


@dataclass(frozen=True)
class MediaFile:
    path: str  # from the card's folder
    sha256: str

    def locate(self, access: Access, at: Pointer = ()) -> Path | None:
        """The file's path, or None if it is absent. Raises `ProblemError` if it may not be followed."""
        try:
            return locate(self.path, access, at)
        except ProblemError as error:
            if error.problem.rule == "file-missing":
                return None
            raise


def tables_with_media(card: Card, readings: Mapping[str, Reading], access: Access) -> dict[str, TableEntry]:
    return {
        name: entry.view
        for name, entry in card.tables.items()
        if entry.view and entry.view.media and name not in access.frames
        if name in readings and readings[name].cells is not None
    }


def media_problems(card: Card, readings: Mapping[str, Reading], access: Access) -> Iterator[Problem]:
    for name, entry in tables_with_media(card, readings, access).items():
        yield from _problems(name, entry, readings[name], access)


def _problems(name: str, entry: TableEntry, reading: Reading, access: Access) -> Iterator[Problem]:
    at, log = ("tables", name, "media"), ProblemLog()
    wanted = media_columns(entry)
    files = reading.files.names if reading.files else []
    if lacking := [column for column in wanted if column not in reading.listed.columns]:
        hint = "each needs its hashes in NAME_sha256; " + suggest(lacking[0], reading.columns, "columns")
        yield Problem("column-unknown", at, f"{files[0]} has no column {clip(lacking[0])}", hint)
        return
    seen: set[MediaFile] = set()
    hashes: dict[Path, str] = {}
    absent = []
    for position, row in reading.listed.rows():
        for column in entry.media:
            file = MediaFile(row[column], row[hash_column(column)].lower())
            if not file.path or file in seen:
                continue
            seen.add(file)
            try:
                if (path := file.locate(access)) is None:
                    absent.append(file.path)
                elif file.sha256 != _hash(path, hashes):
                    log.note(_changed(file, position))
            except ProblemError as error:
                log.note(
                    table_problem(error.problem.rule, error.problem.message, error.problem.hint, position)
                )
    yield from log.problems(at, files)
    if absent:
        how_many = f"{len(absent):,} of {counted(len(seen), 'media file')}"
        message = f"{how_many} cannot be found, such as {clip(absent[0])}"
        hint = (
            "no number depends on them; to have them checked, put them at those paths from the card's folder"
        )
        yield Problem("media-absent", at, message, hint)


def _hash(path: Path, known: dict[Path, str]) -> str:
    if path not in known:
        try:
            known[path] = hash_files([path])
        except OSError as error:
            message = f"{clip(path.name)} cannot be read: {str(error.strerror).lower()}"
            raise ProblemError(Problem("file-unreadable", (), message, "check its permissions")) from error
    return known[path]


def _changed(file: MediaFile, position: int) -> Problem:
    if not file.sha256:
        return table_problem(
            "media-hash", f"this row gives no hash for {clip(file.path)}", "add its SHA-256", position
        )
    message = f"{clip(file.path)} is not the file whose hash this row gives"
    hint = "restore the file that was scored; saving or converting it again changes its bytes"
    return table_problem("media-hash", message, hint, position)
