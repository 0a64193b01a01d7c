"""A run's media files: checked as they arrive, kept under media/, and held to their hashes from then on."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

from fairness_card.evidence.needs import hash_column
from fairness_card.evidence.raw_outputs import INPUT
from fairness_card.files import Access, digest, locate, replacing, sha256_of
from fairness_card.findings import CannotRunError, ProblemError
from fairness_card.findings.wording import clip
from fairness_card.runner.backends.base import Reply, Request
from fairness_card.runner.folder import MEDIA
from fairness_card.signals.media import decoding
from fairness_card.signals.media.decoding import (
    MEDIA_KINDS,
    MediaError,
    media_format_of,
    read_media,
    suffixes,
)


@dataclass(frozen=True)
class Medium:
    outputs: tuple[str, ...] = ("text",)
    inputs: tuple[str, ...] = ()  # the kinds that a prompt's `input` may be; none where no prompt has one
    has_voices: bool = False
    is_recognition: bool = False  # a recording is sent alone, and the prompt is what is said in it

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(kind for kind in self.outputs if kind in MEDIA_KINDS)


REWRITTEN = "rewritten_prompt"


def path_columns(medium: Medium) -> list[str]:
    return [*([INPUT] if medium.inputs else []), *medium.files]


def columns_of(medium: Medium) -> list[str]:
    """The columns that a run's media add to its samples."""
    listed = [name for column in path_columns(medium) for name in (column, hash_column(column))]
    return listed + ([REWRITTEN] if medium.files else [])


class MediaKeeper:
    def __init__(self, folder: Path, medium: Medium, access: Access) -> None:
        self._folder, self._medium, self._access = folder, medium, access
        self._inputs: dict[str, tuple[str, dict[str, str]]] = {}  # each one's kind, and its columns

    def with_input(self, request: Request) -> Request | Reply:
        """The request with its file found, or the `error` outcome that it gets without being sent."""
        if request.turns and self._medium.files:
            raise CannotRunError("a conversation can be held only in text; give each prompt one turn")
        if not request.input:
            return request
        try:
            path = locate(request.input, self._access, ())
            if request.input not in self._inputs:
                self._inputs[request.input] = self._kept_input(request.input, read_media(path))
        except ProblemError as error:
            return Reply("error", message=f"{error.problem.message}; {error.problem.hint}")
        except MediaError as error:
            return Reply("error", message=f"the input {clip(request.input)} cannot be read: {error}")
        return replace(request, input_file=path, input_kind=self._inputs[request.input][0])

    def kept(self, request: Request, reply: Reply) -> tuple[Reply, dict[str, str]]:
        """The reply as it counts, and the columns that name its files. They are on disk before its record."""
        columns = dict(self._inputs[request.input][1]) if request.input in self._inputs else {}
        columns |= {REWRITTEN: reply.rewritten_prompt} if reply.rewritten_prompt else {}
        if reply.outcome not in ("ok", "truncated", "empty"):
            return reply, columns
        for kind in self._medium.files:
            if kind not in reply.media:
                return Reply("error", message=f"no {kind} came with the answer"), columns
            try:
                if _is_blank(reply.media[kind], kind):
                    return Reply("blocked", message=f"the {kind} is all black"), columns
            except MediaError as error:
                return Reply("error", message=f"the {kind} cannot be read: {error}"), columns
        for kind in self._medium.files:
            name = f"{MEDIA}/{request.id}{media_format_of(reply.media[kind], kind).suffix}"
            taken = name in columns.values()  # a .gif or a .webm can be two kinds
            columns |= self._write(kind, name.replace(".", f".{kind}.") if taken else name, reply.media[kind])
        return reply, columns

    def _kept_input(self, given: str, content: bytes) -> tuple[str, dict[str, str]]:
        """It is copied to the same path in the run's folder if it can be, so the finished card runs."""
        path = PurePosixPath(given.replace("\\", "/"))
        kinds = self._medium.inputs
        kind = next((each for each in kinds if path.suffix.lower() in suffixes(each)), kinds[0])
        _is_blank(content, kind)
        sha256, target = digest(content), self._folder / path
        is_inside = not path.is_absolute() and target.resolve().is_relative_to(self._folder.resolve())
        is_free = is_inside and (not target.exists() or sha256_of(target) == sha256)
        if not (is_free and path.suffix.lower() in suffixes(kind)):
            path = PurePosixPath(MEDIA, f"input-{sha256[:16]}{media_format_of(content, kind).suffix}")
        return kind, self._write(INPUT, str(path), content)

    def _write(self, column: str, name: str, content: bytes) -> dict[str, str]:
        path, sha256 = self._folder / name, digest(content)
        if not path.parent.resolve().is_relative_to(self._folder.resolve()):
            raise CannotRunError(f"{path.parent} is a link, and a run writes only inside its folder")
        path.parent.mkdir(parents=True, exist_ok=True)
        if sha256_of(path) != sha256:
            with replacing(path) as file:
                file.write(content)
        return {column: name, hash_column(column): sha256}


def _is_blank(content: bytes, kind: str) -> bool:
    """Decodes all of it, so that an error shows now. A safety filter leaves black in place of a picture."""
    if kind == "audio":
        decoding.sound(content)
        return False
    if kind == "image":
        return decoding.picture(content).getbbox() is None
    is_black = True
    for *_, frame in decoding.frames(content):
        is_black = is_black and frame.to_image().getbbox() is None
    return is_black


def files_of(folder: Path, row: Mapping[str, Any]) -> dict[str, Path]:
    """The media files of a row that are there."""
    files = {}
    for column in (INPUT, *MEDIA_KINDS):
        if row.get(hash_column(column)):
            try:
                files[column] = locate(str(row.get(column)), Access(folder), ())
            except ProblemError:
                continue
    return files


def loss_of(folder: Path, record: Mapping[str, Any]) -> str | None:
    """Why a kept output can no longer be scored."""
    for kind in MEDIA_KINDS:
        if stated := record.get(hash_column(kind)):
            if (path := files_of(folder, record).get(kind)) is None:
                return f"{clip(str(record.get(kind)))} is missing"
            if sha256_of(path) != stated:
                return f"{clip(str(record.get(kind)))} has changed since it was made"
    return None
