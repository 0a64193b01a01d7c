"""A run's folder: its files, its one writer, and the manifest that says what ran."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field, PositiveInt, ValidationError

from fairness_card.card.design import MAX_REQUESTS
from fairness_card.files import CARD, SAMPLES, replacing
from fairness_card.findings import CannotRunError
from fairness_card.runner.backends.base import System

FORMAT = 1
MANIFEST = "manifest.json"
PROTOCOL = "protocol.yaml"
JOURNAL = "journal.jsonl"
CELLS = "cells.csv"
MEDIA = "media"
VERDICTS = "judge.jsonl"
PROMPTS = "prompts"  # with the suffix of the card's own prompt file
_LOCK = ".lock"


class SignalRecord(BaseModel):
    """How the samples table got one signal's values."""

    definition: str  # a digest of the card's entry
    model: str | None = None
    revision: str | None = None
    agreement: str | None = None
    flags: list[str] | None = None  # those that supply an external signal again, with paths from the folder


class Manifest(BaseModel):
    format: int = FORMAT
    protocol: str  # a digest of the requests
    requests: int = Field(ge=1, le=MAX_REQUESTS)
    backend: str
    models: list[str] | None = None  # each --model, where there are several
    flags: list[str] | None = None  # those that name the model again, with paths from the folder
    judge_flags: list[str] | None = None
    system: System
    system_name: str | None = None  # the user's own words for it
    system_version: str | None = None
    served_by: list[str] = []
    settings: dict[str, dict[str, Any]] = {}  # in force, by regime
    omitted: list[str] = []
    renamed: dict[str, str] = {}
    parts: list[dict[str, list[str]]] = []  # each `--only` so far; an empty one is the whole
    shard: tuple[PositiveInt, PositiveInt] | None = None  # I and N
    versions: dict[str, str] = {}
    started: str
    generated: str  # when an output was last asked for
    outcomes: dict[str, int] = {}
    tokens: dict[str, int] | None = None  # input and output, as far as the back end counts them
    judge_tokens: dict[str, int] | None = None
    signals: dict[str, SignalRecord] = {}
    sha256: dict[str, str] = {}
    card_basis: str = ""  # a digest of what card.yaml was made from

    def save(self, folder: Path) -> None:
        with replacing(folder / MANIFEST) as file:
            file.write(self.model_dump_json(indent=2, exclude_none=True).encode() + b"\n")


def read_manifest(folder: Path) -> Manifest | None:
    path = folder / MANIFEST
    if not path.is_file():
        return None
    try:
        content = path.read_bytes()
        if _Versioned.model_validate_json(content).format > FORMAT:
            raise CannotRunError(f"{folder} was written by a newer fairness-card; upgrade to read it")
        return Manifest.model_validate_json(content)
    except ValidationError as error:
        raise CannotRunError(
            f"{path} is not the manifest of a run; restore it, or choose another folder"
        ) from error


def manifest_of(folder: Path) -> Manifest:
    if (manifest := read_manifest(folder)) is None:
        raise CannotRunError(f"{folder} is no run's folder: it has no {MANIFEST}; name the --out of a run")
    return manifest


class _Versioned(BaseModel):
    format: int


def check_is_free(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise CannotRunError(f"{folder} is a file; --out takes a folder")
    taken = [name for name in (CARD, PROTOCOL, JOURNAL, SAMPLES, CELLS) if (folder / name).exists()]
    if taken and not (folder / MANIFEST).exists():
        raise CannotRunError(
            f"{folder} is no run's folder, and its {taken[0]} would be lost; choose another --out"
        )


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """The system holds the lock, so a process that is killed leaves none behind."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # A folder from a stranger could otherwise have a file elsewhere written to.
        if link := next((path for path in folder.iterdir() if _is_ours(path) and path.is_symlink()), None):
            raise CannotRunError(
                f"{link} is a link, and a run writes only inside its folder; put the file there"
            )
        with FileLock(folder / _LOCK, timeout=0):
            yield
    except Timeout as error:
        raise CannotRunError(
            f"another process is writing to {folder}; wait for it, or choose another folder"
        ) from error
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        cure = "make room" if is_full else "fix that"
        what = f"{error.filename or folder}: {str(error.strerror or error).lower()}"
        raise CannotRunError(
            f"{what}; {cure} and run the same command again, which goes on from here"
        ) from error


def _is_ours(path: Path) -> bool:
    return path.name in (JOURNAL, VERDICTS, _LOCK) or path.name.partition(".")[0] == PROMPTS


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode(errors="backslashreplace"))
