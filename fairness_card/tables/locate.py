"""Where a table's bytes are: in one file or several, in a folder of parts, or in the cache of downloads."""

import codecs
import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path, PurePosixPath

from fairness_card.card.labels import fold
from fairness_card.card.views import TableEntry
from fairness_card.files import Access, digest, hash_files, locate
from fairness_card.findings import Pointer, Problem, ProblemError
from fairness_card.findings.wording import clip, listing
from fairness_card.tables import limits
from fairness_card.tables.formats import open_file
from fairness_card.tables.formats.parts import NamedParts, Parts, partitions
from fairness_card.tables.formats.source import Hints, Source
from fairness_card.tables.headers import Needs, hints_for
from fairness_card.tables.path_patterns import is_pattern, matching_files

_BLOCK = 2**20


def _blocks(paths: Iterable[Path]) -> Iterator[bytes]:
    for path in paths:
        with path.open("rb") as file:
            while block := file.read(_BLOCK):
                yield block + file.read(1) if block.endswith(b"\r") else block


_PART_SUFFIXES = (".parquet", ".pq", ".jsonl", ".jsonl.gz", ".ndjson", ".ndjson.gz")
_NOT_DATA = re.compile(r"(readme|licen[cs]e|notice)\b|.*\.(md|crc|py|r|sh|log|ya?ml|png|jpg)$", re.IGNORECASE)
_HIDDEN_DATA = (*_PART_SUFFIXES, ".csv", ".tsv")
_FETCH_HINT = "add --fetch to download it from its url"


@dataclass(frozen=True)
class TableFiles:
    name: str  # as findings give it
    parts: dict[str, Path]  # by their names within a folder; a single file has the name ""
    skipped: tuple[str, ...] = ()  # a folder's other files that may hold rows
    listed: tuple[str, ...] = ()  # the parts' paths from the card, where the hash is of a list of them
    labels: tuple[dict[str, str], ...] = ()  # for a path with `{NAME}`, those of each part
    folder: Path | None = None  # where the parts' names start, if not at `name`

    @property
    def names(self) -> list[str]:
        return [str(Path(self.folder or self.name, part)) if part else self.name for part in self.parts]

    @cached_property
    def sha256(self) -> str:
        if not self.listed:
            return hash_files(self.parts.values())
        pairs = zip(self.parts.values(), self.listed, strict=True)
        return digest("".join(f"{hash_files([path])}  {name}\n" for path, name in pairs))

    def open(self, hints: Hints, access: Access) -> Source:
        paths = list(self.parts.values())
        before = [0, *accumulate(path.stat().st_size for path in paths)]

        def open_part(index: int) -> Source:
            def advance(done: int) -> None:
                if access.progress:
                    access.progress(self.name, before[index] + done, before[-1])

            return open_file(paths[index], replace(hints, advance=advance, is_one_of_many=len(paths) > 1))

        if self.labels:
            return NamedParts(self.labels, open_part)
        return open_part(0) if "" in self.parts else Parts(list(map(partitions, self.parts)), open_part)


def find_files(entry: TableEntry, access: Access, at: Pointer) -> TableFiles:
    """Finds a table's file or folder, or downloads it. Raises `ProblemError` where it cannot."""
    missing = Problem(
        "file-missing", (*at, "url") if entry.url else at, "the table has no path", "add its path"
    )
    if entry.path is not None:
        try:
            return _at_path(entry.path, entry.is_first_format, access, (*at, "path"))
        except ProblemError as error:
            if error.problem.rule != "file-missing":
                raise
            missing = error.problem
    if entry.url and access.fetch:
        from fairness_card.tables.download import fetch

        return TableFiles(entry.url, {"": fetch(entry.url, entry.sha256, at, access.progress)})
    raise ProblemError(replace(missing, hint=_FETCH_HINT) if entry.url else missing)


def _at_path(written: str, is_first_format: bool, access: Access, at: Pointer) -> TableFiles:
    name = str(access.folder / written)
    if is_pattern(written) and not is_first_format and not os.path.lexists(name):
        found = matching_files(written, access, at)
        parts = {part: locate(part, access, at) for part in found}
        return TableFiles(
            name, parts, listed=tuple(found), labels=tuple(found.values()), folder=access.folder
        )
    try:
        path = locate(written, access, at, folder=True)
    except ProblemError as error:
        if error.problem.rule == "file-missing" and is_pattern(written):
            hint = '{NAME} stands for several files from format 1.1 on: write schema_version: "1.1"'
            error.problem = replace(error.problem, hint=hint)
        raise
    if not path.is_dir():
        return TableFiles(name, {"": path})
    files, start = _folder(name, path, access, at), PurePosixPath(written.replace("\\", "/"))
    return (
        files if is_first_format else replace(files, listed=tuple(str(start / part) for part in files.parts))
    )


def _folder(name: str, folder: Path, access: Access, at: Pointer) -> TableFiles:
    """Its parts in the order of their names. Those that start with `.` or `_` are a writer's bookkeeping."""
    found, skipped = [], []
    for parent, folders, files in os.walk(folder, onerror=_raise):
        # A linked folder is not followed; `locate` refuses it, so that its parts are not missed in silence.
        links = [each for each in folders if Path(parent, each).is_symlink()]
        for file in files + links:
            path = Path(parent, file).relative_to(folder)
            if any(step.startswith((".", "_")) for step in path.parts):
                skipped += [path.as_posix()] if file.lower().endswith(_HIDDEN_DATA) else []
            elif file in links or file.lower().endswith(_PART_SUFFIXES):
                found.append(path.as_posix())
            elif not _NOT_DATA.match(file):
                skipped.append(path.as_posix())
    if not 0 < len(found) <= limits.PARTS:
        amount = f"over the limit of {limits.PARTS:,}" if found else "no"
        message = f"{clip(folder.name)} is a folder with {amount} Parquet or JSON Lines parts"
        raise ProblemError(Problem("file-unreadable", at, message, "name one file that holds the table"))
    paths = {part: os.path.relpath(folder / part, access.folder.resolve()) for part in sorted(found)}
    return TableFiles(
        name, {part: locate(path, access, at) for part, path in paths.items()}, tuple(sorted(skipped))
    )


def folder_problems(files: TableFiles, entry: TableEntry, needs: Needs, at: Pointer) -> Iterator[Problem]:
    """Warns of what a folder holds and the table does not, and of labels that its hash does not cover."""
    if files.skipped:
        message = f"the table leaves out {listing(files.skipped)} in its folder"
        hint = "save each part as Parquet or JSON Lines, with no `.` or `_` in front; move other files out"
        yield Problem("table-part-skipped", (*at, "path"), message, hint)
    hints = hints_for(entry, needs).headers
    named = dict.fromkeys(c for part in files.parts for c in partitions(part) if fold(c) in hints)
    if entry.sha256 and named and not files.listed:
        message = f"the hash does not cover the subfolders' names, which give each row its {listing(named)}"
        hint = f"write {listing(named)} into the rows, and take the parts out of the subfolders"
        yield Problem("table-hash-partial", (*at, "sha256"), message, hint)


def _raise(error: OSError) -> None:
    raise error


def wrong_hash(files: TableFiles, stated: str, at: Pointer, noun: str = "table") -> Problem:
    unix, windows, unmarked = hashlib.sha256(), hashlib.sha256(), hashlib.sha256()
    for number, block in enumerate(_blocks(files.parts.values())):
        unix.update(lines := block.replace(b"\r\n", b"\n"))
        windows.update(lines.replace(b"\n", b"\r\n"))
        unmarked.update(lines if number else lines.removeprefix(codecs.BOM_UTF8))
    variants = {
        unmarked.hexdigest(): "its byte-order mark and line ends",
        windows.hexdigest(): "its line ends: the hash is of the file with CRLF",
        unix.hexdigest(): "its line ends: the hash is of the file with LF",
    }
    if files.listed and stated == hash_files(files.parts.values()):
        message = "this is the folder's hash in format 1.0, which does not cover the names of its parts"
        hint = "run derive --write --pin"
    elif stated in variants:
        message = f"the {noun} differs from the one that was hashed only by {variants[stated]}"
        hint = "restore the file; to stop Git from changing line ends, mark it -text in .gitattributes"
    else:
        message = f"the {noun}'s sha256 is {files.sha256}, not the one stated"
        hint = "restore the file that was hashed; if it changed on purpose, run derive --write --pin"
    return Problem(f"{noun}-hash", at, message, hint)
